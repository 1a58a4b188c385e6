"""Checking Matcher patterns when they are added, and telling what they need."""

import math
import re
from collections.abc import Collection, Iterator
from typing import Any

from spacy.matcher import Matcher
from spacy.schemas import validate_token_pattern
from spacy.tokens import Token
from spacy.vocab import Vocab

from spacy_wsd.errors import InputError
from spacy_wsd.text.matcher import RegexTest, map_regexes, repeats
from spacy_wsd.text.records import Pattern
from spacy_wsd.text.regexes import linear_search

#: The token attributes that a tokenizer does not set, and what a component assigns to set them.
ANNOTATIONS = {
    "LEMMA": {"token.lemma"},
    "POS": {"token.pos"},
    "TAG": {"token.tag"},
    "MORPH": {"token.morph"},
    "DEP": {"token.dep"},
    **dict.fromkeys(("ENT_TYPE", "ENT_IOB", "ENT_ID"), frozenset({"doc.ents", "token.ent_type"})),
    "ENT_KB_ID": {"token.ent_kb_id"},
    **dict.fromkeys(("IS_SENT_START", "SENT_START"), frozenset({"token.is_sent_start"})),
}
_WORDS = ("LOWER", "ORTH", "TEXT", "NORM", "LEMMA")
_MOST_OPEN_ENDED = 2
LONGEST_PATTERN = 100
_MOST_WAYS = 1000
_WAYS_IF_OPEN_ENDED = 10
_OPEN_ENDED = re.compile(r"[*+]|\{\d*,(\d{2,})?\}|\{\d{3,}\}")


def check_pattern(pattern: list[dict[str, Any]], assigned: Collection[str], where: str) -> None:
    """Refuse a Matcher pattern that is invalid, can never match, or would take too long.

    assigned: What the components before ours set, such as "token.lemma".
    """
    if problem := next(_problems(pattern, assigned), None):
        raise InputError(f"{where}: {problem}")


def needs_components(pattern: Pattern) -> bool:
    """Whether matching takes more than a tokenizer."""
    return not isinstance(pattern, str) and any(
        key == "_" or key.upper() in ANNOTATIONS for token in pattern for key in token
    )


def needs_strings(pattern: list[dict[str, Any]]) -> bool:
    """Whether a Matcher has to share the Doc's vocab, as with a list under FUZZY."""
    tokens = map_regexes(pattern, str)
    values = (value for token in tokens for value in token.values() if isinstance(value, dict))
    return any(isinstance(inner, dict) for value in values for inner in value.values())


def required_words(pattern: list[dict[str, Any]]) -> list[list[str]]:
    """Lists of casefolded words. A text can match only if it holds a word of each list."""
    required = []
    for token in pattern:
        values = {key.upper(): value for key, value in token.items()}
        if values.get("OP") in (None, "+"):
            for key in ("LOWER", "ORTH", "TEXT"):
                if words := _words_of(values.get(key, {})):
                    required.append([word.casefold() for word in words])
    return required


def _problems(pattern: list[dict[str, Any]], assigned: Collection[str]) -> Iterator[str]:
    if not 0 < len(pattern) <= LONGEST_PATTERN:
        yield f"a pattern must describe 1 to {LONGEST_PATTERN} tokens. Correct or remove it."
    if errors := validate_token_pattern(pattern):
        yield f"spaCy's Matcher does not accept the pattern: {errors[0]}. Correct it."
    tokens = [{key.upper(): value for key, value in token.items()} for token in pattern]
    if sum(bool(_OPEN_ENDED.fullmatch(t.get("OP") or "")) for t in tokens) > _MOST_OPEN_ENDED:
        yield (
            f"the pattern has more than {_MOST_OPEN_ENDED} open-ended wildcards or operators, "
            'which can take minutes on one note. Bound them, as in {"OP": "{0,3}"}.'
        )
    if math.prod(map(_n_ways, tokens)) > _MOST_WAYS:
        yield (
            f"the pattern's optional tokens can match in more than {_MOST_WAYS:,} ways, which can "
            "take minutes on one note. Lower their bounds, or make several cues of it."
        )
    if all(token.keys() <= {"OP"} for token in tokens):
        yield "the pattern holds only wildcards, so it matches everywhere. Add a word to it."
    for token in tokens:
        for key, value in token.items():
            yield from _attribute_problems(key, value, assigned)
    try:
        Matcher(Vocab(), validate=False).add("cue", [pattern])
    except re.error as error:
        yield f"the pattern's regular expression is invalid: {error}. Correct it."
    except ValueError as error:
        yield f"spaCy's Matcher does not accept the pattern: {error}"
    regexes: list[str] = []
    map_regexes(pattern, lambda value: regexes.extend(RegexTest(value).regexes))
    if not all(map(linear_search, regexes)):
        yield (
            "the pattern's regular expression may take hours on one word, since it looks ahead or "
            "behind, refers to a group, or repeats hundreds of times. Write it without that. To "
            'rule words out, use {"REGEX": {"NOT_IN": ["^no"]}}; for a plain brace, use \\{.'
        )


def _n_ways(token: dict[str, Any]) -> int:
    """How many ways a token adds to those in which a pattern can match at one place."""
    if token.get("OP") == "?":
        is_definite = token.get("IS_SPACE") or any(isinstance(token.get(k), str) for k in _WORDS)
        return 1 if is_definite else 2
    if counts := repeats(token):
        return len(counts)
    return _WAYS_IF_OPEN_ENDED if _OPEN_ENDED.fullmatch(token.get("OP") or "") else 1


def _attribute_problems(key: str, value: Any, assigned: Collection[str]) -> Iterator[str]:
    if key in ANNOTATIONS and set(ANNOTATIONS[key]).isdisjoint(assigned):
        yield (
            f"the pattern uses {key}, which no earlier component of this pipeline sets. Use LOWER "
            "instead, or start from a trained pipeline, such as en_core_web_sm."
        )
    if key == "_":
        for name in value:
            if not Token.has_extension(name):
                yield f"the pattern uses token._.{name}, which is not registered. Register it."
    if key in _WORDS:
        for word in _words_of(value):
            if key == "LOWER" and word != word.lower():
                yield (
                    f"LOWER is {word!r}, which has capitals and so never matches. Write "
                    f"{word.lower()!r}, or use TEXT to match the capitals."
                )
            if len(word.split()) > 1:
                yield (
                    f"{key} is {word!r}, but one token never holds a space. Describe each word "
                    "on its own, or give the cue as a plain phrase."
                )


def _words_of(value: Any) -> list[str]:
    """The words that an attribute's value spells out: itself, or those that it lists under IN."""
    words = value.get("IN", value.get("in")) if isinstance(value, dict) else [value]
    return [word for word in words or [] if isinstance(word, str)]
