"""The best set so far, and how low a bound must be for a better one to exist."""

import math
from typing import NamedTuple

import numpy as np

from skerry.runtime.arrays import Array
from skerry.steiner.instance import Instance
from skerry.steiner.precision import EXACT_SUMS, Precision

ROUNDING_NOISE = 1e-13
"""Sums of doubles along a search's paths are trusted to this share of their absolute costs."""

_LAST_ROUNDING = 1e-15  # Bounds allow for their own rounding, so this is for the last few steps.
_LEAST_MARGIN = 0.01  # Of a step between whole costs.
# Equal costs make many ties, which only a margin over a bound's own rounding lets it rule out. The
# margin is far under any difference between two costs, so the closer those lie, the smaller it is.
_TIE_SHARE_OF_TOTAL = 1e-10
_TIE_SHARE_OF_GAP = 1e-5


class Result(NamedTuple):
    """No set costs less than `bound`. If `proven` with no `nodes`, there is no set at all."""

    nodes: Array | None
    bound: float
    proven: bool


def bound_below(total: float, gap: float) -> int | float:
    """Return the bound of a total with no prizes. It is whole if that is, and less with any gap."""
    if not gap:
        return total
    if isinstance(total, int):
        return max(total - max(math.floor(gap + _LEAST_MARGIN), 1), 0)
    return min(max(total - gap, 0), math.nextafter(total, 0))


class Cutoff:
    """The best cost so far. Only a set that costs less than `value` is worth finding."""

    def __init__(self, precision: Precision) -> None:
        self._precision = precision
        self._largest_sum = 0.0  # No better set has a partial sum beyond this.
        self._final_bound = math.inf  # What holds once no set is left under `value`.
        self.cost = math.inf
        self.value = math.inf

    def lower_to(self, cost: float, size: float, prizes: float = 0) -> None:
        """Take a set's cost, the sum of its absolute costs, and the sum of all prizes."""
        step, least_gap, detail = self._precision
        self._largest_sum = largest_sum = size + prizes
        rounding = _LAST_ROUNDING * largest_sum
        self.cost = self._final_bound = cost
        if largest_sum < EXACT_SUMS * step:
            self.value = cost - step + _LEAST_MARGIN * step + rounding
            return
        tie = min(_TIE_SHARE_OF_TOTAL * size, _TIE_SHARE_OF_GAP * least_gap)
        self.value = cost - tie + rounding
        noise = ROUNDING_NOISE * largest_sum
        if detail <= noise:  # A real gain could be lost in rounding, so there is no proof.
            self._final_bound = cost - noise

    def rounded(self, bound: float) -> float:
        """Return a bound as high as whole costs allow. Only a proof gives the best cost itself."""
        step = self._precision.step
        if bound >= self.value:
            return self._final_bound
        if not math.isfinite(bound):
            return bound
        size = max(abs(bound), self._largest_sum)
        if size < EXACT_SUMS * step:
            steps = math.ceil((bound - _LEAST_MARGIN * step - _LAST_ROUNDING * size) / step)
            return min(steps * step, self.cost - step)
        return bound - ROUNDING_NOISE * size


class Incumbent(Cutoff):
    """The best set of nodes so far. `prizes` is their sum before any nodes were merged."""

    def __init__(self, instance: Instance, precision: Precision, prizes: float) -> None:
        super().__init__(precision)
        self._instance = instance
        self._prizes = prizes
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
