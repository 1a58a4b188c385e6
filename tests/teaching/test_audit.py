import numpy as np
import pytest

from spacy_wsd import ActiveLearner, InputError
from spacy_wsd.teaching.audit.estimates import allocate, estimate

AIR, ARTHRITIS = "room air", "rheumatoid arthritis"


def test_an_audit_is_never_trained_on(clinic, stored, path):
    clinic.teach(stored, 8)
    assert stored.audit.start(20, seed=0) == 20
    assert str(stored.audit.report()) == "Accuracy: not measured"
    before = stored.fit("RA").probabilities
    audited = clinic.audit(stored)
    assert len(set(audited)) == 20 and all(question.is_audit for question in audited)
    assert len(before) == 40 and stored.progress()["RA"].n_answers == 8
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
    learner.audit.start(4)
    assert learner.audit.report().accuracy is None


def test_terms_count_by_their_frequency(clinic):
    notes = [*clinic.notes(188), *clinic.notes(28, "PT")]
    learner = ActiveLearner(clinic.nlp(["RA", "PT"]), notes)
    clinic.teach(learner, 8, "RA"), clinic.teach(learner, 8, "PT")
    learner.audit.start(30, seed=0)
    while question := learner.audit.ask():
        learner.answer(question, clinic.sense(question) if question.term == "RA" else "OTHER")
    report = learner.audit.report()
    assert report.accuracy.value == pytest.approx(180 / 200)
    assert {each.value for each in report.precision["PT"].values()} == {0}
    assert learner.lexicon["PT"].sense_names == ["physical therapy", "prothrombin time"]


def test_an_unfinished_audit_allows_for_what_it_has_not_seen(clinic, learner):
    clinic.teach(learner, 6)
    learner.audit.start(6, seed=0)
    first = learner.audit.ask()
    second = learner.audit.ask(exclude=[first.key])
    learner.answer(first, clinic.sense(first))
    learner.skip(second)
    report = learner.audit.report()
    assert (report.n_answered, report.n_skipped, report.n_open) == (1, 1, 4)
    assert 0 < report.covered < 1 and report.accuracy.low < 0.21 * report.covered
    learner.undo()
    assert learner.audit.ask() == second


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


def test_the_interval_matches_wilsons():
    result = estimate([(3.0, i < 81) for i in range(263)])  # Newcombe's first example
    assert (result.low, result.high) == pytest.approx((0.2553, 0.3662), abs=1e-4)


@pytest.mark.parametrize("n_strata", [2, 12, 50])
def test_the_interval_holds_the_truth_about_95_times_in_100(n_strata):
    rng, held = np.random.default_rng(0), []
    weights = 1 / np.arange(1, n_strata + 1)
    counts = allocate(weights, [1000] * n_strata, 100)
    for _ in range(1000):
        rates = rng.uniform(0.75, 0.99, n_strata)
        strata = zip(weights, counts, rates, strict=True)
        result = estimate([(w / n, rng.random() < p) for w, n, p in strata for _ in range(n)])
        held.append(result.low <= weights @ rates / weights.sum() <= result.high)
    assert sum(counts) == 100 and 0.93 <= np.mean(held) <= 0.98
