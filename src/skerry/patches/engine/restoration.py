"""What each candidate patch would add to an index, alone and in greedy order.

A pair's share is what it counts beside its weights. With patch k added, the way from i to j is
the better of the old one and that through k, so a matrix of all shares needs no new search.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from skerry.errors import TooLargeError
from skerry.formatting import in_bytes
from skerry.graph.adjacency import Adjacency, adjacency_of_edges
from skerry.graph.links import Links
from skerry.options import Option
from skerry.patches.engine.indices import Dispersal, links_and_decay
from skerry.patches.engine.removal import Decay
from skerry.patches.engine.trees import Network, ShortestPaths, empty_paths, search_from
from skerry.runtime.arrays import Array, FloatMatrix, Floats, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.limits import default_memory
from skerry.runtime.threads import WorkerPool, spans

_ROWS_AT_A_TIME = 64
_CANDIDATES_AT_A_TIME = 8
_LEAST_SHARE = 1e-150  # Less counts as 0, since a product of two would be a slow, subnormal number.
_ROUNDING = 1e-13


class Gains(NamedTuple):
    """By candidate, as parts of the `numerator` that the index has with none of them."""

    numerator: float
    alone: Array
    ranks: Array  # From 1, or 0.
    cumulative: Array


class _Shares(NamedTuple):
    """By patch, with the candidates last. A way passes only through patches that are present."""

    matrix: Annotated[FloatMatrix, "patches", "patches"]
    weights: Annotated[Floats, "patches"]  # 0 for a candidate that is yet to be added.
    is_exponential: bool


@kernel
def _in_series(first: float, second: float, is_exponential: bool) -> float:
    """Return the share of two ways, one after the other."""
    if is_exponential:
        return first * second
    return first * second / max(first + second - first * second, _LEAST_SHARE)


@entry("paths", "rows")
def _fill_rows(
    network: Network, decay: Decay, sources: Int64s, paths: ShortestPaths, rows: FloatMatrix
) -> None:
    for row in range(len(sources)):
        for patch in paths.order[: search_from(network, sources[row], np.inf, paths)]:
            distance = paths.distances[patch]
            paths.distances[patch] = np.inf
            share = math.exp(decay.rate * distance) if decay.is_exponential else 1 / (1 + distance)
            if patch < rows.shape[1] and share > _LEAST_SHARE:
                rows[row, patch] = share


@kernel
def _list_shortened(shares: _Shares, graph: Adjacency, candidate: int, patches: Array) -> int:
    """List the patches whose way to some neighbour of a candidate is better through it.

    Both ends of any pair that gains are among these. Return how many there are.
    """
    reach = shares.matrix[candidate]
    patches[:] = 0
    for other in graph.targets[graph.starts[candidate] : graph.starts[candidate + 1]]:
        known = shares.matrix[other]
        for patch in range(len(reach)):
            through = _in_series(reach[patch], reach[other], shares.is_exponential)
            patches[patch] |= through > known[patch] * (1 + _ROUNDING)
    count = 0
    for patch in range(len(reach)):
        if patches[patch] and shares.weights[patch]:
            patches[count] = patch
            count += 1
    return count


@entry("patches", "gains")
def _find_gains(
    shares: _Shares,
    graph: Adjacency,
    candidates: Annotated[Int64s, "candidates"],
    own_weights: Annotated[Floats, "candidates"],
    patches: Int64s,
    gains: Annotated[Floats, "candidates"],
) -> None:
    weights = shares.weights
    for index in range(len(candidates)):
        reach = shares.matrix[candidates[index]]
        flux = 0.0
        for patch in range(len(reach)):
            flux += weights[patch] * reach[patch]
        count = _list_shortened(shares, graph, candidates[index], patches)
        connector = 0.0
        for place in range(count):
            patch = patches[place]
            known = shares.matrix[patch]
            gained = 0.0
            for later in range(place + 1, count):
                other = np.uint64(patches[np.uint64(later)])
                through = _in_series(reach[patch], reach[other], shares.is_exponential)
                gained += weights[other] * max(through - known[other], 0.0)
            connector += weights[patch] * gained
        own = own_weights[index]
        gains[index] = own * own + 2 * own * flux + 2 * connector


@entry("shares")
def _add(shares: _Shares, reach: Floats, first: int, stop: int) -> None:
    """Let the ways from some patches pass through a new one, which has these shares."""
    for patch in range(first, stop):
        known = shares.matrix[patch]
        for other in range(len(known)):
            through = _in_series(reach[patch], reach[other], shares.is_exponential)
            known[other] = max(known[other], through if through > _LEAST_SHARE else 0.0)


def _share_matrix(
    graph: Adjacency, lengths: Array, existing: int, decay: Decay, pool: WorkerPool
) -> Array:
    """Search from every patch. A candidate's links leave from a twin of it, which none enter."""
    count = len(graph.starts) - 1
    if (needed := 8 * count**2) > default_memory():
        raise TooLargeError(
            f"restoration among {count:,} patches needs {in_bytes(needed)} of memory; "
            f"drop the smallest with {Option('min_area')}, or crop the map"
        )
    dead_ends = np.full(count - existing, graph.starts[existing])
    starts = np.concatenate([graph.starts[:existing], dead_ends, graph.starts[existing:]])
    network = Network(
        np.zeros(len(starts) - 1), Adjacency(starts, graph.targets), lengths, graph.targets
    )
    sources = np.append(np.arange(existing), np.arange(count, len(starts) - 1))
    matrix = np.zeros((count, count))

    def fill(span: tuple[int, int]) -> None:
        rows = slice(*span)
        _fill_rows(network, decay, sources[rows], empty_paths(network), matrix[rows])

    list(pool.map(fill, spans(count, _ROWS_AT_A_TIME)))
    np.fill_diagonal(matrix, 1)
    return matrix


def restoration_gains(
    weights: Array, links: Links, existing: int, dispersal: Dispersal, count: int, pool: WorkerPool
) -> Gains:
    """Rank `count` candidates. The first `existing` patches are there, and the rest candidates."""
    _, links, decay = links_and_decay(links, dispersal)
    graph, numbers = adjacency_of_edges(len(weights), links.a, links.b)
    matrix = _share_matrix(graph, links.length[numbers], existing, decay, pool)
    present = np.where(np.arange(len(weights)) < existing, weights, 0.0)
    shares = _Shares(matrix, present, decay.is_exponential)
    numerator = math.fsum(present * np.einsum("ij,j->i", matrix, present))
    waiting = np.arange(existing, len(weights))
    alone = gains = _gains(shares, graph, waiting, weights, pool)
    ranks = np.zeros(len(waiting), np.int64)
    cumulative = np.zeros(len(waiting))
    total = 0.0
    for rank in range(1, count + 1):
        if rank > 1:
            gains = _gains(shares, graph, waiting, weights, pool)
        place = int(np.argmax(gains >= gains.max() * (1 - 1e-11)))  # The first of equal ones.
        best = waiting[place]
        total += gains[place]
        ranks[best - existing] = rank
        cumulative[best - existing] = total
        waiting = np.delete(waiting, place)
        present[best] = weights[best]
        reach = matrix[best].copy()
        for first, stop in spans(len(weights), _ROWS_AT_A_TIME):
            _add(shares, reach, first, stop)
        pool.report(rank, count)
    return Gains(numerator, alone, ranks, cumulative)


def _gains(
    shares: _Shares, graph: Adjacency, candidates: Array, weights: Array, pool: WorkerPool
) -> Array:
    gains = np.empty(len(candidates))

    def find(span: tuple[int, int]) -> None:
        some = candidates[slice(*span)]
        scratch = np.empty(len(weights), np.int64)
        _find_gains(shares, graph, some, weights[some], scratch, gains[slice(*span)])

    if len(candidates):
        pool.each(find, spans(len(candidates), _CANDIDATES_AT_A_TIME))
    return gains
