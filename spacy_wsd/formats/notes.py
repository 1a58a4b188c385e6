"""The one reader of notes, for every format."""

import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from spacy_wsd.errors import InputError
from spacy_wsd.formats.casi import CASI_ROW, read_casi
from spacy_wsd.formats.files import (
    StrPath,
    logger,
    open_bytes,
    open_text,
    read_lines,
    reading,
    suffix_of,
)
from spacy_wsd.formats.grids import is_header
from spacy_wsd.formats.msh import read_msh
from spacy_wsd.formats.prodigy import is_answer
from spacy_wsd.formats.reader import TABLE_SUFFIXES, rows_and_errors
from spacy_wsd.formats.records import doc_to_dict, records_and_errors
from spacy_wsd.formats.rows import OnError, Row, column_key, is_missing, without_errors
from spacy_wsd.text.records import MAX_NOTE_LENGTH, Record

_TEXT_SUFFIXES = (".txt", ".text")
_SUFFIXES = (*TABLE_SUFFIXES, *_TEXT_SUFFIXES, ".spacy", ".arff")


@dataclass(frozen=True)
class Columns:
    """The columns, or JSON keys, that hold a note's parts. Letter case does not matter.

    text (str): The note.
    id (str | None): Its id. By default `id` or `note_id`, if there is one.
    patient (str | None): Its patient. By default `patient` or `patient_id`, if there is one.
    """

    text: str = "text"
    id: str | None = None
    patient: str | None = None


DEFAULT_COLUMNS = Columns()


def read_notes(
    paths: StrPath | Iterable[StrPath],
    *,
    columns: Columns = DEFAULT_COLUMNS,
    on_error: OnError | None = None,
) -> Iterator[Record]:
    """Stream the notes in files and folders, always in the same order.

    paths (StrPath | Iterable[StrPath]): JSONL, CSV, TSV, Parquet, Excel, text, `.spacy`, MSH or
        CASI files, or folders of them. A path that is wrong is refused before any note is read.
    columns (Columns): Where a table holds the text, the id and the patient.
    on_error (Callable[[InputError], object] | None): Takes the error for each bad row or file,
        which is then skipped. By default the error is raised.
    YIELDS (Record): Each note. One with no id gets one from its file and row: `notes.csv:3`.
    """
    rows = (row for path, name in note_files(paths) for row in _read_file(path, name, columns))
    return without_errors(records_and_errors(rows), on_error)


def note_files(paths: StrPath | Iterable[StrPath]) -> list[tuple[Path, str]]:
    """The files that `read_notes` reads, each with the name that goes into its notes' ids."""
    given = [Path(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    roots: dict[Path, Path] = {}
    for path in given:
        with reading(path):
            roots.setdefault(path.resolve(strict=True), path)
    names = Counter(root.name for root in roots.values())
    files = []
    for root in roots.values():
        if root.is_dir():
            base = root if len(roots) == 1 else root.parent if names[root.name] == 1 else None
            files += [(p, (p.relative_to(base) if base else p).as_posix()) for p in _folder(root)]
        elif suffix_of(root) in _SUFFIXES:
            files.append((root, root.name if names[root.name] == 1 else root.as_posix()))
        else:
            raise InputError(
                f"{root}: cannot tell the format from the name. Notes are read from files that "
                f"end in {', '.join(_SUFFIXES)}, with or without .gz, and from folders of them."
            )
    return files


def _folder(folder: Path) -> list[Path]:
    """The files of notes in a folder and below it."""
    paths = list(_walk(folder, set()))
    # MSH WSD comes with lists of its terms and senses, which are not notes.
    if msh := [path for path in paths if suffix_of(path) == ".arff"]:
        return msh
    notes = [path for path in paths if suffix_of(path) in _SUFFIXES]
    if not notes:
        raise InputError(f"{folder}: the folder has no file that ends in {', '.join(_SUFFIXES)}.")
    if others := {suffix_of(path) or "no suffix" for path in paths}.difference(_SUFFIXES):
        count, kinds = len(paths) - len(notes), ", ".join(sorted(others)[:5])
        logger.warning("%s: left out %d files of other kinds (%s).", folder, count, kinds)
    return notes


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Yield files in order, but for hidden ones and those that Office and Spark leave behind."""
    seen.add(folder.resolve())
    with reading(folder):
        names = sorted(path.name for path in folder.iterdir())
    for name in names:
        path = folder / name
        if name.startswith((".", "~$")) or name in ("_SUCCESS", "__MACOSX"):
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in seen:
            yield from _walk(path, seen)


def _read_file(path: Path, name: str, columns: Columns) -> Iterator[Row | InputError]:
    """Yield a file's notes, each with an id, and its errors."""
    suffix = suffix_of(path)
    if suffix == ".arff":
        rows = read_msh(path)
    elif suffix == ".spacy":
        rows = _read_docbin(path)
    elif suffix in _TEXT_SUFFIXES:
        rows = _read_text(path, name, columns)
    else:
        rows = _read_table(path, columns)
    try:
        for number, row in enumerate(rows, 1):
            if isinstance(row, Row) and _is_empty(row.get("id")) and not is_answer(row):
                row["id"] = f"{name}:{number}"
            yield row
    except InputError as error:
        yield error


def _read_table(path: Path, columns: Columns) -> Iterator[Row | InputError]:
    text = column_key(columns.text)
    ids = [column_key(columns.id)] if columns.id else ["id", "note_id"]
    patients = [column_key(columns.patient)] if columns.patient else ["patient", "patient_id"]
    required = [column_key(name) for name in (columns.text, columns.id, columns.patient) if name]
    wanted = [text, *ids, *patients, "spans"]
    for row in rows_and_errors(path, required, wanted=wanted, exact=True):
        if isinstance(row, InputError) or is_answer(row):
            yield row
        elif missing := [key for key in required if key not in row]:
            yield InputError(
                f"{row.where}: the row has no `{missing[0]}`. Check that the row is whole, and "
                "that the column is named rightly."
            )
        else:
            note = {
                "text": row[text],
                "id": next((row[key] for key in ids if key in row), None),
                "patient": next((row[key] for key in patients if key in row), None),
                "spans": None if _is_empty(row.get("spans")) else row["spans"],
            }
            yield Row(note, row.where)


def _read_text(path: Path, name: str, columns: Columns) -> Iterator[Row | InputError]:
    """A text file is one note, unless its first line shows it to be CASI or a table."""
    with open_text(path) as file:
        first = file.readline(MAX_NOTE_LENGTH + 1)
        if CASI_ROW.match(first):
            yield from read_casi(chain([first], read_lines(file, path)), path)
        elif any(
            sep in first and is_header(first.split(sep), [column_key(columns.text)])
            for sep in "\t|"
        ):
            yield from _read_table(path, columns)
        elif "\0" in first:
            yield InputError(f"{path}: this is not a text file. Save it as plain text, in UTF-8.")
        else:
            yield Row({"id": name, "text": first + file.read(MAX_NOTE_LENGTH + 1)}, str(path))


def _read_docbin(path: Path) -> Iterator[Row | InputError]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    with reading(path), open_bytes(path) as file:
        try:
            docs = DocBin(store_user_data=True).from_bytes(file.read())
        except (ValueError, KeyError, TypeError, zlib.error):
            raise InputError(f"{path}: not a spaCy DocBin, or a damaged one.") from None
    for number, doc in enumerate(docs.get_docs(Vocab()), 1):
        yield Row(doc_to_dict(doc), f"{path}, doc {number}")


def _is_empty(value: object) -> bool:
    return not value.strip() if isinstance(value, str) else is_missing(value)
