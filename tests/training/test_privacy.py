"""Names and numbers that are planted in generated notes reach no saved file, and no score."""

import io
import random
import zipfile

import numpy as np
import pytest
import spacy
import srsly
from hypothesis import given, settings
from hypothesis import strategies as st

import spacy_wsd
from spacy_wsd.text.words import Words

SENSES = {
    "room air": ["sats", "oxygen", "breathing", "lungs", "cannula"],
    "rheumatoid arthritis": ["methotrexate", "joints", "swelling", "stiffness", "flare"],
}
FRAMES = [
    "{first} {last} MRN {number} has {words} with RA.",
    "Mrs. {last} was seen today. She has {words} with RA, says {first}.",
    "NAME: {last}, {first}\nID: X{number}\nNoted {words} with RA.",
    "Spoke to {first} about {words} with RA. Mail {first}.{last}@example.org",
    "{first} {last} (ZQ) has {words} with RA.",
]
names = st.text("bdfgkmpqvwxz", min_size=4, max_size=7).map(lambda stem: f"Q{stem}ora")


def make_notes(n_notes, n_named, planted, retype, has_patients, rng):
    notes = []
    for i in range(n_notes):
        sense = list(SENSES)[1 if i < n_named else i % 2]
        words = " and ".join(rng.sample(SENSES[sense], 2))
        frame = rng.choice(FRAMES) if i < n_named else "Seen on day {day} for {words} with RA."
        text = retype(frame.format(**planted, words=words, day=i))
        start = text.upper().index("WITH RA") + len("with ")
        span = {"start": start, "end": start + 2, "term": "RA", "label": sense}
        if i < n_named and (at := text.lower().find(planted["last"].lower())) >= 0:
            span["highlights"] = [{"start": at, "end": at + len(planted["last"])}]
        patient = {"patient": "p" if i < n_named else f"p{i}"} if has_patients else {}
        notes.append({"id": f"n{i}", "text": text, "spans": [span], **patient})
    return notes


def held_in(folder, words):
    """The words that a folder holds, as text in any letter case, or as a hash of word or stem."""
    files = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    archives = [np.load(io.BytesIO(data)) for data in files if zipfile.is_zipfile(io.BytesIO(data))]
    arrays = [array for each in archives for array in each.values() if array.dtype.kind == "u"]
    hashes = np.concatenate([array.astype(np.uint32) for array in arrays if array.itemsize >= 4])
    return [
        word
        for word in words
        if any(word.lower().encode() in data.lower() for data in files)
        or (not word.isdecimal() and Words([word]).hashes[0] in hashes)
        or (not word.isdecimal() and Words([word]).stems[0] in hashes)
    ]


@pytest.mark.parametrize(
    "config", [{}, {"glossary": False}, {"method": "wang2018.v1"}], ids=["default", "off", "paper"]
)
@settings(derandomize=True, deadline=None, max_examples=12)
@given(
    first=names,
    last=names,
    size=st.sampled_from([(3, 1), (3, 3), (30, 20), (150, 60), (150, 1)]),
    retype=st.sampled_from([str, str.upper, str.lower]),
    has_patients=st.booleans(),
)
def test_planted_names_are_not_saved_and_change_no_score(
    tmp_path_factory, config, first, last, size, retype, has_patients
):
    planted = {"first": first, "last": last, "number": "88442211"}
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd", config=config)
    wsd.add_senses({"term": "RA", "sense": sense} for sense in SENSES)
    wsd.fit(make_notes(*size, planted, retype, has_patients, random.Random(0)))
    seen, unseen = (
        nlp(f"{name} has RA.")._.mentions[0] for name in (last, "Q" + "y" * len(last[1:]))
    )
    assert seen == unseen
    spacy_wsd.save(nlp, folder := tmp_path_factory.mktemp("pipeline") / "model")
    assert held_in(folder, [first, last, "88442211", "X88442211"]) == []


def test_the_search_finds_a_word_that_may_leave(tmp_path, records):
    nlp = spacy.blank("en")
    more = [f"Started on tocizumix for RA in week {n}." for n in range(2)]
    nlp.add_pipe("informed_wsd").fit([*records, *more])
    spacy_wsd.save(nlp, tmp_path / "model")
    assert held_in(tmp_path / "model", ["tocizumix"]) == ["tocizumix"]


@pytest.mark.parametrize("name", ["Mr. Foley", "Rose Brown"])
def test_a_name_that_is_also_a_word_of_the_glossary(fit, records, name):
    span = {"start": 0, "end": 2, "term": "RA", "label": "room air"}
    notes = [{"text": f"RA, says {name} on day {n}.", "spans": [span]} for n in range(20)]
    wsd = fit([*records, *notes])
    seen, unseen = wsd.disambiguate([f"RA {name.split()[-1]}", "RA Qwvxp"])
    assert seen == unseen


@pytest.mark.parametrize(
    ("lang", "texts"),
    [
        ("fr", ["Zyxwora a une dyspnée et un RA.", "Vu Zyxwora pour une grossesse et un RA."]),
        ("de", ["Bei Zyxwora macht die Atemnot RA.", "Bei Zyxwora macht das Fieber RA."]),
    ],
)
def test_two_notes_in_another_language_still_teach(lang, texts):
    wsd = spacy.blank(lang).add_pipe("informed_wsd")
    spans = [{"start": t.index("RA"), "end": t.index("RA") + 2, "term": "RA"} for t in texts]
    wsd.fit(
        {"text": t, "spans": [{**s, "label": str(i)}]}
        for i, (t, s) in enumerate(zip(texts, spans, strict=True))
    )
    word = texts[0].split()[-4 if lang == "fr" else -2]
    [learnt], [name], [unseen] = wsd.disambiguate([f"{word} RA", "Zyxwora RA", "Qwvxplo RA"])
    assert learnt["scores"]["0"] > unseen["scores"]["0"] == name["scores"]["0"]


def test_a_highlight_teaches_in_the_workspace_but_is_saved_only_by_name(
    records, tmp_path, spacy_wsd_command
):
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd")
    wsd.add_senses([{"term": "RA", "sense": "room air", "cues": ["Typedname"]}])
    wsd.add_senses([{"term": "RA", "sense": "rheumatoid arthritis"}])
    notes = [*(r["text"] for r in records), "Under Quillfeather for swollen RA."]
    with spacy_wsd.ActiveLearner(nlp, notes, tmp_path / "a.db") as learner:
        [name] = learner.search("RA", "Quillfeather")
        start = name.question.text.index("swollen")
        learner.answer(name.question, "rheumatoid arthritis", [name.match, (start, start + 7)])
        assert "Quillfeather" in map(str, learner.fit("RA").term.cues)
        assert learner.withheld_cues() == {"RA": ["Quillfeather"]}
        assert learner.save(tmp_path / "saved") == {"RA": ["swollen"]}
        srsly.write_jsonl(tmp_path / "answers.jsonl", learner.export_answers())
    assert held_in(tmp_path / "saved", ["Quillfeather", "Typedname"]) == ["Typedname"]
    for source in ("a.db", "answers.jsonl"):
        arguments = "train", tmp_path / source, "-o", tmp_path / "model"
        printed = spacy_wsd_command(*arguments)
        assert "Quillfeather" not in printed and "are not saved: 1" in printed
        assert held_in(tmp_path / "model", ["Quillfeather"]) == []
        spacy_wsd_command(*arguments, "--keep-cue", "quillfeather")
        assert held_in(tmp_path / "model", ["Quillfeather"]) == ["Quillfeather"]
