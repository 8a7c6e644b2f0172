"""A sweep whose states are a shape and the sums of its open parts. Only sums that occur are kept.

All shapes are found first. A pass back over them gives the least and the most that each open part
can still gain. That drops the states that cannot finish, and merges those that can no longer fail.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Annotated, NamedTuple

import numpy as np

from skerry.frontier.diagram import Diagram, Edges
from skerry.frontier.forecast import Forecast
from skerry.frontier.passes import build_diagram
from skerry.frontier.shapes import (
    MOST_UNOPENED,
    NEW_INDICES,
    NO_PART,
    OPEN_AFTER,
    RECEIVER,
    SMALL_PART,
    UNOPENED_AFTER,
    UNUSED,
    ShapeBuilder,
    parts_along,
)
from skerry.frontier.table import Batch, empty_batch
from skerry.graph.adjacency import NeighbourLists
from skerry.runtime.arrays import Array, Bools, Int8Matrix, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.limits import Budget

CUT, WINS, CUT_PLUS_WINS = range(3)
"""What a transition's score counts."""

_SECONDS_A_SUM = 6e-9
SHAPE_DOUBT = 10
_FAR = 2**62


class PartRule(NamedTuple):
    """Node n adds `terms[n, s]` to its part's sum s, which must end from `low[s]` to `high[s]`.

    Sum 0 is the size. With `has_margin`, the last sum has no bounds, and a part wins above 0.
    Every sum of terms, and every bound times the number of parts, fits in 61 bits.
    """

    terms: Annotated[Int64Matrix, None, "sums"]
    low: Annotated[Int64s, "sums"]
    high: Annotated[Int64s, "sums"]
    has_margin: bool


class Outlook(NamedTuple):
    """By shape, with a column for each open part's each sum: what that can still gain."""

    is_live: Annotated[Bools, "shapes"]
    least: Annotated[Int64Matrix, "shapes", "columns"]
    most: Annotated[Int64Matrix, "shapes", "columns"]


def empty_outlook(shapes: int, columns: int) -> Outlook:
    least = np.full((shapes, columns), _FAR)
    return Outlook(np.zeros(shapes, bool), least, -least)


class Step(NamedTuple):
    """One node: its transitions between shapes, their choices as bytes, and what follows it."""

    node: int
    edges: Edges
    choices: Int8Matrix
    after: Outlook
    totals_left: Int64s
    covers_all: bool
    score: int


@entry("before")
def _look_back(rule: PartRule, step: Step, before: Outlook) -> None:
    edges = step.edges
    after = step.after
    sums = len(rule.low)
    for shape in range(len(before.is_live)):
        for edge in range(edges.starts[shape], edges.starts[shape + 1]):
            child = edges.children[edge]
            if not after.is_live[child]:
                continue
            before.is_live[shape] = True
            for part in range(before.least.shape[1] // sums):
                new = int(step.choices[edge, NEW_INDICES + part])
                for index in range(sums):
                    is_receiver = part == step.choices[edge, RECEIVER]
                    least = most = rule.terms[step.node, index] if is_receiver else 0
                    if new >= 0:
                        least += after.least[child, new * sums + index]
                        most += after.most[child, new * sums + index]
                    column = part * sums + index
                    before.least[shape, column] = min(before.least[shape, column], least)
                    before.most[shape, column] = max(before.most[shape, column], most)


@kernel
def _carry_sum(rule: PartRule, step: Step, edge: int, index: int, old: Array, new: Array) -> bool:
    """Write one bounded sum of every part into the new key. Return whether all can still fit."""
    choice = step.choices[edge]
    child = step.edges.children[edge]
    sums = len(rule.low)
    low = rule.low[index]
    high = rule.high[index]
    unopened = int(choice[UNOPENED_AFTER])
    needed = unopened * low
    room = unopened * high
    part = 0
    while 1 + part * sums < len(old) and choice[NEW_INDICES + part] != UNUSED:
        gain = rule.terms[step.node, index] if part == choice[RECEIVER] else 0
        total = old[1 + part * sums + index] + gain
        column = int(choice[NEW_INDICES + part]) * sums + index
        least = 0
        most = 0
        if column >= 0:
            least = step.after.least[child, column]
            most = step.after.most[child, column]
            is_safe = (total + least >= low) & (total + most <= high)
            new[1 + column] = low - least if is_safe else total
            needed += max(low - total, least)
            room += min(high - total, most)
        if total + most < low or total + least > high:
            return False
        part += 1
    is_known = step.covers_all and unopened < MOST_UNOPENED
    return not is_known or bool(needed <= step.totals_left[index] <= room)


@kernel
def _carry_margins(rule: PartRule, step: Step, edge: int, old: Array, new: Array) -> int:
    """Write every part's margin into the new key. Return how many parts close with a win."""
    choice = step.choices[edge]
    child = step.edges.children[edge]
    sums = len(rule.low)
    wins = part = 0
    while 1 + part * sums < len(old) and choice[NEW_INDICES + part] != UNUSED:
        gain = rule.terms[step.node, -1] if part == choice[RECEIVER] else 0
        margin = old[(part + 1) * sums] + gain
        column = (int(choice[NEW_INDICES + part]) + 1) * sums - 1
        if column >= 0:  # A sure win needs no larger margin, and a sure loss no smaller one.
            margin = min(margin, 1 - step.after.least[child, column])
            new[1 + column] = max(margin, -step.after.most[child, column])
        else:
            wins += int(margin > 0)
        part += 1
    return wins


@kernel
def follow(rule: PartRule, step: Step, edge: int, old: Array, new: Array) -> bool:
    """Write the key that a transition between shapes leads to. Return whether it can still fit."""
    new[0] = step.edges.children[edge]
    fits = step.after.is_live[new[0]]
    column = 1 + int(step.choices[edge, OPEN_AFTER]) * len(rule.low)
    while column < len(new):
        new[column] = 0
        column += 1
    index = 0
    while fits and index < len(rule.low) - int(rule.has_margin):
        fits = _carry_sum(rule, step, edge, index, old, new)
        index += 1
    return bool(fits)


@entry("batch")
def _expand(rule: PartRule, step: Step, keys: Int64Matrix, batch: Batch) -> int:
    """Write the transitions from some states, and return how many there are.

    A transition's choice is the transition between shapes that it follows.
    """
    count = 0
    edges = step.edges
    for state in range(len(keys)):
        old = keys[state]
        for edge in range(edges.starts[old[0]], edges.starts[old[0] + 1]):
            new = batch.keys[count]
            if follow(rule, step, edge, old, new):
                wins = _carry_margins(rule, step, edge, old, new) if rule.has_margin else 0
                batch.parents[count] = state
                batch.choices[count, 0] = edge
                cut = 0 if step.score == WINS else edges.scores[edge]
                batch.scores[count] = cut if step.score == CUT else cut + wins
                count += 1
    return count


class SumBuilder:
    """A `Builder` over a graph whose nodes are numbered in the order of the sweep."""

    def __init__(
        self,
        graph: NeighbourLists,
        parts: int,
        rule: PartRule,
        score: int,
        forecast: Forecast,
        required: Collection[int] | None = None,
        weights: NeighbourLists | None = None,
    ) -> None:
        sizes = int(rule.low[0]), int(rule.high[0])
        shapes = ShapeBuilder(graph, parts, sizes, required, weights)
        self.rule = without_known_sums(rule, shapes.tracks_sizes, parts if required is None else 1)
        self._most_open = shapes.most_open
        self._covers_all = required is None
        self._score = score
        self._totals_left = self.rule.terms.sum(axis=0) - np.cumsum(self.rule.terms, axis=0)
        self.layers = len(graph)
        self.settling = shapes.settling
        self.batch_states = 1 << 14
        self.start = np.zeros(1 + shapes.most_open * len(self.rule.low), np.int64)
        self.find_steps(shapes, forecast)

    def find_steps(self, shapes: ShapeBuilder, forecast: Forecast) -> None:
        diagram = _lay_out(shapes, forecast)
        forecast.held += 16 * (len(self.start) - 1) * sum(len(x.starts) for x in diagram.layers)
        forecast.check(0)
        self.follow_shapes(diagram, forecast.budget)

    def follow_shapes(self, diagram: Diagram, budget: Budget) -> None:
        """Take these transitions between shapes."""
        steps = []
        for step in self.steps_backwards(reversed(diagram.layers), diagram.last_states):
            budget.check_time()
            steps.append(step)
        self.steps = steps[::-1]

    def steps_backwards(self, layers: Iterable[Edges], last_states: int) -> Iterator[Step]:
        """Find what each shape's parts can yet gain, from the last layer to the first."""
        columns = len(self.start) - 1
        nothing = np.zeros((last_states, columns), np.int64)
        outlook = Outlook(np.ones(last_states, bool), nothing, nothing)
        for done, edges in enumerate(layers, 1):
            step = self.step_of(self.layers - done, edges, outlook)
            yield step
            outlook = empty_outlook(len(edges.starts) - 1, columns)
            if columns:
                _look_back(self.rule, step, outlook)
            else:
                outlook.is_live[edges.parents()[step.after.is_live[edges.children]]] = True

    def step_of(self, node: int, edges: Edges, after: Outlook) -> Step:
        choices = edges.choices.view(np.int8)
        totals_left = self._totals_left[node]
        return Step(node, edges, choices, after, totals_left, self._covers_all, self._score)

    def step(self, layer: int) -> Step | None:
        """Return a layer's step, or `None` if no shape reaches the end."""
        return self.steps[layer] if self.steps else None

    def expand(self, layer: int, keys: Array) -> tuple[Batch, float]:
        batch = empty_batch(len(keys) * (self._most_open + 1) + 1, keys.shape[1])
        step = self.step(layer)
        count = _expand(self.rule, step, keys, batch) if step else 0
        return batch.first(count), len(keys) * 2 * keys.shape[1] * _SECONDS_A_SUM

    def takes_node(self, layer: int, choices: Array) -> Array:
        """Return which of these choices put the layer's node in a part."""
        step = self.step(layer)
        assert step is not None
        takes: Array = step.choices[choices[:, 0], RECEIVER] != NO_PART
        return takes

    def parts_of(self, choices: Sequence[Array]) -> Array:
        """Return each node's part, by path and node, from each layer's choice of each path."""
        steps = zip(self.steps, choices, strict=True)
        return parts_along([step.edges.choices[chosen[:, 0]] for step, chosen in steps])


def _lay_out(shapes: ShapeBuilder, forecast: Forecast) -> Diagram:
    """Return the diagram of all shapes.

    Their number follows the frontier's width, which a forecast cannot see, so it is often far too
    high. The memory limit itself still holds.
    """
    most_memory = forecast.most_memory
    forecast.most_memory *= SHAPE_DOUBT
    try:
        return build_diagram(shapes, forecast)
    finally:
        forecast.most_memory = most_memory


def binds_sums(rule: PartRule, parts: int) -> bool:
    """Return whether a rule needs more than its shapes know."""
    return len(without_known_sums(rule, int(rule.high[0]) <= SMALL_PART, parts).low) > 0


def without_known_sums(rule: PartRule, size_is_tracked: bool, parts: int) -> PartRule:
    """Drop the sums whose bounds cannot fail."""
    lowest = np.minimum(rule.terms, 0).sum(axis=0)
    highest = np.maximum(rule.terms, 0).sum(axis=0)
    lowest[0] = 1
    highest[0] = highest[0] - (parts - 1)
    binds = (rule.low > lowest) | (rule.high < highest)
    binds[0] &= not size_is_tracked
    binds[-1] |= rule.has_margin
    return PartRule(
        np.ascontiguousarray(rule.terms[:, binds]),
        rule.low[binds],
        rule.high[binds],
        rule.has_margin,
    )
