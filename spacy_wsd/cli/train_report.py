"""Printing the training report."""

from collections.abc import Callable, Iterable, Iterator, Mapping

import typer

from spacy_wsd.training.report import Report, TermReport

#: With more terms than this, the report gives each of them one line, up to the second number.
_MOST_TERMS_IN_FULL, _MOST_LINES = 20, 40
_MOST_ITEMS = 5


def print_report(report: Report, *, in_full: bool) -> None:
    """Print a few lines for each term or, if there are many terms, one."""
    if in_full or len(report.terms) <= _MOST_TERMS_IN_FULL:
        for term in report.terms:
            typer.echo("\n".join(_paragraph(term, None if in_full else _MOST_ITEMS)) + "\n")
    else:
        terms = report.terms
        if len(terms) > _MOST_LINES:
            typer.echo(f"The {_MOST_LINES} terms with the most mentions that get no sense:\n")
            terms = sorted(terms, key=lambda t: ((t.answered - 1) * t.n_mentions, -t.n_mentions))
            del terms[_MOST_LINES:]
        typer.echo(f"{_table(terms)}\n\nFor every term, spelling, sense and cue: --full-report")
        _by_term(report, "These senses may be missing from your table:", _rivals)
    _by_term(
        report,
        "These cues count for nothing, since the glossary, names or answers contradict them:",
        lambda term: term.doubted_cues,
    )
    _by_term(
        report,
        "These cues came from highlights, so they are words of a note, and are saved:",
        lambda term: term.highlight_cues,
    )
    if n_withheld := sum(term.n_withheld_cues for term in report.terms):
        typer.echo(
            f"Highlights that may name a patient, and so are not saved: {n_withheld:,}. To save "
            "one all the same, give its words: --keep-cue TEXT."
        )
    if report.n_sampled < report.n_notes and any(term.nearly_matched for term in report.terms):
        typer.echo(f"Near matches were counted in {report.n_sampled:,} distinct notes.")
    mentions = sum(term.n_mentions for term in report.terms)
    labels = sum(sum(term.labels.values()) for term in report.terms)
    typer.echo(
        f"Terms: {len(report.terms):,}. Notes: {report.n_notes:,}. Mentions: {mentions:,}. "
        f"Labels: {labels:,}."
    )


def _by_term(report: Report, heading: str, items_of: Callable[[TermReport], list[str]]) -> None:
    if lines := [f"  {t.term}: {'; '.join(items)}" for t in report.terms if (items := items_of(t))]:
        typer.echo("\n".join([heading, *lines]))


def _rivals(term: TermReport) -> list[str]:
    return [
        f"{'not this term' if name == 'NONE' else name} ({n:,})" for name, n in term.rivals.items()
    ]


def _paragraph(term: TermReport, limit: int | None) -> Iterator[str]:
    if not term.n_mentions:
        yield f"{term.term}: no mention in the notes, so only its prior and its cues can decide"
    else:
        mentions = f"{term.n_mentions:,} mention{'s' * (term.n_mentions > 1)}"
        unchecked = "" if any(term.labels.values()) else "; no label backs it"
        yield f"{term.term}: {mentions}, {term.answered:.0%} answered{unchecked}"
        for sense, share in sorted(term.shares.items(), key=lambda item: -item[1]):
            n = term.labels[sense]
            labels = "" if unchecked else f" ({n or 'no'} label{'s' * (n > 1)})"
            yield f"  {share:4.0%} {sense}{labels}"
        yield f"  matched: {_counts(term.matched, limit)}"
    if term.rivals:
        yield f"  likely missing: {_listed(_rivals(term), limit, '; ')}"
    if term.nearly_matched:
        yield f"  nearly matched: {_counts(term.nearly_matched, limit)}"
    if term.silent_cues and term.n_mentions:
        yield f"  cues that never fire: {_listed(term.silent_cues, limit, '; ')}"


def _table(terms: Iterable[TermReport]) -> str:
    from wasabi import table

    header = [
        "term",
        "mentions",
        "answered",
        "labels",
        "senses, %",
        "silent cues",
        "nearly matched",
    ]
    rows = [
        [
            term.term,
            f"{term.n_mentions:,}",
            f"{term.answered:.0%}",
            f"{sum(term.labels.values()):,}",
            "/".join(f"{100 * share:.0f}" for share in sorted(term.shares.values())[:-5:-1]),
            str(len(term.silent_cues)),
            _counts(term.nearly_matched, 2),
        ]
        for term in terms
    ]
    text = table(
        rows,
        header,
        divider=True,
        aligns=("l", "r", "r", "r", "l", "r", "l"),
        spacing=2,
        max_col=60,
    )
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


def _counts(counts: Mapping[str, int], limit: int | None) -> str:
    return _listed([f"{spelling} ({n:,})" for spelling, n in counts.items()], limit, ", ")


def _listed(items: list[str], limit: int | None, separator: str) -> str:
    shown = items[:limit]
    rest = len(items) - len(shown)
    return separator.join(shown) + (f" and {rest} more" if rest else "")
