"""Islands from a whole map of their numbers: those of ids, of polygons, and of hexagons."""

from typing import NamedTuple

import numpy as np

from skerry.graph.adjacency import adjacency_of_edges, connected_components
from skerry.graph.cuts import patches_after_cut
from skerry.graph.union_find import singletons
from skerry.labeling.labeling import Labeling
from skerry.labeling.neighbours import components_of, neighbour_values
from skerry.labeling.runs import Neighbourhood, Strip, pack
from skerry.labeling.strips import ThreadStrips, bounds_for
from skerry.model.land import LandMasks
from skerry.model.metric import Metric
from skerry.model.polygons import Outlines
from skerry.model.stagger import Stagger
from skerry.model.values import canonical
from skerry.runtime.arrays import Array
from skerry.runtime.threads import WorkerPool


class GivenIslands(NamedTuple):
    """`numbers` has each cell's island from 1, or 0. Island n has the id `ids[n - 1]`, if any."""

    numbers: Array
    ids: Array | None
    outlines: Outlines | None = None

    def without(self, dropped: Array) -> "GivenIslands":
        renumbered = np.append(0, np.cumsum(~dropped) * ~dropped).astype(np.int32)
        ids = None if self.ids is None else self.ids[~dropped]
        outlines = None if self.outlines is None else self.outlines.take(~dropped)
        return GivenIslands(renumbered[self.numbers], ids, outlines)


def islands_by_value(values: Array, land: Array) -> GivenIslands:
    """Make an island of each value that the land has."""
    held, places = np.unique(np.asarray(values)[land], return_inverse=True)
    meanings = list(map(canonical, held.tolist()))
    ids, merged = np.unique(held if str in map(type, meanings) else meanings, return_inverse=True)
    numbers = np.zeros(land.shape, np.int32)
    numbers[land] = merged[places] + 1
    return GivenIslands(numbers, ids)


def cut_by_barriers(
    islands: GivenIslands, barrier: Array, neighbourhood: Neighbourhood, stagger: Stagger | None
) -> GivenIslands:
    """Return islands less the barriers' cells, and split where those cross them."""
    numbers = np.where(barrier, 0, islands.numbers)
    is_land = numbers > 0
    wholes = _places_of(islands.numbers, neighbourhood, stagger)[is_land]
    pieces = _places_of(numbers, neighbourhood, stagger)[is_land]
    sides = _places_of(~barrier, neighbourhood, stagger)[is_land]
    before = numbers[is_land]
    after = patches_after_cut(before, wholes, pieces, sides, np.ones(len(before)))
    numbers[is_land] = after + 1
    firsts = np.unique(after, return_index=True)[1]
    return GivenIslands(numbers, None if islands.ids is None else islands.ids[before[firsts] - 1])


def _places_of(values: Array, neighbourhood: Neighbourhood, stagger: Stagger | None) -> Array:
    """Return a map with a number for each connected stretch of one value other than 0."""
    cells = np.where(values, np.arange(values.size).reshape(values.shape), -1)
    first, second = neighbour_values(cells, neighbourhood, stagger)
    is_same = values.take(first) == values.take(second)
    adjacency, _ = adjacency_of_edges(values.size, first[is_same], second[is_same])
    return connected_components(adjacency, values.ravel() != 0)[0].reshape(values.shape)


def islands_of_staggered(
    land: Array, neighbourhood: Neighbourhood, stagger: Stagger | None
) -> GivenIslands:
    nodes = np.where(land, np.cumsum(land).reshape(land.shape) - 1, -1)
    numbers = np.zeros(land.shape, np.int32)
    numbers[land] = components_of(nodes, neighbourhood, stagger)
    return GivenIslands(numbers, None)


def label_given(
    islands: GivenIslands,
    masks: LandMasks,
    metric: Metric,
    neighbourhood: Neighbourhood,
    pool: WorkerPool,
) -> Labeling:
    numbers = islands.numbers
    bounds = bounds_for(islands.numbers)
    strips = []
    for top, bottom in bounds:
        block = numbers[top:bottom]
        barrier = pack(masks.barrier if masks.barrier is None else masks.barrier[top:bottom])
        nodata = pack(masks.nodata if masks.nodata is None else masks.nodata[top:bottom])
        strips.append(Strip(top, metric.shape[1], pack(block > 0), barrier, nodata, numbers=block))
    cell_counts = np.bincount(numbers.ravel())[1:]
    return Labeling(
        ThreadStrips(metric.shape, bounds, strips.__getitem__, pool),
        metric,
        neighbourhood,
        cell_counts,
        [singletons(len(cell_counts))] * len(bounds),
        has_nodata=masks.nodata is not None,
        is_given=True,
        ids=islands.ids,
        outlines=islands.outlines,
    )
