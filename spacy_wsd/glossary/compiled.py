"""The glossary's own model. Making it takes seconds, so it comes ready, like a saved pipeline's."""

import hashlib
import json
from functools import cache

from spacy_wsd.glossary.reading import FOLDER
from spacy_wsd.prediction.files import LEXICON, WEIGHTS, load_model
from spacy_wsd.prediction.folded import FoldedModel

COMPILED = FOLDER.with_name("en-compiled")


@cache
def glossary_model() -> FoldedModel:
    """The model of a component that has learnt nothing: every term of the glossary."""
    from spacy.lang.en.stop_words import STOP_WORDS

    header = json.loads((COMPILED / LEXICON).read_bytes())
    return load_model(header, (COMPILED / WEIGHTS).read_bytes(), frozenset(STOP_WORDS))


@cache
def glossary_labels() -> frozenset[str]:
    """The names of its senses. spaCy asks for them even on its way to loading another model."""
    terms = json.loads((COMPILED / LEXICON).read_bytes())["fitted_terms"]
    return frozenset(sense["name"] for term in terms for sense in term["senses"])


def glossary_digest() -> str:
    """A hash of the glossary's rows. The compiled model holds that of the rows it was made from."""
    texts = (path.read_text("utf-8") for path in sorted(FOLDER.glob("*.psv")))
    return hashlib.sha256("".join(texts).encode()).hexdigest()
