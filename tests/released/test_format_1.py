"""What release 0.1.0 (commit c7b132a) stored, made from the demo corpus. Never regenerate it."""

import json
import shutil
from pathlib import Path

import pytest
import spacy
import srsly

from spacy_wsd import ActiveLearner, read_notes, save
from spacy_wsd.teaching.prodigy.audit import audit_answers, audit_report

STORED = Path(__file__).parent / "format-1"


def stored(name):
    return json.loads((STORED / name).read_text("utf-8"))


def assert_results(nlp, results, tolerance):
    for result in results:
        expected = [
            {**mention, "scores": pytest.approx(mention["scores"], abs=tolerance)}
            for mention in result["mentions"]
        ]
        assert nlp(result["text"])._.mentions == expected


@pytest.mark.parametrize("method", ["informed", "wang2018"])
def test_a_pipeline_gives_the_same_senses_and_scores_and_again_once_saved(method, tmp_path):
    nlp = spacy.load(STORED / method)
    assert_results(nlp, stored(f"{method}.json"), 1e-5)
    save(nlp, tmp_path / "again")
    assert_results(spacy.load(tmp_path / "again"), stored(f"{method}.json"), 1e-5)


@pytest.fixture
def learner(tmp_path):
    with ActiveLearner.open(shutil.copy(STORED / "workspace.db", tmp_path)) as learner:
        yield learner


def holds(actual, expected):
    """Later releases may add keys, but must keep each one that was there."""
    if isinstance(expected, dict):
        return all(key in actual and holds(actual[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(holds, actual, expected))
    return actual == expected


def test_a_workspace_keeps_every_action(learner):
    expected = stored("workspace.json")
    assert holds(learner.export_senses(), expected["senses"])
    assert holds(learner.export_cues(), expected["cues"])
    assert holds(learner.export_answers(), expected["answers"])
    history = [[a.number, a.term, a.kind, a.who, a.sense] for a in learner.history()]
    assert history == expected["history"]
    assert {term: p.n_skipped for term, p in learner.progress().items()} == expected["skipped"]


def test_a_workspace_keeps_its_audit(learner):
    expected, report = stored("workspace.json")["audit"], learner.audit.report()
    assert list(report.accuracy) == pytest.approx(expected.pop("accuracy"))
    assert {key: getattr(report, key) for key in expected} == expected


def test_a_workspace_gives_the_same_senses_and_scores(learner):
    """It is fitted anew, so two faults are mended in it.

    A far cue made a context familiar, and `COLD` among other capitals counted as an abbreviation.
    """
    for result in stored("workspace.json")["results"]:
        for now, then in zip(
            learner.nlp(result["text"])._.mentions, result["mentions"], strict=True
        ):
            tolerance = 0.06 if now["term"] == "cold" else 0.005
            assert now["scores"] == pytest.approx(then["scores"], abs=tolerance)
            assert now["sense"] == then["sense"] or now["status"] == "unfamiliar"


def test_cards_give_the_same_records_and_audit():
    expected = stored("cards.json")
    assert list(read_notes(STORED / "cards.jsonl")) == expected["records"]
    answers = audit_answers(srsly.read_jsonl(STORED / "audit-cards.jsonl"), "check")
    assert list(audit_report(answers).accuracy) == pytest.approx(expected["audit"])


def test_a_workspace_can_be_taught_and_audited_further(learner, tmp_path):
    first = learner.audit.report()
    learner.review.confirm((line, line.sense) for line in learner.review.screen(size=3))
    learner.audit.start(5)
    with ActiveLearner.open(tmp_path / "workspace.db") as again:
        old, new = again.audit.reports()
    assert (old.accuracy, old.answered, new.n_drawn) == (first.accuracy, None, 5)
    assert (tmp_path / "workspace.db").read_bytes()[63] == 2  # its format
