"""Showing mentions with displaCy, which puts labels into its page unescaped."""

from collections.abc import Iterable
from html import escape
from typing import Any

from spacy import displacy
from spacy.tokens import Doc

from spacy_wsd.pipeline.annotations import get_mentions


def render(docs: Doc | Iterable[Doc], **settings: Any) -> str:
    """Draw each mention with its sense or, if it has none, its status. All names stay text.

    docs (Doc | Iterable[Doc]): Docs that the component has annotated.
    **settings: Passed to `displacy.render`, such as `page=True`.
    RETURNS (str): The HTML.
    """
    parsed = [_parse(doc) for doc in ([docs] if isinstance(docs, Doc) else docs)]
    return displacy.render(parsed, style="ent", manual=True, **settings)


def _parse(doc: Doc) -> dict[str, Any]:
    ents = [
        {"start": m["start"], "end": m["end"], "label": escape(m["sense"] or f"({m['status']})")}
        for m in get_mentions(doc)
    ]
    return {"text": doc.text, "ents": ents}
