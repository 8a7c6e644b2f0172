"""`steiner_tree` and `SteinerTree`."""

import math
import os
import time
from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

import numpy as np

from skerry.api.checks import deadline_after, worker_pool
from skerry.api.islands import Islands
from skerry.api.joined_map import JoinedMap
from skerry.api.land_map import LandOptions, picked
from skerry.api.routes import LinkOptions, map_to_join, warn_of_nodata
from skerry.bridges.fewest_cells import FilledMap, fewest_cells, working_memory
from skerry.graph.adjacency import Adjacency
from skerry.groups.board import UNUSABLE, Board, Lattice
from skerry.groups.optimum import exactly
from skerry.groups.planner import predictable_engine
from skerry.groups.problem import trimmed
from skerry.groups.rule import build_rule
from skerry.groups.weights import Weights
from skerry.labeling.land_map import LandMap
from skerry.model.sums import UNBOUNDED
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.runtime.limits import Budget
from skerry.runtime.threads import Progress, WorkerPool
from skerry.steiner.instance import Instance

_NARROW = 12
_SECONDS_TO_SWEEP = 30


class SteinerTree(JoinedMap):
    """The water cells to fill so that the islands are joined, as `steiner_tree` returns them.

    Attributes:
        islands: The map's `Islands`.
        total: The cost of the cells: an `int` if every cost is whole, else a `float`.
        bound: No set of cells that joins the same islands costs less.
        proven: Whether `total` is the least possible. Then `bound` equals it.
        unit: What `total` is in: "cells" or "cost".
        network_count: How many separate networks remain; 0 with no island.
        connected: Whether all islands are joined; true also with no island, or one.
    """

    def __init__(self, land_map: LandMap, filled: FilledMap) -> None:
        super().__init__(land_map, filled.tunnels, filled, filled.costs)
        self._map, self.islands, self.unit = filled, Islands(filled.labeling), filled.unit
        self.total, self.bound = filled.total, filled.bound
        self.proven = self.total == self.bound
        self.network_count = filled.network_count
        self.connected = self.network_count <= 1

    @cached_property
    def cells(self) -> Array:
        """The cells to fill, as rows of (row, col) in reading order."""
        return self._map.places

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the cells (`.csv`, `.gpkg`), a `.png`, an `.svg`, or the islands' labels.

        Labels go to `.tif` or `.npy`. A failure leaves no part of a file, and an older one whole.
        """
        from skerry.api.exports import save_filled_map

        save_filled_map(self._map, os.fspath(path), overwrite)

    def __repr__(self) -> str:
        from skerry.api.pictures import cells_summary

        return f"<SteinerTree: {cells_summary(self._map, ', ')}>"


def steiner_tree(
    source: Any,
    cost: Any = None,
    time_limit: float | None = None,
    *,
    land: Any = None,
    water: Any = None,
    threshold: float | None = None,
    invert: bool = False,
    barrier: Any = None,
    adjacency: int = 4,
    min_cells: int | None = None,
    cell_size: float | tuple[float, float] | None = None,
    unit: Literal["cells"] | None = None,
    wrap: bool | None = None,
    border: int | None = None,
    resample: Literal["nearest", "mean", "max"] | None = None,
    unscale: bool = False,
    layer: str | int | None = None,
    ids: bool | str | None = None,
    min_area: float | str | None = None,
    resolution: float | str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> SteinerTree:
    """Find the cheapest set of water cells to fill so that all islands that can be joined are.

    Args:
        source: A map, as for `connect`, whose other options these are too.
        cost: What each cell costs: a map of the same shape, or `{class: cost}`. By default, 1.
        time_limit: Seconds in which to go on toward a proof.

    Each cell is paid once, and land is free. With no `time_limit` the result repeats, and takes a
    few seconds on a map of modest size. It is proven for few islands or a narrow map, and often
    beyond. Otherwise `bound` says how far from the least it can be. The map is held in memory.
    """
    deadline, options = deadline_after(time_limit), picked(LandOptions, locals())
    pool = worker_pool(workers, progress)
    return SteinerTree(*filled_map_of(source, options, cost, resample, border, deadline, pool))


def filled_map_of(
    source: Any,
    options: LandOptions,
    cost: Any,
    resample: Any,
    border: Any,
    deadline: float,
    pool: WorkerPool,
) -> tuple[LandMap, FilledMap]:
    links = LinkOptions("least-cost", None, None, "edge", cost, None, resample)
    land_map, checked = map_to_join(source, options, links, pool, border)
    filled = fewest_cells(land_map, checked.cost, deadline, partial(_sweep_if_narrow, land_map))
    if filled.labeling.has_nodata and not isinstance(cost, Mapping):
        warn_of_nodata(filled.labeling.first_nodata(*filled.places.T), takes_barrier=True)
    return land_map, filled


def _sweep_if_narrow(
    land_map: LandMap, instance: Instance, nodes: Array, deadline: float
) -> Array | None:
    """The tree is the lightest group that holds all land, which a narrow map's engines can find."""
    is_usable = nodes >= 0
    nodes = nodes[np.ix_(is_usable.any(axis=1), is_usable.any(axis=0))]
    seconds = min(
        _SECONDS_TO_SWEEP if deadline == math.inf else math.inf, deadline - time.monotonic()
    )
    if min(nodes.shape) > _NARROW:
        return None
    lattice: Lattice | None = None
    if land_map.metric.wrap or land_map.by_value:  # Cells may be joined that are not side by side.
        names = np.arange(len(instance.costs))
        adjacency = Adjacency(instance.graph.starts, instance.graph.heads.astype(np.int64))
    else:
        lattice = Lattice(len(nodes), nodes.shape[1], 8 if land_map.diagonal else 4)
        names, adjacency = lattice.to_nodes(nodes, -1), lattice.neighbours()
    kinds = np.where(names >= 0, 0, UNUSABLE).astype(np.int32)
    board = Board(
        kinds, adjacency, np.flatnonzero((names >= 0) & instance.required[names]), lattice
    )
    problem = trimmed(board, build_rule((1,), (1, UNBOUNDED), [])[1], None)
    budget = Budget(land_map.pool, working_memory(nodes.size), deadline=deadline)
    engine = predictable_engine(problem, budget, "best", seconds)
    found = engine and exactly(engine, Weights(-instance.costs[names]), 1)
    return np.unique(names[found.group]) if found else None
