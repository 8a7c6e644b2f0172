"""Dropping the transitions between shapes that no sums can pass, judging by their ranges."""

import numpy as np

from skerry.frontier.diagram import Diagram, Edges
from skerry.frontier.shapes import NEW_INDICES, RECEIVER, UNOPENED_AFTER, UNUSED
from skerry.frontier.sums import Outlook, PartRule, Step, SumBuilder, empty_outlook
from skerry.runtime.arrays import Bools
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.limits import Budget


@entry("is_open", "after")
def _look_ahead(
    rule: PartRule, step: Step, before: Outlook, is_open: Bools, after: Outlook
) -> None:
    """Mark the transitions that some sums could pass, and carry the range of each part's sums."""
    edges = step.edges
    sums = len(rule.low)
    for shape in range(len(before.is_live)):
        for edge in range(edges.starts[shape], edges.starts[shape + 1]):
            child = edges.children[edge]
            is_open[edge] = before.is_live[shape] and step.after.is_live[child]
            for column in range(before.least.shape[1]):
                if is_open[edge] and step.choices[edge, NEW_INDICES + column // sums] != UNUSED:
                    least, most = _range_after(rule, step, before, shape, edge, column)
                    is_open[edge] = least <= most
            if not is_open[edge]:
                continue
            after.is_live[child] = True
            for column in range(before.least.shape[1]):
                part = int(step.choices[edge, NEW_INDICES + column // sums])
                if part >= 0:
                    least, most = _range_after(rule, step, before, shape, edge, column)
                    new = part * sums + column % sums
                    after.least[child, new] = min(after.least[child, new], least)
                    after.most[child, new] = max(after.most[child, new], most)


@kernel
def _range_after(
    rule: PartRule, step: Step, before: Outlook, shape: int, edge: int, column: int
) -> tuple[int, int]:
    """Return the least and the most that one sum can be after a transition, and still fit."""
    part = column // len(rule.low)
    index = column - part * len(rule.low)
    least = most = rule.terms[step.node, index] if part == step.choices[edge, RECEIVER] else 0
    if before.least[shape, column] <= before.most[shape, column]:  # Otherwise the part is new.
        least += before.least[shape, column]
        most += before.most[shape, column]
    low = rule.low[index]
    high = rule.high[index]
    new = int(step.choices[edge, NEW_INDICES + part]) * len(rule.low) + index
    if new >= 0:
        low -= step.after.most[step.edges.children[edge], new]
        high -= step.after.least[step.edges.children[edge], new]
    unopened = int(step.choices[edge, UNOPENED_AFTER])
    if unopened * rule.low[index] > step.totals_left[index] and rule.low[index] > 0:
        return 1, 0
    return max(least, low), min(most, high)


def prune(builder: SumBuilder, budget: Budget) -> None:
    """Keep only the transitions and the shapes that a partition might take."""
    columns = len(builder.start) - 1
    before = empty_outlook(1, columns)
    before.is_live[0] = True
    layers = []
    for step in builder.steps:
        budget.check_time()
        edges = step.edges
        after = empty_outlook(len(step.after.is_live), columns)
        is_open = np.empty(len(edges.children), bool)
        _look_ahead(builder.rule, step, before, is_open, after)
        starts = np.append(0, np.cumsum(is_open))[edges.starts[np.append(before.is_live, True)]]
        numbers = np.cumsum(after.is_live, dtype=np.int32) - 1
        children = numbers[edges.children[is_open]]
        layers.append(Edges(starts, children, edges.choices[is_open], edges.scores[is_open]))
        before = after
    last_states = int(before.is_live.sum())
    builder.follow_shapes(Diagram(layers if last_states else [], last_states), budget)
