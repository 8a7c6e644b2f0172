"""The least-cost route on hexagons and diamonds. Such a map is searched whole, as a graph."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple

import numpy as np

from skerry.bridges.engine.cost_rows import cost_rows
from skerry.bridges.engine.least_cost.landscape import LeastCostLinks
from skerry.bridges.engine.regions import shortest_of_each_pair
from skerry.bridges.engine.route import Route, RouteOptions
from skerry.errors import InputError
from skerry.graph.adjacency import Adjacency, adjacency_of_edges
from skerry.graph.heap import Heap, drop_least, empty_heap, push
from skerry.graph.link_set import LinkSet
from skerry.graph.links import Links, concatenate_links, full_order
from skerry.graph.paths import Paths, concatenate_paths
from skerry.graph.selection import Candidates, Selection, shortest_per_pair, spanning_forest
from skerry.labeling.land_map import LandMap
from skerry.runtime.arrays import Array, Floats, Int64s
from skerry.runtime.kernels import entry
from skerry.runtime.lazy import cached_property

_CELLS_AT_A_TIME = 1 << 20


class _Tree(NamedTuple):
    """By cell: its distance from the sources, the cell before it, and its source."""

    distances: Annotated[Floats, "cells"]
    parents: Annotated[Int64s, "cells"]  # A source is its own parent.
    sources: Annotated[Int64s, "cells"]


@entry("tree", "heap")
def _dijkstra(
    graph: Adjacency, steps: Floats, costs: Floats, limit: float, tree: _Tree, heap: Heap, size: int
) -> int:
    """Settle a slice of cells, and return the heap's size. `steps` has each arc's length."""
    for _ in range(_CELLS_AT_A_TIME):
        if not size:
            break
        distance = heap.keys[0]
        cell = heap.items[0]
        drop_least(heap, size)
        size -= 1
        if distance > tree.distances[cell]:
            continue
        for arc in range(graph.starts[cell], graph.starts[cell + 1]):
            other = graph.targets[arc]
            reached = distance + steps[arc] * (costs[cell] + costs[other]) / 2
            if reached < tree.distances[other] and reached <= limit:
                tree.distances[other] = reached
                tree.parents[other] = cell
                tree.sources[other] = tree.sources[cell]
                push(heap, size, reached, other)
                size += 1
    return size


def _way_back(tree: _Tree, cell: int) -> list[int]:
    way = [cell]
    while tree.parents[way[-1]] != way[-1]:
        way.append(int(tree.parents[way[-1]]))
    return way


def _paths_of(ways: list[list[int]]) -> Paths:
    offsets = np.cumsum([0, *map(len, ways)])
    return Paths(offsets, np.array([cell for way in ways for cell in way], np.int64))


class StaggeredRoute(Route):
    takes = ("barrier", "cost", "moves")

    def __init__(self, land_map: LandMap, options: RouteOptions) -> None:
        self._source = cost_rows(land_map, options.cost)
        self.labeling, self.costs = self._source.survey()
        self.nodata_is_water = not isinstance(options.cost, Mapping)
        self._longest = options.longest
        self._metric = metric = land_map.metric
        self._islands = np.ravel(self.labeling.labels()) - 1
        assert metric.stagger is not None
        a, b, is_side = metric.stagger.neighbours(metric.shape)
        self._graph, edges = adjacency_of_edges(len(self._islands), a, b)
        self._tails = np.repeat(np.arange(len(self._islands)), np.diff(self._graph.starts))
        self._steps = metric.height * np.where(is_side, 1, np.sqrt(2))[edges]

    def _cell_costs(self, land_is_free: bool) -> Array:
        costs = self._source.whole(land_is_free).ravel()
        return np.where(np.isnan(costs), np.inf, costs)

    def _search(self, is_source: Array, costs: Array, limit: float) -> _Tree:
        cells = np.arange(len(costs))
        tree = _Tree(np.where(is_source, 0.0, np.inf), cells, cells.copy())
        seeds = np.flatnonzero(is_source)
        heap = empty_heap(len(seeds) + len(self._steps))
        size = len(seeds)
        heap.keys[:size] = 0
        heap.items[:size] = seeds
        while size:
            size = _dijkstra(self._graph, self._steps, costs, limit, tree, heap, size)
        return tree

    def _meetings(self, longest: float) -> tuple[Links, _Tree]:
        """Return the steps from one island's region into another's, with their links' lengths."""
        costs = self._cell_costs(land_is_free=not self._metric.from_centers)
        tree = self._search(self._islands >= 0, costs, longest)
        owners = self._islands[tree.sources]
        arcs = np.flatnonzero(owners[self._tails] < owners[self._graph.targets])
        tails = self._tails[arcs]
        heads = self._graph.targets[arcs].astype(np.int64)
        lengths = self._steps[arcs] * (costs[tails] + costs[heads]) / 2
        lengths += tree.distances[tails] + tree.distances[heads]
        links = Links(owners[tails], owners[heads], lengths, tails, heads)
        return links.take(np.flatnonzero(np.isfinite(lengths) & (lengths <= longest))), tree

    def _between_regions(self, longest: float, selection: Selection) -> LeastCostLinks:
        links, tree = self._meetings(longest)
        links = links.take(selection(links, full_order(links), self.labeling.count))
        ends = zip(links.start.tolist(), links.end.tolist(), strict=True)
        paths = _paths_of([_way_back(tree, a)[::-1] + _way_back(tree, b) for a, b in ends])
        return self._link_set(links, paths, all_land_is_free=True)

    def _link_set(self, links: Links, paths: Paths, all_land_is_free: bool) -> LeastCostLinks:
        links = links._replace(start=paths.firsts(), end=paths.lasts())
        shares = np.full(len(paths.cells), 0.5)  # Of the steps before and after each cell.
        if not self._metric.from_centers:
            shares[paths.offsets[:-1]] = shares[paths.offsets[1:] - 1] = 0
            if all_land_is_free:
                shares[self._islands[paths.cells] >= 0] = 0
        before, after, owners = paths._replace(cells=np.arange(len(shares))).steps()
        steps = self._step_lengths(paths.cells[before], paths.cells[after])
        distances = np.bincount(owners, steps * (shares[before] + shares[after]), links.size)
        order = full_order(links)
        count = self.labeling.count
        return LeastCostLinks(
            links.take(order), count, self._metric, paths, order, distances[order]
        )

    def _step_lengths(self, tails: Array, heads: Array) -> Array:
        arcs = self._graph.starts[tails]
        while (is_other := self._graph.targets[arcs] != heads).any():
            arcs += is_other
        lengths: Array = self._steps[arcs]
        return lengths

    @cached_property
    def forest(self) -> LinkSet:
        return self._between_regions(self._longest, spanning_forest)

    def neighbour_candidates(self, longest: float) -> Candidates:
        found = self._between_regions(longest, shortest_per_pair)
        return Candidates(found.links, found.island_count, found.take)

    def adjacent_regions(self) -> Links:
        return shortest_of_each_pair(self._meetings(np.inf)[0], self.labeling.count)

    def pair_candidates(self, longest: float | Array) -> Candidates:
        return self._pairs(longest, all_land_is_free=not self._metric.from_centers)

    def patch_candidates(self, longest: float | Array) -> Candidates:
        return self._pairs(longest, all_land_is_free=False)

    def _pairs(self, longest: float | Array, all_land_is_free: bool) -> Candidates:
        costs = self._cell_costs(all_land_is_free)
        limits = np.broadcast_to(longest, self.labeling.count).tolist()
        found = [self._links_from(island, costs, limit) for island, limit in enumerate(limits)]
        paths = concatenate_paths([_paths_of([]), *(paths for _, paths in found)])
        links = concatenate_links([links for links, _ in found])
        link_set = self._link_set(links, paths, all_land_is_free)
        return Candidates(link_set.links, link_set.island_count, link_set.take, shortest_per_pair)

    def _links_from(self, island: int, costs: Array, limit: float) -> tuple[Links, Paths]:
        """Return the cheapest link from an island to each later one within a cost."""
        is_own = self._islands == island
        ends_are_free = not self._metric.from_centers
        if ends_are_free:
            costs = np.where(is_own, 0, costs)
        tree = self._search(is_own, costs, limit)
        targets = self._islands[self._graph.targets]
        arcs = np.flatnonzero((targets > island) & (targets != self._islands[self._tails]))
        tails = self._tails[arcs]
        heads = self._graph.targets[arcs].astype(np.int64)
        last_costs = costs[tails] if ends_are_free else costs[tails] + costs[heads]
        lengths = tree.distances[tails] + self._steps[arcs] * last_costs / 2
        links = Links(np.full(len(arcs), island, np.int32), targets[arcs], lengths, tails, heads)
        links = links.take(np.flatnonzero(np.isfinite(lengths) & (lengths <= limit)))
        links = shortest_of_each_pair(links, self.labeling.count)
        ends = zip(links.start.tolist(), links.end.tolist(), strict=True)
        return links, _paths_of([[*_way_back(tree, tail)[::-1], head] for tail, head in ends])

    def corridors(self, link_set: LinkSet, slack: float) -> Array:
        raise InputError("corridors are a raster, so they need a map of square cells")
