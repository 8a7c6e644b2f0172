"""The betweenness of Bodin and Saura (2010), by Brandes's (2001) pass back over each search.

A pair with several shortest paths is shared equally among them.
"""

import math
from dataclasses import dataclass

import numpy as np

from skerry.graph.links import Links
from skerry.graph.needed import needed_among
from skerry.patches.engine.indices import (
    Dispersal,
    Effort,
    links_and_decay,
    local_numbers,
    search_everywhere,
)
from skerry.patches.engine.removal import Decay
from skerry.patches.engine.trees import Network, ShortestPaths, empty_paths, network_of, search_from
from skerry.runtime.arrays import Array, FloatMatrix, Floats
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.threads import spans, stop_if_abandoned

_LEAST_LENGTH = 1e-10  # Of the mean link. Without one, paths could go round among touching patches.
_SOURCES_AT_A_TIME = 16


@kernel
def _leads_to(network: Network, distances: Array, half: int, patch: int, tie: float) -> bool:
    """Return whether a patch's link is the last of a shortest path to it."""
    before = distances[network.adjacency.targets[half]]
    return bool(
        before < distances[patch] and before + network.lengths[half] <= distances[patch] + tie
    )


@entry("paths", "scratch", "sums")
def _add_sources(
    network: Network,
    decay: Decay,
    tie: float,
    sources: tuple[int, int],
    paths: ShortestPaths,
    scratch: FloatMatrix,
    sums: Floats,
) -> None:
    """Add what the pairs from some sources count to each patch that their paths pass through."""
    starts, targets = network.adjacency
    path_counts = scratch[0]
    carried = scratch[1]
    for source in range(sources[0], sources[1]):
        if not network.weights[source]:
            continue
        reached = search_from(network, source, decay.limit, paths)
        for patch in paths.order[:reached]:
            path_counts[patch] = 1.0 if patch == source else 0.0
            carried[patch] = 0.0
            for half in range(starts[patch], starts[patch + 1]):
                if _leads_to(network, paths.distances, half, patch, tie):
                    path_counts[patch] += path_counts[targets[half]]
        for index in range(reached - 1, 0, -1):
            patch = paths.order[index]
            sums[patch] += network.weights[source] * carried[patch]
            own = network.weights[patch] * math.exp(decay.rate * paths.distances[patch])
            each = (own + carried[patch]) / path_counts[patch]
            for half in range(starts[patch], starts[patch + 1]):
                if _leads_to(network, paths.distances, half, patch, tie):
                    carried[targets[half]] += each * path_counts[targets[half]]
        for patch in paths.order[:reached]:
            paths.distances[patch] = np.inf


@dataclass(frozen=True)
class _Task:
    network: Network
    decay: Decay
    tie: float

    def __call__(self, sources: tuple[int, int]) -> Array:
        sums = np.zeros(len(self.network.weights))
        scratch = empty_paths(self.network), np.empty((2, len(sums)))
        for first, stop in spans(sources[1] - sources[0], _SOURCES_AT_A_TIME):
            stop_if_abandoned()
            some = sources[0] + first, sources[0] + stop
            _add_sources(self.network, self.decay, self.tie, some, *scratch, sums)
        return sums


def betweenness_of(weights: Array, links: Links, dispersal: Dispersal, effort: Effort) -> Array:
    """Only needed links are paths, so that a tie is shared alike whichever others the graph has."""
    everyone = np.ones(len(weights), bool)
    _, links, decay = links_and_decay(
        links.take(needed_among(links, everyone)), dispersal, everyone
    )
    least = _LEAST_LENGTH * (float(links.length.sum()) / max(links.size, 1) or 1 / -decay.rate)
    places = local_numbers(links, len(weights))
    links = links._replace(a=places[links.a], b=places[links.b], length=links.length.clip(least))
    network = network_of(weights[np.argsort(places)], links)
    sums = np.zeros(len(weights))
    for part in search_everywhere(_Task(network, decay, least / 4), network, effort):
        sums += part
    return sums[places] / 2  # Each pair was met from both its ends.
