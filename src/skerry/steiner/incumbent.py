"""The best set so far, and how low a bound must be for a better one to exist."""

import math
from typing import NamedTuple

import numpy as np

from skerry.runtime.arrays import Array
from skerry.steiner.instance import Instance

TOLERANCE = 1e-10
"""Costs that differ by less than this share of a set's absolute costs are not told apart."""

_MOST_DECIMALS = 4


class Result(NamedTuple):
    """No set costs less than `bound`. If `proven` with no `nodes`, there is no set at all."""

    nodes: Array | None
    bound: float
    proven: bool


def in_units(costs: Array) -> tuple[Array, float, bool]:
    """Return the costs as multiples of a unit, that unit, and whether the multiples are whole.

    A bound on whole numbers can be rounded up. Decimals such as 0.25 become whole too.
    """
    largest = float(np.abs(costs).max(initial=0)) or 1.0
    for power in (10.0**places for places in range(_MOST_DECIMALS + 1)):
        if largest * power < 2**52 and ((whole := np.rint(costs * power)) / power == costs).all():
            divisor = int(np.gcd.reduce(whole.astype(np.int64))) or 1
            return whole / divisor, divisor / power, True
    exponent = math.frexp(largest)[1] - 1
    return np.ldexp(costs, -exponent), math.ldexp(1, exponent), False


class Incumbent:
    def __init__(self, instance: Instance, is_whole: bool) -> None:
        self._instance, self._is_whole = instance, is_whole
        self.nodes: Array | None = None
        self.cost = math.inf
        self.cutoff = math.inf
        """Only a set that costs less than this is worth finding."""

    def offer(self, nodes: Array) -> None:
        """Keep a set if it is better, and is exactly what was asked for."""
        instance = self._instance
        cost = math.fsum(instance.costs[nodes])
        if cost >= self.cost or not instance.meets_needs(nodes):
            return
        inside = np.zeros(len(instance.costs), bool)
        inside[nodes] = True
        if instance.graph.components(inside)[1] == 1 and inside[instance.required].all():
            tolerance = TOLERANCE * float(np.abs(instance.costs[nodes]).sum())
            self.nodes, self.cost = nodes, cost
            self.cutoff = cost - max(tolerance, self._is_whole * (0.99 - tolerance))

    def rounded(self, bound: float) -> float:
        """Return a bound as high as whole costs allow, and no higher than the best cost."""
        if bound >= self.cutoff:
            return self.cost
        if not math.isfinite(bound):
            return bound
        bound -= TOLERANCE * abs(bound)
        return math.ceil(bound - 0.01) if self._is_whole else bound
