import json

import pytest

from spacy_wsd import read_notes
from spacy_wsd.teaching.questions import Question


@pytest.fixture
def train(ward, tmp_path, spacy_wsd_command):
    def run(air=ward.AIR):
        rows = f"term,sense,cues\nRA,{air},oxygen\nRA,{ward.ARTHRITIS},swelling\n"
        (tmp_path / "cued.csv").write_text(rows)
        given = ward.notes(60), "--senses", tmp_path / "cued.csv"
        spacy_wsd_command("train", *given, "-o", tmp_path / "model")

    return run


@pytest.fixture
def audit(prodigy, ward, train, tmp_path):
    train()

    def start(records, *arguments, dataset="check", **settings):
        given = dataset, tmp_path / "model", ward.notes(records)
        return prodigy("wsd.audit", *given, *arguments, **settings)

    return start


def test_the_result_is_printed_at_the_end_and_again_later(prodigy, audit, ward, capsys):
    server = audit(60, "--size", 20)
    assert len(server.annotate(ward.expert)) == 20 and server.progress == 1
    server.stop()
    printed = capsys.readouterr().out
    assert printed.startswith("Answered: ")
    assert "top sense: 100% (95% interval 84% to 100%, n = 20).\n" in printed
    assert "RA as room air: precision 100%" in printed
    assert prodigy("wsd.audit-result", "check") is None
    assert capsys.readouterr().out == printed


@pytest.mark.parametrize("n", [1, 7, None])
def test_the_result_is_that_of_the_learner(prodigy, audit, ward, learners, capsys, n):
    copies = [{"id": f"copy{i}", "text": "Sats fine with oxygen off, on RA."} for i in range(40)]
    server = audit([*ward.records(40), *copies], "--size", 30)
    replies = iter([ward.AIR, "OTHER", None, ward.ARTHRITIS, "NONE"] * 6)
    done = server.annotate(lambda task: next(replies), n)
    server.give_answers(done)
    assert sum("Sats fine" in card["text"] for card in server.served) <= 1

    [learner] = learners
    for task in done:
        question = Question.from_dict(task["wsd"]["question"])
        learner.answer(question, *task["accept"]) if task["accept"] else learner.skip(question)
    expected = learner.audit.report()
    prodigy("wsd.audit-result", "check", "--json")
    result = json.loads(capsys.readouterr().out)
    assert result["accuracy"] == pytest.approx(expected.accuracy._asdict()) and "answered" in result
    assert result == {key: expected.to_dict()[key] for key in result}


def test_cards_are_blind_and_mark_the_mention(audit, ward):
    server = audit(["🙂🙂 oxygen off, on RA", "swelling from RA"])
    first, second = server.get_questions()
    assert first["options"] == second["options"] and "accept" not in first
    assert list(first["meta"]) == ["note"]
    for card in first, second:
        [span] = card["spans"]
        in_browser = card["text"].encode("utf-16-le")[2 * span["start"] : 2 * span["end"]]
        assert in_browser.decode("utf-16-le") == card["text"][span["start"] : span["end"]] == "RA"


def test_a_restart_goes_on_with_the_same_sample(audit, ward, capsys):
    server = audit(60, "--size", 20, batch_size=20)
    server.annotate(ward.expert, 5)
    server.stop()
    assert "15 of 20 mentions await an answer" in capsys.readouterr().out
    assert audit(60, batch_size=20).get_questions() == server.served[5:]
    other = audit(60, "--size", 20, dataset="other", batch_size=20).get_questions()
    assert {card["text"] for card in other} != {card["text"] for card in server.served}


def test_audits_are_never_mixed(prodigy, audit, train, ward):
    audit(60, "--size", 20).annotate(ward.expert, 3)
    for arguments in [50], [60, "--size", 30]:
        with pytest.raises(SystemExit, match="holds an audit of another"):
            audit(*arguments)
    train(air="ambient air")
    with pytest.raises(SystemExit, match="holds an audit of another"):
        audit(60)
    train()
    audit(60, dataset="other").annotate(ward.expert, 3)
    prodigy.db["merged"] = prodigy.db["check"] + prodigy.db["other"]
    with pytest.raises(SystemExit, match="more than one audit"):
        prodigy("wsd.audit-result", "merged")


def test_taught_notes_can_be_left_out(audit, teach, ward):
    taught = {task["text"] for task in teach(20).annotate(ward.expert, 8)}
    audited = {task["text"] for task in audit(20, "--exclude", "ra").annotate(ward.expert)}
    assert len(audited) == 12 and not audited & taught
    with pytest.raises(SystemExit, match="no dataset 'rb'"):
        audit(20, "--exclude", "rb", dataset="other")


def test_teaching_answers_give_no_accuracy(prodigy, teach, ward, capsys):
    teach(20).annotate(ward.expert, 4)
    prodigy("wsd.audit-result", "ra")
    assert capsys.readouterr().out == "Accuracy: not measured\n"


def test_audit_answers_are_scored_but_never_taught(
    prodigy, audit, teach, ward, learners, tmp_path, spacy_wsd_command
):
    replies = iter(["OTHER"])
    audit(20, "--size", 10, dataset="ra").annotate(lambda t: next(replies, ward.expert(t)))
    answers = prodigy.db_out("ra")
    scores = json.loads(spacy_wsd_command("evaluate", tmp_path / "model", answers, "--json"))
    assert (scores["wsd_mentions"], scores["wsd_acc"]) == (10, 0.9)
    given = answers, ward.notes(20), "--senses", ward.senses
    report = spacy_wsd_command("train", *given, "-o", tmp_path / "again")
    assert "Notes: 20. Mentions: 10. Labels: 0." in report
    assert len(teach(20).get_questions()) == 2 and learners[-1].progress()["RA"].n_answers == 0


def test_a_mention_of_an_audit_stays_one(prodigy, audit, teach, ward, learners):
    audit(4).annotate(ward.expert)
    teach(4).annotate(ward.expert)
    prodigy.db["ra"] += prodigy.db["check"]
    assert [r["spans"][0].get("audit") for r in read_notes(prodigy.db_out("ra"))] == [True] * 4
    teach(4)
    assert learners[-1].progress()["RA"].n_answers == 0
