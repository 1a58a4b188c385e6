"""Mentions with the bounded stretch of text around them that decides their sense."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from spacy_wsd.text.definitions import NO_DEFINITIONS, Definitions, find_definitions
from spacy_wsd.text.finder import Found
from spacy_wsd.text.words import Ints, Words, ranges

#: A context reaches this many words and symbols to each side of its mention, and no further.
WINDOW = 200

# The words up to this distance tell whether a mention stands in text that is typed in capitals.
_SHOUTING_REACH, _SHOUTING_SHARE = 4, 0.75
_SHOUTING_PLACES = np.setdiff1d(np.arange(-_SHOUTING_REACH, _SHOUTING_REACH + 1), [0])


@dataclass(frozen=True, slots=True)
class Context:
    """One mention, cut out of its note.

    text: The stretch of the note around the mention.
    start, end: The mention's offsets in `text`.
    offset: Where `text` begins in the note.
    key: Identifies the mention by its note's text and its place there. It fits in 63 bits.
    source: Identifies the patient or, if none is given, the note. It fits in 63 bits.
    """

    text: str
    start: int
    end: int
    offset: int = 0
    key: int = 0
    source: int = 0
    note_id: str | None = None
    patient: str | None = None
    definitions: Definitions = NO_DEFINITIONS

    @property
    def spelling(self) -> str:
        """The mention as it is written."""
        return self.text[self.start : self.end]


class MentionBatch:
    """Some mentions as arrays, each of shape (n_mentions,), over the `Words` of their texts.

    texts: The index of each one's text.
    starts, ends: Its offsets there.
    firsts, stops: Its first piece, and the piece after its last.
    lefts, rights: The same for its whole context.
    """

    def __init__(
        self, words: Words, texts: Ints, starts: Ints, ends: Ints, definitions: list[Definitions]
    ) -> None:
        self.words = words
        self.texts = texts
        self.definitions = definitions
        text_firsts, text_stops = words.first_pieces[texts], words.first_pieces[texts + 1] - 1
        self.starts, self.ends = starts, ends
        offsets = words.text_starts.take(texts)
        self.firsts = words.ends.searchsorted(offsets + starts, side="right")
        self.stops = words.starts.searchsorted(offsets + ends)
        self.lefts = np.maximum(self.firsts - WINDOW, text_firsts)
        self.rights = np.minimum(self.stops + WINDOW, text_stops)

    def __len__(self) -> int:
        return len(self.texts)

    @classmethod
    def from_found(cls, words: Words, found: Sequence[Found]) -> "MentionBatch":
        """Batch mentions that were found in whole notes."""
        texts, starts, ends = np.array([m[:3] for m in found], np.intp).reshape(-1, 3).T
        return cls(words, texts, starts, ends, definitions_of(words, found))

    @classmethod
    def from_contexts(cls, contexts: Sequence[Context]) -> "MentionBatch":
        """Batch mentions that were cut out. They give the same features as in their notes."""
        starts, ends = np.array([(c.start, c.end) for c in contexts], np.intp).reshape(-1, 2).T
        words = Words([context.text for context in contexts])
        return cls(words, np.arange(len(contexts)), starts, ends, [c.definitions for c in contexts])

    def take(self, indices: Ints) -> "MentionBatch":
        """Some of the mentions, in order."""
        if len(indices) == len(self):
            return self
        definitions = [self.definitions[i] for i in indices.tolist()]
        texts, starts, ends = self.texts[indices], self.starts[indices], self.ends[indices]
        return MentionBatch(self.words, texts, starts, ends, definitions)

    @cached_property
    def is_shouted(self) -> NDArray[np.bool_]:
        """Whether each mention and its neighbours are in capitals, so that its own tell nothing."""
        words = self.words
        is_shouted = words.letter_cases.take(self.firsts) == 3
        nearby = np.maximum(self.firsts - _SHOUTING_REACH, 0), self.stops + _SHOUTING_REACH
        before, after = words.capitals_before.take(nearby, mode="clip")
        is_shouted &= after - before > 2
        if len(at := is_shouted.nonzero()[0]):
            pieces = self.pieces_at(_SHOUTING_PLACES)[at]  # (n_in_capitals, 2 * reach)
            distances = np.abs(words.positions[pieces] - words.positions[self.firsts[at], None])
            counts = (pieces >= 0) & words.is_alphabetic[pieces] & (distances <= _SHOUTING_REACH)
            n_capitals = (counts & (words.letter_cases[pieces] == 3)).sum(axis=1)
            is_shouted[at] = n_capitals >= np.maximum(2, _SHOUTING_SHARE * counts.sum(axis=1))
        return is_shouted

    @cached_property
    def extents(self) -> tuple[Ints, Ints]:
        """The character offsets of each context in its own text."""
        offsets = self.words.text_starts[self.texts]
        return self.words.starts[self.lefts] - offsets, self.words.ends[self.rights - 1] - offsets

    def distances(self, mentions: Ints, firsts: Ints, lasts: Ints) -> Ints:
        """How many words away from its mention each run of pieces is. Next to it is 1."""
        positions = self.words.positions
        before = positions[self.firsts][mentions] - positions[lasts]
        after = positions[firsts] - positions[self.stops - 1][mentions]
        return np.maximum(np.maximum(before, after), 0)

    def surroundings(
        self, pieces: Ints, reach: int | None = None, *, with_mention: bool = False
    ) -> tuple[Ints, Ints, Ints]:
        """Pair each mention with those of some sorted pieces that lie in its context.

        reach: Leave out the pieces that are further away than this.
        RETURNS: For each pair, the mention's index, the index into `pieces`, and their distance.
        """
        everywhere = self.words.positions
        positions = everywhere[pieces]
        anchors = np.stack([everywhere[self.firsts], everywhere[self.stops - 1]], axis=1)
        lefts, firsts, stops, rights = np.searchsorted(
            pieces, [self.lefts, self.firsts, self.stops, self.rights]
        )
        if reach is not None:
            lefts = np.searchsorted(positions, anchors[:, 0] - reach).clip(lefts, firsts)
            rights = np.searchsorted(positions, anchors[:, 1] + reach + 1).clip(stops, rights)
        sides = np.stack([lefts, stops if with_mention else firsts, stops, rights], axis=1)
        chosen, bounds = ranges(sides[:, ::2].ravel(), sides[:, 1::2].ravel())
        distances = np.abs(positions[chosen] - np.repeat(anchors.ravel(), np.diff(bounds)))
        return np.repeat(np.arange(len(self)), np.diff(bounds[::2])), chosen, distances

    def pieces_at(self, places: Sequence[int] | Ints) -> Ints:
        """The pieces at some places before or after each mention, or -1 beyond its text.

        RETURNS (n_mentions, n_places): Place 0 is the mention's own first piece.
        """
        steps = np.asarray(places)
        pieces = np.where(steps > 0, self.stops[:, None] - 1, self.firsts[:, None]) + steps
        is_inside = (pieces >= self.lefts[:, None]) & (pieces < self.rights[:, None])
        return np.where(is_inside, pieces, -1)


def definitions_of(words: Words, found: Sequence[Found]) -> list[Definitions]:
    """What may define each of some mentions. Those of one text must come together."""
    if "(" not in words.text and "[" not in words.text:
        return [NO_DEFINITIONS] * len(found)
    bounds = words.text_starts.tolist()
    definitions = []
    for t, mentions in groupby(found, itemgetter(0)):
        text = words.text[bounds[t] : bounds[t + 1] - 1]
        definitions += find_definitions(text, [mention[1:3] for mention in mentions])
    return definitions
