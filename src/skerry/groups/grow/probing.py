"""How large Redelmeier's search would be, by following a few weighted branches down it.

This is stochastic enumeration (Rubinstein, 2013). Unlike single random walks, it does not die
out in a corridor. It can still miss what lies beyond a bottleneck.
"""

import operator
import random
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from skerry.groups.board import Board
from skerry.groups.problem import Problem
from skerry.groups.rule import SIZE, Rule, cells_needed

_BRANCHES = 24
_HOPELESS = 1e30
_SIZES_FOLLOWED = 600
_WORTH_OF_A_CHOICE = 1.6


class _Branch(NamedTuple):
    """A group so far, which stands for `weight` others of its size."""

    weight: float
    floor: int
    sums: tuple[int, ...]
    queue: tuple[int, ...]
    met: frozenset[int]


def probe_search(problem: Problem, enough: float = _HOPELESS) -> float:
    """Estimate the connected sets that the search visits, but stop once they pass `enough`."""
    board, rule, generator = problem.board, problem.rule, random.Random(0)
    roots = problem.roots
    some = roots[:: -(-len(roots) // (4 * _BRANCHES))].tolist()
    required, none = set(board.required.tolist()), (0,) * len(rule.low)
    level = [
        _Branch(len(roots) / len(some), -1 if required else root, none, (root,), frozenset([root]))
        for root in some
    ]
    around = cache(board.usable_neighbours)
    total, with_cell = 0.0, _sums_with_cell(rule)
    for size in range(1, min(rule.largest, _SIZES_FOLLOWED) + 1):
        total += sum(branch.weight * len(branch.queue) for branch in level)
        if total > min(enough, _HOPELESS) or size == rule.largest:
            break
        children = [
            child for each in level for child in _children(board, required, each, with_cell)
        ]
        level = []
        for weight, (parent, place, sums) in _thinned(children, generator):
            others = around(parent.queue[place])
            fresh = [other for other in others if other > parent.floor and other not in parent.met]
            queue = (*parent.queue[place + 1 :], *fresh)
            level.append(_Branch(weight, parent.floor, sums, queue, parent.met.union(fresh)))
    return total


_Child = tuple[_Branch, int, tuple[int, ...]]


_WithCell = Callable[[tuple[int, ...], int], tuple[int, ...] | None]


def _sums_with_cell(rule: Rule) -> _WithCell:
    """Return the function that adds a cell of some kind, and gives `None` if that is hopeless."""
    listed = rule.as_lists()

    @cache
    def with_cell(sums: tuple[int, ...], kind: int) -> tuple[int, ...] | None:
        after = tuple(map(operator.add, sums, listed.terms[kind]))
        return after if cells_needed(listed, after) <= listed.largest - after[SIZE] else None

    return with_cell


def _children(
    board: Board, required: set[int], branch: _Branch, with_cell: _WithCell
) -> Iterator[_Child]:
    """Yield the places in the queue that the rule allows, with the sums that result."""
    for place, node in enumerate(branch.queue):
        if sums := with_cell(branch.sums, board.kinds.item(node)):
            yield branch, place, sums
        if node in required:
            return


def _thinned(children: list[_Child], generator: random.Random) -> Iterator[tuple[float, _Child]]:
    """Yield about `_BRANCHES` children, reweighted. Those with more choices left are likelier."""
    chances = [
        parent.weight * _WORTH_OF_A_CHOICE ** min(len(parent.queue) - place, 12)
        for parent, place, _ in children
    ]
    spacing, position = sum(chances) / _BRANCHES, generator.random()
    for child, share in zip(children, chances, strict=True):
        chance = min(1.0, share / spacing)
        position += chance
        if position >= 1:
            position -= 1
            yield child[0].weight / chance, child
