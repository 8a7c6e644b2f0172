"""Reading the weights of the edges that a partition may cut."""

from fractions import Fraction

from skerry.errors import InputError
from skerry.graph.adjacency import NeighbourLists
from skerry.model.sums import as_written
from skerry.model.values import list_of_values
from skerry.partitions.engine.weights import CutWeights
from skerry.sources.cells import Cells
from skerry.sources.graph_cells import GraphCells


def checked_max_cut(max_cut: object) -> Fraction | None:
    if max_cut is None:
        return None
    if isinstance(max_cut, bool) or (exact := as_written(max_cut)) is None or exact < 0:
        raise InputError(f"max_cut must be a number of 0 or more, not {max_cut!r:.60}")
    return exact


def cut_weights(cells: Cells, name: object, nodes: list[int], graph: NeighbourLists) -> CutWeights:
    """Return an edge attribute, as it is written, on the graph among some nodes."""
    pairs = [(nodes[a], nodes[b]) for a, others in enumerate(graph) for b in others]
    exact = map(as_written, cells.edge_values(name, pairs))
    values = (_checked(cells, name, pair, value) for pair, value in zip(pairs, exact, strict=True))
    return CutWeights(graph, [[next(values) for _ in others] for others in graph])


def _checked(cells: Cells, name: object, pair: tuple[int, int], value: Fraction | None) -> Fraction:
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
