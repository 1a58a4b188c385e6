"""Finding many phrases at once, at a cost that does not grow with their number."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from spacy_wsd.text.words import Ints, Words

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_NOWHERE = np.array([-1], np.intp)
_HYPHENS = Words(["-", "‐", "‑", "–"]).hashes[::2]


class HashIndex:
    """The place of each of some distinct unsigned integers in their array."""

    def __init__(self, keys: NDArray[np.unsignedinteger]) -> None:
        # Mixing spreads the keys evenly, so few are third in a bucket and need a binary search.
        self._sorted = np.full(len(keys) + 1, ~np.uint64(0))
        np.multiply(keys, _MIXER, out=self._sorted[:-1])
        self._places = self._sorted.argsort().astype(np.int32)
        self._places[-1] = -1
        self._sorted.sort()
        n_bits = len(keys).bit_length() + 1
        self._shift = np.uint64(64 - n_bits)
        self._firsts = np.zeros((1 << n_bits) + 1, np.int32)
        np.add.at(self._firsts[1:], (self._sorted[:-1] >> self._shift).view(np.intp), np.int32(1))
        np.add.accumulate(self._firsts, out=self._firsts)

    def find(self, keys: NDArray[np.unsignedinteger]) -> Ints:
        """The index of each key, or -1 if it is not here."""
        mixed = keys * _MIXER
        at = self._firsts.take((mixed >> self._shift).view(np.intp)).astype(np.intp)
        at += self._sorted.take(at) < mixed
        there = self._sorted.take(at)
        if len(behind := (there < mixed).nonzero()[0]):
            at[behind] = further = self._sorted.searchsorted(mixed.take(behind))
            there[behind] = self._sorted.take(further)
        return np.where(there == mixed, self._places.take(at), _NOWHERE)


class PhraseFinder:
    """Finds phrases as sequences of pieces: in any letter case, spacing, accents and width.

    ids (n_phrases,): What `find` calls each phrase. Phrases of the same pieces share an id.
    """

    def __init__(self, phrases: Sequence[str], *, across_hyphens: bool = False) -> None:
        """File some phrases. With `across_hyphens`, `x ray` and `x-ray` are one phrase."""
        self._across_hyphens = across_hyphens
        words = Words(phrases)
        hashes, pieces = self._read(words)
        bounds = words.first_pieces if pieces is None else pieces.searchsorted(words.first_pieces)
        firsts, lengths = bounds[:-1], np.diff(bounds) - 1
        self.ids = np.zeros(len(phrases), np.intp)
        self._first_words = np.zeros(1 << 18, bool)
        self._first_words[hashes[firsts] >> 14] = True
        # A trie, level by level: the prefixes of one length; the id of the phrase that each one
        # completes, or -1; and whether it goes on. A last node stands for all other prefixes.
        self._levels: list[tuple[NDArray[np.uint64], Ints, NDArray[np.bool_]]] = []
        prefixes = np.zeros(len(phrases), np.uint64)
        for depth in range(lengths.max(initial=0)):
            alive = np.flatnonzero(lengths > depth)
            prefixes[alive] = prefixes[alive] * _MIXER + hashes[firsts[alive] + depth]
            level, nodes = np.unique(prefixes[alive], return_inverse=True)
            is_complete = lengths[alive] == depth + 1
            completed, goes_on = np.full(len(level) + 1, -1), np.zeros(len(level) + 1, bool)
            completed[nodes[is_complete]] = alive[is_complete]
            goes_on[nodes[~is_complete]] = True
            self.ids[alive[is_complete]] = completed[nodes[is_complete]]
            self._levels.append((level, completed, goes_on))

    def find(self, words: Words) -> tuple[Ints, Ints, Ints]:
        """Find every occurrence, overlapping ones too.

        RETURNS: The phrase's id, the first piece and the last piece of each, shorter ones first.
        """
        hashes, pieces = self._read(words)
        firsts = self._first_words.take(hashes >> 14).nonzero()[0]
        prefixes = np.zeros(len(firsts), np.uint64)
        found = [(firsts[:0],) * 3]
        for depth, (level, completed, goes_on) in enumerate(self._levels):
            if not len(firsts):
                break
            lasts = firsts + depth
            prefixes = prefixes * _MIXER + hashes.take(lasts, mode="clip")
            nodes = level.searchsorted(prefixes)
            nodes[level.take(nodes, mode="clip") != prefixes] = -1
            ids, alive = completed.take(nodes), goes_on.take(nodes)
            if len(ended := (ids >= 0).nonzero()[0]):
                found.append((ids[ended], firsts[ended], lasts[ended]))
            firsts, prefixes = firsts[alive], prefixes[alive]
        ids, firsts, lasts = (
            map(np.concatenate, zip(*found, strict=True)) if len(found) > 2 else found[-1]
        )
        return (ids, firsts, lasts) if pieces is None else (ids, pieces[firsts], pieces[lasts])

    def _read(self, words: Words) -> tuple[NDArray[np.uint32], Ints | None]:
        """The hashes to match and, unless they are those of all pieces, their pieces."""
        if not self._across_hyphens:
            return words.plain_hashes, None
        pieces = (~joining_hyphens(words)).nonzero()[0]
        return words.plain_hashes[pieces], pieces


def joining_hyphens(words: Words) -> NDArray[np.bool_]:
    """Whether each piece is a hyphen that joins two words."""
    is_between_words = np.zeros(len(words), bool)
    is_between_words[1:-1] = words.is_word[:-2] & words.is_word[2:]
    is_between_words[1:-1] &= words.starts[2:] - words.ends[:-2] == 1
    joints = is_between_words.nonzero()[0]
    is_between_words[joints] = (words.hashes[joints, None] == _HYPHENS).any(axis=1)
    return is_between_words
