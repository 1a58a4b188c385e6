"""Write files that appear only when they are complete."""

import gzip
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

from spacy_wsd.errors import InputError
from spacy_wsd.formats.atomic import atomic_path
from spacy_wsd.formats.chunks import encode_rows, join_chunks, json_lines, merged_header
from spacy_wsd.formats.extras import import_extra
from spacy_wsd.formats.files import STANDARD, StrPath, suffix_of

_GROUP_SIZE = 1_000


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
    if (
        path == STANDARD
        or suffix_of(path) not in suffixes
        or path.name.lower().endswith(".parquet.gz")
    ):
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
    if (suffix := suffix_of(path)) == ".jsonl":
        return write_jsonl(path, ({key: row[key] for key in columns if key in row} for row in rows))
    header = merged_header(suffix, None, encode_rows(suffix, columns, []))
    values = ([row.get(key) for key in columns] for row in rows)
    with writing(path) as file:
        join_chunks(
            file, suffix, header, (encode_rows(suffix, columns, g) for g in _groups(values))
        )


def write_jsonl(path: StrPath, rows: Iterable[Mapping[str, Any]]) -> None:
    """Stream rows to a JSONL file, which appears when it is complete."""
    check_format(Path(path), [".jsonl"])
    with writing(Path(path)) as file:
        file.writelines(map(json_lines, _groups(rows)))


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that appears when it is complete, or standard output for `-`."""
    if path == STANDARD:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with atomic_path(path) as draft, create(draft) as file:
        yield file


@contextmanager
def create(path: Path) -> Iterator[Any]:
    """Open a file to write bytes, through gzip if its name ends in `.gz`."""
    with path.open("wb") as file:
        if path.suffix.lower() == ".gz":
            # With no name or time in the header, the same rows give the same bytes.
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as compressed:
                yield compressed
        else:
            yield file


def _groups(rows: Iterable[Any]) -> Iterator[list[Any]]:
    rest = iter(rows)
    return iter(lambda: list(islice(rest, _GROUP_SIZE)), [])
