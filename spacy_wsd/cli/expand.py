"""`spacy-wsd expand`."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_wsd.cli import options
from spacy_wsd.cli.running import count, finish, mentions, running
from spacy_wsd.formats.columns import Columns
from spacy_wsd.formats.files import STANDARD


def expand(
    pipeline: options.PipelineOrWorkspace,
    notes: options.Notes,
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            parser=options.required_path,
            help="A .csv, .tsv, .jsonl, .parquet, .txt or .html file; a folder, for a folder of "
            "notes; or - for standard output.",
        ),
    ],
    replace: Annotated[
        bool, typer.Option("--replace", help="Write each sense in the place of its term.")
    ] = False,
    n_process: options.Processes = 1,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    patient_column: options.PatientColumn = None,
) -> None:
    """Write notes again, with the sense of each term after it. Other columns are kept.

    A term that is in doubt is left as it is. Stopping and bad rows are as for `apply`.
    """
    with running("Expanding", output) as callbacks:
        from spacy_wsd.batch import local

        counts = local.expand(
            pipeline,
            notes,
            output,
            columns=Columns(text_column, id_column, patient_column),
            replace=replace,
            n_process=n_process,
            **callbacks,
        )
    summary = f"Wrote {count(counts.notes, 'note')} with {mentions(counts)} to {output}"
    finish(counts, None if output == STANDARD else summary)
