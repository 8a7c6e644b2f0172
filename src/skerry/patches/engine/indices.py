"""The probability of connectivity (PC) and the integral index of connectivity (IIC).

Each is a sum over ordered pairs of patches, so one search from each patch gives it. The definitions
are those of Saura and Pascual-Hortal (2007), Pascual-Hortal and Saura (2006), and, for the three
fractions of a patch's importance, Saura and Rubio (2010).
"""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from skerry.errors import TooLargeError
from skerry.formatting import in_time
from skerry.graph.adjacency import breadth_first_order
from skerry.graph.links import Links, networks_of
from skerry.graph.needed import needed_among
from skerry.model.metric import inclusive
from skerry.model.tables import Records, records_of
from skerry.options import Option
from skerry.patches.engine.backups import Backups, Split, is_sparse, no_backups
from skerry.patches.engine.removal import (
    LINKS,
    NOTHING,
    PATCHES,
    Decay,
    Totals,
    empty_scratch,
    search_sources,
)
from skerry.patches.engine.trees import Network, empty_paths, empty_preorder, network_of
from skerry.runtime.arrays import Array
from skerry.runtime.cluster import map_anywhere, threads_anywhere
from skerry.runtime.threads import WorkerPool, spans, stop_if_abandoned

T = TypeVar("T")

INDICES = ("PC", "IIC")
_MOST_TASKS = 128
_LONGEST_SECONDS = 3600
_SURELY_QUICK = 1e9  # Patches times links. At the slowest that was seen, they take minutes.
_SOURCES_TIMED = 8
_LINKS_WORTH_THINNING = 8  # A patch. Needed links are about 4.
_LEAST_SOURCES_A_TASK = 16
_HALF_LINKS_AT_A_TIME = 1 << 19


class Index(NamedTuple):
    """A connectivity index, as `PatchGraph.index` returns it.

    Attributes:
        numerator: The sum over all ordered pairs of patches.
        value: The numerator over the square of the landscape's area, or `None` with no such area.
        equivalent_area: The numerator's square root: the one patch that would be as well connected.
        error_bound: The most that `min_probability` can have taken from the numerator.

    >>> skerry.PatchGraph([3, 4], [(1, 2, 9)]).index("IIC", 5, landscape_area=10)
    Index(numerator=25.0, value=0.25, equivalent_area=5.0, error_bound=0.0)
    """

    numerator: float
    value: float | None
    equivalent_area: float
    error_bound: float


class Dispersal(NamedTuple):
    """Checked options. A `min_probability` of 0 leaves nothing out."""

    name: str
    distance: float
    probability: float
    min_probability: float


class Effort(NamedTuple):
    """The threads that a graph may use, and whether it may run for hours."""

    pool: WorkerPool
    force: bool = False

    def check_time(self, seconds: float, work: str, remedy: str) -> None:
        """Refuse work that is forecast to take so long on one thread, if that is too long."""
        seconds /= threads_anywhere(self.pool)
        if seconds > _LONGEST_SECONDS and not self.force:
            raise TooLargeError(
                f"{work} would take about {in_time(seconds)}; {remedy}, or run it anyway with "
                f"{Option('force', True)}"
            )


class Sums(NamedTuple):
    """`flux` and `losses` are parts of the numerator: by patch, and by patch or link."""

    numerator: float
    error_bound: float
    flux: Array
    losses: Array


@dataclass(frozen=True)
class _SourceSearch:
    """A task that any thread, or a cluster's worker, can run on a range of sources."""

    network: Network
    backups: Backups
    decay: Decay
    removed: int
    loss_count: int

    def __call__(self, sources: tuple[int, int]) -> tuple[Array, Array]:
        network = self.network
        count = sources[1] - sources[0]
        scratch = (
            empty_paths(network),
            empty_preorder(network),
            empty_scratch(network, self.backups),
        )
        totals = np.zeros((2, count))
        losses = np.zeros(self.loss_count)
        at_a_time = _HALF_LINKS_AT_A_TIME // (len(network.adjacency.targets) + 1) + 1
        for first, stop in spans(
            count, at_a_time if self.decay.limit == np.inf else max(at_a_time, 64)
        ):
            stop_if_abandoned()
            part = Totals(*totals[:, first:stop])
            search_sources(
                network,
                self.backups,
                self.decay,
                sources[0] + first,
                self.removed,
                *scratch,
                part,
                losses,
            )
        return totals, losses


def links_and_decay(
    links: Links, dispersal: Dispersal, may_bypass: Array
) -> tuple[Array, Links, Decay]:
    """Return the indices of the links that the index uses, those links, and how a pair counts."""
    index, distance, probability, least = dispersal
    if index == "PC":
        rate = math.log(probability) / distance
        limit = inclusive(0, math.log(least) / rate)[1] if least else math.inf
        used = np.flatnonzero(links.length <= limit)
        if len(used) > _LINKS_WORTH_THINNING * len(may_bypass):
            used = used[needed_among(links.take(used), may_bypass)]
        return used, links.take(used), Decay(True, rate, limit)
    used = np.flatnonzero(links.length <= inclusive(0, distance)[1])
    limit = inclusive(0, 1 / least)[1] - 1 if least else math.inf
    return used, links.take(used)._replace(length=np.ones(len(used))), Decay(False, 0, limit)


def local_numbers(links: Links, count: int) -> Array:
    """Return new numbers for the patches, by which neighbours are close in memory."""
    order = breadth_first_order(network_of(np.zeros(count), links).adjacency)
    return np.argsort(order).astype(np.int32)


def search_everywhere(
    task: Callable[[tuple[int, int]], T], network: Network, effort: Effort
) -> Iterator[T]:
    """Run a task on every range of sources, unless a few of them show that it would take hours."""
    count = len(network.weights)
    if count * len(network.lengths) > _SURELY_QUICK and network.weights.any():
        sources = np.flatnonzero(network.weights)
        task((0, 1))  # This loads its machine code, which is not to be timed.
        start = time.perf_counter()
        for source in sources[
            np.linspace(0, len(sources) - 1, _SOURCES_TIMED).astype(int)
        ].tolist():
            task((source, source + 1))
        effort.check_time(
            (time.perf_counter() - start) * len(sources) / _SOURCES_TIMED,
            f"searching from each of {count:,} patches",
            f"leave out far pairs with {Option('min_probability', 0.001)}, or small patches with "
            f"{Option('min_area')}",
        )
    ranges = spans(count, max(_LEAST_SOURCES_A_TASK, -(-count // _MOST_TASKS)))
    return map_anywhere(effort.pool, task, ranges)


def pair_sums(
    weights: Array, links: Links, dispersal: Dispersal, removed: int, effort: Effort
) -> Sums:
    """Search from every patch. The tasks depend on the graph alone, and so does the rounding."""
    count = len(weights)
    used, kept, decay = links_and_decay(links, dispersal, np.ones(count, bool))
    places = local_numbers(kept, count)
    main = kept._replace(a=places[kept.a], b=places[kept.b])
    backups = no_backups(max(count, main.size))
    if decay.is_exponential and is_sparse(main.size, count):
        split = Split(main, count)
        used = used[split.main]
        main = main.take(split.main)
        backups = backups if removed == NOTHING else split.backups(removed == LINKS)
    losses = np.zeros({NOTHING: 0, PATCHES: count, LINKS: main.size}[removed])
    network = network_of(weights[np.argsort(places)], main)
    task = _SourceSearch(network, backups, decay, removed, len(losses))
    parts = [np.empty((2, 0))]
    for totals, task_losses in search_everywhere(task, network, effort):
        parts.append(totals)
        losses += task_losses
    connected, reached = np.concatenate(parts, axis=1)[:, places]
    if removed == PATCHES:
        losses = losses[places]
    if removed == LINKS:
        by_used = losses
        losses = np.zeros(links.size)
        losses[used] = by_used
    error_bound = 0.0
    if dispersal.min_probability:
        # A pair that is left out is in one network, and counts less than `min_probability`.
        networks = networks_of(links if decay.is_exponential else kept, count)
        left_out = np.maximum(np.bincount(networks, weights)[networks] - weights - reached, 0)
        error_bound = dispersal.min_probability * math.fsum(weights * left_out)
    return Sums(
        math.fsum(weights * (weights + connected)), error_bound, 2 * weights * connected, losses
    )


def patch_importance(weights: Array, sums: Sums) -> Records:
    intra = as_percent(weights**2, sums)
    flux = as_percent(sums.flux, sums)
    connector = as_percent(sums.losses, sums)
    total = intra + flux + connector
    return records_of({"total": total, "intra": intra, "flux": flux, "connector": connector})


def as_percent(part: Array, sums: Sums) -> Array:
    percent: Array = 100 * part / (sums.numerator or 1)
    return percent
