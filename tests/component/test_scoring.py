import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.training import Example

from spacy_wsd import InputError, evaluate


@pytest.fixture
def gold(labelled):
    return [
        labelled("Sats 97% on RA", "RA", "room air"),
        labelled("RA on methotrexate", "RA", "C0003873"),
        labelled("RA, normal echo", "RA", "Rheumatoid Arthritis"),  # answered wrongly
        labelled("PT", "PT", "physical therapy"),  # not answered
        {"text": "INR, pt", "spans": [{"start": 5, "end": 7, "term": "PT", "label": "NONE"}]},
        {"text": "RA", "spans": [{"start": 0, "end": 2}]},
        "RA with no label",
    ]


def test_evaluate_scores_the_gold_mentions(wsd, gold):
    scores = evaluate(wsd, gold)
    assert scores["wsd_per_term"]["RA"] == pytest.approx(
        {
            "mentions": 3,
            "acc": 2 / 3,
            "macro_f": (1 + 2 / 3 + 0) / 3,
            "coverage": 1,
            "answered_acc": 2 / 3,
            "majority_acc": 2 / 3,
            "found": 1,
            "unknown_labels": 0,
        }
    )
    keys = ["mentions", "coverage", "answered_acc", "majority_acc", "found", "unknown_labels"]
    assert [scores[f"wsd_{key}"] for key in keys] == [5, 4 / 5, 2 / 4, 3 / 5, 4 / 5, 1]


def test_a_term_that_was_never_learnt_counts_as_wrong(wsd, labelled):
    scores = evaluate(wsd, [labelled("MS", "MS", "mitral stenosis")])
    assert (scores["wsd_acc"], scores["wsd_coverage"], scores["wsd_answered_acc"]) == (0, 0, None)


def test_notes_with_no_label_are_refused(wsd):
    with pytest.raises(InputError, match="no labelled mention"):
        evaluate(wsd, ["Sats 97% on RA"])


def test_accuracy_and_macro_f_agree_with_scikit_learn(wsd, labelled):
    metrics = pytest.importorskip("sklearn.metrics")
    cues = {"room air": "sats", "rheumatoid arthritis": "methotrexate", "right atrium": "echo"}
    sense = st.sampled_from(list(cues))

    @settings(max_examples=25, derandomize=True, deadline=None)
    @given(st.lists(st.tuples(sense, sense), min_size=1))
    def check(pairs):
        scores = evaluate(wsd, [labelled(f"RA {cues[top]}", "RA", gold) for gold, top in pairs])
        golds, tops = zip(*pairs, strict=True)
        assert scores["wsd_acc"] == pytest.approx(metrics.accuracy_score(golds, tops))
        assert scores["wsd_macro_f"] == pytest.approx(
            metrics.f1_score(golds, tops, average="macro")
        )

    check()


@pytest.mark.parametrize("spans_key", ["wsd", "senses"])
def test_spacy_scores_docs_and_counts_a_missed_mention_as_wrong(teach, spans_key):
    nlp, examples = teach(spans_key=spans_key), []
    for text, term in [("methotrexate RA", "RA"), ("methotrexate +RA", ""), ("flare r.a", "RA")]:
        reference = nlp.make_doc(text)
        span = reference[-1:]
        span.label_, span.id_ = "C0003873", term
        reference.spans[spans_key] = [span]
        examples.append(Example(nlp.make_doc(text), reference))
    scores = nlp.evaluate(examples)
    assert scores["wsd_acc"] == scores["wsd_coverage"] == scores["wsd_found"] == 2 / 3
    assert [scores[f"spans_{spans_key}_{key}"] for key in "prf"] == pytest.approx([1, 2 / 3, 0.8])


def test_spacy_gets_no_score_without_gold_mentions(nlp):
    assert nlp.evaluate([Example.from_dict(nlp.make_doc("RA"), {})])["wsd_acc"] is None
