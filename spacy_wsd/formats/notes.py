"""The one reader of notes, for every format."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from spacy_wsd.errors import InputError
from spacy_wsd.formats.casi import CASI_ROW, read_casi
from spacy_wsd.formats.files import (
    StrPath,
    open_bytes,
    open_text,
    read_lines,
    reading,
    suffix_of,
)
from spacy_wsd.formats.folders import TEXT_SUFFIXES, NoteFiles
from spacy_wsd.formats.grids import is_header
from spacy_wsd.formats.msh import read_msh
from spacy_wsd.formats.prodigy import is_answer
from spacy_wsd.formats.reader import JSON_SUFFIXES, rows_and_errors
from spacy_wsd.formats.records import doc_to_dict, records_and_errors
from spacy_wsd.formats.rows import OnError, Row, column_key, is_missing, without_errors
from spacy_wsd.text.records import MAX_NOTE_LENGTH, Record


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

    @property
    def id_keys(self) -> list[str]:
        """The keys that may hold the id, the likeliest first."""
        return [column_key(self.id)] if self.id else ["id", "note_id"]

    @property
    def patient_keys(self) -> list[str]:
        """The keys that may hold the patient, the likeliest first."""
        return [column_key(self.patient)] if self.patient else ["patient", "patient_id"]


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
    return without_errors(notes_and_errors(NoteFiles(paths), columns), on_error)


def notes_and_errors(files: NoteFiles, columns: Columns) -> Iterator[Record | InputError]:
    """Like `read_notes`, but yield the error for each bad row or file in its place."""
    return records_and_errors(
        row for path, name in _answers_first(files) for row in _read_file(path, name, columns)
    )


def _answers_first(files: NoteFiles) -> Iterator[tuple[Path, str]]:
    """Prodigy's answers must be known before their notes pass, to label them."""
    answers = {}
    for path, name in files:
        with suppress(InputError):  # it is reported when the file is read
            if suffix_of(path) in JSON_SUFFIXES and is_answer(next(rows_and_errors(path, ()), 0)):
                answers[path] = name
    yield from answers.items()
    yield from ((path, name) for path, name in files if path not in answers)


def _read_file(path: Path, name: str, columns: Columns) -> Iterator[Row | InputError]:
    """Yield a file's notes, each with an id, and its errors."""
    suffix = suffix_of(path)
    if suffix == ".arff":
        rows = read_msh(path)
    elif suffix == ".spacy":
        rows = _read_docbin(path)
    elif suffix in TEXT_SUFFIXES:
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
    text, ids, patients = column_key(columns.text), columns.id_keys, columns.patient_keys
    required = [text, *(column_key(name) for name in (columns.id, columns.patient) if name)]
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
