import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from spacy_wsd.experiments.corpus import Mentions
from spacy_wsd.experiments.experts import Expert, information_gain
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.terms import Term


@pytest.mark.parametrize("seed", range(5))
def test_information_gain_is_mutual_information(seed):
    rng = np.random.default_rng(seed)
    senses, has = rng.integers(3, size=40), rng.random((8, 40)) < rng.random((8, 1))
    one_hot = np.eye(3)[senses]
    gains = information_gain(has @ one_hot, one_hot.sum(axis=0))
    assert gains == pytest.approx([mutual_info_score(senses, row) for row in has])


def expert_of(*texts_by_sense):
    texts = [text for texts in texts_by_sense for text in texts]
    contexts = [Context(text, text.index("cold"), text.index("cold") + 4) for text in texts]
    senses = np.repeat(range(len(texts_by_sense)), [len(texts) for texts in texts_by_sense])
    return Expert(Term("cold"), Mentions(contexts, senses))


def test_cues_come_in_the_order_of_their_gain():
    expert = expert_of(
        ["cold, Cough, nasal", "cough nasal cold cough", "cough cold"],
        ["cold 12 ice", "ice cold 12", "cold 12"],
    )
    assert [expert.cue(0, rank) for rank in (1, 2, 10)] == ["cough", "nasal", "nasal"]
    assert expert.cue(1) == "ice"  # a bare number is no cue
    assert [expert.search(0, asked) for asked in ([], [1, 2], [0, 1, 2])] == [1, 0, None]


def test_a_highlight_may_be_several_words_with_any_number():
    expert = expert_of(
        ["cold at 5 degrees", "cold, 20 degrees", "37 degrees cold"],
        ["cold for 5 days", "degrees of cold, 3 weeks", "cold: degrees vary, 2 days"],
    )
    [(start, end)] = expert.highlights(1)
    assert expert.pool.contexts[1].text[start:end] == "20 degrees"
