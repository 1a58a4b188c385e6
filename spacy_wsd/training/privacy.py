"""The one rule for which words of the notes may leave them: as weights, cues, senses or reports.

A name or a number that belongs to one patient must not. So a word needs a reason to be let out:

1. It is in the notes of `MANY_PATIENTS` known patients.
2. It is a stop word. Or it is one of the glossary's words, and the notes do not use it as a name.
3. Two patients or notes write it in small letters where they use capitals too, and it is seldom
   written otherwise. With few notes and no glossary, one is enough.

From `_MANY_NOTES` on, it must also be in the notes of two patients, or in two notes. A number is
only ever known by its length, and a symbol or an ideograph is no name.

`discover` writes words down that nobody has seen yet. So unless they are in the notes of
`MANY_PATIENTS`, they must also show that they are no person: see the `may_show` functions. Small
letters are no proof there, and for a short form, which seldom has any, they are not asked for.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_wsd.glossary.profiles import glossary_words
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.private import LanguageFacts
from spacy_wsd.text.records import Pattern
from spacy_wsd.text.words import LONGEST_NUMBER, Hashes, Words

MANY_PATIENTS = 5
_MANY_NOTES = 100

_TITLES = Words(["mr mrs ms miss mx dr sir name named called herr frau mme sr sra"]).keys[:-1]
# German writes its nouns like names, but after an article.
_ARTICLES = Words(["der die das dem den des ein eine einem einen einer im am zum zur"]).keys[:-1]
_OF_AN_ADDRESS = Words(["@ . \\ :"]).keys[:-1]
_LONG_NUMBER = re.compile(r"\d{3}")
_LETTERS = re.compile(r"[^\W\d_]+")
# What stands before a thing and not a person; what stands beside a person; and a run of names.
_BEFORE_A_THING = re.compile(
    r"(?i)\b(?:the|an?|no|any|some|his|her|their|left|right|bilateral|mild|moderate|severe|acute"
    r"|chronic|normal|repeat|recent) $"
)
_AFTER_A_PERSON = re.compile(
    r"(?i)['’]s\b|,? (?:family|household|says|said|reports|states|denies|feels|presents|lives"
    r"|attends|complains|is an? \d|\d+ ?(?:y\.?/?o|year|[MF]\b))"
)
_BEFORE_A_PERSON = re.compile(r"(?i)\b(?:mrs?|ms|miss|mx|dr|name|patient|pt|signed|by)[.:]? $")
_EPONYM = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+){0,2} (?:[a-z]+ )?(?:syndrome|disease|virus)")
_SHARE_OF_A_THING = 0.2
_LONG_WORD = 7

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
    is_free = is_listed | is_ordinary | (n_sources(is_patient[notes]) >= MANY_PATIENTS)
    return is_free & (n_sources(slice(None)) >= 2) if n_notes >= _MANY_NOTES else is_free


def fewest_sources(n_notes: int) -> int:
    """In how many patients' notes, or notes, a phrase must be."""
    return 2 if n_notes >= _MANY_NOTES else 1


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
    return not _LONG_NUMBER.search(text) and _holds(free, keys)


def may_show_cue(word: str, contexts: Sequence[Context]) -> bool:
    """Whether a word near some mentions is no name, as `ROSE` and `quillfeather` may be."""
    near = [context for context in contexts if re.search(rf"\b{re.escape(word)}\b", context.text)]
    return bool(near) and word.islower() and _are_known(word, (each.patient for each in near))


def may_show_long_form(long: str, short: str, patients: Iterable[str | None]) -> bool:
    """Whether a definition is not that of a person, as `Rose White (RW)` is."""
    words = _LETTERS.findall(long)
    if len(words) <= 3 and not any(word.islower() and len(word) > 3 for word in words):
        return False
    initials = iter(word[0].lower() for word in words)
    may_be_a_name = all(letter in initials for letter in short.lower() if letter.isalpha())
    is_technical = len(words) > 2 and any(map(_is_long_and_plain, words))
    return is_technical or _are_known(long, patients) or not may_be_a_name


def is_eponym(long: str) -> bool:
    """Whether a defined long form is named after its discoverer or a place, and so no patient."""
    return bool(_EPONYM.fullmatch(long))


def may_show_form(contexts: Sequence[Context]) -> bool:
    """Whether the short form of some mentions is neither someone's initials nor a name.

    It must never stand where a person would, nor be the initials of a name near it. If it has the
    shape of either, with two letters or a vowel, it must also stand where only a thing would.
    """
    if _are_many(context.patient for context in contexts):
        return True
    things = [context.source for context in contexts if _is_like_a_thing(context)]
    is_thing = len(set(things)) > 1 and len(things) >= _SHARE_OF_A_THING * len(contexts)
    return is_thing and not any(map(_is_like_a_person, contexts))


def may_show_group(contexts: Sequence[Context]) -> bool:
    """Whether some mentions of a known term are not mostly someone's initials."""
    is_shared = _are_many(context.patient for context in contexts)
    return is_shared or 2 * sum(map(_is_like_a_person, contexts)) < len(contexts)


def _is_like_a_thing(context: Context) -> bool:
    spelling, start = context.spelling, context.start
    letters = "".join(_LETTERS.findall(spelling)).lower()
    has_no_vowel = len(letters) > 2 and not re.search("[aeiouy]", letters)
    is_in_place = _BEFORE_A_THING.search(context.text, max(0, start - 12), start)
    return bool(has_no_vowel or is_in_place or "&" in spelling or "/" in spelling)


def _is_like_a_person(context: Context) -> bool:
    """Whether a mention stands where a person would, or near a name that it is the initials of."""
    text, start = context.text, context.start
    if _BEFORE_A_PERSON.search(text, max(0, start - 10), start):
        return True
    initials = "".join(_LETTERS.findall(context.spelling))
    words = r"[^\W\d_]*\.?[ -]".join(initials)
    runs = re.findall(rf"(?i)\b(?=\w\w){words}[^\W\d_]+", text)
    has_name = any(run.istitle() or run.isupper() or not _are_known(run, ()) for run in runs)
    return has_name or bool(_AFTER_A_PERSON.match(text, context.end))


def _are_known(text: str, patients: Iterable[str | None]) -> bool:
    """Whether some words are no name, in whatever letter case the notes have them.

    patients: Those of the notes that hold them, or None where that is not known.
    """
    keys = Words([" ".join(_LETTERS.findall(text))]).keys[:-1]
    return _are_many(patients) or _holds(glossary_words()[0], keys)


def _is_long_and_plain(word: str) -> bool:
    """Whether the glossary writes a word in small letters, and it is too long for most names."""
    (known, capitalised), key = glossary_words(), Words([word]).keys[:1]
    return len(word) >= _LONG_WORD and _holds(known, key) and not _holds(capitalised, key)


def _holds(ordered: Hashes, keys: Hashes) -> bool:
    return bool((ordered.searchsorted(keys, "right") > ordered.searchsorted(keys)).all())


def _are_many(patients: Iterable[str | None]) -> bool:
    return len(set(patients) - {None}) >= MANY_PATIENTS


def _literals(pattern: list[dict]) -> Iterable[str]:
    for value in (value for token in pattern for key, value in token.items() if key != "OP"):
        if isinstance(value, dict):
            yield re.sub(r"\\[a-zA-Z]", " ", value.get("REGEX", ""))
        elif isinstance(value, str):
            yield value
