"""Definitions in a note: `peritoneal dialysis (PD)`, or `PD (peritoneal dialysis)`."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

_REACH = 120
_MOST_OTHERS = 4
_WORD = re.compile(r"[^\W_]+")
_POSSESSIVE = re.compile(r"['’]s\b|[\u0300-\u036f]")
_MARKS = frozenset("()[];,")
_OPENS = re.compile(r"[(\[]\s?$")
_CLOSES = re.compile(r"s?\s?[)\];,]")
_BRACKETED = re.compile(rf"s?\s{{0,2}}[(\[]([^()\[\];]{{1,{_REACH}}})[)\];]")
# Rewrites that make British and American, and singular and plural, spellings equal. The results
# are only compared, so they need not be words.
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<=..)ies$", "y"),
        (r"(?<=..)(?:[ei]s|(?<![su])s)$", ""),
        (r"(?<=..)ae$", "a"),
        (r"[ao]e(?=.)", "e"),
        (r"(?<=..)our(?=$|al)", "or"),
        (r"(?<=.[tb])re$", "er"),
        (r"(?<=..[iy])z", "s"),
        (r"sulph", "sulf"),
        (r"leuc(?=[oe])", "leuk"),
        (r"trophin", "tropin"),
        # With every e gone, `methane sulfonate` is `methanesulfonate`. `hepatitis E` keeps its own.
        (r"(?<=..)e|e(?=..)|(?<=.)e(?=.)", ""),
    ]
]


class Definitions(NamedTuple):
    """The stretches of a note that may define one of its mentions.

    own: The words at this mention's bracket, or "". A long form would be their end.
    others: The same for the nearest other mentions that are spelt like it.
    """

    own: str = ""
    others: tuple[str, ...] = ()


NO_DEFINITIONS = Definitions()


def find_definitions(text: str, offsets: Sequence[tuple[int, int]]) -> list[Definitions]:
    """Find what may define each of a note's mentions, anywhere in the note."""
    if "(" not in text and "[" not in text:
        return [NO_DEFINITIONS] * len(offsets)
    by_spelling: dict[str, tuple[list[int], list[str]]] = {}
    definitions = []
    for start, end in offsets:
        spelling = text[start:end]
        if spelling not in by_spelling:
            by_spelling[spelling] = _bracket_places(text, spelling)
        places, stretches = by_spelling[spelling]
        if not places:
            definitions.append(NO_DEFINITIONS)
            continue
        i = bisect_left(places, start)
        own = stretches[i] if i < len(places) and places[i] == start else ""
        nearest = stretches[max(0, i - _MOST_OTHERS) : i + _MOST_OTHERS]
        definitions.append(Definitions(own, tuple(other for other in nearest if other != own)))
    return definitions


def _bracket_places(text: str, spelling: str) -> tuple[list[int], list[str]]:
    places, stretches = [], []
    end = 0
    while (start := text.find(spelling, end)) >= 0:
        end = start + len(spelling)
        if _MARKS.isdisjoint(text[end : end + 4]):
            continue
        if _CLOSES.match(text, end) and (opening := _OPENS.search(text, max(0, start - 2), start)):
            stretch = text[max(0, opening.start() - _REACH) : opening.start()]
        elif (bracketed := _BRACKETED.match(text, end)) and not text[start - 1 : start].isalnum():
            stretch = bracketed[1]
        else:
            continue
        places.append(start)
        stretches.append(stretch)
    return places, stretches


def name_key(name: str) -> str:
    """What the spellings of one name share, across plural, hyphen, case, British and American."""
    return "".join(_word_keys(name))


class DefinitionReader:
    """Tells which of a term's senses a definition names."""

    def __init__(self, sense_names: Sequence[str]) -> None:
        keys = [name_key(name) for name in sense_names]
        self._senses = {key: i for i, key in enumerate(keys) if key and keys.count(key) == 1}
        self._longest = max(map(len, self._senses), default=0)

    def read(self, definitions: Sequence[Definitions]) -> list[tuple[int, int]]:
        """For each mention: the sense that it defines, and the sense that its note defines.

        Either is -1 if there is none. So is the second if the note defines two senses.
        """
        known: dict[str, int] = {"": -1}
        senses = []
        for own, others in definitions:
            for stretch in (own, *others):
                if stretch not in known:
                    known[stretch] = self._sense_at_end(stretch)
            elsewhere = {known[stretch] for stretch in others} - {-1}
            senses.append((known[own], elsewhere.pop() if len(elsewhere) == 1 else -1))
        return senses

    def _sense_at_end(self, stretch: str) -> int:
        sense = -1
        for ending in accumulate(reversed(_word_keys(stretch)), lambda end, word: word + end):
            if len(ending) > self._longest:
                break
            sense = self._senses.get(ending, sense)
        return sense


def _word_keys(text: str) -> list[str]:
    text = _POSSESSIVE.sub("", unicodedata.normalize("NFD", text.casefold()))
    return [_word_key(word) for word in _WORD.findall(text)]


@lru_cache(maxsize=1 << 16)
def _word_key(word: str) -> str:
    for pattern, replacement in _REWRITES:
        word = pattern.sub(replacement, word)
    return word
