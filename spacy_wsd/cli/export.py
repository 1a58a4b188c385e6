"""`spacy-wsd export`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from spacy_wsd.cli import options
from spacy_wsd.errors import InputError
from spacy_wsd.formats.output import check_format, write_jsonl
from spacy_wsd.formats.tables import write_cues, write_senses


def export(
    workspace: options.Workspace,
    answers: Annotated[Path | None, typer.Option(help="Write the answers here: .jsonl.")] = None,
    senses: Annotated[
        Path | None, typer.Option(help="Write the senses table here: .csv, .tsv or .jsonl.")
    ] = None,
    cues: Annotated[Path | None, typer.Option(help="Write the cues here: .jsonl.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files.")] = False,
) -> None:
    """Write a workspace's answers, senses and cues to files that `train` and `import` read.

    The answers hold text of the notes, so only you can read their file.
    """
    from spacy_wsd.teaching.learner import ActiveLearner

    paths = [path for path in (answers, senses, cues) if path]
    if not paths:
        raise InputError("Nothing to export. Give --answers, --senses or --cues, with a file.")
    if len({path.resolve() for path in (workspace, *paths)}) <= len(paths):
        raise InputError("Two of the files have the same name. Give each its own.")
    for path in paths:
        check_format(path, [".csv", ".tsv", ".jsonl"] if path == senses else [".jsonl"])
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists already. Give another name, or --overwrite.")
    with ActiveLearner.open(workspace, read_only=True) as learner:
        if answers:
            usual = os.umask(0o077)
            try:
                write_jsonl(answers, records := learner.export_answers())
            finally:
                os.umask(usual)
            typer.echo(f"Answers: {len(records):,}, in {answers}")
        if senses:
            write_senses(senses, sense_rows := learner.export_senses())
            typer.echo(f"Senses: {len(sense_rows):,}, in {senses}")
        if cues:
            write_cues(cues, cue_rows := learner.export_cues())
            typer.echo(f"Cues: {len(cue_rows):,}, in {cues}")
