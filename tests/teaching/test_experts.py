"""Several experts on one workspace."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_wsd import ActiveLearner
from spacy_wsd.teaching.workspace.claims import CLAIM_LIFETIME

AIR, ARTHRITIS = "room air", "rheumatoid arthritis"


def cues(learner):
    return [cue.pattern for cue in learner.lexicon["RA"].cues]


def test_two_processes_never_share_a_card_a_screen_or_an_audits_card(clinic, stored, path):
    with ActiveLearner.open(path, who="a") as a, ActiveLearner.open(path, who="b") as b:
        for _ in range(12):
            for learner, question in [(a, a.ask()), (b, b.ask())]:
                learner.answer(question, clinic.sense(question))
        assert stored.progress()["RA"].n_answers == 24
        lines = [*a.review.screen(), *b.review.screen()]
        assert len({line.question for line in lines}) == len(lines) == 36
        assert stored.ask(who="c") is None
        a.audit.start(20, seed=0)
        assert a.audit.ask() == a.audit.ask() != b.audit.ask()


def test_a_mention_is_free_again_when_its_expert_leaves(stored, path, monkeypatch):
    with ActiveLearner.open(path, who="a") as a:
        question = a.ask()
        assert stored.ask(who="b") != question
    assert stored.ask(who="b") == question != stored.ask(who="c")
    later = time.time() + CLAIM_LIFETIME + 1
    monkeypatch.setattr("time.time", lambda: later)
    assert stored.ask(who="c") == question


def test_each_experts_terms_rotate(clinic):
    notes = [*clinic.notes(80), *clinic.notes(80, "PT")]
    learner, terms = ActiveLearner(clinic.nlp(["RA", "PT"]), notes), {"a": [], "b": []}
    for who in "aab" * 15:
        question = learner.ask(who=who)
        learner.answer(question, clinic.sense(question), who=who)
        terms[who].append(question.term)
    assert set(terms["a"]) == {"RA", "PT"} and terms["a"][0] != terms["b"][0]
    for own in terms.values():
        assert all(len(set(own[i : i + 5])) == 1 for i in range(0, len(own), 5))


def test_agreeing_keeps_both_highlights_and_cannot_tell_overrides_nothing(learner):
    question = learner.ask()
    first, second = question.text.split()[:2]
    learner.answer(question, AIR, [(0, len(first))], who="a")
    learner.answer(question, AIR, [(len(first) + 1, len(f"{first} {second}"))], who="b")
    learner.skip(learner.answer_to(question).question, who="c")
    assert cues(learner) == [first, second] and learner.answer_to(question).sense == AIR
    assert [each.who for each in learner.opinions(question)] == ["a", "b", "c"]
    [record] = learner.export_answers()
    assert len(record["spans"][0]["highlights"]) == 2


@pytest.mark.parametrize("settled", [AIR, ARTHRITIS, None])
def test_a_blind_disagreement_teaches_nothing_until_it_is_settled(learner, settled):
    question, untaught = learner.ask(), learner.fit("RA").probabilities
    learner.answer(question, AIR, [(0, question.text.index(" "))], who="a")
    learner.answer(question, ARTHRITIS, who="b")
    [dispute] = learner.disputes()
    assert [(each.who, each.sense) for each in dispute] == [("a", AIR), ("b", ARTHRITIS)]
    assert learner.fit("RA").probabilities == pytest.approx(untaught) and cues(learner) == []
    assert learner.ask() != question
    [span] = learner.export_answers()[0]["spans"]
    assert "label" not in span and [each["label"] for each in span["disputed"]] == [AIR, ARTHRITIS]
    if settled:
        learner.answer(dispute[0].question, settled, who="b")
    else:
        learner.skip(dispute[0].question, who="b")
    assert learner.disputes() == [] and learner.answer_to(question).sense == settled
    assert bool(cues(learner)) == (settled == AIR)
    learner.undo(who="b")
    learner.merge_senses("RA", AIR, ARTHRITIS)
    assert learner.disputes() == [] and learner.progress()["RA"].n_answers == 1


def test_an_answer_that_was_seen_is_corrected(learner):
    learner.answer(learner.ask(), AIR, who="a")
    learner.answer(learner.answers("RA")[0].question, ARTHRITIS, who="b")
    assert learner.disputes() == [] and learner.progress()["RA"].answers == {AIR: 0, ARTHRITIS: 1}


def test_a_disagreement_in_an_audit_is_asked_again(learner):
    learner.audit.start(1)
    question = learner.audit.ask()
    learner.answer(question, AIR, who="a")
    learner.answer(question, ARTHRITIS, who="b")
    assert learner.audit.report().n_open == 1
    learner.answer(learner.audit.ask(), AIR, who="c")
    assert learner.audit.report().n_answered == 1


@pytest.fixture(scope="module")
def shared(clinic, base):
    return ActiveLearner(base, clinic.notes(2))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([AIR, ARTHRITIS, None]))))
def test_what_stands_depends_on_each_experts_last_word_alone(shared, said):
    question = shared.question_at("RA", 0)
    for who, sense in said:
        shared.answer(question, sense, who=who) if sense else shared.skip(question, who=who)
    senses = set(dict(said).values()) - {None}
    standing = [each.sense for each in shared.answers("RA") if each.sense]
    n_disputes = len(shared.disputes())
    for action in shared.history():
        shared.undo(action.number)
    assert (standing, n_disputes) == (([], 1) if len(senses) > 1 else (list(senses), 0))
