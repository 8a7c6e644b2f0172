"""The best set so far, and how low a bound must be for a better one to exist."""

import math
from typing import NamedTuple

import numpy as np

from skerry.runtime.arrays import Array
from skerry.steiner.instance import Instance

TOLERANCE = 1e-10
"""Costs that are not whole count as equal within this share of a set's absolute costs."""

_MOST_DECIMALS = 4
EXACT_SUMS = 2**52
"""Doubles add whole numbers without rounding while their absolute sum is below this."""

_LEAST_MARGIN = 0.01  # Of a step between whole costs.
_ROUNDING = 1e-15  # Bounds allow for their own rounding, so this is for the last few operations.


class Result(NamedTuple):
    """No set costs less than `bound`. If `proven` with no `nodes`, there is no set at all."""

    nodes: Array | None
    bound: float
    proven: bool


class Units(NamedTuple):
    """Costs as multiples of a `unit`. Any two sums of them differ by a multiple of `step`.

    The step lets a bound be rounded up. It is 0 unless the costs are whole, or short decimals.
    """

    costs: Array
    unit: float
    step: float


def in_units(costs: Array) -> Units:
    largest = float(np.abs(costs).max(initial=0)) or 1.0
    for places in range(_MOST_DECIMALS + 1):
        power = 10.0**places
        if largest * power >= EXACT_SUMS:
            break
        whole = np.rint(costs * power)
        if (whole / power == costs).all():
            divisor = int(np.gcd.reduce(whole.astype(np.int64))) or 1
            return Units(whole / divisor, divisor / power, 1.0)
    unit = math.ldexp(1, math.frexp(largest)[1] - 1)
    is_whole = (costs == np.rint(costs)).all()
    return Units(costs / unit, unit, 1 / unit if is_whole else 0.0)


def bound_below(total: float, gap: float) -> int | float:
    """Return the bound of a total with no prizes. It is whole if that is, and less with any gap."""
    if not gap:
        return total
    if isinstance(total, int):
        return max(total - max(math.floor(gap + _LEAST_MARGIN), 1), 0)
    return min(max(total - gap, 0), math.nextafter(total, 0))


class Cutoff:
    """The best cost so far. Only a set that costs less than `value` is worth finding."""

    def __init__(self, step: float) -> None:
        self._step = step
        self._margin = _LEAST_MARGIN * step
        self._can_be_proven = True
        self.cost = math.inf
        self.value = math.inf

    def lower_to(self, cost: float, size: float, prizes: float = 0) -> None:
        """Take a set's cost.

        `size` is the sum of its absolute costs, and `prizes` of all prizes.
        """
        self.cost = cost
        largest_sum = size + prizes  # No better set has a partial sum beyond this.
        is_exact = largest_sum < EXACT_SUMS * self._step
        self._can_be_proven = is_exact or not self._step
        if is_exact:
            self._margin = _LEAST_MARGIN * self._step + _ROUNDING * largest_sum
            self.value = cost - self._step + self._margin
        else:
            self.value = cost - TOLERANCE * (largest_sum if self._step else size)

    def rounded(self, bound: float) -> float:
        """Return a bound as high as whole costs allow, and no higher than the best cost."""
        if bound >= self.value:
            return self.cost if self._can_be_proven else self.value
        if not math.isfinite(bound):
            return bound
        if self._step and abs(bound) < EXACT_SUMS * self._step:
            steps = math.ceil((bound - self._margin - _ROUNDING * abs(bound)) / self._step)
            return min(steps * self._step, self.cost)
        return bound - TOLERANCE * abs(bound)


class Incumbent(Cutoff):
    """The best set of nodes so far."""

    def __init__(self, instance: Instance, step: float) -> None:
        super().__init__(step)
        self._instance = instance
        self._prizes = -float(np.minimum(instance.costs, 0).sum())
        self.nodes: Array | None = None

    @property
    def cutoff(self) -> float:
        return self.value

    def offer(self, nodes: Array) -> None:
        """Keep a set if it is better, and is exactly what was asked for."""
        instance = self._instance
        cost = math.fsum(instance.costs[nodes])
        if cost >= self.cost or not instance.meets_needs(nodes):
            return
        inside = np.zeros(len(instance.costs), bool)
        inside[nodes] = True
        if instance.graph.components(inside)[1] == 1 and inside[instance.required].all():
            self.nodes = nodes
            self.lower_to(cost, float(np.abs(instance.costs[nodes]).sum()), self._prizes)
