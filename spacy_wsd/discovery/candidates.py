"""The senses that a short form may have, before its contexts have been read."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from spacy_wsd.text.names import closest_sense, is_same_name, name_key
from spacy_wsd.text.records import NONE
from spacy_wsd.text.terms import Sense, Term, term_key


@dataclass
class Candidate:
    """A sense that an inventory lists, that notes define, or that the glossary has.

    synonyms: Its other names.
    listed: How often the inventory saw it with each spelling of the short form, as shares.
    defined: How many notes define it for each spelling.
    cues: Those that the inventory gives.
    is_own: Whether it is from the user's own table, whose names their labels may use.
    known: The glossary's sense, if this is one.
    """

    name: str
    kb_id: str = ""
    synonyms: list[str] = field(default_factory=list)
    listed: dict[str, float] = field(default_factory=dict)
    defined: Counter[str] = field(default_factory=Counter)
    cues: list[str] = field(default_factory=list)
    is_own: bool = False
    known: Sense | None = None

    @property
    def names(self) -> list[str]:
        return [self.name, *self.synonyms]

    @property
    def share(self) -> float:
        """What the inventory gives it of the short form's uses."""
        return sum(self.listed.values())

    def absorb(self, other: "Candidate") -> None:
        """Take in another spelling of this sense. The user's own name wins over any other."""
        # A code, or a further name, is only as safe as the match.
        if other.is_own or not self.known or any(is_same_name(other.name, n) for n in self.names):
            names = dict.fromkeys(self.names + other.names)
            self.name = other.name if other.is_own and not self.is_own else self.name
            self.synonyms = [name for name in names if name != self.name]
            self.kb_id = self.kb_id or other.kb_id
        self.is_own |= other.is_own
        self.cues += [cue for cue in other.cues if cue not in self.cues]
        self.defined += other.defined
        for spelling, share in other.listed.items():
            self.listed[spelling] = max(self.listed.get(spelling, 0), share)


#: The candidates of each short form, by its `short_key`.
Candidates = dict[str, list[Candidate]]


def short_key(spelling: str) -> str:
    """What the spellings of one short form share, across letter case, dots and the plural."""
    return term_key(singular(spelling.replace(".", "")))


def singular(spelling: str) -> str:
    """`TM` for `TMs`."""
    return spelling[:-1] if re.fullmatch(r".*[A-Z].*[A-Z\d]s", spelling) else spelling


def merge(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Merge the rows of an inventory that share a name or a `kb_id` into the first of them."""
    merged: list[Candidate] = []
    by_key: dict[str, Candidate] = {}
    for candidate in candidates:
        keys = [key for key in (candidate.kb_id, *map(name_key, candidate.names)) if key]
        if first := next((by_key[key] for key in keys if key in by_key), None):
            first.absorb(candidate)
        else:
            merged.append(first := candidate)
        for key in keys:
            by_key.setdefault(key, first)
    return merged


def beside_glossary(entry: Term, candidates: Iterable[Candidate]) -> list[Candidate]:
    """The glossary's senses of a term, and then those of the candidates that are not one."""
    merged = [Candidate(sense.name, "", [*sense.synonyms], known=sense) for sense in entry.senses]
    for candidate in candidates:
        # A list may repeat the term, as in `t2 (thoracic vertebra 2)`, or give nothing more.
        head, _, remark = candidate.name.removesuffix(")").partition(" (")
        if short_key(head) == short_key(entry.name) and not candidate.is_own:
            if " " not in remark:
                continue
            candidate = replace(candidate, name=remark)
        others = [each for each in merged if each.name != NONE and _may_merge(each, candidate)]
        if (i := closest_sense(candidate.names, [other.names for other in others])) < 0:
            others.append(Candidate(candidate.name))
            merged.append(others[i])
        others[i].absorb(candidate)
    return merged


def _may_merge(one: Candidate, other: Candidate) -> bool:
    """An inventory that lists both `cancer` and `cancer antigen` means two senses."""
    return not (one.listed and other.listed) or is_same_name(one.name, other.name)
