"""Nearest-island searches over a k-d tree of shore points.

While searching, a link's length is the squared distance and `a` and `b` are points.
"""

import math
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np

from skerry.bridges.engine.euclidean.kdtree import (
    DEEPEST,
    MIXED,
    Tree,
    branches_of,
    build_tree,
    label_nodes,
    sibling_of,
)
from skerry.bridges.engine.euclidean.shore import Shore
from skerry.graph.links import (
    Links,
    comes_before,
    concatenate_links,
    empty_links,
    networks_of,
    put_link,
)
from skerry.graph.union_find import singletons
from skerry.labeling.labeling import Labeling
from skerry.model.metric import Metric
from skerry.runtime.arrays import Array, Floats, Int32s, Int64Matrix, Int64s
from skerry.runtime.floats import greater, lesser
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.threads import PerThread, WorkerPool, spans

_NONE = -1
_BRANCHES_AT_A_TIME = 1 << 12
_BRANCHES_FOR_PAIRS = 1 << 6  # At a time. Each may be compared with every island.
_FEWEST_BRANCHES = 1 << 8  # That are worth a task.
_TASKS_A_THREAD = 3


class Space(NamedTuple):
    """The lengths of the first two axes, and the period of the first."""

    x_step: float
    y_step: float
    period: float


class Search(NamedTuple):
    """The best link for each label so far, and the labels that have one."""

    labels: Int32s  # By node of the tree.
    best: Links
    found: Int64s
    stack: Annotated[Int64Matrix, None, 2]  # Pairs of nodes that wait to be compared.
    gaps: Floats  # Their squared distances.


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
def _compare_leaves(tree: Tree, space: Space, leaf: int, other: int, best: Links, at: int) -> None:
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
                if best.a[at] == _NONE or comes_before(best, squared, start, end, at):
                    put_link(best, at, a, b, squared, start, end)


@kernel
def _extent(tree: Tree, space: Space, node: int) -> float:
    box = tree.boxes[np.uint64(node)]
    x = (box[3] - box[0]) * space.x_step
    y = (box[4] - box[1]) * space.y_step
    extent: float = x + y + box[5] - box[2]
    return extent


@kernel
def _splits_second(tree: Tree, space: Space, first: int, second: int) -> bool:
    """Of two nodes that are not both leaves, split the larger one that can be split."""
    is_larger = _extent(tree, space, second) >= _extent(tree, space, first)
    return bool(
        (tree.child[np.uint64(second)] != 0) & (is_larger | (tree.child[np.uint64(first)] == 0))
    )


@kernel
def _push(search: Search, depth: int, node: int, other: int, gap: float, bound: float) -> int:
    """Stack a pair of nodes if they could have a better link, and return the new depth."""
    top = np.uint64(depth)
    search.stack[top, 0] = node
    search.stack[top, 1] = other
    search.gaps[top] = gap
    differ = search.labels[np.uint64(node)] != search.labels[np.uint64(other)]
    return depth + int((gap <= bound) & differ)


@kernel
def _push_children(
    tree: Tree, space: Space, search: Search, depth: int, node: int, other: int, bound: float
) -> int:
    """Split one of two nodes, and stack both new pairs, the nearer on top."""
    splits_other = _splits_second(tree, space, node, other)
    kept = tree.boxes[np.uint64(node if splits_other else other)]
    child = tree.child[np.uint64(other if splits_other else node)]
    first = to_box(space, kept, tree.boxes[np.uint64(child)], 3)
    second = to_box(space, kept, tree.boxes[np.uint64(child + 1)], 3)
    near = child + int(second < first)
    for part, gap in ((sibling_of(near), greater(first, second)), (near, lesser(first, second))):
        own_side = node if splits_other else part
        other_side = part if splits_other else other
        depth = _push(search, depth, own_side, other_side, gap, bound)
    return depth


@entry("search")
def _search(
    tree: Tree, space: Space, branches: Int64s, search: Search, reach: float, by_target: bool
) -> int:
    """Improve the best links from these branches, and return how many labels got their first.

    Links are kept for the branch's own label or, `by_target`, for each higher label in reach.
    The rest of the tree is the siblings of a branch and of its ancestors, from near to far.
    """
    best = search.best
    found = 0
    for branch in branches:
        own = search.labels[branch]
        ancestor = branch
        depth = 0
        while depth or ancestor:
            if not depth:
                other = sibling_of(ancestor)
                ancestor = tree.parent[np.uint64(ancestor)]
                gap = to_box(space, tree.boxes[branch], tree.boxes[np.uint64(other)], 3)
                bound = reach if by_target else lesser(reach, best.length[own])
                depth = _push(search, 0, branch, other, gap, bound)
                continue
            depth -= 1
            node, other = search.stack[np.uint64(depth), 0], search.stack[np.uint64(depth), 1]
            label = search.labels[np.uint64(other)]
            at = label if by_target else own
            bound = reach if at == MIXED else lesser(reach, best.length[np.uint64(at)])
            if (search.gaps[np.uint64(depth)] > bound) | (by_target & (MIXED < label < own)):
                continue
            if tree.child[np.uint64(node)] | tree.child[np.uint64(other)]:
                depth = _push_children(tree, space, search, depth, node, other, bound)
                continue
            had_none = best.a[at] == _NONE
            _compare_leaves(tree, space, node, other, best, at)
            if had_none and best.a[at] != _NONE:
                search.found[found] = at
                found += 1
    return found


class ShoreSearch:
    """The shores of one map, ready for nearest-island searches."""

    def __init__(self, shore: Shore, labeling: Labeling, pool: WorkerPool) -> None:
        metric = labeling.metric
        self._metric = metric
        self._count = labeling.count
        self._pool = pool
        self._tree = build_tree(shore, metric, pool.workers)
        self._space = space_of(metric)

    def nearest_networks(self, longest: float) -> Links:
        """Link every network to its nearest, round after round, as Boruvka's method does."""
        links = empty_links(0)
        networks = singletons(self._count)
        while (count := int(networks.max()) + 1) > 1:
            nearest = self._nearest(label_nodes(self._tree, networks), count, longest)
            if not nearest.size:
                break
            links = concatenate_links([links, nearest])
            networks = networks_of(links, self._count)
            self._pool.report(self._count - int(networks.max()), self._count)
        return links

    def _nearest(self, labels: Array, count: int, longest: float) -> Links:
        """Return each network's shortest link. Each thread keeps bounds of its own.

        The network with the most branches is left out, since another will link to it.
        """
        reach = float(_squared_reach(self._metric, longest))
        branches = branches_of(self._tree, labels)
        owners = labels[branches]
        branches = branches[owners != np.bincount(owners).argmax()]
        share = len(branches) // (_TASKS_A_THREAD * self._pool.workers) + 1
        size = min(max(share, _FEWEST_BRANCHES), _BRANCHES_AT_A_TIME)
        own_search = PerThread(partial(self._start, labels, count))

        def search_some(span: tuple[int, int]) -> None:
            some = branches[slice(*span)]
            _search(self._tree, self._space, some, own_search.get(), reach, False)

        self._pool.each(search_some, spans(len(branches), size) or [(0, 0)])
        searches = own_search.made
        best = searches[0].best
        for search in searches[1:]:
            _keep_better(best, search.best)
        return self._measure_links(best.take(np.flatnonzero(best.a != _NONE)), longest)

    def pairs(self, longest: Array) -> Links:
        """Return each island's shortest link to each later one, within its own length."""
        search = self._start(label_nodes(self._tree, singletons(self._count)), self._count)
        branches = branches_of(self._tree, search.labels)
        branches = branches[np.argsort(search.labels[branches], kind="stable")]
        edges = np.searchsorted(search.labels[branches], np.arange(self._count + 1))
        reaches = _squared_reach(self._metric, longest)
        parts = []
        bounds = [np.empty(0)]
        for island in np.flatnonzero(longest[:-1] >= 0).tolist():
            own = branches[edges[island] : edges[island + 1]]
            if not len(own):  # It lies in the border, where no link may start.
                continue
            targets = []
            for first, stop in spans(len(own), _BRANCHES_FOR_PAIRS):
                count = _search(
                    self._tree, self._space, own[first:stop], search, reaches[island], True
                )
                targets.append(search.found[:count].copy())
            reached = np.concatenate(targets)
            parts.append(search.best.take(reached))
            bounds.append(np.full(len(reached), longest[island]))
            search.best.a[reached] = _NONE
            search.best.length[reached] = np.inf
            self._pool.report(island + 2, self._count)
        return self._measure_links(concatenate_links(parts), np.concatenate(bounds))

    def _start(self, labels: Array, count: int) -> Search:
        best = empty_links(count)
        best.a[:] = _NONE
        best.length[:] = np.inf
        stack = np.empty((2 * DEEPEST, 2), np.int64)
        return Search(labels, best, np.empty(count, np.int64), stack, np.empty(len(stack)))

    def _measure_links(self, found: Links, longest: float | Array) -> Links:
        """Turn links between points into links between islands, with their true lengths."""
        tree = self._tree
        lengths = np.sqrt(found.length)
        if self._metric.spherical:
            sums = np.linalg.norm(tree.points[found.a] + tree.points[found.b], axis=1)
            lengths = 2 * self._metric.radius * np.arctan2(lengths, sums)
        links = found._replace(a=tree.islands[found.a], b=tree.islands[found.b], length=lengths)
        return links.take(np.flatnonzero(lengths <= longest))


@entry("best")
def _keep_better(best: Links, other: Links) -> None:
    """For each label, keep in `best` whichever of two threads' links comes first."""
    for at in range(len(best.a)):
        length = other.length[at]
        start = other.start[at]
        end = other.end[at]
        if other.a[at] != _NONE and (
            best.a[at] == _NONE or comes_before(best, length, start, end, at)
        ):
            put_link(best, at, other.a[at], other.b[at], length, start, end)


def space_of(metric: Metric) -> Space:
    if metric.spherical:
        return Space(1.0, 1.0, math.inf)
    return Space(metric.width, metric.height, float(metric.shape[1]) if metric.wrap else math.inf)


def _squared_reach(metric: Metric, longest: Any) -> Any:
    """Return a squared distance slightly above that of the longest bridge allowed."""
    if metric.spherical:
        longest = 2 * np.sin(np.minimum(longest / metric.radius, math.pi) / 2)
    with np.errstate(over="ignore"):
        return np.square(longest) * (1 + 1e-9)
