"""Plant an invented person in notes, and look for them in the table and in what is printed."""

import random
import re
from itertools import product

import pytest
from typer.testing import CliRunner

from spacy_wsd.cli import app
from spacy_wsd.discovery import discover
from spacy_wsd.formats.tables import write_records

WORDS = ["rash", "itching", "cream", "eczema", "scalp", "dry", "nausea", "polyp", "reflux"]
PLACES = [
    "{first} {last} ({initials}) came in",
    "Seen {initials} ({first} {last}) again",
    "Then {initials} said so",
    "With {last} at home",
    "For the {last} family",
    "Her daughter ({first}) called",
    "Has {last} MI {first}",
]
CASES = {"title": str.title, "capitals": str.upper, "small": str.lower}


def invent(generator):
    """A name that may well look like a short form."""
    syllables = ["vex", "mor", "qua", "zy", "bri", "ul", "xo"]
    first = "d" + generator.choice(syllables)
    last = "".join(generator.sample(["zo", "qui", "xu", "jy"], 1) + generator.sample(syllables, 1))
    return first, last + generator.choice(["", "feather"])


def filler(generator):
    return " ".join(generator.sample(WORDS, 5))


@pytest.mark.parametrize(
    ("n_notes", "n_own", "has_patients", "case"),
    [(*sizes, *how) for sizes in [(3, 2), (200, 60)] for how in product([False, True], CASES)],
)
def test_no_name_or_initials_leave_the_notes(tmp_path, n_notes, n_own, has_patients, case):
    generator = random.Random(f"{n_notes} {has_patients} {case}")
    notes, secrets = [], set()
    for person in range(3):
        first, last = invent(generator)
        initials = (first[0] + last[0]).upper()
        secrets |= {first, last, f"{first} {last}"}
        parts = {"first": CASES[case](first), "last": CASES[case](last), "initials": initials}
        places = PLACES if person else generator.sample(PLACES, 2)
        for i in range(n_own):
            text = " ".join(f"{place.format(**parts)} {filler(generator)}." for place in places)
            text = CASES[case](text) if person == 1 and case != "title" else text
            notes.append((f"{text} Visit {i}.", f"own{person}"))
        secrets.add(initials.lower())
    for i in range(max(2, n_notes - n_own)):
        notes.append(
            (f"Day {i}: {filler(generator)}, on retinoic acid (RA). MI, troponin up.", str(i))
        )
    records = [{"text": text, "patient": who} for text, who in notes]
    records = records if has_patients else [{"text": text} for text, _ in notes]
    write_records(tmp_path / "notes.jsonl", records)

    arguments = ["discover", str(tmp_path / "notes.jsonl"), "-o", str(tmp_path / "found.csv")]
    printed = CliRunner().invoke(app, arguments, catch_exceptions=False).output
    shown = (printed + (tmp_path / "found.csv").read_text("utf-8")).lower()
    assert "retinoic acid" in shown
    assert secrets.isdisjoint(re.findall(r"[a-z]+", shown))


def terms_of(template, patients=None):
    notes = [{"text": f"Day {i}. {template}"} for i in range(60)]
    if patients:
        notes = [note | {"patient": str(i % patients)} for i, note in enumerate(notes)]
    return [proposal.term for proposal in discover(lambda: notes).proposals]


@pytest.mark.parametrize(
    "text",
    [
        "Zyxwora Quillfeather (ZQ) came.",
        "Hope Young (HY) came.",
        "HOPE YOUNG (HY) came.",
        "Met zyxwora quillfeather (ZQ) here.",
        "Met zyxwora van quillfeather (ZQ) here.",
        "Met Zyxwora Quillfeather, who came with the ZQ chart.",
        "Zyxwora Brix Quillfeather came. Told ZBQ so.",
        "Mr ZBQ came.",
        "Told ZQ so.",
        "Told VEXMOR so.",
        "Told QUILLFEATHER so.",
        "Her daughter (DURA) came. Her brother (BROE) came.",
    ],
)
def test_what_may_be_a_person_is_no_term(text):
    assert terms_of(text) == []


def test_a_technical_long_form_may_have_words_that_the_glossary_lacks():
    assert terms_of("Has quorling vexoid syndrome (QVS).") == ["QVS"]


def test_the_same_letters_are_a_term_for_a_thing_or_for_many_patients():
    assert terms_of("Checked the ZQ again.") == ["ZQ"]
    assert terms_of("Told ZQ so.", patients=4) == []
    assert terms_of("Told ZQ so.", patients=5) == ["ZQ"]


def test_an_eponym_is_a_sense_and_a_name_is_not():
    assert terms_of("Has Quorl-Vexley syndrome (QVS).") == ["QVS"]
    assert terms_of("Seen with Quorl Vexley Smith (QVS).") == []
