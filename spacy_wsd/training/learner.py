"""Learning one term from its pool, its senses' names, its cues and some answers."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from spacy_wsd.model.familiarity import Likeness
from spacy_wsd.model.informed import Knowledge, Names, learn
from spacy_wsd.model.loss import Floats, softmax
from spacy_wsd.model.recipe import Recipe
from spacy_wsd.model.selection import margins, priorities
from spacy_wsd.model.space import Embedding, PlainSpace, StretchedSpace
from spacy_wsd.prediction.evidence import ContextSet
from spacy_wsd.prediction.table import OWN_DEFINITION, Prediction, Table
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.features import Extractor
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.terms import Term
from spacy_wsd.training.background import Background
from spacy_wsd.training.names import read_names

_MOST_WEIGHTS = 9000
#: Of the vectors' variance, the share of the topics; and of the neighbours', that of each side.
_TOPICS_SHARE, _BESIDE_SHARE = 0.4, 0.4
_CUED_FAMILIARITY = 2.0


class TermLearner:
    """One term's pool, made ready for fitting again and again.

    Making one is the slow part. It holds nothing that depends on senses, cues or answers, apart
    from caches, so a `Fit` depends on its arguments alone.
    """

    def __init__(
        self,
        contexts: Sequence[Context],
        background: Background,
        recipe: Recipe,
        pipeline: PrivatePipeline,
    ) -> None:
        self.background = background
        self.recipe = recipe
        self._pipeline = pipeline
        self._extractor = Extractor(background.vocabulary, by_nearness=not recipe.is_paper)
        self.pool = self.read(contexts)
        self.space = self._make_space()
        self.usual_size = np.array(np.median(self.pool.sizes) if len(contexts) else 1.0)
        self._names: tuple[list[str], Names | None] = [], None

    def read(self, contexts: Sequence[Context]) -> ContextSet:
        """Read contexts from outside the pool, for `Fit.predict`."""
        return ContextSet(contexts, self._extractor, self._pipeline)

    def fit(self, term: Term, labels: Mapping[int, str]) -> "Fit":
        """Learn from scratch.

        term: Its present senses, at least one, and its cues.
        labels: The name of the sense of some contexts, by their index in the pool.
        """
        if self.recipe.names_weight and self._names[0] != term.sense_names:
            self._names = term.sense_names, read_names(term, self.pool, self.background)
        evidence = self.pool.evidence(term)
        index = {name: i for i, name in enumerate(term.sense_names)}
        answered = sorted(labels)
        known = Knowledge(
            n_senses=len(term.senses),
            answered=np.array(answered, np.intp),
            answers=np.array([index[labels[i]] for i in answered], np.intp),
            cues=evidence.cues,
            cue_senses=np.array([index[cue.sense] for cue in term.cues], np.intp),
            defines=evidence.defines,
            names=self._names[1],
        )
        return Fit(self, term.copy(), known)

    @cached_property
    def likeness(self) -> Likeness:
        background = self.background
        rows = self.pool.rows[:, : len(background.vocabulary)]
        own_share = min(1.0, rows.nnz / max(background.counts[background.typical > 0].sum(), 1))
        return Likeness(rows, background.topics, background.typical, own_share, background.n_words)

    def _make_space(self) -> PlainSpace | StretchedSpace:
        recipe, background = self.recipe, self.background
        if recipe.is_paper:
            return PlainSpace(self.pool.rows)
        vocabulary = background.vocabulary
        beside = recipe.vectors_weight * recipe.placed_weight * _BESIDE_SHARE
        embeddings = [
            Embedding(0, background.topics, recipe.vectors_weight * _TOPICS_SHARE),
            Embedding(0, background.neighbours, recipe.vectors_weight * (1 - _TOPICS_SHARE)),
            *(
                Embedding(vocabulary.place_offset(p), background.neighbours, beside)
                for p in (-1, 1)
            ),
        ]
        return StretchedSpace(self.pool.rows, len(vocabulary), embeddings, recipe)


class Fit:
    """What has been learnt of one term.

    probabilities (n_mentions, n_senses): For the pool, in the order of `term.senses`.
    """

    def __init__(self, learner: TermLearner, term: Term, known: Knowledge) -> None:
        self.learner = learner
        self.term = term
        self._known = known
        self._answered: list[int] = known.answered.tolist()
        coordinates = learner.space.design(self._answered)
        self._solution = solution = learn(coordinates, known, learner.recipe)
        logits = coordinates @ solution.weights + known.cues @ solution.cue_weights
        logits += solution.biases
        logits[known.defining, known.defines[known.defining]] += OWN_DEFINITION
        self._logits = logits
        self.probabilities = softmax(solution.confidence * (logits - solution.penalties))

    @cached_property
    def priorities(self) -> Floats:
        """How much an answer is wanted for each mention of the pool. Ask the largest first."""
        space, probabilities = self.learner.space, softmax(self._logits)
        if isinstance(space, PlainSpace) or not len(probabilities):
            return 1 - margins(probabilities)
        return priorities(probabilities, space.coordinates, self._known, self.learner.recipe)

    def predict(self, contexts: ContextSet) -> Prediction:
        """Predict with the unpruned table. The contexts are `learner.pool` or `learner.read`'s."""
        return self._table(contexts.columns).predict(contexts.evidence(self.term))

    def fold(self) -> Table:
        """The pruned table of weights, which is all that prediction needs."""
        background, pool = self.learner.background, self.learner.pool
        if self.learner.recipe.is_paper:
            return self._table(pool.columns).pruned(np.ones(len(pool.columns)), len(pool.columns))
        # A column's value is expected to be as in the pool, or as in text at large.
        vocabulary = background.vocabulary
        totals = np.bincount(pool.rows.indices, pool.rows.data**2, vocabulary.n_columns)
        squares = totals / max(len(pool), 1)
        at_large = background.typical * vocabulary.idf
        squares[: len(vocabulary)] += at_large / max(at_large.sum(), 1e-9)
        for place in (-1, 1):
            offset = vocabulary.place_offset(place)
            squares[offset : offset + len(vocabulary)] += background.typical
        columns = np.flatnonzero(squares)
        return self._table(columns).pruned(np.sqrt(squares[columns]), _MOST_WEIGHTS)

    def _table(self, columns: NDArray[np.intp]) -> Table:
        known, solution = self._known, self._solution
        weights, biases = self.learner.space.fold(solution.weights, self._answered, columns)
        biases += solution.biases - solution.penalties
        is_taught = known.is_supported.any() or (known.n_senses > 1 and len(known.cue_senses))
        if is_taught and not self.learner.recipe.is_paper:
            familiar = self.learner.likeness.fold(self.probabilities, known, columns)
        else:
            familiar = np.zeros_like(weights), np.zeros_like(biases)
        cued = _CUED_FAMILIARITY * solution.cue_strengths[:, None] * known.points_to
        return Table(
            columns,
            np.hstack([solution.confidence * weights, familiar[0]]),
            np.hstack([solution.confidence * biases, familiar[1]]),
            np.hstack([solution.cue_weights, cued]),
            self.learner.usual_size,
        )
