"""Which term a stretch of text is a spelling of."""

import re
from collections.abc import Collection, Iterable, Iterator
from unicodedata import normalize

from spacy_wsd.text.terms import Term, term_key, tidy

#: In a variant, this stands for a joined number: `BP#`, `#mg`.
JOINED = "#"

_VOWEL = re.compile("[aeiouy]")


class Spellings:
    """The spellings of some terms. An exact one wins over one in another letter case.

    exact: The term of each spelling as it is written.
    any_case: The term of each casefolded spelling that is found in any letter case.
    small: The same for those that are found in small letters only in a note with no capitals.
    forms: The term of each `term_key` that is also found with dots, or with spaces round `&`.
    """

    def __init__(self, terms: Iterable[Term], stop_words: Collection[str] = ()) -> None:
        terms = list(terms)
        self.names = {term.name for term in terms}
        self.exact: dict[str, str] = {}
        self.any_case: dict[str, str] = {}
        self.small: dict[str, str] = {}
        self.forms: dict[str, str] = {}
        listed = [(term, _plain(term.name)) for term in terms]
        listed += [(term, _plain(variant)) for term in terms for variant in term.variants]
        for term, spelling in listed:
            self.exact.setdefault(spelling, term.name)
            if not term.matches_case(spelling):
                self.any_case.setdefault(spelling.casefold(), term.name)
            elif term.match_forms or term.match_case is None:
                self.small.setdefault(spelling.casefold(), term.name)
            if term.match_forms:
                self.forms.setdefault(term_key(spelling), term.name)
        for term, spelling in listed:
            if term.match_forms and spelling.isalpha() and len(spelling) > 1:
                self._add_plurals(term, spelling, stop_words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.exact)

    def term_of(self, text: str) -> str | None:
        """The term that this text is a spelling of."""
        if text in self.exact:
            return self.exact[text]
        if text.isascii() and text.isalnum():
            return self.any_case.get(text.lower())
        text = _plain(text)
        if term := self.exact.get(text) or self.any_case.get(text.casefold()):
            return term
        return self.forms.get(term_key(text)) if "&" in text or "." in text else None

    def _add_plurals(self, term: Term, spelling: str, stop_words: Collection[str]) -> None:
        """`UTIs` and `hrs`, but not `has` for `ha` or `loss` for `los`."""
        plural, small = f"{spelling}s", f"{spelling.lower()}s"
        is_clear = small not in stop_words and (len(small) > 3 or not _VOWEL.search(small))
        is_clear &= not small.endswith("ss")
        if small in self.any_case and not spelling.isupper():
            return  # `Meds` is a term of its own
        if spelling.isupper() or is_clear:
            self.exact.setdefault(plural, term.name)
        if is_clear and not term.matches_case(spelling) and plural.upper() not in self.exact:
            self.any_case.setdefault(small, term.name)


def _plain(text: str) -> str:
    if text.isascii():
        return text if text.isalnum() else tidy(text)
    return normalize("NFKC", tidy(text)).replace("’", "'")
