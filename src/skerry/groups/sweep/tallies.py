"""Tallies: all that the rule needs to know of the cells taken so far, numbered."""

import math
from typing import NamedTuple

import numpy as np

from skerry.grid import Array
from skerry.groups.engine import Limits
from skerry.groups.problem import BY_SIZE, NO_KIND, Problem

DEAD = -1
BYTES_A_TALLY = 400


class Tallies(NamedTuple):
    """Tally 0 is that of no cells. Where the size is capped, they are in order of size."""

    after: Array  # By kind and tally: the tally with one more such cell, or `DEAD`.
    accepted: Array
    sizes: Array
    keys: list[int]  # What a histogram files the tally under.


class _Caps(NamedTuple):
    """Where counting may stop, because more makes no difference."""

    size: int
    kinds: list[int]


def _caps(problem: Problem, by: int) -> _Caps:
    rule = problem.rule
    exact_size = problem.size_is_capped or by == BY_SIZE
    kinds = [
        min(total, rule.largest, int(rule.most[kind]))
        if kind == by or problem.is_capped(kind)
        else int(rule.least[kind])
        for kind, total in enumerate(problem.totals)
    ]
    return _Caps(rule.largest if exact_size else rule.smallest * (rule.smallest > 1), kinds)


def tally_count(problem: Problem, by: int) -> float:
    """Return about how many tallies there are, without making them."""
    caps, rule = _caps(problem, by), problem.rule
    spreads = [cap + 1.0 for kind, cap in enumerate(caps.kinds) if cap and kind != rule.majority]
    if rule.majority != NO_KIND:
        spreads.append(rule.largest * (0.5 if problem.size_is_capped else 1.0) + 1)
    crowding = 2.0 ** min(len(spreads), 500) if caps.size == rule.largest else 1
    return (caps.size + 1) * max(1.0, math.prod(spreads) / crowding)


def build_tallies(problem: Problem, by: int, limits: Limits) -> Tallies:
    """Find the tallies breadth first. One is (size, lead of the majority, count of each kind)."""
    rule, caps, capped = problem.rule, _caps(problem, by), problem.size_is_capped
    least, most = rule.least.tolist(), rule.most.tolist()
    has_majority = rule.majority != NO_KIND
    minority = problem.cell_count - problem.totals[rule.majority]

    def with_cell(tally: tuple[int, ...], kind: int) -> tuple[int, ...] | None:
        size, lead, *counts = tally
        size, counts[kind] = size + 1, counts[kind] + 1
        lead += has_majority * (1 if kind == rule.majority else -1)
        room = rule.largest - size if capped else problem.cell_count
        lacking = sum(max(0, want - have) for want, have in zip(least, counts, strict=True))
        if counts[kind] > most[kind] or max(lacking, has_majority - lead) > room:
            return None
        if has_majority:
            if lead + problem.totals[rule.majority] < 1:
                return None
            lead = min(lead, min(room, minority) + 1)  # No more can be lost than that.
        counts[kind] = min(counts[kind], caps.kinds[kind])
        return min(size, caps.size), lead, *counts

    tallies = [(0,) * (2 + len(least))]
    numbers: dict[tuple[int, ...] | None, int] = {tallies[0]: 0, None: DEAD}
    after = []
    for tally in tallies:
        followers = [with_cell(tally, kind) for kind in range(len(least))]
        for follower in followers:
            if follower and numbers.setdefault(follower, len(tallies)) == len(tallies):
                tallies.append(follower)
        after.append([numbers[follower] for follower in followers])
        limits.check(len(tallies) * BYTES_A_TALLY)
    table = np.array(tallies)
    sizes, leads, counts = table[:, 0], table[:, 1], table[:, 2:]
    accepted = (sizes >= min(rule.smallest, caps.size)) & (leads >= has_majority)
    accepted &= (counts >= least).all(axis=1)
    keys = counts[:, by] if by >= 0 else sizes
    return Tallies(np.array(after, np.int64).T.copy(), accepted, sizes, keys.tolist())
