"""The shortest forest that joins a network's terminals, piece by piece."""

import math
from typing import NamedTuple

import numpy as np

from skerry.runtime.arrays import Array
from skerry.steiner.construction import shortest_path_forest
from skerry.steiner.effort import SECOND, Effort
from skerry.steiner.network import Network
from skerry.steiner.precision import Precision, in_units
from skerry.steiner.tree_moves import spanning_tree
from skerry.steiner.tree_search import TreeSearch

_WORK = 10 * SECOND  # With no deadline.
_LEAST_WORK = SECOND / 4
_MEMORY = 2e9  # The same on every machine, so that the tree is.


class Forest(NamedTuple):
    """No forest is shorter than `edges` by more than `gap`. `pieces` has each terminal's."""

    edges: Array
    gap: float
    pieces: Array


def shortest_forest(network: Network, effort: Effort) -> Forest:
    """Give each piece a share of the effort. The smallest go first, and leave what they spare."""
    lengths, unit, precision = in_units(network.lengths)
    whole = Network(network.a, network.b, lengths, network.is_terminal)
    whole = whole.only(np.arange(len(lengths)))  # With no loops or parallel edges.
    pieces, _ = whole.graph.components(np.ones(whole.node_count, bool))
    terminal_counts = np.bincount(pieces[whole.terminals], minlength=pieces.max(initial=0) + 1)
    sizes = np.bincount(pieces[whole.a], minlength=len(terminal_counts))
    by_piece = np.split(np.argsort(pieces[whole.a], kind="stable"), np.cumsum(sizes))
    wanted = sorted(np.flatnonzero(terminal_counts > 1).tolist(), key=sizes.__getitem__)
    left = sizes[wanted].sum()
    spare = float(_WORK)
    chosen = [np.zeros(0, np.int64)]
    gaps = []
    for done, piece in enumerate(wanted):
        if effort.seconds_left <= 0:
            chosen.append(_first_trees(whole, pieces, wanted[done:]))
            gaps.append(whole.cost_of(chosen[-1]) * unit)
            break
        edges = by_piece[piece]
        part = effort.share(len(edges) / left)
        if effort.deadline == math.inf:
            part.most_work = max(spare * len(edges) / left, _LEAST_WORK)
        tree, gap = _shortest_tree(_piece_of(whole, edges), precision, part, unit)
        chosen.append(edges[tree])
        gaps.append(gap)
        left -= len(edges)
        spare -= part.work
    effort.finish()
    numbers = np.unique(pieces[whole.terminals], return_inverse=True)[1]
    return Forest(whole.first_edges(np.concatenate(chosen)), math.fsum(gaps), numbers)


def _first_trees(network: Network, pieces: Array, wanted: list[int]) -> Array:
    """Return the edges of a first tree in each of some pieces, all from one search."""
    is_wanted = network.is_terminal & np.isin(pieces, wanted)
    nodes = shortest_path_forest(
        network.graph, network.instance.costs, pieces, is_wanted, network.instance.lengths
    )
    return spanning_tree(network, nodes)


def _piece_of(network: Network, edges: Array) -> Network:
    nodes, ends = np.unique([network.a[edges], network.b[edges]], return_inverse=True)
    first, second = ends.reshape(2, -1)
    return Network(first, second, network.lengths[edges], network.is_terminal[nodes])


def _shortest_tree(
    network: Network, precision: Precision, effort: Effort, unit: float
) -> tuple[Array, float]:
    search = TreeSearch(network, precision, effort, min(_MEMORY, effort.memory))
    effort.watch(lambda: (search.cost * unit, search.bound * unit))
    search.run()
    return search.edges, (search.cost - search.bound) * unit
