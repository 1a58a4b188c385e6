"""Matcher cues: what they match, and that none can hang a run."""

import pickle
import re
import warnings

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.matcher import Matcher

from spacy_wsd import InputError
from spacy_wsd.text.matcher import PatternMatcher
from spacy_wsd.text.regexes import linear_search

BLANK = spacy.blank("en")
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)


def regex(value):
    return {"LOWER": {"REGEX": value}}


def with_cue(*pattern):
    """A pipeline in which the pattern alone says that `XQ` is `second`."""
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd")
    wsd.add_senses([{"term": "XQ", "sense": sense} for sense in ("first", "second")])
    wsd.add_cues([{"term": "XQ", "label": "second", "pattern": list(pattern)}])
    wsd.fit([])
    return nlp


def fires(nlp, text):
    return nlp(text)._.mentions[0]["sense"] == "second"


@pytest.mark.parametrize(
    "value", ["(a+)+$", "(a|a)*$", "(.*a){12}$", "a*" * 8 + "a$", {"IN": ["^b", "(a+)+$"]}]
)
def test_a_regex_that_would_backtrack_runs_on_a_long_token(value, tmp_path):
    with_cue(regex(value), {"LOWER": "now"}).to_disk(tmp_path)
    for nlp in spacy.load(tmp_path), pickle.loads(pickle.dumps(spacy.load(tmp_path))):
        assert fires(nlp, f"XQ {'a' * 40} now")
        assert fires(nlp, f"XQ {'a' * 2000}z now") == (value == "(a|a)*$")


def test_an_ordinary_regex_fires():
    nlp = with_cue(regex(r"^\d+(?:[.,]\d+)*c$"))
    assert fires(nlp, "XQ at 37.5C today") and not fires(nlp, "XQ at 37.5F today")


def test_a_wide_gap_is_quick_and_keeps_its_bound():
    nlp = with_cue({"LOWER": "from"}, {"OP": "{0,60}"}, {"LOWER": "to"})
    assert fires(nlp, f"XQ from {'w ' * 60}to") and not fires(nlp, f"XQ from {'w ' * 61}to")


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ([regex("^(?=(a+)+$)")], "looks ahead"),
        ([regex({"NOT_IN": [r"(a*)*\1b"]})], "refers to a group"),
        ([regex("(a{1000}){1000}")], "hundreds of times"),
        ([regex("(")], "invalid"),
        ([{"LOWER": "a"}, *[{"OP": "?"}] * 30], "1,000 ways"),
        ([{"LOWER": "a"}, *[{"IS_ALPHA": True, "OP": "{0,9}"}] * 4], "1,000 ways"),
    ],
)
def test_what_cannot_be_bounded_is_refused(pattern, message):
    with pytest.raises(InputError, match=message):
        with_cue(*pattern)


def test_a_stored_regex_that_looks_ahead_still_matches():
    matcher = PatternMatcher({0: [regex("^(?!no)")]}, BLANK.vocab)
    assert list(matcher(BLANK("no yes"))) == [(0, 3, 6)]


ESCAPES = [f"\\{character}" for character in "dwWb<>Z.%-"]
CLASSES = [f"[{members}]" for members in ("a-z", "^[", r"(\]", "]a", "a&&1", "+--", r"\d.-", "~~")]
ATOMS = [*"aé1.^$|", "(a|1)", "[[:alpha:]]", *ESCAPES, *CLASSES]
PARTS = st.tuples(st.sampled_from(ATOMS), st.sampled_from(["", "", "*", "+?", "{,2}", "{2}"]))


@seeded
@given(st.lists(PARTS, min_size=1, max_size=3), st.lists(st.text("aAé1٣.,-%<>[]&~:", min_size=1)))
def test_a_regex_means_what_it_does_in_python(parts, words):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        try:
            expected = re.compile("".join(atom + repeat for atom, repeat in parts))
        except re.error:
            return
    search = linear_search(expected.pattern)
    assert list(map(search, words)) == [bool(expected.search(word)) for word in words]


TESTS = [{}, {"LOWER": "a"}, regex("b$"), regex({"IN": ["^a"], "NOT_IN": ["b"]})]
OPERATORS = [{}, *({"OP": op} for op in ("?", "+", "!", "{2}", "{,2}", "{1,3}", "{2,}"))]
TOKENS = st.builds(dict.__or__, st.sampled_from(TESTS), st.sampled_from(OPERATORS))


@seeded
@given(st.lists(TOKENS, min_size=1, max_size=3), st.lists(st.sampled_from(["a", "ab", "b", "c"])))
def test_a_pattern_matches_what_spacys_matcher_does(pattern, words):
    doc, matcher = BLANK(" ".join(words)), Matcher(BLANK.vocab)
    matcher.add("cue", [pattern])
    expected = {(7, span.start_char, span.end_char) for span in matcher(doc, as_spans=True)}
    assert set(PatternMatcher({7: pattern}, doc.vocab)(doc)) == expected
