"""The arithmetic of the audit: how to spread a sample, and what it then shows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_Z = 1.959964  # for 95%


class Estimate(NamedTuple):
    """A share, its 95% confidence interval, and the number of audited mentions behind it."""

    value: float
    low: float
    high: float
    n: int

    def __str__(self) -> str:
        return f"{self.value:.0%} (95% interval {self.low:.0%} to {self.high:.0%}, n = {self.n})"


def expected_counts(sizes: NDArray, limits: NDArray, total: int) -> NDArray[np.float64]:
    """Share out a total in proportion to some sizes, giving none more than its limit."""
    counts, is_full = limits.astype(float), limits <= 0
    while not is_full.all():
        shares = sizes * (total - limits[is_full].sum()) / sizes[~is_full].sum()
        if not (is_over := ~is_full & (shares >= limits)).any():
            return np.where(is_full, counts, shares)
        is_full |= is_over
    return counts


def systematic(expected: NDArray, random: np.random.Generator) -> NDArray[np.intp]:
    """Round each count up or down at random, keeping its mean and the sum of any run of them."""
    reached = np.floor(np.cumsum(expected).round(9) + random.random())
    return np.diff(reached, prepend=0).astype(np.intp)


def estimate(outcomes: Sequence[tuple[float, bool]], unmeasured: float = 0.0) -> Estimate | None:
    """A weighted share, with Wilson's interval at Kish's effective sample size.

    outcomes: For each audited mention, how many it stands for, and whether it was right.
    unmeasured: How many mentions none stands for. The interval lets them be all right or all wrong.
    """
    if not outcomes:
        return None
    total = sum(weight for weight, _ in outcomes)
    share = min(sum(weight for weight, is_right in outcomes if is_right) / total, 1.0)
    pull = _Z**2 * sum(weight**2 for weight, _ in outcomes) / total**2
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    measured = total / (total + unmeasured)
    low, high = (centre - reach) * measured, 1 - (1 - centre - reach) * measured
    return Estimate(share, min(max(low, 0.0), share), max(min(high, 1.0), share), len(outcomes))
