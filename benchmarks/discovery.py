"""Measure `spacy-wsd discover`, and print the tables of docs/discovery.md.

    WSD_CORPORA=path/to/corpora python benchmarks/discovery.py [msh] [mtsamples] [speed]

With no argument it runs all three. The protocols are stated in docs/discovery.md.
"""

import os
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import spacy

from spacy_wsd.discovery import discover, read_inventory
from spacy_wsd.discovery.candidates import short_key
from spacy_wsd.formats.notes import read_notes
from spacy_wsd.formats.reader import read_table
from spacy_wsd.formats.tables import read_senses, write_records
from spacy_wsd.pipeline.component import InformedWSD
from spacy_wsd.text.names import name_key
from spacy_wsd.text.records import NONE

VANDERBILT = "inventories/vanderbilt_discharge_sums.txt"
MINNESOTA = "inventories/ClinicalSenseInventoryII_RefinedMasterFile.txt"
N_NOTES = 100_000
TOP = 40
#: Whether each term has two senses in MTSamples, model-labelled from its contexts.
VERDICTS = Path(__file__).with_name("discovery_verdicts.tsv")

# A process inherits its parent's peak memory, so a small parent starts the command.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class Gold(NamedTuple):
    """A labelled mention."""

    text: str
    start: int
    end: int
    term: str
    label: str

    @property
    def is_bracketed(self) -> bool:
        return self.text[self.start - 1 : self.start] + self.text[self.end : self.end + 1] == "()"


def msh(corpora: Path, folder: Path) -> None:
    golds = read_gold(corpora / "msh" / "MSHCorpus")
    texts = list(dict.fromkeys(gold.text for gold in golds))
    rows = run_discover(texts, folder)[0]

    senses = defaultdict(set)
    for row in read_senses(corpora / "msh" / "acronym-senses.tsv"):
        senses[row["term"]].add(row["kb_id"])
    by_term = defaultdict(list)
    for gold in golds:
        by_term[gold.term].append(gold)
    defined = Counter((gold.term, gold.label) for gold in golds if gold.is_bracketed)
    terms = [term for term in senses if all(defined[term, sense] >= 3 for sense in senses[term])]
    keys = set(map(short_key, terms))
    rows = [row for row in rows if short_key(row["term"]) in keys]
    wsd = train(rows, texts)

    missed, n_proposed, accuracies, plain_accuracies = [], [], [], []
    for term in terms:
        names = {row["sense"] for row in rows if short_key(row["term"]) == short_key(term)}
        n_proposed.append(len(set(map(name_key, names))) / len(senses[term]))
        if not senses[term] <= coinciding(names - {NONE}, by_term[term]):
            missed.append(term)
        pairs = list(zip(predict(wsd, by_term[term]), by_term[term], strict=True))
        meanings = commonest((sense, gold.label) for sense, gold in pairs if sense)
        accuracies.append(mean(meanings.get(sense) == gold.label for sense, gold in pairs))
        if plain := [meanings.get(s) == gold.label for s, gold in pairs if not gold.is_bracketed]:
            plain_accuracies.append(mean(plain))
    found = len(terms) - len(missed)
    print_table(
        ["MSH as plain text", "result"],
        ["acronyms whose senses are each defined three times", f"{len(terms)} of {len(senses)}"],
        ["every sense found", f"{found} ({found / len(terms):.0%}); not {', '.join(missed)}"],
        ["proposed senses for each gold one", f"{mean(n_proposed):.2f}"],
        ["accuracy after `train`", f"{mean(accuracies):.3f}"],
        ["the same, without the `(X)` mentions", f"{mean(plain_accuracies):.3f}"],
    )


def coinciding(names: Iterable[str], golds: Sequence[Gold]) -> set[str]:
    """The gold sense that each name most often coincides with, in the abstracts that hold it."""
    texts = [name_key(gold.text) for gold in golds]
    pairs = (
        (key, gold.label)
        for key in map(name_key, names)
        for text, gold in zip(texts, golds, strict=True)
        if key in text
    )
    return set(commonest(pairs).values())


def mtsamples(corpora: Path, folder: Path) -> None:
    texts = [note["text"] for note in read_notes(corpora / "mtsamples" / "notes.jsonl")]
    golds = read_gold(corpora / "mtsamples" / "labelled.jsonl")
    verdicts = {row["term"]: row["senses"] for row in read_table(VERDICTS, ["term", "senses"])}
    columns = []
    for inventory in (VANDERBILT, MINNESOTA):
        found = discover(lambda: texts, read_inventory(corpora / inventory))
        ranks = {proposal.term: rank for rank, proposal in enumerate(found.proposals, 1)}
        top = list(ranks)[:TOP]
        wsd = train([row for row in found.rows() if row["term"] in top], texts)
        cells = []
        for term in ("PT", "CVA"):
            senses = found.proposals[ranks[term] - 1].senses[:2]
            mentions = [gold for gold in golds if gold.term == term]
            pairs = list(zip(predict(wsd, mentions), (g.label for g in mentions), strict=True))
            meanings = commonest(pairs)
            accuracy = mean(meanings[sense] == label for sense, label in pairs)
            shares = ", ".join(f"{sense.name} {sense.share:.0%}" for sense in senses)
            cells += [f"{ranks[term]}: {shares}", f"{accuracy:.2f}"]
        two = [term for term in top if ";" in verdicts.get(term, "")]
        one = [term for term in top if term in verdicts and term not in two]
        unread = [term for term in top if term not in verdicts]
        cells += [f"**{len(two)}**: {' '.join(two)}", " ".join(one), " ".join(unread) or "none"]
        columns.append(cells)
    titles = [
        *(f"`{t}`: {what}" for t in ("PT", "CVA") for what in ("rank", "accuracy after `train`")),
        f"of the top {TOP}, used in two senses",
        "used in one",
        "not read",
    ]
    print_table(["MTSamples", "Vanderbilt", "Minnesota"], *zip(titles, *columns, strict=True))


def speed(corpora: Path, folder: Path) -> None:
    texts = [note["text"] for note in read_notes(corpora / "mtsamples" / "notes.jsonl")]
    tokenizer = spacy.blank("en").tokenizer
    for _ in range(2):  # the first round warms its cache
        start = time.process_time()
        for text in texts:
            tokenizer(text)
    per_note = (time.process_time() - start) / len(texts)
    rows = []
    for n_notes in (N_NOTES // 4, N_NOTES):
        # A word of its own makes each note distinct, as real ones are.
        notes = (f"{text} ID{i}" for i, text in enumerate(islice(cycle(texts), n_notes)))
        _, seconds, memory = run_discover(notes, folder, "--inventory", corpora / VANDERBILT)
        ratio = seconds / (per_note * n_notes)
        rows.append([f"{n_notes:,}", f"{seconds:.0f} s", f"{ratio:.2f}", f"{memory:,.0f} MB"])
    print_table(["notes", "CPU time", "times the blank tokenizer's", "peak memory"], *rows)


def run_discover(texts: Iterable[str], folder: Path, *options: Any) -> tuple[list, float, float]:
    """Run the command. Return its table, its CPU seconds and its peak memory in MB."""
    notes, table = folder / "notes.jsonl", folder / "senses.csv"
    write_records(notes, ({"text": text} for text in texts))
    command = ["-m", "spacy_wsd", "discover", notes, "-o", table, "--overwrite", *options]
    launch = [sys.executable, "-c", LAUNCHER, sys.executable, *command]
    seconds, kilobytes = subprocess.check_output(launch, text=True).split()
    return read_senses(table), float(seconds), int(kilobytes) / 1024


def read_gold(path: Path) -> list[Gold]:
    return [
        Gold(note["text"], span["start"], span["end"], span["term"], span["label"])
        for note in read_notes(path)
        for span in note["spans"]
    ]


def train(rows: Iterable[Mapping[str, Any]], texts: Sequence[str]) -> InformedWSD:
    wsd = spacy.blank("en").add_pipe("informed_wsd")
    wsd.add_senses(rows)
    wsd.fit(texts)
    return wsd


def predict(wsd: InformedWSD, golds: Sequence[Gold]) -> list[tuple[str, str] | None]:
    """The term and top sense that the pipeline gives at each gold mention, if it finds one."""
    senses = []
    for gold, mentions in zip(golds, wsd.disambiguate(g.text for g in golds), strict=True):
        found = next((m for m in mentions if m["start"] < gold.end and gold.start < m["end"]), None)
        senses.append(found and (found["term"], max(found["scores"], key=found["scores"].get)))
    return senses


def commonest(pairs: Iterable[tuple[Any, str]]) -> dict[Any, str]:
    """The label that each thing is most often paired with."""
    return dict(pair for pair, _ in reversed(Counter(pairs).most_common()))


def print_table(header: Sequence[str], *rows: Sequence[str]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")
    print(flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (msh, mtsamples, speed)}
    if "WSD_CORPORA" not in os.environ or not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    with TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(os.environ["WSD_CORPORA"]), Path(scratch))
