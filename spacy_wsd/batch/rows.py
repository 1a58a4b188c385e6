"""Notes in, one row a mention out."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from spacy_wsd.batch.answers import is_experts
from spacy_wsd.batch.jobs import Job, Task, batches
from spacy_wsd.errors import InputError
from spacy_wsd.formats.chunks import Chunk, Types, encode_rows
from spacy_wsd.formats.rows import Row, column_key, without_errors
from spacy_wsd.formats.sources import Note
from spacy_wsd.prediction.explanation import explain
from spacy_wsd.text.finder import Found
from spacy_wsd.text.records import Mention, Record, snippet
from spacy_wsd.text.words import Words

#: The columns of the output, and their types.
MENTION_COLUMNS: dict[str, type] = {
    "note_id": str,
    "start": int,
    "end": int,
    "text": str,
    "term": str,
    "sense": str,
    "kb_id": str,
    "probability": float,
    "status": str,
}

#: The further columns that `details` gives.
DETAIL_COLUMNS: dict[str, type] = {
    "snippet": str,
    "first_sense": str,
    "second_sense": str,
    "second_probability": float,
    "reason": str,
}

# Explaining a mention reads its whole text, so a long note is explained a stretch at a time.
_STRETCH = 20_000


@dataclass
class MentionRows(Job):
    """One row a mention.

    keep (Sequence[str]): Columns of the notes to repeat in each row. "patient" is the patient's.
    details (bool): Add `DETAIL_COLUMNS`.
    types (Types): The Arrow types of the notes' columns, by key, where they are known.
    """

    keep: Sequence[str] = ()
    details: bool = False
    types: Types = field(default_factory=dict)

    def __post_init__(self) -> None:
        names = [self.keep] if isinstance(self.keep, str) else self.keep
        self.keep = list({column_key(name): name for name in names}.values())

    @property
    def others(self) -> Collection[str]:
        return self.keep

    @cached_property
    def columns(self) -> dict[str, Any]:
        """The output's columns. A kept one whose name is taken gets `input_` before it."""
        columns: dict[str, Any] = MENTION_COLUMNS | (DETAIL_COLUMNS if self.details else {})
        if self.answers:
            columns["decided_by"] = str
        for name in self.keep:
            kind = self.types.get(column_key(name))
            while column_key(name) in map(column_key, columns):
                name = f"input_{name}"
            columns[name] = kind
        return columns

    def task(self, record: Record, note: Note) -> Task:
        row = {"patient": note["patient"], **note.row} if "patient" in note else note.row
        return Task(
            record, {name: row[key] for name in self.keep if (key := column_key(name)) in row}
        )

    def check_start(self, tasks: Sequence[Task]) -> None:
        for name in self.keep if tasks else ():
            if not any(name in task.cells for task in tasks):
                raise InputError(f"The notes have no column `{name}` to keep. Check its name.")

    def encode(self, tasks: Sequence[Task], mentions: Sequence[list[Mention]]) -> list[Chunk]:
        return [encode_rows(self.suffix, self.columns, self.rows(tasks, mentions))]

    def rows(self, tasks: Sequence[Task], mentions: Sequence[list[Mention]]) -> list[tuple]:
        """The values of `columns` for each mention."""
        all_rows: list[tuple] = []
        for task, found in zip(tasks, mentions, strict=True):
            note_id = task.record.get("id")
            rows: list[tuple] = [
                (
                    note_id,
                    m["start"],
                    m["end"],
                    m["text"],
                    m["term"],
                    m["sense"],
                    m["kb_id"] or None,
                    max(m["scores"].values()) if m["scores"] else None,
                    m["status"],
                )
                for m in found
            ]
            if self.details:
                rows = list(map(tuple.__add__, rows, self._details(task.record["text"], found)))
            if self.answers:
                deciders = [("expert" if is_experts(m) else "pipeline",) for m in found]
                rows = list(map(tuple.__add__, rows, deciders))
            kept = tuple(map(task.cells.get, self.keep))
            all_rows += [row + kept for row in rows] if kept else rows
        return all_rows

    def rows_of(self, notes: Iterable[Row | InputError]) -> Iterator[list[tuple]]:
        """Yield the rows of each batch of some notes, and raise an InputError at a bad one."""
        for number, batch in enumerate(batches(map(self.checked, notes))):
            tasks = list(without_errors(batch, None))
            if number == 0:
                self.check_start(tasks)
            yield self.rows(tasks, self.mentions(tasks))

    def _details(self, text: str, mentions: list[Mention]) -> Iterator[tuple]:
        for mention, reason in zip(mentions, self._reasons(text, mentions), strict=True):
            ranked = sorted(mention["scores"].items(), key=lambda score: -score[1])
            (first, _), second, *_ = [*ranked, (None, None), (None, None)]
            yield snippet(text, mention["start"], mention["end"]), first, *second, reason

    def _reasons(self, text: str, mentions: list[Mention]) -> Iterator[str | None]:
        """The strongest reason for each mention's first sense. One sense alone needs none."""
        model, shift = self.wsd.fitted_model(), None
        for mention in mentions:
            if len(mention["scores"]) < 2 or is_experts(mention):
                yield None
                continue
            if shift != (left := max(mention["start"] // _STRETCH - 1, 0) * _STRETCH):
                shift, texts = left, [text[left : max(left + 3 * _STRETCH, mention["end"])]]
                words, docs = Words(texts), self.wsd.private_pipeline.doc_source(texts)
            found = Found(0, mention["start"] - left, mention["end"] - left, mention["term"])
            reasons = (each for each in explain(model, words, found, docs) if each["weight"] > 0)
            yield next((f"{r['kind']}: {r['text']}".removesuffix(": ") for r in reasons), None)
