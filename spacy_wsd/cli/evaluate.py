"""`spacy-wsd evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from spacy_wsd.cli import options
from spacy_wsd.errors import InputError
from spacy_wsd.formats.atomic import atomic_path, check_file
from spacy_wsd.formats.output import check_apart

_COLUMNS = {
    "acc": "accuracy",
    "macro_f": "macro-F1",
    "coverage": "answered",
    "answered_acc": "of those, right",
    "majority_acc": "majority",
    "found": "found",
}


def evaluate(
    pipeline: options.Pipeline,
    notes: options.Notes,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write the scores to a .json file.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    text_column: options.TextColumn = "text",
    id_column: options.IdColumn = None,
    patient_column: options.PatientColumn = None,
) -> None:
    """Score a pipeline on labelled notes that it was not trained on."""
    from spacy_wsd.pipeline import loading, scoring

    if output:
        _check_output(output, [*notes, Path(pipeline)])
    _, wsd = loading.load_pipeline(pipeline)
    records = options.notes_with_progress(notes, text_column, id_column, patient_column)
    scores = scoring.evaluate(wsd, records)
    dumped = json.dumps(scores, indent=2)
    typer.echo(dumped if as_json else _table(scores))
    if unknown := scores["wsd_unknown_labels"]:
        terms = [term for term, each in scores["wsd_per_term"].items() if each["unknown_labels"]]
        typer.echo(
            f"Counted as wrong, since the pipeline lacks their term or sense: {unknown:,} of the "
            f"labels, for {', '.join(terms[:10])}{' and others' * (len(terms) > 10)}.",
            err=True,
        )
    if output:
        with atomic_path(output) as draft:
            draft.write_text(dumped + "\n")


def _check_output(output: Path, inputs: list[Path]) -> None:
    if output.suffix.lower() != ".json":
        raise InputError(f"{output}: give a name that ends in .json.")
    check_file(output)
    check_apart(output, inputs)


def _table(scores: dict[str, Any]) -> str:
    from wasabi import table

    overall = {key.removeprefix("wsd_"): value for key, value in scores.items()}
    rows = [
        [term, f"{each['mentions']:,}", *(_share(each[key]) for key in _COLUMNS)]
        for term, each in [*scores["wsd_per_term"].items(), ("all terms", overall)]
    ]
    header = ["term", "mentions", *_COLUMNS.values()]
    aligns: list[Any] = ["l", *"r" * (len(header) - 1)]
    text = table(rows[:-1], header, rows[-1], divider=True, aligns=aligns, spacing=2)
    return f"{text.strip()}\n\nMean accuracy over terms: {_share(overall['mean_acc'])}"


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
