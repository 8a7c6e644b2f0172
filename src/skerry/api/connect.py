"""`connect` and `find_islands`."""

import math
from typing import Any, Literal

import numpy as np

from skerry.api.checks import crew_for, length_bound, one_of
from skerry.api.costs import cost_surface
from skerry.api.islands import Islands
from skerry.api.plan import Plan, inclusive
from skerry.api.scene import Scene
from skerry.api.sources import in_memory
from skerry.bridges.least_cost import BYTES_A_CELL
from skerry.bridges.links import blank_links, forest_of
from skerry.bridges.routes import Bridges, EuclideanRoute, LeastCostRoute, Route, StraightRoute
from skerry.bridges.summary import Spanning
from skerry.errors import InputError, TooLargeError, warn
from skerry.ruler import Ruler, ruler_for
from skerry.words import in_bytes
from skerry.work import Crew, Progress, default_memory

_REFUSED_OPTIONS = {
    "straight": ("cost", "moves"),
    "euclidean": ("cost", "moves", "barrier", "min_length"),
    "least-cost": ("min_length",),
}


def connect(
    source: Any,
    route: Literal["straight", "euclidean", "least-cost"] = "straight",
    *,
    land: Any = None,
    water: Any = None,
    threshold: float | None = None,
    invert: bool = False,
    barrier: Any = None,
    adjacency: int = 4,
    min_cells: int | None = None,
    min_length: float | None = None,
    max_length: float | None = None,
    measure: Literal["edge", "center"] = "edge",
    cell_size: float | tuple[float, float] | None = None,
    unit: Literal["cells"] | None = None,
    wrap: bool | None = None,
    cost: Any = None,
    moves: int | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Plan:
    """Find a map's islands and the shortest set of bridges that joins all that can be joined.

    Args:
        source: A path, a `Grid`, a 2-D array (NumPy, Dask, xarray, pandas) or a list of rows.
        route: Bridges along one row or column, at any angle, or by the cheapest path.
        land: The value or values that are land. By default: `True`, `#` beside `.`, or the
            one value other than 0.
        water: The value or values that are water; all others are land.
        threshold: Land is every value at or above this.
        invert: Swap land and water. Nodata stays water.
        barrier: Cells that no bridge crosses: values (`"nodata"` is one), a mask or its `Path`.
        adjacency: 4, or 8 if cells that touch at a corner are one island.
        min_cells: Islands of fewer cells become water.
        min_length: The shortest straight bridge allowed, in the plan's unit.
        max_length: The longest bridge allowed, in the plan's unit.
        measure: From edge to edge (a gap of one cell is 1), or centre to centre (it is 2).
        cell_size: A number or (height, width), for a source with no georeference.
        unit: `"cells"` ignores a georeference when measuring.
        wrap: Whether the first and last columns touch. By default, if the map spans 360 degrees.
        cost: For least cost, per unit of length: a map of the same shape, or `{class: cost}`.
        moves: For least cost, 4 or 8 (the default).
        workers: How many threads. By default, the usable cores.
        progress: Called with (done, total), for each pass in turn.

    Time is near linear in the cells. A large file is read by windows, and memory then grows with
    the islands (straight) or the shores (euclidean). Least cost holds the whole map, and raises
    `TooLargeError` if that will not fit.
    """
    one_of(route, "route", _REFUSED_OPTIONS)
    given = {"cost": cost, "moves": moves, "barrier": barrier, "min_length": min_length}
    for option in _REFUSED_OPTIONS[route]:
        if given[option] is not None:
            users = [name for name, refused in _REFUSED_OPTIONS.items() if option not in refused]
            raise InputError(
                f"{option} has no meaning on the {route} route, only on {' or '.join(users)}"
            )
    shortest = 0.0 if min_length is None else length_bound(min_length, "min_length")
    longest = math.inf if max_length is None else length_bound(max_length, "max_length")
    if shortest > longest:
        raise InputError(f"min_length ({min_length}) is above max_length ({max_length})")
    moves = 8 if moves is None else one_of(moves, "moves", (4, 8))
    crew = crew_for(workers, progress)
    scene = Scene(
        source, land=land, water=water, threshold=threshold, invert=invert, barrier=barrier,
        adjacency=adjacency, min_cells=min_cells, crew=crew,
    )  # fmt: skip
    ruler = ruler_for(scene.grid, measure, cell_size, unit, wrap)
    for name, bound in (("min_length", shortest), ("max_length", longest)):
        if cost is None and 0 < bound < (cell := min(ruler.height, ruler.width)) * (1 - 1e-9):
            warn(f"{name}={bound:g} is smaller than one cell, which is {cell:g} {ruler.unit}")
    shortest, longest = inclusive(shortest, longest)
    way: Route
    if route == "straight":
        spanning = Spanning(ruler, shortest, longest, forest_of)
        archipelago, links = scene.survey(ruler, spanning)
        way = StraightRoute(archipelago, Bridges(links or blank_links(0)), spanning)
    elif route == "euclidean":
        if ruler.circles_the_globe and not ruler.wrap:
            raise InputError("great circles cross a 360-degree map's edge; leave out wrap=False")
        way = EuclideanRoute(scene.survey(ruler)[0], longest, crew)
    else:
        way = _least_cost(scene, ruler, cost, moves, longest, crew)
    return Plan(way, route, Islands(way.archipelago, scene.grid.transform, scene.grid.crs))


def _least_cost(
    scene: Scene, ruler: Ruler, cost: Any, moves: int, longest: float, crew: Crew
) -> LeastCostRoute:
    rows, cols = ruler.shape
    if (needed := rows * cols * BYTES_A_CELL) > (limit := default_memory()):
        raise TooLargeError(
            f"least cost holds the whole map: {rows:,} x {cols:,} cells need about "
            f"{in_bytes(needed)} of memory, and the limit is {in_bytes(limit)}; "
            "crop or coarsen the map, or take the euclidean or straight route"
        )
    archipelago, _ = scene.survey(ruler)
    labels, grid, mask = (
        np.asarray(archipelago.labels()),
        in_memory(scene.grid),
        scene.reader.barrier,
    )
    terrain = scene.reader.rule.apply(grid.values, None if mask is None else np.asarray(mask[:]))
    costs = cost_surface(cost, grid, labels > 0, terrain.barrier, ruler.from_centers)
    return LeastCostRoute(archipelago, labels, costs, moves, longest, crew)


def find_islands(
    source: Any,
    *,
    land: Any = None,
    water: Any = None,
    threshold: float | None = None,
    invert: bool = False,
    barrier: Any = None,
    adjacency: int = 4,
    min_cells: int | None = None,
    cell_size: float | tuple[float, float] | None = None,
    unit: Literal["cells"] | None = None,
    wrap: bool | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Islands:
    """Number a map's islands, in one pass (two with `min_cells`). Options are as in `connect`.

    No label image is made until `labels()` is called.
    """
    scene = Scene(
        source, land=land, water=water, threshold=threshold, invert=invert, barrier=barrier,
        adjacency=adjacency, min_cells=min_cells, crew=crew_for(workers, progress),
    )  # fmt: skip
    archipelago, _ = scene.survey(ruler_for(scene.grid, "edge", cell_size, unit, wrap))
    return Islands(archipelago, scene.grid.transform, scene.grid.crs)
