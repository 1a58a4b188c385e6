import random

import pytest

from spacy_wsd.experiments.corpus import Corpus

TOPICS = {
    "RA": {
        "room air": "sats oxygen breathing room air lungs",
        "rheumatoid arthritis": "methotrexate joints swollen rheumatoid arthritis flare",
        "right atrium": "catheter echo dilated right atrium valve",
    },
    "PT": {
        "physical therapy": "gait walker exercises physical therapy stairs",
        "prothrombin time": "warfarin inr bleeding prothrombin time platelets",
    },
}
FILLER = ["seen", "today", "stable", "plan", "follow", "clinic", "review", "noted", "ward", "since"]


@pytest.fixture(scope="session")
def records():
    """Notes whose topic gives the sense away. A sense's first word is in every one of its notes."""
    rng, records = random.Random(0), []
    for term, senses in TOPICS.items():
        for size, (sense, topic) in zip((30, 20, 12), senses.items(), strict=False):
            best, *others = topic.split()
            for _ in range(size):
                words = [best, *rng.sample(others, 2), *rng.sample(FILLER, 5)]
                rng.shuffle(words)
                before = " ".join(words[:4]) + " "
                span = {"start": len(before), "end": len(before) + 2, "term": term, "label": sense}
                records.append(
                    {
                        "id": f"note{len(records)}",
                        "patient": f"Quillfeather{rng.randrange(45)}",
                        "text": f"{before}{term} {' '.join(words[4:])}. Zyxwora",
                        "spans": [span],
                    }
                )
    return records


@pytest.fixture(scope="session")
def corpus(records):
    return Corpus.read(records, n_folds=3)
