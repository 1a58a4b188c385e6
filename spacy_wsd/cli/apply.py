"""`spacy-wsd apply`."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_wsd.cli import options
from spacy_wsd.cli.running import count, finish, mentions, running
from spacy_wsd.formats.columns import Columns


def apply(
    pipeline: options.PipelineOrWorkspace,
    notes: options.Notes,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="The file to write: .csv, .tsv, .jsonl or .parquet."),
    ],
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column of the notes to carry over. May repeat."),
    ] = None,
    details: Annotated[
        bool,
        typer.Option("--details", help="Add a snippet, the top two senses and the best reason."),
    ] = False,
    omop: Annotated[
        bool, typer.Option("--omop", help="Write the NOTE_NLP table of OMOP CDM 5.4.")
    ] = False,
    n_process: options.Processes = 1,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    patient_column: options.PatientColumn = None,
) -> None:
    """Write the sense of every mention in some notes, one row a mention.

    A run that is stopped resumes when the same command is given again.

    Bad rows are reported and skipped, and the exit status is then 3.
    """
    with running("Applying", output) as callbacks:
        from spacy_wsd.batch import local

        counts = local.apply(
            pipeline,
            notes,
            output,
            columns=Columns(text_column, id_column, patient_column),
            keep=keep or (),
            details=details,
            omop=omop,
            n_process=n_process,
            **callbacks,
        )
    found = f"{mentions(counts)} from {count(counts.notes, 'note')}"
    finish(counts, f"Wrote {'NOTE_NLP for ' * omop}{found} to {output}")
