import csv
import gzip
import io
import json
import subprocess
import sys
from zipfile import ZipFile

import openpyxl
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import DocBin, Span

from spacy_wsd.errors import InputError
from spacy_wsd.formats.notes import Columns, read_notes
from spacy_wsd.text.records import MAX_NOTE_LENGTH

NOTES = [
    {"id": "007", "patient": "NA", "text": ' Sats 97% on RA.\r\nMénière’s, "flare"; 37°C '},
    {"id": "NULL", "patient": "2", "text": "'=SUM(A1)"},
    {"id": "n3", "patient": "2", "text": ""},
]


def delimited(notes, separator=",", header=("id", "patient", "text")):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([header, *(note.values() for note in notes)])
    return file.getvalue()


def jsonl(notes):
    return "".join(json.dumps(note, ensure_ascii=False) + "\n" for note in notes)


def save(folder, name, content, encoding="utf-8"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    data = content.encode(encoding) if isinstance(content, str) else content
    path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return path


def read_all(path, **options):
    errors = []
    notes = list(read_notes(path, on_error=errors.append, **options))
    return notes, [str(error) for error in errors]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", jsonl(NOTES)),
        ("a.jsonl.gz", jsonl(NOTES).replace("\n", "\r\n\r\n")),
        ("a.json", json.dumps(NOTES, indent=2, ensure_ascii=False)),
        ("a.csv", delimited(NOTES)),
        ("A.CSV.gz", delimited(NOTES, ";", ["Note ID", "PATIENT_ID", " Text"])),
        ("a.csv", "Notes, 2024\r\n,,\r\n" + delimited(NOTES) + ",,\r\n\r\n"),
        ("a.csv", delimited(NOTES[:1]) + delimited(NOTES[1:])),
        ("a.tsv", delimited(NOTES, "\t")),
        ("a.txt", delimited(NOTES, "\t")),
    ],
    ids=range(9),
)
def test_files_as_people_save_them(tmp_path, name, content, encoding):
    assert list(read_notes(save(tmp_path, name, content, encoding))) == NOTES


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    texts=st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")), max_size=3
    ),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_text_is_read_exactly(tmp_path_factory, texts, encoding):
    folder = tmp_path_factory.mktemp("notes")
    notes = [{"id": str(i), "patient": "p", "text": text} for i, text in enumerate(texts)]
    assert list(read_notes(save(folder, "a.csv", delimited(notes), encoding))) == notes
    assert list(read_notes(save(folder, "a.tsv", delimited(notes, "\t"), encoding))) == notes
    assert list(read_notes(save(folder, "a.jsonl", jsonl(notes), encoding))) == notes
    for text in texts:
        assert [n["text"] for n in read_notes(save(folder, "a.txt", text, encoding))] == [text]


def test_a_guessed_encoding_is_announced(tmp_path, caplog):
    late = [{"id": str(i), "patient": "p", "text": "plain"} for i in range(5000)] + NOTES
    assert list(read_notes(save(tmp_path, "a.csv", delimited(late)))) == late
    assert not caplog.text
    assert list(read_notes(save(tmp_path, "a.csv", delimited(late), "cp1252"))) == late
    assert "Windows-1252" in caplog.text


def test_a_damaged_byte_costs_its_row_alone(tmp_path):
    content = "text\ncafé au lait\n".encode() + b"M\xe9ni\xe8re\nRA\n"
    notes, errors = read_all(save(tmp_path, "a.csv", content))
    assert [note["text"] for note in notes] == ["café au lait", "RA"]
    assert len(errors) == 1
    assert "row 3" in errors[0]


def test_parquet(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    spans = [{"start": 0, "end": 2, "term": "RA", "label": None}]
    table = arrow.table({"ID": [7, None], "Text": ["RA", None], "spans": [spans, None]})
    parquet.write_table(table, tmp_path / "a.parquet")
    assert list(read_notes(tmp_path / "a.parquet")) == [
        {"id": "7", "text": "RA", "spans": [{"start": 0, "end": 2, "term": "RA"}]},
        {"id": "a.parquet:2", "text": ""},
    ]


def test_docbin(tmp_path):
    nlp = spacy.blank("en")
    labelled, plain = nlp("🙂 on RA."), nlp("No spans")
    labelled.spans["wsd"] = [Span(labelled, 2, 3, "room air", span_id="RA")]
    labelled.user_data["id"] = "n1"
    DocBin(docs=[labelled, plain], store_user_data=True).to_disk(tmp_path / "a.spacy")
    DocBin(docs=[labelled]).to_disk(tmp_path / "b.spacy")
    spans = [{"start": 5, "end": 7, "term": "RA", "label": "room air"}]
    assert list(read_notes(tmp_path)) == [
        {"id": "n1", "text": "🙂 on RA.", "spans": spans},
        {"id": "a.spacy:2", "text": "No spans"},
        {"id": "b.spacy:1", "text": "🙂 on RA.", "spans": spans},
    ]


def test_nested_folder(tmp_path, caplog):
    for name in ["b.txt", "a/2.TXT", "a/1.txt.gz", ".hidden.txt", "scan.pdf"]:
        save(tmp_path, name, "line\r\nline\n")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    notes = list(read_notes([tmp_path, tmp_path]))
    assert notes == [
        {"id": i, "text": "line\r\nline\n"} for i in ["a/1.txt.gz", "a/2.TXT", "b.txt"]
    ]
    assert "1 .pdf" in caplog.text


def test_made_up_ids_differ_between_files_of_one_name(tmp_path):
    paths = [save(tmp_path, f"{month}/a.jsonl", '"x"\n\n"y"\n') for month in ["may", "june"]]
    assert [note["id"] for note in read_notes(paths[0])] == ["a.jsonl:1", "a.jsonl:2"]
    assert len({note["id"] for note in read_notes(paths)}) == 4
    assert len({note["id"] for note in read_notes([path.parent for path in paths])}) == 4


def test_named_columns(tmp_path):
    path = save(tmp_path, "a.csv", "id,ROW_ID,MRN,FREE_TEXT\n1,2,3,on RA\n")
    notes = read_notes(path, columns=Columns("free_text", "ROW_ID", "MRN"))
    assert list(notes) == [{"id": "2", "patient": "3", "text": "on RA"}]
    with pytest.raises(InputError, match=r"no column named `text`.*`FREE_TEXT`.*--text-column"):
        list(read_notes(path))
    with pytest.raises(InputError, match="no column named `subject`"):
        list(read_notes(path, columns=Columns("free_text", patient="subject")))


def test_unquoted_tsv_may_start_with_a_quotation(tmp_path):
    path = save(tmp_path, "a.tsv", 'id\ttext\n1\t"I am cold," she says\n')
    assert [note["text"] for note in read_notes(path)] == ['"I am cold," she says']


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("a.jsonl", '{"text": "Zyxwora', "not valid JSON"),
        ("a.jsonl", '["Zyxwora"]', "JSON object"),
        ("a.jsonl", '{"body": "Zyxwora"}', "no `text`"),
        ("a.jsonl", '{"text": ["Zyxwora"]}', "is a list"),
        ("a.jsonl", '{"text": "Zyxwora \\ud83d"}', "damaged"),
        ("a.jsonl", '{"text": "Zyxwora", "spans": [{"start": 3, "end": 9}]}', "span 1"),
        ("a.csv", "2,Zyxwora, on RA", "has 3 cells"),
        ("a.csv", "Zyxwora", "has 1"),
        ("a.csv", '2,"Zyxwora" said', "quotation mark"),
    ],
)
def test_a_bad_row_is_reported_by_place_without_its_text(tmp_path, name, line, cause):
    head, good = ("id,text", "1,RA") if name == "a.csv" else ("", '{"id": 1, "text": "RA"}')
    path = save(tmp_path, name, "\n".join([head, good, line, good]))
    notes, [error] = read_all(path)
    assert notes == [{"id": "1", "text": "RA"}] * 2
    assert error.startswith((f"{path}, row 3", f"{path}, line 3"))
    assert cause in error
    assert "Zyxwora" not in error
    with pytest.raises(InputError, match=cause):
        list(read_notes(path))


def test_an_unclosed_quote_says_how_much_it_swallowed(tmp_path):
    notes, [error] = read_all(save(tmp_path, "a.csv", 'id,text\n1,RA\n2,"PT\n3,MS\n4,OR\n'))
    assert len(notes) == 1
    assert "3 lines" in error


def test_a_table_with_no_header_is_not_echoed(tmp_path):
    _, [error] = read_all(save(tmp_path, "a.csv", "1,Zyxwora,Quillfeather on RA\n"))
    assert "header" in error
    assert "Zyxwora" not in error


@pytest.mark.parametrize("suffix", [".parquet", ".spacy", ".xlsx", ".csv.gz", ".arff", ".txt"])
def test_a_damaged_file_costs_no_other_file(tmp_path, suffix):
    (tmp_path / f"a{suffix}").write_bytes(b"\x1f\x8b\x08\0 not what the name says")
    notes, errors = read_all([tmp_path / f"a{suffix}", save(tmp_path, "b.txt", "RA")])
    assert (len(notes), len(errors)) == (1, 1)


def test_a_wrong_path_is_refused_before_reading(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_notes([save(tmp_path, "a.txt", "RA"), tmp_path / "b.csv"])
    with pytest.raises(InputError, match="format"):
        read_notes(save(tmp_path, "a.docx", "RA"))


@pytest.mark.parametrize(("name", "head"), [("a.txt", ""), ("a.csv", "text\n")])
def test_the_limit_on_length(tmp_path, name, head):
    [note] = read_notes(save(tmp_path, name, head + "x" * MAX_NOTE_LENGTH))
    assert len(note["text"]) == MAX_NOTE_LENGTH
    with pytest.raises(InputError, match="5,000,000"):
        list(read_notes(save(tmp_path, name, head + "x" * (MAX_NOTE_LENGTH + 1))))


def test_importing_is_light():
    code = "import sys, spacy_wsd.formats.notes, spacy_wsd.formats.tables; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"spacy", "numpy", "pyarrow", "openpyxl"}.intersection(loaded)


def test_a_surname_is_not_offered_as_a_column(tmp_path):
    [error] = read_all(save(tmp_path, "a.csv", "name,FreeText,ROW_ID\nWaterman,on RA,1\n"))[1]
    assert "It has `FreeText`, `ROW_ID`." in error


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append(["on RA_x000D_\nPlan"])  # how Excel stores a Windows line end
    book.save(tmp_path / "a.xlsx")
    return tmp_path / "a.xlsx"


def test_excel_line_ends_are_not_glued_to_words(workbook):
    assert [note["text"] for note in read_notes(workbook)] == ["on RA\r\nPlan"]


def test_a_damaged_sheet_is_reported(workbook, tmp_path):
    with ZipFile(workbook) as whole, ZipFile(tmp_path / "b.xlsx", "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: -60 if "sheet1" in name else None])
    [error] = read_all(tmp_path / "b.xlsx")[1]
    assert "damaged" in error


def test_an_empty_name_is_no_text_column(tmp_path):
    with pytest.raises(InputError, match="the row has no"):
        list(read_notes(save(tmp_path, "a.jsonl", jsonl(NOTES)), columns=Columns(text="")))
