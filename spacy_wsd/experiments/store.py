"""The outcomes of runs, kept in one SQLite file so that an experiment can resume."""

import hashlib
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
import srsly
from numpy.typing import NDArray

from spacy_wsd.errors import InputError
from spacy_wsd.model.methods import Method
from spacy_wsd.text.records import Status

#: Raise this when the file's layout, or the meaning of a stored outcome, changes.
FORMAT_VERSION = 1
STATUSES: tuple[Status, ...] = get_args(Status)

_METHOD_CODE = ("text", "model", "prediction", "glossary", "training", "teaching/asking")


class Outcome(NamedTuple):
    """What a model made of some test mentions, after 0, 1, 2, ... answers. It holds no text.

    truth (n_mentions,): The index of the true sense.
    is_bracketed (n_mentions,): Whether the mention stands alone in brackets, as `(X)`.
    predicted, confidence, status (n_steps, n_mentions): The top sense, its probability, and the
        index of the status in `STATUSES`.
    """

    truth: NDArray[np.int16]
    is_bracketed: NDArray[np.bool_]
    predicted: NDArray[np.int16]
    confidence: NDArray[np.float16]
    status: NDArray[np.int8]

    @classmethod
    def join(cls, outcomes: Sequence["Outcome"]) -> "Outcome":
        """Pool the mentions of several folds or terms."""
        return cls(*(np.concatenate(parts, axis=-1) for parts in zip(*outcomes, strict=True)))

    def where(self, is_kept: NDArray[np.bool_]) -> "Outcome":
        """Some of the mentions."""
        return Outcome._make(part[..., is_kept] for part in self)


class Store:
    """Outcomes by key, fold and term. A key is a hash of all else that an outcome depends on."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def done(self, key: str) -> set[tuple[int, str]]:
        """The folds and terms that have been run."""
        return set(self._db.execute("SELECT fold, term FROM runs WHERE key = ?", [key]))

    def add(self, fold: int, term: str, outcomes: dict[str, Outcome]) -> None:
        """Keep some outcomes, by their keys."""
        rows = [
            (key, fold, term, zlib.compress(srsly.msgpack_dumps(list(outcome))))
            for key, outcome in outcomes.items()
        ]
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?)", rows)

    def load(self, key: str, folds: Sequence[int], terms: Sequence[str]) -> dict[str, Outcome]:
        """Each term's outcome, pooled over some folds. One with no test mention is left out."""
        rows = self._db.execute("SELECT fold, term, outcome FROM runs WHERE key = ?", [key])
        blobs = {(fold, term): blob for fold, term, blob in rows}
        outcomes = {}
        for term in terms:
            found = [zlib.decompress(blobs[fold, term]) for fold in folds if (fold, term) in blobs]
            if found:
                outcomes[term] = Outcome.join([Outcome(*srsly.msgpack_loads(f)) for f in found])
        return outcomes


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    """Open a folder's `runs.db`, and make both if they are missing."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "runs.db"
    try:
        with closing(sqlite3.connect(path, timeout=60)) as db:
            if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise InputError(
                    f"{path} was written by a newer spacy-wsd. Upgrade, or give another folder."
                )
            db.executescript(
                f"PRAGMA user_version = {FORMAT_VERSION}; CREATE TABLE IF NOT EXISTS runs "
                "(key, fold, term, outcome, PRIMARY KEY (key, fold, term))"
            )
            yield Store(db)
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} cannot be used ({error}). Give another folder.") from None


def make_key(*parts: object) -> str:
    """The key of the outcomes that depend on these values."""
    text = repr((FORMAT_VERSION, version("spacy-wsd"), parts))
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def identify(method: Method) -> object:
    """What a method's results depend on: its constants, and the code that learns."""
    return repr(method), _code_digest()


@cache
def _code_digest() -> str:
    """It depends on what the files hold, and not on their names or places."""
    package = Path(__file__).parents[1]
    files = (file for name in _METHOD_CODE for file in (package / name).rglob("*.p[ys]*"))
    contents = sorted(file.read_bytes() for file in files if file.suffix in (".py", ".psv"))
    return hashlib.sha256(b"".join(contents)).hexdigest()
