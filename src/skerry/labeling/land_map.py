"""A map with its land options applied, ready to be labelled."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skerry.errors import naming, warn
from skerry.labeling.labeler import Collector
from skerry.labeling.labeling import Labeling, label_strips, with_border
from skerry.labeling.region_properties import area_of, areas
from skerry.labeling.runs import Neighbourhood
from skerry.labeling.strips import StripReader, Strips, thread_strips
from skerry.model.grid import Grid, in_memory, is_dask
from skerry.model.land import LandMasks, LandRule, confirm_guess
from skerry.model.metric import Metric, inclusive
from skerry.runtime.arrays import Array
from skerry.runtime.threads import WorkerPool, spans

if TYPE_CHECKING:
    from skerry.geometry.patches import PolygonPatches
    from skerry.labeling.given import GivenIslands

_CELLS_AT_A_TIME = 1 << 22


class LeastSize(NamedTuple):
    """What an island must have to stay one. The area is by its own metric."""

    cells: int
    area: float
    metric: Metric

    @property
    def drops_any(self) -> bool:
        return self.cells > 1 or self.area > 0

    def too_small(self, labeling: Labeling) -> Array:
        small: Array = labeling.cell_counts < self.cells
        if self.area:
            small |= areas(replace(labeling, metric=self.metric)) < inclusive(self.area, 0)[0]
        return small


@dataclass(frozen=True)
class LandMap:
    """Holds the caller's array, so nothing that is returned may keep a `LandMap`."""

    grid: Grid
    rule: LandRule
    barrier_mask: Any  # Slices by rows, or is `None`.
    metric: Metric
    diagonal: bool
    least_size: LeastSize
    pool: WorkerPool
    warning_if_empty: str = ""
    by_value: bool = False  # Whether each value of the land is one island.
    polygons: "PolygonPatches | None" = None  # If those are what `given` draws.
    border: int = 0
    given: "GivenIslands | None" = None  # In place of those that the rule finds.

    def label(self, collector: Collector | None = None) -> tuple[Labeling, Any]:
        """Number the islands. Return them, and what the collector found in the same pass.

        A collector needs islands that never touch, so it finds `None` where they are given.
        """
        neighbourhood = Neighbourhood(self.diagonal, self.metric.wrap)
        with naming(self.grid.provenance.name):
            if self.by_value or self.metric.stagger or self.given:
                labeling = self._label_in_memory(neighbourhood)
                findings = None
                labeling = replace(labeling, strips=self._add_border(labeling.strips))
            else:
                strips = self._strips()
                if self.least_size.drops_any:
                    everything, _ = label_strips(strips, self.metric, neighbourhood)
                    strips = everything.strips_without(self.least_size.too_small(everything))
                strips = self._add_border(strips)
                labeling, findings = label_strips(strips, self.metric, neighbourhood, collector)
        if self.warning_if_empty and not labeling.count:
            warn(self.warning_if_empty)
        return replace(labeling, border=self.border), findings

    def area_with_data(self) -> float | None:
        """Return the area of the cells that have data, or `None` if only the land has any."""
        height, width = self.metric.shape
        parts = []
        has_nodata = has_water = False
        for top, bottom in spans(height, max(1, _CELLS_AT_A_TIME // width)):
            block = self.grid.values[top:bottom]
            masks = self.rule.apply(block.compute() if is_dask(block) else block)
            has_data = np.ones_like(masks.land) if masks.nodata is None else ~masks.nodata
            has_nodata |= not has_data.all()
            has_water |= bool((has_data & ~masks.land).any())
            parts.append(area_of(has_data, self.metric, top))
        return None if has_nodata and not has_water else math.fsum(parts)

    def _add_border(self, strips: Strips) -> Strips:
        if not self.border:
            return strips
        return strips.changed(partial(with_border, self.metric.shape, self.border))

    def whole_masks(self, grid: Grid) -> LandMasks:
        """Apply the rule to all of the map at once. `grid` is `self.grid`, in memory."""
        mask = None if self.barrier_mask is None else np.asarray(self.barrier_mask[:])
        return self.rule.apply(grid.values, mask)

    def _label_in_memory(self, neighbourhood: Neighbourhood) -> Labeling:
        from skerry.labeling.given import (
            cut_by_barriers,
            islands_by_value,
            islands_of_staggered,
            label_given,
        )

        grid = in_memory(self.grid)
        masks = self.whole_masks(grid)
        if self.rule.nodata_is_barrier:
            masks = masks._replace(nodata=None)
        if self.given:
            barrier = None if masks.barrier is None else masks.barrier & (self.given.numbers == 0)
            masks = masks._replace(barrier=barrier)
            return label_given(self.given, masks, self.metric, neighbourhood, self.pool)
        if self.by_value and masks.barrier is not None and masks.barrier.any():
            whole = islands_by_value(grid.values, self.rule.apply(grid.values).land)
            islands = cut_by_barriers(whole, masks.barrier, neighbourhood, self.metric.stagger)
        elif self.by_value:
            islands = islands_by_value(grid.values, masks.land)
        else:
            confirm_guess(masks.values_seen)
            islands = islands_of_staggered(masks.land, neighbourhood, self.metric.stagger)
        labeling = label_given(islands, masks, self.metric, neighbourhood, self.pool)
        if self.least_size.drops_any:
            islands = islands.without(self.least_size.too_small(labeling))
            labeling = label_given(islands, masks, self.metric, neighbourhood, self.pool)
        return labeling

    def _strips(self) -> Strips:
        reader = StripReader(self.grid.values, self.barrier_mask, self.rule)
        if is_dask(reader.values) or is_dask(reader.barrier):
            from skerry.labeling.dask_strips import dask_strips

            return dask_strips(reader, self.pool)
        return thread_strips(reader, self.pool)
