"""Scoring predicted mentions against gold mentions, for `evaluate` and for spaCy's scorer."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

from spacy.training import Example

from spacy_wsd.errors import InputError
from spacy_wsd.formats.records import as_records
from spacy_wsd.pipeline.annotations import get_mentions
from spacy_wsd.text.records import NONE, Mention, Record
from spacy_wsd.text.terms import Lexicon
from spacy_wsd.text.words import Words, batches

if TYPE_CHECKING:
    from spacy_wsd.pipeline.component import InformedWSD


class Outcome(NamedTuple):
    """What became of one gold mention.

    gold, top: The names of its sense and of the most probable one.
    is_answered: Whether the status is `ok` or `not_term`.
    is_found: Whether the finder finds the term there.
    is_known: Whether the model has the gold sense at all.
    """

    term: str
    gold: str
    top: str | None
    is_answered: bool
    is_found: bool
    is_known: bool


def evaluate(wsd: "InformedWSD", records: Iterable[Any]) -> dict[str, Any]:
    """Score a component on the labelled spans of some notes, whether or not it would find them.

    wsd (InformedWSD): A fitted component.
    records (Iterable[str | dict | Doc]): The notes. A label is a sense's name or `kb_id`.
    RETURNS (dict): The `wsd_*` scores.
    """
    outcomes = Counter(_record_outcomes(wsd, records))
    if not outcomes:
        raise InputError(
            "The notes hold no labelled mention, so there is nothing to score. Give notes whose "
            "`spans` have a `label`."
        )
    return summarize(outcomes)


def score_examples(
    examples: Iterable[Example], *, spans_key: str, lexicon: Lexicon, **kwargs: Any
) -> dict[str, Any]:
    """Score annotated Docs. A gold mention that the pipeline did not find counts as wrong.

    examples (Iterable[Example]): Their gold mentions are the reference's group `spans_key`.
    lexicon (Lexicon): The senses, which tell the name that a `kb_id` stands for.
    RETURNS (dict): The `wsd_*` scores, and the `spans_*` scores that `spacy evaluate` prints.
    """
    outcomes = Counter(o for eg in examples for o in _example_outcomes(eg, spans_key, lexicon))
    scores = summarize(outcomes)
    overall = {key.removeprefix("wsd_"): value for key, value in scores.items()}
    per_type = {term: _as_prf(each) for term, each in scores["wsd_per_term"].items()}
    as_spans = {**_as_prf(overall), "per_type": per_type or None}
    return scores | {f"spans_{spans_key}_{key}": value for key, value in as_spans.items()}


def summarize(outcomes: Counter[Outcome]) -> dict[str, Any]:
    """The scores over all mentions, and for each term. A share of nothing is None."""
    by_term: dict[str, Counter[Outcome]] = defaultdict(Counter)
    for outcome, count in outcomes.items():
        by_term[outcome.term][outcome] = count
    per_term = {term: _scores([by_term[term]]) for term in sorted(by_term)}
    mean_acc = fmean(each["acc"] for each in per_term.values()) if per_term else None
    overall = {**_scores(list(by_term.values())), "mean_acc": mean_acc, "per_term": per_term}
    return {f"wsd_{key}": value for key, value in overall.items()}


def _scores(terms: Sequence[Counter[Outcome]]) -> dict[str, Any]:
    counts: Counter[str] = Counter()
    macro_fs = []
    for outcomes in terms:
        gold, top, right = Counter[str](), Counter[str](), Counter[str]()
        for outcome, n in outcomes.items():
            gold[outcome.gold] += n
            if outcome.top is not None:
                top[outcome.top] += n
            right[outcome.gold] += n * (outcome.top == outcome.gold)
            counts["answered"] += n * outcome.is_answered
            counts["answered_right"] += n * (outcome.is_answered and outcome.top == outcome.gold)
            counts["found"] += n * outcome.is_found
            counts["unknown"] += n * (not outcome.is_known)
        counts.update(all=gold.total(), right=right.total(), majority=max(gold.values()))
        macro_fs.append(fmean(2 * right[sense] / n for sense, n in (gold + top).items()))

    def share(part: str, whole: str = "all") -> float | None:
        return counts[part] / counts[whole] if counts[whole] else None

    return {
        "mentions": counts["all"],
        "acc": share("right"),
        "macro_f": fmean(macro_fs) if macro_fs else None,
        "coverage": share("answered"),
        "answered_acc": share("answered_right", "answered"),
        "majority_acc": share("majority"),
        "found": share("found"),
        "unknown_labels": counts["unknown"],
    }


def _as_prf(scores: dict[str, Any]) -> dict[str, float | None]:
    """Precision is the accuracy of the answers, and recall the share that is answered rightly."""
    if not scores["mentions"]:
        return dict.fromkeys("prf")
    precision = scores["answered_acc"] or 0.0
    recall = precision * scores["coverage"]
    return {"p": precision, "r": recall, "f": 2 * precision * recall / (precision + recall or 1)}


def _record_outcomes(wsd: "InformedWSD", records: Iterable[Any]) -> Iterator[Outcome]:
    model = wsd.fitted_model()
    labelled = filter(None, map(_labelled_part, as_records(records, wsd.spans_key)))
    for texts, batch in batches((record["text"], record) for record in labelled):
        found = defaultdict(list)
        for place in model.finder.find(Words(texts)):
            found[place.text, place.term].append(place)
        for i, (record, mentions) in enumerate(zip(batch, wsd.disambiguate(batch), strict=True)):
            for span, mention in zip(record["spans"], mentions, strict=True):
                term, start, end = mention["term"], span["start"], span["end"]
                is_found = any(place.start < end and start < place.end for place in found[i, term])
                yield _outcome(model.lexicon, term, span["label"], mention, is_found)


def _labelled_part(record: Record) -> Record | None:
    """The record with only its labelled spans, in the order of the mentions that they become."""
    spans = [span for span in record.get("spans", ()) if "label" in span]
    record["spans"] = sorted(spans, key=lambda span: (span["start"], span["end"]))
    return record if spans else None


def _example_outcomes(example: Example, spans_key: str, lexicon: Lexicon) -> Iterator[Outcome]:
    mentions = get_mentions(example.predicted, spans_key)
    for span in example.reference.spans.get(spans_key, ()):
        if not (label := span.label_ or span.kb_id_):
            continue
        start, end = span.start_char, span.end_char
        here = [m for m in mentions if m["start"] < end and start < m["end"]]
        mention = next((m for m in here if span.id_ in ("", m["term"])), None)
        if mention is not None:
            mentions.remove(mention)  # one token may hold a term twice
        # The span's own text is a note's, and scores are saved in a pipeline's meta.
        term = mention["term"] if mention else span.id_ or "(not found)"
        yield _outcome(lexicon, term, label, mention, mention is not None)


def _outcome(
    lexicon: Lexicon, term: str, label: str, mention: Mention | None, is_found: bool
) -> Outcome:
    sense = lexicon[term].find_sense(label) if term in lexicon else None
    gold = sense.name if sense else NONE if label.upper() == NONE else label
    scores = mention["scores"] if mention else {}
    top = max(scores, key=scores.__getitem__, default=None)
    is_answered = mention is not None and mention["status"] in ("ok", "not_term")
    return Outcome(term, gold, top, is_answered, is_found, sense is not None)
