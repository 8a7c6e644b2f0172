"""Candidates that may overlap one another, as sites that do not, and their links.

A site is the land that one set of candidates has in common. On a map, the sites are the first
islands and the patches follow. In the links that are returned, the patches come first.
"""

from typing import NamedTuple

import numpy as np

from skerry.bridges.engine.regions import shortest_of_each_pair
from skerry.bridges.engine.route import Route
from skerry.graph.links import Links, concatenate_links, links_between
from skerry.runtime.arrays import Array


class Overlaps(NamedTuple):
    """Candidate `candidates[i]` has the site `sites[i]`, which gives it `weights[i]`."""

    candidates: Array
    sites: Array
    weights: Array

    def weights_after(self, is_added: Array) -> Array:
        """Return what each candidate has that none of the added ones has."""
        is_new = ~np.isin(self.sites, self.sites[is_added[self.candidates]])
        return np.bincount(self.candidates, self.weights * is_new, len(is_added)).astype(float)


class SiteMap(NamedTuple):
    """Candidate `candidates[i]` has the island `islands[i]` of a route's map."""

    route: Route
    candidates: Array
    islands: Array
    site_count: int
    candidate_count: int

    @property
    def _is_site(self) -> Array:
        return np.arange(self.route.labeling.count) < self.site_count

    def all_links(self, longest: float) -> Links:
        found = self.route.patch_candidates(np.where(self._is_site, longest, -1.0))
        return self._between_candidates(found.links)

    def planar_links(self, longest: float) -> Links:
        return self._between_candidates(self.route.planar_links(longest).links)

    def needed_links(self, longest: float) -> Links:
        """Return enough links for PC. A site may never be restored, so it bypasses none."""
        is_site = self._is_site
        return self._between_candidates(self.route.likely_links(is_site, ~is_site, longest))

    def _between_candidates(self, links: Links) -> Links:
        """Give each site's links to all its candidates, and join those at a length of 0."""
        patches = np.arange(self.route.labeling.count - self.site_count)
        islands = np.append(self.islands, patches + self.site_count)
        order = np.argsort(islands, kind="stable")
        owners = np.append(self.candidates + len(patches), patches)[order].astype(np.int32)
        starts = np.searchsorted(islands[order], np.arange(self.route.labeling.count + 1))
        sites = np.arange(self.site_count)
        links = links.take(np.flatnonzero(np.minimum(links.a, links.b) < self.site_count))
        links = concatenate_links([links, links_between(sites, sites, np.zeros(len(sites)))])
        for _ in range(2):  # Each turn spreads the links' first ends, and swaps the two.
            counts = np.diff(starts)[links.a]
            copies = np.repeat(np.arange(links.size), counts)
            places = np.arange(len(copies)) + (starts[links.a + 1] - np.cumsum(counts))[copies]
            links = links.take(copies)
            links = links._replace(a=links.b, b=owners[places])
        return shortest_of_each_pair(links, len(patches) + self.candidate_count)
