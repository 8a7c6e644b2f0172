"""Candidates for the least-cost forest, from one search that starts at all islands."""

import numpy as np

from skerry.bridges.least_cost.landscape import Landscape, LeastCostLinks, shore_cells
from skerry.bridges.regions import shortest_of_each_pair
from skerry.graph.dijkstra import (
    SOURCE,
    CostSurface,
    SearchTree,
    cuts_corner,
    dijkstra,
    empty_tree,
    neighbour,
    paths_back,
    previous,
    step_cost,
)
from skerry.graph.link_set import LinkSet
from skerry.graph.links import (
    Links,
    comes_before,
    concatenate_links,
    empty_links,
    full_order,
    put_link,
)
from skerry.graph.paths import Paths, end_cells
from skerry.graph.selection import Candidates
from skerry.runtime.arrays import Array, Int32s, Int64s
from skerry.runtime.kernels import entry
from skerry.runtime.threads import WorkerPool, spans

_CELLS_AT_A_TIME = 1 << 19
_CELLS_A_BAND = 1 << 16
_RECENT_PAIRS = 1 << 12


@entry("owners")
def _label_regions(
    surface: CostSurface, tree: SearchTree, owners: Int32s, first: int, stop: int
) -> None:
    """Give each reached cell the island at the start of its path."""
    for cell in range(first, stop):
        known = cell
        while not owners[known] and tree.arrivals[known] != SOURCE:
            known = previous(surface, tree, known)
        unknown = cell
        while unknown != known:
            owners[unknown] = owners[known]
            unknown = previous(surface, tree, unknown)


@entry("links", "recent")
def _find_meetings(
    surface: CostSurface,
    tree: SearchTree,
    owners: Int32s,
    top: int,
    bottom: int,
    links: Links,
    recent: Int64s,
) -> int:
    """List the steps from one island's region to another's, with their whole lengths.

    `recent` remembers where pairs were last listed, so that most keep only their best step.
    """
    count = 0
    for row in range(top, bottom):
        for col in range(surface.cols):
            cell = row * surface.cols + col
            for move in range(0, 8, 2):
                other = neighbour(surface, row, col, move) if move < surface.moves else -1
                if other < 0 or owners[other] == owners[cell]:
                    continue
                step = step_cost(surface, row, cell, move, other)
                length = tree.distances[cell] + step + tree.distances[other]
                if not length < np.inf or cuts_corner(surface, cell, move, other):
                    continue
                a, b = int(owners[cell]) - 1, int(owners[other]) - 1
                slot = (a * 40503 + b) & (len(recent) - 1)
                at = recent[slot]
                if at >= count or links.a[at] != a or links.b[at] != b:
                    put_link(links, count, a, b, length, cell, other)
                    recent[slot] = count
                    count += 1
                elif comes_before(links, length, cell, other, at):
                    put_link(links, at, a, b, length, cell, other)
    return count


def _regions(landscape: Landscape, longest: float, pool: WorkerPool) -> tuple[SearchTree, Array]:
    """Search from all islands at once. Return the tree, and the island nearest to each cell."""
    surface, labels = landscape.surface, landscape.labels
    tree, owners, done = empty_tree(surface), labels.copy(), 0
    tree.distances[labels > 0] = 0
    for settled in dijkstra(surface, tree, shore_cells(landscape), longest):
        done += len(settled)
        pool.report(min(done, len(labels) - 1), len(labels))
    for cells in spans(len(labels), _CELLS_AT_A_TIME):
        _label_regions(surface, tree, owners, *cells)
    pool.report(len(labels), len(labels))
    return tree, owners


def _meetings(
    surface: CostSurface, tree: SearchTree, owners: Array, longest: float, pool: WorkerPool
) -> Links:
    def meetings_in(rows: tuple[int, int]) -> Links:
        links = empty_links(4 * (rows[1] - rows[0]) * surface.cols)
        recent = np.zeros(_RECENT_PAIRS, np.int64)
        count = _find_meetings(surface, tree, owners, *rows, links, recent)
        return links.take(np.flatnonzero(links.length[:count] <= longest))

    bands = spans(surface.rows, max(1, _CELLS_A_BAND // surface.cols))
    return concatenate_links(pool.each(meetings_in, bands))


def adjacent_regions(landscape: Landscape, pool: WorkerPool) -> Links:
    tree, owners = _regions(landscape, np.inf, pool)
    across_sides = _meetings(landscape.surface._replace(moves=4), tree, owners, np.inf, pool)
    return shortest_of_each_pair(across_sides, landscape.island_count)


def meeting_candidates(landscape: Landscape, longest: float, pool: WorkerPool) -> Candidates:
    """Return the steps at which two islands' regions meet, each as a link.

    An island's region is the cells that are nearest to it. Every bridge of the forest goes from one
    region straight into the other (Mehlhorn, 1988), so these are the only candidates.
    """
    tree, owners = _regions(landscape, longest, pool)
    meetings = _meetings(landscape.surface, tree, owners, longest, pool)
    meetings = meetings.take(full_order(meetings))

    def link_set(which: Array | slice) -> LinkSet:
        chosen = meetings.take(which)
        halves = paths_back(landscape.surface, tree, end_cells(chosen).cells)
        joined = halves.reversed(np.arange(2 * chosen.size) % 2 == 0)
        paths = Paths(joined.offsets[::2], joined.cells)
        links = chosen._replace(start=paths.firsts(), end=paths.lasts())
        order, distances = full_order(links), _ground_distances(landscape, paths)
        return LeastCostLinks(
            links.take(order),
            landscape.island_count,
            landscape.metric,
            paths,
            order,
            distances[order],
        )

    return Candidates(meetings, landscape.island_count, link_set)


def _ground_distances(landscape: Landscape, paths: Paths) -> Array:
    """Return each path's length as it would be at a cost of 1, under the same measure."""
    surface, labels = landscape.surface, landscape.labels
    before, after, owners = paths.steps()
    row, next_row = before // surface.cols, after // surface.cols
    sideways = before % surface.cols != after % surface.cols
    moves = np.where(row == next_row, 0, np.where(sideways, 4, 2))
    lengths = surface.steps[np.minimum(row, next_row), moves]
    if not landscape.metric.from_centers:
        lengths = lengths * (0.5 * (labels[before] == 0) + 0.5 * (labels[after] == 0))
    return np.bincount(owners, lengths, minlength=len(paths.offsets) - 1).astype(float)
