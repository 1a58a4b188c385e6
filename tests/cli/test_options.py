"""An empty name, as an unset variable gives, never stands for the working folder."""

import pytest


@pytest.fixture(autouse=True)
def folder_with_a_note(tmp_path, monkeypatch):
    (tmp_path / "note.txt").write_text("Started peritoneal dialysis (PD). PD went well.")
    monkeypatch.chdir(tmp_path)


def test_empty_names_mean_no_notes_and_no_cues(spacy_wsd_command, demo):
    senses = demo / "senses.csv"
    assert "Notes: 0." in spacy_wsd_command(
        "train", "", "--senses", senses, "--cues", "", "-o", "m"
    )


def test_an_empty_name_means_no_inventory(spacy_wsd_command):
    printed = spacy_wsd_command("discover", "note.txt", "--inventory", "", "-o", "senses.csv")
    assert "peritoneal dialysis" in printed


def test_notes_that_are_needed_must_have_a_name(spacy_wsd_command, capsys):
    with pytest.raises(SystemExit):
        spacy_wsd_command("evaluate", "model", "")
    assert "the name is empty" in capsys.readouterr().err
