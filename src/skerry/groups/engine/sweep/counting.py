"""Counting over a sweep's layers: the ways to reach each entry, and the ways to finish from it."""

from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

from skerry.frontier.limbs import HALF_BITS, from_limbs
from skerry.frontier.states import EMPTY
from skerry.groups.engine.sweep import flows
from skerry.groups.engine.sweep.layers import WORDS_WORTH_THREADS, Layers
from skerry.runtime.arrays import Array
from skerry.runtime.jobs import Job, work_through
from skerry.runtime.threads import StepCounter, spans

_WORDS_WORTH_AN_END = 1 << 15
_LAYERS_HELD_BY_BOTH_ENDS = 4


def first_values(layers: Layers) -> Array:
    values = np.zeros((layers[0].entries, 1), np.int64)
    values[layers.entries_of(EMPTY).start] = 1
    return values


def _with_another_limb(values: Array) -> Array:
    return np.pad(values, ((0, 0), (0, 1)))


def backward_step(layers: Layers, index: int, after: Array, spare: Array | None = None) -> Array:
    """Return the ways to finish from before a cell, with another limb if they need one."""
    before = layers.allocate(index, limbs := after.shape[1], spare=spare)
    flow = flows.count_back
    arrays = (after, before)
    if limbs == 1:
        flow = flows.count_back_in_words
        arrays = (after.ravel(), before.ravel())
    count = partial(flow, layers.transitions(index), *arrays)
    if not any(layers.across(index, limbs, count)):
        return before
    del before, arrays, count
    return backward_step(layers, index, _with_another_limb(after))


def forward_step(layers: Layers, index: int, before: Array, spare: Array | None = None) -> Array:
    """Return the ways to reach the states after a cell. Threads share out those states."""
    pool = layers.budget.pool
    after = layers.allocate(index + 1, limbs := before.shape[1], spare=spare)
    after[:] = 0
    flow = flows.count_forward
    arrays = (before, after)
    if limbs == 1:
        flow = flows.count_forward_in_words
        arrays = (before.ravel(), after.ravel())
    count = partial(flow, layers.transitions(index), *arrays)
    shares = layers.slices(index + 1, limbs, pool.workers)
    shares = spans(shares[-1][1], -(-shares[-1][1] // min(len(shares), pool.workers)))
    sources = layers.slices(index, limbs)
    if not any(any(pool.each(partial(count, *span), shares)) for span in sources):
        return after
    del after, arrays, count
    return forward_step(layers, index, _with_another_limb(before))


class _End:
    """One end of a sweep, which moves inward a layer at a time."""

    def __init__(self, layers: Layers, step: Callable[..., Array], values: Array) -> None:
        self._step = partial(step, layers)
        self._layers = layers
        self._spares: list[Array | None] = []
        self.values = values

    def job(self, index: int) -> Job:
        self._spares = self._spares[::-1] or self._layers.spares()
        return Job(partial(self._step, index, self.values, self._spares[0]), self._keep)

    def _keep(self, values: Array) -> None:
        self.values = values


def _suits_both_ends(layers: Layers, limbs: int) -> bool:
    """Return whether the layers are too small to share among threads, but not tiny."""
    words = limbs * max(layers[index].entries for index in range(layers.count))
    budget = layers.budget
    most_bytes = 8 * words * _LAYERS_HELD_BY_BOTH_ENDS
    has_room = layers.table_bytes + most_bytes < budget.memory
    is_medium = _WORDS_WORTH_AN_END < words <= WORDS_WORTH_THREADS
    return budget.pool.workers > 1 and has_room and is_medium


def count_all(layers: Layers, limbs: int) -> int:
    """Count from the last cell back and, on a second thread, from the first on, until they meet.

    `limbs` is about how many the count will need.
    """
    front = _End(layers, forward_step, first_values(layers))
    back = _End(layers, backward_step, layers.last_values(1, 0))
    waiting = deque(range(layers.count))
    steps = StepCounter(layers.budget.pool, layers.count)

    def next_job(is_caller: bool) -> Job | None:
        if not waiting:
            return None
        if not is_caller:
            return front.job(waiting.popleft())
        steps.done = layers.count - len(waiting)
        steps.report()
        return back.job(waiting.pop())

    work_through(2 if _suits_both_ends(layers, limbs) else 1, next_job)
    steps.finish()
    halves = np.zeros(2 * (front.values.shape[1] + back.values.shape[1]) + 2, np.int64)
    flows.add_products(front.values, back.values, halves)
    return int(from_limbs(halves[None], HALF_BITS)[0])
