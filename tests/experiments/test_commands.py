import csv
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import spacy
from typer.testing import CliRunner

from spacy_wsd.cli import app
from spacy_wsd.errors import InputError
from spacy_wsd.experiments.classifiers import CLASSIFIERS
from spacy_wsd.experiments.comparison import OURS, compare
from spacy_wsd.experiments.corpus import Corpus
from spacy_wsd.experiments.metrics import mean_curve
from spacy_wsd.formats.tables import write_records


@pytest.fixture
def notes(records, tmp_path):
    write_records(tmp_path / "notes.jsonl", records)
    return tmp_path / "notes.jsonl"


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def test_simulate_writes_tables_and_plots_with_no_note_text(notes, tmp_path):
    pytest.importorskip("matplotlib")
    out = tmp_path / "out"
    options = ["--folds", 3, "--first-folds", 1, "--horizon", 5, "-o", out]
    printed = invoke("simulate", notes, "--settings", "paper, cue,wrong-cue,names", *options)
    assert "2 of 2 terms, 1 of 3 folds" in printed
    assert all(part in printed for part in ("Table 3", "| informed", "abbreviations", "wrong cue"))
    files = {"runs.db", "report.md", "curves.csv", "curves.png", "paper.png", "answered.png"}
    assert {path.name for path in out.iterdir()} == files
    rows = list(csv.DictReader((out / "curves.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 2 * (11 * 6 + 1)
    written = b"".join(path.read_bytes() for path in out.iterdir()).lower()
    assert not any(word in written for word in (b"zyxwora", b"quillfeather", b"methotrexate"))


def test_simulate_says_when_no_term_suits(notes, tmp_path):
    pytest.importorskip("matplotlib")
    with pytest.raises(InputError, match="three senses"):
        invoke("simulate", notes, "--settings", "missing", "--term", "PT", "-o", tmp_path)


def test_compare_with_the_vectors_of_a_pipeline(notes, tmp_path):
    nlp = spacy.blank("en")
    nlp.to_disk(tmp_path / "base")
    arguments = ["compare", notes, "--vectors", tmp_path / "base", "--term", "PT", "--folds", 2]
    with pytest.raises(InputError, match="no word vectors"):
        invoke(*arguments, "-o", tmp_path)
    for word, vector in zip(["gait", "warfarin"], np.eye(2, dtype="f"), strict=True):
        nlp.vocab.set_vector(word, vector)
    nlp.to_disk(tmp_path / "base")
    printed = invoke(*arguments, "-o", tmp_path)
    ridge = next(line for line in printed.splitlines() if "ridge" in line)
    assert ridge.split("|")[5].strip() == "1.000"
    assert ridge in (tmp_path / "comparison.md").read_text()


def test_compare_fills_every_cell_and_adds_to_what_is_stored(corpus, tmp_path):
    pytest.importorskip("gensim")
    compare(corpus, ["PT"], tmp_path)
    results = compare(corpus, ["PT"], tmp_path, vectors=["word2vec"])
    assert len(results) == 5 * len(CLASSIFIERS) + 1
    assert all(len(outcomes["PT"].truth) == 50 for outcomes in results.values())
    for cell in [OURS, *((name, "unigrams") for name in CLASSIFIERS)]:
        assert mean_curve(results[cell])[0] > 0.85
    with closing(sqlite3.connect(tmp_path / "runs.db")) as db:
        assert db.execute("SELECT max(rowid) FROM runs").fetchone()[0] == 3 * len(results)


def test_compare_with_contexts_too_short_for_any_feature(tmp_path):
    span = {"start": 0, "end": 2, "term": "OR"}
    records = [
        {"id": str(i), "text": "OR", "spans": [{**span, "label": "ab"[i < 2]}]} for i in range(6)
    ]
    results = compare(Corpus.read(records, n_folds=2), ["OR"], tmp_path)
    assert mean_curve(results["ridge", "bigrams"]) == pytest.approx([4 / 6])
