"""Telling when a context fits none of the known senses."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from spacy_wsd.model.informed import Knowledge
from spacy_wsd.model.loss import Floats
from spacy_wsd.model.space import compact, take_rows

#: A context is unfamiliar this many standard deviations below a sense's typical member.
_DEVIATIONS = 1.8
#: The cut never lies below this share of a typical member's likeness; the second is for few notes,
#: or a pool that is all of them, where chance likeness cannot be measured and taken away.
_LOWEST_CUTS = 0.02, 0.3
_TOPICS_WEIGHT = 0.15
_SURE = 0.8
#: Once a sense has this many answers, they outweigh the mentions that are only predicted.
_ENOUGH_ANSWERS = 10
#: Below the first number of words, bare predictions would pass a missing sense off as a known one.
#: From the second, they are trusted.
_TRUSTED_SIZES = 15_000, 50_000
_LEAST_TRUST = 0.03


class Likeness:
    """How like the mentions of a sense a context is, beyond how like them any text is.

    The likeness of two contexts is the inner product of their words and of their topic vectors,
    each less that of typical text. It is linear in a context's words, so it folds into the table.

    rows (n_mentions, n_words): The pool's words.
    topics (n_words, n_dims): Word vectors.
    typical (n_words,): The share of each word in all the notes, weighted as in `rows`.
    own_share: How much of all the notes the pool's contexts make up.
    n_words: The length of all the notes.
    """

    def __init__(
        self,
        rows: sparse.csr_array,
        topics: Floats,
        typical: Floats,
        own_share: float,
        n_words: int,
    ) -> None:
        self._columns, self._rows = compact(rows)
        self._topics = topics
        self._trust = float(np.interp(n_words, _TRUSTED_SIZES, (_LEAST_TRUST, 1)))
        self._lowest_cut = float(np.interp(max(own_share, 1 - self._trust), (0, 1), _LOWEST_CUTS))
        self._typical = typical * (1 - own_share)
        self._typical_topics = self._typical.astype(np.float32) @ topics
        self._masses = self._rows.sum(axis=1)
        self._vectors = rows @ topics - np.outer(self._masses, self._typical_topics)
        self._overlaps = self._rows @ self._typical[self._columns]
        self._square = self._typical @ self._typical
        words = (self._rows**2).sum(axis=1)
        words += self._masses * (self._masses * self._square - 2 * self._overlaps)
        vectors = np.sum(self._vectors**2, axis=1)
        self._scale = _TOPICS_WEIGHT * words.sum() / max(vectors.sum(), 1e-9)
        self._to_itself = words + self._scale * vectors

    def fold(
        self, probabilities: Floats, known: Knowledge, columns: NDArray[np.intp]
    ) -> tuple[Floats, Floats]:
        """Weights for some sorted feature columns, and biases, that give each sense's familiarity.

        That is about 1 + bias for a typical mention of the sense, and below 0 if unfamiliar.
        """
        members = _members(probabilities, known, self._trust)  # (n_mentions, n_senses)
        sizes = members.sum(axis=0)
        centres = members / np.maximum(sizes, 1e-9)
        words, masses = self._rows.T @ centres, self._masses @ centres
        directions = self._scale * (self._vectors.T @ centres)
        constants = masses * self._square - self._overlaps @ centres
        likeness = (
            self._rows @ words
            - np.outer(self._overlaps, masses)
            + np.outer(self._masses, constants)
            + self._vectors @ directions
        )
        # Leave each member out of its own sense's centre, as a new mention would be.
        left_out = (likeness - centres * self._to_itself[:, None]) / np.maximum(1 - centres, 1e-9)
        counted = members * (centres < 0.75)
        usual = np.sum(counted * left_out) / max(counted.sum(), 1e-9)
        usual = max(usual, 0.01)
        means = (np.sum(counted * left_out, axis=0) + 2 * usual) / (counted.sum(axis=0) + 2)
        means = np.maximum(means, usual / 4)
        variance = (np.sum(counted * (left_out / means - 1) ** 2) + 2) / (counted.sum() + 2)
        cut = max(1 - _DEVIATIONS * np.sqrt(variance), self._lowest_cut)

        ids = columns[: np.searchsorted(columns, len(self._typical))]
        weights = np.zeros((len(columns), known.n_senses))
        weights[: len(ids)] = (
            take_rows(words, self._columns, ids)
            - np.outer(self._typical[ids], masses)
            + (constants - self._typical_topics @ directions)
            + self._topics[ids] @ directions.astype(np.float32)
        ) / means
        return weights, np.full(known.n_senses, -cut)


def _members(probabilities: Floats, known: Knowledge, trust: float) -> Floats:
    """How far each mention stands for each sense. One that nothing supports has no members.

    trust: What a prediction that no cue or definition backs counts for, beside those that one does.
    """
    is_best = probabilities == probabilities.max(axis=1, keepdims=True)
    guessed = np.minimum(1, _ENOUGH_ANSWERS / (1 + known.n_answers)) ** 2
    members = is_best * np.minimum(1, probabilities / _SURE) ** 8 * guessed * known.is_supported
    is_backed = known.cues @ known.points_to > 0
    is_backed[known.defining, known.defines[known.defining]] = True
    members *= np.where(is_backed | ~(is_backed.any(axis=0) | known.is_shown), 1, trust)
    members[known.answered] = np.eye(known.n_senses)[known.answers]
    return members
