"""`spacy_wsd.save` writes no word of a note, and destroys nothing."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.kb import InMemoryLookupKB

from spacy_wsd import InputError, save

NOTES = [
    "Zyxwora Quillfeather MRN 88442211 has sats of 97% on RA.",
    "Zyxwora Quillfeather takes methotrexate for RA, MRN 88442211.",
]
SECRETS = ["zyxwora", "quillfeather", "88442211"]
CUE = {"term": "RA", "label": "room air", "pattern": [{"LIKE_NUM": True}, {"ORTH": "%"}]}


def leaks(folder):
    """The files that hold a secret, in any letter case, compressed or not."""
    found = set()
    for path in filter(Path.is_file, folder.rglob("*")):
        data = path.read_bytes()
        if path.suffix == ".npz":
            with zipfile.ZipFile(path) as archive:
                data = b"".join(map(archive.read, archive.namelist()))
        if any(secret.encode() in data.lower().replace(b"\0", b"") for secret in SECRETS):
            found.add(path.relative_to(folder).as_posix())
    return found


def annotations(nlp, text):
    doc = nlp(text)
    tokens = [(t.tag_, t.pos_, t.dep_, t.lemma_, t.norm_, str(t.morph), t.head.i) for t in doc]
    return tokens, [(e.text, e.label_, e.kb_id_) for e in doc.ents], doc._.mentions


@pytest.mark.parametrize("method", ["informed.v1", "wang2018.v1"])
def test_no_saved_file_holds_a_name_or_number(teach, tmp_path, method):
    nlp = teach(cues=[CUE], notes=NOTES, method=method)
    expected = [annotations(nlp, text) for text in NOTES]
    save(nlp, tmp_path / "safe")
    nlp.to_disk(tmp_path / "plain")
    assert leaks(tmp_path) == {"plain/vocab/strings.json"}
    loaded = spacy.load(tmp_path / "safe")
    assert [annotations(loaded, text) for text in NOTES] == expected


def test_a_trained_base_is_saved_without_notes_and_works_the_same(teach, en_core_web_sm, tmp_path):
    nlp = teach(cues=[CUE], notes=NOTES, nlp=en_core_web_sm)
    texts = [*NOTES, "They'd been seen in Boston on Monday, and weren't given $40 for the mice."]
    expected = [annotations(nlp, text) for text in texts]
    save(nlp, tmp_path)
    assert not leaks(tmp_path)
    loaded = spacy.load(tmp_path)
    assert [annotations(loaded, text) for text in texts] == expected
    assert loaded.disabled == nlp.disabled == ["senter"]


def test_vectors_and_a_knowledge_base_keep_their_strings_only(teach, tmp_path):
    def make_kb(vocab):
        kb = InMemoryLookupKB(vocab, entity_vector_length=3)
        kb.add_entity("C0025677", 1, [1, 0, 0])
        kb.add_alias("methotrexate", ["C0025677"], [1.0])
        return kb

    nlp = spacy.blank("en")
    nlp.vocab.set_vector("synovitis", np.ones(3, "f"))
    nlp.add_pipe("sentencizer")
    ruler = nlp.add_pipe("entity_ruler")
    nlp.add_pipe("entity_linker").set_kb(make_kb)
    nlp.initialize()
    ruler.add_patterns([{"label": "DRUG", "pattern": "methotrexate"}])
    expected = annotations(teach(nlp=nlp), NOTES[1])
    save(nlp, tmp_path)
    assert not leaks(tmp_path)
    loaded = spacy.load(tmp_path)
    assert [loaded.vocab.strings[key] for key in loaded.vocab.vectors] == ["synovitis"]
    assert annotations(loaded, NOTES[1]) == expected
    assert expected[1] == [("methotrexate", "DRUG", "C0025677")]


def test_the_config_loses_its_notes_and_paths(senses, tmp_path):
    settings = {"informed_wsd": {"senses": senses, "notes": NOTES}}
    config = {"paths": {"train": "/exports/Quillfeather"}, "initialize": {"components": settings}}
    nlp = spacy.blank("en", config=config)
    nlp.add_pipe("informed_wsd")
    nlp.initialize()
    save(nlp, tmp_path)
    assert not leaks(tmp_path)
    assert nlp.config["paths"]["train"] == "/exports/Quillfeather"
    loaded = spacy.load(tmp_path)
    loaded.initialize()
    assert loaded(NOTES[0])._.mentions == nlp(NOTES[0])._.mentions


def test_an_earlier_pipeline_is_replaced_whole(teach, nlp, tmp_path):
    unsafe = teach(name="earlier")
    unsafe(NOTES[0])
    unsafe.to_disk(tmp_path / "model")
    save(nlp, tmp_path / "model")
    assert not leaks(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert not (tmp_path / "model" / "earlier").exists()


@pytest.mark.parametrize("is_pipeline", [False, True])
def test_a_folder_with_other_files_is_left_alone(nlp, tmp_path, is_pipeline):
    if is_pipeline:
        save(nlp, tmp_path)
    (tmp_path / "notes.csv").write_text("text")
    for path in (tmp_path, tmp_path / "notes.csv"):
        with pytest.raises(InputError, match=r"notes\.csv"):
            save(nlp, path)
    assert (tmp_path / "notes.csv").read_text() == "text"


def test_the_working_folder_is_not_replaced(nlp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="new folder inside it"):
        save(nlp, ".")


def test_a_failed_save_leaves_the_earlier_pipeline_and_never_wrote_a_note(nlp, wsd, tmp_path):
    save(nlp, tmp_path / "model")
    nlp(NOTES[0])

    def fail(*args, **kwargs):
        assert not leaks(tmp_path)
        raise OSError("No space left on device")

    wsd.to_disk = fail
    with pytest.raises(OSError, match="No space"):
        save(nlp, tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert spacy.load(tmp_path / "model")(NOTES[0])._.mentions
