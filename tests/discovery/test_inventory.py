import pytest

from spacy_wsd import InputError
from spacy_wsd.discovery import discover, read_inventory

NOTES = ["PT 14.2, INR 1.3.", "PT and OT to see."]
VANDERBILT = (
    "abbreviation\tsense\tvariation\tCUI\tfrequency\n"
    "pt\tphysical therapy\tPT_2|pt._1\tc0949766\t0.6\n"
    "pt\tprothrombin time\tPT_2\tc0033707\t0.4\n"
)
MINNESOTA = (
    "SF|LF|MetaMap CUI|CSI|Ratio in CSI|UMLS CUI\n"
    "PT|PHYSICAL THERAPY;Therapy, Physical;physical therapies;physical therapy|C0949766|1|0.6|\n"
    "PT|PT - Prothrombin time;Protime;prothrombin time||1|0.4|C0033707\n"
    "PT|PT;Pt;PRT||||C0032729\n"
)
TABLE = "term,sense,kb_id\npt,physical therapy,C0949766\npt,prothrombin time,C0033707\n"


def rows_with(tmp_path, content, notes=NOTES, name="inventory.txt"):
    (tmp_path / name).write_text(content, "utf-8")
    return discover(lambda: notes, read_inventory(tmp_path / name)).rows()


@pytest.mark.parametrize("content", [VANDERBILT, MINNESOTA, TABLE])
@pytest.mark.parametrize("title", ["", "\ufeffOur abbreviations\n\n"])
def test_each_kind_gives_the_notes_spelling_and_the_cuis(tmp_path, content, title):
    rows = rows_with(tmp_path, title + content)
    assert {(row["term"], row["sense"], row["kb_id"]) for row in rows if row["kb_id"]} == {
        ("PT", "physical therapy", "C0949766"),
        ("PT", "prothrombin time", "C0033707"),
    }


def test_cues_and_variants_of_a_senses_table_are_kept(tmp_path):
    table = "term,sense,variants,cues\nRA,room air,rm air,sats;oxygen\n"
    row = rows_with(tmp_path, table, ["98% on RA.", "97% RA", "95% on rm air"])[0]
    assert "rm air" in row["variants"]
    assert (row["sense"], row["cues"], row["mentions"]) == ("room air", ["sats", "oxygen"], 3)


def test_an_ordinary_word_is_one_term_in_any_case(tmp_path):
    notes = ["A cold day.", "Has a cold.", "Cold hands.", "Severe COLD, on oxygen."]
    rows = rows_with(tmp_path, "term,sense\ncold,common cold\ncold,low temperature\n", notes)
    assert {(row["term"].lower(), row["mentions"]) for row in rows} == {("cold", 4)}


def test_a_rare_sense_that_the_glossary_lacks_is_only_named(tmp_path):
    rows = rows_with(tmp_path, VANDERBILT + "pt\tpink toe\tPT_1\t\t0.01\n")
    assert rows[0]["other_senses"] == ["pink toe"]
    assert "pink toe" not in [row["sense"] for row in rows]


def test_a_lists_loose_match_lends_neither_its_name_nor_its_code(tmp_path):
    rows = rows_with(tmp_path, VANDERBILT + "lt\tlight\tLT_1\tc0023693\t1\n", ["Intact to LT."])
    assert {row["sense"]: row["kb_id"] for row in rows}["light touch"] == ""


def test_the_names_of_ones_own_table_are_kept(tmp_path):
    rows = rows_with(tmp_path, "term,sense\nPT,prothrombin\n")
    (row,) = (row for row in rows if row["sense"].startswith("prothrombin"))
    assert (row["sense"], row["new"]) == ("prothrombin", False)


def test_definition_joins_the_inventorys_sense(tmp_path):
    rows = rows_with(tmp_path, VANDERBILT, ["Prothrombin times (PT) were long."])
    assert (rows[0]["sense"], rows[0]["kb_id"]) == ("prothrombin time", "C0033707")
    assert rows[0]["evidence"] == "definitions"


def test_discovery_leaves_the_inventory_as_it_was(tmp_path):
    (tmp_path / "inventory.tsv").write_text(VANDERBILT)
    inventory = read_inventory(tmp_path / "inventory.tsv")
    discover(lambda: ["Prothrombin times (PT) were long."], inventory)
    assert inventory == read_inventory(tmp_path / "inventory.tsv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text\n1,PT to see\n", "no column named `term`"),
        ("", "no column named `term`"),
        ("term,sense\n", "lists no sense"),
    ],
)
def test_bad_inventory_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        rows_with(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (VANDERBILT + "ra\t\tRA_1\t\t1\n", "row 4: `sense` is missing"),
        (VANDERBILT + "ra\troom air\tRA_1\t\tmost\n", "row 4: `frequency` must be a number"),
        (TABLE + "ra,\n", "row 4: `sense` is missing"),
    ],
)
def test_a_broken_row_is_named_and_stops_no_other(tmp_path, caplog, content, message):
    assert sum(bool(row["kb_id"]) for row in rows_with(tmp_path, content)) == 2
    assert message in caplog.text


def test_missing_inventory_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_inventory(tmp_path / "nothing.csv")


@pytest.mark.parametrize(
    "name", ["vanderbilt_discharge_sums.txt", "ClinicalSenseInventoryII_RefinedMasterFile.txt"]
)
def test_published_inventory(corpora, name):
    senses = read_inventory(corpora / "inventories" / name)["cva"]
    assert (senses[0].kb_id, senses[1].name) == ("C0038454", "costovertebral angle")
