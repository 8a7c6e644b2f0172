"""The `grow` engine: visit every group. Best for small groups on any graph, and for listing."""

import math
import random
import threading
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

import numpy as np

from skerry.errors import TooLargeError
from skerry.grid import Array
from skerry.groups.engine import DAY, REMEDY, Estimate, FullEngine, Group
from skerry.groups.probing import probe_search
from skerry.groups.ranks import sample_by_parts
from skerry.groups.search import (
    END_OF_GROUP,
    Harvest,
    Position,
    Task,
    Terrain,
    Trail,
    new_trail,
    search,
)
from skerry.groups.weights import Weights
from skerry.jit import sized
from skerry.words import in_time
from skerry.work import spans, stop_if_abandoned

_SECONDS_A_NODE = 10e-9
_SECONDS_A_SET = 35e-9
_SECONDS_A_SET_COUNTED = 20e-9
# Bounds on the weight spare `best` about this factor for each cell of a small group.
_PRUNING_A_CELL, _CELLS_PRUNED = 1.5, 20

_SETS_A_TASK = 2e6
_MOST_TASKS = 1 << 14
_STEPS_AT_A_TIME = 1 << 22
_FIRST_STEPS = 1 << 10
_PATIENCE = 1 << 27
_OUTPUT_CELLS = 1 << 16
_NOTHING = np.empty(0, np.int64)
_LOWEST = -(2**63)


class Grow(FullEngine):
    name = "grow"

    @cached_property
    def _sets(self) -> float:
        return probe_search(self.problem)

    def _seconds_a_set(self, question: str) -> float:
        if question == "best":
            return _SECONDS_A_SET / _PRUNING_A_CELL ** min(self.problem.rule.largest, _CELLS_PRUNED)
        if question in ("count", "count_by_size"):
            return _SECONDS_A_SET_COUNTED
        return _SECONDS_A_SET * (1.5 if question == "sample" else 1)

    def may_finish_within(self, seconds: float, question: str) -> bool:
        """Return False, at less cost than `estimate`, if the search would surely take longer."""
        if seconds < len(self.problem.board.kinds) * _SECONDS_A_NODE:
            return False
        enough = seconds / self._seconds_a_set(question)
        if (sets := probe_search(self.problem, enough)) <= enough:
            self._sets = sets
        return sets <= enough

    def estimate(self, question: str) -> Estimate:
        nodes = len(self.problem.board.kinds)
        seconds = self._sets * self._seconds_a_set(question) + nodes * _SECONDS_A_NODE
        return Estimate(seconds, nodes * {"count_per_cell": 60, "best": 40}.get(question, 12))

    @cached_property
    def _terrain(self) -> Terrain:
        board = self.problem.board
        required = np.zeros(len(board.kinds) if len(board.required) else 0, np.uint8)
        required[board.required] = 1
        return Terrain(board.kinds, board.neighbours, required, len(board.required))

    @cached_property
    def _tasks(self) -> list[Task]:
        """Parts of the search. They depend on the problem alone, so that ranks repeat."""
        roots = self.problem.roots
        wanted = math.ceil(min(self._sets / _SETS_A_TASK, _MOST_TASKS))
        shares = max(1, wanted // len(roots))
        return [
            Task(roots[first:stop], share, shares)
            for first, stop in spans(len(roots), -(-len(roots) // max(wanted, 1)))
            for share in range(shares)
        ]

    def _harvest(self, **parts: Array) -> Harvest:
        histogram = np.zeros(self.problem.rule.largest + 1, np.int64)
        return Harvest(self.by, histogram, *[_NOTHING] * 5)._replace(**parts)  # type: ignore[arg-type]

    @cached_property
    def _own(self) -> threading.local:
        return threading.local()

    def _trail(self) -> Trail:
        """Return this thread's arrays, which each finished task leaves as it found them."""
        trail: Trail | None = getattr(self._own, "trail", None)
        if trail is None:
            trail = self._own.trail = new_trail(self._terrain, self.problem.rule)
        return trail

    def _run(
        self, task: Task, harvest: Harvest, to_beat: Callable[[], int] = int
    ) -> Iterator[Group]:
        """Do a task in slices, and yield the groups that it writes."""
        position, trail, rule = Position(), self._trail(), self.problem.rule
        advance = sized(search, 6 * self._sets)
        while position.root_index < len(task.roots):
            stop_if_abandoned()
            position, written = advance(
                self._terrain, rule, task, trail, position, harvest, to_beat(), _STEPS_AT_A_TIME
            )
            yield from _groups_in(harvest.output[:written])

    def _histograms(self, per_cell: list[Array] | None = None) -> Iterator[Array]:
        """Yield each task's histogram. With `per_cell`, each thread adds its counts to the list."""

        def count(task: Task) -> Array:
            if per_cell is not None and not hasattr(self._own, "per_cell"):
                self._own.per_cell = np.zeros(len(self._terrain.kinds), np.int64)
                per_cell.append(self._own.per_cell)
            harvest = self._harvest(per_cell=getattr(self._own, "per_cell", _NOTHING))
            list(self._run(task, harvest))
            return harvest.histogram

        return self.limits.crew.map(count, self._tasks)

    def histogram(self) -> dict[int, int]:
        # Groups are counted one by one, so a word would take centuries to fill.
        counts = sum(self._histograms(), np.zeros(1, np.int64))
        return {key: count for key, count in enumerate(counts.tolist()) if count}

    def per_cell(self) -> Array:
        counts: list[Array] = []
        sum(self._histograms(counts))
        return sum(counts[1:], counts[0])

    def _output(self, cells: int = _OUTPUT_CELLS) -> Array:
        return np.empty(cells + self.problem.rule.largest + 1, np.int64)

    def sample(self, count: int, generator: random.Random) -> list[Group] | None:
        def select(part: int, ranks: Array) -> list[Group]:
            return list(
                self._run(self._tasks[part], self._harvest(ranks=ranks, output=self._output()))
            )

        counts = [int(histogram.sum()) for histogram in self._histograms()]
        return sample_by_parts(counts, select, count, generator, self.limits.crew)

    def groups(self) -> Iterator[Group]:
        """Start with short slices, so that the first groups do not wait for the compiler."""
        terrain, rule, task = self._terrain, self.problem.rule, Task(self.problem.roots, 0, 1)
        position, trail, steps = Position(), new_trail(terrain, rule), _FIRST_STEPS
        harvest, barren_steps = self._harvest(output=self._output()), 0
        while position.root_index < len(task.roots):
            position, written = sized(search, 6 * steps)(
                terrain, rule, task, trail, position, harvest, 0, steps
            )
            yield from _groups_in(harvest.output[:written])
            barren_steps = 0 if written else barren_steps + steps
            steps = min(2 * steps, _STEPS_AT_A_TIME)
            if barren_steps > _PATIENCE and not self.limits.force:
                self._refuse_if_endless()

    def _refuse_if_endless(self) -> None:
        if (seconds := self.estimate("list").seconds) > DAY:
            raise TooLargeError(
                f"groups are too rare to find here, and searching on would take an estimated "
                f"{in_time(seconds)}; force=True (--force) searches anyway; {REMEDY}"
            )

    def best(self, weights: Weights) -> Group | None:
        """Branch and bound on weights rounded up, with each contender weighed exactly."""
        rule = self.problem.rule
        ceilings, scale = weights.ceilings(rule.largest)
        leaders: list[tuple[Fraction, int, Group]] = []  # An earlier task wins a tie.

        def explore(index: int) -> None:
            def to_beat() -> int:
                if not leaders:
                    return _LOWEST
                weight, earliness, _ = leaders[-1]
                return math.floor(weight * scale) - (-index > earliness)

            hopes = np.zeros(rule.largest + 1, np.int64)
            harvest = self._harvest(output=self._output(0), weights=ceilings, hopes=hopes)
            for group in self._run(self._tasks[index], harvest, to_beat):
                weight = weights.total(group)
                with lock:
                    if not leaders or (weight, -index) > leaders[-1][:2]:
                        leaders[:] = [(weight, -index, group)]

        lock = threading.Lock()
        list(self.limits.crew.map(explore, range(len(self._tasks))))
        return leaders[-1][2] if leaders else None


def _groups_in(output: Array) -> Iterator[Group]:
    nodes, ends = output.tolist(), np.flatnonzero(output == END_OF_GROUP).tolist()
    return (nodes[before + 1 : end] for before, end in pairwise([-1, *ends]))
