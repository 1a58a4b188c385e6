"""Informed learning: answers, cues, names and definitions become one loss, and then weights."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from spacy_wsd.model.loss import Floats, InformedLoss, softmax
from spacy_wsd.model.recipe import Recipe

Indices = NDArray[np.intp]

#: A cue is given a logit, beside the one it learns: the first, and the second as well if the pool
#: says nothing about it. The second has halved once the cue fires `_CUE_HITS` times.
_CUE_LOGITS, _CUE_HITS = (0.9, 1.8), 2.0
#: With fewer answers than this, and little else to go by, the logits are scaled down by that much.
_CAUTIOUS_ANSWERS, _CAUTION = 3, 1 / 3
#: The answers at which the prior from cues has halved.
_PRIOR_ANSWERS = 3
_TOLERANCE, _PAPER_TOLERANCE = 1e-4, 1e-5


class Names(NamedTuple):
    """What the senses' names say about a pool.

    scores (n_mentions, n_senses): How like each name each context is.
    is_known (n_senses,): Whether the notes tell anything about the name.
    trust: From 0 to 1, how far there are enough notes to go by.
    """

    scores: Floats
    is_known: NDArray[np.bool_]
    trust: float


@dataclass
class Knowledge:
    """Everything that is known of a pool's senses.

    answered, answers (n_answers,): The labelled mentions, sorted, and their senses.
    cues (n_mentions, n_cues): How much each cue counts for each mention.
    cue_senses (n_cues,): The sense that each cue points to.
    defines (n_mentions,): The sense that each mention defines, or -1.
    """

    n_senses: int
    answered: Indices
    answers: Indices
    cues: Floats
    cue_senses: Indices
    defines: Indices
    names: Names | None

    @cached_property
    def is_open(self) -> NDArray[np.bool_]:
        """Whether each mention has no answer."""
        is_open = np.ones(len(self.cues), bool)
        is_open[self.answered] = False
        return is_open

    @cached_property
    def defining(self) -> Indices:
        """The open mentions that define a sense."""
        return np.flatnonzero(self.is_open & (self.defines >= 0))

    @cached_property
    def n_answers(self) -> Indices:
        """The number of answers for each sense."""
        return np.bincount(self.answers, minlength=self.n_senses)

    @cached_property
    def is_shown(self) -> NDArray[np.bool_]:
        """Whether each sense has an example: an answer or a definition."""
        is_shown = self.n_answers > 0
        is_shown[self.defines[self.defining]] = True
        return is_shown

    @cached_property
    def is_supported(self) -> NDArray[np.bool_]:
        """Whether the pool tells anything about each sense. An only sense is all of the pool."""
        if self.n_senses == 1:
            return np.array([len(self.cues) > 0])
        is_supported = self.is_shown | (self.names.is_known if self.names else False)
        is_supported[self.cue_senses[self.cues.any(axis=0)]] = True
        return is_supported

    @cached_property
    def points_to(self) -> Floats:
        """The cues' senses, one-hot: (n_cues, n_senses)."""
        return np.eye(self.n_senses)[self.cue_senses]


class Solution(NamedTuple):
    """The weights that were learnt.

    weights (n_coordinates, n_senses)
    cue_weights (n_cues, n_senses)
    biases (n_senses,)
    cue_strengths (n_cues,): From 1, down to 0 for a cue that answers have overruled.
    penalties (n_senses,): Taken from the logits in prediction, but not in choosing questions.
    confidence: From 0 to 1. In prediction, the logits are then scaled by it.
    """

    weights: Floats
    cue_weights: Floats
    biases: Floats
    cue_strengths: Floats
    penalties: Floats
    confidence: float


def learn(coordinates: Any, known: Knowledge, recipe: Recipe) -> Solution:
    """Minimise equation 1, and once more with the model's own predictions as soft labels.

    coordinates (n_mentions, n_coordinates): The pool, dense or sparse.
    """
    n, size = coordinates.shape
    extra = np.hstack([known.cues, np.full((n, 1), recipe.intercept)])
    if sparse.issparse(coordinates):
        design = sparse.hstack([coordinates, extra], "csr")
    else:
        design = np.hstack([coordinates, extra])
    strengths = _cue_strengths(known, recipe)
    hits = known.cues.sum(axis=0)
    fires = hits > 0
    members = known.cues[:, fires] / hits[fires]
    cue_targets = (_cue_targets(known, recipe) * strengths)[:, fires]
    offsets = _cue_prior(known, strengths, recipe)
    l2 = _faded(known, recipe.l2_answers)
    if recipe.is_paper and known.n_senses == 2:
        l2 *= 2  # the paper's one weight vector is the difference of our two

    def minimize(targets: Floats, start: Floats | None = None) -> Floats:
        loss = InformedLoss(design, targets, members, cue_targets, offsets[:, None], l2)
        return loss.minimize(start, tolerance=_PAPER_TOLERANCE if recipe.is_paper else _TOLERANCE)

    targets = _targets(known, recipe)
    weights = minimize(targets)
    # Sharpening is what calibrates, but with nothing to go by it would sharpen noise.
    is_informed = fires.any() or known.is_shown.sum() > 1
    trust = 1.0 if is_informed else known.names.trust**2 if known.names else 0.0
    if recipe.self_training * trust and known.is_open.any():
        guesses = softmax(recipe.self_sharpness * (design @ weights.T + offsets)).T * known.is_open
        weights = minimize(targets + recipe.self_training * trust / n * guesses, weights)

    always, if_unheard = _CUE_LOGITS
    if recipe.is_paper:  # equation 1 says nothing of a cue that never fires in the pool
        logits = (always + if_unheard) * ~fires
    else:
        logits = always + if_unheard / (1 + hits / _CUE_HITS)
        if n and not fires.all():
            # A cue that is still to be seen must lift its sense from where the pool has left it.
            scores = design @ weights.T + offsets
            gaps = np.mean(scores.max(axis=1, keepdims=True) - scores, axis=0)
            logits += gaps[known.cue_senses] * ~known.is_supported[known.cue_senses]
    given = (logits * strengths)[:, None] * known.points_to
    return Solution(
        weights=weights[:, :size].T,
        cue_weights=weights[:, size:-1].T + given,
        biases=recipe.intercept * weights[:, -1] + offsets,
        cue_strengths=strengths,
        penalties=np.zeros(known.n_senses) if recipe.is_paper else _penalties(known),
        confidence=1.0 if recipe.is_paper else _confidence(known),
    )


def _faded(known: Knowledge, half_life: float) -> float:
    """1 with no answers, a half at `half_life` of them. With a half-life of 0, always 1."""
    return 1 / (1 + len(known.answers) / half_life) if half_life else 1.0


def _targets(known: Knowledge, recipe: Recipe) -> Floats:
    """Hard and soft labels, weighted: (n_senses, n_mentions)."""
    n = len(known.cues)
    targets = np.zeros((known.n_senses, n))
    targets[known.answers, known.answered] = 1
    senses = known.defines[known.defining]
    shares = recipe.definitions_weight / np.bincount(senses)[senses]
    targets[senses, known.defining] = np.minimum(1, shares)
    if known.names:
        soft = softmax(recipe.names_sharpness * known.names.scores).T * known.is_open
        weight = recipe.names_weight * known.names.trust * _faded(known, recipe.l2_answers)
        targets += weight / n * soft
    return targets


def _cue_strengths(known: Knowledge, recipe: Recipe) -> Floats:
    """Answers that contradict a cue weaken it, and those that agree make up for them."""
    against = np.where(known.answers[:, None] == known.cue_senses, -1, 1)
    balance = (known.cues[known.answered].clip(max=1) * against).sum(axis=0)
    return np.clip(1 - recipe.overruling * balance, 0, 1)


def _cue_targets(known: Knowledge, recipe: Recipe) -> Floats:
    """Each cue's smoothed label times λ1: (n_senses, n_cues)."""
    k = known.n_senses
    smoothing = recipe.cue_smoothing / (1 if recipe.is_paper else max(k - 1, 1))
    labels = (known.points_to.T + smoothing) / (1 + k * smoothing)
    return recipe.cue_weight * _faded(known, recipe.cue_answers) * labels


def _cue_prior(known: Knowledge, strengths: Floats, recipe: Recipe) -> Floats:
    """A sense whose cues fire often is common. A sense with no cue is taken to be average."""
    has_cues = known.points_to.any(axis=0)
    if not has_cues.any():
        return np.zeros(known.n_senses)
    reached = np.log(0.5 + ((known.cues * strengths) @ known.points_to).clip(max=1).sum(axis=0))
    is_counted = has_cues | ~known.is_supported
    prior = np.where(is_counted, reached - reached[has_cues].mean(), 0)
    return recipe.cue_prior * _faded(known, _PRIOR_ANSWERS) * prior


def _penalties(known: Knowledge) -> Floats:
    """A sense that no answer has turned up is probably rare.

    With two senses, what is unlike the one may well be the other. With more, it could be any.
    """
    n_answers = len(known.answers)
    penalty = 0.3 * max(n_answers - 1, 0) if known.n_senses == 2 else 2.0 * min(n_answers, 5)
    return min(penalty, 10.0) * ~(known.is_supported | known.points_to.any(axis=0))


def _confidence(known: Knowledge) -> float:
    """An answer or two cannot tell how common the senses are that they have not turned up."""
    has_more = known.names is not None or len(known.defining) > 0 or known.is_supported.all()
    is_informed = len(known.cue_senses) > 0 or (has_more and known.is_supported.sum() > 1)
    return 1.0 if is_informed or len(known.answers) >= _CAUTIOUS_ANSWERS else _CAUTION
