"""The arithmetic of the audit: how to spread a sample over strata, and what it then shows."""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

_Z = 1.959964  # for 95%

#: A stratum's draws grow as this power of its weight. 1 would suit the pooled accuracy alone, and
#: 0 the precision of each sense alone.
_POWER = 0.75


class Estimate(NamedTuple):
    """A share, its 95% confidence interval, and the number of audited mentions behind it."""

    value: float
    low: float
    high: float
    n: int

    def __str__(self) -> str:
        return f"{self.value:.0%} (95% interval {self.low:.0%} to {self.high:.0%}, n = {self.n})"


def allocate(weights: Sequence[float], limits: Sequence[int], size: int) -> list[int]:
    """How many to draw from each stratum: first one from each, the heaviest first, then more."""
    counts = [0] * len(weights)
    queue = [(0, -weight, i) for i, weight in enumerate(weights) if limits[i]]
    heapq.heapify(queue)
    for _ in range(min(size, sum(limits))):
        i = heapq.heappop(queue)[2]
        counts[i] += 1
        if counts[i] < limits[i]:
            heapq.heappush(queue, (1, -(weights[i] ** _POWER) / (counts[i] + 0.5), i))
    return counts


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
