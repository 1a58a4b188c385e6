"""Notes in, the same notes out with their terms spelt out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path, PurePosixPath
from typing import IO, Any

from spacy_wsd.batch.jobs import Chunks, Job, Task
from spacy_wsd.errors import InputError
from spacy_wsd.formats.atomic import atomic_path, check_file, check_folder
from spacy_wsd.formats.chunks import (
    SEPARATORS,
    Chunk,
    Types,
    encode_rows,
    join_chunks,
    json_lines,
    merged_header,
)
from spacy_wsd.formats.extras import import_extra
from spacy_wsd.formats.files import STANDARD, suffix_of
from spacy_wsd.formats.folders import TEXT_SUFFIXES, NoteFiles
from spacy_wsd.formats.output import check_format, create, writing
from spacy_wsd.formats.rows import column_key, unguard_cell
from spacy_wsd.formats.sources import Note
from spacy_wsd.pipeline.expand import Change, find_changes, with_changes
from spacy_wsd.pipeline.render import PAGE_START, note_as_html
from spacy_wsd.text.records import Mention, Record

#: The column that gives each change's offsets in both texts, in JSONL and Parquet.
CHANGES = "wsd_changes"

#: In the place of a suffix: each input file gets an output file.
FOLDER = "/"

_TABLES = (*SEPARATORS, ".jsonl", ".parquet")
_BETWEEN_NOTES = b"\n\n"

_Notes = Sequence[tuple[Task, list[Mention]]]


def output_format(output: Path, files: NoteFiles) -> str:
    """The suffix of an output's format, or FOLDER. An output that cannot be is refused."""
    first, *others = files.roots
    if output == STANDARD:
        suffix = ".jsonl" if others or first.is_dir() else suffix_of(first)
        return suffix if suffix in (*SEPARATORS, *TEXT_SUFFIXES) else ".jsonl"
    if output.is_dir() or (not output.suffix and (others or first.is_dir())):
        _check_replaceable(output, files)
        return FOLDER
    check_format(output, (*_TABLES, ".txt", ".html"))
    check_file(output)
    return suffix_of(output)


@dataclass
class ExpandedNotes(Job):
    """Each note's row, with its text expanded.

    replace (bool): Write each sense in the place of its term.
    types (Types): The Arrow types of the notes' columns, by key, where they are known.
    """

    replace: bool = False
    types: Types = field(default_factory=dict)

    @property
    def others(self) -> None:
        return None

    def task(self, record: Record, note: Note) -> Task:
        record.pop("spans", None)  # all mentions are expanded, and not only the labelled ones
        moved = {name for name in note.row.header if f"{name}=" in note.file}
        cells: dict[str, Any] = {}
        text_column = "text"
        for name, value in note.row.cells().items():
            if (key := column_key(name)) == note.layout.text:
                text_column, cells[name] = name, None
            elif key == "spans":  # whose offsets are not those of the new text
                cells["original_spans"] = value
            elif not (self.suffix == FOLDER and name in moved):
                cells[name] = record.get("id") if note.is_plain and key == "id" else value
        file = _output_name(note.file, note.is_whole_file) if self.suffix == FOLDER else ""
        return Task(record, cells, text_column, file)

    def encode(self, tasks: Sequence[Task], mentions: Sequence[list[Mention]]) -> list[Chunk]:
        by_file = groupby(zip(tasks, mentions, strict=True), lambda note: note[0].file)
        return [
            self._chunk(self._suffix(file), [*notes])._replace(file=file) for file, notes in by_file
        ]

    def write(self, output: Path, chunks: Chunks) -> None:
        headers: dict[str, Any] = {}
        for chunk in chunks():
            if (suffix := self._suffix(chunk.file)) in _TABLES:
                headers[chunk.file] = merged_header(suffix, headers.get(chunk.file), chunk)
        if self.suffix != FOLDER:
            with writing(output) as file:
                return _join(file, self.suffix, headers.get(""), chunks())
        with atomic_path(output, folder=True) as folder:
            for name, own in groupby(chunks(), attrgetter("file")):
                (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
                if path.exists():
                    raise InputError(f"Two inputs would be written to {output / name}. Rename one.")
                with create(path) as file:
                    _join(file, self._suffix(name), headers.get(name), own)

    def stream(self, chunks: Iterator[Chunk]) -> None:
        """Write to standard output as the chunks come."""
        for first in chunks:
            header = merged_header(self.suffix, None, first)
            with writing(STANDARD) as file:
                _join(file, self.suffix, header, chain([first], chunks))

    def _suffix(self, file: str) -> str:
        return suffix_of(Path(file)) if file else self.suffix

    def _chunk(self, suffix: str, notes: _Notes) -> Chunk:
        if suffix == ".html":
            parts = [note_as_html(t.record.get("id", ""), t.record["text"], m) for t, m in notes]
            return Chunk((), "".join(parts).encode())
        rows = []
        for task, mentions in notes:
            text, row = task.record["text"], dict(task.cells)
            earlier = row.pop(CHANGES, None)  # which shows that the note is expanded already
            changes = [] if earlier else find_changes(text, mentions, replace=self.replace)
            row[task.text_column] = with_changes(text, changes)
            if suffix in (".jsonl", ".parquet"):
                row[CHANGES] = earlier or list(_described(changes))
            rows.append(row)
        if suffix in TEXT_SUFFIXES:
            texts = (row[task.text_column] for row, (task, _) in zip(rows, notes, strict=True))
            return Chunk((), _BETWEEN_NOTES.join(map(str.encode, texts)))
        if suffix == ".jsonl":
            return Chunk((), json_lines(rows))
        names = dict.fromkeys(chain.from_iterable(rows))
        values = [list(map(row.get, names)) for row in rows]
        if suffix in SEPARATORS:  # an apostrophe that guards a cell already is not doubled
            values = [[unguard_cell(v) if type(v) is str else v for v in row] for row in values]
            return encode_rows(suffix, names, values)
        return encode_rows(suffix, {n: self._arrow_types.get(column_key(n)) for n in names}, values)

    @cached_property
    def _arrow_types(self) -> Types:
        arrow = import_extra("pyarrow", "parquet")
        offsets = [(name, arrow.int64()) for name in ("start", "end", "new_start", "new_end")]
        change = arrow.struct([*offsets, ("term", arrow.string()), ("sense", arrow.string())])
        return {**self.types, CHANGES: arrow.list_(change)}


def _described(changes: Iterable[Change]) -> Iterator[dict[str, Any]]:
    shift = 0
    for start, end, text, mention in changes:
        yield {
            "start": start,
            "end": end,
            "new_start": start + shift,
            "new_end": start + shift + len(text),
            "term": mention["term"],
            "sense": mention["sense"],
        }
        shift += len(text) - (end - start)


def _join(file: IO[bytes], suffix: str, header: Any, chunks: Iterable[Chunk]) -> None:
    if suffix in _TABLES:
        return join_chunks(file, suffix, header, chunks)
    file.write(PAGE_START.encode() * (suffix == ".html"))
    for number, chunk in enumerate(chunks):
        file.write(_BETWEEN_NOTES * (number > 0 and suffix != ".html") + chunk.data)


def _output_name(name: str, is_whole_file: bool) -> str:
    """An input's place in the output folder. A format that cannot be written becomes JSONL."""
    parts = [part.strip(":") for part in PurePosixPath(name).parts if part not in ("/", "..")]
    is_kept = is_whole_file or suffix_of(Path(name)) in _TABLES
    return "/".join(parts) + ("" if is_kept else ".jsonl")


def _check_replaceable(folder: Path, files: NoteFiles) -> None:
    check_folder(folder)
    if not folder.exists():
        return
    ours = {_output_name(file.name, is_whole) for file in files for is_whole in (True, False)}
    for path in folder.rglob("*"):
        if not path.is_dir() and path.relative_to(folder).as_posix() not in ours:
            raise InputError(
                f"{folder} holds {path.name!r}, which this run would not write, so it would be "
                "lost. Give a new folder, or move that out of this one."
            )
