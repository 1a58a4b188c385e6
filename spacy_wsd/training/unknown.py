"""The short forms in some notes that no term covers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from spacy_wsd.text.contexts import Context
from spacy_wsd.text.terms import Term, term_key

# `ZQT`, `eGFR` and `CD20`; `I&D` and `c/w`; and small letters with no vowel.
_SHORT_FORM = re.compile(
    r"(?<![\w'’&])(?:[a-z]?[A-Z][a-z]?[A-Z]{1,4}\d{0,2}(?=s?\b)|[A-Z]{1,2}&[A-Z]{1,2}\b"
    r"|(?<!/)[a-z]/[a-z]\b(?!/)|[b-df-hj-np-tv-xz]{2,5}\b)(?![&]|['’][^s])"
)
#: A Roman numeral, or what stands in the place of a name or a date.
NO_SHORT_FORM = re.compile(r"[IVX]*I{2,3}[ABC]?|X?VI|X+I?[VX]?|x+|XYZ?|YY+|ABCD")
_PART = re.compile(r"[^\W_]+")
_SMALL_WORD = re.compile(r"[a-z]*[aeiouy][a-z]*")
_CAPITALS_BEFORE = re.compile(r"\b[A-Z]{2,}[,/]?[ /-]$")
_CAPITALS_AFTER = re.compile(r",?[ /-][A-Z]{2,}\b|(?<=[A-Z]{4}):")

_MOST_CHARACTERS = 20_000_000
_FEWEST_SOURCES = 2
_N_EXAMPLES = 3
_REACH = 200


class UnknownForm(NamedTuple):
    """A short form, its number of mentions, and a few of them, from different sources."""

    spelling: str
    n_mentions: int
    examples: list[Context]


def unknown_forms(notes: Iterable[tuple[str, int]], terms: Iterable[Term]) -> list[UnknownForm]:
    """The short forms that are no spelling of any of some terms, the commonest first.

    Some may be initials or names. Before one leaves the notes, ask `privacy.may_show_form`.

    notes: Each one's text and source, in random order. Only so many are read.
    """
    spellings = [spelling for term in terms for spelling in term.spellings]
    known = {*map(term_key, spellings), *_PART.findall(" ".join(spellings).casefold())}
    counts, words, size = Counter[str](), Counter[str](), 0
    examples: dict[str, dict[int, Context]] = defaultdict(dict)
    for text, source in notes:
        words.update(text.split())
        for match in _SHORT_FORM.finditer(text):
            form, (start, end) = match[0], match.span()
            if form.lower() in known or stands_in_capitals(text, start, end):
                continue
            counts[form] += 1
            if len(examples[form]) < _N_EXAMPLES and source not in examples[form]:
                left = max(0, start - _REACH)
                place = text[left : end + _REACH], start - left, end - left, left
                examples[form][source] = Context(*place, source=source)
        if (size := size + len(text)) > _MOST_CHARACTERS:
            break

    def is_short_form(form: str) -> bool:
        small = form.lower()
        is_word = _SMALL_WORD.fullmatch(small) and words[small] + words[form.title()] > counts[form]
        stems = {small.rstrip("0123456789"), small.removesuffix("s") if form.islower() else small}
        return not (is_word or NO_SHORT_FORM.fullmatch(form)) and known.isdisjoint(stems)

    return [
        UnknownForm(form, n, [*examples[form].values()])
        for form, n in sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        if len(examples[form]) >= _FEWEST_SOURCES and is_short_form(form)
    ]


def stands_in_capitals(text: str, start: int, end: int) -> bool:
    """Whether a word may be in capitals only as a heading, or because its neighbours are."""
    before = _CAPITALS_BEFORE.search(text, max(0, start - 30), start)
    return text[start:end].isupper() and bool(before or _CAPITALS_AFTER.match(text, end))
