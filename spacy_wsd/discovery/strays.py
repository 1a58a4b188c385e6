"""Finding mentions that are like each other, and like no sense that the glossary describes."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy

from spacy_wsd.glossary.compiled import glossary_model
from spacy_wsd.model.loss import Floats
from spacy_wsd.model.vectors import unit_rows
from spacy_wsd.prediction.evidence import ContextSet
from spacy_wsd.prediction.table import Table
from spacy_wsd.prediction.weights import LOGIT
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.terms import Term
from spacy_wsd.training import privacy
from spacy_wsd.training.sample import SampledNote
from spacy_wsd.training.site import Site

Mask = NDArray[np.bool_]

#: Up to this many letters stand for many things. A longer form seldom has another sense.
MOST_AMBIGUOUS_LETTERS = 4

_N_CHANCE, _REACH = 200, 1000
#: A group is in this many patients' notes, has this share of the mentions, and this mean cosine.
_FEWEST_SOURCES, _LEAST_SHARE, _LEAST_COSINE = 4, 0.15, 0.2
#: A group fits a sense whose logit for it is this many standard deviations above chance.
_LEAST_FIT = 1.0


class StrayFinder:
    """Compares a term's contexts with random places in the notes, which show what chance gives."""

    def __init__(self, notes: Sequence[SampledNote], site: Site) -> None:
        self._chance = site.read([_random_context(note) for note in notes[:_N_CHANCE]])
        self._site = site

    def find(self, entry: Term, contexts: ContextSet) -> Mask:
        """The largest group of a term's contexts that fits none of its senses. It may be empty."""
        nothing = np.zeros(len(contexts), bool)
        n_open = sum(_is_open(context.spelling) for context in contexts.contexts)
        if not may_stray(entry) or n_open < max(_FEWEST_SOURCES, len(contexts) / 2):
            return nothing
        table = glossary_model().table_of(entry.name)
        own, chance = (each.reading(table, entry).topics for each in (contexts, self._chance))
        clusters = _clusters(unit_rows(own) - unit_rows(chance).mean(axis=0))
        groups = [cluster for cluster in clusters if is_group(cluster, contexts)]
        # What the notes add to the glossary takes longer, so it only judges the doubtful groups.
        if groups and self._fits(groups, table, entry, contexts).min() < 2 * _LEAST_FIT:
            fits = self._fits(groups, self._site.prior_of(entry), entry, contexts)
            group = max(compress(groups, fits < _LEAST_FIT), key=np.sum, default=nothing)
            return group & privacy.may_show_group(list(compress(contexts.contexts, group)))
        return nothing

    def _fits(self, groups: list[Mask], table: Table, term: Term, own: ContextSet) -> Floats:
        """By how many standard deviations each group fits its best sense better than chance."""
        logits, chance = (_logits(table, term, each) for each in (own, self._chance))
        fits = (logits - np.median(chance, axis=0)) / (chance.std(axis=0) + 1e-6)
        return np.array([np.median(fits[group], axis=0).max() for group in groups])


def may_stray(entry: Term) -> bool:
    """Whether a term may have more senses, and the glossary tells enough of its own to see that."""
    return any(sense.is_described for sense in entry.senses) and any(map(_is_open, entry.spellings))


def is_group(members: Mask, contexts: ContextSet) -> bool:
    """Whether some of a term's mentions are enough to be a sense."""
    sources = {contexts.contexts[i].source for i in np.flatnonzero(members).tolist()}
    return len(sources) >= _FEWEST_SOURCES and bool(members.mean() >= _LEAST_SHARE)


def _random_context(note: SampledNote) -> Context:
    """A short form that is put in between two of a note's words."""
    at = note.text.rfind(" ", 0, note.key % (len(note.text) + 1)) + 1
    before = note.text[max(0, at - _REACH) : at]
    return Context(f"{before}XX {note.text[at : at + _REACH]}", len(before), len(before) + 2)


def _logits(table: Table, term: Term, contexts: ContextSet) -> Floats:
    scores = table.scores(np.zeros(len(contexts), np.intp), contexts.reading(table, term))[0]
    return scores[:, : len(term.senses), LOGIT]


def _clusters(vectors: Floats) -> list[Mask]:
    vectors = unit_rows(vectors)
    distances = (1 - vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].clip(min=0)
    tree = hierarchy.linkage(distances, "average")
    numbers = hierarchy.fcluster(tree, 1 - _LEAST_COSINE, "distance")
    return [numbers == number for number in np.unique(numbers)]


def _is_open(spelling: str) -> bool:
    return spelling.isupper() and spelling.isalpha() and 1 < len(spelling) <= MOST_AMBIGUOUS_LETTERS
