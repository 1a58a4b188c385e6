"""`spacy-wsd teach`, up to the point at which it serves."""

import re
import socket
import time
from queue import Queue

import pytest

from spacy_wsd import ActiveLearner
from spacy_wsd.teaching.web.address import TOKEN_LIFETIME


@pytest.fixture
def run(spacy_wsd_command, monkeypatch, tmp_path):
    """Run the command in a folder of notes and senses. Gives its address, and the application."""
    served = []
    monkeypatch.setattr("spacy_wsd.teaching.web.server.serve", lambda *given: served.append(given))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "senses.csv").write_text("term,sense\nRA,room air\nRA,right atrium\n")
    (tmp_path / "may.csv").write_text("text\nSats good on RA.\nClot in the RA.\n")
    (tmp_path / "june.csv").write_text("text\nWeaned to RA today.\n")

    def run(line, browser="--no-browser"):
        output = spacy_wsd_command("teach", *line.split(), browser)
        return re.search(r"http://127\.0\.0\.1:\S+", output)[0], served[-1][0]

    return run


@pytest.fixture
def ping(credentials):
    def ping(url, app):
        return app.test_client().post("/api/ping", json={}, headers=credentials(app, url)).json

    return ping


def test_it_creates_resumes_and_adds_notes(run, ping, tmp_path):
    line = "ra.db may.csv --senses senses.csv --base blank:en"
    url, app = run(line)
    assert ping(url, app)["output"] == str(tmp_path.resolve() / "ra-model")
    with ActiveLearner.open("ra.db") as learner:
        learner.answer(learner.ask(), "room air")
        assert run(line)[0] == url
        assert learner.progress()["RA"].n_mentions == 2
        run("ra.db june.csv")
        assert (learner.progress()["RA"].n_mentions, len(learner.answers("RA"))) == (3, 1)
    with pytest.raises(SystemExit, match="Leave out --base"):
        run("ra.db --base blank:de")


def test_a_token_is_for_one_expert_one_port_and_one_day(run, workspace, monkeypatch):
    def address(line):
        return run(line)[0].split("/?token=")

    origin, token = address("notes.db --who a")
    assert address("notes.db --who b")[1] != token
    later = time.time() + TOKEN_LIFETIME
    monkeypatch.setattr("time.time", lambda: later)
    same_origin, new_token = address("notes.db --who a")
    assert same_origin == origin and new_token != token
    with socket.create_server(("127.0.0.1", port := int(origin.rpartition(":")[2]))):
        with pytest.raises(SystemExit, match=f"Port {port} is in use"):
            run(f"notes.db --who a --port {port}")
        assert {origin, new_token}.isdisjoint(address("notes.db --who a"))


def test_the_browser_is_started_without_the_token(run, workspace, monkeypatch):
    opened = Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    url, app = run("notes.db", "--browser")
    started_at = opened.get(timeout=10)
    assert url.partition("token=")[2] not in started_at
    assert app.test_client().get(started_at).location == url


def test_it_audits_a_saved_pipeline(run, workspace):
    with ActiveLearner.open(workspace) as learner:
        learner.save("model")
    run("site.db june.csv --audit model")
    run("site.db may.csv")
    with ActiveLearner.open("site.db") as site:
        assert site.audits_only and site.count_notes() == 3
    with pytest.raises(SystemExit, match="leave out --audit"):
        run("site.db may.csv --audit model")


@pytest.mark.parametrize(
    "line, message",
    [
        ("ra.db", "does not exist"),
        ("ra.db may.csv --base blank:de", "no term to learn"),
        ("may.csv --senses senses.csv", "Name the workspace first"),
        ("ra.db may.csv --senses senses.csv -o june.csv", "is a file"),
        ("new/ra.db may.csv --senses senses.csv -o new", "would hold the workspace"),
        ("ra.db may.csv --senses senses.csv --audit model", "Leave out --senses"),
        ("ra.db --audit model", "Give the notes"),
    ],
)
def test_mistakes_are_explained_and_leave_nothing_behind(run, tmp_path, line, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(SystemExit, match=message):
        run(line)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_it_says_what_came_and_keeps_the_output_folder(run, ping, spacy_wsd_command, tmp_path):
    run("ra.db may.csv --senses senses.csv -o out/model")
    assert ping(*run("ra.db"))["output"] == str(tmp_path.resolve() / "out" / "model")
    for expected in ("New notes: 1. New mentions: 1.", "New notes: 0. New mentions: 0."):
        assert expected in spacy_wsd_command("teach", "ra.db", "june.csv", "--no-browser")
