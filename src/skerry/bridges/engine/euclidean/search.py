"""Nearest-island searches over a k-d tree of shore points.

While searching, a link's length is the squared distance and `a` and `b` are points.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np

from skerry.bridges.engine.euclidean.distances import (
    NONE,
    Space,
    compare_leaves,
    no_links_yet,
    take_and_clear,
    to_box,
)
from skerry.bridges.engine.euclidean.kdtree import (
    DEEPEST,
    LEAF_POINTS,
    MIXED,
    Tree,
    branches_of,
    build_tree,
    label_nodes,
    sibling_of,
)
from skerry.bridges.engine.euclidean.shadows import ShadowSearch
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

_BRANCHES_AT_A_TIME = 1 << 12
_BRANCHES_FOR_PAIRS = 1 << 6  # At a time. Each may be compared with every island.
_FEWEST_BRANCHES = 1 << 8  # That are worth a task.
_TASKS_A_THREAD = 3
_ISLANDS_A_TASK = 64


class Search(NamedTuple):
    """The best link for each label so far, and the labels that have one."""

    labels: Int32s  # By node of the tree.
    best: Links
    found: Int64s
    stack: Annotated[Int64Matrix, None, 2]  # Pairs of nodes that wait to be compared.
    gaps: Floats  # Their squared distances.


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
    tree: Tree, space: Space, branches: Int64s, search: Search, reach: float, lowest: int
) -> int:
    """Improve the best links from these branches, and return how many labels got their first.

    Links are kept for each label in reach from the `lowest`, or if that is NONE for their own.
    The rest of the tree is the siblings of a branch and of its ancestors, from near to far.
    """
    best = search.best
    by_target = lowest != NONE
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
            if (search.gaps[np.uint64(depth)] > bound) | (MIXED < label < lowest):
                continue
            if tree.child[np.uint64(node)] | tree.child[np.uint64(other)]:
                depth = _push_children(tree, space, search, depth, node, other, bound)
                continue
            had_none = best.a[at] == NONE
            compare_leaves(tree, space, node, other, best, at)
            if had_none and best.a[at] != NONE:
                search.found[found] = at
                found += 1
    return found


class TreeSearch(ABC):
    """Searches among the islands of a tree. A subclass says what its points stand for."""

    slack = 0.0
    """How far a link's true length may be from the distance in the tree, beyond rounding."""

    def __init__(self, tree: Tree, space: Space, island_count: int, pool: WorkerPool) -> None:
        self._tree = tree
        self._space = space
        self._count = island_count
        self._pool = pool

    @abstractmethod
    def _lengths(self, found: Links) -> Array:
        """Return the true lengths of links between points."""

    @abstractmethod
    def _chords(self, lengths: Any) -> Any:
        """Return the greatest distances in the tree at which links can have these lengths."""

    def _squared_reach(self, longest: Any) -> Any:
        with np.errstate(over="ignore"):
            return np.square(self._chords(longest)) * (1 + 1e-9)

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
        reach = float(self._squared_reach(longest))
        branches = branches_of(self._tree, labels)
        owners = labels[branches]
        branches = branches[owners != np.bincount(owners).argmax()]
        share = len(branches) // (_TASKS_A_THREAD * self._pool.workers) + 1
        size = min(max(share, _FEWEST_BRANCHES), _BRANCHES_AT_A_TIME)
        own_search = PerThread(partial(self._start, labels, count))

        def search_some(span: tuple[int, int]) -> None:
            some = branches[slice(*span)]
            _search(self._tree, self._space, some, own_search.get(), reach, NONE)

        self._pool.each(search_some, spans(len(branches), size) or [(0, 0)])
        searches = own_search.made
        best = searches[0].best
        for search in searches[1:]:
            _keep_better(best, search.best)
        return self._measure_links(best.take(np.flatnonzero(best.a != NONE)), longest)

    def pairs(self, longest: Array, both_ways: bool = False) -> Links:
        """Return each island's shortest link to each later one, or to all, within its length."""
        labels = label_nodes(self._tree, singletons(self._count))
        reaches = self._squared_reach(longest)
        searches = PerThread(partial(self._start, labels, self._count))

        def links_from(island: int, branches: Array) -> Links:
            search = searches.get()
            lowest = 0 if both_ways else island
            targets = []
            for span in spans(len(branches), _BRANCHES_FOR_PAIRS):
                some = branches[slice(*span)]
                count = _search(self._tree, self._space, some, search, reaches[island], lowest)
                targets.append(search.found[:count].copy())
            return take_and_clear(search.best, np.concatenate(targets))

        return self._from_each(longest, labels, branches_of(self._tree, labels), links_from)

    def likely_links(self, sources: Array, may_bypass: Array, longest: float) -> Links:
        """Return the links from some islands that are in the shadow of no two others."""
        limits = np.where(sources, longest, -1.0)
        if self._space.period < math.inf:  # A shadow would come back round a map that wraps.
            return self.pairs(limits, both_ways=True)
        numbers = np.where(sources | may_bypass, singletons(self._count), np.int32(self._count))
        labels = label_nodes(self._tree, numbers)
        reach = float(self._squared_reach(longest))
        arguments = self._tree, self._space, labels, may_bypass, reach, self.slack
        searches = PerThread(partial(ShadowSearch, *arguments))
        branches = branches_of(self._tree, labels, LEAF_POINTS)
        return self._from_each(limits, labels, branches, lambda _, own: searches.get().run(own))

    def _from_each(
        self,
        longest: Array,
        labels: Array,
        branches: Array,
        links_from: Callable[[int, Array], Links],
    ) -> Links:
        """Search from the branches of each island whose length is not negative."""
        branches = branches[np.argsort(labels[branches], kind="stable")]
        edges = np.searchsorted(labels[branches], np.arange(self._count + 1))
        # An island with no branch lies in the border, where no link may start.
        islands = np.flatnonzero((longest >= 0) & (np.diff(edges) > 0))

        def search_some(span: tuple[int, int]) -> Links:
            some = islands[slice(*span)]
            parts = [links_from(x, branches[edges[x] : edges[x + 1]]) for x in some.tolist()]
            bounds = np.repeat(longest[some], [part.size for part in parts])
            return self._measure_links(concatenate_links(parts), bounds)

        tasks = spans(len(islands), _ISLANDS_A_TASK)
        return concatenate_links(list(self._pool.map(search_some, tasks)))

    def _start(self, labels: Array, count: int) -> Search:
        best = no_links_yet(count)
        stack = np.empty((2 * DEEPEST, 2), np.int64)
        return Search(labels, best, np.empty(count, np.int64), stack, np.empty(len(stack)))

    def _measure_links(self, found: Links, longest: float | Array) -> Links:
        """Turn links between points into links between islands, with their true lengths."""
        islands = self._tree.islands
        lengths = self._lengths(found)
        links = found._replace(a=islands[found.a], b=islands[found.b], length=lengths)
        return links.take(np.flatnonzero(lengths <= longest))


class ShoreSearch(TreeSearch):
    """The shore points of a grid, on a plane or on the unit sphere."""

    def __init__(self, shore: Shore, labeling: Labeling, pool: WorkerPool) -> None:
        self._metric = metric = labeling.metric
        tree = build_tree(shore, metric, pool.workers)
        super().__init__(tree, space_of(metric), labeling.count, pool)

    def _lengths(self, found: Links) -> Array:
        chords: Array = np.sqrt(found.length)
        if not self._metric.spherical:
            return chords
        sums = np.linalg.norm(self._tree.points[found.a] + self._tree.points[found.b], axis=1)
        return np.asarray(2 * self._metric.radius * np.arctan2(chords, sums))

    def _chords(self, lengths: Any) -> Any:
        if not self._metric.spherical:
            return lengths
        return 2 * np.sin(np.minimum(lengths / self._metric.radius, math.pi) / 2)


@entry("best")
def _keep_better(best: Links, other: Links) -> None:
    """For each label, keep in `best` whichever of two threads' links comes first."""
    for at in range(len(best.a)):
        length = other.length[at]
        start = other.start[at]
        end = other.end[at]
        if other.a[at] != NONE and (
            best.a[at] == NONE or comes_before(best, length, start, end, at)
        ):
            put_link(best, at, other.a[at], other.b[at], length, start, end)


def space_of(metric: Metric) -> Space:
    if metric.spherical:
        return Space(1.0, 1.0, math.inf)
    return Space(metric.width, metric.height, float(metric.shape[1]) if metric.wrap else math.inf)
