"""The review grid, and the list of terms."""

import numpy as np
import pytest
import spacy

from spacy_wsd import ActiveLearner, InputError, read_glossary

AIR, ARTHRITIS = "room air", "rheumatoid arthritis"


def test_a_screen_is_grouped_by_sense_with_the_unlike_and_the_doubtful_first(clinic, base):
    odd = "Catheter tip lies within a dilated RA beside thrombus, oxygen sats fine."
    learner = ActiveLearner(base, [*clinic.notes(120), odd])
    for hit in learner.search("RA", "day", limit=10):
        learner.answer(hit.question, clinic.sense(hit.question))
    lines = learner.review.screen()
    senses = [line.sense for line in lines]
    assert len(lines) == 20 and senses == sorted(senses, key=senses.index)
    assert lines[0].question.text == odd and lines[0].question.reason == "unfamiliar"
    for sense in set(senses):
        own = [x.probability for x in lines if x.sense == sense and x.question.reason == "margin"]
        assert own == sorted(own)
    assert lines[-1].probability < np.median(learner.fit("RA").probabilities.max(axis=1))


def test_only_the_lines_that_are_given_count_and_one_undo_takes_them_back(clinic, stored, path):
    lines = stored.review.screen(size=12)
    senses = [None, *(clinic.sense(line.question) for line in lines[1:10])]
    for _ in range(2):
        stored.review.confirm(zip(lines, senses, strict=False))
    with ActiveLearner.open(path) as again:
        assert (again.progress()["RA"].n_answers, again.progress()["RA"].n_skipped) == (9, 1)
        assert again.nlp("flare synovitis joints RA")._.mentions[0]["sense"] == ARTHRITIS
        assert len(again.export_answers()) == 9
        assert {x.question for x in again.review.screen()}.isdisjoint(
            x.question for x in lines[:10]
        )
        undone = again.undo()
    corrected = sum(line.sense != sense for line, sense in zip(lines, senses, strict=False))
    assert (undone.n_lines, undone.n_corrected) == (10, corrected)
    assert stored.history() == [] and stored.review.screen(size=12) == lines


def test_a_bad_screen_records_nothing(learner):
    first, second = learner.review.screen(size=2)
    for lines in ([], [(first, AIR), (second, "no such sense")]):
        with pytest.raises(InputError):
            learner.review.confirm(lines)
    assert learner.history() == []


def test_a_reviewed_line_never_feeds_an_audit(clinic, learner):
    while lines := learner.review.screen():
        learner.review.confirm((line, line.sense) for line in lines)
    n_drawn = learner.audit.start()
    assert learner.audit.report().accuracy is None
    assert len(clinic.audit(learner)) == n_drawn == 30 - len(learner.fit("RA").probabilities)
    assert len(learner.export_answers()) == 30


def test_the_terms_are_those_of_the_notes_by_expected_errors(clinic):
    nlp = clinic.nlp(["RA", "PT"])
    rows = [("MS", "mitral stenosis"), ("CABG", "coronary artery bypass graft")]
    nlp.get_pipe("informed_wsd").add_senses({"term": term, "sense": sense} for term, sense in rows)
    others = [f"Had a CABG {i} years ago" for i in range(90)]
    learner = ActiveLearner(nlp, [*clinic.notes(40), *clinic.notes(60, "PT"), *others])

    def found(query=""):
        return [each.term for each in learner.find_terms(query)]

    assert found() == ["PT", "RA", "CABG"] and learner.count_terms() == (3, 2)
    clinic.teach(learner, 10, "PT")
    assert found()[0] == "RA"
    assert (found("ra")[0], found("BYPASS"), found("mitral")) == ("RA", ["CABG"], [])


def test_a_whole_note_is_within_reach():
    nlp = spacy.blank("en")
    nlp.add_pipe("informed_wsd").add_senses([{"term": "RA", "sense": AIR}])
    note = "First. " + "word " * 300 + "on RA " + "more " * 300 + "Last."
    learner = ActiveLearner(
        nlp, [{"text": text, "patient": "p"} for text in ("x " + note[2:], note)]
    )
    for index in range(2):
        question = learner.question_at("RA", index)
        whole, *cuts = learner.whole_note(question)
        assert "Last" not in question.text and whole.spelling == "RA" and cuts == [False, False]
        assert whole.text.endswith(note[2:])
    other = ActiveLearner(nlp, ["On RA."])
    assert other.whole_note(question) == (question.context, True, True)


def test_before_any_answer_the_term_in_most_doubt_comes_before_a_commoner_one():
    clear = [f"Sats 9{i % 9}% on RA, lungs clear, no oxygen on day {i}." for i in range(40)]
    vague = [f"About the MS, see item {i}." for i in range(12)]
    nlp = spacy.blank("en")
    nlp.add_pipe("informed_wsd").add_senses(read_glossary(["RA", "MS"]))
    learner = ActiveLearner(nlp, [*clear, *vague])
    assert [each.term for each in learner.find_terms()] == ["MS", "RA"]
    assert learner.ask().term == learner.review.screen()[0].question.term == "MS"
