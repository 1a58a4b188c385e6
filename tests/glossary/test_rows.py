"""The form of every row of the glossary, and how well its examples bear each other out."""

import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from spacy_wsd import InputError, read_glossary, read_senses
from spacy_wsd.glossary.compiled import COMPILED, glossary_digest, glossary_model
from spacy_wsd.glossary.reading import COLUMNS, FOLDER, load_glossary, read_rows
from spacy_wsd.text.finder import Found, MentionFinder
from spacy_wsd.text.names import name_key
from spacy_wsd.text.terms import term_key
from spacy_wsd.text.words import Words
from spacy_wsd.training.compiling import compile_model

LETTERS = sorted(FOLDER.glob("?.psv"))
AMBIGUOUS = [term for term in load_glossary() if len(term.senses) > 1]


def places(term, texts):
    """Where a term is in each text, in any spelling that one of its senses has."""
    spellings = [spelling for sense in term.senses for spelling in sense.spellings]
    everything = replace(term, variants=[*spellings, f"#{term.name}", f"{term.name}#"])
    found = [[] for _ in texts]
    for mention in MentionFinder([replace(everything, match_case=False)]).find(Words(texts)):
        found[mention.text].append(mention)
    return found


@pytest.mark.parametrize("path", LETTERS, ids=lambda path: path.stem)
def test_a_file_is_an_ordinary_senses_table_in_order(path):
    header, *lines = path.read_text("utf-8").splitlines()
    assert tuple(header.split("|")) == COLUMNS
    assert [line for line in lines if line.count("|") >= len(COLUMNS) or '"' in line] == []
    rows = list(read_rows(path))
    assert [[row["term"], row["sense"]] for row in read_senses(path)] == [row[:2] for row in rows]
    keys = [term_key(row[0]) for row in rows]
    assert keys == sorted(keys)
    assert {key[0] if key[0].isascii() and key[0].isalpha() else "0" for key in keys} == {path.stem}
    assert {row[2] for row in rows} <= {"", "1", "2", "3"}
    assert {row[4] for row in rows} <= {"", "true"}


def test_there_are_enough_terms_without_the_families():
    assert len({term_key(row[0]) for path in LETTERS for row in read_rows(path)}) >= 4000


def test_each_sense_has_one_plain_name():
    names = [(term.name, sense.name) for term in load_glossary() for sense in term.senses]
    assert [each for each in names if re.search(r"^\s*$|[()\[\];]| or |^ | $", each[1])] == []
    counts = Counter((term, name_key(name)) for term, name in names)
    assert [each for each, count in counts.items() if count > 1] == []


def test_no_spelling_belongs_to_two_terms():
    spellings = Counter(s for term in load_glossary() for s in set(term.spellings))
    assert [spelling for spelling, count in spellings.items() if count > 1] == []


def test_each_sense_of_an_ambiguous_term_is_described_in_full():
    faults = [
        (term.name, sense.name)
        for term in AMBIGUOUS
        for sense in term.senses
        if not (sense.use and 20 <= len(sense.words) <= 30 and len(set(sense.examples)) == 8)
        or not all(8 <= len(example.split()) <= 20 for example in sense.examples)
    ]
    assert faults == []


def test_each_example_holds_its_term():
    faults = []
    for term in AMBIGUOUS:
        spellings = {term_key(s).strip("#") for sense in term.senses for s in sense.spellings}
        examples = (example for sense in term.senses for example in sense.examples)
        faults += [e for e in examples if not any(s in term_key(e) for s in spellings)]
    assert faults == []


def test_the_compiled_model_is_that_of_these_rows():
    """If not, run `python -m spacy_wsd.training.compiling`."""
    assert json.loads((COMPILED / "lexicon.json").read_bytes())["rows"] == glossary_digest()
    texts = Words([example for term in AMBIGUOUS[::20] for example in term.senses[0].examples])
    shipped, fresh = glossary_model(), compile_model(load_glossary())
    found = shipped.finder.find(texts)
    scores = [
        [
            p
            for note in model.disambiguate(texts, found, None, 0.8)
            for m in note
            for p in m["scores"].values()
        ]
        for model in (shipped, fresh)
    ]
    np.testing.assert_allclose(*scores, atol=0.02)


def test_an_example_gets_its_own_sense_when_it_is_left_out(capsys):
    """The stems' vectors are learnt without it too."""
    is_right = []
    held = [[(s.name, e) for s in term.senses for e in s.examples] for term in AMBIGUOUS]
    found = [places(term, [e for _, e in own]) for term, own in zip(AMBIGUOUS, held, strict=True)]
    for k in range(8):
        model = compile_model(
            replace(
                t,
                senses=[
                    replace(s, examples=s.examples[:k] + s.examples[k + 1 :]) for s in t.senses
                ],
            )
            for t in AMBIGUOUS
        )
        cases = [
            (name, text, *here[0][1:4])
            for own, there in zip(held, found, strict=True)
            for (name, text), here in zip(own[k::8], there[k::8], strict=True)
            if here
        ]
        mentions = [Found(i, *case[2:]) for i, case in enumerate(cases)]
        results = model.disambiguate(Words([case[1] for case in cases]), mentions, None, 0.8)
        for (name, *_), [mention] in zip(cases, results, strict=True):
            is_right.append(max(mention["scores"], key=mention["scores"].get) == name)
    with capsys.disabled():
        print(f"\nLeft out, {np.mean(is_right):.1%} of {len(is_right):,} examples get their sense.")
    assert len(is_right) > 0.98 * sum(map(len, held))
    assert np.mean(is_right) > 0.95


def test_rows_are_as_add_senses_takes_them():
    rows = read_glossary(["ra", "CABG", "R.A."])
    assert {row["term"] for row in rows} == {"RA", "CABG"}
    air = next(row for row in rows if row["sense"] == "room air")
    assert (air["use"], len(air["examples"]), type(air["words"])) == (3, 8, list)
    assert not any("kb_id" in row for row in read_glossary())
    with pytest.raises(InputError, match="no term 'ZXQW'"):
        read_glossary(["ZXQW"])
