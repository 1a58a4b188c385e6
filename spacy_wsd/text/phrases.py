"""Finding many phrases at once, at a cost that does not grow with their number."""

from collections.abc import Sequence
from unicodedata import normalize

import numpy as np

from spacy_wsd.text.words import Hashes, Ints, Words

_STEP = np.uint64(0x9E3779B97F4A7C15)


class HashIndex:
    """The place of each of some distinct hashes in their sorted array."""

    def __init__(self, hashes: Hashes) -> None:
        self.hashes = hashes
        # Most hashes are alone in their bucket, which spares them a binary search.
        n_bits = len(hashes).bit_length() + 3
        self._shift = np.uint32(32 - n_bits)
        buckets = np.arange(1 << n_bits, dtype=np.uint32) << self._shift
        self._first = np.searchsorted(hashes, buckets).astype(np.int32)
        self._padded = np.append(hashes, np.uint32(0xFFFFFFFF))

    def find(self, hashes: Hashes) -> Ints:
        """The index of each hash, or -1 if it is not here."""
        found = self._first.take(hashes >> self._shift).astype(np.intp)
        behind = np.flatnonzero(self._padded.take(found) < hashes)
        found[behind] = np.searchsorted(self.hashes, hashes[behind])
        found[(self._padded.take(found) != hashes) | (found == len(self.hashes))] = -1
        return found


class PhraseFinder:
    """Finds phrases as sequences of pieces, so in any letter case and with any spacing.

    ids (n_phrases,): What `find` calls each phrase. Phrases of the same pieces share an id.
    lengths (n_phrases,): The number of pieces in each phrase, at least 1.
    """

    def __init__(self, phrases: Sequence[str]) -> None:
        # A note may hold an accent as a character of its own, so each phrase is filed both ways.
        n_phrases = len(phrases)
        phrases = [*(normalize("NFC", p) for p in phrases), *(normalize("NFD", p) for p in phrases)]
        words = Words(phrases)
        firsts = words.first_pieces[:-1]
        self.lengths = np.diff(words.first_pieces) - 1
        self.ids = np.zeros(len(phrases), np.intp)
        self._first_words = np.zeros(1 << 16, bool)
        self._first_words[words.hashes[firsts] >> 16] = True
        # A trie, level by level: the sorted hashes of all prefixes of one length, and the id of
        # the phrase that each one completes, or -1.
        self._levels: list[tuple[np.ndarray, Ints]] = []
        prefixes = np.zeros(len(phrases), np.uint64)
        for depth in range(self.lengths.max(initial=0)):
            alive = np.flatnonzero(self.lengths > depth)
            prefixes[alive] = prefixes[alive] * _STEP + words.hashes[firsts[alive] + depth]
            level, nodes = np.unique(prefixes[alive], return_inverse=True)
            is_complete = self.lengths[alive] == depth + 1
            completed = np.full(len(level), -1)
            ended = alive[is_complete]
            composed = ended[ended < n_phrases]
            completed[nodes[is_complete][: len(composed)]] = composed
            self.ids[composed] = completed[nodes[is_complete][: len(composed)]]
            completed[nodes[is_complete]] = self.ids[ended % n_phrases]
            self._levels.append((level, completed))
        self.ids, self.lengths = self.ids[:n_phrases], self.lengths[:n_phrases]

    def find(self, words: Words) -> tuple[Ints, Ints]:
        """Find every occurrence, overlapping ones too.

        RETURNS: The phrase's id and the first piece of each, shorter phrases first.
        """
        firsts = np.flatnonzero(self._first_words.take(words.hashes >> 16))
        prefixes = np.zeros(len(firsts), np.uint64)
        found_ids, found_firsts = [firsts[:0]], [firsts[:0]]
        for depth, (level, completed) in enumerate(self._levels):
            if not len(firsts):
                break
            prefixes = prefixes * _STEP + words.hashes.take(firsts + depth, mode="clip")
            nodes = np.searchsorted(level, prefixes).clip(max=len(level) - 1)
            alive = level[nodes] == prefixes
            firsts, prefixes, ids = firsts[alive], prefixes[alive], completed[nodes[alive]]
            found_ids.append(ids[ids >= 0])
            found_firsts.append(firsts[ids >= 0])
        return np.concatenate(found_ids), np.concatenate(found_firsts)
