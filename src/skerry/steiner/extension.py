"""Extended reductions: an edge goes if every way to grow it into a tree is ruled out.

A leaf that is no terminal must go on by some of its node's other edges. The search takes the leaf
with the fewest such choices that `subtrees` cannot rule out, and tries each in turn. Likewise a
node at which no best tree need branch gives way to edges between its neighbours.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.runtime.arrays import Array, Bools, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.primitives import bit, count_bits, lowest_bit
from skerry.steiner.effort import SLICE, Effort
from skerry.steiner.margins import Margins
from skerry.steiner.nearby import WORK_A_ROW, no_distances_yet
from skerry.steiner.network import Network
from skerry.steiner.special_distance import nearest_terminals, terminal_paths
from skerry.steiner.subtrees import (
    MOST_NODES,
    Evidence,
    Subtree,
    empty_subtree,
    evidence_of,
    is_ruled_out,
)

_MOST_ONWARD = 4  # Edges by which a leaf may go on. Their subsets are the bits of one word.
_LEAST_GAIN = 0.03  # The share of the tested edges that must go.
_MOST_SHARE = 0.15  # Of the work that the search has left, for one pass.
_WORK_A_TEST = 60
_WORK_A_NODE = 20  # Of the subtree, in each test.


class _Level(NamedTuple):
    """By depth: the leaf that is extended, its choices not yet tried, and the size before."""

    leaves: Annotated[Int64s, MOST_NODES]
    choices: Annotated[Int64s, MOST_NODES]
    sizes: Annotated[Int64s, MOST_NODES]
    onward: Annotated[Int64Matrix, MOST_NODES, _MOST_ONWARD]  # By place.


class _Search(NamedTuple):
    evidence: Evidence
    tree: Subtree
    levels: _Level
    is_terminal: Annotated[Bools, "nodes"]
    is_inside: Annotated[Bools, "nodes"]
    is_gone: Bools  # By arc.
    work: Annotated[Int64s, 1]
    most_tests: int  # For one seed.


@kernel
def _list_onward(search: _Search, place: int) -> int:
    """List the arcs by which a leaf may go on. Return how many, or -1 if they are too many."""
    graph = search.evidence.nearby.graph
    node = search.tree.nodes[place]
    count = 0
    for arc in range(graph.starts[node], graph.starts[node + 1]):
        if not search.is_gone[arc] and not search.is_inside[graph.heads[arc]]:
            if count == _MOST_ONWARD:
                return -1
            search.levels.onward[place, count] = arc
            count += 1
    return count


@kernel
def _grow(search: _Search, place: int, chosen: int) -> None:
    """Add those of a place's onward arcs whose bits are set."""
    tree = search.tree
    while chosen:
        arc = search.levels.onward[place, lowest_bit(chosen)]
        chosen &= chosen - 1
        new = tree.size[0]
        tree.nodes[new] = search.evidence.nearby.graph.heads[arc]
        tree.parents[new] = place
        tree.arcs[new] = arc
        tree.degrees[new] = 1
        tree.degrees[place] += 1
        tree.size[0] += 1
        search.is_inside[tree.nodes[new]] = True


@kernel
def _shrink(search: _Search, size: int) -> None:
    tree = search.tree
    while tree.size[0] > size:
        tree.size[0] -= 1
        search.is_inside[tree.nodes[tree.size[0]]] = False
        tree.degrees[tree.parents[tree.size[0]]] -= 1


@kernel
def _plant(search: _Search, node: int) -> None:
    """Make the subtree a single node."""
    _shrink(search, 0)
    search.tree.nodes[0] = node
    search.tree.degrees[0] = 0
    search.tree.size[0] = 1
    search.is_inside[node] = True


@kernel
def _choose_leaf(search: _Search, depth: int) -> tuple[bool, int]:
    """Note the leaf with the fewest choices left. Return whether there is one, and the tests."""
    tree, levels = search.tree, search.levels
    size = tree.size[0]
    fewest = bit(_MOST_ONWARD)
    tests = 0
    for place in range(size):
        if tree.degrees[place] > 1 or search.is_terminal[tree.nodes[place]] or not fewest:
            continue
        count = _list_onward(search, place)
        if count < 0:
            continue
        choices = 0
        for chosen in range(1, bit(count)):
            _grow(search, place, chosen)
            if not is_ruled_out(search.evidence, tree, size):
                choices |= bit(chosen)
            _shrink(search, size)
            tests += 1
            if count_bits(choices) >= fewest:
                break
        if count_bits(choices) < fewest:
            fewest = count_bits(choices)
            levels.leaves[depth] = place
            levels.choices[depth] = choices
    levels.sizes[depth] = size
    search.work[0] += tests * (_WORK_A_TEST + _WORK_A_NODE * size)
    return bool(fewest < bit(_MOST_ONWARD)), tests


@kernel
def _is_needless(search: _Search) -> bool:
    """Return whether every tree that grows from the subtree is ruled out."""
    tree, levels = search.tree, search.levels
    tree.seed_size[0] = tree.size[0]
    if is_ruled_out(search.evidence, tree, 1):
        return True
    depth = 0
    tests_left = search.most_tests
    while tests_left > 0 and tree.size[0] + _MOST_ONWARD <= MOST_NODES:
        has_leaf, tests = _choose_leaf(search, depth)
        if not has_leaf:
            return False
        tests_left -= tests
        while not levels.choices[depth]:
            if not depth:
                return True
            depth -= 1
        _shrink(search, levels.sizes[depth])
        _grow(search, levels.leaves[depth], lowest_bit(levels.choices[depth]))
        levels.choices[depth] &= levels.choices[depth] - 1
        depth += 1
    return False


@kernel
def _close(search: _Search, arc: int, is_closed: bool) -> None:
    search.evidence.is_closed[arc] = is_closed
    search.evidence.is_closed[search.evidence.nearby.graph.twins[arc]] = is_closed


@kernel
def _work_done(search: _Search) -> int:
    return int(search.work[0] + WORK_A_ROW * search.evidence.nearby.rows_filled[0])


@entry("search", "waiting", "is_waiting")
def _test_edges(search: _Search, waiting: Int64s, is_waiting: Bools, count: int) -> tuple[int, int]:
    """Test the arcs on a stack for a slice. Those beside an edge that goes are tested again."""
    graph = search.evidence.nearby.graph
    began = _work_done(search)
    while count and _work_done(search) - began < SLICE:
        count -= 1
        arc = waiting[count]
        twin = graph.twins[arc]
        is_waiting[arc] = False
        _plant(search, graph.heads[twin])
        search.levels.onward[0, 0] = arc
        _grow(search, 0, 1)
        _close(search, arc, True)
        if not _is_needless(search):
            _close(search, arc, False)
            continue
        search.is_gone[arc] = search.is_gone[twin] = True
        for node in (graph.heads[arc], graph.heads[twin]):
            for other in range(graph.starts[node], graph.starts[node + 1]):
                lower = min(other, graph.twins[other])
                if not search.is_gone[lower] and not is_waiting[lower]:
                    is_waiting[lower] = True
                    waiting[count] = lower
                    count += 1
    return count, _work_done(search) - began


@kernel
def _pairs_needed(search: _Search, node: int, degree: int) -> int:
    """Return a bit for each pair of a node's edges that a best tree may use, or -1 if it branches.

    The subsets are tried from the largest down, since the pairs matter only if all those fail.
    """
    pairs = 0
    for size in range(degree, 1, -1):
        for chosen in range(bit(degree)):
            if count_bits(chosen) != size:
                continue
            _plant(search, node)
            _grow(search, 0, chosen)
            if not _is_needless(search):
                if size > 2:
                    return -1
                pairs |= bit(chosen)
    return pairs


@entry("search", "pairs")
def _test_nodes(
    search: _Search, first: int, pairs: Int64Matrix, count: int
) -> tuple[int, int, int]:
    """Test nodes for a slice. List the pairs of arcs that stand in for each one that goes.

    Its arcs stay closed, so that no later test leads a path through it, or removes a neighbour.
    """
    onward = search.levels.onward[0]
    began = _work_done(search)
    while first < len(search.is_terminal) and _work_done(search) - began < SLICE:
        node = first
        first += 1
        _plant(search, node)
        degree = _list_onward(search, 0)
        is_free = degree > 2 and not search.is_terminal[node]
        for index in range(degree):
            is_free &= not search.evidence.is_closed[onward[index]]
        if not is_free:
            continue
        for index in range(degree):
            _close(search, onward[index], True)
        needed = _pairs_needed(search, node, degree)
        if needed < 0 or count_bits(needed) > degree:
            for index in range(degree):
                _close(search, onward[index], False)
            continue
        while needed:
            chosen = lowest_bit(needed)
            needed &= needed - 1
            pairs[count, 0] = onward[lowest_bit(chosen)]
            pairs[count, 1] = onward[lowest_bit(chosen & (chosen - 1))]
            count += 1
    return first, count, _work_done(search) - began


def by_extension(
    network: Network,
    margins: Margins,
    most_tests: int,
    trial: float,
    generator: np.random.Generator,
    effort: Effort,
) -> Network:
    """Drop edges and nodes, with at most so many tests of subtrees for each.

    It begins at a random edge. After the work of a `trial`, it goes on only while that pays.
    """
    graph = network.graph
    nearby = no_distances_yet(graph, network.instance.lengths)
    paths = terminal_paths(network, nearest_terminals(network, effort))
    leaves, choices, sizes = np.zeros((3, MOST_NODES), np.int64)
    search = _Search(
        evidence=evidence_of(nearby, paths, margins),
        tree=empty_subtree(),
        levels=_Level(leaves, choices, sizes, np.zeros((MOST_NODES, _MOST_ONWARD), np.int64)),
        is_terminal=network.is_terminal,
        is_inside=np.zeros(network.node_count, bool),
        is_gone=np.zeros(len(graph.heads), bool),
        work=np.zeros(1, np.int64),
        most_tests=most_tests,
    )
    is_waiting = np.arange(len(graph.heads)) < graph.twins
    waiting = np.roll(np.flatnonzero(is_waiting), generator.integers(len(network.a)))
    count = len(waiting)
    last_stop = effort.work + _MOST_SHARE * effort.work_left
    stop = min(effort.work + trial, last_stop)
    while count:
        count, work = _test_edges(search, waiting, is_waiting, count)
        effort.spend(work)
        tested = len(waiting) - count
        is_paying = np.count_nonzero(search.is_gone) >= 2 * _LEAST_GAIN * tested
        if effort.work > (last_stop if is_paying else stop):
            break
    pairs = np.empty((len(network.a), 2), np.int64)  # No node gives more pairs than it had edges.
    pair_count = 0
    first = network.node_count if count else 0
    while first < network.node_count and effort.work < last_stop:
        first, pair_count, work = _test_nodes(search, first, pairs, pair_count)
        effort.spend(work)
    return _with_pairs(network, search.evidence.is_closed, pairs[:pair_count])


def _with_pairs(network: Network, is_closed: Array, pairs: Array) -> Network:
    """Return the network of the open edges, and of a new edge for each pair of arcs."""
    if not is_closed.any():
        return network
    kept = np.unique(network.arc_edges[~is_closed])
    ends = network.graph.heads[pairs]
    a = np.append(network.a[kept], ends[:, 0])
    b = np.append(network.b[kept], ends[:, 1])
    new = np.append(np.arange(len(kept)), len(kept) + np.repeat(np.arange(len(pairs)), 2))
    return network.with_edges(a, b, new, np.append(kept, network.arc_edges[pairs]))
