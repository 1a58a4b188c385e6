"""The features that a prior reads: the stems of the near words, and how the term is spelt."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from spacy_wsd.text.contexts import MentionBatch
from spacy_wsd.text.features import PLACES, Entries, Kind, details_of, features_of
from spacy_wsd.text.vocabulary import Vocabulary
from spacy_wsd.text.words import Words

#: How far the context reaches, in words.
REACH = 40

# What a word counts for at each distance, and a neighbour at each place.
_DISTANCES = np.arange(REACH + 1, dtype=np.float32)
_NEARNESS = 0.1 + 0.45 * np.exp(_DISTANCES / -8) + 0.45 * np.exp(_DISTANCES / -2)
_NEIGHBOURS = np.array([1, 1, 0.4, 0.4], np.float32)
_PLACE_KINDS = features_of(Kind.PLACED_STEM + np.arange(1, len(PLACES)))
_STEM, _SPELLING, _ALWAYS = features_of([Kind.STEM, Kind.SPELLING, Kind.ALWAYS])

# What stands beside a mention at the end of its text, and where a number is joined to it.
_EDGE, _NUMBER = Words([".", "10"]).stems[::2]


class Spelling(IntEnum):
    """How a mention is written. The first four are `Words.letter_cases`."""

    SMALL = 0
    MIXED = 1
    TITLE = 2
    CAPITALS = 3
    SHOUTED = 4  # in capitals, like the words around it
    UNCASED = 5  # in small letters, like all of its context
    DOTTED = 6


def count_stems(batch: MentionBatch, reach: int = REACH) -> Entries:
    """The stems of each mention's context, counted by nearness; and its neighbours by place."""
    words = batch.words
    pieces = words.is_word.nonzero()[0]
    mentions, chosen, distances = batch.surroundings(pieces, reach)
    near = Entries(mentions, words.stems.take(pieces).take(chosen) | _STEM, _NEARNESS[distances])

    places = batch.pieces_at(PLACES[1:])  # (n_mentions, 4)
    stems = np.where(places >= 0, words.stems[places], _EDGE)
    offsets = words.text_starts[batch.texts]
    stems[words.starts[batch.firsts] < offsets + batch.starts, 0] = _NUMBER
    stems[words.ends[batch.stops - 1] > offsets + batch.ends, 1] = _NUMBER
    everyone = np.arange(len(batch)).repeat(len(_NEIGHBOURS))
    placed = Entries(everyone, (stems | _PLACE_KINDS).ravel(), np.tile(_NEIGHBOURS, len(batch)))
    return Entries.join([near, placed])


def read_stems(batch: MentionBatch, vocabulary: Vocabulary, reach: int = REACH) -> Entries:
    """The features of each mention: its stems in a vector of length 1, and its spelling.

    vocabulary: The idf of stems.
    """
    mentions, features, counts = count_stems(batch, reach)
    values = np.sqrt(counts) * idf_of(features, vocabulary)
    norms = np.sqrt(np.bincount(mentions, values * values, len(batch)) + _LEAST_SQUARE)
    values /= norms.astype(np.float32).take(mentions)
    everyone, ones = np.arange(len(batch)), np.ones(len(batch), np.float32)
    spelling = Entries(everyone, _spellings(batch) | _SPELLING, ones)
    always = Entries(everyone, np.full(len(batch), _ALWAYS), ones)
    return Entries.join([Entries(mentions, features, values), spelling, always])


_LEAST_SQUARE = 1.0


def idf_of(features: NDArray[np.uint64], vocabulary: Vocabulary) -> NDArray[np.float32]:
    """How telling each feature is. A neighbour tells something, even if it is a common word."""
    idf = vocabulary.padded_idf.take(vocabulary.find(details_of(features)))
    return np.where(features >= _PLACE_KINDS[0], np.maximum(idf, _LEAST_PLACED_IDF), idf)


_LEAST_PLACED_IDF = np.float32(3.0)


def _spellings(batch: MentionBatch) -> NDArray[np.uint8]:
    words, firsts = batch.words, batch.firsts
    spellings = words.letter_cases.take(firsts)
    # The piece `5MG` ends in a capital and `BP120` starts with one.
    spellings[words.has_joined_number.take(firsts) & (spellings > 0)] = Spelling.CAPITALS
    spellings[batch.is_shouted] = Spelling.SHOUTED
    spellings[words.lacks_capitals(batch.lefts, batch.rights) & (spellings == 0)] = Spelling.UNCASED
    is_dotted = (batch.stops - firsts > 2) & (words.stems.take(firsts + 1) == _EDGE)
    spellings[is_dotted] = Spelling.DOTTED
    return spellings
