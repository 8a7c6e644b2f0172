"""A k-d tree of shore points. It halves rows and columns in turn, which is Z-order."""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.bridges.engine.euclidean.shore import Axes, Shore, axes_of, place_point
from skerry.graph.radix import sorted_by_bits
from skerry.model.metric import Metric
from skerry.runtime.arrays import Array, FloatMatrix, Int32s, Int64s
from skerry.runtime.floats import greater, lesser
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.threads import WorkerPool, spans, workers_for

MIXED = -1
LEAF_POINTS = 32
_LEAF_SIDES = 6  # Two sides take far longer to compare than two points.
_BRANCH_POINTS = 1 << 12
_KEY_BITS = 63
_LAST_LINE = (1 << 20) - 1  # Of the lattice by which sides are put in order.
_UNSORTED_BITS = 4  # The order within 4 x 4 cells hardly matters.
DEEPEST = _KEY_BITS + LEAF_POINTS + 1  # Halvings by place, and then splits by island.


class Tree(NamedTuple):
    """Node n holds points `first[n]` to `stop[n]`, within the box `boxes[n]`.

    Its children are `child[n]` and the next node; a leaf has child 0. A leaf's points are all
    of one island. If there are `arms`, each point is the middle of a side, which reaches that far
    each way.
    """

    points: Annotated[FloatMatrix, "points", 3]
    arms: Annotated[FloatMatrix, None, 3]
    islands: Annotated[Int32s, "points"]
    cells: Annotated[Int64s, "points"]
    first: Annotated[Int64s, "nodes"]
    stop: Annotated[Int64s, "nodes"]
    child: Annotated[Int64s, "nodes"]
    parent: Annotated[Int64s, "nodes"]
    boxes: Annotated[FloatMatrix, "nodes", 6]  # Three lows, then three highs.


@kernel
def sibling_of(node: int) -> int:
    return ((node - 1) ^ 1) + 1


@kernel
def _interleave_zeros(bits: int) -> int:
    """Return 31 bits with a 0 put before each."""
    bits = (bits | bits << 16) & 0x0000FFFF0000FFFF
    bits = (bits | bits << 8) & 0x00FF00FF00FF00FF
    bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0F
    bits = (bits | bits << 2) & 0x3333333333333333
    return (bits | bits << 1) & 0x5555555555555555


@entry("keys")
def _z_keys(shore: Shore, dropped_bits: int, number_bits: int, keys: Int64s) -> None:
    """Give each point its place in Z-order, and below that its own number.

    The place is the bits of its row and column in turn, less any that there is no room for.
    """
    for point in range(len(keys)):
        place = _interleave_zeros(int(shore.rows[point])) << 1
        place |= _interleave_zeros(int(shore.cols[point]))
        keys[point] = place >> dropped_bits << number_bits | point


@kernel
def _halfway(keys: Array, first: int, stop: int) -> int:
    """Return where the highest bit in which these sorted keys differ turns to 1."""
    lowest = keys[first]
    highest = keys[stop - 1]
    low = first
    span = stop - first
    while span > 1:
        half = span >> 1
        key = keys[np.uint64(low + half)]
        low += half * int(key ^ lowest < key ^ highest)
        span -= half
    return low + 1


@kernel
def _gather_island(islands: Array, order: Array, first: int, stop: int) -> int:
    """Move the points of the first point's island to the front, and return where they end."""
    end = first + 1
    for point in range(first + 1, stop):
        if islands[point] == islands[first]:
            order[point], order[end] = order[end], order[point]
            islands[point], islands[end] = islands[end], islands[point]
            end += 1
    return end


@entry("islands", "order", "first", "stop", "child", "stack")
def _split(
    keys: Annotated[Int64s, "points"],
    islands: Annotated[Int32s, "points"],
    order: Annotated[Int64s, "points"],
    first: Annotated[Int64s, "nodes"],
    stop: Annotated[Int64s, "nodes"],
    child: Annotated[Int64s, "nodes"],
    stack: Int64s,
    leaf_size: int,
) -> int:
    """Split nodes by place until they are small, then by island. Return the node count."""
    first[0] = 0
    stop[0] = len(keys)
    count = 1
    stack[0] = 0
    depth = 1
    while depth:
        depth -= 1
        node = stack[depth]
        low, high = first[node], stop[node]
        if high - low > leaf_size:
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
            stack[depth] = count + 1
            stack[depth + 1] = count
            depth += 2
            count += 2
    return count


@kernel
def _fit_leaf(tree: Tree, leaf: int) -> None:
    box = tree.boxes[leaf]
    low_x = low_y = low_z = np.inf
    high_x = high_y = high_z = -np.inf
    for point in range(tree.first[leaf], tree.stop[leaf]):
        x, y, z = tree.points[point, 0], tree.points[point, 1], tree.points[point, 2]
        low_x, high_x = lesser(low_x, x), greater(high_x, x)
        low_y, high_y = lesser(low_y, y), greater(high_y, y)
        low_z, high_z = lesser(low_z, z), greater(high_z, z)
    box[0], box[3] = low_x, high_x
    box[1], box[4] = low_y, high_y
    box[2], box[5] = low_z, high_z


@entry("tree")
def _fit_boxes(tree: Tree) -> None:
    """Fit the inner nodes' boxes, and note each as its children's parent. Those come after it."""
    boxes = tree.boxes
    for node in range(len(tree.child) - 1, -1, -1):
        child = tree.child[node]
        if not child:
            continue
        tree.parent[child] = tree.parent[child + 1] = node
        for axis in range(3):
            boxes[node, axis] = lesser(boxes[child, axis], boxes[child + 1, axis])
            boxes[node, axis + 3] = greater(boxes[child, axis + 3], boxes[child + 1, axis + 3])


def _sorted_keys(shore: Shore, last_line: int) -> tuple[Array, Array]:
    """Return the keys in order, and their points. No row or column is past `last_line`."""
    keys = np.empty(len(shore.rows), np.int64)
    number_bits = len(keys).bit_length()
    place_bits = 2 * last_line.bit_length()
    dropped_bits = max(_UNSORTED_BITS, place_bits + number_bits - _KEY_BITS)
    _z_keys(shore, dropped_bits, number_bits, keys)
    keys, spare = sorted_by_bits(keys, range(number_bits, number_bits + place_bits - dropped_bits))
    return keys, np.bitwise_and(keys, (1 << number_bits) - 1, out=spare)


@entry("tree")
def _fill_leaves(
    tree: Tree, shore: Shore, order: Int64s, axes: Axes, first: int, stop: int
) -> None:
    """Give the leaves among some nodes their points and their boxes."""
    for node in range(first, stop):
        if not tree.child[node]:
            for point in range(tree.first[node], tree.stop[node]):
                source = np.uint64(order[point])
                tree.cells[point] = shore.cells[source]
                place_point(axes, shore.rows[source], shore.cols[source], tree.points[point])
            _fit_leaf(tree, node)


def _bare_tree(shore: Shore, last_line: int, leaf_size: int) -> tuple[Tree, Array]:
    """Return a tree with only its nodes and islands filled in, and the order of its points."""
    keys, order = _sorted_keys(shore, last_line)
    count = len(keys)
    islands = shore.islands.take(order)
    nodes = np.empty((3, 2 * count), np.int64)
    stack = np.empty(DEEPEST, np.int64)
    used = _split(keys, islands, order, nodes[0], nodes[1], nodes[2], stack, leaf_size)
    first, stop, child = nodes[:, :used].copy()
    del nodes
    parent = np.zeros_like(child)
    cells = keys  # Those are no longer needed, and their memory is already touched.
    points = np.empty((count, 3))
    boxes = np.empty((used, 6))
    return Tree(points, points[:0], islands, cells, first, stop, child, parent, boxes), order


def build_side_tree(starts: Array, ends: Array, islands: Array) -> Tree:
    """Return the tree of some sides in space. In place of a cell, each has its own index."""
    middles = (starts + ends) / 2
    # On the Earth, the order is that of the two axes along which the sides spread most.
    flat = middles[:, np.argsort(np.ptp(middles, axis=0), kind="stable")[1:]]
    flat -= flat.min(axis=0)
    rows, cols = np.ascontiguousarray((flat * (_LAST_LINE / (flat.max() or 1))).T, np.int32)
    numbers = np.arange(len(middles))
    shore = Shore(rows, cols, islands.astype(np.int32), numbers)
    tree, order = _bare_tree(shore, _LAST_LINE, _LEAF_SIDES)
    tree = tree._replace(points=middles[order], arms=((ends - starts) / 2)[order], cells=order)
    leaves = np.flatnonzero(tree.child == 0)
    leaves = leaves[np.argsort(tree.first[leaves])]
    tree.boxes[leaves, :3] = np.minimum.reduceat(
        np.minimum(starts, ends)[order], tree.first[leaves]
    )
    tree.boxes[leaves, 3:] = np.maximum.reduceat(
        np.maximum(starts, ends)[order], tree.first[leaves]
    )
    _fit_boxes(tree)
    return tree


def build_tree(shore: Shore, metric: Metric, workers: int) -> Tree:
    tree, order = _bare_tree(shore, max(metric.shape) - int(metric.from_centers), LEAF_POINTS)
    count = len(order)
    used = len(tree.child)
    axes = axes_of(metric)
    pool = WorkerPool(workers_for(count, workers))
    shares = spans(used, -(-used // pool.workers))
    pool.each(lambda share: _fill_leaves(tree, shore, order, axes, *share), shares)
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


@entry("found", "stack")
def _list_branches(tree: Tree, labels: Int32s, most: int, found: Int64s, stack: Int64s) -> int:
    count = 0
    stack[0] = 0
    depth = 1
    while depth:
        depth -= 1
        node = stack[depth]
        if labels[node] != MIXED and tree.stop[node] - tree.first[node] <= most:
            found[count] = node
            count += 1
        else:
            stack[depth] = tree.child[node] + 1
            stack[depth + 1] = tree.child[node]
            depth += 2
    return count


def branches_of(tree: Tree, labels: Array, most: int = _BRANCH_POINTS) -> Array:
    """Return the highest nodes that have one label and not too many points, in Z-order."""
    found = np.empty(len(labels), np.int64)
    return found[: _list_branches(tree, labels, most, found, np.empty(DEEPEST, np.int64))]
