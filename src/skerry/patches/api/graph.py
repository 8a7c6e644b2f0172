"""`link_patches` and `PatchGraph`."""

import math
import os
from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, Literal, Unpack, cast

import numpy as np

from skerry.bridges.api.islands import Islands
from skerry.bridges.read import LinkOptions
from skerry.bridges.write.conefor import save_conefor
from skerry.errors import InputError, warn
from skerry.io.targets import RASTERS
from skerry.io.vector.graph import as_networkx
from skerry.model.tables import Records, records_of
from skerry.model.units import in_map_units, length_on, parse_area, square_unit
from skerry.options import Option
from skerry.patches.api.connectivity import Connectivity
from skerry.patches.api.graph_result import GraphResult
from skerry.patches.api.scenario import ProtConn, Scenario
from skerry.patches.data import Evaluation, PatchData, Restoration
from skerry.patches.engine.indices import INDICES, Dispersal, Index, as_percent, patch_importance
from skerry.patches.engine.removal import LINKS, NOTHING, PATCHES
from skerry.patches.engine.restoration import restoration_gains
from skerry.patches.read.maps import PatchOptions, data_from_map
from skerry.patches.read.tables import data_from_tables
from skerry.patches.text import graph_summary
from skerry.patches.write.graph_files import write_corridors
from skerry.patches.write.restoration_files import save_candidates
from skerry.results.files import saving
from skerry.results.formats import refuse_straight_links
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.runtime.threads import Progress
from skerry.sources.checks import (
    as_float,
    checked_index,
    length_bound,
    one_of,
    positive_number,
    share_of,
    whole_number,
    worker_pool,
)
from skerry.sources.file import is_file, with_options
from skerry.sources.land import LandKeywords, LandOptions

if TYPE_CHECKING:
    import networkx as nx


class PatchGraph(GraphResult):
    """Habitat patches with the links between them. `link_patches` makes one from a map.

    Args:
        weights: A number for each patch, from patch 1; or a dict by id; or Conefor's node file.
        links: Rows of (a, b, length), a square matrix of lengths, or a file of either.
        probabilities: Whether the links have probabilities in place of lengths. By default, if
            their column is headed `probability`. An index then needs no `distance`.
        candidates: The ids of patches that do not exist yet, which only `restoration` looks at. By
            default, the rows of a node file whose third column is 0.
        encoding: Of the files. By default it is guessed.
        workers: How many threads. By default, the usable cores.
        progress: Called with (done, total), for each pass in turn.

    An index takes one search from each patch, so its time is patches times links, and its memory
    patches plus links. With an active Dask client, the searches run on its cluster.

    Files, pictures, `str()` and `to_dict()` show the index last computed, with the importance
    that was computed for the same arguments. `evaluate` returns both as a result of their own.

    >>> graph = skerry.PatchGraph([10, 20], [(1, 2, 1000)])
    >>> graph.index("PC", distance=1000).numerator
    700.0
    """

    def __init__(
        self,
        weights: object,
        links: object,
        *,
        probabilities: bool | None = None,
        candidates: object = None,
        encoding: str | None = None,
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        if is_file(weights):
            weights = with_options(weights, encoding=encoding)
        if is_file(links):
            links = with_options(links, encoding=encoding)
        pool = worker_pool(workers, progress)
        self._data = data_from_tables(weights, links, probabilities, candidates, pool)

    @cached_property
    def islands(self) -> Islands | None:
        """The patches as `Islands`, or `None` for a graph from tables."""
        return self._data.on_map and Islands(self._data.on_map.linked.labeling)

    @cached_property
    def weights(self) -> Array:
        """Each patch's weight: by default its area. Index 0 is patch 1, as in every array here."""
        return self._data.weights.copy()

    @property
    def candidate_count(self) -> int:
        """How many candidates there are. They are in none of the graph's other arrays."""
        return len(self._data.candidates.ids) if self._data.candidates else 0

    @cached_property
    def links(self) -> Records:
        """The links, with the columns of `Plan.bridges`. From tables, only the first three."""
        return self._data.link_table()

    @cached_property
    def nearest(self) -> Array:
        """Each patch's distance to its nearest neighbour, even past `max_length`, or `inf`."""
        return self._data.nearest.copy()

    def path(self, i: int) -> Array:
        """Return the water cells under link `i`, from start to end, as rows of (row, col)."""
        linked = self._data.map_for("path").linked
        return linked.water_path(checked_index(i, self._data.links.size, "link", "graph"))

    def index(
        self,
        name: Literal["PC", "IIC"],
        distance: float | str | None = None,
        probability: float | str = 0.5,
        landscape_area: float | str | None = None,
        min_probability: float | str | None = None,
    ) -> Index:
        """Return the probability of connectivity, or the integral index of connectivity.

        Args:
            name: In `"PC"`, patches i and j count `w_i * w_j * probability ** (d / distance)`,
                where d is the shortest total length over links. In `"IIC"`, they count
                `w_i * w_j / (1 + n)`, where n is the fewest links of length at most `distance`.
            distance: In the unit of the links' lengths. On a map with a CRS, also text such as
                `"10km"`, which for least cost is that far at a cost of 1.
            probability: For PC, the chance of going that far.
            landscape_area: In the unit of the weights, or on a map with a CRS such as `"500ha"`.
                By default, the area of the whole map.
            min_probability: Leave out the pairs whose factor beside the weights is less than this.
                The time then grows only in proportion to the patches.
        """
        dispersal = _dispersal(self._data, name, distance, probability, min_probability)
        evaluation = _in_landscape(self._data, self._data.evaluation(dispersal), landscape_area)
        self._data.remember(evaluation)
        return evaluation.result

    def importance(
        self,
        name: Literal["PC", "IIC"],
        distance: float | str | None = None,
        probability: float | str = 0.5,
        min_probability: float | str | None = None,
    ) -> Records:
        """Return, for each patch, the percentage of the index's numerator that is lost without it.

        The column `total` is the sum of `intra` (the patch paired with itself), `flux` (the other
        pairs that end at it) and `connector` (its worth as a stepping stone).
        """
        dispersal = _dispersal(self._data, name, distance, probability, min_probability)
        table = patch_importance(self._data.weights, self._data.sums(dispersal, PATCHES))
        self._data.remember(self._data.evaluation(dispersal)._replace(patches=table.copy()))
        return table

    def link_importance(
        self,
        name: Literal["PC", "IIC"],
        distance: float | str | None = None,
        probability: float | str = 0.5,
        min_probability: float | str | None = None,
    ) -> Array:
        """Return, for each row of `links`, the percentage of the numerator lost without it."""
        dispersal = _dispersal(self._data, name, distance, probability, min_probability)
        losses = _link_importance(self._data, dispersal)
        self._data.remember(self._data.evaluation(dispersal)._replace(links=losses.copy()))
        return losses

    def evaluate(
        self,
        name: Literal["PC", "IIC"],
        distances: Iterable[float | str | None] | float | str | None = None,
        probability: float | str = 0.5,
        landscape_area: float | str | None = None,
        min_probability: float | str | None = None,
        *,
        links: bool = False,
    ) -> Connectivity:
        """Return an index and the patches' importance, at one distance or at each of several.

        With several distances, files have columns such as `PC_1500_total` for each. `links` adds
        the links' importance.
        """
        data = self._data
        is_one = distances is None or isinstance(distances, str | Real)
        given = [distances] if is_one else list(cast(Iterable[float | str | None], distances))
        if not given:
            raise InputError("evaluate needs at least one distance")
        listed = [_dispersal(data, name, x, probability, min_probability) for x in given]
        evaluations = []
        for dispersal in dict.fromkeys(listed):
            patches = patch_importance(data.weights, data.sums(dispersal, PATCHES))
            losses = _link_importance(data, dispersal) if links else None
            evaluation = data.evaluation(dispersal)._replace(patches=patches, links=losses)
            evaluations.append(_in_landscape(data, evaluation, landscape_area))
        data.remember(*evaluations)
        return Connectivity(data, [dispersal.distance for dispersal in listed])

    def restoration(
        self,
        name: Literal["PC", "IIC"],
        distance: float | str | None = None,
        probability: float | str = 0.5,
        *,
        count: int | None = None,
    ) -> Records:
        """Return what each candidate would add, as a percentage of the index's numerator.

        `patch` is the candidate's id, and `gain` what it adds alone. Adding the best each time
        takes the first `count` of them, or all, in the order of `rank`, which is 0 for the rest.
        `cumulative` is the gain by then. That order is greedy, and not proven the best set.

        The memory is 8 bytes for each pair of patches.

        >>> graph = skerry.PatchGraph([3, 4, 1], [(1, 3, 0), (3, 2, 0)], candidates=[3])
        >>> graph.restoration("PC", distance=1000).tolist()
        [(3, 156.0, 1, 156.0)]
        """
        data = self._data
        dispersal = _dispersal(data, name, distance, probability, None)
        ids = data.candidate_table()["patch"]
        count = len(ids) if count is None else min(whole_number(count, "count", 0), len(ids))
        data.check_links_reach(dispersal)
        weights, links = data.with_candidates()
        gains = restoration_gains(weights, links, len(data.weights), dispersal, count, data.pool)
        if not gains.numerator:
            raise InputError("there is no habitat yet, so a gain is no percentage of anything")
        table = records_of(
            {
                "patch": ids,
                "gain": 100 * gains.alone / gains.numerator,
                "rank": gains.ranks,
                "cumulative": 100 * gains.cumulative / gains.numerator,
            }
        )
        data.restoration = Restoration(dispersal, table.copy())
        return table

    def compare(
        self,
        after: "PatchGraph",
        name: Literal["PC", "IIC"],
        distance: float | str | None = None,
        probability: float | str = 0.5,
        min_probability: float | str | None = None,
    ) -> Scenario:
        """Return how the graph of a changed map differs from this one.

        Patches are matched by their overlap, so the maps must have one grid. Those of tables are
        matched by id.
        """
        if not isinstance(after, PatchGraph):
            raise InputError(f"compare takes another PatchGraph, not {after!r:.60}")
        ours = self._data
        theirs = after._data  # noqa: SLF001
        if ours.unit != theirs.unit or ours.has_probabilities != theirs.has_probabilities:
            raise InputError("the two graphs' links are in different units; make both by one route")
        return Scenario(
            ours, theirs, _dispersal(ours, name, distance, probability, min_probability)
        )

    def protconn(
        self,
        distance: float | str | None = None,
        probability: float | str = 0.5,
        landscape_area: float | str | None = None,
    ) -> ProtConn:
        """Return the percentage of a region that the patches cover, and that PC's equivalent area
        is.

        The patches are protected areas. The region is that of `link_patches(region=...)`, or has
        the `landscape_area`.
        """
        data = self._data
        if data.on_map and not data.on_map.weights_are_areas:
            raise InputError(
                f"ProtConn is a share of the area, so it cannot go with {Option('weights')}"
            )
        if landscape_area is None and data.region is None:
            raise InputError(
                f"ProtConn needs {Option('region')}, or the region's {Option('landscape_area')}"
            )
        dispersal = _dispersal(data, "PC", distance, probability, None)
        area = data.landscape_area(_checked_area(data, landscape_area))
        assert area is not None
        equivalent_area = math.sqrt(data.sums(dispersal, NOTHING).numerator)
        found = ProtConn(
            100 * math.fsum(data.weights) / area, 100 * equivalent_area / area, dispersal.distance
        )
        data.protconn = [*(x for x in data.protconn if x.distance != found.distance), found]
        return found

    def corridors(self, slack: float | str) -> Array:
        """Return a map of the least extra cost of a link that must pass through each cell.

        It is 0 on the links and their patches, and NaN where the extra cost is over `slack`. It
        needs the least-cost route.
        """
        on_map = self._data.map_for("corridors")
        most = length_bound(length_on(self._data.metric, slack, "slack"), "slack")
        return on_map.route.corridors(on_map.linked.link_set, most)

    def to_networkx(self) -> "nx.Graph":
        """Return a graph of patch numbers, with the columns that `save` writes as attributes."""
        return as_networkx(self._data.patch_table(), self._data.full_link_table(), self._data.unit)

    def save_candidates(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the candidates with the restoration last computed.

        That is a `.csv`, their outlines as `.gpkg`, or as `.png` or `.svg` their map and the curve
        of the gain.
        """
        save_candidates(self._data, os.fspath(path), overwrite)

    def save_conefor(self, prefix: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the weights to `PREFIX_nodes.txt`, and the links to `PREFIX_distances.txt`."""
        data = self._data
        if data.on_map and not data.on_map.route.finds_every_pair:
            refuse_straight_links()
        if data.candidates is None:
            save_conefor(os.fspath(prefix), data.ids, data.weights, data.link_table(), overwrite)
            return
        weights, links = data.with_candidates()
        # A map's candidates have ids of their own, which its patches may have too.
        ids = None if data.on_map or data.ids is None else np.append(data.ids, data.candidates.ids)
        table = data.table_of(links)
        save_conefor(os.fspath(prefix), ids, weights, table, overwrite, len(data.weights))

    def save_corridors(
        self, path: str | os.PathLike[str], slack: float | str, overwrite: bool = False
    ) -> None:
        """Write `corridors(slack)` as a `.tif` on the map's own grid, or as `.npy`."""
        with saving(path, RASTERS, overwrite) as (draft, _):
            write_corridors(draft, self._data, self.corridors(slack))

    def __repr__(self) -> str:
        return f"<PatchGraph: {graph_summary(self._data)}>"


def _link_importance(data: PatchData, dispersal: Dispersal) -> Array:
    sums = data.sums(dispersal, LINKS)
    return as_percent(sums.losses, sums)


def _checked_area(data: PatchData, given: object) -> float | None:
    """Return a landscape's area in the weights' unit. It may be text such as `"5ha"`."""
    if isinstance(given, str):
        given, has_unit = parse_area(given, "landscape_area")
        if has_unit:
            metric = data.map_for("an area with a unit").linked.labeling.metric
            given = in_map_units(given, metric, "landscape_area")
    return None if given is None else positive_number(given, "landscape_area")


def _in_landscape(data: PatchData, evaluation: Evaluation, given: object) -> Evaluation:
    """Return an evaluation whose index has its value, relative to the landscape's area."""
    area = data.landscape_area(_checked_area(data, given))
    value = evaluation.result.numerator / area / area if area else None
    if value == math.inf:
        raise InputError(f"a landscape's area of {area:g} is too small for these weights")
    unit = None
    if data.on_map and (given is None or data.on_map.weights_are_areas):
        unit = square_unit(data.on_map.linked.labeling.metric)
    index = evaluation.result._replace(value=value)
    return evaluation._replace(result=index, area=area, area_unit=unit)


def _dispersal(
    data: PatchData, name: object, distance: object, probability: object, min_probability: object
) -> Dispersal:
    index = one_of(name.upper() if isinstance(name, str) else name, "the index", INDICES)
    chance = as_float(share_of(probability, "probability"))
    if not 0 < chance < 1:
        raise InputError(f"probability must be above 0 and below 1, not {probability!r:.60}")
    least = as_float(share_of(0 if min_probability is None else min_probability, "min_probability"))
    if least > 1:
        raise InputError(f"min_probability must be at most 1, not {min_probability!r}")
    if data.has_probabilities:
        if distance is not None:
            warn("the links have probabilities, so distance was not used")
        # These make PC multiply the probabilities, and IIC use the links of at least `probability`.
        return Dispersal(index, -math.log(chance), chance, least)
    distance = length_on(data.metric, distance, "distance")
    distance = (positive_number if index == "PC" else length_bound)(distance, "distance")
    return Dispersal(index, distance, chance, least)


def link_patches(
    source: object,
    route: Literal["straight", "euclidean", "least-cost"] = "euclidean",
    *,
    links: Literal["all", "planar"] = "all",
    weights: object = None,
    candidates: object = None,
    region: object = None,
    min_length: float | str | None = None,
    max_length: float | str | None = None,
    measure: Literal["edge", "center"] = "edge",
    cost: object = None,
    moves: int | None = None,
    resample: Literal["nearest", "mean", "max"] | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[LandKeywords],
) -> PatchGraph:
    """Find a map's patches, and every link between them within an animal's reach.

    Args:
        links: `"all"` pairs within `max_length`, or the `"planar"` ones: those whose nearest-patch
            regions share a cell side, and those of the minimum spanning forest.
        weights: In place of the areas: a quality raster, which is summed over each patch, or a
            field of the polygons.
        candidates: Sites that are no patches yet, for `restoration`: polygons, a raster of their
            ids, or a mask whose connected pieces they are.
        region: Polygons or a mask. Patches are cut at its outline, and the pieces outside weigh 0.
            Its area is the landscape's.

    The other options are as in `connect`. Each link has its pair's exact length. A least-cost
    link pays for any third patch that it crosses, at that patch's own cost.

    >>> skerry.link_patches(["#..#.#"], max_length=2)
    <PatchGraph: 3 patches, 2 links, 1 network>
    """
    land_options = LandOptions(**options)
    link_options = LinkOptions(route, min_length, max_length, measure, cost, moves, resample)
    pool = worker_pool(workers, progress)
    data = data_from_map(
        source, land_options, link_options, PatchOptions(links, weights, candidates, region), pool
    )
    graph = PatchGraph.__new__(PatchGraph)  # Its `__init__` is for tables.
    graph._data = data  # noqa: SLF001
    return graph
