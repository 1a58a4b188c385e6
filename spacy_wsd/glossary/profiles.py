"""What the contexts of a sense look like, from its words, its name and its examples."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from spacy_wsd.glossary.reading import load_glossary
from spacy_wsd.text.contexts import MentionBatch
from spacy_wsd.text.definitions import NO_DEFINITIONS
from spacy_wsd.text.features import (
    FEATURE_BITS,
    NO_ENTRIES,
    Entries,
    Features,
    Kind,
    features_of,
    kinds_of,
)
from spacy_wsd.text.records import NONE
from spacy_wsd.text.stems import Stems, count_stems
from spacy_wsd.text.terms import Sense, Term
from spacy_wsd.text.words import Hashes, Words, ranges

#: The listed word of this rank counts half as much as the first.
_HALF_RANK = 15
#: What the first listed word counts for, beside a word right next to the term in an example.
_WORD_WEIGHT = 1.8
_ALIAS_WEIGHT = 0.4

_DOTTED = re.compile(r"\b(?:[A-Za-z]\.){2,}")


def make_profiles(counts: Entries, stems: Stems) -> tuple[Entries, Entries]:
    """From `count_features`: each sense's stems in a vector of length 1, and its neighbours."""
    kinds = kinds_of(counts.features)
    owners, features, values = counts.where(kinds == Kind.STEM)
    values = np.sqrt(values) * stems.padded_idf[stems.ids(features)]
    profiles = Entries(owners, features, values / np.sqrt(np.bincount(owners, values**2))[owners])
    is_placed = (kinds > Kind.PLACED_STEM) & (kinds < Kind.SPELLING)
    owners, features, values = counts.where(is_placed)
    return profiles, Entries(owners, features, np.sqrt(values))


@cache
def glossary_words() -> tuple[Hashes, Hashes]:
    """The keys of all the glossary's words, and of those that it never writes in small letters.

    None of them came from anyone's notes.
    """
    texts = [
        " ".join([*sense.names, *sense.spellings, *sense.words, *sense.examples])
        for term in load_glossary()
        for sense in term.senses
    ]
    words = Words(texts)
    small = np.unique(words.keys[words.letter_cases == 0])
    return np.unique(words.keys), np.setdiff1d(words.keys[words.letter_cases > 0], small)


def count_features(senses: Sequence[tuple[Term, Sense]]) -> Entries:
    """How much of each feature each sense has. Its index stands in the place of a mention's."""
    if not senses:
        return NO_ENTRIES
    phrases: list[str] = []
    ranks: list[int] = []
    sizes = []
    examples = []
    for i, (term, sense) in enumerate(senses):
        names = () if sense.name == NONE else sense.names
        placed = [
            (i, *_place(each, (*sense.spellings, *term.spellings))) for each in sense.examples
        ]
        examples += [each for each in placed if each[2] >= 0]
        loose = [text for _, text, start, _ in placed if start < 0]
        phrases += (*sense.words, *names, *loose)
        ranks += (*range(len(sense.words)), *[0] * len(names), *[_HALF_RANK] * len(loose))
        sizes.append(len(sense.words) + len(names) + len(loose))

    words = Words(phrases)
    pieces = words.is_word.nonzero()[0]
    phrase = words.text_of(pieces)
    counts = _WORD_WEIGHT / (1 + np.array(ranks, float)[phrase] / _HALF_RANK)
    owners = np.arange(len(senses)).repeat(sizes)[phrase]
    parts = [Entries(owners, features_of(Kind.STEM, words.stems[pieces]), counts)]
    if examples:
        shown, texts, starts, ends = zip(*examples, strict=True)
        places = np.arange(len(texts)), np.array(starts), np.array(ends)
        batch = MentionBatch(Words(texts), *places, [NO_DEFINITIONS] * len(texts))
        parts.append(count_stems(batch).of(np.array(shown)))

    owners, features, counts = _with_aliases(Entries.join(parts))
    keys, ids = np.unique(owners.astype(np.uint64) << FEATURE_BITS | features, return_inverse=True)
    owners, features = np.divmod(keys, np.uint64(1) << FEATURE_BITS)
    return Entries(owners.astype(np.intp), features, np.bincount(ids, counts).astype(float))


def _with_aliases(counts: Entries) -> Entries:
    """Where a profile has `methotrexate`, it also has `MTX`, and the other way round."""
    features, aliases = _aliases()
    firsts, stops = (features.searchsorted(counts.features, side) for side in ("left", "right"))
    owners, values = counts.mentions.repeat(stops - firsts), counts.values.repeat(stops - firsts)
    added = Entries(owners, aliases[ranges(firsts, stops)[0]], _ALIAS_WEIGHT * values)
    return Entries.join([counts, added])


@cache
def _aliases() -> tuple[Features, Features]:
    """Pairs of stems, sorted by the first: a term and its one-word sense, if it has no other."""
    pairs = [
        f"{term.name} {name}"
        for term in load_glossary()
        if len(senses := [s for s in term.senses if s.use != 1]) == 1 and len(term.name) > 1
        for name in senses[0].names
        if (term.name + name).isalpha() and name != NONE
    ]
    stems = features_of(Kind.STEM, Words(pairs).stems.reshape(-1, 3)[:, :2])
    both_ways = np.unique(np.vstack([stems, stems[:, ::-1]]), axis=0)
    first, second = both_ways[both_ways[:, 0] != both_ways[:, 1]].T
    return first, second


def _place(example: str, spellings: Sequence[str]) -> tuple[str, int, int]:
    """An example without the dots of `p.o.`, and the term's offsets in it, or -1."""
    if "." in example:
        example = _DOTTED.sub(lambda match: match[0].replace(".", ""), example)
    for text, fold in ((example, str), (example.lower(), str.lower)):
        for spelling in map(fold, spellings):
            end = 0
            while (start := text.find(spelling, end)) >= 0:
                end = start + len(spelling)
                end += text[end : end + 1] == "s"
                if not (text[start - 1 : start].isalpha() or text[end : end + 1].isalpha()):
                    return example, start, end
    return example, -1, -1
