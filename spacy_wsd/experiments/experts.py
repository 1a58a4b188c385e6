"""The simulated experts of Wang et al. (2018), who judge words by their information gain."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy

from spacy_wsd.experiments.corpus import Mentions
from spacy_wsd.model.loss import Floats
from spacy_wsd.text.terms import Term
from spacy_wsd.text.words import Ints, Words

_LONGEST_HIGHLIGHT = 3
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def information_gain(counts: Floats, totals: Floats) -> Floats:
    """What the presence or absence of each feature tells of the sense, in nats.

    counts (n_features, n_senses): The mentions of each sense that have the feature.
    totals (n_senses,): The mentions of each sense.
    """

    def entropy_sum(counts: Floats) -> Floats:
        sizes = counts.sum(axis=-1)
        return xlogy(sizes, sizes) - xlogy(counts, counts).sum(axis=-1)

    left = entropy_sum(counts) + entropy_sum(totals - counts)
    return (entropy_sum(totals) - left) / totals.sum()


class Expert:
    """Knows the true sense of every mention of a pool, and so which words give a sense away."""

    def __init__(self, term: Term, pool: Mentions) -> None:
        self.term = term
        self.pool = pool

    def cue(self, sense: int, rank: int = 1) -> str | None:
        """A sense's best word, second best and so on, or its last if it has too few."""
        ngram = self._best_word(sense, rank)
        return None if ngram is None else self._unigrams.text(ngram)

    def search(self, sense: int, asked: Collection[int]) -> int | None:
        """The new mention in whose context a sense's best word is densest."""
        if (ngram := self._best_word(sense, 1)) is None:
            return None
        hits = self._unigrams.mentions[self._unigrams.ngrams == ngram]
        sizes = np.diff(self._words.first_pieces)
        density = np.bincount(hits, minlength=len(sizes)) / sizes
        density[list(asked)] = 0
        return int(density.argmax()) if density.any() else None

    def highlights(self, mention: int, rank: int = 1) -> list[tuple[int, int]]:
        """The offsets of the context's best run of one to three words, if any fits its sense."""
        found, words = self._ngrams, self._words
        is_here = found.mentions == mention
        is_apt = np.isin(found.ranking, found.ngrams[is_here])
        ranking = found.ranking[is_apt & (found.senses[found.ranking] == self.pool.senses[mention])]
        if not len(ranking):
            return []
        at = np.flatnonzero(is_here & (found.ngrams == ranking[:rank][-1]))[0]
        start, end = words.starts[found.firsts[at]], words.ends[found.lasts[at]]
        offset = words.text_starts[mention]
        return [(int(start - offset), int(end - offset))]

    def _best_word(self, sense: int, rank: int) -> int | None:
        found, best = self._unigrams, list[int]()
        for ngram in found.ranking[found.senses[found.ranking] == sense]:
            word = found.text(ngram)
            if len(best) == rank:
                break
            if not (word[0].isdecimal() and word[-1].isdecimal()) and not self.term.is_spelling(
                word
            ):
                best.append(ngram)
        return best[-1] if best else None

    @cached_property
    def _words(self) -> Words:
        return Words([context.text for context in self.pool.contexts])

    @cached_property
    def _unigrams(self) -> "_Ngrams":
        return _Ngrams(self._words, self.pool.senses, 1)

    @cached_property
    def _ngrams(self) -> "_Ngrams":
        return _Ngrams(self._words, self.pool.senses, _LONGEST_HIGHLIGHT)


class _Ngrams:
    """The runs of words in a pool's contexts. All numbers are alike, as they are in a highlight.

    firsts, lasts, mentions, ngrams (n_occurrences,): The pieces, context and id of each.
    senses (n_ngrams,): The sense that each occurs with most often. A tie goes to the rarer sense.
    ranking (n_ngrams,): The ids, by falling information gain.
    """

    def __init__(self, words: Words, truth: Ints, longest: int) -> None:
        self._words = words
        keys = np.where(words.keys == words.hashes, words.hashes, 1).astype(np.uint64)
        firsts: NDArray = np.flatnonzero(words.is_word)
        runs: list[tuple[NDArray, ...]] = [(firsts, firsts, keys[firsts])]
        for _ in range(longest - 1):
            firsts, lasts, hashes = (part[words.is_word[runs[-1][1] + 1]] for part in runs[-1])
            runs.append((firsts, lasts + 1, hashes * _MULTIPLIER + keys[lasts + 1]))
        self.firsts, self.lasts, hashes = map(np.concatenate, zip(*runs, strict=True))
        _, self._examples, self.ngrams = np.unique(hashes, return_index=True, return_inverse=True)
        self.mentions = words.text_of(self.firsts)

        cells = np.ones(len(hashes), bool), (self.ngrams, self.mentions)
        is_present = sparse.csr_array(cells, shape=(len(self._examples), len(truth)))
        one_hot = np.eye(truth.max() + 1)[truth]
        counts, totals = is_present @ one_hot, one_hot.sum(axis=0)
        self.senses = (counts + counts / (totals + 1)).argmax(axis=1)
        # Among equals, an expert would name the shortest.
        lengths = (self.lasts - self.firsts)[self._examples]
        self.ranking = np.lexsort((lengths, -information_gain(counts, totals).round(12)))

    def text(self, ngram: int) -> str:
        at = self._examples[ngram]
        return self._words.slice(self.firsts[at], self.lasts[at] + 1).lower()
