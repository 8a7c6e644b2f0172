"""The Euclidean route, and its link set."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from skerry.bridges.engine.euclidean import regions
from skerry.bridges.engine.euclidean.search import ShoreSearch, TreeSearch
from skerry.bridges.engine.euclidean.shore import (
    Shore,
    beside_the_inside,
    find_shore,
    with_poles_merged,
)
from skerry.bridges.engine.route import PruningRoute, RouteOptions
from skerry.errors import InputError
from skerry.graph.link_set import LinkSet
from skerry.graph.links import Links, concatenate_links, empty_links, full_order
from skerry.graph.paths import Paths, digital_lines, end_cells
from skerry.graph.selection import Candidates, shortest_per_pair, spanning_forest
from skerry.labeling.land_map import LandMap
from skerry.labeling.runs import Runs
from skerry.model.grid import check_claim
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property

if TYPE_CHECKING:
    from skerry.bridges.engine.euclidean.sides import SideSearch

_BYTES_A_CELL = 12


@dataclass(frozen=True, eq=False)
class SegmentLinks(LinkSet):
    """Each link is the segment between its end cells, by the shorter way round a wrapped map."""

    border: int = 0
    points: Array | None = None

    @property
    def end_points(self) -> Array | None:
        return self.points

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


class EuclideanRoute(PruningRoute):
    def __init__(self, land_map: LandMap, options: RouteOptions) -> None:
        metric = land_map.metric
        if metric.circles_the_globe and not metric.wrap:
            raise InputError(
                f"great circles cross a 360-degree map's edge; leave out {Option('wrap', False)}"
            )
        if metric.from_centroids and metric.wrap and metric.ground.earth is None:
            raise InputError("an island on a plane that wraps may have no centroid")
        self.labeling, _ = land_map.label()
        self._longest = options.longest
        self._pool = land_map.pool
        wraps_on_a_plane = metric.wrap and metric.ground.earth is None
        self._follows_outlines = self.labeling.outlines is not None and not (
            metric.from_centers or land_map.border or wraps_on_a_plane
        )
        self._uses_sides = self._follows_outlines or metric.stretched or metric.from_centroids

    @cached_property
    def forest(self) -> LinkSet:
        at_poles = empty_links(0)
        search: TreeSearch | None = None
        if self._uses_sides:
            search = self._side_search
        elif (shore := self._shore()) is not None:
            shore, at_poles = with_poles_merged(shore, self.labeling.metric)
            search = ShoreSearch(shore, self.labeling, self._pool)
            del shore  # The search has a sorted copy.
        nearest = search.nearest_networks(self._longest) if search else empty_links(0)
        del search
        return self._candidates(concatenate_links([at_poles, nearest])).select(spanning_forest)

    def pair_candidates(self, longest: float | Array) -> Candidates:
        limits = np.broadcast_to(longest, self.labeling.count)
        links = search.pairs(limits) if (search := self._search()) else empty_links(0)
        return self._candidates(links)._replace(selected_by=shortest_per_pair)

    def likely_links(self, sources: Array, may_bypass: Array, longest: float) -> Links:
        search = self._search()
        return search.likely_links(sources, may_bypass, longest) if search else empty_links(0)

    def candidates_around(self, reaches: Array) -> Candidates:
        search = self._search()
        return self._candidates(search.pairs(reaches, both_ways=True) if search else empty_links(0))

    def adjacent_regions(self) -> Links:
        if self.labeling.count < 2:
            return empty_links(0)
        pairs = regions.adjacent_regions(self.labeling, self._pool)
        if self._uses_sides and self._side_search:  # The cells' lengths are then no bounds.
            pairs = pairs._replace(length=self._side_search.upper_bounds(pairs.a, pairs.b))
        return pairs

    def _search(self) -> TreeSearch | None:
        """Return a search of the islands, or `None` if no two have a place for a link to end."""
        if self._uses_sides:
            return self._side_search
        shore = self._shore()
        return None if shore is None else ShoreSearch(shore, self.labeling, self._pool)

    @cached_property
    def _side_search(self) -> "SideSearch | None":
        from skerry.bridges.engine.euclidean import sides

        labeling = self.labeling
        if labeling.count < 2:
            return None
        if labeling.metric.from_centroids:
            found = sides.centroids_of(labeling)
        elif self._follows_outlines and labeling.outlines:
            found = sides.sides_of_outlines(labeling.outlines, labeling.metric)
        elif (runs := self._runs()) is not None:
            check_claim(labeling.metric.shape, cell_bytes=_BYTES_A_CELL)
            found = sides.sides_of_cells(runs, labeling.metric)
        else:
            return None
        return sides.SideSearch(found, labeling, self._pool)

    def _runs(self) -> Runs | None:
        """Return the land at which links may end, or `None` if no two islands have any."""
        labeling = self.labeling
        if labeling.count < 2:
            return None
        runs = labeling.all_runs()
        if labeling.border:
            runs = beside_the_inside(runs, labeling.metric.shape, labeling.border)
            if len(np.unique(runs.labels)) < 2:
                return None
        return runs

    def _shore(self) -> Shore | None:
        runs = self._runs()
        return None if runs is None else find_shore(runs, self.labeling.metric, self._pool.workers)

    def _candidates(self, found: Links) -> Candidates:
        links = found.take(full_order(found))
        return Candidates(
            links, self.labeling.count, lambda which: self._link_set(links.take(which))
        )

    def _link_set(self, links: Links) -> LinkSet:
        labeling = self.labeling
        points = None
        if self._uses_sides and self._side_search:
            links, points = self._side_search.on_cells(links)
            if not (self._follows_outlines or labeling.metric.from_centroids):
                points = None  # As on any other grid, a link is drawn between its cells.
        return SegmentLinks(links, labeling.count, labeling.metric, labeling.border, points)
