"""Keep a run's results as they come, so that a stopped run can resume."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from spacy_wsd.batch.jobs import Result
from spacy_wsd.errors import InputError
from spacy_wsd.formats.chunks import Chunk

FORMAT_VERSION = 2


def fingerprint(files: Iterable[Path], *settings: object) -> str:
    """A digest that changes with the settings, and when a file is moved, added or written to."""
    digest = hashlib.sha256(ascii((FORMAT_VERSION, *settings)).encode())
    for path in files:
        try:
            status = path.stat()
        except OSError:  # the reader reports it
            continue
        digest.update(ascii((str(path.absolute()), status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()


def checkpoint_path(output: Path) -> Path:
    """Where the results for an output are kept until it is complete."""
    output = output.resolve()
    return output.with_name(f"{output.name}.unfinished")


class Checkpoint:
    """The results of a run's first batches. SQLite makes each whole, and locks out other runs.

    was_stale (bool): Whether results were dropped because they were another run's.
    """

    def __init__(self, db: sqlite3.Connection, run: str) -> None:
        self._db = db
        db.execute("CREATE TABLE IF NOT EXISTS results (run TEXT, result TEXT)")
        db.execute("CREATE TABLE IF NOT EXISTS chunks (run TEXT, label TEXT, data BLOB)")
        self._run = run
        self.was_stale = db.execute("DELETE FROM results WHERE run != ?", [run]).rowcount > 0
        db.execute("DELETE FROM chunks WHERE run != ?", [run])

    def __iter__(self) -> Iterator[Result]:
        """Yield the result of each batch, without its chunks."""
        for (result,) in self._db.execute("SELECT result FROM results ORDER BY rowid"):
            yield Result._make([*json.loads(result), []])

    def chunks(self) -> Iterator[Chunk]:
        """Yield the chunks of all batches."""
        for label, data in self._db.execute("SELECT label, data FROM chunks ORDER BY rowid"):
            columns, file = json.loads(label)
            yield Chunk(columns, data, file)

    def add(self, result: Result) -> None:
        """Keep the result of the next batch."""
        chunks = [(self._run, json.dumps([c.columns, c.file]), c.data) for c in result.chunks]
        counts = json.dumps(result[:-1])
        with self._db:
            self._db.execute("BEGIN")
            self._db.execute("INSERT INTO results VALUES (?, ?)", [self._run, counts])
            self._db.executemany("INSERT INTO chunks VALUES (?, ?, ?)", chunks)


@contextmanager
def open_checkpoint(output: Path, run: str) -> Iterator[Checkpoint]:
    """Hold an output's checkpoint, and remove it afterwards unless an error is raised.

    output (Path): The file that the run will write.
    run (str): The run's fingerprint. Results that were kept under another are dropped.
    """
    path = checkpoint_path(output)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.touch(0o600)
    try:
        with closing(sqlite3.connect(path, timeout=0.2, isolation_level=None)) as db:
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            try:
                version = db.execute("PRAGMA user_version").fetchone()[0]
            except sqlite3.OperationalError:  # only a lock keeps an open file from being read
                raise InputError(
                    f"Another run is writing {output}. Wait for it, or choose another output."
                ) from None
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{path} is from a newer spacy-wsd. Upgrade to resume that run, or delete "
                    "the file to start again."
                )
            db.execute("PRAGMA page_size = 65536")
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield Checkpoint(db, run)
    except sqlite3.OperationalError as error:
        raise InputError(f"{path}: {error}. Put that right, and run again to resume.") from None
    except sqlite3.DatabaseError:
        raise InputError(f"{path} is damaged. Delete it to start the run again.") from None
    path.unlink(missing_ok=True)
