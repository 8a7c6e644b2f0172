"""The problem: a cheap connected set of nodes that holds the required ones and meets its needs."""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.runtime.arrays import Array, Bools, Floats, Int64Matrix, Int64s
from skerry.steiner.graph import Graph, graph_of


class Instance(NamedTuple):
    """A set's `terms[:, s]` must add up to `needs[s]` or more. An upper bound is a negated sum.

    A cost may be negative, and is then a prize. If arcs have `lengths`, a set also pays for the
    shortest tree that spans it.
    """

    graph: Graph
    costs: Annotated[Floats, "nodes"]
    required: Annotated[Bools, "nodes"]
    terms: Annotated[Int64Matrix, "nodes", "sums"]
    needs: Annotated[Int64s, "sums"]
    lengths: Floats = np.zeros(0)

    @property
    def useful(self) -> Array:
        """The nodes that can be worth having as a leaf. Any other leaf may as well be dropped."""
        useful: Array = self.required | (self.costs < 0) | (self.terms > 0).any(axis=1)
        return useful

    @property
    def is_plain(self) -> bool:
        """Whether this is the Steiner tree problem itself, with no sums and no optional prizes."""
        return not len(self.needs) and not (self.costs[~self.required] < 0).any()

    @property
    def scales(self) -> Array:
        """The usual size of each sum's terms, by which sums can be compared."""
        counts = np.maximum(np.count_nonzero(self.terms, axis=0), 1)
        scales: Array = np.maximum(np.abs(self.terms).sum(axis=0) / counts, 1)
        return scales

    def prices(self, multipliers: Array) -> Array:
        """Return each node's cost, less the worth of its terms at a price for each sum."""
        prices: Array = self.costs - np.einsum("ns,s->n", self.terms, multipliers)
        return prices

    def arc_costs(self) -> Array:
        """Return what each arc adds to a tree: its length, and its head's cost."""
        costs: Array = self.costs[self.graph.heads]
        return costs + self.lengths if len(self.lengths) else costs

    def meets_needs(self, nodes: Array) -> bool:
        return bool((self.terms[nodes].sum(axis=0) >= self.needs).all())

    def among(self, nodes: Array) -> tuple["Instance", Array]:
        """Return the instance on some nodes, in rising order, and its arcs' old numbers."""
        if len(nodes) == len(self.costs):
            return self, np.arange(len(self.graph.heads))
        graph, arcs = self.graph.subgraph(nodes)
        parts = self.costs[nodes], self.required[nodes], self.terms[nodes]
        lengths = self.lengths[arcs] if len(self.lengths) else self.lengths
        return Instance(graph, *parts, self.needs, lengths), arcs

    def contracted(self) -> tuple["Instance", Array]:
        """Merge the neighbours that a best set may as well hold together.

        Those are required, or do no harm: they cost nothing and lower no sum. Returns the smaller
        instance, and the node that each old one became.
        """
        harmless = (self.costs <= 0) & (self.terms >= 0).all(axis=1)
        parts, count = self.graph.components(harmless | self.required)
        if count == np.count_nonzero(parts):
            return self, np.arange(len(parts))
        merged = np.where(parts > 0, parts - 1, count - 1 + np.cumsum(parts == 0))
        return self.merged(merged), merged

    def merged(self, merged: Array) -> "Instance":
        """Return the instance in which each node becomes the one that `merged` names."""
        size = int(merged.max()) + 1
        terms = np.zeros((size, len(self.needs)), np.int64)
        np.add.at(terms, merged, self.terms)
        graph = graph_of(size, merged[self.graph.tails], merged[self.graph.heads])
        required = np.bincount(merged, self.required) > 0
        return Instance(graph, np.bincount(merged, self.costs), required, terms, self.needs)


def plain_instance(graph: Graph, costs: Array, required: Array) -> Instance:
    return Instance(
        graph, costs, required, np.zeros((len(costs), 0), np.int64), np.zeros(0, np.int64)
    )
