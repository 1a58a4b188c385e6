"""What a run does with each batch of notes, in whichever process."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add, countOf
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from spacy_wsd.batch.answers import ExpertAnswers
from spacy_wsd.errors import InputError, NotFittedError
from spacy_wsd.formats.chunks import Chunk, join_chunks, json_lines, merged_header
from spacy_wsd.formats.files import check_text
from spacy_wsd.formats.output import writing
from spacy_wsd.formats.records import as_record
from spacy_wsd.formats.rows import Row
from spacy_wsd.formats.sources import Note, as_note
from spacy_wsd.text import words
from spacy_wsd.text.records import Mention, Record

if TYPE_CHECKING:
    from spacy_wsd.pipeline.component import InformedWSD

# A batch is the unit of work of a process, and what a stopped run may have to do again.
_BATCH_NOTES = 2_000
_BATCH_CHARACTERS = 1_000_000

#: Gives all the chunks of an output, each time that it is called.
Chunks = Callable[[], Iterable[Chunk]]


class Task(NamedTuple):
    """A checked note, and as much of its row and its file as a job needs."""

    record: Record
    cells: dict[str, Any]
    text_column: str = ""
    file: str = ""


#: Notes, with an error in the place of each bad row.
Batch = Sequence[Task | InputError]


class Result(NamedTuple):
    """What came of a batch.

    size (int): The number of notes and bad rows in the batch.
    mentions, ok (int): The number of mentions, and of those with the status "ok".
    errors (list[str]): The message for each bad row.
    chunks (list[Chunk]): The batch's part of the output.
    """

    size: int
    mentions: int
    ok: int
    errors: list[str]
    chunks: list[Chunk]


@dataclass
class Job(ABC):
    """Turns notes into a part of an output. It is sent to each worker once.

    answers (ExpertAnswers | None): These overrule the component.
    suffix (str): Tells the output's format.
    """

    wsd: "InformedWSD"
    answers: ExpertAnswers | None
    suffix: str

    @property
    def others(self) -> Collection[str] | None:
        """The columns that it needs, besides a note's parts. None is all."""
        return ()

    def task(self, record: Record, note: Note) -> Task:
        """Take what is needed of a note, in the reading process, or refuse it."""
        return Task(record, {})

    def check_start(self, tasks: Sequence[Task]) -> None:  # noqa: B027
        """Refuse a run by its first notes."""

    @abstractmethod
    def encode(self, tasks: Sequence[Task], mentions: Sequence[list[Mention]]) -> list[Chunk]:
        """The output for some notes, given the mentions of each."""

    def write(self, output: Path, chunks: Chunks) -> None:
        """Write the whole output."""
        header = reduce(partial(merged_header, self.suffix), chunks(), None)
        with writing(output) as file:
            join_chunks(file, self.suffix, header, chunks())

    def mentions(self, tasks: Sequence[Task]) -> list[list[Mention]]:
        """The mentions of each note."""
        records = [task.record for task in tasks]
        mentions = list(self.wsd.disambiguate(records))
        return list(map(self.answers.overrule, records, mentions)) if self.answers else mentions

    def run(self, batch: Batch) -> Result:
        """Do a batch. A note that the component refuses costs no other note its output."""
        tasks = [item for item in batch if isinstance(item, Task)]
        try:
            mentions = self.mentions(tasks)
        except NotFittedError:
            raise
        except InputError as error:
            if len(batch) == 1:
                return Result(1, 0, 0, [str(error)], self.encode([], []))
            halves = self.run(batch[: len(batch) // 2]), self.run(batch[len(batch) // 2 :])
            return Result._make(map(add, *halves))
        statuses = [mention["status"] for found in mentions for mention in found]
        errors = [str(item) for item in batch if isinstance(item, InputError)]
        chunks = self.encode(tasks, mentions)
        return Result(len(batch), len(statuses), countOf(statuses, "ok"), errors, chunks)

    def checked(self, note: Row | InputError) -> Task | InputError:
        """A note's task, or what is wrong with the note."""
        if isinstance(note, InputError):
            return note
        try:
            task = self.task(as_record(note, note.where), as_note(note))
            for name, value in task.cells.items():
                check_text(name, f"{note.where}, a column's name")
                if isinstance(value, str):
                    check_text(value, f"{note.where}, `{name}`")
                elif isinstance(value, list | dict):
                    _check_nested(value, f"{note.where}, `{name}`")
        except InputError as error:
            return error
        return task


def batches(items: Iterable[Task | InputError]) -> Iterator[Batch]:
    """Group notes into batches of bounded size."""
    pairs = (("" if isinstance(item, InputError) else item.record["text"], item) for item in items)
    for _, batch in words.batches(pairs, max_items=_BATCH_NOTES, max_characters=_BATCH_CHARACTERS):
        yield batch


def _check_nested(value: Any, where: str) -> None:
    try:
        json_lines([value])
    except ValueError:
        raise InputError(f"{where}: the value is damaged, or nested too deeply.") from None
