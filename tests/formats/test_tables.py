import csv
import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_wsd.errors import InputError
from spacy_wsd.formats.atomic import atomic_path
from spacy_wsd.formats.notes import read_notes
from spacy_wsd.formats.output import write_table
from spacy_wsd.formats.reader import read_table
from spacy_wsd.formats.tables import (
    as_cue_row,
    as_sense_row,
    read_cues,
    read_senses,
    write_cues,
    write_records,
    write_senses,
)

SENSES = [
    {"term": "NA", "sense": "sodium", "kb_id": "007", "cues": ["µmol", "low K"]},
    {"term": "NULL", "sense": "Ménière", "variants": ["N.U."], "match_case": False},
]
CUES = [
    {"term": "RA", "label": "room air", "pattern": [{"LOWER": {"REGEX": "^ra$"}}]},
    {"term": "RA", "label": "room air", "pattern": "sats"},
]


@pytest.mark.parametrize(
    "content",
    [
        "term,sense,kb_id,variants,cues,match_case\n"
        "NA,sodium,007,,µmol;low K,\nNULL,Ménière,,N.U.,,false\n",
        "Our senses\n\nTerm;Sense;KB ID;Variants;Cues;Match case;Count\n"
        'NA;sodium;007;;"µmol; low K;";;12\n;;;\nNULL ;Me\u0301nière;;N.U.;;No;3\n',
        'term, sense, CUI, cue, variant, match_case\nNA, sodium, 007, "µmol\nlow  K"\n'
        "NULL, Ménière, , , N.U., 0\n",
    ],
)
def test_senses_as_people_type_them(tmp_path, content):
    path = tmp_path / "senses.csv"
    path.write_text(content, "utf-8")
    assert read_senses(path) == SENSES


def test_excel(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet("Senses")
    sheet.append(["Our senses"])
    sheet.append([None, "Term", "Sense", "kb_id", "variants", "cues", "match_case"])
    sheet.append([None, "NA", "sodium", 7, None, "µmol;low K"])
    sheet.append([])
    sheet.append([None, "NULL", "Ménière", None, "N.U.", None, False])
    sheet["D3"].number_format = "000"
    workbook.save(tmp_path / "senses.xlsx")
    rows = read_senses(tmp_path / "senses.xlsx")
    assert rows == SENSES
    assert rows[1].where.endswith("senses.xlsx, sheet Senses, row 5")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("term,kb_id\nRA,room air\n", "no column named `sense`"),
        ("term,sense\nRA,room air\n\n,right atrium\n", "row 4: `term` is missing"),
        ("term,sense\nRA,arthritis, rheumatoid\n", "row 2: the row has 3 cells"),
        ("term,sense,sense\nRA,room air,right atrium\n", "two columns"),
        ("term,sense\n#NAME?,positive\n", "spreadsheet error"),
        ("term,sense,match_case\nRA,room air,upper\n", "true, false or empty"),
    ],
)
def test_bad_senses(tmp_path, content, message):
    (tmp_path / "senses.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_senses(tmp_path / "senses.csv")


def test_rows_given_in_python():
    row = as_sense_row({"term": "RA", "sense": "room air", "cues": "sats; O2"}, "Row 1")
    assert row == {"term": "RA", "sense": "room air", "cues": ["sats", "O2"]}
    assert as_sense_row(row, "elsewhere").where == "Row 1"
    with pytest.raises(InputError, match="Row 2: expected a dict"):
        as_sense_row("RA", "Row 2")


@pytest.mark.parametrize("pattern", [None, " ", [], ["sats"], {"LOWER": "sats"}, "[{LOWER: a}]"])
def test_bad_patterns(pattern):
    with pytest.raises(InputError, match="Cue 1: `pattern`"):
        as_cue_row({"term": "RA", "label": "room air", "pattern": pattern}, "Cue 1")


@pytest.mark.parametrize("name", ["s.csv", "s.tsv", "s.jsonl", "s.csv.gz"])
def test_senses_round_trip(tmp_path, name):
    rows = [*SENSES, {"term": "+ve", "sense": "=SUM(A1)", "cues": ["-ve", "RA;PD", "a\\", "b"]}]
    write_senses(tmp_path / name, [{**row, "count": 3} for row in rows])
    assert read_senses(tmp_path / name) == rows
    assert [str(row["count"]) for row in read_table(tmp_path / name)] == ["3"] * 3


def test_cues_and_records_round_trip(tmp_path):
    write_cues(tmp_path / "cues.jsonl", CUES)
    assert read_cues(tmp_path / "cues.jsonl") == CUES
    records = [{"id": "1", "text": "=SUM(A1)\u2028🙂 RA", "spans": [{"start": 11, "end": 13}]}]
    write_records(tmp_path / "notes.jsonl", iter(records))
    assert list(read_notes(tmp_path / "notes.jsonl")) == records


def test_cues_in_a_table(tmp_path):
    rows = [{**CUES[0], "pattern": json.dumps(CUES[0]["pattern"])}, CUES[1]]
    write_table(tmp_path / "cues.csv", rows, dict.fromkeys(CUES[0], str))
    assert read_cues(tmp_path / "cues.csv") == CUES


@settings(max_examples=100, derandomize=True, deadline=None)
@given(text=st.text("'=+-@ \t\r\n\",;a🙂", max_size=6))
def test_cells_are_never_formulas_and_come_back_whole(tmp_path_factory, text):
    folder = tmp_path_factory.mktemp("cells")
    for name in ["a.csv", "a.tsv", "a.jsonl"]:
        write_table(folder / name, [{"id": "1", "cell": text}], {"id": str, "cell": str})
        assert list(read_table(folder / name)) == [{"id": "1", "cell": text}]
    with (folder / "a.csv").open(newline="", encoding="utf-8") as file:
        assert not list(csv.reader(file))[1][1].lstrip().startswith(tuple("=+-@"))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("old")
    target.chmod(0o640)
    with pytest.raises(ZeroDivisionError):
        write_table(target, ({"n": 1 // n} for n in [1, 0]), {"n": int})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    with atomic_path(target) as draft:
        draft.write_text("new")
        assert target.read_text() == "old"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]
    assert target.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("cell", "use"), [("3", 3), ("2.00", 2), ("1,0", 1), ("3E+00", 3), ("yes", None), ("7", None)]
)
def test_use_is_read_in_any_format_of_numbers(tmp_path, cell, use):
    (path := tmp_path / "senses.csv").write_text(f"term;sense;use\nRA;room air;{cell}\n")
    assert read_senses(path)[0].get("use") == use
