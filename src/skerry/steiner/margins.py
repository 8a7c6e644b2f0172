"""What a bound's reduced costs say of the trees that could still beat the cutoff."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from skerry.runtime.arrays import Array, FloatMatrix
from skerry.steiner.effort import Effort
from skerry.steiner.graph import distances_from
from skerry.steiner.network import Network

_MOST_SHARE = 2.0  # Any share over 1 rules out as much, and a finite one can be subtracted.


class RootedBound(NamedTuple):
    """A tree that is directed from the root costs at least `value`, plus its arcs' `reduced`."""

    value: float
    root: int
    reduced: Array


class Margins(NamedTuple):
    """Reduced costs as shares of the gap between a bound and the cutoff, for each of some bounds.

    `before` is of the cheapest path from the root, and `after` of the one on to a terminal.
    """

    arcs: Annotated[FloatMatrix, "bounds", "arcs"]
    before: Annotated[FloatMatrix, "bounds", "nodes"]
    after: Annotated[FloatMatrix, "bounds", "nodes"]


def margins_of(
    network: Network, bounds: Sequence[RootedBound], cutoff: float, effort: Effort
) -> Margins:
    """Take bounds that are under the cutoff."""
    graph = network.graph
    arcs = np.empty((len(bounds), len(graph.heads)))
    before, after = np.empty((2, len(bounds), network.node_count))
    for index, (value, root, reduced) in enumerate(bounds):
        gap = cutoff - value
        shares = np.minimum(reduced, _MOST_SHARE * gap) / gap
        shares[graph.heads == root] = _MOST_SHARE
        leaves = network.terminals[network.terminals != root]
        arcs[index] = shares
        before[index] = distances_from(graph, shares, root, effort, _MOST_SHARE)
        after[index] = distances_from(graph, shares[graph.twins], leaves, effort, _MOST_SHARE)
    return Margins(arcs, np.minimum(before, _MOST_SHARE), np.minimum(after, _MOST_SHARE))
