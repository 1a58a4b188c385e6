"""Apply a pipeline to files of notes on one machine, in a run that can stop and resume."""

import secrets
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path

from spacy_wsd.batch.answers import ExpertAnswers
from spacy_wsd.batch.checkpoint import fingerprint, open_checkpoint
from spacy_wsd.batch.expansion import FOLDER, ExpandedNotes, output_format
from spacy_wsd.batch.jobs import Job, Result, Task, batches
from spacy_wsd.batch.omop import NoteNlpRows
from spacy_wsd.batch.rows import MentionRows
from spacy_wsd.batch.workers import run_batches
from spacy_wsd.errors import InputError
from spacy_wsd.formats.atomic import check_file
from spacy_wsd.formats.columns import DEFAULT_COLUMNS, Columns
from spacy_wsd.formats.files import STANDARD, StrPath, logger, suffix_of
from spacy_wsd.formats.folders import NoteFiles, walk
from spacy_wsd.formats.notes import no_notes, notes_as_they_are
from spacy_wsd.formats.output import check_apart, check_format
from spacy_wsd.formats.reader import column_types
from spacy_wsd.formats.rows import OnError
from spacy_wsd.pipeline.component import InformedWSD
from spacy_wsd.pipeline.loading import ensure_component, load_pipeline

#: The most worker processes. One reader cannot keep more than this busy.
MAX_PROCESSES = 128

# A run whose first rows are all bad has the wrong file or column, and is not worth a night.
_BAD_START = 1_000
_FIRST_NOTES = 50


@dataclass
class RunCounts:
    """The counts of a run, including any earlier part that it resumed.

    notes (int): Notes disambiguated.
    mentions (int): Their mentions.
    ok (int): Those of them with the status "ok".
    bad_rows (int): Rows or files of the input that were skipped.
    resumed (int): Notes and bad rows that were done before this run began.
    """

    notes: int = 0
    mentions: int = 0
    ok: int = 0
    bad_rows: int = 0
    resumed: int = 0

    def add(self, result: Result) -> None:
        """Count a batch."""
        self.notes += result.size - len(result.errors)
        self.mentions += result.mentions
        self.ok += result.ok
        self.bad_rows += len(result.errors)


def apply(
    pipeline: StrPath,
    notes: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    columns: Columns = DEFAULT_COLUMNS,
    keep: Sequence[str] = (),
    details: bool = False,
    omop: bool = False,
    n_process: int = 1,
    on_error: OnError | None = None,
    on_progress: Callable[[RunCounts], object] | None = None,
) -> RunCounts:
    """Write one row for each mention in some notes. A run that was stopped is resumed.

    pipeline (StrPath): The folder or package of a pipeline; or a workspace, whose answers stand.
    notes (StrPath | Iterable[StrPath]): Files and folders, as for `read_notes`.
    output (StrPath): A CSV, TSV, JSONL or Parquet file, which appears when it is complete.
    columns (Columns): Where a table holds the text and the id.
    keep (Sequence[str]): Columns of the notes to repeat in each row.
    details (bool): Add a snippet, the two likeliest senses and the strongest reason.
    omop (bool): Write OMOP's NOTE_NLP table instead.
    n_process (int): The number of processes that disambiguate.
    on_error (Callable[[InputError], object] | None): Takes the error for each bad row, which is
        then skipped. By default the error is raised.
    on_progress (Callable[[RunCounts], object] | None): Takes the counts after each batch.
    RETURNS (RunCounts): The counts.
    """
    if omop and (keep or details):
        raise InputError("NOTE_NLP has fixed columns. Leave out --keep and --details, or --omop.")
    output, files = Path(output), NoteFiles(notes)
    check_format(output)
    check_file(output)
    run = _Run(pipeline, files, output, columns, n_process, on_error, on_progress)
    if omop:
        return run.to_file(NoteNlpRows(run.wsd, run.answers, suffix_of(output)))
    types = column_types(files.paths) if keep else {}
    if patient := columns.layout(types, "The notes").patient:
        types.setdefault("patient", types[patient])
    job = MentionRows(run.wsd, run.answers, suffix_of(output), keep, details, types)
    return run.to_file(job, keep, details)


def expand(
    pipeline: StrPath,
    notes: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    columns: Columns = DEFAULT_COLUMNS,
    replace: bool = False,
    n_process: int = 1,
    on_error: OnError | None = None,
    on_progress: Callable[[RunCounts], object] | None = None,
) -> RunCounts:
    """Write notes again with their terms spelt out. The other arguments are those of `apply`.

    output (StrPath): A CSV, TSV, JSONL, Parquet, text or HTML file, a folder, or `-`.
    replace (bool): Write each sense in the place of its term, and not after it.
    """
    output, files = Path(output), NoteFiles(notes)
    suffix = output_format(output, files)
    run = _Run(pipeline, files, output, columns, n_process, on_error, on_progress)
    types = column_types(files.paths) if suffix in (".parquet", FOLDER) else {}
    job = ExpandedNotes(run.wsd, run.answers, suffix, replace, types)
    if output != STANDARD:
        return run.to_file(job, replace)
    with closing(run.results(job, run.start(job))) as results:
        job.stream(chunk for result in results for chunk in run.counted(result).chunks)
    return run.counts


@dataclass
class _Run:
    pipeline: StrPath
    files: NoteFiles
    output: Path
    columns: Columns
    n_process: int
    on_error: OnError | None
    on_progress: Callable[[RunCounts], object] | None

    def __post_init__(self) -> None:
        if not 1 <= self.n_process <= MAX_PROCESSES:
            raise InputError(f"The number of processes must be from 1 to {MAX_PROCESSES}.")
        self.counts = RunCounts()
        self.wsd, self.answers, self.source = _open(self.pipeline)
        if self.output != STANDARD:
            check_apart(self.output, chain([self.source], self.files.roots, self.files.paths))

    def to_file(self, job: Job, *settings: object) -> RunCounts:
        """Do what an earlier run has not done, and write the output."""
        items = self.start(job)
        with open_checkpoint(self.output, self._fingerprint(job, *settings)) as checkpoint:
            if checkpoint.was_stale:
                logger.warning(
                    "Starting again: the notes, the options or the pipeline are not those of the "
                    "unfinished run on %s.",
                    self.output,
                )
            for result in checkpoint:
                self.counts.resumed += result.size
                self.counted(result)
            with closing(self.results(job, islice(items, self.counts.resumed, None))) as results:
                for result in results:
                    checkpoint.add(result)
                    self.counted(result)
            if not self.counts.notes:
                raise no_notes(self.files.roots)
            job.write(self.output, checkpoint.chunks)
        return self.counts

    def start(self, job: Job) -> Iterator[Task | InputError]:
        """Read as far as the first note with a text, and refuse notes that have none."""
        items = map(job.checked, notes_as_they_are(self.files, self.columns, job.others))
        head: list[Task | InputError] = []
        for item in islice(items, _BAD_START):
            head.append(item)
            if isinstance(item, Task) and item.record["text"].strip():
                break
        else:
            errors = [item for item in head if isinstance(item, InputError)]
            if len(head) < _BAD_START or len(errors) == _BAD_START:
                raise errors[0] if errors else no_notes(self.files.roots)
        head += islice(items, _FIRST_NOTES)
        job.check_start([item for item in head if isinstance(item, Task)])
        return chain(head, items)

    def results(
        self, job: Job, items: Iterable[Task | InputError]
    ) -> Generator[Result, None, None]:
        return run_batches(job, batches(items), self.n_process)

    def counted(self, result: Result) -> Result:
        for message in result.errors:
            if self.on_error is None:
                raise InputError(message)
            self.on_error(InputError(message))
        self.counts.add(result)
        if self.on_progress is not None:
            self.on_progress(self.counts)
        return result

    def _fingerprint(self, job: Job, *settings: object) -> str:
        sources = walk(self.source) if self.source.is_dir() else [self.source]
        return fingerprint(
            chain(sources, self.files.paths),
            # Nothing tells whether standard input is what it was.
            [secrets.token_hex() if root == STANDARD else str(root) for root in self.files.roots],
            (self.source.name, self.columns, type(job).__name__, *settings),
            (version("spacy-wsd"), version("spacy")),
        )


def _open(pipeline: StrPath) -> tuple[InformedWSD, ExpertAnswers | None, Path]:
    """A pipeline's component, a workspace's answers, and the file or folder that they are from."""
    if not Path(pipeline).is_file():
        nlp, wsd = load_pipeline(str(pipeline))
        return wsd, None, Path(nlp.path or pipeline)
    from spacy_wsd.teaching.learner import ActiveLearner

    with ActiveLearner.open(pipeline, read_only=True) as learner:
        answers = ExpertAnswers(learner.export_answers(), learner.lexicon)
        return ensure_component(learner.nlp), answers, Path(pipeline)
