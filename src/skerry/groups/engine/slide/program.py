"""Turning a rule into the operations on bit planes that test it. Only the planes in use are made.

A counter is a set of kinds. A sum whose terms have two values depends only on a shape's size and on
how many cells with the higher term it covers, so its bounds are bounds on one counter.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.board import UNUSABLE
from skerry.groups.engine.problem import Problem
from skerry.groups.engine.rule import Rule
from skerry.runtime.arrays import Int64Matrix

ONES = 0
ZEROS = 1
HITS = 2
UNUSABLE_COUNTER = 0

_Table = list[list[tuple[int, ...]]]  # Rows, by size.


class Program(NamedTuple):
    """Three tables. The rows of table t for a size are `starts[t, size]` to the next size's."""

    starts: Annotated[Int64Matrix, 3]
    updates: Annotated[Int64Matrix, None, 4]  # Counter, new plane, and planes m and m - 1 before.
    tests: Annotated[Int64Matrix, None, 2]  # Plane, and a word that flips it or not.
    reports: Annotated[Int64Matrix, None, 1]  # Plane; the hits within it are added to a total.


def counted_kinds(rule: Rule, index: int) -> tuple[int, ...]:
    terms = rule.terms[:, index]
    return tuple(np.flatnonzero(terms == terms.max()).tolist())


def counters_of(problem: Problem) -> list[tuple[int, ...]]:
    """Return each counter's kinds. The first counts the unusable cells."""
    sums = [*problem.binding_sums, *([problem.by] if problem.by else [])]
    return [(UNUSABLE,), *sorted({counted_kinds(problem.rule, index) for index in sums})]


def _count_bounds(rule: Rule, index: int, size: int) -> tuple[int, int]:
    """Return the fewest and the most counted cells with which a shape keeps a sum in bounds."""
    lower = int(rule.terms[:, index].min())
    higher = int(rule.terms[:, index].max())
    least = int(rule.low[index]) - lower * size
    most = int(rule.high[index]) - lower * size
    return -(-least // (higher - lower)), most // (higher - lower)


class _Planes:
    """Numbers the planes as they are asked for, and records the updates that make them."""

    def __init__(self, largest: int) -> None:
        self.numbers: dict[tuple[int, int, int], int] = {}
        self.updates: _Table = [[] for _ in range(largest + 1)]

    def at_most(self, size: int, counter: int, most: int) -> int:
        if not 0 <= most < size:
            return ZEROS if most < 0 else ONES
        if (size, counter, most) not in self.numbers:
            before = [self.at_most(size - 1, counter, m) for m in (most, most - 1)]
            self.numbers[size, counter, most] = new = HITS + 1 + len(self.numbers)
            self.updates[size].append((counter, new, *before))
        return self.numbers[size, counter, most]


def _tests(problem: Problem, planes: _Planes, size: int) -> list[tuple[int, ...]]:
    rule = problem.rule
    counters = counters_of(problem)
    tests = [(planes.at_most(size, UNUSABLE_COUNTER, 0), 0)]
    for index in problem.binding_sums:
        counter = counters.index(counted_kinds(rule, index))
        least, most = _count_bounds(rule, index, size)
        tests.append((planes.at_most(size, counter, most), 0))
        tests.append((planes.at_most(size, counter, least - 1), -1))
    return [test for test in tests if test not in ((ONES, 0), (ZEROS, -1))]


def _reports(problem: Problem, planes: _Planes, size: int) -> list[tuple[int, ...]]:
    """Return one report or, to count by a class, one for at most m of its cells for each m."""
    if not problem.by:
        return [(ONES,)]
    counter = counters_of(problem).index(counted_kinds(problem.rule, problem.by))
    return [(planes.at_most(size, counter, most),) for most in range(size + 1)]


def compile_program(problem: Problem) -> tuple[Program, int]:
    """Return the program and the number of planes that it needs."""
    rule = problem.rule
    planes = _Planes(rule.largest)
    for size in range(1, rule.largest + 1):
        planes.at_most(size, UNUSABLE_COUNTER, 0)  # So that it is each size's first update.
    too_small: _Table = [[]] * rule.smallest
    sizes = range(rule.smallest, rule.largest + 1)
    tests = too_small + [_tests(problem, planes, size) for size in sizes]
    reports = too_small + [_reports(problem, planes, size) for size in sizes]
    tables = planes.updates, tests, reports
    starts = np.array([np.cumsum([0, *map(len, table)]) for table in tables])
    flat = (np.array([row for rows in table for row in rows], np.int64) for table in tables)
    return Program(starts, *flat), HITS + 2 + len(planes.numbers)
