"""Who may use the server, and what it makes of bad requests."""

import pytest

from spacy_wsd import ActiveLearner
from spacy_wsd.teaching.web.address import Address
from spacy_wsd.teaching.web.page import Page
from spacy_wsd.teaching.web.requests import REQUESTS
from spacy_wsd.teaching.web.server import make_app

ADDRESS = Address(8123)
OWN = {"Host": "127.0.0.1:8123"}


@pytest.fixture
def learner(workspace):
    with ActiveLearner.open(workspace, who="expert") as learner:
        yield learner


@pytest.fixture
def page(learner, workspace, tmp_path):
    return Page(learner, workspace, tmp_path / "model", "expert")


@pytest.fixture
def client(page, credentials):
    app = make_app(page, ADDRESS, "ticket")
    client = app.test_client()
    client.own = credentials(app, ADDRESS.url)
    return client


def post(client, request, headers=(), /, **values):
    return client.post(f"/api/{request}", json=values, headers=client.own | dict(headers))


def answer(client, **changes):
    card = post(client, "ask", view={}).json["card"]
    values = {"id": "1", "view": {}, "term": "RA", "key": card["key"], "sense": "room air"}
    return post(client, "answer", **values | {"highlights": [], "replaces": None} | changes)


def test_every_request_needs_a_key_from_this_token_and_this_run(client, page, credentials):
    earlier_run = credentials(make_app(page, ADDRESS), ADDRESS.url)["Authorization"]
    other_token = credentials(client.application, Address(8123).url)["Authorization"]
    for key in ("", "Bearer ", "Bearer é", earlier_run, other_token):
        for name in REQUESTS:
            assert post(client, name, {"Authorization": key}).status_code == 403
    assert client.get("/", headers=OWN).status_code == 403
    assert client.get(f"/?token={ADDRESS.token}", headers=OWN).status_code == 200


@pytest.mark.parametrize(
    "header, value, status",
    [
        ("Host", "localhost:8123", 200),
        ("Origin", "http://127.0.0.1:8123", 200),
        ("Host", "other.example:8123", 403),
        ("Host", "127.0.0.1:8124", 403),
        ("Origin", "http://other.example", 403),
        ("Origin", "http://127.0.0.1:8124", 403),
        ("Origin", "null", 403),
    ],
)
def test_only_its_own_host_and_origin_are_served(client, header, value, status):
    assert post(client, "ping", {header: value}).status_code == status


def test_a_ticket_opens_the_page_once(client):
    assert client.get("/open/other", headers=OWN).status_code == 403
    assert client.get("/open/ticket", headers=OWN).location == ADDRESS.url
    assert client.get("/open/ticket", headers=OWN).status_code == 403


def test_nothing_may_be_cached_or_loaded_from_elsewhere(client):
    paths = [f"/?token={ADDRESS.token}", "/", "/static/main.js"]
    for response in [post(client, "ask", view={}), *(client.get(p, headers=OWN) for p in paths)]:
        assert response.headers["Cache-Control"] == "no-store"
        assert response.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_bad_requests_are_refused_and_change_nothing(client, learner):
    for changes in [
        {"sense": "no such sense"},
        {"sense": 1},
        {"sense": "\ud800"},
        {"key": "1"},
        {"key": "x"},
        {"term": "XX"},
        {"highlights": [[0, 10**6]]},
        {"highlights": "all"},
        {"who": "someone else"},
        {"id": ""},
    ]:
        assert answer(client, **changes).status_code == 400, changes
    assert client.post("/api/ask", json=[], headers=client.own).status_code == 400
    assert post(client, "save", output="elsewhere").status_code == 400
    assert post(client, "_overview").status_code == 404
    assert learner.history() == []


def test_a_failure_is_logged_without_its_message(client, learner, monkeypatch, caplog):
    text = learner.ask().text
    monkeypatch.setattr(learner, "ask", lambda term: {}[text])
    response = post(client, "ask", view={})
    assert response.status_code == 500
    assert "KeyError" in caplog.text
    assert text not in caplog.text + response.text


def test_the_history_has_each_answer_once_under_its_present_name(client, learner):
    question = learner.ask()
    learner.answer(question, "rheumatoid arthritis")
    learner.answer(question, "room air")
    learner.rename_sense("RA", "room air", "air")
    actions = post(client, "history", term=None, limit=5).json["actions"]
    assert [(a["kind"], a["sense"]) for a in actions] == [("rename", "room air"), ("answer", "air")]


def test_patterns_read_as_words(client, learner):
    text = "Temp 37.5C on RA"
    span = {"start": 14, "end": 16, "label": "room air", "highlights": [{"start": 0, "end": 10}]}
    learner.import_answers([{"text": text, "spans": [span]}])
    learner.add_cue(
        "RA", "room air", [{"lower": {"IN": ["on", "to"]}}, {"OP": "?"}, {"ORTH": "RA"}]
    )
    cues = post(client, "ask", view={"term": "RA"}).json["overview"]["term"]["cues"]
    assert [cue["text"] for cue in cues] == ["temp [number]c", "on/to ([any word]) RA"]


def test_during_an_audit_nothing_of_the_model_is_served(client, learner):
    question = learner.ask()
    learner.answer(question, "room air")
    learner.audit.start(8)
    refused = [name for name, request in REQUESTS.items() if not request.is_blind]
    assert {"search", "propose_cues", "audit_result", "report", "highlighted"} <= set(refused)
    for name in refused:
        assert "stop the audit" in post(client, name).text
    assert post(client, "show", term="RA", key=str(question.key)).status_code == 400
    assert post(client, "undo", id="1", number=learner.history()[0].number).status_code == 400
    assert answer(client, key=str(question.key), sense="NONE").json["unchanged"] == "audit"
    assert learner.audit.report().stale is None
    assert post(client, "ask", view={"review": True}).json["card"]["is_audit"]


def test_a_cues_hits_mark_its_words(client):
    for pattern, words in [
        ("OXYGEN  off", "oxygen off"),
        ([{"LOWER": "on"}, {"TEXT": "RA"}], "on "),
    ]:
        hits = post(client, "preview_cue", term="RA", sense="room air", pattern=pattern).json[
            "hits"
        ]
        marked = [[text for text, role in hit["parts"] if role == "match"] for hit in hits]
        assert marked == [[words]] * 5
