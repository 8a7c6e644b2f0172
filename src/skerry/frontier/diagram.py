"""A stored decision diagram. Each path from its first state through all layers is one solution.

Numbers are words while they surely fit, and Python integers after that. It is built by frontier-
based search (Kawahara and others, 2017).
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from skerry.runtime.arrays import Array, Int32s, Int64Matrix, Int64s
from skerry.runtime.lazy import cached_property

BYTES_A_TRANSITION = 36  # Its child and its score, and what the questions below add.
_FIRST_BATCH = 1 << 6
_CHOICES_A_BATCH = 1 << 20


class Edges(NamedTuple):
    """One layer's transitions. State s has those from `starts[s]` to the next state's."""

    starts: Int64s
    children: Annotated[Int32s, "transitions"]
    choices: Annotated[Int64Matrix, "transitions"]
    scores: Annotated[Int64s, "transitions"]

    def parents(self) -> Array:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


def _widen(numbers: Array, bound: float) -> Array:
    return numbers.astype(object) if bound >= 2**62 else numbers


@dataclass(frozen=True)
class Diagram:
    """A path is a transition in each layer. With no path, there may be no layers."""

    layers: list[Edges]
    last_states: int

    @cached_property
    def _ways_before(self) -> list[Array]:
        """For each layer and transition: the ways to finish by all earlier transitions."""
        ways = np.ones(self.last_states, np.int64)
        totals = []
        for edges in reversed(self.layers):
            by_edge = ways[edges.children]
            if by_edge.dtype != object:
                by_edge = _widen(by_edge, by_edge.sum(dtype=float))
            totals.append(np.zeros(len(by_edge) + 1, by_edge.dtype))
            np.cumsum(by_edge, out=totals[-1][1:])
            ways = np.diff(totals[-1][edges.starts])
        return totals[::-1]

    @property
    def count(self) -> int:
        return int(self._ways_before[0][-1]) if self.layers else 0

    def paths(self, ranks: Sequence[int]) -> Array:
        """Return the paths of these ranks, by path and layer."""
        left = np.array(ranks, object)
        states = np.zeros(len(ranks), np.int64)
        taken = np.empty((len(ranks), len(self.layers)), np.int64)
        for layer, (edges, before) in enumerate(zip(self.layers, self._ways_before, strict=True)):
            left = left.astype(before.dtype) + before[edges.starts[states]]
            taken[:, layer] = chosen = np.searchsorted(before, left, "right") - 1
            left = left - before[chosen]
            states = edges.children[chosen]
        return taken

    def sample(self, count: int, generator: random.Random) -> Array:
        total = self.count
        return self.paths([generator.randrange(total) for _ in range(count)])

    def all_paths(self) -> Iterator[Array]:
        """Yield all paths, in batches that start small."""
        done = 0
        size = _FIRST_BATCH
        while done < self.count:
            yield self.paths(range(done, min(done + size, self.count)))
            done = done + size
            size = min(4 * size, _CHOICES_A_BATCH // len(self.layers) + 1)

    def best_path(self, weights: Callable[[int], Array]) -> Array:
        """Return the first path of the greatest weight. `weights(layer)` has one a transition."""
        best = np.zeros(self.last_states, np.int64)
        picks = []
        for layer, edges in reversed(list(enumerate(self.layers))):
            live = np.flatnonzero(np.diff(self._ways_before[layer]) > 0)
            totals = best[edges.children[live]] + weights(layer)[live]
            parents = edges.parents()[live]
            firsts = np.flatnonzero(np.diff(parents, prepend=-1))
            best = np.zeros(len(edges.starts) - 1, totals.dtype)
            pick = np.zeros(len(edges.starts) - 1, int)
            best[parents[firsts]] = np.maximum.reduceat(totals, firsts)
            winners = np.flatnonzero(totals == best[parents])
            winners = winners[np.diff(parents[winners], prepend=-1) > 0]
            pick[parents[winners]] = live[winners]
            picks.append(pick)
        state = 0
        path = []
        for edges, pick in zip(self.layers, reversed(picks), strict=True):
            path.append(pick[state])
            state = edges.children[path[-1]]
        return np.array([path])

    def paths_through(self) -> Iterator[Array]:
        """Yield, for each layer, how many paths take each of its transitions."""
        ways = _widen(np.ones(1, np.int64), self.count)
        for edges, before in zip(self.layers, self._ways_before, strict=True):
            to_finish = np.diff(before).astype(ways.dtype)
            reaching = np.where(to_finish > 0, ways[edges.parents()], 0)
            yield reaching * to_finish
            ways = np.zeros(edges.children.max() + 1, ways.dtype)
            np.add.at(ways, edges.children, reaching)
