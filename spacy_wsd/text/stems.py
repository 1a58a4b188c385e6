"""The features that a prior reads: the stems of the near words, and how the term is spelt."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from spacy_wsd.text.contexts import MentionBatch
from spacy_wsd.text.features import PLACES, Entries, Features, Kind, features_of
from spacy_wsd.text.vocabulary import NO_VOCABULARY, Vocabulary
from spacy_wsd.text.words import LONGEST_NUMBER, Ints, Words

Floats32 = NDArray[np.float32]

#: The context is this many words on each side.
_WIDTH = 30
_STEPS = np.arange(-_WIDTH, _WIDTH)
_SIDES = (_STEPS >= 0).astype(np.intp)

# What a word counts for at each distance.
_DISTANCES = np.arange(64, dtype=np.float32)
_NEARNESS = 0.1 + 0.45 * np.exp(_DISTANCES / -8) + 0.45 * np.exp(_DISTANCES / -2)
#: A word counts for less if another mention of the term is nearer to it, or in another section.
_SHARES, _FAR = np.array([1, 0.35], np.float32), 10_000
#: This is added to a context's squared length, so that a word or two are not taken for much.
_LEAST_SQUARE = 20

#: The vectors of this many contexts fit in the processor's cache.
_CHUNK = 32

_STEM = features_of(Kind.STEM)
_FIXED = features_of([*(Kind.PLACED_STEM + np.arange(1, len(PLACES))), Kind.SPELLING, Kind.ALWAYS])
_BESIDE = np.array(PLACES[1:])
_DOT = Words(["."]).stems[0]

#: What a neighbour is known by if it is a number.
NUMBER = LONGEST_NUMBER


class Spelling(IntEnum):
    """How a mention is written. The first four are `Words.letter_cases`."""

    SMALL = 0
    MIXED = 1
    TITLE = 2
    CAPITALS = 3
    SHOUTED = 4  # in capitals, like the words around it
    UNCASED = 5  # in small letters, like all of its context
    DOTTED = 6


@dataclass(frozen=True)
class Stems:
    """What a prior knows of stems.

    vectors (len(vocabulary), n_dims): Close for stems of the same topics.
    n_own_dims: How many of those dimensions are the glossary's. The notes gave the others.
    """

    vocabulary: Vocabulary
    vectors: NDArray[np.floating]
    n_own_dims: int = 0

    def ids(self, features: Features) -> Ints:
        """The id of the stem of each feature, or -1."""
        return self.vocabulary.find(features.astype(np.uint32))

    @cached_property
    def padded_idf(self) -> Floats32:
        """With a last value for the id -1. An unknown word dilutes the others a little."""
        return np.append(self.vocabulary.idf, self.vocabulary.unknown_idf / 2).astype(np.float32)

    @cached_property
    def padded_vectors(self) -> Floats32:
        return np.vstack([self.vectors, np.zeros(self.vectors.shape[1])], dtype=np.float32)

    def read(self, batch: MentionBatch, reach: int | None = None) -> tuple[Entries, Floats32]:
        """The features of each mention, whose stems are a vector of a length near 1; and its topic.

        reach: Leave out the words that are further away than this.
        RETURNS: The topics have shape (n_mentions, n_dims), and are linear in the stems.
        """
        stems, at, values = _window(batch, reach)
        ids = self.vocabulary.find(stems).take(at)
        values *= self.padded_idf.take(ids)
        values /= np.sqrt((values * values).sum(axis=1, keepdims=True) + _LEAST_SQUARE)
        topics = np.empty((len(batch), 1, self.vectors.shape[1]), np.float32)
        for first in range(0, len(batch), _CHUNK):
            some = slice(first, first + _CHUNK)
            np.matmul(values[some, None], self.padded_vectors.take(ids[some], 0), out=topics[some])
        return _entries(batch, stems.take(at), values), topics[:, 0]


NO_STEMS = Stems(NO_VOCABULARY, np.zeros((0, 0), np.float32))


def count_stems(batch: MentionBatch) -> Entries:
    """The stems of each mention's context, counted by nearness, and its other features."""
    stems, at, counts = _window(batch, None)
    return _entries(batch, stems.take(at), counts)


def _window(batch: MentionBatch, reach: int | None) -> tuple[NDArray[np.uint32], Ints, Floats32]:
    """The stems of all words; and which are around each mention, and how near: (n_mentions, 60)."""
    words = batch.words
    pieces = words.is_word.nonzero()[0]
    if not len(pieces):
        shape = len(batch), len(_STEPS)
        return np.zeros(1, np.uint32), np.zeros(shape, np.intp), np.zeros(shape, np.float32)
    ends = np.array([batch.firsts, batch.stops, batch.lefts, batch.rights])
    bounds = pieces.searchsorted(ends).T  # (n_mentions, 4)
    at = bounds.take(_SIDES, axis=1) + _STEPS
    is_inside = (at >= bounds[:, 2:3]) & (at < bounds[:, 3:])
    at *= is_inside
    ends[1] -= 1
    anchors = words.positions.take(ends[:2].T).take(_SIDES, axis=1)
    distances = np.abs(words.positions.take(pieces).take(at) - anchors)
    if reach is not None:
        is_inside &= distances <= reach
    stems, nearness = words.stems.take(pieces), _NEARNESS.take(distances, mode="clip") * is_inside

    is_again = (stems.take(at) == words.stems.take(batch.firsts)[:, None]) & is_inside
    if len(again := is_again.any(axis=1).nonzero()[0]):
        to_others = np.where(is_again[again], distances[again], _FAR).reshape(-1, 2, _WIDTH)
        is_theirs = 2 * distances[again] > to_others.min(axis=2).take(_SIDES, axis=1)
        nearness[again] *= _SHARES.take(is_theirs)
    if words.sections[-1]:
        own = words.sections.take(batch.firsts)[:, None]
        nearness *= _SHARES.take(words.sections.take(pieces).take(at) != own)
    return stems, at, nearness


def _entries(batch: MentionBatch, stems: NDArray[np.uint32], values: Floats32) -> Entries:
    """The stems of a window, and then each mention's neighbours, its spelling and a constant."""
    words, offsets = batch.words, batch.words.text_starts.take(batch.texts)
    places = batch.pieces_at(_BESIDE)
    details = np.zeros((len(batch), len(_FIXED)), np.uint32)
    details[:, :4] = np.maximum(words.stems.take(places), NUMBER)  # any number is like another
    counts = np.ones(details.shape, np.float32)
    counts[:, :4] = places >= 0
    if len(joined := words.has_joined_number.take(batch.firsts).nonzero()[0]):
        is_after = words.starts[batch.firsts[joined]] < (offsets + batch.starts)[joined]
        is_before = words.ends[batch.stops[joined] - 1] > (offsets + batch.ends)[joined]
        for side, own in enumerate((joined[is_after], joined[is_before])):
            details[own, side], counts[own, side] = NUMBER, 1
    details[:, 4] = _spellings(batch)
    features = np.concatenate([stems.astype(np.uint64) | _STEM, details | _FIXED], axis=1)
    values = np.concatenate([values, counts], axis=1)
    used = values.ravel().nonzero()[0]
    return Entries(used // values.shape[1], features.take(used), values.take(used))


def _spellings(batch: MentionBatch) -> NDArray[np.uint8]:
    words, firsts = batch.words, batch.firsts
    spellings = words.letter_cases.take(firsts)
    # The piece `5MG` ends in a capital and `BP120` starts with one.
    spellings[words.has_joined_number.take(firsts) & (spellings > 0)] = Spelling.CAPITALS
    spellings[batch.is_shouted] = Spelling.SHOUTED
    is_uncased = words.lacks_capitals(batch.lefts, batch.rights)
    spellings[is_uncased & (spellings == 0)] = Spelling.UNCASED
    spellings[(batch.stops - firsts > 2) & (words.stems.take(firsts + 1) == _DOT)] = Spelling.DOTTED
    return spellings
