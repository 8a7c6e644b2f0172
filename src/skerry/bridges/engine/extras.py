"""Bridges beyond the forest, on any route: loops, and spares that make it redundant."""

import math
from collections.abc import Iterator

import numpy as np

from skerry.bridges.engine.route import Route
from skerry.errors import TooLargeError
from skerry.formatting import in_bytes
from skerry.graph.augmentation import RootedForest, Spares, shortcuts
from skerry.graph.link_set import LinkSet, extend_forest
from skerry.graph.selection import Candidates, shortest_per_pair
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.runtime.limits import default_memory

_BYTES_A_PAIR = 200
_WIDENINGS = (3, 10, 30, math.inf)


def with_extras(route: Route, longest: float, loops: int, redundant: bool) -> LinkSet:
    forest = route.forest
    extras: list[LinkSet] = []
    unspared = 0
    if not forest.links.size:
        return extend_forest(forest, extras, 0)
    rooted = RootedForest(forest.links, forest.island_count)
    if loops:
        _check_memory(route, longest)
        # A loop is shorter than the walk that it shortens, which at most goes by the root.
        reach = np.minimum(np.add(rooted.distances, max(rooted.distances)), longest)
        pairs = route.pair_candidates(reach).narrowed(shortest_per_pair)
        extras.append(pairs.link_set(shortcuts(rooted, pairs.links, loops)))
    if redundant:
        spares = Spares(rooted)
        for added in extras:
            for a, b in zip(added.links.a.tolist(), added.links.b.tolist(), strict=True):
                spares.add(a, b)
        extras += _spare_links(route, longest, rooted, spares)
        unspared = len(spares.lacking)
    return extend_forest(forest, extras, unspared)


def _check_memory(route: Route, longest: float) -> None:
    count = route.labeling.count
    needed = _BYTES_A_PAIR * count**2 / 2
    if route.forest.may_cross_land and longest == math.inf and needed > default_memory():
        raise TooLargeError(
            f"loops compares every pair of {count:,} islands, which needs about "
            f"{in_bytes(needed)} of memory; {Option('max_length')} leaves out the far ones"
        )


def _spare_links(
    route: Route, longest: float, rooted: RootedForest, spares: Spares
) -> Iterator[LinkSet]:
    """Try the links between neighbours first, and then ever longer ones."""
    if route.forest.may_cross_land and spares.lacking:
        near = route.neighbour_candidates(longest)
        order = np.argsort(_run_along(route, near), kind="stable")
        yield near.link_set(spares.choose(near.links, order))
    for widening in _WIDENINGS if route.forest.may_cross_land else [math.inf]:
        if not (lacking := spares.lacking):
            return
        lengths = [length for island in lacking for _, length in rooted.neighbours[island]]
        reach = min(longest, widening * (max(lengths) or 1))
        pairs = route.pair_candidates(reach).narrowed(shortest_per_pair)
        yield pairs.link_set(spares.choose(pairs.links, np.arange(pairs.links.size)))
        if reach == longest:
            return


def _run_along(route: Route, candidates: Candidates) -> Array:
    """Return the share of each candidate's cells that the forest has too. A good spare has none."""
    link_set = candidates.link_set(slice(None))
    paths = link_set.paths()
    forest = route.forest.paths()
    inner = np.delete(forest.cells, np.append(forest.offsets[:-1], forest.offsets[1:] - 1))
    shared = np.bincount(paths.owners(), np.isin(paths.cells, inner), link_set.links.size)
    shares: Array = shared / np.diff(paths.offsets)
    return shares
