import random
import re

import numpy as np
import pytest
import spacy
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

import spacy_wsd
from spacy_wsd.training import sample

CUES = {"room air": ["sats"], "rheumatoid arthritis": ["methotrexate"]}
NAMES = {"room air": [], "rheumatoid arthritis": []}


def mentions(wsd, text):
    return next(wsd.disambiguate([text]))


def verdict(wsd, text):
    """The last mention's sense, or else its status."""
    mention = mentions(wsd, text)[-1]
    return mention["sense"] or mention["status"]


def texts_of(records):
    return [record["text"] for record in records]


def test_the_papers_method_without_cues_is_logistic_regression_on_words(fit, records):
    def without_numbers(text):
        return re.sub(r"\b\d+\b", "", text)

    texts = [without_numbers(text) for text in texts_of(records)]
    labels = [record["spans"][0]["label"] for record in records]
    spans = [{"start": t.index("RA"), "end": t.index("RA") + 2, "term": "RA"} for t in texts]
    given = [
        {"text": text, "spans": [{**span, "label": label}]}
        for text, span, label in zip(texts, spans, labels, strict=True)
    ]
    wsd = fit(given, method="wang2018.v1")
    words = CountVectorizer(binary=True, token_pattern=r"\w+")
    theirs = LogisticRegression(solver="liblinear", tol=1e-8).fit(
        words.fit_transform(texts), labels
    )
    tests = ["Resting on RA with oxygen off", "Her RA hands hurt in the morning"]
    ours = [[mentions(wsd, text)[0]["scores"][s] for s in theirs.classes_] for text in tests]
    np.testing.assert_allclose(ours, theirs.predict_proba(words.transform(tests)), atol=5e-3)


@pytest.mark.parametrize("source", ["labels", "cues", "cues and notes", "all"])
def test_a_context_of_no_known_sense_is_unfamiliar(fit, records, source):
    notes = {"cues": [], "cues and notes": texts_of(records)}.get(source, records)
    wsd = fit(notes, None if source == "labels" else CUES)
    assert verdict(wsd, "Catheter tip in the RA.") == "unfamiliar"
    assert verdict(wsd, "Sats 92% on RA today.") == "room air"
    assert verdict(wsd, "Her RA is controlled with methotrexate.") == "rheumatoid arthritis"


def test_an_only_sense_can_be_unfamiliar(fit, records):
    wsd = fit(texts_of(records[:6]), {"room air": []})
    assert verdict(wsd, "Sats 92% on RA today.") == "room air"
    assert verdict(wsd, "Her RA is controlled with methotrexate.") == "unfamiliar"


def test_a_cue_that_the_notes_never_show_still_decides(fit, records):
    wsd = fit(records * 3, {**NAMES, "right atrium": ["echo"]})
    assert verdict(wsd, "RA dilated on echo.") == "right atrium"
    assert verdict(wsd, "Sats 92% on RA today.") == "room air"


def test_answers_overrule_a_wrong_cue(fit, records):
    wrong = {"room air": [], "rheumatoid arthritis": ["methotrexate", "sats", "oxygen"]}
    assert verdict(fit(texts_of(records), wrong), "Sats 92% on RA.") == "rheumatoid arthritis"
    answers = [{**record, "id": f"{i}-{n}"} for i, record in enumerate(records) for n in range(2)]
    assert verdict(fit(answers, wrong), "Sats 92% on RA.") == "room air"


def test_a_cue_beyond_the_context_does_not_count(fit):
    wsd = fit([], CUES)
    near, far, beyond = (mentions(wsd, f"sats {'and ' * n}RA")[0] for n in (1, 150, 250))
    assert near["scores"]["room air"] > far["scores"]["room air"] > 0.5
    assert beyond["scores"]["room air"] == 0.5


def test_names_give_no_sense_when_there_are_few_notes(fit, records):
    wsd = fit([*texts_of(records), "He has rheumatoid arthritis.", "On room air."], NAMES)
    assert {verdict(wsd, text) for text in texts_of(records)} <= {"unsure", "unfamiliar"}


@pytest.mark.parametrize("n_answers", [1, 2])
def test_an_answer_or_two_for_one_sense_give_no_sense(fit, records, n_answers):
    wsd = fit([*records[:n_answers], *texts_of(records)], {"first": [], "room air": []})
    assert {verdict(wsd, text) for text in texts_of(records)} <= {"unsure", "unfamiliar"}


def test_a_definition_reaches_far_but_clear_context_overrules_it(fit, records):
    wsd = fit(records)
    note = f"Known rheumatoid arthritis (RA). {'Nothing else to report. ' * 100}"
    assert verdict(wsd, note + "Review RA next month.") == "rheumatoid arthritis"
    assert verdict(wsd, note + "Sats 98% on RA.") == "room air"
    assert verdict(wsd, "Has rheumatoid arthritis (RA). Today 98% on RA") == "room air"


def test_definitions_are_free_labels(fit):
    notes = [f"Day {n}: rheumatoid arthritis (RA), with swollen knuckles." for n in range(4)]
    notes += [f"Day {n}: room air (RA), after weaning the cannula." for n in range(4)]
    wsd = fit(notes, NAMES)
    assert mentions(wsd, "RA with swollen knuckles")[0]["scores"]["rheumatoid arthritis"] > 0.7
    assert mentions(wsd, "RA after weaning the cannula")[0]["scores"]["room air"] > 0.7


@pytest.mark.parametrize(
    ("owners", "has_weight"),
    [
        ([{"id": "a"}], False),
        ([{"id": "a", "patient": "p"}, {"id": "b", "patient": "p"}], False),
        ([{"id": "a"}, {"id": "a"}], False),
        ([{"id": "a", "patient": "p"}, {"id": "b", "patient": "q"}], False),
        ([{"patient": patient} for patient in "pqrst"], True),
    ],
)
def test_a_name_of_few_notes_or_patients_carries_no_weight(fit, records, owners, has_weight):
    span = {"start": 0, "end": 2, "term": "RA", "label": "room air"}
    rare = [
        {"text": f"RA Zyxwora{' today' * i}", "spans": [span], **owner}
        for i, owner in enumerate(owners)
    ]
    wsd = fit([*records, *rare, *(f"Visit {n}." for n in range(100))])
    seen, unseen = (mentions(wsd, f"RA {word}")[0]["scores"] for word in ("Zyxwora", "Qwvxplo"))
    assert (seen != unseen) == has_weight


def test_the_order_of_the_notes_does_not_matter(fit, demo, monkeypatch):
    monkeypatch.setattr(sample, "pool_size", lambda n_terms: 10)
    monkeypatch.setattr(sample, "SAMPLE_SIZE", 50_000)
    notes = list(spacy_wsd.read_notes(demo / "notes.jsonl"))
    shuffled = random.Random(0).sample(notes, len(notes))
    senses = {**CUES, "right atrium": []}
    assert fit(notes, senses).to_bytes() == fit(iter(shuffled), senses).to_bytes()


def test_the_sample_is_bounded_but_keeps_every_label(fit, records, monkeypatch):
    monkeypatch.setattr(sample, "POOL_SIZE", 100)
    monkeypatch.setattr(sample, "SAMPLE_SIZE", 20_000)
    wsd = fit([], CUES)
    audited = {"text": "On RA.", "spans": [{"start": 3, "end": 5, "label": "x", "audit": True}]}
    notes = [*({"text": f"ID{n} on RA"} for n in range(3000)), *records, audited]
    kept = sample.read_sample(notes, wsd.lexicon, wsd.private_pipeline)
    pool = kept.pools["RA"]
    assert (len(pool.contexts), len(pool.labels), pool.n_mentions) == (112, 12, 3012)
    assert 50 < len(kept.notes) < 100


def test_names_alone_on_whole_notes(corpora):

    test = list(spacy_wsd.read_notes(corpora / "mtsamples" / "labelled.jsonl"))
    spans = [span for record in test for span in record["spans"]]
    wsd = spacy.blank("en").add_pipe("informed_wsd")
    wsd.add_senses({"term": span["term"], "sense": span["label"]} for span in spans)
    wsd.add_senses([{"term": "CVA", "sense": "zyxworal qwvxplo"}])
    held_out = set(texts_of(test[::2]))
    notes = spacy_wsd.read_notes(corpora / "mtsamples" / "notes.jsonl")
    wsd.fit(note for note in notes if note["text"] not in held_out)
    found = [mention for note in wsd.disambiguate(test[::2]) for mention in note]
    labels = [span["label"] for record in test[::2] for span in record["spans"]]
    tops = [max(mention["scores"], key=mention["scores"].get) for mention in found]
    is_right = np.array(tops) == np.array(labels)
    assert is_right.mean() >= 0.8
    assert is_right[[mention["status"] == "ok" for mention in found]].mean() >= 0.9
    assert "zyxworal qwvxplo" not in {mention["sense"] for mention in found}


def test_a_missing_sense_among_a_few_unlabelled_notes_stays_unfamiliar(demo):
    wsd = spacy.blank("en").add_pipe("informed_wsd")
    wsd.add_senses(spacy_wsd.read_senses(demo / "senses.csv")[:2])
    wsd.fit(note["text"] for note in spacy_wsd.read_notes(demo / "notes.jsonl"))
    assert verdict(wsd, "Catheter tip in the RA.") == "unfamiliar"
    assert verdict(wsd, "Sats 97% on RA.") == "room air"


def test_one_note_under_two_ids_is_one_note(fit, records):
    text = "Zyxwora sats on RA. " + "More of the same. " * 200
    copies = [{"text": text, "id": name} for name in "ab"]
    wsd = fit([*records, *copies, *(f"Visit {n}." for n in range(100))])
    assert mentions(wsd, "RA Zyxwora")[0]["scores"] == mentions(wsd, "RA Qwvxplo")[0]["scores"]


@pytest.mark.parametrize("test", [{"REGEX": {"IN": ["^sat"]}}, {"FUZZY": {"IN": ["saturation"]}}])
def test_a_cue_with_a_list_under_regex_or_fuzzy(fit, test):
    wsd = fit([], CUES)
    wsd.add_cues([{"term": "RA", "label": "room air", "pattern": [{"LOWER": test}]}])
    wsd.fit([])
    assert verdict(wsd, "Zyxwora saturations 97 on RA") == "room air"


def test_rows_for_cold_and_Cold_are_one_term():
    wsd = spacy.blank("en").add_pipe("informed_wsd")
    wsd.add_senses([{"term": "cold", "sense": "virus"}, {"term": "Cold", "sense": "chill"}])
    wsd.add_cues([{"term": "Cold", "label": "chill", "pattern": "ice"}])
    wsd.fit([])
    assert verdict(wsd, "The ice felt cold.") == "chill"


def test_an_overlong_highlight_is_refused(fit):
    text = "RA " + "dose 5 " * 100
    span = {"start": 0, "end": 2, "label": "room air", "highlights": [{"start": 3, "end": 700}]}
    with pytest.raises(spacy_wsd.InputError, match="300 characters"):
        fit([{"text": text, "spans": [span]}], CUES)
