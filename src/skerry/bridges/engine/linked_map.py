"""A labelled map with any link set on it, and the water under its links."""

from dataclasses import dataclass

import numpy as np

from skerry.bridges.engine.tunnels import Tunnels
from skerry.graph.link_set import LinkSet, with_ids
from skerry.graph.paths import Paths
from skerry.labeling.labeling import LAND, Labeling
from skerry.model.tables import Records
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property


@dataclass(frozen=True, eq=False)
class LinkedMap:
    labeling: Labeling
    link_set: LinkSet
    costs: Array | None = None

    def table(self) -> Records:
        """Return the link set's table, with the user's ids if the islands have any."""
        table = self.link_set.table(self.labeling.strips.pool.workers)
        ids = self.labeling.ids
        return table if ids is None else with_ids(table, ids)

    @property
    def tunnels(self) -> Tunnels:
        return Tunnels(self.labeling, self.link_set.paths)

    def water_path(self, index: int) -> Array:
        """Return the water cells under a link, from its lower island on, as rows of (row, col)."""
        links = self.link_set.links
        if self.link_set.may_cross_land:
            offsets, cells = self._water_paths
            cells = cells[offsets[index] : offsets[index + 1]]
        else:
            cells = self.link_set.paths(slice(index, index + 1)).cells[1:-1]
        if links.a[index] > links.b[index]:
            cells = cells[::-1]
        return np.stack(np.divmod(cells, self.labeling.metric.shape[1]), axis=1)

    @cached_property
    def _water_paths(self) -> Paths:
        paths = self.link_set.paths()
        kinds = self.labeling.look_up(*np.divmod(paths.cells, self.labeling.metric.shape[1]))
        return paths.only(kinds != LAND)

    def nodata_crossed(self) -> tuple[int, int] | None:
        """Return the first cell of nodata under a link, if there is one."""
        if not self.labeling.has_nodata or not self.link_set.links.size:
            return None
        cells = np.sort(self.link_set.paths().cells)
        return self.labeling.first_nodata(*np.divmod(cells, self.labeling.metric.shape[1]))
