"""`Plan`: the bridges that `connect` chose."""

import math
import os
from collections.abc import Iterator
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from skerry.api.checks import length_bound, whole_number
from skerry.api.islands import Islands
from skerry.bridges.archipelago import LAND
from skerry.bridges.carving import carving
from skerry.bridges.links import networks_of, tabulate
from skerry.bridges.paths import Paths
from skerry.bridges.routes import Bridges, Route
from skerry.errors import InputError, require
from skerry.grid import Array
from skerry.ruler import coordinates
from skerry.words import counted

Records = np.recarray[Any, Any]
_ROUNDING = 1e-12


def inclusive(shortest: float, longest: float) -> tuple[float, float]:
    """Widen length bounds by a rounding error, so that three cells of 0.1 are within 0.3."""
    return shortest * (1 - _ROUNDING), longest * (1 + _ROUNDING)


class Plan:
    """A minimum spanning forest of bridges, as `connect` returns it.

    Bridges may cross, and each pays for its own cells. Crossing does not join them.

    Attributes:
        islands: The map's `Islands`.
        unit: What lengths are in: "cells", "m", another CRS unit, "map units" or "cost".
    """

    def __init__(self, route: Route, route_name: str, islands: Islands) -> None:
        self._route, self._route_name, self._forest = route, route_name, route.forest
        self._ruler = route.archipelago.ruler
        self.islands = islands
        self.unit = "cost" if route_name == "least-cost" else self._ruler.unit
        self._in_whole_cells = route_name == "straight" and self.unit == "cells"

    @cached_property
    def total(self) -> int | float:
        """The length of all bridges: an `int` when counted in whole cells, else a `float`."""
        lengths = self._forest.links.length
        return int(lengths.sum(dtype=np.int64)) if self._in_whole_cells else math.fsum(lengths)

    @property
    def network_count(self) -> int:
        """How many separate networks remain; 0 with no island."""
        return self.islands.count - self._forest.links.size

    @property
    def connected(self) -> bool:
        """Whether all islands are joined; true also with no island, or one."""
        return self.network_count <= 1

    @cached_property
    def island_networks(self) -> Array:
        """Each island's network, from 1 in order of first island. Index 0 is island 1."""
        return networks_of(self._forest.links, self.islands.count) + 1

    @cached_property
    def bridges(self) -> Records:
        """The bridges as a record array, shortest first.

        The columns are `island_a` < `island_b`, `length`, `start_row`, `start_col` (a cell of
        a), `end_row` and `end_col` (of b). A georeference adds those cells' centres, `start_x`,
        `start_y`, `end_x` and `end_y`. Least cost adds `distance`, the length on the ground.
        """
        return self._records(self._forest)

    def links(self, max_length: float | None = None) -> Records:
        """Return the exact shortest bridge of every pair of islands within a length.

        The columns are those of `bridges`. The plan's `min_length` holds, but not its
        `max_length`. With no bound, the result can grow as the square of the islands.
        """
        bound = math.inf if max_length is None else length_bound(max_length, "max_length")
        return self._records(self._route.pairs(inclusive(0, bound)[1]))

    def _records(self, bridges: Bridges) -> Records:
        transform = self.islands._transform
        columns = [("island_a", "i8"), ("island_b", "i8")]
        columns += [("length", "i8" if self._in_whole_cells else "f8")]
        columns += [(name, "i8") for name in ("start_row", "start_col", "end_row", "end_col")]
        if transform is not None:
            columns += [(name, "f8") for name in ("start_x", "start_y", "end_x", "end_y")]
        if bridges.distances is not None:
            columns += [("distance", "f8")]
        table = tabulate(bridges.links, self._ruler.shape[1], len(columns), self._in_whole_cells)
        records: Records = table.reshape(-1).view(columns).view(np.recarray)
        for end in ("start", "end") if transform is not None else ():
            place = coordinates(transform, records[f"{end}_row"], records[f"{end}_col"])
            records[f"{end}_x"], records[f"{end}_y"] = place
        if bridges.distances is not None:
            records["distance"] = bridges.distances
        return records

    def path(self, i: int) -> Array:
        """Return the water cells under bridge `i`, from start to end, as rows of (row, col)."""
        links = self._forest.links
        if not isinstance(i, Integral) or not -links.size <= int(i) < links.size:
            raise _NoSuchBridgeError(f"there is no bridge {i!r}: the plan has {links.size}")
        i = int(i) % links.size
        if self._route_name == "straight":
            cells = self._route.paths(slice(i, i + 1)).cells[1:-1]
        else:
            offsets, cells = self._water_paths
            cells = cells[offsets[i] : offsets[i + 1]]
        cells = cells[::-1] if links.a[i] > links.b[i] else cells
        return np.stack(np.divmod(cells, self._ruler.shape[1]), axis=1)

    @cached_property
    def _water_paths(self) -> Paths:
        paths = self._route.paths(slice(None))
        kinds = self._route.archipelago.look_up(*np.divmod(paths.cells, self._ruler.shape[1]))
        return paths.only(kinds != LAND)

    def carved(self, width: int = 1) -> Any:
        """Return a boolean map of the islands and their bridges, `width` cells wide.

        Each network is one piece under the map's adjacency. No barrier or impassable cell is
        overwritten. It takes a byte a cell, and is a Dask array for Dask input.
        """
        task, cells = self._carving(width)
        return self._route.archipelago.strips.assemble(task, bool, cells)

    def _carved_blocks(self, width: int) -> Iterator[Array]:
        return self._route.archipelago.strips.map(*self._carving(width))

    def _carving(self, width: int) -> tuple[Any, Any]:
        width = whole_number(width, "width", 1)
        return carving(self._route.archipelago, self._route.paths(slice(None)), width)

    def to_networkx(self) -> Any:
        """Return the forest as a graph of island numbers.

        Nodes have `area`, `cell_count` and `network`. Edges have the other columns of `bridges`,
        and `weight`, which is the length.
        """
        graph = require("networkx", "graph", "to_networkx").Graph(unit=self.unit)
        columns = (self.islands.areas, self.islands.cell_counts, self.island_networks)
        for island, row in enumerate(zip(*(each.tolist() for each in columns), strict=True), 1):
            graph.add_node(island, area=row[0], cell_count=row[1], network=row[2])
        for bridge in self._bridge_dicts():
            ends = bridge.pop("island_a"), bridge.pop("island_b")
            graph.add_edge(*ends, weight=bridge["length"], **bridge)
        return graph

    def _bridge_dicts(self) -> Iterator[dict[str, Any]]:
        from skerry.formats.table import record_rows

        names = self.bridges.dtype.names
        return (dict(zip(names, row, strict=True)) for row in record_rows(self.bridges))

    def plot(self, ax: Any = None) -> Any:
        """Draw the plan on Matplotlib axes, or on new ones, and return them.

        A large map is drawn from a reduced copy, made in one pass.
        """
        from skerry.api.pictures import plot_plan

        return plot_plan(self, ax)

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the bridges (`.csv`, `.geojson`), a picture (`.png`, `.svg`) or the labels.

        Labels go to `.tif` or `.npy`. A failure leaves no part of a file, and an older one whole.
        """
        from skerry.api.exports import save_plan

        save_plan(self, os.fspath(path), overwrite)

    def _summary(self) -> str:
        total = f"{self.total:,}" if self._in_whole_cells else f"{self.total:,.6g}"
        if not self._in_whole_cells and self.total >= 1e5:
            total = f"{self.total:,.0f}"
        return (
            f"{self.islands._summary()}, {counted(self._forest.links.size, 'bridge')}, "
            f"total {total} {self.unit}, {counted(self.network_count, 'network')}"
        )

    def __repr__(self) -> str:
        return f"<Plan: {self._summary()}>"

    def _repr_png_(self) -> bytes:
        from skerry.api.pictures import plan_png

        return plan_png(self)


class _NoSuchBridgeError(InputError, IndexError):
    """An index past the last bridge."""
