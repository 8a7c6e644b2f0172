"""Polygons as a map of islands: their outlines, and the cells that those are drawn on."""

from dataclasses import replace

import numpy as np
import shapely

from skerry.errors import InputError, warn
from skerry.formatting import counted
from skerry.geometry.discs import with_discs
from skerry.geometry.measures import shapes_crs_doubt
from skerry.geometry.overlay import on_grid, trace_outlines
from skerry.geometry.patches import PolygonPatches, patches_of
from skerry.geometry.projection import across_the_date_line, lay_over, refuse_sides_round_the_globe
from skerry.geometry.rasterize import (
    BYTES_A_CELL,
    draw_numbers,
    false_contacts,
    grid_around,
    in_cells,
)
from skerry.labeling.given import GivenIslands
from skerry.labeling.land_map import LandMap
from skerry.model.grid import Grid, Provenance, check_claim
from skerry.model.ground import refuse_crs
from skerry.model.polygons import Polygons
from skerry.options import Option
from skerry.runtime.arrays import Array


def place_polygons(
    layer: Polygons, cost: Grid | None, resolution: object, point_area: str | None, in_plane: bool
) -> tuple[Polygons, Grid]:
    """Return an empty grid to draw a layer on, which is any cost raster's, and the layer on it."""
    is_trusted = in_plane or (cost is not None and cost.crs and not layer.crs)
    if not is_trusted and (doubt := shapes_crs_doubt(layer.geometries, layer.crs)):
        refuse_crs(doubt)
    layer = with_discs(layer, point_area)
    if cost is None:
        refuse_sides_round_the_globe(layer.geometries, layer.crs)
        shapes, bounds = _with_room_for_companions(layer)
        grid = grid_around(bounds, layer.crs, resolution)
    else:
        if layer.crs and not cost.crs:
            raise InputError("the cost raster has no CRS, so the polygons cannot be placed on it")
        check_claim(cost.shape, cell_bytes=BYTES_A_CELL)
        shapes = on_grid(layer, cost)
        grid = Grid(np.broadcast_to(False, cost.shape), cost.transform, cost.crs)
        _refuse_beyond(shapes, grid)
    placed = layer._replace(geometries=shapes, crs=grid.crs)
    return placed, replace(grid, provenance=Provenance(layer.name))


def _with_room_for_companions(layer: Polygons) -> tuple[Array, Array]:
    """Return the shapes, whole at the date line, and bounds that hold their companions too."""
    shapes = across_the_date_line(layer.geometries, layer.crs)
    bounds = shapely.total_bounds(shapes)
    if layer.companions is not None:
        others = lay_over(layer.companions, layer.crs, bounds)
        bounds = shapely.total_bounds(np.append(shapes, others))
    return shapes, bounds


def _refuse_beyond(shapes: Array, grid: Grid) -> None:
    """Refuse a polygon that reaches over a cell beyond the cost raster."""
    bounds = shapely.bounds(in_cells(shapes, grid))
    size = np.array(grid.shape[::-1])
    is_beyond = ((bounds[:, :2] < -1) | (bounds[:, 2:] > size + 1)).any(axis=1)
    is_beyond |= ((bounds[:, 2:] <= 0) | (bounds[:, :2] >= size)).any(axis=1)
    if is_beyond.any():
        raise InputError(
            f"feature {np.argmax(is_beyond) + 1} reaches outside the cost raster; "
            "extend the raster, or clip the polygons to it"
        )


def with_polygons(
    land_map: LandMap, layer: Polygons, ids: object, barriers: list[Array]
) -> LandMap:
    """Return an empty map with a layer's patches on it.

    Each of the barriers is an array of shapes, or a mask of cells.
    """
    grid = land_map.grid
    patches = patches_of(layer, grid.crs, land_map.metric.ground, ids, land_map.diagonal)
    if barriers:
        shapes = [
            each if each.dtype == object else trace_outlines(each.astype("u1"), 1, grid.transform)
            for each in barriers
        ]
        patches = patches.cut_by_barriers(np.concatenate(shapes), land_map.diagonal)
    land_map = with_patches(land_map, patches, in_reading_order=ids is None)
    if not land_map.least_size.drops_any:
        return land_map
    assert land_map.given
    assert land_map.polygons
    dropped = land_map.least_size.too_small(land_map.label()[0])
    kept = land_map.polygons.in_order(np.flatnonzero(~dropped))
    return replace(land_map, polygons=kept, given=land_map.given.without(dropped))


def with_patches(
    land_map: LandMap, patches: PolygonPatches, in_reading_order: bool = False
) -> LandMap:
    """Return a map with these patches drawn on it, in place of any that it had."""
    grid = land_map.grid
    barrier = None if land_map.barrier_mask is None else np.asarray(land_map.barrier_mask[:])
    numbers = draw_numbers(in_cells(patches.parts, grid), patches.numbers + 1, grid.shape, barrier)
    if in_reading_order:
        order = np.argsort(np.unique(numbers[numbers > 0], return_index=True)[1])
        numbers = np.append(0, np.argsort(order) + 1).astype(np.int32)[numbers]
        patches = patches.in_order(order)
    outlines = None if land_map.metric.unit == "cells" else patches.outlines
    return replace(land_map, polygons=patches, given=GivenIslands(numbers, patches.ids, outlines))


def warn_of_false_contacts(land_map: LandMap) -> None:
    patches = land_map.polygons
    assert patches
    assert land_map.given
    pairs = false_contacts(land_map.given.numbers, patches.parts, patches.numbers + 1)
    if not len(pairs):
        return
    first, second = sorted(patches.features[pairs[0]] + 1)
    warn(
        f"on cells of {land_map.metric.height:.4g} {land_map.metric.unit}, "
        f"{counted(len(pairs), 'pair')} of patches that are apart now touch, such as features "
        f"{first} and {second}, and a link between them has no length; "
        f"give a finer {Option('resolution')}, "
        f"with {Option('resample')} for a cost raster"
    )
