"""Reduce each strip to a summary, and merge summaries. Threads, files and Dask all use this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from skerry.bridges.links import (
    Links,
    full_order,
    gathered,
    interleave,
    join_links,
    order_by_length,
)
from skerry.bridges.runs import Runs, Strip, Touch, count_cells, find_runs
from skerry.bridges.sets import number_sets, singletons, unite
from skerry.bridges.straight import (
    OPEN,
    Gauge,
    Outline,
    bridges_across,
    bridges_within,
    open_outline,
)
from skerry.grid import Array
from skerry.jit import kernel, sized
from skerry.ruler import Ruler


class Spanning(NamedTuple):
    """Which straight bridges a survey looks for. `keep` drops those that cannot matter."""

    ruler: Ruler
    shortest: float
    longest: float
    keep: Callable[[Links, Array, int], Array]

    @property
    def gauge(self) -> Gauge:
        ruler = self.ruler
        return Gauge(ruler.height, int(ruler.from_centers), self.shortest, self.longest, ruler.wrap)

    def order(self, lengths: Array) -> Array:
        return order_by_length(lengths, self.ruler.height if self.ruler.square else None)


class Bridging(NamedTuple):
    """The straight bridges kept so far, in order, and where more may arrive."""

    links: Links
    first: Outline
    last: Outline


class Summary(NamedTuple):
    """All that later work needs of some consecutive strips. Islands count from 0."""

    cell_counts: Array
    top_runs: Runs
    bottom_runs: Runs
    piece_islands: Array  # The island of each strip's each piece, strip after strip.
    piece_counts: list[int]
    evidence: frozenset[Any]
    bridging: Bridging | None


@dataclass(frozen=True)
class Survey:
    """Finds a map's islands and, with `spanning`, its straight bridges."""

    width: int
    touch: Touch
    spanning: Spanning | None = None

    def summarize(self, strip: Strip) -> Summary:
        runs, pieces = find_runs(strip, self.touch)
        bridging = None
        if spanning := self.spanning:
            centres = strip.top + np.arange(len(strip.land)) + 0.5
            col_steps = spanning.ruler.widths(centres)
            links, first, last = bridges_within(strip, runs, spanning.gauge, col_steps)
            kept = spanning.keep(links, spanning.order(links.length), pieces)
            bridging = Bridging(gathered(links, kept), first, last)
        return Summary(
            count_cells(runs, pieces),
            _one_row(runs, 0),
            _one_row(runs, len(strip.land) - 1),
            singletons(pieces),
            [pieces],
            strip.evidence,
            bridging,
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
            above, below = upper.bottom_runs, lower.top_runs
            sized(_unite_rows, 2 * (len(above.labels) + len(below.labels)))(
                parents, above, upper_offset, below, lower_offset, self.width, self.touch
            )
        cell_counts = np.zeros(number_sets(parents), np.int64)
        numbers = np.split(parents, offsets[1:-1])
        for part, renumbered in zip(parts, numbers, strict=True):
            np.add.at(cell_counts, renumbered, part.cell_counts)
        top, bottom = parts[0].top_runs, parts[-1].bottom_runs
        bridgings = [part.bridging for part in parts if part.bridging]
        return Summary(
            cell_counts,
            top._replace(labels=numbers[0][top.labels]),
            bottom._replace(labels=numbers[-1][bottom.labels]),
            np.concatenate(
                [new.take(part.piece_islands) for part, new in zip(parts, numbers, strict=True)]
            ),
            [count for part in parts for count in part.piece_counts],
            frozenset().union(*(part.evidence for part in parts)),
            self.spanning and _merge_bridging(bridgings, numbers, len(cell_counts), self.spanning),
        )


def _one_row(runs: Runs, row: int) -> Runs:
    first, stop = runs.row_starts[row : row + 2]
    return Runs(np.array([0, stop - first]), *(column[first:stop].copy() for column in runs[1:]))


@kernel
def _unite_rows(
    parents: Array,
    above: Runs,
    above_offset: int,
    below: Runs,
    below_offset: int,
    width: int,
    touch: Touch,
) -> None:
    """Unite the islands that touch across a seam."""
    reach = 1 if touch.diagonal else 0
    upper = lower = 0
    while upper < len(above.labels) and lower < len(below.labels):
        start = max(above.starts[upper], below.starts[lower])
        if start < min(above.stops[upper], below.stops[lower]) + reach:
            unite(parents, above_offset + above.labels[upper], below_offset + below.labels[lower])
        if above.stops[upper] < below.stops[lower]:
            upper += 1
        else:
            lower += 1
    if touch.wrap and touch.diagonal and len(above.labels) and len(below.labels):
        if above.starts[0] == 0 and below.stops[-1] == width:
            unite(parents, above_offset + above.labels[0], below_offset + below.labels[-1])
        if below.starts[0] == 0 and above.stops[-1] == width:
            unite(parents, above_offset + above.labels[-1], below_offset + below.labels[0])


@kernel
def _renumber(a: Array, b: Array, numbers: Array) -> None:
    for index in range(len(a)):
        a[index], b[index] = numbers[a[index]], numbers[b[index]]


@kernel
def _look_past(seen: Outline, further: Outline, numbers: Array) -> None:
    """Fill the open columns of an outline from the next part down."""
    for col in range(len(seen.islands)):
        if seen.islands[col] == OPEN:
            island = further.islands[col]
            seen.islands[col] = numbers[island] if island >= 0 else island
            seen.rows[col] = further.rows[col]


def _merge_bridging(
    parts: list[Bridging], numbers: list[Array], island_count: int, spanning: Spanning
) -> Bridging:
    width = spanning.ruler.shape[1]
    first, last = open_outline(width), open_outline(width)
    crossings = []
    for part, renumbered in zip(parts, numbers, strict=True):
        sized(_look_past, width)(first, part.first, renumbered)
        crossings.append(bridges_across(last, part.first, part.last, renumbered, spanning.gauge))
    links = join_links([*(part.links for part in parts), *crossings])
    inner = 0
    for part, renumbered in zip(parts, numbers, strict=True):
        own = slice(inner, inner + part.links.size)
        sized(_renumber, part.links.size)(links.a[own], links.b[own], renumbered)
        inner = own.stop
    across = inner + full_order(links.take(slice(inner, None)))
    order = interleave(links, spanning.order(links.length[:inner]), across)
    return Bridging(gathered(links, spanning.keep(links, order, island_count)), first, last)
