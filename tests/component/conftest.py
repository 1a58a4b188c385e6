import pytest
import spacy

from spacy_wsd import read_cues, read_notes, read_senses

SENSES = [
    {"term": "RA", "sense": "room air", "cues": ["sats", "saturation", "oxygen"]},
    {
        "term": "RA",
        "sense": "rheumatoid arthritis",
        "kb_id": "C0003873",
        "cues": ["methotrexate", "joint pain"],
    },
    {"term": "RA", "sense": "right atrium", "cues": ["catheter", "echo"]},
    {"term": "PT", "sense": "prothrombin time", "cues": ["INR"]},
    {"term": "PT", "sense": "physical therapy", "cues": ["gait"]},
]


@pytest.fixture
def senses():
    return SENSES


@pytest.fixture
def teach():
    """Add the component to a pipeline, and fit it, by default without the glossary."""

    def teach(senses=SENSES, cues=(), notes=(), *, nlp=None, name=None, **config):
        nlp = nlp or spacy.blank("en")
        wsd = nlp.add_pipe("informed_wsd", name, config={"glossary": False, **config})
        wsd.add_senses(senses)
        wsd.add_cues(cues)
        wsd.fit(notes)
        return nlp

    return teach


@pytest.fixture
def nlp(teach):
    """A pipeline that knows RA and PT from their cues alone."""
    return teach()


@pytest.fixture
def wsd(nlp):
    return nlp.get_pipe("informed_wsd")


@pytest.fixture(scope="package")
def demo_nlp(demo):
    """A pipeline that is trained on the demo corpus. Tests must not change it."""
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd")
    wsd.add_senses(read_senses(demo / "senses.csv"))
    wsd.add_cues(read_cues(demo / "cues.jsonl"))
    wsd.fit(read_notes(demo / "notes.jsonl"))
    return nlp


@pytest.fixture
def labelled():
    """Make a record whose first `term` has a label."""

    def labelled(text, term, label):
        start = text.index(term)
        span = {"start": start, "end": start + len(term), "term": term, "label": label}
        return {"text": text, "spans": [span]}

    return labelled
