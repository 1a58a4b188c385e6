"""What the answers to an audit show."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Literal, NamedTuple

from spacy_wsd.teaching.audit.estimates import Estimate, estimate
from spacy_wsd.text.records import Status

_ANSWERED = ("ok", "not_term")
_STALE = {
    "notes": "Stale: notes were added since. Start a new audit.",
    "teaching": "Stale: it measured the model before the latest teaching. Start a new audit.",
}


class Pick(NamedTuple):
    """How a mention was drawn, and what the model made of it.

    weight: How many mentions it stands for.
    stratum: Only in format 1, which has no `status`. The stratum's mentions then share `weight`.
    """

    stratum: int | None
    weight: float
    predicted: str
    status: Status | None = None

    @property
    def is_answered(self) -> bool:
        """Whether the pipeline gives its sense, and does not abstain."""
        return self.status in _ANSWERED


@dataclass(frozen=True)
class Figures:
    """Each is None if it is not measured.

    answered: The share of all mentions whose status is `ok` or `not_term`.
    answered_accuracy: The share of those that is right.
    accuracy: The share of all mentions whose top sense is right, whatever the status.
    """

    answered: Estimate | None = None
    answered_accuracy: Estimate | None = None
    accuracy: Estimate | None = None


@dataclass(frozen=True)
class AuditReport(Figures):
    """What one audit shows.

    terms: The figures of each term.
    precision: For each term and sense, the share of its predictions that is right.
    n_drawn, n_answered, n_skipped: The mentions of the audit. A skipped one counts for nothing.
    n_known: How many of the answers are from teaching. The model was fitted without each.
    covered: The share of all mentions that the answers stand for. The intervals span the rest.
    stale: What has changed since the mentions were drawn, if anything.
    is_stopped: Whether it was given up before its last mention.
    at, experts, model: When it was drawn, who answered, and the id of the model that it measured.
    """

    terms: dict[str, Figures] = field(default_factory=dict)
    precision: dict[str, dict[str, Estimate]] = field(default_factory=dict)
    n_drawn: int = 0
    n_answered: int = 0
    n_skipped: int = 0
    n_known: int = 0
    covered: float = 0.0
    stale: Literal["notes", "teaching"] | None = None
    is_stopped: bool = False
    at: datetime | None = None
    experts: tuple[str, ...] = ()
    model: str | None = None

    @property
    def n_open(self) -> int:
        return self.n_drawn - self.n_answered - self.n_skipped

    @property
    def is_under_way(self) -> bool:
        return self.n_open > 0 and not self.is_stopped

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values. They hold no text of a note."""
        return _plain(self)

    def __str__(self) -> str:
        if self.accuracy is None:
            return "Accuracy: not measured"
        parts = [f"Answered: {self.answered}."] if self.answered else []
        if self.answered_accuracy:
            parts.append(f"Right when answered: {self.answered_accuracy}.")
        parts.append(f"Accuracy{' of the top sense' * bool(parts)}: {self.accuracy}.")
        if self.n_open:
            state = "were left when it was stopped" if self.is_stopped else "await an answer"
            parts.append(f"{self.n_open:,} of {self.n_drawn:,} mentions {state}.")
        return " ".join([*parts, _STALE[self.stale]] if self.stale else parts)


class _Judged(NamedTuple):
    weight: float
    is_right: bool
    pick: Pick


def summarise(
    answers: Sequence[tuple[str, Pick, str | None]], n_drawn: int, weight: float
) -> AuditReport:
    """What some answers to an audit show.

    answers: For each, the term, how it was drawn, and the sense. None is "cannot tell".
    weight: How many mentions the whole audit stands for.
    """
    told = [(term, pick, sense) for term, pick, sense in answers if sense]
    strata: Counter[tuple[str, int | None, float]] = Counter(
        (t, pick.stratum, pick.weight) for t, pick, _ in told if pick.stratum is not None
    )
    by_term: dict[str, list[_Judged]] = defaultdict(list)
    for term, pick, sense in sorted(told, key=lambda each: (each[0], each[1].predicted)):
        share = pick.weight / strata.get((term, pick.stratum, pick.weight), 1)
        by_term[term].append(_Judged(share, sense == pick.predicted, pick))
    measured = math.fsum(each for _, _, each in strata) if strata or not told else weight
    overall = _figures([each for own in by_term.values() for each in own], weight - measured)
    return AuditReport(
        **vars(overall),
        terms={term: _figures(own) for term, own in by_term.items()},
        precision={term: _precision(own) for term, own in by_term.items()},
        n_drawn=n_drawn,
        n_answered=len(told),
        n_skipped=len(answers) - len(told),
        covered=measured / weight,
    )


def _figures(judged: Sequence[_Judged], unmeasured: float = 0.0) -> Figures:
    return Figures(
        estimate([(j.weight, j.pick.is_answered) for j in judged if j.pick.status]),
        estimate([(j.weight, j.is_right) for j in judged if j.pick.is_answered]),
        estimate([(j.weight, j.is_right) for j in judged], unmeasured),
    )


def _precision(judged: Sequence[_Judged]) -> dict[str, Estimate]:
    by_sense = defaultdict(list)
    for each in judged:
        by_sense[each.pick.predicted].append((each.weight, each.is_right))
    return {sense: found for sense, own in by_sense.items() if (found := estimate(own))}


def _plain(value: Any) -> Any:
    match value:
        case Figures():
            return {each.name: _plain(getattr(value, each.name)) for each in fields(value)}
        case Estimate():
            return {name: round(each, 10) for name, each in value._asdict().items()}
        case float():
            return round(value, 10)  # as spaCy writes it
        case dict():
            return {key: _plain(each) for key, each in value.items()}
        case datetime():
            return value.isoformat(timespec="seconds")
        case tuple():
            return list(value)
    return value
