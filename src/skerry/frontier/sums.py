"""A sweep whose states are a shape and the sums of its open parts. Only sums that occur are kept.

All shapes are found first. A pass back over them gives the least and the most that each open part
can still gain. That drops the states that cannot finish, and merges those that can no longer fail.
"""

from collections.abc import Collection, Sequence
from typing import Annotated, NamedTuple

import numpy as np

from skerry.frontier.diagram import Edges
from skerry.frontier.passes import Forecast, build_diagram
from skerry.frontier.shapes import (
    MOST_UNOPENED,
    NEW_INDICES,
    NO_PART,
    OPEN_AFTER,
    RECEIVER,
    UNOPENED_AFTER,
    UNUSED,
    ShapeBuilder,
    parts_along,
)
from skerry.frontier.table import Batch, empty_batch
from skerry.graph.adjacency import NeighbourLists
from skerry.runtime.arrays import Array, Bools, Int8Matrix, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel

CUT, WINS = range(2)
"""What a transition's score counts."""

_SECONDS_A_SUM = 6e-9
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


class _Outlook(NamedTuple):
    """By shape, with a column for each open part's each sum: what that can still gain."""

    is_live: Annotated[Bools, "shapes"]
    least: Annotated[Int64Matrix, "shapes", "columns"]
    most: Annotated[Int64Matrix, "shapes", "columns"]


class _Step(NamedTuple):
    """One node: its transitions between shapes, their choices as bytes, and what follows it."""

    node: int
    edges: Edges
    choices: Int8Matrix
    after: _Outlook
    totals_left: Int64s
    covers_all: bool
    score: int


@entry("before")
def _look_back(rule: PartRule, step: _Step, before: _Outlook) -> None:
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
                    least = most = rule.terms[step.node, index] * int(
                        part == step.choices[edge, RECEIVER]
                    )
                    if new >= 0:
                        least += after.least[child, new * sums + index]
                        most += after.most[child, new * sums + index]
                    column = part * sums + index
                    before.least[shape, column] = min(before.least[shape, column], least)
                    before.most[shape, column] = max(before.most[shape, column], most)


@kernel
def _carry_sum(rule: PartRule, step: _Step, edge: int, index: int, old: Array, new: Array) -> bool:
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
        total = old[1 + part * sums + index] + rule.terms[step.node, index] * int(
            part == choice[RECEIVER]
        )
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
def _carry_margins(rule: PartRule, step: _Step, edge: int, old: Array, new: Array) -> int:
    """Write every part's margin into the new key. Return how many parts close with a win."""
    choice = step.choices[edge]
    child = step.edges.children[edge]
    sums = len(rule.low)
    wins = part = 0
    while 1 + part * sums < len(old) and choice[NEW_INDICES + part] != UNUSED:
        margin = old[(part + 1) * sums] + rule.terms[step.node, -1] * int(part == choice[RECEIVER])
        column = (int(choice[NEW_INDICES + part]) + 1) * sums - 1
        if column >= 0:  # A sure win needs no larger margin, and a sure loss no smaller one.
            margin = min(margin, 1 - step.after.least[child, column])
            new[1 + column] = max(margin, -step.after.most[child, column])
        else:
            wins += int(margin > 0)
        part += 1
    return wins


@entry("batch")
def _expand(rule: PartRule, step: _Step, keys: Int64Matrix, batch: Batch) -> int:
    """Write the transitions from some states, and return how many there are.

    A transition's choice is the transition between shapes that it follows.
    """
    count = 0
    edges = step.edges
    bounded = len(rule.low) - int(rule.has_margin)
    for state in range(len(keys)):
        old = keys[state]
        for edge in range(edges.starts[old[0]], edges.starts[old[0] + 1]):
            fits = step.after.is_live[edges.children[edge]]
            new = batch.keys[count]
            index = 0
            column = 1 + int(step.choices[edge, OPEN_AFTER]) * len(rule.low)
            while column < len(new):
                new[column] = 0
                column += 1
            while fits and index < bounded:
                fits = _carry_sum(rule, step, edge, index, old, new)
                index += 1
            if fits:
                wins = _carry_margins(rule, step, edge, old, new) if rule.has_margin else 0
                new[0] = edges.children[edge]
                batch.parents[count] = state
                batch.choices[count, 0] = edge
                batch.scores[count] = edges.scores[edge] if step.score == CUT else wins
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
    ) -> None:
        shapes = ShapeBuilder(graph, parts, (int(rule.low[0]), int(rule.high[0])), required)
        self._rule = rule = _without_known_sums(
            rule, shapes.tracks_sizes, parts if required is None else 1
        )
        diagram = build_diagram(shapes, forecast)
        self._most_open = shapes.most_open
        columns = shapes.most_open * len(rule.low)
        outlook = _Outlook(
            np.ones(diagram.last_states, bool), *np.zeros((2, diagram.last_states, columns), int)
        )
        self._steps: list[_Step] = []
        totals_left = np.zeros(len(rule.low), np.int64)
        for node, edges in reversed(list(enumerate(diagram.layers))):
            choices = edges.choices.view(np.int8)
            count = len(edges.starts) - 1
            self._steps.append(
                _Step(node, edges, choices, outlook, totals_left, required is None, score)
            )
            forecast.held += 16 * count * columns
            forecast.check(0)
            bounds = (np.full((count, columns), far) for far in (_FAR, -_FAR))
            outlook = _Outlook(np.zeros(count, bool), *bounds)
            totals_left = totals_left + rule.terms[node]
            if columns:
                _look_back(rule, self._steps[-1], outlook)
            else:
                outlook.is_live[edges.parents()[self._steps[-1].after.is_live[edges.children]]] = (
                    True
                )
        self._steps.reverse()
        self.layers = len(graph)
        self.settling = shapes.settling
        self.batch_states = 1 << 14
        self.start = np.zeros(1 + columns, np.int64)

    def expand(self, layer: int, keys: Array) -> tuple[Batch, float]:
        batch = empty_batch(len(keys) * (self._most_open + 1) + 1, keys.shape[1])
        count = _expand(self._rule, self._steps[layer], keys, batch) if self._steps else 0
        return batch.first(count), len(keys) * 2 * keys.shape[1] * _SECONDS_A_SUM

    def takes_node(self, layer: int, choices: Array) -> Array:
        """Return which of these choices put the layer's node in a part."""
        takes: Array = self._steps[layer].choices[choices[:, 0], RECEIVER] != NO_PART
        return takes

    def parts_of(self, choices: Sequence[Array]) -> Array:
        """Return each node's part, by path and node, from each layer's choice of each path."""
        steps = zip(self._steps, choices, strict=True)
        return parts_along([step.edges.choices[chosen[:, 0]] for step, chosen in steps])


def _without_known_sums(rule: PartRule, size_is_tracked: bool, parts: int) -> PartRule:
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
