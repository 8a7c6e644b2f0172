"""Tests which show that a best tree need not hold a given small subtree.

The subtree's inner nodes are no terminals, and have no edges in the tree but the subtree's own.
Either other paths can take its place, or its reduced costs are too high. The tests are from Polzin
and Vahdati Daneshmand (2002), and Rehfeldt and Koch (2023).
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.runtime.arrays import Bools, FloatMatrix, Floats, Int64s
from skerry.runtime.kernels import kernel
from skerry.steiner.margins import Margins
from skerry.steiner.nearby import Nearby, measure_from, near_distance, open_distance
from skerry.steiner.special_distance import TerminalPaths, special_length

MOST_NODES = 64
_PAIRS_KEPT = 1 << 12
_SHORTER = 1 - 1e-12  # Sums of the same lengths in another order differ by less than this.
_WHOLE_GAP = 1 + 1e-12


class Subtree(NamedTuple):
    """Nodes by their places. Each but the first hangs on an earlier one, its parent, by an arc."""

    nodes: Annotated[Int64s, MOST_NODES]
    parents: Annotated[Int64s, MOST_NODES]
    arcs: Annotated[Int64s, MOST_NODES]
    degrees: Annotated[Int64s, MOST_NODES]
    size: Annotated[Int64s, 1]
    seed_size: Annotated[Int64s, 1]  # The first nodes, whose edges are the ones in question.


class _Scratch(NamedTuple):
    pairs: Annotated[Int64s, _PAIRS_KEPT]
    pair_lengths: Annotated[Floats, _PAIRS_KEPT]
    stretches: Annotated[FloatMatrix, MOST_NODES, 4]
    values: Annotated[Floats, MOST_NODES]
    places: Annotated[Int64s, MOST_NODES]


class Evidence(NamedTuple):
    """A path that only ties with a part of the subtree must avoid the `is_closed` arcs."""

    nearby: Nearby
    paths: TerminalPaths
    margins: Margins
    is_closed: Bools
    scratch: _Scratch


# The columns of `stretches`, for the subtree's path from a leaf to each node. A stretch is a part
# of that path with no branch in it.
_LAST, _LONGEST, _LAST_HAS_SEED, _WITH_SEED = range(4)


def empty_subtree() -> Subtree:
    return Subtree(*np.zeros((4, MOST_NODES), np.int64), *np.zeros((2, 1), np.int64))


def evidence_of(nearby: Nearby, paths: TerminalPaths, margins: Margins) -> Evidence:
    scratch = _Scratch(
        pairs=np.full(_PAIRS_KEPT, -1),
        pair_lengths=np.empty(_PAIRS_KEPT),
        stretches=np.empty((MOST_NODES, 4)),
        values=np.empty(MOST_NODES),
        places=np.empty(MOST_NODES, np.int64),
    )
    return Evidence(nearby, paths, margins, np.zeros(len(nearby.lengths), bool), scratch)


@kernel
def _special_distance(evidence: Evidence, first: int, second: int) -> float:
    """Return an upper bound on the special distance between two nodes."""
    scratch = evidence.scratch
    pair = first << 32 | second
    slot = (first * 613 + second) & (_PAIRS_KEPT - 1)
    if scratch.pairs[slot] != pair:
        direct = near_distance(evidence.nearby, first, second)
        scratch.pairs[slot] = pair
        scratch.pair_lengths[slot] = special_length(evidence.paths, first, second, direct)
    return float(scratch.pair_lengths[slot])


@kernel
def _is_too_dear(evidence: Evidence, tree: Subtree) -> bool:
    """Return whether the reduced costs fill a gap, at whichever leaf the root's path enters."""
    margins = evidence.margins
    twins = evidence.nearby.graph.twins
    turned = evidence.scratch.values  # What it adds to turn the arcs from the first node to each.
    turned[0] = 0.0
    for bound in range(len(margins.arcs)):
        total = 0.0
        entering = np.inf
        for place in range(tree.size[0]):
            if place:
                arc = tree.arcs[place]
                total += margins.arcs[bound, arc]
                change = margins.arcs[bound, twins[arc]] - margins.arcs[bound, arc]
                turned[place] = turned[tree.parents[place]] + change
            if tree.degrees[place] == 1:
                node = tree.nodes[place]
                after = margins.after[bound, node]
                total += after
                entering = min(entering, margins.before[bound, node] + turned[place] - after)
        if total + entering >= _WHOLE_GAP:
            return True
    return False


@kernel
def _walk_on(evidence: Evidence, tree: Subtree, start: int, stop: int) -> None:
    """Work out a place's stretches from those of its neighbour on the way from the leaf."""
    stretches = evidence.scratch.stretches
    lower = max(start, stop)
    last = evidence.nearby.lengths[tree.arcs[lower]]
    has_seed = lower < tree.seed_size[0]
    if tree.degrees[start] == 2:
        last += stretches[start, _LAST]
        has_seed |= stretches[start, _LAST_HAS_SEED] > 0
    stretches[stop, _LAST] = last
    stretches[stop, _LAST_HAS_SEED] = has_seed
    stretches[stop, _LONGEST] = max(stretches[start, _LONGEST], last)
    stretches[stop, _WITH_SEED] = max(stretches[start, _WITH_SEED], last if has_seed else -1.0)


@kernel
def _has_shortcut(evidence: Evidence, tree: Subtree, leaf: int) -> bool:
    """Return whether a path from a leaf to another node can take the place of a stretch."""
    stretches = evidence.scratch.stretches
    is_reached = evidence.scratch.places
    is_reached[: tree.size[0]] = 0
    is_reached[leaf] = 1
    stretches[leaf, _LONGEST] = 0.0
    stretches[leaf, _WITH_SEED] = -1.0
    place = leaf
    while place:
        _walk_on(evidence, tree, place, tree.parents[place])
        place = tree.parents[place]
        is_reached[place] = 1
    node = tree.nodes[leaf]
    for place in range(tree.size[0]):
        if not is_reached[place]:
            _walk_on(evidence, tree, tree.parents[place], place)
        if place == leaf:
            continue
        other = tree.nodes[place]
        distance = _special_distance(evidence, node, other)
        if distance < _SHORTER * stretches[place, _LONGEST]:
            return True
        if distance <= stretches[place, _WITH_SEED]:
            distance = open_distance(evidence.nearby, node, other, evidence.is_closed)
            if distance <= stretches[place, _WITH_SEED]:
                return True
    return False


@kernel
def _span_of_leaves(evidence: Evidence, tree: Subtree, by_open_paths: bool) -> float:
    """Return the length of the leaves' minimum spanning tree, by Prim's method."""
    waiting = evidence.scratch.places
    least = evidence.scratch.values
    count = 0
    for place in range(tree.size[0]):
        if tree.degrees[place] == 1:
            waiting[count] = tree.nodes[place]
            least[count] = np.inf
            count += 1
    total = 0.0
    nearest = count - 1
    while count > 1 and total < np.inf:
        joined = waiting[nearest]
        count -= 1
        waiting[nearest] = waiting[count]
        least[nearest] = least[count]
        nearest = 0
        for index in range(count):
            if by_open_paths:
                length = open_distance(evidence.nearby, joined, waiting[index], evidence.is_closed)
            else:
                length = _special_distance(evidence, joined, waiting[index])
            least[index] = min(least[index], length)
            if least[index] < least[nearest]:
                nearest = index
        total += least[nearest]
    return total


@kernel
def is_ruled_out(evidence: Evidence, tree: Subtree, first_new: int) -> bool:
    """Return whether a best tree can do without the subtree, whose last nodes are new leaves."""
    if _is_too_dear(evidence, tree):
        return True
    for leaf in range(tree.size[0]):
        if tree.degrees[leaf] == 1:
            measure_from(evidence.nearby, tree.nodes[leaf])
        if leaf >= first_new and _has_shortcut(evidence, tree, leaf):
            return True
    length = 0.0
    has_branch = False
    for place in range(tree.size[0]):
        has_branch |= tree.degrees[place] > 2
        if place:
            length += evidence.nearby.lengths[tree.arcs[place]]
    if not has_branch:
        return False
    span = _span_of_leaves(evidence, tree, False)
    if span < _SHORTER * length:
        return True
    return span <= length and _span_of_leaves(evidence, tree, True) <= length
