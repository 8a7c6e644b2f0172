"""What the pairs from one source lose when a patch or a link is removed.

Only the subtree below it is affected. Each of its patches gets a detour: how much longer its way
becomes. Going down the tree adds no detour, so when a patch gets its own, all of its subtree that
has none yet gets the same. The search therefore shifts whole subtrees, and its heap holds only the
patches at which a way enters one.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.heap import Heap, drop_least, push
from skerry.patches.engine.trees import (
    Network,
    Preorder,
    ShortestPaths,
    number_in_preorder,
    search_from,
)
from skerry.runtime.arrays import Array, Floats
from skerry.runtime.kernels import entry, kernel

NOTHING = 0
PATCHES = 1
LINKS = 2
_SETTLED = -1.0


class Decay(NamedTuple):
    """A pair d apart counts `exp(rate * d)` for PC, `1 / (1 + d)` for IIC, and 0 past `limit`."""

    is_exponential: bool
    rate: float
    limit: float


class Totals(NamedTuple):
    """By source: what its pairs with other patches count, and the weight of those patches."""

    connected: Annotated[Floats, "sources"]
    reached: Annotated[Floats, "sources"]


@kernel
def _enter_subtree(tree: Preorder, cut: int, first: int, detours: Array, heap: Heap) -> int:
    """Give each place its least detour over a link from outside. Return the heap's size."""
    stop = tree.ends[cut]
    size = 0
    for place in range(first, stop):
        inherited = detours[tree.parents[place]] if tree.parents[place] >= first else np.inf
        own = np.inf
        for half in range(tree.starts[place], tree.starts[place + 1]):
            other = tree.others[np.uint64(half)]
            is_outside = (other < cut) | (other >= stop)
            own = min(own, tree.slack_in[np.uint64(half)] if is_outside else np.inf)
        detours[place] = min(own, inherited)
        if own < inherited:
            push(heap, size, own, place)
            size += 1
    return size


@kernel
def _offer(place: int, detour: float, detours: Array, heap: Heap, size: int) -> int:
    if detour < detours[np.uint64(place)]:
        detours[place] = detour
        push(heap, size, detour, place)
        size += 1
    return size


@kernel
def _lost_value(
    tree: Preorder, decay: Decay, place: int, detour: float, lost_share: float
) -> float:
    distance = tree.distances[place] + detour
    value = tree.values[place]
    if distance <= decay.limit:
        value *= lost_share if decay.is_exponential else detour / (1 + distance)
    lost: float = value
    return lost


@kernel
def _loss(tree: Preorder, decay: Decay, cut: int, first: int, detours: Array, heap: Heap) -> float:
    """Return the loss when the subtree of `cut` is cut off, and the places from `first` remain."""
    stop = tree.ends[cut]
    size = _enter_subtree(tree, cut, first, detours, heap)
    loss = 0.0
    waiting = stop - first
    while size and waiting:
        detour = heap.keys[0]
        top = heap.items[0]
        drop_least(heap, size)
        size -= 1
        if detours[top] == _SETTLED:
            continue
        lost_share = -math.expm1(decay.rate * detour) if decay.is_exponential else 0.0
        place = top
        end = tree.ends[top]
        while place < end:
            if detours[place] == _SETTLED:
                place = tree.ends[place]
                continue
            detours[place] = _SETTLED
            waiting -= 1
            loss += _lost_value(tree, decay, place, detour, lost_share)
            if end - top < stop - first:
                for half in range(tree.starts[place], tree.starts[place + 1]):
                    other = tree.others[np.uint64(half)]
                    if ((first <= other) & (other < top)) | ((end <= other) & (other < stop)):
                        size = _offer(other, detour + tree.slack_out[half], detours, heap, size)
            place += 1
        parent = tree.parents[top]
        if parent >= first:
            up = 2 * (tree.distances[top] - tree.distances[parent])
            size = _offer(parent, detour + up, detours, heap, size)
    for index in range(size):
        heap.keys[index] = np.inf
    if waiting:
        for place in range(first, stop):
            loss += tree.values[place] if detours[place] != _SETTLED else 0.0
    return loss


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


@entry("paths", "tree", "detours", "totals", "losses")
def search_sources(
    network: Network,
    decay: Decay,
    first_source: int,
    removed: int,
    paths: ShortestPaths,
    tree: Preorder,
    detours: Floats,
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
            for cut in range(1, reached):
                patch = tree.patches[cut]
                first = cut + int(removed == PATCHES)
                if not _loses_nothing(tree, cut, first):
                    loss = network.weights[source] * _loss(
                        tree, decay, cut, first, detours, paths.heap
                    )
                    losses[patch if removed == PATCHES else paths.parent_links[patch]] += loss
        for patch in paths.order[:reached]:
            paths.distances[patch] = np.inf
