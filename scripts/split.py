"""Split notes into train.jsonl and test.jsonl, with each patient, or each text, on one side."""

import sys
from pathlib import Path

import typer

from spacy_wsd import InputError, read_notes
from spacy_wsd.formats.output import check_apart, write_jsonl
from spacy_wsd.text.records import Record
from spacy_wsd.training.sample import stable_hash


def main(notes: Path, folder: Path, test_percent: int = 20) -> None:
    """Split NOTES into FOLDER. The same notes always give the same split."""

    def side(record: Record) -> str:
        is_test = stable_hash("split", record.get("patient", record["text"])) % 100 < test_percent
        return "test" if is_test else "train"

    for name in ("train", "test"):
        check_apart(folder / f"{name}.jsonl", [notes])
    for name in ("train", "test"):
        write_jsonl(folder / f"{name}.jsonl", (r for r in read_notes(notes) if side(r) == name))
        print(f"Wrote {folder / name}.jsonl")


if __name__ == "__main__":
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(main)
    try:
        app()
    except InputError as error:
        sys.exit(f"Error: {error}")
