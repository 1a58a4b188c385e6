"""Equation 1 of Wang et al. (2018), and its minimum."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # its parts load on first use, so running a pipeline pays for none
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]


def with_columns(coordinates: Any, *columns: Floats) -> Any:
    """A design matrix: dense or sparse coordinates, and some dense columns after them."""
    if isinstance(coordinates, np.ndarray):
        return np.hstack([coordinates, *columns])
    return scipy.sparse.hstack([coordinates, np.hstack(columns)], "csr")


@dataclass
class InformedLoss:
    """Label cross-entropy, plus generalized expectation over cues, plus an L2 penalty.

    With p = softmax(weights @ design.T + offsets) over the senses c and their rivals, for mentions
    i and cues j:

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
    offsets (n_senses, n_mentions): The prior's logits, towards which the penalty pulls.
    rivals (n_mentions,): The fixed logit of all senses that are not listed, or minus infinity.
    l2: λ2.
    """

    design: Any
    targets: Floats
    cue_members: Floats
    cue_targets: Floats
    offsets: Floats
    rivals: Floats
    l2: float

    def __post_init__(self) -> None:
        self._totals = self.targets.sum(axis=0)
        # Mentions that neither a label nor a cue speaks of add nothing.
        used = np.flatnonzero((self._totals > 0) | self.cue_members.any(axis=1))
        if len(used) < len(self._totals):
            self.design, self.cue_members = self.design[used], self.cue_members[used]
            self.targets, self._totals = self.targets[:, used], self._totals[used]
            self.offsets, self.rivals = self.offsets[:, used], self.rivals[used]
        self._transposed = self.design.T

    def loss_gradient(self, weights: Floats) -> tuple[float, Floats]:
        """The loss and its gradient at `weights`, of shape (n_senses, n_features)."""
        logits = weights @ self._transposed + self.offsets  # (n_senses, n_mentions)
        largest = np.maximum(logits.max(axis=0), self.rivals)
        logits -= largest
        p = np.exp(logits)
        norms = p.sum(axis=0) + np.exp(self.rivals - largest)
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
        shape = (len(self.targets), self.design.shape[1])
        if not len(self._totals) or (shape[0] < 2 and np.isinf(self.rivals).all()):
            return np.zeros(shape)

        def objective(flat: Floats) -> tuple[float, Floats]:
            loss, gradient = self.loss_gradient(flat.reshape(shape))
            return loss, gradient.ravel()

        start = np.zeros(shape) if start is None else start
        options = {"ftol": tolerance, "gtol": tolerance, "maxiter": 500}
        result = scipy.optimize.minimize(
            objective, start.ravel(), jac=True, method="L-BFGS-B", options=options
        )
        return result.x.reshape(shape)
