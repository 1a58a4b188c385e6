"""What an expert did. All that is known of a term follows from its events, in order."""

from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal[
    "listing",  # term: a Term whose senses, cues and variants are added
    "notes",  # n_mentions: the pool and the word vectors were replaced
    "answer",  # context, sense, highlights, patterns
    "skip",  # context
    "add_sense",  # sense, kb_id
    "rename",  # sense, name
    "merge",  # sense, into
    "add_cue",  # sense, pattern
    "remove_cue",  # sense, pattern
    "draw",  # audit, strata, drawn
    "audit",  # context, and sense, which is None for "cannot tell"
    "undo",  # target
]


@dataclass(frozen=True, slots=True)
class Event:
    """One entry of the log, which only grows.

    number: Its place in the log, from 1.
    data: Its details, as listed beside `Kind`. A mention's context is kept whole, so that an
        answer outlives the pool that it came from.
    at: Seconds since the epoch.
    id: The caller's name for the request, which makes it safe to send again.
    is_given: Whether it came from a file. Such an event can be overridden, but not undone.
    """

    number: int
    term: str
    kind: Kind
    data: dict[str, Any]
    who: str
    at: float
    id: str | None = None
    is_given: bool = False
