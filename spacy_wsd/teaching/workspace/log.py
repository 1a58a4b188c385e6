"""The log of events, and the state of every term that follows from it."""

import getpass
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import Any

from spacy_wsd.errors import InputError
from spacy_wsd.teaching.workspace.events import DamageError, Event, EventKind
from spacy_wsd.teaching.workspace.state import TermState
from spacy_wsd.teaching.workspace.store import WorkspaceStore
from spacy_wsd.text.terms import Lexicon
from spacy_wsd.training.sample import Sample

RequestId = str | int | None

AUDITS_ONLY = (
    "This workspace audits a saved pipeline, which stays as it is. To go on from it, choose "
    "“Teach it on these notes” after the audit, or call `start_teaching`."
)

#: The name under which a store says that it was made for an audit: "yes", or "taught" by now.
AUDIT_MARK = "audits only"


@cache
def login_name() -> str:
    """Who is teaching, unless they say otherwise."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # as in a container whose user has no name
        return "unknown"


class Writer:
    """Collects the events of one request. They are written together, or not at all.

    earlier: What this request wrote when it was first sent. If there is any, nothing is written.
    """

    def __init__(self, log: "Log", who: str | None, id: RequestId, is_given: bool) -> None:
        self.events: list[Event] = []
        self.who = who or log.who
        self._id = None if id is None else str(id)
        self.earlier = None if self._id is None else log.by_id.get(self._id)
        self._first_number, self._is_given = len(log.events) + 1, is_given

    def add(self, name: str, kind: EventKind, /, **data: Any) -> None:
        """Add an event of the term that has this name."""
        number = self._first_number + len(self.events)
        id = None if self.events else self._id
        self.events.append(
            Event(number, name, kind, data, self.who, time.time(), id, self._is_given)
        )


class Log:
    """Reads and writes events. Its own writes reach the states just as another process's do.

    states: By term, in the order in which the terms were listed.
    changed: The term of each event and of each new fit, in order, for views that keep up with them.
    audits: The events that drew each audit, and that stopped it, by its number.
    disputed: The terms with a mention on whose sense experts disagree.
    last_taught, last_notes: The latest events that changed what is learnt from, and the notes.
    audits_only: Whether a saved pipeline is audited here, and so nothing may be taught.
    """

    def __init__(self, store: WorkspaceStore, who: str | None = None) -> None:
        self.store = store
        self.audits_only = False
        self.who = who or login_name()
        self.lock = threading.RLock()
        self.events: list[Event] = []
        self.states: dict[str, TermState] = {}
        self.undone: set[int] = set()
        self.by_id: dict[str, Event] = {}
        self.by_term: dict[str, list[Event]] = defaultdict(list)
        self.changed: list[str] = []
        self.audits: dict[int, list[Event]] = {}
        self.disputed: set[str] = set()
        self.last_taught = self.last_notes = 0
        self._runs: dict[str, tuple[str, int]] = {}

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Hold the states and the store still, with all that any process has written."""
        with self.lock, self.store.snapshot():
            self._catch_up()
            yield

    @contextmanager
    def writing(
        self, who: str | None = None, id: RequestId = None, *, is_given: bool = False
    ) -> Iterator[Writer]:
        """Check a request against the latest states, and commit its events.

        id: If a request with this id was written before, nothing is written.
        """
        with self.lock:
            with self.store.transaction():
                self._catch_up()
                writer = Writer(self, who, id, is_given)
                yield writer
                for event in () if writer.earlier else writer.events:
                    self.store.append(event)
            self._catch_up()

    def check_teachable(self) -> None:
        with self.reading():
            if self.audits_only:
                raise InputError(AUDITS_ONLY)

    def state(self, term: str) -> TermState:
        if term not in self.states:
            raise InputError(
                f"{str(term)[:80]!r} is not a term. Choose one of {list(islice(self.states, 50))}, "
                "or add its senses first."
            )
        return self.states[term]

    def lexicon(self) -> Lexicon:
        """A copy of the present terms, senses and cues."""
        return Lexicon(state.term.copy() for state in self.states.values())

    def sample(self) -> Sample:
        """All that is kept of the notes, with no labels."""
        pools = {term: self.store.pool(term) for term in self.states}
        return Sample(self.lexicon(), pools, self.store.notes(), self.store.n_notes())

    def state_before(self, event: Event) -> TermState:
        """The state of an event's term just before it, less what has been undone since."""
        events = (each for each in self.by_term[event.term] if each.number < event.number)
        return TermState.replay(event.term, events, self.undone)

    def actions(self) -> Iterator[Event]:
        """What experts did and have not undone, the latest first."""
        for event in reversed(self.events):
            if not (event.is_given or event.kind == "undo" or event.number in self.undone):
                yield event

    def run_of(self, who: str) -> tuple[str, int]:
        """The term of an expert's latest card, and how many cards in a row were about it."""
        return self._runs.get(who, ("", 0))

    def _catch_up(self) -> None:
        to_replay, terms, last_notes = set(), set(), self.last_notes
        for event in self.store.events_after(len(self.events)):
            if event.number != len(self.events) + 1:
                raise DamageError.of(f"action {len(self.events) + 1:,}")
            if event.kind != "lost":
                if event.term not in self.states:
                    self.states[event.term] = TermState(event.term)
                self.states[event.term].apply(event)
                self._index(event)
                terms.add(event.term)
            self.events.append(event)
            if event.kind == "undo":
                self.undone.add(event.data["target"])
                to_replay.add(event.term)
        for term in to_replay:
            self.states[term] = TermState.replay(term, self.by_term[term], self.undone)
        if to_replay:
            self.last_taught, self._runs = max(s.last_taught for s in self.states.values()), {}
            for event in self.events:
                self._count_run(event)
        for term in terms:
            state = self.states[term]
            self.last_taught = max(self.last_taught, state.last_taught)
            self.last_notes = max(self.last_notes, state.pool_number)
            (self.disputed.add if state.taught.disputed else self.disputed.discard)(term)
        if self.last_notes != last_notes:
            self.audits_only = self.store.get(AUDIT_MARK) == b"yes"

    def _index(self, event: Event) -> None:
        self.by_term[event.term].append(event)
        self.changed.append(event.term)
        if event.id is not None:
            self.by_id[event.id] = event
        if event.kind in ("draw", "stop"):
            self.audits.setdefault(event.data["audit"], []).append(event)
        self._count_run(event)

    def _count_run(self, event: Event) -> None:
        if event.kind in ("answer", "skip") and not (event.is_given or event.number in self.undone):
            term, n = self.run_of(event.who)
            self._runs[event.who] = event.term, n + 1 if term == event.term else 1
