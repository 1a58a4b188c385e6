"""The words that a model knows."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from spacy_wsd.text.features import PLACES, Features, Kind, features_of
from spacy_wsd.text.phrases import HashIndex
from spacy_wsd.text.words import Hashes, Ints, Words

_N_LETTER_CASES = 4


class Vocabulary:
    """The pieces that may carry weight, known only by their hashes.

    The feature columns are: each piece as a word of the context; each piece again for every one
    of `PLACES`; and the letter cases of the mention.

    keys (n_pieces,): Sorted.
    idf (n_pieces,): Inverse document frequencies, and 0 for symbols.
    """

    def __init__(self, keys: Hashes, idf: NDArray[np.float32]) -> None:
        self.keys = keys
        self.idf = idf
        self.n_columns = len(keys) * (1 + len(PLACES)) + _N_LETTER_CASES
        self.unknown_idf = idf.max(initial=1)
        self.find = HashIndex(keys).find

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def features(self) -> Features:
        """The feature of each column, which is in the same order."""
        words = features_of(np.arange(Kind.LETTER_CASE)[:, None], self.keys)
        return np.append(words, features_of(Kind.LETTER_CASE, range(_N_LETTER_CASES)))

    def place_offset(self, place: int) -> int:
        """The first of the columns of one of `PLACES`."""
        return len(self) * (1 + PLACES.index(place))

    def ids(self, words: Words, pieces: Ints | slice = slice(None)) -> Ints:
        """The id of each piece, or -1 if it is unknown."""
        return self.find(words.keys[pieces])


NO_VOCABULARY = Vocabulary(np.zeros(0, np.uint32), np.zeros(0, np.float32))
