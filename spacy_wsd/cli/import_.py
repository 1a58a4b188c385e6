"""`spacy-wsd import`."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_wsd.cli import options
from spacy_wsd.errors import InputError
from spacy_wsd.formats.tables import read_cues, read_senses


def import_(
    workspace: options.Workspace,
    answers: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="ANSWERS...", help="Records with labelled spans.", show_default=False
        ),
    ] = None,
    senses: options.Senses = None,
    cues: options.Cues = None,
) -> None:
    """Add answers, senses and cues to a workspace. An answer that it already holds stands."""
    from spacy_wsd.teaching.learner import ActiveLearner

    if not (answers or senses or cues):
        raise InputError("Nothing to import. Give a file of answers, --senses or --cues.")
    # A file that cannot be read stops the import before any of it is written.
    sense_rows = list(read_senses(senses)) if senses else []
    cue_rows = list(read_cues(cues)) if cues else []
    notes = options.notes_with_progress(answers) if answers else []
    records = [record for record in notes if record.get("spans")]
    with ActiveLearner.open(workspace) as learner:
        if senses:
            learner.add_senses(sense_rows)
            typer.echo(f"Imported the senses of {senses}")
        if cues:
            learner.add_cues(cue_rows)
            typer.echo(f"Imported the cues of {cues}")
        if answers:
            added, known, conflicting = learner.import_answers(records)
            typer.echo(f"Imported {added:,} of {added + known + conflicting:,} answers.")
            if known or conflicting:
                typer.echo(f"There already: {known:,}. Answered otherwise here: {conflicting:,}.")
