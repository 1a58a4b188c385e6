"""The component among other components, and in other processes."""

import copy
import json
import pickle
import subprocess
import sys
from multiprocessing import get_all_start_methods

import pytest
import spacy
from spacy.language import Language

from spacy_wsd import InputError

TEXTS = ["Sats 97%RA.", "", "PT 14.2, INR 1.3; PT to see for gait training.", "ra RA on echo"]
REGEX_CUE = {"term": "RA", "label": "right atrium", "pattern": [{"LOWER": {"REGEX": "^ra$"}}, {}]}
LEMMA_CUE = {"term": "RA", "label": "right atrium", "pattern": [{"LEMMA": "dilate"}]}
DILATES = "The RA dilates with time."

needs_zones = pytest.mark.skipif(not hasattr(Language, "memory_zone"), reason="needs spaCy 3.8")


def results(nlp):
    return [doc._.mentions for doc in nlp.pipe(TEXTS)]


def python(tmp_path, code, *arguments):
    (tmp_path / "script.py").write_text(code)
    command = [sys.executable, tmp_path / "script.py", *arguments]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


TWO_PROCESSES = """
import json, multiprocessing, sys, spacy
from spacy.tokens import DocBin

if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    nlp = spacy.load(sys.argv[2])
    docs = nlp.pipe(json.loads(sys.argv[3]), n_process=2, batch_size=1)
    data = DocBin(docs=docs, store_user_data=True).to_bytes()
    docs = DocBin(store_user_data=True).from_bytes(data).get_docs(nlp.vocab)
    print(json.dumps([
        [doc._.mentions, [[s.text, s.id_, s.label_, s._.sense_scores] for s in doc.spans["wsd"]]]
        for doc in docs
    ]))
"""


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(get_all_start_methods())))
def test_a_fresh_interpreter_with_two_processes_gives_the_same(teach, tmp_path, method):
    nlp = teach(cues=[REGEX_CUE])
    nlp.to_disk(tmp_path / "saved")
    spacy.load(tmp_path / "saved").to_disk(tmp_path / "saved again")
    expected = [
        [doc._.mentions, [[s.text, s.id_, s.label_, s._.sense_scores] for s in doc.spans["wsd"]]]
        for doc in nlp.pipe(TEXTS)
    ]
    assert results(nlp) != results(teach())
    arguments = method, tmp_path / "saved again", json.dumps(TEXTS)
    assert python(tmp_path, TWO_PROCESSES, *arguments) == expected


def test_other_pipelines_pay_only_for_the_registration(tmp_path):
    code = "import json, sys, spacy; spacy.blank('en'); print(json.dumps(list(sys.modules)))"
    ours = {name for name in python(tmp_path, code) if name.startswith("spacy_wsd")}
    assert ours == {"spacy_wsd", "spacy_wsd.pipeline", "spacy_wsd.pipeline.factory"}


def from_bytes(nlp):
    return spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())


@pytest.mark.parametrize("method", ["informed.v1", "wang2018.v1"])
@pytest.mark.parametrize(
    "clone", [from_bytes, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_of_the_pipeline_gives_the_same_and_can_learn(teach, clone, method):
    nlp = teach(cues=[REGEX_CUE], notes=TEXTS, name="senses", method=method)
    copied = clone(nlp)
    assert results(copied) == results(nlp)
    assert copied.get_pipe("senses").name == "senses"
    copied.get_pipe("senses").fit(TEXTS)
    assert results(copied) == results(nlp)


def test_the_component_alone_can_be_pickled(nlp, wsd):
    assert list(pickle.loads(pickle.dumps(wsd)).disambiguate(TEXTS)) == results(nlp)


def test_senses_that_await_a_fit_are_saved(nlp, wsd, tmp_path):
    wsd.add_senses([{"term": "MS", "sense": "mitral stenosis"}])
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    with pytest.raises(InputError, match="after its last `fit`"):
        loaded("MS")
    loaded.get_pipe("informed_wsd").fit([])
    assert loaded("MS")._.mentions[0]["term"] == "MS"


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("lexicon.json", lambda b: b.replace(b'"format":', b'"format":9'), "Upgrade spacy-wsd"),
        ("lexicon.json", lambda b: b.replace(b'"name":"RA"', b'"name":7'), "damaged.*lexicon.json"),
        (
            "lexicon.json",
            lambda b: b.replace(b'"name":"room air"', b'"name":"air"'),
            "lexicon.json",
        ),
        (
            "lexicon.json",
            lambda b: b.replace(b'"pattern":"sats"', b'"pattern":null'),
            "lexicon.json",
        ),
        ("lexicon.json", lambda b: b[:50], "damaged"),
        ("weights.npz", lambda b: b[:-50], "damaged"),
    ],
)
def test_newer_and_damaged_files_are_refused(nlp, tmp_path, file, change, message):
    nlp.to_disk(tmp_path)
    path = tmp_path / "informed_wsd" / file
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        spacy.load(tmp_path)


def test_two_components_keep_their_own_groups(teach, senses):
    nlp = teach(senses[:3])
    teach(senses[3:], nlp=nlp, name="labs", spans_key="labs")
    doc = nlp.get_pipe("informed_wsd")(nlp("PT and INR are normal. Sats 97% on RA."))
    assert [span._.sense for span in doc.spans["labs"]] == ["prothrombin time"]
    assert [span._.sense for span in doc.spans["wsd"]] == ["room air"]
    assert [mention["term"] for mention in doc._.mentions] == ["PT", "RA"]


def test_a_disabled_component_does_nothing(nlp):
    with nlp.select_pipes(disable="informed_wsd"):
        assert nlp(TEXTS[0])._.mentions == []
    assert nlp(TEXTS[0])._.mentions


def test_a_renamed_component_still_reads_notes_with_those_before_it(teach):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "DEVICE", "pattern": "lead"}])
    cue = {"term": "RA", "label": "right atrium", "pattern": [{"ENT_TYPE": "DEVICE"}]}
    teach(cues=[cue], nlp=nlp).rename_pipe("informed_wsd", "senses")
    nlp.get_pipe("senses").add_senses([{"term": "MS", "sense": "mitral stenosis"}])
    nlp.get_pipe("senses").fit(["RA lead", "RA flare"])
    [[mention]] = nlp.get_pipe("senses").disambiguate(["RA lead"])
    assert mention["sense"] == "right atrium"


def test_a_sourced_component_works_and_outlasts_initialize(teach, tmp_path):
    source = teach(cues=[REGEX_CUE], notes=TEXTS)
    expected, nlp = results(source), spacy.blank("en")
    nlp.add_pipe("informed_wsd", "senses", source=source)
    assert results(nlp) == expected
    nlp.initialize()
    nlp.to_disk(tmp_path)
    assert results(nlp) == results(spacy.load(tmp_path)) == expected


def test_cues_can_use_what_a_trained_pipeline_sets(teach, en_core_web_sm):
    ents = [ent.text for ent in en_core_web_sm("Seen in Boston on Monday for RA.").ents]
    nlp = teach(cues=[LEMMA_CUE], notes=[DILATES, "Sats 97% on RA."], nlp=en_core_web_sm)
    [mentions] = nlp.get_pipe("informed_wsd").disambiguate([DILATES])
    assert nlp(DILATES)._.mentions == mentions
    assert mentions[0]["sense"] == "right atrium"
    assert [ent.text for ent in nlp("Seen in Boston on Monday for RA.").ents] == ents


def test_a_cue_never_goes_silent_because_its_component_is_gone(teach, en_core_web_sm):
    nlp = teach(cues=[LEMMA_CUE], nlp=en_core_web_sm)
    wsd, other = nlp.get_pipe("informed_wsd"), spacy.blank("en")
    other.add_pipe("informed_wsd", source=nlp)
    with pytest.raises(InputError, match="uses LEMMA"):
        other(DILATES)
    with nlp.select_pipes(enable="informed_wsd"):
        for run in (nlp.pipe, wsd.disambiguate, wsd.fit):
            with pytest.raises(InputError, match="uses LEMMA"):
                list(run([DILATES]))


def test_an_error_handler_is_honoured(nlp, wsd):
    failed = []
    nlp.set_error_handler(lambda name, pipe, docs, error: failed.append((name, len(docs))))
    wsd.add_senses([{"term": "MS", "sense": "mitral stenosis"}])
    assert list(nlp.pipe(TEXTS)) == []
    assert failed == [("informed_wsd", len(TEXTS))]


def test_notes_never_enter_the_vocab(teach):
    nlp = teach(cues=[REGEX_CUE], notes=["Zyxwora has RA now"])
    list(nlp.get_pipe("informed_wsd").disambiguate(["Quillfeather has RA now"]))
    assert not {"Zyxwora", "Quillfeather"} & set(nlp.vocab.strings)


@needs_zones
def test_learning_and_running_inside_a_memory_zone(teach):
    expected, nlp = results(teach(cues=[REGEX_CUE], notes=TEXTS)), spacy.blank("en")
    with nlp.memory_zone():
        doc = nlp("Zyxwora")
        teach(cues=[REGEX_CUE], notes=TEXTS, nlp=nlp)
        assert list(nlp.get_pipe("informed_wsd").disambiguate(TEXTS)) == results(nlp) == expected
        assert doc[0].text == "Zyxwora"
    for _ in range(2):
        with nlp.memory_zone():
            assert results(nlp) == expected
            doc = nlp(TEXTS[0])
            assert doc.spans["wsd"][0].label_ == "room air"
