import json

import numpy as np
import pytest
import spacy
from spacy.cli.package import generate_readme

from spacy_wsd import ActiveLearner, InputError
from spacy_wsd.teaching.audit.estimates import estimate

AIR, ARTHRITIS = "room air", "rheumatoid arthritis"


def test_an_audit_is_never_trained_on(clinic, stored, path):
    clinic.teach(stored, 8)
    assert stored.audit.start(20, seed=0) == 20
    n_asked = 20 - stored.audit.report().n_known
    before = stored.fit("RA").probabilities
    audited = clinic.audit(stored)
    assert len(set(audited)) == n_asked and all(question.is_audit for question in audited)
    assert len(before) == 60 - n_asked and stored.progress()["RA"].n_answers == 8
    report = stored.audit.report()
    assert report.accuracy.low < report.accuracy.value == 1 and report.stale is None
    assert sum(each.n for each in report.precision["RA"].values()) == 20
    with ActiveLearner.open(path) as again:
        np.testing.assert_allclose(again.fit("RA").probabilities, before, atol=1e-3)
        assert again.audit.report() == report
        assert again.question_for("RA", audited[0].key).is_audit
        assert set(audited).isdisjoint(clinic.teach(again, 99))


def test_teaching_stales_an_audit_until_it_is_undone(clinic, learner):
    learner.audit.start(4)
    clinic.audit(learner)
    learner.skip(learner.ask())
    assert learner.audit.report().stale is None
    clinic.teach(learner, 1)
    assert learner.audit.report().stale == "teaching"
    learner.undo()
    assert learner.audit.report().stale is None
    learner.rename_sense("RA", AIR, "ambient air")
    learner.set_kb_id("RA", ARTHRITIS, "C0003873")
    report = learner.audit.report()
    assert report.stale is None and AIR not in report.precision["RA"]


def test_terms_count_by_their_frequency(clinic):
    notes = [*clinic.notes(188), *clinic.notes(28, "PT")]
    learner = ActiveLearner(clinic.nlp(["RA", "PT"]), notes)
    clinic.teach(learner, 8, "RA")
    learner.audit.start(30, seed=0)
    while question := learner.audit.ask():
        learner.answer(question, clinic.sense(question) if question.term == "RA" else "OTHER")
    report = learner.audit.report()
    assert report.accuracy.value == pytest.approx(188 / 216, abs=0.05)
    assert {each.value for each in report.precision["PT"].values()} == {0}
    assert learner.lexicon["PT"].sense_names == ["physical therapy", "prothrombin time"]


def test_an_unfinished_audit_counts_the_answers_so_far(clinic, learner):
    learner.audit.start(6, seed=0)
    first = learner.audit.ask()
    second = learner.audit.ask(exclude=[first.key])
    learner.answer(first, clinic.sense(first))
    learner.skip(second)
    report = learner.audit.report()
    assert (report.n_answered, report.n_skipped, report.n_open) == (1, 1, 4)
    assert report.accuracy.n == 1 and report.is_under_way
    learner.undo()
    assert learner.audit.ask() == second
    learner.audit.stop()
    assert learner.audit.ask() is None and "stopped" in str(learner.audit.report())


def test_copies_in_an_audit_are_asked_once(base):
    learner = ActiveLearner(base, [f"Visit {i}. Sats 97% on RA." for i in range(20)])
    learner.audit.start(6)
    learner.answer(learner.audit.ask(), AIR)
    assert learner.audit.ask() is None and learner.audit.report().n_answered == 6


def test_a_saved_pipeline_is_audited_as_it_is(clinic, learner, path):
    for question in [learner.question_at("RA", i) for i in range(20)]:
        learner.answer(question, AIR if clinic.sense(question) == ARTHRITIS else ARTHRITIS)
    notes = clinic.notes(40, first=500)
    ActiveLearner.for_audit(learner.nlp, notes, path).close()
    with ActiveLearner.open(path) as site:
        assert site.audits_only and site.audit.start() == 40
        right = 0
        for question in clinic.audit(site):
            scores = learner.nlp(question.text)._.mentions[0]["scores"]
            right += max(scores, key=scores.get) == clinic.sense(question)
        assert right < 20 and site.audit.report().accuracy.value == pytest.approx(right / 40)
        assert site.nlp(notes[0]["text"])._.mentions == learner.nlp(notes[0]["text"])._.mentions
        for change in (site.ask, lambda: site.add_cue("RA", AIR, "sats")):
            with pytest.raises(InputError, match="saved pipeline"):
                change()
        assert site.add_notes(clinic.notes(10, first=900)) and site.audit.report().stale == "notes"
        assert site.audit.start() == 50 and site.audit.report().n_open == 10


def test_the_interval_matches_wilsons():
    result = estimate([(3.0, i < 81) for i in range(263)])  # Newcombe's first example
    assert (result.low, result.high) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_the_figures_are_those_of_what_the_pipeline_outputs(clinic):
    learner = ActiveLearner(clinic.nlp(threshold=0.9), clinic.notes(30))
    clinic.teach(learner, 8)
    vague = [{"id": f"v{i}", "text": f"sats joints {i} visit{i} RA seen"} for i in range(15)]
    notes = [*clinic.notes(25, first=500), *vague]
    outputs = {note["id"]: learner.nlp(note["text"])._.mentions[0] for note in notes}
    site = ActiveLearner.for_audit(learner.nlp, notes)
    site.audit.start()
    wrong = set()
    while question := site.audit.ask():
        is_wrong = question.note_id in ("RA500", "v0")
        wrong |= {question.note_id} if is_wrong else set()
        scores = outputs[question.note_id]["scores"]
        site.answer(question, "OTHER" if is_wrong else max(scores, key=scores.get))
    given = {id for id, mention in outputs.items() if mention["status"] == "ok"}
    report = site.audit.report()
    assert 0 < len(given) < 40 and report.answered.value == pytest.approx(len(given) / 40)
    assert report.answered_accuracy.value == pytest.approx(len(given - wrong) / len(given))
    assert report.accuracy.value == pytest.approx(38 / 40)
    assert report.terms["RA"].answered == report.answered and str(report).startswith("Answered")
    assert {mistake.question.note_id for mistake in site.audit.mistakes()} == wrong


def test_a_second_audit_is_kept_beside_the_first_and_is_as_fair(clinic, learner):
    """Half of the notes mislead. Were only leftovers drawn, the last audits would see few notes."""
    clinic.teach(learner, 4)
    asked = []
    for seed, who in enumerate("abcdef"):
        assert learner.audit.start(seed=seed) == 15
        while question := learner.audit.ask():
            is_odd = int(question.note_id[2:]) % 4 < 2
            learner.answer(question, "OTHER" if is_odd else clinic.sense(question), who=who)
            asked.append(question)
    reports = learner.audit.reports()
    assert len(asked) == len(set(asked)) and reports[-1] == learner.audit.report()
    assert all(report.accuracy.n == 15 and 0.2 < report.accuracy.value < 0.8 for report in reports)
    assert "a" in reports[0].experts and "b" not in reports[0].experts
    assert reports[0].at <= reports[1].at and reports[0].model == learner.facts()["model"]


def test_a_skipped_mention_is_neither_counted_nor_asked_again(clinic, learner):
    learner.skip(in_teaching := learner.ask())
    learner.audit.start(seed=0)
    learner.skip(in_audit := learner.audit.ask())
    clinic.audit(learner)
    assert learner.audit.report().accuracy.n == learner.audit.report().n_drawn - 1
    for seed in range(6):
        learner.audit.start(seed=seed)
        assert {in_teaching, in_audit}.isdisjoint(question for question, _ in learner.audit.drawn())


def test_a_taught_mention_is_judged_by_a_model_that_has_not_seen_it(clinic, learner):
    odd = learner.question_at("RA", 0)
    for question in [learner.question_at("RA", i) for i in range(1, 30)]:
        learner.answer(question, clinic.sense(question))
    learner.add_sense("RA", "right atrium")
    learner.answer(odd, "right atrium", [(0, odd.start - 1)])
    assert learner.nlp(odd.text)._.mentions[0]["sense"] == "right atrium"
    for seed in range(20):
        learner.audit.start(seed=seed)
        assert learner.audit.ask() is None
        if odd in dict(learner.audit.drawn()):
            break
    assert [mistake.question for mistake in learner.audit.mistakes()] == [odd]
    assert len(learner.fit("RA").probabilities) == learner.progress()["RA"].n_answers == 30


def test_the_default_audit_of_many_terms_is_small_and_its_interval_holds_the_truth():
    rng, nlp = np.random.default_rng(0), spacy.blank("en")
    terms = [f"T{a}{b}" for a in "ABCDEFGHIJ" for b in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"]
    wsd = nlp.add_pipe("informed_wsd")
    wsd.add_senses({"term": term, "sense": "its sense"} for term in terms)
    wsd.fit()
    texts = [f"Seen {i} with {t} now" for r, t in enumerate(terms, 1) for i in range(1 + 200 // r)]
    is_right = {text: rng.random() < (0.95 if i < 600 else 0.6) for i, text in enumerate(texts)}
    site, held, truth = ActiveLearner.for_audit(nlp, texts), [], np.mean([*is_right.values()])
    for seed in range(25):
        assert site.audit.start(seed=seed) == 200
        found = estimate([(pick.weight, is_right[q.text]) for q, pick in site.audit.drawn()])
        held.append(found.low <= truth <= found.high)
    assert sum(held) >= 23


def test_the_report_and_the_saved_pipeline_hold_the_same_facts_and_no_note(
    clinic, stored, path, tmp_path, spacy_wsd_command
):
    stored.add_senses([{"term": "<img>", "sense": "picture"}])
    stored.add_notes(["An <img> of Quillfeather"] * 1 + [f"{i} <img> again" for i in range(30)])
    clinic.teach(stored, 6, "RA")
    stored.audit.start(12, seed=0)
    assert stored.facts()["audits"] == []  # while it is under way
    while question := stored.audit.ask():
        stored.answer(question, "OTHER", who="Auditor")
    stored.save(tmp_path / "model")
    spacy_wsd_command("export", path, "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    meta = json.loads((tmp_path / "model" / "meta.json").read_text("utf-8"))
    facts, report = meta["spacy_wsd"], stored.audit.report()
    assert facts == stored.facts() and facts["model"] == report.model
    assert [facts["made_from"][key] for key in ("notes", "answers", "experts")] == [91, 6, 1]
    assert facts["audits"][0]["answered"] == pytest.approx(report.answered._asdict())
    assert str(report.accuracy) in generate_readme(meta)
    assert report.model in page and f"{report.accuracy.high:.0%}, n = 12" in page
    assert "&lt;img&gt;" in page and "<img" not in page and "http" not in page.replace("http-", "")
    assert not any(word in page + str(meta) for word in ("Quill", "synovitis", "Auditor"))
    site = ActiveLearner.for_audit(spacy.load(tmp_path / "model"), clinic.notes(4))
    assert (site.facts()["model"], site.facts()["made_from"]) == (report.model, facts["made_from"])


def test_an_audited_pipeline_goes_on_to_be_taught_as_the_prior(clinic, learner, path):
    """It was taught the senses the wrong way round, so nothing else can be its source."""
    for question in [learner.question_at("RA", i) for i in range(20)]:
        learner.answer(question, AIR if clinic.sense(question) == ARTHRITIS else ARTHRITIS)

    def top(site):
        scores = site.nlp("sats oxygen breathing today RA")._.mentions[0]["scores"]
        return max(scores, key=scores.get)

    site = ActiveLearner.for_audit(learner.nlp, clinic.notes(60, first=500), path)
    with site, ActiveLearner.open(path) as other:
        site.audit.start(4)
        clinic.audit(site)
        audited = site.audit.report()
        site.start_teaching()
        assert not other.audits_only and top(other) == ARTHRITIS
        clinic.teach(other, 40)
        assert top(site) == AIR
    with ActiveLearner.open(path) as again:
        assert top(again) == AIR and again.audit.report().accuracy == audited.accuracy
        assert audited.model in again.facts()["settings"]["goes_on_from"]


def test_the_glossary_is_audited_and_then_taught(clinic):
    nlp = spacy.blank("en")
    nlp.add_pipe("informed_wsd")
    site = ActiveLearner.for_audit(nlp, clinic.notes(12))
    site.audit.start(6)
    while question := site.audit.ask():
        site.answer(question, "OTHER")
    assert site.audit.report().answered.n == 6
    site.start_teaching()
    assert len(clinic.teach(site, 2, "RA")) == 2
    assert "glossary" in site.facts()["settings"]["goes_on_from"]
