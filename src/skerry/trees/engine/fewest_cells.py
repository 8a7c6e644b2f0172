"""The cheapest water cells that join a map's islands, each paid once: a Steiner tree."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from skerry.bridges.engine.cost_rows import cost_rows
from skerry.bridges.engine.filled_map import FilledMap
from skerry.errors import TooLargeError
from skerry.formatting import in_bytes
from skerry.graph.paths import Paths
from skerry.labeling.labeling import Labeling
from skerry.labeling.land_map import LandMap
from skerry.labeling.neighbours import neighbour_values
from skerry.runtime.arrays import Array
from skerry.runtime.limits import default_memory
from skerry.steiner.construction import shortest_path_forest, shortest_path_tree
from skerry.steiner.effort import SECOND, Effort
from skerry.steiner.graph import graph_of
from skerry.steiner.incumbent import bound_below
from skerry.steiner.instance import Instance, plain_instance
from skerry.steiner.network import Network
from skerry.steiner.precision import WHOLE
from skerry.steiner.search import BYTES_A_NODE, BYTES_AN_ARC, Search
from skerry.steiner.tree_moves import nodes_of
from skerry.steiner.tree_search import TreeSearch

Sweep = Callable[[Instance, Array, float], Array | None]
"""Takes an instance, the node of each cell or -1, and a deadline. It may find the best nodes."""

_WORK = 3 * SECOND  # With no deadline.
_SHARE_BY_EDGES = 2.5  # That search has so many times the work, for its better bound.
_MOST_CELLS_BY_EDGES = 150_000
_WORK_TO_BOUND_A_NODE = 30_000
_SECONDS_FOR_SUBSETS = 10
_LEAST_WORKING_BYTES = 250_000_000
_MOST_WORKING_BYTES = 1_000_000_000
_WORKING_BYTES_A_CELL = 1000


def fewest_cells(land_map: LandMap, cost: object, effort: Effort, sweep: Sweep) -> FilledMap:
    _check_memory(land_map, min(effort.memory, default_memory()))
    rows = cost_rows(land_map, cost)
    labeling, overview = rows.survey()
    costs = rows.whole(land_is_free=True)
    labels = np.asarray(labeling.labels())
    islands = labeling.count
    water = np.flatnonzero((labels == 0) & (costs < np.inf))
    nodes = labels - 1  # Islands come first, each as one node.
    nodes.flat[water] = np.arange(islands, islands + len(water))
    edges = neighbour_values(nodes, labeling.neighbourhood, labeling.metric.stagger)
    graph = graph_of(islands + len(water), *edges)
    prices = np.append(np.zeros(islands), costs.flat[water])
    whole = plain_instance(graph, prices, np.arange(len(prices)) < islands)
    regions, _ = graph.components(np.ones(len(prices), bool))
    chosen, gap = _join_regions(whole, regions, nodes, effort, sweep)
    cells = water[chosen[chosen >= islands] - islands]
    is_whole = (prices == np.rint(prices)).all()
    total = sum(map(int, costs.flat[cells])) if is_whole else math.fsum(costs.flat[cells])
    return FilledMap(
        labeling,
        overview,
        cells,
        costs.flat[cells],
        _steps(cells, labels, labeling),
        total,
        bound_below(total, gap),
        np.unique(regions[:islands], return_inverse=True)[1],
    )


def working_memory(cells: int) -> int:
    """Return the bytes for a table or a linear program.

    They depend on the map alone, so that the tree is the same on every machine.
    """
    return min(max(_LEAST_WORKING_BYTES, _WORKING_BYTES_A_CELL * cells), _MOST_WORKING_BYTES)


def _memory_for(instance: Instance, effort: Effort) -> float:
    return min(2 * working_memory(len(instance.costs)), effort.memory)


def _check_memory(land_map: LandMap, limit: float) -> None:
    rows, cols = land_map.metric.shape
    stagger = land_map.metric.stagger
    arcs = stagger.adjacency if stagger else 4 + 4 * land_map.diagonal
    needed = rows * cols * (BYTES_A_NODE + BYTES_AN_ARC * arcs)
    needed += working_memory(rows * cols)
    if needed > limit:
        raise TooLargeError(
            f"a Steiner tree on {rows:,} x {cols:,} cells needs about {in_bytes(needed)} of "
            f"memory, and the limit is {in_bytes(limit)}; crop or coarsen the map, or use connect"
        )


def _steps(cells: Array, labels: Array, labeling: Labeling) -> Paths:
    """Return each step between a filled cell and a neighbour that is filled or land."""
    is_filled = np.zeros(labels.shape, bool)
    is_filled.flat[cells] = True
    numbers = np.where(is_filled | (labels > 0), np.arange(labels.size).reshape(labels.shape), -1)
    ends = np.stack(neighbour_values(numbers, labeling.neighbourhood, labeling.metric.stagger), 1)
    ends = ends[is_filled.flat[ends].any(axis=1)]
    return Paths(2 * np.arange(len(ends) + 1), ends.ravel())


def _join_regions(
    whole: Instance, regions: Array, nodes: Array, effort: Effort, sweep: Sweep
) -> tuple[Array, float]:
    """Join the islands of each region. Return the nodes, and how much less they might cost."""
    members = list(_members(regions, np.bincount(regions[whole.required]) > 1))
    left = sum(map(len, members))
    chosen = [np.zeros(0, np.int64)]
    gaps = []
    spare = float(_WORK)
    # The smallest go first, and leave what they do not use to the rest.
    for done, names in enumerate(members):
        if effort.seconds_left <= 0:
            is_waiting = np.zeros(len(regions), bool)
            is_waiting[np.concatenate(members[done:])] = True
            terminals = whole.required & is_waiting
            lengths = np.maximum(whole.costs, math.ulp(0))  # So that free paths are short too.
            chosen.append(shortest_path_forest(whole.graph, lengths, regions, terminals))
            gaps.append(math.fsum(whole.costs[chosen[-1]]))
            break
        instance = whole.among(names)[0]
        share = len(names) / left
        left = left - len(names)
        part = effort.share(share)

        def exactly(instance: Instance = instance, names: Array = names) -> Array | None:
            places = np.full(len(regions) + 1, -1, np.int32)
            places[names] = np.arange(len(names))
            return sweep(instance, places[nodes], effort.deadline)

        join = _join_by_edges if _has_one_cost(instance) else _join
        found, gap = join(instance, part, max(spare * share, _WORK / 20), exactly)
        chosen.append(names[_without_needless(instance, found)])
        gaps.append(gap)
        spare -= part.work
    effort.finish()
    return np.sort(np.concatenate(chosen)), math.fsum(gaps)


def _members(regions: Array, is_wanted: Array) -> Iterator[Array]:
    """Yield the nodes of each wanted region, from the smallest region to the largest."""
    order = np.argsort(regions, kind="stable")
    sizes = np.bincount(regions)
    stops = np.cumsum(sizes)
    for region in sorted(np.flatnonzero(is_wanted), key=sizes.__getitem__):
        yield order[stops[region] - sizes[region] : stops[region]]


def _has_one_cost(instance: Instance) -> bool:
    """Return whether all cells cost the same, on a map that a search on edges can take."""
    costs = instance.costs[~instance.required]
    is_small = len(costs) <= _MOST_CELLS_BY_EDGES
    return bool(is_small and len(costs) and 0 < costs.min() == costs.max())


def _join_by_edges(
    instance: Instance, effort: Effort, work: float, exactly: Callable[[], Array | None]
) -> tuple[Array, float]:
    """A tree has one edge fewer than nodes, so the fewest edges give the fewest cells."""
    graph = instance.graph
    arcs = np.flatnonzero(graph.tails < graph.heads)
    a, b = graph.tails[arcs].astype(np.int64), graph.heads[arcs].astype(np.int64)
    network = Network(a, b, np.ones(len(arcs)), instance.required)
    search = TreeSearch(network, WHOLE, effort, _memory_for(instance, effort))
    cost = float(instance.costs.max())
    islands = len(network.terminals)
    effort.watch(lambda: (cost * (search.cost + 1 - islands), cost * (search.bound + 1 - islands)))
    if effort.deadline == math.inf:
        effort.most_work = _SHARE_BY_EDGES * work
    search.run()
    is_open = search.bound < search.cost
    if is_open and effort.seconds_left > 0 and (found := exactly()) is not None:
        return found, 0
    return nodes_of(network, search.edges), cost * (search.cost - max(search.bound, islands - 1))


def _join(
    instance: Instance, effort: Effort, work: float, exactly: Callable[[], Array | None]
) -> tuple[Array, float]:
    search = Search(instance, effort, _memory_for(instance, effort))
    search.construct(Effort(pool=effort.pool))  # There is a tree, however short the time.
    effort.watch(lambda: (search.cost, search.bound))
    effort.most_work = work
    if not search.run().proven and effort.seconds_left > 0:
        seconds = _SECONDS_FOR_SUBSETS if effort.deadline == math.inf else effort.seconds_left / 2
        search.finish_by_subsets(seconds * SECOND)
    if not search.result.proven and effort.seconds_left > 0 and (found := exactly()) is not None:
        return found, 0
    if effort.deadline < math.inf:
        effort.most_work = math.inf
    else:
        effort.most_work = effort.work + _WORK_TO_BOUND_A_NODE * len(instance.costs)
    if effort.seconds_left > 0:
        search.run(until_bounded=effort.deadline == math.inf)
    nodes, bound, proven = search.result
    assert nodes is not None
    return nodes, 0 if proven else search.cost - bound


def _without_needless(instance: Instance, nodes: Array) -> Array:
    """Return a tree's nodes without the free cells that join nothing.

    A search takes free cells as they come. Keep those on short paths between the islands.
    """
    if instance.costs[nodes][~instance.required[nodes]].all():
        return nodes
    graph = instance.graph.subgraph(nodes)[0]
    required = instance.required[nodes]
    return nodes[shortest_path_tree(graph, np.where(required, 0.0, 1.0), 0, required, Effort())]
