"""What `apply` writes besides its usual rows."""

import json
import sqlite3
from datetime import date
from decimal import Decimal

import pytest
import spacy

from spacy_wsd import ActiveLearner, InputError, read_notes
from spacy_wsd.batch import frames
from spacy_wsd.batch.local import apply
from spacy_wsd.formats.reader import read_table

TEXT = "Sats 97% on RA."

# From the CDM's definition for PostgreSQL, with the lengths that SQLite would not check.
NOTE_NLP = """CREATE TABLE note_nlp (
    note_nlp_id integer NOT NULL PRIMARY KEY, note_id integer NOT NULL, section_concept_id integer,
    snippet text CHECK (length(snippet) <= 250), "offset" text CHECK (length("offset") <= 50),
    lexical_variant text NOT NULL CHECK (length(lexical_variant) <= 250),
    note_nlp_concept_id integer, note_nlp_source_concept_id integer,
    nlp_system text CHECK (length(nlp_system) <= 250),
    nlp_date text NOT NULL CHECK (date(nlp_date) IS nlp_date),
    nlp_datetime text CHECK (datetime(nlp_datetime) IS nlp_datetime),
    term_exists text CHECK (length(term_exists) <= 1),
    term_temporal text CHECK (length(term_temporal) <= 50),
    term_modifiers text CHECK (length(term_modifiers) <= 2000)) STRICT"""


def test_kept_columns_have_their_types_in_parquet(pipeline, tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = {"text": [TEXT], "Day": [date(2024, 5, 1)], "cost": [Decimal("1.50")], "status": [True]}
    table |= {"person_id": arrow.array([3], "int16"), "ward": arrow.array([None], "int8")}
    parquet.write_table(table := arrow.table(table), tmp_path / "a.parquet")
    keep = ["Day", "cost", "status", "patient", "ward"]
    apply(pipeline, tmp_path / "a.parquet", tmp_path / "o.parquet", keep=keep)
    kept = parquet.read_table(tmp_path / "o.parquet").select(range(9, 14))
    assert kept == table.drop_columns("text").rename_columns([*keep[:2], "input_status", *keep[3:]])
    apply(pipeline, tmp_path / "a.parquet", tmp_path / "o.jsonl", keep=keep)
    assert '"Day":"2024-05-01","cost":"1.50"' in (tmp_path / "o.jsonl").read_text()


def test_a_column_whose_type_changes_late_loses_nothing(pipeline, tmp_path):
    pytest.importorskip("pyarrow")
    rows = [
        {"text": "RA", "a": None, "b": 1},
        *[{"text": "-"}] * 2000,
        {"text": "RA", "a": 2, "b": "x"},
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    apply(pipeline, tmp_path / "a.jsonl", tmp_path / "o.parquet", keep=["a", "b"])
    assert [(r["a"], r["b"]) for r in read_table(tmp_path / "o.parquet")] == [(None, "1"), (2, "x")]


def test_a_column_that_is_not_there_is_refused(pipeline, notes, tmp_path):
    with pytest.raises(InputError, match="no column `ward`"):
        apply(pipeline, notes, tmp_path / "o.csv", keep=["ward"])


def test_details_agree_with_explain(pipeline, records, notes, tmp_path):
    apply(pipeline, notes, tmp_path / "o.jsonl", details=True)
    nlp = spacy.load(pipeline)
    spans = [span for doc in [*nlp.pipe(r["text"] for r in records)] for span in doc.spans["wsd"]]
    for row, span in zip(read_table(tmp_path / "o.jsonl"), spans, strict=True):
        scores = span._.sense_scores
        assert [row["first_sense"], row["second_sense"]] == sorted(
            scores, key=lambda s: -scores[s]
        )[:2]
        assert row["second_probability"] == scores[row["second_sense"]]
        assert row["text"] in row["snippet"]
        reason = next(r for r in nlp.get_pipe("informed_wsd").explain(span) if r["weight"] > 0)
        assert row["reason"].startswith(reason["kind"]) and row["reason"].endswith(reason["text"])


def test_note_nlp_loads_into_the_published_table(tmp_path):
    nlp = spacy.blank("en")
    wsd = nlp.add_pipe("informed_wsd")
    ids = {"CABG": "OMOP:4336464", "COPD": "13645005", "UTI": "C0042029"}
    wsd.add_senses({"term": term, "sense": "a; b", "kb_id": kb_id} for term, kb_id in ids.items())
    wsd.fit([])
    nlp.to_disk(tmp_path / "model")
    notes, errors = tmp_path / "note.csv", []
    notes.write_text("note_id,note_text\n7,s/p CABG\nx,UTI\n8,COPD and UTI\n")
    apply(tmp_path / "model", notes, tmp_path / "o.csv", omop=True, on_error=errors.append)
    assert "row 3: NOTE_NLP needs the note's id as a whole number" in str(errors[0])

    db, rows = sqlite3.connect(":memory:"), list(read_table(tmp_path / "o.csv"))
    db.execute(NOTE_NLP)
    assert list(rows[0]) == [name for _, name, *_ in db.execute("PRAGMA table_info(note_nlp)")]
    values = [[cell or None for cell in row.values()] for row in rows]
    db.executemany(f"INSERT INTO note_nlp VALUES ({', '.join('?' * 14)})", values)
    query = (
        'SELECT note_nlp_id, note_id, "offset", lexical_variant, note_nlp_concept_id FROM note_nlp'
    )
    assert db.execute(query).fetchall() == [
        (1, 7, "4", "CABG", 4336464),
        (2, 8, "0", "COPD", None),
        (3, 8, "9", "UTI", None),
    ]
    assert rows[2]["term_modifiers"].startswith("status=ok;sense=a, b;kb_id=C0042029;")
    db.close()


def test_an_experts_answer_stands_against_the_model(pipeline, tmp_path):
    notes, workspace = tmp_path / "a.csv", tmp_path / "a.db"
    filler = "and so on " * 100
    rows = [f"{i},{filler}Sats 9{i}% on RA. Oxygen is off." for i in range(6)]
    notes.write_text("\n".join(["id,text", *rows]))
    with ActiveLearner(spacy.load(pipeline), read_notes(notes), workspace) as learner:
        asked = {q.note_id: q for q in (learner.question_at("RA", i) for i in range(6))}
        learner.answer(asked["0"], "right atrium")
        learner.answer(asked["1"], "NONE")
        learner.answer(asked["2"], "rheumatoid arthritis")
        learner.undo()
        learner.skip(asked["3"])
    apply(workspace, notes, tmp_path / "o.jsonl")
    rows = list(read_table(tmp_path / "o.jsonl"))
    assert [row["decided_by"] for row in rows] == ["expert"] * 2 + ["pipeline"] * 4
    assert [
        (row["start"], row["sense"], row["status"], row["probability"]) for row in rows[:2]
    ] == [
        (1012, "right atrium", "ok", 1),
        (1012, None, "not_term", 1),
    ]


@pytest.mark.parametrize("content", ["id,text\n", "id,text\n1,\n2, \n"])
def test_an_input_with_no_notes_replaces_nothing(
    spacy_wsd_command, pipeline, demo, tmp_path, content
):
    (tmp_path / "a.csv").write_text(content)
    (tmp_path / "o.csv").write_text("yesterday")
    before = (pipeline / "meta.json").stat().st_ino
    for command in (
        ["apply", pipeline, tmp_path / "a.csv", "-o", tmp_path / "o.csv"],
        ["expand", pipeline, tmp_path / "a.csv", "-o", tmp_path / "o.csv"],
        ["discover", tmp_path / "a.csv", "-o", tmp_path / "o.csv", "--overwrite"],
        ["train", tmp_path / "a.csv", "--senses", demo / "senses.csv", "-o", pipeline],
    ):
        with pytest.raises(SystemExit, match=r"a\.csv: found no note"):
            spacy_wsd_command(*command)
    assert (tmp_path / "o.csv").read_text() == "yesterday" and len([*tmp_path.iterdir()]) == 2
    assert (pipeline / "meta.json").stat().st_ino == before


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_goes_in_and_a_frame_comes_out(pipeline, library):
    make = pytest.importorskip(library).DataFrame
    notes = make({"NOTE_ID": [7, 7, 8], "LINE": [2, 1, 1], "NOTE_TEXT": ["A.", TEXT[:-2], None]})
    rows = notes.to_dicts() if library == "polars" else notes.to_dict("records")
    found = make(frames.apply(spacy.load(pipeline), rows, keep=["NOTE_ID"]))
    columns = [list(found[name]) for name in ("input_NOTE_ID", "start", "sense")]
    assert columns == [[7], [12], ["room air"]]
