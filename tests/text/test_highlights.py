"""A highlight's cue fires where it was marked."""

import pytest
import spacy
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from spacy_wsd.text.contexts import MentionBatch
from spacy_wsd.text.cues import CueFinder
from spacy_wsd.text.finder import Found
from spacy_wsd.text.highlights import highlight_pattern, is_term_alone
from spacy_wsd.text.patterns import check_pattern
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.terms import Cue, Term, tidy
from spacy_wsd.text.words import Words

PIPELINE = PrivatePipeline(spacy.blank("en"))
PARTS = [
    "37.5C",
    "98%",
    "1,000",
    "2",
    "5mg",
    "q4h",
    "120/80",
    "O2",
    "methotrexate",
    "pt's",
    "can't",
]
PARTS += ["Sjögren", "X-ray", "p.o.", "°", "🙂", "\u200b", "\u00a0", "  ", *" " * 6, *".,;:-/()+"]


def fires(pattern, text):
    """Whether a cue fires for the `XQ` that a text starts with."""
    batch = MentionBatch.from_found(Words([text]), [Found(0, 0, 2, "XQ")])
    finder = CueFinder([Term("XQ", cues=[Cue("a sense", pattern)])])
    return len(finder.find(batch, batch.texts, PIPELINE.doc_source([text])).cues) > 0


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.lists(st.sampled_from(PARTS), min_size=1), st.integers(0, 99), st.integers(1, 20))
@example(["T", ":", "37.5C", ",", "on"], 2, 5)
@example(["methotrexate"], 2, 5)
def test_any_highlight_fires_where_it_was_marked(parts, place, length):
    text = "XQ " + "".join(parts)
    start = 3 + place % (len(text) - 3)
    end = min(start + length, len(text))
    assume(tidy(text[start:end]))
    pattern = highlight_pattern(text, start, end, PIPELINE)
    if not isinstance(pattern, str):
        check_pattern(pattern, (), "The cue")
    assert fires(pattern, text)


@pytest.mark.parametrize("marked", ["37.5C", "7.5C"])
def test_a_number_stands_for_any_number(marked):
    text = "XQ at 37.5C. Well."
    pattern = highlight_pattern(text, text.index(marked), text.index(". "), PIPELINE)
    assert fires(pattern, "XQ and 39C today") and not fires(pattern, "XQ and 39F today")


def test_a_part_of_another_mention_is_the_term_alone():
    text, term = "RA and then RA.", Term("RA")
    assert is_term_alone(text, (13, 15), (0, 2), term)
    assert not is_term_alone(text, (10, 13), (0, 2), term)
