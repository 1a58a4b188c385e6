"""The workspace: one SQLite file that holds all that is needed to resume."""

import json
import os
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from spacy_wsd.errors import InputError
from spacy_wsd.formats.atomic import atomic_path
from spacy_wsd.teaching.questions import context_from_dict, context_to_dict
from spacy_wsd.teaching.workspace.events import DamageError, Event, EventKind
from spacy_wsd.teaching.workspace.store import FitSummary
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.terms import Term
from spacy_wsd.training.background import Background
from spacy_wsd.training.sample import Pool, Sample, SampledNote

#: Format 2 has more kinds of event. A file of format 1 becomes one when an event is added.
FORMAT_VERSION = 2

_APPLICATION_ID = b"sWSD"
_PIECE_SIZE = 1 << 22
_PATIENCE = 120  # seconds to wait for another process's write
_HEAD = TypeAdapter(tuple[str, EventKind, str, Annotated[float, Field(ge=0, lt=1e10)]])
_SUMMARY = TypeAdapter(FitSummary)
_FOREIGN = (
    "{} is not a workspace, or its index is damaged. Give a file that `teach` made, restore it "
    "from a copy, or rescue its answers with `spacy-wsd export`."
)
_SCHEMA = f"""
PRAGMA page_size = 4096;
PRAGMA application_id = {int.from_bytes(_APPLICATION_ID, "big")};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE events (number INTEGER PRIMARY KEY, term TEXT, kind TEXT, data TEXT, who TEXT,
                     at REAL, id TEXT UNIQUE, is_given INTEGER);
CREATE TABLE blobs (name TEXT, piece INTEGER, data BLOB, PRIMARY KEY (name, piece));
CREATE TABLE summaries (term TEXT PRIMARY KEY, figures TEXT);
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
        self.is_writable = os.access(path, os.W_OK)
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
            raise DamageError(_FOREIGN.format(path))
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
        self._db, self.is_writable = copy, False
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
                row = term, json.dumps(summary)
                self._run("REPLACE INTO summaries (term, figures) VALUES (?, ?)", *row)
            self._run("COMMIT")
            self._summaries.clear()
            self._has_written = True
        finally:
            if self._db.in_transaction:
                self._run("ROLLBACK")

    def events_after(self, number: int, limit: int = -1) -> list[Event]:
        events = []
        with self.decoding("its log of actions"):
            rows = self._run(
                "SELECT * FROM events WHERE number > ? ORDER BY number LIMIT ?", number, limit
            )
        for n, term, kind, data, who, at, id, is_given in rows:
            with self.decoding(f"action {n:,}"):
                term, kind, who, at = _HEAD.validate_python((term, kind, who, at))
                details = _decode(json.loads(data))
                events.append(Event(n, term, kind, details, who, at, id, bool(is_given)))
        if any(event.kind == "notes" for event in events):
            self._background = None
        return events

    def append(self, event: Event) -> None:
        data = json.dumps(event.data, default=_encode)
        row = event.number, event.term, event.kind, data, event.who, event.at, event.id
        self._run("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row, event.is_given)
        if self._run("PRAGMA user_version") != [(FORMAT_VERSION,)]:
            self._run(f"PRAGMA user_version = {FORMAT_VERSION}")

    def pool(self, term: str) -> Pool:
        with self.decoding(f"the pool of {term!r}"):
            if not (pool := self._get_json(f"pool {term}")):
                return Pool()
            contexts = list(map(context_from_dict, pool["contexts"]))
            return Pool(contexts, {}, pool["n_mentions"], Counter(pool["spellings"]))

    def notes(self) -> list[SampledNote]:
        with self.decoding("its sample of the notes"):
            return [SampledNote(*note) for note in self._get_json("notes")]

    def n_notes(self) -> int:
        with self.decoding("its count of the notes"):
            return int(self._get_json("n_notes"))

    def background(self) -> Background | None:
        with self.decoding("its word vectors"):
            if self._background is None and (data := self.get("background")):
                self._background = Background.from_bytes(data)
        return self._background

    def put_sample(self, sample: Sample, background: Background | None) -> None:
        for term, pool in sample.pools.items():
            if not (pool.contexts or pool.n_mentions):  # most of a glossary
                continue
            parts = {"n_mentions": pool.n_mentions, "spellings": pool.spellings}
            self._put_json(f"pool {term}", parts | {"contexts": pool.contexts})
        self._put_json("notes", sample.notes)
        self._put_json("n_notes", sample.n_notes)
        self.put("background", background.to_bytes() if background else b"")

    def summary(self, term: str) -> FitSummary | None:
        if term in self._summaries:
            return self._summaries[term]
        with suppress(DamageError), self.decoding("a summary"):  # it can be made again
            for (figures,) in self._run("SELECT figures FROM summaries WHERE term = ?", term):
                return _SUMMARY.validate_json(figures)
        return None

    def put_summary(self, term: str, summary: FitSummary) -> None:
        self._summaries[term] = summary

    def get(self, name: str) -> bytes:
        """The bytes that were put under a name, or none."""
        with self.decoding(f"its {name}"):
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

    @contextmanager
    def decoding(self, part: str) -> Iterator[None]:
        """Name the part whose bytes make no sense. A decoder may raise anything on those."""
        try:
            yield
        except Exception as error:
            if type(error) is InputError or isinstance(error, MemoryError):
                raise
            raise DamageError.of(part, self.path) from None

    def _get_json(self, name: str) -> Any:
        data = self.get(name)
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
            if getattr(error, "sqlite_errorname", None) == "SQLITE_ERROR":  # a table is unknown
                raise DamageError(_FOREIGN.format(self.path)) from None
            raise InputError(
                f"{self.path}: {error}. Check that it is a file that you may write to, that the "
                "disk has room, and that no other program holds it. Earlier answers are safe."
            ) from None
        except (sqlite3.DatabaseError, UnicodeDecodeError):
            raise DamageError(_FOREIGN.format(self.path)) from None


def _connect(place: Path | str) -> sqlite3.Connection:
    # A plain path, since SQLite takes no `file:` address of a Windows network share.
    db = sqlite3.connect(place, _PATIENCE, isolation_level=None, check_same_thread=False)
    db.text_factory = bytes.decode  # SQLite's own error would quote the text
    return db


def _encode(value: Context | Term) -> dict[str, Any]:
    return context_to_dict(value) if isinstance(value, Context) else value.to_dict()


def _decode(data: dict[str, Any]) -> dict[str, Any]:
    if "context" in data:
        data["context"] = context_from_dict(data["context"])
    if "term" in data:
        data["term"] = Term.from_dict(data["term"])
    for key in data.keys() & {"drawn", "lines"}:
        data[key] = list(map(_decode, data[key]))
    return data
