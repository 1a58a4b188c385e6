"""What the names of senses say about a pool.

Where the notes spell a sense out, the words around it show what its contexts look like.
"""

import numpy as np

from spacy_wsd.model.knowledge import Names
from spacy_wsd.model.loss import Floats
from spacy_wsd.model.vectors import unit_rows
from spacy_wsd.prediction.evidence import ContextSet
from spacy_wsd.text.records import NONE
from spacy_wsd.text.terms import Term
from spacy_wsd.text.words import Ints, Words
from spacy_wsd.training.background import Background

#: What the far context counts for, beside the near. Whole notes drown a name in other topics.
_FAR = 0.25
#: The weights of the name's own words and of its topic, beside that of its surroundings.
_OWN_WORDS, _TOPIC = 0.5, 0.7
#: The surroundings of a name's single words count as this many places of the whole name.
_BACK_OFF = 2
#: How much of a name's mean score is taken away, since a common name is like every context.
_CENTRING = 0.2
#: What a context must score with some name to be taken from a sense whose name is unknown.
_UNKNOWN_SCORE = 0.3


def read_names(term: Term, pool: ContextSet, background: Background) -> Names | None:
    """Compare each context with each name. None if the notes know none of the names."""
    vocabulary = background.vocabulary
    size = len(vocabulary)
    names = np.zeros((len(term.senses), size), np.float32)
    surroundings = names.copy()
    for j, name in enumerate(term.sense_names):
        ids = _word_ids("" if name == NONE else name, term, background)
        known = ids[ids >= 0]
        names[j, known] = vocabulary.idf[known]
        surroundings[j] = background.surroundings(ids)[0]
        for word in known:
            counts, n = background.surroundings(word[None])
            share = names[j, word] / names[j].sum()
            surroundings[j] += _BACK_OFF * share * counts / max(n, 5)
    is_known = np.count_nonzero(names, axis=1) > 0
    if not is_known.any() or not len(pool):
        return None

    rows = (pool.near_rows + _FAR * pool.rows)[:, :size]
    profiles = np.sqrt(surroundings) * vocabulary.idf
    scores = (
        _OWN_WORDS * (rows @ unit_rows(names).T)
        + _TOPIC * _cosines(rows, names, background.topics, None)
        + _cosines(rows, profiles, background.neighbours, background.words.typical)
    )
    scores -= _CENTRING * scores.mean(axis=0)
    scores[:, ~is_known] = _UNKNOWN_SCORE
    return Names(scores, is_known, background.trust)


def _word_ids(name: str, term: Term, background: Background) -> Ints:
    """A name's words, or -1 for unknown ones. Numbers and the term itself tell nothing."""
    words = Words([name])
    pieces = [
        i
        for i in np.flatnonzero(words.is_word).tolist()
        if not (word := words.slice(i, i + 1)).isdecimal() and not term.is_spelling(word)
    ]
    return background.vocabulary.ids(words, np.array(pieces, np.intp))


def _cosines(rows: Floats, others: Floats, vectors: Floats, typical: Floats | None) -> Floats:
    """Cosines between bags of words as vectors, less the direction of typical text if given."""
    first, second = rows @ vectors, others @ vectors
    if typical is not None:
        common = unit_rows(typical.astype(np.float32) @ vectors)
        first, second = (each - np.outer(each @ common, common) for each in (first, second))
    return unit_rows(first) @ unit_rows(second).T
