"""A study's tables and plots, written to a folder."""

from pathlib import Path

from spacy_wsd.experiments import metrics, paper, plots, tables
from spacy_wsd.experiments.corpus import Corpus
from spacy_wsd.experiments.metrics import Results
from spacy_wsd.formats.atomic import atomic_path
from spacy_wsd.formats.output import write_table


def write_report(results: Results, corpus: Corpus, folder: Path, heading: str) -> str:
    """Write `report.md`, `curves.csv` and the plots that these results allow.

    RETURNS (str): The report's tables, as Markdown.
    """
    sections = {
        "Accuracy, as a mean over terms. `all mentions` and `macro-F1` are taken at the end. "
        "`without (X)` is the ALC, or else the accuracy": tables.accuracy(results),
        "Calibration error, and the accuracy of `ok` with its share, over all mentions": (
            tables.trust(results)
        ),
        "Accuracy of the share answered, by threshold": tables.thresholds(results),
        "Accuracy lost to a wrong cue": tables.wrong_cues(results),
        "One sense is not listed": tables.missing_senses(results),
        "Ablations: the ALC, or else the accuracy, and calibration error at up to 5 answers": (
            tables.ablations(results)
        ),
        "The paper's Table 3. Above active (`*`) or req-rec (`†`), at p < 0.01": (
            paper.table_3(results)
        ),
        "The paper's Table 4": paper.table_4(results, corpus),
    }
    parts = [f"{title}:\n\n{table}" for title, table in sections.items() if table]
    text = "\n\n".join([f"## {heading}", *parts])

    images = []
    if panels := plots.panels_of(results):
        plots.plot_curves(panels, folder / "curves.png")
        images.append("![Learning curves](curves.png)")
    if paper.paper_curves(results):
        plots.plot_paper(results, folder / "paper.png")
        images.append("![The paper's learning curves](paper.png)")
    if tables.checkpoints(results):
        plots.plot_answered(results, folder / "answered.png")
        images.append("![Accuracy against the share answered](answered.png)")
    rows = (
        {"setting": name, "term": term, "answers": step, "accuracy": round(accuracy, 4)}
        for name, outcomes in results.items()
        for term, curve in metrics.curves(outcomes).items()
        for step, accuracy in enumerate(curve.tolist())
    )
    columns = {"setting": str, "term": str, "answers": int, "accuracy": float}
    write_table(folder / "curves.csv", rows, columns)
    write_markdown(folder / "report.md", "\n\n".join([text, *images]))
    return text


def write_markdown(path: Path, text: str) -> None:
    with atomic_path(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")
