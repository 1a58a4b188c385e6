"""Counting the long forms that notes give: `peritoneal dialysis (PD)`, and the reverse."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from spacy_wsd.discovery.candidates import Candidate, Candidates, short_key, singular
from spacy_wsd.text.definitions import find_brackets, long_form
from spacy_wsd.text.names import name_key
from spacy_wsd.training import privacy
from spacy_wsd.training.background import Background
from spacy_wsd.training.sampler import stable_hash
from spacy_wsd.training.unknown import NO_SHORT_FORM

#: The most long forms that are counted at once. Beyond it, the rarest are forgotten.
MOST_LONG_FORMS = 200_000
_MOST_SPELLINGS = 8

_SHORT_FORM = re.compile(r"(?=.{2,10}$).+[A-Z].*|[A-Z].{1,3}")


class Definition(NamedTuple):
    """A short form and its long form.

    n_needed: In how many patients' notes it must be, to be more than chance or an aside.
    """

    short: str
    long: str
    n_needed: int


def find_long_forms(text: str) -> Iterator[Definition]:
    """Find a note's definitions."""
    for short, _, stretch in find_brackets(text):
        short = singular(short if short.count(".") > 1 else short.removesuffix("."))
        is_short_form = _SHORT_FORM.fullmatch(short) and not NO_SHORT_FORM.fullmatch(short)
        if is_short_form and (long := long_form(short, stretch)):
            yield Definition(short, long.text, 3 if long.is_loose else 1 + (stretch[0] == "("))


@dataclass
class _Tally:
    n_needed: int
    longs: Counter[str] = field(default_factory=Counter)
    shorts: Counter[str] = field(default_factory=Counter)
    patients: dict[int, str | None] = field(default_factory=dict)  # by source


class LongFormCounter:
    """Counts the notes that give each definition, in bounded memory."""

    def __init__(self) -> None:
        self._tallies: dict[tuple[str, str], _Tally] = {}

    def add(self, text: str, patient: str | None = None) -> None:
        """Count one note."""
        found = {(short_key(d.short), name_key(d.long)): d for d in find_long_forms(text)}
        for key, (short, long, n_needed) in found.items():
            tally = self._tallies.setdefault(key, _Tally(n_needed))
            tally.n_needed = min(tally.n_needed, n_needed)
            tally.shorts[short] += 1
            if long in tally.longs or len(tally.longs) < _MOST_SPELLINGS:
                tally.longs[long] += 1
            if len(tally.patients) < privacy.MANY_PATIENTS:
                tally.patients[stable_hash(patient or text)] = patient
        if len(self._tallies) > MOST_LONG_FORMS:
            self._tallies = dict(self._commonest()[: MOST_LONG_FORMS // 2])

    def candidates(self, background: Background, n_notes: int) -> Candidates:
        """The long forms that enough notes give and that may leave them, the commonest first."""
        candidates = defaultdict(list)
        for (key, _), tally in self._commonest():
            if len(tally.patients) < max(tally.n_needed, privacy.fewest_sources(n_notes)):
                continue
            # Capitals may be those of a heading, or of the start of a sentence.
            name = min(tally.longs, key=lambda n: (not n[0].islower(), -tally.longs[n], n))
            may_show = privacy.may_show_long_form(name, key, tally.patients.values())
            if privacy.is_eponym(name) or (may_show and background.is_shareable(name)):
                candidates[key].append(Candidate(name, defined=tally.shorts.copy()))
        return dict(candidates)

    def _commonest(self) -> list[tuple[tuple[str, str], _Tally]]:
        return sorted(self._tallies.items(), key=lambda item: (-item[1].shorts.total(), item[0]))
