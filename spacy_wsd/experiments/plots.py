"""Learning curves, and accuracy against the share answered, as images."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from spacy_wsd.experiments import metrics
from spacy_wsd.experiments.metrics import Results
from spacy_wsd.experiments.paper import paper_curves
from spacy_wsd.experiments.tables import checkpoints
from spacy_wsd.formats.atomic import atomic_path
from spacy_wsd.formats.extras import import_extra
from spacy_wsd.model.loss import Floats

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_GREY, _ORANGE, _SKY, _GREEN = "#777777", "#E69F00", "#56B4E9", "#009E73"
_BLUE, _RED, _PINK = "#0072B2", "#D55E00", "#CC79A7"

#: Each setting's label, colour and dashes.
_STYLES = {
    "random": ("paper: random", _GREY, "--"),
    "active": ("paper: active", _ORANGE, "--"),
    "req-rec": ("paper: ReQ-ReC", _PINK, "--"),
    "informed": ("paper: informed", "black", "-"),
    "provide-1": ("paper: best cue", _RED, "--"),
    "provide-5": ("paper: 5th best cue", _RED, "-."),
    "provide-10": ("paper: 10th best cue", _RED, ":"),
    "highlight-1": ("paper: best highlight", _SKY, "--"),
    "highlight-2": ("paper: 2nd best highlight", _SKY, "-."),
    "highlight-3": ("paper: 3rd best highlight", _SKY, ":"),
    "answers": ("default: answers only", _BLUE, "-"),
    "cue": ("default: best cue", _GREEN, "-"),
    "wrong-cue": ("default: and a wrong cue", _GREEN, "-."),
    "only-cue-wrong": ("default: only cue wrong", _GREEN, ":"),
    "names-answers": ("default: names and answers", _PINK, "-"),
    "every-label": ("default: every label", "black", ":"),
    "majority": ("commonest sense", _GREY, ":"),
}
_PAPER_PANELS = {
    "A. The four methods": ["random", "active", "req-rec", "informed", "provide-1", "highlight-3"],
    "B. Cues": ["active", "req-rec", "provide-1", "provide-5", "provide-10"],
    "C. Highlights": ["active", "req-rec", "highlight-1", "highlight-2", "highlight-3"],
}


def panels_of(results: Results) -> dict[str, dict[str, Floats]]:
    """The mean curves by panel. A panel needs a setting that asks questions."""
    panels = {}
    for title, prefix in {"": "", "Resampled to 95/5": "skewed-"}.items():
        curves = {
            n: metrics.mean_curve(results[prefix + n]) for n in _STYLES if prefix + n in results
        }
        if any(len(curve) > 1 for curve in curves.values()):
            panels[title] = curves
    return panels


def plot_curves(panels: Mapping[str, Mapping[str, Floats]], path: Path) -> None:
    """Draw learning curves, by the title of their panel and the name of their setting."""
    with _figure(len(panels), path) as all_axes:
        for axes, (title, curves) in zip(all_axes, panels.items(), strict=True):
            horizon = max(map(len, curves.values())) - 1
            axes.axhline(0.9, color="#bbbbbb", linewidth=1)
            for name, curve in curves.items():
                label, colour, dashes = _STYLES[name]
                points = curve if len(curve) > 1 else np.repeat(curve, horizon + 1)
                axes.plot(points, dashes, color=colour, label=label, linewidth=1.8)
            axes.set(title=title, xlabel="answers for each term", xlim=(0, horizon))
            axes.xaxis.get_major_locator().set_params(integer=True)
        lowest = min(curve[-1] for curves in panels.values() for curve in curves.values())
        all_axes[0].set(ylabel="accuracy", ylim=(max(0, min(0.5, lowest - 0.05)), 1.005))


def plot_paper(results: Results, path: Path) -> None:
    """Draw the three panels of the paper's Figures 2 to 4."""
    curves = {name: metrics.mean_over_terms(own) for name, own in paper_curves(results).items()}
    panels = {title: {n: curves[n] for n in names} for title, names in _PAPER_PANELS.items()}
    plot_curves(panels, path)


def plot_answered(results: Results, path: Path) -> None:
    """Draw accuracy against the share answered. A dot marks the default threshold."""
    panels: dict[str, list[tuple[str, metrics.Outcome, int, str]]] = {}
    colours = (_PINK, _GREEN, _SKY, _BLUE, "black")
    for (label, outcomes, step), colour in zip(checkpoints(results), colours, strict=False):
        for group, outcome in metrics.by_number_of_senses(outcomes).items():
            panels.setdefault(group, []).append((label, outcome, step, colour))
    with _figure(len(panels), path) as all_axes:
        for axes, (group, lines) in zip(all_axes, sorted(panels.items()), strict=True):
            axes.axhline(0.9, color="#bbbbbb", linewidth=1)
            for label, outcome, step, colour in lines:
                tried = np.quantile(
                    outcome.confidence[step].astype(float), np.arange(0, 0.96, 0.02)
                )
                points = np.array([metrics.answered(outcome, step, t) for t in tried])
                axes.plot(*points.T, color=colour, label=label, linewidth=1.8)
                axes.plot(*metrics.answered(outcome, step), "o", color=colour)
            axes.set(title=f"Terms with {group} senses", xlabel="share answered", xlim=(0, 1.02))
        all_axes[0].set(ylabel="accuracy of those answered")


@contextmanager
def _figure(n_panels: int, path: Path) -> Iterator[Any]:
    """Yield panels side by side, then give them one legend and save them."""
    module = import_extra("matplotlib.figure", "simulate")
    figure = module.Figure(figsize=(3 + 4 * n_panels, 4.2), layout="constrained")
    all_axes = figure.subplots(1, n_panels, sharey=True, squeeze=False)[0]
    yield all_axes
    lines: dict[str, Any] = {}
    for axes in all_axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
        handles, labels = axes.get_legend_handles_labels()
        lines.update(zip(labels, handles, strict=True))
    known = [label for label, _, _ in _STYLES.values() if label in lines]
    labels = list(dict.fromkeys([*known, *lines]))
    figure.legend(
        [lines[label] for label in labels], labels, loc="outside center right", frameon=False
    )
    with atomic_path(path) as draft:
        figure.savefig(draft, dpi=110, metadata={"Software": None})
