"""Supervised classifiers and feature sets, side by side with the default method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import spacy
from tqdm import tqdm

from spacy_wsd.experiments import classifiers
from spacy_wsd.experiments.corpus import Corpus, with_hidden_names
from spacy_wsd.experiments.outcomes import outcome_of, outcome_of_guesses
from spacy_wsd.experiments.store import Outcome, identify, make_key, open_store
from spacy_wsd.model.methods import get_method
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.training.fitting import Trainer
from spacy_wsd.training.learner import TermLearner

#: The row of our own method, and its one column.
OURS = ("informed.v1", "its own")

Cell = tuple[str, str]


def compare(
    corpus: Corpus, terms: Sequence[str], folder: Path, *, vectors: Sequence[str] = ()
) -> dict[Cell, dict[str, Outcome]]:
    """Cross-validate every classifier on every feature set. What the folder holds is not rerun.

    vectors (Sequence[str]): Sources of word vectors: "word2vec", or spaCy pipelines.
    RETURNS (dict): Each term's outcome, by classifier and feature set.
    """
    baselines = _Baselines(corpus, terms, vectors)
    keys = baselines.keys()
    keys[OURS] = make_key(corpus.digest, OURS, identify(get_method(OURS[0])))
    folds = range(corpus.n_folds)
    with open_store(folder) as store:
        done = {cell: store.done(key) for cell, key in keys.items()}
        todo = [
            {
                term: cells
                for term in terms
                if corpus.split(corpus.mentions[term], fold)[1].contexts
                and (cells := [cell for cell in keys if (fold, term) not in done[cell]])
            }
            for fold in folds
        ]
        total = sum(len(cells) for of_fold in todo for cells in of_fold.values())
        with tqdm(total=total, desc="Comparing", unit=" fits", disable=None, leave=False) as bar:
            for run in (baselines.run, partial(_run_ours, corpus)):
                for fold in folds:
                    for term, outcomes in run(fold, todo[fold]):
                        store.add(fold, term, {keys[cell]: o for cell, o in outcomes.items()})
                        bar.update(len(outcomes))
        return {cell: store.load(key, folds, terms) for cell, key in keys.items()}


@dataclass
class _Baselines:
    corpus: Corpus
    terms: Sequence[str]
    sources: Sequence[str]

    def __post_init__(self) -> None:
        self.feature_sets = classifiers.feature_sets(self.sources)
        pipelines = [source for source in self.sources if source != classifiers.WORD2VEC]
        self.vectors = {name: classifiers.load_vectors(name) for name in pipelines}
        self.ngrams = {
            term: classifiers.Ngrams([c.text for c in self.corpus.mentions[term].contexts])
            for term in self.terms
        }

    def keys(self) -> dict[Cell, str]:
        # Vectors are known by a probe, since one path may hold other vectors tomorrow.
        probes: dict[str | None, object] = {
            name: vectors(["patient", "the", "cell"]).tolist()
            for name, vectors in self.vectors.items()
        }
        return {
            (row, column): make_key(self.corpus.digest, spec, lengths, probes.get(source, source))
            for row, spec in classifiers.CLASSIFIERS.items()
            for column, (lengths, source) in self.feature_sets.items()
        }

    def run(
        self, fold: int, todo: dict[str, list[Cell]]
    ) -> Iterator[tuple[str, dict[Cell, Outcome]]]:
        corpus, vectors = self.corpus, dict(self.vectors)
        for term, cells in todo.items():
            mentions = corpus.mentions[term]
            is_test = np.array([corpus.folds[c.source] == fold for c in mentions.contexts])
            senses, test = mentions.senses[~is_test], mentions.where(is_test)
            outcomes = {}
            for column, (lengths, source) in self.feature_sets.items():
                if not (rows := [row for row, wanted in cells if wanted == column]):
                    continue
                if source and source not in vectors:
                    notes = corpus.training_sample(fold).notes
                    vectors[source] = classifiers.train_word2vec([note.text for note in notes])
                matrices = self.ngrams[term].features(is_test, lengths, vectors.get(source or ""))
                for row in rows:
                    guesses = classifiers.classify(row, matrices[0], senses, matrices[1])
                    outcomes[row, column] = outcome_of_guesses(test, guesses)
            yield term, outcomes


def _run_ours(
    corpus: Corpus, fold: int, todo: dict[str, list[Cell]]
) -> Iterator[tuple[str, dict[Cell, Outcome]]]:
    """Learn from every label, with names hidden, and predict through the pruned table."""
    if not (names := [name for name, cells in todo.items() if OURS in cells]):
        return
    trainer = Trainer(get_method(OURS[0]), PrivatePipeline(spacy.blank("en")))
    site = trainer.site(trainer.learn_background(corpus.training_sample(fold)))
    for name in names:
        term = with_hidden_names(corpus.terms[name])
        pool, test = corpus.split(corpus.mentions[name], fold)
        labels = {i: term.sense_names[sense] for i, sense in enumerate(pool.senses)}
        table = TermLearner(pool.contexts, site).fold(term, labels).table
        prediction = site.read(test.contexts).predict(table, term)
        yield name, {OURS: outcome_of(test, [prediction], threshold=0)}
