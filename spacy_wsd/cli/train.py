"""`spacy-wsd train`."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spacy_wsd.cli import options
from spacy_wsd.formats.output import check_apart

if TYPE_CHECKING:
    from spacy_wsd.training.report import Report, TermReport

#: With more terms than this, the report gives each of them one line.
_MOST_TERMS_IN_FULL = 20
_MOST_ITEMS = 5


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
    cues: options.Cues = None,
    labels: options.Labels = None,
    base: options.Base = None,
    full_report: Annotated[
        bool, typer.Option("--full-report", help="Leave nothing out of the report.")
    ] = False,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    patient_column: options.PatientColumn = None,
) -> None:
    """Train a pipeline from senses, cues and notes, and report on each term.

    The saved pipeline holds no word of the notes, beyond the terms, senses and cues.
    """
    from spacy_wsd.pipeline import loading, saving
    from spacy_wsd.teaching.workspace.file import is_workspace

    notes, labels = options.given(notes), options.given(labels)
    check_apart(output, notes + labels)
    saving.check_destination(output)
    workspace = next(filter(is_workspace, notes), None)
    notes = [path for path in notes if path != workspace]
    sense_rows, cue_rows = options.sense_rows(senses), options.cue_rows(cues)
    records = options.notes_with_progress(notes, text_column, id_column, patient_column, labels)
    if workspace:
        from spacy_wsd.cli.opening import open_for_teaching
        from spacy_wsd.teaching.workspace.log import login_name

        if notes or labels or sense_rows or cue_rows or base:
            added = records if notes or labels else None
            open_for_teaching(workspace, added, sense_rows, cue_rows, base, login_name()).close()
        return _train_workspace(workspace, output, full_report)
    nlp = loading.load_base(base)
    wsd = loading.ensure_component(nlp)
    wsd.add_senses(sense_rows)
    wsd.add_cues(cue_rows)
    report = wsd.fit_and_report(records)
    saving.save(nlp, output)
    print_report(report, in_full=full_report)
    typer.echo(f"Saved the pipeline to {output}")


def _train_workspace(workspace: Path, output: Path, full_report: bool) -> None:
    from spacy_wsd.teaching.learner import ActiveLearner

    with ActiveLearner.open(workspace, read_only=True) as learner:
        learner.save(output)
        print_report(learner.training_report(), in_full=full_report)
        typer.echo(learner.audit.report())
    typer.echo(f"Saved the pipeline to {output}")


def print_report(report: "Report", *, in_full: bool) -> None:
    """Print a few lines for each term or, if there are many terms, one."""
    if in_full or len(report.terms) <= _MOST_TERMS_IN_FULL:
        for term in report.terms:
            typer.echo("\n".join(_paragraph(term, None if in_full else _MOST_ITEMS)) + "\n")
    else:
        typer.echo(f"{_table(report.terms)}\n\nFor every spelling, sense and cue: --full-report")
    if highlighted := [term for term in report.terms if term.highlight_cues]:
        typer.echo("These cues came from highlights, so they are words of a note, and are saved:")
        for term in highlighted:
            typer.echo(f"  {term.term}: {'; '.join(term.highlight_cues)}")
    if report.n_sampled < report.n_notes and any(term.nearly_matched for term in report.terms):
        typer.echo(f"Near matches were counted in {report.n_sampled:,} distinct notes.")
    mentions = sum(term.n_mentions for term in report.terms)
    labels = sum(sum(term.labels.values()) for term in report.terms)
    typer.echo(
        f"Terms: {len(report.terms):,}. Notes: {report.n_notes:,}. Mentions: {mentions:,}. "
        f"Labels: {labels:,}."
    )


def _paragraph(term: "TermReport", limit: int | None) -> Iterator[str]:
    if not term.n_mentions:
        yield f"{term.term}: no mention in the notes, so only its cues can decide"
    else:
        mentions = f"{term.n_mentions:,} mention{'s' * (term.n_mentions > 1)}"
        unchecked = "" if any(term.labels.values()) else "; no label backs it"
        yield f"{term.term}: {mentions}, {term.answered:.0%} answered{unchecked}"
        for sense, share in sorted(term.shares.items(), key=lambda item: -item[1]):
            n = term.labels[sense]
            labels = "" if unchecked else f" ({n or 'no'} label{'s' * (n > 1)})"
            yield f"  {share:4.0%} {sense}{labels}"
        yield f"  matched: {_counts(term.matched, limit)}"
    if term.nearly_matched:
        yield f"  nearly matched: {_counts(term.nearly_matched, limit)}"
    if term.silent_cues and term.n_mentions:
        yield f"  cues that never fire: {_listed(term.silent_cues, limit, '; ')}"


def _table(terms: Iterable["TermReport"]) -> str:
    from wasabi import table

    header = ["term", "mentions", "labels", "senses, %", "silent cues", "nearly matched"]
    rows = [
        [
            term.term,
            f"{term.n_mentions:,}",
            f"{sum(term.labels.values()):,}",
            "/".join(f"{100 * share:.0f}" for share in sorted(term.shares.values())[:-5:-1]),
            str(len(term.silent_cues)),
            _counts(term.nearly_matched, 2),
        ]
        for term in terms
    ]
    text = table(
        rows, header, divider=True, aligns=("l", "r", "r", "l", "r", "l"), spacing=2, max_col=60
    )
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


def _counts(counts: Mapping[str, int], limit: int | None) -> str:
    return _listed([f"{spelling} ({n:,})" for spelling, n in counts.items()], limit, ", ")


def _listed(items: list[str], limit: int | None, separator: str) -> str:
    shown = items[:limit]
    rest = len(items) - len(shown)
    return separator.join(shown) + (f" and {rest} more" if rest else "")
