"""The senses that a short form may have, before its contexts have been read."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from spacy.lang.en.stop_words import STOP_WORDS

from spacy_wsd.text.names import name_key

_WORD = re.compile(r"[^\W_]+(?:['’]s\b)?")
# Endings that make an adjective or a noun of one root: `atrium`, `atrial`. They are taken off a
# `name_key`, which has lost its final e and s already.
_ENDING = re.compile(r"(?<=....)(?:ical|ular|ing|ion|al|ar|ed|ia|ic|um|us|a|l|y)$")
_LINKS = {"and", "by", "for", "in", "of", "on", "the", "to", "with"}


@dataclass
class Candidate:
    """A sense that an inventory lists, or that notes define.

    synonyms: Its other names.
    listed: How often the inventory saw it with each spelling of the short form, as shares.
    defined: How many notes define it for each spelling.
    cues: Those that the inventory gives.
    """

    name: str
    kb_id: str = ""
    synonyms: list[str] = field(default_factory=list)
    listed: dict[str, float] = field(default_factory=dict)
    defined: Counter[str] = field(default_factory=Counter)
    cues: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [self.name, *self.synonyms]

    def absorb(self, other: "Candidate") -> None:
        """Take in another spelling of this sense."""
        self.kb_id = self.kb_id or other.kb_id
        self.synonyms += [name for name in other.names if name not in self.names]
        self.cues += [cue for cue in other.cues if cue not in self.cues]
        self.defined += other.defined
        for spelling, share in other.listed.items():
            self.listed[spelling] = max(self.listed.get(spelling, 0), share)


#: The candidates of each short form, by its `short_key`.
Candidates = dict[str, list[Candidate]]


def short_key(spelling: str) -> str:
    """What the spellings of one short form share, across letter case, dots and the plural."""
    return singular(spelling.replace(".", "")).casefold()


def singular(spelling: str) -> str:
    """`TM` for `TMs`."""
    return spelling[:-1] if re.fullmatch(r".*[A-Z].*[A-Z\d]s", spelling) else spelling


def is_stop_word(word: str) -> bool:
    """Whether this is one of the commonest English words, in any letter case."""
    return word.lower() in STOP_WORDS


def merge(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Merge the spellings of each sense into the first of them."""
    merged: list[Candidate] = []
    by_key: dict[str, Candidate] = {}
    for candidate in candidates:
        names = [name_key(name) for name in candidate.names]
        roots = [_root_key(name) for name in candidate.names]
        keys = [key for key in (candidate.kb_id, *names, *roots) if key]
        if known := next((by_key[key] for key in keys if key in by_key), None):
            known.absorb(candidate)
        else:
            merged.append(known := candidate)
        for key in keys:
            by_key.setdefault(key, known)
    return merged


def merge_nested(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Merge a long form that only adds or drops words into a commoner one, which comes first.

    So `cleft palate only` joins `cleft palate`. One shared word is too little, as in `cancer
    antigen`, and an inventory's senses keep their distinctions.
    """
    merged: list[Candidate] = []
    for candidate in candidates:
        words = set(_root_key(candidate.name).split())
        for known in () if candidate.listed else merged:
            known_words = set(_root_key(known.name).split())
            is_nested = words <= known_words or known_words <= words
            if is_nested and len(words & known_words) > 1:
                known.absorb(candidate)
                break
        else:
            merged.append(candidate)
    return merged


def _root_key(name: str) -> str:
    """What `right atrium`, `right atrial` and `atrium, right` share."""
    words = _WORD.findall(name.lower())
    kept = (word for word in words if word not in _LINKS)
    return " ".join(sorted(_ENDING.sub("", name_key(word)) for word in kept))
