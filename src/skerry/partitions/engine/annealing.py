"""Finding a compact partition, or one with many wins, with no proof.

Again and again, a few neighbouring parts are split afresh by spanning trees and annealed alone. A
Metropolis rule, whose temperature falls too, says whether the result stays.
"""

import math
import time
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from skerry.graph.adjacency import connected_components
from skerry.partitions.engine.boundary_table import tightest_sum
from skerry.partitions.engine.flips import FAULT, Parts, empty_scratch, flip, settle
from skerry.partitions.engine.problem import PartitionProblem
from skerry.partitions.engine.trees import (
    NODES,
    Map,
    Tree,
    draw_tree,
    empty_tree,
    gather,
    label_sides,
    map_of,
    mark_subtree,
)
from skerry.runtime.arrays import Array, Int32s
from skerry.runtime.kernels import entry
from skerry.runtime.limits import Budget
from skerry.runtime.threads import WorkerPool, spans, stop_if_abandoned

SECONDS_A_TRY = 70e-9
_TEMPERATURES = np.geomspace(0.9, 0.2, 30)  # Of the moves of nodes, in mean weights of an edge.
_PRICES = np.geomspace(0.25, 3, 30)  # Of a mean node's excess, likewise.
_HOT, _COLD = 2.5, 0.3  # The range of the temperature at which a redrawn region stays.
_TRIES_A_NODE = 20
_TRIES_A_REDRAWING = 4000  # What the work around the moves is worth.
_MOST_TRIES_A_CALL = 1 << 20
_TREES = 4  # For one split.
_SPLIT_AFRESH = 0.75
_MOST_REDRAWN = 4
_MEETINGS = 6  # So often in a run, all walkers go on from the best one's partition.
_MOST_ZEAL = 30


@entry("labels", "tree")
def _bisect(
    graph: Map, labels: Int32s, old: int, new: int, parts: int, balanced: int, tree: Tree
) -> int:
    """Split a label that stands for some parts. Return how many of them the new label has."""
    gather(graph, labels, old, old, tree)
    count = tree.numbers[NODES]
    least = math.inf
    new_parts = 0
    for _ in range(_TREES):
        draw_tree(graph, tree)
        index = balanced if tree.sums[0, balanced] > 0 else 0
        top = 0
        for node in range(1, count):
            due = parts * tree.sums[node, index] / tree.sums[0, index]
            size = tree.sums[node, 0]
            share = min(max(int(due + 0.5), 1, parts - count + size), parts - 1, size)
            error = abs(due - share) / min(share, parts - share)
            if error < least:
                least = error
                top = node
                new_parts = share
        if top:
            mark_subtree(tree, top)
    label_sides(tree, labels, old, new)
    return new_parts


class Found(NamedTuple):
    """A partition that meets the rule. `wins` is 0 if the rule has no margin."""

    wins: int
    cut: int
    labels: Array

    def rank(self) -> tuple[int, int]:
        return -self.wins, self.cut


class Walker:
    """One thread's partition. Under a margin, it asks for one more win than it has had."""

    def __init__(self, annealer: "Annealer", seed: list[int]) -> None:
        self._annealer = annealer
        self._map = graph = annealer.map
        self._generator = np.random.default_rng(seed)
        self._tree = empty_tree(graph, self._generator)
        self._scratch = empty_scratch(graph, self._generator)
        count = annealer.problem.parts
        low, high = np.repeat(annealer.bounds[:, None], count, axis=1)
        self.parts = Parts(
            annealer.first_labels.copy(),
            np.ones(count, bool),
            np.zeros_like(low),
            low,
            high,
            np.zeros(count),
            annealer.scales,
            annealer.mean_weight,
        )
        self._zeal = 1.0  # It multiplies the prices, and rises while parts end out of bounds.
        self.wanted_wins = 0
        self.energy = math.inf
        self.tries = 0
        self.best: Found | None = None

    def redraw(self, temperature: float, deadline: float) -> None:
        """Draw a region again, or at first the whole map."""
        parts = self.parts
        labels = parts.labels.copy()
        low = parts.low.copy()
        excess = parts.excess.copy()
        if self.energy == math.inf:
            for names in self._annealer.parts_by_piece:
                self._split(names)
        else:
            names = self._open_region()
            if self._generator.random() < _SPLIT_AFRESH:
                parts.labels[parts.is_open[labels]] = names[0]
                self._split(names)
        self._anneal(deadline)
        energy = self._measure()
        if energy <= self.energy - temperature * math.log(1 - self._generator.random()):
            self.energy = energy
            self._raise_aim()
        else:
            parts.labels[:] = labels
            parts.low[:] = low
            parts.excess[:] = excess

    def follow(self, other: "Walker") -> None:
        for name in ("labels", "low", "excess"):
            getattr(self.parts, name)[:] = getattr(other.parts, name)
        self.wanted_wins = other.wanted_wins
        self.energy = other.energy
        self.best = other.best

    def standing(self) -> tuple[int, float]:
        return -self.wanted_wins, self.energy

    def _open_region(self) -> list[int]:
        """Open a few neighbouring parts: half of the time, around one that is out of bounds."""
        parts = self.parts
        generator = self._generator
        firsts = np.flatnonzero(parts.excess)
        if not len(firsts) or generator.random() < 0.5:
            firsts = np.arange(len(parts.excess))
        parts.is_open[:] = False
        parts.is_open[firsts[generator.integers(len(firsts))]] = True
        a, b = parts.labels[self._map.a], parts.labels[self._map.b]
        ends = np.stack([a[a != b], b[a != b]])
        for _ in range(generator.integers(1, _MOST_REDRAWN)):
            leaving = np.flatnonzero(np.not_equal(*parts.is_open[ends]))
            if len(leaving):
                parts.is_open[ends[:, leaving[generator.integers(len(leaving))]]] = True
        return list(np.flatnonzero(parts.is_open).tolist())

    def _split(self, names: list[int]) -> None:
        """Share out the nodes of the first of some parts among them all."""
        waiting = [names]
        while waiting:
            names = waiting.pop()
            if len(names) > 1:
                old, new, *others = names
                arguments = old, new, len(names), self._annealer.balanced, self._tree
                count = _bisect(self._map, self.parts.labels, *arguments)
                waiting += [[new, *others[: count - 1]], [old, *others[count - 1 :]]]

    def _anneal(self, deadline: float) -> None:
        parts = self.parts
        settle(self._map, parts, self._scratch)
        if self.wanted_wins:
            self._name_winners(parts.is_open)
        nodes = int(parts.sums[parts.is_open, 0].sum())
        # A long border takes longer to straighten, for each node behind it.
        width = math.sqrt(nodes / np.count_nonzero(parts.is_open))
        tries = 1 + int(nodes * max(_TRIES_A_NODE, width) / len(_TEMPERATURES))
        self.tries += tries * len(_TEMPERATURES) + _TRIES_A_REDRAWING + len(parts.labels)
        affordable = (deadline - time.monotonic()) / SECONDS_A_TRY / len(_TEMPERATURES)
        tries = int(min(tries, max(affordable / 2, tries / 50, 1)))
        prices = _PRICES * self._zeal * self._generator.lognormal(0, 0.4)
        stages_a_call = max(1, _MOST_TRIES_A_CALL // tries)
        for start, stop in spans(len(prices), stages_a_call):
            stop_if_abandoned()
            stages = slice(start, stop)
            flip(self._map, parts, self._scratch, _TEMPERATURES[stages], prices[stages], tries)

    def _name_winners(self, among: Array) -> None:
        """Ask for the wanted wins from those of some parts that are nearest to them."""
        parts = self.parts
        names = np.flatnonzero(among)
        names = names[np.argsort(-parts.sums[names, -1])]
        count = self.wanted_wins - np.count_nonzero(parts.low[~among, -1] == 1)
        parts.low[names, -1] = self._annealer.bounds[0, -1]
        parts.low[names[:count], -1] = 1
        settle(self._map, parts, self._scratch)

    def _measure(self) -> float:
        """Return the energy, and keep the partition if it is the best that meets the rule."""
        parts = self.parts
        problem = self._annealer.problem
        cut = settle(self._map, parts, self._scratch)
        faults = parts.excess[parts.excess > 0]
        factor = 1.1 if parts.excess[parts.is_open].any() else 0.9
        self._zeal = min(max(self._zeal * factor, 1), _MOST_ZEAL)
        low, high = self._annealer.bounds
        over_cap = 0 if problem.max_cut is None else max(cut - problem.max_cut, 0)
        if not over_cap and ((low <= parts.sums) & (parts.sums <= high)).all():
            wins = int(np.count_nonzero(parts.sums[:, -1] > 0)) if problem.rule.has_margin else 0
            if self.best is None or (-wins, cut) < self.best.rank():
                self.best = Found(wins, cut, parts.labels.astype(np.int64))
        if problem.rule.has_margin:
            cut += int(FAULT) * over_cap
        return cut / parts.mean_weight + FAULT * float(len(faults) + faults.sum())

    def _raise_aim(self) -> None:
        problem = self._annealer.problem
        if not (problem.rule.has_margin and self.best):
            return
        if self.wanted_wins <= self.best.wins < problem.parts:
            self.wanted_wins = self.best.wins + 1
            self._name_winners(np.ones(problem.parts, bool))
            self.energy = self._measure()


class Annealer:
    """A problem that is not plainly impossible, made ready for walkers."""

    def __init__(self, problem: PartitionProblem) -> None:
        self.problem = problem
        self.map = map_of(problem)
        terms, low, high, has_margin = problem.rule
        self.bounds = np.array([low, high], np.int64)
        if has_margin:
            reach = np.abs(terms[:, -1]).sum() + 1
            self.bounds[:, -1] = -reach, reach
        self.scales = 1 / np.maximum(np.abs(terms).mean(axis=0), 1e-9)
        self.mean_weight = max(float(self.map.weights.sum()), 1) / max(len(self.map.a), 1)
        self.balanced, window = tightest_sum(problem)
        pieces, _ = connected_components(self.map.adjacency, np.ones(len(terms), bool))
        quotas = _parts_in_pieces(pieces - 1, window.amounts, problem.parts)
        firsts = np.cumsum(quotas) - quotas
        self.first_labels = firsts[pieces - 1].astype(np.int32)
        self.parts_by_piece = [list(range(x, x + y)) for x, y in zip(firsts, quotas, strict=True)]

    def run(self, number: int, tries: float, seconds: float, budget: Budget) -> Iterator[Found]:
        """Walk for so many tries or seconds, whichever ends first. Now and then, yield the best.

        Only a limit on the seconds makes the result depend on the clock or the workers.
        """
        count = 2 if seconds == math.inf else budget.pool.workers
        walkers = [Walker(self, [budget.seed, number, index]) for index in range(count)]
        walk = partial(_walk, tries, time.monotonic(), max(seconds, 1e-3))
        pool = WorkerPool(budget.pool.workers)
        for meeting in range(1, _MEETINGS + 1):
            list(pool.map(partial(walk, meeting / _MEETINGS), walkers))
            found = [walker.best for walker in walkers if walker.best]
            if found:
                yield min(found, key=Found.rank)
            leader = min(walkers, key=Walker.standing)
            for walker in walkers:
                walker.follow(leader)

    def first_found(self, seed: list[int], tries: float) -> Array | None:
        """Return the first partition that a walker comes to, within so many tries."""
        walker = Walker(self, seed)
        while walker.best is None and walker.tries < tries:
            walker.redraw(_HOT, math.inf)
        return None if walker.best is None else walker.best.labels


def _walk(tries: float, start: float, seconds: float, until: float, walker: Walker) -> None:
    """Go on until a share of the run is done."""
    while True:
        done = max(walker.tries / tries, (time.monotonic() - start) / seconds)
        if done >= until and walker.tries:
            return
        walker.redraw(_HOT * (_COLD / _HOT) ** min(done, 1), start + seconds)


def _parts_in_pieces(pieces: Array, amounts: Array, parts: int) -> Array:
    """Give each piece of the map one part or more, as its amount asks."""
    totals = np.bincount(pieces, amounts)
    sizes = np.bincount(pieces)
    quotas = np.ones(len(totals), np.int64)
    for _ in range(parts - len(totals)):
        quotas[np.argmax(np.where(quotas < sizes, totals / (quotas + 0.5), -1))] += 1
    return quotas
