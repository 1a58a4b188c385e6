"""Definitions in a note: `peritoneal dialysis (PD)`, or `PD (peritoneal dialysis)`."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from spacy_wsd.text.names import LINKS, closest_sense, name_key, word_keys
from spacy_wsd.text.records import NONE
from spacy_wsd.text.terms import Term

#: In the place of a sense's index: nothing is defined; a sense that is not listed is.
UNDEFINED, UNLISTED = -1, -2

_REACH = 120
_MOST_OTHERS = 4
_LONGEST_SHORT = 30
_BRACKET = re.compile(rf"[(\[]\s?([^()\[\];]{{1,{_REACH}}})[)\];]")
_SHORT = rf"[^\W_](?:[\w&/.-]{{0,{_LONGEST_SHORT}}}[\w.+])?"
_SHORT_INSIDE = re.compile(rf"({_SHORT})\s?(?:,|$)")
_SHORT_BEFORE = re.compile(rf"(?<![\w&-])({_SHORT})\s{{0,2}}$")
# A long form does not reach across a clause, a heading, a bracket or an empty line.
_CLAUSE = re.compile(r"(?s).*(?:[.,]\s|[;:!?()\[\]=<>\"“”]|[^\W\d]{2}[.,](?=\w)|\.,|\n\s*\n)")
_WORD = re.compile(r"[^\W_]+(?:['’]s\b)?")
# An aside is a clause, and a long form is not.
_OF_A_CLAUSE = re.compile(
    r"is|was|were|are|be|been|has|had|have|does|did|will|would|could|can|cannot|"
    r"he|she|it|we|they|his|her|their|this|that|which|if|but|see|pt|"
    r"today|yesterday|tomorrow"
)


class Bracket(NamedTuple):
    """A word in or before a bracket, and the text whose end may spell it out.

    stretch: If it was inside the bracket, it begins with "(", and must spell the word as a whole.
    """

    short: str
    start: int
    stretch: str


class LongForm(NamedTuple):
    """Words that spell a short form. It `is_loose` if some letters are unaccounted for."""

    text: str
    is_loose: bool


class Definitions(NamedTuple):
    """The stretches of a note that may define one of its mentions.

    own: The stretch of this mention's `Bracket`, or "".
    others: The same for the nearest other mentions that are spelt like it.
    """

    own: str = ""
    others: tuple[str, ...] = ()


NO_DEFINITIONS = Definitions()


def find_brackets(text: str) -> Iterator[Bracket]:
    """Find every place where a note may define something."""
    for bracket in _BRACKET.finditer(text):
        opening = bracket.start()
        if short := _SHORT_INSIDE.match(bracket[1]):
            yield Bracket(short[1], bracket.start(1), text[max(0, opening - _REACH) : opening])
        word_start = text.rfind(" ", max(0, opening - _LONGEST_SHORT), max(0, opening - 2)) + 1
        if short := _SHORT_BEFORE.search(text, word_start or max(0, opening - _REACH), opening):
            yield Bracket(short[1], short.start(), f"({bracket[1]}")


def find_definitions(text: str, offsets: Sequence[tuple[int, int]]) -> list[Definitions]:
    """Find what may define each of a note's mentions, anywhere in the note."""
    by_spelling = defaultdict(list)
    for bracket in find_brackets(text) if "(" in text or "[" in text else ():
        for spelling in {bracket.short, bracket.short.rstrip("."), bracket.short.removesuffix("s")}:
            by_spelling[spelling].append(bracket)
    definitions = [NO_DEFINITIONS] * len(offsets)
    for m, (start, end) in enumerate(offsets if by_spelling else ()):
        if brackets := by_spelling.get(text[start:end]):
            i = bisect_left(brackets, start, key=lambda bracket: bracket.start)
            own = brackets[i].stretch if i < len(brackets) and brackets[i].start == start else ""
            nearest = brackets[max(0, i - _MOST_OTHERS) : i + _MOST_OTHERS]
            definitions[m] = Definitions(own, tuple(b.stretch for b in nearest if b.stretch != own))
    return definitions


def long_form(short: str, stretch: str) -> LongForm | None:
    """The end of a `Bracket`'s stretch that spells a short form (Schwartz and Hearst, 2003)."""
    whole = stretch[1:] if stretch.startswith("(") else None
    if whole is not None and whole[:1].lower() != short[:1].lower():
        return None
    if clause := _CLAUSE.match(stretch):
        stretch = stretch[clause.end() :]
    letters = [letter for letter in short.lower() if letter.isalnum()]
    words = list(_WORD.finditer(stretch))[-min(len(letters) + 4, 2 * len(letters) + 1) :]
    lowered = [word[0].lower() for word in words]
    starts = []
    for i in reversed(range(len(words)) if letters else ()):
        if _OF_A_CLAUSE.fullmatch(lowered[i]):
            break
        if lowered[i][0] == letters[0] and lowered[i] not in LINKS:
            starts.append(i)
    for fits in (_has_initials, _has_letters, _is_alike):
        for i in starts:
            if fits(letters, lowered[i:]):
                long = " ".join(stretch[words[i].start() : words[-1].end()].split())
                is_itself = short.lower() in lowered[i:] or len(long) < len(short) + 2
                is_partial = whole is not None and long != " ".join(whole.split())
                return None if is_itself or is_partial else LongForm(long, fits is _is_alike)
    return None


def spells(name: str, short: str) -> bool:
    """Whether a name is a long form of a short form, and so neither a code nor a paraphrase."""
    long = long_form(short, f"({name}")
    return long is not None and not long.is_loose


class DefinitionReader:
    """Tells which of a term's senses a definition names."""

    def __init__(self, term: Term) -> None:
        self._short = term.name
        self._names = [sense.names for sense in term.senses]
        keys = [name_key(name) for name in term.sense_names]
        self._senses = {key: i for i, key in enumerate(keys) if key and keys.count(key) == 1}
        self._longest = max(map(len, self._senses), default=0)
        # If some sense has only a code or a paraphrase for a name, any long form may be its own.
        self._knows_names = term.match_forms or all(
            names[0] == NONE or any(spells(name, term.name) for name in names)
            for names in self._names
        )

    def read(self, definitions: Definitions) -> tuple[int, int]:
        """The sense that a mention defines, and the sense that its note defines elsewhere.

        Each is an index, UNDEFINED or UNLISTED. A note that defines two senses favours neither.
        """
        elsewhere = set(map(self._sense, definitions.others)) - {UNDEFINED}
        return self._sense(definitions.own), elsewhere.pop() if len(elsewhere) == 1 else UNDEFINED

    def _sense(self, stretch: str) -> int:
        if not stretch:
            return UNDEFINED
        keys = word_keys(stretch if stretch[0] == "(" else stretch[-2 * self._longest - 20 :])
        endings = accumulate(reversed(keys), lambda end, word: word + end)
        sense = UNDEFINED
        for ending in ["".join(keys)] if stretch.startswith("(") else endings:
            if len(ending) > self._longest:
                break
            sense = self._senses.get(ending, sense)
        if sense >= 0 or not (long := long_form(self._short, stretch)):
            return sense
        if long.text.split()[-1][0].lower() not in self._short.lower():
            return UNDEFINED  # it runs on past what the letters spell
        if (sense := closest_sense([long.text], self._names)) >= 0:
            return sense
        is_clear = _has_initials(list(self._short.lower()), _WORD.findall(long.text.lower()))
        is_clear |= len(self._short) > 2 and not long.is_loose
        return UNLISTED if self._knows_names and is_clear else UNDEFINED


def _has_initials(letters: list[str], words: list[str]) -> bool:
    initials = [word[0] for word in words]
    return letters in (initials, [word[0] for word in words if word not in LINKS])


def _has_letters(letters: list[str], words: list[str]) -> bool:
    """Whether the letters come in order, and leave at most one word of substance out."""
    rest = iter("".join(words))
    idle = [word for word in words if word[0] not in letters and word[0].isalpha()]
    return all(letter in rest for letter in letters) and len(idle) <= 1 + (len(letters) > 2)


def _is_alike(letters: list[str], words: list[str]) -> bool:
    """Whether it is one long word, as in `cyclophosphamide (CTX)`, or one letter is astray."""
    if len(words) == 1:
        return len(words[0]) >= 8
    missing = Counter(letters) - Counter("".join(words))
    return len(words) <= len(letters) and len(letters) > 2 and missing.total() <= 1
