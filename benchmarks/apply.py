"""Measure the speed and memory of `spacy-wsd apply`.

    WSD_CORPORA=path/to/corpora python benchmarks/apply.py

Speed is measured on MTSamples, repeated, with the CASI terms. Times are by the clock and include
the command's start, so use a quiet machine. Memory is measured on notes that each hold a new word,
with the demo's pipeline and a Matcher cue that has every such note tokenized.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import chain, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import spacy
import typer
from spacy.language import Language

from spacy_wsd.formats.notes import read_notes
from spacy_wsd.formats.reader import read_table
from spacy_wsd.formats.tables import read_cues, read_senses, write_records
from spacy_wsd.text.records import Record

DEMO = Path(__file__).parents[1] / "corpora" / "demo"
ON_RA = {"term": "RA", "label": "room air", "pattern": [{"LOWER": "on"}, {"ORTH": "RA"}]}

# A process inherits its parent's peak memory, so a small parent starts the command.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def main(n_notes: int = 100_000) -> None:
    """Print the figures as a Markdown table. Memory is also measured on ten times the notes."""
    if "WSD_CORPORA" not in os.environ:
        sys.exit("Set WSD_CORPORA to the folder that holds casi/ and mtsamples/.")
    corpora = Path(os.environ["WSD_CORPORA"])
    print("| measure | result | from |\n| --- | --- | --- |")
    with TemporaryDirectory() as name:
        folder = Path(name)
        demo = train(folder / "demo", read_notes(DEMO / "notes.jsonl"), DEMO)
        for row in chain(
            speed(corpora, folder, n_notes), memory(demo, folder, n_notes), long_note(demo)
        ):
            print("| " + " | ".join(row) + " |", flush=True)


def speed(corpora: Path, folder: Path, n_notes: int) -> Iterator[tuple[str, str, str]]:
    samples = list(read_notes(corpora / "mtsamples" / "notes.jsonl"))
    texts = [note["text"] for note in samples]
    nlp = train(folder / "casi", chain(read_notes(corpora / "casi" / "windows.jsonl"), samples))
    notes = folder / "notes.jsonl"
    repeated = islice(cycle(texts), n_notes)
    write_records(notes, ({"id": str(i), "text": text} for i, text in enumerate(repeated)))

    one, _ = run_apply(folder / "casi", notes, folder / "one.jsonl")
    two, _ = run_apply(folder / "casi", notes, folder / "two.jsonl", n_process=2)
    write_records(notes, [])
    start, _ = run_apply(folder / "casi", notes, folder / "none.jsonl")
    check_rows(nlp, texts, n_notes, folder / "one.jsonl")
    if (folder / "one.jsonl").read_bytes() != (folder / "two.jsonl").read_bytes():
        sys.exit("Two processes wrote other rows than one.")

    tokenizer = spacy.blank("en").tokenizer
    seconds(tokenizer.pipe(texts))  # fills its cache
    tokenizing = seconds(tokenizer.pipe(islice(cycle(texts), n_notes)))
    yield (
        f"`apply` on {n_notes:,} notes, against tokenizing them",
        f"{tokenizing / one:.1f} times as fast",
        f"{one:.1f} s and {tokenizing:.1f} s",
    )
    yield (
        "`apply --n-process 2`, against one process",
        f"{one / two:.2f} times as fast",
        f"{two:.1f} s and {one:.1f} s, each with {start:.1f} s to start",
    )


def memory(nlp: Language, folder: Path, n_notes: int) -> Iterator[tuple[str, str, str]]:
    for count in (n_notes, 10 * n_notes):
        write_records(folder / "ids.jsonl", ({"text": f"ID{n} on RA"} for n in range(count)))
        elapsed, peak = run_apply(folder / "demo", folder / "ids.jsonl", folder / "ids.csv")
        yield f"peak memory on {count:,} notes `ID<n> on RA`", f"{peak:.0f} MB", f"{elapsed:.1f} s"


def long_note(nlp: Language) -> Iterator[tuple[str, str, str]]:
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


def train(path: Path, notes: Iterable[Record], tables: Path | None = None) -> Language:
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd")
    if tables:
        wsd.add_senses(read_senses(tables / "senses.csv"))
        wsd.add_cues([*read_cues(tables / "cues.jsonl"), ON_RA])
    wsd.fit(notes)
    nlp.to_disk(path)
    return spacy.load(path)


def run_apply(pipeline: Path, notes: Path, output: Path, n_process: int = 1) -> tuple[float, float]:
    """Run the command, and return its seconds and its peak megabytes."""
    command = ["-m", "spacy_wsd", "apply", pipeline, notes, "-o", output, "--n-process", n_process]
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
