"""Showing mentions as HTML. displaCy puts labels into its page unescaped."""

from collections.abc import Iterable
from html import escape
from typing import Any

from spacy import displacy
from spacy.tokens import Doc

from spacy_wsd.pipeline.annotations import get_mentions
from spacy_wsd.text.records import Mention

#: What comes before the notes, in a page that needs no other file and runs no script.
PAGE_START = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Notes</title>
<style>
body { font: 1rem/1.6 system-ui, sans-serif; max-width: 50rem; margin: 2rem auto; padding: 0 1rem }
article { border-top: 1px solid #ccc; content-visibility: auto; contain-intrinsic-size: auto 20rem }
h2 { font-size: 0.9rem; color: #555 }
p { white-space: pre-wrap; overflow-wrap: anywhere }
abbr, mark { cursor: help }
abbr { text-decoration: underline dotted #0b5cad; color: #0b5cad }
</style>
<p>Point at an <abbr title="its sense">underlined</abbr> term to see its sense. \
A <mark title="its likeliest senses">marked</mark> one is in doubt.</p>
"""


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


def note_as_html(title: str, text: str, mentions: Iterable[Mention]) -> str:
    """A note for `PAGE_START`'s page: senses show on hover, and doubtful mentions are marked."""
    parts: list[str] = []
    at = 0
    for mention in mentions:
        if mention["status"] == "not_term" or mention["start"] < at:
            continue
        tag, hint = ("abbr", mention["sense"]) if mention["sense"] else ("mark", _doubt(mention))
        element = f'<{tag} title="{escape(hint)}">{escape(mention["text"])}</{tag}>'
        parts += escape(text[at : mention["start"]]), element
        at = mention["end"]
    body = "".join([*parts, escape(text[at:])])
    return f"<article><h2>{escape(title)}</h2><p>{body}</p></article>\n"


def _doubt(mention: Mention) -> str:
    likeliest = sorted(mention["scores"].items(), key=lambda score: -score[1])[:2]
    if mention["status"] == "unfamiliar":
        return "unfamiliar: it may have a sense that is not listed"
    return "unsure: " + ", ".join(f"{sense} {share:.0%}" for sense, share in likeliest)
