"""Check notes that are given as strings, dicts or Docs, and turn them into records."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from os import PathLike
from typing import TYPE_CHECKING, Any, cast

from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import check_text
from spacy_wsd.formats.prodigy import is_answer, resolve_answers
from spacy_wsd.formats.rows import (
    Row,
    as_flag,
    as_integer,
    as_name,
    as_phrase,
    is_missing,
    without_errors,
)
from spacy_wsd.text.records import MAX_NOTE_LENGTH, Offsets, Record, RecordSpan

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span

    from spacy_wsd.text.finder import MentionFinder

#: The span group of a Doc that holds its gold mentions.
GOLD_SPANS_KEY = "wsd"


def as_record(item: Any, where: str, spans_key: str = GOLD_SPANS_KEY) -> Record:
    """Check one note. Unknown keys and empty values are left out of the result.

    item (str | dict | Doc): The note. A Doc's mentions are its span group `spans_key`, where
        `span.id_` is the term and `span.label_` the sense.
    where (str): The note's place, for error messages.
    RETURNS (Record): A new record. If `item` was read from a file, it has a `where` attribute.
    """
    if isinstance(item, str):
        return {"text": _text(item, where)}
    if not isinstance(item, dict | Mapping):
        if not _is_doc(item):
            raise InputError(
                f"{where}: a note must be a string, a dict or a Doc, not a {type(item).__name__}."
            )
        item = doc_to_dict(item, spans_key)
    if "text" not in item:
        raise InputError(f"{where}: the note has no `text`.")
    record: Record = {"text": _text(item["text"], where)}
    if note_id := as_name(item.get("id"), "id", where):
        record["id"] = note_id
    if patient := as_name(item.get("patient"), "patient", where):
        record["patient"] = patient
    if not is_missing(item.get("spans")):
        record["spans"] = [
            _span(span, record["text"], f"{where}, span {number}")
            for number, span in enumerate(_objects(item["spans"], "spans", where), 1)
        ]
        if item.get("partial") is True:
            record["partial"] = True
    return cast(Record, Row(record, item.where)) if isinstance(item, Row) else record


def as_records(items: Iterable[Any], spans_key: str = GOLD_SPANS_KEY) -> Iterator[Record]:
    """Check notes lazily, as `as_record` does.

    items (Iterable[str | dict | Doc]): The notes.
    YIELDS (Record): A record for each.
    """
    if isinstance(items, PathLike):
        raise InputError("Expected notes, but got a path. Pass `read_notes(path)`.")
    if isinstance(items, str | bytes | Mapping) or _is_doc(items) or not hasattr(items, "__iter__"):
        raise InputError(
            f"Expected a list or other iterable of notes, but got one {type(items).__name__}. "
            "Put a single note in a list."
        )
    if hasattr(items, "columns"):  # a DataFrame would yield its column names
        raise InputError('Expected notes, but got a table. Pass `table.to_dict("records")`.')
    return without_errors(records_and_errors(with_answers(items), spans_key), None)


def records_and_errors(
    items: Iterable[Any], spans_key: str = GOLD_SPANS_KEY
) -> Iterator[Record | InputError]:
    """Yield a record for each note and an error for each bad one. Errors in `items` pass on."""
    for number, item in enumerate(items, 1):
        if not isinstance(item, InputError):
            try:
                item = as_record(item, getattr(item, "where", None) or f"Note {number}", spans_key)
            except InputError as error:
                item = error
        yield item


def with_answers(items: Iterable[Any]) -> Iterator[Any]:
    """Pass notes on as they are, unless there are answers from Prodigy to turn into labels.

    An answer can only label a note that follows it, so a list is searched for them and a stream
    must start with them.
    """
    if isinstance(items, Sequence) and any(map(is_answer, items)):
        yield from resolve_answers(items, as_record)
        return
    rest, has_notes = iter(items), False
    for number, item in enumerate(rest, 1):
        if not is_answer(item):
            has_notes = has_notes or not isinstance(item, InputError)
            yield item
        elif has_notes:
            yield InputError(
                f"{getattr(item, 'where', None) or f'Note {number}'}: a Prodigy answer comes "
                "after other notes, so its note may count twice. Give the answers first, in a "
                "file that holds nothing else."
            )
        else:
            yield from resolve_answers(chain([item], rest), as_record)


def doc_to_dict(doc: "Doc", spans_key: str = GOLD_SPANS_KEY) -> dict[str, Any]:
    """A Doc's text and gold mentions, with the `id` and `patient` in its user data."""
    note = {"text": doc.text, **{key: doc.user_data.get(key) for key in ("id", "patient")}}
    if spans_key in doc.spans:
        note["spans"] = list(_gold_spans(doc.spans[spans_key]))
    return note


def _gold_spans(spans: Iterable["Span"]) -> Iterator[dict[str, Any]]:
    """A span holds whole tokens, as in `98%RA`, so it is narrowed to the term's own characters."""
    seen: Counter[tuple[int, int, str]] = Counter()
    for span in spans:
        key = span.start, span.end, span.id_
        places = _places_of_term(span)
        start, end = places[seen[key] % len(places)]  # one token may hold the term twice
        seen[key] += 1
        yield {"start": start, "end": end, "term": span.id_, "label": span.label_ or span.kb_id_}


def _places_of_term(span: "Span") -> list[tuple[int, int]]:
    """The offsets of the mentions that have exactly this span's tokens, or else the span's own."""
    from spacy_wsd.text.words import Words

    offset, places = span.start_char, []
    if span.id_.strip() and span.text != span.id_:
        places = [
            (offset + found.start, offset + found.end)
            for found in _finder(span.id_).find(Words([span.text]))
            if found.start < len(span[0]) and offset + found.end > span[-1].idx
        ]
    return places or [(offset, span.end_char)]


@lru_cache(maxsize=1024)
def _finder(term: str) -> "MentionFinder":
    from spacy_wsd.text.finder import MentionFinder
    from spacy_wsd.text.terms import Term

    return MentionFinder([Term(term, match_case=False)])


def _is_doc(item: Any) -> bool:
    # Importing spaCy takes a second, and whoever has a Doc has done so already.
    tokens = sys.modules.get("spacy.tokens")
    return tokens is not None and isinstance(item, tokens.Doc)


def _text(text: Any, where: str) -> str:
    if not isinstance(text, str):
        if is_missing(text):
            return ""
        raise InputError(f"{where}: the note's text is a {type(text).__name__}. Give a string.")
    if len(text) > MAX_NOTE_LENGTH:
        raise InputError(
            f"{where}: the note is longer than the limit of {MAX_NOTE_LENGTH:,} characters. "
            "Split it into several notes."
        )
    return check_text(text, where)


def _objects(values: Any, field: str, where: str) -> list[Mapping[str, Any]]:
    if isinstance(values, Iterable) and not isinstance(values, str | Mapping):
        values = list(values)
        if all(isinstance(value, Mapping) for value in values):
            return values
    raise InputError(f'{where}: `{field}` must be a list like [{{"start": 0, "end": 2}}].')


def _span(given: Mapping[str, Any], text: str, where: str) -> RecordSpan:
    where = given.where if isinstance(given, Row) else where
    offsets = _offsets(given, text, where)
    span: RecordSpan = {"start": offsets["start"], "end": offsets["end"]}
    if term := as_phrase(given.get("term"), "term", where):
        span["term"] = term
    if label := as_phrase(
        given.get("label") or given.get("sense", given.get("label")), "label", where
    ):
        span["label"] = label
    if not is_missing(given.get("highlights")):
        highlights = _objects(given["highlights"], "highlights", where)
        if highlights:
            span["highlights"] = [_offsets(h, text, f"{where}, highlight") for h in highlights]
    if as_flag(given.get("audit"), "audit", where):
        span["audit"] = True
    return cast(RecordSpan, Row(span, where)) if isinstance(given, Row) else span


def _offsets(given: Mapping[str, Any], text: str, where: str) -> Offsets:
    start, end = as_integer(given.get("start")), as_integer(given.get("end"))
    if start is None or end is None:
        raise InputError(f"{where}: `start` and `end` must both be whole numbers.")
    fix = "Offsets count characters from 0, and the end is exclusive."
    if not 0 <= start < end <= len(text):
        raise InputError(
            f"{where}: {start} to {end} is no stretch of a note of {len(text):,} characters. {fix}"
        )
    if text[start:end].isspace():
        raise InputError(f"{where}: {start} to {end} holds only white space. {fix}")
    return {"start": start, "end": end}
