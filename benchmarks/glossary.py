"""Measure how well abbreviations are read out of the box, and what notes and answers add.

    WSD_CORPORA=path/to/corpora python benchmarks/glossary.py

It prints the tables of docs/results.md, and draws OUTPUT/errors-left.png.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import spacy
import typer
from glossary_sets import (
    HALVES,
    Verdict,
    accuracy,
    by_half,
    halves,
    is_same,
    judge,
    labelled,
    notes,
    recall,
    senses_of,
    when_ok,
)
from real_corpora import OUTPUT, corpus_path

from spacy_wsd import ActiveLearner, read_glossary, read_notes
from spacy_wsd.experiments.tables import markdown
from spacy_wsd.text.records import NONE

N_FOLDS, N_ANSWERS = 5, 5


def component(senses: Iterable[dict] = (), texts: Iterable | None = None, **config):
    wsd = spacy.blank("en").add_pipe("informed_wsd", config=config)
    wsd.add_senses(senses)
    if texts is not None:
        wsd.fit(texts)
    return wsd


def unlabelled(records: Iterable[dict]) -> list[dict]:
    """The records, whose spans say only where the mentions are."""
    return [
        {**r, "spans": [{key: s[key] for key in ("start", "end", "term")} for s in r["spans"]]}
        for r in records
    ]


def site_notes(name: str, records: list[dict]) -> list[dict]:
    """MTSamples, in which only these records' spans are mentions to be asked about."""
    own = {record["id"] for record in labelled(name)}
    return [*unlabelled(records), *({**n, "spans": []} for n in notes() if n["id"] not in own)]


def look_up(name: str) -> list[Verdict]:
    """A dictionary: each mention that the glossary finds gets its commonest sense by `use`."""
    commonest = {}
    for row in sorted(read_glossary(), key=lambda row: (-row["use"], row["sense"] == NONE)):
        commonest.setdefault(row["term"], row["sense"])
    records = unlabelled(labelled(name)) if name == "casi" else texts_of(name)
    results = [list(mentions) for mentions in component().disambiguate(records)]
    for mention in (mention for mentions in results for mention in mentions):
        sense = commonest.get(mention["term"], NONE)
        mention.update(scores={sense: 1}, status="ok" if sense != NONE else "not_term")
    return judge(name, results)


def texts_of(name: str) -> list[str]:
    return [record["text"] for record in labelled(name)]


def labels_of(name: str) -> dict[tuple[str, int], str]:
    return {(r["id"], s["start"]): s["label"] for r in labelled(name) for s in r["spans"]}


def with_answers(name: str, counts: Iterable[int], **config) -> dict[int, list[Verdict]]:
    """Cross-validate by note: a scripted expert answers what the learner asks of each term."""
    records, labels = labelled(name), labels_of(name)
    results = {count: [[] for _ in records] for count in counts}
    for fold in range(N_FOLDS):
        nlp = spacy.blank("en")
        nlp.add_pipe("informed_wsd", config=config).add_senses(senses_of(name))
        others = [record for i, record in enumerate(records) if i % N_FOLDS != fold]
        learner = ActiveLearner(nlp, site_notes(name, others))
        for count in range(1, max(results) + 1):
            for question in filter(None, map(learner.ask, halves(name))):
                start = question.context.offset + question.start
                learner.answer(question, labels[question.note_id, start])
            if count in results:
                wsd = learner.nlp.get_pipe("informed_wsd")
                found = wsd.disambiguate(unlabelled(records[fold::N_FOLDS]))
                results[count][fold::N_FOLDS] = list(found)
    return {count: judge(name, each) for count, each in results.items()}


def rows() -> Iterator[tuple[str, str, list[Verdict]]]:
    bare, adapted = component(), component(texts=notes())
    whole, casi = "ambiguous terms in whole notes", "CASI windows"
    yield "running text", "a look-up", look_up("running")
    yield "running text", "nothing", judge("running", bare.disambiguate(texts_of("running")))
    yield "running text", "the notes", judge("running", adapted.disambiguate(texts_of("running")))
    yield whole, "a look-up", look_up("ambiguous")
    yield whole, "nothing", judge("ambiguous", bare.disambiguate(texts_of("ambiguous")))
    yield whole, "the notes", judge("ambiguous", adapted.disambiguate(texts_of("ambiguous")))
    yield whole, "notes, names, 5 answers", with_answers("ambiguous", [N_ANSWERS])[N_ANSWERS]
    windows, names = unlabelled(labelled("casi")), senses_of("casi")
    yield casi, "a look-up", look_up("casi")
    yield casi, "names", judge("casi", component(names, []).disambiguate(windows))
    with_notes = component(names, site_notes("casi", labelled("casi")))
    yield casi, "names, notes", judge("casi", with_notes.disambiguate(windows))
    yield casi, "names, notes, 5 answers", with_answers("casi", [N_ANSWERS])[N_ANSWERS]


def main_table() -> str:
    table = []
    for name, given, verdicts in rows():
        score = recall if name == "running text" else accuracy
        parts = by_half(verdicts)
        oks = ("{:.3f} of {:.0%}".format(*when_ok(part)) for part in parts)
        table.append([name, given, *map(score, parts), *oks])
    return markdown(["set", "given", *HALVES, *(f"`ok`, {half}" for half in HALVES)], table)


def errors_left(n_answers: int, step: int) -> dict[str, list[float]]:
    """The share of errors in every other labelled note, as `ask()` chooses among all terms."""
    records, labels = labelled("ambiguous"), labels_of("ambiguous")
    curves = {}
    for title, senses in (("the glossary", []), ("the labels' own senses", senses_of("ambiguous"))):
        errors = np.zeros(n_answers // step + 1)
        for fold in range(2):
            nlp = spacy.blank("en")
            nlp.add_pipe("informed_wsd").add_senses(senses)
            learner = ActiveLearner(nlp, site_notes("ambiguous", records[1 - fold :: 2]))
            for count in range(n_answers + 1):
                if count % step == 0:
                    errors[count // step] += n_errors(learner, records[fold::2])
                if question := learner.ask():
                    label = labels[question.note_id, question.context.offset + question.start]
                    names = learner.lexicon[question.term].sense_names
                    if (sense := next((n for n in names if is_same(label, n)), None)) is None:
                        learner.add_sense(question.term, sense := label)
                    learner.answer(question, sense)
        curves[title] = (errors / len(labels)).tolist()
    return curves


def n_errors(learner: ActiveLearner, records: list[dict]) -> int:
    results = learner.nlp.get_pipe("informed_wsd").disambiguate(unlabelled(records))
    return sum(
        not is_same(span["label"], max(mention["scores"], key=mention["scores"].get, default=NONE))
        for record, mentions in zip(records, results, strict=True)
        for span, mention in zip(
            sorted(record["spans"], key=lambda span: span["start"]), mentions, strict=True
        )
    )


def plot_errors(path: Path, n_answers: int = 150, step: int = 10) -> str:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    curves, counts = errors_left(n_answers, step), range(0, n_answers + 1, step)
    figure = Figure(figsize=(6.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for title, errors in curves.items():
        axes.plot(counts, errors, marker=".", label=f"starting from {title}")
    axes.set(xlabel="answers, over all 31 terms", ylabel="mentions still wrong", ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=130)
    return markdown(["answers", *map(str, counts[::3])], [[t, *e[::3]] for t, e in curves.items()])


def letter_case_table() -> str:
    """MTSamples' five labelled terms, taught on the notes as they are and run on retyped ones."""
    records = [dict(note) for note in read_notes(corpus_path("mtsamples/labelled.jsonl"))]
    names = [{"term": s["term"], "sense": s["label"]} for r in records for s in r["spans"]]
    own = {record["text"] for record in records}
    rest = [note for note in notes() if note["text"] not in own]
    setups = {"the glossary": [component()] * 2}
    for title, config in (("labels", {}), ("labels, no glossary", {"glossary": False})):
        setups[title] = [component(names, records[1 - f :: 2] + rest, **config) for f in range(2)]
    table = []
    for title, components in setups.items():
        cells = []
        for retype in (str, str.upper, str.lower):
            counts = Counter()
            for fold, wsd in enumerate(components):
                part = records[fold::2]
                results = wsd.disambiguate(retype(record["text"]) for record in part)
                for record, mentions in zip(part, results, strict=True):
                    counts += _retyped_counts(record, mentions, {row["term"] for row in names})
            cells.append(
                f"{counts['right'] / counts['ok']:.3f} of {counts['ok']}; "
                f"{counts['found'] / counts['usual']:.0%} found"
            )
        table.append([title, *cells])
    return markdown(["`ok` is right, from", "as typed", "in capitals", "in small letters"], table)


def _retyped_counts(record: dict, mentions: list[dict], terms: set[str]) -> Counter:
    """An `ok` where the note as typed has no mention is wrong, unless it is another word's own."""
    labels = {span["start"]: span["label"] for span in record["spans"]}
    usual = {start for start, label in labels.items() if label != NONE}
    counts = Counter(usual=len(usual), found=sum(m["start"] in usual for m in mentions))
    for mention in mentions:
        typed = record["text"][mention["start"] : mention["end"]]
        if mention["sense"] and (mention["start"] in labels or typed.lower() == "or"):
            counts["ok"] += mention["term"] in terms
            counts["right"] += is_same(labels.get(mention["start"], NONE), mention["sense"])
    return counts


def main(output: Path = OUTPUT, part: list[str] = ["main", "errors", "case"]) -> None:  # noqa: B006
    parts = {
        "main": main_table,
        "errors": lambda: plot_errors(output / "errors-left.png"),
        "case": letter_case_table,
    }
    for name in part:
        print(parts[name](), end="\n\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
