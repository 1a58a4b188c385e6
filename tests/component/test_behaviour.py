"""What the component makes of clinical text."""

import math

import pytest
import spacy
from spacy.attrs import LOWER

from spacy_wsd import InputError, read_notes


def senses_of(doc):
    return [mention["sense"] for mention in doc._.mentions]


def rows(term, **cues):
    return [{"term": term, "sense": name, "cues": [cue]} for name, cue in cues.items()]


@pytest.mark.parametrize("pipeline", ["nlp", "demo_nlp"])
def test_a_term_needs_no_definition_in_the_note(pipeline, request):
    assert senses_of(request.getfixturevalue(pipeline)("Sats 97% on RA.")) == ["room air"]


@pytest.mark.parametrize("pipeline", ["nlp", "demo_nlp"])
def test_a_cue_counts_most_for_the_nearest_mention(pipeline, request):
    doc = request.getfixturevalue(pipeline)("PT 14.2, INR 1.3; PT to see for gait training.")
    assert senses_of(doc) == ["prothrombin time", "physical therapy"]


def test_a_cue_pages_away_does_not_decide(nlp):
    doc = nlp("On methotrexate. " + "The wound is clean and dry. " * 300 + "RA.")
    assert doc._.mentions[0]["scores"] == nlp("RA.")._.mentions[0]["scores"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("To OR today or Monday.", ["OR"]),
        ("Mg 1.9, give 40 mg", ["Mg"]),
        ("Cold hands, COLD feet, a cold.", ["Cold", "COLD", "cold"]),
    ],
)
def test_short_terms_match_as_written_and_words_in_any_case(teach, text, found):
    nlp = teach([{"term": term, "sense": "a sense"} for term in ("OR", "Mg", "cold")])
    assert [mention["text"] for mention in nlp(text)._.mentions] == found


def test_an_ordinary_word_in_capitals_is_not_the_term_once_that_is_taught(teach, labelled):
    ordinary = ["NO FEVER OR CHILLS", "SHE IS NOT DIZZY OR WEAK", "HE IS ALLERGIC OR INTOLERANT"]
    theatre = ["Taken to the OR for repair", "Back from the OR at noon", "To OR tomorrow"]
    notes = [labelled(text, "OR", "NONE") for text in ordinary]
    notes += [labelled(text, "OR", "operating room") for text in theatre]
    nlp = teach([{"term": "OR", "sense": "operating room"}], notes=notes)
    doc = nlp("SHE IS ALLERGIC OR SENSITIVE")
    assert [(m["status"], m["sense"]) for m in doc._.mentions] == [("not_term", None)]
    assert doc.spans["wsd"][0].label_ == ""
    assert senses_of(nlp("Taken to the OR today or Monday.")) == ["operating room"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("c/o CP/SOB, h/o RA. CPAP qhs", [(4, "CP"), (7, "SOB"), (16, "RA")]),
        ("98%RA", [(3, "RA")]),
        ("RA+", [(0, "RA")]),
        ("RA:98", [(0, "RA")]),
        ("RA;PD", [(0, "RA"), (3, "PD")]),
        ("C&S", [(0, "C&S")]),
        ("🙂 Ménière\r\nRA", [(11, "RA")]),
    ],
)
def test_terms_are_found_at_exact_offsets_whatever_the_tokens(teach, text, found):
    terms = ["CP", "SOB", "RA", "PD", "C&S"]
    doc = teach([{"term": term, "sense": f"sense of {term}"} for term in terms])(text)
    assert [(m["start"], text[m["start"] : m["end"]]) for m in doc._.mentions] == found
    assert [span.id_ for span in doc.spans["wsd"]] == [term for _, term in found]
    scores = [span._.sense_scores for span in doc.spans["wsd"]]
    assert scores == [{f"sense of {term}": 1} for _, term in found]


def test_two_mentions_in_one_token_keep_their_own_senses(teach, senses):
    nlp = teach([*senses, *rows("PD", dialysis="cycler", parkinsonism="tremor")])
    doc = nlp("methotrexate RA;PD tremor")
    assert [span._.sense for span in doc.spans["wsd"]] == ["rheumatoid arthritis", "parkinsonism"]
    assert (doc[1]._.sense, doc[1:2]._.sense) == (None, None)


def test_a_tie_is_the_same_abstention_every_time(teach):
    nlp, senses = spacy.blank("en"), rows("MS", sclerosis="relapse", stenosis="valve")
    results = []
    for _ in range(20):
        results.append(teach(senses, nlp=nlp, threshold=0.0)("MS")._.mentions)
        nlp.remove_pipe("informed_wsd")
    assert results == [results[0]] * 20
    assert results[0][0]["sense"] is None
    assert results[0][0]["status"] in ("unsure", "unfamiliar")


@pytest.mark.parametrize("pipeline", ["nlp", "demo_nlp"])
def test_probabilities_sum_to_one_and_the_explanation_adds_up_to_them(pipeline, request):
    nlp = request.getfixturevalue(pipeline)
    doc = nlp("RA flare, on methotrexate")
    span = doc.spans["wsd"][0]
    lowest, second, top = sorted(span._.sense_scores.values())
    assert lowest + second + top == pytest.approx(1)
    assert (span.id_, span.label_, span.kb_id_) == ("RA", "rheumatoid arthritis", "C0003873")
    reasons = nlp.get_pipe("informed_wsd").explain(span)
    cues = {reason["text"]: reason["sense"] for reason in reasons if reason["kind"] == "cue"}
    assert cues["methotrexate"] == "rheumatoid arthritis"
    assert sum(r["weight"] for r in reasons) == pytest.approx(math.log(top / second), abs=0.01)


def test_only_a_mention_can_be_explained(nlp, wsd):
    with pytest.raises(InputError, match="not one mention"):
        wsd.explain(nlp("Sats 97% on RA.")[:2])


@pytest.mark.parametrize("gap", ["\n", "\r\n", "  ", "\u00a0"])
def test_a_phrase_cue_matches_across_any_white_space(nlp, gap):
    assert senses_of(nlp(f"RA with joint{gap}pain")) == ["rheumatoid arthritis"]


def test_a_phrase_cue_matches_when_glued_into_a_token(nlp):
    assert senses_of(nlp("RA with JOINT pain.,BACK: supple")) == ["rheumatoid arthritis"]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ([{"LEMMA": "saturate"}], "LEMMA.*Use LOWER"),
        ([{"POS": {"IN": ["NUM"]}}], "POS.*trained pipeline"),
        ([{"LOWER": "RA"}], "never matches. Write 'ra'"),
        ([{"LOWER": "on"}, *[{"OP": "*"}] * 3], "wildcards.*Bound them"),
    ],
)
def test_a_cue_that_cannot_work_is_refused_when_added(nlp, wsd, pattern, message):
    good = {"term": "RA", "label": "room air", "pattern": "cannula"}
    with pytest.raises(InputError, match=f"Row 2 .*{message}"):
        wsd.add_cues([good, {**good, "pattern": pattern}])
    assert senses_of(nlp("RA cannula")) == [None]


def test_senses_count_from_the_next_fit():
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd")
    wsd.add_senses(rows("RA", air="sats", arthritis="flare"))
    with pytest.raises(InputError, match="not learnt anything"):
        nlp("RA")
    wsd.fit([])
    wsd.add_senses(rows("RA", atrium="echo"))
    with pytest.raises(InputError, match="after its last `fit`"):
        list(nlp.pipe(["RA"]))
    wsd.fit([])
    assert senses_of(nlp("RA on echo")) == ["atrium"]


def test_fit_replaces_what_was_learnt(nlp, wsd, labelled):
    before = nlp("MS and RA, sats 97%")._.mentions
    wsd.fit([labelled("MS relapse", "MS", "multiple sclerosis")])
    assert len(nlp("MS and RA")._.mentions) == 2
    wsd.fit([])
    assert nlp("MS and RA, sats 97%")._.mentions == before


def test_docs_batches_and_plain_texts_agree(demo_nlp, demo):
    texts = ["", *(note["text"] for note in read_notes(demo / "test.jsonl"))]
    expected = list(demo_nlp.get_pipe("informed_wsd").disambiguate(texts))
    assert [doc._.mentions for doc in demo_nlp.pipe(texts, batch_size=7)] == expected
    assert [demo_nlp(text)._.mentions for text in texts] == expected


def test_given_spans_are_the_mentions(wsd):
    record = {"text": "RA; sats 97% on r/a", "spans": [{"start": 16, "end": 19, "term": "RA"}]}
    [[mention]] = wsd.disambiguate([record])
    assert (mention["text"], mention["sense"]) == ("r/a", "room air")


@pytest.mark.parametrize(
    ("config", "message"), [({"method": "svm"}, "informed.v1"), ({"threshold": 80.0}, "0 to 1")]
)
def test_bad_settings_are_refused(teach, config, message):
    with pytest.raises(InputError, match=message):
        teach(**config)


@pytest.mark.parametrize(
    ("lang", "term", "cues", "texts"),
    [
        ("de", "HWI", ["Fieber", "EKG"], ["FIEBER bei HWI.", "Im EKG Zeichen eines HWI"]),
        ("fr", "IVG", ["grossesse", "œdème"], ["Grossesse : l'IVG", "Œdème sur IVG aiguë"]),
        ("ru", "АД", ["давление", "кожа"], ["Давление: АД 120/80", "Кожа сухая, АД"]),
        ("zh", "PD", ["透析", "震颤"], ["患者行PD透析治疗", "PD患者有震颤"]),
    ],
)
def test_other_languages(teach, tmp_path, lang, term, cues, texts):
    teach(rows(term, first=cues[0], second=cues[1]), nlp=spacy.blank(lang)).to_disk(tmp_path)
    docs = list(spacy.load(tmp_path).pipe(texts))
    assert [senses_of(doc) for doc in docs] == [["first"], ["second"]]
    assert [doc._.mentions[0]["start"] for doc in docs] == [text.index(term) for text in texts]


@pytest.mark.parametrize("token", [{"LOWER": {"IN": {"sats", "spo2"}}}, {LOWER: "sats"}])
def test_a_cue_that_could_not_be_saved_is_refused_when_added(wsd, token):
    with pytest.raises(InputError, match="Row 1 of the cues"):
        wsd.add_cues([{"term": "RA", "label": "room air", "pattern": [token]}])
