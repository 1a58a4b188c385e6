"""Measure how little the default method asks of an expert, on every real corpus.

    WSD_CORPORA=path/to/corpora python benchmarks/learning.py

It prints the main table, and writes it with all the others to OUTPUT/results.md. The main plot is
OUTPUT/learning.png, and each study has its own plots in OUTPUT/CORPUS/STUDY. It resumes if it is
stopped. Side studies run on fewer folds, and on MSH on fewer terms, as their headings say.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from real_corpora import MIN_MENTIONS, OUTPUT, named_acronyms, read_corpus

from spacy_wsd import InputError
from spacy_wsd.experiments import metrics, plots, tables
from spacy_wsd.experiments.corpus import Corpus
from spacy_wsd.experiments.metrics import Results, area, mean_curve
from spacy_wsd.experiments.report import write_markdown, write_report
from spacy_wsd.experiments.settings import GROUPS, SETTINGS
from spacy_wsd.experiments.simulation import Study, simulate

TITLES = {
    "msh": "MSH abstracts",
    "casi": "CASI clinical windows",
    "mtsamples": "MTSamples whole notes",
    "cva": "CASI, native CVA",
}
CURVES = ["random", "active", "provide-1", "answers", "cue"]
INFORMED = ["glossary", "glossary-answers", "glossary-wrong-cue", "names-wrong-cue"]
SUPERVISED = ["every-label", "every-label-unpruned", "majority"]

#: One corpus's results, by the name of the study.
Studies = dict[str, Results]


def plan(name: str, corpus: Corpus, every: int, folds: range, few: range) -> dict[str, Study]:
    """The studies of one corpus. A run that two of them need is done once."""
    terms = corpus.select(min_mentions=MIN_MENTIONS[name])
    if name == "cva":
        return {"main": Study(SUPERVISED, terms, folds)}
    names = ["names", "names-answers", "answers", "majority"]
    if name == "mtsamples":
        main = Study(["answers", "cue", *SUPERVISED], terms, folds)
        informed = Study(INFORMED, terms, folds)
        return {"main": main, "names": Study(names, terms, folds), "glossary": informed}

    terms = named = some = terms[::every]
    if name == "msh":
        named, some = [term for term in terms if term in named_acronyms()], terms[::5]
    with_names = [each for each in GROUPS["ablations"] if SETTINGS[each].uses_names]
    without_names = [each for each in GROUPS["ablations"] if each not in with_names]
    studies = {
        "main": Study([*CURVES, "rules", *SUPERVISED], terms, folds),
        "names": Study(names, named, folds),
        "wrong-cue": Study(["cue", "wrong-cue", "only-cue-wrong"], terms, few),
        "missing-sense": Study(GROUPS["missing"], terms, folds),
        "ablations": Study(without_names, some, few),
        "ablations-names": Study(with_names, named, few),
    }
    if name == "msh":
        studies["all-terms"] = Study(SUPERVISED, corpus.select()[::every], folds)
        studies["skewed"] = Study(GROUPS["skewed"], terms[::8], folds)
    else:
        studies["glossary"] = Study(INFORMED, terms, few)
    return studies


def alc(study: str, name: str) -> Callable[[Studies], float]:
    return lambda s: area(mean_curve(s[study][name]))


def at(study: str, name: str, step: int) -> Callable[[Studies], float]:
    return lambda s: mean_curve(s[study][name])[step]


def to_90(name: str) -> Callable[[Studies], str]:
    return lambda s: tables.answers_to_90(mean_curve(s["main"][name]))


def least_lead(studies: Studies) -> str:
    lead = mean_curve(studies["main"]["cue"]) - mean_curve(studies["main"]["provide-1"])
    return f"{lead.min():+.3f}, at {lead.argmin()}"


def wrong_cue(name: str) -> Callable[[Studies], str]:
    return lambda s: ", ".join(
        f"{tables.wrong_cue_cost(s['wrong-cue'], name, step):.3f}" for step in (10, 20)
    )


def calibration(study: str, name: str) -> Callable[[Studies], str]:
    return lambda s: ", ".join(
        f"{metrics.calibration_error(metrics.pooled(s[study][name]), n):.3f}" for n in (5, 20)
    )


def missing(name: str) -> Callable[[Studies], str]:
    return lambda s: ", ".join(
        f"{share:.3f}" for share in metrics.missing_sense_shares(s["missing-sense"][name])
    )


def over_mentions(study: str, name: str, step: int = 0) -> Callable[[Studies], float]:
    return lambda s: mean_curve({"": metrics.pooled(s[study][name])})[step]


def without_brackets(study: str, name: str) -> Callable[[Studies], float]:
    return lambda s: area(mean_curve(metrics.without_bracketed(s[study][name])))


def when_ok(study: str, name: str, *steps: int) -> Callable[[Studies], str]:
    return lambda s: ", ".join(
        "{1:.3f} of {0:.0%}".format(*metrics.answered(metrics.pooled(s[study][name]), step))
        for step in steps
    )


ROWS: list[tuple[str, Callable[[Studies], object]]] = [
    ("commonest sense: accuracy", alc("main", "majority")),
    ("the same, over all mentions", over_mentions("main", "majority")),
    ("best cues as plain rules: accuracy", alc("main", "rules")),
    ("paper, random: ALC", alc("main", "random")),
    ("paper, active: ALC", alc("main", "active")),
    ("paper, active: answers to 90%", to_90("active")),
    ("paper, best cue: ALC", alc("main", "provide-1")),
    ("answers only, no seeds: ALC", alc("main", "answers")),
    ("the same: answers to 90%", to_90("answers")),
    ("the same: accuracy at 10 answers", at("main", "answers", 10)),
    ("the same: ALC without `(X)`", without_brackets("main", "answers")),
    ("the same: calibration error at 5, 20 answers", calibration("main", "answers")),
    ("the same: `ok` at 1, 2, 3, 5 answers", when_ok("main", "answers", 1, 2, 3, 5)),
    ("the same, on skewed terms", when_ok("skewed", "skewed-answers", 1, 2, 3, 5)),
    ("the same, with the glossary", when_ok("glossary", "glossary-answers", 1, 2, 3, 5)),
    ("best cue: ALC", alc("main", "cue")),
    ("the same: least lead over the paper's, from 0 to 50 answers", least_lead),
    ("the same: calibration error at 5, 20 answers", calibration("main", "cue")),
    ("cost of one wrong cue at 10, 20 answers", wrong_cue("wrong-cue")),
    ("the same, if it is its sense's only cue", wrong_cue("only-cue-wrong")),
    ("`ok` with a wrong cue and names", when_ok("glossary", "names-wrong-cue", 0)),
    ("the same, with the glossary", when_ok("glossary", "glossary-wrong-cue", 0)),
    ("names alone: accuracy", alc("names", "names")),
    ("the same, over all mentions", over_mentions("names", "names")),
    ("the same, without `(X)`", without_brackets("names", "names")),
    ("the same: accuracy of `ok`, and its share", when_ok("names", "names", 0)),
    ("names and answers: ALC", alc("names", "names-answers")),
    ("the same: accuracy at 10 answers", at("names", "names-answers", 10)),
    ("every label: accuracy", alc("main", "every-label")),
    ("the same, unpruned", alc("main", "every-label-unpruned")),
    ("the same, on all 203 terms", alc("all-terms", "every-label")),
    ("the same: macro-F1", lambda s: metrics.macro_f1(s["main"]["every-label"])),
    ("missing sense, unlabelled: not `ok`, others `ok`", missing("missing-unlabelled")),
    ("the same, absent from the pool", missing("missing-absent")),
]


def main_table(results: dict[str, Studies]) -> str:
    def cell(figure: Callable[[Studies], object], studies: Studies) -> object:
        try:
            return figure(studies)
        except KeyError:  # the corpus has no such study or setting
            return None

    rows = [[row, *(cell(f, s) for s in results.values())] for row, f in ROWS]
    return tables.markdown(["", *(TITLES[name] for name in results)], rows)


def main(
    output: Path = OUTPUT,
    corpus: Annotated[list[str] | None, typer.Option(help=f"Of {list(TITLES)}.")] = None,
    study: Annotated[list[str] | None, typer.Option(help="Such as main or names.")] = None,
    msh_folds: Annotated[int, typer.Option(help="Run the first N of MSH's 10 folds.")] = 10,
    folds: Annotated[int, typer.Option(help="The same for the clinical corpora.")] = 10,
    msh_side_folds: Annotated[int, typer.Option(help="The same for MSH's side studies.")] = 2,
    side_folds: Annotated[int, typer.Option(help="The same for CASI's side studies.")] = 3,
    every: Annotated[int, typer.Option(help="Run every Nth term of MSH and CASI.")] = 1,
    n_process: int = 2,
) -> None:
    if unknown := set(corpus or ()) - TITLES.keys():
        raise typer.BadParameter(f"{unknown} is not among the corpora, {list(TITLES)}.")
    results: dict[str, Studies] = {}
    reports = []
    for name in corpus or TITLES:
        n_folds, n_few = (msh_folds, msh_side_folds) if name == "msh" else (folds, side_folds)
        notes = read_corpus(name)
        planned = plan(name, notes, every, range(n_folds), range(n_folds)[:n_few])
        planned = {key: each for key, each in planned.items() if not study or key in study}
        found = simulate(notes, list(planned.values()), output / name, n_process=n_process)
        results[name] = {key: each for key, each in zip(planned, found, strict=True) if each}
        for key, each in results[name].items():
            n_terms = max(map(len, each.values()))
            size = f"{n_terms} terms, {len(planned[key].folds)} of 10 folds"
            heading = f"{TITLES[name]}, {key}: {size}"
            reports.append(write_report(each, notes, output / name / key, heading))

    panels = {
        f"{TITLES[name]}, {len(found['cue'])} terms": {n: mean_curve(found[n]) for n in CURVES}
        for name in ("msh", "casi")
        if (found := results.get(name, {}).get("main"))
    }
    if panels:
        plots.plot_curves(panels, output / "learning.png")
    table = main_table(results)
    write_markdown(output / "results.md", "\n\n".join([table, *reports]))
    print(f"{table}\n\nAll tables are in {output / 'results.md'}")


if __name__ == "__main__":
    try:
        typer.run(main)
    except InputError as error:
        raise SystemExit(f"Error: {error}") from None
