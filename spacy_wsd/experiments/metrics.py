"""Figures from outcomes. A step is a number of answers, and -1 is the last."""

from collections.abc import Mapping

import numpy as np
from scipy import stats
from sklearn.metrics import f1_score

from spacy_wsd.experiments.store import STATUSES, Outcome
from spacy_wsd.experiments.trial import MISSING
from spacy_wsd.model.loss import Floats

#: One setting's outcome for each term, and its accuracy at each step for each term.
Outcomes = Mapping[str, Outcome]
Curves = Mapping[str, Floats]
#: The outcomes of each setting, by its name.
Results = Mapping[str, Outcomes]

_ANSWERED = [STATUSES.index("ok"), STATUSES.index("not_term")]
_N_BINS = 10


def curves(outcomes: Outcomes) -> dict[str, Floats]:
    """Each term's accuracy by its top sense, whatever the status."""
    return {term: (o.predicted == o.truth).mean(axis=1) for term, o in outcomes.items()}


def mean_curve(outcomes: Outcomes) -> Floats:
    """The accuracy at each step, as a mean over terms."""
    return mean_over_terms(curves(outcomes))


def mean_over_terms(by_term: Curves) -> Floats:
    return np.mean(list(by_term.values()), axis=0)


def area(curve: Floats) -> float:
    """The ALC: the mean accuracy after 1, 2, ... answers. For one point, it is that point."""
    return float(curve[1:].mean() if len(curve) > 1 else curve[0])


def answers_to(curve: Floats, accuracy: float = 0.9) -> int | None:
    """The fewest answers at which a curve has this accuracy, or None if it never does."""
    return int(np.argmax(curve >= accuracy)) if curve.max() >= accuracy else None


def pooled(outcomes: Outcomes) -> Outcome:
    """The mentions of all terms together."""
    return Outcome.join(list(outcomes.values()))


def without_bracketed(outcomes: Outcomes) -> dict[str, Outcome]:
    """Leave out the test mentions of the form `(X)`, which mostly follow their long form."""
    return {t: o.where(~o.is_bracketed) for t, o in outcomes.items() if not o.is_bracketed.all()}


def macro_f1(outcomes: Outcomes, step: int = -1) -> float:
    """The mean over terms of the mean F1 of the senses that are true or predicted."""
    scores = [f1_score(o.truth, o.predicted[step], average="macro") for o in outcomes.values()]
    return float(np.mean(scores))


def calibration_error(outcome: Outcome, step: int) -> float:
    """The expected calibration error of the top sense's probability, in ten equal bins."""
    confidence = outcome.confidence[step].astype(float)
    bins = np.minimum(confidence * _N_BINS, _N_BINS - 1).astype(int)
    gaps = np.bincount(bins, confidence - (outcome.predicted[step] == outcome.truth))
    return float(np.abs(gaps).sum() / len(confidence))


def answered(outcome: Outcome, step: int, threshold: float | None = None) -> tuple[float, float]:
    """The share of mentions that get an answer, `ok` or `not_term`, and the accuracy of those.

    threshold: One to try, in place of the component's default.
    """
    is_answered = np.isin(outcome.status[step], _ANSWERED)
    if threshold is not None:
        is_familiar = outcome.status[step] != STATUSES.index("unfamiliar")
        is_answered = is_familiar & (outcome.confidence[step] >= threshold)
    is_right = (outcome.predicted[step] == outcome.truth)[is_answered]
    return float(is_answered.mean()), float(is_right.mean()) if len(is_right) else np.nan


def by_number_of_senses(outcomes: Outcomes) -> dict[str, Outcome]:
    """The mentions of the terms that have two senses, and of those that have more."""
    groups: dict[str, list[Outcome]] = {"2": [], "3 or more": []}
    for outcome in outcomes.values():
        groups["2" if len(np.unique(outcome.truth)) < 3 else "3 or more"].append(outcome)
    return {name: Outcome.join(group) for name, group in groups.items() if group}


def missing_sense_shares(outcomes: Outcomes, step: int = -1) -> tuple[float, float]:
    """The share of an unlisted sense's mentions with no answer, and that of the others with one.

    Both are means over terms.
    """

    def mean_answered(is_missing: bool) -> float:
        parts = [o.where((o.truth == MISSING) == is_missing) for o in outcomes.values()]
        shares = [answered(part, step)[0] for part in parts if len(part.truth)]
        return float(np.mean(shares)) if shares else np.nan

    return 1 - mean_answered(True), mean_answered(False)


def area_gaps(ours: Curves, theirs: Curves) -> Floats:
    """For each term, by how much one setting's ALC is above another's."""
    return np.array([area(ours[term]) - area(theirs[term]) for term in ours])


def is_significantly_ahead(ours: Curves, theirs: Curves, alpha: float = 0.01) -> bool:
    """Whether one setting leads another, by Wilcoxon's two-sided signed-rank test over terms."""
    gaps = area_gaps(ours, theirs)
    return bool(gaps.mean() > 0 and stats.wilcoxon(gaps[gaps != 0]).pvalue < alpha)
