"""Telling whether two names are those of one sense. A wrong match is worse than none."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile
from operator import eq

_WORD = re.compile(r"[^\W_]+")
_POSSESSIVE = re.compile(r"['’]s\b|[\u0300-\u036f]")
# Rewrites that make British and American, and singular and plural, spellings equal. The results
# are only compared, so they need not be words.
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<=..)ies$", "y"),
        (r"(?<=..)(?:[ei]s|(?<![su])s)$", ""),
        (r"(?<=..)ae$", "a"),
        (r"[ao]e(?=.)", "e"),
        (r"(?<=..)our(?=$|al)", "or"),
        (r"(?<=.[tb])re$", "er"),
        (r"(?<=..[iy])z", "s"),
        (r"sulph", "sulf"),
        (r"leuc(?=[oe])", "leuk"),
        (r"trophin", "tropin"),
        # With every e gone, `methane sulfonate` is `methanesulfonate`. `hepatitis E` keeps its own.
        (r"(?<=..)e|e(?=..)|(?<=.)e(?=.)", ""),
    ]
]

_REMARK = re.compile(r"\([^()]*\)|:\s?[A-Z]+$")
_COUNTING = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ORDINALS = {word: str(number) for number, word in enumerate(_COUNTING.split(), 1)}

#: Words that an abbreviation need not spell, and that do not tell two names apart.
LINKS = frozenset(["a", "an", "and", "at", "by", "for", "in", "of", "on", "the", "to", "with"])

# How alike two names are. Less than the last of these counts as not at all.
_EQUAL, _SAME_WORDS, _SAME_LETTERS, _PART = 1.0, 0.9, 0.8, 0.7
_LONGEST_ENDING, _SHORTEST_ROOT = 4, 4
_SHORTEST_COMPOUND, _COMPOUND_RATIO = 15, 0.9


def name_key(name: str) -> str:
    """What the spellings of one name share, across plural, hyphen, case, British and American."""
    return "".join(word_keys(name))


def word_keys(text: str) -> list[str]:
    """The part of a `name_key` that each word gives."""
    return list(map(_word_key, _words(text)))


def is_same_name(name: str, other: str) -> bool:
    """Whether two names have the same words, give or take their order and endings."""
    return _resemblance(name, other) >= _SAME_WORDS


def closest_sense(names: Sequence[str], senses: Sequence[Sequence[str]]) -> int:
    """Which sense some names are those of, or -1 if none, or two equally.

    senses: Each sense's name, and then its synonyms.
    """
    scores = [
        max(
            _resemblance(name, other) - 0.01 * (i + j > 0)  # a synonym gives way to a name
            for i, name in enumerate(names)
            for j, other in enumerate(others)
        )
        for others in senses
    ]
    best = max(scores, default=0)
    return scores.index(best) if best > 0 and scores.count(best) == 1 else -1


@lru_cache(maxsize=1 << 16)
def _resemblance(name: str, other: str) -> float:
    key, other_key = name_key(name), name_key(other)
    if key == other_key:
        return _EQUAL if key else 0.0
    # `hepatitis A` is not `hepatitis E`, nor `type 1 diabetes` `type 2 diabetes`.
    marks, other_marks = ({w for w in _words(each) if len(w) == 1} for each in (name, other))
    if marks - other_marks and other_marks - marks:
        return 0.0
    # Nor is `heart failure (left)` `heart failure (right)`.
    remarks, other_remarks = (set(word_keys(" ".join(_REMARK.findall(n)))) for n in (name, other))
    if remarks - set(word_keys(other)) and other_remarks - set(word_keys(name)):
        return 0.0
    if name_key(_REMARK.sub(" ", name)) == name_key(_REMARK.sub(" ", other)) != "":
        return _SAME_WORDS
    few, many = sorted(map(main_words, (name, other)), key=len)
    if few and all(any(_share_root(word, each) for each in many) for word in few):
        if all(any(_share_root(word, each) for each in few) for word in many):
            return _SAME_WORDS
        # `left anterior descending` is the artery, but `artery` alone is not.
        if 2 * len(few) >= len(many) and (len(few) > 1 or _share_root(few[0], many[0])):
            return _PART
    # `cerebral vascular accident` is `cerebrovascular accident`.
    is_opposite = ("hypr" in key) != ("hypr" in other_key)
    if min(len(key), len(other_key)) >= _SHORTEST_COMPOUND and not is_opposite:
        return _SAME_LETTERS * (SequenceMatcher(None, key, other_key).ratio() >= _COMPOUND_RATIO)
    return 0.0


def main_words(name: str) -> list[str]:
    """The keys of a name's words, less links, a remark in brackets and a final `:ABBR`.

    The remark stays after a lone word, where it tells the meaning: `T2 (thoracic vertebra 2)`.
    """
    bare = _REMARK.sub(" ", name)
    name = bare if len(_words(bare)) > 1 or "(" not in name else name
    return [_ORDINALS.get(word) or _word_key(word) for word in _words(name) if word not in LINKS]


def _share_root(word: str, other: str) -> bool:
    """Whether two words differ in their endings at most, as `atrium` and `atrial` do."""
    root = sum(1 for _ in takewhile(bool, map(eq, word, other)))
    ending = max(len(word), len(other)) - root
    return ending == 0 or (root >= _SHORTEST_ROOT and ending <= min(_LONGEST_ENDING, root - 1))


def _words(text: str) -> list[str]:
    return _WORD.findall(_POSSESSIVE.sub("", unicodedata.normalize("NFD", text.casefold())))


@lru_cache(maxsize=1 << 16)
def _word_key(word: str) -> str:
    for pattern, replacement in _REWRITES:
        word = pattern.sub(replacement, word)
    return word
