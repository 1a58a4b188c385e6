"""Read the notes in files of every format, each with the row that it came from."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from spacy_wsd.errors import InputError, NoHeaderError
from spacy_wsd.formats.casi import CASI_ROW, read_casi
from spacy_wsd.formats.columns import USUAL_NAMES, Columns, Layout
from spacy_wsd.formats.files import (
    check_text,
    logger,
    open_bytes,
    open_text,
    read_lines,
    reading,
    suffix_of,
)
from spacy_wsd.formats.folders import TEXT_SUFFIXES, NoteFile
from spacy_wsd.formats.grids import is_header
from spacy_wsd.formats.label_studio import flatten_task, is_task
from spacy_wsd.formats.msh import read_msh
from spacy_wsd.formats.pieces import Pieces, join_pieces
from spacy_wsd.formats.prodigy import is_answer
from spacy_wsd.formats.reader import rows_and_errors
from spacy_wsd.formats.records import doc_to_dict
from spacy_wsd.formats.rows import Row, as_integer, as_name, column_key, is_blank
from spacy_wsd.text.records import MAX_NOTE_LENGTH

_IDS_REMEMBERED = 100_000


class Note(Row):
    """A note that is not checked yet.

    row (Row): The row that it came from, with its other columns.
    layout (Layout): Which of them hold its parts.
    file (str): The name of its file.
    """

    __slots__ = ("file", "layout", "row")

    def __init__(self, row: Row, layout: Layout, file: str = "") -> None:
        text, id, patient, _ = layout
        parts = {"text": text and row[text], "id": id and row[id]}
        super().__init__(parts, row.where)
        if patient:
            self["patient"] = row[patient]
        if "spans" in row and not is_blank(row["spans"]):
            self.update(spans=row["spans"], partial=row.get("partial"))
        self.row, self.layout, self.file = row, layout, file

    @property
    def is_plain(self) -> bool:
        """Whether it is from a format that has no columns."""
        return self.layout is _PLAIN

    @property
    def is_whole_file(self) -> bool:
        """Whether it is a text file."""
        return self.is_plain and self.row["id"] == self.file


#: The layout of the formats that have no columns of their own.
_PLAIN = Layout("text", "id", "patient", None)


def as_note(row: Row, file: str = "") -> Note:
    """The note of a record, which has no other columns."""
    if isinstance(row, Note):
        return row
    header = ["id", *(key for key, value in row.items() if key != "id" and value is not None)]
    return Note(Row({"id": None, "patient": None} | row, row.where, header), _PLAIN, file)


def table_notes(rows: Sequence[Row], columns: Columns) -> Iterator[Note | InputError]:
    """The notes of a table that is in memory. One with no id gets the index of its row."""
    notes = [_note_of(row, columns.layout(row, row.where), columns) for row in rows]
    pieces = defaultdict(list)
    for note_id, line, text in _pieces_of(notes):
        pieces[note_id].append((line, text))
    for index, note in enumerate(notes):
        if isinstance(note, Note) and is_blank(note["id"]):
            note["id"] = index
        elif isinstance(note, Note) and note.layout.line:
            yield from _joined(note, lambda note_id: pieces.pop(note_id, []))
            continue
        yield note


class NoteReader:
    """Reads files, one after another, and says which columns it took.

    files (Iterable[NoteFile]): All that will be read, since a note's lines may be in any of them.
    others (Collection[str] | None): The further columns that are needed. None is all.
    announce (bool): Log each new choice of columns.
    """

    def __init__(
        self,
        files: Iterable[NoteFile],
        columns: Columns,
        others: Collection[str] | None = (),
        *,
        announce: bool = True,
    ) -> None:
        self._files, self._columns = files, columns
        usual = chain.from_iterable(map(columns.names, USUAL_NAMES))
        self._wanted = None if others is None else [*usual, "spans", "partial", *others]
        self._announces = announce
        self._layouts: set[Layout] = set()
        self._ids: set[Any] | None = set()
        self._stack = ExitStack()

    def close(self) -> None:
        self._stack.close()

    def notes(self, file: NoteFile) -> Iterator[Row | InputError]:
        """Yield a file's notes, each with an id; its answers from Prodigy; and its errors."""
        for number, row in enumerate(self.rows(file), 1):
            if isinstance(row, Note):
                if is_blank(row["id"]):
                    row["id"] = f"{file.name}:{number}"
                elif row.layout.line:
                    yield from map(self._check_unique, _joined(row, self._pieces.take))
                    continue
                else:
                    self._check_unique(row)
            yield row

    def rows(self, file: NoteFile, needs_text: bool = True) -> Iterator[Row | InputError]:
        """Like `notes`, but a `Note` for each row as it is."""
        suffix = suffix_of(file.path)
        try:
            if suffix == ".arff":
                yield from _plain(read_msh(file.path), file)
            elif suffix == ".spacy":
                yield from _plain(_read_docbin(file.path), file)
            elif suffix in TEXT_SUFFIXES:
                yield from self._read_text(file, needs_text)
            else:
                yield from self._read_table(file, needs_text)
        except InputError as error:
            yield error

    def _read_table(self, file: NoteFile, needs_text: bool) -> Iterator[Row | InputError]:
        required = self._columns.required if needs_text else [self._columns.names("id")]
        moved = {column_key(name): value for name, value in file.partitions.items()}
        in_file = [names for names in required if not is_header(moved, [names])]
        try:
            for row in rows_and_errors(file.path, in_file, wanted=self._wanted, exact=True):
                if isinstance(row, InputError) or is_answer(row):
                    yield row
                    continue
                if is_task(row):
                    row = flatten_task(row)
                if moved:
                    row = Row(moved | row, row.where, (*row.header, *file.partitions))
                layout = self._columns.layout(row, str(file.path))
                note = _note_of(row, layout, self._columns if needs_text else None, file.name)
                if self._announces and layout not in self._layouts and isinstance(note, Note):
                    self._announce(layout, row, file.path)
                yield note
        except NoHeaderError as error:
            hint = " Name the notes' column with --text-column." * (self._columns == Columns())
            raise NoHeaderError(f"{error}{hint * needs_text}") from None

    def _read_text(self, file: NoteFile, needs_text: bool) -> Iterator[Row | InputError]:
        """A text file is one note, unless its first line shows it to be CASI or a table."""
        path, required = file.path, [self._columns.names("text" if needs_text else "id")]
        with open_text(path) as stream:
            first = stream.readline(MAX_NOTE_LENGTH + 1)
            if CASI_ROW.match(first):
                yield from _plain(read_casi(chain([first], read_lines(stream, path)), path), file)
            elif any(sep in first and is_header(first.split(sep), required) for sep in "\t|"):
                yield from self._read_table(file, needs_text)
            elif "\0" in first:
                raise InputError(f"{path}: this is not a text file. Save it as plain text.")
            else:
                note = {"id": file.name, "text": first + stream.read(MAX_NOTE_LENGTH + 1)}
                yield from _plain([Row(note, str(path))], file)

    def _announce(self, layout: Layout, row: Row, path: Path) -> None:
        self._layouts.add(layout)
        names = {column_key(name): name for name in row.header}
        parts = zip(Layout._fields, layout, strict=True)
        taken = [f"{part} `{names.get(key, key)}`" for part, key in parts if key]
        lacking = "; no patient" * (layout.patient is None and layout.text is not None)
        logger.info("%s: columns taken: %s%s.", path, ", ".join(taken), lacking)

    def _check_unique(self, note: Note | InputError) -> Note | InputError:
        """Pieces of a note lie near each other, so remembering the latest ids is enough."""
        if self._ids is None or not isinstance(note, Note) or note.is_plain or "spans" in note:
            return note
        if (note_id := str(note["id"])) in self._ids:
            logger.warning(
                "%s: an earlier row has this id too. Each row is read as a note of its own. If "
                "they are pieces of one, number them in a column `line`; if not, name a unique "
                "column with --id-column.",
                note.where,
            )
            self._ids = None
        elif len(self._ids) < _IDS_REMEMBERED:
            self._ids.add(note_id)
        else:
            self._ids = {note_id}
        return note

    @cached_property
    def _pieces(self) -> Pieces:
        rows = chain.from_iterable(map(self.rows, self._files))
        return self._stack.enter_context(closing(Pieces(_pieces_of(rows))))


def _joined(
    note: Note, take: Callable[[str], list[tuple[int, str]]]
) -> Iterator[Note | InputError]:
    """Yield the whole note at the first of its rows."""
    try:
        if (piece := _piece(note)) is None:
            yield note
        elif pieces := take(piece[0]):
            # Beside a bare `id`, a lone row's `line` may count something else.
            if len(pieces) > 1 or note.layout.id != "id":
                note["text"] = note.row[note.layout.text or ""] = join_pieces(pieces, note.where)
                line = note.layout.line or ""
                note.row[line] = type(note.row[line])(min(pieces)[0])
            yield note
    except InputError as error:
        yield error


def _pieces_of(rows: Iterable[Row | InputError]) -> Iterator[tuple[str, int, str]]:
    for row in rows:
        if isinstance(row, Note) and row.layout.line and not is_blank(row["id"]):
            with suppress(InputError):  # it is reported when its row is read again
                yield from filter(None, [_piece(row)])


def _piece(note: Note) -> tuple[str, int, str] | None:
    """A row's note id, line number and text; or None if the row is no piece of a note."""
    line, text = note.row[note.layout.line or ""], note["text"]
    if (number := as_integer(line)) is None or not 0 <= number < 2**31:
        return None
    if not (isinstance(text, str) or is_blank(text)):
        return None
    text = check_text(text, note.where) if isinstance(text, str) else ""
    return as_name(note["id"], "id", note.where), number, text


def _note_of(row: Row, layout: Layout, needed: Columns | None, file: str = "") -> Note | InputError:
    """A row's note, unless the row lacks its text or a column that was named."""
    if needed and (layout.text is None or needed.id or needed.patient):
        for names in needed.required:
            if not is_header(row, [names]):
                return InputError(
                    f"{row.where}: the row has no `{column_key(names[0])}`. Check that the row is "
                    "whole, and that the column is named rightly."
                )
    return Note(row, layout, file)


def _plain(rows: Iterable[Row | InputError], file: NoteFile) -> Iterator[Note | InputError]:
    return (as_note(row, file.name) if isinstance(row, Row) else row for row in rows)


def _read_docbin(path: Path) -> Iterator[Row]:
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    with reading(path), open_bytes(path) as file:
        try:
            docs = DocBin(store_user_data=True).from_bytes(file.read())
        except (ValueError, KeyError, TypeError, zlib.error):
            raise InputError(f"{path}: not a spaCy DocBin, or a damaged one.") from None
    for number, doc in enumerate(docs.get_docs(Vocab()), 1):
        yield Row(doc_to_dict(doc), f"{path}, doc {number}")
