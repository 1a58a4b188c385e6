import random
import re

import pytest
import spacy
from typer.testing import CliRunner

from spacy_wsd import InputError, read_senses
from spacy_wsd.cli import app
from spacy_wsd.discovery import discover, read_inventory
from spacy_wsd.formats.tables import write_records
from spacy_wsd.training import sample

TOPICS = {
    "room air": "saturation oxygen breathing cannula weaned oximetry lungs wheezes",
    "right atrium": "echo dilated ventricle valve thrombus septum catheter tricuspid",
    "rheumatoid arthritis": "methotrexate joints stiffness flare synovitis knuckles erosions wrist",
    "mental status": "alert oriented speech memory fluent recall drowsy attention",
    "morphine sulfate": "dose analgesia constipation opioid tablets naloxone taper refill",
    "chest pain": "exertion troponin radiating nitroglycerin substernal angina crushing jaw",
    "bone graft": "cage fusion sponge screws pedicle interbody spacer rods",
    "other": "rash itching cream eczema scalp lotion dry scaly",
    "more": "stool nausea bloating colon polyp reflux antacid bowel",
}
INVENTORY = """term,sense
RA,room air
RA,right atrium
RA,rheumatoid arthritis
MS,mental status
CP,chest pain
BGX,bone graft
QX,chest pain
OR,operating room
OUTLOOK,planned admission
"""


def sentences(topic, middle, n):
    """Notes on one topic, with something in the middle of each."""
    generator, words = random.Random(topic + middle), TOPICS[topic].split()
    return [
        " ".join([*generator.sample(words, 4), middle, *generator.sample(words, 4)]) + "."
        for _ in range(n)
    ]


@pytest.fixture(scope="module")
def notes():
    return [
        *(note for topic in TOPICS for note in sentences(topic, topic, 25)),
        *sentences("room air", "room air", 100),
        *sentences("right atrium", "RA", 30),
        *sentences("rheumatoid arthritis", "RA", 18),
        *sentences("rheumatoid arthritis", "R.A.", 2),
        *sentences("mental status", "MS:", 60),
        *sentences("morphine sulfate", "MS", 6),
        *sentences("chest pain", "CP", 90),
        *sentences("bone graft", "BGX", 24),
        *sentences("bone graft", "QX", 20),
        *sentences("more", "the ZQT", 12),
        *sentences("more", "xqz", 14),
        *sentences("other", "OUTLOOK: the outlook is this or that", 20),
    ]


@pytest.fixture(scope="module")
def inventory_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("inventory") / "inventory.csv"
    path.write_text(INVENTORY)
    return path


@pytest.fixture(scope="module")
def inventory(inventory_file):
    return read_inventory(inventory_file)


@pytest.fixture(scope="module")
def found(notes, inventory):
    return discover(lambda: notes, inventory)


def term_of(found, name):
    return next(proposal for proposal in found.proposals if proposal.term.upper() == name.upper())


def senses_of(found, name):
    return [(sense.name, sense.share) for sense in term_of(found, name).senses if sense.share]


def trained(found, notes):
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd")
    wsd.add_senses(found.rows())
    wsd.fit(notes)
    return nlp


def test_terms_rank_by_errors_and_not_by_mentions(found):
    errors = {each.term: each.errors for each in found.proposals}
    assert list(errors.values()) == sorted(errors.values(), reverse=True)
    assert [errors[name] for name in ("RA", "MS", "CP")] == pytest.approx([20, 6, 0], abs=2)


def test_a_listed_word_that_is_only_a_heading_is_no_term(found):
    assert "OUTLOOK" not in [proposal.term for proposal in found.proposals]


def test_a_common_long_form_is_no_evidence(found):
    assert term_of(found, "RA").mentions == 50
    assert senses_of(found, "RA") == [("right atrium", 0.6), ("rheumatoid arthritis", 0.4)]


def test_without_an_inventory_just_what_the_glossary_lacks_is_reported(notes):
    found = discover(lambda: notes)
    counts = [(each.term, each.mentions) for each in found.proposals]
    assert counts == [("BGX", 24), ("xqz", 14), ("ZQT", 12)]
    assert found.n_withheld == 1  # `QX` may be initials


def test_mentions_that_fit_no_sense_get_a_row_to_name(notes):
    """Not every such group is found, so several terms are given one."""
    usual = {
        "TB": "sputum isoniazid",
        "UC": "mesalamine colitis",
        "PCP": "Bactrim prophylaxis",
        "HIT": "heparin platelets",
        "AF": "warfarin cardioversion",
    }
    for term, words in usual.items():
        notes = notes + sentences("chest pain", f"{term} {words}", 15)
        notes = notes + sentences("bone graft", term, 10)
    found = discover(lambda: notes)
    proposals = [each for each in found.proposals if each.term in usual]
    assert len(proposals) >= 2
    for *known, unnamed in (each.senses for each in proposals):
        assert len(known) > 1
        assert (unnamed.name, unnamed.share, unnamed.evidence) == ("", 0.4, "unnamed")
        assert unnamed.cues and set(unnamed.cues) <= set(TOPICS["bone graft"].split())
    assert all(row["sense"] for row in found.rows())


def test_an_only_sense_needs_evidence(found):
    assert senses_of(found, "BGX") == [("bone graft", 1)]
    assert senses_of(found, "QX") == [("", 1)]
    assert term_of(found, "QX").other_senses == ["chest pain"]


def test_a_sense_that_notes_define_joins_the_glossarys():
    notes = ["Started retinoic acid (RA) for the leukemia.", "Sats 97% on RA."]
    senses = {sense.name: sense.is_new for sense in discover(lambda: notes).proposals[0].senses}
    assert senses["retinoic acid"] and not senses["room air"]


def test_table_trains_a_pipeline_that_keeps_unlisted_senses(found, notes):
    nlp = trained(found, notes)
    cases = [("right atrium", "RA"), ("rheumatoid arthritis", "RA"), ("bone graft", "BGX")]
    texts = [sentences(topic, term, 50)[-1] for topic, term in cases]
    assert set(texts).isdisjoint(notes)
    assert [nlp(text)._.mentions[0]["sense"] for text in texts] == [topic for topic, _ in cases]
    # The inventory has one sense for `MS`, and the notes have not shown this one.
    text = "Relapsing MS with optic neuritis, on natalizumab"
    assert nlp(text)._.mentions[0]["sense"] == "multiple sclerosis"


@pytest.mark.parametrize(
    ("term", "listed", "text", "meaning"),
    [
        ("AST", "astigmatism", "ALT {} and AST 31, bilirubin 1.", "aspartate aminotransferase"),
        ("RA", "rheumatoid arthritis", "RR {}, sats 97% RA, afebrile.", "room air"),
        ("PO", "postoperative", "Ibuprofen {} mg PO with food.", "by mouth"),
    ],
)
def test_a_usual_meaning_is_never_not_term(tmp_path, notes, term, listed, text, meaning):
    (tmp_path / "list.csv").write_text(f"term,sense\n{term},{listed}\n")
    texts = [text.format(i) for i in range(40)]
    found = discover(lambda: notes + texts, read_inventory(tmp_path / "list.csv"))
    assert meaning in [sense.name for sense in term_of(found, term).senses]
    nlp = trained(found, notes + texts)
    mentions = [m for doc in nlp.pipe(texts) for m in doc._.mentions if m["term"].upper() == term]
    assert len(mentions) == 40
    assert "not_term" not in {mention["status"] for mention in mentions}
    assert {mention["sense"] for mention in mentions} <= {meaning, None}


def test_order_of_notes_does_not_matter(found, notes, inventory):
    assert discover(lambda: notes[::-1], inventory) == found


def test_counts_are_exact_when_contexts_are_sampled(monkeypatch, notes, inventory):
    monkeypatch.setattr(sample, "ALL_POOLS_SIZE", 1)
    assert term_of(discover(lambda: notes, inventory), "CP").mentions == 90


@pytest.mark.parametrize("notes", [[], [""], ["RA"], ["(RA)", "🙂"], ["QX", "BGX"]])
def test_next_to_no_text(notes, inventory):
    terms = {proposal.term for proposal in discover(lambda: notes, inventory).proposals}
    assert terms == {note.strip("()") for note in notes} - {"", "🙂"}


def test_notes_that_can_be_read_only_once_are_refused():
    notes = iter(["On peritoneal dialysis (PD)."])
    with pytest.raises(InputError, match="twice"):
        discover(lambda: notes)


def run(*arguments):
    return CliRunner().invoke(app, ["discover", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def notes_file(tmp_path):
    texts = ["On peritoneal dialysis (PD).", "Has Parkinson disease (PD).", "98% on room air (RA)."]
    write_records(tmp_path / "notes.jsonl", [{"text": text} for text in texts])
    return tmp_path / "notes.jsonl"


def test_command_writes_a_senses_table(notes_file, tmp_path):
    result = run(notes_file, "-o", tmp_path / "senses.csv", "--max-terms", 1)
    senses = {(row["term"], row["sense"]) for row in read_senses(tmp_path / "senses.csv")}
    assert ("PD", "peritoneal dialysis") in senses and {term for term, _ in senses} == {"PD"}
    assert "--max-terms" in result.output


@pytest.mark.parametrize("name", ["senses.csv", "senses.jsonl"])
def test_a_row_counts_once_it_is_named(tmp_path, name):
    texts = ["Seen by the ZQT.", "The ZQT agrees.", "On room air (RA)."]
    write_records(tmp_path / "notes.jsonl", [{"text": text} for text in texts])
    table = tmp_path / name
    assert "glossary lacks: 1. ZQT 2" in run(tmp_path / "notes.jsonl", "-o", table).output
    assert {row["term"] for row in read_senses(table)} == {"RA"}
    text = table.read_text("utf-8").replace("ZQT,,", "ZQT,zone team,")
    table.write_text(re.sub(r'"sense": ?(""|null)', '"sense":"zone team"', text), "utf-8")
    assert read_senses(table)[0]["sense"] == "zone team"


def test_an_empty_name_means_no_inventory(notes_file, tmp_path):
    run(notes_file, "--inventory", "", "-o", tmp_path / "senses.csv")
    assert {row["term"] for row in read_senses(tmp_path / "senses.csv")} == {"PD", "RA"}


def test_command_overwrites_only_when_asked(notes_file, tmp_path):
    table = tmp_path / "senses.csv"
    table.write_text(INVENTORY)
    with pytest.raises(InputError, match="--overwrite"):
        run(notes_file, "-o", table)
    with pytest.raises(InputError, match="replace an input"):
        run(notes_file, "-o", table, "--inventory", table, "--overwrite")
    with pytest.raises(InputError, match="replace an input"):
        run(notes_file, "-o", notes_file, "--overwrite")
    assert table.read_text() == INVENTORY
    run(notes_file, "-o", table, "--overwrite")
    assert {row["term"] for row in read_senses(table)} == {"PD", "RA"}


def test_command_writes_no_empty_table(tmp_path):
    (tmp_path / "note.txt").write_text("98% on RA.")
    with pytest.raises(InputError, match="--inventory"):
        run(tmp_path / "note.txt", "-o", tmp_path / "senses.csv")
    assert not (tmp_path / "senses.csv").exists()


def test_formula_stays_text(notes_file, tmp_path):
    (tmp_path / "inventory.csv").write_text("term,sense\nRA,=SUM(A1)\n")
    run(notes_file, "-o", tmp_path / "senses.csv", "--inventory", tmp_path / "inventory.csv")
    assert "RA,'=SUM(A1)," in (tmp_path / "senses.csv").read_text()
    assert "=SUM(A1)" in [row["sense"] for row in read_senses(tmp_path / "senses.csv")]
