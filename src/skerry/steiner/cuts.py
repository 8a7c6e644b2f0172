"""Finding the directed cuts that a fractional tree violates, by maximum flows from the root.

The separation is that of Koch and Martin (1998), with their creep flow: every arc carries a little
more than it is taken, so that of the violated cuts the one with the fewest arcs is found.
"""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

from skerry.runtime.arrays import Array, Bools, Floats, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.steiner.effort import Effort
from skerry.steiner.graph import Graph

_EMPTY = 1e-7
_CREEP = 1e-6
_LEAST_VIOLATION = 1e-4
_WORK_AN_ARC = 4


class Flow(NamedTuple):
    residual: Annotated[Floats, "arcs"]
    is_open: Annotated[Bools, "arcs"]
    is_source: Annotated[Bools, "nodes"]
    wanted: Annotated[Floats, "nodes"]  # What each sink can still take.
    inside: Annotated[Bools, "nodes"]
    order: Annotated[Int32s, "nodes"]
    toward_sink: Annotated[Int32s, "nodes"]  # The arc by which the search came, or -1 at a sink.
    cut: Annotated[Int32s, "arcs"]


class CutFinder:
    """Finds the cuts that one solution violates. `taken` has its arcs' values."""

    def __init__(self, graph: Graph, root: int, is_open: Array, taken: Array) -> None:
        nodes = graph.node_count
        arcs = len(graph.heads)
        self._graph = graph
        self._capacities = taken + _CREEP * is_open
        self._flow = Flow(
            residual=np.empty(arcs),
            is_open=is_open,
            is_source=np.arange(nodes) == root,
            wanted=np.zeros(nodes),
            inside=np.zeros(nodes, bool),
            order=np.empty(nodes, np.int32),
            toward_sink=np.empty(nodes, np.int32),
            cut=np.empty(arcs, np.int32),
        )

    def add_source(self, node: int) -> None:
        """Look no more for sets that hold this node. That keeps later searches near their sinks."""
        self._flow.is_source[node] = True

    def cuts(
        self, sinks: Array, amounts: Array, demand: float, effort: Effort
    ) -> Iterator[tuple[Array, Array]]:
        """Yield sets that keep the demand from flowing to the sinks, each inside the next.

        A sink takes at most its amount. Each item is the arcs that enter a set, and a mask of its
        nodes that holds until the next item.
        """
        flow = self._flow
        flow.residual[:] = self._capacities
        flow.wanted[:] = 0
        flow.wanted[sinks] = amounts
        while True:
            demand, size, arcs = _saturate(self._graph, flow, sinks, demand)
            effort.spend(_WORK_AN_ARC * arcs + len(flow.residual) / 2)
            if size < 0:
                return
            yield flow.cut[:size].copy(), flow.inside
            if not size:
                return
            flow.residual[flow.cut[:size]] += 1


@entry("flow")
def _saturate(graph: Graph, flow: Flow, sinks: Int64s, demand: float) -> tuple[float, int, int]:
    """Return the demand left, the size of the cut that stops it (or -1), and the arcs tried."""
    flow.inside[:] = False
    arcs = 0
    while demand > _LEAST_VIOLATION:
        source, count, tried = _search_back(graph, flow, sinks)
        arcs += tried
        if source < 0:
            size = 0
            for node in flow.order[:count]:
                for arc in range(graph.starts[node], graph.starts[node + 1]):
                    if not flow.inside[graph.heads[arc]] and flow.is_open[graph.twins[arc]]:
                        flow.cut[size] = graph.twins[arc]
                        size += 1
            return demand, size, arcs
        demand -= _augment(graph, flow, source, demand)
        for node in flow.order[:count]:
            flow.inside[node] = False
    return demand, -1, arcs


@kernel
def _search_back(graph: Graph, flow: Flow, sinks: Int64s) -> tuple[int, int, int]:
    """Mark the nodes that can send to a sink, until one is a source.

    Return that source or -1, the number of nodes marked, and the number of arcs tried.
    """
    count = scanned = 0
    arcs = len(sinks)
    for sink in sinks:
        if flow.wanted[sink] > _EMPTY:
            flow.order[count] = sink
            flow.inside[sink] = True
            flow.toward_sink[sink] = -1
            count += 1
    while scanned < count:
        node = int(flow.order[scanned])
        if flow.is_source[node]:
            return node, count, arcs
        scanned += 1
        arcs += graph.starts[node + 1] - graph.starts[node]
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            other = graph.heads[arc]
            back = graph.twins[arc]
            if flow.residual[back] > _EMPTY and not flow.inside[other]:
                flow.order[count] = other
                flow.inside[other] = True
                flow.toward_sink[other] = back
                count += 1
    return -1, count, arcs


@kernel
def _augment(graph: Graph, flow: Flow, source: int, demand: float) -> float:
    node = source
    amount = demand
    while flow.toward_sink[node] >= 0:
        amount = min(amount, flow.residual[flow.toward_sink[node]])
        node = graph.heads[flow.toward_sink[node]]
    amount = min(amount, flow.wanted[node])
    flow.wanted[node] -= amount
    node = source
    while flow.toward_sink[node] >= 0:
        arc = flow.toward_sink[node]
        flow.residual[arc] -= amount
        flow.residual[graph.twins[arc]] += amount
        node = graph.heads[arc]
    return amount
