"""A row of a table that knows where it came from, and the values in its cells."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any, TypeVar
from uuid import UUID

from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import check_text

T = TypeVar("T")
OnError = Callable[[InputError], object]

# A spreadsheet runs a cell that starts like this. Apostrophes count, to keep guarding reversible.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_NUMBER = re.compile(r"-\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")


class Row(dict[str, Any]):
    """A dict that knows where it came from.

    where (str): Its place, for error messages, such as "senses.csv, row 4".
    header (Iterable[str]): Its columns as the file spells them. By default, its keys.
    """

    __slots__ = ("header", "where")

    def __init__(self, values: Any = (), where: str = "", header: Iterable[str] = ()) -> None:
        super().__init__(values)
        self.where, self.header = where, header

    @classmethod
    def of(cls, values: Mapping[Any, Any], where: str) -> "Row":
        """The row of a JSON object or a frame, under the keys that `column_key` gives."""
        header = tuple(values)
        row = cls(zip(_column_keys(header), values.values(), strict=True), where, header)
        # Of keys that differ only in case, the one that is spelt as documented counts.
        if len(row) < len(values):
            row.update((key, item) for key, item in values.items() if key in row)
        return row

    def cells(self) -> dict[str, Any]:
        """The values, under the names that the file gives them."""
        return {name: self.get(column_key(name)) for name in self.header or self}


def without_errors(items: Iterable[T | InputError], on_error: OnError | None) -> Iterator[T]:
    """Raise the errors in a stream, or pass them to `on_error`.

    Readers yield the error for a bad row, since a generator that has raised cannot go on.
    """
    for item in items:
        if not isinstance(item, InputError):
            yield item
        elif on_error is None:
            raise item
        else:
            on_error(item)


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """The key under which a column is read: `kb_id` for "KB ID"."""
    return re.sub(r"[\s-]+", "_", name.replace("\ufeff", "").strip().lower())


@lru_cache(maxsize=256)
def _column_keys(names: tuple[Any, ...]) -> list[str]:
    return [column_key(str(name)) for name in names]


@lru_cache(maxsize=1024)
def bare_key(name: str) -> str:
    """What the spellings of a column's name share: `noteid` for "NoteID" and "note_id"."""
    return re.sub(r"[\W_]+", "", name.lower()) or name


def is_blank(value: Any) -> bool:
    """Whether a cell is missing, or holds only white space."""
    return not value or value.isspace() if isinstance(value, str) else is_missing(value)


def is_missing(value: Any) -> bool:
    """Whether a value is None, or the NaN that pandas puts in its place."""
    return value is None or (isinstance(value, float) and value != value)


def as_whole_number(value: Any) -> int | None:
    """The integer that a number stands for exactly, or None."""
    if isinstance(value, Decimal):  # how databases export their numeric keys
        return int(value) if value.is_finite() and value == int(value) else None
    if isinstance(value, bool) or not isinstance(value, Real):
        return None
    if isinstance(value, float) and abs(value) >= 2**53:
        return None
    return int(value) if value % 1 == 0 else None  # type: ignore[call-overload]


def as_integer(value: Any) -> int | None:
    """The same for a cell, in which it may be written as `12`, `12.0` or `1,200`."""
    if not isinstance(value, str):
        return as_whole_number(value)
    cell = re.sub(r"(?<=\d)[,\s](?=\d{3}\b)", "", value.strip()).replace(",", ".")
    is_number = re.fullmatch(r"\d{1,18}(\.\d{1,18})?([eE]\+?0?\d)?", cell)
    return as_whole_number(Decimal(cell)) if is_number else None


def as_name(value: Any, field: str, where: str) -> str:
    """An id as a trimmed string, which is empty if the value is missing."""
    if isinstance(value, str):
        return (
            value.strip() if value.isascii() else check_text(value.strip(), f"{where}, `{field}`")
        )
    if is_missing(value):
        return ""
    if isinstance(value, UUID):
        return str(value)
    number = as_whole_number(value)
    if number is None:
        raise InputError(
            f"{where}: `{field}` is a {type(value).__name__}. Give text or a whole number."
        )
    return str(number)


def as_phrase(value: Any, field: str, where: str) -> str:
    """A term or sense with single spaces and composed accents, so that it has one spelling."""
    return unicodedata.normalize("NFC", " ".join(as_name(value, field, where).split()))


def as_flag(value: Any, field: str, where: str) -> bool | None:
    """True or false, however a person or a spreadsheet spells it; None if it is left empty."""
    word = "" if is_missing(value) else str(value).strip().lower()
    if word in ("true", "t", "yes", "y", "1", "1.0"):
        return True
    if word in ("false", "f", "no", "n", "0", "0.0"):
        return False
    if word:
        raise InputError(f"{where}: `{field}` must be true, false or empty.")
    return None


def guard_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguard_cell(text: str) -> str:
    """Undo `guard_cell`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
