"""The weights of the edges that a partition may cut, as whole numbers."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

from skerry.errors import InputError
from skerry.graph.adjacency import NeighbourLists
from skerry.inputs.cells import Cells
from skerry.inputs.graph_cells import GraphCells
from skerry.model.sums import as_written
from skerry.model.values import list_of_values

_LARGEST_TOTAL = 2**46  # A double then holds a cut with bits to spare, as a bound needs.


class CutWeights(NamedTuple):
    """`weights` are in the form of the graph, or `None` if all are 1. Each is worth `unit`."""

    weights: NeighbourLists | None = None
    unit: Fraction = Fraction(1)

    def shown(self, cut: int) -> int | float:
        exact = cut * self.unit
        return int(exact) if self.unit.denominator == 1 else float(exact)

    def cap(self, max_cut: Any) -> int | None:
        if max_cut is None:
            return None
        if isinstance(max_cut, bool) or (exact := as_written(max_cut)) is None or exact < 0:
            raise InputError(f"max_cut must be a number of 0 or more, not {max_cut!r:.60}")
        return min(math.floor(exact / self.unit), _LARGEST_TOTAL * 2)


def cut_weights(cells: Cells, name: Any, nodes: list[int], graph: NeighbourLists) -> CutWeights:
    """Return an edge attribute on the graph among some nodes.

    Weights count as they are written, to about 13 digits of their total.
    """
    pairs = [(nodes[a], nodes[b]) for a, others in enumerate(graph) for b in others]
    exact = list(map(as_written, cells.edge_values(name, pairs)))
    values = [_checked(cells, name, pair, value) for pair, value in zip(pairs, exact, strict=True)]
    unit = Fraction(1, math.lcm(*(value.denominator for value in values)))
    total = sum(values, Fraction(0)) / 2
    if total / unit > _LARGEST_TOTAL:
        size = math.log10(total.numerator) - math.log10(total.denominator * _LARGEST_TOTAL)
        unit = Fraction(10) ** math.ceil(size)
    wholes = iter([round(value / unit) for value in values])
    return CutWeights([[next(wholes) for _ in others] for others in graph], unit)


def _checked(cells: Cells, name: Any, pair: tuple[int, int], value: Fraction | None) -> Fraction:
    if value is not None and value >= 0:
        return value
    first, second = map(cells.name_of, cells.cells_of(list(pair)))
    edge = f"the edge between {first!r:.40} and {second!r:.40}"
    if value is not None:
        raise InputError(f"{edge} has the negative weight {float(value):g}")
    known = list_of_values(cells.edge_attributes()) if isinstance(cells, GraphCells) else ""
    raise InputError(
        f"{edge} has no number for {name!r:.40}; edges have {known or 'no attributes'}"
    )
