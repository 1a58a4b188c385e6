import pytest
import spacy

AIR = [
    "Sats 97% on RA.",
    "Oxygen saturation 95% on RA at rest.",
    "Weaned from oxygen to RA overnight.",
    "Breathing comfortably on RA, sats 99%.",
    "SpO2 94% on RA in the morning.",
    "Sats in the 90s on RA.",
]
ARTHRITIS = [
    "RA flare, on methotrexate.",
    "Joint pain from her RA is worse.",
    "Seropositive RA with morning stiffness in the hands.",
    "Methotrexate increased for RA.",
    "History of RA with swollen joints.",
    "RA treated with prednisone and methotrexate.",
]


def label(text, sense):
    start = text.index("RA")
    return {
        "text": text,
        "spans": [{"start": start, "end": start + 2, "term": "RA", "label": sense}],
    }


@pytest.fixture
def records():
    """Six labelled mentions of room air, then six of rheumatoid arthritis."""
    air = [label(text, "room air") for text in AIR]
    return air + [label(text, "rheumatoid arthritis") for text in ARTHRITIS]


@pytest.fixture
def fit():
    """Fit a component without the glossary. `senses` gives the phrase cues of each sense of RA."""

    def fit(records, senses=None, **config):
        wsd = spacy.blank("en").add_pipe("informed_wsd", config={"glossary": False, **config})
        wsd.add_senses({"term": "RA", "sense": s, "cues": c} for s, c in (senses or {}).items())
        wsd.fit(records)
        return wsd

    return fit
