"""The linear relaxation of the trees from one root, with directed cuts added in rounds.

There is a column for each node, and then one for each arc that is open. Every node but the root is
entered as much as it is taken. This is the directed cut formulation of Wong (1984).
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from skerry.runtime.arrays import Array
from skerry.steiner.cuts import CutFinder
from skerry.steiner.dual_ascent import dual_ascent, room_for_charges
from skerry.steiner.effort import Effort
from skerry.steiner.instance import Instance
from skerry.steiner.linear_program import LinearProgram, Rows, row_of, rows_of, stack_rows

_TAKEN = 1e-3  # A node's value over this counts as more than rounding.
_ENTRIES_AN_ARC = 40
_NESTED_CUTS = 5  # From one maximum flow, as in Koch and Martin.
_CUTS_A_ROUND = 500  # More would make each linear program slow.


class Relaxation:
    def __init__(self, instance: Instance, root: int, closed: Array) -> None:
        graph = instance.graph
        self._instance = instance
        self._root = root
        self._useful = instance.useful
        is_open = ~closed & (graph.heads != root)
        self._arcs = np.flatnonzero(is_open)
        self._nodes = np.arange(graph.node_count)
        self._arc_columns = np.where(is_open, graph.node_count + np.cumsum(is_open) - 1, -1)
        self._generator = np.random.default_rng(0)
        self._cut_off: set[bytes] = set()
        # Arcs pay for their heads. Arcs of no cost would tie, and the simplex method would stall.
        paid = np.where(instance.required, 0, np.maximum(instance.costs, 0))
        arc_costs = instance._replace(costs=paid).arc_costs()
        costs = np.append(instance.costs - paid, arc_costs[self._arcs])
        self.column_count = len(costs)
        entered = self._balance(graph.heads, self._nodes != root)
        left = self._balance(graph.tails, ~self._useful)
        lasting = stack_rows([left, self._one_way_rows(), *self._need_rows()])
        self.program = LinearProgram(costs, np.flatnonzero(instance.required), entered, lasting)

    def by_arc(self, columns: Array) -> Array:
        """Return each arc's value among the columns', and 0 for an arc that has no column."""
        return np.where(self._arc_columns >= 0, columns[self._arc_columns], 0)

    def _balance(self, ends: Array, chosen: Array) -> Rows:
        """Return a row for each chosen node: the arcs that have this end there, less the node."""
        numbers = np.cumsum(chosen) - 1
        nodes = np.flatnonzero(chosen)
        arcs = self._arcs[chosen[ends[self._arcs]]]
        return rows_of(
            numbers[np.append(ends[arcs], nodes)],
            np.append(self._arc_columns[arcs], nodes),
            np.repeat([1.0, -1.0], [len(arcs), len(nodes)]),
            np.zeros(len(nodes)),
        )

    def _one_way_rows(self) -> Rows:
        """Return the rows that let an edge be used in one direction only.

        An arc and its twin together are taken no more than its tail is.
        """
        graph = self._instance.graph
        arcs = self._arcs
        columns = np.stack(
            [graph.tails[arcs], self._arc_columns[arcs], self._arc_columns[graph.twins[arcs]]], 1
        )
        exists = columns >= 0
        values = np.broadcast_to([1.0, -1.0, -1.0], columns.shape)
        return Rows(exists.sum(axis=1), columns[exists], values[exists], np.zeros(len(arcs)))

    def _need_rows(self) -> Iterator[Rows]:
        for terms, need in zip(self._instance.terms.T, self._instance.needs.tolist(), strict=True):
            nodes = np.flatnonzero(terms)
            largest = max(int(np.abs(terms).max()), 1)
            # HiGHS ignores tiny entries, so they are rounded up, which excludes no set.
            values = terms[nodes] / largest
            values = np.where(np.abs(values) < 1e-8, np.where(values > 0, 1e-8, 0), values)
            yield row_of(nodes, values, need / largest)

    def add_first_cuts(self, prices: Array, effort: Effort) -> None:
        """Start from the cuts of dual ascent, whose bound would take very many rounds to reach."""
        instance = self._instance
        charges = room_for_charges(_ENTRIES_AN_ARC * len(self._arcs))
        closed = self._arc_columns < 0
        dual_ascent(
            instance.graph, prices, instance.required, self._root, closed, effort, charges,
            lengths=instance.lengths,
        )  # fmt: skip
        if count := int(charges.turn_count[0]):
            turns = np.arange(count)
            end = charges.ends[count - 1]
            rows = np.append(np.repeat(turns, np.diff(charges.ends[:count], prepend=0)), turns)
            columns = np.append(self._arc_columns[charges.arcs[:end]], charges.terminals[:count])
            values = np.append(np.maximum(charges.shares[:end], 1e-8), -np.ones(count))
            self.program.add(rows_of(rows, columns, values, np.zeros(count)))

    def add_cuts(self, values: Array, effort: Effort) -> int:
        """Add cuts that a solution violates, and return how many."""
        is_open = self._arc_columns >= 0
        finder = CutFinder(self._instance.graph, self._root, is_open, self.by_arc(values))
        rows = list(self._need_cuts(values, finder, effort))
        rows += islice(self._node_cuts(values, finder, effort), _CUTS_A_ROUND)
        if rows:
            self.program.add(stack_rows(rows))
        return len(rows)

    def nodes_if_whole(self, values: Array) -> Array | None:
        """Return the nodes that a solution takes, unless it takes a part of some."""
        taken = values[self._nodes]
        return None if (np.minimum(taken, 1 - taken) > _TAKEN).any() else self._nodes[taken > 0.5]

    def cut_off(self, nodes: Array) -> bool:
        """Rule out one set of nodes, which has been tried. Return whether that is new.

        A bound cannot pass the cost of the best set while that is a solution. With it cut off, the
        bound rises toward the second best, and the proof needs no tolerance.
        """
        if (key := nodes.tobytes()) in self._cut_off:
            return False
        self._cut_off.add(key)
        signs = np.ones(len(self._nodes))
        signs[nodes] = -1
        self.program.add(row_of(self._nodes, signs, 1.0 - len(nodes)))
        return True

    def _node_cuts(self, values: Array, finder: CutFinder, effort: Effort) -> Iterator[Rows]:
        """Yield the violated cuts that part a node from the root.

        A set without the root is entered at least as much as any one of its nodes is taken.
        """
        sinks = np.flatnonzero(self._useful & (values[self._nodes] > _TAKEN))
        sinks = self._generator.permutation(sinks[sinks != self._root])
        for sink in sinks[np.argsort(-values[sinks].round(6), kind="stable")].tolist():
            cuts = finder.cuts(np.array([sink]), values[sink], values[sink], effort)
            if first := next(cuts, None):
                arcs, _ = first
                columns = np.append(self._arc_columns[arcs], sink)
                yield row_of(columns, np.append(np.ones(len(arcs)), -1), 0)
            finder.add_source(sink)

    def _need_cuts(self, values: Array, finder: CutFinder, effort: Effort) -> Iterator[Rows]:
        """Yield the violated cuts that part a needed sum from the root.

        Unless a set is entered, the nodes outside it must meet each need on their own.

        Without these, a small share of a large tree would pass for a small tree.
        """
        instance = self._instance
        lacking = instance.needs - instance.terms[instance.required].sum(axis=0)
        for index in np.flatnonzero(lacking > 0):
            sinks = np.flatnonzero((instance.terms[:, index] > 0) & ~instance.required)
            shares = np.clip(instance.terms[sinks, index] / lacking[index], 1e-8, 1)
            cuts = finder.cuts(sinks, shares * values[sinks], 1.0, effort)
            for arcs, inside in islice(cuts, _NESTED_CUTS):
                outside = ~inside[sinks]
                columns = np.append(self._arc_columns[arcs], sinks[outside])
                yield row_of(columns, np.append(np.ones(len(arcs)), shares[outside]), 1)
