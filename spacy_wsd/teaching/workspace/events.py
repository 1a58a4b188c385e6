"""What an expert did. All that is known of a term follows from its events, in order."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from spacy_wsd.errors import InputError
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.records import Status

EventKind = Literal[
    "listing",  # term: a Term whose senses, cues and variants are added
    "notes",  # n_mentions, and the prior's doubt: the pool and the word vectors were replaced
    "answer",  # context, sense, highlights, patterns, seen
    "skip",  # context, seen
    "review",  # lines: each with context, sense and is_corrected
    "add_sense",  # sense, kb_id
    "rename",  # sense, name
    "set_kb_id",  # sense, kb_id
    "merge",  # sense, into
    "add_cue",  # sense, pattern
    "remove_cue",  # sense, pattern
    "draw",  # audit, drawn, model, weight; format 1 has strata in place of the last two
    "audit",  # context, seen, and sense, which is None for "cannot tell"
    "stop",  # audit: it was given up
    "undo",  # target
    "lost",  # in the place of a damaged event, in a log that was rescued
]


class Drawn(NamedTuple):
    """A mention of an audit.

    predicted, status: The top sense and the status that the audited model gives it.
    turn: Its place among the questions of the whole audit.
    weight: How many mentions it stands for.
    known: The answer that it had from teaching. It was predicted without that.
    stratum: In format 1, the index of its stratum among the term's. `weight` is then the stratum's.
    """

    context: Context
    predicted: str
    turn: int
    weight: float
    status: Status | None = None
    known: str | None = None
    stratum: int | None = None


class DamageError(InputError):
    """A part of a workspace is not as it was written."""

    @classmethod
    def of(cls, part: str, place: object = "The workspace") -> "DamageError":
        return cls(
            f"{place} is damaged: {part} cannot be read. Restore it from a copy. Or rescue the "
            "answers, senses and cues with `spacy-wsd export`, and `import` them into a new "
            "workspace."
        )


@dataclass(frozen=True, slots=True)
class Event:
    """One entry of the log, which only grows.

    number: Its place in the log, from 1.
    data: Its details, as listed beside `EventKind`. A mention's context is kept whole, so that an
        answer outlives the pool that it came from. An answer without `seen`, as in format 1,
        replaces every earlier one.
    at: Seconds since the epoch.
    id: The caller's name for the request, which makes it safe to send again.
    is_given: Whether it came from a file. Such an event can be overridden, but not undone.
    """

    number: int
    term: str
    kind: EventKind
    data: dict[str, Any]
    who: str
    at: float
    id: str | None = None
    is_given: bool = False
