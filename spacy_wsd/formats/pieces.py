"""Join a note that a database has cut over several rows, each with a line number."""

import sqlite3
from collections.abc import Iterable
from itertools import pairwise

from spacy_wsd.errors import InputError
from spacy_wsd.text.records import MAX_NOTE_LENGTH


def join_pieces(pieces: Iterable[tuple[int, str]], where: str) -> str:
    """A note's text from its line numbers and texts, in any order. Nothing is put between them."""
    ordered = sorted(set(pieces))
    for (before, _), (line, _) in pairwise([(min(ordered[0][0] - 1, 0), ""), *ordered]):
        if line == before:
            raise InputError(
                f"{where}: the note has two different rows for line {line}. If they are versions "
                "of it, name the column that tells them apart with --id-column."
            )
        if line > before + 1:
            raise InputError(f"{where}: line {before + 1} of the note is missing. Export it again.")
    return "".join(text for _, text in ordered)


class Pieces:
    """The pieces of all notes, which may lie anywhere in any file.

    SQLite holds them in a file that has no name, and that goes when the process does.

    rows (Iterable[tuple[str, int, str]]): Each piece's note id, line number and text.
    """

    def __init__(self, rows: Iterable[tuple[str, int, str]]) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        try:
            self._db.executescript(
                "PRAGMA journal_mode = OFF; CREATE TABLE pieces (id, line, text);"
                "CREATE TABLE taken (id PRIMARY KEY); CREATE INDEX by_id ON pieces (id);"
            )
            self._db.executemany("INSERT INTO pieces VALUES (?, ?, ?)", rows)
        except sqlite3.OperationalError as error:
            raise InputError(
                f"The notes' lines cannot be sorted in the temporary folder ({error}). Set TMPDIR "
                "to a folder that has room for the notes."
            ) from None

    def take(self, note_id: str) -> list[tuple[int, str]]:
        """A note's pieces the first time that they are asked for, and then none."""
        if not self._db.execute("INSERT OR IGNORE INTO taken VALUES (?)", [note_id]).rowcount:
            return []
        query = "SELECT DISTINCT line, text FROM pieces WHERE id = ? ORDER BY line"
        pieces, size = [], 0
        for line, text in self._db.execute(query, [note_id]):
            pieces.append((line, text))
            if (size := size + len(text)) > MAX_NOTE_LENGTH:  # enough for it to be refused
                break
        return pieces

    def close(self) -> None:
        self._db.close()
