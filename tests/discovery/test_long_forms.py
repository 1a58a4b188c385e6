from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_wsd.discovery import discover, long_forms
from spacy_wsd.discovery.long_forms import find_long_forms
from spacy_wsd.text.names import name_key


def senses_of(*notes):
    rows = discover(lambda: notes).rows()
    return [(row["term"], row["sense"]) for row in rows if row["definitions"]]


@pytest.mark.parametrize(
    ("text", "short", "long"),
    [
        ("She started peritoneal dialysis (PD) in May.", "PD", "peritoneal dialysis"),
        ("On PD (peritoneal dialysis) since May.", "PD", "peritoneal dialysis"),
        ("Known Parkinson's disease [PD].", "PD", "Parkinson's disease"),
        ("An abdominal aortic aneurysm (AAA, 5 cm).", "AAA", "abdominal aortic aneurysm"),
        ("Reports shortness of\r\nbreath (SOB).", "SOB", "shortness of breath"),
        ("Both tympanic membranes (TMs) are clear.", "TM", "tympanic membranes"),
        ("Plan incision and drainage (I&D).", "I&D", "incision and drainage"),
        ("Weekly methotrexate (MTX).", "MTX", "methotrexate"),
        ("Low hemoglobin (Hgb).", "Hgb", "hemoglobin"),
        ("Connue pour sclérose en plaques (SEP).", "SEP", "sclérose en plaques"),
    ],
)
def test_definition_is_found(text, short, long):
    assert [each[:2] for each in find_long_forms(text)] == [(short, long)]


@pytest.mark.parametrize(
    "text",
    [
        "Seen in clinic (PT).",
        "She has pain. Today (PT) came.",
        "Pain (PAIN) is worse.",
        "Type of injury is (II) here.",
        "RA (really bad, as she says, all day) flared.",
        "Give potassium (40 mEq).",
    ],
)
def test_chance_match_is_not_a_definition(text):
    assert senses_of(text) == []


@pytest.mark.parametrize(
    "spellings",
    [
        ("sickle cell anemia (SCA)", "Sickle-Cell Anaemia (SCA)", "sickle cell anemias (SCAs)"),
        ("primary tumor (PT)", "primary tumours (PT)", "PRIMARY TUMOUR (PT)"),
        ("ethyl methanesulfonate (EMS)", "ethyl methane sulphonate (EMS)"),
        ("right atrium (RA)", "right atrium (RA)", "right atrial (RA)"),
        ("cleft palate (CP)", "cleft palate (CP)", "cleft hard palate (CP)"),
    ],
)
def test_spellings_of_one_sense_are_merged(spellings):
    notes = [{"text": f"Bed {i} has {each}.", "patient": i} for each in spellings for i in "abcde"]
    rows = discover(lambda: notes).rows()
    assert [row["definitions"] for row in rows if row["definitions"]] == [len(notes)]


@pytest.mark.parametrize(
    "pair",
    [
        ("portal hypertension (PH)", "portal hypotension (PH)"),
        ("ureteral stent (US)", "urethral stent (US)"),
        ("hepatitis A virus (HV)", "hepatitis E virus (HV)"),
        ("type 1 diabetes mellitus (TDM)", "type 2 diabetes mellitus (TDM)"),
    ],
)
def test_senses_that_look_alike_stay_apart(pair):
    assert len(senses_of(*pair)) == 2


@pytest.mark.parametrize("aside", ["PRN (pt does not recall name)", "CT (completed today)"])
def test_an_aside_is_no_definition_however_often(aside):
    assert senses_of(*(f"Day {i}: takes something {aside}." for i in range(20))) == []


def test_a_long_form_in_brackets_needs_two_notes():
    notes = [f"Day {i}: on RA (retinoic acid)." for i in range(2)]
    assert senses_of(notes[0]) == []
    assert senses_of(*notes) == [("RA", "retinoic acid")]


def test_a_word_keeps_its_only_letter():
    assert name_key("vitamin E") != name_key("vitamin")


def test_letters_astray_need_three_notes():
    notes = [f"Cycle {i} of cyclophosphamide (CTX)." for i in range(3)]
    assert senses_of(*notes[:2]) == []
    assert senses_of(*notes) == [("CTX", "cyclophosphamide")]


def test_rare_long_form_is_dropped_beside_a_common_one():
    notes = [f"Day {i} of physical therapy (PT)." for i in range(60)]
    assert senses_of(*notes, "Has a pale tongue (PT).") == [("PT", "physical therapy")]


def test_counter_forgets_the_rarest(monkeypatch):
    monkeypatch.setattr(long_forms, "MOST_LONG_FORMS", 8)
    pairs = product(["red", "raw", "rough", "round", "right"], ["toe", "tooth", "thumb", "tongue"])
    notes = [f"On room air (RA), {a} {b} (RT)" for a, b in pairs]
    rows = [row for row in discover(lambda: notes).rows() if row["definitions"]]
    assert [row["definitions"] for row in rows if row["term"] == "RA"] == [20]
    assert 1 < len(rows) <= 8


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*"()[],;.-\n ", "PD", "pd", "pain", "daily", "İ", "2", "s"])))
def test_a_long_form_is_a_stretch_of_the_note(pieces):
    text = "pain daily (" + "".join(pieces)
    for short, long, _ in find_long_forms(text):
        assert short in text
        assert long in " ".join(text.split())
