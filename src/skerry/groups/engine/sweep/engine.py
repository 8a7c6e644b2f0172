"""The `sweep` engine's estimates, and its passes over the layers for each question."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from skerry.choices.batches import GroupBatch
from skerry.frontier.limbs import HALF_BITS, LIMB, from_limbs, limbs_for, to_limbs
from skerry.frontier.order import Allowance, OutOfStepsError
from skerry.frontier.states import EMPTY, FINISHED
from skerry.groups.engine.base import QUESTIONS, Engine, Estimate, Group
from skerry.groups.engine.sweep import flows
from skerry.groups.engine.sweep.counting import backward_step, count_all, first_values, forward_step
from skerry.groups.engine.sweep.layers import Checkpoints, Layers
from skerry.groups.engine.sweep.orders import NO_CELL, SweepOrder, key_bytes, plan_orders
from skerry.groups.engine.sweep.tallies import BYTES_A_TALLY, build_tallies, tally_count
from skerry.groups.engine.weights import Weights
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property

_SECONDS_TO_PLAN = 0.5e-3
_SECONDS_TO_ORDER_A_NODE = 10e-6
_STEPS_OF_ORDERING_A_SECOND = 200_000  # Of the job, so that a fifth of its time is the most spent.
_SECONDS_A_LAYER = 30e-6
_SECONDS_A_TABLE = 250e-6
_SECONDS_A_TALLY = 8e-6
_SECONDS_A_STATE_BUILT = 100e-9
_SECONDS_A_SLOT = 12e-9
_SECONDS_A_STATE = 4e-9
_SECONDS_A_WORD = 1.5e-9
_BYTES_A_LAYER = 150
_PASSES = {"sample": 2, "list": 2, "best": 2, "count_per_cell": 4}
_FIRST_BATCH = 1 << 8
_LARGEST_BATCH = 1 << 17
_ENTRIES_A_WALKER = 200


class Sweep(Engine):
    name = "sweep"
    questions = QUESTIONS

    @cached_property
    def _orders(self) -> list[SweepOrder]:
        return plan_orders(self.problem, Allowance())

    def obstacle(self) -> str | None:
        return "it has a table entry for each possible sum" if self.problem.has_amounts else None

    def seconds_to_estimate(self, question: str) -> float:
        nodes_to_order = 0 if self.problem.board.lattice else self.problem.cell_count
        return _SECONDS_TO_PLAN + nodes_to_order * _SECONDS_TO_ORDER_A_NODE

    def estimate(self, question: str, to_beat: float = math.inf) -> Estimate:
        problem = self.problem
        largest = self.problem.rule.largest
        if to_beat < math.inf:
            try:
                self._orders = plan_orders(
                    problem, Allowance(to_beat * _STEPS_OF_ORDERING_A_SECOND)
                )
            except OutOfStepsError:
                return Estimate(to_beat, 0)
        tallies = entries = tally_count(problem)
        layers = sum(order.layers for order in self._orders)
        limbs = self._limbs()
        passes = _PASSES.get(question, 1)
        kept = 2 * math.sqrt(layers) + 2 if question in _PASSES else 2
        seconds = tallies * _SECONDS_A_TALLY + passes * layers * _SECONDS_A_LAYER
        memory = tallies * BYTES_A_TALLY + layers * _BYTES_A_LAYER
        values = 0.0
        for order in self._orders:
            if problem.size_is_capped:
                # A typical state has used or will need about one and a half cells a column.
                spent = 1.5 * math.log(min(order.widest, 1e300), 2.5)
                entries = tallies / (largest + 1) * max(1.5, largest - spent)
            building = _SECONDS_A_STATE_BUILT + order.label_slots * _SECONDS_A_SLOT
            flowing = _SECONDS_A_STATE + entries * (limbs + 1) / 2 * _SECONDS_A_WORD
            seconds += order.stored * building + passes * order.visited * flowing
            seconds += order.stored / min(order.widest, 1e300) * _SECONDS_A_TABLE
            memory += order.stored * (8 + key_bytes(order) + (24 if problem.size_is_capped else 0))
            values = max(values, kept * order.widest * entries * limbs * 8)
        return Estimate(seconds, memory + values)

    def _limbs(self) -> int:
        """Return about how many limbs the count needs."""
        problem = self.problem
        layers = sum(order.layers for order in self._orders)
        branching = min(problem.largest_region, sum(each.branching_cells for each in self._orders))
        bits = min(0.9 * branching + math.log2(layers), 2.5 * problem.rule.largest)
        return limbs_for(bits + math.log2(layers))

    @cached_property
    def _layers(self) -> Layers:
        tallies = build_tallies(self.problem, self.budget)
        return Layers(self.problem, self._orders, tallies, self.budget)

    def histogram(self) -> dict[int, int]:
        layers = self._layers
        counts: Counter[int] = Counter()
        if self.problem.by is None:
            counts[0] = count_all(layers, self._limbs())
        else:
            values = first_values(layers)
            spares = layers.spares()
            for index in range(layers.count):
                values = forward_step(layers, index, values, spares[index % 2])
                self.budget.pool.report(index + 1, layers.count)
            finished = from_limbs(values[layers.entries_of(FINISHED)])
            for tally in np.flatnonzero(layers.tallies.accepted):
                counts[layers.tallies.keys[tally]] += int(finished[tally])
        return {key: count for key, count in counts.items() if count}

    def _ways(self) -> tuple[Checkpoints, int]:
        layers = self._layers
        ways = Checkpoints(layers, layers.last_values(1, 0), partial(backward_step, layers))
        return ways, int(from_limbs(ways.start)[0])

    def per_cell(self) -> Array:
        layers = self._layers
        ways, total = self._ways()
        counts = np.zeros(len(self.problem.board.kinds), object)
        before = first_values(layers)
        for index, after in ways.forward():
            if layers[index].node != NO_CELL:
                counts[layers[index].node] = self._through(index, before, after, total <= LIMB)
            before = forward_step(layers, index, before)
        return counts

    def _through(self, index: int, before: Array, after: Array, fits_a_word: bool) -> int:
        layers = self._layers
        limbs = before.shape[1] + after.shape[1]
        transitions = layers.transitions(index)

        def part(first: int, stop: int) -> int:
            halves = np.zeros(1 if fits_a_word else 2 * limbs + 2, np.int64)
            flows.count_through(transitions, before, after, first, stop, halves)
            return int(from_limbs(halves[None], HALF_BITS)[0])

        return sum(layers.across(index, 1 if fits_a_word else limbs * limbs, part))

    def _walk(
        self, values: Checkpoints, walkers: int, decide: Callable[[int, Array, Array], Array]
    ) -> GroupBatch:
        """Follow walkers from the first cell to the last, and return the cells that each took.

        `decide(layer, values if skipping, values if taking)` says which of them take a cell.
        """
        layers = self._layers
        states = np.full(walkers, EMPTY, np.int64)
        tallies = np.zeros(walkers, np.int64)
        options = np.empty((4, walkers), np.int64)
        takers = []
        nodes = []
        for index, after in values.forward():
            transitions = layers.transitions(index)
            node = layers[index].node
            flows.list_choices(transitions, states, tallies, options)
            takes = decide(index, after[options[2]], after[options[3]])
            states = np.where(takes, options[1], options[0])
            tallies = np.where(takes, transitions.tally_after[tallies], tallies)
            takers.append(np.flatnonzero(takes))
            nodes.append(node)
        sizes = np.bincount(np.concatenate(takers), minlength=walkers)
        offsets = np.append(0, np.cumsum(sizes))
        members = np.empty(offsets[-1], np.int64)
        free = offsets[:-1].copy()
        for node, who in zip(nodes, takers, strict=True):
            members[free[who]] = node
            free[who] += 1
        return GroupBatch(offsets, members)

    def _unrank(self, ways: Checkpoints, ranks: Sequence[int]) -> GroupBatch:
        """Return the groups of these ranks. At each cell, those that skip it come first."""
        left = np.array(ranks, np.int64 if ways.start.shape[1] == 1 else object)

        def decide(_: int, skipping: Array, __: Array) -> Array:
            is_one_word = skipping.shape[1] == 1 and left.dtype != object
            skippers = skipping[:, 0] if is_one_word else from_limbs(skipping).astype(left.dtype)
            takes: Array = left >= skippers
            np.subtract(left, skippers, out=left, where=takes)
            return takes

        return self._walk(ways, len(ranks), decide)

    def sample(self, count: int, generator: random.Random) -> list[Group] | None:
        ways, total = self._ways()
        return (
            list(self._unrank(ways, [generator.randrange(total) for _ in range(count)]).lists())
            if total
            else None
        )

    def batches(self) -> Iterator[GroupBatch]:
        # Each batch takes a pass over the layers, so it is large where they are.
        entries = sum(self._layers[index].entries for index in range(self._layers.count))
        batch = min(max(_FIRST_BATCH, entries // _ENTRIES_A_WALKER), _LARGEST_BATCH)
        ways, total = self._ways()
        done = 0
        while done < total:
            yield self._unrank(ways, range(done, min(done + batch, total)))
            done = done + batch
            batch = min(4 * batch, _LARGEST_BATCH)

    def best(self, weights: Weights) -> Group | None:
        layers = self._layers
        integers, _ = weights.integers(np.array([layers[i].node for i in range(layers.count)]))
        limbs = limbs_for((max(map(abs, integers)) * (self.problem.rule.largest + 1)).bit_length())
        rows = to_limbs(integers, limbs)

        def best_before(index: int, after: Array) -> Array:
            before = layers.allocate(index, limbs)
            weight = rows[index : index + 1]
            layers.across(
                index,
                limbs,
                partial(flows.best_back, layers.transitions(index), weight, after, before),
            )
            return before

        def decide(index: int, skipping: Array, taking: Array) -> Array:
            with_cell = int(from_limbs(taking)[0]) + integers[index]
            possible = taking[0, -1] != flows.NO_GROUP
            return np.array([possible and with_cell > int(from_limbs(skipping)[0])])

        values = Checkpoints(layers, layers.last_values(0, flows.NO_GROUP, limbs), best_before)
        return (
            None
            if values.start[0, -1] == flows.NO_GROUP
            else next(self._walk(values, 1, decide).lists())
        )
