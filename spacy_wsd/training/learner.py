"""Learning one term from its pool, its senses' names, its cues and some answers."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from spacy_wsd.model.loss import Floats, InformedLoss, softmax
from spacy_wsd.model.recipe import Recipe
from spacy_wsd.model.selection import margins, typicality
from spacy_wsd.model.space import PlainSpace, StretchedSpace
from spacy_wsd.model.table import OWN_DEFINITION, Prediction, Table
from spacy_wsd.text.contexts import Context
from spacy_wsd.text.features import Extractor
from spacy_wsd.text.private import PrivatePipeline
from spacy_wsd.text.terms import Term
from spacy_wsd.training.background import Background
from spacy_wsd.training.evidence import ContextSet
from spacy_wsd.training.names import name_scores

_MOST_WEIGHTS = 8000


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
        self.space: PlainSpace | StretchedSpace
        if recipe.is_paper:
            self.space = PlainSpace(self.pool.rows)
        else:
            vectors = [background.topics, background.neighbours]
            self.space = StretchedSpace(self.pool.rows, vectors, recipe)
        self._names: tuple[list[str], Floats | None] = [], None

    def read(self, contexts: Sequence[Context]) -> ContextSet:
        """Read contexts from outside the pool, for `Fit.predict`."""
        return ContextSet(contexts, self._extractor, self._pipeline)

    def fit(self, term: Term, labels: Mapping[int, str]) -> "Fit":
        """Learn from scratch.

        term: Its present senses, at least one, and its cues.
        labels: The name of the sense of some contexts, by their index in the pool.
        """
        return Fit(self, term.copy(), labels)

    def name_scores(self, term: Term) -> Floats | None:
        if self.recipe.names_weight and self._names[0] != term.sense_names:
            self._names = term.sense_names, name_scores(term, self.pool, self.background)
        return self._names[1]


class Fit:
    """What has been learnt of one term.

    probabilities (n_mentions, n_senses): For the pool, in the order of `term.senses`.
    """

    def __init__(self, learner: TermLearner, term: Term, labels: Mapping[int, str]) -> None:
        self.learner, self.term = learner, term
        recipe, evidence = learner.recipe, learner.pool.evidence(term)
        n, k = len(learner.pool), len(term.senses)
        index = {name: i for i, name in enumerate(term.sense_names)}
        self._answered = answered = sorted(labels)
        answers = np.array([index[labels[i]] for i in answered], np.intp)
        cue_senses = np.array([index[cue.sense] for cue in term.cues], np.intp)
        points_to = np.eye(k)[cue_senses]

        targets = np.zeros((k, n))
        targets[answers, answered] = 1
        is_open = np.ones(n, bool)
        is_open[answered] = False
        defining = np.flatnonzero(is_open & (evidence.defines >= 0))
        senses = evidence.defines[defining]
        per_sense = np.bincount(senses, minlength=k)
        targets[senses, defining] = np.minimum(1, recipe.definitions_weight / per_sense[senses])
        names = learner.name_scores(term)
        if names is not None:
            targets += recipe.names_weight / n * softmax(recipe.names_sharpness * names).T * is_open

        cues = evidence.cues
        agree = answers[:, None] == cue_senses
        balance = (cues[answered] * np.where(agree, -1, 1)).sum(axis=0)
        strength = np.clip(1 - recipe.overruling * balance, 0, 1)
        firing = cues.sum(axis=0)
        fires = firing > 0
        smoothing = recipe.cue_smoothing / (1 if recipe.is_paper else max(k - 1, 1))
        cue_targets = (points_to + smoothing) / (1 + k * smoothing) * recipe.cue_weight
        offsets = np.zeros(k)
        if recipe.cue_prior and len(cue_senses):
            reached = ((cues * strength) @ points_to).clip(max=1).sum(axis=0)
            offsets = recipe.cue_prior * np.log(0.5 + reached)
            offsets -= offsets.mean()

        coordinates = learner.space.design(answered)
        extra = np.hstack([cues, np.full((n, 1), recipe.intercept)])
        if sparse.issparse(coordinates):
            design = sparse.hstack([coordinates, extra], "csr")
        else:
            design = np.hstack([coordinates, extra])
        l2 = 1 / (1 + len(answered) / recipe.l2_answers) if recipe.l2_answers else 1.0
        if recipe.is_paper and k == 2:
            l2 *= 2

        def minimize(targets: Floats, start: Floats | None = None) -> Floats:
            members = cues[:, fires] / firing[fires]
            wanted = (cue_targets.T * strength)[:, fires]
            return InformedLoss(design, targets, members, wanted, offsets[:, None], l2).minimize(
                start
            )

        weights = minimize(targets)
        is_informed = names is not None or fires.any() or len(defining) > 0
        if recipe.self_training and n and (is_informed or len(set(answers)) > 1):
            logits = design @ weights.T + offsets
            guesses = softmax(recipe.self_sharpness * logits).T * is_open
            weights = minimize(targets + recipe.self_training / n * guesses, weights)
        if not recipe.is_paper and not is_informed and len(answered) > 1:
            offsets = offsets - (len(answered) - 1) * (np.bincount(answers, minlength=k) == 0)

        size = coordinates.shape[1]
        self._weights = weights[:, :size].T
        trust = 3.0 * strength * (~fires if recipe.is_paper else 1 / (1 + firing / 5))
        self._cue_weights = weights[:, size:-1].T + trust[:, None] * points_to
        self._biases = recipe.intercept * weights[:, -1] + offsets
        logits = coordinates @ self._weights + cues @ self._cue_weights + self._biases
        logits[defining, senses] += OWN_DEFINITION
        self.probabilities = softmax(logits)

    @cached_property
    def priorities(self) -> Floats:
        """How much an answer is wanted for each mention of the pool. Ask the largest first."""
        space, doubt = self.learner.space, 1 - margins(self.probabilities)
        is_early = len(self._answered) < self.learner.recipe.typical_answers
        if is_early and isinstance(space, StretchedSpace) and len(doubt):
            return (doubt + 1e-6) * typicality(space.coordinates, self._answered)
        return doubt

    def predict(self, contexts: ContextSet) -> Prediction:
        """Predict with the unpruned table. The contexts are `learner.pool` or `learner.read`'s."""
        return self._table(contexts.columns).predict(contexts.evidence(self.term))

    def fold(self) -> Table:
        """The pruned table of weights, which is all that prediction needs."""
        background, pool = self.learner.background, self.learner.pool
        vocabulary = background.vocabulary
        if self.learner.recipe.is_paper:
            return self._table(pool.columns).pruned(np.ones(len(pool.columns)), len(pool.columns))
        columns = np.union1d(np.flatnonzero(vocabulary.idf), pool.columns)
        squares = np.bincount(pool.rows.indices, pool.rows.data**2, vocabulary.n_columns)
        squares = squares / max(len(pool), 1)
        general = background.counts * vocabulary.idf**2
        squares[: len(vocabulary)] += general / max(general.sum(), 1e-9)
        return self._table(columns).pruned(np.sqrt(squares[columns]), _MOST_WEIGHTS)

    def _table(self, columns: NDArray[np.intp]) -> Table:
        weights, biases = self.learner.space.fold(self._weights, self._answered, columns)
        weights, biases, cue_weights = (
            np.concatenate([each, np.zeros_like(each)], axis=-1)
            for each in (weights, biases + self._biases, self._cue_weights)
        )
        return Table(columns, weights, biases, cue_weights)
