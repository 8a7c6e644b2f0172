"""How round a plan's parts are, where the map knows its areas and lengths."""

import math
from contextlib import suppress

import numpy as np

from skerry.errors import InputError
from skerry.runtime.arrays import Array
from skerry.sources.cells import Cells, GridCells
from skerry.sources.graph_cells import GraphCells


def polsby_popper(cells: Cells, labels: Array) -> list[float] | None:
    """Return each part's area over that of a circle with its perimeter. Labels count from 1."""
    measured = None
    with suppress(InputError, TypeError, ValueError):  # The map does not tell them.
        if isinstance(cells, GraphCells):
            measured = _of_graph(cells, labels.ravel())
        elif isinstance(cells, GridCells) and not cells.stagger:
            measured = _of_grid(cells, labels)
    if measured is None:
        return None
    areas, perimeters = (each[1:] for each in measured)
    if not (np.isfinite(areas + perimeters).all() and perimeters.all()):
        return None
    return list((4 * math.pi * areas / perimeters**2).tolist())


def _of_graph(cells: GraphCells, labels: Array) -> tuple[Array, Array] | None:
    """A graph has the attributes that GerryChain gives it."""
    if not cells.polygons and not all(map(cells.has_attribute, ("area", "boundary_perim"))):
        return None
    starts, heads = cells.adjacency
    tails = np.repeat(np.arange(len(labels)), np.diff(starts))
    pairs = list(zip(tails.tolist(), heads.tolist(), strict=True))
    is_inside = labels[tails] == labels[heads]
    if cells.polygons:
        from skerry.geometry import measures

        areas = measures.areas(cells.polygons.geometries, cells.ground)
        outer = measures.perimeters(cells.polygons.geometries, cells.ground)
        sides = -np.array(cells.edge_values("length", pairs), float) * is_inside
    else:
        areas = np.array(cells.attribute("area"), float)
        outer = np.array([each or 0 for each in cells.values_of("boundary_perim")], float)
        sides = np.array(cells.edge_values("shared_perim", pairs), float) * ~is_inside
    outer = outer + np.bincount(tails, sides, len(labels))
    return np.bincount(labels, areas), np.bincount(labels, outer)


def _of_grid(cells: GridCells, labels: Array) -> tuple[Array, Array]:
    areas = np.broadcast_to(cells.metric.cell_areas(0, len(labels)), labels.shape)
    perimeters = np.zeros(labels.max() + 1)
    for down, east in ((1, 0), (0, 1)):
        before = np.pad(labels, ((east, 0), (down, 0)))
        after = np.pad(labels, ((0, east), (0, down)))
        rows, cols = np.nonzero(before != after)
        ones = np.ones(len(rows), int)
        lengths = cells.metric.line_lengths(rows, cols, down * ones, east * ones)
        for side in (before, after):
            perimeters += np.bincount(side[rows, cols], lengths, len(perimeters))
    return np.bincount(labels.ravel(), areas.ravel()), perimeters
