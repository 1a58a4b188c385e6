"""Answers to and from records, and senses and cues as rows of their tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timezone
from typing import Any, NamedTuple

from spacy_wsd.errors import InputError
from spacy_wsd.teaching.questions import Question
from spacy_wsd.teaching.workspace.actions import write_answer
from spacy_wsd.teaching.workspace.log import Log
from spacy_wsd.teaching.workspace.opinions import Opinion
from spacy_wsd.teaching.workspace.state import TermState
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
    """One record for each answered mention. One in dispute has its answers, and no label."""
    for opinions in (state.taught, state.audited):
        for key in (*opinions.answers, *opinions.disputed):
            if opinions is state.audited or key not in state.audited.answers:
                told = [opinion for opinion in opinions.of(key) if opinion.sense]
                yield _record(state, told, is_audit=key in state.held_out)


def _record(state: TermState, opinions: list[Opinion], *, is_audit: bool) -> dict[str, Any]:
    context = opinions[-1].context
    span: dict[str, Any] = {"start": context.start, "end": context.end, "term": state.term.name}
    if len({opinion.sense for opinion in opinions}) > 1:
        span["disputed"] = list(map(_signed, opinions))
    else:
        span |= _signed(opinions[-1])
        if marked := sorted({each for o in opinions for each in state.live_highlights(o)}):
            span["highlights"] = [{"start": start, "end": end} for start, end in marked]
    if is_audit:
        span["audit"] = True
    span |= {"note_start": context.offset + context.start, "note_end": context.offset + context.end}
    record = {"id": _note_id(context), "patient": context.patient}
    record = {key: value for key, value in record.items() if value is not None}
    return {**record, "text": context.text, "offset": context.offset, "spans": [span]}


def _signed(opinion: Opinion) -> dict[str, Any]:
    at = datetime.fromtimestamp(opinion.event.at, timezone.utc).isoformat(timespec="seconds")
    return {"label": opinion.sense, "who": opinion.event.who, "at": at}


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
    highlighted = [(cue.sense, cue.pattern) for cue in state.highlighted()]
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
                said = [*state.audited.of(context.key), *state.taught.of(context.key)]
                if earlier := next((opinion for opinion in said if opinion.sense), None):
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
    for own in (*log.store.pool(state.term.name).contexts, *state.asked().values()):
        by_patient[place(own), own.patient] = own
        for note_id in (own.note_id, _note_id(own)):
            by_id[place(own), note_id] = own

    def own_or_new(c: Context) -> Context:
        return by_id.get((place(c), c.note_id)) or by_patient.get((place(c), c.patient), c)

    return {own_or_new(c): (record, span, c.offset) for c, record, span in spans}


def _note_id(context: Context) -> str:
    """Without an id, two contexts of one note would pass for two notes that share a rare word."""
    return context.note_id or f"note-{context.source:x}"
