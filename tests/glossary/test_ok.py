"""What `ok` must not say, with the glossary and without."""

import pickle

import pytest
import spacy
from spacy.tokens import Span

from spacy_wsd import InputError

RA = [
    {"term": "RA", "sense": "room air", "cues": ["sats"]},
    {"term": "RA", "sense": "rheumatoid arthritis", "cues": ["methotrexate"]},
]
either_way = pytest.mark.parametrize("glossary", [True, False])


def found(nlp, text):
    return [(mention["text"], mention["sense"]) for mention in nlp(text)._.mentions]


def cues_that_count(nlp, text):
    doc = nlp(text)
    reasons = nlp.get_pipe("informed_wsd").explain(doc.spans["wsd"][-1])
    return {reason["text"] for reason in reasons if reason["kind"] == "cue"}


@either_way
@pytest.mark.parametrize("definition", ["retinoic acid (RA)", "RA (retinoic acid)"])
def test_a_note_that_defines_an_unlisted_sense_gets_no_listed_one(fit, glossary, definition):
    nlp = fit(RA, glossary=glossary)
    assert found(nlp, f"Started {definition}. Sats fell after RA.") == [("RA", None)] * 2


def test_that_holds_for_a_term_with_one_sense(bare):
    assert (
        found(bare, "Joined the Citizens Advice Bureau Group (CABG). CABG meets weekly.")
        == [("CABG", None)] * 2
    )


def test_a_code_for_a_name_may_be_any_long_form(fit):
    nlp = fit([{**row, "sense": f"C{i}"} for i, row in enumerate(RA)])
    assert found(nlp, "Sats 97% on room air (RA).") == [("RA", "C0")]


def test_an_aside_is_no_definition(bare, fit):
    assert ("PRN", "as needed") in found(bare, "Takes something PRN (pt does not recall name).")
    assert found(fit(RA), "Sats 97% on RA (denies rheumatoid arthritis).") == [("RA", "room air")]


@either_way
@pytest.mark.parametrize("gap", ["\n\n", "\r\n \r\n", "\n", ",", "  "])
def test_a_cue_in_another_section_does_not_decide(fit, glossary, gap):
    nlp, text = fit(RA, glossary=glossary), f"ALLERGIES: methotrexate{gap}EXAM: 95% RA"
    assert found(nlp, text) != [("RA", "rheumatoid arthritis")]
    assert found(nlp, "Takes methotrexate\nfor her RA") == [("RA", "rheumatoid arthritis")]


@pytest.mark.parametrize(
    ("cue", "text"),
    [
        ("x ray", "X-ray"),
        ("x-ray", "x ray"),
        ("sjogren", "Sjögren"),
        ("Sjögren", "Sjo\u0308gren's"),
    ],
)
def test_cues_fire_across_hyphens_and_accents(fit, cue, text):
    nlp = fit([RA[0], {**RA[1], "cues": [cue]}], glossary=False)
    assert cues_that_count(nlp, f"{text} and RA") == {cue}


@either_way
def test_small_letters_and_full_width(fit, glossary):
    rows = [*RA, {"term": "OR", "sense": "operating room"}, {"term": "IT", "sense": "intrathecal"}]
    nlp = fit(rows, glossary=glossary)
    text = "pt is comfortable, sats 97% on ra, or so it seems"
    assert [(m["start"], m["sense"]) for m in nlp(text)._.mentions] == [
        (text.index("ra,"), "room air")
    ]
    assert found(nlp, "Sats 97% on ＲＡ.") == [("ＲＡ", "room air")]
    assert [text for text, _ in found(nlp, "taken to the or today or tomorrow")] == ["or"]
    assert found(nlp, "Ra was a god, and ra is no word.") == []


@either_way
def test_ordinary_words_in_capitals_get_no_sense(fit, glossary):
    rows = [{"term": "OR", "sense": "operating room"}, {"term": "IT", "sense": "intrathecal"}]
    rows += [
        {"term": "cord", "sense": "spinal cord"},
        {"term": "cord", "sense": "chronic obstructive respiratory disease", "cues": ["CORD"]},
    ]
    nlp = fit(rows, glossary=glossary)
    text = "SHE MAY WALK OR SIT WHEN IT IS SAFE. THE CORD WAS CLAMPED AND CUT."
    assert found(nlp, text) == [("OR", None), ("IT", None), ("CORD", None)]
    assert found(nlp, "She was taken to the OR for surgery.") == [("OR", "operating room")]


@pytest.mark.parametrize("retyped", ["ra", "RA.", "R.A.", "Ra"])
def test_a_retyped_row_belongs_to_its_term(fit, retyped):
    nlp = fit([RA[0], {**RA[1], "term": retyped}])
    for text in ("Sats 97% on RA today", f"Sats 97% on {retyped} today"):
        [mention] = nlp(text)._.mentions
        assert (mention["term"], len(mention["scores"])) == ("RA", 2)


def test_match_case_keeps_two_terms_apart(fit):
    rows = [{"term": "Mg", "sense": "magnesium"}, {"term": "mg", "sense": "milligram"}]
    nlp = fit([{**row, "match_case": True} for row in rows], glossary=False)
    assert found(nlp, "Mg 1.9, give 40 mg") == [("Mg", "magnesium"), ("mg", "milligram")]


@either_way
def test_a_term_in_a_code_or_an_address_is_no_mention(fit, glossary):
    rows = [
        {"term": term, "sense": name}
        for term, name in (("CA", "cancer"), ("MS", "mitral stenosis"))
    ]
    nlp = fit([*rows, *RA], glossary=glossary)
    assert found(nlp, "CA-125 is 30. Lives in Jackson, MS 39201-1234. Mail MS@clinic.org.") == []
    assert found(nlp, "Sats RA-98%.") == [("RA", "room air")]


def test_a_far_cue_does_not_make_a_context_familiar(fit):
    notes = [f"Sats {n}% on RA at rest." for n in range(90, 99)] + [
        "RA flare, on methotrexate."
    ] * 3
    nlp = fit(RA, notes, glossary=False)
    far = "Sats were not taken by anyone who saw her, and the catheter tip lies in the RA."
    assert found(nlp, far) == [("RA", None)]
    assert found(nlp, "Sats fine, catheter in, on RA.") == [("RA", "room air")]


def test_a_cue_that_the_glossary_contradicts_is_set_aside_and_named():
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd")
    wsd.add_senses([{**RA[0], "cues": []}, {**RA[1], "cues": ["methotrexate", "sats"]}])
    notes = [f"Sats {n}% on RA at rest." for n in range(90, 99)] + ["RA flare, on methotrexate."]
    [term] = wsd.fit_and_report(notes).terms
    assert term.doubted_cues == ["sats"]
    assert found(nlp, "Sats 97% on RA.") == [("RA", "room air")]


def test_another_packages_extension_is_not_replaced(bare):
    ours = Span.remove_extension("sense")
    Span.set_extension("sense", default="theirs")
    try:
        with pytest.raises(InputError, match="another package"):
            spacy.blank("en").add_pipe("informed_wsd")
        assert Span.get_extension("sense")[0] == "theirs"
    finally:
        Span.set_extension("sense", getter=ours[2], force=True)


def test_exclude_is_honoured_in_saving_and_loading(fit):
    taught = fit(RA).get_pipe("informed_wsd")

    def loaded(data, **how):
        return spacy.blank("en").add_pipe("informed_wsd").from_bytes(data, **how)

    for wsd in (
        loaded(taught.to_bytes(exclude=["model"])),
        loaded(taught.to_bytes(), exclude=["model"]),
    ):
        assert (wsd.model, len(wsd.lexicon)) == (None, 1)
    without_table = loaded(taught.to_bytes(exclude=["lexicon"]))
    assert not len(without_table.lexicon) and next(without_table.disambiguate(["Sats on RA"]))


def test_a_pickled_component_holds_no_word_that_it_ran_on(fit):
    nlp = fit(RA)
    wsd = nlp.get_pipe("informed_wsd")
    wsd.add_cues(
        [{"term": "RA", "label": "room air", "pattern": [{"LIKE_NUM": True}, {"ORTH": "%"}]}]
    )
    wsd.fit(["Zyxwora has 95% on RA."])
    text = "Zyxwora Quillfeather (RA) has 97% on RA."
    expected = nlp(text)._.mentions
    data = pickle.dumps(wsd)
    assert b"zyxwora" not in data.lower() and b"quillfeather" not in data.lower()
    assert next(pickle.loads(data).disambiguate([text])) == expected
    whole = pickle.loads(pickle.dumps(nlp))
    assert whole.get_pipe("informed_wsd").private_pipeline.nlp is whole
