"""`spacy-wsd teach`."""

import secrets
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from spacy_wsd.cli import options
from spacy_wsd.errors import InputError


def teach(
    workspace: options.Workspace,
    notes: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="NOTES",
            help="Files or folders of notes, to start the workspace from or to add to it.",
            show_default=False,
        ),
    ] = None,
    senses: options.Senses = None,
    terms: options.Terms = None,
    cues: options.Cues = None,
    labels: options.Labels = None,
    base: options.Base = None,
    method: options.Method = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="DIR",
            help="The folder that the page saves the pipeline in.",
            show_default="the last one, or NAME-model beside NAME.db",
        ),
    ] = None,
    audit: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Only audit this saved pipeline on the notes."),
    ] = None,
    who: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The expert, named with each answer.", show_default="login name"
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=65535,
            metavar="N",
            help="The port on 127.0.0.1.",
            show_default="the last one, or any free one",
        ),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    patient_column: options.PatientColumn = None,
) -> None:
    """Let an expert teach it, on a page in this machine's browser.

    The workspace is made if it is new, and else resumed. It holds patient text.
    """
    from spacy_wsd.cli.opening import (
        last_output,
        open_for_audit,
        open_for_teaching,
        remember_output,
    )
    from spacy_wsd.pipeline.saving import check_destination
    from spacy_wsd.teaching.web.address import listen
    from spacy_wsd.teaching.web.page import Page
    from spacy_wsd.teaching.web.server import make_app, serve
    from spacy_wsd.teaching.workspace.file import is_workspace
    from spacy_wsd.teaching.workspace.log import login_name

    senses, cues, labels = map(options.given, (senses, cues, labels))
    if audit and (senses or terms or cues or labels or base or method or output):
        raise InputError(
            "--audit takes a pipeline as it is. Leave out --senses, --terms, --cues, --labels, "
            "--base, --method and --output."
        )
    if workspace.exists() and not is_workspace(workspace):
        raise InputError(
            f"{workspace} is not a workspace. Name the workspace first, and then any notes: "
            "`spacy-wsd teach answers.db NOTES`."
        )
    who = (who or "").strip() or login_name()
    chosen = output.resolve() if output else last_output(workspace)
    output = chosen or (workspace.parent / f"{workspace.stem}-model").resolve()
    if workspace.resolve().is_relative_to(output):
        raise InputError(f"{output} would hold the workspace. Give --output a folder of its own.")
    check_destination(output)
    sense_rows, cue_rows = options.sense_rows(senses, terms), options.cue_rows(cues)
    columns = text_column, id_column, patient_column
    records = options.notes_with_progress(notes, *columns, labels) if notes or labels else None

    listener, address = listen(workspace, who, port)
    with listener:
        if notes:
            typer.echo("Reading the notes and learning their words.")
        if audit:
            learner = open_for_audit(workspace, records, audit, who)
        else:
            learner = open_for_teaching(workspace, records, sense_rows, cue_rows, base, who, method)
        with learner:
            address.remember(workspace, who)
            if chosen:
                remember_output(workspace, chosen)
            ticket = secrets.token_urlsafe(24) if browser else None
            app = make_app(Page(learner, workspace, output, who), address, ticket)
            typer.echo(f"The page is at {address.url}")
            typer.echo(f"Each answer is saved in {workspace} as it is given. Ctrl+C stops.")
            if not learner.audits_only:
                learner.warm()
            if ticket:
                # Some browsers do not return until they are closed.
                url = f"{address.origin}/open/{ticket}"
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            serve(app, listener)
