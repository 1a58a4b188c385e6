"""What a training run saw and learnt of each term, for the expert to check.

A report quotes no note. The only spellings that it shows are the term's own, give or take letter
case, punctuation and a plural, and `#` stands for any number that is joined to one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from spacy_wsd.glossary.prior import UNKNOWN
from spacy_wsd.prediction.evidence import ContextSet
from spacy_wsd.prediction.table import Table
from spacy_wsd.text.finder import MentionFinder
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.records import NONE
from spacy_wsd.text.terms import Lexicon, Term, tidy
from spacy_wsd.training.fitting import Fitted
from spacy_wsd.training.sample import Sample

#: Stands for the text of given spans that is no spelling of their term.
OTHER = "(other)"

_WORD = re.compile(r"[^\W_]+")
_COMPOUND = re.compile(r"(?:[^\W\d_]\.){2,}(?!\w)|[^\W_]+(?:[-./&][^\W_]+)*")
_NUMBERED = re.compile(r"(\d*)(.*?\D)(\d*)")
_LONGEST_WORD = 60


@dataclass(frozen=True)
class TermReport:
    """One term. Spellings come with their counts, the most frequent first.

    n_mentions: How many mentions the notes held.
    matched: The spellings of those mentions.
    nearly_matched: Spellings in the sampled notes that are close to the term's, but not found.
    shares: For each sense, the share of the pool in which it is the most probable.
    answered: The share of the pool whose status is `ok` or `not_term`.
    labels: For each sense, the number of labelled mentions.
    silent_cues: The cues that fire for no mention of the pool.
    highlight_cues: The cues that came from the notes, and that are saved.
    n_withheld_cues: How many are not saved, since they may give a patient away.
    doubted_cues: The cues that count for nothing, since the other evidence contradicts them.
    rivals: The glossary's senses that are not listed, each with the number of mentions of the pool
        that it fits better than any that is.
    """

    term: str
    n_mentions: int
    matched: dict[str, int]
    nearly_matched: dict[str, int]
    shares: dict[str, float]
    answered: float
    labels: dict[str, int]
    silent_cues: list[str]
    highlight_cues: list[str]
    n_withheld_cues: int
    doubted_cues: list[str]
    rivals: dict[str, int]


@dataclass(frozen=True)
class Report:
    """Every term but those of the glossary that the notes lack; and how many notes there were."""

    terms: list[TermReport]
    n_notes: int
    n_sampled: int


def make_report(
    sample: Sample, fitted: Fitted, pipeline: PrivatePipeline, threshold: float
) -> Report:
    """Report on a model and the sample that it was fitted to."""
    model = fitted.model
    spellings = _Spellings(model.lexicon, model.finder)
    near = _near_misses(sample, spellings, model.stop_words)
    terms = []
    for name, (term, table, withheld, doubted) in fitted.terms.items():
        pool = sample.pools[name]
        if term.match_forms and not pool.n_mentions and not pool.labels:
            continue
        matched: Counter[str] = Counter()
        for text, count in pool.spellings.items():
            matched[spellings.show(tidy(text), name)] += count
        contexts = ContextSet(pool.contexts, model.extractor, pipeline)
        firing = set(contexts.hits(term, term.cues).cues.tolist())
        shares, answered, rivals = _predicted(table, term, contexts, threshold)
        labels = Counter(pool.labels.values())
        report = TermReport(
            term=name,
            n_mentions=pool.n_mentions,
            matched=dict(matched.most_common()),
            nearly_matched=dict(near[name].most_common()),
            shares=shares,
            answered=answered,
            labels={sense: labels[sense] for sense in term.sense_names},
            silent_cues=[str(cue) for i, cue in enumerate(term.cues) if i not in firing],
            highlight_cues=[str(cue) for cue in term.cues if cue.from_highlight],
            n_withheld_cues=len(withheld),
            doubted_cues=list(map(str, doubted)),
            rivals=rivals,
        )
        terms.append(report)
    return Report(terms, sample.n_notes, len(sample.notes))


def _predicted(
    table: Table, term: Term, contexts: ContextSet, threshold: float
) -> tuple[dict[str, float], float, dict[str, int]]:
    """Each sense's share of the pool, the share that is answered, and the rivals' mentions."""
    if not len(contexts):
        return dict.fromkeys(term.sense_names, 0.0), 0.0, {}
    if table.outputs[0].size == 1 and not len(table.weights):
        return {term.senses[0].name: 1.0}, 1.0, {}
    prediction = contexts.predict(table, term)
    tops = np.bincount(prediction.probabilities.argmax(axis=1), minlength=len(term.senses))
    counts = Counter(prediction.statuses(threshold))
    shares = dict(zip(term.sense_names, (tops / len(contexts)).tolist(), strict=True))
    rivals = Counter(table.outputs[0].rivals[i] for i in prediction.rivals.tolist() if i >= 0)
    del rivals[UNKNOWN.name], rivals[NONE if term.match_forms else UNKNOWN.name]
    return shares, (counts["ok"] + counts["not_term"]) / len(contexts), dict(rivals.most_common())


class _Spellings:
    """Tells which terms a word resembles, and how it may be shown."""

    def __init__(self, lexicon: Lexicon, finder: MentionFinder) -> None:
        self.finder = finder
        # These are found in every form already, so what is near to one is another word or a name.
        self.with_forms = {term.name for term in lexicon if term.match_forms}
        self._by_letters: dict[str, set[str]] = defaultdict(set)
        for term in lexicon:
            for spelling in term.spellings:
                self._by_letters[_letters(spelling)].add(term.name)

    def resembled(self, word: str) -> dict[str, str]:
        """The terms that a word is close to, each with the form in which to show the word."""
        if terms := self._by_letters.get(_letters(word)):
            return dict.fromkeys(terms, word)
        for plural in ("s", "es"):
            if word.endswith(plural) and (term := self.finder.term_of(word[: -len(plural)])):
                return {term: word}
        if (word[0].isdigit() or word[-1].isdigit()) and (parts := _NUMBERED.fullmatch(word)):
            before, stem, after = parts.groups()
            if term := self.finder.term_of(stem):
                return {term: "#" * bool(before) + stem + "#" * bool(after)}
        return {}

    def show(self, text: str, term: str) -> str:
        """How to show a mention, whose span may have been given at any offsets."""
        return self.resembled(text).get(term, OTHER) if text else OTHER


def _near_misses(
    sample: Sample, spellings: _Spellings, stop_words: Collection[str]
) -> dict[str, Counter[str]]:
    chunks: Counter[str] = Counter()
    for note in sample.notes if len(spellings.with_forms) < len(sample.lexicon) else ():
        chunks.update(note.text.split())
    compounds: Counter[str] = Counter()
    for chunk, count in chunks.items():
        for compound in _COMPOUND.findall(chunk):
            compounds[compound] += count
    near: dict[str, Counter[str]] = defaultdict(Counter)
    for compound, count in compounds.items():
        for word, terms in _resemblances(compound, spellings):
            # `or` is near to `OR`, but nobody wants it found.
            is_ordinary = word.lower() in stop_words and not word.isupper()
            if not is_ordinary and not spellings.finder.term_of(word):
                for term in terms.keys() - spellings.with_forms:
                    near[term][terms[term]] += count
    return near


def _resemblances(compound: str, spellings: _Spellings) -> Iterator[tuple[str, dict[str, str]]]:
    """Try `p.o.` or `HHV-8` as a whole, and failing that, each word of `TMs/canals`."""
    if len(compound) <= _LONGEST_WORD and (terms := spellings.resembled(compound)):
        yield compound, terms
    elif not compound.isalnum():
        words = (word for word in _WORD.findall(compound) if len(word) <= _LONGEST_WORD)
        yield from ((word, terms) for word in words if (terms := spellings.resembled(word)))


def _letters(text: str) -> str:
    return (text if text.isalnum() else "".join(_WORD.findall(text)) or text).casefold()
