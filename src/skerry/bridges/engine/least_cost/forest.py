"""The least-cost forest, from one search that starts at all islands.

An island's region is the cells that are nearest to it. Every bridge of the forest goes from one
region straight into the other (Mehlhorn, 1988), so those steps are the only candidates.
"""

from typing import Any

import numpy as np

from skerry.bridges.engine.cost_rows import CostRows
from skerry.bridges.engine.least_cost.distances import Distances
from skerry.bridges.engine.least_cost.landscape import LeastCostLinks
from skerry.bridges.engine.least_cost.tile_meetings import meetings_in
from skerry.bridges.engine.least_cost.tile_paths import edge_owners, ways_back
from skerry.bridges.engine.least_cost.tiling import Tiling
from skerry.bridges.engine.regions import shortest_of_each_pair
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
            _trace_links(distances, links.take(slice(*each)), metric.from_centers)
            for each in batches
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

    def arguments_for(number: int) -> tuple[Any, ...]:
        halo = distances.rims(number)[1]
        return owners[halo.slots], moves, tiles.window(number)[:2], tiles.cols, longest

    distances.each(meetings_in, arguments_for, lambda _, links: parts.append(links))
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

    distances.each(edge_owners, lambda _: (), keep)
    unknown = np.flatnonzero(owners < 0)
    while len(unknown):  # Each round doubles the stretch that a slot skips.
        owners[unknown] = owners[leads_to[unknown]]
        leads_to[unknown] = leads_to[leads_to[unknown]]
        unknown = unknown[owners[unknown] < 0]
    return owners


def _by_tile(tiles: Tiling, walks: Array, cells: Array) -> dict[int, Array]:
    """Return rows of a walk and its cell, by the cell's tile."""
    numbers = tiles.tiles_of(*np.divmod(cells, tiles.cols))
    order = np.argsort(numbers)
    pairs = np.stack([walks, cells], axis=1)
    shares = np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)
    return {int(numbers[share[0]]): pairs[share] for share in shares if len(share)}


def _stretches(distances: Distances, cells: Array) -> list[tuple[Array, ...]]:
    """Walk from cells to their islands, a tile at a time.

    A stretch has the numbers of some walks, how many cells each has in one tile, those cells, and
    their costs.
    """
    tiles = distances.tiling
    stretches: list[tuple[Array, ...]] = []

    def starts_in(number: int) -> tuple[Array]:
        return (tiles.places_of(number, walking[number][:, 1]),)

    def keep(number: int, found: tuple[Array, ...]) -> None:
        places, costs, stops, exits = found
        walks = walking[number][:, 0]
        stretches.append((walks, np.diff(stops, prepend=0), tiles.cells_at(number, places), costs))
        leaves = exits >= 0
        leaving.append((walks[leaves], tiles.cells_at(number, exits[leaves])))

    leaving = [(np.arange(len(cells)), cells)]
    while walking := _by_tile(tiles, *map(np.concatenate, zip(*leaving, strict=True))):
        leaving.clear()
        distances.each(ways_back, starts_in, keep, only=walking)
    return stretches


def _trace_links(distances: Distances, links: Links, from_centers: bool) -> tuple[Array, ...]:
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
    down = rows[after] - rows[before]
    east = columns[after] - columns[before]
    moves = np.select(
        [down == 0, east == 0, down * east == 1], [0, 2, 4], 6
    )  # From the upper cell.
    halves = distances.half_steps[1 + np.minimum(rows[before], rows[after]), moves]
    shares = np.ones(len(places))
    if not from_centers:  # A path's two ends are its only land.
        shares[paths.offsets[:-1]] = shares[paths.offsets[1:] - 1] = 0
    lengths, on_the_ground = (
        np.bincount(owners, halves * (each[before] + each[after]), links.size).astype(float)
        for each in (costs, shares)
    )
    return np.diff(paths.offsets), paths.cells, lengths, on_the_ground
