"""The link set: chosen links with their lengths and paths, whichever route found them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from skerry.graph.links import Links, concatenate_links, full_order, networks_of
from skerry.graph.paths import Paths, concatenate_paths
from skerry.model.georeference import coordinates
from skerry.model.metric import Metric
from skerry.model.tables import Records, with_columns
from skerry.runtime.arrays import Array, FloatMatrix, Int64Matrix
from skerry.runtime.kernels import entry
from skerry.runtime.lazy import cached_property
from skerry.runtime.threads import in_shares

_END_COLUMNS = ("start_x", "start_y", "end_x", "end_y")


@dataclass(frozen=True, eq=False)
class LinkSet(ABC):
    """Links in order, among the islands of one map. A subclass says how their paths run."""

    links: Links
    island_count: int
    metric: Metric
    is_forest: bool = field(default=False, kw_only=True)  # Whether it is known to have no cycle.

    may_cross_land: ClassVar[bool] = True
    """Whether a path may have land between its two end cells."""

    @abstractmethod
    def paths(self, which: slice = slice(None)) -> Paths:
        """Return the cells of some links, each from `start` to `end` inclusive."""

    @abstractmethod
    def polylines(self, long_span: float) -> Paths:
        """Return the cells through which to draw each link as a line.

        Two ends do not tell which way round the globe a link goes. So one that must go the long way
        has a cell between them if it spans `long_span` columns or more.
        """

    @property
    def unit(self) -> str:
        return self.metric.unit

    @property
    def has_whole_lengths(self) -> bool:
        return False

    @property
    def ground_distances(self) -> Array | None:
        """Each path's length on the ground, where that differs from the link's length."""
        return None

    @property
    def end_points(self) -> Array | None:
        """By link, end and (x, y), where links start and end if not at their cells' centres."""
        return None

    @property
    def is_extra(self) -> Array | None:
        """Which links were added to a forest, if any were asked for."""
        return None

    @cached_property
    def total(self) -> int | float:
        lengths = self.links.length
        return int(lengths.sum(dtype=np.int64)) if self.has_whole_lengths else math.fsum(lengths)

    @cached_property
    def networks(self) -> Array:
        """Each island's network, from 0 in order of first island."""
        return networks_of(self.links, self.island_count)

    @cached_property
    def network_count(self) -> int:
        if self.is_forest:
            return self.island_count - self.links.size
        return int(self.networks.max(initial=-1)) + 1

    def points_from_lower_island(self) -> Array | None:
        if (points := self.end_points) is None:
            return None
        return np.where((self.links.a > self.links.b)[:, None, None], points[:, ::-1], points)

    def table(self, workers: int = 1) -> Records:
        """Return a row for each link, with the columns that `Plan.bridges` describes."""
        transform = self.metric.georeference.transform
        distances = self.ground_distances
        columns = [("island_a", "i8"), ("island_b", "i8")]
        columns += [("length", "i8" if self.has_whole_lengths else "f8")]
        columns += [(name, "i8") for name in ("start_row", "start_col", "end_row", "end_col")]
        if transform is not None:
            columns += [(name, "f8") for name in _END_COLUMNS]
        if distances is not None:
            columns += [("distance", "f8")]
        words = np.empty((self.links.size, len(columns)), np.int64)
        width = self.metric.shape[1]
        is_whole = self.has_whole_lengths

        def fill(part: slice) -> None:
            _tabulate(self.links.take(part), width, is_whole, words[part], words[part].view("f8"))

        in_shares(fill, len(words), workers)
        records: Records = words.reshape(-1).view(columns).view(np.recarray)
        if (points := self.points_from_lower_island()) is not None:
            for name, column in zip(_END_COLUMNS, points.reshape(-1, 4).T, strict=True):
                records[name] = column
        elif transform is not None:
            for end in ("start", "end"):
                place = coordinates(transform, records[f"{end}_row"], records[f"{end}_col"])
                records[f"{end}_x"], records[f"{end}_y"] = place
        if distances is not None:
            records["distance"] = distances
        return records if self.is_extra is None else with_columns(records, {"extra": self.is_extra})


@dataclass(frozen=True, eq=False)
class ExtendedForest(LinkSet):
    """A forest and more link sets of its route. Link i is `order[i]` of them all, end to end."""

    parts: Sequence[LinkSet]
    order: Array
    unspared: int  # How many links were to get a spare, but could not.

    @cached_property
    def _paths(self) -> Paths:
        return concatenate_paths([part.paths() for part in self.parts])

    def paths(self, which: slice = slice(None)) -> Paths:
        return self._paths.take(self.order[which])

    def polylines(self, long_span: float) -> Paths:
        return concatenate_paths([x.polylines(long_span) for x in self.parts]).take(self.order)

    @property
    def unit(self) -> str:
        return self.parts[0].unit

    @property
    def has_whole_lengths(self) -> bool:
        return self.parts[0].has_whole_lengths

    @property
    def ground_distances(self) -> Array | None:
        known = [x for part in self.parts if (x := part.ground_distances) is not None]
        return np.concatenate(known)[self.order] if known else None

    @property
    def end_points(self) -> Array | None:
        known = [x for part in self.parts if (x := part.end_points) is not None]
        return np.concatenate(known)[self.order] if known else None

    @property
    def is_extra(self) -> Array:
        return self.order >= self.parts[0].links.size


def extend_forest(forest: LinkSet, extras: Sequence[LinkSet], unspared: int) -> LinkSet:
    parts = [forest, *extras]
    links = concatenate_links([part.links for part in parts])
    order = full_order(links)
    return ExtendedForest(
        links.take(order), forest.island_count, forest.metric, parts, order, unspared
    )


@entry("table", "reals")
def _tabulate(
    links: Links, width: int, whole: bool, table: Int64Matrix, reals: FloatMatrix
) -> None:
    """Fill the first seven columns, with the lower island first. `reals` views the same memory."""
    for index in range(len(table)):
        a = links.a[index]
        b = links.b[index]
        start = links.start[index]
        end = links.end[index]
        table[index, 0] = min(a, b) + 1
        table[index, 1] = max(a, b) + 1
        if whole:
            table[index, 2] = int(links.length[index])
        else:
            reals[index, 2] = links.length[index]
        start, end = (start, end) if a < b else (end, start)
        table[index, 3] = np.uint64(start) // np.uint64(width)
        table[index, 5] = np.uint64(end) // np.uint64(width)
        table[index, 4] = start - table[index, 3] * width
        table[index, 6] = end - table[index, 5] * width


def with_ids(table: Records, ids: Array) -> Records:
    """Add the ids of each link's two islands to a table of links."""
    return with_columns(table, {f"id_{end}": ids[table[f"island_{end}"] - 1] for end in "ab"})
