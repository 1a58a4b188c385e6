"""The real corpora under WSD_CORPORA, as the learning benchmarks read them."""

import os
import sys
from pathlib import Path

from spacy_wsd.experiments.corpus import Corpus
from spacy_wsd.formats.notes import read_notes
from spacy_wsd.formats.tables import read_senses

OUTPUT = Path("output/benchmarks")

#: The labelled mentions that a term needs to be part of each corpus's benchmark.
MIN_MENTIONS = {"msh": 100, "casi": 60, "mtsamples": 1, "cva": 1}

_NOTES = {
    "msh": ["msh/MSHCorpus"],
    "casi": ["casi/windows.jsonl", "mtsamples/notes.jsonl"],
    "mtsamples": ["mtsamples/labelled.jsonl", "mtsamples/notes.jsonl"],
    "cva": ["casi/native-CVA.txt", "mtsamples/notes.jsonl"],
}
_MSH_SENSES = "msh/acronym-senses.tsv"


def read_corpus(name: str, n_folds: int = 10) -> Corpus:
    """One of the corpora. MTSamples serves each clinical one as unlabelled notes."""
    senses = read_senses(corpus_path(_MSH_SENSES)) if name == "msh" else []
    return Corpus.read(read_notes(map(corpus_path, _NOTES[name])), senses=senses, n_folds=n_folds)


def named_acronyms() -> set[str]:
    """The terms of MSH whose senses have names."""
    return {row["term"] for row in read_senses(corpus_path(_MSH_SENSES))}


def corpus_path(name: str) -> Path:
    if not os.environ.get("WSD_CORPORA"):
        sys.exit("Set WSD_CORPORA to the folder of real corpora. See corpora/README.md.")
    return Path(os.environ["WSD_CORPORA"], name)
