"""What unlabelled notes add to the prior.

A profile holds a few hundred stems. The notes tell which other words keep their company, and
which stand around the sense's name where it is spelt out. For a stem w and a sense s:

    weight = trust * (_VECTORS * cos(vector of w, vector of s) + _AROUND * around[s, w])

The senses' mean is taken away, since only their differences count.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from spacy_wsd.model.loss import Floats
from spacy_wsd.model.vectors import unit_rows
from spacy_wsd.prediction.evidence import ContextSet
from spacy_wsd.prediction.table import Table
from spacy_wsd.prediction.weights import LOGIT, NO_WEIGHTS, Source, Weights
from spacy_wsd.text.features import Kind, features_of
from spacy_wsd.text.phrases import HashIndex
from spacy_wsd.text.records import NONE
from spacy_wsd.text.terms import Sense
from spacy_wsd.text.vocabulary import Vocabulary
from spacy_wsd.text.words import Words
from spacy_wsd.training.background import Background

_VECTORS, _AROUND = 6.0, 10.0
#: What the words around a name count for in a sense's vector, beside its profile.
_AROUND_IN_VECTOR = 0.5
#: They count half once the name has been seen this often.
_HALF_PLACES = 5
_COMMONNESS = 0.0
_LEAST_TRUST = 0.1
#: A term keeps this many stems, and this many more for each mention, up to the last number.
_FEWEST_KEPT, _KEPT_PER_MENTION, _MOST_KEPT = 100, 30, 2000


class Adaptation:
    """The notes' word vectors, by stem.

    stems: The prior's idf.
    """

    def __init__(self, background: Background, stems: Vocabulary) -> None:
        self._background = background
        words = np.flatnonzero(background.stems)
        distinct, ids = np.unique(background.stems[words], return_inverse=True)
        shape = len(distinct), len(background.vocabulary)
        self._to_stems = sparse.csr_array((np.ones(len(words), np.float32), (ids, words)), shape)
        self._features = features_of(Kind.STEM, distinct)
        self._index = HashIndex(self._features)
        self._idf = stems.padded_idf[stems.find(distinct)]
        counts = self._to_stems @ background.counts
        self._at_large = counts * self._idf**2 / max(counts @ self._idf**2, 1e-9)

        vectors = self._to_stems @ (background.counts[:, None] * background.neighbours)
        vectors = unit_rows(vectors).astype(np.float32)
        common = unit_rows(background.words.typical.astype(np.float32) @ background.neighbours)
        self._vectors = vectors - np.outer(vectors @ common, common)

    @property
    def is_trusted(self) -> bool:
        return self._background.trust >= _LEAST_TRUST and self._vectors.size > 0

    def weights(self, prior: Table, senses: Sequence[Sense], pool: ContextSet) -> Weights:
        """What to add to the table of one term, whose outputs stand for these senses."""
        described = np.flatnonzero([sense.is_described for sense in senses])
        if len(described) < 2:
            return NO_WEIGHTS
        profiles = np.zeros((len(senses), len(self._features) + 1), np.float32)
        stems = self._index.find(prior.weights.features)
        profiles[prior.weights.slots // 2, stems] = prior.weights.values
        profiles = unit_rows(profiles[described, :-1])
        own = [sense for sense in senses if sense.is_described]
        vectors, counts = zip(*map(self._around, own), strict=True)
        around, n_places = np.array(vectors), np.array(counts)
        directions = unit_rows((profiles + _AROUND_IN_VECTOR * around) @ self._vectors)
        weights = _VECTORS * (self._vectors @ directions.T) + _AROUND * around.T
        weights = self._background.trust * (weights - weights.mean(axis=1, keepdims=True))

        stems = self._index.find(pool.stems.features)
        in_pool = np.bincount(stems + 1, pool.stems.values**2, len(weights) + 1)[1:]
        squares = self._at_large + in_pool / (len(pool) + 1)
        n_kept = min(_FEWEST_KEPT + _KEPT_PER_MENTION * len(pool), _MOST_KEPT)
        kept = np.argsort(-np.abs(weights).max(axis=1) * np.sqrt(squares), kind="stable")[:n_kept]
        values = weights[kept].astype(np.float16)
        common = _COMMONNESS * np.log1p(n_places)
        common = np.where([sense.name == NONE for sense in own], common.mean(), common)
        values = np.vstack([values, common - common.mean()])
        features = np.append(self._features[kept], features_of(Kind.ALWAYS))
        return Weights.of(features[:, None], 2 * described + LOGIT, values, Source.NOTES)

    def _around(self, sense: Sense) -> tuple[Floats, int]:
        """The stems around a sense's names, in a vector whose length grows with their number."""
        background = self._background
        words = Words(sense.names if sense.name != NONE else [])
        pieces = np.flatnonzero(words.is_word)
        ids, names = background.vocabulary.ids(words, pieces), words.text_of(pieces)
        counts, n_places = np.zeros(len(background.vocabulary)), 0
        for name in range(len(words.first_pieces) - 1):
            found, n = background.surroundings(ids[names == name])
            counts, n_places = counts + found, n_places + n
        vector = unit_rows(np.sqrt(self._to_stems @ counts) * self._idf)
        return (vector * n_places / (n_places + _HALF_PLACES)).astype(np.float32), n_places
