"""Scoring predicted mentions against gold mentions, for `evaluate` and for spaCy's scorer."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

from spacy.training import Example

from spacy_wsd.errors import InputError
from spacy_wsd.formats.records import as_records
from spacy_wsd.pipeline.annotations import get_mentions
from spacy_wsd.text.records import NONE, Mention, Record, snippet
from spacy_wsd.text.terms import Lexicon
from spacy_wsd.text.words import Words, batches

if TYPE_CHECKING:
    from spacy_wsd.pipeline.component import InformedWSD


class Scored(NamedTuple):
    """One gold mention, and what became of it.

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


#: The columns of a wrong mention's row, and their types.
MISTAKE_COLUMNS: dict[str, type] = {
    **{"note_id": str, "start": int, "end": int, "text": str, "term": str, "label": str},
    **{"predicted": str, "probability": float, "status": str, "snippet": str},
}


def evaluate(
    wsd: "InformedWSD",
    records: Iterable[Any],
    *,
    on_mistake: Callable[[dict[str, Any]], object] | None = None,
) -> dict[str, Any]:
    """Score a component on the labelled spans of some notes, whether or not it would find them.

    wsd (InformedWSD): A fitted component.
    records (Iterable[str | dict | Doc]): The notes. A label is a sense's name or `kb_id`.
    on_mistake (Callable[[dict], object] | None): Takes a row of `MISTAKE_COLUMNS` for each
        mention whose likeliest sense is wrong.
    RETURNS (dict): The `wsd_*` scores.
    """
    scored: Counter[Scored] = Counter()
    for record, mention, each in _score_records(wsd, records):
        scored[each] += 1
        if on_mistake and each.top != each.gold:
            on_mistake(_mistake(record, mention, each))
    if not scored:
        raise InputError(
            "The notes hold no labelled mention, so there is nothing to score. Give notes whose "
            "`spans` have a `label`, or a file of labels."
        )
    return summarize(scored)


def _mistake(record: Record, mention: Mention, each: Scored) -> dict[str, Any]:
    start, end = mention["start"], mention["end"]
    place = record.get("id"), start, end, mention["text"]
    guess = each.top, max(mention["scores"].values(), default=None), mention["status"]
    values = *place, each.term, each.gold, *guess, snippet(record["text"], start, end)
    return dict(zip(MISTAKE_COLUMNS, values, strict=True))


def score_examples(
    examples: Iterable[Example], *, spans_key: str, lexicon: Lexicon, **kwargs: Any
) -> dict[str, Any]:
    """Score annotated Docs. A gold mention that the pipeline did not find counts as wrong.

    examples (Iterable[Example]): Their gold mentions are the reference's group `spans_key`.
    lexicon (Lexicon): The senses, which tell the name that a `kb_id` stands for.
    RETURNS (dict): The `wsd_*` scores, and the `spans_*` scores that `spacy evaluate` prints.
    """
    scored = Counter(o for eg in examples for o in _score_example(eg, spans_key, lexicon))
    scores = summarize(scored)
    overall = {key.removeprefix("wsd_"): value for key, value in scores.items()}
    per_type = {term: _as_prf(each) for term, each in scores["wsd_per_term"].items()}
    as_spans = {**_as_prf(overall), "per_type": per_type or None}
    return scores | {f"spans_{spans_key}_{key}": value for key, value in as_spans.items()}


def summarize(scored: Counter[Scored]) -> dict[str, Any]:
    """The scores over all mentions, and for each term. A share of nothing is None."""
    by_term: dict[str, Counter[Scored]] = defaultdict(Counter)
    for each, count in scored.items():
        by_term[each.term][each] = count
    per_term = {term: _scores([own], _macro_f(own)) for term, own in sorted(by_term.items())}

    def mean(key: str) -> float | None:
        return fmean(each[key] for each in per_term.values()) if per_term else None

    overall = _scores(list(by_term.values()), mean("macro_f"))
    overall |= {"mean_acc": mean("acc"), "per_term": per_term}
    return {f"wsd_{key}": value for key, value in overall.items()}


def _macro_f(scored: Counter[Scored]) -> float:
    from sklearn.metrics import f1_score  # which running a pipeline must not wait for

    gold, top = [each.gold for each in scored], [each.top or "" for each in scored]
    senses, weights = sorted({*gold, *top} - {""}), list(scored.values())
    return float(f1_score(gold, top, labels=senses, average="macro", sample_weight=weights))


def _scores(terms: Sequence[Counter[Scored]], macro_f: float | None) -> dict[str, Any]:
    counts: Counter[str] = Counter()
    for scored in terms:
        gold = Counter[str]()
        for each, n in scored.items():
            gold[each.gold] += n
            counts["right"] += n * (each.top == each.gold)
            counts["answered"] += n * each.is_answered
            counts["answered_right"] += n * (each.is_answered and each.top == each.gold)
            counts["found"] += n * each.is_found
            counts["unknown"] += n * (not each.is_known)
        counts.update(all=gold.total(), majority=max(gold.values()))

    def share(part: str, whole: str = "all") -> float | None:
        return counts[part] / counts[whole] if counts[whole] else None

    return {
        "mentions": counts["all"],
        "acc": share("right"),
        "macro_f": macro_f,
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


def _score_records(
    wsd: "InformedWSD", records: Iterable[Any]
) -> Iterator[tuple[Record, Mention, Scored]]:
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
                yield record, mention, _score(model.lexicon, term, span["label"], mention, is_found)


def _labelled_part(record: Record) -> Record | None:
    """The record with only its labelled spans, in the order of the mentions that they become."""
    spans = [span for span in record.get("spans", ()) if "label" in span]
    record["spans"] = sorted(spans, key=lambda span: (span["start"], span["end"]))
    record.pop("partial", None)
    return record if spans else None


def _score_example(example: Example, spans_key: str, lexicon: Lexicon) -> Iterator[Scored]:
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
        yield _score(lexicon, term, label, mention, mention is not None)


def _score(
    lexicon: Lexicon, term: str, label: str, mention: Mention | None, is_found: bool
) -> Scored:
    sense = lexicon[term].find_sense(label) if term in lexicon else None
    gold = sense.name if sense else NONE if label.upper() == NONE else label
    scores = mention["scores"] if mention else {}
    top = max(scores, key=scores.__getitem__, default=None)
    is_answered = mention is not None and mention["status"] in ("ok", "not_term")
    return Scored(term, gold, top, is_answered, is_found, sense is not None)
