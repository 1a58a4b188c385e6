"""A remark in brackets may be what tells a sense's name from another."""

import pytest
import spacy

from spacy_wsd.text.names import closest_sense


def test_a_name_that_repeats_its_term_is_matched_by_its_remark():
    vertebra, stage = "t2 (thoracic vertebra 2)", "t2 (tumor stage 2)"
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd")
    wsd.add_senses([{"term": "T2", "sense": sense} for sense in (vertebra, stage)])
    wsd.fit()
    for text, expected in [
        ("Compression fracture of T2 vertebral body.", (vertebra, "ok")),
        ("T2 N0 M0 carcinoma.", (stage, "ok")),
        ("MRI shows T2 hyperintense signal on FLAIR.", (None, "unfamiliar")),
    ]:
        [mention] = nlp(text)._.mentions
        assert (mention["sense"], mention["status"]) == expected


@pytest.mark.parametrize(
    ("name", "other", "is_match"),
    [
        ("t2 (thoracic vertebra 2)", "T2-weighted", False),
        ("ventricle (left)", "ventricle (right)", False),
        ("heart failure (left)", "heart failure (right)", False),
        ("ventricle (left)", "left ventricle", True),
        ("hypertension (high blood pressure)", "hypertension", True),
        ("left anterior descending (LAD)", "left anterior descending artery", True),
    ],
)
def test_a_remark_counts_where_it_tells_the_meaning(name, other, is_match):
    assert (closest_sense([name], [[other]]) == 0) == is_match
    assert (closest_sense([other], [[name]]) == 0) == is_match
