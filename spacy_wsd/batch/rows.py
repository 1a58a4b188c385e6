"""Notes in, one row a mention out."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from spacy_wsd.errors import InputError, NotFittedError
from spacy_wsd.text import words
from spacy_wsd.text.records import Mention, Record

if TYPE_CHECKING:
    from spacy_wsd.pipeline.component import InformedWSD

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

# A batch is the unit of work of a process, and what a stopped run may have to do again.
_BATCH_NOTES = 2_000
_BATCH_CHARACTERS = 1_000_000

#: Notes, with an error in the place of each bad row.
Batch = Sequence[Record | InputError]


class Result(NamedTuple):
    """What came of a batch.

    size (int): The number of notes and bad rows in the batch.
    rows (list[Sequence[Any]]): The values of `MENTION_COLUMNS` for each mention.
    errors (list[str]): The message for each bad row.
    """

    size: int
    rows: list[Sequence[Any]]
    errors: list[str]


def batches(items: Iterable[Record | InputError]) -> Iterator[Batch]:
    """Group notes into batches of bounded size."""
    pairs = (("" if isinstance(item, InputError) else item["text"], item) for item in items)
    for _, batch in words.batches(pairs, max_items=_BATCH_NOTES, max_characters=_BATCH_CHARACTERS):
        yield batch


def run_batch(wsd: "InformedWSD", batch: Batch) -> Result:
    """Disambiguate a batch. A note that the component refuses costs no other note its rows."""
    records = [item for item in batch if not isinstance(item, InputError)]
    try:
        rows = [
            _row(record, mention)
            for record, mentions in zip(records, wsd.disambiguate(records), strict=True)
            for mention in mentions
        ]
    except NotFittedError:
        raise
    except InputError as error:
        if len(batch) == 1:
            return Result(1, [], [str(error)])
        middle = len(batch) // 2
        first, second = run_batch(wsd, batch[:middle]), run_batch(wsd, batch[middle:])
        return Result(len(batch), first.rows + second.rows, first.errors + second.errors)
    return Result(len(batch), rows, [str(item) for item in batch if isinstance(item, InputError)])


def _row(record: Record, mention: Mention) -> Sequence[Any]:
    return (
        record.get("id"),
        mention["start"],
        mention["end"],
        mention["text"],
        mention["term"],
        mention["sense"],
        mention["kb_id"] or None,
        max(mention["scores"].values(), default=None),
        mention["status"],
    )
