"""`Plan`: the bridges that `connect` chose."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from skerry.bridges.api.islands import Islands
from skerry.bridges.api.joined_map import JoinedMap
from skerry.bridges.engine.route import Route
from skerry.bridges.read import Extras, join_islands, pairs_within
from skerry.bridges.text import links_summary
from skerry.formatting import counted
from skerry.graph.link_set import ExtendedForest
from skerry.labeling.land_map import LandMap
from skerry.labeling.region_properties import areas, sizes
from skerry.model.tables import Records, records_of
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.sources.checks import checked_index

if TYPE_CHECKING:
    import networkx as nx


class Plan(JoinedMap):
    """A minimum spanning forest of bridges, with any extra ones, as `connect` returns it.

    Bridges may cross, and each pays for its own cells. Crossing does not join them.

    Attributes:
        islands: The map's `Islands`.
        unit: What lengths are in: "cells", "m", another CRS unit, "map units" or "cost".

    >>> plan = skerry.connect(["#..#.#"])
    >>> plan.bridges.length.tolist()
    [1, 2]
    >>> print(plan)
    3 islands, 2 bridges, total 3 cells, 1 network
    """

    def __init__(self, land_map: LandMap, route: Route, extras: Extras, longest: float) -> None:
        self._route = route
        self._map = join_islands(route, extras, longest)
        self._bridges = self._map.link_set
        self._longest = longest
        super().__init__(land_map, self._map.tunnels, self._bridges, self._map.costs)
        self.islands = Islands(route.labeling)
        self.unit = self._bridges.unit

    @property
    def total(self) -> int | float:
        """The length of all bridges: an `int` when counted in whole cells, else a `float`."""
        return self._bridges.total

    @property
    def network_count(self) -> int:
        """How many separate networks remain; 0 with no island."""
        return self._bridges.network_count

    @property
    def connected(self) -> bool:
        """Whether all islands are joined; true also with no island, or one."""
        return self.network_count <= 1

    @cached_property
    def island_networks(self) -> Array:
        """Each island's network, from 1 in order of first island. Index 0 is island 1."""
        return self._bridges.networks + 1

    @cached_property
    def bridges(self) -> Records:
        """The bridges as a record array, shortest first.

        The columns are `island_a` < `island_b`, `length`, `start_row`, `start_col` (a cell of
        a), `end_row` and `end_col` (of b). A georeference adds those cells' centres, `start_x`,
        `start_y`, `end_x` and `end_y`. Least cost adds `distance`, the length on the ground.
        `ids=` adds `id_a` and `id_b`. `loops=` or `redundant=` adds `extra`, true for their
        bridges.
        """
        return self._map.table()

    def links(self, max_length: float | str | None = None) -> Records:
        """Return the exact shortest bridge of every pair of islands within a length.

        The columns are those of `bridges`. The plan's `min_length` holds, but not its
        `max_length`. With no bound, the result can grow as the square of the islands.

        By the edge measure, a least-cost link crosses a third island for free here. For a
        connectivity index, use `link_patches`, where it pays.
        """
        return replace(self._map, link_set=pairs_within(self._route, max_length)).table()

    def path(self, i: int) -> Array:
        """Return the water cells under bridge `i`, from start to end, as rows of (row, col)."""
        return self._map.water_path(checked_index(i, self._bridges.links.size, "bridge", "plan"))

    def to_networkx(self) -> "nx.Graph":
        """Return the bridges as a graph of island numbers.

        Nodes have `area`, `cell_count` and `network`. Edges have the other columns of `bridges`,
        and `weight`, which is the length.
        """
        from skerry.io.vector.graph import as_networkx

        islands = sizes(self._map.labeling) | {"network": self.island_networks}
        if self._map.labeling.ids is None:
            del islands["id"]
        return as_networkx(records_of(islands), self.bridges, self.unit)

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the bridges (`.csv`, `.geojson`, `.gpkg`), a `.png`, an `.svg` or the labels.

        Labels go to `.tif` or `.npy`. A failure leaves no part of a file, and an older one whole.
        """
        from skerry.bridges.write.map_files import save_linked_map

        save_linked_map(self._map, os.fspath(path), overwrite)

    def save_conefor(self, prefix: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write `PREFIX_nodes.txt` and `PREFIX_distances.txt`, with all pairs in `max_length`."""
        from skerry.bridges.write.conefor import save_conefor
        from skerry.results.formats import refuse_straight_links

        if not self._route.finds_every_pair:
            refuse_straight_links()
        labeling = self._map.labeling
        pairs = self._route.all_links(self._longest).table()
        save_conefor(os.fspath(prefix), labeling.ids, areas(labeling), pairs, overwrite)

    def _facts(self) -> dict[str, Any]:
        return {
            "total": self.total,
            "unit": self.unit,
            "connected": self.connected,
            "network_count": self.network_count,
            "island_count": self.islands.count,
            "bridges": self._map.table(),
        }

    def __str__(self) -> str:
        lines = [links_summary(self._bridges)]
        if isinstance(self._bridges, ExtendedForest) and self._bridges.unspared:
            unspared = counted(self._bridges.unspared, "bridge")
            lines.append(f"The map allows no spare for {unspared}.")
        if not self.connected:
            lines.append("The islands cannot all be joined.")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Plan: {links_summary(self._bridges)}>"
