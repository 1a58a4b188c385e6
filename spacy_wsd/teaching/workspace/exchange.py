"""Answers to and from records, and senses and cues as rows of their tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from spacy_wsd.errors import InputError
from spacy_wsd.teaching.questions import Question
from spacy_wsd.teaching.workspace.actions import Action, write_answer
from spacy_wsd.teaching.workspace.log import Log
from spacy_wsd.teaching.workspace.state import Standing, TermState
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.finder import MentionFinder, place_of
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.records import NONE, CueRow, Record, RecordSpan, SenseRow
from spacy_wsd.text.terms import DESCRIPTIONS
from spacy_wsd.training.sample import read_sample


class Imported(NamedTuple):
    """How many answers were added, were there already, and gave way to another that was there."""

    added: int
    known: int
    conflicting: int


class Exports:
    """What a log holds, as the rows of the usual files."""

    def __init__(self, log: Log) -> None:
        self._log = log

    def export_answers(self) -> list[dict[str, Any]]:
        """A record for each answer, the audit's included. Its text is the mention's context."""
        with self._log.reading():
            return [r for state in self._log.states.values() for r in answer_records(state)]

    def export_senses(self) -> list[SenseRow]:
        """The rows of the senses table, without cues."""
        with self._log.reading():
            return [r for state in self._log.states.values() for r in sense_rows(state)]

    def export_cues(self) -> list[CueRow]:
        """The cues, less those that the highlights in `export_answers` bring."""
        with self._log.reading():
            return [r for state in self._log.states.values() for r in cue_rows(state)]


def answer_records(state: TermState) -> Iterator[dict[str, Any]]:
    """One record for each answer, whose text is the mention's context."""
    taught = (answer for key, answer in state.answers.items() if key not in state.held_out)
    for answer in (*taught, *state.audited.values()):
        if answer.sense is None:
            continue
        context, action = answer.context, Action.of(answer.event)
        span: dict[str, Any] = {"start": context.start, "end": context.end}
        span |= {"term": state.term.name, "label": answer.sense}
        if highlights := _live_highlights(state, answer):
            span["highlights"] = highlights
        if action.kind == "audit":
            span["audit"] = True
        span |= {"who": action.who, "at": action.at.isoformat(timespec="seconds")}
        record = {"id": _note_id(context), "patient": context.patient}
        record = {key: value for key, value in record.items() if value is not None}
        yield {**record, "text": context.text, "spans": [span]}


def sense_rows(state: TermState) -> Iterator[SenseRow]:
    term = state.term
    for i, sense in enumerate(term.senses):
        row: SenseRow = {"term": term.name, "sense": sense.name, "kb_id": sense.kb_id}
        details = sense.to_dict()
        row.update({key: details[key] for key in ("use", *DESCRIPTIONS) if key in details})  # type: ignore[typeddict-item]
        if term.match_forms:
            row["match_forms"] = True
        if i == 0:
            row["variants"] = list(term.variants)
            if term.match_case is not None:
                row["match_case"] = term.match_case
        yield row


def cue_rows(state: TermState) -> Iterator[CueRow]:
    """The cues, less those that the highlights of the exported answers bring."""
    highlighted = [
        (answer.sense, pattern)
        for answer in state.answers.values()
        if answer.sense
        for pattern in answer.event.data["patterns"]
    ]
    for cue in state.term.cues:
        if not (cue.from_highlight and any(state.same_cue(cue, *each) for each in highlighted)):
            yield {"term": state.term.name, "label": cue.sense, "pattern": cue.pattern}


def import_answers(
    log: Log, pipeline: PrivatePipeline, records: Iterable[Record], who: str | None
) -> Imported:
    """Take each labelled span as an answer. One bad span imports none."""
    log.check_teachable()
    labelled = [r for r in records if any("label" in span for span in r.get("spans", []))]
    added = known = conflicting = 0
    with log.writing(who, is_given=True) as writer:
        for term, spans in _spans_by_term(log, pipeline, labelled).items():
            state = log.state(term)
            for context, (record, span, offset) in _own_contexts(log, state, spans).items():
                where, is_audit = place_of(record, span), span.get("audit", False)
                if earlier := state.audited.get(context.key) or state.answers.get(context.key):
                    label = span["label"]
                    is_same = earlier.sense in (label, is_audit or state.find_sense(label, where))
                    known, conflicting = known + is_same, conflicting + (not is_same)
                    continue
                question = Question(term, context, reason="audit" if is_audit else "chosen")
                highlights = [
                    (h["start"] - offset, h["end"] - offset) for h in span.get("highlights", [])
                ]
                write_answer(writer, state, question, span["label"], highlights, pipeline, where)
                added += 1
    return Imported(added, known, conflicting)


_Spans = list[tuple[Context, Record, RecordSpan]]


def _spans_by_term(log: Log, pipeline: PrivatePipeline, records: list[Record]) -> dict[str, _Spans]:
    """Cut out the context of each labelled span, just as for a pool."""
    lexicon = log.lexicon()
    finder = MentionFinder(lexicon)
    bare: list[Record] = []
    given = defaultdict(list)
    for record in records:
        spans: list[RecordSpan] = []
        for span in (span for span in record["spans"] if "label" in span):
            if (term := finder.term_of_span(record, span)) not in lexicon:
                raise InputError(
                    f"{place_of(record, span)}: the span's term is not in the workspace. Add its "
                    "senses first, or leave the span out."
                )
            spans.append(
                {
                    "start": span["start"],
                    "end": span["end"],
                    "term": span.get("term", term),
                    "label": NONE,
                }
            )
            given[term, record.get("id"), span["start"], span["end"]].append((record, span))
        bare.append({**record, "spans": spans})
        bare[-1].pop("partial", None)
    found: dict[str, _Spans] = defaultdict(list)
    for term, pool in read_sample(bare, lexicon, pipeline).pools.items():
        for c in pool.contexts:
            for record, span in given[term, c.note_id, c.offset + c.start, c.offset + c.end]:
                if record["text"].startswith(c.text, c.offset):
                    found[term].append((c, record, span))
    return found


def _own_contexts(
    log: Log, state: TermState, spans: _Spans
) -> dict[Context, tuple[Record, RecordSpan, int]]:
    """Tell which of the learner's own mentions each span is, if any. Of two, the last counts.

    Ids only decide among equal contexts, since notes without one are named after their file.
    """

    def place(context: Context) -> tuple:
        return context.text, context.start, context.end

    by_id: dict[tuple, Context] = {}
    by_patient: dict[tuple, Context] = {}
    for own in (*log.store.pool(state.term.name).contexts, *state.asked()):
        by_patient[place(own), own.patient] = own
        for note_id in (own.note_id, _note_id(own)):
            by_id[place(own), note_id] = own

    def own_or_new(c: Context) -> Context:
        return by_id.get((place(c), c.note_id)) or by_patient.get((place(c), c.patient), c)

    return {own_or_new(c): (record, span, c.offset) for c, record, span in spans}


def _note_id(context: Context) -> str:
    """Without an id, two contexts of one note would pass for two notes that share a rare word."""
    return context.note_id or f"note-{context.source:x}"


def _live_highlights(state: TermState, answer: Standing) -> list[dict[str, int]]:
    data = answer.event.data
    return [
        {"start": start, "end": end}
        for (start, end), pattern in zip(
            data.get("highlights", []), data.get("patterns", []), strict=True
        )
        if answer.sense and not state.is_removed(answer.sense, pattern)
    ]
