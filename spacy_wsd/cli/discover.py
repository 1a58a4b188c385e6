"""`spacy-wsd discover`."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spacy_wsd.cli import options
from spacy_wsd.errors import InputError
from spacy_wsd.formats.folders import NoteFiles
from spacy_wsd.formats.output import check_apart, check_format
from spacy_wsd.formats.tables import write_senses
from spacy_wsd.text.records import NONE

if TYPE_CHECKING:
    from spacy_wsd.discovery.proposals import Proposal, ProposedSense
    from spacy_wsd.discovery.search import Discovery

_TERMS_SHOWN = 15
_SENSES_SHOWN = 2


def discover(
    notes: options.Notes,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="The senses table to write: .csv, .tsv or .jsonl."),
    ],
    inventory: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            parser=options.optional_path,
            help="Senses to consider: a senses table, a list, or a folder of them. May repeat.",
        ),
    ] = None,
    max_terms: Annotated[int, typer.Option(min=1, help="The most terms to write.")] = 500,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the table if it exists.")
    ] = False,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    patient_column: options.PatientColumn = None,
) -> None:
    """Find the short forms and senses that notes use and the glossary lacks, as a senses table.

    New senses come from definitions in the notes, and from an inventory. A row that neither names
    is left for an expert to fill in.
    """
    from spacy_wsd import discovery

    inventory = options.given(inventory)
    _check_output(output, notes, inventory, overwrite)
    found = discovery.discover(
        lambda: options.notes_with_progress(notes, text_column, id_column, patient_column),
        discovery.read_inventory(inventory) if inventory else None,
        max_terms=max_terms,
    )
    if not found.proposals:
        advice = _withheld(found) or "Train with no --senses, or give an --inventory."
        raise InputError(
            f"The notes ({found.n_notes:,} read) show nothing to add to the glossary, so no table "
            f"was written. {advice}"
        )
    # The search may have taken long enough for someone to save a table there.
    _check_output(output, notes, inventory, overwrite)
    write_senses(output, found.rows(with_unnamed=True))

    typer.echo(_table(found.proposals[:_TERMS_SHOWN]))
    unknown = [each for each in found.proposals if all(sense.is_new for sense in each.senses)]
    commonest = ", ".join(f"{each.term} {each.mentions:,}" for each in unknown[:_TERMS_SHOWN])
    typer.echo(f"\nShort forms that the glossary lacks: {len(unknown):,}. {commonest}".strip(" "))
    if found.n_withheld:
        typer.echo(_withheld(found))
    typer.echo(f"Notes: {found.n_notes:,}. Terms: {found.n_terms:,}.")
    if found.n_terms > max_terms:
        typer.echo(f"The table has the first {max_terms:,}. For more: --max-terms")
    typer.echo(f"Wrote {output}. Have it reviewed, and pass it to `train` or `teach` as --senses.")


def _check_output(output: Path, notes: list[Path], inventory: list[Path], overwrite: bool) -> None:
    check_format(output, [".csv", ".tsv", ".jsonl"])
    check_apart(output, filter(Path.is_dir, inventory))
    if not output.exists():
        return
    if output.is_dir():
        raise InputError(f"{output} is a folder. Give the name of a file.")
    inputs = chain(NoteFiles(notes).paths, inventory)
    if any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"The output {output} would replace an input. Write it elsewhere.")
    if not overwrite:
        raise InputError(
            f"{output} exists, and may hold someone's edits. Give another name, or --overwrite."
        )


def _withheld(found: "Discovery") -> str:
    if not found.n_withheld:
        return ""
    return (
        f"Left out, since they may be initials or names: {found.n_withheld:,}. With "
        "--patient-column, those of many patients are shown."
    )


def _table(proposals: "list[Proposal]") -> str:
    from wasabi import table

    rows = [
        [
            each.term,
            f"{each.mentions:,}",
            f"{each.errors:,.0f}",
            _senses(sense for sense in each.senses if sense.is_new),
            _senses(sense for sense in each.senses if not sense.is_new),
        ]
        for each in proposals
    ]
    header = ["term", "mentions", "errors", "new senses", "the glossary's senses"]
    text = table(rows, header=header, aligns=("l", "r", "r", "l", "l"), max_col=200)
    return "\n".join(line.rstrip() for line in text.strip("\n").splitlines())


def _senses(senses: "Iterable[ProposedSense]") -> str:
    shown = [sense for sense in senses if sense.evidence != "none" and sense.name != NONE]
    return ", ".join(f"{each.name or '?'} {each.share:.0%}" for each in shown[:_SENSES_SHOWN])
