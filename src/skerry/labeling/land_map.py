"""A map with its land options applied, ready to be labelled."""

from dataclasses import dataclass
from typing import Any

from skerry.errors import naming, warn
from skerry.labeling.labeler import Collector
from skerry.labeling.labeling import Labeling, label_strips
from skerry.labeling.runs import Connectivity
from skerry.labeling.strips import StripReader, Strips, thread_strips
from skerry.model.grid import Grid, is_dask
from skerry.model.land import LandRule
from skerry.model.metric import Metric
from skerry.runtime.threads import WorkerPool


@dataclass(frozen=True)
class LandMap:
    """Holds the caller's array, so nothing that is returned may keep a `LandMap`."""

    grid: Grid
    rule: LandRule
    barrier_mask: Any  # Slices by rows, or is `None`.
    metric: Metric
    diagonal: bool
    min_cells: int
    pool: WorkerPool
    warning_if_empty: str = ""

    def label(self, collector: Collector | None = None) -> tuple[Labeling, Any]:
        """Number the islands. Return them, and what the collector found in the same pass."""
        strips, connectivity = self._strips(), Connectivity(self.diagonal, self.metric.wrap)
        with naming(self.grid.provenance.name):
            if self.min_cells > 1:
                everything, _ = label_strips(strips, self.metric, connectivity)
                strips = everything.strips_without(everything.cell_counts < self.min_cells)
            labeling, findings = label_strips(strips, self.metric, connectivity, collector)
        if self.warning_if_empty and not labeling.count:
            warn(self.warning_if_empty)
        return labeling, findings

    def _strips(self) -> Strips:
        reader = StripReader(self.grid.values, self.barrier_mask, self.rule)
        if is_dask(reader.values) or is_dask(reader.barrier):
            from skerry.labeling.dask_strips import dask_strips

            return dask_strips(reader, self.pool)
        return thread_strips(reader, self.pool)
