"""Results as Markdown tables. Each function returns "" if the results hold nothing for it."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from spacy_wsd.experiments import metrics
from spacy_wsd.experiments.metrics import Outcomes, Results, area, mean_curve
from spacy_wsd.experiments.settings import ABLATIONS, PAPER_METHOD, SETTINGS

#: The settings, and numbers of answers, at which thresholds are tried.
CHECKPOINTS = [("names", 0), ("cue", 0), ("answers", 5), ("answers", 20), ("every-label", 0)]
_THRESHOLDS = (0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table whose columns line up. Fractions get three digits, and None is left empty."""
    cells = [[_cell(value) for value in row] for row in (header, *rows)]
    if len(cells) == 1:
        return ""
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def answers_to_90(curve: np.ndarray) -> str:
    needed = metrics.answers_to(curve)
    return f"over {len(curve) - 1}" if needed is None else str(needed)


def accuracy(results: Results) -> str:
    """Accuracy along each curve, and at its end."""
    rows = []
    for name, outcomes in _plain(results).items():
        curve, everyone = mean_curve(outcomes), metrics.pooled(outcomes)
        harder = metrics.without_bracketed(outcomes)
        along = [area(curve), answers_to_90(curve), *(_at(curve, n) for n in (0, 5, 10, 20))]
        rows.append(
            [
                name,
                len(outcomes),
                len(curve) - 1 or None,
                *(along if len(curve) > 1 else [None] * len(along)),
                curve[-1],
                np.mean(everyone.predicted[-1] == everyone.truth),
                metrics.macro_f1(outcomes),
                area(mean_curve(harder)) if harder else None,
            ]
        )
    header = ["setting", "terms", "answers", "ALC", "to 90%", "at 0", "at 5", "at 10", "at 20"]
    return markdown([*header, "at end", "all mentions", "macro-F1", "without `(X)`"], rows)


def trust(results: Results) -> str:
    """Calibration, and how often `ok` is given and right."""
    rows = []
    for name, outcomes in _plain(results).items():
        setting = SETTINGS[name]
        if setting.method == PAPER_METHOD or setting.then in ("majority", "rules"):
            continue
        everyone = metrics.pooled(outcomes)
        steps = range(len(everyone.predicted))
        right = np.array([metrics.answered(everyone, step)[1] for step in steps])
        worst = int(np.argmin(np.nan_to_num(right, nan=2)))
        rows.append(
            [
                name,
                *(
                    metrics.calibration_error(everyone, n) if n in steps else None
                    for n in (0, 5, 20)
                ),
                *(_answered(everyone, n) if n in steps else None for n in (0, 5, 20)),
                f"{_answered(everyone, worst)} at {worst}",
            ]
        )
    header = [f"{figure} at {n}" for figure in ("error", "`ok`") for n in (0, 5, 20)]
    return markdown(["setting", *header, "`ok` at its worst"], rows)


def thresholds(results: Results) -> str:
    """Accuracy against the share answered, apart for terms with two senses and with more."""
    rows = [
        [label, group, *(_answered(outcome, step, t) for t in _THRESHOLDS)]
        for label, outcomes, step in checkpoints(results)
        for group, outcome in metrics.by_number_of_senses(outcomes).items()
    ]
    return markdown(["setting", "senses", *map(str, _THRESHOLDS)], rows)


def checkpoints(results: Results) -> list[tuple[str, Outcomes, int]]:
    """Those of `CHECKPOINTS` that were reached: a label, the outcomes and the step."""
    return [
        (name if SETTINGS[name].n_answers(1) == 0 else f"{name}, at {step}", results[name], step)
        for name, step in CHECKPOINTS
        if name in results and step < len(mean_curve(results[name]))
    ]


def wrong_cue_cost(results: Results, name: str, step: int) -> float | None:
    """The accuracy that a wrong cue takes from the best cues, after some answers."""
    right, wrong = (_at(mean_curve(results[each]), step) for each in ("cue", name))
    return None if right is None or wrong is None else right - wrong


def wrong_cues(results: Results) -> str:
    rows = [
        [name, *(wrong_cue_cost(results, name, step) for step in (0, 5, 10, 20))]
        for name in results
        if SETTINGS[name].wrong_cue and not SETTINGS[name].changes and "cue" in results
    ]
    return markdown(["setting", "at 0", "at 5", "at 10", "at 20"], rows)


def missing_senses(results: Results) -> str:
    rows = []
    for name, outcomes in results.items():
        if SETTINGS[name].missing_sense:
            everyone = {"": metrics.pooled(outcomes)}
            shares = [metrics.missing_sense_shares(each) for each in (outcomes, everyone)]
            rows.append([name, len(outcomes), *shares[0], *shares[1]])
    header = ["missing sense not `ok`", "others `ok`"]
    return markdown(["setting", "terms", *header, *(f"{h}, all mentions" for h in header)], rows)


def ablations(results: Results) -> str:
    """What taking each step out does to the ALC, or to the accuracy, and to calibration."""
    rows = [
        [
            step,
            name,
            area(mean_curve(whole)),
            f"{area(mean_curve(ablated)) - area(mean_curve(whole)):+.3f}",
            *(_early_calibration_error(outcomes) for outcomes in (whole, ablated)),
        ]
        for step, (_, names) in ABLATIONS.items()
        for name in names
        if (whole := results.get(name)) and (ablated := results.get(f"{name}-without-{step}"))
    ]
    return markdown(
        ["without", "setting", "with it", "change", "error with", "error without"], rows
    )


def comparison(results: Mapping[tuple[str, str], Outcomes]) -> str:
    """Accuracy, with a row for each classifier and a column for each feature set."""
    names, columns = (list(dict.fromkeys(part)) for part in zip(*results, strict=True))
    cells = {cell: mean_curve(outcomes)[0] for cell, outcomes in results.items()}
    rows = [[name, *(cells.get((name, column)) for column in columns)] for name in names]
    return markdown(["classifier", *columns], rows)


def _plain(results: Results) -> Results:
    """Leave out the settings that have tables of their own."""
    return {
        name: outcomes
        for name, outcomes in results.items()
        if not (SETTINGS[name].changes or SETTINGS[name].missing_sense)
    }


def _early_calibration_error(outcomes: Outcomes) -> float:
    everyone = metrics.pooled(outcomes)
    return metrics.calibration_error(everyone, min(5, len(everyone.predicted) - 1))


def _at(curve: np.ndarray, step: int) -> float | None:
    return float(curve[step]) if step < len(curve) else None


def _answered(outcome: metrics.Outcome, step: int, threshold: float | None = None) -> str:
    share, right = metrics.answered(outcome, step, threshold)
    return f"{right:.3f} of {share:.0%}" if share else "none"


def _cell(value: object) -> str:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{value:.3f}"
    return "" if value is None else str(value).replace("|", r"\|")
