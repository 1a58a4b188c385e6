"""Notes as hospitals' databases, Spark and programs that write workbooks export them."""

import json
import logging

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_wsd import InputError, read_notes
from spacy_wsd.formats.notes import Columns


def save(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path


@pytest.mark.parametrize(
    ("header", "row", "taken"),
    [
        (
            "ROW_ID,SUBJECT_ID,HADM_ID,TEXT",
            "7,3,9,on RA",
            "`TEXT`, id `ROW_ID`, patient `SUBJECT_ID`",
        ),
        ("note_id,subject_id,note_seq,text", "7,3,9,on RA", "`text`, id `note_id`"),
        ("note_id,person_id,note_title,note_text", "7,3,x,on RA", "patient `person_id`"),
        ("NOTE_ID,PAT_ID,PAT_MRN_ID,NOTE_TEXT", "7,3,9,on RA", "patient `PAT_ID`"),
        ("id,note_id,PatientID,NoteText", "1,7,3,on RA", "`NoteText`, id `note_id`"),
    ],
)
@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_the_usual_columns_are_found_and_named(tmp_path, caplog, header, row, taken, suffix):
    caplog.set_level(logging.INFO, "spacy_wsd")
    as_json = json.dumps(dict(zip(header.split(","), row.split(","), strict=True)))
    path = save(tmp_path / f"a{suffix}", *([header, row] if suffix == ".csv" else [as_json]))
    assert list(read_notes(path)) == [{"id": "7", "patient": "3", "text": "on RA"}]
    assert caplog.text.count(taken) == 1


def test_two_columns_that_could_be_meant_ask_for_the_option(tmp_path):
    path = save(tmp_path / "a.csv", "subject_id,person_id,text", "1,2,on RA")
    with pytest.raises(InputError, match=r"`subject_id` and `person_id`.*--patient-column"):
        list(read_notes(path))
    assert next(read_notes(path, columns=Columns(patient="person_id")))["patient"] == "2"


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.text("aR ", min_size=1, max_size=9), min_size=1, max_size=4), st.randoms())
def test_a_notes_lines_are_joined_from_any_order_and_any_file(tmp_path_factory, texts, random):
    rows = [
        f"n{i},{1 + at // 2},{text[at : at + 2]}"
        for i, text in enumerate(texts)
        for at in range(0, len(text), 2)
    ]
    random.shuffle(rows)
    folder = tmp_path_factory.mktemp("lines")
    for part in (0, 1):
        save(folder / f"{part}.csv", "NOTE_ID,LINE,NOTE_TEXT", *rows[part::2], rows[0])
    assert sorted((n["id"], n["text"]) for n in read_notes(folder)) == [
        (f"n{i}", text) for i, text in enumerate(texts)
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["7,1,on R", "7,3,."], "line 2 of the note is missing"),
        (["7,2,A."], "line 1 of the note is missing"),
        (["7,1,on RA", "7,1,on oxygen"], "two different rows for line 1"),
    ],
)
def test_a_note_that_cannot_be_joined_is_named(tmp_path, rows, cause):
    errors = []
    path = save(tmp_path / "a.csv", "note_id,line,text", *rows, "8,1,whole")
    assert [note["id"] for note in read_notes(path, on_error=errors.append)] == ["8"]
    [error] = map(str, errors)
    assert "row 2" in error and cause in error


@pytest.mark.parametrize("column", ["ward", "line"])
def test_a_repeated_id_with_no_line_is_named(tmp_path, caplog, column):
    path = save(tmp_path / "a.csv", f"note_id,{column},text", "7,1,on R", "8,1,whole", "7,,A.")
    assert len(list(read_notes(path))) == 3
    assert "row 4: an earlier row has this id" in caplog.text


def test_sparks_drafts_are_passed_over_and_its_partitions_are_columns(tmp_path):
    save(tmp_path / "_temporary/0/part-0.csv", "text", "half a no")
    save(tmp_path / "year=2024/person_id=a%2Fb/part-0.csv", "text", "on RA")
    save(tmp_path / "year=2024/person_id=__HIVE_DEFAULT_PARTITION__/part-0.csv", "text", "PT")
    for columns in Columns(), Columns(patient="person_id"):
        notes = read_notes(tmp_path, columns=columns)
        assert [(n["text"], n.get("patient")) for n in notes] == [("PT", None), ("on RA", "a/b")]
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta table"):
        read_notes(tmp_path)


def test_a_formula_with_no_value_is_no_empty_note(tmp_path):
    book, errors = openpyxl.Workbook(), []
    for row in ["id", "text", "size"], [1, "on RA", "=LEN(B2)"], [2, '=B2&"."'], [3]:
        book.active.append(row)
    book.active["B4"].number_format = "@"
    book.save(tmp_path / "a.xlsx")
    notes = read_notes(tmp_path / "a.xlsx", on_error=errors.append)
    assert [note["text"] for note in notes] == ["on RA", ""]
    [error] = map(str, errors)
    assert "row 3: `text` holds a formula" in error
