"""The shortest-path tree from one patch, numbered so that every subtree is a range."""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.heap import Heap, drop_least, empty_heap, push
from skerry.graph.links import Links
from skerry.runtime.arrays import Array, Floats, Int32s, Int64s
from skerry.runtime.kernels import kernel


class Network(NamedTuple):
    """Patch p has the half links from `starts[p]` to the next patch's."""

    weights: Floats
    starts: Int64s
    targets: Annotated[Int32s, "halves"]
    lengths: Annotated[Floats, "halves"]
    links: Annotated[Int32s, "halves"]


class ShortestPaths(NamedTuple):
    """By patch, but for `order`, which lists the patches reached, nearest first."""

    distances: Annotated[Floats, "patches"]
    parents: Annotated[Int32s, "patches"]
    parent_links: Annotated[Int32s, "patches"]
    order: Annotated[Int32s, "patches"]
    places: Annotated[Int32s, "patches"]  # In preorder.
    sizes: Annotated[Int32s, "patches"]  # Of the subtree.
    heap: Heap


class Preorder(NamedTuple):
    """By place. The subtree of place x is `range(x, ends[x])`.

    Its links outside the tree are those from `starts[x]` to the next place's. A link's slack is how
    much longer the way over it is than the shortest: `slack_in` to x, and `slack_out` from x.
    """

    patches: Annotated[Int32s, "patches"]
    parents: Annotated[Int32s, "patches"]
    ends: Annotated[Int32s, "patches"]
    distances: Annotated[Floats, "patches"]
    values: Annotated[Floats, "patches"]  # The weight, times how well the source reaches it.
    starts: Int64s
    others: Annotated[Int32s, "halves"]
    slack_in: Annotated[Floats, "halves"]
    slack_out: Annotated[Floats, "halves"]


def network_of(weights: Array, links: Links) -> Network:
    sources, targets = np.append(links.a, links.b), np.append(links.b, links.a)
    order = np.argsort(sources, kind="stable")
    starts = np.searchsorted(sources[order], np.arange(len(weights) + 1))
    numbers = (order % max(links.size, 1)).astype(np.int32)
    return Network(weights, starts, targets[order], links.length[numbers], numbers)


def empty_paths(network: Network) -> ShortestPaths:
    patches = len(network.weights)
    heap = empty_heap(len(network.targets) + 2 * patches)
    parents, parent_links, order, places, sizes = np.empty((5, patches), np.int32)
    return ShortestPaths(
        np.full(patches, np.inf), parents, parent_links, order, places, sizes, heap
    )


def empty_preorder(network: Network) -> Preorder:
    patches, halves = len(network.weights), len(network.targets)
    columns = [*np.empty((3, patches), np.int32), *np.empty((2, patches))]
    columns += [np.zeros(patches + 1, np.int64), np.empty(halves, np.int32), *np.empty((2, halves))]
    return Preorder(*columns)


@kernel
def search_from(network: Network, source: int, limit: float, paths: ShortestPaths) -> int:
    """Run Dijkstra's search up to a distance, and return how many patches it reached."""
    distances, heap = paths.distances, paths.heap
    distances[source], paths.parents[source], paths.parent_links[source] = 0, source, -1
    push(heap, 0, 0.0, source)
    size, reached = 1, 0
    while size:
        distance, patch = heap.keys[0], heap.items[0]
        drop_least(heap, size)
        size -= 1
        if distance > distances[patch]:
            continue
        paths.order[reached] = patch
        reached += 1
        for half in range(network.starts[patch], network.starts[patch + 1]):
            other, further = network.targets[half], distance + network.lengths[half]
            if further < distances[np.uint64(other)] and further <= limit:
                distances[other] = further
                paths.parents[other], paths.parent_links[other] = patch, network.links[half]
                push(heap, size, further, other)
                size += 1
    return reached


@kernel
def number_in_preorder(
    network: Network, paths: ShortestPaths, reached: int, tree: Preorder
) -> None:
    """Fill in all of `tree` but its values."""
    order, places, sizes = paths.order, paths.places, paths.sizes
    for patch in order[:reached]:
        sizes[patch] = 1
    for index in range(reached - 1, 0, -1):
        sizes[paths.parents[order[index]]] += sizes[order[index]]
    for index in range(reached):
        # Until all children have their places, a subtree's end is where the next child goes.
        patch, place, parent = order[index], 0, 0
        if index:
            parent = places[paths.parents[patch]]
            place = tree.ends[parent]
            tree.ends[parent] += sizes[patch]
        places[patch], tree.patches[place], tree.parents[place] = place, patch, parent
        tree.ends[place] = place + 1
        tree.distances[place] = paths.distances[patch]
    count = 0
    for place in range(reached):
        patch, here = tree.patches[place], tree.distances[place]
        for half in range(network.starts[patch], network.starts[patch + 1]):
            other, link, length = network.targets[half], network.links[half], network.lengths[half]
            there = paths.distances[other]
            tree.others[count] = places[other]
            tree.slack_in[count], tree.slack_out[count] = (
                there + length - here,
                here + length - there,
            )
            in_tree = (link == paths.parent_links[patch]) | (link == paths.parent_links[other])
            count += int(there < np.inf) & int(not in_tree)
        tree.starts[place + 1] = count
