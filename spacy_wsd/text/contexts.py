"""Mentions with the bounded stretch of text around them that decides their sense."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spacy_wsd.text.definitions import NO_DEFINITIONS, Definitions, find_definitions
from spacy_wsd.text.finder import Found
from spacy_wsd.text.words import Ints, Words, ranges

#: A context reaches this many words and symbols to each side of its mention, and no further.
WINDOW = 200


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
        self.firsts = np.searchsorted(words.ends, words.text_starts[texts] + starts, side="right")
        self.stops = np.searchsorted(words.starts, words.text_starts[texts] + ends)
        self.lefts = np.maximum(self.firsts - WINDOW, text_firsts)
        self.rights = np.minimum(self.stops + WINDOW, text_stops)

    def __len__(self) -> int:
        return len(self.texts)

    @classmethod
    def from_found(cls, words: Words, found: Sequence[Found]) -> "MentionBatch":
        """Batch mentions that were found in whole notes."""
        by_text = defaultdict(list)
        for i, mention in enumerate(found):
            by_text[mention.text].append(i)
        definitions = [NO_DEFINITIONS] * len(found)
        bounds = words.text_starts.tolist()
        for t, indices in by_text.items():
            text = words.text[bounds[t] : bounds[t + 1] - 1]
            offsets = [found[i][1:3] for i in indices]
            for i, found_definitions in zip(indices, find_definitions(text, offsets), strict=True):
                definitions[i] = found_definitions
        texts, starts, ends = np.array([m[:3] for m in found], np.intp).reshape(-1, 3).T
        return cls(words, texts, starts, ends, definitions)

    @classmethod
    def from_contexts(cls, contexts: Sequence[Context]) -> "MentionBatch":
        """Batch mentions that were cut out. They give the same features as in their notes."""
        starts, ends = np.array([(c.start, c.end) for c in contexts], np.intp).reshape(-1, 2).T
        words = Words([context.text for context in contexts])
        return cls(words, np.arange(len(contexts)), starts, ends, [c.definitions for c in contexts])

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

    def pieces_at(self, places: Sequence[int]) -> Ints:
        """The pieces at some places before or after each mention, or -1 beyond its text.

        RETURNS (n_mentions, n_places): Place 0 is the mention's own first piece.
        """
        steps = np.array(places)
        pieces = np.where(steps > 0, self.stops[:, None] - 1, self.firsts[:, None]) + steps
        is_inside = (pieces >= self.lefts[:, None]) & (pieces < self.rights[:, None])
        return np.where(is_inside, pieces, -1)
