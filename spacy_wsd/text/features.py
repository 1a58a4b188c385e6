"""The one feature extractor, for training and for prediction."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from spacy_wsd.text.contexts import MentionBatch
from spacy_wsd.text.phrases import HashIndex
from spacy_wsd.text.words import Hashes, Ints, Words

#: Where the pieces that count by their place are, from the mention. 0 is its own first piece.
PLACES = (0, -1, 1, -2, 2)
_PLACE_VALUES = np.array([1, 1, 1, 0.6, 0.6], np.float32)
_N_LETTER_CASES = 4

#: Words and cues up to this distance from a mention are its near context.
NEAR = 6

# What a word counts for at each distance. Far words still count, since they tell the topic.
_DISTANCES = np.arange(64, dtype=np.float32)
_NEARNESS = 1 + 5 * np.exp(_DISTANCES / -5) + 20 * np.exp(_DISTANCES / np.float32(-1.5))
_UNKNOWN_SHARE = 0.5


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
        self._index = HashIndex(keys)

    def __len__(self) -> int:
        return len(self.keys)

    def place_offset(self, place: int) -> int:
        """The first of the columns of one of `PLACES`."""
        return len(self) * (1 + PLACES.index(place))

    def ids(self, words: Words, pieces: Ints | slice = slice(None)) -> Ints:
        """The id of each piece, or -1 if it is unknown."""
        return self._index.find(words.keys[pieces])


@dataclass(frozen=True)
class Extractor:
    """Turns mentions into rows of features.

    by_nearness: Whether to use tf-idf by nearness, with the mention's spelling and neighbours.
        If not, the features are the presence of words and of cues, as in Wang et al. (2018).
    """

    vocabulary: Vocabulary
    by_nearness: bool

    def rows(self, batch: MentionBatch, *, reach: int | None = None) -> sparse.csr_array:
        """The features of each mention, of shape (n_mentions, vocabulary.n_columns).

        reach: Leave out the words that are further away than this.
        """
        vocabulary, is_word = self.vocabulary, batch.words.is_word
        ids = vocabulary.ids(batch.words)
        known = np.flatnonzero((ids >= 0) & is_word)
        mentions, chosen, distances = batch.surroundings(
            known, reach, with_mention=not self.by_nearness
        )
        nearness = _NEARNESS.take(distances, mode="clip")
        rows = _summed(nearness, mentions, ids[known][chosen], (len(batch), vocabulary.n_columns))
        if not self.by_nearness:
            rows.data[:] = 1
            return rows
        rows.data = np.sqrt(rows.data) * vocabulary.idf.take(rows.indices)
        owners = np.repeat(np.arange(len(batch)), np.diff(rows.indptr))
        squares = np.bincount(owners, rows.data**2, len(batch))
        # Unknown words have no weight, but they dilute the others: the context is less known.
        mentions, _, distances = batch.surroundings(np.flatnonzero((ids < 0) & is_word), reach)
        unknown = np.bincount(mentions, _NEARNESS.take(distances, mode="clip"), len(batch))
        norms = np.sqrt(squares + _UNKNOWN_SHARE * vocabulary.unknown_idf**2 * unknown)
        rows.data /= norms.astype(np.float32).take(owners)
        return rows + self._placed(batch, ids)

    def cue_values(self, distances: NDArray, is_contested: NDArray[np.bool_]) -> NDArray:
        """How much each cue counts: about 1, more if it is near, less if another cue is nearer.

        distances (n_mentions, n_cues): Infinite where the cue does not fire.
        is_contested (n_mentions, n_cues): Whether another mention is nearer to the cue.
        """
        fires = np.isfinite(distances)
        if not self.by_nearness:
            return fires.astype(float)
        share = np.where(is_contested, 0.4, 1.0) * fires
        decay = np.exp(distances / -8)
        claims = share * (0.1 + decay)
        return share * (0.75 + 1.9 * decay) * claims / claims.max(1, keepdims=True, initial=1e-9)

    def _placed(self, batch: MentionBatch, ids: Ints) -> sparse.csr_array:
        size = len(self.vocabulary)
        pieces = batch.pieces_at(PLACES)  # (n_mentions, n_places)
        is_known = (pieces >= 0) & (ids[pieces] >= 0)
        mentions, places = np.nonzero(is_known)
        columns = size * (1 + places) + ids[pieces[is_known]]
        cases = size * (1 + len(PLACES)) + batch.words.letter_case(batch.firsts)
        at = (np.append(mentions, np.arange(len(batch))), np.append(columns, cases))
        shape = (len(batch), self.vocabulary.n_columns)
        values = np.append(_PLACE_VALUES[places], np.ones(len(batch), np.float32))
        return sparse.csr_array((values, at), shape=shape)


def _summed(values: NDArray, rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    """A matrix of values that come in row order, with those in one cell added up."""
    bounds = np.searchsorted(rows, np.arange(shape[0] + 1))
    repeated = sparse.csr_array((values, columns, bounds), shape=shape)
    # Adding an empty matrix sums duplicates without the sorting that `sum_duplicates` does.
    return repeated + sparse.csr_array(shape, dtype=values.dtype)
