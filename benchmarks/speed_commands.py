"""The parts of `speed.py` that run the commands and Spark. Times are by the clock."""

import filecmp
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import spacy
from spacy.language import Language

from spacy_wsd.batch import local, spark
from spacy_wsd.formats.notes import read_notes
from spacy_wsd.formats.output import write_table
from spacy_wsd.formats.reader import read_table
from spacy_wsd.formats.tables import read_cues, read_senses, write_records
from spacy_wsd.glossary.reading import GLOSSARY
from spacy_wsd.pipeline.loading import load_base

#: A table: its header, and then its rows.
Rows = Iterator[Sequence[object]]

SUFFIXES = ".csv", ".jsonl", ".parquet"
DEMO = Path(__file__).parents[1] / "corpora" / "demo"
ON_RA = {"term": "RA", "label": "room air", "pattern": [{"LOWER": "on"}, {"ORTH": "RA"}]}

# A process inherits its parent's peak memory, so a small parent starts the command.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def commands(texts: list[str]) -> Rows:
    """Each whole command, with its start-up, on one note and on all."""
    yield "command", "one note", "MTSamples", "against the tokenizer", "peak memory"
    tokenizer = spacy.blank("en").tokenizer
    tokenizing = min(seconds(tokenizer.pipe(texts)) for _ in range(3))
    with temporary_folder() as folder:
        for name, before, output in [
            ("apply", [GLOSSARY], "rows.csv"),
            ("expand", [GLOSSARY], "notes.csv"),
            ("train", [], "model"),
        ]:
            (least, _), (taken, peak) = (
                run_command(name, *before, write_notes(folder, texts, n), "-o", folder / output)
                for n in (1, len(texts))
            )
            times = f"{least:.1f} s", f"{taken:.1f} s"
            yield f"`{name}`", *times, f"{taken / tokenizing:.1f}", f"{peak:.0f} MB"
        size = sum(file.stat().st_size for file in (folder / "model").rglob("*") if file.is_file())
        yield "that pipeline on disk", None, f"{size / 1e6:.1f} MB", None, None


def streaming(texts: list[str], n_notes: int = 10_000) -> Rows:
    """In this process, after one pass that fills every cache, so with no start-up."""
    yield "against the tokenizer", *SUFFIXES
    with temporary_folder() as folder:
        notes, nlp = write_notes(folder, texts, n_notes), load_base(GLOSSARY)
        local.apply(GLOSSARY, notes, folder / "rows.jsonl")
        check_rows(nlp, texts, n_notes, folder / "rows.jsonl")
        write_table(folder / "empty.parquet", [], {"id": str})  # imports pyarrow
        tokenizing = seconds(nlp.tokenizer.pipe(islice(cycle(texts), n_notes)))
        for run in (local.apply, local.expand):
            runs = (map(run, [GLOSSARY], [notes], [folder / f"out{each}"]) for each in SUFFIXES)
            yield f"`{run.__name__}`", *(f"{seconds(each) / tokenizing:.2f}" for each in runs)


def two_processes(texts: list[str], n_notes: int = 300_000) -> Rows:
    """The whole command, with its start-up."""
    yield "`apply`", "one process", "`--n-process 2`", "times as fast"
    with temporary_folder() as folder:
        command = "apply", GLOSSARY, write_notes(folder, texts, n_notes), "-o"
        one, _ = run_command(*command, folder / "one.csv")
        two, _ = run_command(*command, folder / "two.csv", "--n-process", 2)
        if not filecmp.cmp(folder / "one.csv", folder / "two.csv", shallow=False):
            sys.exit("Two processes wrote other rows than one.")
    yield f"{n_notes:,} notes", f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}"


def memory(sizes: tuple[int, ...] = (100_000, 1_000_000)) -> Rows:
    """Each note holds a new word, and the Matcher cue has every note tokenized."""
    yield "peak memory", *(f"{size:,} notes" for size in sizes)
    with temporary_folder() as folder:
        save_demo(folder / "demo")
        notes, output = folder / "ids.jsonl", folder / "ids.csv"
        for name, arguments in {
            "`apply`": ("apply", GLOSSARY),
            "`expand`": ("expand", GLOSSARY),
            "`apply` with a Matcher cue": ("apply", folder / "demo"),
        }.items():
            peaks = []
            for size in sizes:
                write_records(notes, ({"text": f"ID{n} on RA"} for n in range(size)))
                peaks.append(f"{run_command(*arguments, notes, '-o', output)[1]:.0f} MB")
            yield name, *peaks


def on_spark(texts: list[str], n_notes: int = 20_000) -> Rows:
    """One local core, with its worker started."""
    from pyspark.sql import SparkSession

    yield "against the tokenizer", "Spark"
    tokenizer, repeated = spacy.blank("en").tokenizer, list(islice(cycle(texts), n_notes))
    tokenizing = min(seconds(tokenizer.pipe(texts)) for _ in range(3)) * n_notes / len(texts)
    os.environ["PYSPARK_PYTHON"] = sys.executable
    settings = {"spark.master": "local[1]", "spark.driver.host": "127.0.0.1"}
    builder = SparkSession.builder.config(map=settings | {"spark.ui.enabled": "false"})
    with builder.getOrCreate() as session, temporary_folder() as folder:
        rows = ({"id": str(i), "text": text} for i, text in enumerate(repeated))
        write_table(folder / "notes.parquet", rows, {"id": str, "text": str})
        mentions = spark.apply(GLOSSARY, session.read.parquet(str(folder / "notes.parquet")))
        taken = min(seconds(map(type(mentions).count, [mentions])) for _ in range(2))
    yield f"{n_notes:,} notes", f"{taken / tokenizing:.2f}"


@contextmanager
def temporary_folder() -> Iterator[Path]:
    with TemporaryDirectory() as name:
        yield Path(name)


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
