"""Counting the mentions of short forms, and keeping a bounded sample of their contexts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple
from zlib import crc32

from spacy_wsd.discovery.candidates import short_key
from spacy_wsd.discovery.long_forms import Definition, find_long_forms
from spacy_wsd.text.finder import MentionFinder
from spacy_wsd.text.names import name_key
from spacy_wsd.text.terms import Term
from spacy_wsd.text.words import Words, batches

#: The most contexts that are kept for one spelling, and for all together.
POOL_SIZE = 400
ALL_POOLS_SIZE = 120_000
#: A context reaches this many characters to each side.
REACH = 800

_SHOUTED_BEFORE = re.compile(r"\b[A-Z]{2,}[ -]$")
_SHOUTED_AFTER = re.compile(r"[ -][A-Z]{2,}\b")


class Excerpt(NamedTuple):
    """A mention in its context.

    key: Its place in a random order that does not depend on the order of the notes.
    source: Stands for its patient, or for its note if that has none.
    defined: The `name_key` of the one long form that its note gives, or "".
    """

    key: int
    text: str
    start: int
    end: int
    source: int
    defined: str = ""

    @property
    def is_among_capitals(self) -> bool:
        """Whether a word next to the mention is in capitals."""
        before = _SHOUTED_BEFORE.search(self.text, max(0, self.start - 30), self.start)
        return bool(before or _SHOUTED_AFTER.match(self.text, self.end))


@dataclass
class SpellingPool:
    """The number of mentions of one spelling, and those of them with the smallest keys."""

    n_mentions: int = 0
    excerpts: list[Excerpt] = field(default_factory=list)
    largest_key: int = 1 << 64

    def trim(self, size: int) -> None:
        self.excerpts.sort()
        if len(self.excerpts) > size:
            del self.excerpts[size:]
            self.largest_key = self.excerpts[-1].key


def read_pools(
    notes: Iterable[tuple[str, int]], spellings: Mapping[str, Iterable[str]]
) -> dict[str, dict[str, SpellingPool]]:
    """Find some short forms, in any letter case.

    notes: Each note's text and source.
    spellings: The ways to write each short form, by its key.
    RETURNS: For each key, the pool of each spelling that the notes use.
    """
    finder = MentionFinder(
        Term(key, variants=list(each), match_case=False) for key, each in spellings.items()
    )
    pools: dict[tuple[str, str], SpellingPool] = defaultdict(SpellingPool)
    size, n_kept = POOL_SIZE, 0
    for texts, sources in batches(notes):
        hashes = [crc32(text.encode("utf-8", "surrogatepass")) for text in texts]
        defined: dict[int, dict[str, str]] = {}
        for i, start, end, short, _ in finder.find(Words(texts)):
            text = texts[i]
            pool = pools[short, " ".join(text[start:end].split())]
            pool.n_mentions += 1
            key = hash((hashes[i], start, sources[i])) % (1 << 64)
            if key > pool.largest_key:
                continue
            if i not in defined:
                defined[i] = _sole_long_forms(find_long_forms(text))
            left = max(0, start - REACH)
            context = text[left : end + REACH], start - left, end - left
            pool.excerpts.append(Excerpt(key, *context, sources[i], defined[i].get(short, "")))
            n_kept += 1
            if len(pool.excerpts) > 2 * size:
                n_kept -= len(pool.excerpts) - size
                pool.trim(size)
        if n_kept > 1.5 * ALL_POOLS_SIZE:
            size, n_kept = _trim(list(pools.values()), size)
    _trim(list(pools.values()), size)
    by_key: dict[str, dict[str, SpellingPool]] = defaultdict(dict)
    for (short, spelling), pool in sorted(pools.items()):
        by_key[short][spelling] = pool
    return dict(by_key)


def _sole_long_forms(definitions: Iterable[Definition]) -> dict[str, str]:
    """The key of each short form's long form, or "" where a note gives several."""
    longs: dict[str, str] = {}
    for definition in definitions:
        short, long = short_key(definition.short), name_key(definition.long)
        longs[short] = long if longs.get(short, long) == long else ""
    return longs


def _trim(pools: list[SpellingPool], size: int) -> tuple[int, int]:
    """Cut the pools to a size at which they all fit. Return it, and the number of contexts left."""
    while size > 1 and sum(min(pool.n_mentions, size) for pool in pools) > ALL_POOLS_SIZE:
        size = size * 9 // 10
    for pool in pools:
        pool.trim(size)
    return size, sum(len(pool.excerpts) for pool in pools)
