"""An audit as Prodigy's cards. Each holds its part of the draw, so the answers tell the result."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from spacy_wsd.errors import InputError
from spacy_wsd.formats.prodigy import Answer, is_answer
from spacy_wsd.teaching.audit.report import AuditReport, Pick, summarise
from spacy_wsd.teaching.learner import ActiveLearner
from spacy_wsd.teaching.prodigy.cards import Card, last_answers, make_card
from spacy_wsd.teaching.questions import Question, wording
from spacy_wsd.training.sampler import stable_hash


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
    drawn, weight = learner.audit.drawn(), learner.audit.weight
    groups: dict[tuple[str, int], tuple[Question, list[Pick]]] = {}
    for question, pick in drawn:
        copies = question.term, wording(question.context)
        groups.setdefault(copies, (question, []))[1].append(pick)

    id = stable_hash(weight, *((question.key, *pick) for question, pick in drawn))
    audit = {"id": str(id), "size": size, "n_drawn": n_drawn, "weight": weight}
    if begun and begun["id"] != audit["id"]:
        raise InputError(
            f"Dataset {dataset!r} holds an audit of another pipeline, other notes or another size. "
            "Give the same ones to resume it, or a new dataset to start again."
        )
    return [
        make_card(
            question, learner.term(question.term), audit={**audit, "picks": list(map(list, picks))}
        )
        for question, picks in groups.values()
    ]


def audit_report(answers: Sequence[Answer]) -> AuditReport:
    """What the answers to one audit's cards show. Neither pipeline nor notes are needed."""
    if not answers:
        return AuditReport()
    audit = answers[0].card["audit"]
    told = [(a.term, Pick(*pick), a.label) for a in answers for pick in a.card["audit"]["picks"]]
    return summarise(told, audit["n_drawn"], audit["weight"])
