"""What the expert has entered: terms, their senses, and cues."""

import copy
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from spacy_wsd.errors import InputError
from spacy_wsd.text.names import name_key
from spacy_wsd.text.records import NONE, CueRow, Pattern, SenseRow

#: The most senses that a term may have.
MAX_SENSES = 200

#: The longest term, variant, sense name or phrase cue, in characters.
MAX_PHRASE_LENGTH = 300


#: The columns of the senses table that hold lists and describe one sense.
DESCRIPTIONS = ("synonyms", "spellings", "words", "examples")


@dataclass(frozen=True)
class Sense:
    """One meaning of a term.

    use: 3 for the usual meaning, 2 for a common one, 1 for a rare one, or 0 if that is not known.
    synonyms: Its other names.
    spellings: How the term is usually written in this sense.
    words: What occurs near the term in this sense, the strongest first.
    examples: Fragments of text that hold the term in this sense.
    """

    name: str
    kb_id: str = ""
    use: int = 0
    synonyms: tuple[str, ...] = ()
    spellings: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.synonyms

    @property
    def is_described(self) -> bool:
        """Whether it says what its contexts look like."""
        return bool(self.words or self.examples)

    def merged(self, other: "Sense") -> "Sense":
        """This sense, with all that another row of it adds."""
        lists: dict[str, Any] = {
            key: tuple(dict.fromkeys(getattr(self, key) + getattr(other, key)))
            for key in DESCRIPTIONS
        }
        return Sense(self.name, other.kb_id or self.kb_id, other.use or self.use, **lists)

    def to_dict(self) -> dict[str, Any]:
        details = {key: list(getattr(self, key)) for key in DESCRIPTIONS} | {"use": self.use}
        return {"name": self.name, "kb_id": self.kb_id} | {k: v for k, v in details.items() if v}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Sense":
        lists = (tuple(data.get(key, ())) for key in DESCRIPTIONS)
        return cls(data["name"], data.get("kb_id", ""), data.get("use", 0), *lists)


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
    """An abbreviation, or an ambiguous word or phrase.

    variants: Its other spellings. `#` at one end stands for a joined number, as in `BP#`.
    match_case: Whether it is found only as written. By default, all but ordinary words are.
    match_forms: Whether it is also found with dots, as a plural, and with spaces round `&`.
    """

    name: str
    senses: list[Sense] = field(default_factory=list)
    cues: list[Cue] = field(default_factory=list)
    variants: list[str] = field(default_factory=list)
    match_case: bool | None = None
    match_forms: bool = False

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
        """The sense that has this name or `kb_id`. Letter case counts only to break a tie.

        The glossary's senses, which the user has not named, are known by their synonyms too.
        """
        label = tidy(label)
        for fold in (str, str.casefold, _as_words):
            for key in ("name", "kb_id"):
                found = [s for s in self.senses if fold(getattr(s, key)) == fold(label)]
                if label and len(found) == 1:
                    return found[0]
        key = name_key(label) if self.match_forms else ""
        found = [s for s in self.senses if key and key in map(name_key, s.names)]
        return found[0] if len(found) == 1 else None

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
                self.senses[i] = replace(sense, kb_id=kb_id or sense.kb_id)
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
        self.add_cues([checked_cue(cue, where)])

    def add_cues(self, cues: Iterable[Cue]) -> None:
        """Add those of some checked cues that the term lacks."""
        known = set(map(self.identity, self.cues))
        for cue in cues:
            if (identity := self.identity(cue)) not in known:
                known.add(identity)
                self.cues.append(cue)

    def identity(self, cue: Cue) -> tuple[str, str]:
        """What equal cues share. Letter case counts only in one that spells the term itself."""
        if isinstance(cue.pattern, str):
            is_cased = self.is_spelling(cue.pattern)
            return cue.sense, repr(cue.pattern if is_cased else cue.pattern.casefold())
        return cue.sense, json.dumps(cue.pattern, sort_keys=True)

    def copy(self) -> "Term":
        """A copy whose senses, cues and variants can change without touching this one's."""
        lists = [*self.senses], [*self.cues], [*self.variants]
        return Term(self.name, *lists, self.match_case, self.match_forms)

    def to_dict(self) -> dict[str, Any]:
        senses, cues = [sense.to_dict() for sense in self.senses], list(map(asdict, self.cues))
        return vars(self) | {"senses": senses, "cues": cues, "variants": [*self.variants]}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Term":
        senses, cues = list(map(Sense.from_dict, data["senses"])), [Cue(**c) for c in data["cues"]]
        flags = data["match_case"], data.get("match_forms", False)
        return cls(data["name"], senses, cues, list(data["variants"]), *flags)


class Lexicon:
    """All the terms, in the order in which they were first listed."""

    def __init__(self, terms: Iterable[Term] = ()) -> None:
        self._terms = {term.name: term for term in terms}
        self._alike: dict[str, list[Term]] = defaultdict(list)
        for term in self._terms.values():
            self._alike[term_key(term.name)].append(term)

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
        if name not in self:
            self._terms[name] = Term(name)
            self._alike[term_key(name)].append(self[name])
        return self[name]

    def absorb(self, other: Term) -> None:
        """Add a term, or whatever it has that the listed one of its name lacks."""
        term = self.add_term(self.listed_as(other.name, match_case=other.match_case))
        for sense in other.senses:
            known = term.add_sense(sense.name, sense.kb_id)
            term.senses[term.senses.index(known)] = known.merged(sense)
        term.variants += [each for each in other.spellings if each not in term.spellings]
        term.match_case = term.match_case if other.match_case is None else other.match_case
        term.match_forms |= other.match_forms
        term.add_cues(other.cues)

    def listed_as(self, spelling: str, *, match_case: bool | None = None) -> str:
        """The name of the term to which a row for this spelling belongs.

        `pt` and `P.T.` belong to `PT`, unless `match_case` is set on either to keep them apart.
        """
        if (spelling := tidy(spelling)) in self:
            return spelling
        alike = self._alike.get(term_key(spelling), ())
        is_open = (t for t in alike if t.match_forms or not (t.match_case or match_case))
        return next((term.name for term in is_open), spelling)

    def add_sense_row(self, row: SenseRow, where: str) -> None:
        """Add a row of the senses table, with its variants and phrase cues."""
        match_case = row.get("match_case")
        is_apart = match_case and not row.get("match_forms")
        term = self.add_term(self.listed_as(row["term"], match_case=is_apart), where)
        sense = term.add_sense(row["sense"], row.get("kb_id", ""), where)
        if "use" in row or not row.keys().isdisjoint(DESCRIPTIONS):
            described = Sense.from_dict({**row, "name": sense.name})
            term.senses[term.senses.index(sense)] = sense.merged(described)
        for variant in (row["term"], *row.get("variants", [])):
            if (variant := _phrase(variant, where)) not in term.spellings:
                term.variants.append(variant)
        if match_case is not None:
            if term.match_case not in (None, match_case) and not term.match_forms:
                raise InputError(
                    f"{where}: the rows of {term.name!r} disagree on match_case. It applies to "
                    "the whole term, so set it in one row, or the same in all."
                )
            term.match_case = match_case
        term.match_forms |= row.get("match_forms", False)
        if phrases := row.get("cues"):
            term.add_cues(checked_cue(Cue(sense.name, phrase), where) for phrase in phrases)

    def add_cue_rows(self, rows: Iterable[tuple[CueRow, str]]) -> None:
        """Add cues, each given with its place, for senses that are listed already."""
        by_term = defaultdict(list)
        for row, where in rows:
            if (name := self.listed_as(row["term"])) not in self:
                raise InputError(
                    f"{where}: the term {name[:80]!r} has no senses yet. Check its spelling, and "
                    "add its senses before its cues."
                )
            cue = Cue(self[name].sense_of(row["label"], where).name, copy.deepcopy(row["pattern"]))
            by_term[name].append(checked_cue(cue, where))
        for name, cues in by_term.items():
            self[name].add_cues(cues)


def term_key(spelling: str) -> str:
    """What the spellings of one term share, across letter case, dots and spaces."""
    return spelling.replace(".", "").replace(" ", "").casefold()


def checked_cue(cue: Cue, where: str) -> Cue:
    """The cue with its phrase tidied. One that is empty or too long is refused."""
    is_phrase = isinstance(cue.pattern, str)
    return replace(cue, pattern=_phrase(str(cue), where)) if is_phrase else cue


def _as_words(name: str) -> str:
    """Annotation tools write `room_air` for `room air`."""
    return name.casefold().replace("_", " ")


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
