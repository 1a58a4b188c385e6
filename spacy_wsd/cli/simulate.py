"""`spacy-wsd simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_wsd.cli import experiment_options as shared
from spacy_wsd.cli import options
from spacy_wsd.errors import InputError


def simulate(
    notes: options.Notes,
    output: shared.Folder = Path("output/simulate"),
    settings: Annotated[
        str,
        typer.Option(
            help="Settings, or groups of them, with commas between. The groups are main, paper, "
            "default, missing, skewed and ablations."
        ),
    ] = "main",
    senses: Annotated[
        Path | None, typer.Option(help="A senses table, to name senses that are labelled by kb_id.")
    ] = None,
    term: shared.Terms = None,
    every: shared.Every = 1,
    min_mentions: shared.MinMentions = 20,
    folds: shared.Folds = 10,
    first_folds: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Run only the first N folds.", show_default="all"),
    ] = None,
    horizon: Annotated[
        int, typer.Option(min=1, max=1000, help="The answers at which a curve ends.")
    ] = 50,
    n_process: Annotated[int, typer.Option(min=1, help="The number of processes to use.")] = 1,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    patient_column: options.PatientColumn = None,
) -> None:
    """Draw learning curves: how accuracy grows with the answers of a simulated expert.

    The expert's answers are the notes' labels. Notes with no labels serve the word vectors.
    """
    from spacy_wsd.experiments import simulation
    from spacy_wsd.experiments.corpus import Corpus
    from spacy_wsd.experiments.report import write_report
    from spacy_wsd.experiments.settings import setting_names
    from spacy_wsd.formats.extras import import_extra

    import_extra("matplotlib", "simulate")
    names = setting_names(name.strip() for name in settings.split(","))
    with shared.resumable():
        records = options.notes_with_progress(notes, text_column, id_column, patient_column)
        sense_rows = options.sense_rows([senses] if senses else [])
        corpus = Corpus.read(records, senses=sense_rows, n_folds=folds)
        terms = corpus.select(term or (), min_mentions=min_mentions)[::every]
        study = simulation.Study(names, terms, range(folds)[:first_folds])
        (results,) = simulation.simulate(
            corpus, [study], output, horizon=horizon, n_process=n_process
        )
    if not results:
        raise InputError(
            "No term suits these settings and folds. A missing sense takes a term with three "
            "senses, and a fold needs a mention to test on."
        )
    heading = f"{len(terms)} of {len(corpus.terms)} terms, {len(study.folds)} of {folds} folds"
    typer.echo(write_report(results, corpus, output, heading))
    typer.echo(f"\nThe tables and plots are in {output / 'report.md'}")
