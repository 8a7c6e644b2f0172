"""What the pairs from one source lose when a patch or a link is removed.

Only the subtree below it is affected. Each of its patches gets a detour: how much longer its way
becomes. Going down the tree adds no detour, so when a patch gets its own, all of its subtree that
has none yet gets the same. The search therefore shifts whole subtrees, and its heap holds only the
patches at which a way enters one. The tree is one of main links, and the only others that a loss
can bring into use are its backups.

A pair loses the same both ways, so it is counted twice from the end that is nearer to the loss.
Most cuts are then passed over, since nothing below them is twice as far from the source.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.heap import Heap, drop_least, empty_heap, push
from skerry.patches.engine.backups import Backups
from skerry.patches.engine.trees import (
    Network,
    Preorder,
    ShortestPaths,
    number_in_preorder,
    search_from,
)
from skerry.runtime.arrays import Floats, Int32s
from skerry.runtime.floats import greater
from skerry.runtime.kernels import entry, kernel

NOTHING = 0
PATCHES = 1
LINKS = 2
_SETTLED = -1.0
_TIE = 1e-9  # Both ends of a pair count it if the loss is so near to its middle.


class Decay(NamedTuple):
    """A pair d apart counts `exp(rate * d)` for PC, `1 / (1 + d)` for IIC, and 0 past `limit`."""

    is_exponential: bool
    rate: float
    limit: float


class Totals(NamedTuple):
    """By source: what its pairs with other patches count, and the weight of those patches."""

    connected: Annotated[Floats, "sources"]
    reached: Annotated[Floats, "sources"]


class Scratch(NamedTuple):
    """By place, for one cut. A place is marked if something below it needs a look of its own."""

    detours: Annotated[Floats, "patches"]
    marks: Annotated[Int32s, "patches"]  # The cut for which it was last marked.
    # A marked place's backups that lead on within the cut's subtree, as a linked list.
    firsts: Annotated[Int32s, "patches"]
    following: Annotated[Int32s, "ways"]
    heads: Annotated[Int32s, "ways"]
    slacks: Annotated[Floats, "ways"]
    heap: Heap


def empty_scratch(network: Network, backups: Backups) -> Scratch:
    patches = len(network.weights)
    ways = 2 * int(np.diff(backups.starts).max(initial=0))
    marks, firsts = np.empty((2, patches), np.int32)
    following, heads = np.empty((2, ways), np.int32)
    heap = empty_heap(len(network.lengths) + ways + patches)
    return Scratch(np.empty(patches), marks, firsts, following, heads, np.empty(ways), heap)


class _Cut(NamedTuple):
    """The subtree of `top` is cut off, and its places from `first` to `stop` remain."""

    top: int
    first: int
    stop: int
    mirror: float  # Twice the distance to what is lost, or for a link to its middle.


@kernel
def _offer(scratch: Scratch, place: int, detour: float, size: int) -> int:
    if detour < scratch.detours[np.uint64(place)]:
        scratch.detours[np.uint64(place)] = detour
        push(scratch.heap, size, detour, place)
        size += 1
    return size


@kernel
def _mark_up(tree: Preorder, scratch: Scratch, cut: _Cut, place: int) -> None:
    while place >= cut.first and scratch.marks[np.uint64(place)] != cut.top:
        scratch.marks[np.uint64(place)] = cut.top
        scratch.firsts[np.uint64(place)] = -1
        place = tree.parents[np.uint64(place)]


@kernel
def _enter_subtree(tree: Preorder, decay: Decay, scratch: Scratch, cut: _Cut) -> int:
    """Offer each place its detours over main links from outside. Return the heap's size."""
    beyond = decay.limit * (1 + 1e-12) + 1e-300  # A detour that far is no better than none.
    for place in range(cut.first, cut.stop):
        scratch.detours[np.uint64(place)] = beyond - tree.distances[np.uint64(place)]
    size = 0
    for index in range(tree.starts[cut.first], tree.starts[cut.stop]):
        half = np.uint64(index)
        if np.uint64(tree.others[half] - cut.top) >= np.uint64(cut.stop - cut.top):
            size = _offer(scratch, tree.owners[half], tree.slack_in[half], size)
    return size


@kernel
def _add_backups(
    backups: Backups,
    lost: int,
    paths: ShortestPaths,
    tree: Preorder,
    scratch: Scratch,
    cut: _Cut,
    size: int,
) -> int:
    """Offer the detours over backups from outside, and list those within."""
    count = 0
    for backup in range(backups.starts[lost], backups.starts[lost + 1]):
        ends = backups.a[np.uint64(backup)], backups.b[np.uint64(backup)]
        rise = paths.distances[np.uint64(ends[1])] - paths.distances[np.uint64(ends[0])]
        if not abs(rise) < np.inf:
            continue
        tail, head = paths.places[np.uint64(ends[0])], paths.places[np.uint64(ends[1])]
        for _ in range(2):
            if cut.first <= head < cut.stop:
                slack = greater(backups.lengths[np.uint64(backup)] - rise, 0.0)
                if cut.first <= tail < cut.stop:
                    _mark_up(tree, scratch, cut, tail)
                    scratch.following[np.uint64(count)] = scratch.firsts[np.uint64(tail)]
                    scratch.firsts[np.uint64(tail)] = count
                    scratch.heads[np.uint64(count)] = head
                    scratch.slacks[np.uint64(count)] = slack
                    count += 1
                else:
                    size = _offer(scratch, head, slack, size)
            tail, head = head, tail
            rise = -rise
    return size


@kernel
def _lost_value(
    tree: Preorder, decay: Decay, cut: _Cut, span: tuple[int, int], detour: float, lost_share: float
) -> float:
    """Return what a detour takes from the pairs that end at one place, or in its whole subtree."""
    first = np.uint64(span[0])
    room = decay.limit - detour
    low = cut.mirror * (1 - _TIE)
    high = cut.mirror / (1 - _TIE)
    if tree.farthest[first] < low:
        return 0.0
    is_alike = (
        decay.is_exponential and tree.distances[first] > high and tree.farthest[first] <= room
    )
    if is_alike and span[1] == tree.ends[first]:
        return float(2 * tree.totals[first] * lost_share)
    loss = 0.0
    for place in range(span[0], span[1]):
        distance = tree.distances[np.uint64(place)]
        share = lost_share if decay.is_exponential else detour / (1 + distance + detour)
        times = int(distance >= low) + int(distance > high)
        loss += times * tree.values[np.uint64(place)] * (share if distance <= room else 1.0)
    return loss


@kernel
def _settle(
    tree: Preorder, decay: Decay, scratch: Scratch, cut: _Cut, top: int, detour: float, size: int
) -> tuple[float, int, int]:
    """Give a detour to all below a place that have none, and offer it on over their links.

    Return their loss, how many they were, and the heap's size.
    """
    lost_share = -math.expm1(decay.rate * detour) if decay.is_exponential and detour else 0.0
    loss = 0.0
    count = 0
    end = tree.ends[np.uint64(top)]
    place = top
    while place < end:
        at = np.uint64(place)
        if scratch.detours[at] == _SETTLED:
            place = tree.ends[at]
            continue
        is_marked = scratch.marks[at] == cut.top
        stop = place + 1 if is_marked else tree.ends[at]
        scratch.detours[at] = _SETTLED
        for each in range(place + 1, stop):
            scratch.detours[np.uint64(each)] = _SETTLED
        count += stop - place
        if detour:
            loss += _lost_value(tree, decay, cut, (place, stop), detour, lost_share)
        if end - top < cut.stop - cut.first:
            for index in range(tree.starts[at], tree.starts[np.uint64(stop)]):
                other = tree.others[np.uint64(index)]
                is_beside = np.uint64(other - top) >= np.uint64(end - top)
                if is_beside and cut.first <= other < cut.stop:
                    size = _offer(scratch, other, detour + tree.slack_out[np.uint64(index)], size)
            way = scratch.firsts[at] if is_marked else -1
            while way >= 0:
                slack = scratch.slacks[np.uint64(way)]
                size = _offer(scratch, scratch.heads[np.uint64(way)], detour + slack, size)
                way = scratch.following[np.uint64(way)]
        place = stop
    return loss, count, size


@kernel
def _loss(tree: Preorder, decay: Decay, scratch: Scratch, cut: _Cut, size: int) -> float:
    """Return the loss from a cut, whose first offers are in the heap."""
    heap = scratch.heap
    loss = 0.0
    waiting = cut.stop - cut.first
    while size and waiting:
        detour = heap.keys[0]
        top = heap.items[0]
        drop_least(heap, size)
        size -= 1
        if scratch.detours[np.uint64(top)] == _SETTLED:
            continue
        lost, count, size = _settle(tree, decay, scratch, cut, top, detour, size)
        loss += lost
        waiting -= count
        parent = tree.parents[np.uint64(top)]
        if parent >= cut.first:
            _mark_up(tree, scratch, cut, parent)
            up = 2 * (tree.distances[np.uint64(top)] - tree.distances[np.uint64(parent)])
            size = _offer(scratch, parent, detour + up, size)
    for index in range(size):
        heap.keys[np.uint64(index)] = np.inf
    place = cut.first
    while waiting and place < cut.stop:  # These have no way left.
        is_marked = scratch.marks[place] == cut.top
        is_settled = scratch.detours[place] == _SETTLED
        stop = place + 1 if is_marked and not is_settled else tree.ends[place]
        if not is_settled:
            loss += _lost_value(tree, decay, cut, (place, stop), np.inf, 1.0)
        place = stop
    return loss


@kernel
def _sum_subtrees(tree: Preorder, reached: int) -> None:
    for place in range(reached):
        tree.totals[place] = tree.values[place]
        tree.farthest[place] = tree.distances[place]
    for place in range(reached - 1, 0, -1):
        parent = np.uint64(tree.parents[place])
        tree.totals[parent] += tree.totals[place]
        tree.farthest[parent] = greater(tree.farthest[parent], tree.farthest[place])


@kernel
def _has_equal_way(tree: Preorder, cut: int, place: int) -> bool:
    """Return whether a link from outside the subtree of `cut` reaches a place with no detour."""
    found = False
    for half in range(tree.starts[place], tree.starts[place + 1]):
        found |= tree.slack_in[half] == 0 and not cut <= tree.others[half] < tree.ends[cut]
    return found


@kernel
def _loses_nothing(tree: Preorder, cut: int, first: int) -> bool:
    """Return whether every patch below a cut has another way that is as short.

    Under IIC, where all links are equally long, this spares most searches.
    """
    place = first
    while place < tree.ends[cut] and _has_equal_way(tree, cut, place):
        place = tree.ends[place]
    return bool(place == tree.ends[cut])


@entry("paths", "tree", "scratch", "totals", "losses")
def search_sources(
    network: Network,
    backups: Backups,
    decay: Decay,
    first_source: int,
    removed: int,
    paths: ShortestPaths,
    tree: Preorder,
    scratch: Scratch,
    totals: Totals,
    losses: Floats,
) -> None:
    """Fill in the totals of some sources, and add to the losses of `PATCHES` or of `LINKS`.

    A patch's loss leaves out the pairs that begin or end at it.
    """
    for index in range(len(totals.connected)):
        source = first_source + index
        if not network.weights[source]:  # Then none of its pairs counts.
            continue
        reached = search_from(network, source, decay.limit, paths)
        if removed != NOTHING:
            number_in_preorder(network, paths, reached, tree)
        connected = weight = 0.0
        for patch in paths.order[1:reached]:
            distance = paths.distances[patch]
            share = math.exp(decay.rate * distance) if decay.is_exponential else 1 / (1 + distance)
            connected += network.weights[patch] * share
            weight += network.weights[patch]
            if removed != NOTHING:
                tree.values[paths.places[patch]] = network.weights[patch] * share
        totals.connected[index] = connected
        totals.reached[index] = weight
        if removed != NOTHING:
            _sum_subtrees(tree, reached)
            scratch.marks[:reached] = 0
            for top in range(1, reached):
                before = top if removed == PATCHES else tree.parents[top]
                mirror = tree.distances[top] + tree.distances[before]
                cut = _Cut(top, top + int(removed == PATCHES), tree.ends[top], mirror)
                has_pairs = tree.farthest[top] >= mirror * (1 - _TIE)
                if has_pairs and not _loses_nothing(tree, top, cut.first):
                    patch = tree.patches[top]
                    lost = patch if removed == PATCHES else paths.parent_links[patch]
                    size = _enter_subtree(tree, decay, scratch, cut)
                    size = _add_backups(backups, lost, paths, tree, scratch, cut, size)
                    losses[lost] += network.weights[source] * _loss(tree, decay, scratch, cut, size)
        for patch in paths.order[:reached]:
            paths.distances[patch] = np.inf
