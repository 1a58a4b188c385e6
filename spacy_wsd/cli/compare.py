"""`spacy-wsd compare`."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_wsd.cli import experiment_options as shared
from spacy_wsd.cli import options


def compare(
    notes: options.Notes,
    output: shared.Folder = Path("output/compare"),
    vectors: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SOURCE",
            help="Also try word vectors: a spaCy pipeline's, or word2vec to train them on the "
            "notes. May be repeated.",
        ),
    ] = None,
    term: shared.Terms = None,
    every: shared.Every = 1,
    min_mentions: shared.MinMentions = 20,
    folds: shared.Folds = 5,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    patient_column: options.PatientColumn = None,
) -> None:
    """Cross-validate supervised classifiers and feature sets, beside the default method."""
    from spacy_wsd.experiments import comparison, tables
    from spacy_wsd.experiments.corpus import Corpus
    from spacy_wsd.experiments.report import write_markdown

    with shared.resumable():
        records = options.notes_with_progress(notes, text_column, id_column, patient_column)
        corpus = Corpus.read(records, n_folds=folds)
        terms = corpus.select(term or (), min_mentions=min_mentions)[::every]
        results = comparison.compare(corpus, terms, output, vectors=vectors or ())
    heading = f"Accuracy, as a mean over {len(terms)} of {len(corpus.terms)} terms, {folds} folds"
    text = f"## {heading}\n\n{tables.comparison(results)}"
    write_markdown(output / "comparison.md", text)
    typer.echo(f"{text}\n\nThe table is in {output / 'comparison.md'}")
