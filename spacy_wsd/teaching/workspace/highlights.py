"""Checking the words that an expert marks, and finding a cue's words."""

import operator
import re
from collections.abc import Iterable

from spacy_wsd.errors import InputError
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.highlights import is_term_alone
from spacy_wsd.text.matcher import PatternMatcher
from spacy_wsd.text.patterns import needs_components
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.records import Pattern
from spacy_wsd.text.terms import MAX_PHRASE_LENGTH, Term, tidy

Highlights = Iterable[tuple[int, int]]

_MOST_HIGHLIGHTS = 50
_PIECE = re.compile(r"[^\W\d_]+|\d+|[^\s-]")


def checked_highlights(
    context: Context, term: Term, highlights: Highlights, where: str
) -> list[tuple[int, int]]:
    """The highlights in order, less any of the term alone, which would fire on every mention."""
    text = context.text
    try:
        spans = sorted({(operator.index(start), operator.index(end)) for start, end in highlights})
    except (TypeError, ValueError):
        raise InputError(f"{where}: give highlights as pairs of offsets, like [(0, 4)].") from None
    if len(spans) > _MOST_HIGHLIGHTS:
        raise InputError(f"{where} has more than {_MOST_HIGHLIGHTS} highlights. Keep the best.")
    for start, end in spans:
        if not (0 <= start < end <= len(text) and tidy(text[start:end])) or "\0" in text[start:end]:
            raise InputError(
                f"{where}: the highlight {start} to {end} holds no word of the question's text, "
                f"which has {len(text):,} characters. Count from its start; the end is exclusive."
            )
        if end - start > MAX_PHRASE_LENGTH:
            raise InputError(
                f"{where}: a highlight is longer than {MAX_PHRASE_LENGTH} characters. Mark only "
                "the few words that tell the sense."
            )
    mention = context.start, context.end
    return [span for span in spans if not is_term_alone(text, span, mention, term)]


def places_of(pattern: Pattern, text: str, pipeline: PrivatePipeline) -> list[tuple[int, int]]:
    """The offsets of a cue's words in a text."""
    if isinstance(pattern, str):
        words = r"[\s-]*".join(map(re.escape, _PIECE.findall(pattern)))
        found = re.finditer(rf"(?:\b|(?<![^\W\d_])){words}(?:\b|(?![^\W\d_]))", text, re.IGNORECASE)
        return [match.span() for match in found]
    doc = next(pipeline.pipe([text], annotate=needs_components(pattern)))
    return [(start, end) for _, start, end in PatternMatcher({0: pattern}, doc.vocab)(doc)]
