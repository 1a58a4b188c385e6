"""Arguments and options that several commands share.

Every option defaults to None, except `Processes`.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from spacy_wsd.formats.notes import Columns, no_notes, read_notes
from spacy_wsd.formats.tables import read_cues
from spacy_wsd.glossary.reading import read_sense_sources
from spacy_wsd.text.records import CueRow, Record, SenseRow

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
        help="Files or folders of notes: JSONL, CSV, TSV, Parquet, text, .spacy, MSH or CASI. "
        "- is standard input.",
        show_default=False,
    ),
]
Pipeline = Annotated[
    str,
    typer.Argument(
        metavar="PIPELINE",
        help="A pipeline's folder or package, or glossary:en.",
        show_default=False,
    ),
]
PipelineOrWorkspace = Annotated[
    str,
    typer.Argument(
        metavar="PIPELINE",
        help="A pipeline's folder or package, glossary:en, or a workspace, whose answers stand.",
        show_default=False,
    ),
]
Processes = Annotated[int, typer.Option("--n-process", help="The number of processes to use.")]
Workspace = Annotated[
    Path, typer.Argument(metavar="WORKSPACE", help="A workspace file.", show_default=False)
]
TextColumn = Annotated[
    str | None,
    typer.Option(
        "--text-column",
        help="The note's text.",
        show_default="text, note_text or the like",
        rich_help_panel=_COLUMNS,
    ),
]
IdColumn = Annotated[
    str | None,
    typer.Option(
        "--id-column",
        help="The note's id.",
        show_default="note_id, id or the like",
        rich_help_panel=_COLUMNS,
    ),
]
PatientColumn = Annotated[
    str | None,
    typer.Option(
        "--patient-column",
        help="The patient's id.",
        show_default="patient_id, subject_id or the like",
        rich_help_panel=_COLUMNS,
    ),
]
Senses = Annotated[
    list[Path] | None,
    typer.Option(
        "--senses",
        metavar="FILE",
        parser=optional_path,
        help="A senses table, a list of abbreviations, or a folder of them. May repeat.",
    ),
]
Labels = Annotated[
    list[Path] | None,
    typer.Option(
        "--labels",
        metavar="FILE",
        parser=optional_path,
        help="Labels for the notes: a table, records, Label Studio's or brat's. May repeat.",
    ),
]
Cues = Annotated[
    list[Path] | None,
    typer.Option(
        "--cues",
        metavar="FILE",
        parser=optional_path,
        help="Cues, as JSONL or a table. May repeat.",
    ),
]
Base = Annotated[
    str | None,
    typer.Option(
        "--base",
        metavar="PIPELINE",
        help="The spaCy pipeline to add the component to. A taught one is continued.",
        show_default="blank English",
    ),
]
Terms = Annotated[
    str | None,
    typer.Option("--terms", metavar="RA,PT", help="Take these terms from the glossary."),
]
Method = Annotated[
    str | None,
    typer.Option(
        "--method",
        metavar="NAME",
        help="informed.v1, or wang2018.v1 for the paper's method.",
        show_default="the base's, or informed.v1",
    ),
]


def given(paths: Iterable[Path | None] | None) -> list[Path]:
    """The files of a repeated option, less the empty names."""
    return list(filter(None, paths or ()))


def sense_rows(paths: Iterable[Path] | None, terms: str | None = None) -> list[SenseRow]:
    """The rows of every `--senses`, after the glossary's for `--terms`."""
    return read_sense_sources(given(paths), terms)


def cue_rows(paths: Iterable[Path] | None) -> list[CueRow]:
    """The rows of every `--cues`."""
    return [row for path in given(paths) for row in read_cues(path)]


def notes_with_progress(
    paths: Iterable[Path] | None,
    text_column: str | None = None,
    id_column: str | None = None,
    patient_column: str | None = None,
    labels: Iterable[Path] | None = None,
) -> Iterator[Record]:
    """Stream notes, and count them on standard error if that is a terminal.

    Files that hold no note are refused, so that nothing is replaced by what came of none.
    """
    paths, labels = given(paths), given(labels)
    columns = Columns(text_column, id_column, patient_column)
    return _counted(read_notes(paths, labels=labels, columns=columns), paths + labels)


def _counted(records: Iterable[Record], paths: list[Path]) -> Iterator[Record]:
    from tqdm import tqdm

    has_text = False
    for record in tqdm(records, desc="Reading", unit=" notes", disable=None, leave=False):
        has_text = has_text or bool(record["text"].strip())
        yield record
    if paths and not has_text:
        raise no_notes(paths)
