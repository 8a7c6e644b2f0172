"""The straight route, and its link set."""

import numpy as np

from skerry.bridges.engine.route import Route, RouteOptions
from skerry.bridges.engine.straight import whole_map
from skerry.bridges.engine.straight.collector import ForestCollector, PairCollector
from skerry.graph.link_set import LinkSet
from skerry.graph.links import Links
from skerry.graph.paths import Paths, digital_lines, end_cells
from skerry.graph.selection import Candidates, Selection, shortest_per_pair, spanning_forest
from skerry.labeling.labeling import label_strips
from skerry.labeling.land_map import LandMap
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property


class StraightLinks(LinkSet):
    """Each link runs east or south from its start, over water only."""

    may_cross_land = False

    @property
    def has_whole_lengths(self) -> bool:
        return self.unit == "cells"

    def paths(self, which: slice = slice(None)) -> Paths:
        links = self.links.take(which)
        width = self.metric.shape[1]
        return digital_lines(links, (links.end - links.start) % width, width)

    def polylines(self, long_span: float) -> Paths:
        links = self.links
        width = self.metric.shape[1]
        col_spans = (links.end - links.start) % width
        offsets, cells = end_cells(links)
        is_long = col_spans >= long_span
        middles = links.start - links.start % width + (links.start + col_spans // 2) % width
        cells = np.insert(cells, offsets[:-1][is_long] + 1, middles[is_long])
        return Paths(offsets + np.append(0, np.cumsum(is_long)), cells)


class StraightRoute(Route):
    finds_every_pair = False
    takes = ("barrier", "min_length")

    def __init__(self, land_map: LandMap, options: RouteOptions) -> None:
        self._shortest = options.shortest
        self._longest = options.longest
        self._workers = land_map.pool.workers
        collector = ForestCollector(land_map.metric, self._shortest, self._longest, self._workers)
        # A collector takes each row's cells as alike.
        used = None if land_map.metric.stretched else collector
        self.labeling, findings = land_map.label(used)
        self._forest: Links | None = None
        if used and findings:
            self._forest = collector.forest(findings, self.labeling)

    @cached_property
    def forest(self) -> LinkSet:
        return self._forest_candidates().select(spanning_forest)

    def _forest_candidates(self) -> Candidates:
        if self._forest is None:
            return self.pair_candidates(self._longest)
        return self._candidates(self._forest, spanning_forest)

    def pair_candidates(self, longest: float | Array) -> Candidates:
        labeling = self.labeling
        longest = float(np.max(longest, initial=0))
        if labeling.is_given or labeling.metric.stretched:
            return self._candidates(whole_map.all_bridges(labeling, self._shortest, longest))
        collector = PairCollector(labeling.metric, self._shortest, longest, self._workers)
        _, found = label_strips(labeling.strips, labeling.metric, labeling.neighbourhood, collector)
        return self._candidates(found.links, shortest_per_pair)

    def adjacent_regions(self) -> Links:
        return whole_map.adjacent_regions(self.labeling)

    def _candidates(self, links: Links, selected_by: Selection | None = None) -> Candidates:
        count = self.labeling.count
        metric = self.labeling.metric
        return Candidates(
            links, count, lambda which: StraightLinks(links.take(which), count, metric), selected_by
        )
