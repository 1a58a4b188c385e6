"""Suggesting cues. Training trusts them like an expert's, so only clear ones are suggested."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence

import numpy as np

from spacy_wsd.discovery.candidates import is_stop_word, short_key
from spacy_wsd.discovery.pools import Excerpt
from spacy_wsd.discovery.space import Space
from spacy_wsd.discovery.verdicts import UNEXPLAINED, Mask
from spacy_wsd.text.words import Ints

_MOST_CUES = 5
_LEAST_SOURCES = 3
#: A cue is near at least this share of its sense's mentions, beyond those that have a cue already.
_LEAST_GAIN = 0.05
#: It fires for at most this share of other mentions, as a fraction of its share in its own sense.
_MOST_STRAY = 0.1
_LEAST_PRECISION = 0.85
_LEAST_RARITY = 2.0
_NEAR = 60

_WORD = re.compile(r"\b[^\W\d_]{2,}\b")
_BEFORE = re.compile(r"\b([^\W\d_]{2,})[ /-]$")
_AFTER = re.compile(r"[ /-]([^\W\d_]{2,})\b|:")


def suggest_cues(
    excerpts: Sequence[Excerpt], senses: Ints, space: Space, short_keys: Container[str]
) -> dict[int, list[str]]:
    """Find words near the mentions of each sense, and phrases with them, that no other sense has.

    senses (n_excerpts,): The sense of each mention.
    short_keys: Those of known short forms. Any other word has to be seen in small letters, since
        it may otherwise be a name.
    RETURNS: The cues of each sense, the most useful first.
    """
    near: dict[tuple[str, str], set[int]] = defaultdict(set)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    written: set[str] = set()
    for i, excerpt in enumerate(excerpts):
        written.update(_WORD.findall(excerpt.text))
        for cue, word in _nearby(excerpt):
            near[cue.lower(), word].add(i)
            spellings[cue.lower()][cue] += 1
    terms = {short_key(each.text[each.start : each.end]) for each in excerpts}
    keys = [
        (cue, word)
        for (cue, word), members in sorted(near.items())
        if len({excerpts[i].source for i in members}) >= _LEAST_SOURCES
        and (not word or word in written or (word in short_keys and word.upper() in written))
        and not is_stop_word(word)
        and terms.isdisjoint([word, word.removesuffix("s")])
    ]
    rarities = space.rarities([word or ":" for _, word in keys])
    texts = [excerpt.text.lower() for excerpt in excerpts]
    # With one sense, no other shows which words to shun. A phrase that holds the term is safe.
    may_be_words = len(set(senses.tolist())) > 1 or senses[0] == UNEXPLAINED
    options: dict[int, dict[str, set[int]]] = defaultdict(dict)
    for (cue, word), rarity in zip(keys, rarities, strict=True):
        if cue == word and (rarity < _LEAST_RARITY or not may_be_words):
            continue
        members = near[cue, word]
        sense = Counter(senses[sorted(members)].tolist()).most_common(1)[0][0]
        members = {i for i in members if senses[i] == sense}
        if len(members) < _LEAST_GAIN * np.sum(senses == sense):
            continue
        is_shared = len({excerpts[i].source for i in members}) >= _LEAST_SOURCES
        if is_shared and _is_clear(cue, texts, senses == sense):
            is_plain = cue == word and word in written
            options[sense][cue if is_plain else spellings[cue].most_common(1)[0][0]] = members
    return {sense: _cover(each, int(np.sum(senses == sense))) for sense, each in options.items()}


def _nearby(excerpt: Excerpt) -> Iterator[tuple[str, str]]:
    """The cues that a mention offers, each with its word, in small letters, beside the term."""
    text, start, end = excerpt.text, excerpt.start, excerpt.end
    for word in _WORD.finditer(text, max(0, start - _NEAR), end + 2 * _NEAR):
        if word.end() <= end + _NEAR:
            yield word[0], word[0].lower()
    if before := _BEFORE.search(text, max(0, start - _NEAR), start):
        yield text[before.start() : end], before[1].lower()
    if after := _AFTER.match(text, end):
        yield text[start : after.end()], (after[1] or "").lower()


def _is_clear(cue: str, texts: Sequence[str], is_own: Mask) -> bool:
    """Whether a cue keeps to one sense, wherever in a context it stands."""
    pattern = re.compile(rf"\b{re.escape(cue)}" + (r"\b" if cue[-1].isalnum() else ""))
    fires = np.array([cue in text and bool(pattern.search(text)) for text in texts])
    own, stray = fires[is_own], fires[~is_own]
    # Among ten other mentions, one may well have been given the wrong sense.
    return bool(
        own.sum() >= _LEAST_PRECISION * fires.sum()
        and stray.sum() <= _MOST_STRAY * own.mean() * len(stray) + (len(stray) >= 10)
    )


def _cover(options: dict[str, set[int]], n_mentions: int) -> list[str]:
    """Choose cues one by one, each for the most mentions that have none yet."""
    cues: list[str] = []
    covered: set[int] = set()
    while options and len(cues) < _MOST_CUES:
        # Of two that do as well, the longer is the more exact.
        cue = max(options, key=lambda cue: (len(options[cue] - covered), len(cue)))
        if len(options[cue] - covered) < max(_LEAST_GAIN * n_mentions, 2):
            break
        covered |= options.pop(cue)
        cues.append(cue)
    return cues
