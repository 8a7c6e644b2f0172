"""`steiner_tree` and `SteinerTree`."""

import math
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Literal, Unpack

from skerry.bridges.api.islands import Islands
from skerry.bridges.api.joined_map import JoinedMap
from skerry.bridges.engine.filled_map import FilledMap
from skerry.bridges.read import LinkOptions, map_to_join, warn_of_nodata
from skerry.bridges.text import cells_summary
from skerry.errors import InputError, NotAGridError
from skerry.labeling.land_map import LandMap
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.runtime.limits import DAY
from skerry.runtime.threads import Progress
from skerry.sources.checks import worker_pool
from skerry.sources.file import with_options
from skerry.sources.land import LandKeywords, LandOptions
from skerry.sources.search import (
    deadline_after,
    refuse_unproven,
    search_effort,
)
from skerry.steiner.effort import ROUNDING_GAP, Effort
from skerry.steiner.forest import shortest_forest
from skerry.trees.api.graph_tree import GraphTree
from skerry.trees.engine.fewest_cells import fewest_cells, working_memory
from skerry.trees.engine.sweep import sweep_if_narrow
from skerry.trees.read import terminal_graph

_DAYS_IF_FORCED = 10_000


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
    source: object,
    cost: object = None,
    time_limit: float | Literal["auto"] | None = "auto",
    *,
    terminals: object = None,
    border: int | None = None,
    resample: Literal["nearest", "mean", "max"] | None = None,
    seed: int | None = 0,
    memory: int | str | None = None,
    force: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[LandKeywords],
) -> SteinerTree | GraphTree:
    """Find the cheapest water cells that join a map's islands, or edges that join terminals.

    Args:
        source: A map, as for `connect`, whose other options these are too. Or a graph, as for
            `Groups`, and then the result is a `GraphTree`.
        cost: What each cell costs: a map of the same shape, or `{class: cost}`. By default, 1. For
            a graph, the edges' attribute: by default `weight`, or 1 where there is none.
        terminals: The graph's nodes to join, or an attribute of 0 and 1 that marks them. A `.stp`
            or `.gr` file brings its own.
        time_limit: Seconds in which to go on toward a proof. `"auto"` is a fixed amount of work.
            `None` goes on to a proof, or raises `TooLargeError` if none is near.
        seed: The source of its random choices. With `None`, a new one each time.
        memory: The limit, in bytes or such as `"2GB"`.
        force: With no time limit, go on although no proof is near.

    Each cell is paid once, and land is free. By default the result repeats, and takes a
    few seconds on a map of modest size. It is proven for few islands or a narrow map, and often
    beyond. Otherwise `bound` says how far from the least it can be. The map is held in memory.

    >>> skerry.steiner_tree(["#...#", ".....", "..#.."]).total
    4
    """
    effort = search_effort(
        _deadline(time_limit, force),
        worker_pool(workers, progress),
        seed,
        memory,
        may_give_up=time_limit is None and not force,
    )
    land_options = LandOptions(**options)
    link_options = LinkOptions("least-cost", None, None, "edge", cost, None, resample)
    tree: SteinerTree | GraphTree | None = None
    if terminals is None:
        with suppress(NotAGridError):
            land_map, checked = map_to_join(source, land_options, link_options, effort.pool, border)
            tree = _on_map(land_map, checked.cost, isinstance(cost, Mapping), effort)
    if tree is None:
        _refuse_for_a_graph(land_options, border=border, resample=resample)
        file = with_options(source, encoding=land_options.encoding)
        graph = terminal_graph(file, terminals, cost)
        tree = GraphTree(graph, shortest_forest(graph.network, effort))
    if effort.may_give_up and tree.total - tree.bound > ROUNDING_GAP * tree.total:
        refuse_unproven(tree.total, tree.bound)
    return tree


def _deadline(time_limit: object, force: bool) -> float:
    """Return when to stop. With no deadline at all, the searches do a fixed amount of work."""
    if time_limit is None:
        return deadline_after(_DAYS_IF_FORCED * DAY if force else DAY)
    return math.inf if time_limit == "auto" else deadline_after(time_limit)


def _refuse_for_a_graph(land_options: LandOptions, **others: object) -> None:
    for name, value in (land_options._asdict() | others).items():
        default = LandOptions._field_defaults.get(name)
        is_default = value is None or (default is not None and value == default)
        if not is_default and name != "encoding":
            raise InputError(f"{Option(name)} is for a map, and has no meaning for a graph")


def _on_map(land_map: LandMap, cost: object, has_cost_table: bool, effort: Effort) -> SteinerTree:
    memory = working_memory(math.prod(land_map.metric.shape))
    filled = fewest_cells(land_map, cost, effort, partial(sweep_if_narrow, land_map, memory))
    if filled.labeling.has_nodata and not has_cost_table:
        warn_of_nodata(filled.labeling.first_nodata(*filled.places.T), takes_barrier=True)
    return SteinerTree(land_map, filled)
