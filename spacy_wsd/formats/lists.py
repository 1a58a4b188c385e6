"""Read a list of abbreviations, as people publish it, into the columns of a senses table."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse
from pathlib import Path
from typing import Any

from spacy_wsd.errors import InputError, NoHeaderError
from spacy_wsd.formats.columns import DEFAULT_COLUMNS
from spacy_wsd.formats.files import logger, open_text, read_lines, suffix_of
from spacy_wsd.formats.folders import TEXT_SUFFIXES, walk
from spacy_wsd.formats.grids import is_comment, is_header
from spacy_wsd.formats.inventories import as_cui, as_share, with_listed_details
from spacy_wsd.formats.reader import TABLE_SUFFIXES, rows_and_errors
from spacy_wsd.formats.rows import Row, bare_key, is_blank
from spacy_wsd.formats.workbooks import EXCEL_SUFFIXES, read_sheets

# The usual names of the two columns, the likeliest first.
_TERMS = (
    *("term", "abbreviation", "abbreviation/shorthand", "abbreviation/acronym", "abbreviations"),
    *("abbrev", "abbr", "abr", "abbv", "acronym", "acronyms", "short_form", "sf", "shorthand"),
    "short",
)
_SENSES = (
    *("sense", "long_form", "lf", "expansion", "meaning", "meanings", "full_form", "full_name"),
    *("full_term", "stands_for", "definition", "description", "long", "term"),
)

# What may stand between a term and its sense in a list with no header, the surest first.
_SEPARATORS = ["\t", "|", "=", ",", ";", ":", " - ", " – ", " — ", "  "]
_LONGEST_TERM = 30
_NO_LISTS = ("readme", "license", "licence", "changelog")


def read_list(path: Path) -> Iterator[tuple[Row | InputError, bool]]:
    """Yield each row of a list or a folder of lists, or what is wrong with it.

    YIELDS (tuple): The row, with `term` and `sense`; and whether its table names them so. Such a
        table is the user's own, and any other is someone else's list.
    """
    if not path.is_dir():
        yield from _read_file(path)
        return
    suffixes = (*TABLE_SUFFIXES, *TEXT_SUFFIXES)
    for file in walk(path):
        if suffix_of(file) in suffixes and file.stem.lower() not in _NO_LISTS:
            try:
                yield from _read_file(file)
            except NoHeaderError as error:
                yield error, False


def _read_file(path: Path) -> Iterator[tuple[Row | InputError, bool]]:
    rows = _read_object(path) if suffix_of(path) == ".json" else None
    if rows is None:
        try:
            rows = list(rows_and_errors(path, [_TERMS, _SENSES[:-1]], comments=True))
        except NoHeaderError as error:
            rows = _read_other(path, error)
        first = next((row for row in rows if isinstance(row, Row)), None)
        if first is None or (first.header and "term" in first and "sense" in first):
            yield from ((row, True) for row in rows)
            return
    renamed = (_renamed(row) if isinstance(row, Row) else row for row in rows)
    yield from ((row, False) for row in with_listed_details(renamed))


def _read_other(path: Path, no_header: NoHeaderError) -> list[Row | InputError]:
    """Read a list whose `term` column is the sense, or else one that has no header."""
    grid = list(_grid(path))
    first = [cell for _, cells in grid[:1] for cell in cells]
    if is_header(first, [_TERMS[1:], ["term"]]):
        return list(rows_and_errors(path, [_TERMS[1:], ["term"]], comments=True))
    if is_header(first, [("term", "sense", "abbreviation", "id", *DEFAULT_COLUMNS.names("text"))]):
        raise no_header
    pairs = [cells for _, cells in grid if len(cells) > 1]
    # Notes that were given by mistake must not become senses, which are saved and shared.
    if 2 * sum(_is_entry(*map(str, cells[:2])) for cells in pairs) <= len(grid):
        raise no_header
    logger.info("%s has no header. Its first column is the term, and its second the sense.", path)
    width = Counter(map(len, pairs)).most_common(1)[0][0]
    return [_unnamed(cells, width, where) for where, cells in grid]


def _is_entry(term: str, sense: str) -> bool:
    is_term = len(term) <= min(_LONGEST_TERM, len(sense)) and any(map(str.isalpha, term))
    return is_term and len(sense.split()) <= 12 and not re.search(r"\w\w[.!?](\s|$)", sense)


def _grid(path: Path) -> Iterator[tuple[str, list[Any]]]:
    """The place and the cells of each row that holds something."""
    rows: Iterable[tuple[str, list[Any]]] = ()
    if suffix_of(path) in EXCEL_SUFFIXES:
        rows = (
            (f"{source}, row {number}", cells)
            for source, grid in read_sheets(path)
            for number, cells in enumerate(grid, 1)
            if not (cells and is_comment(cells[0]))
        )
    elif suffix_of(path) != ".parquet":
        with open_text(path) as file:
            lines = {n: s for n, s in enumerate(read_lines(file, path), 1) if not is_comment(s)}
        counts = {mark: sum(mark in line for line in lines.values()) for mark in _SEPARATORS}
        mark = next(mark for mark in _SEPARATORS if counts[mark] >= 0.8 * max(counts.values()))
        rows = (
            (f"{path}, line {n}", _split(line.strip("\r\n"), mark)) for n, line in lines.items()
        )
    for where, cells in rows:
        while cells and is_blank(cells[-1]):
            cells.pop()
        if cells:
            yield where, [cell.strip() if isinstance(cell, str) else cell for cell in cells]


def _split(line: str, mark: str) -> list[str]:
    if mark in ("\t", "|", ",", ";"):
        return next(csv.reader([line.replace("\0", "")], delimiter=mark, skipinitialspace=True), [])
    # `I:E: inspiratory to expiratory` holds the mark in its term.
    spaced = next((each for each in (f" {mark} ", f"{mark} ") if each in line), mark)
    return line.strip().split(spaced, 1)


def _unnamed(cells: list[Any], width: int, where: str) -> Row | InputError:
    if len(cells) < 2:
        return InputError(f"{where}: expected a term and then its sense, as in the other rows.")
    row = Row({"term": cells[0], "sense": cells[1]}, where)
    for number, cell in enumerate(cells[2:], 3):
        if as_cui(cell):
            row["cui"] = cell
        elif as_share(cell) is not None:
            row.setdefault("frequency", cell)
        elif number > width and not is_blank(cell):
            return InputError(
                f"{where}: the row has {len(cells)} cells, but most have {width}. Put quotes "
                "around a sense that holds the separator."
            )
    return row


def _read_object(path: Path) -> list[Row | InputError] | None:
    """Read `{"RA": "room air"}`, with one sense, a list, or each with its frequency; or pairs."""
    with open_text(path) as file:
        try:
            # As pairs, since a list may give a term twice.
            entries = json.loads("".join(filterfalse(is_comment, file)), object_pairs_hook=tuple)
        except (ValueError, RecursionError):
            return None  # it is JSONL, or the reader of that will say what is wrong
    if isinstance(entries, tuple):
        if is_header([key for key, _ in entries], [_TERMS, _SENSES[:-1]]):
            return [Row.of(dict(entries), str(path))]
    elif not isinstance(entries, list) or not all(isinstance(e, list) and e[1:] for e in entries):
        return None
    return list(
        chain.from_iterable(
            _senses_of(term, senses, f"{path}, entry {number}")
            for number, (term, senses, *_) in enumerate(entries, 1)
        )
    )


def _senses_of(term: Any, value: Any, where: str) -> Iterator[Row]:
    if isinstance(value, list):
        for each in value:
            yield from _senses_of(term, each, where)
    elif not isinstance(value, tuple):
        yield Row({"term": term, "sense": value}, where)
    elif is_header([key for key, _ in value], [_SENSES[:-1]]):
        yield Row.of({"term": term, **dict(value)}, where)
    else:
        yield from (Row({"term": term, "sense": s, "frequency": n}, where) for s, n in value)


def _renamed(row: Row) -> Row:
    keys = {bare_key(key): key for key in row}
    sense = next((keys[name] for name in map(bare_key, _SENSES) if name in keys), "")
    terms = (keys[name] for name in map(bare_key, _TERMS) if name in keys)
    term = next((key for key in terms if key != sense), "")
    return Row(row | {"term": row.get(term), "sense": row.get(sense)}, row.where)
