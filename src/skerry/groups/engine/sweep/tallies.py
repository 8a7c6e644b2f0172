"""Tallies: the sums of the cells taken so far, as far as they can still matter, numbered."""

import math
import operator
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skerry.groups.engine.problem import Problem
from skerry.groups.engine.rule import SIZE, Rule, cells_needed
from skerry.runtime.arrays import Array
from skerry.runtime.limits import Budget

DEAD = -1
BYTES_A_TALLY = 400

_Tally = tuple[int, ...]


class Tallies(NamedTuple):
    """Tally 0 is that of no cells. Where the size is capped, they are in order of size."""

    after: Array  # By kind and tally: the tally with one more such cell, or `DEAD`.
    accepted: Array
    sizes: Array
    keys: list[int]  # What a histogram files the tally under.


def _is_exact(problem: Problem, index: int) -> bool:
    """Return whether each value of a sum must be told apart. If not, enough is enough."""
    return index == problem.by or problem.is_capped(index)


def _relax_rule(problem: Problem) -> Rule:
    """Return the rule with 0 for each lower bound that cannot fail, so that no tally tracks it."""
    rule = problem.rule
    cannot_fail = (rule.low <= problem.lowest) & (rule.loss == 0)
    cannot_fail[SIZE] = rule.smallest == 1  # A finished sweep has taken a cell.
    return rule._replace(low=np.where(cannot_fail, 0, rule.low))


def tally_count(problem: Problem) -> float:
    """Return about how many tallies there are, without making them."""
    rule = _relax_rule(problem)
    tops = [
        min(problem.highest[index], rule.high[index]) if _is_exact(problem, index) else low
        for index, low in enumerate(rule.low.tolist())
    ]
    ranges = []
    for index in range(SIZE + 1, len(tops)):
        if rule.loss[index]:
            ranges.append(problem.rule.largest * (0.5 if problem.size_is_capped else 1.0) + 1)
        elif tops[index] and not (_is_exact(problem, SIZE) and _follows_another(rule, index)):
            ranges.append(float(tops[index]) + 1)
    # The counts of classes add up to at most the size, which rules out many combinations.
    crowding = 2.0 ** min(len(ranges), 500) if tops[SIZE] == problem.rule.largest else 1
    return (float(tops[SIZE]) + 1) * max(1.0, math.prod(ranges) / crowding)


def _follows_another(rule: Rule, index: int) -> bool:
    """Return whether a class's count follows from the size and the lead of its majority."""
    signed = rule.terms[:, rule.loss > 0]
    return bool(((signed > 0) == (rule.terms[:, [index]] > 0)).all(axis=0).any())


def _adding_a_cell(problem: Problem, rule: Rule) -> Callable[[_Tally, int], _Tally | None]:
    """Return the function that adds a cell of some kind, and gives `None` if that is hopeless."""
    lowest = problem.lowest
    highest = problem.highest
    cell_count = problem.cell_count
    is_exact = [_is_exact(problem, index) for index in range(len(lowest))]
    largest = problem.rule.largest if problem.size_is_capped else None

    def with_cell(tally: _Tally, kind: int) -> _Tally | None:
        sums = list(map(operator.add, tally, rule.terms[kind]))
        room = largest - sums[SIZE] if largest else cell_count
        if cells_needed(rule, sums) > room:
            return None
        for index, total in enumerate(sums):
            if total + highest[index] < rule.low[index]:
                return None
            if not is_exact[index]:
                can_be_lost = min(room * rule.loss[index], -lowest[index])
                sums[index] = min(total, rule.low[index] + can_be_lost)
            elif not lowest[index] <= total <= highest[index]:
                return None
        return tuple(sums)

    return with_cell


def build_tallies(problem: Problem, budget: Budget) -> Tallies:
    """Find the tallies breadth first."""
    rule = _relax_rule(problem).as_lists()
    with_cell = _adding_a_cell(problem, rule)
    tallies = [(0,) * len(rule.low)]
    numbers: dict[_Tally | None, int] = {tallies[0]: 0, None: DEAD}
    after = []
    for tally in tallies:
        followers = [with_cell(tally, kind) for kind in range(len(rule.terms))]
        for follower in followers:
            if follower and numbers.setdefault(follower, len(tallies)) == len(tallies):
                tallies.append(follower)
        after.append([numbers[follower] for follower in followers])
        budget.check(len(tallies) * BYTES_A_TALLY)
    accepted = np.array([not cells_needed(rule, each) for each in tallies])
    table = np.array(tallies)
    keys = table[:, problem.by or SIZE].tolist()
    return Tallies(np.array(after, np.int64).T.copy(), accepted, table[:, SIZE], keys)
