"""What the glossary says of a user's term: which of its senses are listed, and which are rivals."""

from dataclasses import replace
from typing import NamedTuple

from spacy_wsd.glossary.reading import entry_of
from spacy_wsd.text.definitions import spells
from spacy_wsd.text.names import closest_sense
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
    if entry is None:
        return without_glossary(term)
    if entry.senses == term.senses:
        return Match(term.senses, [True] * len(term.senses), [], entry)
    senses, is_matched, rivals = [*term.senses], [False] * len(term.senses), []
    names, places = [sense.names for sense in senses], {s.name: i for i, s in enumerate(senses)}
    for known in entry.senses:
        i = places.get(known.name, -1)
        if i < 0 and known.name != NONE:
            i = closest_sense(known.names, names)
        if i < 0:
            rivals.append(known)
            continue
        # The user's own words come first, and so does their `use`.
        use = senses[i].use or known.use
        senses[i] = senses[i].merged(replace(known, use=use, synonyms=known.names))
        senses[i] = replace(senses[i], synonyms=_other_names(senses[i]))
        is_matched[i] = True
    others = (sense for sense, found in zip(senses, is_matched, strict=True) if not found)
    if not all(sense.name == NONE or spells(sense.name, term.name) for sense in others):
        rivals = []
    return Match(senses, is_matched, rivals, entry)


def _other_names(sense: Sense) -> tuple[str, ...]:
    return tuple(name for name in sense.synonyms if name != sense.name)
