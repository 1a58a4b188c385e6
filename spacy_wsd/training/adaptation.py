"""What unlabelled notes add to the prior.

A profile holds about a hundred stems. The notes tell which other words keep their company, and
which stand around the sense's name where it is spelt out. With `around` a vector of those:

    logit += trust * (_AROUND * around . context + _TOPIC * topic(both) . topic(context))

where `both` adds it to the profile, and `topic` is in the notes' own word vectors. The term's
mentions then tell how common each sense is here, which takes the place of most of its `use`.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import softmax

from spacy_wsd.model.loss import Floats
from spacy_wsd.model.vectors import unit_rows
from spacy_wsd.prediction.table import Table
from spacy_wsd.prediction.weights import LOGIT, Source, Weights
from spacy_wsd.text.features import Kind, features_of, kinds_of
from spacy_wsd.text.records import NONE
from spacy_wsd.text.stems import Stems
from spacy_wsd.text.terms import Sense
from spacy_wsd.text.words import Words
from spacy_wsd.training.background import Background

_TOPIC, _AROUND = 3.2, 4.8
#: What the words around a name count for in a sense's topic, beside its profile.
_AROUND_IN_TOPIC = 0.7
#: They count half once the name has been seen this often, and this many of them are kept.
_HALF_PLACES, _MOST_AROUND = 5, 100
_DIMS = 96
_LEAST_TRUST = 0.1
#: How far the site's shares of the senses count, and for how many mentions `use` stands in them.
_COMMONNESS, _USE_MENTIONS = 0.8, 5


def can_adapt(background: Background, stems: Stems) -> bool:
    """Whether there are enough notes, and a prior with stems to adapt."""
    has_vectors = background.neighbours.shape[1] > 0 and stems.n_own_dims > 0
    return has_vectors and background.trust >= _LEAST_TRUST


def with_commonness(prior: Table, probabilities: Floats) -> Table:
    """The table of one term, moved from the shares that it expects towards those that it finds.

    probabilities (n_mentions, n_senses): What it makes of a sample of the term's mentions.
    """
    (n, k), weights, always = probabilities.shape, prior.weights, features_of(Kind.ALWAYS)
    constants = np.bincount(weights.slots // 2, weights.values * (weights.features == always), k)
    expected = softmax(constants[:k])
    found = (probabilities.sum(axis=0) + _USE_MENTIONS * expected) / (n + _USE_MENTIONS)
    values = (_COMMONNESS * np.log(found / expected)).astype(np.float16)
    added = Weights.of(always, 2 * np.arange(k) + LOGIT, values, Source.NOTES)
    return replace(prior, weights=Weights.join([weights, added]))


class Adaptation:
    """The notes' word vectors, for the stems that the prior knows. So it lets no new word out.

    stems: The prior's, with those vectors after its own.
    """

    def __init__(self, background: Background, stems: Stems) -> None:
        self._background = background
        ids = stems.vocabulary.find(background.stems)
        words = np.flatnonzero(ids >= 0)
        shape = len(stems.vocabulary), len(background.vocabulary)
        self._to_stems = sparse.csr_array((np.ones(len(words)), (ids[words], words)), shape)
        neighbours = unit_rows(background.neighbours[:, :_DIMS])
        vectors = unit_rows(self._to_stems @ (background.counts[:, None] * neighbours))
        common = unit_rows(background.words.typical @ neighbours)
        self._vectors = (vectors - np.outer(vectors @ common, common)).astype(np.float32)
        joined = np.hstack([stems.vectors, self._vectors], dtype=np.float16)
        self.stems = replace(stems, vectors=joined)

    def adapt(self, prior: Table, senses: Sequence[Sense]) -> Table:
        """The table of one term, whose outputs stand for these senses, with what the notes add."""
        described = np.flatnonzero([sense.is_described for sense in senses])
        directions = np.zeros((len(senses), self._vectors.shape[1]))
        if len(described) < 2:
            return prior.with_directions(directions)
        features = prior.weights.features
        ids = np.where(kinds_of(features) == Kind.STEM, self.stems.ids(features), -1)
        profiles = np.zeros((len(senses), len(self._vectors) + 1))
        profiles[prior.weights.slots // 2, ids] = prior.weights.values
        around = np.array([self._around(sense) for sense in senses if sense.is_described])
        both = sparse.csr_array(unit_rows(profiles[described, :-1]) + _AROUND_IN_TOPIC * around)
        topics = unit_rows(both @ self._vectors)
        # The mean is taken away, so that the described senses do not gain on the others.
        directions[described] = _TOPIC * self._background.trust * (topics - topics.mean(axis=0))

        owners, ids = around.nonzero()
        values = (_AROUND * self._background.trust * around[owners, ids]).astype(np.float16)
        stems = features_of(Kind.STEM, self.stems.vocabulary.keys[ids])
        added = Weights.of(stems, 2 * described[owners] + LOGIT, values, Source.NOTES)
        return replace(
            prior.with_directions(directions), weights=Weights.join([prior.weights, added])
        )

    def _around(self, sense: Sense) -> Floats:
        """The stems around a sense's names, in a vector whose length grows with their number."""
        background = self._background
        words = Words(sense.names if sense.name != NONE else [])
        pieces = np.flatnonzero(words.is_word)
        ids, names = background.vocabulary.ids(words, pieces), words.text_of(pieces)
        counts, n_places = np.zeros(len(background.vocabulary)), 0
        for name in range(len(words.first_pieces) - 1):
            found, n = background.surroundings(ids[names == name])
            counts, n_places = counts + found, n_places + n
        if not n_places:
            return np.zeros(len(self._vectors))
        vector = unit_rows(np.sqrt(self._to_stems @ counts) * self.stems.vocabulary.idf)
        used = np.flatnonzero(vector)
        vector[used[np.argsort(-vector[used], kind="stable")[_MOST_AROUND:]]] = 0
        return vector * n_places / (n_places + _HALF_PLACES)
