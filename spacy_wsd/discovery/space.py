"""Contexts and senses as vectors, which are close when they speak of the same things."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from spacy_wsd.discovery.pools import Excerpt
from spacy_wsd.model.loss import Floats
from spacy_wsd.model.vectors import unit_rows
from spacy_wsd.text.contexts import MentionBatch
from spacy_wsd.text.phrases import PhraseFinder
from spacy_wsd.text.words import Ints, Words, batches
from spacy_wsd.training.background import Background

_REACH = 40
_NEARNESS = 4.0
_FAR_WEIGHT = 0.04
#: The pieces next to a mention also count by their place: `MS:` is not `MS Contin`.
_PLACES = (-1, 1)
_PLACE_DIMS = 128
_PLACE_WEIGHT = 0.4
_N_RANDOM = 3000
_CONTEXTS_PER_NAME = 100
#: With this many contexts, a name's contexts weigh as much as its words.
_WORDS_WEIGHT = 3.0


class Space:
    """The vectors of contexts, centred on the notes at large.

    random (n_random, n_dims): The contexts of random words, which show what chance gives.
    """

    def __init__(self, background: Background, texts: Sequence[str]) -> None:
        self.vocabulary = background.vocabulary
        self._texts = texts
        vectors = np.hstack([background.topics, background.neighbours])
        weights = background.counts * self.vocabulary.idf
        vectors = vectors - weights @ vectors / max(weights.sum(), 1e-9)
        self._vectors = (vectors * self.vocabulary.idf[:, None]).astype(np.float32)
        # Random vectors are nearly orthogonal. The last row is for pieces that are unknown.
        codes = np.random.default_rng(0).standard_normal((len(vectors) + 1, _PLACE_DIMS))
        rarity = np.append(np.where(self.vocabulary.idf > 0, self.vocabulary.idf, 1), 0)
        self._codes = (unit_rows(codes) * (rarity.clip(max=2) / 2)[:, None]).astype(np.float32)
        self.random = self._random_contexts()

    def contexts(self, excerpts: Sequence[Excerpt]) -> Floats:
        """The unit vector of each mention's context, which leaves out the mention itself."""
        words = Words([each.text for each in excerpts])
        starts, ends = np.array([(each.start, each.end) for each in excerpts]).T
        return self._embed(MentionBatch(words, np.arange(len(excerpts)), starts, ends, []))

    def profiles(self, names: Sequence[str]) -> dict[str, Floats]:
        """Describe each name by its words, and by its contexts wherever the notes spell it out.

        RETURNS: A vector for each name. It is longer the more often the name occurs, up to a
            bound, and zero if the notes know none of its words.
        """
        words = Words(names)
        ids = self.vocabulary.ids(words)
        known = np.flatnonzero((ids >= 0) & words.is_word)
        ones = np.ones(len(known), np.float32)
        shape = len(names), len(self.vocabulary)
        bags = sparse.csr_array((ones, (words.text_of(known), ids[known])), shape)

        finder = PhraseFinder(names)
        sums = np.zeros((len(names), self.random.shape[1]), np.float32)
        counts = np.zeros(len(names), np.intp)
        for texts, _ in batches((text, None) for text in self._texts):
            words = Words(texts)
            found, firsts, lasts = finder.find(words)
            is_wanted = counts[found] < _CONTEXTS_PER_NAME
            found, firsts = found[is_wanted], firsts[is_wanted]
            np.add.at(sums, found, self._around(words, firsts, lasts + 1))
            np.add.at(counts, found, 1)
        sums, counts = sums[finder.ids], counts[finder.ids]
        vectors = (2 * counts / (counts + _WORDS_WEIGHT))[:, None] * unit_rows(sums)
        vectors[:, : self._vectors.shape[1]] += unit_rows(bags @ self._vectors)
        return dict(zip(names, vectors.astype(np.float32), strict=True))

    def rarities(self, words: Sequence[str]) -> Floats:
        """The inverse document frequency of each word, or 0 if it is unknown."""
        pieces = Words(words)
        return np.append(self.vocabulary.idf, 0)[
            self.vocabulary.ids(pieces, pieces.first_pieces[:-1])
        ]

    def _random_contexts(self) -> Floats:
        words = Words(self._texts[: _N_RANDOM // 4])
        places = np.flatnonzero(words.is_word)
        chosen = np.random.default_rng(0).permutation(places)[:_N_RANDOM]
        return self._around(words, chosen, chosen + 1)

    def _around(self, words: Words, firsts: Ints, stops: Ints) -> Floats:
        texts = words.text_of(firsts)
        offsets = words.text_starts[texts]
        starts, ends = words.starts[firsts] - offsets, words.ends[stops - 1] - offsets
        return self._embed(MentionBatch(words, texts, starts, ends, []))

    def _embed(self, batch: MentionBatch) -> Floats:
        ids = self.vocabulary.ids(batch.words)
        known = np.flatnonzero((ids >= 0) & batch.words.is_word)
        mentions, chosen, distances = batch.surroundings(known, _REACH)
        weights = (_FAR_WEIGHT + np.exp(-distances / _NEARNESS)).astype(np.float32)
        shape = len(batch), len(self.vocabulary)
        bags = sparse.csr_array((weights, (mentions, ids[known][chosen])), shape)
        pieces = batch.pieces_at(_PLACES)
        codes = self._codes[np.where(pieces >= 0, ids[pieces], -1)]
        placed = _PLACE_WEIGHT * codes.reshape(len(batch), len(_PLACES) * _PLACE_DIMS)
        return unit_rows(np.hstack([unit_rows(bags @ self._vectors), placed]))
