"""Time every feature through every interface that users call.

    WSD_CORPORA=path/to/corpora python benchmarks/speed.py [--part NAME]

It prints the tables of docs/speed.md. Use a quiet Linux machine. In one process, times are CPU
times, each the best of a few rounds that take turns, after one round that warms every cache.
"""

import resource
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from subprocess import check_output
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np
import spacy
import speed_commands
import typer
from real_corpora import corpus_path
from spacy.language import Language
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc, Span
from speed_commands import Rows

import spacy_wsd
from spacy_wsd.experiments.tables import markdown

ROUNDS = 5

START = """
import resource, time
def mark():
    with open("/proc/self/statm") as pages:
        return time.process_time(), int(pages.read().split()[1]) * resource.getpagesize()
import spacy
imported, blank = mark(), spacy.blank("en")
blank("Sats 97% on RA.")
before = mark()
{}
nlp("Sats 97% on RA.")
after = mark()
print((after[0] - before[0]) / imported[0], (after[1] - before[1]) / 1e6)
"""


@cache
def texts(name: str) -> list[str]:
    return [note["text"] for note in spacy_wsd.read_notes(corpus_path(name))]


def mtsamples() -> list[str]:
    return texts("mtsamples/notes.jsonl")


def sentences() -> list[str]:
    """MTSamples' sentences as they come, so some have no mention."""
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    return [sentence.text for doc in nlp.pipe(mtsamples()[::20]) for sentence in doc.sents]


def pipeline(senses: Iterable[dict] = (), notes: Any = None, cues: Iterable[dict] = ()) -> Language:
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd")
    wsd.add_senses(senses)
    wsd.add_cues(cues)
    if notes is not None:
        wsd.fit(notes)
    return nlp


@Language.factory("look_up")
class LookUp:
    """The dictionary that users write today: each spelling gets its commonest sense."""

    def __init__(self, nlp: Language, name: str) -> None:
        # The patterns would fill the cache of the pipeline's own tokenizer, and slow it down.
        self.matcher, seen, other = PhraseMatcher(nlp.vocab), set(), spacy.blank("en")
        for row in sorted(spacy_wsd.read_glossary(), key=lambda row: -row["use"]):
            new = {row["term"], *row["variants"]} - seen
            self.matcher.add(row["sense"], list(map(other.make_doc, new)))
            seen |= new

    def __call__(self, doc: Doc) -> Doc:
        doc.spans["wsd"] = [Span(doc, start, end, key) for key, start, end in self.matcher(doc)]
        return doc


def best_times(*jobs: Callable[[], Iterable], rounds: int = ROUNDS) -> np.ndarray:
    times = np.zeros((1 + rounds, len(jobs)))
    for turn, job in np.ndindex(times.shape):
        start = time.process_time()
        deque(jobs[job]() or (), maxlen=0)
        times[turn, job] = time.process_time() - start
    return times[1:].min(axis=0)


def in_pipeline() -> Rows:
    yield "work, against the tokenizer", "spacy-wsd", "a dictionary"
    blank, look_up, nlp = spacy.blank("en"), spacy.blank("en"), pipeline()
    look_up.add_pipe("look_up")
    casi = list(spacy_wsd.read_notes(corpus_path("casi/windows.jsonl")))
    notes, abstracts = mtsamples()[::2], texts("msh/MSHCorpus")[::40]
    dense = ["Pt c/o CP and SOB, sats 97% on RA."] * 1000
    piped, called = (lambda p, some: p.pipe(some)), map
    for name, ours, run, some in [
        ("`nlp.pipe` on MTSamples", nlp, piped, notes),
        ("the same, adapted to MTSamples", pipeline(notes=mtsamples()), piped, notes),
        ("the same, with CASI's terms alone", pipeline(notes=casi + mtsamples()), piped, notes),
        ("`nlp.pipe` on SynGP500", nlp, piped, texts("syngp500/notes.jsonl")),
        ("`nlp.pipe` on MEDLINE abstracts", nlp, piped, abstracts),
        ("`nlp(text)` on a whole note of MTSamples", nlp, called, notes),
        ("`nlp(text)` on one of its sentences", nlp, called, sentences()),
        ("`nlp(text)` on a short sentence with six mentions", nlp, called, dense),
    ]:
        times = best_times(*(partial(run, each, some) for each in (blank, ours, look_up)))
        yield name, *(f"{ratio:.2f}" for ratio in times[1:] / times[0])

    wsd, docs = nlp.get_pipe("informed_wsd"), list(nlp.pipe(notes))
    spans = [span for doc in docs[:200] for span in doc.spans["wsd"]]
    tokenizing, *times, explaining = best_times(
        lambda: blank.pipe(notes),
        lambda: wsd.disambiguate(notes),
        lambda: map(spacy_wsd.expand, docs),
        lambda: map(wsd.explain, spans),
    )
    yield "`disambiguate` on MTSamples", f"{times[0] / tokenizing:.2f}", None
    yield "`expand(doc)` on MTSamples", f"{times[1] / tokenizing:.2f}", None
    yield "`explain`, for one mention", f"{1000 * explaining / len(spans):.2f} ms", None


def starting() -> Rows:
    yield "up to the first sentence", "against importing spaCy", "memory added"
    with TemporaryDirectory() as folder:
        spacy_wsd.save(pipeline(notes=mtsamples()), Path(folder, "model"))
        for name, code in {
            "`add_pipe`": "nlp = blank; nlp.add_pipe('informed_wsd')",
            "`spacy.load`, adapted to MTSamples": f"nlp = spacy.load({folder + '/model'!r})",
        }.items():
            runs = [check_output([sys.executable, "-c", START.format(code)]) for _ in range(ROUNDS)]
            ratio, megabytes = np.median([list(map(float, run.split())) for run in runs], axis=0)
            yield name, f"{ratio:.2f}", f"{megabytes:.0f} MB"


def growth() -> Rows:
    yield "at ten times the", "from", "the time grows"
    notes, glossary = mtsamples(), spacy_wsd.read_glossary()
    terms, nlp = sorted({row["term"] for row in glossary}), pipeline()
    few, whole = pipeline(spacy_wsd.read_glossary(terms[::10]), []), " ".join(notes)

    def cues(n: int) -> list[dict]:
        return [{"term": "RA", "label": "room air", "pattern": f"cue{i}x"} for i in range(n)]

    def with_cues(n: int, notes: Any = None) -> Language:
        return pipeline(spacy_wsd.read_glossary(["RA"]), notes, cues(n))

    def pipe(nlp: Language) -> Iterable:
        return nlp.pipe(notes[::4])

    for name, size, job, small, large in [
        ("terms, in `nlp.pipe`", len(terms[::10]), pipe, few, nlp),
        ("notes, in `fit`", 230, lambda n: [pipeline(notes=notes[:n])], 230, 2300),
        ("note's length, in `nlp(text)`", 90_000, lambda n: [nlp(whole[:n])], 90_000, 900_000),
        ("cues, in `add_cues`", 500, lambda n: [with_cues(n)], 500, 5000),
        ("cues, in `nlp.pipe`", 500, pipe, with_cues(500, []), with_cues(5000, [])),
    ]:
        times = best_times(partial(job, small), partial(job, large), rounds=2)
        yield name, f"{size:,}", f"{times[1] / times[0]:.1f} times"


def training(n_notes: int = 2_000_000) -> Rows:
    """It reads the process's peak, so it comes first."""
    yield "work", "CPU", "peak memory"
    notes = (f"ID{i} on RA. {text}" for i, text in enumerate(islice(cycle(mtsamples()), n_notes)))
    start = time.process_time()
    pipeline(notes=notes)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    seconds = time.process_time() - start
    yield f"`fit` on {n_notes:,} distinct notes", f"{seconds:.0f} s", f"{peak:.2f} GB"


PARTS: dict[str, Callable[[], Rows]] = {
    "training": training,
    "pipeline": in_pipeline,
    "starting": starting,
    "growth": growth,
    "commands": lambda: speed_commands.commands(mtsamples()),
    "streaming": lambda: speed_commands.streaming(mtsamples()),
    "processes": lambda: speed_commands.two_processes(mtsamples()),
    "memory": speed_commands.memory,
    "spark": lambda: speed_commands.on_spark(mtsamples()),
}


def main(part: Annotated[list[str] | None, typer.Option(help=f"Of {list(PARTS)}.")] = None) -> None:
    """`teaching.py`, `page.py` and `discovery.py` time the learner, the page and `discover`."""
    for name in part or PARTS:
        header, *rows = PARTS[name]()
        print(markdown(header, rows), end="\n\n", flush=True)


if __name__ == "__main__":
    typer.run(main)
