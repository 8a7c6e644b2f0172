"""The routes by name, and the checking of their options."""

import math
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from skerry.bridges.engine.linked_map import LinkedMap
from skerry.bridges.engine.route import Route, RouteOptions
from skerry.errors import InputError, warn
from skerry.graph.link_set import LinkSet
from skerry.graph.selection import shortest_per_pair
from skerry.labeling.land_map import LandMap
from skerry.model.alignment import positions_on
from skerry.model.grid import Grid
from skerry.model.metric import Metric, inclusive
from skerry.model.units import length_on
from skerry.options import Option
from skerry.runtime.threads import WorkerPool
from skerry.sources.checks import length_bound, one_of, whole_number
from skerry.sources.grids import align_raster, as_grid
from skerry.sources.land import LandOptions, land_map_of

ROUTES = {
    "straight": "skerry.bridges.engine.straight.route.StraightRoute",
    "euclidean": "skerry.bridges.engine.euclidean.route.EuclideanRoute",
    "least-cost": "skerry.bridges.engine.least_cost.route.LeastCostRoute",
}
"""Each route's class. Only the one in use is imported, which a short command can feel."""


def route_class(name: str) -> type[Route]:
    module, _, attribute = ROUTES[name].rpartition(".")
    found: type[Route] = getattr(import_module(module), attribute)
    return found


class LinkOptions(NamedTuple):
    """As the caller gave them. `connect` describes each."""

    route: str
    min_length: object
    max_length: object
    measure: object
    cost: Any
    moves: object
    resample: str | None


class Extras(NamedTuple):
    """The bridges that are wanted beyond the forest."""

    loops: int
    redundant: bool


def checked_extras(loops: object, redundant: object) -> Extras:
    count = 0 if loops is None else whole_number(loops, "loops", 0)
    return Extras(count, bool(redundant))


def length_option(metric: Metric, length: object, name: str, default: float) -> float:
    """Return a bound on lengths in the map's unit. It may be text such as `"1km"`."""
    return default if length is None else length_bound(length_on(metric, length, name), name)


def longest_allowed(metric: Metric, max_length: object) -> float:
    return inclusive(0, length_option(metric, max_length, "max_length", math.inf))[1]


def route_on(land_map: LandMap, name: str, options: RouteOptions) -> Route:
    if land_map.metric.stagger is None:
        return route_class(name)(land_map, options)
    from skerry.bridges.engine.least_cost.staggered import StaggeredRoute

    return StaggeredRoute(land_map, options)


def map_to_join(
    source: object, land: LandOptions, links: LinkOptions, pool: WorkerPool, border: object
) -> tuple[LandMap, RouteOptions]:
    """Check the options that `connect` and `steiner_tree` share."""
    if links.resample is not None and (links.cost is None or isinstance(links.cost, Mapping)):
        raise InputError("resample has no meaning without a cost raster")
    width = 0 if border is None else whole_number(border, "border", 0)
    if width and links.measure == "centroid":
        raise InputError(f"{Option('border')} is for bridges between shores, not centroids")
    land_map, options = checked_map_and_options(source, land, links, pool, needs_cells=width > 0)
    if width and land_map.metric.wrap:
        raise InputError("a map that wraps has no outer columns, so it cannot have a border")
    return replace(land_map, border=min(width, max(land_map.metric.shape))), options


def checked_map_and_options(
    source: object,
    land: LandOptions,
    links: LinkOptions,
    pool: WorkerPool,
    needs_cells: bool = False,
) -> tuple[LandMap, RouteOptions]:
    name = one_of(links.route, "route", ROUTES)
    _refuse_unused(name, links._asdict() | {"barrier": land.barrier})
    resample = (
        None
        if links.resample is None
        else one_of(links.resample, "resample", ("nearest", "mean", "max"))
    )
    is_raster = links.cost is not None and not isinstance(links.cost, Mapping)
    cost = as_grid(links.cost, lazy=True, unscale=land.unscale) if is_raster else links.cost
    if links.measure == "centroid" and name != "euclidean":
        raise InputError(f"{Option('measure', 'centroid')} needs {Option('route', 'euclidean')}")
    needs_cells |= name != "euclidean" or links.measure == "center" or bool(land.wrap)
    land_map = land_map_of(source, land, pool, links.measure, cost, needs_cells)
    shortest = length_option(land_map.metric, links.min_length, "min_length", 0.0)
    longest = length_option(land_map.metric, links.max_length, "max_length", math.inf)
    if shortest > longest:
        raise InputError(
            f"min_length ({links.min_length}) is above max_length ({links.max_length})"
        )
    moves = _moves(land_map, name, links.moves)
    follows_cells = needs_cells or land_map.polygons is None or land.unit == "cells"
    if follows_cells and land_map.polygons is not None:
        from skerry.sources.polygon_land import warn_of_false_contacts

        warn_of_false_contacts(land_map)
    if cost is None and follows_cells:
        _warn_of_tiny_bounds(land_map.metric, min_length=shortest, max_length=longest)
    elif is_raster:
        if resample:
            _refuse_land_beyond(cost, land_map)
        cost = align_raster(cost, land_map.grid, "cost", land.unscale, resample)
    return land_map, RouteOptions(*inclusive(shortest, longest), cost, moves)


def _moves(land_map: LandMap, route: str, moves: object) -> int:
    """Check the route and its moves against the kind of grid."""
    stagger = land_map.metric.stagger
    if stagger is None:
        return 8 if moves is None else one_of(moves, "moves", (4, 8))
    if route != "least-cost":
        raise InputError(
            f"the map is {stagger.name}, and the {route} route needs square cells; "
            f"use {Option('route', 'least-cost')}"
        )
    if moves not in (None, stagger.adjacency):
        raise InputError(
            f"on a {stagger.name} map a bridge steps to a cell's {stagger.adjacency} neighbours; "
            f"leave out {Option('moves')}"
        )
    return stagger.adjacency


def join_islands(route: Route, extras: Extras, longest: float) -> LinkedMap:
    """Return the map with its minimum spanning forest, and any extra bridges."""
    if not (extras.loops or extras.redundant):
        return on_the_map(route, route.forest)
    from skerry.bridges.engine.extras import with_extras

    return on_the_map(route, with_extras(route, longest, extras.loops, extras.redundant))


def on_the_map(route: Route, link_set: LinkSet) -> LinkedMap:
    linked = LinkedMap(route.labeling, link_set, route.costs)
    if route.nodata_is_water:
        warn_of_nodata(linked.nodata_crossed(), "barrier" in route.takes)
    return linked


def warn_of_nodata(cell: tuple[int, int] | None, takes_barrier: bool) -> None:
    if cell:
        remedy = f"{Option('barrier', 'nodata')} keeps bridges off it"
        if not takes_barrier:
            remedy = f"on the straight and least-cost routes, {remedy}"
        warn(f"a bridge crosses nodata at {cell}, as if it were water; {remedy}")


def pairs_within(route: Route, max_length: object) -> LinkSet:
    longest = longest_allowed(route.labeling.metric, max_length)
    return route.pair_candidates(longest).select(shortest_per_pair)


def _refuse_unused(name: str, given: dict[str, Any]) -> None:
    for option in ("cost", "moves", "barrier", "min_length"):
        if given[option] is not None and option not in route_class(name).takes:
            users = [other for other in ROUTES if option in route_class(other).takes]
            raise InputError(
                f"{Option(option)} has no meaning on the {name} route, only on {' or '.join(users)}"
            )


def _refuse_land_beyond(cost: Grid, land_map: LandMap) -> None:
    """Refuse an island that is over a cell outside a cost raster on another grid."""
    if cost.transform is None or land_map.grid.transform is None:
        return
    runs = land_map.label()[0].all_runs()
    rows = np.tile(runs.rows(), 2)
    cols = np.append(runs.starts, runs.stops - 1)
    places = positions_on(cost, land_map.grid, rows + 0.5, cols + 0.5, "cost")
    is_beyond = ~((places >= -1) & (places <= np.add(cost.shape[::-1], 1))).all(axis=1)
    if is_beyond.any():
        cell = int(rows[is_beyond][0]), int(cols[is_beyond][0])
        raise InputError(
            f"the land at the cell {cell} is outside the cost raster; extend that, or crop the map"
        )


def _warn_of_tiny_bounds(metric: Metric, **bounds: float) -> None:
    cell = min(metric.height, metric.width)
    for name, bound in bounds.items():
        if 0 < bound < cell * (1 - 1e-9):
            warn(f"{Option(name, bound)} is smaller than one cell, which is {cell:g} {metric.unit}")
