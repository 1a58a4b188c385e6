"""The one reader of notes, for every format, with or without their labels."""

from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice

from spacy_wsd.errors import InputError, NoHeaderError
from spacy_wsd.formats.brat import read_brat
from spacy_wsd.formats.columns import DEFAULT_COLUMNS, Columns
from spacy_wsd.formats.files import StrPath, suffix_of
from spacy_wsd.formats.folders import NoteFile, NoteFiles
from spacy_wsd.formats.labels import (
    LABEL_COLUMNS,
    Labels,
    has_label,
    is_label_row,
    no_labels,
    placed,
    with_spans,
)
from spacy_wsd.formats.prodigy import is_answer
from spacy_wsd.formats.reader import JSON_SUFFIXES, TABLE_SUFFIXES
from spacy_wsd.formats.records import records_and_errors, with_answers
from spacy_wsd.formats.rows import OnError, Row, without_errors
from spacy_wsd.formats.sources import Note, NoteReader
from spacy_wsd.text.records import Record

Paths = StrPath | Iterable[StrPath]

# A file's first rows tell what it holds.
_ROWS_SAMPLED = 20


def read_notes(
    paths: Paths,
    *,
    labels: Paths = (),
    columns: Columns = DEFAULT_COLUMNS,
    on_error: OnError | None = None,
) -> Iterator[Record]:
    """Stream the notes in files and folders, with their labels, always in the same order.

    paths (StrPath | Iterable[StrPath]): JSONL, CSV, TSV, Parquet, Excel, text, `.spacy`, MSH or
        CASI files, or folders of them. A path that is wrong is refused before any note is read.
    labels (StrPath | Iterable[StrPath]): Files of labels, which name their notes by id or text.
    columns (Columns): Where a table holds the text, the id and the patient.
    on_error (Callable[[InputError], object] | None): Takes the error for each bad row or file,
        which is then skipped. By default the error is raised.
    YIELDS (Record): Each note. One with no id gets one from its file and row: `notes.csv:3`.
    """
    rows = _with_labels(NoteFiles(paths), NoteFiles(labels), columns)
    return without_errors(records_and_errors(rows), on_error)


def notes_as_they_are(
    files: NoteFiles, columns: Columns, others: Collection[str] | None = ()
) -> Iterator[Row | InputError]:
    """Yield each note of some files unchecked, and each error in its place. No label is joined.

    others (Collection[str] | None): The further columns that are needed. None is all.
    """
    with closing(NoteReader(files, columns, others)) as reader:
        in_json = (file for file in files if suffix_of(file.path) in JSON_SUFFIXES)
        answers = [file for file in in_json if is_answer(next(_rows(file, columns), None))]
        ordered = chain(answers, (file for file in files if file not in answers))
        yield from with_answers(chain.from_iterable(map(reader.notes, ordered)))


def no_notes(paths: Iterable[StrPath]) -> InputError:
    """The error for an input that would make an empty output, or a pipeline that learnt nothing."""
    return InputError(
        f"{', '.join(map(str, paths))}: found no note with any text, so nothing was written. Check "
        "that the export is complete, and which column holds the notes."
    )


def _with_labels(
    files: NoteFiles, given: NoteFiles, columns: Columns
) -> Iterator[Row | InputError]:
    """Labels are read first and held, so that the notes can stream past them."""
    kinds: dict[str, list[NoteFile]] = {"answers": [], "labels": [], "records": []}
    has_plain_notes = False
    for file in files:
        kind = _kind(file, columns)
        has_plain_notes |= kind is None
        kinds.get(kind or "", []).append(file)
    labels, held = Labels(), kinds["labels"] + kinds["records"] * has_plain_notes
    for file in held:
        yield from _hold(labels, file, columns)
    for root in given.roots:
        has_labels = False
        for file in NoteFiles(root):
            own = Columns(id=columns.id) if _has_id(file, columns) else DEFAULT_COLUMNS
            if _kind(file, own) == "answers":
                kinds["answers"].append(file)
                has_labels = True
            else:
                has_labels |= yield from _hold(labels, file, own)
        if not has_labels:
            yield no_labels(str(root))
    taken = {file.path for file in chain(kinds["answers"], held, given)}

    def notes() -> Iterator[Row | InputError]:
        with closing(NoteReader(files, columns, LABEL_COLUMNS)) as reader:
            yield from chain.from_iterable(map(reader.notes, kinds["answers"]))
            for file in (file for file in files if file.path not in taken):
                for row in reader.notes(file):
                    yield from _labelled(row, file, labels) if isinstance(row, Note) else [row]
        yield from labels.rest()

    yield from with_answers(notes())


def _rows(file: NoteFile, columns: Columns, announce: bool = False) -> Iterator[Row | InputError]:
    """The rows of a file that may hold labels, and so may lack a text."""
    reader = NoteReader([file], columns, LABEL_COLUMNS, announce=announce)
    rows = reader.rows(file, needs_text=suffix_of(file.path) not in JSON_SUFFIXES)
    for first in islice(rows, 1):
        if isinstance(first, NoHeaderError):
            yield from reader.rows(file, needs_text=False)
        else:
            yield from chain([first], rows)


def _has_id(file: NoteFile, columns: Columns) -> bool:
    """Whether a file of labels has the id column that was named for the notes."""
    first = next(_rows(file, Columns(id=columns.id)), None) if columns.id else None
    return isinstance(first, Note) and first.layout.id is not None


def _kind(file: NoteFile, columns: Columns) -> str | None:
    """Prodigy's "answers", rows of "labels", "records" with spans, or None for plain notes."""
    if (suffix := suffix_of(file.path)) not in (*TABLE_SUFFIXES, ".spacy"):
        return None
    for row in islice(_rows(file, columns), 1 if suffix == ".spacy" else _ROWS_SAMPLED):
        if is_answer(row):
            return "answers"
        if isinstance(row, Note) and is_label_row(row):
            return "labels"
        if isinstance(row, Note) and "spans" in row:
            return "records" if row.layout.text else "labels"
    return None


def _hold(labels: Labels, file: NoteFile, columns: Columns) -> Generator[InputError, None, bool]:
    """Add a file's rows to the labels. Yield its errors, and return whether it gave anything."""
    has_labels = False
    for number, row in enumerate(_rows(file, columns, announce=True), 1):
        try:
            if not isinstance(row, Note):
                raise row if isinstance(row, InputError) else no_labels(row.where)
            labels.add(_with_own_labels(row, file), f"{file.name}:{number}")
            has_labels |= has_label(row)
        except InputError as error:
            has_labels = True
            yield error
    return has_labels


def _labelled(note: Note, file: NoteFile, labels: Labels) -> Iterator[Row | InputError]:
    try:
        _with_own_labels(note, file)
        yield from labels.give_to(note) if labels else [note]
    except InputError as error:
        yield error


def _with_own_labels(note: Note, file: NoteFile) -> Note:
    """A note with the labels in its own row, or in brat's file beside it."""
    if note.is_whole_file and (beside := file.path.with_suffix(".ann")).is_file():
        if spans := read_brat(beside):
            note.update(spans=spans, partial=True)
    else:
        with_spans(note)
    if isinstance(note.get("spans"), list) and isinstance(note["text"], str) and note["text"]:
        note["spans"] = [placed(span, note["text"]) for span in note["spans"]]
    return note
