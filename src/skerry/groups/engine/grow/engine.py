"""The `grow` engine's estimates, and its search cut into tasks and slices."""

import math
import random
import threading
from collections.abc import Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from skerry.choices.batches import GroupBatch
from skerry.errors import TooLargeError
from skerry.formatting import in_time
from skerry.groups.engine.base import QUESTIONS, Engine, Estimate, Group
from skerry.groups.engine.grow.probing import HOPELESS, SearchSize, probe_search
from skerry.groups.engine.grow.search import (
    Position,
    SearchSpace,
    SearchStack,
    Task,
    new_stack,
    search_space,
)
from skerry.groups.engine.grow.visitors import (
    END_OF_GROUP,
    Counters,
    WeightBounds,
    count_groups,
    count_per_cell,
    find_heavier,
    list_groups,
    skip_groups,
)
from skerry.groups.engine.ranks import sample_by_parts
from skerry.groups.engine.rule import SIZE
from skerry.groups.engine.weights import Weights
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.runtime.limits import DAY
from skerry.runtime.threads import PerThread, spans, stop_if_abandoned

_SECONDS_A_NODE = 5e-9
_SECONDS_A_STEP = 12e-9
_SECONDS_A_LAST_CELL = 2e-9  # When it is counted, and a sum beside the size must be checked.
_SECONDS_TO_PROBE = 0.5e-3
# Bounds on the weight spare `best` about this factor for each cell of a small group.
_PRUNING_A_CELL = 1.5
_CELLS_PRUNED = 20
# Probing can miss most of the large groups on a graph with bottlenecks.
_SIZES_PROBED_WELL = 24
_DOUBT = 30
_QUICK_TO_LIST = 1.0
_LONGEST_WAIT = 60.0

_STEPS_A_TASK = 1e6
_MOST_TASKS = 1 << 14
_STEPS_AT_A_TIME = 1 << 22
_STEPS_WITHOUT_A_GROUP = 1 << 27
_FIRST_OUTPUT = 1 << 8
_LARGEST_OUTPUT = 1 << 16
_LOWEST = -(2**63)


class Grow(Engine):
    name = "grow"
    questions = QUESTIONS

    @cached_property
    def _size(self) -> SearchSize:
        return probe_search(self._space, self.problem.roots)

    def _seconds(self, size: SearchSize, question: str) -> float:
        counting = size.steps * _SECONDS_A_STEP
        if question == "count_per_cell" or len(self.problem.rule.low) > SIZE + 1:
            counting += size.last_cells * _SECONDS_A_LAST_CELL
        visiting = (size.steps + size.last_cells) * _SECONDS_A_STEP
        pruning = _PRUNING_A_CELL ** min(self.problem.rule.largest, _CELLS_PRUNED)
        by_question = {
            "list": visiting,
            "sample": counting + visiting / 2,
            "best": visiting / pruning,
        }
        return by_question.get(question, counting)

    def seconds_to_estimate(self, question: str) -> float:
        if question == "list":
            return 0  # It is asked first, since its answer is mostly that there is no wait.
        return max(_SECONDS_TO_PROBE, len(self.problem.board.kinds) * _SECONDS_A_NODE)

    def estimate(self, question: str, to_beat: float = math.inf) -> Estimate:
        if question == "list":
            return Estimate(self._wait_for_groups(), 0)
        nodes = len(self.problem.board.kinds)
        doubt = _DOUBT if self.problem.rule.largest > _SIZES_PROBED_WELL else 1
        if to_beat < math.inf:
            enough = to_beat / doubt / self._seconds(SearchSize(1, 0), question)
            if (size := probe_search(self._space, self.problem.roots, enough)).steps >= enough:
                return Estimate(to_beat, 0)
            self._size = size
        memory = nodes * {"count_per_cell": 60, "best": 40}.get(question, 16)
        size = self._size
        spare_cells = self.problem.cell_count - self.problem.rule.smallest
        if size.is_cut_short and spare_cells > _SIZES_PROBED_WELL:
            size = SearchSize(HOPELESS, 0)  # Each cell that may be left out can double the search.
        return Estimate(self._seconds(size, question) + nodes * _SECONDS_A_NODE, memory, doubt)

    def _wait_for_groups(self) -> float:
        """Return the seconds that a listing may take to find its first groups.

        A listing starts at once and stops when its reader does, but rare groups come slowly.
        """
        if not self.problem.binding_sums and not len(self.problem.board.required):
            return 0
        seconds = self._seconds(self._size, "list")
        return 0 if seconds <= _QUICK_TO_LIST else min(seconds, _LONGEST_WAIT)

    @cached_property
    def _space(self) -> SearchSpace:
        return search_space(self.problem)

    @cached_property
    def _tasks(self) -> list[Task]:
        """Parts of the search. They depend on the problem alone, so that ranks repeat."""
        roots = self.problem.roots
        wanted = math.ceil(min(self._size.steps / _STEPS_A_TASK, _MOST_TASKS))
        shares = max(1, wanted // len(roots))
        return [
            Task(roots[first:stop], share, shares)
            for first, stop in spans(len(roots), -(-len(roots) // max(wanted, 1)))
            for share in range(shares)
        ]

    @cached_property
    def _stacks(self) -> PerThread[SearchStack]:
        """A finished task leaves its thread's stack as it found it."""
        return PerThread(partial(new_stack, self._space))

    def _output(self, cells: int = 0) -> Array:
        return np.empty(cells + self._space.largest + 1, np.int64)

    def _histograms(self) -> Iterator[Array]:
        """Yield each task's histogram."""
        space = self._space
        stacks = self._stacks
        by = self.problem.by or SIZE

        def count(task: Task) -> Array:
            at = Position()
            histogram = np.zeros(space.largest + 1, np.int64)
            while at.root_index < len(task.roots):
                at = count_groups(space, task, stacks.get(), _resumed(at), by, histogram)
            return histogram

        return self.budget.pool.map(count, self._tasks)

    def histogram(self) -> dict[int, int]:
        # Groups are counted one by one, so a word would take centuries to fill.
        counts = sum(self._histograms(), np.zeros(1, np.int64))
        return {key: count for key, count in enumerate(counts.tolist()) if count}

    def per_cell(self) -> Array:
        space = self._space
        stacks = self._stacks
        counts = PerThread(partial(np.zeros, len(space.kinds), np.int64))

        def count(task: Task) -> None:
            at = Position()
            counters = Counters(counts.get(), np.zeros(space.largest + 1, np.int64))
            while at.root_index < len(task.roots):
                at = count_per_cell(space, task, stacks.get(), _resumed(at), counters)

        list(self.budget.pool.map(count, self._tasks))
        return sum(counts.made[1:], counts.made[0])

    def sample(self, count: int, generator: random.Random) -> list[Group] | None:
        space = self._space

        def select(part: int, ranks: Array) -> list[Group]:
            # The search stops at the last rank, part-way, so its stack cannot be used again.
            task = self._tasks[part]
            stack = new_stack(space)
            at = Position()
            groups = []
            output = self._output()
            for left in np.diff(ranks, prepend=-1).tolist():
                while left:
                    at, left = skip_groups(space, task, stack, _resumed(at), left, output)
                groups.append(output[: np.argmax(output == END_OF_GROUP)].tolist())
            return groups

        counts = [int(histogram.sum()) for histogram in self._histograms()]
        return sample_by_parts(counts, select, count, generator, self.budget.pool)

    def batches(self) -> Iterator[GroupBatch]:
        """Yield all groups, in batches.

        The output starts small, so that the first groups do not wait for many more.
        """
        space = self._space
        task = Task(self.problem.roots, 0, 1)
        at = Position()
        stack = new_stack(space)
        cells = _FIRST_OUTPUT
        steps_without_a_group = 0
        while at.root_index < len(task.roots):
            output = self._output(cells)
            cells = min(2 * cells, _LARGEST_OUTPUT)
            at, written = list_groups(space, task, stack, _resumed(at), output)
            yield _batch_in(output[:written])
            steps_without_a_group = 0 if written else steps_without_a_group + _STEPS_AT_A_TIME
            if steps_without_a_group > _STEPS_WITHOUT_A_GROUP and not self.budget.force:
                self._refuse_if_endless()

    def _refuse_if_endless(self) -> None:
        if (seconds := self._seconds(self._size, "list")) > DAY:
            raise TooLargeError(
                f"groups are too rare to find here, and searching on would take an estimated "
                f"{in_time(seconds)}; {Option('force', True)} searches anyway; {self.budget.remedy}"
            )

    def best(self, weights: Weights) -> Group | None:
        """Branch and bound on weights rounded up, with each contender weighed exactly."""
        space = self._space
        stacks = self._stacks
        lock = threading.Lock()
        ceilings, scale = weights.ceilings(space.largest)
        leaders: list[tuple[Fraction, int, Group]] = []  # An earlier task wins a tie.

        def to_beat(index: int) -> int:
            if not leaders:
                return _LOWEST
            weight, earliness, _ = leaders[-1]
            return math.floor(weight * scale) - (-index > earliness)

        def explore(index: int) -> None:
            task = self._tasks[index]
            at = Position()
            output = self._output()
            bounds = WeightBounds(*np.zeros((2, space.largest + 1), np.int64))
            while at.root_index < len(task.roots):
                self.budget.check_time()
                at, written = find_heavier(
                    space,
                    task,
                    stacks.get(),
                    _resumed(at),
                    ceilings,
                    bounds,
                    to_beat(index),
                    output,
                )
                for group in _batch_in(output[:written]).lists():
                    weight = weights.total(group)
                    with lock:
                        if not leaders or (weight, -index) > leaders[-1][:2]:
                            leaders[:] = [(weight, -index, group)]

        list(self.budget.pool.map(explore, range(len(self._tasks))))
        return leaders[-1][2] if leaders else None


def _resumed(at: Position) -> Position:
    """Allow another slice of steps, unless the job has been given up."""
    stop_if_abandoned()
    return at._replace(steps=_STEPS_AT_A_TIME)


def _batch_in(output: Array) -> GroupBatch:
    is_end = output == END_OF_GROUP
    ends = np.flatnonzero(is_end)
    return GroupBatch(np.append(0, ends - np.arange(len(ends))), output[~is_end].astype(np.int64))
