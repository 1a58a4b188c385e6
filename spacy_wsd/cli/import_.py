"""`spacy-wsd import`."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_wsd.cli import options
from spacy_wsd.errors import InputError
from spacy_wsd.formats.labels import no_labels


def import_(
    workspace: options.Workspace,
    answers: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="ANSWERS...",
            help="Labels with their text: records, a table, Label Studio's or brat's.",
            show_default=False,
        ),
    ] = None,
    senses: options.Senses = None,
    cues: options.Cues = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    patient_column: options.PatientColumn = None,
) -> None:
    """Add answers, senses and cues to a workspace. An answer that it already holds stands."""
    from spacy_wsd.teaching.learner import ActiveLearner

    senses, cues = options.given(senses), options.given(cues)
    if not (answers or senses or cues):
        raise InputError("Nothing to import. Give a file of answers, --senses or --cues.")
    # A file that cannot be read stops the import before any of it is written.
    sense_rows, cue_rows = options.sense_rows(senses), options.cue_rows(cues)
    notes = options.notes_with_progress(answers, text_column, id_column, patient_column)
    records = [record for record in notes if record.get("spans")]
    if answers and not records:
        raise no_labels(", ".join(map(str, answers)))
    with ActiveLearner.open(workspace) as learner:
        if senses:
            learner.add_senses(sense_rows)
            typer.echo(f"Imported the senses of {', '.join(map(str, senses))}")
        if cues:
            learner.add_cues(cue_rows)
            typer.echo(f"Imported the cues of {', '.join(map(str, cues))}")
        if answers:
            added, known, conflicting = learner.import_answers(records)
            typer.echo(f"Imported {added:,} of {added + known + conflicting:,} answers.")
            if known or conflicting:
                typer.echo(f"There already: {known:,}. Answered otherwise here: {conflicting:,}.")
