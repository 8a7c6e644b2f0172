"""A search from one island that leaves out what lies in the shadow of two others.

Take a point v of an island k, which is a distance `a` from the source. A point q is in its shadow
from p if `a + |v - q| < |p - q|`, and then k bypasses a link from p to q. The shadow is the inside
of one branch of a hyperbola. That is convex, so it holds a box if it holds the box's corners.
On the Earth the same goes for chords, since an arc grows faster than its chord.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from skerry.bridges.engine.euclidean.distances import (
    NONE,
    Space,
    compare_leaves,
    no_links_yet,
    squared_length,
    take_and_clear,
    to_box,
)
from skerry.bridges.engine.euclidean.kdtree import DEEPEST, MIXED, Tree, sibling_of
from skerry.graph.links import Links
from skerry.runtime.arrays import Array, Bools, FloatMatrix, Floats, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.threads import spans

_MOST_CASTERS = 1024  # Any more are not kept, which only prunes less.
_BRANCHES_AT_A_TIME = 256
_SURELY = 1 - 1e-9


class _Scene(NamedTuple):
    tree: Tree
    space: Space
    labels: Int32s  # By node. Islands that are left out have the one after the last.
    may_bypass: Bools  # By island.
    reach: float  # Squared.
    slack: float


class _Work(NamedTuple):
    best: Links  # By island.
    found: Int64s
    stack: Int64s
    # The points that cast shadows from one branch, and how far their islands are from its own.
    casters: Annotated[Int64s, "casters"]
    leads: Annotated[Floats, "casters"]
    corners: Annotated[FloatMatrix, 8, 4]  # Of a box: each one's place, and its distance.


@kernel
def _place_corners(scene: _Scene, branch: int, node: int, corners: Array) -> int:
    """Write a node's corners, with how far each is at least from a branch. Return how many."""
    box = scene.tree.boxes[node]
    count = 4 if box[2] == box[5] else 8
    for index in range(count):
        corner = corners[index]
        for axis in range(3):
            corner[axis] = box[axis + 3 * (index >> axis & 1)]
        distance = math.sqrt(to_box(scene.space, corner, scene.tree.boxes[branch], 0))
        corner[3] = distance * _SURELY - scene.slack
    return count


@kernel
def _shades(scene: _Scene, point: int, lead: float, corners: Array, count: int) -> bool:
    place = scene.tree.points[point]
    for corner in corners[:count]:
        room = corner[3] - lead
        x = abs(corner[0] - place[0])
        squared = squared_length(scene.space, x, x, corner[1] - place[1], corner[2] - place[2])
        if room <= 0 or squared >= room * room:
            return False
    return True


@kernel
def _is_in_shadow(scene: _Scene, work: _Work, branch: int, node: int, casters: int) -> bool:
    """Return whether two islands shade a node, or another part of the source is nearer to it."""
    count = _place_corners(scene, branch, node, work.corners)
    first = NONE
    for index in range(casters):
        island = scene.tree.islands[work.casters[index]]
        if island != first and _shades(
            scene, work.casters[index], work.leads[index], work.corners, count
        ):
            if first != NONE or island == scene.labels[branch]:
                return True
            first = island
    return False


@kernel
def _add_caster(scene: _Scene, work: _Work, branch: int, node: int, casters: int) -> int:
    """Keep a point of a node of one island. Of a leaf, the farthest has the widest shadow."""
    tree = scene.tree
    island = scene.labels[node]
    is_own = island == scene.labels[branch]
    if casters == len(work.casters) or not (is_own or scene.may_bypass[island]):
        return casters
    work.casters[casters] = tree.first[node]
    farthest = 0.0
    for point in range(tree.first[node], tree.first[node] if tree.child[node] else tree.stop[node]):
        squared = to_box(scene.space, tree.points[point], tree.boxes[branch], 0)
        if squared > farthest:
            farthest = squared
            work.casters[casters] = point
    work.leads[casters] = 0.0 if is_own else math.sqrt(work.best.length[island])
    return casters + 1


@kernel
def _look_around(scene: _Scene, work: _Work, branch: int, found: int) -> int:
    """Improve the links from a branch, from near to far. Return how many islands now have one."""
    tree = scene.tree
    box = tree.boxes[branch]
    ancestor = branch
    casters = depth = 0
    while depth or ancestor:
        if not depth:
            work.stack[0] = sibling_of(ancestor)
            ancestor = tree.parent[ancestor]
            depth = 1
        depth -= 1
        node = work.stack[depth]
        island = scene.labels[node]
        gap = to_box(scene.space, box, tree.boxes[node], 3)
        is_left_out = island == len(scene.may_bypass) or gap > scene.reach
        if is_left_out or _is_in_shadow(scene, work, branch, node, casters):
            continue
        if island == scene.labels[branch] or (island != MIXED and gap > work.best.length[island]):
            casters = _add_caster(scene, work, branch, node, casters)
        elif tree.child[node]:
            child = tree.child[node]
            first_gap = to_box(scene.space, box, tree.boxes[child], 3)
            near = child + int(to_box(scene.space, box, tree.boxes[child + 1], 3) < first_gap)
            work.stack[depth] = sibling_of(near)
            work.stack[depth + 1] = near
            depth += 2
        else:
            if work.best.a[island] == NONE:
                work.found[found] = island
                found += 1
            compare_leaves(tree, scene.space, branch, node, work.best, island)
            casters = _add_caster(scene, work, branch, node, casters)
    return found


@entry("work")
def _search(scene: _Scene, work: _Work, branches: Int64s, found: int) -> int:
    for branch in branches:
        found = _look_around(scene, work, branch, found)
    return found


class ShadowSearch:
    """One thread's arrays."""

    def __init__(
        self, tree: Tree, space: Space, labels: Array, may_bypass: Array, reach: float, slack: float
    ) -> None:
        self._scene = _Scene(tree, space, labels, may_bypass, reach, slack)
        self._work = _Work(
            best=no_links_yet(len(may_bypass)),
            found=np.empty(len(may_bypass), np.int64),
            stack=np.empty(2 * DEEPEST, np.int64),
            casters=np.empty(_MOST_CASTERS, np.int64),
            leads=np.empty(_MOST_CASTERS),
            corners=np.empty((8, 4)),
        )

    def run(self, branches: Array) -> Links:
        """Return links between points, from all the branches of one island."""
        found = 0
        for span in spans(len(branches), _BRANCHES_AT_A_TIME):
            found = _search(self._scene, self._work, branches[slice(*span)], found)
        return take_and_clear(self._work.best, self._work.found[:found])
