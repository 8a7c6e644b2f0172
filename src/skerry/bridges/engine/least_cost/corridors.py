"""Corridors: for each cell, the extra cost of a link that is made to pass through it."""

import threading

import numpy as np

from skerry.bridges.engine.least_cost.island_search import IslandSearch, shores_of
from skerry.bridges.engine.least_cost.landscape import Landscape
from skerry.graph.links import Links
from skerry.model.metric import inclusive
from skerry.runtime.arrays import Array
from skerry.runtime.threads import PerThread, WorkerPool, spans

_MOST_TASKS = 256
_ROUNDING = 1e-12  # Of a link's length. The cells of its own path come out within that of 0.


def corridors(landscape: Landscape, links: Links, slack: float, pool: WorkerPool) -> Array:
    """Return the least of `d(a, cell) + d(cell, b) - length` over the links, or NaN over `slack`.

    The search from b is guided by that from a, so it stays inside the corridor.
    """
    count = landscape.island_count
    shores = shores_of(landscape)
    lower = np.minimum(links.a, links.b)
    higher = np.maximum(links.a, links.b)
    order = np.argsort(lower, kind="stable")
    starts = np.searchsorted(lower[order], np.arange(count + 1))
    is_linked = np.bincount(np.append(lower, higher), minlength=count) > 0
    searches = PerThread(lambda: (IslandSearch(landscape, shores), IslandSearch(landscape, shores)))
    extra = np.where(np.append(False, is_linked)[landscape.labels], 0, np.inf)
    lock = threading.Lock()

    def lower_to(cells: Array, costs: Array) -> None:
        with lock:
            extra[cells] = np.minimum(extra[cells], np.maximum(costs, 0))

    def widen(islands: tuple[int, int]) -> None:
        from_a, from_b = searches.get()
        to_a = from_a.work.tree.distances
        to_b = from_b.work.tree.distances
        for island in filter(is_linked.__getitem__, range(*islands)):
            own = order[starts[island] : starts[island + 1]]
            from_a.run(island + 1, inclusive(0, links.length[own].max(initial=0) + slack)[1])
            if not landscape.metric.from_centers:  # A way may leave a free island and return to it.
                near = from_a.cells[to_a[from_a.cells] <= inclusive(0, slack / 2)[1]]
                lower_to(near, 2 * to_a[near])
            for other, length in zip(higher[own].tolist(), links.length[own].tolist(), strict=True):
                from_b.run(other + 1, inclusive(0, length + slack)[1], guide=from_a)
                cells = from_b.cells[landscape.labels[from_b.cells] != other + 1]
                costs = to_a[cells] + to_b[cells] - length
                lower_to(cells, np.where(costs > _ROUNDING * length, costs, 0))

    list(pool.map(widen, spans(count, count // _MOST_TASKS + 1)))
    return np.where(extra < np.inf, np.minimum(extra, slack), np.nan).reshape(
        landscape.metric.shape
    )
