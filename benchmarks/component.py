"""Measure what the trained component costs in a pipeline, and what training it costs.

    WSD_CORPORA=path/to/corpora python benchmarks/component.py [speed] [memory]

Speeds are ratios of CPU time in one process, each the best of a few rounds that take turns.
"""

import re
import resource
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import spacy
from real_corpora import corpus_path
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from spacy.language import Language
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc
from spacy.util import minibatch

import spacy_wsd
from spacy_wsd.experiments.tables import markdown
from spacy_wsd.text.contexts import WINDOW
from spacy_wsd.text.records import Record

ROUNDS = 3
EVERY_NTH_ABSTRACT = 8


def read(*names: str) -> list[Record]:
    return list(spacy_wsd.read_notes(map(corpus_path, names)))


def train(records: Any, senses: Sequence[dict] = (), cues: Sequence[dict] = ()) -> Language:
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd")
    wsd.add_senses(senses)
    wsd.add_cues(cues)
    wsd.fit(records)
    return nlp


def best_times(*jobs: Callable[[], Any]) -> list[float]:
    """The first round warms every cache, and does not count."""
    times = np.zeros((1 + ROUNDS, len(jobs)))
    for turn, job in np.ndindex(times.shape):
        start = time.process_time()
        jobs[job]()
        times[turn, job] = time.process_time() - start
    return times[1:].min(axis=0).tolist()


def against_tokenizer(nlp: Language, texts: Sequence[str]) -> str:
    blank = spacy.blank("en")
    ours, theirs = best_times(*(lambda p=p: sum(map(len, p.pipe(texts))) for p in (nlp, blank)))
    return f"{ours / theirs:.2f} times the tokenizer's time"


def by_term(records: Sequence[Record]) -> dict[str, list[tuple[str, str]]]:
    """The text and label of each term's records."""
    examples = defaultdict(list)
    for record in records:
        examples[record["spans"][0]["term"]].append((record["text"], record["spans"][0]["label"]))
    return examples


def typical_words(records: Sequence[Record]) -> Iterator[tuple[str, str, list[str]]]:
    """For each term and sense, the five words that stand out most, as an expert's cues would."""
    for term, examples in by_term(records).items():
        texts, labels = zip(*examples, strict=True)
        vectorizer = TfidfVectorizer(stop_words="english", token_pattern=r"\b[a-z]{3,}\b")
        rows, words = vectorizer.fit_transform(texts), vectorizer.get_feature_names_out()
        for label in sorted(set(labels)):
            is_own = np.array(labels) == label
            lead = np.ravel(rows[is_own].mean(axis=0) - rows[~is_own].mean(axis=0))
            yield term, label, list(words[np.argsort(-lead)[:5]])


class Baseline:
    """What users write today: a PhraseMatcher, and a scikit-learn pipeline for each term."""

    def __init__(self, nlp: Language, records: Sequence[Record]) -> None:
        self.matchers = {attr: PhraseMatcher(nlp.vocab, attr) for attr in ("ORTH", "LOWER")}
        self.models = {}
        for term, examples in by_term(records).items():
            attr = "LOWER" if re.search(r"[A-Za-z][a-z]{3}", term) else "ORTH"
            self.matchers[attr].add(term, [nlp.make_doc(term)])
            model = make_pipeline(TfidfVectorizer(), LogisticRegression())
            self.models[nlp.vocab.strings[term]] = model.fit(*zip(*examples, strict=True))

    def __call__(self, docs: Sequence[Doc]) -> None:
        for batch in minibatch(docs, 1000):
            windows = defaultdict(list)
            for doc in batch:
                for matcher in self.matchers.values():
                    for term, start, end in matcher(doc):
                        windows[term].append(doc[max(0, start - WINDOW) : end + WINDOW].text)
            for term, texts in windows.items():
                self.models[term].predict_proba(texts)


def speed() -> Iterator[list[str]]:
    notes = read("mtsamples/notes.jsonl")
    nlp = train([*read("casi/windows.jsonl"), *notes])
    yield [
        "`nlp.pipe` on MTSamples, CASI's terms",
        against_tokenizer(nlp, [n["text"] for n in notes]),
    ]

    records = read("msh/MSHCorpus")
    texts = [record["text"] for record in records[::EVERY_NTH_ABSTRACT]]
    words = list(typical_words(records))
    senses = [{"term": term, "sense": label} for term, label, _ in words]
    phrases = [{"term": t, "label": label, "pattern": w} for t, label, five in words for w in five]
    start = time.process_time()
    nlp = train(records, senses, phrases)
    yield ["`fit` on all of MSH", f"{time.process_time() - start:.0f} s"]
    with TemporaryDirectory() as folder:
        spacy_wsd.save(nlp, Path(folder, "model"))
        size = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
    yield ["that pipeline on disk", f"{size / 1e6:.1f} MB"]
    yield ["`nlp.pipe` on MSH, five phrase cues a sense", against_tokenizer(nlp, texts)]

    docs, baseline = list(map(nlp.make_doc, texts)), Baseline(nlp, records)
    wsd = nlp.get_pipe("informed_wsd")
    ours, theirs = best_times(lambda: list(wsd.pipe(docs)), lambda: baseline(docs))
    yield [
        "the component alone, against PhraseMatcher and scikit-learn",
        f"{theirs / ours:.1f} times as fast",
    ]

    gap = {"OP": "{0,3}"}
    patterns = [
        {
            "term": term,
            "label": label,
            "pattern": [{"LOWER": {"IN": five}}, gap, {"LIKE_NUM": True}],
        }
        for term, label, five in words
    ]
    nlp = train(records, senses, [*phrases, *patterns])
    yield ["`nlp.pipe` on MSH, and one Matcher pattern a sense", against_tokenizer(nlp, texts)]


def memory(n_notes: int = 2_000_000) -> Iterator[list[str]]:
    """Run it first or alone, since it reads the process's peak."""
    texts = [note["text"] for note in read("mtsamples/notes.jsonl")]
    notes = (f"ID{i} on RA. {text}" for i, text in enumerate(islice(cycle(texts), n_notes)))
    spans = [span for record in read("casi/windows.jsonl") for span in record["spans"]]
    start = time.process_time()
    train(notes, [{"term": span["term"], "sense": span["label"]} for span in spans])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    result = f"{time.process_time() - start:.0f} s, {peak:.1f} GB at the peak"
    yield [f"`fit` on {n_notes:,} distinct notes of MTSamples' length, CASI's terms", result]


if __name__ == "__main__":
    parts = [part for part in (memory, speed) if part.__name__ in sys.argv or len(sys.argv) == 1]
    print(markdown(["work", "result"], [row for part in parts for row in part()]))
