"""Collecting straight bridges while the map is labelled, keeping only those that can matter."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from skerry.bridges.straight.merging import merged
from skerry.bridges.straight.scan import (
    OPEN,
    ColumnEnds,
    LengthBounds,
    bridges_across,
    bridges_within,
    open_columns,
)
from skerry.graph.forest import forest_of, without_repeats
from skerry.graph.links import (
    Links,
    order_by_length,
)
from skerry.graph.selection import Selection, spanning_forest
from skerry.labeling.runs import Runs, Strip
from skerry.model.metric import Metric
from skerry.runtime.arrays import Array, Int32s
from skerry.runtime.kernels import entry
from skerry.runtime.threads import PerThread


class Findings(NamedTuple):
    """The bridges kept so far, in order, and the land at which more may arrive."""

    links: Links
    first: ColumnEnds
    last: ColumnEnds


@dataclass(frozen=True)
class BridgeCollector:
    """A `Collector`. A link that the selection drops from a part is dropped from the whole too."""

    metric: Metric
    shortest: float
    longest: float
    selection: Selection
    workers: int
    _buffers: PerThread[list[Links]] = field(default_factory=lambda: PerThread(list), init=False)

    @property
    def _bounds(self) -> LengthBounds:
        metric = self.metric
        extra_cells = int(metric.from_centers)
        return LengthBounds(metric.height, extra_cells, self.shortest, self.longest, metric.wrap)

    @property
    def _step(self) -> float | None:
        return self.metric.height if self.metric.square else None

    def _order(self, lengths: Array) -> Array:
        return order_by_length(lengths, self._step)

    def collect(self, strip: Strip, runs: Runs, piece_count: int) -> Findings:
        col_steps = self.metric.widths(strip.top + np.arange(len(strip.land)) + 0.5)
        links, first, last = bridges_within(
            strip, runs, self._bounds, col_steps, self._buffers.get()
        )
        if self.selection is spanning_forest:
            kept = forest_of(links, piece_count, self._step)
        else:
            kept = without_repeats(links)
            kept = self.selection(links, kept[self._order(links.length[kept])], piece_count)
        return Findings(links.take(kept), first, last)

    def merge(self, findings: list[Findings], numbers: list[Array], island_count: int) -> Findings:
        width = self.metric.shape[1]
        first = open_columns(width)
        last = open_columns(width)
        between = []
        for part, renumbered in zip(findings, numbers, strict=True):
            _fill_open_columns(first, part.first, renumbered)
            between.append(bridges_across(last, part.first, part.last, renumbered, self._bounds))
        links = merged([each.links for each in findings], numbers, between, self.workers)
        return Findings(
            links.compacted(self.selection(links, np.arange(links.size), island_count)), first, last
        )


@entry("seen")
def _fill_open_columns(seen: ColumnEnds, further: ColumnEnds, numbers: Int32s) -> None:
    """Where a column has had only water so far, take what the next part down has."""
    for col in range(len(seen.islands)):
        if seen.islands[col] == OPEN:
            island = further.islands[col]
            seen.islands[col] = numbers[island] if island >= 0 else island
            seen.rows[col] = further.rows[col]
