"""Finding the long forms that notes give: `peritoneal dialysis (PD)`, and the reverse."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from spacy_wsd.discovery.candidates import Candidate, Candidates, is_stop_word, short_key, singular
from spacy_wsd.text.definitions import name_key

_REACH = 120
_SHORT = r"[^\W_][\w&/.-]{0,8}[^\W_]\.?"
_BRACKET = re.compile(rf"[(\[]\s?([^()\[\];]{{2,{_REACH}}})[)\];]")
_SHORT_INSIDE = re.compile(rf"({_SHORT})\s?(?:,|$)")
_SHORT_BEFORE = re.compile(rf"(?<![\w&-])({_SHORT})\s{{0,2}}$")
# A long form does not reach across a clause, a heading, a bracket or an empty line.
_CLAUSE = re.compile(r"(?s).*(?:[.,]\s|[;:!?()\[\]=<>\"“”]|[^\W\d]{2}[.,](?=\w)|\.,|\n\s*\n)")
_WORD = re.compile(r"[^\W_]+(?:['’]s\b)?")
_ROMAN = re.compile(r"I{2,3}|VI{1,3}|XI{1,3}")

#: The most long forms that are counted at once. Beyond it, the rarest are forgotten.
MOST_LONG_FORMS = 200_000
_MOST_SPELLINGS = 8
_ENOUGH_SOURCES = 3


class Definition(NamedTuple):
    """A short form and its long form. It `is_loose` if some letters are unaccounted for."""

    short: str
    long: str
    is_loose: bool = False


def find_long_forms(text: str) -> Iterator[Definition]:
    """Find a note's definitions, by the letters of the short form (Schwartz and Hearst, 2003)."""
    for bracket in _BRACKET.finditer(text):
        inside, before = bracket[1], text[max(0, bracket.start() - _REACH) : bracket.start()]
        short = _SHORT_INSIDE.match(inside)
        if short and (definition := _definition(short[1], before)):
            yield definition
        elif short := _SHORT_BEFORE.search(before, max(0, len(before) - 13)):
            definition = _definition(short[1], inside)
            if definition and definition.long == " ".join(inside.split()):
                yield definition


def _is_short_form(word: str) -> bool:
    has_capital = word[1:] != word[1:].lower() or (len(word) <= 4 and word[0].isupper())
    n_letters = sum(map(str.isalpha, word))
    return has_capital and n_letters >= 1 and not _ROMAN.fullmatch(word)


def _definition(short: str, stretch: str) -> Definition | None:
    """The definition that the end of a stretch of text makes, if any."""
    if not _is_short_form(short):
        return None
    if clause := _CLAUSE.match(stretch):
        stretch = stretch[clause.end() :]
    short = singular(short if short.count(".") > 1 else short.removesuffix("."))
    letters = [letter for letter in short.lower() if letter.isalnum()]
    words = list(_WORD.finditer(stretch))[-min(len(letters) + 4, 2 * len(letters) + 1) :]
    lowered = [word[0].lower() for word in words]
    starts = [
        i
        for i in reversed(range(len(words)))
        if lowered[i][0] == letters[0] and not (is_stop_word(lowered[i]) and len(lowered[i]) < 4)
    ]
    for fits in (_has_initials, _has_letters, _is_alike):
        for i in starts:
            if fits(letters, lowered[i:]):
                long = " ".join(stretch[words[i].start() : words[-1].end()].split())
                is_itself = short.lower() in lowered[i:] or len(long) < len(short) + 2
                return None if is_itself else Definition(short, long, fits is _is_alike)
    return None


def _has_initials(letters: list[str], words: list[str]) -> bool:
    initials = [word[0] for word in words]
    return letters in (initials, [word[0] for word in words if not is_stop_word(word)])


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


@dataclass
class _Tally:
    is_loose: bool
    longs: Counter[str] = field(default_factory=Counter)
    shorts: Counter[str] = field(default_factory=Counter)
    sources: set[int] = field(default_factory=set)


class LongFormCounter:
    """Counts the notes that give each definition, in bounded memory."""

    def __init__(self) -> None:
        self._tallies: dict[tuple[str, str], _Tally] = {}

    def add(self, text: str, source: int) -> None:
        """Count one note. `source` stands for its patient, or for the note if it has none."""
        found = {
            (short_key(each.short), name_key(each.long)): each for each in find_long_forms(text)
        }
        for key, definition in found.items():
            tally = self._tallies.setdefault(key, _Tally(definition.is_loose))
            tally.shorts[definition.short] += 1
            if definition.long in tally.longs or len(tally.longs) < _MOST_SPELLINGS:
                tally.longs[definition.long] += 1
            if len(tally.sources) < _ENOUGH_SOURCES:
                tally.sources.add(source)
        if len(self._tallies) > MOST_LONG_FORMS:
            self._tallies = dict(self._commonest()[: MOST_LONG_FORMS // 2])

    def candidates(self, least_sources: int) -> Candidates:
        """The long forms that enough patients' notes give, the commonest first."""
        candidates = defaultdict(list)
        for (key, _), tally in self._commonest():
            if len(tally.sources) >= (_ENOUGH_SOURCES if tally.is_loose else least_sources):
                # Capitals may be those of a heading, or of the start of a sentence.
                name = min(tally.longs, key=lambda n: (not n[0].islower(), -tally.longs[n], n))
                candidates[key].append(Candidate(name, defined=tally.shorts.copy()))
        return dict(candidates)

    def _commonest(self) -> list[tuple[tuple[str, str], _Tally]]:
        return sorted(self._tallies.items(), key=lambda item: (-item[1].shorts.total(), item[0]))
