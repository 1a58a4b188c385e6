"""Annotations survive what spaCy's users do to a Doc."""

import pickle

import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span

from spacy_wsd import evaluate, render

TEXT = "Sats 98%RA today. Long history of RA on methotrexate."
SENSES = ["room air", "rheumatoid arthritis"]


def summary(doc):
    return [(s.text, s.id_, s.label_, s._.sense, s._.sense_scores) for s in doc.spans["wsd"]]


def test_tokens_spans_and_entities_give_the_sense(nlp):
    doc = nlp(TEXT)
    assert {t.text: t._.sense for t in doc if t._.sense} == {"98%RA": SENSES[0], "RA": SENSES[1]}
    assert Span(doc, 7, 8, "PROBLEM")._.sense == SENSES[1]
    assert (doc[7:9]._.sense, doc[7:9]._.sense_scores) == (None, None)
    assert [t.text for t in doc] == [t.text for t in nlp.make_doc(TEXT)]


@pytest.mark.parametrize("annotate_ents", [False, True])
def test_an_entity_stays_and_a_rerun_replaces_the_mentions(teach, annotate_ents):
    nlp = teach(annotate_ents=annotate_ents)
    doc = nlp.make_doc("Echo: RA pressure is high")
    doc.ents = [Span(doc, 2, 4, "FINDING")]
    doc = nlp(nlp(doc))
    assert [(ent.text, ent.label_) for ent in doc.ents] == [("RA pressure", "FINDING")]
    assert [span.text for span in doc.spans["wsd"]] == ["RA"]
    assert len(doc._.mentions) == 1


def test_mentions_with_a_sense_become_entities_on_request(teach, nlp):
    assert not nlp(TEXT).ents
    nlp = teach(annotate_ents=True)
    doc = nlp(nlp(TEXT + " PT."))
    assert [(e.label_, e.kb_id_) for e in doc.ents] == [(SENSES[0], ""), (SENSES[1], "C0003873")]
    nlp.get_pipe("informed_wsd").threshold = 1.0
    assert not nlp(doc).ents


def through_docbin(doc):
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    return next(DocBin(store_user_data=True).from_bytes(data).get_docs(doc.vocab))


@pytest.mark.parametrize(
    "copy",
    [
        Doc.copy,
        through_docbin,
        lambda doc: Doc(doc.vocab).from_bytes(doc.to_bytes()),
        lambda doc: pickle.loads(pickle.dumps(doc)),
    ],
)
def test_copies_keep_everything_and_can_be_run_again(nlp, copy):
    doc = nlp(TEXT)
    copied = copy(doc)
    assert (summary(copied), copied._.mentions) == (summary(doc), doc._.mentions)
    assert nlp(copied)._.mentions == doc._.mentions


def test_json_keeps_the_mentions_and_can_be_run_again(nlp):
    doc = nlp(TEXT)
    copied = Doc(nlp.vocab).from_json(doc.to_json(underscore=["mentions"]))
    assert [span._.sense for span in copied.spans["wsd"]] == SENSES
    assert copied._.mentions == doc._.mentions
    assert nlp(copied)._.mentions == doc._.mentions


def test_joined_docs_have_their_offsets_moved(nlp):
    doc = Doc.from_docs([nlp("No term here."), nlp(TEXT), nlp("INR and PT")])
    assert [doc.text[m["start"] : m["end"]] for m in doc._.mentions] == ["RA", "RA", "PT"]
    assert [span._.sense for span in doc.spans["wsd"]] == [*SENSES, "prothrombin time"]


def test_a_span_as_a_doc_has_only_its_own_mentions(nlp):
    doc = nlp(TEXT)
    first, second = (span.as_doc(copy_user_data=True) for span in (doc[:4], doc[4:]))
    assert [(m["start"], m["sense"]) for m in first._.mentions] == [(8, SENSES[0])]
    assert [(m["start"], m["sense"]) for m in second._.mentions] == [(16, SENSES[1])]
    assert second[3]._.sense == SENSES[1]
    assert len(Doc.from_docs([first, nlp("And more words. " * 5)])._.mentions) == 1


def test_mentions_outlast_retokenizing_and_a_rerun_mends_the_group(teach):
    nlp = teach(annotate_ents=True)
    doc = nlp("Long history of joint pain from RA")
    before = doc._.mentions
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:3])
    assert (doc._.mentions, doc[-1]._.sense) == (before, SENSES[1])
    assert [span.text for span in nlp(doc).spans["wsd"]] == ["RA"]
    nlp.get_pipe("informed_wsd").threshold = 1.0
    assert not nlp(doc).ents


def test_changing_a_result_does_not_change_the_doc(nlp):
    doc = nlp(TEXT)
    doc._.mentions[0]["scores"].clear()
    assert len(doc._.mentions[0]["scores"]) == 3


def test_displacy_draws_the_group(nlp):
    from spacy import displacy

    html = displacy.render(nlp(TEXT), style="span", options={"spans_key": "wsd"})
    assert all(sense in html for sense in SENSES)


def test_render_shows_names_as_text_and_says_where_it_abstains(teach, senses):
    name = "<img src=x onerror=alert(1)>"
    nlp = teach([*senses, {"term": "MS", "sense": name, "kb_id": name, "cues": ["relapse"]}])
    html = render([nlp(f"MS relapse {name}"), nlp("RA"), nlp("")], page=True)
    assert "<img" not in html
    assert "&lt;img src=x onerror=alert(1)&gt;" in html
    assert f"({nlp('RA')._.mentions[0]['status']})" in html


def test_docs_give_their_gold_mentions_in_the_components_own_group(teach):
    doc = spacy.blank("en")("Pressure 8 in RA+")
    doc.spans["terms"] = [Span(doc, 3, 4, "right atrium", span_id="RA")]
    wsd = teach(spans_key="terms").get_pipe("informed_wsd")
    report = wsd.fit_and_report([doc]).terms[0]
    assert (report.labels["right atrium"], report.matched) == (1, {"RA": 1})
    assert evaluate(wsd, [doc])["wsd_mentions"] == 1
