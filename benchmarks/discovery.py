"""Measure `spacy-wsd discover`, and print the tables of docs/results-discovery.md.

    WSD_CORPORA=path/to/corpora python benchmarks/discovery.py [PART]...

The parts are `inventory`, `planted`, `msh` and `speed`. With no argument it runs all.
"""

import os
import random
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import glossary_sets as sets
import spacy

from spacy_wsd.discovery import discover, read_inventory
from spacy_wsd.discovery.candidates import short_key
from spacy_wsd.formats.notes import read_notes
from spacy_wsd.formats.tables import read_senses, write_records
from spacy_wsd.glossary.reading import entry_of
from spacy_wsd.pipeline.component import InformedWSD
from spacy_wsd.text.names import closest_sense, name_key
from spacy_wsd.text.records import NONE

VANDERBILT = "inventories/vanderbilt_discharge_sums.txt"
DEMO = Path(__file__).parents[1] / "corpora" / "demo"
N_NOTES = 25_000
N_PLANTED = 40
CAPITALS = re.compile(r"\b[A-Z]{2,4}\b")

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


def inventory(corpora: Path, folder: Path) -> None:
    """`discover` with Vanderbilt's list, then `train` on the table as it is, then `apply`."""
    listed, golds = corpora / VANDERBILT, read_gold(DEMO / "notes.jsonl")
    results = read_after(texts_of(DEMO), listed, [gold.text for gold in golds])
    found = ((gold, at(gold, mentions)) for gold, mentions in zip(golds, results, strict=True))
    given = [(gold, mention) for gold, mention in found if mention and mention["status"] == "ok"]
    wrong = sum(not is_demo_sense(gold, mention) for gold, mention in given)
    rows = [[f"the demo: `ok` and wrong, of {len(golds)}", f"{len(given)} and {wrong}"]]
    for corpus, terms in (("mtsamples", ["AST", "PO"]), ("syngp500", ["RA", "PO"])):
        texts = texts_of(corpora / corpus)
        results = read_after(texts, listed, texts)
        for term in terms:
            own = [m for each in results for m in each if short_key(m["text"]) == term.lower()]
            n = Counter(mention["status"] for mention in own)
            title = f"{corpus}, `{term}`: `not_term` and `ok`"
            rows.append([title, f"{n['not_term']} and {n['ok']} of {len(own)}"])
        by_text = dict(zip(texts, results, strict=True))
        for name in ("running", "ambiguous") if corpus == "mtsamples" else ():
            verdicts = sets.judge(name, (by_text[each["text"]] for each in sets.labelled(name)))
            title = f"{corpus}, {name} spans: `ok` is right, and share `ok`"
            rows.append([title, "{:.2f} and {:.2f}".format(*sets.when_ok(verdicts))])
    print_table(["with Vanderbilt's list", "result"], *rows)


def read_after(texts: Sequence[str], listed: Path, others: Sequence[str]) -> list[list[dict]]:
    rows = discover(lambda: texts, read_inventory(listed), max_terms=500).rows()
    return list(train(rows, texts).disambiguate(others))


def is_demo_sense(gold: Gold, mention: dict) -> bool:
    codes = {row["sense"]: row.get("kb_id") for row in read_senses(DEMO / "senses.csv")}
    has_code = mention["kb_id"] and mention["kb_id"] == codes.get(gold.label)
    return bool(has_code or closest_sense([gold.label], [[mention["sense"]]]) == 0)


def planted(corpora: Path, folder: Path) -> None:
    """Give terms a sense that nobody lists, by writing them in the place of another short form."""
    rows = []
    for corpus in ("mtsamples", "syngp500"):
        texts = texts_of(corpora / corpus)
        before = with_unnamed_sense(texts)
        counts = Counter(form for text in texts for form in set(CAPITALS.findall(text)))
        forms = [form for form in sorted(counts) if 10 <= counts[form] <= 60 and entry_of(form)]
        random.Random(0).shuffle(forms)
        hosts = [form for form in forms if len(entry_of(form).senses) > 1 and form not in before]
        hosts = hosts[:N_PLANTED]
        swaps = dict(zip((form for form in forms if form not in hosts), hosts, strict=False))
        after = with_unnamed_sense(
            [CAPITALS.sub(lambda match, s=swaps: s.get(match[0], match[0]), t) for t in texts]
        )
        n_found = sum(entry_of(host).name in after for host in swaps.values())
        rows.append([corpus, f"{n_found} of {len(swaps)}", " ".join(sorted(before))])
    print_table(["notes", "planted senses found", "terms with such a row anyway"], *rows)


def with_unnamed_sense(texts: Sequence[str]) -> set[str]:
    proposals = discover(lambda: texts).proposals
    return {each.term for each in proposals if each.senses[1:] and not each.senses[-1].name}


def speed(corpora: Path, folder: Path) -> None:
    texts, listed = texts_of(corpora / "mtsamples"), ["--inventory", corpora / VANDERBILT]
    # A word of its own makes each note distinct, as real ones are.
    many = (f"{text} ID{i}" for i, text in enumerate(islice(cycle(texts), N_NOTES)))
    rows = []
    for title, notes, options in [
        ("MTSamples", texts, []),
        ("MTSamples, Vanderbilt's list", texts, listed),
        ("SynGP500, Vanderbilt's list", texts_of(corpora / "syngp500"), listed),
        (f"MTSamples repeated to {N_NOTES:,} notes, Vanderbilt's list", many, listed),
    ]:
        _, seconds, memory = run_discover(notes, folder, *options)
        rows.append([title, f"{seconds:.1f} s", f"{memory:,.0f} MB"])
    print_table(["notes", "CPU time", "peak memory"], *rows)


def texts_of(corpus: Path) -> list[str]:
    return [note["text"] for note in read_notes(corpus / "notes.jsonl")]


def at(gold: Gold, mentions: Iterable[dict]) -> dict | None:
    return next((m for m in mentions if m["start"] < gold.end and gold.start < m["end"]), None)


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
        for span in note.get("spans", ())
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
        found = at(gold, mentions)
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
    parts = {part.__name__: part for part in (inventory, planted, msh, speed)}
    if "WSD_CORPORA" not in os.environ or not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    with TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(os.environ["WSD_CORPORA"]), Path(scratch))
