"""Nearest-island searches over a k-d tree of shore points.

While searching, a link's length is the squared distance and `a` and `b` are points.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from skerry.bridges.euclidean.kdtree import MIXED, Tree, build_tree, label_nodes
from skerry.bridges.euclidean.shore import Shore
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
from skerry.runtime.arrays import Array, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.threads import WorkerPool, spans

_NONE = -1
DEEPEST = 128  # 62 halvings by place, and a leaf's worth by island.
_LEAVES_AT_A_TIME = 1 << 15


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
    stack: Int64s


@kernel
def squared_length(space: Space, near_x: float, far_x: float, y: float, z: float) -> float:
    """Return a squared length. Around a wrapped map, the farthest x may be the nearest."""
    x = min(near_x, space.period - far_x) * space.x_step
    y *= space.y_step
    return x * x + y * y + z * z


@kernel
def _gap(first: Array, second: Array, axis: int, high: int) -> float:
    """Return the gap between two boxes along an axis. `high` is as in `to_box`."""
    gap: float = max(first[axis] - second[axis + 3], second[axis] - first[axis + high], 0.0)
    return gap


@kernel
def to_box(space: Space, first: Array, box: Array, high: int) -> float:
    """Return the least squared distance to a box from a point (`high` 0) or a box (3)."""
    far_x = max(first[high] - box[0], box[3] - first[0])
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


@entry("search")
def _search(
    tree: Tree, space: Space, leaves: Int64s, search: Search, reach: float, by_target: bool
) -> int:
    """Improve the best links from these leaves, and return how many labels got their first.

    Links are kept for the leaf's own label or, `by_target`, for each higher label in reach.
    """
    labels = search.labels
    best = search.best
    stack = search.stack
    found = 0
    for leaf in leaves:
        own = labels[leaf]
        box = tree.boxes[leaf]
        stack[0] = 0
        depth = 1
        while depth:
            depth -= 1
            node = stack[depth]
            label = labels[node]
            if label == own or (by_target and MIXED < label < own):
                continue
            at = label if by_target else own
            if to_box(space, box, tree.boxes[node], 3) > (
                reach if at < 0 else min(reach, best.length[at])
            ):
                continue
            child = tree.child[node]
            if child:
                # The child nearer in Z-order goes on top, to tighten the bound early.
                later = int(tree.first[leaf] >= tree.first[child + 1])
                stack[depth] = child + 1 - later
                stack[depth + 1] = child + later
                depth += 2
            else:
                had_none = best.a[at] == _NONE
                _compare_leaves(tree, space, leaf, node, best, at)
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
        self._tree = build_tree(shore, metric)
        self._space = space_of(metric)
        leaves = np.flatnonzero(self._tree.child == 0)
        self._leaves = leaves[np.argsort(self._tree.first[leaves])]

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
        """Return each network's shortest link. Each thread keeps bounds of its own."""
        reach = float(_squared_reach(self._metric, longest))
        slices = spans(len(self._leaves), _LEAVES_AT_A_TIME)
        searches = [self._start(labels, count) for _ in slices[: self._pool.workers]]

        def search_slice(job: tuple[Search, tuple[int, int]]) -> int:
            leaves = self._leaves[slice(*job[1])]
            return _search(self._tree, self._space, leaves, job[0], reach, False)

        for first, stop in spans(len(slices), len(searches)):
            self._pool.each(search_slice, zip(searches, slices[first:stop], strict=False))
        best = searches[0].best
        for search in searches[1:]:
            _keep_better(best, search.best)
        return self._measured(best.take(np.flatnonzero(best.a != _NONE)), longest)

    def pairs(self, longest: Array) -> Links:
        """Return each island's shortest link to each later one, within its own length."""
        search = self._start(label_nodes(self._tree, singletons(self._count)), self._count)
        leaves = self._leaves[np.argsort(search.labels[self._leaves], kind="stable")]
        edges = np.searchsorted(search.labels[leaves], np.arange(self._count + 1))
        reaches = _squared_reach(self._metric, longest)
        parts = []
        bounds = [np.empty(0)]
        for island in np.flatnonzero(longest[:-1] >= 0).tolist():
            own = leaves[edges[island] : edges[island + 1]]
            if not len(own):  # It lies in the border, where no link may start.
                continue
            targets = []
            for first, stop in spans(len(own), _LEAVES_AT_A_TIME // 64):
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
        return self._measured(concatenate_links(parts), np.concatenate(bounds))

    def _start(self, labels: Array, count: int) -> Search:
        best = empty_links(count)
        best.a[:] = _NONE
        best.length[:] = np.inf
        return Search(labels, best, np.empty(count, np.int64), np.empty(DEEPEST, np.int64))

    def _measured(self, found: Links, longest: float | Array) -> Links:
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
