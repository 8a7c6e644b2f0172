"""`link_patches`."""

from typing import Literal, Unpack

from skerry.bridges.read import LinkOptions
from skerry.patches.api.graph import PatchGraph
from skerry.patches.engine.indices import Effort
from skerry.patches.read.maps import PatchOptions, data_from_map
from skerry.runtime.threads import Progress
from skerry.sources.checks import worker_pool
from skerry.sources.land import LandKeywords, LandOptions


def link_patches(
    source: object,
    route: Literal["straight", "euclidean", "least-cost"] = "euclidean",
    *,
    links: Literal["needed", "all", "planar"] | None = None,
    weights: object = None,
    candidates: object = None,
    region: object = None,
    region_by: str | None = None,
    min_length: float | str | None = None,
    max_length: float | str | None = None,
    measure: Literal["edge", "center", "centroid"] = "edge",
    cost: object = None,
    moves: int | None = None,
    resample: Literal["nearest", "mean", "max"] | None = None,
    force: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[LandKeywords],
) -> PatchGraph:
    """Find a map's patches, and the links between them.

    Args:
        links: `"all"` pairs within `max_length`, which is the default if there is one. Otherwise
            it is the `"needed"` ones, which give the same indices: it leaves out a link if two
            other patches each give a way that is no longer. `"planar"` is only the pairs whose
            nearest-patch regions share a cell side, and the minimum spanning forest.
        weights: In place of the areas: a quality raster, by which each cell's area is multiplied,
            or a field of the polygons.
        candidates: Sites that are no patches yet, for `restoration`: polygons, a raster of their
            ids, or a mask whose connected pieces they are. Only their new land counts.
        region: Polygons or a mask. Patches are cut at its outline, and the pieces outside weigh 0.
            Its area is the landscape's.
        region_by: A field of the region. `protconn` then reports on each of its values.
        force: Run although the forecast is over an hour, here and in the graph's methods.

    The other options are as in `connect`. Each link has its pair's exact length. A least-cost
    link pays for any third patch that it crosses, at that patch's own cost.

    >>> skerry.link_patches(["#..#.#"], max_length=2)
    <PatchGraph: 3 patches, 2 links, 1 network>
    """
    land_options = LandOptions(**options)
    link_options = LinkOptions(route, min_length, max_length, measure, cost, moves, resample)
    patch_options = PatchOptions(links, weights, candidates, region, region_by)
    effort = Effort(worker_pool(workers, progress), bool(force))
    data = data_from_map(source, land_options, link_options, patch_options, effort)
    graph = PatchGraph.__new__(PatchGraph)  # Its `__init__` is for tables.
    graph._data = data  # noqa: SLF001
    return graph
