"""The `sweep` engine: never visits a group. Best for any size on a narrow grid or graph."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from skerry.grid import Array
from skerry.groups.engine import Estimate, FullEngine, Group
from skerry.groups.problem import NO_KIND
from skerry.groups.sweep import flows
from skerry.groups.sweep.courses import NO_CELL, Course, key_bytes, plan_courses
from skerry.groups.sweep.layers import Checkpoints, Layers
from skerry.groups.sweep.limbs import HALF_BITS, LIMB, from_limbs, limbs_for, to_limbs
from skerry.groups.sweep.states import FINISHED, UNBEGUN
from skerry.groups.sweep.tallies import BYTES_A_TALLY, build_tallies, tally_count
from skerry.groups.weights import Weights
from skerry.jit import sized
from skerry.work import spans

_SECONDS_A_LAYER = 30e-6
_SECONDS_A_TABLE = 250e-6
_SECONDS_A_TALLY = 8e-6
_SECONDS_A_STATE_BUILT = 100e-9
_SECONDS_A_SLOT = 12e-9
_SECONDS_A_STATE = 4e-9
_SECONDS_A_WORD = 1.5e-9
_BYTES_A_LAYER = 150
_PASSES = {"sample": 2, "list": 2, "best": 2, "count_per_cell": 4}
_FIRST_BATCH, _LARGEST_BATCH = 1 << 8, 1 << 16


class Sweep(FullEngine):
    name = "sweep"

    @cached_property
    def _courses(self) -> list[Course]:
        return plan_courses(self.problem)

    def estimate(self, question: str) -> Estimate:
        problem, largest = self.problem, self.problem.rule.largest
        tallies = entries = tally_count(problem, self.by)
        layers = sum(course.layers for course in self._courses)
        bits = min(0.9 * problem.largest_region, 2.5 * largest + math.log2(layers))
        limbs = limbs_for(bits)
        passes = _PASSES.get(question, 1)
        kept = 2 * math.sqrt(layers) + 2 if question in _PASSES else 2
        seconds = tallies * _SECONDS_A_TALLY + passes * layers * _SECONDS_A_LAYER
        memory, values = tallies * BYTES_A_TALLY + layers * _BYTES_A_LAYER, 0.0
        for course in self._courses:
            if problem.size_is_capped:
                # A typical state has used or will need about one and a half cells a column.
                spent = 1.5 * math.log(min(course.widest, 1e300), 2.5)
                entries = tallies / (largest + 1) * max(1.5, largest - spent)
            building = _SECONDS_A_STATE_BUILT + course.label_slots * _SECONDS_A_SLOT
            flowing = _SECONDS_A_STATE + entries * (limbs + 1) / 2 * _SECONDS_A_WORD
            seconds += course.stored * building + passes * course.visited * flowing
            seconds += course.stored / min(course.widest, 1e300) * _SECONDS_A_TABLE
            memory += course.stored * (8 + key_bytes(course) + 24 * problem.size_is_capped)
            values = max(values, kept * course.widest * entries * limbs * 8)
        return Estimate(seconds, memory + values)

    @cached_property
    def _layers(self) -> Layers:
        tallies = build_tallies(self.problem, self.by, self.limits)
        visited = sum(course.visited for course in self._courses)
        steps = visited * (4 + len(tallies.sizes) / (4 if self.problem.size_is_capped else 1))
        return Layers(self.problem, self._courses, tallies, self.limits, steps)

    def _retreat(self, index: int, after: Array) -> Array:
        """Return the ways to finish from before a cell, with another limb if they need one."""
        layers = self._layers
        before = layers.allocate(index, limbs := after.shape[1])
        flow, arrays = flows.count_back, (after, before)
        if limbs == 1:
            flow, arrays = flows.count_back_in_words, (after.ravel(), before.ravel())
        count = partial(sized(flow, layers.steps), layers.crossing(index), *arrays)
        if not any(layers.across(index, limbs, count)):
            return before
        del before, arrays, count
        return self._retreat(index, _with_another_limb(after))

    def _advance(self, index: int, before: Array) -> Array:
        """Return the ways to reach the states after a cell. Threads share out those states."""
        layers, crew = self._layers, self.limits.crew
        crossing, count = layers.crossing(index), sized(flows.count_forward, layers.steps)
        after = layers.allocate(index + 1, before.shape[1])
        after[:] = 0
        shares = layers.slices(index + 1, before.shape[1], crew.workers)
        shares = spans(shares[-1][1], -(-shares[-1][1] // min(len(shares), crew.workers)))
        for first, stop in layers.slices(index, before.shape[1]):
            if any(crew.each(partial(count, crossing, before, after, first, stop), shares)):
                del after
                return self._advance(index, _with_another_limb(before))
        return after

    def _first_values(self) -> Array:
        values = np.zeros((self._layers[0].entries, 1), np.int64)
        values[self._layers.entries_of(UNBEGUN).start] = 1
        return values

    def histogram(self) -> dict[int, int]:
        layers, is_plain = self._layers, self.by == NO_KIND
        values = layers.last_values(1, 0) if is_plain else self._first_values()
        for done in range(layers.count):
            if is_plain:
                values = self._retreat(layers.count - 1 - done, values)
            else:
                values = self._advance(done, values)
            self.limits.crew.report(done + 1, layers.count)
        counts: Counter[int] = Counter()
        if is_plain:
            counts[0] = int(from_limbs(values[layers.entries_of(UNBEGUN)])[0])
        else:
            finished = from_limbs(values[layers.entries_of(FINISHED)])
            for tally in np.flatnonzero(layers.tallies.accepted):
                counts[layers.tallies.keys[tally]] += int(finished[tally])
        return {key: count for key, count in counts.items() if count}

    def _ways(self) -> tuple[Checkpoints, int]:
        ways = Checkpoints(self._layers, self._layers.last_values(1, 0), self._retreat)
        return ways, int(from_limbs(ways.start)[0])

    def per_cell(self) -> Array:
        layers, (ways, total) = self._layers, self._ways()
        counts = np.zeros(len(self.problem.board.kinds), object)
        before = self._first_values()
        for index, after in ways.forward():
            if layers[index].node != NO_CELL:
                counts[layers[index].node] = self._through(index, before, after, total <= LIMB)
            before = self._advance(index, before)
        return counts

    def _through(self, index: int, before: Array, after: Array, fits_a_word: bool) -> int:
        layers, limbs = self._layers, before.shape[1] + after.shape[1]
        crossing, count = layers.crossing(index), sized(flows.count_through, layers.steps)

        def part(first: int, stop: int) -> int:
            halves = np.zeros(1 if fits_a_word else 2 * limbs + 2, np.int64)
            count(crossing, before, after, first, stop, halves)
            return int(from_limbs(halves[None], HALF_BITS)[0])

        return sum(layers.across(index, 1 if fits_a_word else limbs * limbs, part))

    def _walk(
        self, values: Checkpoints, walkers: int, decide: Callable[[int, Array, Array], Array]
    ) -> list[Group]:
        """Follow walkers from the first cell to the last, and return the cells that each took.

        `decide(layer, values if skipping, values if taking)` says which of them take a cell.
        """
        layers = self._layers
        states, tallies = np.full(walkers, UNBEGUN, np.int64), np.zeros(walkers, np.int64)
        options = np.empty((4, walkers), np.int64)
        groups: list[Group] = [[] for _ in range(walkers)]
        for index, after in values.forward():
            crossing, node = layers.crossing(index), layers[index].node
            sized(flows.choices, 2 * walkers * layers.count)(crossing, states, tallies, options)
            takes = decide(index, after[options[2]], after[options[3]])
            states = np.where(takes, options[1], options[0])
            tallies = np.where(takes, crossing.tally_after[tallies], tallies)
            for walker in np.flatnonzero(takes).tolist():
                groups[walker].append(node)
        return groups

    def _unrank(self, ways: Checkpoints, ranks: Sequence[int]) -> list[Group]:
        """Return the groups of these ranks. At each cell, those that skip it come first."""
        left = np.array(ranks, np.int64 if ways.start.shape[1] == 1 else object)

        def decide(_: int, skipping: Array, __: Array) -> Array:
            skippers = from_limbs(skipping).astype(left.dtype)
            takes: Array = left >= skippers
            left[takes] -= skippers[takes]
            return takes

        return self._walk(ways, len(ranks), decide)

    def sample(self, count: int, generator: random.Random) -> list[Group] | None:
        ways, total = self._ways()
        return (
            self._unrank(ways, [generator.randrange(total) for _ in range(count)])
            if total
            else None
        )

    def groups(self) -> Iterator[Group]:
        (ways, total), done, batch = self._ways(), 0, _FIRST_BATCH
        while done < total:
            yield from self._unrank(ways, range(done, min(done + batch, total)))
            done, batch = done + batch, min(4 * batch, _LARGEST_BATCH)

    def best(self, weights: Weights) -> Group | None:
        layers = self._layers
        integers, _ = weights.integers(np.array([layers[i].node for i in range(layers.count)]))
        limbs = limbs_for((max(map(abs, integers)) * (self.problem.rule.largest + 1)).bit_length())
        rows = to_limbs(integers, limbs)

        def retreat(index: int, after: Array) -> Array:
            before, weigh = layers.allocate(index, limbs), sized(flows.best_back, layers.steps)
            weight = rows[index : index + 1]
            layers.across(
                index, limbs, partial(weigh, layers.crossing(index), weight, after, before)
            )
            return before

        def decide(index: int, skipping: Array, taking: Array) -> Array:
            with_cell = int(from_limbs(taking)[0]) + integers[index]
            possible = taking[0, -1] != flows.IMPOSSIBLE
            return np.array([possible and with_cell > int(from_limbs(skipping)[0])])

        values = Checkpoints(layers, layers.last_values(0, flows.IMPOSSIBLE, limbs), retreat)
        return None if values.start[0, -1] == flows.IMPOSSIBLE else self._walk(values, 1, decide)[0]


def _with_another_limb(values: Array) -> Array:
    return np.pad(values, ((0, 0), (0, 1)))
