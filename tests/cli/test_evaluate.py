import json

import pytest
import spacy

from spacy_wsd.formats.reader import read_table


@pytest.fixture
def model(spacy_wsd_command, demo, tmp_path):
    spacy_wsd_command("train", "--senses", demo / "senses.csv", "-o", tmp_path / "model")
    return tmp_path / "model"


def test_the_table_and_the_json_agree(spacy_wsd_command, model, demo, tmp_path):
    arguments = "evaluate", model, demo / "test.jsonl"
    table = spacy_wsd_command(*arguments, "-o", tmp_path / "scores.json").splitlines()
    scores = json.loads(spacy_wsd_command(*arguments, "--json"))
    assert scores == json.loads((tmp_path / "scores.json").read_text())
    assert [line.split()[0] for line in table[2:8]] == list(scores["wsd_per_term"])
    keys = ["acc", "macro_f", "coverage", "answered_acc", "majority_acc", "found"]
    assert table[9].split()[3:] == [f"{scores[f'wsd_{key}']:.3f}" for key in keys]


def test_scores_never_replace_an_input(spacy_wsd_command, model, demo, tmp_path):
    notes = tmp_path / "notes.json"
    notes.write_bytes((demo / "test.jsonl").read_bytes())
    for output in (notes, model / "meta.json", model / "scores.json"):
        with pytest.raises(SystemExit, match="Write it elsewhere"):
            spacy_wsd_command("evaluate", model, notes, "-o", output)


def test_a_pipeline_without_the_component_is_refused(spacy_wsd_command, demo, tmp_path):
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(SystemExit, match="no informed_wsd component"):
        spacy_wsd_command("evaluate", tmp_path, demo / "test.jsonl")


def test_what_is_no_whole_pipeline_is_refused(spacy_wsd_command, model, demo):
    (model / "vocab" / "vectors").write_bytes(b"")
    for pipeline in (model, "numpy"):
        with pytest.raises(SystemExit, match="cannot open the pipeline"):
            spacy_wsd_command("evaluate", pipeline, demo / "test.jsonl")


def test_confusions_are_printed_and_wrong_mentions_written(spacy_wsd_command, model, tmp_path):
    (tmp_path / "a.csv").write_text("note_id,text\n1,Sats 97% on RA.\n2,Sats 98% on RA.\n")
    for note, label in (1, "room air"), (2, "right atrium"):
        (tmp_path / f"{note}.csv").write_text(f"note_id,start,end,label\n{note},12,14,{label}")
    labels = "--labels", tmp_path / "1.csv", "--labels", tmp_path / "2.csv"
    errors = tmp_path / "errors.csv"
    printed = spacy_wsd_command("evaluate", model, tmp_path / "a.csv", *labels, "--errors", errors)
    assert "RA: right atrium as room air (1)" in printed
    assert "accuracy over terms: 0.500" in printed
    [row] = read_table(errors)
    assert (row["note_id"], row["predicted"], row["snippet"]) == (
        "2",
        "room air",
        "Sats 98% on RA.",
    )
