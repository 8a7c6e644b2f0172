"""A labelled map's costs, a few rows at a time, so that they need not fit in memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from skerry.labeling.labeling import Labeling
from skerry.labeling.land_map import LandMap
from skerry.labeling.runs import Runs, Strip, find_runs, pack, paint, unpack
from skerry.model.costs import CostRule, UnpricedError, cost_rule
from skerry.model.grid import is_dask
from skerry.runtime.arrays import Array
from skerry.runtime.threads import spans

_CELLS_AT_A_TIME = 1 << 17


class Rows(NamedTuple):
    top: int
    land: Array
    barrier: Array | None
    block: Array | None  # Of the rule's raster.
    runs: Runs | None

    def labels(self) -> Array:
        assert self.runs is not None
        return paint(self.runs, self.runs.labels, self.land.shape[1])


@dataclass(frozen=True)
class CostRows:
    labeling: Labeling
    rule: CostRule

    def pieces(self, with_labels: bool) -> Iterator[Rows]:
        labeling = self.labeling
        raster = self.rule.raster
        task = _Reader(labeling.connectivity if with_labels else None)
        for strip, runs in labeling.strips.map(task, labeling.piece_islands):
            block: Any = raster and raster.values[strip.top : strip.top + len(strip.land)]
            if block is not None and is_dask(block):
                block = block.compute()
            for first, stop in spans(len(strip.land), max(1, _CELLS_AT_A_TIME // strip.width)):
                yield Rows(
                    strip.top + first,
                    unpack(strip.land[first:stop], strip.width),
                    unpack(strip.barrier[first:stop], strip.width) if len(strip.barrier) else None,
                    None if block is None else block[first:stop],
                    runs and runs._replace(row_starts=runs.row_starts[first : stop + 1]),
                )

    def costs(self, rows: Rows, land_is_free: bool) -> Array:
        costs = self.rule.apply(rows.block, rows.top, rows.land, rows.barrier)
        if land_is_free:
            np.copyto(costs, 0, where=rows.land)
        return costs

    def whole(self, land_is_free: bool) -> Array:
        costs = np.empty(self.labeling.metric.shape)
        for rows in self.pieces(with_labels=False):
            costs[rows.top : rows.top + len(rows.land)] = self.costs(rows, land_is_free)
        return costs

    def survey(self) -> tuple[Labeling, Array | None]:
        """Check every cost. Return the labeling with impassable cells as barriers, and a picture.

        That has the costs of every so many cells, if any were given.
        """
        labeling = self.labeling
        scale = self.labeling.metric.picture_scale
        if self.rule.raster is None:
            return labeling, None
        rows, cols = labeling.metric.shape
        walls = np.zeros((rows, cols // 64 + 1), np.int64)
        unpriced: list[Any] = []
        picture = np.empty((-(-rows // scale), -(-cols // scale)))
        for piece in self.pieces(with_labels=False):
            try:
                costs = self.costs(piece, not self.rule.from_centers)
            except UnpricedError as error:
                unpriced += error.classes
                continue
            if costs.max() == np.inf:
                walls[piece.top : piece.top + len(costs)] = pack(costs == np.inf)
            shown = costs[-piece.top % scale :: scale, ::scale]
            picture[-(-piece.top // scale) :][: len(shown)] = shown
        if unpriced:
            raise UnpricedError(unpriced, self.rule.raster.provenance.shading)
        return labeling.with_barriers(walls) if walls.any() else labeling, picture


@dataclass(frozen=True)
class _Reader:
    connectivity: Any

    def __call__(self, strip: Strip, islands: Array) -> tuple[Strip, Runs | None]:
        if self.connectivity is None:
            return strip, None
        runs, _ = find_runs(strip, self.connectivity)
        return strip, runs._replace(labels=islands[runs.labels] + 1)


def _small_copy(values: Array) -> Array:
    if values.dtype.kind in "iu" and not hasattr(values, "mask") and values.min() >= 0:
        return values.astype(np.min_scalar_type(values.max()))
    return values.copy()


def cost_rows(land_map: LandMap, cost: Any) -> CostRows:
    """Label the map. An array in memory is copied, since its owner may edit it later."""
    labeling, _ = land_map.label()
    rule = cost_rule(cost, land_map.grid, land_map.metric.from_centers)
    if (
        rule.raster
        and isinstance(values := rule.raster.values, np.ndarray)
        and not isinstance(values.base, np.memmap)
    ):
        rule = replace(rule, raster=replace(rule.raster, values=_small_copy(values)))
    return CostRows(labeling, rule)
