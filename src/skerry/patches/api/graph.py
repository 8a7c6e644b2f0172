"""`PatchGraph`."""

import os
from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, Literal, cast

from skerry.bridges.api.islands import Islands
from skerry.errors import InputError
from skerry.io.targets import RASTERS
from skerry.io.vector.graph import as_networkx
from skerry.model.tables import Records, records_of
from skerry.model.units import length_on
from skerry.options import Option
from skerry.patches.api.connectivity import Connectivity
from skerry.patches.api.graph_result import GraphResult
from skerry.patches.api.protconn import ProtConn, protconn_rows
from skerry.patches.api.scenario import Scenario
from skerry.patches.data import Betweenness, PatchData, Restoration
from skerry.patches.engine.betweenness import betweenness_of
from skerry.patches.engine.indices import (
    Dispersal,
    Effort,
    Index,
    as_percent,
    patch_importance,
)
from skerry.patches.engine.removal import LINKS, PATCHES
from skerry.patches.engine.restoration import restoration_gains
from skerry.patches.read.questions import checked_area, choice_of, dispersal_of, in_landscape
from skerry.patches.read.tables import data_from_tables
from skerry.patches.text import graph_summary
from skerry.patches.write.conefor_files import save_for_conefor
from skerry.patches.write.graph_files import write_corridors
from skerry.patches.write.restoration_files import save_candidates
from skerry.results.files import saving
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.runtime.threads import Progress
from skerry.sources.checks import (
    checked_index,
    length_bound,
    worker_pool,
)
from skerry.sources.file import is_file, with_options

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
        force: Run although the forecast is over an hour.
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
        force: bool = False,
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        if is_file(weights):
            weights = with_options(weights, encoding=encoding)
        if is_file(links):
            links = with_options(links, encoding=encoding)
        effort = Effort(worker_pool(workers, progress), bool(force))
        self._data = data_from_tables(weights, links, probabilities, candidates, effort)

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
                By default, the region's area, or that of a raster's cells with data.
            min_probability: Leave out the pairs whose factor beside the weights is less than this.
                The time then grows only in proportion to the patches.
        """
        dispersal = dispersal_of(self._data, name, distance, probability, min_probability)
        evaluation = in_landscape(self._data, self._data.evaluation(dispersal), landscape_area)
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
        dispersal = dispersal_of(self._data, name, distance, probability, min_probability)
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
        """Return, for each row of `links`, the percentage of the numerator lost without it.

        IIC uses every link within its distance. To have a row for each, give `max_length`.
        """
        dispersal = dispersal_of(self._data, name, distance, probability, min_probability)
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
        listed = [dispersal_of(data, name, x, probability, min_probability) for x in given]
        evaluations = []
        for dispersal in dict.fromkeys(listed):
            patches = patch_importance(data.weights, data.sums(dispersal, PATCHES))
            losses = _link_importance(data, dispersal) if links else None
            evaluation = data.evaluation(dispersal)._replace(patches=patches, links=losses)
            evaluations.append(in_landscape(data, evaluation, landscape_area))
        data.remember(*evaluations)
        return Connectivity(data, [dispersal.distance for dispersal in listed])

    def betweenness(
        self,
        distance: float | str | None = None,
        probability: float | str = 0.5,
        min_probability: float | str | None = None,
    ) -> Array:
        """Return how much of PC's flow passes through each patch, after Bodin and Saura (2010).

        That is the sum of `w_i * w_j * p_ij` over the pairs of other patches whose shortest path
        passes through it. A pair with several such paths is shared equally among them.

        >>> graph = skerry.PatchGraph([3, 1, 4], [(1, 2, 500), (2, 3, 500)])
        >>> graph.betweenness(distance=1000).tolist()
        [0.0, 6.0, 0.0]
        """
        data = self._data
        dispersal = dispersal_of(data, "PC", distance, probability, min_probability)
        values = betweenness_of(data.weights, data.links, dispersal, data.effort)
        data.betweenness = Betweenness(dispersal, values.copy())
        return values

    def restoration(
        self,
        name: Literal["PC", "IIC"],
        distance: float | str | None = None,
        probability: float | str = 0.5,
        *,
        count: int | None = None,
        costs: object = None,
        budget: float | None = None,
    ) -> Records:
        """Return what each candidate would add, as a percentage of the index's numerator.

        `patch` is the candidate's id, and `gain` what it adds alone. Adding the best each time
        takes the first `count` of them, or all, in the order of `rank`, which is 0 for the rest.
        `cumulative` is the gain by then. That order is greedy, and not proven the best set.

        Args:
            costs: A number for each candidate, a dict or a table by id, or a field. The best is
                then that with the most gain for its cost. They add `cost` and `cumulative_cost`.
            budget: The most to spend. A candidate that no longer fits in it is passed over.

        The memory is 8 bytes for each pair of patches.

        >>> graph = skerry.PatchGraph([3, 4, 1], [(1, 3, 0), (3, 2, 0)], candidates=[3])
        >>> graph.restoration("PC", distance=1000).tolist()
        [(3, 156.0, 1, 156.0)]
        """
        data = self._data
        dispersal = dispersal_of(data, name, distance, probability, None)
        columns = {"patch": data.candidate_table()["patch"]}
        assert data.candidates is not None
        choice = choice_of(data.candidates, count, costs, budget)
        if not data.weights.any():
            raise InputError("there is no habitat yet, so a gain is no percentage of anything")
        weights, links = data.with_candidates(dispersal)
        gains = restoration_gains(weights, links, len(data.weights), dispersal, choice, data.effort)
        columns["gain"] = 100 * gains.alone / gains.numerator
        columns["rank"] = gains.ranks
        columns["cumulative"] = 100 * gains.cumulative / gains.numerator
        if costs is not None:
            columns |= {"cost": choice.costs, "cumulative_cost": gains.spent}
        table = records_of(columns)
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

        Patches are matched by their overlap, so two rasters must have one grid. Those of tables are
        matched by id.
        """
        if not isinstance(after, PatchGraph):
            raise InputError(f"compare takes another PatchGraph, not {after!r:.60}")
        ours = self._data
        theirs = after._data  # noqa: SLF001
        if ours.unit != theirs.unit or ours.has_probabilities != theirs.has_probabilities:
            raise InputError("the two graphs' links are in different units; make both by one route")
        return Scenario(
            ours, theirs, dispersal_of(ours, name, distance, probability, min_probability)
        )

    def protconn(
        self,
        distance: float | str | None = None,
        probability: float | str = 0.5,
        landscape_area: float | str | None = None,
    ) -> ProtConn | list[ProtConn]:
        """Return how much of a region is protected, and how much protected and connected.

        The patches are protected areas. The region is that of `link_patches(region=...)`, or has
        the `landscape_area`. With `region_by`, this returns a list with one for each region.
        """
        data = self._data
        if data.on_map and not data.on_map.weights_are_areas:
            raise InputError(
                f"ProtConn is a share of the area, so it cannot go with {Option('weights')}"
            )
        if landscape_area is None and data.regions is None:
            raise InputError(
                f"ProtConn needs {Option('region')}, or the region's {Option('landscape_area')}"
            )
        dispersal = dispersal_of(data, "PC", distance, probability, None)
        area = checked_area(data, landscape_area)
        rows = protconn_rows(data, dispersal, area and data.landscape_area(area))
        data.protconn = [*(x for x in data.protconn if x.distance != dispersal.distance), *rows]
        return rows if data.regions and data.regions.names else rows[0]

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
        """Write the weights to `PREFIX_nodes.txt`, and the links to `PREFIX_distances.txt`.

        In place of the needed links it writes every pair's, for up to 1,000 patches.
        """
        save_for_conefor(self._data, os.fspath(prefix), overwrite)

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
