"""From the words that an expert marks to a cue, and from a cue back to its words."""

import operator
import re
from collections.abc import Iterable

from spacy.matcher import Matcher

from spacy_wsd.errors import InputError
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.patterns import highlight_pattern, needs_components
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.records import Pattern
from spacy_wsd.text.terms import MAX_PHRASE_LENGTH, Term, tidy

Highlights = Iterable[tuple[int, int]]

_MOST_HIGHLIGHTS = 50
_PUNCTUATION = " .,;:()[]"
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
    spellings = set(map(_bare, [context.spelling, *term.spellings]))
    return [
        (start, end)
        for start, end in spans
        if _bare(text[start:end]) not in spellings
        and not context.start <= start < end <= context.end
    ]


def cue_of(text: str, start: int, end: int, pipeline: PrivatePipeline) -> Pattern:
    """The cue of a highlight. It fires at least there, however its words are glued to others."""
    pattern = highlight_pattern(next(pipeline.pipe([text[start:end]])))
    if isinstance(pattern, str) or any(
        first < end and start < last for first, last in places_of(pattern, text, pipeline)
    ):
        return pattern
    return tidy(text[start:end])


def places_of(pattern: Pattern, text: str, pipeline: PrivatePipeline) -> list[tuple[int, int]]:
    """The offsets of a cue's words in a text."""
    if isinstance(pattern, str):
        words = r"[\s-]*".join(map(re.escape, _PIECE.findall(pattern)))
        found = re.finditer(rf"(?:\b|(?<![^\W\d_])){words}(?:\b|(?![^\W\d_]))", text, re.IGNORECASE)
        return [match.span() for match in found]
    doc = next(pipeline.pipe([text], annotate=needs_components(pattern)))
    matcher = Matcher(doc.vocab, validate=False)
    matcher.add("cue", [pattern])
    return [(s.start_char, s.end_char) for s in matcher(doc, as_spans=True, allow_missing=True)]


def _bare(phrase: str) -> str:
    return tidy(phrase).strip(_PUNCTUATION).casefold()
