import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_wsd.discovery import discover, long_forms
from spacy_wsd.discovery.long_forms import LongFormCounter, find_long_forms
from spacy_wsd.text.names import name_key


def senses_of(*notes):
    return [(row["term"], row["sense"]) for row in discover(lambda: notes).rows()]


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
    (row,) = discover(lambda: [f"{i}: {each}." for i, each in enumerate(spellings)]).rows()
    assert row["definitions"] == len(spellings)


@pytest.mark.parametrize(
    "pair",
    [
        ("portal hypertension (PH)", "portal hypotension (PH)"),
        ("ureteral stent (US)", "urethral stent (US)"),
        ("hepatitis A virus (HV)", "hepatitis E virus (HV)"),
    ],
)
def test_senses_that_look_alike_stay_apart(pair):
    assert len(senses_of(*pair)) == 2


def test_a_word_keeps_its_only_letter():
    assert name_key("vitamin E") != name_key("vitamin")


def test_letters_astray_need_three_notes():
    notes = [f"Cycle {i} of cyclophosphamide (CTX)." for i in range(3)]
    assert senses_of(*notes[:2]) == []
    assert senses_of(*notes) == [("CTX", "cyclophosphamide")]


def test_rare_long_form_is_dropped_beside_a_common_one():
    notes = [f"Day {i} of physical therapy (PT)." for i in range(60)]
    assert senses_of(*notes, "Pain today (PT).") == [("PT", "physical therapy")]


def test_counter_forgets_the_rarest(monkeypatch):
    monkeypatch.setattr(long_forms, "MOST_LONG_FORMS", 20)
    counter = LongFormCounter()
    for i in range(200):
        counter.add(f"room air (RA), rare{i} thing (RT)", i)
    candidates = counter.candidates(1)
    assert candidates["ra"][0].defined == {"RA": 200}
    assert len(candidates["rt"]) <= 20


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*"()[],;.-\n ", "PD", "pd", "pain", "daily", "İ", "2", "s"])))
def test_a_long_form_is_a_stretch_of_the_note(pieces):
    text = "pain daily (" + "".join(pieces)
    for short, long, _ in find_long_forms(text):
        assert short in text
        assert long in " ".join(text.split())
