"""Writing mentions to a Doc, and the extensions that read them.

The mentions are kept in `doc.user_data` under the kind of key that spaCy gives to extensions of
spans and tokens. So spaCy moves their offsets in `Doc.from_docs` and `Span.as_doc`.
"""

from collections.abc import Callable, Sequence
from typing import Any, cast

from spacy.tokens import Doc, Span, Token

from spacy_wsd.errors import InputError
from spacy_wsd.text.records import Mention

_ON_SPAN, _ON_TOKEN = "wsd_mentions", "wsd_senses"


def register_extensions() -> None:
    """Register `doc._.mentions`, `span._.sense`, `span._.sense_scores` and `token._.sense`."""
    extensions: list[tuple[Any, str, Callable, Callable | None]] = [
        (Doc, "mentions", get_mentions, _set_mentions),
        (Span, "sense", _span_sense, None),
        (Span, "sense_scores", _span_scores, None),
        (Token, "sense", _token_sense, None),
    ]
    for kind, name, getter, setter in extensions:
        if not kind.has_extension(name):
            kind.set_extension(name, getter=getter, setter=setter)
        elif getattr(kind.get_extension(name)[2], "__module__", None) != __name__:
            raise InputError(
                f"{kind.__name__}._.{name} belongs to another package, and informed_wsd needs that "
                f"name. Remove it with `{kind.__name__}.remove_extension({name!r})`, or run "
                "the two in different processes."
            )


def set_annotations(
    doc: Doc, mentions: Sequence[Mention], *, spans_key: str, annotate_ents: bool
) -> None:
    """Replace what an earlier run wrote. An entity that another component set always stays."""
    earlier = get_mentions(doc, spans_key) if annotate_ents else []
    doc.spans[spans_key] = spans = _store(doc, mentions, spans_key)
    if not annotate_ents:
        return
    own = {
        (mention["term"], name) for mention in (*earlier, *mentions) for name in mention["scores"]
    }
    stale = [ent for ent in doc.ents if (ent.id_, ent.label_) in own]
    doc.set_ents([], outside=stale, default="unmodified")
    taken = {i for ent in doc.ents for i in range(ent.start, ent.end)}
    new = []
    for span in spans:
        if span.label and taken.isdisjoint(tokens := range(span.start, span.end)):
            new.append(span)
            taken.update(tokens)
    doc.set_ents(new, default="unmodified" if doc.has_annotation("ENT_IOB") else "outside")


def get_mentions(doc: Doc, spans_key: str | None = None) -> list[Mention]:
    """Every mention of the Doc or, given `spans_key`, of one component, in order."""
    mentions = [
        mention
        for key, entries in _data(doc).items()
        if _is_ours(key) and key[1] == _ON_SPAN
        for entry in entries
        if spans_key in (None, entry["group"]) and _is_in(doc, mention := _restore(entry, key[2]))
    ]
    return sorted(mentions, key=lambda mention: (mention["start"], mention["end"]))


def mention_of(span: Span) -> Mention | None:
    """The one mention with exactly this span's tokens.

    Where one token holds two, as `RA;PD` does, the span's own term and sense tell them apart.
    """
    entries = _data(span.doc).get(("._.", _ON_SPAN, span.start_char, span.end_char), ())
    if len(entries) > 1:
        own = (span.id_, span.label_)
        entries = [entry for entry in entries if (entry["term"], entry["sense"] or "") == own][:1]
    return _restore(entries[0], span.start_char) if entries else None


def _store(doc: Doc, mentions: Sequence[Mention], spans_key: str | None) -> list[Span]:
    data = _data(doc)
    for key in [key for key in data if _is_ours(key)]:
        data[key] = [
            entry for entry in data[key] if spans_key and entry["group"] not in (spans_key, None)
        ]
        if not data[key]:
            del data[key]
    spans = []
    for mention in mentions:
        entry: dict[str, Any] = mention.copy()  # type: ignore[assignment]
        start, end, sense = mention["start"], mention["end"], mention["sense"]
        span = doc.char_span(
            start, end, sense or 0, mention["kb_id"] or 0, None, "expand", mention["term"]
        )
        assert span is not None
        spans.append(span)
        first = span.start_char
        entry["start"], entry["end"], entry["group"] = start - first, end - first, spans_key
        data.setdefault(("._.", _ON_SPAN, first, span.end_char), []).append(entry)
        if span.end - span.start > 1:
            for token in span:
                on_token = data.setdefault(("._.", _ON_TOKEN, token.idx, None), [])
                on_token.append({"sense": sense, "group": spans_key})
    return spans


def _restore(entry: dict[str, Any], offset: int) -> Mention:
    mention = {**entry, "start": entry["start"] + offset, "end": entry["end"] + offset}
    mention["scores"] = dict(entry["scores"])
    del mention["group"]
    return cast(Mention, mention)


def _is_in(doc: Doc, mention: Mention) -> bool:
    """`Span.as_doc` copies the mentions of the whole Doc, and not just the span's."""
    start, end = mention["start"], mention["end"]
    span = doc.char_span(start, end, alignment_mode="expand") if start >= 0 else None
    return span is not None and span.text.startswith(mention["text"], start - span.start_char)


def _data(doc: Doc) -> dict[Any, Any]:
    return doc.user_data


def _is_ours(key: Any) -> bool:
    return isinstance(key, tuple) and len(key) == 4 and key[1] in (_ON_SPAN, _ON_TOKEN)


def _set_mentions(doc: Doc, mentions: Sequence[Mention]) -> None:
    _store(doc, mentions, None)


def _span_sense(span: Span) -> str | None:
    return mention["sense"] if (mention := mention_of(span)) else None


def _span_scores(span: Span) -> dict[str, float] | None:
    return mention["scores"] if (mention := mention_of(span)) else None


def _token_sense(token: Token) -> str | None:
    data, start = _data(token.doc), token.idx
    alone = data.get(("._.", _ON_SPAN, start, start + len(token)), ())
    entries = [*alone, *data.get(("._.", _ON_TOKEN, start, None), ())]
    return entries[0]["sense"] if len(entries) == 1 else None
