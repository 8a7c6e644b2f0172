"""Islands from a whole map of their numbers: those of ids, of polygons, and of hexagons."""

from typing import NamedTuple

import numpy as np

from skerry.graph.union_find import singletons
from skerry.labeling.labeling import Labeling
from skerry.labeling.neighbours import components_of
from skerry.labeling.runs import Neighbourhood, Strip, pack
from skerry.labeling.strips import ThreadStrips, bounds_for
from skerry.model.land import LandMasks
from skerry.model.metric import Metric
from skerry.model.stagger import Stagger
from skerry.model.values import canonical
from skerry.runtime.arrays import Array
from skerry.runtime.threads import WorkerPool


class GivenIslands(NamedTuple):
    """`numbers` has each cell's island from 1, or 0. Island n has the id `ids[n - 1]`, if any."""

    numbers: Array
    ids: Array | None

    def without(self, dropped: Array) -> "GivenIslands":
        renumbered = np.append(0, np.cumsum(~dropped) * ~dropped).astype(np.int32)
        return GivenIslands(
            renumbered[self.numbers], None if self.ids is None else self.ids[~dropped]
        )


def islands_by_value(values: Array, land: Array) -> GivenIslands:
    """Make an island of each value that the land has."""
    held, places = np.unique(np.asarray(values)[land], return_inverse=True)
    meanings = list(map(canonical, held.tolist()))
    ids, merged = np.unique(held if str in map(type, meanings) else meanings, return_inverse=True)
    numbers = np.zeros(land.shape, np.int32)
    numbers[land] = merged[places] + 1
    return GivenIslands(numbers, ids)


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
    )
