"""What the expert has entered: terms, their senses, and cues."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from spacy_wsd.errors import InputError
from spacy_wsd.text.records import NONE, CueRow, Pattern, SenseRow

#: The most senses that a term may have.
MAX_SENSES = 200

#: The longest term, variant, sense name or phrase cue, in characters.
MAX_PHRASE_LENGTH = 300


@dataclass(frozen=True)
class Sense:
    """One meaning of a term."""

    name: str
    kb_id: str = ""


@dataclass(frozen=True)
class Cue:
    """A phrase or Matcher pattern that points to a sense."""

    sense: str
    pattern: Pattern
    from_highlight: bool = False

    def __str__(self) -> str:
        return self.pattern if isinstance(self.pattern, str) else repr(self.pattern)


@dataclass
class Term:
    """An ambiguous word or phrase."""

    name: str
    senses: list[Sense] = field(default_factory=list)
    cues: list[Cue] = field(default_factory=list)
    variants: list[str] = field(default_factory=list)
    match_case: bool | None = None

    @property
    def spellings(self) -> list[str]:
        return [self.name, *self.variants]

    @property
    def sense_names(self) -> list[str]:
        return [sense.name for sense in self.senses]

    def matches_case(self, spelling: str) -> bool:
        """Whether a spelling is found only as written. `cold` and `Staph` are found in any case."""
        if self.match_case is not None:
            return self.match_case
        words = spelling.replace("-", " ").split()
        is_ordinary = all(word.isalpha() and word[1:] == word[1:].lower() for word in words)
        return not (is_ordinary and max(map(len, words), default=0) >= 4)

    def is_spelling(self, phrase: str) -> bool:
        """Whether a phrase is one of the term's own spellings, in some letter case."""
        return any(phrase.casefold() == spelling.casefold() for spelling in self.spellings)

    def find_sense(self, label: str) -> Sense | None:
        """The sense that has this name or `kb_id`. Letter case counts only to break a tie."""
        label = tidy(label)
        for fold in (str, str.casefold):
            for key in ("name", "kb_id"):
                found = [s for s in self.senses if fold(getattr(s, key)) == fold(label)]
                if label and len(found) == 1:
                    return found[0]
        return None

    def sense_of(self, label: str, where: str) -> Sense:
        """The sense that a label means. `NONE` needs no listing, and is added on first use."""
        if sense := self.find_sense(label):
            return sense
        if label.strip().upper() == NONE:
            return self.add_sense(NONE)
        raise InputError(
            f"{where}: {label[:80]!r} is not a sense of {self.name!r}, whose senses are "
            f"{self.sense_names}. Correct the label, or add the sense to the senses table."
        )

    def add_sense(self, name: str, kb_id: str = "", where: str = "A sense") -> Sense:
        """Add a sense, or complete the one that already has this name."""
        name = NONE if name.strip().upper() == NONE else _phrase(name, where)
        for i, sense in enumerate(self.senses):
            if sense.name.casefold() == name.casefold():
                if kb_id and sense.kb_id and kb_id != sense.kb_id:
                    raise InputError(
                        f"{where}: the sense {name!r} of {self.name!r} has two kb_ids, "
                        f"{sense.kb_id!r} and {kb_id!r}. Keep one, or give the senses two names."
                    )
                self.senses[i] = Sense(sense.name, kb_id or sense.kb_id)
                return self.senses[i]
        if len(self.senses) >= MAX_SENSES:
            raise InputError(
                f"{where}: {self.name!r} has more than {MAX_SENSES} senses. Check that the labels "
                "are names of senses, and merge those that mean the same."
            )
        self.senses.append(Sense(name, kb_id))
        return self.senses[-1]

    def add_cue(self, cue: Cue, where: str = "A cue") -> None:
        """Add a cue, unless the term has it already."""
        if isinstance(cue.pattern, str):
            cue = Cue(cue.sense, _phrase(cue.pattern, where), cue.from_highlight)
        if all(self._identity(cue) != self._identity(known) for known in self.cues):
            self.cues.append(cue)

    def _identity(self, cue: Cue) -> tuple[str, Pattern]:
        if isinstance(cue.pattern, str) and not self.is_spelling(cue.pattern):
            return cue.sense, cue.pattern.casefold()
        return cue.sense, cue.pattern

    def copy(self) -> "Term":
        """A copy whose senses, cues and variants can change without touching this one's."""
        return Term(self.name, [*self.senses], [*self.cues], [*self.variants], self.match_case)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Term":
        senses, cues = [Sense(**s) for s in data["senses"]], [Cue(**c) for c in data["cues"]]
        return cls(data["name"], senses, cues, list(data["variants"]), data["match_case"])


class Lexicon:
    """All the terms, in the order in which they were first listed."""

    def __init__(self, terms: Iterable[Term] = ()) -> None:
        self._terms = {term.name: term for term in terms}

    def __iter__(self) -> Iterator[Term]:
        return iter(self._terms.values())

    def __len__(self) -> int:
        return len(self._terms)

    def __contains__(self, name: object) -> bool:
        return name in self._terms

    def __getitem__(self, name: str) -> Term:
        return self._terms[name]

    def copy(self) -> "Lexicon":
        return Lexicon(term.copy() for term in self)

    def add_term(self, name: str, where: str = "A term") -> Term:
        """The term of this name, which is added if it is new."""
        name = _phrase(name, where)
        return self._terms.setdefault(name, Term(name))

    def add_sense_row(self, row: SenseRow, where: str) -> None:
        """Add a row of the senses table, with its variants and phrase cues."""
        name = row["term"] if row.get("match_case") else self._listed_as(row["term"])
        term = self.add_term(name, where)
        sense = term.add_sense(row["sense"], row.get("kb_id", ""), where)
        for variant in row.get("variants", []):
            if (variant := _phrase(variant, where)) not in term.spellings:
                term.variants.append(variant)
        if (match_case := row.get("match_case")) is not None:
            if term.match_case not in (None, match_case):
                raise InputError(
                    f"{where}: the rows of {term.name!r} disagree on match_case. It applies to "
                    "the whole term, so set it in one row, or the same in all."
                )
            term.match_case = match_case
        for phrase in row.get("cues", []):
            term.add_cue(Cue(sense.name, phrase), where)

    def add_cue_row(self, row: CueRow, where: str) -> None:
        """Add a cue for a sense that is listed already."""
        if (name := self._listed_as(row["term"])) not in self:
            raise InputError(
                f"{where}: the term {name[:80]!r} has no senses yet. Check its spelling and letter "
                "case, and add its senses before its cues."
            )
        sense = self[name].sense_of(row["label"], where)
        self[name].add_cue(Cue(sense.name, copy.deepcopy(row["pattern"])), where)

    def _listed_as(self, name: str) -> str:
        """`Cold` is the listed term `cold`, since both are found in any case."""
        name = tidy(name)
        if name in self or Term(name).matches_case(name):
            return name
        alike = (term for term in self if term.name.casefold() == name.casefold())
        return next((term.name for term in alike if not term.matches_case(term.name)), name)


def tidy(phrase: str) -> str:
    """Make each run of white space one space."""
    return " ".join(phrase.replace("\u200b", " ").replace("\ufeff", " ").split())


def _phrase(phrase: str, where: str) -> str:
    phrase = tidy(phrase)
    if not 0 < len(phrase) <= MAX_PHRASE_LENGTH or "\0" in phrase:
        raise InputError(
            f"{where}: a term, sense, variant or cue must be text of 1 to {MAX_PHRASE_LENGTH} "
            f"characters, and this one has {len(phrase):,}. Correct or remove it."
        )
    return phrase
