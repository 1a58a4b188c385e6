import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_wsd import InputError, expand, read_notes

SENSES = {
    "Pt": "patient",
    "c/o": "complains of",
    "CP": "chest pain",
    "SOB": "shortness of breath",
    "UTI": "urinary tract infection",
    "ROM": "range of motion",
    "Dx": "diagnosis",
    "p.o.": "by mouth",
    "BID": "twice daily",
    "Dr.": "doctor",
    "mg": "milligram",
    "BP": "blood pressure",
    "CT": "computed tomography",
    "CTA": "CT angiography",
    "cold": "common cold",
}
VARIANTS = {"UTI": ["UTIs"], "ROM": ["ROMs"], "Dx": ["Dxs"], "mg": ["#mg"], "BP": ["BP#"]}


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd", config={"glossary": False})
    wsd.add_senses({"term": t, "sense": s, "variants": VARIANTS.get(t)} for t, s in SENSES.items())
    wsd.add_senses([{"term": "ZQ", "sense": sense} for sense in ("one thing", "another")])
    wsd.fit([])
    return nlp


@pytest.mark.parametrize(
    ("text", "after", "instead"),
    [
        (
            "Pt c/o CP/SOB.  ZQ\r\n",
            "Pt (patient) c/o (complains of) CP (chest pain)/SOB (shortness of breath).  ZQ\r\n",
            "Patient complains of chest pain/shortness of breath.  ZQ\r\n",
        ),
        (
            "Two UTIs. ROMs, Dxs",
            "Two UTIs (urinary tract infections). ROMs (ranges of motion), Dxs (diagnoses)",
            "Two urinary tract infections. Ranges of motion, diagnoses",
        ),
        ("Take it p.o.", "Take it p.o. (by mouth)", "Take it by mouth."),
        ("p.o. Pt left", "p.o. (by mouth) Pt (patient) left", "by mouth. Patient left"),
        ("1 p.o. now", "1 p.o. (by mouth) now", "1 by mouth now"),
        ("1 p.o. BID.", "1 p.o. (by mouth) BID (twice daily).", "1 by mouth twice daily."),
        ("See Dr. Lee", "See Dr. (doctor) Lee", "See Doctor Lee"),
        ("See the Dr.", "See the Dr. (doctor)", "See the doctor."),
        ("the Pt's son", "the Pt's (patient) son", "the patient's son"),
        ("a CTA", "a CTA (CT angiography)", "a CTA (CT angiography)"),
        ("give 5mg/d", "give 5mg (milligram)/d", "give 5 milligram/d"),
        ("is BP120/80.", "is BP120/80 (blood pressure).", "is blood pressure 120/80."),
        ("cerebral palsy (CP)", "cerebral palsy (CP)", "cerebral palsy (CP)"),
        ("a cold", "a cold (common cold)", "a common cold"),
        (
            "Chest pains (CP); CP",
            "Chest pains (CP); CP (chest pain)",
            "Chest pains (CP); chest pain",
        ),
        ("CP (Chest Pain)", "CP (Chest Pain)", "CP (Chest Pain)"),
        ("in pain (CP)", "in pain (CP (chest pain))", "in pain (chest pain)"),
    ],
)
def test_senses_read_properly_and_are_written_once(nlp, text, after, instead):
    for replace, expected in (False, after), (True, instead):
        assert expand(nlp(text), replace=replace) == expected
        assert expand(nlp(expected), replace=replace) == expected


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    words=st.lists(st.sampled_from([*SENSES, "UTIs", "ZQ", "well", "5mg", "BP120/80"]), max_size=5),
    gap=st.sampled_from([" ", ", ", "/", ". ", "\n", " (", ") "]),
    replace=st.booleans(),
)
def test_a_second_run_adds_nothing(nlp, words, gap, replace):
    once = expand(nlp(gap.join(words)), replace=replace)
    assert expand(nlp(once), replace=replace) == once


def test_a_string_is_refused():
    with pytest.raises(InputError, match=r"nlp\(text\)"):
        expand("Pt c/o CP")


def test_with_the_glossary_a_second_run_adds_nothing(demo):
    nlp = spacy.blank("en")
    nlp.add_pipe("informed_wsd")
    texts = [note["text"] for note in read_notes(demo / "notes.jsonl")]
    notes = ["\n".join(texts[at : at + 8]) for at in range(0, len(texts), 8)]
    once = list(map(expand, nlp.pipe(notes)))
    assert once != notes and list(map(expand, nlp.pipe(once))) == once


def test_a_writers_own_brackets_do_not_stop_the_rest(nlp):
    assert expand(nlp("CP (chest pain), SOB (shortness of breath), UTI")).endswith("infection)")
