"""Encode some rows of a table as bytes, apart from its other rows, and join such chunks.

Encoding is most of the cost of writing, so each process encodes its own rows.
"""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from itertools import repeat
from typing import IO, Any, NamedTuple

from spacy_wsd.formats.extras import import_extra
from spacy_wsd.formats.rows import guard_cell

#: The separator of each format of delimited text.
SEPARATORS = {".csv": ",", ".tsv": "\t", ".psv": "|"}

#: Column names with their types in Parquet: a Python type, an Arrow type, or None to infer it.
Types = Mapping[str, Any]

_ROW_GROUP_SIZE = 1 << 23  # in bytes


class Chunk(NamedTuple):
    """Some rows in an output's format.

    columns (Sequence[str]): Their columns, which other chunks need not share.
    file (str): In a folder of outputs, the one that they belong to.
    """

    columns: Sequence[str]
    data: bytes
    file: str = ""


def encode_rows(suffix: str, types: Types, rows: Sequence[Sequence[Any]]) -> Chunk:
    """Encode rows, which have a value for each of `types`, for a file with this suffix."""
    names = list(types)
    if suffix == ".parquet":
        table = arrow_table(types, rows)
        arrow, sink = _arrow(), io.BytesIO()
        with arrow.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        return Chunk(names, sink.getvalue())
    if suffix in SEPARATORS:
        columns = map(_cells, zip(*rows, strict=True))
        return Chunk(names, _delimited(suffix, zip(*columns, strict=True)))
    return Chunk(names, json_lines(map(dict, map(zip, repeat(names), rows))))


def json_lines(rows: Iterable[Mapping[str, Any]]) -> bytes:
    """A line of JSON for each row. Dates and decimals become text, and NaN becomes null."""
    from pydantic_core import to_json

    return b"".join(
        [to_json(row, bytes_mode="base64", inf_nan_mode="null") + b"\n" for row in rows]
    )


def arrow_table(types: Types, rows: Sequence[Sequence[Any]]) -> Any:
    """Rows as an Arrow table. A column whose values have no one type holds them as text."""
    arrow, arrays = _arrow(), []
    plain = {str: arrow.string(), int: arrow.int64(), float: arrow.float64(), bool: arrow.bool_()}
    plain |= {date: arrow.date32(), datetime: arrow.timestamp("us")}
    columns = zip(*rows, strict=True) if rows else repeat((), len(types))
    for kind, values in zip(types.values(), columns, strict=True):
        try:
            arrays.append(arrow.array(values, plain.get(kind, kind)))
        except (arrow.ArrowException, OverflowError):
            arrays.append(arrow.array(map(_text, values), arrow.string()))
    return arrow.table(arrays, names=list(types))


def merged_header(suffix: str, header: Any, chunk: Chunk) -> Any:
    """A header that fits a chunk as well as those before it. The first `header` is None."""
    if suffix != ".parquet":
        return dict.fromkeys([*(header or ()), *chunk.columns])
    arrow = _arrow()
    fields = dict(header or {})
    for field in arrow.ipc.open_stream(chunk.data).schema:
        schemas = [arrow.schema([each]) for each in (fields.get(field.name, field), field)]
        try:
            fields[field.name] = arrow.unify_schemas(schemas, promote_options="permissive")[0]
        except arrow.ArrowException:
            fields[field.name] = field.with_type(arrow.string())
    return fields


def join_chunks(file: IO[bytes], suffix: str, header: Any, chunks: Iterable[Chunk]) -> None:
    """Write a whole table, under the `merged_header` of its chunks."""
    if suffix == ".parquet":
        schema = _arrow().schema(header.values())
        with import_extra("pyarrow.parquet", "parquet").ParquetWriter(file, schema) as writer:
            for group in _row_groups(schema, chunks):
                writer.write_table(group)
    elif suffix in SEPARATORS:
        names = list(header)
        file.write(_delimited(suffix, [map(guard_cell, names)]))
        file.writelines(_widened(suffix, names, chunk) for chunk in chunks)
    else:
        file.writelines(chunk.data for chunk in chunks)


def _row_groups(schema: Any, chunks: Iterable[Chunk]) -> Iterator[Any]:
    arrow, tables, size = _arrow(), [], 0
    for chunk in chunks:
        table = arrow.ipc.open_stream(chunk.data).read_all()
        tables.append(arrow.table([_column(table, field) for field in schema], schema=schema))
        if (size := size + len(chunk.data)) > _ROW_GROUP_SIZE:
            yield arrow.concat_tables(tables)
            tables, size = [], 0
    if tables:
        yield arrow.concat_tables(tables)


def _column(table: Any, field: Any) -> Any:
    arrow = _arrow()
    if field.name not in table.column_names:
        return arrow.nulls(len(table), field.type)
    if (column := table[field.name]).type == field.type:
        return column
    values = column.to_pylist()
    return arrow.array(map(_text, values) if field.type == arrow.string() else values, field.type)


def _widened(suffix: str, names: list[str], chunk: Chunk) -> bytes:
    if list(chunk.columns) == names:
        return chunk.data
    csv.field_size_limit(max(csv.field_size_limit(), len(chunk.data)))
    file = io.StringIO(chunk.data.decode(), newline="")
    rows = csv.DictReader(file, chunk.columns, delimiter=SEPARATORS[suffix])
    return _delimited(suffix, (map(row.get, names) for row in rows))


def _delimited(suffix: str, rows: Iterable[Iterable[Any]]) -> bytes:
    file = io.StringIO(newline="")
    csv.writer(file, delimiter=SEPARATORS[suffix]).writerows(rows)
    return file.getvalue().encode()


def _cells(values: Sequence[Any]) -> Iterable[Any]:
    """A column as a spreadsheet may open it. Most repeat a few values, which need no change."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int, float}:
        return values
    if kinds == {str}:
        guarded = {text: guard_cell(text) for text in set(values) if text}
        return map(guarded.get, values)
    return map(_cell, values)


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple) and not any(isinstance(item, dict) for item in value):
        items = (str(item).replace(";", r"\;") for item in value)
        value = ";".join(f"{item} " if item.endswith("\\") else item for item in items)
    elif isinstance(value, bool | list | tuple | dict):
        value = _text(value)
    return guard_cell(value) if isinstance(value, str) else value


def _text(value: Any) -> str | None:
    if isinstance(value, bool | list | tuple | dict):
        return json_lines([value]).decode().rstrip()  # type: ignore[list-item]
    return None if value is None else str(value)


def _arrow() -> Any:
    return import_extra("pyarrow", "parquet")
