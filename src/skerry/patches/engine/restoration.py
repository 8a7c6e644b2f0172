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
from skerry.patches.engine.backups import Split, is_sparse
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
_SECONDS_A_LINK = 30e-9  # In one search, likewise.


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
    """By patch, with the candidates last. A way leads only into patches that are present."""

    matrix: Annotated[FloatMatrix, "patches", "patches"]
    weights: Annotated[Floats, "patches"]  # 0 for a candidate that is yet to be added.
    is_exponential: bool


@kernel
def _in_series(first: float, second: float, is_exponential: bool) -> float:
    """Return the share of two ways, one after the other."""
    if is_exponential:
        return first * second
    return first * second / max(first + second - first * second, _LEAST_SHARE)


@kernel
def _share_at(decay: Decay, distance: float) -> float:
    share = math.exp(decay.rate * distance) if decay.is_exponential else 1 / (1 + distance)
    return share if share > _LEAST_SHARE else 0.0


@entry("paths", "rows")
def _fill_rows(
    network: Network, decay: Decay, sources: Int64s, paths: ShortestPaths, rows: FloatMatrix
) -> None:
    for row in range(len(sources)):
        for patch in paths.order[: search_from(network, sources[row], np.inf, paths)]:
            distance = paths.distances[patch]
            paths.distances[patch] = np.inf
            rows[row, patch] = _share_at(decay, distance)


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


@entry("bounds")
def _raise_bounds(shares: _Shares, added: int, first: int, bounds: Floats) -> None:
    """Add the most that a new patch can have raised each candidate's worth to other pairs.

    Only a way through both gains. It gains no more than its part as far as the new patch does,
    times the share of the rest, or for IIC than that part alone.
    """
    known = shares.matrix[added]
    for index in range(len(bounds)):
        reach = shares.matrix[first + index]
        gain = beyond = 0.0
        for patch in range(len(reach)):
            weight = shares.weights[patch]
            through = _in_series(reach[added], reach[patch], shares.is_exponential)
            gain += weight * max(through - known[patch], 0.0)
            onward = _in_series(reach[added], known[patch], shares.is_exponential)
            if onward >= reach[patch] * (1 - _TIE):
                beyond += weight * (known[patch] if shares.is_exponential else 1.0)
        bounds[index] += 2 * gain * beyond


@entry("reach")
def _reach_of_candidates(
    shares: _Shares, network: Network, decay: Decay, patch: int, first: int, reach: Floats
) -> None:
    """Write the share between a patch and each candidate, from the links that the patch has."""
    starts, targets = network.adjacency
    for half in range(starts[patch], starts[patch + 1]):
        last = _share_at(decay, network.lengths[half])
        for candidate in range(first, len(reach)):
            before = shares.matrix[candidate, targets[half]]
            reach[candidate] = max(reach[candidate], _in_series(before, last, decay.is_exponential))


@entry("shares")
def _add(shares: _Shares, reach: Floats, onward: Floats, first: int, stop: int) -> None:
    """Let the ways from some patches pass through a new one, and on to those that are present."""
    for patch in range(first, stop):
        known = shares.matrix[patch]
        for other in range(len(known)):
            through = _in_series(reach[patch], onward[other], shares.is_exponential)
            known[other] = max(known[other], through if through > _LEAST_SHARE else 0.0)


def check_room(count: int) -> None:
    """Refuse restoration among too many patches and candidates."""
    if (needed := 8 * count**2) > default_memory():
        raise TooLargeError(
            f"restoration among {count:,} patches needs {in_bytes(needed)} of memory; "
            f"drop the smallest with {Option('min_area')}, or crop the map"
        )


def _open_ways(network: Network, is_present: Array) -> Network:
    """Return the network without the halves of links that lead into a candidate."""
    starts, targets = network.adjacency
    is_open = is_present[targets]
    adjacency = Adjacency(np.append(0, np.cumsum(is_open))[starts], targets[is_open])
    return Network(network.weights, adjacency, network.lengths[is_open], network.links[is_open])


def _share_matrix(network: Network, decay: Decay, pool: WorkerPool) -> Array:
    count = len(network.weights)
    matrix = np.zeros((count, count))

    def fill(span: tuple[int, int]) -> None:
        _fill_rows(network, decay, np.arange(*span), empty_paths(network), matrix[slice(*span)])

    list(pool.map(fill, spans(count, _ROWS_AT_A_TIME)))
    return matrix


class _Landscape:
    """The patches and the candidates added so far. Arrays are by candidate, unless they say."""

    def __init__(self, network: Network, existing: int, decay: Decay, pool: WorkerPool) -> None:
        self._existing = existing
        self._decay = decay
        self._pool = pool
        self._all_ways = network
        self._is_present = np.arange(len(network.weights)) < existing  # By patch.
        self._network = _open_ways(network, self._is_present)
        matrix = _share_matrix(self._network, decay, pool)
        present = network.weights * self._is_present
        self._shares = _Shares(matrix, present, decay.is_exponential)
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
        patch = self._existing + candidate
        shares = self._shares
        onward = shares.matrix[patch].copy()
        reach = onward.copy()
        _reach_of_candidates(shares, self._all_ways, self._decay, patch, self._existing, reach)
        rows = spans(len(reach), _ROWS_AT_A_TIME)
        self._pool.each(lambda span: _add(shares, reach, onward, *span), rows)
        self._is_present[patch] = True
        self._network = _open_ways(self._all_ways, self._is_present)
        shares.weights[patch] = weight
        self._fluxes = self._find_fluxes()
        _raise_bounds(shares, patch, self._existing, self._connectors)
        self.is_exact[:] = False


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


def _with_only_main(links: Links, existing: int) -> Links:
    """Return the candidates' links, and of the others those that shortest paths need."""
    is_old = np.maximum(links.a, links.b) < existing
    old = np.flatnonzero(is_old)
    if is_sparse(len(old), existing):
        old = old[Split(links.take(old), existing).main]
    return links.take(np.append(old, np.flatnonzero(~is_old)))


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
    if decay.is_exponential:
        links = _with_only_main(links, existing)
    effort.check_time(
        total * (links.size * _SECONDS_A_LINK + choice.most * total * _SECONDS_A_SHARE),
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
