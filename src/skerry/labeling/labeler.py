"""Labelling by strips: reduce each to a summary, and merge summaries.

A piece is a connected part of an island within one strip. Threads, files and Dask all use this.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, NamedTuple, Protocol

import numpy as np

from skerry.graph.union_find import number_sets, singletons, unite
from skerry.labeling.runs import Neighbourhood, Runs, Strip, changes_in, count_cells, find_runs
from skerry.runtime.arrays import Array, Int32s, Int64s
from skerry.runtime.kernels import entry


class Collector(Protocol):
    """Gathers something more in the pass that labels the map, such as straight bridges."""

    def collect(self, strip: Strip, runs: Runs, piece_count: int) -> object:
        """Return one strip's findings, in terms of its pieces."""

    def merge(self, findings: list[Any], numbers: list[Array], island_count: int) -> object:
        """Join the findings of consecutive parts. Island i of part p becomes `numbers[p][i]`."""


class Summary(NamedTuple):
    """All that later work needs of some consecutive strips. Islands count from 0."""

    cell_counts: Array
    top_runs: Runs
    bottom_runs: Runs
    piece_islands: Array  # The island of each piece, strip after strip.
    piece_counts: list[int]
    values_seen: frozenset[Any]
    has_nodata: bool
    findings: object


@dataclass(frozen=True)
class StripLabeler:
    width: int
    neighbourhood: Neighbourhood
    collector: Collector | None = None

    def summarize(self, strip: Strip) -> Summary:
        strip = strip._replace(changes=changes_in(strip.land))
        runs, pieces = find_runs(strip, self.neighbourhood)
        return Summary(
            count_cells(runs, pieces),
            _one_row(runs, 0),
            _one_row(runs, len(strip.land) - 1),
            singletons(pieces),
            [pieces],
            strip.values_seen,
            bool(len(strip.nodata)),
            self.collector and self.collector.collect(strip, runs, pieces),
        )

    def merge(self, parts: Sequence[Summary]) -> Summary:
        """Return the summary of consecutive parts, as if they had been one strip."""
        if len(parts) == 1:
            return parts[0]
        offsets = np.cumsum([0, *(len(part.cell_counts) for part in parts)]).tolist()
        parents = singletons(offsets[-1])
        for (upper, lower), (upper_offset, lower_offset) in zip(
            pairwise(parts), pairwise(offsets), strict=False
        ):
            above = upper.bottom_runs
            below = lower.top_runs
            _unite_rows(
                parents, above, upper_offset, below, lower_offset, self.width, self.neighbourhood
            )
        cell_counts = np.zeros(number_sets(parents), np.int64)
        numbers = np.split(parents, offsets[1:-1])
        for part, renumbered in zip(parts, numbers, strict=True):
            _add_at(cell_counts, renumbered, part.cell_counts)
        piece_islands = parents  # A single strip's pieces are its islands.
        if any(len(part.piece_counts) > 1 for part in parts):
            piece_islands = np.concatenate(
                [new.take(part.piece_islands) for part, new in zip(parts, numbers, strict=True)]
            )
        top, bottom = parts[0].top_runs, parts[-1].bottom_runs
        findings = [part.findings for part in parts]
        return Summary(
            cell_counts,
            top._replace(labels=numbers[0][top.labels]),
            bottom._replace(labels=numbers[-1][bottom.labels]),
            piece_islands,
            [count for part in parts for count in part.piece_counts],
            frozenset().union(*(part.values_seen for part in parts)),
            any(part.has_nodata for part in parts),
            self.collector and self.collector.merge(findings, numbers, len(cell_counts)),
        )


@entry("totals")
def _add_at(
    totals: Int64s, places: Annotated[Int32s, "values"], values: Annotated[Int64s, "values"]
) -> None:
    for index in range(len(values)):
        totals[np.uint32(places[index])] += values[index]


def _one_row(runs: Runs, row: int) -> Runs:
    first, stop = runs.row_starts[row : row + 2]
    return Runs(np.array([0, stop - first]), *(column[first:stop].copy() for column in runs[1:]))


@entry("parents")
def _unite_rows(
    parents: Int32s,
    above: Runs,
    above_offset: int,
    below: Runs,
    below_offset: int,
    width: int,
    neighbourhood: Neighbourhood,
) -> None:
    """Unite the islands that touch between two strips, walking along both rows of runs at once."""
    reach = 1 if neighbourhood.diagonal else 0
    upper = lower = 0
    while upper < len(above.labels) and lower < len(below.labels):
        start = max(above.starts[upper], below.starts[lower])
        if start < min(above.stops[upper], below.stops[lower]) + reach:
            unite(parents, above_offset + above.labels[upper], below_offset + below.labels[lower])
        if above.stops[upper] < below.stops[lower]:
            upper += 1
        else:
            lower += 1
    if neighbourhood.wrap and neighbourhood.diagonal and len(above.labels) and len(below.labels):
        if above.starts[0] == 0 and below.stops[-1] == width:
            unite(parents, above_offset + above.labels[0], below_offset + below.labels[-1])
        if below.starts[0] == 0 and above.stops[-1] == width:
            unite(parents, above_offset + above.labels[-1], below_offset + below.labels[0])
