"""spaCy's Matcher, without the two ways in which one pattern can take hours."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, product
from typing import Any

from spacy.matcher import Matcher
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from spacy_wsd.text.regexes import linear_search

TokenPattern = list[dict[str, Any]]

_RANGE = re.compile(r"\{(\d*),(\d+)\}")
# A Matcher looks through all of its tests for each token that is added to it.
_PATTERNS_A_MATCHER = 200


class PatternMatcher:
    """Finds what a Matcher finds. Regular expressions and `{n,m}` do not backtrack.

    patterns: Each under a number from 0 up, by which its matches are known.
    """

    def __init__(self, patterns: Mapping[int, TokenPattern], vocab: Vocab) -> None:
        self._patterns, self._vocab = patterns, vocab
        items = list(patterns.items())
        self._matchers = [
            _make_matcher(items[i : i + _PATTERNS_A_MATCHER], vocab)
            for i in range(0, len(items), _PATTERNS_A_MATCHER)
        ]

    def __call__(self, tokens: Doc | Span) -> Iterator[tuple[int, int, int]]:
        """Yield each match's number, and its character offsets in the Doc."""
        for matcher in self._matchers:
            for key, first, stop in matcher(tokens, allow_missing=True):
                match = tokens[first:stop]
                yield key - 1, match.start_char, match.end_char

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._patterns, self._vocab)


def repeats(token: Mapping[str, Any]) -> range | None:
    """How often a token may occur, if its operator is `{n,m}`."""
    bounds = _RANGE.fullmatch(token.get("OP") or token.get("op") or "")
    return range(int(bounds[1] or 0), int(bounds[2]) + 1) if bounds else None


def map_regexes(value: Any, change: Callable[[Any], Any]) -> Any:
    """Copy a pattern, with what stands under each `REGEX` changed."""
    if isinstance(value, list):
        return [map_regexes(each, change) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        key: change(each) if key.upper() == "REGEX" else map_regexes(each, change)
        for key, each in value.items()
    }


class RegexTest:
    """What stands under `REGEX`: one expression, or lists of them under `IN` and `NOT_IN`."""

    def __init__(self, value: str | Mapping[str, list[str]]) -> None:
        lists = {"IN": [value]} if isinstance(value, str) else value
        self.regexes = list(chain.from_iterable(lists.values()))
        # What needs backtracking is refused when it is added, but a saved pipeline may hold it.
        self._searches = [
            (key.upper() != "NOT_IN", [linear_search(r) or re.compile(r).search for r in regexes])
            for key, regexes in lists.items()
        ]

    def search(self, text: str) -> bool:
        return all(any(s(text) for s in each) == wanted for wanted, each in self._searches)


def _make_matcher(patterns: list[tuple[int, TokenPattern]], vocab: Vocab) -> Matcher:
    # A Matcher takes no other engine. So it is given a number in place of each regular
    # expression, and what it compiles from that number is then replaced.
    numbers: dict[str, str] = {}
    tests: dict[str, RegexTest] = {}

    def number(value: Any) -> str:
        key = numbers.setdefault(repr(value), str(len(numbers)))
        tests[key] = RegexTest(value)
        return key

    matcher: Any = Matcher(vocab, validate=False)
    for key, pattern in patterns:
        matcher.add(key + 1, _spelt_out(map_regexes(pattern, number)))
    for predicate in matcher._extra_predicates:
        if isinstance(predicate.value, re.Pattern):
            predicate.value = tests[predicate.value.pattern]
    return matcher


def _spelt_out(pattern: TokenPattern) -> list[TokenPattern]:
    """One pattern for each count of each `{n,m}`, which a Matcher tries in 2 ** (m - n) ways."""
    choices = []
    for token in pattern:
        once = {key: value for key, value in token.items() if key.upper() != "OP"}
        counts = repeats(token)
        choices.append([[once] * count for count in counts] if counts else [[token]])
    return [tokens for parts in product(*choices) if (tokens := list(chain(*parts)))]
