"""From the words that an expert marks to a cue that fires where they were marked."""

import re
from typing import Any

import numpy as np
from spacy.tokens import Doc

from spacy_wsd.text.matcher import PatternMatcher
from spacy_wsd.text.patterns import LONGEST_PATTERN
from spacy_wsd.text.phrases import joining_hyphens
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.records import Pattern
from spacy_wsd.text.terms import MAX_PHRASE_LENGTH, Term, tidy
from spacy_wsd.text.words import Words

#: What stands for any number in a word such as `37.5C`.
ANY_NUMBER = r"\d+(?:[.,]\d+)*"

_NUMBER = re.compile(ANY_NUMBER)
_PUNCTUATION = " .,;:()[]"
# This much text on each side decides where a highlight's words and tokens end.
_REACH = 100


def highlight_pattern(text: str, start: int, end: int, pipeline: PrivatePipeline) -> Pattern:
    """The cue of a highlight. Any number may stand in the place of a number.

    A word that is marked in part counts whole. Where the tokenizer glues the highlight to other
    words, as in `T:37.5C`, the cue is the phrase as it stands.
    """
    near, start, end = _whole_words(text, start, end)
    phrase = tidy(near[start:end])
    if len(phrase) > MAX_PHRASE_LENGTH or not _NUMBER.search(phrase):
        return phrase
    alone, in_place = pipeline.pipe([near[start:end], near])
    if pattern := _with_any_number(alone):
        matches = PatternMatcher({0: pattern}, in_place.vocab)(in_place)
        if any(first < end and start < last for _, first, last in matches):
            return pattern
    return phrase


def is_term_alone(
    text: str, highlight: tuple[int, int], mention: tuple[int, int], term: Term
) -> bool:
    """Whether a highlight holds nothing but the term, and so would fire on every mention."""
    near, start, end = _whole_words(text, *highlight)
    spellings = set(map(_bare, [text[slice(*mention)], *term.spellings]))
    is_inside = mention[0] <= highlight[0] and highlight[1] <= mention[1]
    return is_inside or _bare(near[start:end]) in spellings


def _whole_words(text: str, start: int, end: int) -> tuple[str, int, int]:
    """The text near a highlight, and the offsets in it of the words that the highlight touches."""
    offset = max(start - _REACH, 0)
    near, start, end = text[offset : end + _REACH], start - offset, end - offset
    words = Words([near])
    touched = np.flatnonzero((words.ends > start) & (words.starts < end))
    if not len(touched):
        return near, start, end
    # A hyphen between two words, or the `'s` of `pt's`, is read otherwise at the edge of a phrase.
    first, last = touched[[0, -1]]
    is_joint = joining_hyphens(words)
    if near[words.starts[first]] in "'’" and words.ends[first] - words.starts[first] > 1:
        first -= 1
    left, right = words.starts[first - is_joint[first]], words.ends[last + is_joint[last]]
    return (
        (near, int(left), int(right)) if right - left <= MAX_PHRASE_LENGTH else (near, start, end)
    )


def _with_any_number(highlight: Doc) -> list[dict[str, Any]] | None:
    pattern: list[dict[str, Any]] = []
    for token in (token for token in highlight if not token.is_space):
        if _NUMBER.fullmatch(token.text):
            pattern.append({"LIKE_NUM": True})
        elif _NUMBER.match(token.text):
            unit = ANY_NUMBER.join(map(re.escape, _NUMBER.split(token.lower_)))
            pattern.append({"LOWER": {"REGEX": rf"^{unit}\.?$"}})  # spaCy leaves the dot on "C."
        else:
            pattern.append({"LOWER": token.lower_})
        pattern.append({"IS_SPACE": True, "OP": "?"})
    is_general = any("LIKE_NUM" in t or isinstance(t.get("LOWER"), dict) for t in pattern)
    return pattern[:-1] if is_general and len(pattern) <= LONGEST_PATTERN else None


def _bare(phrase: str) -> str:
    return tidy(phrase).strip(_PUNCTUATION).casefold()
