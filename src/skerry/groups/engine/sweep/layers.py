"""A whole sweep: its cells in order, the transitions at each, and passes over them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from skerry.frontier.automaton import Table, build
from skerry.frontier.limbs import limbs_for
from skerry.frontier.states import EMPTY, FINISHED, FIXED_STATES, REJECTED
from skerry.groups.engine.problem import Problem
from skerry.groups.engine.sweep.flows import Layout, Transitions
from skerry.groups.engine.sweep.orders import NO_CELL, SweepOrder
from skerry.groups.engine.sweep.tallies import Tallies
from skerry.runtime.arrays import Array
from skerry.runtime.limits import Budget
from skerry.runtime.threads import spans

_WORDS_A_SLICE = 1 << 23
WORDS_WORTH_THREADS = 1 << 19
_MOST_SPARE_BYTES = 1 << 26
_BYTES_KEPT_IN_FULL = 1 << 28

BackwardStep = Callable[[int, Array], Array]
"""Makes the values before a layer's cell from those after it."""


class Layer(NamedTuple):
    node: int
    table: Table
    layout: Layout
    states: int

    @property
    def entries(self) -> int:
        return self.layout.entries(self.states)


class Layers:
    """Regions follow one another: between two, a group is either finished or not begun."""

    def __init__(
        self,
        problem: Problem,
        orders: list[SweepOrder],
        tallies: Tallies,
        budget: Budget,
    ) -> None:
        self.tallies = tallies
        self.budget = budget
        self._kinds = problem.board.kinds
        self._required = set(problem.board.required.tolist())
        largest = problem.rule.largest if problem.size_is_capped else None
        self._layers: list[Layer] = []
        self.table_bytes = 0
        for order in orders:
            node_lists = order.node_lists(problem)
            spare = replace(budget, memory=budget.memory - self.table_bytes)
            automaton = build(order.encoding(), max(map(len, node_lists)), largest, spare)
            stages = [_laid_out(table, tallies, largest) for table in automaton.tables]
            self.table_bytes += sum(
                array.nbytes for table, layout in stages for array in (*table, *layout[1:])
            )
            self._layers += [
                Layer(node, *stages[index % len(stages)], automaton.count(index))
                for nodes in node_lists
                for index, node in enumerate(nodes.tolist())
            ]
        self.count = len(self._layers)
        self._layers.append(self._layers[0]._replace(node=NO_CELL, states=FIXED_STATES))

    def __getitem__(self, index: int) -> Layer:
        return self._layers[index]

    def transitions(self, index: int) -> Transitions:
        layer, following = self._layers[index : index + 2]
        is_cell = layer.node != NO_CELL
        return Transitions(
            layer.layout,
            following.layout,
            layer.table.skipped,
            layer.table.taken,
            0 if layer.node in self._required else following.states,
            following.states if is_cell else 0,
            self.tallies.after[self._kinds[layer.node] if is_cell else 0],
        )

    def entries_of(self, state: int) -> slice:
        """Return where a fixed state's entries are, which is the same in every layer."""
        layout = self._layers[0].layout
        return slice(layout.entries(state), layout.entries(state + 1))

    def last_values(self, accepted: Any, others: Any, limbs: int = 1) -> Array:
        """Return the values after the last cell: a finished group that meets the rule, or not."""
        values = np.zeros((self._layers[-1].entries, limbs), np.int64)
        values[:, -1] = others
        values[self.entries_of(FINISHED)][self.tallies.accepted, -1] = accepted
        return values

    def allocate(self, index: int, limbs: int, kept: int = 0, spare: Array | None = None) -> Array:
        """Return room for a layer's values, if it fits beside its neighbour's and `kept` bytes."""
        entries = self._layers[index].entries
        self.budget.check(self.table_bytes + kept + 2 * 8 * entries * limbs)
        if spare is not None and spare.size >= entries * limbs:
            return spare[: entries * limbs].reshape(entries, limbs)
        return np.empty((entries, limbs), np.int64)

    def spares(self) -> list[Array | None]:
        """Return room for layers to use in turn, since new memory is slow to touch."""
        entries = max(layer.entries for layer in self._layers)
        is_small = 8 * entries < min(_MOST_SPARE_BYTES, (self.budget.memory - self.table_bytes) / 8)
        return list(np.empty((2, entries), np.int64)) if is_small else [None, None]

    def slices(self, index: int, words_an_entry: int, workers: int = 1) -> list[tuple[int, int]]:
        """Cut a layer's states into ranges that are each quick, and that keep the workers busy."""
        layer = self._layers[index]
        words = layer.entries * words_an_entry
        parts = -(-words // _WORDS_A_SLICE)
        if words > WORDS_WORTH_THREADS and workers > 1:
            parts = max(parts, 2 * workers)
        return spans(layer.states, -(-layer.states // parts))

    def across(self, index: int, words_an_entry: int, task: Callable[[int, int], Any]) -> list[Any]:
        """Run a task on all of a layer's states, a range at a time."""
        pool = self.budget.pool
        return pool.each(lambda span: task(*span), self.slices(index, words_an_entry, pool.workers))


def _laid_out(table: Table, tallies: Tallies, largest: int | None) -> tuple[Table, Layout]:
    """Give each state only the tallies whose size it can have, and can still finish from."""
    offsets = np.empty(0, np.int64)
    lows = np.empty(0, np.int64)
    if largest is not None:
        first_of_size = np.searchsorted(tallies.sizes, np.arange(largest + 2))
        lows = first_of_size[table.used]
        highs = first_of_size[np.maximum(largest + 1 - table.needed, 0)]
        highs[[REJECTED, EMPTY]] = 1
        offsets = np.concatenate([[0], np.cumsum(np.maximum(highs - lows, 0))])
    unneeded = np.empty(0, np.int32)
    return table._replace(used=unneeded, needed=unneeded), Layout(len(tallies.sizes), offsets, lows)


class Checkpoints:
    """Values made from the last cell back, to be read from the first cell on.

    When they are large, only one layer in about the square root of their number is kept, and those
    between are made again when wanted.
    """

    def __init__(self, layers: Layers, last: Array, backward_step: BackwardStep) -> None:
        self._layers = layers
        self._backward_step = backward_step
        limbs = max(last.shape[1], limbs_for(layers.count / 2))
        everything = 8 * limbs * sum(layers[index].entries for index in range(layers.count))
        is_small = everything < min(_BYTES_KEPT_IN_FULL, layers.budget.memory / 4)
        self._stride = 1 if is_small else math.isqrt(layers.count) + 1
        self._kept = {layers.count: last}
        self._bytes = 0
        values = last
        for index in reversed(range(layers.count)):
            values = backward_step(index, values)
            if index % self._stride == 0:
                self._kept[index] = values
                self._bytes += values.nbytes
                layers.budget.check(
                    layers.table_bytes + self._bytes + (self._stride + 2) * values.nbytes
                )
            layers.budget.pool.report(layers.count - index, layers.count)
        self.start = values[layers.entries_of(EMPTY)][:1]

    def forward(self) -> Iterator[tuple[int, Array]]:
        """Yield each layer's index, and the values after its cell."""
        layers = self._layers
        for first, stop in spans(layers.count, self._stride):
            stack = [self._kept[stop]]
            for index in reversed(range(first + 1, stop)):
                stack.append(self._backward_step(index, stack[-1]))
            for index in range(first, stop):
                yield index, stack.pop()
                layers.budget.pool.report(index + 1, layers.count)
