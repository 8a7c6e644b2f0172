"""Pieces of a graph that are too small to be a part, and tying each to its nearest unit."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from skerry.errors import InputError
from skerry.frontier.sums import PartRule
from skerry.graph.adjacency import NeighbourLists, adjacency_of, connected_components
from skerry.model.positions import stretch_of
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.sources.graph_cells import NEAREST, GraphCells


def without_nearest(join: Any) -> tuple[Any, bool]:
    """Return the pairs in `join`, and whether it asks for the nearest units too."""
    if isinstance(join, str):
        return ([], True) if join == NEAREST else (join, False)
    if not isinstance(join, Iterable):
        return join, False
    given = list(join)
    pairs = [each for each in given if not (isinstance(each, str) and each == NEAREST)]
    return pairs, len(pairs) < len(given)


def small_islands(graph: NeighbourLists, rule: PartRule) -> tuple[Array, Array]:
    """Return each node's piece, and the pieces but the largest that can hold no part."""
    pieces, count = connected_components(adjacency_of(graph), np.ones(len(graph), bool))
    most = np.zeros((count + 1, len(rule.low)), np.int64)
    np.add.at(most, pieces, np.maximum(rule.terms, 0))
    small = np.flatnonzero((most < rule.low).any(axis=1))
    return pieces, np.setdiff1d(small, [0, int(most[:, 0].argmax())])


def nearest_ties(cells: GraphCells, nodes: Array, pieces: Array, small: Array) -> list[list[int]]:
    """Return, for each small piece, its node and the node outside it that are nearest."""
    import shapely

    if cells.polygons:
        shapes = cells.polygons.geometries[nodes]
        is_in_degrees = bool(cells.ground.earth)
    elif cells.positions is not None:
        shapes = shapely.points(cells.positions[nodes])
        is_in_degrees = True
    else:
        raise InputError(
            f"{Option('join', NEAREST)} needs to know where the nodes are; give them x and y, "
            "or name the pairs to join"
        )
    if is_in_degrees:
        stretch = stretch_of(shapely.get_coordinates(shapes))
        shapes = shapely.transform(shapes, lambda points: points * (1, stretch))
    ties = set()
    for piece in small.tolist():
        inside, outside = np.flatnonzero(pieces == piece), np.flatnonzero(pieces != piece)
        others = shapely.STRtree(shapes[outside])
        (own, near), distances = others.query_nearest(shapes[inside], return_distance=True)
        if not len(distances):
            raise InputError("an island has no shape, so nothing is nearest; name a pair to join")
        best = distances.argmin()
        ties.add(frozenset(nodes[[inside[own[best]], outside[near[best]]]].tolist()))
    return sorted(map(sorted, ties))
