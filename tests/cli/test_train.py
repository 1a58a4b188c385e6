import json
import subprocess
import sys

import pytest
import spacy

from spacy_wsd import ActiveLearner, read_senses
from spacy_wsd.formats.tables import write_records


@pytest.fixture
def train(spacy_wsd_command, tmp_path, monkeypatch):
    """Train on some notes and the lines of a senses table, and return the report."""
    monkeypatch.chdir(tmp_path)

    def train(notes, senses, *options):
        write_records("notes.jsonl", [{"text": n} if isinstance(n, str) else n for n in notes])
        (tmp_path / "senses.csv").write_text("\n".join(["term,sense,cues", *senses]))
        arguments = "notes.jsonl", "--senses", "senses.csv", "-o", "model", *options
        return spacy_wsd_command("train", *arguments)

    return train


def test_the_report_counts_spellings_matched_and_nearly_matched(train):
    notes = ["TMs clear, HR83", "TMs/canals fine; 40 mg p.o. daily", "HR91, p.o.,then PO", "TM red"]
    report = train(notes, ["TM,tympanic membrane,", "PO,by mouth,", "HR,heart rate,"])
    tm, po, hr = report.split("\n\n")[:3]
    assert "  matched: TM (1)\n  nearly matched: TMs (2)" in tm
    assert "  matched: PO (1)\n  nearly matched: p.o. (2)" in po
    assert "no mention" in hr
    assert "nearly matched: HR# (2)" in hr


def test_ordinary_words_are_no_near_matches(train):
    report = train(["To OR today or Monday. He has HA."], ["OR,theatre,", "HA,headache,"])
    assert "nearly matched" not in report


def test_the_report_and_the_pipeline_quote_no_note(train, tmp_path):
    text = "Zyxwora Quillfeather RA88442211 88442211RA RA-Quillfeather RAZyxwora"
    misplaced = {"text": text, "spans": [{"start": 0, "end": 20, "term": "RA"}]}
    report = train([text + " on RA", misplaced], ["RA,air,"], "--full-report")
    assert all(shown in report for shown in ("RA# (2)", "#RA (2)", "(other) (1)"))
    saved = [path.read_bytes() for path in (tmp_path / "model").rglob("*") if path.is_file()]
    everything = b"".join([report.encode(), *saved]).lower()
    assert not any(secret in everything for secret in (b"zyxwora", b"quillfeather", b"88442211"))


def test_the_report_gives_shares_silent_cues_and_labels(train):
    span = {"start": 0, "end": 2, "label": "therapy", "highlights": [{"start": 7, "end": 13}]}
    notes = ["RA sats", "sats on RA", "RA, sats ok", "RA flare"]
    notes.append({"text": "PT and walker", "spans": [span]})
    senses = ["RA,air,sats;oxygen", "RA,arthritis,flare", "PT,therapy,", "PT,clotting,"]
    ra, pt, rest = train(notes, senses).split("\n\n")
    assert "no label backs it\n   75% air\n   25% arthritis" in ra
    assert ra.endswith("cues that never fire: oxygen")
    assert "100% therapy (1 label)\n    0% clotting (no label)" in pt
    assert "words of a note, and are saved:\n  PT: walker" in rest


def test_many_terms_get_one_line_each(train):
    terms = [f"T{i}" for i in range(30)]
    notes, senses = [" ".join(terms)], [f"{term},a sense," for term in terms]
    assert len(train(notes, senses).splitlines()) < 40
    assert train(notes, senses, "--full-report").count("matched: ") == 30


def test_cues_need_no_notes(spacy_wsd_command, demo, tmp_path):
    files = "--senses", demo / "senses.csv", "--cues", demo / "cues.jsonl"
    spacy_wsd_command("train", *files, "-o", tmp_path)
    assert spacy.load(tmp_path)("97% on RA")[-1]._.sense == "room air"


def test_the_base_keeps_its_components_and_settings(train):
    base = spacy.blank("de")
    base.add_pipe("sentencizer")
    base.add_pipe("informed_wsd", "senses", config={"method": "wang2018.v1"})
    base.to_disk("base")
    train(["HWI"], ["HWI,Harnwegsinfekt,"], "--base", "base")
    nlp = spacy.load("model")
    assert (nlp.lang, nlp.pipe_names) == ("de", ["sentencizer", "senses"])
    assert nlp.get_pipe("senses").method == "wang2018.v1"


@pytest.mark.parametrize(
    ("senses", "options", "message"),
    [
        (["RA,air,"], ["--base", "no_such_pipeline"], "cannot open the pipeline"),
        (["RA,air,"], ["--cues", "missing.jsonl"], "no such file"),
        (["RA,air,"], ["-o", "."], "no part of a saved pipeline"),
        (["RA,air,"], ["-o", "senses.csv/model"], "cannot make a folder"),
        (["RA,arthritis,"], [], "line 1.*'air' is not a sense of 'RA'"),
    ],
)
def test_bad_input_gives_a_message_and_writes_nothing(train, tmp_path, senses, options, message):
    notes = [{"text": "RA", "spans": [{"start": 0, "end": 2, "label": "air"}]}]
    with pytest.raises(SystemExit, match=f"Error: .*{message}"):
        train(notes, senses, *options)
    assert {path.name for path in tmp_path.iterdir()} == {"notes.jsonl", "senses.csv"}


def test_help_does_not_wait_for_spacy():
    code = "import json, sys, spacy_wsd.cli; print(json.dumps(list(sys.modules)))"
    modules = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert not {"spacy", "scipy", "sklearn"} & set(modules)


def test_the_pipeline_is_not_saved_among_the_notes(spacy_wsd_command, demo, tmp_path):
    (tmp_path / "note.txt").write_text("Sats 97% on RA.")
    with pytest.raises(SystemExit, match="lie inside the input"):
        spacy_wsd_command("train", tmp_path, "--senses", demo / "senses.csv", "-o", tmp_path / "m")


@pytest.mark.parametrize("shift", [-3, -2, -1, 1, 2])
def test_a_label_that_is_off_is_refused_with_its_row(train, spacy_wsd_command, tmp_path, shift):
    text, senses = "Sats 97% on RA at rest.", ["RA,air,", "RA,joints,"]
    rows = [f"{text},RA,{12 + n},{14 + n},air" for n in (0, shift)]
    (tmp_path / "labels.csv").write_text("\n".join(["text,term,start,end,label", *rows]))
    with pytest.raises(SystemExit, match=r"labels\.csv, row 3.* not the label's term"):
        train([text], senses, "--labels", "labels.csv")
    nlp = spacy.blank("en")
    nlp.add_pipe("informed_wsd").add_senses(read_senses("senses.csv"))
    ActiveLearner(nlp, [text], "a.db").close()
    with pytest.raises(SystemExit, match=r"labels\.csv, row 3.* not the label's term"):
        spacy_wsd_command("import", "a.db", "labels.csv")


def test_labels_by_id_leave_the_notes_other_mentions(train, tmp_path):
    (tmp_path / "labels.csv").write_text("id,start,end,label\n1,3,5,room_air")
    (tmp_path / "more.txt").write_text("ZQ = zone of quiet")
    notes = [{"id": "1", "text": "On RA. Her RA is quiet, in the ZQ."}]
    given = "--labels", "labels.csv", "--senses", "more.txt"
    assert "Terms: 2. Notes: 1. Mentions: 3. Labels: 1." in train(notes, ["RA,room air,"], *given)


def test_notes_are_added_to_a_workspace(spacy_wsd_command, demo, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("informed_wsd").add_senses(read_senses(demo / "senses.csv"))
    ActiveLearner(nlp, ["On RA."], tmp_path / "a.db").close()
    (tmp_path / "b.csv").write_text("text,term,label\nRA flare.,RA,rheumatoid arthritis")
    for more in [tmp_path / "b.csv"], []:
        report = spacy_wsd_command("train", tmp_path / "a.db", *more, "-o", tmp_path / "model")
        assert "Notes: 2. Mentions: 2. Labels: 1." in report
