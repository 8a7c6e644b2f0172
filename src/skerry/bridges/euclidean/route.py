"""The Euclidean route, and its link set."""

from collections.abc import Callable

import numpy as np

from skerry.bridges.euclidean.search import ShoreSearch
from skerry.bridges.route import Route, RouteOptions
from skerry.errors import InputError
from skerry.graph.link_set import LinkSet
from skerry.graph.links import Links, empty_links, full_order
from skerry.graph.paths import Paths, digital_lines, end_cells
from skerry.graph.selection import Candidates, Selection, shortest_per_pair
from skerry.labeling.land_map import LandMap


class SegmentLinks(LinkSet):
    """Each link is the segment between its end cells, by the shorter way round a wrapped map."""

    def paths(self, which: slice = slice(None)) -> Paths:
        links, width = self.links.take(which), self.metric.shape[1]
        col_spans = links.end % width - links.start % width
        if self.metric.wrap:
            col_spans -= np.sign(col_spans) * width * (2 * np.abs(col_spans) > width)
        return digital_lines(links, col_spans, width)

    def polylines(self, long_span: float) -> Paths:
        return end_cells(self.links)


class EuclideanRoute(Route):
    def __init__(self, land_map: LandMap, options: RouteOptions) -> None:
        if land_map.metric.circles_the_globe and not land_map.metric.wrap:
            raise InputError("great circles cross a 360-degree map's edge; leave out wrap=False")
        self.labeling, _ = land_map.label()
        self._longest, self._pool = options.longest, land_map.pool

    def forest_candidates(self) -> Candidates:
        return self._candidates(ShoreSearch.nearest_networks, self._longest)

    def pair_candidates(self, longest: float) -> Candidates:
        return self._candidates(ShoreSearch.pairs, longest, shortest_per_pair)

    def _candidates(
        self,
        search: Callable[[ShoreSearch], Links],
        longest: float,
        selected_by: Selection | None = None,
    ) -> Candidates:
        count, metric, links = self.labeling.count, self.labeling.metric, empty_links(0)
        if count > 1:
            links = search(ShoreSearch(self.labeling, longest, self._pool))
            links = links.take(full_order(links))
        return Candidates(
            links, count, lambda which: SegmentLinks(links.take(which), count, metric), selected_by
        )
