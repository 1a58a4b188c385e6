import random

import pytest
import spacy

from spacy_wsd import ActiveLearner

WORDS = {
    "room air": ["sats", "oxygen", "breathing", "saturation", "lungs", "cannula"],
    "rheumatoid arthritis": [
        "methotrexate",
        "joints",
        "swelling",
        "synovitis",
        "stiffness",
        "flare",
    ],
    "physical therapy": ["gait", "walker", "exercises", "balance", "stairs", "rehab"],
    "prothrombin time": ["warfarin", "clotting", "platelets", "bleeding", "dose", "laboratory"],
}
SENSES = {"RA": list(WORDS)[:2], "PT": list(WORDS)[2:]}
FILLER = [
    "today",
    "stable",
    "noted",
    "again",
    "morning",
    "review",
    "clinic",
    "plan",
    "seen",
    "overnight",
]


class Clinic:
    """Makes notes whose sense shows in their words, and knows the right answers."""

    def nlp(self, terms=("RA",), **config):
        nlp = spacy.blank("en")
        rows = [{"term": term, "sense": sense} for term in terms for sense in SENSES[term]]
        nlp.add_pipe("informed_wsd", config={"glossary": False, **config}).add_senses(rows)
        return nlp

    def notes(self, n, term="RA", first=0):
        notes = []
        for i in range(first, first + n):
            rng = random.Random(i)
            words = " ".join(rng.sample(WORDS[SENSES[term][i % 2]], 3) + rng.sample(FILLER, 2))
            text = f"{words} {term} on day {i}."
            notes.append({"id": f"{term}{i}", "patient": f"p{i // 2}", "text": text})
        return notes

    def sense(self, question):
        return next(name for name, words in WORDS.items() if question.text.split()[0] in words)

    def teach(self, learner, n, term=None):
        questions = []
        while len(questions) < n and (question := learner.ask(term)):
            learner.answer(question, self.sense(question))
            questions.append(question)
        return questions

    def audit(self, learner):
        questions = []
        while question := learner.audit.ask():
            learner.answer(question, self.sense(question))
            questions.append(question)
        return questions


@pytest.fixture(scope="session")
def clinic():
    return Clinic()


@pytest.fixture(scope="session")
def base(clinic):
    return clinic.nlp()


@pytest.fixture
def learner(clinic, base):
    return ActiveLearner(base, clinic.notes(30))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ra.db"


@pytest.fixture
def stored(clinic, base, path):
    with ActiveLearner(base, clinic.notes(60), path) as learner:
        yield learner
