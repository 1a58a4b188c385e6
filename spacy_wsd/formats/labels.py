"""Read labels in the shapes that people keep them in, and join them to their notes."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from spacy_wsd.errors import InputError
from spacy_wsd.formats import label_studio
from spacy_wsd.formats.rows import Row, as_integer, as_name, as_phrase, is_blank
from spacy_wsd.formats.sources import Note

# The usual names of each column of a table that has one label a row.
_NAMES = {
    "label": ("label", "sense"),
    "term": ("term", "abbreviation"),
    "start": ("start", "start_char", "start_offset", "begin"),
    "end": ("end", "end_char", "end_offset"),
    "audit": ("audit",),
}

#: The columns that labels are read from.
LABEL_COLUMNS = [name for names in _NAMES.values() for name in names]


def is_label_row(note: Note) -> bool:
    """Whether a row gives labels in another shape than a record's `spans`."""
    return "spans" not in note and (_is_label(note.row) or label_studio.is_export(note.row))


def has_label(note: Note) -> bool:
    """Whether any of a note's spans, which `Labels.add` has checked, is labelled."""
    return any(map(_label, note["spans"]))


def no_labels(where: str) -> InputError:
    """The error for a file or a row that should hold labels."""
    return InputError(
        f"{where}: found no label. A table of labels needs the columns `start`, `end` and "
        "`label`, and a record needs a list of `spans`."
    )


def with_spans(note: Note) -> Note:
    """Give a row's labels to its note as `spans`, in whatever shape it has them."""
    row = note.row
    if isinstance(note.get("spans"), str):
        try:
            note["spans"] = json.loads(note["spans"])
        except (ValueError, RecursionError):
            raise InputError(f"{note.where}: `spans` is not valid JSON.") from None
    elif "spans" in note:
        return note
    elif label_studio.is_export(row):
        if "annotation_id" in row and note.layout.id == "id":  # which is the task's
            note["id"] = None
        regions = label_studio.read_regions(row)
        spans = [
            each if "start" in each else Row(_span(row) | each, each.where) for each in regions
        ]
        note.update(spans=spans, partial=True)
    elif _is_label(row):
        span = _span(row)
        start, end, text = as_integer(span.get("start")), as_integer(span.get("end")), note["text"]
        # In the output of `apply`, `text` is the mention and not the note.
        if start and end and isinstance(text, str) and len(text) == end - start:
            span["quote"], note["text"] = text, None
        note.update(spans=[span], partial=True)
    return note


def placed(span: Mapping[str, Any], text: str) -> Mapping[str, Any]:
    """Check a span against what it quotes, or find its term if it has no offsets."""
    if not isinstance(span, Row):
        return span
    start, end = as_integer(span.get("start")), as_integer(span.get("end"))
    if is_blank(span.get("start")) and is_blank(span.get("end")):
        term = as_phrase(span.get("term"), "term", span.where)
        places = list(re.finditer(rf"(?<!\w){re.escape(term)}(?!\w)", text)) if term else []
        if len(places) != 1:
            raise InputError(
                f"{span.where}: the label has no offsets, and its `term` is in the note "
                f"{len(places)} times. Give `start` and `end`."
            )
        return Row(span | {"start": places[0].start(), "end": places[0].end()}, span.where)
    if isinstance(quote := span.get("quote"), str) and start is not None and end is not None:
        if (held := text[start:end]).split() != quote.split():
            raise InputError(
                f"{span.where}: {start} to {end} of the note is not the text that the label "
                "quotes. Check that the note, with its line ends, is the one that was labelled."
            )
        # A selection made with the mouse often takes in a space.
        start, end = end - len(held.lstrip()), start + len(held.rstrip())
        return Row(span | {"start": start, "end": end}, span.where)
    return span


class Labels:
    """Labelled rows that wait for their notes. A note is known by its id, or else by its text."""

    def __init__(self) -> None:
        self._by_id: dict[str, list[Note]] = defaultdict(list)
        self._by_text: dict[str, list[Note]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._by_id or self._by_text)

    def add(self, row: Note, made_up_id: str) -> None:
        """Keep a row that has `spans`. It may have a note's text, a part of that, or none."""
        text = row["text"]
        if "spans" not in row and text:
            row.update(spans=[], partial=True)
        spans = row.get("spans")
        if not isinstance(spans, list) or not all(isinstance(span, dict) for span in spans):
            raise no_labels(row.where)
        row["text"] = text = text if isinstance(text, str) else ""
        if note_id := _id_of(row):
            self._by_id[note_id].append(row)
        elif text:
            row["id"] = made_up_id
            self._by_text[text].append(row)
        else:
            raise InputError(f"{row.where}: the label has neither a note's id nor its text.")

    def give_to(self, note: Row) -> Iterator[Row | InputError]:
        """Yield a note with the labels that are its own."""
        if not isinstance(text := note.get("text"), str):
            yield note
            return
        rows = self._by_text.pop(text, [])
        same_id = self._by_id.pop(note_id := _id_of(note), [])
        for row in same_id:
            (rows if row["text"] in text else self._by_id[note_id]).append(row)
        if rows:
            note["partial"] = "spans" not in note or note.get("partial")
        yield from _merged(note, rows)

    def rest(self) -> Iterator[Row | InputError]:
        """Yield the notes that came only with their labels, and an error for labels with none."""
        for rows in (*self._by_id.values(), *self._by_text.values()):
            by_text = defaultdict(list)
            for row in rows:
                by_text[row["text"]].append(row)
            bare = by_text.pop("", [])
            if bare and len(by_text) != 1:
                yield InputError(
                    f"{bare[0].where}: no note has this label's id. Give the notes too, and check "
                    "which column was taken for their ids."
                )
                bare = []
            for first, *others in by_text.values():
                yield from _merged(Row(first | {"spans": []}, first.where), [first, *others, *bare])


def _merged(note: Row, rows: list[Note]) -> Iterator[Row | InputError]:
    """Yield a note with the spans of some rows, after an error for each span that is left out."""
    if not rows:
        yield note
        return
    own = note.get("spans")
    spans = {_place(span): span for span in own} if isinstance(own, list) else {}
    for row in rows:
        shift = note["text"].find(row["text"])
        if is_blank(note.get("patient")):
            note["patient"] = row.get("patient")
        for number, given in enumerate(row["spans"], 1):
            where = getattr(given, "where", None) or f"{row.where}, span {number}"
            try:
                span = Row(_shifted(placed(given, row["text"] or note["text"]), shift), where)
            except InputError as error:
                yield error
                continue
            known = spans.get(_place(span), {})
            if not _label(known):
                spans[_place(span)] = span
            elif _label(span) not in ("", _label(known)):
                yield InputError(
                    f"{where}: the mention has another label as well, at "
                    f"{getattr(known, 'where', note.where)}. Keep one."
                )
    note["spans"] = list(spans.values())
    if note.get("partial") and not spans:
        del note["spans"]
    yield note


def _shifted(span: Mapping[str, Any], shift: int) -> Mapping[str, Any]:
    """A span of a part of a note, as one of the whole note. Bad offsets are refused later."""
    start, end = _place(span)
    if not shift or start is None or end is None:
        return span
    moved = {**span, "start": start + shift, "end": end + shift}
    if isinstance(highlights := span.get("highlights"), list):
        moved["highlights"] = [_shifted(each, shift) for each in highlights]
    return moved


def _id_of(row: Row) -> str:
    """pandas writes `7` as `7.0` in a column that has a gap."""
    return re.sub(r"\A(\d+)\.0\Z", r"\1", as_name(row.get("id"), "id", row.where))


def _place(span: Any) -> tuple[int | None, int | None]:
    span = span if isinstance(span, Mapping) else {}
    return as_integer(span.get("start")), as_integer(span.get("end"))


def _label(span: Mapping[str, Any]) -> str:
    return str(span.get("label") or span.get("sense") or "").strip().casefold()


def _is_label(row: Row) -> bool:
    if "label" not in row and "sense" not in row:
        return False
    span = _span(row)
    return "term" in span or as_integer(span.get("start")) is not None


def _span(row: Row) -> Row:
    span = Row(where=row.where)
    for part, names in _NAMES.items():
        if name := next((name for name in names if name in row), None):
            span[part] = row[name]
    return span
