import random

import pytest
import spacy
from typer.testing import CliRunner

from spacy_wsd import InputError, read_senses
from spacy_wsd.cli import app
from spacy_wsd.discovery import discover, pools, read_inventory
from spacy_wsd.formats.tables import write_records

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
MS,morphine sulfate
CP,chest pain
CP,cerebral palsy
BG,blood glucose
BG,room air
OR,operating room
IS,incentive spirometry
PLAN,planned admission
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
        *sentences("bone graft", "BG", 24),
        *sentences("other", "SHE IS ALLERGIC OR SENSITIVE. PLAN: the plan is this or that", 20),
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
    return next(proposal for proposal in found.proposals if proposal.term == name)


def test_terms_rank_by_errors_and_not_by_mentions(found):
    assert [proposal.term for proposal in found.proposals[:2]] == ["RA", "MS"]
    errors = [term_of(found, name).errors for name in ("RA", "MS", "CP")]
    assert errors == pytest.approx([20, 6, 0], abs=1)


def test_words_in_capitals_are_no_terms_but_abbreviated_headings_are(found):
    assert {proposal.term for proposal in found.proposals} == {"RA", "MS", "CP", "BG"}


def test_word_that_stands_alone_in_capitals_is_a_term(inventory):
    notes = ["Taken to the OR today or Monday.", "Back from the OR.", "ALLERGIC OR SENSITIVE"]
    assert [row["term"] for row in discover(lambda: notes, inventory).rows()] == ["OR"]


def test_a_common_long_form_is_no_evidence(found):
    ra = term_of(found, "RA")
    assert (ra.mentions, ra.variants) == (50, ["R.A."])
    assert [(sense.name, sense.share, sense.evidence) for sense in ra.senses] == [
        ("right atrium", 0.6, "contexts"),
        ("rheumatoid arthritis", 0.4, "contexts"),
        ("room air", 0, "none"),
    ]


def test_mentions_that_no_sense_explains_are_counted_and_get_a_row(found):
    assert term_of(found, "RA").unexplained == 0
    assert term_of(found, "BG").unexplained == 1
    assert term_of(found, "BG").senses[-1].name == "NONE"


def test_cues_belong_to_their_sense(found):
    for sense in term_of(found, "RA").senses[:2]:
        assert sense.cues
        assert set(" ".join(sense.cues).split()) <= {"RA", *TOPICS[sense.name].split()}
    assert "MS:" in term_of(found, "MS").senses[0].cues


def test_table_trains_a_pipeline_as_it_is(found, notes):
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd")
    wsd.add_senses(found.rows())
    wsd.fit(notes)
    cases = [("right atrium", "RA"), ("rheumatoid arthritis", "RA"), ("bone graft", "BG")]
    texts = [sentences(topic, term, 50)[-1] for topic, term in cases]
    assert set(texts).isdisjoint(notes)
    senses = [nlp(text)._.mentions[0]["sense"] for text in texts]
    assert senses == ["right atrium", "rheumatoid arthritis", None]


def test_order_of_notes_does_not_matter(found, notes, inventory):
    assert discover(lambda: notes[::-1], inventory).rows() == found.rows()


def test_counts_are_exact_when_contexts_are_sampled(monkeypatch, notes, inventory):
    monkeypatch.setattr(pools, "ALL_POOLS_SIZE", 120)
    ra = term_of(discover(lambda: notes, inventory), "RA")
    assert ra.mentions == 50
    assert ra.senses[0].share == pytest.approx(0.6, abs=0.25)


def test_table_holds_nothing_of_one_patient_and_no_name(notes, inventory):
    private = [
        {"text": f"Visit {i}: zyxwora quillfeather (ZQ) has RA, zyxwora says.", "patient": "p1"}
        for i in range(30)
    ]
    copies = [{"id": str(i), "text": "Has vexmor plinth (VP)."} for i in range(5)]
    signed = [
        f"{note} Vorlanthe Brixquay (VB)"
        for note in sentences("rheumatoid arthritis", "Brixquay RA BRIXQUAY", 40)
    ]
    shared = [{"text": "On peritoneal dialysis (PD).", "patient": each} for each in "ab"]
    records = [*notes, *private, *copies, *signed, *shared]
    table = str(discover(lambda: records, inventory).rows()).lower()
    assert "peritoneal dialysis" in table
    for word in ("zyxwora", "zq", "vexmor", "vorlanthe", "brixquay"):
        assert word not in table


@pytest.mark.parametrize("notes", [[], [""], ["RA"], ["(RA)", "🙂"]])
def test_next_to_no_text(notes, inventory):
    terms = [proposal.term for proposal in discover(lambda: notes, inventory).proposals]
    assert terms == ["RA"] * ("RA" in "".join(notes))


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
    assert senses == {("PD", "peritoneal dialysis"), ("PD", "Parkinson disease")}
    assert "--max-terms" in result.output


def test_an_empty_name_means_no_inventory(notes_file, tmp_path):
    run(notes_file, "--inventory", "", "-o", tmp_path / "senses.csv")
    assert len(read_senses(tmp_path / "senses.csv")) == 3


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
    assert len(read_senses(table)) == 3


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
