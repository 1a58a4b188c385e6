"""The shapes of the plain data that goes in and comes out."""

from typing import Any, Literal, TypedDict

#: The reserved sense that means "not this term".
NONE = "NONE"

#: The longest note, in characters, that is read.
MAX_NOTE_LENGTH = 5_000_000

Status = Literal["ok", "unsure", "unfamiliar", "not_term"]

#: A phrase, or the token descriptions of a spaCy Matcher pattern.
Pattern = str | list[dict[str, Any]]


class Offsets(TypedDict):
    """Character offsets into a note. The end is exclusive."""

    start: int
    end: int


class RecordSpan(Offsets, total=False):
    """A mention that a record gives. `label` is a sense's name or `kb_id`."""

    term: str
    label: str
    highlights: list[Offsets]
    audit: bool


class _Text(TypedDict):
    text: str


class Record(_Text, total=False):
    """A note. With `spans`, those are its mentions; without, they are searched for.

    partial: The spans are only some of its mentions, and the others are searched for.
    """

    id: str
    patient: str
    spans: list[RecordSpan]
    partial: bool


class _SenseName(TypedDict):
    term: str
    sense: str


class SenseRow(_SenseName, total=False):
    """A row of the senses table."""

    kb_id: str
    variants: list[str]
    cues: list[str]
    match_case: bool
    match_forms: bool
    use: int
    synonyms: list[str]
    spellings: list[str]
    words: list[str]
    examples: list[str]


class CueRow(TypedDict):
    """An EntityRuler pattern, plus the term whose sense it points to."""

    term: str
    label: str
    pattern: Pattern


class Mention(TypedDict):
    """A disambiguated mention. `sense` and `kb_id` are None unless the status is "ok"."""

    start: int
    end: int
    text: str
    term: str
    sense: str | None
    kb_id: str | None
    status: Status
    scores: dict[str, float]


def snippet(text: str, start: int, end: int, reach: int = 60) -> str:
    """A mention with a little of its note on each side, on one line."""
    return " ".join(text[max(start - reach, 0) : end + reach].split())
