"""The cheapest link between each two islands in reach, from one search for each island."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from skerry.bridges.engine.least_cost.island_search import IslandSearch, Workspace, shores_of
from skerry.bridges.engine.least_cost.landscape import Landscape, LeastCostLinks
from skerry.bridges.engine.least_cost.nearest import nearest_islands
from skerry.graph.link_set import LinkSet
from skerry.graph.links import Links, concatenate_links, empty_links, full_order, links_between
from skerry.graph.paths import Paths
from skerry.graph.selection import Candidates, shortest_per_pair
from skerry.graph.surface import COL_MOVES, ROW_MOVES, SOURCE, CostSurface, neighbour
from skerry.runtime.arrays import Array, Floats, Int8s, Int32s, Int64s
from skerry.runtime.cluster import map_anywhere
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.threads import PerThread, WorkerPool, spans

_MOST_TASKS = 256


class _Trace(NamedTuple):
    """For each link of one search: its first cell, its ground distance, and its moves' count."""

    starts: Annotated[Int64s, "links"]
    distances: Annotated[Floats, "links"]
    move_counts: Annotated[Int64s, "links"]


@kernel
def _ground_share(label: int, ends: tuple[int, int], ends_are_free: bool, all_free: bool) -> float:
    """Return how much of a step a cell adds to the distance on the ground."""
    is_free = label > 0 and ends_are_free and (all_free or label in ends)
    return 0.0 if is_free else 0.5


@entry("trace", "moves")
def _trace_back(
    surface: CostSurface,
    labels: Int32s,
    work: Workspace,
    island: int,
    targets: Int64s,
    free: tuple[bool, bool],
    trace: _Trace,
    moves: Int8s,
) -> int:
    """Write each link's moves from its last to its first, as far as there is room. Count them."""
    count = 0
    for index in range(len(trace.starts)):
        target = targets[index]
        cell = work.arrivals.ends[target]
        move = work.arrivals.moves[target]
        first = count
        distance = 0.0
        while move != SOURCE:
            if count < len(moves):
                moves[count] = move
            count += 1
            row = cell // surface.cols
            before = neighbour(surface, row, cell - row * surface.cols, move ^ 1)
            share = _ground_share(labels[cell], (island, target), free[0], free[1])
            share += _ground_share(labels[before], (island, target), free[0], free[1])
            distance += surface.steps[row, move ^ 1] * share
            cell = before
            move = work.tree.arrivals[before]
        trace.starts[index] = cell
        trace.distances[index] = distance
        trace.move_counts[index] = count - first
    return count


class MovePaths(NamedTuple):
    """A byte a step. Path i ends at `ends[i]`. Its moves run back from `offsets[i]`."""

    cols: int
    offsets: Int64s
    moves: Int8s
    ends: Int64s

    def take(self, which: Array) -> Paths:
        offsets = np.append(0, np.cumsum(self.offsets[which + 1] - self.offsets[which] + 1))
        cells = np.empty(offsets[-1], np.int64)
        _follow_moves(self, np.ascontiguousarray(which), offsets, cells)
        return Paths(offsets, cells)


@entry("cells")
def _follow_moves(paths: MovePaths, which: Int64s, offsets: Int64s, cells: Int64s) -> None:
    for index in range(len(which)):
        path = which[index]
        place = offsets[index + 1] - 1
        row, col = divmod(paths.ends[path], paths.cols)
        cells[place] = paths.ends[path]
        for move in paths.moves[paths.offsets[path] : paths.offsets[path + 1]]:
            row -= ROW_MOVES[move]
            col = (col - COL_MOVES[move]) % paths.cols
            place -= 1
            cells[place] = row * paths.cols + col


@dataclass(frozen=True)
class _PairSearch:
    """A task that any thread, or a cluster's worker, can run on a range of islands."""

    landscape: Landscape
    limits: Array
    all_land_is_free: bool
    both_ways: bool
    searches: PerThread[IslandSearch]

    def __call__(self, islands: tuple[int, int]) -> list[Array]:
        """Return the columns of `Links`, then the distances, the counts of moves, and the moves."""
        search = self.searches.get()
        parts = [_no_links()]
        surface, labels, _, metric = self.landscape
        free = (not metric.from_centers, self.all_land_is_free)
        buffer = np.empty(0, np.int8)
        for island in range(*islands):
            if self.limits[island] < 0:
                continue
            search.run(island + 1, self.limits[island], only_later=not self.both_ways)
            targets = search.islands
            arrivals = search.work.arrivals
            if self.both_ways:  # An earlier island that reaches this one has measured their link.
                is_known = arrivals.lengths[targets] < self.limits[targets - 1] * (1 - 1e-12)
                targets = targets[(targets > island) | ~is_known]
            trace = _Trace(*(np.empty(len(targets), kind) for kind in ("i8", "f8", "i8")))
            arguments = surface, labels, search.work, island + 1, targets, free, trace
            while (count := _trace_back(*arguments, buffer)) > len(buffer):
                buffer = np.empty(2 * count, np.int8)
            ends = np.full(len(targets), island, np.int32), (targets - 1).astype(np.int32)
            columns = arrivals.lengths[targets], trace.starts, arrivals.ends[targets], *trace[1:]
            parts.append([*ends, *columns, buffer[:count].copy()])
        return list(map(np.concatenate, zip(*parts, strict=True)))


def _no_links() -> list[Array]:
    return [*empty_links(0), np.empty(0), np.empty(0, np.int64), np.empty(0, np.int8)]


def pair_candidates(
    landscape: Landscape,
    longest: float | Array,
    pool: WorkerPool,
    all_land_is_free: bool,
    both_ways: bool = False,
) -> Candidates:
    """Return the cheapest link of each pair of islands within a length.

    `all_land_is_free` says that the surface has no cost on land, which then adds no distance.
    An island's length bounds its links to later ones, or `both_ways` to all others.
    """
    count = landscape.island_count
    searches = PerThread(partial(IslandSearch, landscape, shores_of(landscape)))
    limits = np.broadcast_to(longest, count)
    task = _PairSearch(landscape, limits, all_land_is_free, both_ways, searches)
    parts = map_anywhere(pool, task, spans(count, count // _MOST_TASKS + 1))
    *columns, distances, move_counts, moves = map(
        np.concatenate, zip(_no_links(), *parts, strict=True)
    )
    found = Links(*columns)
    paths = MovePaths(
        landscape.surface.cols, np.append(0, np.cumsum(move_counts)), moves, found.end
    )
    order = full_order(found)

    def link_set(which: Array | slice) -> LinkSet:
        chosen = order[which]
        return LeastCostLinks(
            found.take(chosen), count, landscape.metric, paths, chosen, distances[chosen]
        )

    return Candidates(found.take(order), count, link_set, None if both_ways else shortest_per_pair)


@dataclass(frozen=True)
class _LikelySearch:
    """A task that gives only the lengths of links, from searches that stop where bypassed."""

    sources: Array
    longest: float
    searches: PerThread[IslandSearch]

    def __call__(self, span: tuple[int, int]) -> Links:
        search = self.searches.get()
        parts = []
        for island in self.sources[slice(*span)].tolist():
            search.run(island + 1, self.longest)
            targets = search.islands
            lengths = search.work.arrivals.lengths[targets]
            parts.append(links_between(np.full(len(targets), island), targets - 1, lengths))
        return concatenate_links(parts)


def likely_links(
    landscape: Landscape, sources: Array, may_bypass: Array, longest: float, pool: WorkerPool
) -> Links:
    nearest = nearest_islands(landscape, may_bypass, longest)
    searches = PerThread(partial(IslandSearch, landscape, shores_of(landscape), nearest))
    task = _LikelySearch(np.flatnonzero(sources), longest, searches)
    count = len(task.sources)
    return concatenate_links(list(map_anywhere(pool, task, spans(count, count // _MOST_TASKS + 1))))
