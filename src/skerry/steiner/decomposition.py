"""An exact tree in a narrow network, by a dynamic program over a tree decomposition.

Nodes are eliminated one by one. Each joins the tables and the edges that have it, and then leaves
the bag. The last node is a terminal, which every piece must still be able to reach.
"""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from skerry.runtime.arrays import Array
from skerry.steiner.bag_tables import Side, joined, representatives
from skerry.steiner.effort import Effort
from skerry.steiner.network import Network
from skerry.steiner.subsets import Outcome

_BYTES_A_PAST_ROW = 8
_BYTES_A_LIVE_ROW = 200  # With the room that its joins take.
_FEW_ROWS = 100
_GROWTH = 1.5  # A table is thinned once it has grown by this factor.

# The rows of one edge's table: neither end, one, the other, both, and the edge itself.
_EDGE_KEYS = np.array([0x00, 0x01, 0x20, 0x21, 0x11])
_WITH_EDGE = 0x11


class _Edge(NamedTuple):
    edge: int
    row: int  # The one that has the edge.


class _Joined(NamedTuple):
    left: "_Edge | _Joined"
    right: "_Edge | _Joined"
    lefts: Array
    rights: Array


class _Partial(NamedTuple):
    """The partial trees of some edges. `bag` has the nodes' ranks. The last leaves first."""

    bag: list[int]
    keys: Array
    costs: Array
    past: _Edge | _Joined
    fewest: int = _FEW_ROWS  # The rows that it had when the needless ones last went.


def decomposition_steps(
    network: Network, order: Array, cutoff: float, memory: float, effort: Effort
) -> Iterator[Outcome | None]:
    """Look for the shortest tree under the cutoff. Yield `None` after each step but the last."""
    root = order[network.is_terminal[order]][-1]
    ranks = np.empty(len(order), np.int64)
    ranks[np.append(order[order != root], root)] = np.arange(len(order))[::-1]
    edges: list[list[_Partial]] = [[] for _ in order]
    for edge in range(len(network.a)):
        partial = _of_edge(network, edge, ranks)
        edges[partial.bag[-1]].append(partial)
    tables: list[list[_Partial]] = [[] for _ in order]
    past_rows = 0
    while len(tables) > 1:
        waiting = sorted(tables.pop(), key=lambda each: -len(each.keys)) + edges.pop()
        if len(waiting) == 1:  # A node leaves the bag in a join, so join it with nothing.
            waiting.append(_nothing())
        partial = waiting[0]
        for other in waiting[1:]:
            partial = yield from _join(partial, other, other is waiting[-1], cutoff, effort)
            past_rows += len(partial.keys)
            if _BYTES_A_PAST_ROW * past_rows + _BYTES_A_LIVE_ROW * len(partial.keys) > memory:
                yield Outcome(False)
                return
            if not len(partial.keys):
                yield Outcome(True)
                return
        tables[partial.bag[-1]].append(partial)
    chosen = [edge for partial in tables[0] for edge in _edges_of(partial.past, 0)]
    yield Outcome(True, np.union1d(network.a[chosen], network.b[chosen]))


def _nothing() -> _Partial:
    return _Partial([], np.zeros(1, np.int64), np.zeros(1), _Edge(-1, -1))


def _of_edge(network: Network, edge: int, ranks: Array) -> _Partial:
    first, second = sorted((network.a[edge], network.b[edge]), key=ranks.__getitem__)
    keys = _EDGE_KEYS
    if network.is_terminal[first]:
        keys = keys[keys & 0x0F > 0]
    if network.is_terminal[second]:
        keys = keys[keys & 0xF0 > 0]
    costs = np.where(keys == _WITH_EDGE, network.lengths[edge], 0.0)
    return _Partial(
        [int(ranks[first]), int(ranks[second])], keys, costs, _Edge(edge, len(keys) - 1)
    )


def _join(
    left: _Partial, right: _Partial, is_last: bool, cutoff: float, effort: Effort
) -> Generator[None, None, _Partial]:
    bag = sorted({*left.bag, *right.bag})
    first, second = (
        Side(each.keys, each.costs, np.array([bag.index(rank) for rank in each.bag], np.int64))
        for each in (left, right)
    )
    if is_last:
        bag.pop()
    table = yield from joined(first, second, len(bag) if is_last else -1, cutoff, effort)
    fewest = max(left.fewest, right.fewest)
    if len(table.keys) > _GROWTH * fewest:
        table = representatives(table, effort)
        fewest = len(table.keys)
    past = _Joined(left.past, right.past, table.lefts.copy(), table.rights.copy())
    return _Partial(
        bag, table.keys, table.costs, past, max(min(fewest, len(table.keys)), _FEW_ROWS)
    )


def _edges_of(past: _Edge | _Joined, row: int) -> Iterator[int]:
    waiting = [(past, row)]
    while waiting:
        past, row = waiting.pop()
        if isinstance(past, _Joined):
            waiting += [(past.left, past.lefts[row]), (past.right, past.rights[row])]
        elif row == past.row:
            yield past.edge
