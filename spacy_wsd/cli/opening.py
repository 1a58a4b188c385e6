"""Making a workspace from files, or resuming one and adding to it."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import typer

from spacy_wsd.errors import InputError
from spacy_wsd.pipeline import loading
from spacy_wsd.teaching.learner import ActiveLearner
from spacy_wsd.teaching.workspace.file import Workspace
from spacy_wsd.text.records import CueRow, Record, SenseRow

_BASE_NAME = "base name"
_OUTPUT = "output"


def open_for_teaching(
    path: Path,
    records: Iterable[Record] | None,
    senses: Sequence[SenseRow],
    cues: Sequence[CueRow],
    base: str | None,
    who: str,
    method: str | None = None,
) -> ActiveLearner:
    """Resume a workspace, adding whatever is new, or make it if there is none."""
    if not os.path.lexists(path):
        return _create(path, records, senses, cues, base, who, method)
    with closing(Workspace.open(path)) as workspace:
        if base and base.encode() != workspace.get(_BASE_NAME):
            raise InputError(
                f"{path} keeps the base pipeline that it was made with. Leave out --base to "
                "resume it, or give a new workspace."
            )
    with ExitStack() as on_error:
        learner = on_error.enter_context(ActiveLearner.open(path, who=who))
        if method and method != learner.method:
            raise InputError(
                f"{path} keeps its method, {learner.method}. Leave out --method to resume it, or "
                "give a new workspace."
            )
        if senses:
            learner.add_senses(senses)
        if cues:
            learner.add_cues(cues)
        if records is not None:
            before = _counts(learner)
            learner.add_notes(records)
            n_notes, n_mentions = (
                now - was for now, was in zip(_counts(learner), before, strict=True)
            )
            typer.echo(f"New notes: {n_notes:,}. New mentions: {n_mentions:,}.")
        on_error.pop_all()
    return learner


def open_for_audit(
    path: Path, records: Iterable[Record] | None, pipeline: str, who: str
) -> ActiveLearner:
    """Make a workspace in which a saved pipeline is audited on some notes."""
    if os.path.lexists(path):
        raise InputError(
            f"{path} exists already. To resume it or to add notes, leave out --audit. To "
            "audit another pipeline, give a new workspace."
        )
    if records is None:
        raise InputError("Give the notes to audit the pipeline on, after the workspace.")
    return ActiveLearner.for_audit(loading.load_pipeline(pipeline)[0], records, path, who=who)


def last_output(path: Path) -> Path | None:
    """The folder that was last given for a workspace's pipeline."""
    if not path.exists():
        return None
    with closing(Workspace.open(path)) as workspace, workspace.decoding("its output folder"):
        stored = workspace.get(_OUTPUT)
        return (path.parent / os.fsdecode(stored)).resolve() if stored else None


def remember_output(path: Path, output: Path) -> None:
    """Keep it. One that lies beside the workspace moves with it."""
    folder = path.parent.resolve()
    kept = output.relative_to(folder) if output.is_relative_to(folder) else output
    with closing(Workspace.open(path)) as workspace, workspace.transaction():
        workspace.put(_OUTPUT, os.fsencode(kept))


def _counts(learner: ActiveLearner) -> tuple[int, int]:
    return learner.count_notes(), sum(each.n_mentions for each in learner.find_terms())


def _create(
    path: Path,
    records: Iterable[Record] | None,
    senses: Sequence[SenseRow],
    cues: Sequence[CueRow],
    base: str | None,
    who: str,
    method: str | None,
) -> ActiveLearner:
    if records is None:
        raise InputError(
            f"{path} does not exist. Check the name or, to start a workspace, give notes: "
            "`spacy-wsd teach WORKSPACE NOTES`."
        )
    nlp = loading.load_base(base)
    wsd = loading.ensure_component(nlp, method)
    wsd.add_senses(senses)
    wsd.add_cues(cues)
    learner = ActiveLearner(nlp, records, path, who=who, resume=wsd.model is not None)
    with closing(Workspace.open(path)) as workspace, workspace.transaction():
        workspace.put(_BASE_NAME, (base or "blank:en").encode())
    typer.echo("Notes: {:,}. Mentions: {:,}.".format(*_counts(learner)))
    return learner
