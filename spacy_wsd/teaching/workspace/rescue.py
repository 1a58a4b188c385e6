"""Reading the answers of a workspace, whatever else in it is damaged."""

import shutil
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy_wsd.errors import InputError
from spacy_wsd.teaching.workspace.events import DamageError, Event
from spacy_wsd.teaching.workspace.file import Workspace
from spacy_wsd.teaching.workspace.log import Log
from spacy_wsd.teaching.workspace.state import TermState
from spacy_wsd.teaching.workspace.store import MemoryStore

_PAGE_SIZE = 4096
_PAGE_COUNT = slice(28, 32)  # in SQLite's header
#: With no last event to go by, the log has ended where this many in a row cannot be read.
_LONGEST_GAP = 10_000


def read_log(path: Path) -> tuple[Log, int]:
    """A workspace's log alone, in memory.

    RETURNS (tuple[Log, int]): The log, and how many damaged events at least were passed over.
    """
    try:
        with closing(Workspace.open(path)) as workspace, workspace.snapshot():
            return _log_of(workspace.events_after(0)), 0
    except DamageError:
        events, n_lost = _salvage(path)
        if not events:
            raise
    return _log_of(events), n_lost


def _log_of(events: list[Event]) -> Log:
    log = Log(store := MemoryStore())
    for event in events:
        store.append(event)
    with log.reading():
        return log


def _salvage(path: Path) -> tuple[list[Event], int]:
    """Read a private copy, with a sound first page: that one is the same in every workspace."""
    with TemporaryDirectory() as folder:
        copy, empty = Path(folder, "copy.db"), Path(folder, "empty.db")
        with Workspace.creating(empty):
            pass
        first_page = bytearray(empty.read_bytes()[:_PAGE_SIZE])
        first_page[_PAGE_COUNT] = bytes(4)  # so that the file's own length counts
        shutil.copyfile(path, copy)
        with copy.open("r+b") as file:
            file.write(first_page)
        try:
            with closing(Workspace(copy)) as workspace:
                read = list(_each_event(workspace))
        except InputError:
            return [], 0
    found = {number: event for number, event in enumerate(read, 1) if event}
    last = max(found, default=0)
    events = [
        found.get(n) or Event(n, "", "lost", {}, "", 0, None, True) for n in range(1, last + 1)
    ]
    return events, last - len(found) + (len(read) > last)


def _each_event(workspace: Workspace) -> Iterator[Event | None]:
    """Yield each event, and None in the place of one that cannot be read or taken in."""
    number = last_sound = 0
    while number - last_sound < _LONGEST_GAP:
        number, sound = number + 1, None
        with suppress(DamageError):
            if not (found := workspace.events_after(number - 1, limit=1)):
                return
            if found[0].number == number:
                TermState(found[0].term).apply(found[0])
                sound, last_sound = found[0], number
        yield sound
