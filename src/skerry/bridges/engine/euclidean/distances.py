"""Squared distances between the boxes, points and sides of a k-d tree."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from skerry.bridges.engine.euclidean.kdtree import Tree
from skerry.graph.links import Links, comes_before, empty_links, put_link
from skerry.runtime.arrays import Array, FloatMatrix, Int32s
from skerry.runtime.floats import greater, lesser
from skerry.runtime.kernels import entry, kernel

NONE = -1


class Space(NamedTuple):
    """The lengths of the first two axes, and the period of the first."""

    x_step: float
    y_step: float
    period: float


@kernel
def squared_length(space: Space, near_x: float, far_x: float, y: float, z: float) -> float:
    """Return a squared length. Around a wrapped map, the farthest x may be the nearest."""
    x = lesser(near_x, space.period - far_x) * space.x_step
    y *= space.y_step
    return x * x + y * y + z * z


@kernel
def _gap(first: Array, second: Array, axis: int, high: int) -> float:
    """Return the gap between two boxes along an axis. `high` is as in `to_box`."""
    gap = greater(first[axis] - second[axis + 3], second[axis] - first[axis + high])
    return greater(gap, 0.0)


@kernel
def to_box(space: Space, first: Array, box: Array, high: int) -> float:
    """Return the least squared distance to a box from a point (`high` 0) or a box (3)."""
    far_x = greater(first[high] - box[0], box[3] - first[0])
    x = _gap(first, box, 0, high)
    y = _gap(first, box, 1, high)
    z = _gap(first, box, 2, high)
    return squared_length(space, x, far_x, y, z)


@kernel
def _compare_points(tree: Tree, space: Space, leaf: int, other: int, best: Links, at: int) -> None:
    """Improve link `at` by every pair of points from two leaves."""
    points = tree.points
    for own in range(tree.first[leaf], tree.stop[leaf]):
        if to_box(space, points[own], tree.boxes[other], 0) > best.length[at]:
            continue
        for point in range(tree.first[other], tree.stop[other]):
            x = abs(points[own, 0] - points[point, 0])
            y = points[own, 1] - points[point, 1]
            z = points[own, 2] - points[point, 2]
            squared = squared_length(space, x, x, y, z)
            if squared <= best.length[at]:
                a, b = (own, point) if tree.cells[own] < tree.cells[point] else (point, own)
                start, end = tree.cells[a], tree.cells[b]
                if best.a[at] == NONE or comes_before(best, squared, start, end, at):
                    put_link(best, at, a, b, squared, start, end)


@kernel
def _dot(first: Array, second: Array) -> float:
    product: float = first[0] * second[0] + first[1] * second[1] + first[2] * second[2]
    return product


@kernel
def _to_side(tree: Tree, own: int, end: float, other: int) -> tuple[float, float]:
    """Return the squared distance from one end of a side to another side, and where on that.

    A place on a side is from -1 to 1.
    """
    arm = tree.arms[other]
    x = tree.points[own, 0] - tree.points[other, 0] + end * tree.arms[own, 0]
    y = tree.points[own, 1] - tree.points[other, 1] + end * tree.arms[own, 1]
    z = tree.points[own, 2] - tree.points[other, 2] + end * tree.arms[own, 2]
    size = _dot(arm, arm)
    place = (x * arm[0] + y * arm[1] + z * arm[2]) / size if size else 0.0
    place = greater(lesser(place, 1.0), -1.0)
    x -= place * arm[0]
    y -= place * arm[1]
    z -= place * arm[2]
    return x * x + y * y + z * z, place


@kernel
def _between_sides(tree: Tree, first: int, second: int) -> tuple[float, float, float]:
    """Return the squared distance between two sides that do not cross, and the place on each."""
    least = np.inf
    first_place = second_place = 0.0
    for end in (-1.0, 1.0):
        squared, place = _to_side(tree, first, end, second)
        if squared < least:
            least, first_place, second_place = squared, end, place
        squared, place = _to_side(tree, second, end, first)
        if squared < least:
            least, first_place, second_place = squared, place, end
    return least, first_place, second_place


@kernel
def _compare_sides(tree: Tree, space: Space, leaf: int, other: int, best: Links, at: int) -> None:
    """Improve link `at` by every pair of sides from two leaves."""
    for own in range(tree.first[leaf], tree.stop[leaf]):
        middle = math.sqrt(to_box(space, tree.points[own], tree.boxes[other], 0))
        gap = greater(middle - math.sqrt(_dot(tree.arms[own], tree.arms[own])), 0.0)
        if gap * gap > best.length[at]:
            continue
        for side in range(tree.first[other], tree.stop[other]):
            a, b = (own, side) if tree.cells[own] < tree.cells[side] else (side, own)
            squared = _between_sides(tree, a, b)[0]
            start, end = tree.cells[a], tree.cells[b]
            if best.a[at] == NONE or comes_before(best, squared, start, end, at):
                put_link(best, at, a, b, squared, start, end)


@kernel
def compare_leaves(tree: Tree, space: Space, leaf: int, other: int, best: Links, at: int) -> None:
    if len(tree.arms):
        _compare_sides(tree, space, leaf, other, best, at)
    else:
        _compare_points(tree, space, leaf, other, best, at)


@entry("places")
def nearest_places(
    tree: Tree,
    firsts: Annotated[Int32s, "pairs"],
    seconds: Annotated[Int32s, "pairs"],
    places: Annotated[FloatMatrix, "pairs", 2],
) -> None:
    """Write where each pair of sides is nearest, from -1 at a side's start to 1 at its end."""
    for pair in range(len(firsts)):
        _, places[pair, 0], places[pair, 1] = _between_sides(tree, firsts[pair], seconds[pair])


def no_links_yet(count: int) -> Links:
    best = empty_links(count)
    best.a[:] = NONE
    best.length[:] = np.inf
    return best


def take_and_clear(best: Links, labels: Array) -> Links:
    """Return the best links of some labels, and leave their places ready for the next search."""
    links = best.take(labels)
    best.a[labels] = NONE
    best.length[labels] = np.inf
    return links
