"""The least-cost forest, from one search that starts at all islands.

An island's region is the cells that are nearest to it. Every bridge of the forest goes from one
region straight into the other (Mehlhorn, 1988), so those steps are the only candidates.
"""

from functools import partial
from typing import Any

import numpy as np

from skerry.bridges.cost_rows import CostRows
from skerry.bridges.least_cost.distances import Distances
from skerry.bridges.least_cost.landscape import LeastCostLinks
from skerry.bridges.least_cost.tile_paths import edge_owners, meetings_in, ways_back
from skerry.bridges.least_cost.tile_search import Tile
from skerry.bridges.regions import shortest_of_each_pair
from skerry.graph.links import Links, concatenate_links, full_order
from skerry.graph.paths import Paths, end_cells
from skerry.graph.selection import Selection
from skerry.runtime.arrays import Array
from skerry.runtime.threads import WorkerPool, spans

_LINKS_AT_A_TIME = 1 << 17
_ALMOST_NOTHING = 1e-290  # More than any path of no cost adds up to in the search.


def links_between_regions(
    source: CostRows, moves: int, longest: float, pool: WorkerPool, selection: Selection
) -> LeastCostLinks:
    """Return some of the links that go from one region straight into another."""
    count = source.labeling.count
    metric = source.labeling.metric
    with Distances(source, moves, pool) as distances:
        links = _meetings(distances, moves, longest + _ALMOST_NOTHING, count)
        links = links.take(selection(links, full_order(links), count))
        links = links.take(np.argsort(links.start))  # Neighbours are then traced together.
        batches = spans(links.size, _LINKS_AT_A_TIME) or [(0, 0)]
        parts = [
            _traced(distances, links.take(slice(*each)), metric.from_centers) for each in batches
        ]
    counts, cells, lengths, on_the_ground = map(np.concatenate, zip(*parts, strict=True))
    paths = Paths(np.append(0, np.cumsum(counts)), cells)
    links = links._replace(length=lengths, start=paths.firsts(), end=paths.lasts())
    order = full_order(links)
    return LeastCostLinks(links.take(order), count, metric, paths, order, on_the_ground[order])


def adjacent_regions(source: CostRows, moves: int, pool: WorkerPool) -> Links:
    with Distances(source, moves, pool) as distances:
        across_sides = _meetings(distances, 4, np.inf, source.labeling.count)
    return shortest_of_each_pair(across_sides, source.labeling.count)


def _meetings(distances: Distances, moves: int, longest: float, island_count: int) -> Links:
    if island_count < 2:
        return concatenate_links([])
    distances.search(longest)
    tiles = distances.tiling
    owners = _edge_owners(distances)
    parts: list[Links] = []

    def task_for(number: int, tile: Tile) -> Any:
        halo = distances.rims(number)[1]
        top, left, _, _ = tiles.window(number)
        arguments = halo.places, owners[halo.slots], moves, top * tiles.cols + left, tiles.cols
        return partial(meetings_in, tile, *arguments, longest)

    distances.each(task_for, lambda _, links: parts.append(links))
    return concatenate_links(parts)


def _edge_owners(distances: Distances) -> Array:
    """Return the island of the cell in each slot, or 0."""
    tiles = distances.tiling
    owners = np.zeros(tiles.slot_count, np.int32)
    leads_to = np.arange(tiles.slot_count)
    if tiles.count == 1 and not tiles.wrap:
        return owners

    def keep(number: int, found: Array) -> None:
        edge, halo = distances.rims(number)
        owners[edge.slots] = found
        leads_to[edge.slots[found < 0]] = halo.slots[-1 - found[found < 0]]

    def task_for(number: int, tile: Tile) -> Any:
        return partial(edge_owners, tile, *(rim.places for rim in distances.rims(number)))

    distances.each(task_for, keep)
    unknown = np.flatnonzero(owners < 0)
    while len(unknown):  # Each round doubles the stretch that a slot skips.
        owners[unknown] = owners[leads_to[unknown]]
        leads_to[unknown] = leads_to[leads_to[unknown]]
        unknown = unknown[owners[unknown] < 0]
    return owners


def _stretches(distances: Distances, cells: Array) -> list[tuple[Array, ...]]:
    """Walk from cells to their islands, a tile at a time.

    A stretch has the numbers of some walks, how many cells each has in one tile, those cells, and
    their costs.
    """
    tiles = distances.tiling
    stretches: list[tuple[Array, ...]] = []
    waiting: dict[int, list[Array]] = {}  # By tile: rows of (walk, cell).

    def wait(walks: Array, cells: Array) -> None:
        numbers = tiles.tiles_of(*np.divmod(cells, tiles.cols))
        order = np.argsort(numbers)
        pairs = np.stack([walks, cells], axis=1)
        for share in filter(len, np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)):
            waiting.setdefault(int(numbers[share[0]]), []).append(pairs[share])

    wait(np.arange(len(cells)), cells)
    while waiting:  # Here, since a walk is quicker than sending its tile anywhere.
        walks, starts = np.concatenate(waiting.pop(number := next(iter(waiting)))).T
        tile = distances.tile(number)
        starts = tiles.places_of(number, starts)
        places, costs, stops, exits = ways_back(tile, starts)
        stretches.append((walks, np.diff(stops, prepend=0), tiles.cells_at(number, places), costs))
        wait(walks[exits >= 0], tiles.cells_at(number, exits[exits >= 0]))
    return stretches


def _traced(distances: Distances, links: Links, from_centers: bool) -> tuple[Array, ...]:
    """Return each link's number of cells, those cells, its cost, and its length on the ground."""
    nothing = (*np.empty((3, 0), np.int64), np.empty(0))
    stretches = nothing, *_stretches(distances, end_cells(links).cells)
    walks, counts, cells, costs = map(np.concatenate, zip(*stretches, strict=True))
    order = Paths(np.append(0, np.cumsum(counts)), np.arange(len(cells)))
    order = order.take(np.argsort(walks, kind="stable"))
    offsets = np.append(0, np.cumsum(np.bincount(walks, counts), dtype=np.int64))
    places = Paths(offsets, order.cells).reversed(np.arange(2 * links.size) % 2 == 0).cells
    paths = Paths(offsets[::2], cells[places])
    costs = costs[places]
    cols = distances.tiling.cols
    before, after, owners = paths._replace(cells=np.arange(len(places))).steps()
    rows, columns = np.divmod(paths.cells, cols)
    moves = np.where(
        rows[before] == rows[after], 0, np.where(columns[before] != columns[after], 4, 2)
    )
    halves = distances.half_steps[1 + np.minimum(rows[before], rows[after]), moves]
    shares = np.ones(len(places))
    if not from_centers:  # A path's two ends are its only land.
        shares[paths.offsets[:-1]] = shares[paths.offsets[1:] - 1] = 0
    lengths, on_the_ground = (
        np.bincount(owners, halves * (each[before] + each[after]), links.size).astype(float)
        for each in (costs, shares)
    )
    return np.diff(paths.offsets), paths.cells, lengths, on_the_ground
