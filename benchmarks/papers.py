"""Reproduce the learning curves of Wang et al. (2018), for docs/papers.md.

    WSD_CORPORA=path/to/corpora python benchmarks/papers.py

It resumes if it is stopped, and benchmarks/learning.py reuses its runs.
"""

from pathlib import Path

import typer
from real_corpora import MIN_MENTIONS, OUTPUT, read_corpus

from spacy_wsd.experiments.report import write_report
from spacy_wsd.experiments.settings import GROUPS
from spacy_wsd.experiments.simulation import Study, simulate


def main(
    output: Path = OUTPUT, msh_folds: int = 10, casi_folds: int = 10, n_process: int = 2
) -> None:
    """The nine settings of the paper, on the first folds of ten."""
    for name, n_folds in (("msh", msh_folds), ("casi", casi_folds)):
        corpus = read_corpus(name)
        terms = corpus.select(min_mentions=MIN_MENTIONS[name])
        study = Study(GROUPS["paper"], terms, range(n_folds))
        (results,) = simulate(corpus, [study], output / name, n_process=n_process)
        heading = f"{name}: {len(terms)} terms, {n_folds} of 10 folds"
        print(write_report(results, corpus, output / name / "paper", heading), end="\n\n")


if __name__ == "__main__":
    typer.run(main)
