"""Read the tables that have a header row: delimited text and Excel workbooks."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from spacy_wsd.errors import InputError, NoHeaderError
from spacy_wsd.formats.files import MAX_LINE_LENGTH, open_text, read_lines, suffix_of
from spacy_wsd.formats.rows import Row, bare_key, column_key, is_blank, unguard_cell
from spacy_wsd.formats.workbooks import UNCOMPUTED, read_sheets

#: The columns that a table must have, each under one of some names.
Required = Collection[Sequence[str]]

#: The `bare_key` of each column that will be used, or None for all.
Wanted = Collection[str] | None

#: The header is looked for in this many rows, since a title may stand above it.
HEADER_ROWS = 30

_SEPARATORS = ",\t;|"
_COMMENT = re.compile(r'[\s"]*(?:#+ +(?![ =:|,;-])|##|//|#(?!.*(?:[=:|,;\t]| - )).*\n)')
_LONGEST_HEADER = 100_000
_COLUMN_WORDS = ("text", "note", "patient", "id", "term", "sense")


def read_delimited(
    path: Path, required: Required, exact: bool, comments: bool
) -> Iterator[Row | InputError]:
    """Yield the rows of a CSV file, with the separator that its header uses."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    with open_text(path) as file:
        lines = read_lines(file, path)
        if comments:
            lines = ("\n" if is_comment(line) else line for line in lines)
        head = list(islice(lines, HEADER_ROWS))
        separators = "\t" + _SEPARATORS if suffix_of(path) == ".tsv" else _SEPARATORS
        splits = [
            (index, separator, cells)
            for index, line in enumerate(head)
            for separator, cells in _splits(line, separators)
        ]
        headers = [split for split in splits if is_header(split[2], required)]
        if not headers:
            raise no_header(path, required, [cells for *_, cells in splits])
        index, separator, header = headers[0]
        # A space after the separator is padding only if the header has it too.
        padded = f"{separator} " in head[index].rstrip()
        grid = _cells(chain(head[index + 1 :], lines), separator, padded)
        if exact:
            width = len(_keys(header))
            grid = (c if isinstance(c, str) else _whole(c, width) for c in grid)
        else:
            grid = (c if isinstance(c, str) else list(map(unguard_cell, c)) for c in grid)
        yield from _rows(header, enumerate(grid, index + 2), str(path))


def _splits(line: str, separators: str) -> list[tuple[str, list[str]]]:
    """The cells of a line under each separator, the split with most cells first."""
    line = line[:_LONGEST_HEADER].replace("\0", "?")
    splits = [
        (separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))
        for separator in separators
    ]
    return sorted(splits, key=lambda split: -len(split[1]))


def _cells(lines: Iterable[str], separator: str, padded: bool) -> Iterator[list[str] | str]:
    """Yield the cells of each row, or what is wrong with it."""
    line = ""
    remembered = (line := each for each in lines)
    reader = csv.reader(remembered, delimiter=separator, skipinitialspace=padded, strict=True)
    while True:
        before = reader.line_num
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error:
            extent = reader.line_num - before
            if separator == "\t" and extent == 1 and line.count('"') % 2 == 0:
                # Databases write tab-separated text with no quoting, so this is a quotation.
                yield line.rstrip("\r\n").split("\t")
                continue
            lost = f", and {extent:,} lines cannot be read" if extent > 1 else ""
            yield (
                f"a quotation mark is out of place or never closed{lost}. Put the whole cell "
                'in quotes, and double the quotes inside it ("").'
            )


def _whole(cells: list[str], width: int) -> list[str] | str:
    """The cells of a row, or what is wrong with it if some are missing."""
    if len(cells) >= width or all(map(is_blank, cells)):
        return cells
    return (
        f"the header names {width} cells, but the row has {len(cells)}. If a cell holds a line "
        "break, put quotes around it; if the row is no note, remove it."
    )


def read_excel(
    path: Path, required: Required, wanted: Wanted, comments: bool
) -> Iterator[Row | InputError]:
    """Yield the rows of every visible sheet that has the required columns."""
    passed: list[list[Any]] = []
    found = False
    for source, rows in read_sheets(path):
        grid = enumerate(([] if comments and c and is_comment(c[0]) else c for c in rows), 1)
        for _, cells in islice(grid, HEADER_ROWS):
            if is_header(cells, required):
                found = True
                yield from (_computed(row, wanted) for row in _rows(cells, grid, source))
                break
            passed.append(cells)
    if not found:
        raise no_header(path, required, passed)


def _computed(row: Row | InputError, wanted: Wanted) -> Row | InputError:
    """A workbook that a program wrote may hold formulas, but not their values."""
    if isinstance(row, Row):
        for key in [key for key, value in row.items() if value is UNCOMPUTED]:
            if wanted is None or bare_key(key) in wanted:
                return InputError(
                    f"{row.where}: `{key}` holds a formula whose value was never saved. Open the "
                    "workbook in Excel or LibreOffice, and save it again."
                )
            row[key] = ""
    return row


def is_comment(line: Any) -> bool:
    """Whether a line of a list is a remark. `#` alone is a term, for fracture, as is `#NOF`."""
    return isinstance(line, str) and bool(_COMMENT.match(line))


def is_header(cells: Iterable[Any], required: Required) -> bool:
    """Whether a row names all the required columns."""
    keys = {bare_key(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200}
    return any(map(str.strip, keys)) and not _missing(keys, required)


def no_header(path: Path, required: Required, rows: Iterable[Sequence[Any]]) -> NoHeaderError:
    """The error for a table that lacks a column. It repeats no cell that could be a note's."""
    names = [str(cell).strip() for cells in rows for cell in cells]
    missing = _missing({bare_key(name) for name in names if len(name) < 200}, required)
    listed = " or ".join(f"`{each[0]}`" for each in missing or required)
    known = {bare_key(name) for each in required for name in each}
    others = dict.fromkeys(n for n in names if _is_column_name(n) and bare_key(n) not in known)
    hint = f" It has {', '.join(f'`{name}`' for name in others)}." if others else ""
    return NoHeaderError(
        f"{path}: found no column named {listed}.{hint} The table needs a header row that names "
        "its columns."
    )


def _missing(keys: set[str], required: Required) -> Required:
    return [names for names in required if keys.isdisjoint(map(bare_key, names))]


def _is_column_name(cell: str) -> bool:
    """Whether a cell is like `NOTE_TEXT` or `PatientID`. `Waterman` only happens to hold `term`."""
    if not re.fullmatch("[A-Za-z_]{1,50}", cell):
        return False
    parts = re.findall("[A-Z]?[a-z]+|[A-Z]+", cell)
    return any(part.lower().removesuffix("s") in _COLUMN_WORDS for part in parts)


def _rows(
    header: list[Any], grid: Iterable[tuple[int, list[Any] | str]], source: str
) -> Iterator[Row | InputError]:
    """Pair each row's cells with the header. A short row lacks the keys of its last columns."""
    keys = _keys(header)
    names = tuple(str(cell).replace("\ufeff", "").strip() for cell in header[: len(keys)])
    repeated = len(set(keys)) < len(keys)
    for number, cells in grid:
        where = f"{source}, row {number}"
        if isinstance(cells, str):
            yield InputError(f"{where}: {cells}")
        elif all(map(is_blank, cells)) or _repeats(cells, keys):
            continue
        elif not all(map(is_blank, cells[len(keys) :])):
            yield InputError(
                f"{where}: the row has {len(cells)} cells, but the header names {len(keys)}. "
                "Name every column, and put quotes around a cell that holds the separator."
            )
        elif repeated:
            yield _merged(zip(keys, cells, strict=False), where, names)
        else:
            yield Row(zip(keys, cells, strict=False), where, names)


def _keys(header: list[Any]) -> list[str]:
    keys = [column_key(str(cell)) for cell in header]
    while not keys[-1]:
        keys.pop()
    return keys


def _merged(cells: Iterable[tuple[str, Any]], where: str, names: Sequence[str]) -> Row | InputError:
    """The row of a table that names a column twice, as a database join does."""
    row = Row((), where, names)
    for key, value in cells:
        if is_blank(row.get(key, "")):
            row[key] = value
        elif key and value != row[key] and not is_blank(value):
            return InputError(f"{where}: two columns are named `{key}`, and differ. Rename one.")
    return row


def _repeats(cells: list[Any], keys: list[str]) -> bool:
    """Whether a row is the header again, as in files that were joined end to end."""
    return len(cells) >= len(keys) > 1 and all(
        isinstance(cell, str) and len(cell) < 200 and column_key(cell) == key
        for cell, key in zip(cells, keys, strict=False)
    )
