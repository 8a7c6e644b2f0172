"""The weights of the edges that a partition may cut: exactly, and as an engine's whole numbers."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate

import numpy as np

from skerry.graph.adjacency import NeighbourLists
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property

_LARGEST_TOTAL = 2**46  # A double then holds a cut with bits to spare, as a bound needs.
_PROHIBITIVE = 1000  # A weight over so many times all lighter ones is there to forbid its edge.


class CutWeights:
    """`values` are in the form of the graph, or `None` if all are 1.

    An engine adds up `whole`, each of which is worth `unit`. If the values have too many digits,
    those are rounded. An engine's cut is then at most `slack` units over the exact one.
    """

    def __init__(self, graph: NeighbourLists, values: Sequence[Sequence[Fraction]] | None) -> None:
        self._graph = graph
        self._values = values
        self._exact = [
            value
            for node, row in enumerate(values or ())
            for other, value in zip(graph[node], row, strict=True)
            if other < node
        ]
        self._denominator = math.lcm(*{weight.denominator for weight in self._exact})
        self._numerators = [x.numerator * (self._denominator // x.denominator) for x in self._exact]
        self.unit = _unit_for(sum(self._numerators), self._denominator)
        self.whole = [[round(x / self.unit) for x in row] for row in values] if values else None
        errors = [round(weight / self.unit) - weight / self.unit for weight in self._exact]
        self.is_rounded = any(errors)
        self.slack = sum((error for error in errors if error > 0), Fraction(0))

    @cached_property
    def _edges(self) -> tuple[Array, Array]:
        """The ends of the edges as two rows, and their numerators."""
        ends = [(a, b) for b, others in enumerate(self._graph) for a in others if a < b]
        numerators = self._numerators if self._values else [1] * len(ends)
        return np.array(ends, int).reshape(-1, 2).T, np.array(numerators, object)

    def exact_cuts(self, labels: Array) -> list[Fraction]:
        """Return the cut of each partition. A node with the label -1 is in no part."""
        ends, numerators = self._edges
        first = labels[:, ends[0]]
        second = labels[:, ends[1]]
        is_cut = (first != second) & (first >= 0) & (second >= 0)
        return [Fraction(numerators[row].sum(), self._denominator) for row in is_cut]

    def exact_cut(self, labels: Array) -> Fraction:
        return self.exact_cuts(labels[None])[0]

    def shown(self, cut: Fraction) -> int | float:
        return math.ceil(cut) if self._denominator == 1 else float(cut)

    def is_within(self, cut: Fraction, most: Fraction) -> bool:
        """Compare a cut with a cap. A cut is also within the double that results show for it."""
        return cut <= most or (self._denominator > 1 and float(cut) == float(most))

    def cap(self, most: Fraction) -> int:
        """Return a cap on an engine's cut that loses no partition whose cut is within `most`."""
        spare = self.slack + Fraction(1, 2) if self.is_rounded else 0
        return min(math.floor(most / self.unit + spare), 2 * _LARGEST_TOTAL)

    @property
    def loses_a_weight(self) -> bool:
        return any(weight and not round(weight / self.unit) for weight in self._exact)

    @property
    def ceiling(self) -> Fraction | None:
        """A weight over all ordinary ones together, if a few others are far over even that."""
        weights = sorted(self._exact)
        pairs = list(zip(accumulate(weights), weights[1:], strict=False))
        for lighter, weight in pairs[(len(weights) - 1) // 2 :]:
            if weight > _PROHIBITIVE * lighter > 0:
                return 2 * lighter
        return None

    def limit_to(self, ceiling: Fraction) -> "CutWeights":
        """Return the weights with none over a ceiling. No cut under the ceiling changes."""
        assert self._values is not None
        return CutWeights(self._graph, [[min(x, ceiling) for x in row] for row in self._values])


def _unit_for(total: int, denominator: int) -> Fraction:
    """Return the unit for weights whose numerators have this total."""
    if total <= _LARGEST_TOTAL:
        return Fraction(1, denominator)
    size = math.log10(total) - math.log10(denominator * _LARGEST_TOTAL)
    return Fraction(10) ** math.ceil(size)
