"""Arguments and options that several commands share.

Every option defaults to None, except `TextColumn`, which defaults to "text".
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from spacy_wsd.formats.notes import Columns, read_notes
from spacy_wsd.text.records import Record

_COLUMNS = "Columns of the notes"


def optional_path(name: str) -> Path | None:
    """An empty name, as an unused variable gives, means no file. `Path("")` would be a folder."""
    return Path(name) if name else None


def required_path(name: str) -> Path:
    """Refuse an empty name, which would stand for everything in the working folder."""
    if not name:
        raise typer.BadParameter("the name is empty. Give a file or a folder.")
    return Path(name)


Notes = Annotated[
    list[Path],
    typer.Argument(
        metavar="NOTES",
        parser=required_path,
        help="Files or folders of notes: JSONL, CSV, TSV, Parquet, text, .spacy, MSH or CASI.",
        show_default=False,
    ),
]
Pipeline = Annotated[
    str,
    typer.Argument(
        metavar="DIR", help="A trained pipeline: its folder or package.", show_default=False
    ),
]
Workspace = Annotated[
    Path, typer.Argument(metavar="WORKSPACE", help="A workspace file.", show_default=False)
]
TextColumn = Annotated[
    str, typer.Option("--text-column", help="The note's text.", rich_help_panel=_COLUMNS)
]
IdColumn = Annotated[
    str | None,
    typer.Option(
        "--id-column", help="The note's id.", show_default="id or note_id", rich_help_panel=_COLUMNS
    ),
]
PatientColumn = Annotated[
    str | None,
    typer.Option(
        "--patient-column",
        help="The patient's id.",
        show_default="patient or patient_id",
        rich_help_panel=_COLUMNS,
    ),
]
Senses = Annotated[
    Path | None,
    typer.Option(
        "--senses",
        metavar="FILE",
        parser=optional_path,
        help="The senses table: CSV, TSV, JSONL or Excel.",
    ),
]
Cues = Annotated[
    Path | None,
    typer.Option("--cues", metavar="FILE", parser=optional_path, help="Cues, as JSONL or a table."),
]
Base = Annotated[
    str | None,
    typer.Option(
        "--base",
        metavar="PIPELINE",
        help="The spaCy pipeline to add the component to.",
        show_default="blank English",
    ),
]


def notes_with_progress(
    paths: Iterable[Path],
    text_column: str = "text",
    id_column: str | None = None,
    patient_column: str | None = None,
) -> Iterator[Record]:
    """Stream notes, and count them on standard error if that is a terminal."""
    return _counted(read_notes(paths, columns=Columns(text_column, id_column, patient_column)))


def _counted(records: Iterable[Record]) -> Iterator[Record]:
    from tqdm import tqdm

    yield from tqdm(records, desc="Reading", unit=" notes", disable=None, leave=False)
