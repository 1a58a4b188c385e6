"""What an expert can do, each checked and then committed as an event."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from itertools import islice
from typing import Any

from spacy_wsd.errors import InputError
from spacy_wsd.formats.tables import as_cue_row, as_sense_row
from spacy_wsd.teaching.questions import OTHER, Question
from spacy_wsd.teaching.workspace.events import Event, EventKind
from spacy_wsd.teaching.workspace.highlights import Highlights, checked_highlights
from spacy_wsd.teaching.workspace.log import AUDITS_ONLY, Log, RequestId, Writer
from spacy_wsd.teaching.workspace.opinions import Opinion
from spacy_wsd.teaching.workspace.state import TermState
from spacy_wsd.text.highlights import highlight_pattern
from spacy_wsd.text.patterns import check_pattern
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.records import NONE, Pattern
from spacy_wsd.text.terms import Cue, Term


@dataclass(frozen=True)
class Action:
    """Something that an expert did.

    number: Names it for `undo`.
    sense: As it was named at the time. None is "cannot tell".
    question: For an answer, a skip or an audit.
    pattern: For a cue that was added or removed.
    new_name: For a sense that was renamed or merged, or its new `kb_id`.
    n_lines, n_corrected: For a screen of the review grid.
    is_given: Whether it came from a file, and so cannot be undone.
    """

    number: int
    term: str
    kind: EventKind
    who: str
    at: datetime
    sense: str | None
    question: Question | None
    highlights: list[tuple[int, int]]
    pattern: Pattern | None
    new_name: str | None
    n_lines: int = 0
    n_corrected: int = 0
    is_given: bool = False

    @classmethod
    def of(cls, event: Event) -> "Action":
        data, question = event.data, None
        if "context" in data:
            reason: Any = "audit" if event.kind == "audit" else "chosen"
            question = Question(event.term, data["context"], reason=reason, seen=event.number)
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
            new_name=data.get("kb_id" if event.kind == "set_kb_id" else "name") or data.get("into"),
            n_lines=len(data.get("lines", ())),
            n_corrected=sum(line["is_corrected"] for line in data.get("lines", ())),
            is_given=event.is_given,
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
        """Label a mention. This replaces the expert's earlier answer for it, with its highlights.

        Another expert's answer that differs is corrected if it came with the question, as from
        `answers` or `search`. If not, the mention is in dispute, and teaches nothing for now.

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
        """Say that a mention's sense cannot be told. It is not asked again.

        Another expert's answer for it stands.
        """
        with self._log.writing(who, id) as writer:
            state = self._state_of(question)
            if not _is_said(state, question, writer.who, None, []):
                data = {"context": question.context, "seen": question.seen}
                if state.opinions_on(question) is state.audited:
                    writer.add(question.term, "audit", sense=None, **data)
                else:
                    writer.add(question.term, "skip", **data)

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

    def action(self, number: int) -> Action | None:
        """The action with this number, unless it was undone."""
        with self._log.reading():
            is_there = 0 < number <= len(self._log.events) and number not in self._log.undone
            return Action.of(self._log.events[number - 1]) if is_there else None

    def standing(
        self, term: str | None = None, *, who: str | None = None, limit: int | None = None
    ) -> list[Action]:
        """The actions that nothing has replaced, files' answers too, the latest first."""
        with self._log.reading():
            events = reversed(self._log.by_term.get(term, []) if term else self._log.events)
            own = (event for event in events if who in (None, event.who))
            return list(islice(filter(None, map(self._if_standing, own)), limit))

    def answers(self, term: str) -> list[Action]:
        """The answers and skips that stand, the latest first, with their senses' present names."""
        with self._log.reading():
            state = self._log.state(term)
            standing = [*state.answers.values(), *state.skipped.values()]
            standing.sort(key=lambda opinion: -opinion.event.number)
            return [self._action(opinion) for opinion in standing]

    def answer_to(self, question: Question) -> Action | None:
        """The answer or skip that stands for a mention, with its sense's present name."""
        with self._log.reading():
            found = self._log.state(question.term).opinions_on(question).standing(question.key)
            return self._action(found) if found else None

    def opinions(self, question: Question) -> list[Action]:
        """Each expert's answer or skip for a mention, the oldest first."""
        with self._log.reading():
            found = self._log.state(question.term).opinions_on(question).of(question.key)
            return list(map(self._action, found))

    def disputes(self) -> list[list[Action]]:
        """The answers for each mention on which experts disagree. None of them is learnt from.

        To settle one, answer the `question` of any of its answers.
        """
        with self._log.reading():
            states = map(self._log.state, sorted(self._log.disputed))
            disputed = (each for state in states for each in state.taught.disputed.values())
            return [list(map(self._action, opinions)) for opinions in disputed]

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

    def set_kb_id(self, term: str, sense: str, kb_id: str, *, who: str | None = None) -> None:
        """Give a sense another `kb_id`, or with an empty one none."""
        with self._editing(term, who) as (writer, state):
            sense = _listed_sense(state, sense)
            row = as_sense_row({"term": term, "sense": sense, "kb_id": kb_id}, "The new kb_id")
            if (kb_id := row.get("kb_id", "")) != state.term.sense_of(sense, "The sense").kb_id:
                writer.add(term, "set_kb_id", sense=sense, kb_id=kb_id)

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

    def _action(self, opinion: Opinion) -> Action:
        event, log = opinion.event, self._log
        reason: Any = "audit" if event.kind == "audit" else "chosen"
        question = Question(event.term, opinion.context, reason=reason, seen=len(log.events))
        highlights = log.states[event.term].live_highlights(opinion)
        action = Action.of(event)
        return replace(action, sense=opinion.sense, question=question, highlights=highlights)

    def _if_standing(self, event: Event) -> Action | None:
        if event.kind == "undo" or event.number in self._log.undone:
            return None
        if "context" not in event.data:
            return None if event.is_given else Action.of(event)
        state = self._log.states[event.term]
        opinions = state.audited if event.kind == "audit" else state.taught
        own = (each for each in opinions.of(event.data["context"].key) if each.event is event)
        return next(map(self._action, own), None)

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
    is_audit = state.opinions_on(question) is state.audited
    if not (is_audit and sense == OTHER):
        sense = state.find_sense(sense, where)
    spans = [] if is_audit else checked_highlights(question.context, state.term, highlights, where)
    if state.last_removal > question.seen:  # a cue that was removed meanwhile stays so
        for old in state.taught.of(question.key):
            gone = {span for span, _ in old.highlights}.difference(state.live_highlights(old))
            spans = [span for span in spans if span not in gone]
    if _is_said(state, question, writer.who, sense, spans):
        return
    data = {"context": question.context, "sense": sense, "seen": question.seen}
    if is_audit:
        writer.add(question.term, "audit", **data)
    else:
        patterns = [highlight_pattern(question.text, start, end, pipeline) for start, end in spans]
        writer.add(question.term, "answer", highlights=spans, patterns=patterns, **data)


def _is_said(
    state: TermState, question: Question, who: str, sense: str | None, spans: list[tuple[int, int]]
) -> bool:
    """Whether an expert has said just this already, and saying it again would settle nothing."""
    opinions = state.opinions_on(question)
    if question.key in opinions.disputed and question.seen:
        return False
    return any(
        (each.event.who, each.sense, state.live_highlights(each)) == (who, sense, spans)
        for each in opinions.of(question.key)
    )


def _listed_sense(state: TermState, label: str) -> str:
    if (sense := state.find_sense(label, "The sense")) not in state.term.sense_names:
        raise InputError(f"{state.term.name!r} has no sense {sense!r} yet.")
    return sense
