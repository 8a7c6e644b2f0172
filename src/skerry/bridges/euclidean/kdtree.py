"""A k-d tree of shore points. It halves rows and columns in turn, which is Z-order."""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.bridges.euclidean.shore import Shore, positions
from skerry.model.metric import Metric
from skerry.runtime.arrays import Array, FloatMatrix, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel

MIXED = -1
_LEAF_POINTS = 16


class Tree(NamedTuple):
    """Node n holds points `first[n]` to `stop[n]`, within the box `boxes[n]`.

    Its children are `child[n]` and the next node; a leaf has child 0. A leaf's points are all
    of one island.
    """

    points: Annotated[FloatMatrix, "points", 3]
    islands: Annotated[Int32s, "points"]
    cells: Annotated[Int64s, "points"]
    first: Annotated[Int64s, "nodes"]
    stop: Annotated[Int64s, "nodes"]
    child: Annotated[Int64s, "nodes"]
    boxes: Annotated[FloatMatrix, "nodes", 6]  # Three lows, then three highs.


@kernel
def _interleave_zeros(bits: int) -> int:
    """Return 31 bits with a 0 put before each."""
    bits = (bits | bits << 16) & 0x0000FFFF0000FFFF
    bits = (bits | bits << 8) & 0x00FF00FF00FF00FF
    bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0F
    bits = (bits | bits << 2) & 0x3333333333333333
    return (bits | bits << 1) & 0x5555555555555555


@entry("keys")
def _z_keys(shore: Shore, keys: Int64s) -> None:
    """Give each point its place in Z-order: the bits of its row and column, in turn."""
    for point in range(len(keys)):
        keys[point] = _interleave_zeros(int(shore.rows[point])) << 1 | _interleave_zeros(
            int(shore.cols[point])
        )


@kernel
def _halfway(keys: Array, first: int, stop: int) -> int:
    """Return where the highest bit in which these sorted keys differ turns to 1."""
    low, high = first, stop - 1
    while high - low > 1:
        middle = (low + high) // 2
        if keys[middle] ^ keys[first] > keys[middle] ^ keys[stop - 1]:
            high = middle
        else:
            low = middle
    return high


@kernel
def _gather_island(islands: Array, order: Array, first: int, stop: int) -> int:
    """Move the points of the first point's island to the front, and return where they end."""
    end = first + 1
    for point in range(first + 1, stop):
        if islands[order[point]] == islands[order[first]]:
            order[point], order[end] = order[end], order[point]
            end += 1
    return end


@entry("order", "first", "stop", "child")
def _split(
    keys: Annotated[Int64s, "points"],
    islands: Annotated[Int32s, "points"],
    order: Annotated[Int64s, "points"],
    first: Annotated[Int64s, "nodes"],
    stop: Annotated[Int64s, "nodes"],
    child: Annotated[Int64s, "nodes"],
) -> int:
    """Split nodes by place until they are small, then by island. Return the node count."""
    first[0] = 0
    stop[0] = len(keys)
    node = 0
    count = 1
    while node < count:
        low, high = first[node], stop[node]
        if high - low > _LEAF_POINTS:
            middle = _halfway(keys, low, high)
        else:
            middle = _gather_island(islands, order, low, high)
        child[node] = 0
        if middle < high:
            child[node] = count
            first[count] = low
            stop[count] = middle
            first[count + 1] = middle
            stop[count + 1] = high
            count += 2
        node += 1
    return count


@entry("tree")
def _fit_boxes(tree: Tree) -> None:
    """Fit each node's box. Children come after their parent, so this goes from the last node."""
    for node in range(len(tree.child) - 1, -1, -1):
        child = tree.child[node]
        for axis in range(3):
            if child:
                low = min(tree.boxes[child, axis], tree.boxes[child + 1, axis])
                high = max(tree.boxes[child, axis + 3], tree.boxes[child + 1, axis + 3])
            else:
                low = high = tree.points[tree.first[node], axis]
                for point in range(tree.first[node], tree.stop[node]):
                    low = min(low, tree.points[point, axis])
                    high = max(high, tree.points[point, axis])
            tree.boxes[node, axis] = low
            tree.boxes[node, axis + 3] = high


def build_tree(shore: Shore, metric: Metric) -> Tree:
    count = len(shore.rows)
    keys = np.empty(count, np.int64)
    _z_keys(shore, keys)
    order = np.argsort(keys)
    nodes = [np.empty(2 * count, np.int64) for _ in range(3)]
    used = _split(keys[order], shore.islands, order, *nodes)
    shore = Shore(*(column[order] for column in shore))
    first, stop, child = (column[:used].copy() for column in nodes)
    points = positions(shore.rows, shore.cols, metric)
    tree = Tree(points, shore.islands, shore.cells, first, stop, child, np.empty((used, 6)))
    _fit_boxes(tree)
    return tree


@entry("labels")
def _label_nodes(tree: Tree, island_labels: Int32s, labels: Int32s) -> None:
    for node in range(len(tree.child) - 1, -1, -1):
        child = tree.child[node]
        if child:
            labels[node] = labels[child] if labels[child] == labels[child + 1] else MIXED
        else:
            labels[node] = island_labels[tree.islands[tree.first[node]]]


def label_nodes(tree: Tree, island_labels: Array) -> Array:
    """Return the label that all of a node's islands share, or `MIXED`."""
    labels = np.empty(len(tree.child), np.int32)
    _label_nodes(tree, island_labels, labels)
    return labels
