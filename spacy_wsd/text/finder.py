"""Finding the mentions of terms in notes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from unicodedata import normalize

from spacy_wsd.errors import InputError
from spacy_wsd.text.phrases import PhraseFinder
from spacy_wsd.text.records import Record, RecordSpan
from spacy_wsd.text.terms import Term, tidy
from spacy_wsd.text.words import Words

_DOTTED = re.compile(r"\w\.\w")
_DOTTED_BEFORE = re.compile(r"(?<=\b[^\W\d]\.)")
_DOTTED_AFTER = re.compile(r"(?<=\.)[^\W\d]\b|\.[^\W\d]\b")


class Found(NamedTuple):
    """A mention, at offsets into its own text. `span` is set if a record gave it."""

    text: int
    start: int
    end: int
    term: str
    span: RecordSpan | None = None


class _Spelling(NamedTuple):
    term: str
    text: str
    matches_case: bool
    is_variant: bool


class MentionFinder:
    """Finds terms and their variants. The longest match wins, then the exact spelling."""

    def __init__(self, terms: Iterable[Term]) -> None:
        spellings = [
            _Spelling(term.name, _plain(text), term.matches_case(text), text != term.name)
            for term in terms
            for text in term.spellings
        ]
        self._phrases = PhraseFinder([spelling.text for spelling in spellings])
        self._exact: dict[str, str] = {}
        self._any_case: dict[str, str] = {}
        for spelling in sorted(spellings, key=lambda spelling: spelling.is_variant):
            self._exact.setdefault(spelling.text, spelling.term)
            if not spelling.matches_case:
                self._any_case.setdefault(spelling.text.casefold(), spelling.term)
        self._names = {spelling.term for spelling in spellings}

    def term_of(self, text: str) -> str | None:
        """The term that this text is a mention of."""
        if text in self._exact:
            return self._exact[text]
        if not (text.isascii() and text.isalnum()):
            text = _plain(text)
        return self._exact.get(text) or self._any_case.get(text.casefold())

    def find(self, words: Words) -> list[Found]:
        """Find the mentions in every text, in order. No two overlap."""
        ids, firsts = self._phrases.find(words)
        starts, ends = words.starts[firsts], words.ends[firsts + self._phrases.lengths[ids] - 1]
        texts = words.text_of(firsts)
        offsets = words.text_starts[texts]
        found: list[Found] = []
        taken: set[int] = set()
        columns = (texts, offsets, starts, ends, firsts, firsts + self._phrases.lengths[ids])
        longest_first = (starts - ends).argsort(kind="stable")
        for i, offset, start, end, first, stop in zip(
            *(column[longest_first].tolist() for column in columns), strict=True
        ):
            term = self.term_of(words.text[start:end])
            if term is None or not taken.isdisjoint(range(first, stop)):
                continue
            if stop - first > 1 and _is_inside_dotted_word(words.text, start, end):
                continue
            taken.update(range(first, stop))
            found.append(Found(i, start - offset, end - offset, term))
        found.sort()
        return found

    def find_or_take(self, words: Words, records: Sequence[Record]) -> list[Found]:
        """The mentions of each record, in order: its `spans` if it has them, else those found."""
        needs_search = any("spans" not in record for record in records)
        by_text = defaultdict(list)
        for mention in self.find(words) if needs_search else ():
            by_text[mention.text].append(mention)
        for i, record in enumerate(records):
            if "spans" in record:
                spans = sorted(record["spans"], key=lambda span: (span["start"], span["end"]))
                by_text[i] = [
                    Found(i, span["start"], span["end"], self._term_of_span(record, span), span)
                    for span in spans
                ]
        return [mention for i in sorted(by_text) for mention in by_text[i]]

    def _term_of_span(self, record: Record, span: RecordSpan) -> str:
        if "term" in span:
            name = tidy(span["term"])
            return name if name in self._names else self.term_of(name) or name
        if term := self.term_of(record["text"][span["start"] : span["end"]]):
            return term
        raise InputError(
            f"{place_of(record, span)}: the span has no `term`, and its text is no listed term. "
            "Give it a `term`, check its offsets, or add the term to the senses table."
        )


def place_of(record: Record, span: RecordSpan) -> str:
    """Say where a span is, for an error message."""
    note = getattr(record, "where", None) or (f"Note {record['id']!r}" if "id" in record else "")
    return f"{note or 'A note'}, span {span['start']}-{span['end']}"


def _plain(text: str) -> str:
    return normalize("NFC", tidy(text)).replace("’", "'")


def _is_inside_dotted_word(text: str, start: int, end: int) -> bool:
    """Whether this is, say, the `p.o.` of `n.p.o.` or the `M.S.` of `M.S.W.`."""
    return bool(
        _DOTTED.search(text, start, end)
        and (_DOTTED_BEFORE.match(text, start) or _DOTTED_AFTER.match(text, end))
    )
