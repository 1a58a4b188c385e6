"""Showing mentions with displaCy, which puts labels into its page unescaped."""

from collections.abc import Iterable
from html import escape
from typing import Any

from spacy import displacy
from spacy.tokens import Doc

from spacy_wsd.annotation import get_mentions


def render(docs: Doc | Iterable[Doc], **settings: Any) -> str:
    """Draw each mention with its sense or, if it has none, its status. All names stay text.

    docs (Doc | Iterable[Doc]): Docs that the component has annotated.
    **settings: Passed to `displacy.render`, such as `page=True`.
    RETURNS (str): The HTML.
    """
    parsed = [_parse(doc) for doc in ([docs] if isinstance(docs, Doc) else docs)]
    return displacy.render(parsed, style="span", manual=True, **settings)


def _parse(doc: Doc) -> dict[str, Any]:
    spans = []
    for mention in get_mentions(doc):
        span = doc.char_span(mention["start"], mention["end"], alignment_mode="expand")
        assert span is not None
        label = escape(mention["sense"] or f"({mention['status']})")
        spans.append({"start_token": span.start, "end_token": span.end, "label": label})
    return {"text": doc.text, "tokens": [token.text for token in doc], "spans": spans}
