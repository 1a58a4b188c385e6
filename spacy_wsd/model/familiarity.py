"""Telling when a context fits none of the known senses."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from spacy_wsd.model.knowledge import Indices, Knowledge, WordFacts
from spacy_wsd.model.loss import Floats
from spacy_wsd.model.space import compact, take_rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: A context is unfamiliar this many standard deviations below a sense's typical member.
_DEVIATIONS = 1.8
#: The cut never lies below this share of a typical member's likeness; the second is for few notes,
#: or a pool that is all of them, where chance likeness cannot be measured and taken away.
_LOWEST_CUTS = 0.02, 0.3
#: The variance of the topic vectors, with that of the words at 1.
_TOPICS_WEIGHT = 0.15
#: A prediction counts fully from this probability on, and falls with this power below it.
_SURE, _FALL = 0.8, 8
#: Once a sense has this many answers, they outweigh the mentions that are only predicted.
_ENOUGH_ANSWERS = 10
#: Below the first number of words, bare predictions would pass a missing sense off as a known one.
#: From the second, they are trusted.
_TRUSTED_SIZES = 15_000, 50_000
_LEAST_TRUST = 0.03
#: A member that is this much of its sense's centre cannot be left out of it.
_MOST_OF_A_CENTRE = 0.75
#: Means and the variance are shrunk as if this many more members had the overall values.
_PSEUDO_MEMBERS = 2
_LEAST_LIKENESS = 0.01


class _Centres(NamedTuple):
    """The mean context of each sense, in the parts that the likeness needs.

    words (n_used_words, n_senses), masses (n_senses,), topics (n_dims, n_senses)
    per_mass (n_senses,): What each unit of a context's mass adds to its likeness.
    """

    words: Floats
    masses: Floats
    topics: Floats
    per_mass: Floats


class Likeness:
    """How like the mentions of a sense a context is, beyond how like them any text is.

    With x a context's words, m = sum(x) its mass, t typical text and V the topic vectors:

        phi(x) = [x - m t, sqrt(scale) (x - m t) V]
        likeness(x, s) = phi(x) . (the mean of phi over the members of s)
        familiarity(x, s) = likeness(x, s) / (that of a typical member of s) - cut

    It is linear in x, so it folds into the table. x - m t is dense, so it is never formed.

    rows (n_mentions, n_words): The pool's words.
    """

    def __init__(self, rows: csr_array, words: WordFacts) -> None:
        self._columns, self._rows = compact(rows)
        self._topics = words.topics
        # If the pool is much of the notes, what is typical of them is its own topic.
        own_share = min(1.0, rows.nnz / max(words.n_distinct, 1))
        self._trust = float(np.interp(words.n_running, _TRUSTED_SIZES, (_LEAST_TRUST, 1)))
        self._lowest_cut = float(np.interp(max(own_share, 1 - self._trust), (0, 1), _LOWEST_CUTS))
        self._typical = words.typical * (1 - own_share)  # t
        self._typical_topics = self._typical.astype(np.float32) @ words.topics  # t V
        self._typical_square = self._typical @ self._typical  # t . t
        self._masses = self._rows.sum(axis=1)  # m
        self._overlaps = self._rows @ self._typical[self._columns]  # x . t
        self._vectors = rows @ words.topics - np.outer(self._masses, self._typical_topics)

        of_words = (self._rows**2).sum(axis=1) - 2 * self._masses * self._overlaps
        of_words += self._masses**2 * self._typical_square  # |x - m t|^2
        of_topics = np.sum(self._vectors**2, axis=1)
        self._scale = _TOPICS_WEIGHT * of_words.sum() / max(of_topics.sum(), 1e-9)
        self._to_itself = of_words + self._scale * of_topics  # phi(x) . phi(x)

    def fold(
        self, probabilities: Floats, known: Knowledge, columns: Indices
    ) -> tuple[Floats, Floats]:
        """Weights for some sorted feature columns, and biases, that give each sense's familiarity.

        That is about 1 + bias for a typical mention of the sense, and below 0 if unfamiliar.
        """
        members = _members(probabilities, known, self._trust)  # (n_mentions, n_senses)
        shares = members / np.maximum(members.sum(axis=0), 1e-9)
        centres = self._centres(shares)
        means, deviation = _spread(self._left_out(centres, shares), members, shares)
        cut = max(1 - _DEVIATIONS * deviation, self._lowest_cut)

        ids = columns[: np.searchsorted(columns, len(self._typical))]
        weights = np.zeros((len(columns), known.n_senses))
        weights[: len(ids)] = (
            take_rows(centres.words, self._columns, ids)
            - np.outer(self._typical[ids], centres.masses)
            + (centres.per_mass - self._typical_topics @ centres.topics)
            + self._topics[ids] @ centres.topics.astype(np.float32)
        )
        return weights / means, np.full(known.n_senses, -cut)

    def _centres(self, shares: Floats) -> _Centres:
        masses = self._masses @ shares
        topics = self._scale * (self._vectors.T @ shares)
        per_mass = masses * self._typical_square - self._overlaps @ shares
        return _Centres(self._rows.T @ shares, masses, topics, per_mass)

    def _left_out(self, centres: _Centres, shares: Floats) -> Floats:
        """Each mention's likeness to each centre without it, as a new mention would have it."""
        likeness = (
            self._rows @ centres.words
            - np.outer(self._overlaps, centres.masses)
            + np.outer(self._masses, centres.per_mass)
            + self._vectors @ centres.topics
        )
        return (likeness - shares * self._to_itself[:, None]) / np.maximum(1 - shares, 1e-9)


def _spread(likeness: Floats, members: Floats, shares: Floats) -> tuple[Floats, float]:
    """The likeness of each sense's typical member, and the standard deviation as a share of it."""
    counts = members * (shares < _MOST_OF_A_CENTRE)
    overall = max(np.sum(counts * likeness) / max(counts.sum(), 1e-9), _LEAST_LIKENESS)
    totals = np.sum(counts * likeness, axis=0) + _PSEUDO_MEMBERS * overall
    means = np.maximum(totals / (counts.sum(axis=0) + _PSEUDO_MEMBERS), overall / 4)
    squares = np.sum(counts * (likeness / means - 1) ** 2) + _PSEUDO_MEMBERS
    return means, float(np.sqrt(squares / (counts.sum() + _PSEUDO_MEMBERS)))


def _members(probabilities: Floats, known: Knowledge, trust: float) -> Floats:
    """How far each mention stands for each sense: (n_mentions, n_senses).

    An answer counts 1. A prediction counts for its top sense alone, as the product of:

        sureness  1 from a probability of _SURE on, and soon 0 below it
        need      1 until the sense has _ENOUGH_ANSWERS, and then less and less
        backing   `trust` if the sense has cues, definitions or answers but none is at this mention

    A sense that nothing supports has no members.
    """
    is_top = probabilities == probabilities.max(axis=1, keepdims=True)
    sureness = np.minimum(1, probabilities / _SURE) ** _FALL
    need = np.minimum(1, _ENOUGH_ANSWERS / (1 + known.n_answers)) ** 2
    is_backed = known.cues @ known.points_to > 0
    is_backed[known.defining, known.defines[known.defining]] = True
    could_be_backed = is_backed.any(axis=0) | known.is_shown
    backing = np.where(could_be_backed & ~is_backed, trust, 1)

    members = np.where(is_top & known.is_supported, sureness * need * backing, 0)
    members[known.answered] = np.eye(known.n_senses)[known.answers]
    return members
