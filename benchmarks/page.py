"""Measure the page, in Chromium. Each command prints one table of docs/results-teaching.md.

    python benchmarks/page.py accuracy    a scripted expert on the page, beside the simulator
    python benchmarks/page.py glossary    the whole glossary on MTSamples, beside `train`
    python benchmarks/page.py speed       a workspace of 40 terms with 5,000 mentions each

WSD_CORPORA names the folder of corpora. It needs Linux.
"""

import multiprocessing
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import spacy
import srsly
import typer
from playwright.sync_api import sync_playwright
from real_corpora import corpus_path
from teaching import spliced, spread

from spacy_wsd import ActiveLearner, read_notes
from spacy_wsd.experiments.corpus import Corpus, with_hidden_names
from spacy_wsd.experiments.simulation import Study, simulate
from spacy_wsd.experiments.tables import markdown

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)

# Resolves with the seconds from the next key press to the frame that shows another card or screen.
STOPWATCH = """() => {
    window.timed = new Promise((resolve) => {
        let pressed;
        addEventListener("keydown", (event) => (pressed = event.timeStamp), {once: true});
        const stop = () => resolve((performance.now() - pressed) / 1000);
        new MutationObserver((_, observer) => {
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(stop));
        }).observe(stage, {subtree: true, attributeFilter: ["data-key", "hidden"]});
    });
}"""


@contextmanager
def new_tab():
    with sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.set_default_timeout(120_000)
        yield tab


@contextmanager
def teaching(tab, *arguments):
    """Run `spacy-wsd teach`, up to its first card. Gives some figures, the last on leaving."""
    command = [sys.executable, "-m", "spacy_wsd", "teach", *map(str, arguments), "--no-browser"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stdout if (found := re.search(r"http\S+", line)))
            figures = {"to address": time.perf_counter() - start}
            tab.goto(url)
            tab.wait_for_selector("#card[data-key]")
            figures["to card"] = time.perf_counter() - start
            ticks = Path(f"/proc/{server.pid}/stat").read_text().split()[13:15]
            figures["CPU to card"] = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
            yield figures
        finally:
            server.terminate()
        figures["memory"] = gigabytes(os.wait4(server.pid, 0)[2])


def gigabytes(usage):
    return f"{usage.ru_maxrss / 2**20:.2f} GB"


def answer(tab, sense):
    """Press the keys that the page shows for a sense. Gives the seconds to the next card."""
    name = "Not this term" if sense == "NONE" else sense
    keys = tab.get_by_role("button", name=name, exact=True).locator("kbd").text_content()
    return timed(tab, keys)


def timed(tab, keys):
    tab.wait_for_selector("body[data-ready]")
    tab.evaluate(STOPWATCH)
    tab.keyboard.type(keys)
    return tab.evaluate("() => window.timed")


def without_label(record):
    [span] = record["spans"]
    return {**record, "spans": [{name: span[name] for name in ("start", "end", "term")}]}


@app.command()
def accuracy(n_terms: int = 8, n_answers: int = 20):
    """Teach the commonest terms of CASI windows on the page, save, and score the saved pipeline.

    Sense names are hidden, a third of the notes is held out, and MTSamples serves the word vectors.
    """
    others = [{**note, "spans": []} for note in read_notes(corpus_path("mtsamples/notes.jsonl"))]
    windows = list(read_notes(corpus_path("casi/windows.jsonl")))
    unlabelled = {record["id"]: without_label(record) for record in windows}
    data = Corpus.read(windows + others, n_folds=3)
    names = {name: with_hidden_names(term).sense_names for name, term in data.terms.items()}
    splits = {term: data.split(mentions, 0) for term, mentions in data.mentions.items()}
    terms = sorted(data.select(min_mentions=60), key=lambda t: -len(data.mentions[t].senses))
    terms, rows, scores = terms[:n_terms], [], []
    with tempfile.TemporaryDirectory() as name, new_tab() as tab:
        folder = Path(name)
        study = Study(["answers"], terms, [0])
        [results] = simulate(data, [study], folder / "simulated", horizon=n_answers)
        notes, senses = folder / "notes.jsonl", folder / "senses.jsonl"
        taught = [unlabelled[c.note_id] for pool, _ in splits.values() for c in pool.contexts]
        srsly.write_jsonl(notes, taught + others)
        srsly.write_jsonl(senses, ({"term": t, "sense": s} for t in names for s in names[t]))
        with teaching(tab, folder / "casi.db", notes, "--senses", senses, "-o", folder / "model"):
            for term in terms:
                pool = splits[term][0]
                truth = {str(c.key): names[term][s] for c, s in zip(*pool, strict=True)}
                tab.locator("#query").fill(term)
                tab.keyboard.press("Enter")
                tab.get_by_text(f"Staying on {term}.").wait_for()
                tab.wait_for_selector("body[data-ready]")
                for _ in range(n_answers):
                    if tab.locator("#card").is_visible():
                        answer(tab, truth[tab.locator("#card").get_attribute("data-key")])
            tab.keyboard.type("p\n")
            tab.get_by_text("The pipeline is saved").wait_for()
        wsd = spacy.load(folder / "model").get_pipe("informed_wsd")
    for term in terms:
        test, simulated = splits[term][1], results["answers"][term].predicted
        found = wsd.disambiguate(unlabelled[context.note_id] for context in test.contexts)
        tops = [names[term].index(max(m["scores"], key=m["scores"].get)) for [m] in found]
        scores.append([np.mean(test.senses == p) for p in (simulated[0], simulated[-1], tops)])
        rows.append([term, len(tops), *(f"{score:.3f}" for score in scores[-1])])
    means = (f"{score:.3f}" for score in np.mean(scores, axis=0))
    rows.append(["mean", sum(row[1] for row in rows), *means])
    print(
        markdown(["term", "held out", "no answer", f"simulator, {n_answers} answers", "page"], rows)
    )


def create(path, n_terms, n_mentions):
    start = time.process_time()
    ActiveLearner(*spliced(n_terms, n_mentions), path).close()
    return [
        ["reading the notes into a workspace, CPU", f"{time.process_time() - start:.0f} s"],
        ["peak memory while reading", gigabytes(resource.getrusage(resource.RUSAGE_SELF))],
        ["size of the workspace", f"{path.stat().st_size / 2**20:.0f} MB"],
    ]


@app.command()
def speed(n_terms: int = 40, n_mentions: int = 5000, n_answers: int = 60, reading: float = 1.0):
    """Make a large workspace, teach it on the page, and reopen it.

    The expert reads each card for `reading` seconds.
    """
    with tempfile.TemporaryDirectory() as folder:
        path, times = Path(folder, "large.db"), []
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            rows = process.submit(create, path, n_terms, n_mentions).result()
        with new_tab() as tab:
            with teaching(tab, path) as taught:
                for _ in range(n_answers):
                    time.sleep(reading)
                    times.append(answer(tab, tab.locator("#about").text_content().split()[-1]))
            with teaching(tab, path) as reopened:
                pass
    rows += [
        ["key press to next card, median and 95th centile", ", ".join(spread(times))],
        ["the same, slowest", f"{1000 * max(times):.0f} ms"],
        [f"the server's peak memory over {n_answers} answers", taught["memory"]],
        ["reopening, from the command to its address", f"{reopened['to address']:.1f} s"],
        ["reopening, from the command to the first card", f"{reopened['to card']:.1f} s"],
    ]
    print(markdown([f"{n_terms} terms, {n_mentions:,} mentions each", "measured"], rows))


@app.command()
def glossary(n_steps: int = 40):
    """Start `teach` on MTSamples with the whole glossary, then answer cards and confirm screens."""
    notes = corpus_path("mtsamples/notes.jsonl")
    with tempfile.TemporaryDirectory() as folder, new_tab() as tab:
        command = [sys.executable, "-m", "spacy_wsd", "train", notes, "-o", Path(folder, "model")]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as training:
            trained, path = sum(os.wait4(training.pid, 0)[2][:2]), Path(folder, "notes.db")
        with teaching(tab, path, notes) as taught:
            cards = [timed(tab, "n") for _ in range(n_steps)]
            timed(tab, "r")
            screens = [timed(tab, "\n") for _ in range(n_steps)]
        with teaching(tab, path) as reopened:
            pass
    rows = [
        ["`train`, CPU", f"{trained:.1f} s"],
        ["`teach`, from the command to the first card, CPU", f"{taught['CPU to card']:.1f} s"],
        ["the same on reopening, CPU", f"{reopened['CPU to card']:.1f} s"],
        *(
            [
                f"key press to next {name}, median and slowest",
                f"{spread(t)[0]}, {1000 * max(t):.0f} ms",
            ]
            for name, t in (("card", cards), ("screen", screens))
        ),
        ["the server's peak memory", taught["memory"]],
    ]
    print(markdown(["MTSamples, whole glossary", "measured"], rows))


if __name__ == "__main__":
    app()
