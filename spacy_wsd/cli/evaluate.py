"""`spacy-wsd evaluate`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from spacy_wsd.cli import options
from spacy_wsd.formats.atomic import check_file
from spacy_wsd.formats.output import check_apart, check_format, write_table, writing

_MOST_CONFUSIONS = 3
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
    labels: options.Labels = None,
    errors: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the wrong mentions, with context, to a table."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    patient_column: options.PatientColumn = None,
) -> None:
    """Score a pipeline on labelled notes that it was not trained on."""
    from spacy_wsd.pipeline import loading, scoring

    inputs = [*notes, *options.given(labels), Path(pipeline)]
    for path, suffixes in (output, [".json"]), (errors, [".csv", ".tsv", ".jsonl", ".parquet"]):
        if path:
            check_format(path, suffixes)
            check_file(path)
            check_apart(path, inputs)
    _, wsd = loading.load_pipeline(pipeline)
    records = options.notes_with_progress(notes, text_column, id_column, patient_column, labels)
    mistakes: list[dict[str, Any]] = []
    scores = scoring.evaluate(wsd, records, on_mistake=mistakes.append)
    dumped = json.dumps(scores, indent=2)
    typer.echo(dumped if as_json else "\n".join([_table(scores), *_confusions(mistakes)]))
    if unknown := scores["wsd_unknown_labels"]:
        terms = [term for term, each in scores["wsd_per_term"].items() if each["unknown_labels"]]
        typer.echo(
            f"Counted as wrong, since the pipeline lacks their term or sense: {unknown:,} of the "
            f"labels, for {', '.join(terms[:10])}{' and others' * (len(terms) > 10)}.",
            err=True,
        )
    if output:
        with writing(output) as file:
            file.write(f"{dumped}\n".encode())
    if errors:
        write_table(errors, mistakes, scoring.MISTAKE_COLUMNS)
        typer.echo(f"Wrong mentions: {len(mistakes):,}, in {errors}", err=as_json)


def _confusions(mistakes: list[dict[str, Any]]) -> Iterator[str]:
    by_term: dict[str, Counter[str]] = defaultdict(Counter)
    for row in mistakes:
        by_term[row["term"]][f"{row['label']} as {row['predicted'] or 'no sense'}"] += 1
    if by_term:
        yield "\nCommonest confusions"
    for term, counts in sorted(by_term.items(), key=lambda item: (-item[1].total(), item[0])):
        listed = (f"{pair} ({n:,})" for pair, n in counts.most_common(_MOST_CONFUSIONS))
        yield f"  {term}: {'; '.join(listed)}"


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
