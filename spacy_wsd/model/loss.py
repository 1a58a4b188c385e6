"""Equation 1 of Wang et al. (2018), and its minimum."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]


def softmax(logits: Floats, axis: int = -1) -> Floats:
    """Probabilities from logits."""
    odds = np.exp(logits - logits.max(axis=axis, keepdims=True))
    return odds / odds.sum(axis=axis, keepdims=True)


@dataclass
class InformedLoss:
    """Label cross-entropy, plus generalized expectation over cues, plus an L2 penalty.

    With p = softmax(weights @ design.T + offsets) over the senses c, for mentions i and cues j:

        loss = - sum_ic targets[c, i] * log p[c, i]
               - sum_jc cue_targets[c, j] * log(sum_i p[c, i] * cue_members[i, j])
               + l2 / 2 * |weights|^2

    The loss is a sum, not a mean. An intercept is a column of `design`, and is penalised. Senses
    run along the first axis, since sums over a short last axis are slow.

    design (n_mentions, n_features): Dense or sparse.
    targets (n_senses, n_mentions): One-hot for an answer, a weighted distribution for a soft
        label, zero for an unlabelled mention.
    cue_members (n_mentions, n_cues): Where each cue fires. Each column sums to 1.
    cue_targets (n_senses, n_cues): Each cue's smoothed label, times its weight λ1.
    offsets (n_senses, 1): Added to every mention's logits.
    l2: λ2.
    """

    design: Any
    targets: Floats
    cue_members: Floats
    cue_targets: Floats
    offsets: Floats
    l2: float

    def __post_init__(self) -> None:
        self._totals = self.targets.sum(axis=0)
        # Mentions that neither a label nor a cue speaks of add nothing.
        used = np.flatnonzero((self._totals > 0) | self.cue_members.any(axis=1))
        if len(used) < len(self._totals):
            self.design, self.cue_members = self.design[used], self.cue_members[used]
            self.targets, self._totals = self.targets[:, used], self._totals[used]
        self._transposed = self.design.T

    def loss_gradient(self, weights: Floats) -> tuple[float, Floats]:
        """The loss and its gradient at `weights`, of shape (n_senses, n_features)."""
        logits = weights @ self._transposed + self.offsets  # (n_senses, n_mentions)
        logits -= logits.max(axis=0)
        p = np.exp(logits)
        norms = p.sum(axis=0)
        p /= norms
        loss = self._totals @ np.log(norms) - np.vdot(self.targets, logits)
        d_logits = p * self._totals - self.targets
        if self.cue_targets.size:
            expected = p @ self.cue_members + 1e-300  # (n_senses, n_cues)
            loss -= np.vdot(self.cue_targets, np.log(expected))
            pull = p * ((self.cue_targets / expected) @ self.cue_members.T)
            d_logits += p * pull.sum(axis=0) - pull
        loss += self.l2 / 2 * np.vdot(weights, weights)
        return float(loss), d_logits @ self.design + self.l2 * weights

    def minimize(self, start: Floats | None = None, *, tolerance: float = 1e-5) -> Floats:
        """Find a local minimum with L-BFGS, from `start` or from zero.

        tolerance: Stop once a step lowers the loss by less than this share of it.
        RETURNS (n_senses, n_features): The weights.
        """
        from scipy.optimize import minimize

        shape = (len(self.targets), self.design.shape[1])
        if not len(self._totals) or shape[0] < 2:
            return np.zeros(shape)

        def objective(flat: Floats) -> tuple[float, Floats]:
            loss, gradient = self.loss_gradient(flat.reshape(shape))
            return loss, gradient.ravel()

        start = np.zeros(shape) if start is None else start
        options = {"ftol": tolerance, "gtol": tolerance, "maxiter": 500}
        result = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=options)
        return result.x.reshape(shape)
