"""`connect` and `find_islands`."""

from typing import Literal, Unpack

from skerry.bridges.api.islands import Islands
from skerry.bridges.api.plan import Plan
from skerry.bridges.read import LinkOptions, checked_extras, map_to_join, route_on
from skerry.runtime.threads import Progress
from skerry.sources.checks import worker_pool
from skerry.sources.land import LandKeywords, LandOptions, land_map_of


def connect(
    source: object,
    route: Literal["straight", "euclidean", "least-cost"] = "straight",
    *,
    min_length: float | str | None = None,
    max_length: float | str | None = None,
    measure: Literal["edge", "center", "centroid"] = "edge",
    cost: object = None,
    moves: int | None = None,
    loops: int | None = None,
    redundant: bool = False,
    border: int | None = None,
    resample: Literal["nearest", "mean", "max"] | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[LandKeywords],
) -> Plan:
    """Find a map's islands and the shortest set of bridges that joins all that can be joined.

    Args:
        source: A path, a `Grid`, a 2-D array (NumPy, Dask, xarray, pandas), a list of rows, or
            polygons (a file or a GeoDataFrame).
        route: Bridges along one row or column, at any angle, or by the cheapest path.
        land: The value or values that are land. By default: `True`, `#` beside `.`, or the
            one value other than 0.
        water: The value or values that are water; all others are land.
        threshold: Land is every value at or above this.
        invert: Swap land and water. Nodata stays water.
        barrier: Cells that no bridge crosses: values (`"nodata"` is one), a mask, lines or
            polygons, the `Path` of any of those, or a list of several.
        adjacency: 4, or 8 if cells that touch at a corner are one island. 6 is hexagons, with odd
            rows shifted right. A hexagonal or staggered Tiled map brings its own neighbours.
        min_cells: Islands of fewer cells become water.
        min_length: The shortest straight bridge allowed, in the plan's unit or as `"50m"`.
        max_length: Likewise the longest, on any route.
        measure: From edge to edge (a gap of one cell is 1), or centre to centre (it is 2).
            On the Euclidean route, also between the islands' centroids.
        cell_size: A length such as 30 or `"30m"`, or (height, width), if there is no georeference.
        unit: Lengths and areas are those on the ground. `"map"` takes those in the plane of the
            map's coordinates, and `"cells"` ignores a georeference.
        crs: The CRS of a source that names none, or a wrong one, such as `"EPSG:4326"`.
        wrap: Whether the first and last columns touch. By default, if the map spans 360 degrees.
        cost: For least cost, per unit of length: a map of the same shape, or `{class: cost}`.
        moves: For least cost, 4 or 8 (the default).
        loops: Up to so many more bridges, each in turn the one that most shortens the walk between
            its two islands.
        redundant: More bridges, so that losing any one parts nothing, where the map allows it.
        border: No bridge, however wide it is carved, enters so many outer rows and columns.
        unscale: Apply the scale and offset of the map's band, and of the cost raster's.
        layer: Which layer, sheet or variable of a file, as in `read`.
        level: Which level of an LDtk project, by name or number from 1.
        land_property: Land is the tiles whose Tiled tileset has this `"NAME"`, or `"NAME=VALUE"`.
        ids: `True` makes one island of each value but 0, even in pieces or touching another. For
            polygons, the field that names them, or `True` for one island a feature.
        min_area: Smaller islands become water. A number in map units, or text such as `"5ha"`.
        resolution: The size of the cells that polygons are drawn on, for a route over cells. By
            default, the cost raster's. Areas and Euclidean links come from the outlines.
        point_area: The field by whose km2 each point is a disc. By default, `REP_AREA`.
        encoding: Of a text file, or of a shapefile's fields. By default it is guessed.
        resample: How to bring a cost raster from another grid or CRS onto the map's.
        workers: How many threads. By default, the usable cores.
        progress: Called with (done, total), for each pass in turn.

    Time is near linear in the cells. A large file is read by windows, and memory then grows with
    the islands (straight, least cost) or the shores (euclidean). Least cost keeps a large map's
    tiles in a scratch file, and raises `TooLargeError` if the disk has no room.

    >>> skerry.connect(["#..#", "....", "#..."]).total
    3
    """
    land_options = LandOptions(**options)
    link_options = LinkOptions(route, min_length, max_length, measure, cost, moves, resample)
    extras = checked_extras(loops, redundant)
    pool = worker_pool(workers, progress)
    land_map, checked = map_to_join(source, land_options, link_options, pool, border)
    return Plan(land_map, route_on(land_map, route, checked), extras, checked.longest)


def find_islands(
    source: object,
    *,
    workers: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[LandKeywords],
) -> Islands:
    """Number a map's islands, in one pass (two with `min_cells`). Options are as in `connect`.

    No label image is made until `labels()` is called.

    >>> skerry.find_islands(["#.", ".#"], adjacency=8).count
    1
    """
    land_options = LandOptions(**options)
    labeling, _ = land_map_of(source, land_options, worker_pool(workers, progress)).label()
    return Islands(labeling)
