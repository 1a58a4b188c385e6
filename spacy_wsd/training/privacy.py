"""The one rule for which words of the notes may leave them: as weights, cues, senses or reports.

A name or a number that belongs to one patient must not. So a word needs a reason to be let out:

1. It is in the notes of `_MANY_PATIENTS` known patients.
2. It is a stop word. Or it is one of the glossary's words, and the notes do not use it as a name.
3. Two patients or notes write it in small letters where they use capitals too, and it is seldom
   written otherwise. With few notes and no glossary, one is enough.

From `_MANY_NOTES` on, it must also be in the notes of two patients, or in two notes. A number is
only ever known by its length, and a symbol or an ideograph is no name.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_wsd.glossary.profiles import glossary_words
from spacy_wsd.text.private import LanguageFacts
from spacy_wsd.text.records import Pattern
from spacy_wsd.text.words import LONGEST_NUMBER, Hashes, Words

_MANY_PATIENTS = 5
_MANY_NOTES = 100

_TITLES = Words(["mr mrs ms miss mx dr sir name named called herr frau mme sr sra"]).keys[:-1]
# German writes its nouns like names, but after an article.
_ARTICLES = Words(["der die das dem den des ein eine einem einen einer im am zum zur"]).keys[:-1]
_OF_AN_ADDRESS = Words(["@ . \\ :"]).keys[:-1]
_LONG_NUMBER = re.compile(r"\d{3}")

# What one occurrence of a word shows, as bits.
_SMALL, _BESIDE_TITLE, _LIKE_A_NAME, _NO_NAME = 1, 2, 4, 8


class Occurrences(NamedTuple):
    """The pieces of some notes, in order. All have shape (n_pieces,).

    words: The index of each one's key among the distinct keys.
    notes: The index of its note.
    signs: What `read_signs` gave.
    """

    words: NDArray[np.integer]
    notes: NDArray[np.integer]
    signs: NDArray[np.uint8]


def read_signs(words: Words, language: LanguageFacts) -> NDArray[np.uint8]:
    """What the way in which each piece is written shows."""
    keys, is_title = words.keys, words.is_alphabetic & (words.letter_cases == 2)
    before, after = np.roll(keys, 1), np.roll(keys, -1)
    touches = np.append(words.ends[:-1] == words.starts[1:], False)
    is_in_address = np.isin(before, _OF_AN_ADDRESS) & np.roll(touches, 1)
    is_in_address |= np.isin(after, _OF_AN_ADDRESS[:2]) & touches & np.roll(touches & ~is_title, -1)
    is_titled = np.isin(before, _TITLES)
    is_titled |= np.roll(is_titled, 1) & (~np.roll(words.is_word, 1) | np.roll(is_title, 1))
    is_titled &= words.is_word

    uses_case = np.logical_or.reduceat(np.append(is_title, False), words.first_pieces)[:-1]
    is_small = words.is_in_small_letters & uses_case.repeat(np.diff(words.first_pieces))
    is_small &= ~is_in_address & ~is_titled
    if "der" in language.stop_words:
        is_small |= is_title & np.isin(before, _ARTICLES)
    is_like_name = is_title & (np.roll(words.is_word, 1) | np.roll(is_title, -1)) & ~is_small
    is_no_name = ~words.is_spelt | (keys <= LONGEST_NUMBER)
    signs = _SMALL * is_small + _BESIDE_TITLE * is_titled + _LIKE_A_NAME * is_like_name
    return (signs + _NO_NAME * is_no_name).astype(np.uint8)


def may_leave(
    keys: Hashes,
    occurrences: Occurrences,
    sources: NDArray[np.integer],
    is_patient: NDArray[np.bool_],
    n_notes: int,
    language: LanguageFacts,
) -> NDArray[np.bool_]:
    """Whether each of some distinct words may leave the notes.

    sources, is_patient (n_sampled,): The patient of each note or, if none is known, the note.
    n_notes: How many notes were read, sampled or not.
    """
    words, notes, signs = occurrences
    totals = np.bincount(words, minlength=len(keys))

    def share(sign: int) -> NDArray[np.floating]:
        return np.bincount(words[signs & sign > 0], minlength=len(keys)) / totals.clip(min=1)

    def n_sources(is_counted: NDArray[np.bool_] | slice) -> NDArray[np.integer]:
        return count_groups(words[is_counted], sources[notes[is_counted]], len(keys))

    is_listed = np.isin(keys, Words(sorted(language.stop_words)).keys) | (share(_NO_NAME) == 1)
    if language.is_english:
        known, capitalised = glossary_words()
        is_name = (share(_LIKE_A_NAME) > 0.5) & ~np.isin(keys, capitalised)
        is_listed |= np.isin(keys, known) & ~is_name & (share(_BESIDE_TITLE) < 0.5)
    fewest = 2 if language.is_english or n_notes >= _MANY_NOTES else 1
    is_ordinary = (n_sources(signs & _SMALL > 0) >= fewest) & (share(_SMALL) >= 1 / 3)
    is_free = is_listed | is_ordinary | (n_sources(is_patient[notes]) >= _MANY_PATIENTS)
    return is_free & (n_sources(slice(None)) >= 2) if n_notes >= _MANY_NOTES else is_free


def count_groups(words: NDArray, groups: NDArray, n_words: int) -> NDArray[np.int32]:
    """In how many groups each word occurs."""
    pairs = np.sort(groups.astype(np.int64) * n_words + words)
    is_first = np.diff(pairs, prepend=-1) != 0
    return np.bincount(pairs[is_first] % max(n_words, 1), minlength=n_words).astype(np.int32)


def is_shareable(pattern: Pattern, free: Hashes) -> bool:
    """Whether a phrase, or a pattern made of a highlight, holds only words that may leave.

    free: The sorted keys of those words.
    """
    text = pattern if isinstance(pattern, str) else " ".join(_literals(pattern))
    words = Words([text])
    keys = words.keys[words.is_spelt & (words.keys > LONGEST_NUMBER)]
    return not _LONG_NUMBER.search(text) and bool(np.isin(keys, free).all())


def _literals(pattern: list[dict]) -> Iterable[str]:
    for value in (value for token in pattern for key, value in token.items() if key != "OP"):
        if isinstance(value, dict):
            yield re.sub(r"\\[a-zA-Z]", " ", value.get("REGEX", ""))
        elif isinstance(value, str):
            yield value
