"""What each candidate patch would add to an index, alone and in greedy order.

A pair's share is what it counts beside its weights. With patch k added, the way from i to j is
the better of the old one and that through k, so a matrix of all shares needs no new search.

If k does not shorten the way from i to j, it shortens none to a patch that lies beyond j as seen
from k. So a walk down k's tree of shortest paths meets little more than the pairs that gain. After
the first round, a bound on each gain spares that walk for all but the few that could be the best.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from skerry.errors import TooLargeError
from skerry.formatting import counted, in_bytes
from skerry.graph.adjacency import Adjacency
from skerry.graph.links import Links
from skerry.options import Option
from skerry.patches.engine.candidates import Overlaps
from skerry.patches.engine.indices import Dispersal, Effort, links_and_decay
from skerry.patches.engine.removal import Decay
from skerry.patches.engine.trees import (
    Network,
    Preorder,
    ShortestPaths,
    empty_paths,
    empty_preorder,
    network_of,
    number_in_preorder,
    search_from,
)
from skerry.runtime.arrays import Array, FloatMatrix, Floats, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.limits import default_memory
from skerry.runtime.threads import WorkerPool, spans

_ROWS_AT_A_TIME = 64
_CANDIDATES_AT_A_TIME = 4
_LEAST_SHARE = 1e-150  # Less counts as 0, since a product of two would be a slow, subnormal number.
_ROUNDING = 1e-13
_TIE = 1e-11  # Of gains that are so near, the first candidate's counts as the greater.
_SECONDS_A_SHARE = 1e-9  # To update the matrix, as measured on 4,000 patches.
_SECONDS_A_HALF_LINK = 15e-9  # In one search, likewise.


class Choice(NamedTuple):
    """How candidates are chosen: up to so many, by gain for cost, within a budget."""

    most: int
    costs: Array
    budget: float
    overlaps: Overlaps | None


class Gains(NamedTuple):
    """By candidate, as parts of the `numerator` that the index has with none of them."""

    numerator: float
    alone: Array
    ranks: Array  # From 1, or 0.
    cumulative: Array
    spent: Array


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
def _pairs_gain(shares: _Shares, tree: Preorder, reached: int, place: int) -> float:
    """Return the gain in weighted share from one patch of a candidate's tree, or -1 for no way.

    The tree's values are the candidate's shares.
    """
    known = shares.matrix[tree.patches[place]]
    gain = 0.0
    is_shortened = False
    other = 1
    while other < reached:
        patch = np.uint64(tree.patches[np.uint64(other)])
        through = _in_series(
            tree.values[place], tree.values[np.uint64(other)], shares.is_exponential
        )
        if through > max(known[patch] * (1 + _ROUNDING), _LEAST_SHARE):
            is_shortened = True
            gain += shares.weights[patch] * (through - known[patch])
            other += 1
        else:
            other = tree.ends[np.uint64(other)]
    return gain if is_shortened else -1.0


@entry("paths", "tree", "gains")
def _connector_gains(
    shares: _Shares,
    network: Network,
    candidates: Annotated[Int64s, "candidates"],
    paths: ShortestPaths,
    tree: Preorder,
    gains: Annotated[Floats, "candidates"],
) -> None:
    """Write what each candidate adds to the pairs of other patches."""
    for index in range(len(candidates)):
        reached = search_from(network, candidates[index], np.inf, paths)
        number_in_preorder(network, paths, reached, tree)
        for place in range(reached):
            paths.distances[tree.patches[place]] = np.inf
            tree.values[place] = shares.matrix[candidates[index], tree.patches[place]]
        gains[index] = 0.0
        place = 1
        while place < reached:
            gain = _pairs_gain(shares, tree, reached, place)
            gains[index] += shares.weights[tree.patches[place]] * max(gain, 0.0)
            place = tree.ends[place] if gain < 0 else place + 1


@entry("gains")
def _gains_with(shares: _Shares, added: int, first: int, gains: Floats) -> None:
    """Write each candidate's gain in weighted share from the patch that was just added."""
    known = shares.matrix[added]
    for index in range(len(gains)):
        reach = shares.matrix[first + index]
        gain = 0.0
        for patch in range(len(reach)):
            through = _in_series(reach[added], reach[patch], shares.is_exponential)
            gain += shares.weights[patch] * max(through - known[patch], 0.0)
        gains[index] = gain


@entry("shares")
def _add(shares: _Shares, reach: Floats, first: int, stop: int) -> None:
    """Let the ways from some patches pass through a new one, which has these shares."""
    for patch in range(first, stop):
        known = shares.matrix[patch]
        for other in range(len(known)):
            through = _in_series(reach[patch], reach[other], shares.is_exponential)
            known[other] = max(known[other], through if through > _LEAST_SHARE else 0.0)


def check_room(count: int) -> None:
    """Refuse restoration among too many patches and candidates."""
    if (needed := 8 * count**2) > default_memory():
        raise TooLargeError(
            f"restoration among {count:,} patches needs {in_bytes(needed)} of memory; "
            f"drop the smallest with {Option('min_area')}, or crop the map"
        )


def _share_matrix(
    graph: Adjacency, lengths: Array, existing: int, decay: Decay, pool: WorkerPool
) -> Array:
    """Search from every patch. A candidate's links leave from a twin of it, which none enter."""
    count = len(graph.starts) - 1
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


class _Landscape:
    """The patches and the candidates added so far. Arrays are by candidate, unless they say."""

    def __init__(self, network: Network, existing: int, decay: Decay, pool: WorkerPool) -> None:
        self._existing = existing
        self._pool = pool
        self._lengths = network.lengths
        matrix = _share_matrix(network.adjacency, network.lengths, existing, decay, pool)
        present = np.where(np.arange(len(matrix)) < existing, network.weights, 0.0)
        self._shares = _Shares(matrix, present, decay.is_exponential)
        is_open = network.adjacency.targets < existing
        self._network = network._replace(lengths=np.where(is_open, network.lengths, np.inf))
        self.numerator = math.fsum(present * np.einsum("ij,j->i", matrix, present))
        self._fluxes = self._find_fluxes()
        self._connectors = np.zeros(len(matrix) - existing)  # Exact, or else upper bounds.
        self.is_exact = np.zeros(len(self._connectors), bool)

    def _find_fluxes(self) -> Array:
        matrix, weights, _ = self._shares
        return np.asarray(np.einsum("ij,j->i", matrix[self._existing :], weights))

    def gains(self, weights: Array) -> Array:
        """Return each candidate's gain where that `is_exact`, and else a bound on it."""
        return np.asarray(weights * (weights + 2 * self._fluxes) + self._connectors)

    def measure(self, candidates: Array) -> None:
        gains = np.empty(len(candidates))
        patches = candidates + self._existing

        def find(span: tuple[int, int]) -> None:
            some = slice(*span)
            scratch = empty_paths(self._network), empty_preorder(self._network)
            _connector_gains(self._shares, self._network, patches[some], *scratch, gains[some])

        if len(candidates):
            self._pool.each(find, spans(len(candidates), _CANDIDATES_AT_A_TIME))
        self._connectors[candidates] = gains
        self.is_exact[candidates] = True

    def add(self, candidate: int, weight: float) -> None:
        """Restore a candidate. Another's worth to a pair grows by no more than its ways to them."""
        patch = self._existing + candidate
        shares = self._shares
        reach = shares.matrix[patch].copy()
        rows = spans(len(reach), _ROWS_AT_A_TIME)
        self._pool.each(lambda span: _add(shares, reach, *span), rows)
        is_into = self._network.adjacency.targets == patch
        self._network.lengths[is_into] = self._lengths[is_into]
        fluxes = self._find_fluxes()
        others = fluxes + self._fluxes if shares.is_exponential else 2 * shares.weights.sum()
        with_added = np.empty(len(fluxes))
        _gains_with(shares, patch, self._existing, with_added)
        self._connectors += (fluxes - self._fluxes) * others + 2 * weight * with_added
        self.is_exact[:] = False
        shares.weights[patch] = weight
        self._fluxes = fluxes + weight * shares.matrix[self._existing :, patch]


def _best_of(
    landscape: _Landscape, waiting: Array, weights: Array, costs: Array, batch: int
) -> int:
    """Return the candidate with the most gain for its cost. Those that cost nothing come first."""
    if (is_free := costs[waiting] == 0).any():
        waiting = waiting[is_free]
    while True:
        scores = landscape.gains(weights)[waiting] / (1 if is_free.any() else costs[waiting])
        leaders = waiting[scores >= scores.max() * (1 - _TIE)]
        if landscape.is_exact[leaders].all():
            return int(leaders[0])
        ranked = waiting[np.argsort(-scores, kind="stable")]
        landscape.measure(ranked[~landscape.is_exact[ranked]][:batch])


def restoration_gains(
    weights: Array,
    links: Links,
    existing: int,
    dispersal: Dispersal,
    choice: Choice,
    effort: Effort,
) -> Gains:
    """Rank candidates. The first `existing` patches are there, and the rest are candidates."""
    total = len(weights)
    check_room(total)
    _, links, decay = links_and_decay(links, dispersal, np.arange(total) < existing)
    effort.check_time(
        total * (2 * links.size * _SECONDS_A_HALF_LINK + choice.most * total * _SECONDS_A_SHARE),
        f"ranking {counted(choice.most, 'candidate')} among {existing:,} patches",
        f"rank fewer, or drop the smallest patches with {Option('min_area')}",
    )
    landscape = _Landscape(network_of(weights, links), existing, decay, effort.pool)
    own = weights[existing:]
    landscape.measure(np.arange(len(own)))
    alone = landscape.gains(own)
    ranks = np.zeros(len(own), np.int64)
    cumulative, costs_so_far = np.zeros((2, len(own)))
    gained = 0.0
    for rank in range(1, choice.most + 1):
        spent = costs_so_far.max()
        waiting = np.flatnonzero(
            (ranks == 0) & (spent + choice.costs <= choice.budget * (1 + 1e-12))
        )
        if not len(waiting):
            break
        batch = _CANDIDATES_AT_A_TIME * effort.pool.workers
        best = _best_of(landscape, waiting, own, choice.costs, batch)
        gained += landscape.gains(own)[best]
        ranks[best] = rank
        cumulative[best] = gained
        costs_so_far[best] = math.fsum(choice.costs[ranks > 0])
        landscape.add(best, own[best])
        own = own if choice.overlaps is None else choice.overlaps.weights_after(ranks > 0)
        effort.pool.report(rank, choice.most)
    return Gains(landscape.numerator, alone, ranks, cumulative, costs_so_far)
