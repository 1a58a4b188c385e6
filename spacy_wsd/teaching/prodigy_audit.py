"""An audit as Prodigy's cards. Each holds its part of the draw, so the answers tell the result."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from spacy_wsd.errors import InputError
from spacy_wsd.formats.prodigy import Answer, is_answer
from spacy_wsd.teaching.audit import AuditReport
from spacy_wsd.teaching.estimates import estimate
from spacy_wsd.teaching.learner import ActiveLearner
from spacy_wsd.teaching.prodigy_cards import Card, last_answers, make_card
from spacy_wsd.teaching.questions import Question, wording
from spacy_wsd.training.sample import stable_hash


class _Pick(NamedTuple):
    """A drawn mention: its stratum among the term's, that stratum's weight, and its top sense."""

    stratum: int
    weight: float
    predicted: str


def audit_answers(rows: Iterable[Mapping[str, Any]], dataset: str) -> list[Answer]:
    """The answers that stand for the one audit in a dataset."""
    own = [row if is_answer(row) and "audit" in row["wsd"] else {} for row in rows]
    if len({row["wsd"]["audit"]["id"] for row in own if row}) > 1:
        raise InputError(
            f"Dataset {dataset!r} holds more than one audit, and they cannot be pooled. Keep each "
            "in a dataset of its own."
        )
    return last_answers(own, dataset)


def draw_cards(
    learner: ActiveLearner, dataset: str, earlier: Sequence[Answer], size: int | None = None
) -> list[Card]:
    """Draw an audit. The same dataset, pipeline, notes and size give the same cards.

    earlier (Sequence[Answer]): The dataset's answers, which must be of this very audit.
    size (int | None): How many mentions to draw. By default, as many as the dataset began with.
    RETURNS (list[dict]): The cards in order, answered or not. Copies of a mention share one.
    """
    begun = earlier[0].card["audit"] if earlier else {}
    size = begun.get("size") if size is None else size
    n_drawn = learner.audit.start(size, seed=stable_hash(dataset))
    states = learner._log.states
    weights = {term: state.draw.data["strata"] for term, state in states.items() if state.draw}
    drawn = sorted((each.turn, term, each) for term in weights for each in states[term].drawn)
    groups: dict[tuple[str, int], tuple[Question, list[_Pick]]] = {}
    for _, term, (context, stratum, predicted, _) in drawn:
        first: tuple[Question, list[_Pick]] = Question(term, context, reason="audit"), []
        pick = _Pick(stratum, weights[term][stratum], predicted)
        groups.setdefault((term, wording(context)), first)[1].append(pick)

    id = stable_hash(weights, *((each.context.key, each.predicted) for _, _, each in drawn))
    audit = {"id": str(id), "size": size, "n_drawn": n_drawn}
    audit["weight"] = sum(map(sum, weights.values()))
    if begun and begun["id"] != audit["id"]:
        raise InputError(
            f"Dataset {dataset!r} holds an audit of another pipeline, other notes or another size. "
            "Give the same ones to resume it, or a new dataset to start again."
        )
    lexicon = learner.lexicon
    return [
        make_card(question, lexicon, audit={**audit, "picks": list(map(list, picks))})
        for question, picks in groups.values()
    ]


def audit_report(answers: Sequence[Answer]) -> AuditReport:
    """What the answers to one audit's cards show. Neither pipeline nor notes are needed."""
    if not answers:
        return AuditReport()
    audit = answers[0].card["audit"]
    picks = [(each, _Pick(*pick)) for each in answers for pick in each.card["audit"]["picks"]]
    told = [(answer, pick) for answer, pick in picks if answer.label]
    counts = Counter((answer.term, pick.stratum) for answer, pick in told)
    outcomes: list[tuple[float, bool]] = []
    by_sense = defaultdict(list)
    for answer, pick in told:
        weight = pick.weight / counts[answer.term, pick.stratum]
        outcomes.append((weight, answer.label == pick.predicted))
        by_sense[answer.term, pick.predicted].append(outcomes[-1])
    precision: dict[str, dict] = {}
    for (term, sense), own in sorted(by_sense.items()):
        precision.setdefault(term, {})[sense] = estimate(own)
    measured = min(sum(weight for weight, _ in outcomes), audit["weight"])
    return AuditReport(
        accuracy=estimate(outcomes, audit["weight"] - measured),
        precision=precision,
        n_drawn=audit["n_drawn"],
        n_answered=len(told),
        n_skipped=len(picks) - len(told),
        covered=measured / audit["weight"],
    )
