from spacy_wsd.glossary.reading import load_glossary
from spacy_wsd.training.unknown import unknown_forms


def counts(*texts):
    found = unknown_forms([(text, i) for i, text in enumerate(texts)], load_glossary())
    return [(form.spelling, form.n_mentions) for form in found]


def test_the_commonest_come_first():
    text = "Seen by the ZQT, for Q&Z and xqz. Both ZQTs agree."
    assert counts(text, text) == [("ZQT", 4), ("Q&Z", 2), ("xqz", 2)]


def test_known_forms_headings_numerals_and_words_in_capitals_are_left_out():
    text = "OUTLOOK: two UTIs, BP120/80, c/o pain, type VIII. Not HAPPY, happy, happy or happy now."
    assert counts(text, text, "GOING HOME SOON", "GOING HOME SOON") == []


def test_a_form_of_one_source_is_left_out():
    assert unknown_forms([("To the ZQT.", 1), ("From the ZQT.", 1)], []) == []


def test_examples_show_the_form():
    (form,) = unknown_forms([("word " * 100 * i + "the ZQT came", i) for i in range(5)], [])
    assert [example.spelling for example in form.examples] == ["ZQT"] * 3
