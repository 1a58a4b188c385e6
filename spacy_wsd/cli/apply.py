"""`spacy-wsd apply`."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from spacy_wsd.cli import options
from spacy_wsd.formats.notes import Columns

#: The exit status of a run that wrote its output, but skipped bad rows.
SKIPPED_ROWS = 3


def apply(
    pipeline: options.Pipeline,
    notes: options.Notes,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="The file to write: .csv, .tsv, .jsonl or .parquet."),
    ],
    n_process: Annotated[int, typer.Option(help="The number of processes to use.")] = 1,
    text_column: options.TextColumn = "text",
    id_column: options.IdColumn = None,
    patient_column: options.PatientColumn = None,
) -> None:
    """Write the sense of every mention in some notes, one row a mention.

    A run that is stopped resumes when the same command is given again.

    Bad rows are reported and skipped, and the exit status is then 3.
    """
    from tqdm import tqdm

    # spaCy's modules hold no garbage. Never searching them saves half a second, and lets forked
    # workers share their memory.
    gc.disable()
    from spacy_wsd.batch import local

    gc.freeze()
    gc.enable()
    with tqdm(desc="Applying", unit=" notes", disable=None, leave=False) as progress:
        try:
            summary = local.apply(
                pipeline,
                notes,
                output,
                columns=Columns(text_column, id_column, patient_column),
                n_process=n_process,
                on_error=lambda error: progress.write(f"Skipped: {error}", sys.stderr),
                on_progress=lambda counts: progress.update(counts.notes - progress.n),
            )
        except KeyboardInterrupt:
            message = f"Stopped before writing {output}. Give the same command again to resume."
            progress.write(message, sys.stderr)
            raise typer.Exit(130) from None
    if summary.resumed:
        typer.echo(f"Resumed after {_count(summary.resumed, 'note')}.")
    share = f" ({summary.ok / summary.mentions:.0%} ok)" if summary.mentions else ""
    mentions = _count(summary.mentions, "mention")
    typer.echo(f"Wrote {mentions}{share} from {_count(summary.notes, 'note')} to {output}")
    if summary.bad_rows:
        typer.echo(f"Skipped {_count(summary.bad_rows, 'bad row')}, listed above.", err=True)
        raise typer.Exit(SKIPPED_ROWS)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
