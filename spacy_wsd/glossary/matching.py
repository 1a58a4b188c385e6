"""What the glossary says of a user's term: which of its senses are listed, and which are rivals."""

import re
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from spacy_wsd.glossary.reading import entry_of, load_glossary
from spacy_wsd.text.definitions import spells
from spacy_wsd.text.names import closest_sense, main_words
from spacy_wsd.text.records import NONE
from spacy_wsd.text.terms import Sense, Term


class Match(NamedTuple):
    """A term, beside the glossary.

    senses: The listed senses, each with what the glossary adds to it.
    is_matched: Whether the glossary has each of them.
    rivals: The glossary's other senses, if the listed ones are known to differ from them.
    entry: The glossary's own term.
    """

    senses: list[Sense]
    is_matched: list[bool]
    rivals: list[Sense]
    entry: Term | None


def without_glossary(term: Term) -> Match:
    return Match(term.senses, [False] * len(term.senses), [], None)


def match(term: Term) -> Match:
    """Match senses by their names. A bare code matches nothing, and may be any of the others."""
    entry = next(filter(None, map(entry_of, term.spellings)), None)
    if entry is None and len(term.senses) < 2:
        return without_glossary(term)
    if entry and entry.senses == term.senses:
        return Match(term.senses, [True] * len(term.senses), [], entry)
    senses, is_matched, rivals = [*term.senses], [False] * len(term.senses), []
    names, places = [sense.names for sense in senses], {s.name: i for i, s in enumerate(senses)}
    for known in entry.senses if entry else ():
        i = places.get(known.name, -1)
        if i < 0 and known.name != NONE:
            i = closest_sense(known.names, names)
        if i < 0:
            rivals.append(known)
            continue
        senses[i], is_matched[i] = _informed(senses[i], known), True
    others = (sense for sense, found in zip(senses, is_matched, strict=True) if not found)
    if not all(sense.name == NONE or spells(sense.name, term.name) for sense in others):
        rivals = []
    for i, sense in enumerate(senses if len(senses) > 1 else ()):
        if not sense.is_described and (other := _described_senses().get(_main_key(sense.name))):
            senses[i], is_matched[i] = _informed(sense, _borrowed(other, term)), True
    return Match(senses, is_matched, rivals, entry)


def _informed(sense: Sense, known: Sense) -> Sense:
    """A listed sense with what the glossary says. Its own words come first, as does its `use`."""
    synonyms = tuple(name for name in known.names if name != sense.name)
    return sense.merged(replace(known, use=sense.use or known.use, synonyms=synonyms))


def _borrowed(sense: Sense, term: Term) -> Sense:
    """Another term's sense of the same name. This term must be a rare way of writing it."""
    theirs = re.compile(rf"(?<!\w){re.escape(sense.spellings[0])}(?!\w)", re.IGNORECASE)
    examples = tuple(theirs.sub(lambda _: term.name, example, 1) for example in sense.examples)
    return replace(sense, use=1, spellings=(), examples=examples)


def _main_key(name: str) -> frozenset[str]:
    return frozenset(main_words(name))


@cache
def _described_senses() -> dict[frozenset[str], Sense]:
    """A described sense for each name: that of the term for which it is the most usual."""
    senses = (sense for term in load_glossary() for sense in term.senses if sense.is_described)
    by_use = sorted((sense for sense in senses if sense.name != NONE), key=lambda s: s.use)
    return {_main_key(sense.name): sense for sense in by_use}
