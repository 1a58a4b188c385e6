import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import spacy
from typer.testing import CliRunner

from spacy_wsd.batch.local import apply
from spacy_wsd.cli import app
from spacy_wsd.errors import InputError
from spacy_wsd.formats.notes import Columns
from spacy_wsd.formats.reader import read_table
from spacy_wsd.formats.tables import write_records


@pytest.fixture
def many(records, tmp_path):
    """Three batches of notes, most of them with no mention, and a bad row in the first."""
    path = tmp_path / "many.jsonl"
    rows = [records[i // 50] if i % 50 == 0 else {"text": "Stable."} for i in range(4500)]
    write_records(path, [{"body": "RA"}, *rows])
    return path


def ignore(error):
    pass


def stop_early(pipeline, notes, output):
    def stop(summary):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        apply(pipeline, notes, output, on_error=ignore, on_progress=stop)


def as_csv(rows):
    return [{key: "" if v is None else str(v) for key, v in row.items()} for row in rows]


@pytest.mark.parametrize("name", ["o.jsonl", "o.parquet", "o.csv", "o.tsv.gz"])
def test_rows_are_those_of_the_pipeline(pipeline, records, notes, tmp_path, name):
    if name.endswith("parquet"):
        pytest.importorskip("pyarrow")
    docs = spacy.load(pipeline).pipe(record["text"] for record in records)
    expected = [
        {"note_id": record["id"], "probability": max(mention["scores"].values())}
        | {key: value for key, value in mention.items() if key != "scores"}
        for record, doc in zip(records, docs, strict=True)
        for mention in doc._.mentions
    ]
    summary = apply(pipeline, notes, tmp_path / name)
    assert (summary.notes, summary.mentions) == (len(records), len(expected))
    rows = list(read_table(tmp_path / name))
    assert rows == (as_csv(expected) if "sv" in name else expected)
    assert " ".join(rows[0]) == "note_id start end text term sense kb_id probability status"
    assert (int(rows[-1]["start"]), rows[-1]["text"]) == (19, "RA")
    assert {path.name for path in tmp_path.iterdir()} == {"notes.jsonl", name}


def test_no_mentions_give_a_header(pipeline, tmp_path):
    (tmp_path / "a.csv").write_text("text\nStable.\n")
    apply(pipeline, tmp_path / "a.csv", tmp_path / "new" / "o.csv")
    assert (tmp_path / "new" / "o.csv").read_text().startswith("note_id,start")


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize(("n_process", "method"), [(1, "fork"), (2, "fork"), (2, "spawn")])
def test_a_killed_run_resumes(pipeline, many, tmp_path, n_process, method):
    output, unbroken = tmp_path / "out" / "o.csv.gz", tmp_path / "unbroken.csv.gz"
    code = f"""
import multiprocessing, os, sys
from spacy_wsd.batch.local import apply
multiprocessing.set_start_method({method!r})
die = lambda summary: os.kill(os.getpid(), 9)
apply(*sys.argv[1:], n_process={n_process}, on_error=print, on_progress=die)
"""
    # The pipes close only when the workers have ended too.
    command = [sys.executable, "-c", code, pipeline, many, output]
    killed = subprocess.run(command, capture_output=True, timeout=120)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert not output.exists()
    (output.parent / ".unfinished-0a1b2c3d-o.csv.gz").touch()  # as a kill while writing leaves

    errors = []
    summary = apply(pipeline, many, output, n_process=3 - n_process, on_error=errors.append)
    apply(pipeline, many, unbroken, on_error=ignore)
    assert 0 < summary.resumed < summary.notes == 4500
    assert len(errors) == summary.bad_rows == 1
    assert output.read_bytes() == unbroken.read_bytes()
    assert list(output.parent.iterdir()) == [output]


@pytest.mark.parametrize("change", ["notes", "options", "pipeline"])
def test_a_changed_run_starts_again(pipeline, many, tmp_path, caplog, change):
    pipeline = shutil.copytree(pipeline, tmp_path / "pipeline")
    output, unbroken = tmp_path / "o.csv", tmp_path / "unbroken.csv"
    stop_early(pipeline, many, output)
    columns = Columns(patient="text" if change == "options" else None)
    if change == "notes":
        many.write_text(many.read_text("utf-8").replace("RA", "PT"), "utf-8")
    if change == "pipeline":
        os.utime(next((pipeline / "informed_wsd").iterdir()))
    assert apply(pipeline, many, output, columns=columns, on_error=ignore).resumed == 0
    assert "Starting again" in caplog.text
    apply(pipeline, many, unbroken, on_error=ignore)
    assert output.read_bytes() == unbroken.read_bytes()


def test_a_second_run_on_one_output_is_refused(pipeline, notes, many, tmp_path):
    output = tmp_path / "o.csv"

    def intrude(summary):
        with pytest.raises(InputError, match="Another run"):
            apply(pipeline, many, output)

    summary = apply(pipeline, notes, output, on_progress=intrude)
    assert len(list(read_table(output))) == summary.mentions > 0


def test_a_newer_or_damaged_checkpoint_is_refused(pipeline, many, tmp_path):
    output, checkpoint = tmp_path / "o.csv", tmp_path / "o.csv.unfinished"
    stop_early(pipeline, many, output)
    with closing(sqlite3.connect(checkpoint)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer"):
        apply(pipeline, many, output)
    checkpoint.write_text("something else" * 100)
    with pytest.raises(InputError, match="damaged"):
        apply(pipeline, many, output)


def test_no_output_replaces_or_lands_among_its_inputs(pipeline, notes, tmp_path):
    before = notes.read_bytes()
    (tmp_path / "link.jsonl").symlink_to(notes)
    for source, output in [
        (notes, notes),
        (notes, tmp_path / "link.jsonl"),
        (tmp_path, tmp_path / "deeper" / "o.csv"),
        (notes, pipeline / "o.csv"),
    ]:
        with pytest.raises(InputError, match="Write it elsewhere"):
            apply(pipeline, source, output)
    assert notes.read_bytes() == before
    assert len(list(tmp_path.iterdir())) == 2


def test_notes_that_are_all_bad_write_nothing(pipeline, notes, tmp_path):
    with pytest.raises(InputError, match="line 1: the row has no `body`"):
        apply(pipeline, notes, tmp_path / "o.csv", columns=Columns("body"), on_error=ignore)
    assert list(tmp_path.iterdir()) == [notes]


def test_the_command_reports_bad_rows_and_keeps_the_rest(pipeline, tmp_path):
    notes, output = tmp_path / "a.jsonl", tmp_path / "o.csv"
    unknown = '{"key": 3, "body": "Zyxwora", "spans": [{"start": 0, "end": 7}]}'
    good = '{"key": "=1+1", "body": "Sats 97% on RA."}'
    notes.write_text("\n".join([good, '{"body": "Zyxwora', unknown, good]))
    options = ["-o", str(output), "--text-column", "body", "--id-column", "key"]
    result = CliRunner().invoke(app, ["apply", str(pipeline), str(notes), *options])
    assert result.exit_code == 3
    assert "a.jsonl, line 2" in result.output
    assert "a.jsonl, line 3" in result.output
    assert "Zyxwora" not in result.output
    assert "from 2 notes" in result.output
    assert output.read_text().count("'=1+1,12,14,RA,RA,room air") == 2
