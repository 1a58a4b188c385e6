import numpy as np
import pytest

from spacy_wsd.errors import InputError
from spacy_wsd.experiments.corpus import Corpus
from spacy_wsd.experiments.paper import kind_of


def test_a_patient_is_in_one_fold_for_all_terms(corpus, records):
    tested = []
    for fold in range(3):
        splits = [corpus.split(mentions, fold) for mentions in corpus.mentions.values()]
        test = [context for _, part in splits for context in part.contexts]
        sample = corpus.training_sample(fold)
        learnt = [*sample.notes, *(c for pool in sample.pools.values() for c in pool.contexts)]
        assert {c.patient for c in test}.isdisjoint(each.patient for each in learnt)
        assert not any(pool.labels for pool in sample.pools.values())
        tested += [context.note_id for context in test]
    assert sorted(tested) == sorted(record["id"] for record in records)


def test_each_sense_is_spread_evenly_over_the_folds(records):
    corpus = Corpus.read(({**record, "patient": record["id"]} for record in records), n_folds=4)
    sizes = [np.bincount(corpus.split(corpus.mentions["RA"], f)[1].senses) for f in range(4)]
    assert np.ptp(sizes, axis=0).max() <= 1


@pytest.mark.parametrize("spans", [{}, {"spans": []}])
def test_a_test_note_does_not_come_back_as_an_unlabelled_one(records, spans):
    copies = [{"id": f"copy{i}", "text": r["text"], **spans} for i, r in enumerate(records)]
    later = {"text": "A later visit on RA.", "patient": records[0]["patient"]}
    corpus = Corpus.read([*copies, later, "Nobody's note, on RA.", *records], n_folds=3)
    assert len(corpus.mentions["RA"].contexts) == 62
    for fold in range(3):
        test = [c for m in corpus.mentions.values() for c in corpus.split(m, fold)[1].contexts]
        texts = {note.text for note in corpus.training_sample(fold).notes}
        assert texts.isdisjoint(context.text for context in test)
        assert (later["text"] in texts) == all(c.patient != later["patient"] for c in test)
        assert "Nobody's note, on RA." in texts


def test_a_senses_table_names_senses_and_its_cues_are_not_used(records):
    senses = [
        {"term": "PT", "sense": "physio", "kb_id": "physical therapy", "cues": ["gait"]},
        {"term": "PT", "sense": "clotting", "kb_id": "prothrombin time"},
    ]
    term = Corpus.read(records, senses=senses).terms["PT"]
    assert (term.sense_names, term.cues) == (["physio", "clotting"], [])


def test_selecting_terms(corpus):
    assert corpus.select() == ["PT", "RA"]
    assert corpus.select(min_mentions=51) == corpus.select(["RA"]) == ["RA"]
    with pytest.raises(InputError, match="no labelled mention of 'ra'"):
        corpus.select(["ra"])
    with pytest.raises(InputError, match="--min-mentions"):
        corpus.select(min_mentions=100)
    with pytest.raises(InputError, match="no labelled mention"):
        Corpus.read(["On RA."])


@pytest.mark.parametrize(
    ("spellings", "kind"),
    [(["RA", "Fe"], "abbreviations"), (["cold", "COLD"], "both"), (["B-Cell", "milk"], "words")],
)
def test_kinds_of_term(spellings, kind):
    records = [
        {"text": text, "spans": [{"start": 0, "end": len(text), "term": "X", "label": f"s{i}"}]}
        for i, text in enumerate(spellings)
    ]
    senses = [{"term": "X", "sense": f"s{i}", "variants": [s]} for i, s in enumerate(spellings)]
    assert kind_of(Corpus.read(records, senses=senses).mentions["X"]) == kind
