"""Links that add cycles to a forest: shortcuts, and spares for the links that have none."""

import heapq
import math
from collections.abc import Iterator

import numpy as np

from skerry.graph.links import Links
from skerry.runtime.arrays import Array

Neighbours = list[list[tuple[int, float]]]

_TIE = 1e-9  # Lengths that differ by less than this share are equal but for rounding.


def _neighbours(links: Links, island_count: int) -> Neighbours:
    neighbours: Neighbours = [[] for _ in range(island_count)]
    for a, b, length in zip(*(column.tolist() for column in links[:3]), strict=True):
        neighbours[a].append((b, length))
        neighbours[b].append((a, length))
    return neighbours


class RootedForest:
    """Each island's parent, depth and distance from its root. An island names its link upwards."""

    def __init__(self, forest: Links, island_count: int) -> None:
        self.neighbours = _neighbours(forest, island_count)
        self.parents = list(range(island_count))
        self.depths = [-1] * island_count
        self.distances = [0.0] * island_count
        for root in range(island_count):
            queue = [root] if self.depths[root] < 0 else []
            self.depths[root] = max(self.depths[root], 0)
            for island in queue:
                for other, length in self.neighbours[island]:
                    if self.depths[other] < 0:
                        self.parents[other] = island
                        self.depths[other] = self.depths[island] + 1
                        self.distances[other] = self.distances[island] + length
                        queue.append(other)

    def walks(self, a: Array, b: Array) -> Array:
        """Return the length of the walk between each two islands, which share a tree."""
        depths = np.array(self.depths)
        distances = np.array(self.distances)
        ancestors = [np.array(self.parents)]  # At 1, 2, 4, ... links up.
        while 1 << len(ancestors) <= depths.max():
            ancestors.append(ancestors[-1][ancestors[-1]])
        low, high = np.where(depths[a] >= depths[b], [a, b], [b, a])
        rise = depths[low] - depths[high]
        for power, above in enumerate(ancestors):
            low = np.where(rise >> power & 1, above[low], low)
        for above in reversed(ancestors):
            low, high = np.where(above[low] != above[high], [above[low], above[high]], [low, high])
        common = np.where(low == high, low, ancestors[0][low])
        walks: Array = distances[a] + distances[b] - 2 * distances[common]
        return walks

    def links_between(self, a: int, b: int) -> Iterator[int]:
        while a != b:
            a, b = (a, b) if self.depths[a] >= self.depths[b] else (b, a)
            yield a
            a = self.parents[a]


def _walks_from(neighbours: Neighbours, source: int) -> Array:
    walks = [math.inf] * len(neighbours)
    heap = [(0.0, source)]
    while heap:
        walk, island = heapq.heappop(heap)
        if walks[island] == math.inf:
            walks[island] = walk
            for other, length in neighbours[island]:
                heapq.heappush(heap, (walk + length, other))
    return np.array(walks)


def shortcuts(forest: RootedForest, links: Links, most: int) -> Array:
    """Choose in turn the link that most shortens the walk between its ends: the first of equals."""
    neighbours = [list(each) for each in forest.neighbours]
    chosen: list[int] = []
    walks = forest.walks(links.a, links.b)
    numbers = np.arange(links.size)
    rounding = _TIE * max(forest.distances)
    while len(chosen) < most:
        useful = np.flatnonzero(walks - links.length > rounding)
        if not len(useful):
            break
        links = links.take(useful)
        walks = walks[useful]
        numbers = numbers[useful]
        gains = walks - links.length
        best = int(np.argmax(gains >= gains.max() - rounding))
        a = int(links.a[best])
        b = int(links.b[best])
        length = float(links.length[best])
        from_a = _walks_from(neighbours, a)
        from_b = _walks_from(neighbours, b)
        around = np.minimum(from_a[links.a] + from_b[links.b], from_b[links.a] + from_a[links.b])
        walks = np.minimum(walks, around + length)
        neighbours[a].append((b, length))
        neighbours[b].append((a, length))
        chosen.append(int(numbers[best]))
    return np.array(sorted(chosen), np.int64)


class Spares:
    """Counts, for each link of a forest, the added links that make a cycle through it."""

    def __init__(self, forest: RootedForest) -> None:
        self._forest = forest
        self._cycles = [0] * len(forest.parents)
        # Union-find: the highest island that is reached over links which are on a cycle.
        self._tops = list(range(len(forest.parents)))

    @property
    def lacking(self) -> list[int]:
        """The islands whose links upwards are on no cycle."""
        return [x for x, depth in enumerate(self._forest.depths) if depth and not self._cycles[x]]

    def _top(self, island: int) -> int:
        while self._tops[island] != island:
            self._tops[island] = island = self._tops[self._tops[island]]
        return island

    def add(self, a: int, b: int) -> bool:
        """Add a link if it puts one more of the forest's on a cycle. Return whether it does."""
        parents = self._forest.parents
        if self._top(a) == self._top(b) or parents[a] == b or parents[b] == a:
            return False
        for island in self._forest.links_between(a, b):
            self._cycles[island] += 1
            self._tops[island] = self._top(parents[island])
        return True

    def choose(self, links: Links, order: Array) -> Array:
        """Add the links that help, in this order. Then drop any that later ones made needless."""
        ends = zip(order.tolist(), links.a[order].tolist(), links.b[order].tolist(), strict=True)
        kept = []
        for index, a, b in reversed([each for each in ends if self.add(*each[1:])]):
            cycle = list(self._forest.links_between(a, b))
            if all(self._cycles[island] > 1 for island in cycle):
                for island in cycle:
                    self._cycles[island] -= 1
            else:
                kept.append(index)
        return np.array(sorted(kept), np.int64)
