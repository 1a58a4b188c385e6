import multiprocessing
import os
import random
import sqlite3
import stat
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
from typer.testing import CliRunner

from spacy_wsd import ActiveLearner, InputError
from spacy_wsd.cli import app
from spacy_wsd.training import sample

AIR, ARTHRITIS = "room air", "rheumatoid arthritis"
needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="It forks.")


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def test_reopening_gives_the_live_model_and_an_undone_answer_leaves_no_trace(clinic, stored, path):
    clinic.teach(stored, 5)
    five = stored.fit("RA").probabilities
    stored.answer(sixth := stored.ask(), AIR, [(0, sixth.text.index(" "))])
    assert stored.lexicon["RA"].cues and not np.allclose(stored.fit("RA").probabilities, five)
    stored.undo()
    with ActiveLearner.open(path) as again:
        np.testing.assert_allclose(again.fit("RA").probabilities, five, atol=1e-3)
        assert again.lexicon["RA"].cues == [] and again.ask() == sixth
        assert again.history() == stored.history() and len(again.export_answers()) == 5
        assert again.nlp(sixth.text)._.mentions == stored.nlp(sixth.text)._.mentions


def test_it_is_one_private_file_that_says_who_and_when(clinic, stored, path):
    stored.answer(stored.ask(), AIR, who="first expert")
    assert list(path.parent.iterdir()) == [path]
    assert os.name == "nt" or stat.S_IMODE(path.stat().st_mode) == 0o600
    with ActiveLearner.open(path) as again:
        [action] = again.history()
    assert action.who == "first expert" and abs(action.at.timestamp() - time.time()) < 600


def test_progress_needs_no_fit_after_reopening(clinic, stored, path, monkeypatch):
    clinic.teach(stored, 15)
    progress = stored.progress()
    stored.close()
    monkeypatch.delattr("spacy_wsd.teaching.asking.models.TermLearner")
    with ActiveLearner.open(path) as again:
        assert again.progress() == progress and progress["RA"].is_settled


def test_the_base_pipeline_and_the_method_are_recorded(clinic, path):
    nlp = clinic.nlp(method="wang2018.v1", spans_key="senses")
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "X", "pattern": "sats"}])
    ActiveLearner(nlp, clinic.notes(10), path).close()
    with ActiveLearner.open(path) as again:
        assert [entity.text for entity in again.nlp("sats on RA").ents] == ["sats"]
        assert (
            again.fit("RA").learner.method.name == "wang2018.v1" and again.nlp("RA").spans["senses"]
        )


def test_files_that_cannot_be_used_are_refused_and_left_alone(clinic, base, stored, path):
    with pytest.raises(InputError, match="exists already"):
        ActiveLearner(base, [], path)
    other = path.with_name("other.db")
    with pytest.raises(InputError, match="does not exist"):
        ActiveLearner.open(other)
    with pytest.raises(InputError, match="text"):
        ActiveLearner(base, [{"id": 1}], other)
    assert list(path.parent.iterdir()) == [path]
    for content in (b"", b"term,sense\n" * 20, path.read_bytes()[:9000]):
        other.write_bytes(content)
        with pytest.raises(InputError, match="not a workspace"):
            ActiveLearner.open(other)
        assert other.read_bytes() == content
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="Upgrade"):
        ActiveLearner.open(path)


def test_a_second_learner_catches_up(stored, path):
    with ActiveLearner.open(path) as other:
        question = stored.ask()
        other.answer(other.ask(), AIR, id=-7)
        stored.answer(question, ARTHRITIS, id=-7)
        assert stored.ask() != question and len(stored.history()) == 1
        stored.undo()
        assert other.ask() == question


def answer_all(path, who):
    with ActiveLearner.open(path, who=who) as learner:
        for index in range(60):
            learner.answer(learner.question_at("RA", index), AIR)


@needs_fork
def test_two_processes_do_not_double_count(stored, path):
    stored.close()
    fork = multiprocessing.get_context("fork")
    processes = [fork.Process(target=answer_all, args=(path, who)) for who in "ab"]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    with ActiveLearner.open(path) as again:
        assert (len(again.history()), again.progress()["RA"].n_answers) == (120, 60)


def answer_until_killed(path, name, acknowledgements):
    learner = ActiveLearner.open(path)
    for number in range(10**6):
        who = f"{name}-{number}"
        learner.answer(learner.question_at("RA", number % 60), AIR, who=who)
        os.write(acknowledgements, f"{who}\n".encode())


@needs_fork
def test_no_acknowledged_answer_is_lost_to_50_kills(base, stored, path, monkeypatch):
    # Loading spaCy's language data 50 times would take most of a minute.
    monkeypatch.setattr("spacy_wsd.teaching.workspace.opening.get_base", lambda _: base)
    stored.close()
    fork, rng, acknowledged = multiprocessing.get_context("fork"), random.Random(0), set()
    for name in range(50):
        reading, writing = os.pipe()
        process = fork.Process(target=answer_until_killed, args=(path, name, writing))
        process.start()
        os.close(writing)
        with os.fdopen(reading) as lines:
            acknowledged.add(lines.readline().strip())
            time.sleep(rng.uniform(0, 0.03))
            process.kill()
            process.join()
            acknowledged.update(lines.read().split())
        assert process.exitcode == -9
    with ActiveLearner.open(path) as again:
        assert acknowledged <= {action.who for action in again.history()}
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.skipif(os.name == "nt", reason="It needs SIGKILL.")
def test_after_a_kill_no_answer_is_asked_again(clinic, stored, path):
    script = (
        "import os, sys, spacy_wsd; learner = spacy_wsd.ActiveLearner.open(sys.argv[1])\n"
        "for _ in range(3): learner.answer(learner.ask(), 'room air')\n"
        "os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -9
    with ActiveLearner.open(path) as again:
        kept = {action.question for action in again.answers("RA")}
        asked = clinic.teach(again, 99)
    assert (len(kept), len(asked)) == (3, 57) and kept.isdisjoint(asked)


def test_new_notes_keep_answers_and_stale_the_audit(clinic, stored, path):
    clinic.teach(stored, 4)
    stored.audit.start(6)
    n_audited = len(clinic.audit(stored))
    assert not stored.add_notes(clinic.notes(60)) and stored.audit.report().stale is None
    n_words = len(stored.fit("RA").learner.site.background.vocabulary)
    with ActiveLearner.open(path) as other:
        assert other.add_notes([*clinic.notes(40, first=40), "A zebra came.", "One more zebra."])
    assert stored.progress()["RA"].n_mentions == 80 and stored.progress()["RA"].n_answers == 4
    assert len(stored.fit("RA").probabilities) == 80 - n_audited
    assert len(stored.fit("RA").learner.site.background.vocabulary) > n_words
    assert stored.audit.report().stale == "notes" and "Stale" in str(stored.audit.report())


def test_notes_that_come_again_under_other_ids_count_once(clinic, base, path):
    def named(file, n):
        notes = [{**note, "id": f"{file}:{i}"} for i, note in enumerate(clinic.notes(n))]
        return [
            {"id": file, "text": "On RA", "spans": [{"start": 3, "end": 5, "label": AIR}]},
            *notes,
        ]

    with ActiveLearner(base, named("may.csv", 20), path) as learner:
        learner.audit.start(4)
        assert not learner.add_notes(named("copy.csv", 20))
        assert learner.add_notes(named("june.csv", 30))
        assert (learner.progress()["RA"].n_mentions, learner.progress()["RA"].n_answers) == (31, 1)
        assert len(learner.fit("RA").probabilities) == 31 - learner.audit.report().n_open


def test_a_new_term_does_not_repeat_the_mentions_of_a_very_long_note(base):
    learner = ActiveLearner(base, ["Sats 97% on RA, PT to see. " + "word " * 30_000])
    learner.add_senses([{"term": "PT", "sense": "physical therapy"}])
    assert [each.n_mentions for each in learner.progress().values()] == [1, 1]


def test_an_answer_from_a_file_of_another_name_is_no_second_answer(learner):
    learner.answer(learner.ask(), AIR)
    [record] = learner.export_answers()
    assert learner.import_answers([{**record, "id": "other.csv:7"}]) == (0, 1, 0)
    assert learner.import_answers([{**record, "id": "x", "patient": "another"}]) == (1, 0, 0)


def test_a_full_pool_stays_bounded_and_keeps_its_answers(clinic, base, monkeypatch):
    monkeypatch.setattr(sample, "POOL_SIZE", 100)
    learner = ActiveLearner(base, clinic.notes(300))
    answered = clinic.teach(learner, 10)
    learner.add_notes(clinic.notes(900, first=150))
    assert 100 < len(learner.fit("RA").probabilities) <= 110
    assert all(learner.question_for("RA", each.key).index is not None for each in answered)
    assert learner.progress()["RA"].n_mentions == pytest.approx(1050, rel=0.15)


def test_giving_the_same_files_again_does_not_undo_the_experts_work(clinic, path):
    rows = [{"term": "RA", "sense": AIR, "cues": ["sats"]}, {"term": "RA", "sense": ARTHRITIS}]
    notes = [{"text": "On RA now", "spans": [{"start": 3, "end": 5, "label": AIR}]}]
    with ActiveLearner(clinic.nlp(), notes + clinic.notes(4, "PT"), path) as learner:
        learner.add_senses(rows)
        assert learner.undo() is None
        learner.answer(learner.answers("RA")[0].question, ARTHRITIS)
        learner.remove_cue("RA", AIR, "sats")
        learner.rename_sense("RA", AIR, "ambient air")
        learner.add_senses([*rows, {"term": "PT", "sense": "physical therapy"}])
        learner.add_notes(notes)
        assert learner.progress()["RA"].answers == {"ambient air": 0, ARTHRITIS: 1}
        assert learner.lexicon["RA"].cues == [] and learner.progress()["PT"].n_mentions == 4


def test_a_saved_pipeline_holds_no_word_of_a_note(clinic, base, path, tmp_path):
    notes = [*clinic.notes(20), "Zyxwora Quillfeather sats 97% on RA"]
    with ActiveLearner(base, notes, path) as learner:
        [hit] = learner.search("RA", "zyx")
        learner.answer(hit.question, AIR, [(0, 7)])
        learner.undo()
        learner.answer(hit.question, AIR, [(21, 29)])
        learner.save(tmp_path / "model")
    saved = b"".join(f.read_bytes() for f in (tmp_path / "model").rglob("*") if f.is_file())
    assert b"sats" in saved and b"zyxwora" not in saved.lower() and b"Quill" not in saved


def test_reading_writes_nothing(clinic, stored, path, tmp_path):
    clinic.teach(stored, 3)
    stored.close()
    before = path.read_bytes()
    with ActiveLearner.open(path) as again:
        assert again.warm().join() is None and again.progress()["RA"].n_open == 57
    path.chmod(0o400)
    assert "Answers: 3" in run("export", path, "--answers", tmp_path / "answers.jsonl")
    assert "Labels: 3" in run("train", path, "-o", tmp_path / "model")
    assert path.read_bytes() == before


def test_a_read_only_learner_sees_one_moment_and_holds_nobody_up(clinic, stored, path):
    with ActiveLearner.open(path, read_only=True) as reader:
        stored.add_notes(clinic.notes(20, first=60))
        assert len(reader.fit("RA").probabilities) == reader.progress()["RA"].n_mentions == 60
        with pytest.raises(InputError, match="write"):
            reader.answer(reader.ask(), AIR)


def test_a_path_is_no_address(clinic, base, tmp_path):
    path = tmp_path / "50% #1" / "file.db"
    ActiveLearner(base, clinic.notes(4), path).close()
    with ActiveLearner.open(path) as again:
        assert again.ask()


def test_labels_of_docs_are_read_from_the_components_span_group(clinic):
    nlp = clinic.nlp(spans_key="senses")

    def labelled(text):
        doc = nlp.make_doc(text)
        doc.spans["senses"] = [doc.char_span(0, 2, AIR, span_id="RA")]
        return [doc]

    learner = ActiveLearner(nlp, labelled("RA sats fine"))
    learner.add_notes(labelled("RA since the morning"))
    learner.import_answers(labelled("RA and breathing well"))
    assert learner.progress()["RA"].answers[AIR] == 3


def test_removing_a_spelling_as_a_cue_leaves_its_other_cases(learner):
    for pattern in ("Ra", "RA", "Sats"):
        learner.add_cue("RA", AIR, pattern)
    learner.remove_cue("RA", AIR, "Ra")
    learner.remove_cue("RA", AIR, "SATS")
    assert [cue.pattern for cue in learner.lexicon["RA"].cues] == ["RA"]
