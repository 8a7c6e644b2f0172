"""Collecting straight bridges while the map is labelled, keeping only those that can matter."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skerry.bridges.engine.straight.bounds import LengthBounds
from skerry.bridges.engine.straight.column_ends import (
    ColumnEnds,
    bridges_across,
    fill_open_columns,
    open_columns,
)
from skerry.bridges.engine.straight.merging import merge_links
from skerry.bridges.engine.straight.scan import bridges_within
from skerry.bridges.engine.straight.short import LONGEST_GAP, join_over_short_gaps
from skerry.graph.forest import PartForest, completed, empty_forest, without_repeats
from skerry.graph.links import Links, concatenate_links, empty_links, full_order, order_by_length
from skerry.graph.selection import shortest_per_pair, spanning_forest
from skerry.labeling.labeling import Labeling
from skerry.labeling.runs import Runs, Strip
from skerry.model.metric import Metric
from skerry.runtime.arrays import Array

_RUNS_AN_ISLAND = 4  # With more, few islands have a short bridge.
_FEWEST_RUNS = 10_000  # With fewer, listing all bridges is quicker than a pass for each gap.


class PairFindings(NamedTuple):
    """The bridges kept so far, in order, and the land at which more may arrive."""

    links: Links
    first: ColumnEnds
    last: ColumnEnds


class ForestFindings(NamedTuple):
    """Each strip's forest, by its own pieces; the bridges between strips; and the column ends."""

    forests: list[PartForest]
    between: Links
    first: ColumnEnds
    last: ColumnEnds


@dataclass(frozen=True)
class _BridgeCollector:
    metric: Metric
    shortest: float
    longest: float
    workers: int

    @property
    def _bounds(self) -> LengthBounds:
        metric = self.metric
        extra_cells = int(metric.from_centers)
        return LengthBounds(metric.height, extra_cells, self.shortest, self.longest, metric.wrap)

    @property
    def _step(self) -> float | None:
        return self.metric.height if self.metric.square else None

    def _within(
        self, strip: Strip, runs: Runs, skipped: int = 0
    ) -> tuple[Links, ColumnEnds, ColumnEnds]:
        col_steps = self.metric.widths(strip.top + np.arange(len(strip.land)) + 0.5)
        return bridges_within(strip, runs, self._bounds, col_steps, skipped)

    def _across(
        self, findings: Sequence[Any], numbers: list[Array]
    ) -> tuple[list[Links], ColumnEnds, ColumnEnds]:
        """Return the bridges that come down into each part, and the column ends of them all."""
        first = open_columns(self.metric.shape[1])
        last = open_columns(self.metric.shape[1])
        entering = []
        for part, renumbered in zip(findings, numbers, strict=True):
            fill_open_columns(first, part.first, renumbered)
            entering.append(bridges_across(last, part.first, part.last, renumbered, self._bounds))
        return entering, first, last


class PairCollector(_BridgeCollector):
    """A `Collector` of the shortest bridge between each two islands."""

    def collect(self, strip: Strip, runs: Runs, piece_count: int) -> PairFindings:
        links, first, last = self._within(strip, runs)
        order = order_by_length(links.length, without_repeats(links), self._step)
        return PairFindings(links.take(shortest_per_pair(links, order, piece_count)), first, last)

    def merge(
        self, findings: list[PairFindings], numbers: list[Array], island_count: int
    ) -> PairFindings:
        entering, first, last = self._across(findings, numbers)
        entering = [each.take(full_order(each)) for each in entering]
        links = merge_links([each.links for each in findings], numbers, entering, self.workers)
        kept = shortest_per_pair(links, np.arange(links.size), island_count)
        return PairFindings(links.compacted(kept), first, last)


class ForestCollector(_BridgeCollector):
    """A `Collector` of the bridges that can be in the forest. `forest` then chooses among them."""

    def collect(self, strip: Strip, runs: Runs, piece_count: int) -> ForestFindings:
        is_crowded = _FEWEST_RUNS <= len(runs.labels) < _RUNS_AN_ISLAND * piece_count
        # Gaps are then in the order of their lengths, and all lie within the rows.
        by_gaps = is_crowded and self.metric.square and not self.metric.wrap
        links, first, last = self._within(strip, runs, LONGEST_GAP if by_gaps else 0)
        is_terminal = np.zeros(piece_count + 2, bool)  # The last two stand for no island.
        is_terminal[first.islands] = is_terminal[last.islands] = True
        forest = empty_forest(piece_count, np.flatnonzero(is_terminal[:-2]))
        if by_gaps:
            join_over_short_gaps(strip, runs, self._short_lengths(), forest)
        return ForestFindings([completed(forest, links, self._step)], empty_links(0), first, last)

    def _short_lengths(self) -> Array:
        lengths = (np.arange(1, LONGEST_GAP + 1) + self._bounds.extra_cells) * self.metric.height
        return np.where((self.shortest <= lengths) & (lengths <= self.longest), lengths, np.inf)

    def merge(
        self, findings: list[ForestFindings], numbers: list[Array], island_count: int
    ) -> ForestFindings:
        between, first, last = self._across(findings, numbers)
        between += map(_renumber, (part.between for part in findings), numbers)
        forests = [forest for part in findings for forest in part.forests]
        return ForestFindings(forests, concatenate_links(between), first, last)

    def forest(self, findings: ForestFindings, labeling: Labeling) -> Links:
        """Return the whole map's forest, in order."""
        forests = findings.forests
        numbers = labeling.piece_islands
        own = map(_renumber, (each.contested for each in forests), numbers)
        contested = concatenate_links([*own, findings.between])
        terminals = [
            islands[each.terminals] for each, islands in zip(forests, numbers, strict=True)
        ]
        a, b = np.hstack([*terminals, findings.between[:2]])
        stand_ins = contested._replace(a=a, b=b)
        won = spanning_forest(stand_ins, full_order(contested), labeling.count)
        shares = labeling.by_strip(contested.end[won] // self.metric.shape[1])
        by_strip = [contested.take(won[np.sort(share)]) for share in shares]
        return merge_links([each.sure for each in forests], numbers, by_strip, self.workers)


def _renumber(links: Links, numbers: Array) -> Links:
    return links._replace(a=numbers[links.a], b=numbers[links.b])
