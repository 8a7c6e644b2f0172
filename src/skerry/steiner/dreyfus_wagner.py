"""An exact Steiner tree for a few terminals, by the method of Dreyfus and Wagner.

`table[s, n]` is the least cost of a tree that holds node n and the subset s of the terminals. Such
a tree either branches at n into two subsets, or reaches n by a path from where it does.
"""

import numpy as np

from skerry.runtime.arrays import Array, FloatMatrix, Floats
from skerry.runtime.kernels import entry
from skerry.steiner.effort import SLICE, Effort
from skerry.steiner.graph import Graph, shorten

_WORK_A_SPLIT, _WORK_AN_ARC, _WORK_A_SUBSET = 0.25, 20, 100_000


def work_and_bytes(graph: Graph, terminal_count: int) -> tuple[float, float]:
    others = min(terminal_count - 1, 100)
    splits = _WORK_A_SPLIT * 3.0**others * (graph.node_count + 20)
    searches = 2.0**others * (_WORK_AN_ARC * len(graph.heads) + _WORK_A_SUBSET)
    return splits + searches, 8 * 2.0**others * graph.node_count


def cheapest_tree(graph: Graph, costs: Array, terminals: Array, effort: Effort) -> Array | None:
    """Return the nodes of a cheapest tree, or `None` if the terminals cannot be joined."""
    costs = costs.copy()
    costs[terminals] = 0
    # A row leaves out the cost of n itself, so that two branches at n just add up.
    lengths = costs[graph.tails]
    table = np.empty((1 << len(terminals) - 1, graph.node_count))
    for subset in range(1, len(table)):
        _start_row(table, subset, terminals, table[subset], effort)
        shorten(graph, lengths, table[subset], effort)
    if len(table) > 1 and table[-1, terminals[-1]] == np.inf:
        return None
    nodes, waiting = {int(terminals[-1])}, [(len(table) - 1, int(terminals[-1]))]
    branched = np.empty(graph.node_count)
    while waiting:
        subset, node = waiting.pop()
        if not subset:
            continue
        _start_row(table, subset, terminals, branched, effort)
        path = _path_to_branch(graph, costs, table[subset], branched, node)
        nodes.update(path)
        if subset & (subset - 1):
            parts = [part for part in range(1, subset) if part & subset == part]
            part = min(parts, key=lambda part: table[[part, subset ^ part], path[0]].sum())
            waiting += [(part, path[0]), (subset ^ part, path[0])]
    return np.array(sorted(nodes))


def _start_row(table: Array, subset: int, terminals: Array, row: Array, effort: Effort) -> None:
    """Fill a row with the cost of the best tree that branches at each node."""
    row[:] = np.inf
    if not subset & (subset - 1):
        row[terminals[subset.bit_length() - 1]] = 0
    part = subset & (subset - 1)
    while part:
        part, work = _add_splits(table, subset, part, row)
        effort.spend(work)


@entry("row")
def _add_splits(table: FloatMatrix, subset: int, part: int, row: Floats) -> tuple[int, int]:
    """Try `part` and the lower parts that lack the subset's first member. Return the next one."""
    rest, work = subset & (subset - 1), 0
    while part and work < SLICE:
        ours, theirs = table[part], table[subset ^ part]
        for node in range(len(row)):
            row[node] = min(row[node], ours[node] + theirs[node])
        part, work = (part - 1) & rest, work + len(row) // 2
    return part, work


def _path_to_branch(graph: Graph, costs: Array, row: Array, branched: Array, end: int) -> list[int]:
    """Return a shortest path from a node where the tree branches or starts, to `end`."""
    # Steps of no cost make cycles among the shortest paths, so this is a search and not a walk.
    came_from, stack = {end: end}, [end]
    while branched[node := stack.pop()] > row[node]:
        for other in graph.heads[graph.starts[node] : graph.starts[node + 1]].tolist():
            if other not in came_from and row[other] + costs[other] <= row[node]:
                came_from[other] = node
                stack.append(other)
    path = [node]
    while path[-1] != end:
        path.append(came_from[path[-1]])
    return path
