"""Reductions of a network by its nodes' degrees, and by the cheapest edges out of its terminals.

The tests are from Duin and Volgenant (1989), and Polzin and Vahdati Daneshmand (2001).
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.runtime.arrays import Array, Bools, Floats, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.steiner.graph import Graph
from skerry.steiner.network import Network
from skerry.steiner.special_distance import Nearest


class _Chains(NamedTuple):
    """`chains[e]` is the new edge that the old edge e is a part of, or -1."""

    a: Annotated[Int64s, "edges"]
    b: Annotated[Int64s, "edges"]
    chains: Annotated[Int64s, "edges"]
    is_gone: Annotated[Bools, "edges"]
    degrees: Int64s


@kernel
def _next_arc(graph: Graph, arc_edges: Array, is_gone: Array, node: int) -> int:
    arc = graph.starts[node]
    while is_gone[arc_edges[arc]]:
        arc += 1
    return int(arc)


@entry("found")
def _find_chains(graph: Graph, arc_edges: Int32s, is_terminal: Bools, found: _Chains) -> int:
    """Drop the branches that end in no terminal. Number the paths through nodes of degree 2."""
    degrees = found.degrees
    for first in range(len(degrees)):
        node = first
        while degrees[node] == 1 and not is_terminal[node]:
            arc = _next_arc(graph, arc_edges, found.is_gone, node)
            found.is_gone[arc_edges[arc]] = True
            degrees[node] = 0
            node = int(graph.heads[arc])
            degrees[node] -= 1
    count = 0
    for first in range(len(degrees)):
        if degrees[first] == 2 and not is_terminal[first]:
            continue
        for first_arc in range(graph.starts[first], graph.starts[first + 1]):
            if found.is_gone[arc_edges[first_arc]]:
                continue
            arc = first_arc
            while True:
                found.is_gone[arc_edges[arc]] = True
                found.chains[arc_edges[arc]] = count
                node = int(graph.heads[arc])
                if degrees[node] != 2 or is_terminal[node]:
                    break
                arc = _next_arc(graph, arc_edges, found.is_gone, node)
            found.a[count] = first
            found.b[count] = node
            count += 1
    return count


def by_degrees(network: Network) -> Network:
    """Drop the leaves that are no terminals, and make one edge of each path with no branch."""
    degrees = np.diff(network.graph.starts)
    if (network.is_terminal | (degrees > 2)).all():
        return network
    a, b, chains = np.full((3, len(network.a)), -1)
    found = _Chains(a, b, chains, np.zeros(len(a), bool), degrees)
    count = _find_chains(network.graph, network.arc_edges, network.is_terminal, found)
    old = np.flatnonzero(chains >= 0)
    return network.with_edges(a[:count], b[:count], chains[old], old)


@entry("best", "second", "is_touched", "chosen")
def _sure_arcs(
    graph: Graph,
    lengths: Floats,
    regions: Int64s,
    nearest: Nearest,
    best: Int64s,
    second: Floats,
    is_touched: Bools,
    chosen: Int64s,
) -> int:
    """Find, for regions around terminals, the shortest arcs out that some best tree has.

    A tree leaves each region. If it does so by another arc, that is no shorter than the path from
    the region's terminal over the shortest arc to some other terminal, which can take its place.
    """
    for node in range(len(regions)):
        region = regions[node]
        for arc in range(graph.starts[node], graph.starts[node + 1]):
            if region < 0 or regions[graph.heads[arc]] == region:
                continue
            if best[region] < 0 or lengths[arc] < lengths[best[region]]:
                second[region] = lengths[best[region]] if best[region] >= 0 else np.inf
                best[region] = arc
            else:
                second[region] = min(second[region], lengths[arc])
    count = 0
    for region in range(len(best)):
        arc = best[region]
        if arc < 0 or is_touched[region]:
            continue
        tail = graph.heads[graph.twins[arc]]
        head = graph.heads[arc]
        onward = nearest.distances[head, 1 if nearest.terminals[head, 0] == region else 0]
        if nearest.distances[tail, 0] + lengths[arc] + onward <= second[region]:
            chosen[count] = arc
            count += 1
            if regions[head] >= 0:
                is_touched[regions[head]] = True  # Its arcs out are no longer the same.
    return count


def by_short_links(network: Network, nearest: Nearest) -> Network:
    """Contract edges by the tests of the nearest vertex, or else of short links."""
    count = network.node_count
    alone = np.where(network.is_terminal, np.arange(count), -1)
    for regions in (alone, nearest.terminals[:, 0].astype(np.int64)):
        best, chosen = np.full((2, count), -1)
        arguments = regions, nearest, best, np.full(count, np.inf), np.zeros(count, bool), chosen
        if found := _sure_arcs(network.graph, network.instance.lengths, *arguments):
            contracted = np.unique(network.arc_edges[chosen[:found]])
            return network.only(np.arange(len(network.a)), contracted)
    return network
