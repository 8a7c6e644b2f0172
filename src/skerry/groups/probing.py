"""How large Redelmeier's search would be, by following a few weighted branches down it.

This is stochastic enumeration (Rubinstein, 2013). Unlike single random walks, it does not die
out in a corridor. It can still miss what lies beyond a bottleneck.
"""

import random
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from skerry.groups.problem import Problem
from skerry.groups.search import majority_lead

_BRANCHES = 24
_HOPELESS = 1e30
_SIZES_FOLLOWED = 600
_WORTH_OF_A_CHOICE = 1.6


class _Branch(NamedTuple):
    """A group so far, which stands for `weight` others of its size."""

    weight: float
    floor: int
    counts: tuple[int, ...]
    queue: tuple[int, ...]
    met: frozenset[int]


def probe_search(problem: Problem, enough: float = _HOPELESS) -> float:
    """Estimate the connected sets that the search visits, but stop once they pass `enough`."""
    board, rule, generator = problem.board, problem.rule, random.Random(0)
    roots = problem.roots
    some = roots[:: -(-len(roots) // (4 * _BRANCHES))].tolist()
    required, none = set(board.required.tolist()), (0,) * len(rule.least)
    level = [
        _Branch(len(roots) / len(some), -1 if required else root, none, (root,), frozenset([root]))
        for root in some
    ]
    around = cache(board.usable_around)
    total = 0.0
    for size in range(1, min(rule.largest, _SIZES_FOLLOWED) + 1):
        total += sum(branch.weight * len(branch.queue) for branch in level)
        if total > min(enough, _HOPELESS) or size == rule.largest:
            break
        children = [child for each in level for child in _children(problem, required, each, size)]
        level = []
        for weight, (parent, place, counts) in _thinned(children, generator):
            others = around(parent.queue[place])
            fresh = [other for other in others if other > parent.floor and other not in parent.met]
            queue = (*parent.queue[place + 1 :], *fresh)
            level.append(_Branch(weight, parent.floor, counts, queue, parent.met.union(fresh)))
    return total


_Child = tuple[_Branch, int, tuple[int, ...]]


def _children(problem: Problem, required: set[int], branch: _Branch, size: int) -> Iterator[_Child]:
    """Yield the places in the queue that the quotas allow, with the counts that result."""
    rule, room = problem.rule, problem.rule.largest - size
    allowed: dict[int, tuple[int, ...]] = {}
    for kind, (count, most) in enumerate(zip(branch.counts, rule.most.tolist(), strict=True)):
        counts = (*branch.counts[:kind], count + 1, *branch.counts[kind + 1 :])
        lacking = sum(max(0, a - b) for a, b in zip(rule.least.tolist(), counts, strict=True))
        behind = 1 - majority_lead(rule, branch.counts, size - 1, kind)
        if count < most and max(lacking, behind) <= room:
            allowed[kind] = counts
    for place, node in enumerate(branch.queue):
        if (kind := problem.board.kinds.item(node)) in allowed:
            yield branch, place, allowed[kind]
        if node in required:
            return


def _thinned(children: list[_Child], generator: random.Random) -> Iterator[tuple[float, _Child]]:
    """Yield about `_BRANCHES` children, reweighted. Those with more choices left are likelier."""
    promise = [
        parent.weight * _WORTH_OF_A_CHOICE ** min(len(parent.queue) - place, 12)
        for parent, place, _ in children
    ]
    spacing, position = sum(promise) / _BRANCHES, generator.random()
    for child, share in zip(children, promise, strict=True):
        chance = min(1.0, share / spacing)
        position += chance
        if position >= 1:
            position -= 1
            yield child[0].weight / chance, child
