import json

import openpyxl
import pytest
import spacy

from spacy_wsd import InputError, read_senses
from spacy_wsd.discovery import read_inventory

PAIRS = [("RA", "room air"), ("RA", "right atrium"), ("#", "fracture"), ("I:E", "in, to out")]


def lines(pattern, head=""):
    return head + "".join(pattern.format(*pair) + "\n" for pair in PAIRS)


def pairs(path):
    return [(row["term"], row["sense"]) for row in read_senses(path)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", lines('{},"{}",', "Abbreviation/Shorthand,Meaning,More Info\n")),
        ("a.csv", lines('"{1}","{0}"', '# From a ward, 2024, draft\n"Long Form","abr"\n')),
        ("a.csv", lines("{};{}", "Acronym;Term\n")),
        ("a.csv", lines('{},"{}"')),
        ("a.txt", lines("{}\t{}", "#comment\n\n")),
        ("a.txt", lines("{} = {}", "# a = remark\n// another\n")),
        ("a.txt", lines("{}: {}")),
        ("a.txt", lines("{} - {}")),
        ("a.json", json.dumps({"RA": ["room air", "right atrium"], **dict(PAIRS[2:])}, indent=1)),
        ("a.json", "{" + lines('"{}": "{}",').rstrip(",\n") + "}"),
        ("a.json", json.dumps(PAIRS)),
        ("a.jsonl", lines('{{"sf": "{}", "lf": "{}"}}')),
    ],
    ids=range(12),
)
def test_lists_as_people_publish_them(tmp_path, caplog, name, content):
    (tmp_path / name).write_text(content)
    (tmp_path / "README.txt").write_text("Licence: free to use")
    assert pairs(tmp_path / name) == pairs(tmp_path) == PAIRS
    assert [each.name for each in read_inventory(tmp_path)["ra"]] == ["room air", "right atrium"]
    assert not caplog.text


def test_a_workbook_with_no_header(tmp_path):
    book = openpyxl.Workbook()
    for pair in PAIRS:
        book.active.append(pair)
    book.save(tmp_path / "a.xlsx")
    assert pairs(tmp_path / "a.xlsx") == PAIRS


@pytest.mark.parametrize("header", ["", "SF,LF,Count,UMLS.CUI\n"])
def test_frequencies_and_cuis(tmp_path, header):
    rows = "RA,room air,95,c0000001\nRA,right atrium,5,\nRA,Room air,0,C0000002\n"
    (tmp_path / "a.csv").write_text(header + rows)
    found = [(row["use"], row.get("kb_id")) for row in read_senses(tmp_path / "a.csv")]
    assert found == [(3, "C0000001"), (1, None), (1, "C0000001")]


def test_a_frequency_that_is_no_number_costs_no_sense(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("abbr,meaning,freq\nRA,room air,n/a\nRA,right atrium,1 200")
    assert [row.get("use") for row in read_senses(tmp_path / "a.csv")] == [None, None]
    assert "row 2: `freq`" in caplog.text and "row 3" not in caplog.text


@pytest.mark.parametrize("header", ["", "abbr,meaning\n"])
@pytest.mark.parametrize("broken", ["MS", "MS,sclerosis, multiple", ",nothing", "MS," + "x" * 400])
def test_a_broken_row_of_someones_list_is_named_and_left_out(tmp_path, caplog, header, broken):
    (tmp_path / "a.csv").write_text(f"{header}RA,room air\n{broken}\nPT,patient\nCP,chest pain\n")
    assert [term for term, _ in pairs(tmp_path / "a.csv")] == ["RA", "PT", "CP"]
    assert ("a.csv, row 3" if header else "a.csv, line 2") in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        "1,Zyxwora on RA\n2,Seen today\n",
        "Zyxwora,Seen today. Well.\n",
        "id,text\nn1,Zyxwora on RA\n",
    ],
)
def test_notes_are_not_taken_for_a_list(tmp_path, content):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match="header") as error:
        read_senses(tmp_path / "a.csv")
    assert "Zyxwora" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "fewest", "n_broken"),
    [
        ("vanderbilt_clinic_notes.txt", 1476, 0),
        ("vanderbilt_discharge_sums.txt", 1351, 0),
        ("ClinicalSenseInventoryII_RefinedMasterFile.txt", 5000, None),
        ("published/sense_distribution_448.txt", 765, 0),
        ("published/wikipedia_abbreviation_database.csv", 2690, None),
        ("published/RetiredRecords_Version1.0.0.csv", 4100, None),
        ("published/imantsm", 4438, 0),
    ],
)
def test_published_lists(corpora, caplog, name, fewest, n_broken):
    rows = read_senses(corpora / "inventories" / name)
    assert len(rows) >= fewest and n_broken in (None, len(caplog.records))
    spacy.blank("en").add_pipe("informed_wsd").add_senses(rows)
    assert len(read_inventory(corpora / "inventories" / name)) > 300
