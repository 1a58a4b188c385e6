import re
from itertools import pairwise

import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_wsd.text.definitions import DefinitionReader, find_definitions
from spacy_wsd.text.doc_text import TextCache
from spacy_wsd.text.finder import MentionFinder
from spacy_wsd.text.names import name_key
from spacy_wsd.text.phrases import HashIndex, PhraseFinder
from spacy_wsd.text.terms import Sense, Term
from spacy_wsd.text.words import Words

NLP, TEXT_OF = spacy.blank("en"), TextCache()
seeded = settings(derandomize=True, deadline=None, max_examples=150)


def marked(text, *terms):
    """The text with each mention in square brackets."""
    terms = [Term(term) if isinstance(term, str) else term for term in terms]
    for mention in reversed(MentionFinder(terms).find(Words([text]))):
        start, end = mention.start, mention.end
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        (["RA"], "[RA] 98%[RA] [RA]+ anti-[RA] [RA]'s ra Ra BRA RA2 RA_1 [RA]___"),
        (["cold", "Staph"], "[cold] [COLD] [Cold] colds [staph]"),
        (["can", "t", "s"], "can't pt's [can] [t] [s]"),
        (["s/p", "p"], "[s/p] s / [p]"),
        (["C", "C&S"], "[C&S] [C] & S"),
        (["p.o."], "[p.o.] n.p.o. p.o.d. given.[p.o.]"),
        (["yellow fever"], "[Yellow\r\n fever] yellow. Fever"),
        (["IRM"], "l'[IRM]"),
        (["RA"], "患者有[RA]病史 🙂[RA]\ufe0f"),
        (["hépa"], "[HÉPA] [he\u0301pa] hepa"),
        ([Term("ra", match_case=False)], "[RA] [ra]"),
        ([Term("cold", match_case=True)], "[cold] COLD"),
    ],
)
def test_mentions(terms, expected):
    assert marked(re.sub(r"[][]", "", expected), *terms) == expected


def test_the_exact_spelling_wins():
    finder = MentionFinder([Term("cold"), Term("COLD")])
    assert [m.term for m in finder.find(Words(["COLD Cold cold"]))] == ["COLD", "cold", "cold"]


@seeded
@given(st.lists(st.text(max_size=30), max_size=4))
def test_pieces_cover_the_text_and_do_not_depend_on_the_batch(texts):
    words = Words(texts)
    assert (words.starts < words.ends).all() and (words.ends[:-1] <= words.starts[1:]).all()
    for text, (first, stop) in zip(texts, pairwise(words.first_pieces), strict=True):
        pieces = [words.slice(i, i + 1) for i in range(first, stop - 1)]
        assert "".join(pieces) == re.sub(r"[\s\u200b\ufeff]", "", text)
        assert words.hashes[first:stop].tolist() == Words([text]).hashes.tolist()


def test_hashes_are_part_of_the_saved_format():
    assert Words(["RA ra can't"]).hashes[:3].tolist() == [1491584771, 1491584771, 1499247180]


sentences = st.lists(st.sampled_from(["a", "b", "ab", ","]), min_size=1, max_size=12)


@seeded
@given(st.lists(sentences.map(lambda words: words[:3]), max_size=6), sentences)
def test_phrases_are_found_wherever_they_are(phrases, sentence):
    finder = PhraseFinder([" ".join(phrase) for phrase in phrases])
    ids, firsts, _ = finder.find(Words(["\n".join(sentence).upper()]))
    for phrase, its_id in zip(phrases, finder.ids, strict=True):
        places = [i for i in range(len(sentence)) if sentence[i : i + len(phrase)] == phrase]
        assert firsts[ids == its_id].tolist() == places


hashes = st.lists(st.integers(0, 2**32 - 1) | st.integers(0, 9), max_size=40)


@seeded
@given(hashes, hashes)
def test_hash_index(known, others):
    known, wanted = sorted(set(known)), [*known, *others]
    found = HashIndex(np.array(known, np.uint32)).find(np.array(wanted, np.uint32))
    assert found.tolist() == [known.index(each) if each in known else -1 for each in wanted]


@pytest.mark.parametrize(
    "spellings",
    [
        ["Parkinson disease", "parkinson's disease", "Parkinsons-Disease"],
        ["oesophageal tumours", "esophageal tumor"],
        ["physical therapies", "Physical Therapy"],
    ],
)
def test_spellings_of_a_name_share_a_key(spellings):
    assert len({name_key(spelling) for spelling in spellings}) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("On peritoneal dialysis (PD). PD daily.", [(0, -1), (-1, 0)]),
        ("PD daily. PD (Parkinson's disease).", [(-1, 1), (1, -1)]),
        ("Parkinson disease (PD), peritoneal dialysis (PD). PD.", [(1, 0), (0, 1), (-1, -1)]),
        ("No peritoneal dialysis yet (PD). PD.", [(-1, -1), (-1, -1)]),
        ("Has progressive disease (PD). PD.", [(-2, -1), (-1, -2)]),
        ("PD (denies Parkinson disease). PD (pt does not recall).", [(-1, -1), (-1, -1)]),
        ("Intraperitoneal dialysis (PD).", [(-1, -1)]),
    ],
)
def test_definitions(text, expected):
    found = find_definitions(text, [match.span() for match in re.finditer("PD", text)])
    reader = DefinitionReader(
        Term("PD", [Sense("peritoneal dialysis"), Sense("Parkinson disease")])
    )
    assert list(map(reader.read, found)) == expected


@seeded
@given(st.lists(st.text("ab .\n🙂", max_size=20), max_size=5))
def test_the_cached_text_of_a_doc_is_its_text(texts):
    assert [TEXT_OF(doc) for doc in NLP.pipe(texts)] == texts


def test_the_text_is_recovered_for_words_that_are_spacys_own_symbols():
    symbols = [name for name in spacy.symbols.IDS if name.isalpha()]
    for text in (" ".join(symbols), "\n".join(symbols)):
        assert TEXT_OF(NLP(text)) == text
