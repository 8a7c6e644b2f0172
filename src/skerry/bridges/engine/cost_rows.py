"""A labelled map's costs, a few rows at a time, so that they need not fit in memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from skerry.labeling.labeling import Labeling
from skerry.labeling.land_map import LandMap
from skerry.labeling.runs import Neighbourhood, Runs, Strip, find_runs, pack, unpack
from skerry.model.costs import CostRule, UnpricedError, cost_rule
from skerry.model.grid import is_dask
from skerry.runtime.arrays import Array
from skerry.runtime.threads import spans

_CELLS_AT_A_TIME = 1 << 17


class Window(NamedTuple):
    top: int
    land: Array
    barrier: Array | None
    block: Array | None  # Of the rule's raster.


class CostStrip(NamedTuple):
    """A strip with its rows of the rule's raster and, if wanted, its runs by island from 1."""

    strip: Strip
    runs: Runs | None
    block: Array | None

    @property
    def bottom(self) -> int:
        return self.strip.top + len(self.strip.land)

    def window(self, first: int, stop: int, left: int, right: int) -> Window:
        """Return some of its own rows, between two columns."""
        strip = self.strip

        def cells_of(words: Array) -> Array:
            skipped = left % 64
            return unpack(words[first:stop, left // 64 :], skipped + right - left)[:, skipped:]

        return Window(
            strip.top + first,
            cells_of(strip.land),
            cells_of(strip.barrier) if len(strip.barrier) else None,
            None if self.block is None else self.block[first:stop, left:right],
        )


def costs_in(rule: CostRule, window: Window, land_is_free: bool) -> Array:
    costs = rule.apply(window.block, window.top, window.land, window.barrier)
    if land_is_free:
        np.copyto(costs, 0, where=window.land)
    return costs


@dataclass(frozen=True)
class CostRows:
    labeling: Labeling
    rule: CostRule

    def strips(self, with_runs: bool) -> Iterator[CostStrip]:
        labeling = self.labeling
        raster = self.rule.raster
        task = _Reader(labeling.neighbourhood if with_runs else None)
        for strip, runs in labeling.strips.map(task, labeling.piece_islands):
            block: Any = raster and raster.values[strip.top : strip.top + len(strip.land)]
            if block is not None and is_dask(block):
                block = block.compute()
            yield CostStrip(strip, runs, block)

    def delayed_strips(self) -> list[Any] | None:
        """Return the Dask tasks that do as `strips` does with runs, if the map is a Dask array."""
        import dask

        from skerry.labeling.dask_strips import DaskStrips, blocks_of

        labeling = self.labeling
        strips = labeling.strips
        if not isinstance(strips, DaskStrips):
            return None
        found = strips.tasks(_Reader(labeling.neighbourhood), [labeling.piece_islands])
        blocks = blocks_of(self.rule.raster and self.rule.raster.values, strips.bounds)
        return list(map(dask.delayed(_with_block, pure=False), found, blocks))

    def pieces(self) -> Iterator[Window]:
        for each in self.strips(with_runs=False):
            height = max(1, _CELLS_AT_A_TIME // each.strip.width)
            for span in spans(len(each.strip.land), height):
                yield each.window(*span, 0, each.strip.width)

    def whole(self, land_is_free: bool) -> Array:
        costs = np.empty(self.labeling.metric.shape)
        for rows in self.pieces():
            costs[rows.top : rows.top + len(rows.land)] = costs_in(self.rule, rows, land_is_free)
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
        for piece in self.pieces():
            try:
                costs = costs_in(self.rule, piece, not self.rule.from_centers)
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
    neighbourhood: Neighbourhood | None

    def __call__(self, strip: Strip, islands: Array) -> tuple[Strip, Runs | None]:
        if self.neighbourhood is None:
            return strip, None
        runs, _ = find_runs(strip, self.neighbourhood)
        return strip, runs._replace(labels=islands[runs.labels] + 1)


def _with_block(found: tuple[Strip, Runs], block: Array | None) -> CostStrip:
    return CostStrip(*found, block)


def _small_copy(values: Array) -> Array:
    if values.dtype.kind in "iu" and not hasattr(values, "mask") and values.min() >= 0:
        return values.astype(np.min_scalar_type(values.max()))
    return values.copy()


def cost_rows(land_map: LandMap, cost: object) -> CostRows:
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
