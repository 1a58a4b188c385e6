"""Finding the long forms that notes give: `peritoneal dialysis (PD)`, and the reverse."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from spacy_wsd.discovery.candidates import Candidate, Candidates, short_key, singular
from spacy_wsd.text.definitions import find_brackets, long_form
from spacy_wsd.text.names import name_key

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
    for short, _, stretch in find_brackets(text):
        short = singular(short if short.count(".") > 1 else short.removesuffix("."))
        if _is_short_form(short) and (long := long_form(short, stretch)):
            yield Definition(short, *long)


def _is_short_form(word: str) -> bool:
    has_capital = word[1:] != word[1:].lower() or (len(word) <= 4 and word[0].isupper())
    n_letters = sum(map(str.isalpha, word))
    return has_capital and n_letters >= 1 and 2 <= len(word) <= 10 and not _ROMAN.fullmatch(word)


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
