"""The rule that a group must meet, and a board cut down to the cells that can matter."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skerry.grid import Array
from skerry.groups.board import UNUSABLE, Board, Neighbours, around
from skerry.jit import kernel, sized

NO_KIND = -1
BY_SIZE = -2
_REQUIRED_CELLS_MEASURED = 16


class Rule(NamedTuple):
    """Inclusive bounds on the size and on each kind, and the kind that must be a majority."""

    smallest: int
    largest: int
    least: Array
    most: Array
    majority: int

    def bounds(self, kind: int, size: int) -> tuple[int, int]:
        """Return how many cells of a kind a group of this size may have."""
        least = max(int(self.least[kind]), size // 2 + 1 if kind == self.majority else 0)
        return least, int(self.most[kind])


@dataclass(frozen=True)
class Problem:
    """A board and a rule. `regions` numbers the board's separate parts, if it has gaps."""

    board: Board
    rule: Rule
    totals: list[int]
    largest_region: int
    regions: Array | None = None

    @property
    def cell_count(self) -> int:
        return sum(self.totals)

    @property
    def size_is_capped(self) -> bool:
        return self.rule.largest < self.largest_region

    def is_capped(self, kind: int) -> bool:
        return bool(self.rule.most[kind] < min(self.rule.largest, self.totals[kind]))

    @cached_property
    def quota_kinds(self) -> list[int]:
        """The kinds that the rule says something about."""
        rule = self.rule
        return [
            kind
            for kind in range(len(self.totals))
            if rule.least[kind] or self.is_capped(kind) or kind == rule.majority
        ]

    @cached_property
    def usable(self) -> Array:
        return np.flatnonzero(self.board.kinds != UNUSABLE)

    @property
    def roots(self) -> Array:
        """The nodes from which a search grows groups: one required node, or else each in turn."""
        required = self.board.required
        return required[:1] if len(required) else self.usable


@kernel
def _flood(
    neighbours: Neighbours, marks: Array, queue: Array, start: int, mark: int, steps: int
) -> None:
    """Give this mark to the nodes marked 0 that are within so many steps."""
    queue[0], marks[start] = start, mark
    head, tail = 0, 1
    while head < tail and steps:
        level_end, steps = tail, steps - 1
        while head < level_end:
            first, stop, base = around(neighbours, queue[head])
            head += 1
            for link in range(first, stop):
                other = base + neighbours.links[link]
                if marks[other] == 0:
                    queue[tail], marks[other] = other, mark
                    tail += 1


@kernel
def _mark_regions(neighbours: Neighbours, marks: Array, queue: Array) -> int:
    count = 0
    for node in range(len(marks)):
        if marks[node] == 0:
            count += 1
            _flood(neighbours, marks, queue, node, count, len(marks))
    return count


def _unmarked(kinds: Array) -> tuple[Array, Array]:
    return -(kinds == UNUSABLE).astype(np.int32), np.empty(len(kinds), np.int64)


def _within_reach(board: Board, largest: int) -> Array:
    kinds = board.kinds.copy()
    for node in board.required[:_REQUIRED_CELLS_MEASURED].tolist():
        if kinds[node] != UNUSABLE:
            marks, queue = _unmarked(kinds)
            steps = 6 * min(len(kinds), (2 * largest) ** 2 if board.lattice else len(kinds))
            sized(_flood, steps)(board.neighbours, marks, queue, node, 1, largest - 1)
            kinds[marks == 0] = UNUSABLE
    return kinds


def trimmed(board: Board, rule: Rule) -> Problem:
    """Drop the cells that are in no group for a plain reason. With no group, that may be all."""
    kinds = _within_reach(board, rule.largest)
    for kind in np.flatnonzero(rule.most == 0):
        kinds[kinds == kind] = UNUSABLE
    if (
        max(rule.smallest, rule.least.sum(), len(board.required)) > rule.largest
        or (rule.least > rule.most).any()
    ):
        kinds[:] = UNUSABLE
    regions, largest_region = None, int(np.count_nonzero(kinds != UNUSABLE))
    if not board.lattice or largest_region < board.lattice.rows * board.lattice.cols:
        regions, queue = _unmarked(kinds)
        count = sized(_mark_regions, 6 * largest_region + len(kinds))(
            board.neighbours, regions, queue
        )
        np.maximum(regions, 0, out=regions)
        sizes = np.bincount(regions, minlength=count + 1)
        viable = (sizes >= rule.smallest) & (np.arange(count + 1) > 0)
        for kind in np.flatnonzero(rule.least):
            viable &= np.bincount(regions[kinds == kind], minlength=count + 1) >= rule.least[kind]
        viable &= np.bincount(regions[board.required], minlength=count + 1) == len(board.required)
        kinds[~viable[regions]] = UNUSABLE
        largest_region = int(sizes[viable].max(initial=0))
    totals = [int(np.count_nonzero(kinds == kind)) for kind in range(len(rule.least))]
    largest = min(rule.largest, largest_region)
    if rule.majority != NO_KIND:
        largest = min(largest, 2 * min(totals[rule.majority], int(rule.most[rule.majority])) - 1)
    if largest < rule.smallest or (rule.least > totals).any():
        kinds[:], totals = UNUSABLE, [0] * len(totals)
    rule = rule._replace(largest=largest)
    return Problem(replace(board, kinds=kinds), rule, totals, largest_region, regions)
