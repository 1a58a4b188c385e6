import json
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_wsd import ActiveLearner, InputError
from spacy_wsd.model.informed import Informed
from spacy_wsd.teaching.questions import Question
from spacy_wsd.training.background import learn_background
from spacy_wsd.training.sample import read_sample

AIR, ARTHRITIS = "room air", "rheumatoid arthritis"


def cues(learner):
    return [(cue.sense, cue.pattern) for cue in learner.lexicon["RA"].cues]


def first_word(question):
    return [(0, question.text.index(" "))]


@pytest.fixture(scope="module")
def fresh(clinic, base):
    wsd = base.get_pipe("informed_wsd")
    sample = read_sample(clinic.notes(12), wsd.lexicon, wsd.private_pipeline)
    background, learners = learn_background(sample, Informed()), {}
    return lambda: ActiveLearner.from_sample(base, sample, background, learners=learners)


def test_answers_reach_the_pipeline_and_leave_the_callers_alone(clinic, base, learner):
    question = learner.ask()
    assert (question.term, question.text[question.start : question.end]) == ("RA", "RA")
    assert question.note_id.startswith("RA") and learner.ask() == question
    clinic.teach(learner, 6)
    assert learner.nlp is learner.nlp
    assert learner.nlp("flare synovitis joints RA")._.mentions[0]["sense"] == ARTHRITIS
    assert base.get_pipe("informed_wsd").model is None


def test_every_mention_is_reachable_and_the_end_is_explained(clinic, learner):
    assert len({question.key for question in clinic.teach(learner, 99)}) == 30
    assert learner.ask() is None and learner.ask("RA") is None
    assert "30 answered" in learner.explain_end()
    assert learner.progress()["RA"].n_open == 0
    assert "not measured" in str(learner.audit.report())


def test_a_term_that_the_notes_lack(clinic):
    learner = ActiveLearner(clinic.nlp(["RA", "PT"]), clinic.notes(4))
    assert learner.ask("PT") is None and learner.propose_cues("PT") == []
    assert "no mention of 'PT'" in learner.explain_end("PT")
    assert learner.nlp("PT")._.mentions[0]["status"] != "ok"


def test_a_rare_cues_mention_is_asked_early(clinic):
    nlp = spacy.blank("en")
    rows = [{"term": "RA", "sense": AIR}, {"term": "RA", "sense": "right atrium", "cues": ["echo"]}]
    nlp.add_pipe("informed_wsd").add_senses(rows)
    learner = ActiveLearner(nlp, [*clinic.notes(1998)[::2], "RA dilated on echo"])
    for _ in range(5):
        if "echo" in (question := learner.ask()).text:
            return
        learner.answer(question, AIR)
    pytest.fail("It was not among the first five.")


@pytest.mark.parametrize(("method", "is_asked"), [("informed.v1", True), ("wang2018.v1", False)])
def test_the_tenth_answer_brings_a_confident_mistake_up(clinic, method, is_asked):
    odd = "Catheter tip lies within a dilated RA beside thrombus, oxygen sats fine."
    learner = ActiveLearner(clinic.nlp(method=method), [*clinic.notes(120), odd])
    for hit in learner.search("RA", "day", limit=10):
        assert learner.ask().reason == ("typical" if is_asked else "margin")
        learner.answer(hit.question, clinic.sense(hit.question))
    [hit], priorities = learner.search("RA", "thrombus"), learner.fit("RA").priorities()[0]
    assert np.sum(priorities > priorities[hit.question.index]) > 10  # the margin passes it over
    question = learner.ask()
    assert (question.text == odd, question.reason == "unfamiliar") == (is_asked, is_asked)
    learner.skip(question)
    assert learner.ask().reason == "margin"


def test_a_new_sense_is_learnt_midway(clinic, base):
    clots = [f"Thrombus in RA seen on scan {i}" for i in range(4)]
    learner = ActiveLearner(base, [*clinic.notes(40), *clots])
    for hit in learner.search("RA", "day", limit=10):
        learner.answer(hit.question, clinic.sense(hit.question))
    hits = learner.search("RA", "thromb")
    with pytest.raises(InputError, match="not a sense"):
        learner.answer(hits[0].question, "right atrium")
    learner.add_sense("RA", "right atrium", "C0225844")
    learner.answer(hits[0].question, "C0225844", [hits[0].match])
    assert learner.progress()["RA"].n_answers == 11
    scores = learner.nlp("Thrombus in RA")._.mentions[0]["scores"]
    assert max(scores, key=scores.get) == "right atrium"


def test_copied_forward_text_is_asked_once(base):
    notes = [f"Visit {i} went well. Sats 97% on RA. Back in {i} days." for i in range(50)]
    learner = ActiveLearner(base, [*notes, "Joints hurt. RA. More pills.", "Sats 97%. RA. Home."])
    asked = []
    while question := learner.ask():
        learner.answer(question, AIR)
        asked.append("Visit" in question.text)
    assert sorted(asked) == [False, False, True]
    assert "49 copied" in learner.explain_end()


def test_a_changed_answer_replaces_the_first_with_its_highlight(learner):
    question = learner.ask()
    learner.answer(question, AIR, first_word(question))
    assert cues(learner) == [(AIR, question.text.split()[0])]
    learner.answer(question, ARTHRITIS)
    assert learner.progress()["RA"].answers == {AIR: 0, ARTHRITIS: 1} and cues(learner) == []
    assert learner.undo().sense == ARTHRITIS
    assert learner.answers("RA")[0].highlights == first_word(question) and len(cues(learner)) == 1


def test_a_request_that_is_sent_again_counts_once(learner):
    question = learner.ask()
    learner.answer(question, AIR, id="a")
    learner.answer(question, AIR)
    learner.answer(question, ARTHRITIS, id="b")
    learner.answer(question, AIR, id="a")
    assert [action.sense for action in learner.history()] == [ARTHRITIS, AIR]
    assert learner.undo(id="c") == learner.undo(id="c")
    assert [action.sense for action in learner.history()] == [AIR]


def test_skip_and_not_this_term(learner):
    skipped = learner.ask()
    learner.skip(skipped)
    assert learner.ask() != skipped
    learner.answer(learner.ask(), "none")
    assert learner.lexicon["RA"].sense_names == [AIR, ARTHRITIS, "NONE"]
    learner.undo(), learner.undo()
    assert learner.undo() is None
    assert learner.ask() == skipped and learner.lexicon["RA"].sense_names == [AIR, ARTHRITIS]


def test_rename_and_merge_keep_answers_and_cues(clinic, learner):
    clinic.teach(learner, 6)
    learner.add_cue("RA", AIR, "sats")
    before = learner.progress()["RA"].answers
    learner.rename_sense("RA", AIR, "ambient air")
    assert learner.progress()["RA"].answers["ambient air"] == before[AIR]
    learner.answer(learner.ask(), AIR)  # from a page that still shows the old name
    with pytest.raises(InputError, match="Merge"):
        learner.rename_sense("RA", "ambient air", ARTHRITIS.upper())
    learner.merge_senses("RA", "ambient air", ARTHRITIS)
    assert learner.progress()["RA"].answers == {ARTHRITIS: 7}
    assert cues(learner) == [(ARTHRITIS, "sats")]
    learner.undo()
    assert cues(learner) == [("ambient air", "sats")]


def test_not_this_term_keeps_its_meaning_after_a_merge(learner):
    rows = [{"term": "RA", "sense": "NONE", "cues": ["sats"]}]
    learner.add_senses(rows)
    learner.merge_senses("RA", "NONE", AIR)
    learner.add_senses(rows)  # as on resuming with the same table
    assert learner.lexicon["RA"].sense_names == [AIR, ARTHRITIS]
    learner.answer(learner.ask(), "NONE")
    assert learner.progress()["RA"].answers == {AIR: 0, ARTHRITIS: 0, "NONE": 1}
    assert cues(learner) == [(AIR, "sats")]


def test_each_expert_undoes_their_own(learner):
    learner.rename_sense("RA", AIR, "ambient air", who="one")
    learner.answer(learner.ask(), "ambient air", who="two")
    assert learner.undo(who="one").new_name == "ambient air"
    assert learner.progress()["RA"].answers == {AIR: 1, ARTHRITIS: 0}


@pytest.mark.parametrize("highlights", [[(3, 3)], [(-1, 4)], [(0, 999)], (0, 4), [(0.5, 2)], None])
def test_a_bad_highlight_records_nothing(learner, highlights):
    with pytest.raises(InputError, match="highlight"):
        learner.answer(learner.ask(), AIR, highlights)
    assert learner.history() == []


def test_bad_requests_name_their_cause(learner):
    with pytest.raises(InputError, match="not a term"):
        learner.ask("ra")
    with pytest.raises(InputError, match="used up"):
        learner.answer(None, AIR)
    with pytest.raises(InputError, match="capitals"):
        learner.add_cue("RA", AIR, [{"LOWER": "SATS"}])
    with pytest.raises(InputError, match="no term"):
        ActiveLearner(spacy.blank("de"), ["RA"])


def test_a_client_can_fetch_ahead_and_answer_by_key(clinic, learner):
    sent = []
    while question := learner.ask(exclude=[each.key for each in sent]):
        sent.append(question)
    assert len(set(sent)) == 30 and "await" in learner.explain_end()
    assert learner.question_for("RA", str(sent[3].key)) == sent[3]
    assert learner.question_for("RA", "12") is None


def test_an_answer_outlives_its_pool(clinic, base, learner):
    card = json.dumps(learner.ask().to_dict())
    other = ActiveLearner(base, clinic.notes(6, first=100))
    other.answer(Question.from_dict(json.loads(card)), AIR)
    assert len(other.fit("RA").probabilities) == 7
    with pytest.raises(InputError):
        Question.from_dict({**json.loads(card), "end": 9999})


def test_threads_share_a_learner(clinic, learner):
    def work(index):
        learner.warm()
        question = learner.question_at("RA", index % 20)
        learner.answer(question, clinic.sense(question))
        learner.ask()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(40)))
    learner.warm().join()
    assert len(learner.history()) == learner.progress()["RA"].n_answers == 20


def test_it_stays_on_a_term_and_prefers_the_frequent(clinic):
    notes = [*clinic.notes(40), *clinic.notes(200, "PT")]
    learner = ActiveLearner(clinic.nlp(["RA", "PT"]), notes)
    terms = [question.term for question in clinic.teach(learner, 30)]
    assert terms[:5] == ["PT"] * 5 and terms.count("PT") > terms.count("RA") > 0
    assert all(len(set(terms[i : i + 5])) == 1 for i in range(0, 30, 5))


def test_a_term_with_one_sense_waits_for_the_ambiguous_ones(clinic):
    nlp = clinic.nlp()
    nlp.get_pipe("informed_wsd").add_senses([{"term": "PT", "sense": "physical therapy"}])
    learner = ActiveLearner(nlp, [*clinic.notes(30), *clinic.notes(600, "PT")[::2]])
    while (question := learner.ask()).term == "RA":
        learner.answer(question, clinic.sense(question))
    assert learner.progress()["RA"].is_settled and learner.progress()["RA"].n_open


def test_warming_prepares_one_term_at_a_time(clinic):
    learner = ActiveLearner(clinic.nlp(["RA", "PT"]), [*clinic.notes(6), *clinic.notes(9, "PT")])
    for expected in ([None, 9], [6, 9]):
        learner.warm().join()
        assert [each.n_open for each in learner.progress().values()] == expected


def test_a_term_settles_and_a_change_unsettles_it(clinic, learner):
    clinic.teach(learner, 5)
    assert not learner.progress()["RA"].is_settled
    clinic.teach(learner, 10)
    assert learner.progress()["RA"].is_settled
    learner.answer(question := learner.ask(), clinic.sense(question))
    learner.add_sense("RA", "right atrium")
    for _ in range(4):
        learner.answer(question := learner.ask(), "right atrium", [(0, len(question.text))])
    assert not learner.progress()["RA"].is_settled


STEPS = st.tuples(st.integers(0, 8), st.integers(0, 3), st.integers(0, 3))


def take(learner, step):
    kind, a, b = step
    names = learner.lexicon["RA"].sense_names
    sense, question = names[b % len(names)], learner.question_at("RA", a)
    actions = [
        lambda: learner.answer(question, sense),
        lambda: learner.answer(question, sense, first_word(question)),
        lambda: learner.skip(question),
        lambda: learner.add_sense("RA", "abAB"[a], f"C{b}"),
        lambda: learner.rename_sense("RA", sense, "abAB"[a]),
        lambda: learner.merge_senses("RA", sense, names[a % len(names)]),
        lambda: learner.add_cue("RA", sense, question.text.split()[0]),
        lambda: learner.remove_cue("RA", sense, question.text.split()[0]),
        lambda: [learner.undo(each.number) for each in learner.history()[a : a + 1]],
    ]
    try:
        actions[kind]()
    except InputError:
        assert kind in (3, 4)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(STEPS, max_size=10), st.lists(STEPS.filter(lambda s: s[0] < 8), max_size=6))
def test_undoing_leaves_no_trace(fresh, kept, undone):
    learner = fresh()
    for step in kept:
        take(learner, step)
    term, answers, fit = learner.lexicon["RA"], learner.answers("RA"), learner.fit("RA")
    n_actions = len(learner.history())
    for step in undone:
        take(learner, step)
    learner.fit("RA")
    while len(learner.history()) > n_actions:
        learner.undo()
    assert (learner.lexicon["RA"], learner.answers("RA")) == (term, answers)
    np.testing.assert_allclose(learner.fit("RA").probabilities, fit.probabilities, atol=1e-3)


def test_an_edited_kb_id_outlasts_the_table_that_gave_another(learner):
    rows = [{"term": "RA", "sense": AIR, "kb_id": "C1"}]
    learner.add_senses(rows)
    learner.set_kb_id("RA", AIR, "C2")
    learner.add_senses(rows)
    assert learner.nlp("Sats 97% on room air (RA)")._.mentions[0]["kb_id"] == "C2"
    learner.undo()
    assert learner.term("RA").senses[0].kb_id == "C1"


def test_skips_teach_that_a_sense_is_missing(clinic, base):
    rng = random.Random(0)
    words = ["catheter", "tricuspid", "thrombus", "dilated", "echo", "pressure"]
    missing = [f"{' '.join(rng.sample(words, 3))} RA on day {n}." for n in range(40)]
    learner = ActiveLearner(base, [*clinic.notes(80), *missing])
    for _ in range(20):
        question = learner.ask()
        if question.text in missing:
            learner.skip(question)
        else:
            learner.answer(question, clinic.sense(question))
    assert 2 <= learner.progress()["RA"].n_skipped <= 7
    wsd = learner.nlp.get_pipe("informed_wsd")
    assert {mention["status"] for [mention] in wsd.disambiguate(missing)} == {"unfamiliar"}
    assert {mention["status"] for [mention] in wsd.disambiguate(clinic.notes(20, first=80))} == {
        "ok"
    }
