"""Several experts, and several tabs, on one workspace."""

from spacy_wsd import ActiveLearner


def test_two_experts_with_two_servers_share_the_work_and_settle_a_disagreement(
    teach, visit, workspace
):
    a, b = (visit(teach(workspace, "--who", who)[1]) for who in ("first", "second"))
    for tab in (a, b):
        tab.find("methotrexate")
    a.drag("methotrexate", "methotrexate")
    a.answer("2")
    b.answer("1")
    b.shows("#latest", "first said “rheumatoid arthritis”")
    asked = []
    for tab in (a, b):
        tab.click("Close")
    for _ in range(3):
        asked += [a.key, b.key]
        a.press("1")
        b.answer("1")
        a.ready()
    with ActiveLearner.open(workspace) as learner:
        assert len(set(asked)) == sum(p.n_answers for p in learner.progress().values()) == 6
        assert learner.lexicon["RA"].cues == []
        a.shows("#terms", "Experts disagree on 1 mention")
        b.press("d")
        b.dialog.locator("button.line").press("Enter")
        b.shows("#about", "first said “rheumatoid arthritis”")
        b.answer("2")
        b.shows("dialog", "None is left")
        assert [cue.pattern for cue in learner.lexicon["RA"].cues] == ["methotrexate"]


def test_an_answer_from_a_closed_tab_gives_way_to_a_newer_one(site, visit, workspace):
    learner, url = site(workspace)
    closed, other = visit(url), visit(url)
    closed.page.route("**/api/*", lambda route: route.abort())
    closed.press("1")
    closed.shows("#offline", "is kept")
    closed.page.close()
    other.answer("2")
    tab = visit(url)
    assert tab.page.evaluate("localStorage.length") == 0
    assert [action.sense for action in learner.history()] == ["rheumatoid arthritis"]
