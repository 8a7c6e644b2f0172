"""The shortest-path tree from one patch, numbered so that every subtree is a range."""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.adjacency import Adjacency, adjacency_of_edges
from skerry.graph.heap import Heap, drop_least, empty_heap, push
from skerry.graph.links import Links
from skerry.runtime.arrays import Array, Floats, Int32s, Int64s
from skerry.runtime.kernels import kernel


class Network(NamedTuple):
    """Patches and their neighbours. Each target of the adjacency is half of a link."""

    weights: Floats
    adjacency: Adjacency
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
    totals: Annotated[Floats, "patches"]  # Of the values in the subtree.
    farthest: Annotated[Floats, "patches"]  # Of the distances in it.
    starts: Int64s
    owners: Annotated[Int32s, "halves"]
    others: Annotated[Int32s, "halves"]
    slack_in: Annotated[Floats, "halves"]
    slack_out: Annotated[Floats, "halves"]


def network_of(weights: Array, links: Links) -> Network:
    adjacency, numbers = adjacency_of_edges(len(weights), links.a, links.b)
    return Network(weights, adjacency, links.length[numbers], numbers)


def empty_paths(network: Network) -> ShortestPaths:
    patches = len(network.weights)
    heap = empty_heap(len(network.adjacency.targets) + 2 * patches)
    parents, parent_links, order, places, sizes = np.empty((5, patches), np.int32)
    return ShortestPaths(
        np.full(patches, np.inf), parents, parent_links, order, places, sizes, heap
    )


def empty_preorder(network: Network) -> Preorder:
    patches = len(network.weights)
    halves = len(network.adjacency.targets)
    columns = [*np.empty((3, patches), np.int32), *np.empty((4, patches))]
    columns += [
        np.zeros(patches + 1, np.int64),
        *np.empty((2, halves), np.int32),
        *np.empty((2, halves)),
    ]
    return Preorder(*columns)


@kernel
def search_from(network: Network, source: int, limit: float, paths: ShortestPaths) -> int:
    """Run Dijkstra's search up to a distance, and return how many patches it reached."""
    distances = paths.distances
    heap = paths.heap
    distances[source] = 0
    paths.parents[source] = source
    paths.parent_links[source] = -1
    push(heap, 0, 0.0, source)
    size = 1
    reached = 0
    while size:
        distance = heap.keys[0]
        patch = heap.items[0]
        drop_least(heap, size)
        size -= 1
        if distance > distances[patch]:
            continue
        paths.order[reached] = patch
        reached += 1
        for half in range(network.adjacency.starts[patch], network.adjacency.starts[patch + 1]):
            other = network.adjacency.targets[half]
            further = distance + network.lengths[half]
            if further < distances[np.uint64(other)] and further <= limit:
                distances[other] = further
                paths.parents[other] = patch
                paths.parent_links[other] = network.links[half]
                push(heap, size, further, other)
                size += 1
    return reached


@kernel
def number_in_preorder(
    network: Network, paths: ShortestPaths, reached: int, tree: Preorder
) -> None:
    """Fill in all of `tree` but its values and its sums over subtrees."""
    order = paths.order
    places = paths.places
    sizes = paths.sizes
    for patch in order[:reached]:
        sizes[patch] = 1
    for index in range(reached - 1, 0, -1):
        sizes[paths.parents[order[index]]] += sizes[order[index]]
    for index in range(reached):
        # Until all children have their places, a subtree's end is where the next child goes.
        patch = order[index]
        place = 0
        parent = 0
        if index:
            parent = places[paths.parents[patch]]
            place = tree.ends[parent]
            tree.ends[parent] += sizes[patch]
        places[patch] = place
        tree.patches[place] = patch
        tree.parents[place] = parent
        tree.ends[place] = place + 1
        tree.distances[place] = paths.distances[patch]
    count = 0
    for place in range(reached):
        patch = tree.patches[place]
        here = tree.distances[place]
        for half in range(network.adjacency.starts[patch], network.adjacency.starts[patch + 1]):
            other = network.adjacency.targets[half]
            link = network.links[half]
            length = network.lengths[half]
            there = paths.distances[other]
            tree.owners[count] = place
            tree.others[count] = places[other]
            tree.slack_in[count] = there + length - here
            tree.slack_out[count] = here + length - there
            in_tree = (link == paths.parent_links[patch]) | (link == paths.parent_links[other])
            count += int(there < np.inf) & int(not in_tree)
        tree.starts[place + 1] = count
