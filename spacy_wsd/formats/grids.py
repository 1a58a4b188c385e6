"""Read the tables that have a header row: delimited text and Excel workbooks."""

import csv
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import MAX_LINE_LENGTH, open_text, read_lines, reading, suffix_of
from spacy_wsd.formats.rows import Row, column_key, unguard_cell

#: The header is looked for in this many rows, since a title may stand above it.
HEADER_ROWS = 30

_SEPARATORS = ",\t;|"
_LONGEST_HEADER = 100_000
_COLUMN_WORDS = ("text", "note", "patient", "id", "term", "sense")


def read_delimited(
    path: Path, required: Collection[str], exact: bool
) -> Iterator[Row | InputError]:
    """Yield the rows of a CSV file, with the separator that its header uses."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    with open_text(path) as file:
        lines = read_lines(file, path)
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
    if len(cells) >= width or all(map(_is_blank, cells)):
        return cells
    return (
        f"the header names {width} cells, but the row has {len(cells)}. If a cell holds a line "
        "break, put quotes around it; if the row is no note, remove it."
    )


def read_excel(path: Path, required: Collection[str]) -> Iterator[Row | InputError]:
    """Yield the rows of every visible sheet that has the required columns."""
    import openpyxl

    passed: list[list[Any]] = []
    found = False
    with reading(path), path.open("rb") as file:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # about styles and such, which are not read
                workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
            for sheet in workbook.worksheets:
                if sheet.sheet_state != "visible":
                    continue
                sheet.reset_dimensions()  # some programs state a wrong size
                grid = enumerate(map(_values, sheet.iter_rows()), 1)
                for _, cells in islice(grid, HEADER_ROWS):
                    if is_header(cells, required):
                        found = True
                        yield from _rows(cells, grid, f"{path}, sheet {sheet.title}")
                        break
                    passed.append(cells)
        except (BadZipFile, LookupError, SyntaxError, ValueError):
            raise InputError(
                f"{path}: not an Excel workbook, or one that is damaged or has a password. "
                "Save it as .xlsx or .csv."
            ) from None
    if not found:
        raise no_header(path, required, passed)


def _values(cells: Iterable[Any]) -> list[Any]:
    """The values of Excel cells as they are shown: `007`, and a line end for `_x000D_`."""
    from openpyxl.utils.escape import unescape

    values = []
    for cell in cells:
        value = "" if cell.value is None else cell.value
        if type(value) is int and re.fullmatch("00+", cell.number_format):
            value = str(value).zfill(len(cell.number_format))
        values.append(unguard_cell(unescape(value)) if isinstance(value, str) else value)
    return values


def is_header(cells: Iterable[Any], required: Collection[str]) -> bool:
    """Whether a row names all the required columns."""
    keys = {column_key(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200}
    return any(keys) and keys.issuperset(required)


def no_header(path: Path, required: Collection[str], rows: Iterable[Sequence[Any]]) -> InputError:
    """The error for a table that lacks a column. It repeats no cell that could be a note's."""
    names = [str(cell).strip() for cells in rows for cell in cells]
    keys = {column_key(name) for name in names if len(name) < 200}
    missing = [name for name in required if name not in keys] or list(required)
    others = dict.fromkeys(n for n in names if _is_column_name(n) and column_key(n) not in required)
    hint = f" It has {', '.join(f'`{name}`' for name in others)}." if others else ""
    return InputError(
        f"{path}: found no column named {' or '.join(f'`{name}`' for name in missing)}.{hint} "
        "The table needs a header row that names its columns."
    )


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
    repeated = len(set(keys)) < len(keys)
    for number, cells in grid:
        where = f"{source}, row {number}"
        if isinstance(cells, str):
            yield InputError(f"{where}: {cells}")
        elif all(map(_is_blank, cells)) or _repeats(cells, keys):
            continue
        elif not all(map(_is_blank, cells[len(keys) :])):
            yield InputError(
                f"{where}: the row has {len(cells)} cells, but the header names {len(keys)}. "
                "Name every column, and put quotes around a cell that holds the separator."
            )
        elif repeated:
            yield _merged(zip(keys, cells, strict=False), where)
        else:
            yield Row(zip(keys, cells, strict=False), where)


def _keys(header: list[Any]) -> list[str]:
    keys = [column_key(str(cell)) for cell in header]
    while not keys[-1]:
        keys.pop()
    return keys


def _merged(cells: Iterable[tuple[str, Any]], where: str) -> Row | InputError:
    """The row of a table that names a column twice, as a database join does."""
    row = Row(where=where)
    for key, value in cells:
        if _is_blank(row.get(key, "")):
            row[key] = value
        elif key and value != row[key] and not _is_blank(value):
            return InputError(f"{where}: two columns are named `{key}`, and differ. Rename one.")
    return row


def _repeats(cells: list[Any], keys: list[str]) -> bool:
    """Whether a row is the header again, as in files that were joined end to end."""
    return len(cells) >= len(keys) > 1 and all(
        isinstance(cell, str) and len(cell) < 200 and column_key(cell) == key
        for cell, key in zip(cells, keys, strict=False)
    )


def _is_blank(cell: Any) -> bool:
    return isinstance(cell, str) and (not cell or cell.isspace())
