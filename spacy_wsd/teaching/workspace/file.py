"""The workspace: one SQLite file that holds all that is needed to resume."""

import json
import os
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from spacy_wsd.errors import InputError
from spacy_wsd.formats.atomic import atomic_path
from spacy_wsd.teaching.questions import context_from_dict, context_to_dict
from spacy_wsd.teaching.workspace.events import Event
from spacy_wsd.teaching.workspace.store import FitSummary
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.terms import Term
from spacy_wsd.training.background import Background
from spacy_wsd.training.sample import Pool, Sample, SampledNote

FORMAT_VERSION = 1

_APPLICATION_ID = b"sWSD"
_PIECE_SIZE = 1 << 22
_PATIENCE = 120  # seconds to wait for another process's write
_SCHEMA = f"""
PRAGMA application_id = {int.from_bytes(_APPLICATION_ID, "big")};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE events (number INTEGER PRIMARY KEY, term TEXT, kind TEXT, data TEXT, who TEXT,
                     at REAL, id TEXT UNIQUE, is_given INTEGER);
CREATE TABLE blobs (name TEXT, piece INTEGER, data BLOB, PRIMARY KEY (name, piece));
CREATE TABLE summaries (term TEXT PRIMARY KEY, figures TEXT, predicted BLOB);
"""


def is_workspace(path: Path) -> bool:
    """Whether a file's header is that of a workspace, of whatever version."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(72)
    return header.startswith(b"SQLite format 3") and header[68:] == _APPLICATION_ID


def check_new(path: Path) -> None:
    """Refuse a path at which a new workspace would replace something."""
    if os.path.lexists(path):
        fix = "Resume it with `ActiveLearner.open`, or give" if is_workspace(path) else "Give"
        raise InputError(f"{path} exists already. {fix} another name.")


class Workspace:
    """A store in a file. Its callers take turns, under the log's lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._background: Background | None = None
        self._summaries: dict[str, FitSummary] = {}  # those that wait for a write to go with
        self._has_written = False
        with self._reporting():
            self._db = _connect(path.resolve())
            # The rollback journal keeps the workspace one file. EXTRA makes it outlast a power cut.
            self._db.execute("PRAGMA synchronous = EXTRA")

    @classmethod
    def open(cls, path: Path) -> "Workspace":
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the name, or start it from notes.")
        workspace = cls(path)
        [(application, version)] = workspace._run(
            "SELECT * FROM pragma_application_id, pragma_user_version"
        )
        if application != int.from_bytes(_APPLICATION_ID, "big"):
            workspace.close()
            raise InputError(f"{path} is not a workspace. Give a file that `teach` made.")
        if version > FORMAT_VERSION:
            workspace.close()
            raise InputError(
                f"{path} is a workspace of format {version}, and this release of spacy-wsd reads "
                f"formats up to {FORMAT_VERSION}. Upgrade spacy-wsd."
            )
        return workspace

    @classmethod
    @contextmanager
    def creating(cls, path: Path) -> Iterator["Workspace"]:
        """Yield an empty workspace that only its owner can read. It appears once it is filled."""
        with atomic_path(path, private=True) as place, closing(cls(place)) as draft:
            draft.path = path  # for messages
            with draft._reporting():
                draft._db.executescript(_SCHEMA)
            yield draft
            check_new(path)

    def detach(self) -> None:
        """Go on with a copy in memory that cannot be written to. It holds nobody else up."""
        copy = _connect(":memory:")
        with self._reporting(), closing(self._db), self.snapshot():
            self._db.backup(copy)
        self._db = copy
        self._run("PRAGMA query_only = ON")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        with self._reporting():
            is_outermost = not self._db.in_transaction
        if is_outermost:
            self._run("BEGIN")
        try:
            yield
        finally:
            if is_outermost and self._db.in_transaction:
                self._run("ROLLBACK")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._run("BEGIN IMMEDIATE")
        try:
            yield
            for term, summary in self._summaries.items():
                row = term, json.dumps(summary[:-1]), summary.predicted
                self._run("REPLACE INTO summaries VALUES (?, ?, ?)", *row)
            self._run("COMMIT")
            self._summaries.clear()
            self._has_written = True
        finally:
            if self._db.in_transaction:
                self._run("ROLLBACK")

    def events_after(self, number: int) -> Sequence[Event]:
        rows = self._run("SELECT * FROM events WHERE number > ? ORDER BY number", number)
        with self._reporting():
            events = [
                Event(n, term, kind, _decode(json.loads(data)), who, at, id, bool(is_given))
                for n, term, kind, data, who, at, id, is_given in rows
            ]
        if any(event.kind == "notes" for event in events):
            self._background = None
        return events

    def append(self, event: Event) -> None:
        data = json.dumps(event.data, default=_encode)
        row = event.number, event.term, event.kind, data, event.who, event.at, event.id
        self._run("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row, event.is_given)

    def pool(self, term: str) -> Pool:
        if not (pool := self._get_json(f"pool {term}")):
            return Pool()
        contexts = list(map(context_from_dict, pool["contexts"]))
        return Pool(contexts, {}, pool["n_mentions"], Counter(pool["spellings"]))

    def notes(self) -> list[SampledNote]:
        return [SampledNote(*note) for note in self._get_json("notes")]

    def n_notes(self) -> int:
        return self._get_json("n_notes")

    def background(self) -> Background | None:
        if self._background is None and (data := self.get("background")):
            self._background = Background.from_bytes(data)
        return self._background

    def put_sample(self, sample: Sample, background: Background | None) -> None:
        for term, pool in sample.pools.items():
            parts = {"n_mentions": pool.n_mentions, "spellings": pool.spellings}
            self._put_json(f"pool {term}", parts | {"contexts": pool.contexts})
        self._put_json("notes", sample.notes)
        self._put_json("n_notes", sample.n_notes)
        self.put("background", background.to_bytes() if background else b"")

    def summary(self, term: str) -> FitSummary | None:
        if term in self._summaries:
            return self._summaries[term]
        for figures, predicted in self._run(
            "SELECT figures, predicted FROM summaries WHERE term = ?", term
        ):
            revision, *others = json.loads(figures)
            return FitSummary._make([tuple(revision), *others, predicted])
        return None

    def put_summary(self, term: str, summary: FitSummary) -> None:
        self._summaries[term] = summary

    def get(self, name: str) -> bytes:
        """The bytes that were put under a name, or none."""
        rows = self._run("SELECT data FROM blobs WHERE name = ? ORDER BY piece", name)
        return b"".join(data for (data,) in rows)

    def put(self, name: str, data: bytes) -> None:
        """Keep bytes under a name. They go in pieces, since SQLite limits the size of a value."""
        self._run("DELETE FROM blobs WHERE name = ?", name)
        for at in range(0, len(data), _PIECE_SIZE):
            self._run("INSERT INTO blobs VALUES (?, ?, ?)", name, at, data[at : at + _PIECE_SIZE])

    def close(self) -> None:
        """Let go of the file. One that was only read is left as it was."""
        if self._has_written and self._summaries:
            with suppress(InputError), self.transaction():  # they only spare a refit
                pass
        self._db.close()

    def _get_json(self, name: str) -> Any:
        data = self.get(name)
        with self._reporting():
            return json.loads(zlib.decompress(data)) if data else None

    def _put_json(self, name: str, value: Any) -> None:
        self.put(name, zlib.compress(json.dumps(value, default=_encode).encode(), 1))

    def _run(self, statement: str, *values: Any) -> list[Any]:
        with self._reporting():
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError as error:
            raise InputError(f"{self.path}: {error}") from None
        except sqlite3.OperationalError as error:
            raise InputError(
                f"{self.path}: {error}. Check that it is a file that you may write to, that the "
                "disk has room, and that no other program holds it. Earlier answers are safe."
            ) from None
        except (sqlite3.DatabaseError, zlib.error, json.JSONDecodeError):
            raise InputError(
                f"{self.path} is not a workspace, or is damaged. Give a file that `teach` made, or "
                "restore it from a copy."
            ) from None


def _connect(place: Path | str) -> sqlite3.Connection:
    # A plain path, since SQLite takes no `file:` address of a Windows network share.
    return sqlite3.connect(place, _PATIENCE, isolation_level=None, check_same_thread=False)


def _encode(value: Context | Term) -> dict[str, Any]:
    return context_to_dict(value) if isinstance(value, Context) else value.to_dict()


def _decode(data: dict[str, Any]) -> dict[str, Any]:
    if "context" in data:
        data["context"] = context_from_dict(data["context"])
    if "term" in data:
        data["term"] = Term.from_dict(data["term"])
    if "drawn" in data:
        data["drawn"] = list(map(_decode, data["drawn"]))
    return data
