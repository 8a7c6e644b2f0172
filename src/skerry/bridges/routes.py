"""The three routes behind one face: a forest of bridges, their paths, and all pairs in reach."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from skerry.bridges.archipelago import Archipelago, survey
from skerry.bridges.euclidean import Shores
from skerry.bridges.least_cost import (
    Landscape,
    ground_distances,
    least_cost_forest,
    least_cost_pairs,
)
from skerry.bridges.links import Links, blank_links, first_of_each_pair
from skerry.bridges.paths import Paths, digital_lines, eastward_spans, shortest_spans
from skerry.bridges.runs import Strip, pack
from skerry.bridges.spread import surface_of
from skerry.bridges.summary import Spanning
from skerry.grid import Array
from skerry.work import Crew


class Bridges(NamedTuple):
    """Links in order, with their ground distances where those differ from their lengths."""

    links: Links
    distances: Array | None = None


class Route(Protocol):
    @property
    def archipelago(self) -> Archipelago:
        """The islands, and the barriers that carving must respect."""

    @property
    def forest(self) -> Bridges:
        """The minimum spanning forest."""

    def pairs(self, longest: float) -> Bridges:
        """Return the shortest bridge between each two islands in reach."""

    def paths(self, which: slice) -> Paths:
        """Return the cells of some of the forest's bridges, from `start` to `end` inclusive."""

    def corners(self, half_turn: float) -> Paths:
        """Return the cells through which to draw each bridge of the forest as a line.

        A straight bridge of `half_turn` columns or more has its middle too, to tell its way round.
        """


def _ends(links: Links) -> Paths:
    return Paths(2 * np.arange(links.size + 1), np.stack([links.start, links.end], axis=1).ravel())


@dataclass
class StraightRoute:
    archipelago: Archipelago
    forest: Bridges
    spanning: Spanning

    def pairs(self, longest: float) -> Bridges:
        found = self.archipelago
        spanning = self.spanning._replace(longest=longest, keep=first_of_each_pair)
        _, links = survey(found.strips, found.ruler, found.touch, spanning=spanning)
        return Bridges(links or blank_links(0))

    def paths(self, which: slice) -> Paths:
        links, width = self.forest.links.take(which), self.archipelago.ruler.shape[1]
        return digital_lines(links, eastward_spans(links, width), width)

    def corners(self, half_turn: float) -> Paths:
        links, width = self.forest.links, self.archipelago.ruler.shape[1]
        spans, (offsets, cells) = eastward_spans(links, width), _ends(links)
        is_long = spans >= half_turn
        middles = links.start - links.start % width + (links.start + spans // 2) % width
        cells = np.insert(cells, offsets[:-1][is_long] + 1, middles[is_long])
        return Paths(offsets + np.append(0, np.cumsum(is_long)), cells)


@dataclass
class EuclideanRoute:
    archipelago: Archipelago
    longest: float
    crew: Crew

    def _search(self, longest: float, every_pair: bool) -> Bridges:
        if self.archipelago.count < 2:
            return Bridges(blank_links(0))
        shores = Shores(self.archipelago, longest, self.crew)
        return Bridges(shores.pairs() if every_pair else shores.forest())

    @cached_property
    def forest(self) -> Bridges:
        return self._search(self.longest, every_pair=False)

    def pairs(self, longest: float) -> Bridges:
        return self._search(longest, every_pair=True)

    def paths(self, which: slice) -> Paths:
        links, ruler = self.forest.links.take(which), self.archipelago.ruler
        width = ruler.shape[1]
        return digital_lines(links, shortest_spans(links, width, ruler.wrap), width)

    def corners(self, half_turn: float) -> Paths:
        return _ends(self.forest.links)


class LeastCostRoute:
    def __init__(
        self,
        archipelago: Archipelago,
        labels: Array,
        costs: Array,
        moves: int,
        longest: float,
        crew: Crew,
    ) -> None:
        ruler, strips = archipelago.ruler, archipelago.strips
        walls = [pack(costs[top:bottom] == np.inf) for top, bottom in strips.bounds]
        self.archipelago = replace(archipelago, strips=strips.changed(_with_barrier, walls))
        surface = surface_of(costs, ruler, moves)
        self._landscape = Landscape(surface, labels.ravel(), archipelago.count, ruler.from_centers)
        self._crew = crew
        links, self._paths = least_cost_forest(self._landscape, longest, crew)
        self.forest = Bridges(links, ground_distances(self._landscape, self._paths))

    def pairs(self, longest: float) -> Bridges:
        return Bridges(*least_cost_pairs(self._landscape, longest, self._crew))

    def paths(self, which: slice) -> Paths:
        return self._paths.take(np.arange(*which.indices(self.forest.links.size)))

    def corners(self, half_turn: float) -> Paths:
        return self._paths


def _with_barrier(strip: Strip, barrier: Array) -> Strip:
    return strip._replace(barrier=barrier)
