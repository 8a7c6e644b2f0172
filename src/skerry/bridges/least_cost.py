"""Least-cost bridges: one search from all islands for the forest, one from each for the pairs."""

import threading
from typing import NamedTuple

import numpy as np

from skerry.bridges.links import (
    Links,
    blank_links,
    comes_before,
    forest_of,
    full_order,
    join_links,
    put_link,
)
from skerry.bridges.paths import Paths
from skerry.bridges.spread import (
    SOURCE,
    Front,
    Surface,
    neighbour,
    previous,
    spread,
    squeezes,
    step_cost,
    unreached,
)
from skerry.grid import Array
from skerry.jit import kernel, sized
from skerry.work import Crew, spans

BYTES_A_CELL = 40
_CELLS_AT_A_TIME = 1 << 19
_CELLS_A_BAND = 1 << 16
_RECENT_PAIRS = 1 << 12


class Landscape(NamedTuple):
    """A cost surface with the flat map of its islands, from 1."""

    surface: Surface
    labels: Array
    island_count: int
    from_centers: bool


@kernel
def _mark_shores(surface: Surface, labels: Array, is_shore: Array) -> None:
    for row in range(surface.rows):
        for col in range(surface.cols):
            cell = row * surface.cols + col
            if labels[cell]:
                for move in range(8):
                    other = neighbour(surface, row, col, move)
                    is_shore[cell] |= other >= 0 and labels[other] != labels[cell]


def _shores(landscape: Landscape) -> Array:
    is_shore = np.zeros(len(landscape.labels), bool)
    sized(_mark_shores, 4 * len(is_shore))(landscape.surface, landscape.labels, is_shore)
    return np.flatnonzero(is_shore)


@kernel
def _inherit(surface: Surface, front: Front, owners: Array, first: int, stop: int) -> None:
    """Give each reached cell the island at the start of its way."""
    for cell in range(first, stop):
        known = cell
        while not owners[known] and front.arrivals[known] != SOURCE:
            known = previous(surface, front, known)
        unknown = cell
        while unknown != known:
            owners[unknown] = owners[known]
            unknown = previous(surface, front, unknown)


@kernel
def _find_meetings(
    surface: Surface,
    front: Front,
    owners: Array,
    top: int,
    bottom: int,
    links: Links,
    recent: Array,
) -> int:
    """List the steps from one island's territory to another's, with their whole lengths.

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
                length = front.distances[cell] + step + front.distances[other]
                if not length < np.inf or squeezes(surface, cell, move, other):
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


@kernel
def _walk_back(surface: Surface, front: Front, ends: Array, offsets: Array, cells: Array) -> None:
    """Write the way from each end to its source. With no room in `cells`, only measure it."""
    count = 0
    for index in range(len(ends)):
        cell = ends[index]
        while True:
            if len(cells):
                cells[count] = cell
            count += 1
            if front.arrivals[cell] == SOURCE:
                break
            cell = previous(surface, front, cell)
        offsets[index + 1] = count


def _ways_back(surface: Surface, front: Front, ends: Array) -> Paths:
    walk = sized(_walk_back, 20 * len(ends))
    offsets = np.zeros(len(ends) + 1, np.int64)
    walk(surface, front, ends, offsets, np.empty(0, np.int64))
    cells = np.empty(offsets[-1], np.int64)
    walk(surface, front, ends, offsets, cells)
    return Paths(offsets, cells)


def least_cost_forest(landscape: Landscape, longest: float, crew: Crew) -> tuple[Links, Paths]:
    """Return the forest's bridges and their paths, end cells included.

    Every bridge of the forest crosses from one island's territory straight into the other's
    (Mehlhorn, 1988), so the places where the fronts meet are the only candidates.
    """
    surface, labels = landscape.surface, landscape.labels
    front, owners, done = unreached(surface), labels.copy(), 0
    front.distances[labels > 0] = 0
    for settled in spread(surface, front, _shores(landscape), longest):
        done += len(settled)
        crew.report(min(done, len(labels) - 1), len(labels))
    for cells in spans(len(labels), _CELLS_AT_A_TIME):
        sized(_inherit, 3 * len(labels))(surface, front, owners, *cells)
    crew.report(len(labels), len(labels))

    def meetings_in(rows: tuple[int, int]) -> Links:
        links = blank_links(4 * (rows[1] - rows[0]) * surface.cols)
        recent = np.zeros(_RECENT_PAIRS, np.int64)
        count = sized(_find_meetings, 8 * len(labels))(surface, front, owners, *rows, links, recent)
        return links.take(np.flatnonzero(links.length[:count] <= longest))

    bands = spans(surface.rows, max(1, _CELLS_A_BAND // surface.cols))
    meetings = join_links(crew.each(meetings_in, bands))
    chosen = meetings.take(forest_of(meetings, full_order(meetings), landscape.island_count))
    halves = _ways_back(surface, front, np.stack([chosen.start, chosen.end], axis=1).ravel())
    paths = halves.reversed(np.arange(2 * chosen.size) % 2 == 0)
    paths = Paths(paths.offsets[::2], paths.cells)
    links = chosen._replace(start=paths.firsts(), end=paths.lasts())
    order = full_order(links)
    return links.take(order), paths.take(order)


@kernel
def _back_to_shore(surface: Surface, front: Front, labels: Array, ends: Array) -> None:
    """Move each end back to where its way enters its island, since land may cost nothing."""
    for index in range(len(ends)):
        while labels[previous(surface, front, ends[index])] == labels[ends[index]]:
            ends[index] = previous(surface, front, ends[index])


def least_cost_pairs(landscape: Landscape, longest: float, crew: Crew) -> tuple[Links, Array]:
    """Return the cheapest link between each two islands in reach, and its ground distance."""
    surface, labels = landscape.surface, landscape.labels
    land = np.flatnonzero(labels)
    land = land[np.argsort(labels[land], kind="stable")]
    edges = np.searchsorted(labels[land], np.arange(1, landscape.island_count + 2))
    own = threading.local()

    def links_from(island: int) -> tuple[Links, Array]:
        if not hasattr(own, "front"):
            own.front = unreached(surface)
        front, sources = own.front, land[edges[island] : edges[island + 1]]
        settled = np.concatenate(list(spread(surface, front, sources, longest)))
        arrivals = settled[labels[settled] > island + 1]
        arrivals = arrivals[np.lexsort((arrivals, front.distances[arrivals]))]
        targets, firsts = np.unique(labels[arrivals], return_index=True)
        ends = arrivals[firsts]
        sized(_back_to_shore, len(arrivals))(surface, front, labels, ends)
        paths = _ways_back(surface, front, ends)
        origin = np.full(len(ends), island, np.int32)
        links = Links(origin, targets - 1, front.distances[ends], paths.lasts(), ends)
        front.distances[settled] = np.inf
        return links, ground_distances(landscape, paths)

    parts = list(crew.map(links_from, range(landscape.island_count - 1)))
    links = join_links([links for links, _ in parts])
    order = full_order(links)
    return links.take(order), np.concatenate([np.empty(0), *(each for _, each in parts)])[order]


def ground_distances(landscape: Landscape, paths: Paths) -> Array:
    """Return each path's length as it would be at a cost of 1, under the same measure."""
    surface, labels = landscape.surface, landscape.labels
    before, after, owners = paths.steps()
    row, next_row = before // surface.cols, after // surface.cols
    sideways = before % surface.cols != after % surface.cols
    moves = np.where(row == next_row, 0, np.where(sideways, 4, 2))
    lengths = surface.steps[np.minimum(row, next_row), moves]
    if not landscape.from_centers:
        lengths = lengths * (0.5 * (labels[before] == 0) + 0.5 * (labels[after] == 0))
    return np.bincount(owners, lengths, minlength=len(paths.offsets) - 1).astype(float)
