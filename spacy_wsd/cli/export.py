"""`spacy-wsd export`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from spacy_wsd.cli import options
from spacy_wsd.errors import InputError
from spacy_wsd.formats.output import atomic_path, check_format, write_jsonl
from spacy_wsd.formats.tables import write_cues, write_senses


def export(
    workspace: options.Workspace,
    answers: Annotated[Path | None, typer.Option(help="Write the answers here: .jsonl.")] = None,
    senses: Annotated[
        Path | None, typer.Option(help="Write the senses table here: .csv, .tsv or .jsonl.")
    ] = None,
    cues: Annotated[Path | None, typer.Option(help="Write the cues here: .jsonl.")] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write a page for a reviewer here, with the audit: .html.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files.")] = False,
) -> None:
    """Write a workspace's answers, senses and cues to files that `train` and `import` read.

    The answers hold text of the notes, so only you can read their file. They are rescued from a
    workspace that is damaged. The report holds no text of the notes.
    """
    paths = [path for path in (answers, senses, cues, report) if path]
    if not paths:
        raise InputError(
            "Nothing to export. Give --answers, --senses, --cues or --report, with a file."
        )
    if len({path.resolve() for path in (workspace, *paths)}) <= len(paths):
        raise InputError("Two of the files have the same name. Give each its own.")
    for path in paths:
        suffixes = {senses: [".csv", ".tsv", ".jsonl"], report: [".html"]}
        check_format(path, suffixes.get(path, [".jsonl"]))
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists already. Give another name, or --overwrite.")
    if answers or senses or cues:
        _write_rows(workspace, answers, senses, cues)
    if report:
        _write_report(workspace, report)


def _write_rows(
    workspace: Path, answers: Path | None, senses: Path | None, cues: Path | None
) -> None:
    from spacy_wsd.teaching.workspace.exchange import Exports
    from spacy_wsd.teaching.workspace.rescue import read_log

    log, n_lost = read_log(workspace)
    exports = Exports(log)
    if answers:
        usual = os.umask(0o077)
        try:
            write_jsonl(answers, records := exports.export_answers())
        finally:
            os.umask(usual)
        n_disputed = sum("disputed" in record["spans"][0] for record in records)
        typer.echo(f"Answers: {len(records) - n_disputed:,}, in {answers}")
        if n_disputed:
            typer.echo(f"In dispute, and written with no label: {n_disputed:,}")
    if senses:
        write_senses(senses, sense_rows := exports.export_senses())
        typer.echo(f"Senses: {len(sense_rows):,}, in {senses}")
    if cues:
        write_cues(cues, cue_rows := exports.export_cues())
        typer.echo(f"Cues: {len(cue_rows):,}, in {cues}")
    if n_lost:
        raise InputError(
            f"{workspace} is damaged: at least {n_lost:,} of its actions cannot be read. All the "
            "others were exported."
        )


def _write_report(workspace: Path, report: Path) -> None:
    from spacy_wsd.teaching.audit.facts import as_html
    from spacy_wsd.teaching.learner import ActiveLearner

    with ActiveLearner.open(workspace) as learner, atomic_path(report) as draft:
        draft.write_text(as_html(learner.facts()), "utf-8")
    typer.echo(f"Report: {report}")
