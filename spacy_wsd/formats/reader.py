"""Read any table, one row at a time: CSV, TSV, JSONL, Parquet or Excel."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from spacy_wsd.errors import InputError
from spacy_wsd.formats.extras import import_extra
from spacy_wsd.formats.files import (
    MAX_LINE_LENGTH,
    StrPath,
    open_bytes,
    open_text,
    read_lines,
    reading,
    suffix_of,
)
from spacy_wsd.formats.grids import (
    Required,
    Wanted,
    is_comment,
    is_header,
    no_header,
    read_delimited,
    read_excel,
)
from spacy_wsd.formats.rows import Row, bare_key, column_key, without_errors
from spacy_wsd.formats.workbooks import EXCEL_SUFFIXES

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".psv", ".parquet", *JSON_SUFFIXES, *EXCEL_SUFFIXES)

_decode_json = json.JSONDecoder(strict=False).decode  # lets a raw tab stand in a string


def read_table(path: StrPath, required: Collection[str] = ()) -> Iterator[Row]:
    """Stream the rows of a table, and raise an InputError at a bad one.

    The suffix tells the format. Any other file is read as text with commas, tabs, semicolons or
    pipes between its cells, whichever the header uses. Cells of text files stay strings.

    path (StrPath): The file. Text may be gzipped.
    required (Collection[str]): Columns that the header must name, which is how it is told from a
        title. JSONL has no header, so its rows may lack them.
    YIELDS (Row): Each row that is not empty, with keys like `kb_id` for "KB ID".
    """
    return without_errors(rows_and_errors(Path(path), [[name] for name in required]), None)


def rows_and_errors(
    path: Path,
    required: Required,
    *,
    wanted: Iterable[str] | None = None,
    exact: bool = False,
    comments: bool = False,
) -> Iterator[Row | InputError]:
    """Like `read_table`, but yield the error for a bad row, and go on.

    required (Required): The columns that the header must name, each under one of some names.
    wanted (Iterable[str] | None): If given, other columns may be left out.
    exact (bool): Read CSV as a program wrote it: refuse a short row, and keep the apostrophe
        that guards a cell from being run as a formula.
    comments (bool): Pass over lines like `# a remark`.
    """
    wanted = None if wanted is None else set(map(bare_key, wanted))
    suffix = suffix_of(path)
    if suffix in JSON_SUFFIXES:
        return _read_json(path, comments)
    if suffix == ".parquet":
        return _read_parquet(path, required, wanted)
    if suffix in EXCEL_SUFFIXES:
        return read_excel(path, required, wanted, comments)
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"{path}: {suffix} files cannot be read. Save it as .xlsx or .csv.")
    return read_delimited(path, required, exact, comments)


def _read_json(path: Path, comments: bool) -> Iterator[Row | InputError]:
    """Read one JSON value a line, or a whole file that is one JSON list."""
    with open_text(path) as file:
        is_list = file.read(1000).lstrip().startswith("[")
        file.seek(0)
        if is_list:
            yield from _read_json_list(file.read(MAX_LINE_LENGTH), path)
            return
        for number, line in enumerate(read_lines(file, path), 1):
            # Files that were joined end to end keep their byte order marks.
            if (line := line.lstrip("\ufeff").rstrip()) and not (comments and is_comment(line)):
                where = f"{path}, line {number}"
                try:
                    yield _json_row(_decode_json(line), where)
                except (ValueError, RecursionError) as error:
                    yield _not_json(where, error)


def _read_json_list(text: str, path: Path) -> Iterator[Row | InputError]:
    if len(text) == MAX_LINE_LENGTH:
        raise InputError(
            f"{path}: a JSON list of over {MAX_LINE_LENGTH:,} characters is too large to read at "
            "once. Save it as JSONL, with one object a line."
        )
    try:
        values = _decode_json(text)
    except (ValueError, RecursionError) as error:
        raise _not_json(f"{path}, line {getattr(error, 'lineno', 1)}", error) from None
    for number, value in enumerate(values, 1):
        yield _json_row(value, f"{path}, item {number}")


def _json_row(value: Any, where: str) -> Row | InputError:
    if isinstance(value, str):
        return Row({"text": value}, where)
    if not isinstance(value, dict):
        return InputError(f"{where}: expected a JSON object, but found a {type(value).__name__}.")
    return Row.of(value, where)


def _not_json(where: str, error: Exception) -> InputError:
    cause = "too long a number, or too deep"
    if isinstance(error, json.JSONDecodeError):
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return InputError(f"{where}: not valid JSON ({cause}). Each line must be one whole object.")


def _read_parquet(path: Path, required: Required, wanted: Wanted) -> Iterator[Row]:
    arrow = import_extra("pyarrow", "parquet")
    parquet = import_extra("pyarrow.parquet", "parquet")
    with reading(path), open_bytes(path) as file:
        try:
            # Unless reads are buffered, a whole row group is held in memory.
            table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            names = table.schema_arrow.names
            if not is_header(names, required):
                raise no_header(path, required, [names])
            names = [name for name in names if wanted is None or bare_key(name) in wanted]
            batches = table.iter_batches(256, columns=names, use_threads=False)
            rows = (row for batch in batches for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield Row.of(row, f"{path}, row {number}")
        except (arrow.ArrowException, OSError):
            raise InputError(f"{path}: not a Parquet file, or a damaged one.") from None


def column_types(paths: Iterable[Path]) -> dict[str, Any]:
    """The Arrow type of each column, by its `column_key`, on which the Parquet files agree."""
    types: dict[str, Any] = {}
    for path in (path for path in paths if suffix_of(path) == ".parquet"):
        arrow = import_extra("pyarrow", "parquet")
        parquet = import_extra("pyarrow.parquet", "parquet")
        with suppress(arrow.ArrowException, OSError), open_bytes(path) as file:  # reading tells
            for field in parquet.ParquetFile(file).schema_arrow:
                if types.setdefault(key := column_key(field.name), field.type) != field.type:
                    types[key] = None
    return {key: kind for key, kind in types.items() if kind is not None}
