"""`spacy-wsd train`."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_wsd.cli import options
from spacy_wsd.formats.output import check_apart


def train(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to save it in.")
    ],
    notes: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="NOTES",
            parser=options.optional_path,
            help="Files or folders of notes, with or without labels. With a workspace among "
            "them, the other inputs are added to that.",
            show_default=False,
        ),
    ] = None,
    senses: options.Senses = None,
    terms: options.Terms = None,
    cues: options.Cues = None,
    labels: options.Labels = None,
    base: options.Base = None,
    method: options.Method = None,
    keep_cue: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Save this highlight, though it may name a patient."),
    ] = None,
    full_report: Annotated[
        bool, typer.Option("--full-report", help="Leave nothing out of the report.")
    ] = False,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    patient_column: options.PatientColumn = None,
) -> None:
    """Train a pipeline on notes, and report on each term.

    With no senses and no labels, it adapts the whole glossary to the notes. No name or number of a
    patient is saved.
    """
    from spacy_wsd.cli.train_report import print_report
    from spacy_wsd.pipeline import loading, saving
    from spacy_wsd.teaching.workspace.file import is_workspace

    notes, labels = options.given(notes), options.given(labels)
    check_apart(output, notes + labels)
    saving.check_destination(output)
    workspace = next(filter(is_workspace, notes), None)
    notes = [path for path in notes if path != workspace]
    sense_rows, cue_rows = options.sense_rows(senses, terms), options.cue_rows(cues)
    records = options.notes_with_progress(notes, text_column, id_column, patient_column, labels)
    if workspace:
        from spacy_wsd.cli.opening import open_for_teaching
        from spacy_wsd.teaching.workspace.log import login_name

        if notes or labels or sense_rows or cue_rows or base or method:
            added = records if notes or labels else None
            open_for_teaching(
                workspace, added, sense_rows, cue_rows, base, login_name(), method
            ).close()
        return _train_workspace(workspace, output, full_report, keep_cue or [])
    nlp = loading.load_base(base)
    wsd = loading.ensure_component(nlp, method)
    wsd.add_senses(sense_rows)
    wsd.add_cues(cue_rows)
    report = wsd.fit_and_report(records, resume=wsd.model is not None, keep_cues=keep_cue or [])
    saving.save(nlp, output)
    print_report(report, in_full=full_report)
    typer.echo(f"Saved the pipeline to {output}")


def _train_workspace(workspace: Path, output: Path, full_report: bool, keep: list[str]) -> None:
    from spacy_wsd.cli.train_report import print_report
    from spacy_wsd.teaching.learner import ActiveLearner

    with ActiveLearner.open(workspace, read_only=True) as learner:
        learner.save(output, keep_cues=keep)
        print_report(learner.training_report(keep_cues=keep), in_full=full_report)
        typer.echo(learner.audit.report())
    typer.echo(f"Saved the pipeline to {output}")
