"""Where a learner keeps its log, its pools and its word vectors."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple, Protocol

from spacy_wsd.teaching.workspace.events import Event
from spacy_wsd.teaching.workspace.state import Revision
from spacy_wsd.training.background import Background
from spacy_wsd.training.sample import Pool, Sample, SampledNote


class FitSummary(NamedTuple):
    """What one fit of a term came to. It spares a refit when a term is only looked at.

    doubt: The share of the pool that the model itself expects to get wrong.
    change: The share of the pool whose sense the last few answers changed. None before those.
    n_open: How many mentions were left to ask about, copies counted once.
    n_handled: How many had been answered or skipped by then.
    """

    revision: Revision
    doubt: float
    change: float | None
    n_open: int
    n_handled: int


class WorkspaceStore(Protocol):
    """Memory, or a workspace file."""

    is_writable: bool

    def transaction(self) -> AbstractContextManager:
        """Keep other writers out. What is written inside is kept whole, or not at all."""

    def snapshot(self) -> AbstractContextManager:
        """Read in one transaction, which no other process's write can split."""

    def events_after(self, number: int) -> Sequence[Event]: ...

    def append(self, event: Event) -> None: ...

    def pool(self, term: str) -> Pool: ...

    def notes(self) -> list[SampledNote]: ...

    def n_notes(self) -> int: ...

    def background(self) -> Background | None: ...

    def put_sample(self, sample: Sample, background: Background | None) -> None: ...

    def summary(self, term: str) -> FitSummary | None: ...

    def put_summary(self, term: str, summary: FitSummary) -> None: ...

    def get(self, name: str) -> bytes:
        """The bytes that were put under a name, or none."""

    def put(self, name: str, data: bytes) -> None: ...

    def close(self) -> None: ...


class MemoryStore:
    """A store that lasts as long as its learner."""

    def __init__(self) -> None:
        self._summaries: dict[str, FitSummary] = {}
        self.is_writable = True
        self._blobs: dict[str, bytes] = {}
        self._events: list[Event] = []
        self._pools: dict[str, Pool] = {}
        self._notes: list[SampledNote] = []
        self._n_notes = 0
        self._background: Background | None = None

    def transaction(self) -> AbstractContextManager:
        return nullcontext()

    def snapshot(self) -> AbstractContextManager:
        return nullcontext()

    def events_after(self, number: int) -> Sequence[Event]:
        return self._events[number:]

    def append(self, event: Event) -> None:
        self._events.append(event)

    def pool(self, term: str) -> Pool:
        return self._pools.get(term) or Pool()

    def notes(self) -> list[SampledNote]:
        return self._notes

    def n_notes(self) -> int:
        return self._n_notes

    def background(self) -> Background | None:
        return self._background

    def put_sample(self, sample: Sample, background: Background | None) -> None:
        self._pools, self._notes, self._n_notes = sample.pools, sample.notes, sample.n_notes
        self._background = background

    def summary(self, term: str) -> FitSummary | None:
        return self._summaries.get(term)

    def put_summary(self, term: str, summary: FitSummary) -> None:
        self._summaries[term] = summary

    def get(self, name: str) -> bytes:
        return self._blobs.get(name, b"")

    def put(self, name: str, data: bytes) -> None:
        self._blobs[name] = data

    def close(self) -> None:
        """There is nothing to let go of."""
