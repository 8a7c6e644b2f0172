"""What every route offers: the islands, and candidate links for a selection to choose among."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from skerry.bridges.engine.regions import shortest_of_each_pair
from skerry.errors import InputError
from skerry.graph.link_set import LinkSet
from skerry.graph.links import Links, concatenate_links
from skerry.graph.selection import Candidates, among, needed_within, shortest_per_pair
from skerry.labeling.labeling import Labeling
from skerry.labeling.land_map import LandMap
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property


class RouteOptions(NamedTuple):
    """Checked options. The length bounds are inclusive, and allow for rounding already."""

    shortest: float
    longest: float
    cost: Any  # As `cost_rule` takes it.
    moves: int


class Route(ABC):
    """One way for bridges to run. Making one labels the map."""

    finds_every_pair: ClassVar[bool] = True
    """Whether any two islands have a link, unless something is in the way."""

    takes: ClassVar[tuple[str, ...]] = ()
    """Which of `barrier`, `min_length`, `cost` and `moves` have a meaning on this route."""

    labeling: Labeling
    costs: Array | None = None
    """The costs as a picture shows them, at the metric's `picture_scale`, if any were given."""

    nodata_is_water = True
    """False if the caller has given nodata a cost, and so needs no warning of crossing it."""

    @abstractmethod
    def __init__(self, land_map: LandMap, options: RouteOptions) -> None: ...

    @cached_property
    @abstractmethod
    def forest(self) -> LinkSet:
        """The minimum spanning forest of the links within the options' bounds."""

    @abstractmethod
    def pair_candidates(self, longest: float | Array) -> Candidates:
        """Return links up to a length, among which is the shortest of every pair in reach.

        An array has a length for each island, which bounds its links to later islands.
        """

    @abstractmethod
    def adjacent_regions(self) -> Links:
        """Return the pairs whose nearest-island regions share a cell side.

        Each has a length that is no less than that of the pair's shortest link.
        """

    def patch_candidates(self, longest: float | Array) -> Candidates:
        """Do as `pair_candidates` does, but with no third island crossed for free."""
        return self.pair_candidates(longest)

    def all_links(self, longest: float) -> LinkSet:
        return self.patch_candidates(longest).select(shortest_per_pair)

    def likely_links(self, sources: Array, may_bypass: Array, longest: float) -> Links:
        """Return links from the marked islands, with all those that no two marked ones bypass.

        Those have their exact lengths. Any others may be too long, and a pair may come twice. An
        island that has neither mark may be left out.
        """
        links = self.patch_candidates(longest).narrowed(shortest_per_pair).links
        return links.take(np.flatnonzero(sources[links.a] | sources[links.b]))

    def needed_links(self, longest: float) -> LinkSet:
        """Return the links that no two islands bypass."""
        reaches = np.full(self.labeling.count, longest)
        return self.patch_candidates(longest).select(needed_within(reaches))

    def _neighbours(self, longest: float) -> tuple[Links, Array]:
        """Return the forest's pairs and those with adjacent regions, and each island's reach."""
        pairs = concatenate_links([self.adjacent_regions(), self.forest.links])
        limits = np.full(self.labeling.count, -1.0)
        np.maximum.at(limits, np.minimum(pairs.a, pairs.b), pairs.length * (1 + 1e-9))
        return pairs, np.minimum(limits, longest)

    def neighbour_candidates(self, longest: float) -> Candidates:
        """Return one link for each pair of neighbouring islands."""
        pairs, limits = self._neighbours(longest)
        return self.pair_candidates(limits).narrowed(among(pairs))

    def planar_links(self, longest: float) -> LinkSet:
        """Return the exact links of the pairs of neighbours, with no island crossed for free."""
        pairs, limits = self._neighbours(longest)
        return self.patch_candidates(limits).select(among(pairs))

    def corridors(self, link_set: LinkSet, slack: float) -> Array:
        """Return the least extra cost of a link through each cell, or NaN if it is over `slack`."""
        raise InputError(f"corridors need a cost surface; use {Option('route', 'least-cost')}")


class PruningRoute(Route):
    """A route whose `likely_links` do not measure every pair."""

    @abstractmethod
    def candidates_around(self, reaches: Array) -> Candidates:
        """Return the shortest link of each pair that is within the reach of either island."""

    def needed_links(self, longest: float) -> LinkSet:
        """Return the links that no two islands bypass.

        The pruned search finds a few more than those. The longest that it leaves at each island is
        how far around that island the rule must look.
        """
        from skerry.graph.needed import needed_among

        everyone = np.ones(self.labeling.count, bool)
        likely = self.likely_links(everyone, everyone, longest)
        likely = shortest_of_each_pair(likely, self.labeling.count)
        likely = likely.take(needed_among(likely, everyone))
        reaches = np.full(self.labeling.count, -1.0)
        for ends in (likely.a, likely.b):
            np.maximum.at(reaches, ends, likely.length * (1 + 1e-9))
        reaches = np.minimum(reaches, longest)
        return self.candidates_around(reaches).select(needed_within(reaches))
