"""The Euclidean route, and its link set."""

from dataclasses import dataclass

import numpy as np

from skerry.bridges.engine.euclidean import regions
from skerry.bridges.engine.euclidean.search import ShoreSearch
from skerry.bridges.engine.euclidean.shore import (
    Shore,
    beside_the_inside,
    find_shore,
    with_poles_merged,
)
from skerry.bridges.engine.route import Route, RouteOptions
from skerry.errors import InputError
from skerry.graph.link_set import LinkSet
from skerry.graph.links import Links, concatenate_links, empty_links, full_order
from skerry.graph.paths import Paths, digital_lines, end_cells
from skerry.graph.selection import Candidates, shortest_per_pair, spanning_forest
from skerry.labeling.land_map import LandMap
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property


@dataclass(frozen=True, eq=False)
class SegmentLinks(LinkSet):
    """Each link is the segment between its end cells, by the shorter way round a wrapped map."""

    border: int = 0

    def paths(self, which: slice = slice(None)) -> Paths:
        links = self.links.take(which)
        width = self.metric.shape[1]
        col_spans = links.end % width - links.start % width
        if self.metric.wrap:
            col_spans -= np.where(2 * np.abs(col_spans) > width, np.sign(col_spans) * width, 0)
        paths = digital_lines(links, col_spans, width)
        if self.border:  # A line that starts on the border's inner edge leaves it at once.
            farthest = np.subtract(self.metric.shape, self.border + 1)[:, None]
            rows, cols = np.clip(np.divmod(paths.cells, width), self.border, farthest)
            paths.cells[:] = rows * width + cols
            paths.cells[paths.offsets[:-1]], paths.cells[paths.offsets[1:] - 1] = links[3:]
        return paths

    def polylines(self, long_span: float) -> Paths:
        return end_cells(self.links)


class EuclideanRoute(Route):
    def __init__(self, land_map: LandMap, options: RouteOptions) -> None:
        if land_map.metric.circles_the_globe and not land_map.metric.wrap:
            raise InputError(
                f"great circles cross a 360-degree map's edge; leave out {Option('wrap', False)}"
            )
        self.labeling, _ = land_map.label()
        self._longest = options.longest
        self._pool = land_map.pool

    @cached_property
    def forest(self) -> LinkSet:
        return self._forest_candidates().select(spanning_forest)

    def _forest_candidates(self) -> Candidates:
        if (shore := self._shore()) is None:
            return self._candidates(empty_links(0))
        shore, at_poles = with_poles_merged(shore, self.labeling.metric)
        search = ShoreSearch(shore, self.labeling, self._pool)
        del shore  # The search has a sorted copy.
        return self._candidates(
            concatenate_links([at_poles, search.nearest_networks(self._longest)])
        )

    def pair_candidates(self, longest: float | Array) -> Candidates:
        links = empty_links(0)
        if (shore := self._shore()) is not None:
            search = ShoreSearch(shore, self.labeling, self._pool)
            links = search.pairs(np.broadcast_to(longest, self.labeling.count))
        return self._candidates(links)._replace(selected_by=shortest_per_pair)

    def adjacent_regions(self) -> Links:
        has_pairs = self.labeling.count > 1
        return regions.adjacent_regions(self.labeling, self._pool) if has_pairs else empty_links(0)

    def _shore(self) -> Shore | None:
        """Return the points at which links may end, or `None` if no two islands have any."""
        labeling = self.labeling
        if labeling.count < 2:
            return None
        runs = labeling.all_runs()
        if labeling.border:
            runs = beside_the_inside(runs, labeling.metric.shape, labeling.border)
            if len(np.unique(runs.labels)) < 2:
                return None
        return find_shore(runs, labeling.metric, self._pool.workers)

    def _candidates(self, found: Links) -> Candidates:
        count = self.labeling.count
        metric = self.labeling.metric
        links = found.take(full_order(found))
        return Candidates(
            links,
            count,
            lambda which: SegmentLinks(links.take(which), count, metric, self.labeling.border),
        )
