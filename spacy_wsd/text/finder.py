"""Finding the mentions of terms in notes."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spacy_wsd.errors import InputError
from spacy_wsd.text.names import word_keys
from spacy_wsd.text.phrases import PhraseFinder
from spacy_wsd.text.records import Record, RecordSpan
from spacy_wsd.text.spellings import JOINED, Spellings
from spacy_wsd.text.terms import Term, term_key, tidy
from spacy_wsd.text.words import Words

_LETTER = r"[^\W\d_]"
_DOTTED = re.compile(r"\w\.\w")
_DOTTED_BEFORE = re.compile(rf"(?<=\b{_LETTER}\.)")
_DOTTED_AFTER = re.compile(rf"(?<=\.){_LETTER}\b|\.{_LETTER}\b")
# `p.o.`, `q.h.s`, `Ph.D.` and `q.4-6h.`, from their first letter.
_DOTTED_FORM = re.compile(
    rf"(?:{_LETTER}{{1,2}}\.)+(?:\d\d?(?:-\d\d?)? ?\.?)?{_LETTER}{{1,2}}\b\.?"
)
_JOINED = re.compile(rf"(\d*)({_LETTER}\w*?{_LETTER}|{_LETTER})(\d*)")
_LONGEST_DOTTED = 6  # from the piece before a dot to the end of the one after it
_DOT, _THE = Words([".", "the"]).hashes[::2]

# What follows letters that are part of a code, an address on the internet, or one in the post;
# or that are the ending of `tablet(s)` or `DIAGNOSIS (ES)`.
_OF_A_CODE = re.compile(
    r"(?P<number>(?<!\d)-\d+(?![\d%/]|[.,-]\d))|-\d+-\d+\b(?!%)"
    r"|[\w.-]{0,60}@[\w-]+\.[a-z]|[\w-]{0,60}\.(?:com|org|net|gov|edu|nhs)\b"
    r"|(?<=\b(?:A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|P[AR]"
    r"|RI|S[CD]|T[NX]|UT|V[AT]|W[AIVY])),? +\d{5}\b(?! ?(?:[Uu]nits|IU|U\b|/))"
    r"|(?<=\d)[/.]\d"
    r"|(?<=[a-z,] (?:SA|WA|NT)) [056]\d{3}\b"
    r"|\)(?i:(?<=[a-z]\(s\))|(?<=[a-z]\(es\))|(?<=gnosis \(es\)))"
)
# A letter that is part of a word: `T-cell`, `O'Brien`, and the initial of `E. coli`.
_OF_A_WORD = re.compile(rf"[-'’]{_LETTER}{{2}}|\. ?[a-z]{{3}}")
_OF_A_SENTENCE = re.compile(r" +[a-z\d]")

# Bits 0 to 3 of a phrase's cases are the `letter_cases` in which it is found.
_ANY_CASE, _IF_SMALL, _IF_AFTER_THE = 15, 16, 32


class Found(NamedTuple):
    """A mention, at offsets into its own text. `span` is set if a record gave it."""

    text: int
    start: int
    end: int
    term: str
    span: RecordSpan | None = None


class MentionFinder:
    """Finds terms and their variants. The longest match wins, then the exact spelling.

    stop_words: Those of the language. With them, `RA` is also found as `ra` in a note that has no
        capitals. `OR` is then found only in `the or`, where it cannot be the ordinary word.
    """

    def __init__(self, terms: Iterable[Term], stop_words: Collection[str] = ()) -> None:
        terms = list(terms)
        self._spellings = spellings = Spellings(terms, stop_words)
        self.term_of = spellings.term_of
        self._listed_spellings = {term.name: term.spellings for term in terms}
        self._names = {term_key(name): name for name in spellings.names}
        self._joined = {
            spelling: term
            for spelling, term in (spellings.any_case | spellings.exact).items()
            if JOINED in (spelling[0], spelling[-1])
        }
        self._takes_numbers = {term for form, term in self._joined.items() if form[-1] == JOINED}

        # `A` and `All` are terms, but not in `A small cut` and `All the`.
        self._openers = {word.title() for word in stop_words if word in spellings.forms}
        # The spellings that are a mention wherever they stand.
        self._plain = {
            spelling: term
            for spelling, term in spellings.exact.items()
            if len(spelling) > 1 and "." not in spelling and spelling not in self._openers
        }

        phrases = list(spellings)
        self._phrases = PhraseFinder(phrases)
        words = Words(phrases)
        cases = 1 << words.letter_cases[words.first_pieces[:-1]]
        for i, small in enumerate(map(str.casefold, phrases)):
            if small in spellings.any_case or "&" in small:
                cases[i] = _ANY_CASE
            elif stop_words and small in spellings.small:
                cases[i] |= _IF_AFTER_THE if small in stop_words else _IF_SMALL
        self._cases = np.zeros(len(phrases), np.uint8)
        np.bitwise_or.at(self._cases, self._phrases.ids, cases)

    def find(self, words: Words) -> list[Found]:
        """Find the mentions in every text, in order. No two overlap."""
        matches = [*self._listed(words), *self._dotted(words), *self._with_numbers(words)]
        if not matches:
            return []
        matches.sort()
        text, bounds = words.text, words.text_starts.tolist()
        found: list[Found] = []
        t = offset = last_start = last_end = 0
        for start, end, term in matches:
            if start < last_end:
                if end - start <= last_end - last_start:
                    continue
                if found and found[-1][:2] == (t, last_start - offset):
                    found.pop()
            while start >= bounds[t + 1]:
                t += 1
                offset = bounds[t]
            last_start, last_end = start, end
            code = _OF_A_CODE.match(text, end)
            if not code or (code["number"] and term in self._takes_numbers):
                found.append(tuple.__new__(Found, (t, start - offset, end - offset, term, None)))
        return found

    def find_or_take(self, words: Words, records: Sequence[Record]) -> list[Found]:
        """The mentions of each record, in order: its `spans` if it has them, else those found."""
        given = {i: record for i, record in enumerate(records) if "spans" in record}
        if not given:
            return self.find(words)
        by_text = defaultdict(list)
        needs_search = len(given) < len(records) or any("partial" in record for record in records)
        for mention in self.find(words) if needs_search else ():
            by_text[mention.text].append(mention)
        for i, record in given.items():
            spans = record["spans"]
            own = [Found(i, s["start"], s["end"], self.term_of_span(record, s), s) for s in spans]
            if "partial" in record:
                taken = {at for mention in own for at in range(mention.start, mention.end)}
                own += [m for m in by_text[i] if taken.isdisjoint(range(m.start, m.end))]
            by_text[i] = sorted(own, key=lambda mention: (mention.start, mention.end))
        return [mention for i in sorted(by_text) for mention in by_text[i]]

    def _listed(self, words: Words) -> Iterator[tuple[int, int, str]]:
        """The listed spellings. Most `or` and `as` are ruled out by their case, as arrays."""
        ids, firsts, lasts = self._phrases.find(words)
        if not len(ids):
            return
        cases = self._cases.take(ids)
        is_wanted = (cases >> words.letter_cases.take(firsts) & 1).view(bool)
        is_small = words.lacks_capitals(words.first_pieces[:-1], words.first_pieces[1:])
        small_starts = set()
        if np.count_nonzero(is_small):
            is_noun = (cases & _IF_AFTER_THE > 0) & (words.hashes[firsts - 1] == _THE)
            is_small = is_small[words.text_of(firsts)] & (is_noun | (cases & _IF_SMALL > 0))
            small_starts.update(words.starts[firsts[is_small]].tolist())
            is_wanted = is_wanted | is_small
        text, plain, forms = words.text, self._plain, self._spellings.forms
        starts, ends = words.starts.take(firsts[is_wanted]), words.ends.take(lasts[is_wanted])
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            if term := plain.get(spelling := text[start:end]):
                yield start, end, term
                continue
            term = self.term_of(spelling)
            if term is None and start in small_starts:
                term = self._spellings.small.get(spelling)
            if not (
                term is None
                or ("." in spelling and _is_inside_dotted_word(text, start, end))
                or (spelling in self._openers and _OF_A_SENTENCE.match(text, end))
                or (end - start == 1 and spelling.lower() in forms and _is_in_word(text, start))
            ):
                yield start, end, term

    def _dotted(self, words: Words) -> Iterator[tuple[int, int, str]]:
        """The forms with dots."""
        text, forms = words.text, self._spellings.forms
        if not forms:
            return
        end = 0
        dots = (words.hashes == _DOT).nonzero()[0]
        dots = dots[words.ends.take(dots + 1) - words.starts.take(dots - 1) <= _LONGEST_DOTTED]
        for start in words.starts.take(dots - 1).tolist():
            if start >= end and (match := _DOTTED_FORM.match(text, start)):
                end = match.end()
                if term := forms.get(term_key(match[0])):
                    yield start, end, term

    def _with_numbers(self, words: Words) -> Iterator[tuple[int, int, str]]:
        """The `mg` of `5mg` and the `BP` of `BP120`."""
        if not self._joined:
            return
        pieces = words.has_joined_number.nonzero()[0]
        starts, ends = words.starts.take(pieces).tolist(), words.ends.take(pieces).tolist()
        for start, end in zip(starts, ends, strict=True):
            if match := _JOINED.fullmatch(words.text, start, end):
                form = JOINED + match[2] if match[1] else match[2] + JOINED
                if term := self._joined.get(form) or self._spellings.any_case.get(form.lower()):
                    yield *match.span(2), term

    def term_of_span(self, record: Record, span: RecordSpan) -> str:
        """The term that a given span is a mention of. A label must lie on its term."""
        text = record["text"][span["start"] : span["end"]]
        found = self.term_of(text) or self._spellings.small.get(text)
        if "term" in span:
            if (name := tidy(span["term"])) not in self._spellings.names:
                name = self.term_of(name) or self._names.get(term_key(name), name)
            spellings = [span["term"], *self._listed_spellings.get(name, ())]
            if "label" in span and found != name and not any(_holds(text, s) for s in spellings):
                raise InputError(
                    f"{place_of(record, span)}: the text there is not the label's term. Offsets "
                    "count characters from 0, a Windows line end counts 2, and the end is "
                    "exclusive. If it is another spelling, list it in the term's `variants`."
                )
            return name
        if found:
            return found
        raise InputError(
            f"{place_of(record, span)}: the span has no `term`, and its text is no listed term. "
            "Give it a `term`, check its offsets, or add the term to the senses table."
        )


def place_of(record: Record, span: RecordSpan) -> str:
    """Say where a span is, for an error message."""
    where = getattr(span, "where", None) or getattr(record, "where", None)
    note = where or (f"Note {record['id']!r}" if "id" in record else "")
    return f"{note or 'A note'}, span {span['start']}-{span['end']}"


def _holds(text: str, term: str) -> bool:
    """Whether a text has a term in it, give or take letter case, marks, number and word order."""
    if text == term:
        return True
    letters = r"[\W_]*".join(map(re.escape, filter(str.isalnum, term))) or re.escape(term)
    is_in = re.search(rf"(?<!{_LETTER}){letters}(?:e?s)?(?!{_LETTER})", text, re.IGNORECASE)
    return bool(is_in or (word_keys(term) and sorted(word_keys(text)) == sorted(word_keys(term))))


def _is_inside_dotted_word(text: str, start: int, end: int) -> bool:
    """Whether this is, say, the `p.o.` of `n.p.o.` or the `M.S.` of `M.S.W.`."""
    return bool(
        _DOTTED.search(text, start, end)
        and (_DOTTED_BEFORE.match(text, start) or _DOTTED_AFTER.match(text, end))
    )


def _is_in_word(text: str, at: int) -> bool:
    """Whether a letter is part of a longer word, with or without dots."""
    return bool(
        _OF_A_WORD.match(text, at + 1)
        or _DOTTED_BEFORE.match(text, at)
        or _DOTTED_AFTER.match(text, at + 1)
    )
