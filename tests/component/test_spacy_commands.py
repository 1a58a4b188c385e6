"""`initialize`, and spaCy's own commands."""

import json
from pathlib import Path

import pytest
import spacy
from spacy.cli import app
from spacy.tokens import DocBin
from spacy.training import Example
from typer.testing import CliRunner

from spacy_wsd import InputError, read_notes, save

CONFIG = Path(__file__).parents[2] / "configs" / "wsd.cfg"
TEXT = "Sats 97% on RA."


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def as_doc(nlp, record, spans_key="wsd"):
    doc = nlp.make_doc(record["text"])
    if "spans" in record:
        doc.spans[spans_key] = [
            doc.char_span(
                s["start"], s["end"], s["label"], span_id=s["term"], alignment_mode="expand"
            )
            for s in record["spans"]
        ]
    return doc


def test_initialize_with_nothing_to_learn_neither_fails_nor_wipes(teach, labelled):
    empty = spacy.blank("en")
    empty.add_pipe("informed_wsd")
    empty.initialize()
    nlp = teach([], notes=[labelled("MS relapse", "MS", "multiple sclerosis")])
    before = nlp.get_pipe("informed_wsd").to_bytes()
    nlp.initialize()
    assert nlp.get_pipe("informed_wsd").to_bytes() == before


def test_initialize_with_notes_but_no_term_is_refused():
    with pytest.raises(InputError, match="no term to learn"):
        spacy.blank("de").add_pipe("informed_wsd").initialize(notes=[TEXT])


def test_initialize_reads_gold_mentions_from_its_own_group(labelled):
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd", config={"spans_key": "senses"})
    docs = [
        as_doc(nlp, labelled(TEXT, "RA", "room air"), "senses"),
        as_doc(nlp, labelled("MS relapse", "MS", "multiple sclerosis"), "wsd"),
    ]
    nlp.initialize(lambda: [Example(nlp.make_doc(doc.text), doc) for doc in docs])
    assert wsd.labels == ("room air",)


def test_assemble_gives_the_same_model_as_fit(demo, demo_nlp, tmp_path):
    files = {"senses": "senses.csv", "cues": "cues.jsonl", "notes": "notes.jsonl"}
    run("assemble", CONFIG, tmp_path, *(f"--paths.{k}={demo / name}" for k, name in files.items()))
    assert spacy.load(tmp_path)(TEXT)._.mentions == demo_nlp(TEXT)._.mentions


def test_assemble_keeps_a_sourced_model(demo_nlp, tmp_path):
    save(demo_nlp, tmp_path / "source")
    (tmp_path / "config.cfg").write_text(
        '[nlp]\nlang = "en"\npipeline = ["sentencizer", "senses"]\n[components]\n'
        '[components.sentencizer]\nfactory = "sentencizer"\n[components.senses]\n'
        f'source = {json.dumps(str(tmp_path / "source"))}\ncomponent = "informed_wsd"\n'
    )
    run("assemble", tmp_path / "config.cfg", tmp_path / "out")
    assert spacy.load(tmp_path / "out")(TEXT)._.mentions == demo_nlp(TEXT)._.mentions


def test_train_and_evaluate_give_scores_and_save_no_note(demo, tmp_path):
    nlp, train, dev = spacy.blank("en"), tmp_path / "train.spacy", tmp_path / "dev.spacy"
    for path, name in [(train, "notes.jsonl"), (dev, "test.jsonl")]:
        records = [*read_notes(demo / name), {"text": "Zyxwora has RA"}]
        DocBin(docs=[as_doc(nlp, record) for record in records]).to_disk(path)
    paths = [f"--paths.train={train}", f"--paths.dev={dev}", f"--paths.senses={demo}/senses.csv"]
    assert "WSD_ACC" in run("train", CONFIG, "-o", tmp_path / "out", *paths)
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert not [path for path in files if b"zyxwora" in path.read_bytes().lower()]

    best, output = tmp_path / "out" / "model-best", tmp_path / "scores.json"
    assert "SPAN F" in run("evaluate", best, dev, "--spans-key", "wsd", "-o", output)
    scores = json.loads(output.read_text())
    assert scores["wsd_acc"] == spacy.load(best).meta["performance"]["wsd_acc"]
    assert scores["wsd_acc"] > scores["wsd_majority_acc"]


def test_package_requires_this_plugin(nlp, tmp_path):
    save(nlp, tmp_path / "model")
    run("package", tmp_path / "model", tmp_path, "--name", "senses", "--build", "none")
    meta = json.loads(next(tmp_path.glob("en_senses-*/meta.json")).read_text())
    assert any(each.replace("_", "-").startswith("spacy-wsd") for each in meta["requirements"])
