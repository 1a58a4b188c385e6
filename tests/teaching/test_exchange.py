import numpy as np
import pytest
import spacy
from typer.testing import CliRunner

from spacy_wsd import ActiveLearner, InputError, read_notes
from spacy_wsd.cli import app

AIR, ARTHRITIS = "room air", "rheumatoid arthritis"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def test_an_import_with_an_unreadable_file_changes_nothing(stored, path, tmp_path):
    (senses := tmp_path / "senses.csv").write_text("term,sense\nRA,right atrium\n")
    with pytest.raises(InputError, match="no such file"):
        run("import", path, tmp_path / "missing.jsonl", "--senses", senses)
    assert stored.lexicon["RA"].sense_names == [AIR, ARTHRITIS]


def test_export_import_and_train(clinic, base, stored, path, tmp_path):
    clinic.teach(stored, 6)
    question = stored.ask()
    word = question.text.split()[0]
    stored.answer(question, clinic.sense(question), [(0, len(word))])
    stored.add_cue("RA", AIR, [{"LIKE_NUM": True}, {"LOWER": "%"}])
    stored.audit.start(4)
    n_audited = len(clinic.audit(stored))
    answers, senses, cues = (tmp_path / name for name in ("a.jsonl", "s.csv", "c.jsonl"))
    run("export", path, "--answers", answers, "--senses", senses, "--cues", cues)
    records = list(read_notes(answers))
    assert len(records) == 7 + n_audited and all(r["id"] and r["patient"] for r in records)
    assert sum(r["spans"][0].get("audit", 0) for r in records) == n_audited
    assert stored.import_answers(records) == (0, len(records), 0)

    other = tmp_path / "other.db"
    ActiveLearner(base, clinic.notes(60), other).close()
    assert f"Imported {len(records)}" in run(
        "import", other, answers, "--senses", senses, "--cues", cues
    )
    with ActiveLearner.open(other) as again:
        assert again.fit("RA").probabilities.shape == stored.fit("RA").probabilities.shape
        np.testing.assert_allclose(
            again.fit("RA").probabilities, stored.fit("RA").probabilities, atol=0.01
        )
        assert again.audit.report().accuracy is None

    assert f"  RA: {word}\n" in run("train", path, "-o", tmp_path / "model")
    text = question.text
    assert spacy.load(tmp_path / "model")(text)._.mentions == stored.nlp(text)._.mentions
    assert stored.save(tmp_path / "model") == {"RA": [word]}
    with pytest.raises(InputError, match="keeps the base"):
        run("train", path, "--base", "blank:de", "-o", tmp_path / "model")
    with pytest.raises(InputError, match="exists already"):
        run("export", path, "--senses", senses)


def test_an_import_is_whole_and_overrides_no_answer(learner):
    learner.answer(learner.ask(), AIR)
    [record] = learner.export_answers()
    record["spans"][0]["label"] = ARTHRITIS
    new = {"text": "Flare of RA", "spans": [{"start": 9, "end": 11, "label": ARTHRITIS}]}
    bad = {"text": "Clot in RA", "spans": [{"start": 8, "end": 10, "label": "atrium"}]}
    with pytest.raises(InputError, match="not a sense"):
        learner.import_answers([new, bad])
    assert learner.import_answers([record, new]) == (1, 0, 1)
    assert learner.progress()["RA"].answers == {AIR: 1, ARTHRITIS: 1}


def test_contexts_of_one_unnamed_note_export_as_one_note(base):
    learner = ActiveLearner(base, ["Sats fine on RA. " + "word " * 300 + "A flare of RA."])
    while question := learner.ask():
        learner.answer(question, AIR)
    first, second = learner.export_answers()
    assert first["text"] != second["text"] and first["id"] == second["id"]
    assert learner.import_answers([first, second]) == (0, 2, 0)


def test_an_export_has_offsets_into_the_whole_note(base):
    note = "word " * 300 + "Sats fine on RA."
    learner = ActiveLearner(base, [{"id": "n", "text": note}])
    learner.answer(learner.ask(), AIR)
    [record] = learner.export_answers()
    [span] = record["spans"]
    assert (span["note_start"], span["note_end"]) == (len(note) - 3, len(note) - 1)
    assert note[record["offset"] :] == record["text"] != note
