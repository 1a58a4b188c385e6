"""Read Prodigy's answers to our cards, and turn them into records."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from spacy_wsd.errors import InputError
from spacy_wsd.formats.rows import Row
from spacy_wsd.text.terms import MAX_PHRASE_LENGTH, tidy

#: The version of what a card holds under its `wsd` key. Format 1 also listed every term.
FORMAT_VERSION = 2

#: The most highlights that count on one card.
MOST_HIGHLIGHTS = 50

# A context that was cut from a longer note has at least this many characters after its mention.
_SHORTEST_CUT = 200


@dataclass(frozen=True)
class Answer:
    """What an expert said on one card.

    text, start, end, offset: The context, the mention's place in it, and its own in the note.
    label: The chosen sense. None if the card was ignored or rejected, or no one sense was chosen.
    highlights: Offsets into `text`. Those that can make no cue are left out.
    card: The card's `wsd` value.
    """

    term: str
    key: int
    text: str
    start: int
    end: int
    offset: int
    note_id: str
    patient: str | None
    label: str | None
    highlights: list[tuple[int, int]]
    is_audit: bool
    who: str | None
    at: float | None
    card: Mapping[str, Any]
    where: str

    def span(self, offset: int) -> dict[str, Any]:
        """The answer as a span of a record in whose text the context begins at `offset`."""
        return {
            "start": offset + self.start,
            "end": offset + self.end,
            "term": self.term,
            "label": self.label,
            "highlights": [{"start": offset + i, "end": offset + j} for i, j in self.highlights],
            "audit": self.is_audit,
        }


class Answers(dict[int, Answer]):
    """The last answer for each mention, by its key."""

    def add(self, answer: Answer) -> Answer:
        """Take in the next row's answer, and return the one that now stands for its mention.

        Time decides, and then the order of the rows. A mention of an audit stays one.
        """
        known = self.pop(answer.key, answer)
        is_audit = known.is_audit or answer.is_audit
        if known.at is not None and answer.at is not None and answer.at < known.at:
            answer = known
        self[answer.key] = replace(answer, is_audit=True, highlights=[]) if is_audit else answer
        return self[answer.key]


def is_answer(item: Any) -> bool:
    """Whether an item is a Prodigy answer to one of our cards."""
    return isinstance(item, dict) and isinstance(item.get("wsd"), Mapping)


def read_answer(row: Mapping[str, Any], where: str) -> Answer:
    """Read one answered card.

    row (dict): The task, as Prodigy returns or saves it.
    where (str): Its place, for error messages.
    """
    version = row["wsd"].get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{where}: the card has format {version}, and this release of spacy-wsd reads formats "
            f"up to {FORMAT_VERSION}. Upgrade spacy-wsd."
        )
    try:
        return _parse(row, where)
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InputError(
            f"{where}: the Prodigy answer is not whole. Export the dataset again with `prodigy "
            "db-out`, and leave its rows as they are."
        ) from None


def resolve_answers(items: Iterable[Any], as_record: Callable[[Any, str], Any]) -> Iterator[Any]:
    """Replace the Prodigy answers in a stream with records, and pass on all else as it comes.

    An answer labels its own note, if that follows. The other answers come last, one record a note.
    Notes cannot be held back, so answers must precede them, unless `items` is a list.

    Every note that is read goes through here before it is validated. Rows from a file have a
    `where` attribute, and an InputError in the stream stands for a bad row.
    """
    numbered: Iterable[tuple[int, Any]] = enumerate(items, 1)
    if isinstance(items, Sequence) and any(map(is_answer, items)):
        numbered = sorted(numbered, key=lambda pair: not is_answer(pair[1]))
    answers, waiting = Answers(), None
    for number, item in numbered:
        if is_answer(item):
            where = getattr(item, "where", None) or f"Note {number}"
            try:
                if waiting is not None:
                    raise InputError(
                        f"{where}: a Prodigy answer comes after other notes, so its note may count "
                        "twice. Give the answers first, in a file that holds nothing else."
                    )
                answers.add(read_answer(item, where))
            except InputError as error:
                yield error
        elif isinstance(item, InputError):
            yield item
        else:
            waiting = waiting or _Waiting(answers.values())
            yield waiting.label(item, as_record) if waiting.places else item
    yield from (waiting or _Waiting(answers.values())).records()


def _parse(row: Mapping[str, Any], where: str) -> Answer:
    card = row["wsd"]
    question = card["question"]
    text, start, end, offset = (question[key] for key in ("text", "start", "end", "offset"))
    if not (0 <= start < end <= len(text) and text[start:end].strip() and int(offset) >= 0):
        raise ValueError
    chosen, label = row.get("accept") or [], None
    if row.get("answer") == "accept" and len(chosen) == 1:
        label = next((each["id"] for each in row["options"] if each["id"] == chosen[0]), None)
    is_audit = question["reason"] == "audit"
    return Answer(
        term=question["term"].strip(),
        key=int(question["key"]),
        text=text,
        start=start,
        end=end,
        offset=int(offset),
        # Without an id, two contexts of one note would pass for two notes that share a rare word.
        note_id=str(question["note_id"] or f"note-{int(question['source']):x}"),
        patient=question["patient"] and str(question["patient"]),
        label=label,
        highlights=_highlights(row, text) if label and not is_audit else [],
        is_audit=is_audit,
        who=row.get("_annotator_id") or row.get("_session_id"),
        at=float(row["_timestamp"]) if row.get("_timestamp") else None,
        card=card,
        where=where,
    )


def _highlights(row: Mapping[str, Any], text: str) -> list[tuple[int, int]]:
    """A browser may count an emoji as two characters, so token ids are trusted over offsets."""
    tokens, found = {token["id"]: token for token in row.get("tokens") or ()}, []
    for span in row.get("spans") or ():
        first = last = span
        if tokens and "token_start" in span:
            first, last = tokens[span["token_start"]], tokens[span["token_end"]]
        start, end = first["start"], last["end"]
        if not 0 <= start < end <= len(text):
            raise ValueError
        if tidy(phrase := text[start:end]) and len(phrase) <= MAX_PHRASE_LENGTH:
            found += [] if "\0" in phrase else [(start, end)]
    return found[:MOST_HIGHLIGHTS]


class _Waiting:
    """The labels whose notes have not come yet.

    places: The answers, by where in its note each mention starts.
    """

    def __init__(self, answers: Iterable[Answer]) -> None:
        labelled = [answer for answer in answers if answer.label]
        self.places: dict[int, list[Answer]] = {}
        for answer in labelled:
            self.places.setdefault(answer.offset + answer.start, []).append(answer)
        self._spellings = {answer.text[answer.start : answer.end] for answer in labelled}

    def label(self, item: Any, as_record: Callable[[Any, str], Any]) -> Any:
        """Give a note its answers. Its other mentions stay: its own spans, or those found."""
        note = item if isinstance(item, Mapping) else {"text": getattr(item, "text", item)}
        if not isinstance(note.get("text"), str) or not (answers := list(self._take(note))):
            return item
        where = getattr(item, "where", None) or answers[0].where
        try:
            record = as_record(item, where)
        except InputError as error:
            return error
        spans = [answer.span(answer.offset) for answer in answers]
        others = [
            span
            for span in record.get("spans", ())
            if not any(span["start"] < new["end"] and new["start"] < span["end"] for new in spans)
        ]
        ids = {"id": answers[0].note_id, "patient": answers[0].patient}
        spans = sorted([*spans, *others], key=lambda span: span["start"])
        if "spans" not in record:
            record["partial"] = True
        return Row({**ids, **record, "spans": spans}, answers[0].where)

    def records(self) -> Iterator[Row]:
        """A record for each note that never came, pieced together from its contexts."""
        notes = defaultdict(list)
        for answer in (answer for here in self.places.values() for answer in here):
            notes[answer.note_id, answer.patient].append(answer)
        for answers in notes.values():
            rest = sorted(answers, key=lambda answer: answer.offset)
            while rest:
                record, rest = _piece_together(rest)
                yield record

    def _take(self, note: Mapping[str, Any]) -> Iterator[Answer]:
        text = note["text"]
        for spelling in self._spellings:
            place = -1
            while (place := text.find(spelling, place + 1)) >= 0:
                here = self.places.get(place, [])
                if fitting := [answer for answer in here if _is_from(answer, note)]:
                    answer = max(fitting, key=lambda each: each.note_id == str(note.get("id")))
                    here.remove(answer)
                    if not here:
                        del self.places[place]
                    yield answer


def _is_from(answer: Answer, note: Mapping[str, Any]) -> bool:
    """Whether a note is an answer's own. Its id may differ, as when its file was renamed."""
    text, patient = note["text"], note.get("patient")
    if not text.startswith(answer.text, answer.offset):
        return False
    if str(note.get("id")) == answer.note_id:
        return True
    may_be_cut = len(answer.text) - answer.end >= _SHORTEST_CUT
    is_whole = may_be_cut or not text[answer.offset + len(answer.text) :].strip()
    return is_whole and (not patient or answer.patient in (None, str(patient)))


def _piece_together(answers: list[Answer]) -> tuple[Row, list[Answer]]:
    """Join contexts in the order of their offsets. Return those of another note with this id."""
    first = answers[0]
    text, shift, rest = "", -first.offset, []
    spans: dict[int, dict[str, Any]] = {}
    for answer in answers:
        if answer.offset + shift > len(text):
            text += "\n"
            shift = len(text) - answer.offset
        at = answer.offset + shift
        shared = text[at : at + len(answer.text)]
        if answer.text.startswith(shared) and at + answer.start not in spans:
            text += answer.text[len(shared) :]
            spans[at + answer.start] = answer.span(at)
        else:
            rest.append(answer)
    record = {"id": first.note_id, "patient": first.patient, "text": text}
    return Row({**record, "spans": [spans[start] for start in sorted(spans)]}, first.where), rest
