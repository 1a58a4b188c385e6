"""Write files that appear only when they are complete."""

import csv
import gzip
import io
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

from spacy_wsd.errors import InputError
from spacy_wsd.formats.atomic import atomic_path
from spacy_wsd.formats.extras import import_extra
from spacy_wsd.formats.files import StrPath, suffix_of
from spacy_wsd.formats.rows import guard_cell

_ROW_GROUP = 20_000


def check_apart(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that would replace an input, or be read as one by the next run."""
    places = [output, *output.resolve().parents]
    taken = {(status.st_dev, status.st_ino) for status in (p.stat() for p in places if p.exists())}
    for path in inputs:
        if path.exists() and ((status := path.stat()).st_dev, status.st_ino) in taken:
            relation = "lie inside" if path.is_dir() else "replace"
            raise InputError(
                f"The output {output} would {relation} the input {path}. Write it elsewhere."
            )


def check_format(
    path: Path, suffixes: Iterable[str] = (".csv", ".tsv", ".jsonl", ".parquet")
) -> None:
    """Refuse a name that tells no format that can be written, before any work is done."""
    if suffix_of(path) not in suffixes or path.name.lower().endswith(".parquet.gz"):
        raise InputError(f"{path}: give a name that ends in one of: {', '.join(suffixes)}.")
    if suffix_of(path) == ".parquet":
        import_extra("pyarrow", "parquet")


def write_table(
    path: StrPath, rows: Iterable[Mapping[str, Any]], columns: Mapping[str, type]
) -> None:
    """Stream rows to a CSV, TSV, JSONL or Parquet file, which appears when it is complete.

    In CSV and TSV, a list is joined with semicolons, and text that a spreadsheet would run as a
    formula gets an apostrophe, which `read_table` takes off again. JSONL and Parquet are exact.

    path (StrPath): The file. Its suffix tells the format, and `.gz` compresses text.
    rows (Iterable[Mapping[str, Any]]): The rows.
    columns (Mapping[str, type]): The columns in order, with the types that Parquet gives them:
        str, int, float or bool.
    """
    path = Path(path)
    check_format(path)
    suffix = suffix_of(path)
    if suffix == ".jsonl":
        write_jsonl(path, ({key: row[key] for key in columns if key in row} for row in rows))
    elif suffix == ".parquet":
        _write_parquet(path, iter(rows), columns)
    else:
        with _writing(path) as file:
            writer = csv.writer(file, delimiter="\t" if suffix == ".tsv" else ",")
            writer.writerow(map(guard_cell, columns))
            writer.writerows([_cell(row.get(key)) for key in columns] for row in rows)


def write_jsonl(path: StrPath, rows: Iterable[Mapping[str, Any]]) -> None:
    """Stream rows to a JSONL file, which appears when it is complete."""
    check_format(Path(path), [".jsonl"])
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with _writing(Path(path)) as file:
        file.writelines(encode(row) + "\n" for row in rows)


@contextmanager
def _writing(path: Path) -> Iterator[IO[str]]:
    with atomic_path(path) as draft, draft.open("wb") as raw:
        stream: Any = raw
        if path.suffix.lower() == ".gz":
            # With no name or time in the header, the same rows give the same bytes.
            stream = gzip.GzipFile("", "wb", compresslevel=6, fileobj=raw, mtime=0)
        with io.TextIOWrapper(stream, "utf-8", newline="") as file:
            yield file


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple):
        items = (str(item).replace(";", r"\;") for item in value)
        value = ";".join(f"{item} " if item.endswith("\\") else item for item in items)
    if isinstance(value, bool):
        return str(value).lower()
    return guard_cell(value) if isinstance(value, str) else value


def arrow_schema(columns: Mapping[str, type]) -> Any:
    """The Arrow schema for columns of str, int, float and bool."""
    types = {str: "string", int: "int64", float: "float64", bool: "bool"}
    fields = [(name, types[kind]) for name, kind in columns.items()]
    return import_extra("pyarrow", "parquet").schema(fields)


def _write_parquet(
    path: Path, rows: Iterator[Mapping[str, Any]], columns: Mapping[str, type]
) -> None:
    arrow = import_extra("pyarrow", "parquet")
    parquet = import_extra("pyarrow.parquet", "parquet")
    schema = arrow_schema(columns)
    with atomic_path(path) as draft, parquet.ParquetWriter(draft, schema) as writer:
        while group := list(islice(rows, _ROW_GROUP)):
            writer.write_table(arrow.Table.from_pylist(group, schema))
