"""The audit on the page, in Chromium."""

import re

from spacy_wsd import ActiveLearner


def test_the_audit_is_blind_on_every_screen_until_it_ends(session):
    learner, tab = session
    learner.add_cue("RA", "room air", "telltale")
    replies = []
    tab.press("m")
    tab.enter("3")
    tab.shows("#about", "Audit: 1 of 3")
    tab.page.on("response", lambda response: "/api/" in response.url and replies.append(response))
    tab.answer("1")
    for key in "ksaprdt":
        tab.press(key)
        assert tab.dialog.is_hidden()
    for key, text in [("e", "(audit)"), ("m", "2 mentions to go")]:
        tab.press(key)
        tab.shows("dialog", text)
        assert not re.search("%|telltale", tab.page.locator("body").inner_text())
        tab.press("Escape")
    assert not any(re.search("accuracy|telltale", reply.text()) for reply in replies)
    tab.page.reload()
    tab.shows("#about", "Audit: 2 of 3")
    tab.answer("o")
    tab.answer("c")

    report = learner.audit.report()
    assert (report.n_answered, report.n_skipped) == (2, 1)
    pattern = r"(\d+)% answered 95% interval (\d+)% to (\d+)%"
    shown = re.search(pattern, tab.text("#accuracy")).groups()
    assert all(abs(int(a) - 100 * b) <= 0.5 for a, b in zip(shown, report.answered, strict=False))
    tab.shows("#end .examples", "a sense not listed")
    assert tab.page.locator("#end tbody tr").count() == len(report.terms)
    tab.answer("u")
    assert learner.audit.report() == report and learner.answers("RA") == []
    with tab.page.expect_download() as download:
        tab.page.get_by_role("button", name="Report for a reviewer").click()
    assert report.model in download.value.path().read_text("utf-8")
    tab.page.get_by_role("button", name="Back to teaching").click()
    tab.answer("1")
    tab.shows("#accuracy", "Out of date")


def test_an_audit_is_stopped_and_both_are_kept(session):
    learner, tab = session
    learner.audit.start(1, who="another")
    learner.answer(learner.audit.ask(), "NONE", who="another")
    learner.audit.start(4, who="another", seed=0)
    tab.page.reload()
    tab.shows("#accuracy", "An audit is under way")
    tab.press("m")
    tab.click("Join the audit")
    tab.shows("#about", "Audit: ")
    tab.answer("1")
    tab.press("m")
    tab.click("Stop it for good")
    tab.shows("#end", "The audit was stopped")
    tab.shows("#end table:last-child", "another")
    assert [report.is_stopped for report in learner.audit.reports()] == [False, True]


def test_a_saved_pipeline_is_audited_on_other_notes(site, visit, workspace, tmp_path):
    with ActiveLearner.open(workspace) as taught:
        ActiveLearner.for_audit(
            taught.nlp, ["Sats fine on RA.", "A flare of RA."], tmp_path / "site.db"
        ).close()
    learner, url = site(tmp_path / "site.db")
    tab = visit(url)
    assert "Save" not in tab.text("body")
    tab.press("m", "1", "Enter")
    tab.shows("#about", "Audit: 1 of 1")
    tab.answer("1")
    tab.shows("#end", "From 1 mention drawn at random")
    assert learner.audit.report().n_answered == 1
    tab.page.get_by_role("button", name="Teach it on these notes").click()
    tab.click("Start teaching")
    tab.shows("#tools", "Save pipeline")
    tab.answer("1")
    assert learner.progress()["RA"].n_answers == 1
