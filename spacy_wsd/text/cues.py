"""Finding which cues fire for each mention, and how far from it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_wsd.text.contexts import MentionBatch
from spacy_wsd.text.matcher import PatternMatcher
from spacy_wsd.text.patterns import needs_components, needs_strings, required_words
from spacy_wsd.text.phrases import HashIndex, PhraseFinder
from spacy_wsd.text.terms import Term, tidy
from spacy_wsd.text.words import Ints, ranges

#: Given the indices of some of a batch's texts, and whether tokens alone are too little, gives
#: a Doc for each.
DocSource = Callable[[list[int], bool], Iterator[Doc]]


_SECTION_DISTANCE = 40


class CueHits(NamedTuple):
    """The nearest match of each cue that fires for a mention. All have shape (n_hits,).

    mentions: The mention's index in its batch.
    cues: The cue's index among the cues of the mention's term.
    distances: The match's distance in words: 0 on the mention itself, 1 next to it.
    is_contested: Whether the context holds a mention, spelt alike, that is nearer to the match,
        or the match lies in another section.
    """

    mentions: Ints
    cues: Ints
    distances: Ints
    is_contested: NDArray[np.bool_]

    @classmethod
    def join(cls, parts: Iterable["CueHits"]) -> "CueHits":
        return cls(*map(np.concatenate, zip(NO_HITS, *parts, strict=True)))

    def take(self, indices: NDArray) -> "CueHits":
        return CueHits._make(column[indices] for column in self)


NO_HITS = CueHits(*(np.zeros(0, kind) for kind in (np.intp, np.intp, np.intp, bool)))


class CueFinder:
    """Finds the cues of some terms in the contexts of their mentions."""

    def __init__(self, terms: Sequence[Term]) -> None:
        phrases: list[str] = []
        self._cased: dict[int, str] = {}
        self._patterns: dict[int, dict[int, list]] = defaultdict(dict)
        self._needs_components: set[int] = set()
        self._required_words: dict[int, list[list[list[str]]]] = defaultdict(list)
        phrase_of_cue: list[int] = []
        for t, term in enumerate(terms):
            for c, cue in enumerate(term.cues):
                if isinstance(cue.pattern, str):
                    if term.is_spelling(cue.pattern):
                        self._cased[len(phrase_of_cue)] = cue.pattern
                    phrase_of_cue.append(len(phrases))
                    phrases.append(cue.pattern)
                    continue
                phrase_of_cue.append(-1)
                self._patterns[t][c] = cue.pattern
                self._required_words[t].append(required_words(cue.pattern))
                if needs_components(cue.pattern):
                    self._needs_components.add(t)
        self._phrases = PhraseFinder(phrases, across_hyphens=True)
        # These have a vocab of their own, which no memory zone can empty.
        vocab = Vocab()
        self._matchers = {
            t: PatternMatcher(patterns, vocab)
            for t, patterns in self._patterns.items()
            if not any(map(needs_strings, patterns.values()))
        }
        self._bounds = np.cumsum([0, *(len(term.cues) for term in terms)])
        # Each cue's matches are filed under a group. Cues of one phrase share theirs.
        self._groups = np.append(self._phrases.ids, -1)[np.array(phrase_of_cue, np.intp)]
        self._phrase_ids = self._groups.copy()
        self._is_cased = np.zeros(len(self._groups), bool)
        self._is_cased[list(self._cased)] = True
        is_alone = (self._groups < 0) | self._is_cased
        self._own_groups = len(phrases) + np.arange(len(self._groups))
        self._groups[is_alone] = self._own_groups[is_alone]

    def find(self, batch: MentionBatch, terms: Ints, docs: DocSource) -> CueHits:
        """Find the cues that fire. One in another section is far away, and contested.

        terms (n_mentions,): The index of each mention's term.
        docs: Called only for the texts in which a Matcher pattern has to be tried.
        """
        if not len(self._groups):
            return NO_HITS
        cues, bounds = ranges(self._bounds[terms], self._bounds[terms + 1])
        mentions = np.repeat(np.arange(len(batch)), np.diff(bounds))
        if not len(cues):
            return NO_HITS
        groups, firsts, lasts = np.hstack(
            [*self._phrase_matches(batch, cues), *self._pattern_matches(batch, terms, docs)]
        )
        if not len(groups):
            return NO_HITS

        # Sort the matches by group and place, then look on either side of each mention.
        order = np.lexsort((lasts, firsts, groups))
        groups, firsts, lasts = groups[order], firsts[order], lasts[order]
        size = len(batch.words)
        wanted = self._groups[cues]
        after = np.searchsorted(groups * size + firsts, wanted * size + batch.firsts[mentions])
        sides = np.stack([after - 1, after]).clip(0, len(groups) - 1)
        fires = (
            (groups[sides] == wanted)
            & (firsts[sides] >= batch.lefts[mentions])
            & (lasts[sides] < batch.rights[mentions])
            & ~(self._is_cased[cues] & batch.is_shouted[mentions])
        )
        hit = fires.any(axis=0)
        if not hit.any():
            return NO_HITS
        mentions, cues, sides, fires = mentions[hit], cues[hit], sides[:, hit], fires[:, hit]
        distances = batch.distances(mentions, firsts[sides], lasts[sides])
        sections = batch.words.sections
        is_elsewhere = sections[lasts[sides]] != sections[batch.firsts[mentions]]
        distances += _SECTION_DISTANCE * is_elsewhere
        nearer = np.where(fires, distances, np.inf).argmin(axis=0), np.arange(len(mentions))
        match, distances = sides[nearer], distances[nearer]
        is_contested = _is_contested(batch, mentions, firsts[match], lasts[match], distances)
        is_contested |= is_elsewhere[nearer]
        cues -= self._bounds[terms[mentions]]
        return CueHits(mentions, cues, distances, is_contested)

    def _phrase_matches(self, batch: MentionBatch, cues: Ints) -> Iterator[Ints]:
        """Yield arrays of shape (3, n_matches): group, first piece, last piece."""
        matches = np.stack(self._phrases.find(batch.words))
        ids = matches[0]
        yield matches
        for cue in self._cased.keys() & set(np.unique(cues).tolist()) if self._cased else ():
            any_case = matches[:, ids == self._phrase_ids[cue]]
            texts = [tidy(batch.words.slice(first, last + 1)) for _, first, last in any_case.T]
            exact = any_case[:, np.array([text == self._cased[cue] for text in texts], bool)]
            exact[0] = self._own_groups[cue]
            yield exact

    def _pattern_matches(self, batch: MentionBatch, terms: Ints, docs: DocSource) -> Iterator[Ints]:
        """Run each term's Matcher on that term's contexts alone, and only once on any token."""
        if not self._patterns:
            return
        stretches: dict[int, dict[int, list[list[int]]]] = defaultdict(lambda: defaultdict(list))
        columns = (batch.texts, batch.words.text_starts[batch.texts], terms, *batch.extents)
        for text, offset, term, start, end in zip(*(c.tolist() for c in columns), strict=True):
            if term in self._patterns and self._may_match(
                term, batch, offset + start, offset + end
            ):
                known = stretches[text][term]
                if known and start <= known[-1][1]:
                    known[-1][1] = max(end, known[-1][1])
                else:
                    known.append([start, end])
        if not stretches:
            return
        matches = []
        annotate = not self._needs_components.isdisjoint(terms.tolist())
        for text, doc in zip(stretches, docs(list(stretches), annotate), strict=True):
            offset = int(batch.words.text_starts[text])
            for term, known in stretches[text].items():
                patterns = self._patterns[term]
                matcher = self._matchers.get(term) or PatternMatcher(patterns, doc.vocab)
                for cue, start, end in _run(matcher, doc, known):
                    matches.append((self._bounds[term] + cue, offset + start, offset + end))
        cues, starts, ends = np.array(matches, np.intp).reshape(-1, 3).T
        firsts = np.searchsorted(batch.words.ends, starts, side="right")
        lasts = np.searchsorted(batch.words.starts, ends) - 1
        yield np.stack([self._own_groups[cues], firsts, np.maximum(firsts, lasts)])

    def _may_match(self, term: int, batch: MentionBatch, start: int, end: int) -> bool:
        """A quick test on the text, which spares most contexts the tokenizer and the Matcher."""
        context = batch.words.text[start:end].casefold()
        return any(
            all(any(word in context for word in choices) for choices in required)
            for required in self._required_words[term]
        )


def _run(
    matcher: PatternMatcher, doc: Doc, stretches: list[list[int]]
) -> Iterator[tuple[int, int, int]]:
    """Yield each match's cue and character offsets."""
    for start, end in stretches:
        span = doc.char_span(start, end, alignment_mode="expand")
        assert span is not None
        yield from matcher(span)


def _is_contested(
    batch: MentionBatch, mentions: Ints, firsts: Ints, lasts: Ints, distances: Ints
) -> NDArray[np.bool_]:
    words = batch.words
    spellings = HashIndex(np.unique(words.hashes[batch.firsts[mentions]]))
    alike = np.flatnonzero(spellings.find(words.hashes) >= 0)

    def spelling(pieces: Ints) -> Ints:
        return (4 * words.hashes[pieces].astype(np.int64) + words.letter_cases[pieces]) * len(words)

    filed = np.sort(spelling(alike) + alike)
    wanted = spelling(batch.firsts[mentions])
    after = np.searchsorted(filed, wanted + firsts)
    others = filed[np.stack([after - 1, after]).clip(0, len(filed) - 1)] - wanted
    is_other = (others >= batch.lefts[mentions]) & (others < batch.rights[mentions])
    is_other &= others != batch.firsts[mentions]
    positions = words.positions[np.where(is_other, others, 0)]
    gaps = np.maximum(positions - words.positions[lasts], words.positions[firsts] - positions)
    return (is_other & (gaps < distances)).any(axis=0)
