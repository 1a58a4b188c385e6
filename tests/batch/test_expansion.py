import csv
import gzip
import io
import json

import pytest
import spacy

from spacy_wsd import InputError, expand
from spacy_wsd.batch import local
from spacy_wsd.formats.reader import read_table
from spacy_wsd.formats.tables import write_records

TEXT, EXPANDED = "Sats 97% on RA.\r\n", "Sats 97% on RA (room air).\r\n"


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize("name", ["o.jsonl", "o.parquet"])
def test_the_text_is_that_of_expand_and_the_changes_lead_back(
    pipeline, records, notes, tmp_path, name, replace
):
    if name.endswith("parquet"):
        pytest.importorskip("pyarrow")
    local.expand(pipeline, notes, tmp_path / name, replace=replace)
    nlp = spacy.load(pipeline)
    for record, row in zip(records, read_table(tmp_path / name), strict=True):
        text = row["text"]
        assert (row["id"], text) == (record["id"], expand(nlp(record["text"]), replace=replace))
        for change in reversed(row["wsd_changes"]):
            start, end = change["new_start"], change["new_end"]
            assert change["sense"].lower() in text[start:end].lower()
            text = text[:start] + record["text"][change["start"] : change["end"]] + text[end:]
        assert text == record["text"]
    local.expand(pipeline, tmp_path / name, tmp_path / f"again-{name}", replace=replace)
    assert list(read_table(tmp_path / f"again-{name}")) == list(read_table(tmp_path / name))


def test_a_table_keeps_its_columns_and_a_second_run_changes_no_byte(pipeline, tmp_path):
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["Dose", "NOTE_TEXT", "Ward Name"], ["-5", f"- {TEXT}", "=A1"]])
    local.expand(pipeline, tmp_path / "a.csv", tmp_path / "b.csv")
    local.expand(pipeline, tmp_path / "b.csv", tmp_path / "c.csv")
    expected = f"Dose,NOTE_TEXT,Ward Name\r\n-5,\"'- {EXPANDED}\",'=A1\r\n".encode()
    assert (tmp_path / "b.csv").read_bytes() == (tmp_path / "c.csv").read_bytes() == expected


def test_a_stopped_run_resumes_and_a_late_column_is_kept(pipeline, tmp_path):
    notes, output = tmp_path / "a.jsonl", tmp_path / "o.csv"
    write_records(notes, [*[{"text": "Well."}] * 2500, {"ward": "East", "text": TEXT}])

    def stop(counts):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        local.expand(pipeline, notes, output, on_progress=stop)
    assert local.expand(pipeline, notes, output, n_process=2).resumed == 2000
    assert list(read_table(output)) == [
        *[{"text": "Well.", "ward": ""}] * 2500,
        {"text": EXPANDED, "ward": "East"},
    ]


def test_a_folder_gives_a_folder_and_replaces_only_its_own(pipeline, tmp_path):
    notes, output = tmp_path / "notes", tmp_path / "out"
    (notes / "year=2024").mkdir(parents=True)
    (notes / "a.txt").write_bytes(TEXT.encode())
    (notes / "b.json").write_text(json.dumps([TEXT]))
    (notes / "year=2024" / "c.tsv.gz").write_bytes(gzip.compress(b"id\ttext\n1\tWell."))
    for _ in range(2):
        local.expand(pipeline, notes, output)
    assert (output / "a.txt").read_bytes() == EXPANDED.encode()
    assert next(read_table(output / "b.json.jsonl"))["text"] == EXPANDED
    assert list(read_table(output / "year=2024" / "c.tsv.gz")) == [{"id": "1", "text": "Well."}]
    (output / "mine.txt").touch()
    with pytest.raises(InputError, match=r"mine\.txt.*would be lost"):
        local.expand(pipeline, notes, output)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (TEXT, EXPANDED),
        (f"id,text\n1,{TEXT}", f"id,text\r\n1,{EXPANDED}"),
        (json.dumps({"text": "Well."}), '{"text":"Well.","wsd_changes":[]}\n'),
    ],
)
def test_standard_input_and_output(spacy_wsd_command, pipeline, monkeypatch, given, expected):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(given.encode())))
    assert spacy_wsd_command("expand", pipeline, "-", "-o", "-") == expected


def test_the_page_shows_senses_and_doubts_and_keeps_text_as_text(pipeline, tmp_path):
    notes = [{"id": "<b>", "text": f"<img src=x> {TEXT}"}, {"text": "PT"}]
    write_records(tmp_path / "a.jsonl", notes)
    local.expand(pipeline, tmp_path / "a.jsonl", tmp_path / "o.html")
    page = (tmp_path / "o.html").read_text()
    assert '&lt;img src=x&gt; Sats 97% on <abbr title="room air">RA</abbr>' in page
    assert ">PT</mark>" in page and "<b>" not in page
