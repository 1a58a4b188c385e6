import pytest

from spacy_wsd import ActiveLearner

AIR, ARTHRITIS = "room air", "rheumatoid arthritis"


def cues(learner):
    return [(cue.sense, cue.pattern) for cue in learner.lexicon["RA"].cues]


def first_word(question):
    return [(0, question.text.index(" "))]


def test_a_cue_is_previewed_without_being_added(clinic, learner):
    hits = learner.search("RA", "SATS", limit=99)
    assert len(hits) == sum("sats" in note["text"] for note in clinic.notes(30))
    assert {hit.question.text[slice(*hit.match)] for hit in hits} == {"sats"}
    learner.answer(hits[0].question, AIR)
    preview = learner.preview_cue("RA", ARTHRITIS, [{"LOWER": "sats"}])
    assert (preview.n_fires, preview.n_pool, preview.n_agreeing) == (len(hits), 30, 0)
    assert [(hit.question, hit.sense) for hit in preview.conflicts] == [(hits[0].question, AIR)]
    assert cues(learner) == []


def test_proposals_are_accepted_or_rejected_for_good(clinic, stored, path):
    clinic.teach(stored, 10)
    accepted, rejected, *rest = stored.propose_cues("RA")
    for proposal in (accepted, rejected, *rest):
        assert proposal.sense == clinic.sense(proposal.hits[0].question)
    stored.add_cue("RA", accepted.sense, accepted.pattern)
    stored.remove_cue("RA", rejected.sense, rejected.pattern)
    with ActiveLearner.open(path) as again:
        assert cues(again) == [(accepted.sense, accepted.pattern)]
        patterns = {proposal.pattern for proposal in again.propose_cues("RA", limit=30)}
    assert patterns and patterns.isdisjoint([accepted.pattern, rejected.pattern])


def test_a_highlight_of_the_term_itself_is_no_cue(base):
    learner = ActiveLearner(base, ["Flare of RA. Her RA is worse."])
    learner.answer(learner.question_at("RA", 0), ARTHRITIS, [(9, 11), (9, 12), (17, 19), (0, 11)])
    assert cues(learner) == [(ARTHRITIS, "Flare of RA")]


@pytest.mark.parametrize(
    "text", ["Temp 37.5C. On RA", "T:37.5C,on RA", "37.5C/99.5F on RA", "On RA (37.5C)"]
)
def test_a_highlights_cue_fires_where_it_was_marked(base, text):
    learner, at = ActiveLearner(base, [text]), text.index("37.5C")
    learner.answer(learner.ask(), AIR, [(at, at + 5)])
    [hit] = learner.preview_cue("RA", *cues(learner)[0]).hits
    assert text[slice(*hit.match)].rstrip(".") == "37.5C"


def test_a_number_with_a_unit_fires_with_or_without_a_full_stop(base):
    learner = ActiveLearner(base, ["Temp 37.5C. On RA", "Now 38C on RA", "Was 36.1C. Stays on RA"])
    learner.answer(learner.search("RA", "temp")[0].question, AIR, [(5, 10)])
    assert learner.preview_cue("RA", *cues(learner)[0]).n_fires == 3


def test_merged_senses_keep_a_cue_that_one_of_them_has(learner):
    for sense in (AIR, ARTHRITIS):
        learner.add_cue("RA", sense, "sats")
        learner.add_cue("RA", sense, "flare")
    learner.remove_cue("RA", AIR, "flare")
    learner.merge_senses("RA", AIR, ARTHRITIS)
    assert cues(learner) == [(ARTHRITIS, "sats"), (ARTHRITIS, "flare")]


def test_a_removed_cue_stays_removed_when_its_answer_is_changed(learner):
    question = learner.ask()
    learner.answer(question, AIR, first_word(question))
    shown = learner.answer_to(question)
    learner.remove_cue("RA", *cues(learner)[0])
    assert learner.answer_to(question).highlights == []
    learner.answer(shown.question, ARTHRITIS, shown.highlights)
    assert cues(learner) == []
    learner.answer(learner.answer_to(question).question, ARTHRITIS, first_word(question))
    assert len(cues(learner)) == 1
