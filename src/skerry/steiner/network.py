"""A graph with lengths on its edges, as reductions leave it, with the way back to the first."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skerry.graph.adjacency import adjacency_of_edges
from skerry.graph.union_find import number_sets, singletons, unite
from skerry.runtime.arrays import Array, Int32s, Int64s
from skerry.runtime.kernels import entry
from skerry.runtime.lazy import cached_property
from skerry.steiner.graph import Graph
from skerry.steiner.instance import Instance, plain_instance


class _Ancestry(NamedTuple):
    """Edge `new[i]` stands for the parent's edge `old[i]`, maybe among others."""

    parent: "Network"
    new: Array
    old: Array
    contracted: Array  # The parent's edges that every tree here has as well.


@dataclass(frozen=True, eq=False)
class Network:
    """Edge e joins `a[e]` and `b[e]`. A tree costs its edges' lengths, plus `fixed`."""

    a: Array
    b: Array
    lengths: Array
    is_terminal: Array
    fixed: float = 0.0
    ancestry: _Ancestry | None = None

    @property
    def node_count(self) -> int:
        return len(self.is_terminal)

    @cached_property
    def terminals(self) -> Array:
        return np.flatnonzero(self.is_terminal)

    @cached_property
    def _arcs(self) -> tuple[Graph, Array]:
        (starts, heads), edges = adjacency_of_edges(self.node_count, self.a, self.b)
        pairs = np.argsort(edges, kind="stable").astype(np.int32).reshape(-1, 2)
        twins = np.empty(len(heads), np.int32)
        twins[pairs] = pairs[:, ::-1]
        return Graph(starts, heads, twins), edges

    @property
    def graph(self) -> Graph:
        return self._arcs[0]

    @property
    def arc_edges(self) -> Array:
        return self._arcs[1]

    @cached_property
    def instance(self) -> Instance:
        free = plain_instance(self.graph, np.zeros(self.node_count), self.is_terminal)
        return free._replace(lengths=self.lengths[self.arc_edges])

    def cost_of(self, edges: Array) -> float:
        return math.fsum([self.fixed, *self.lengths[edges].tolist()])

    def with_edges(
        self, a: Array, b: Array, new: Array, old: Array, contracted: Array | None = None
    ) -> "Network":
        """Return the network of other edges, each made of some of these, and with some contracted.

        Loops go, as do the longer of parallel edges, and nodes that are left alone and not needed.
        """
        contracted = np.zeros(0, np.int64) if contracted is None else contracted
        merged = singletons(self.node_count)
        _unite_all(self.a[contracted], self.b[contracted], merged)
        count = number_sets(merged)
        is_terminal = np.zeros(count, bool)
        is_terminal[merged[self.is_terminal]] = True
        is_terminal[merged[self.a[contracted]]] = True
        lengths = np.bincount(new, self.lengths[old], len(a)).astype(float)
        low = np.minimum(merged[a], merged[b]).astype(np.int64)
        high = np.maximum(merged[a], merged[b]).astype(np.int64)
        kept = _shortest_of_each_pair(low * count + high, lengths)
        kept = kept[low[kept] != high[kept]]
        stays = is_terminal.copy()
        stays[low[kept]] = stays[high[kept]] = True
        numbers = np.cumsum(stays) - 1
        places = np.full(len(a), -1, np.int32)
        places[kept] = np.arange(len(kept))
        is_used = places[new] >= 0
        ancestry = _Ancestry(
            self._bare(), places[new[is_used]], old[is_used].astype(np.int32), contracted
        )
        fixed = self.cost_of(contracted)
        return Network(
            numbers[low[kept]],
            numbers[high[kept]],
            lengths[kept],
            is_terminal[stays],
            fixed,
            ancestry,
        )

    def _bare(self) -> "Network":
        """Return only what the way back needs, so that the rest can be freed."""
        nothing = np.zeros(0)
        return Network(nothing, nothing, nothing, nothing, self.fixed, self.ancestry)

    def only(self, edges: Array, contracted: Array | None = None) -> "Network":
        return self.with_edges(
            self.a[edges], self.b[edges], np.arange(len(edges)), edges, contracted
        )

    def first_edges(self, edges: Array) -> Array:
        """Return the edges of the first network that some of this one's stand for."""
        ancestry = self.ancestry
        while ancestry:
            is_chosen = np.zeros(len(ancestry.new), bool)
            is_chosen[edges] = True
            edges = np.append(ancestry.old[is_chosen[ancestry.new]], ancestry.contracted)
            ancestry = ancestry.parent.ancestry
        return np.unique(edges)

    def as_first(self) -> "Network":
        """Return the same network with no past."""
        return Network(self.a, self.b, self.lengths, self.is_terminal, self.fixed)


def _shortest_of_each_pair(pairs: Array, lengths: Array) -> Array:
    if (np.diff(pairs) > 0).all():
        return np.arange(len(pairs))
    order = np.lexsort((lengths, pairs))
    return order[np.diff(pairs[order], prepend=-1) > 0]


@entry("parents")
def _unite_all(a: Int64s, b: Int64s, parents: Int32s) -> None:
    for edge in range(len(a)):
        unite(parents, a[edge], b[edge])
