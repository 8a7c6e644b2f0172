"""`steiner_tree` and `SteinerTree`."""

import math
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Literal

from skerry.bridges.api.islands import Islands
from skerry.bridges.api.joined_map import JoinedMap
from skerry.bridges.engine.filled_map import FilledMap
from skerry.bridges.read import LinkOptions, map_to_join, warn_of_nodata
from skerry.bridges.text import cells_summary
from skerry.errors import InputError, NotAGridError
from skerry.labeling.land_map import LandMap
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.runtime.threads import Progress
from skerry.sources.checks import deadline_after, worker_pool
from skerry.sources.file import with_options
from skerry.sources.land import LandOptions
from skerry.steiner.effort import Effort
from skerry.steiner.forest import shortest_forest
from skerry.trees.api.graph_tree import GraphTree
from skerry.trees.engine.fewest_cells import fewest_cells, working_memory
from skerry.trees.engine.sweep import sweep_if_narrow
from skerry.trees.read import terminal_graph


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

    >>> tree = skerry.steiner_tree(["#.#", ".#."])
    >>> tree.cells.tolist(), tree.proven
    ([[0, 1]], True)
    """

    def __init__(self, land_map: LandMap, filled: FilledMap) -> None:
        super().__init__(land_map, filled.tunnels, filled, filled.costs)
        self._map = filled
        self.islands = Islands(filled.labeling)
        self.unit = filled.unit
        self.total = filled.total
        self.bound = filled.bound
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
        from skerry.trees.write.filled_map import save_filled_map

        save_filled_map(self._map, os.fspath(path), overwrite)

    def _facts(self) -> dict[str, Any]:
        return {
            "total": self.total,
            "bound": self.bound,
            "proven": self.proven,
            "unit": self.unit,
            "connected": self.connected,
            "network_count": self.network_count,
            "island_count": self.islands.count,
            "cells": self._map.places,
        }

    def __str__(self) -> str:
        lines = [cells_summary(self._map, "\n")]
        if not self.connected:
            lines.append(
                "Barriers or impassable cells part the map, so the islands cannot all be joined."
            )
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<SteinerTree: {cells_summary(self._map, ', ')}>"


def steiner_tree(
    source: Any,
    cost: Any = None,
    time_limit: float | None = None,
    *,
    terminals: Any = None,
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
    unscale: bool = True,
    layer: str | int | None = None,
    ids: bool | str | None = None,
    min_area: float | str | None = None,
    resolution: float | str | None = None,
    encoding: str | None = None,
    level: str | int | None = None,
    land_property: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> SteinerTree | GraphTree:
    """Find the cheapest water cells that join a map's islands, or edges that join terminals.
    Args:
        source: A map, as for `connect`, whose other options these are too. Or a graph, as for
            `Groups`, and then the result is a `GraphTree`.
        cost: What each cell costs: a map of the same shape, or `{class: cost}`. By default, 1. For
            a graph, the edges' attribute: by default `weight`, or 1 where there is none.
        terminals: The graph's nodes to join, or an attribute of 0 and 1 that marks them. A `.stp`
            or `.gr` file brings its own.
        time_limit: Seconds in which to go on toward a proof.

    Each cell is paid once, and land is free. With no `time_limit` the result repeats, and takes a
    few seconds on a map of modest size. It is proven for few islands or a narrow map, and often
    beyond. Otherwise `bound` says how far from the least it can be. The map is held in memory.

    >>> skerry.steiner_tree(["#...#", ".....", "..#.."]).total
    4
    """
    deadline = deadline_after(time_limit)
    land_options = LandOptions(
        land=land,
        water=water,
        threshold=threshold,
        invert=invert,
        barrier=barrier,
        adjacency=adjacency,
        min_cells=min_cells,
        cell_size=cell_size,
        unit=unit,
        wrap=wrap,
        unscale=unscale,
        layer=layer,
        ids=ids,
        min_area=min_area,
        resolution=resolution,
        encoding=encoding,
        level=level,
        land_property=land_property,
    )
    link_options = LinkOptions("least-cost", None, None, "edge", cost, None, resample)
    pool = worker_pool(workers, progress)
    if terminals is None:
        with suppress(NotAGridError):
            land_map, checked = map_to_join(source, land_options, link_options, pool, border)
            return _on_map(land_map, checked.cost, isinstance(cost, Mapping), deadline)
    _refuse_for_a_graph(land_options, border=border, resample=resample)
    graph = terminal_graph(with_options(source, encoding=encoding), terminals, cost)
    return GraphTree(graph, shortest_forest(graph.network, Effort(deadline, pool)))


def _refuse_for_a_graph(land_options: LandOptions, **others: Any) -> None:
    defaults = {"invert": False, "adjacency": 4, "unscale": True}
    for name, value in (land_options._asdict() | others).items():
        is_default = value is None or (name in defaults and value == defaults[name])
        if not is_default and name != "encoding":
            raise InputError(f"{name} is for a map, and has no meaning for a graph")


def _on_map(land_map: LandMap, cost: Any, has_cost_table: bool, deadline: float) -> SteinerTree:
    memory = working_memory(math.prod(land_map.metric.shape))
    filled = fewest_cells(land_map, cost, deadline, partial(sweep_if_narrow, land_map, memory))
    if filled.labeling.has_nodata and not has_cost_table:
        warn_of_nodata(filled.labeling.first_nodata(*filled.places.T), takes_barrier=True)
    return SteinerTree(land_map, filled)
