"""Which columns of a table hold the parts of a note."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from spacy_wsd.errors import InputError
from spacy_wsd.formats.rows import bare_key, column_key

#: The usual names of each part, by rank. Two of one rank could both be meant.
USUAL_NAMES: dict[str, list[tuple[str, ...]]] = {
    "text": [
        ("text", "note_text"),
        ("note_txt", "note_body", "report_text", "document_text", "doc_text", "transcription"),
    ],
    "id": [("note_id",), ("id",), ("document_id", "doc_id", "report_id"), ("row_id",)],
    "patient": [
        ("patient",),
        ("patient_id", "subject_id", "person_id", "pat_id"),
        ("mrn", "pat_mrn_id", "patient_mrn"),
    ],
    "line": [("line", "line_number", "line_num", "line_no", "note_line")],
}


class Layout(NamedTuple):
    """The keys under which a row holds each part, if it does."""

    text: str | None
    id: str | None
    patient: str | None
    line: str | None


@dataclass(frozen=True)
class Columns:
    """The columns, or JSON keys, that hold a note's parts. Letter case does not matter.

    text (str | None): The note. By default `text`, `note_text` or the like.
    id (str | None): Its id. By default `note_id`, `id` or the like, if there is one.
    patient (str | None): Its patient. By default `patient_id`, `subject_id` or the like.
    """

    text: str | None = None
    id: str | None = None
    patient: str | None = None

    def names(self, part: str) -> tuple[str, ...]:
        """Every name that a part may have."""
        return tuple(name for rank in self._ranks(part) for name in rank)

    @property
    def required(self) -> list[tuple[str, ...]]:
        """The columns that a table must have, each under one of some names."""
        return [self.names("text"), *((name,) for name in (self.id, self.patient) if name)]

    def layout(self, keys: Iterable[str], where: str) -> Layout:
        """Find the parts among a row's keys, and ask for an option if two could hold one."""
        try:
            return _layout(self, tuple(keys))
        except InputError as error:
            raise InputError(f"{where}: {error}") from None

    def _ranks(self, part: str) -> list[tuple[str, ...]]:
        given = getattr(self, part, None)
        if given or (part == "text" and given is not None):
            return [(column_key(given),)]
        return USUAL_NAMES[part]


DEFAULT_COLUMNS = Columns()


@lru_cache(maxsize=256)
def _layout(columns: Columns, keys: tuple[str, ...]) -> Layout:
    text, id, patient, line = (_find(part, columns._ranks(part), keys) for part in Layout._fields)
    # `row_id` names a row and not a note, so it joins no lines.
    return Layout(text, id, patient, line if id and bare_key(id) != "rowid" else None)


def _find(part: str, ranks: list[tuple[str, ...]], keys: tuple[str, ...]) -> str | None:
    for rank in ranks:
        found = [key for key in keys if bare_key(key) in map(bare_key, rank)]
        if len(rank) == 1 and rank[0] in found:
            return rank[0]
        if len(found) > 1:
            fix = f"Name one with --{part}-column, or in Python with Columns({part}=...)."
            raise InputError(
                f"both `{found[0]}` and `{found[1]}` could hold the note's {part}. "
                + ("Rename one." if part == "line" else fix)
            )
        if found:
            return found[0]
    return None
