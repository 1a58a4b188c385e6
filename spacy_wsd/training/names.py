"""What the names of senses say about a pool."""

import numpy as np

from spacy_wsd.model.loss import Floats
from spacy_wsd.model.vectors import unit_rows
from spacy_wsd.text.records import NONE
from spacy_wsd.text.terms import Term
from spacy_wsd.text.words import Words
from spacy_wsd.training.background import Background
from spacy_wsd.training.evidence import ContextSet


def name_scores(term: Term, pool: ContextSet, background: Background) -> Floats | None:
    """How like each sense's name each context is: (n_mentions, n_senses), or None if unknown."""
    vocabulary = background.vocabulary
    words = Words(["" if name == NONE else name for name in term.sense_names])
    ids = vocabulary.ids(words)
    known = np.flatnonzero((ids >= 0) & words.is_word)
    if not len(known) or not len(pool):
        return None
    names = np.zeros((len(term.senses), len(vocabulary)), np.float32)
    names[words.text_of(known), ids[known]] = vocabulary.idf[ids[known]]
    rows = pool.rows[:, : len(vocabulary)]
    vectors = background.neighbours
    return rows @ unit_rows(names).T + unit_rows(rows @ vectors) @ unit_rows(names @ vectors).T
