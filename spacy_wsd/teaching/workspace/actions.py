"""What an expert can do, each checked and then committed as an event."""

import copy
import operator
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from itertools import islice
from typing import Any

from spacy_wsd.errors import InputError
from spacy_wsd.formats.tables import as_cue_row, as_sense_row
from spacy_wsd.teaching.questions import OTHER, Question
from spacy_wsd.teaching.workspace.events import Event, Kind
from spacy_wsd.teaching.workspace.log import AUDITS_ONLY, Log, RequestId, Writer
from spacy_wsd.teaching.workspace.state import TermState
from spacy_wsd.text.patterns import check_pattern, highlight_pattern
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.records import NONE, Pattern
from spacy_wsd.text.terms import MAX_PHRASE_LENGTH, Cue, Term, tidy

Highlights = Iterable[tuple[int, int]]

_MOST_HIGHLIGHTS = 50


@dataclass(frozen=True)
class Action:
    """Something that an expert did.

    number: Names it for `undo`.
    sense: As it was named at the time. None is "cannot tell".
    question: For an answer, a skip or an audit.
    pattern: For a cue that was added or removed.
    new_name: For a sense that was renamed or merged.
    """

    number: int
    term: str
    kind: Kind
    who: str
    at: datetime
    sense: str | None
    question: Question | None
    highlights: list[tuple[int, int]]
    pattern: Pattern | None
    new_name: str | None

    @classmethod
    def of(cls, event: Event) -> "Action":
        data, question = event.data, None
        if "context" in data:
            reason: Any = "audit" if event.kind == "audit" else "chosen"
            question = Question(event.term, data["context"], reason=reason)
        return cls(
            number=event.number,
            term=event.term,
            kind=event.kind,
            who=event.who,
            at=datetime.fromtimestamp(event.at, timezone.utc),
            sense=data.get("sense"),
            question=question,
            highlights=[(start, end) for start, end in data.get("highlights", [])],
            pattern=copy.deepcopy(data.get("pattern")),
            new_name=data.get("name") or data.get("into"),
        )


class Actions:
    """What experts do, and have done.

    Each method has committed by the time it returns. `who` names the expert, and defaults to the
    learner's. `id` names a request: one that is sent again is not carried out again.
    """

    def __init__(self, log: Log, pipeline: PrivatePipeline) -> None:
        self._log, self._pipeline = log, pipeline

    def answer(
        self,
        question: Question,
        sense: str,
        highlights: Highlights = (),
        *,
        who: str | None = None,
        id: RequestId = None,
    ) -> None:
        """Label a mention. This replaces any earlier answer for it, with its highlights.

        sense (str): A sense's name or `kb_id`, or "NONE" for "not this term". In an audit, it may
            also be "OTHER", for a sense that is not listed.
        highlights (Iterable[tuple[int, int]]): Evidence, as offsets into `question.text`. Each
            becomes a cue. An audit teaches nothing, so it ignores them.
        """
        with self._log.writing(who, id) as writer:
            if not writer.earlier:
                state = self._state_of(question)
                write_answer(writer, state, question, sense, highlights, self._pipeline)

    def skip(self, question: Question, *, who: str | None = None, id: RequestId = None) -> None:
        """Say that a mention's sense cannot be told. It is not asked again."""
        with self._log.writing(who, id) as writer:
            state = self._state_of(question)
            is_audit = question.is_audit or question.key in state.held_out
            earlier = (state.audited if is_audit else state.skipped).get(question.key)
            if earlier and earlier.sense is None and earlier.event.who == writer.who:
                return
            if is_audit:
                writer.add(question.term, "audit", context=question.context, sense=None)
            else:
                writer.add(question.term, "skip", context=question.context)

    def undo(
        self, number: int | None = None, *, who: str | None = None, id: RequestId = None
    ) -> Action | None:
        """Take an action back, as if it had never been.

        number (int | None): The action. By default, this expert's latest.
        RETURNS (Action | None): What was undone, or None if nothing was left to undo.
        """
        with self._log.writing(who, id) as writer:
            if writer.earlier:
                target = writer.earlier.data.get("target")
                return Action.of(self._log.events[target - 1]) if target else None
            for event in self._log.actions():
                if event.number == number or (number is None and event.who == writer.who):
                    writer.add(event.term, "undo", target=event.number)
                    return Action.of(event)
        return None

    def history(
        self, term: str | None = None, *, who: str | None = None, limit: int | None = None
    ) -> list[Action]:
        """The actions that can be undone, the latest first. By default, those of everyone."""
        with self._log.reading():
            events = (e for e in self._log.actions() if term in (None, e.term))
            return list(map(Action.of, islice((e for e in events if who in (None, e.who)), limit)))

    def answers(self, term: str) -> list[Action]:
        """The answers and skips that stand, the latest first, with their senses' present names."""
        with self._log.reading():
            state = self._log.state(term)
            standing = [*state.answers.values(), *state.skipped.values()]
        standing.sort(key=lambda answer: -answer.event.number)
        return [replace(Action.of(answer.event), sense=answer.sense) for answer in standing]

    def answer_to(self, question: Question) -> Action | None:
        """The answer or skip that stands for a mention, with its sense's present name."""
        with self._log.reading():
            state, key = self._log.state(question.term), question.key
            found = state.audited.get(key) or state.answers.get(key) or state.skipped.get(key)
        return replace(Action.of(found.event), sense=found.sense) if found else None

    def add_sense(self, term: str, sense: str, kb_id: str = "", *, who: str | None = None) -> None:
        """Add a sense to a term. The next question can be answered with it."""
        with self._editing(term, who) as (writer, state):
            row = as_sense_row({"term": term, "sense": sense, "kb_id": kb_id}, "The new sense")
            added = state.term.copy().add_sense(row["sense"], row.get("kb_id", ""), "The new sense")
            if added not in state.term.senses:
                writer.add(term, "add_sense", sense=added.name, kb_id=added.kb_id)

    def rename_sense(self, term: str, sense: str, name: str, *, who: str | None = None) -> None:
        """Give a sense another name. Its answers, cues and `kb_id` stay."""
        with self._editing(term, who) as (writer, state):
            sense = _listed_sense(state, sense)
            name = Term(term).add_sense(name, where="The new name").name
            if any(n != sense and n.casefold() == name.casefold() for n in state.term.sense_names):
                raise InputError(f"{term!r} has a sense {name!r} already. Merge the two instead.")
            if NONE in (sense, name):
                raise InputError(f"{NONE} means 'not this term', and is reserved. Merge instead.")
            if name != sense:
                writer.add(term, "rename", sense=sense, name=name)

    def merge_senses(self, term: str, sense: str, into: str, *, who: str | None = None) -> None:
        """Give a sense's answers and cues to another, and drop it."""
        with self._editing(term, who) as (writer, state):
            sense, into = _listed_sense(state, sense), state.find_sense(into, "The merge")
            if sense != into:
                writer.add(term, "merge", sense=sense, into=into)

    def add_cue(self, term: str, sense: str, pattern: Pattern, *, who: str | None = None) -> None:
        """Add a phrase or a Matcher pattern that points to a sense, or accept a proposed one."""
        with self._editing(term, who) as (writer, state):
            cue = checked_cue(state, sense, pattern, self._pipeline)
            if cue not in state.term.cues:
                writer.add(term, "add_cue", sense=cue.sense, pattern=cue.pattern)

    def remove_cue(
        self, term: str, sense: str, pattern: Pattern, *, who: str | None = None
    ) -> None:
        """Remove a cue, or reject a proposed one. Either way, it is not proposed again."""
        with self._editing(term, who) as (writer, state):
            cue = checked_cue(state, sense, pattern, self._pipeline)
            is_there = any(state.same_cue(each, cue.sense, cue.pattern) for each in state.term.cues)
            if is_there or not state.is_removed(cue.sense, cue.pattern):
                writer.add(term, "remove_cue", sense=cue.sense, pattern=cue.pattern)

    def _state_of(self, question: Question) -> TermState:
        if not isinstance(question, Question):
            raise InputError(
                f"Expected a question, but got {type(question).__name__}. `ask` gives None once "
                "the pool is used up."
            )
        state = self._log.state(question.term)
        if self._log.audits_only and question.key not in state.held_out:
            raise InputError(AUDITS_ONLY)
        return state

    @contextmanager
    def _editing(self, term: str, who: str | None) -> Iterator[tuple[Writer, TermState]]:
        self._log.check_teachable()
        with self._log.writing(who) as writer:
            yield writer, self._log.state(term)


def checked_cue(state: TermState, sense: str, pattern: Pattern, pipeline: PrivatePipeline) -> Cue:
    """The cue as its term would hold it."""
    row = as_cue_row({"term": state.term.name, "label": sense, "pattern": pattern}, "The cue")
    if not isinstance(row["pattern"], str):
        check_pattern(row["pattern"], pipeline.assigned, "The cue")
    alone = Term(state.term.name)
    alone.add_cue(Cue(state.find_sense(row["label"], "The cue"), row["pattern"]), "The cue")
    return copy.deepcopy(alone.cues[0])


def write_answer(
    writer: Writer,
    state: TermState,
    question: Question,
    sense: str,
    highlights: Highlights,
    pipeline: PrivatePipeline,
    where: str = "The answer",
) -> None:
    """Check an answer and add its event, unless this expert has given just this answer already."""
    if not isinstance(sense, str):
        raise InputError(f"{where}: give the sense by its name, not as {type(sense).__name__}.")
    is_audit = question.is_audit or question.key in state.held_out
    if not (is_audit and sense == OTHER):
        sense = state.find_sense(sense, where)
    spans = [] if is_audit else _checked_highlights(question.text, highlights, where)
    if earlier := (state.audited if is_audit else state.answers).get(question.key):
        was = earlier.sense, earlier.event.who, earlier.event.data.get("highlights", [])
        if was == (sense, writer.who, spans):
            return
    if is_audit:
        writer.add(question.term, "audit", context=question.context, sense=sense)
        return
    texts = [question.text[start:end] for start, end in spans]
    patterns = [highlight_pattern(doc) for doc in pipeline.pipe(texts)] if texts else []
    data = {"sense": sense, "highlights": spans, "patterns": patterns}
    writer.add(question.term, "answer", context=question.context, **data)


def _checked_highlights(text: str, highlights: Highlights, where: str) -> list[list[int]]:
    try:
        spans = sorted({(operator.index(start), operator.index(end)) for start, end in highlights})
    except (TypeError, ValueError):
        raise InputError(f"{where}: give highlights as pairs of offsets, like [(0, 4)].") from None
    if len(spans) > _MOST_HIGHLIGHTS:
        raise InputError(f"{where} has more than {_MOST_HIGHLIGHTS} highlights. Keep the best.")
    for start, end in spans:
        if not (0 <= start < end <= len(text) and tidy(text[start:end])) or "\0" in text[start:end]:
            raise InputError(
                f"{where}: the highlight {start} to {end} holds no word of the question's text, "
                f"which has {len(text):,} characters. Count from its start; the end is exclusive."
            )
        if end - start > MAX_PHRASE_LENGTH:
            raise InputError(
                f"{where}: a highlight is longer than {MAX_PHRASE_LENGTH} characters. Mark only "
                "the few words that tell the sense."
            )
    return list(map(list, spans))


def _listed_sense(state: TermState, label: str) -> str:
    if (sense := state.find_sense(label, "The sense")) not in state.term.sense_names:
        raise InputError(f"{state.term.name!r} has no sense {sense!r} yet.")
    return sense
