"""Measure the speed and memory of `spacy-wsd apply` and `spacy-wsd expand`.

    WSD_CORPORA=path/to/corpora python benchmarks/apply.py

Speed is measured on MTSamples, repeated, with the whole glossary. Times are by the clock, so use a
quiet machine. Memory is measured on notes that each hold a new word: with the glossary, and with
the demo's pipeline and a Matcher cue that has every such note tokenized.
"""

import filecmp
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import chain, cycle, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

import spacy
import typer
from spacy.language import Language

from spacy_wsd.batch import local
from spacy_wsd.formats.notes import read_notes
from spacy_wsd.formats.output import write_table
from spacy_wsd.formats.reader import read_table
from spacy_wsd.formats.tables import read_cues, read_senses, write_records
from spacy_wsd.glossary.reading import GLOSSARY
from spacy_wsd.pipeline.loading import load_base

#: What was measured, the result, and what that was reckoned from.
Figure = tuple[str, str, str]

DEMO = Path(__file__).parents[1] / "corpora" / "demo"
ON_RA = {"term": "RA", "label": "room air", "pattern": [{"LOWER": "on"}, {"ORTH": "RA"}]}

# A process inherits its parent's peak memory, so a small parent starts the command.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def main(n_notes: int = 250_000, n_short_notes: int = 100_000) -> None:
    """Print the figures as a Markdown table. Memory is also measured on ten times the notes."""
    if "WSD_CORPORA" not in os.environ:
        sys.exit("Set WSD_CORPORA to the folder that holds mtsamples/.")
    samples = read_notes(Path(os.environ["WSD_CORPORA"], "mtsamples", "notes.jsonl"))
    texts = [note["text"] for note in samples]
    print("| measure | result | from |\n| --- | --- | --- |")
    with TemporaryDirectory() as name:
        folder = Path(name)
        for row in chain(
            against_tokenizer(texts, folder, n_notes // 10),
            two_processes(texts, folder, n_notes),
            memory(folder, n_short_notes),
            long_note(load_base(GLOSSARY)),
        ):
            print("| " + " | ".join(row) + " |", flush=True)


def against_tokenizer(texts: list[str], folder: Path, n_notes: int) -> Iterator[Figure]:
    """In this process, after one pass that fills every cache, so with no start-up."""
    notes, nlp = write_notes(folder, texts, n_notes), load_base(GLOSSARY)
    wsd, repeated = nlp.get_pipe("informed_wsd"), list(islice(cycle(texts), n_notes))
    local.apply(GLOSSARY, notes, folder / "rows.jsonl")
    check_rows(nlp, texts, n_notes, folder / "rows.jsonl")
    write_table(folder / "empty.parquet", [], {"id": str})  # imports pyarrow
    tokenizing = seconds(nlp.tokenizer.pipe(repeated))
    times = {"`disambiguate`": seconds(wsd.disambiguate(repeated))}
    for run, suffix in product([local.apply, local.expand], ["csv", "jsonl", "parquet"]):
        start = time.perf_counter()
        run(GLOSSARY, notes, folder / f"out.{suffix}")
        times[f"`{run.__name__}` to .{suffix}"] = time.perf_counter() - start
    for name, taken in times.items():
        measure = f"{name}, {n_notes:,} notes, against tokenizing them"
        yield measure, f"{taken / tokenizing:.2f}", f"{taken:.1f} s and {tokenizing:.1f} s"


def two_processes(texts: list[str], folder: Path, n_notes: int) -> Iterator[Figure]:
    """The whole command, with its start-up."""
    notes = write_notes(folder, texts, n_notes)
    one, _ = run_command("apply", GLOSSARY, notes, "-o", folder / "one.csv")
    two, _ = run_command("apply", GLOSSARY, notes, "-o", folder / "two.csv", "--n-process", 2)
    if not filecmp.cmp(folder / "one.csv", folder / "two.csv", shallow=False):
        sys.exit("Two processes wrote other rows than one.")
    start, _ = run_command("apply", GLOSSARY, write_notes(folder, texts, 1), "-o", folder / "0.csv")
    yield (
        f"`apply --n-process 2` on {n_notes:,} notes, against one process",
        f"{one / two:.2f} times as fast",
        f"{two:.1f} s and {one:.1f} s, each with {start:.1f} s to start",
    )


def memory(folder: Path, n_notes: int) -> Iterator[Figure]:
    save_demo(folder / "demo")
    notes, output = folder / "ids.jsonl", folder / "ids.csv"
    runs = {
        "`apply` with the glossary": ("apply", GLOSSARY),
        "`expand` with the glossary": ("expand", GLOSSARY),
        "`apply` with a Matcher cue": ("apply", folder / "demo"),
    }
    for name, arguments in runs.items():
        peaks = []
        for count in (n_notes, 10 * n_notes):
            write_records(notes, ({"text": f"ID{n} on RA"} for n in range(count)))
            peaks.append(f"{run_command(*arguments, notes, '-o', output)[1]:.0f} MB")
        sizes = f"{n_notes:,} and {10 * n_notes:,} notes `ID<n> on RA`"
        yield f"peak memory of {name}", " and ".join(peaks), sizes


def long_note(nlp: Language) -> Iterator[Figure]:
    wsd = nlp.get_pipe("informed_wsd")
    text = " ".join(note["text"] for note in read_notes(DEMO / "notes.jsonl"))
    text *= 1 + 1_000_000 // len(text)
    short, long = (
        min(seconds(wsd.disambiguate([text[:length]])) for _ in range(3))
        for length in (100_000, 1_000_000)
    )
    yield (
        "a note of 1,000,000 characters, against one of 100,000",
        f"{long / short:.1f} times as long",
        f"{long:.2f} s and {short:.2f} s",
    )


def write_notes(folder: Path, texts: list[str], n_notes: int) -> Path:
    repeated = enumerate(islice(cycle(texts), n_notes))
    write_records(folder / "notes.jsonl", ({"id": str(i), "text": text} for i, text in repeated))
    return folder / "notes.jsonl"


def save_demo(path: Path) -> None:
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd")
    wsd.add_senses(read_senses(DEMO / "senses.csv"))
    wsd.add_cues([*read_cues(DEMO / "cues.jsonl"), ON_RA])
    wsd.fit(read_notes(DEMO / "notes.jsonl"))
    nlp.to_disk(path)


def run_command(*arguments: object) -> tuple[float, float]:
    """Run `spacy-wsd`, and return its seconds and its peak megabytes."""
    command = ["-m", "spacy_wsd", *arguments]
    start = time.perf_counter()
    peak = subprocess.check_output(
        [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, command)]
    )
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, int(peak) * unit / 1e6


def check_rows(nlp: Language, texts: list[str], n_notes: int, output: Path) -> None:
    """Stop unless the output has the rows that `nlp.pipe` gives."""
    keys = ("start", "end", "text", "term", "sense", "kb_id", "status")
    mentions = [doc._.mentions for doc in nlp.pipe(texts[:n_notes])]
    expected = [
        {"note_id": str(i), "probability": max(m["scores"].values()), **{k: m[k] for k in keys}}
        for i, found in enumerate(islice(cycle(mentions), n_notes))
        for m in found
    ]
    if list(read_table(output)) != expected:
        sys.exit("`apply` wrote other rows than `nlp.pipe` gives.")


def seconds(work: Iterable[object]) -> float:
    start = time.perf_counter()
    for _ in work:
        pass
    return time.perf_counter() - start


if __name__ == "__main__":
    typer.run(main)
