"""The labelled sets on which the glossary is measured, each in two halves, and their scoring."""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from statistics import fmean
from typing import NamedTuple

from real_corpora import corpus_path

from spacy_wsd import read_notes
from spacy_wsd.text.names import LINKS, word_keys
from spacy_wsd.text.records import NONE

HALVES = ("tuning half", "other half", "all")


class Verdict(NamedTuple):
    """What became of one labelled mention. `half` is 0 if it served for tuning."""

    term: str
    half: int
    label: str
    top: str
    status: str

    @property
    def is_right(self) -> bool:
        return is_same(self.label, self.top)


@cache
def notes() -> list[dict]:
    return [dict(note) for note in read_notes(corpus_path("mtsamples/notes.jsonl"))]


@cache
def labelled(name: str) -> list[dict]:
    """CASI's windows, or MTSamples' notes with their "running" or "ambiguous" spans."""
    if name == "casi":
        windows = [dict(row) for row in read_notes(corpus_path("casi/windows.jsonl"))]
        labels = defaultdict(list)
        for span in (window["spans"][0] for window in windows):
            labels[span["term"]].append(span["label"])
        terms = {term for term, own in labels.items() if len(own) >= 60 and len(set(own)) > 1}
        return [window for window in windows if window["spans"][0]["term"] in terms]
    texts = {note["id"]: note["text"] for note in notes()}
    lines = corpus_path(f"mtsamples/{name}-spans.jsonl").read_text("utf-8").splitlines()
    return [{**row, "text": texts[row["id"]]} for row in map(json.loads, lines)]


@cache
def halves(name: str) -> dict[str, int]:
    """Every other term, in alphabetical order, served for tuning."""
    terms = sorted({span["term"] for record in labelled(name) for span in record["spans"]})
    return {term: i % 2 for i, term in enumerate(terms)}


def senses_of(name: str) -> list[dict]:
    """The senses table of a set's own labels."""
    pairs = {(s["term"], s["label"]) for record in labelled(name) for s in record["spans"]}
    return [{"term": term, "sense": label} for term, label in sorted(pairs)]


def is_same(label: str, name: str) -> bool:
    """Names are compared by their words, in any order, letter case, number or British spelling."""
    return _words(name) in _wordings(label)


def judge(name: str, results: Iterable[list[dict]]) -> list[Verdict]:
    """Hold each note's mentions against its labels. A span with no mention counts as NONE."""
    verdicts = []
    for record, mentions in zip(labelled(name), results, strict=True):
        for span in record["spans"]:
            here = (m for m in mentions if m["start"] < span["end"] and span["start"] < m["end"])
            mention = next(here, {"scores": {NONE: 1}, "status": "not found"})
            top = max(mention["scores"], key=mention["scores"].get)
            term = span["term"]
            verdicts.append(
                Verdict(term, halves(name)[term], span["label"], top, mention["status"])
            )
    return verdicts


def by_half(verdicts: list[Verdict]) -> list[list[Verdict]]:
    return [[v for v in verdicts if v.half in halves] for halves in ((0,), (1,), (0, 1))]


def accuracy(verdicts: list[Verdict]) -> float:
    """The mean over terms."""
    by_term = defaultdict(list)
    for verdict in verdicts:
        by_term[verdict.term].append(verdict.is_right)
    return fmean(map(fmean, by_term.values()))


def when_ok(verdicts: list[Verdict]) -> tuple[float, float]:
    """The share of `ok` that is right, and the share of the abbreviations that is `ok`."""
    given = [verdict for verdict in verdicts if verdict.status == "ok"]
    real = [verdict.status == "ok" for verdict in verdicts if verdict.label != NONE]
    return fmean([verdict.is_right for verdict in given] or [0]), fmean(real)


def recall(verdicts: list[Verdict]) -> float:
    return fmean(v.status == "ok" and v.is_right for v in verdicts if v.label != NONE)


def _words(name: str) -> frozenset[str]:
    return frozenset(word_keys(name)) - frozenset(word_keys(" ".join(LINKS)))


@cache
def _wordings(label: str) -> set[frozenset[str]]:
    return set(map(_words, [label, *_synonyms().get(label, ())]))


@cache
def _synonyms() -> dict[str, list[str]]:
    return json.loads(corpus_path("synonyms.json").read_text("utf-8"))
