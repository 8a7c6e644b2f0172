"""How long the search would take, from a random part of it.

This is the search itself, with most branches cut off at random (Wernicke's RAND-ESU). A branch that
is followed with chance p counts 1 / p times, so the estimate has no bias. It can still miss what
lies beyond a bottleneck.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from skerry.groups.engine.grow.search import (
    Position,
    SearchSpace,
    SearchStack,
    Task,
    is_running,
    moved_to,
    new_stack,
    step,
)
from skerry.runtime.arrays import Array, Floats
from skerry.runtime.kernels import entry, kernel

_ROOTS_SAMPLED = 4096
_MOST_STEPS = 30_000_000
HOPELESS = 1e20
_LEVELS_FORESEEN = 12
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class SearchSize(NamedTuple):
    steps: float  # Up to the groups that lack one cell of the largest size.
    last_cells: float  # The cells that might complete those.
    is_cut_short: bool = False  # The probe did not finish one root, so there may be far more.


class _Sample(NamedTuple):
    """By size: how many branches the current one stands for, and the promise of all met so far."""

    weights: Annotated[Floats, "sizes"]
    promise_met: Annotated[Floats, "sizes"]
    branches: int  # A branch is sure to be followed if it has one part in so many of that promise.
    enough: float


@kernel
def _promise(choices: int, room: int) -> float:
    """Guess how much lies below a branch, from its queue and the cells that it may still take."""
    levels = min(room, _LEVELS_FORESEEN)
    promise = 1.0 if choices else 0.0
    for _ in range(levels):
        promise *= 1 + choices / (2 * levels)
    return promise


@entry("stack", "sample")
def _probe(
    space: SearchSpace, task: Task, stack: SearchStack, at: Position, sample: _Sample
) -> tuple[Position, SearchSize]:
    steps = last_cells = 0.0
    random = 1
    weights = sample.weights
    while is_running(task, at) and steps < sample.enough:
        before = at
        at, _ = step(space, task, stack, at)
        steps += weights[min(at.size, before.size)] * (before.steps - at.steps)
        if at.size <= before.size:
            continue
        weight = weights[before.size]
        choices = at.end - at.place
        room = space.largest - at.size
        promise = weight * _promise(choices, room)
        sample.promise_met[at.size] += promise
        chance = min(1.0, sample.branches * promise / max(sample.promise_met[at.size], 1.0))
        random = random * 48271 % 2147483647
        if room == 1:
            last_cells += weight * choices
        if room == 1 or random >= chance * 2147483647:
            at = moved_to(at, at.end, 0)
        else:
            weights[at.size] = weight / chance
    return at, SearchSize(steps, last_cells, at.steps <= 0 and at.root_index == 0)


def probe_search(space: SearchSpace, roots: Array, enough: float = math.inf) -> SearchSize:
    """Estimate the whole search, but stop once it is seen to take over `enough` steps."""
    # In this order any first few roots are spread evenly, in case there is no time for the rest.
    some = roots[:: -(-len(roots) // _ROOTS_SAMPLED)]
    some = some[np.argsort(np.arange(len(some)) * _GOLDEN_RATIO % 1)]
    weights, promise_met = np.zeros((2, space.largest + 1))
    weights[0] = len(roots) / len(some)
    branches = min(200, 16 + 1500 // space.largest)
    sample = _Sample(weights, promise_met, branches, min(enough, HOPELESS))
    at, size = _probe(
        space, Task(some, 0, 1), new_stack(space), Position(steps=_MOST_STEPS), sample
    )
    scale = len(some) / min(at.root_index + 1, len(some)) if at.steps <= 0 else 1
    return SearchSize(size.steps * scale, size.last_cells * scale, size.is_cut_short)
