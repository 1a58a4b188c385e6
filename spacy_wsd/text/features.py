"""What a feature is. Its number names it in every model, so that tables can be added up."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spacy_wsd.text.words import Ints

Features = NDArray[np.uint64]

#: A feature's number is its kind, above the 32 bits of its detail. Both are saved.
DETAIL_BITS, FEATURE_BITS = np.uint64(32), np.uint64(40)

#: Words and cues up to this distance from a mention are its near context.
NEAR = 6

#: Where the pieces that count by their place are, from the mention. 0 is its own first piece.
PLACES = (0, -1, 1, -2, 2)


class Kind(IntEnum):
    """The kinds of feature, and what the detail of each is."""

    WORD = 0  # a key of `Words`
    PLACED_WORD = 1  # the same; there is one kind for each of PLACES
    LETTER_CASE = 6  # the mention's, as in `Words.letter_cases`
    CUE = 7  # the cue's index among those of its term
    NEAR_CUE = 8  # the same
    STEM = 9  # a stem of `Words`
    PLACED_STEM = 10  # the same; there is one kind for each of PLACES
    SPELLING = 15  # a `Spelling`
    ALWAYS = 16  # 0: every mention has it


class Entries(NamedTuple):
    """The features of some mentions, as a sparse matrix. All have shape (n_entries,)."""

    mentions: Ints
    features: Features
    values: NDArray[np.floating]

    @classmethod
    def join(cls, parts: Sequence["Entries"]) -> "Entries":
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(NO_ENTRIES, *parts, strict=True)))

    def where(self, is_kept: NDArray[np.bool_]) -> "Entries":
        return Entries(self.mentions[is_kept], self.features[is_kept], self.values[is_kept])

    def of(self, mentions: Ints) -> "Entries":
        """The entries of a batch that was taken from a larger one, numbered as in that."""
        return self._replace(mentions=mentions.take(self.mentions))


NO_ENTRIES = Entries(np.zeros(0, np.intp), np.zeros(0, np.uint64), np.zeros(0, np.float32))


def features_of(kinds: ArrayLike, details: ArrayLike = 0) -> Features:
    """The numbers of some features."""
    return np.asarray(kinds, np.uint64) << DETAIL_BITS | np.asarray(details, np.uint64)


def kinds_of(features: Features) -> Ints:
    return (features >> DETAIL_BITS).astype(np.uint8).astype(np.intp)


def details_of(features: Features) -> NDArray[np.uint32]:
    return features.astype(np.uint32)
