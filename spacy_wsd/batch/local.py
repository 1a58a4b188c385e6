"""Apply a pipeline to files of notes on one machine, in a run that can stop and resume."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path

from spacy_wsd.batch.checkpoint import fingerprint, open_checkpoint
from spacy_wsd.batch.rows import MENTION_COLUMNS, Result, batches
from spacy_wsd.batch.workers import run_batches
from spacy_wsd.errors import InputError
from spacy_wsd.formats.atomic import check_file
from spacy_wsd.formats.files import StrPath, logger
from spacy_wsd.formats.folders import NoteFiles, walk
from spacy_wsd.formats.notes import DEFAULT_COLUMNS, Columns, notes_and_errors
from spacy_wsd.formats.output import check_apart, check_format, write_table
from spacy_wsd.formats.rows import OnError
from spacy_wsd.pipeline.loading import load_pipeline
from spacy_wsd.text.records import Record

#: The most worker processes. One reader cannot keep more than this busy.
MAX_PROCESSES = 128

# A run whose first rows are all bad has the wrong file or column, and is not worth a night.
_BAD_START = 1_000


@dataclass
class Summary:
    """The counts of a run, including any earlier part that it resumed.

    notes (int): Notes disambiguated.
    mentions (int): Rows of the output.
    ok (int): Those of them with the status "ok".
    bad_rows (int): Rows or files of the input that were skipped.
    resumed (int): Notes and bad rows that were done before this run began.
    """

    notes: int = 0
    mentions: int = 0
    ok: int = 0
    bad_rows: int = 0
    resumed: int = 0


def apply(
    pipeline: StrPath,
    notes: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    columns: Columns = DEFAULT_COLUMNS,
    n_process: int = 1,
    on_error: OnError | None = None,
    on_progress: Callable[[Summary], object] | None = None,
) -> Summary:
    """Write one row for each mention in some notes. A run that was stopped is resumed.

    pipeline (StrPath): The folder or package of a trained pipeline.
    notes (StrPath | Iterable[StrPath]): Files and folders, as for `read_notes`.
    output (StrPath): A CSV, TSV, JSONL or Parquet file, which appears when it is complete.
    columns (Columns): Where a table holds the text and the id.
    n_process (int): The number of processes that disambiguate.
    on_error (Callable[[InputError], object] | None): Takes the error for each bad row, which is
        then skipped. By default the error is raised.
    on_progress (Callable[[Summary], object] | None): Takes the counts after each batch.
    RETURNS (Summary): The counts.
    """
    if not 1 <= n_process <= MAX_PROCESSES:
        raise InputError(f"The number of processes must be from 1 to {MAX_PROCESSES}.")
    output = Path(output)
    check_format(output)
    check_file(output)
    files = NoteFiles(notes)
    check_apart(output, chain(files.roots, (path for path, _ in files)))
    items = _with_good_start(notes_and_errors(files, columns))
    nlp, wsd = load_pipeline(str(pipeline))
    check_apart(output, [Path(nlp.path or pipeline)])
    run = fingerprint(
        chain(walk(Path(nlp.path or pipeline)), (path for path, _ in files)),
        [str(root) for root in files.roots],
        columns,
        version("spacy-wsd"),
        version("spacy"),
    )
    summary = Summary()

    def count(result: Result) -> None:
        for message in result.errors:
            if on_error is None:
                raise InputError(message)
            on_error(InputError(message))
        summary.notes += result.size - len(result.errors)
        summary.mentions += len(result.rows)
        summary.ok += sum(row[-1] == "ok" for row in result.rows)
        summary.bad_rows += len(result.errors)
        if on_progress is not None:
            on_progress(summary)

    with open_checkpoint(output, run) as checkpoint:
        if checkpoint.was_stale:
            logger.warning(
                "Starting again: the notes, the options or the pipeline are not those of the "
                "unfinished run on %s.",
                output,
            )
        for result in checkpoint:
            summary.resumed += result.size
            count(result)
        remaining = batches(islice(items, summary.resumed, None))
        with closing(run_batches(wsd, remaining, n_process)) as results:
            for result in results:
                checkpoint.add(result)
                count(result)
        rows = (row for result in checkpoint for row in result.rows)
        named = (dict(zip(MENTION_COLUMNS, row, strict=True)) for row in rows)
        write_table(output, named, MENTION_COLUMNS)
    return summary


def _with_good_start(items: Iterator[Record | InputError]) -> Iterator[Record | InputError]:
    """Read as far as the first note, and raise the first error if bad rows are all there is."""
    errors: list[InputError] = []
    for item in islice(items, _BAD_START):
        if not isinstance(item, InputError):
            return chain(errors, [item], items)
        errors.append(item)
    if errors:
        raise errors[0]
    return items
