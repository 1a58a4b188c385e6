"""The page, when its server goes away."""

from spacy_wsd import ActiveLearner


def test_an_answer_outlasts_a_killed_server_and_is_sent_once(teach, visit, workspace):
    server, url = teach(workspace, "--who", "expert")
    tab, asked, sent = visit(url), [], []
    tab.page.on("request", lambda request: sent.append(request))
    for _ in range(3):
        asked.append(tab.key)
        tab.answer("1")
    asked.append(tab.key)
    server.kill()
    tab.shows("#offline", "not answering")
    tab.press("2", "1")
    tab.shows("#offline", "“rheumatoid arthritis” is kept")

    server, new_url = teach(workspace, "--who", "expert")
    assert new_url == url
    tab.ready()
    assert tab.page.locator("#offline").is_hidden()
    assert tab.key not in asked
    assert not any(url.partition("token=")[2] in f"{r.url} {r.headers}" for r in sent)
    assert tab.page.evaluate("localStorage.length") == 0
    server.terminate()
    assert len(server.stdout.readlines()) == 1  # what follows the address, and no log
    with ActiveLearner.open(workspace) as learner:
        done = [(action.question.key, action.sense) for action in reversed(learner.history())]
    assert done == list(zip(asked, ["room air"] * 3 + ["rheumatoid arthritis"], strict=True))


def test_an_answer_whose_reply_was_lost_is_not_given_again(session):
    learner, tab = session

    def lose_reply(route):
        route.fetch()
        learner.undo()  # so that a second carrying out would show
        route.abort()

    tab.page.route("**/api/answer", lose_reply, times=1)
    with tab.page.expect_response("**/api/answer"):
        tab.answer("1")
    assert learner.answers("RA") == []


def test_an_unsent_answer_outlasts_its_tab_and_holds_no_text(site, visit, workspace):
    learner, url = site(workspace)
    tab = visit(url)
    key, words = tab.key, tab.text("#note").split()
    tab.page.route("**/api/*", lambda route: route.abort())
    tab.press("ArrowRight", "Shift+ArrowRight", "Enter", "1")
    tab.shows("#offline", "is kept")
    stored = tab.page.evaluate("Object.values(localStorage).join()")
    assert not any(word in stored for word in words if len(word) > 3)
    tab.page.close()
    assert learner.answers("RA") == []
    visit(url)
    [answer] = learner.answers("RA")
    assert (answer.question.key, len(answer.highlights)) == (key, 1)
