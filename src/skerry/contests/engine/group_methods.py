"""Problem 1941 as students solve it: rightly, or with one of the usual mistakes.

A set of seats is a number, with a bit for each.
"""

from collections import Counter
from functools import cache

import numpy as np

from skerry.runtime.arrays import Array

MISTAKES = ("walk", "walks", "twice", "wrap", "diagonal", "exactly_four", "five", "neighbour")

_SIDE = 5
_SEATS = range(_SIDE * _SIDE)
_SIZE = 7
_ALLIES = {"exactly_four": (4, 4), "five": (5, _SIZE)}


def _touch(first: int, second: int, mistake: str) -> bool:
    down, east = abs(first // _SIDE - second // _SIDE), abs(first % _SIDE - second % _SIDE)
    if mistake == "diagonal":
        return max(down, east) == 1
    return down + east == 1 or (mistake == "wrap" and abs(first - second) == 1)


def _grown(groups: Array, around: list[int]) -> list[Array]:
    """Return, for each seat, the groups that it can be added to, with it."""
    return [
        groups[(groups >> seat & 1 == 0) & (groups & around[seat] != 0)] | 1 << seat
        for seat in _SEATS
    ]


def _walks(around: list[int]) -> Array:
    ends = Counter((1 << seat, seat) for seat in _SEATS)
    for _ in range(_SIZE - 1):
        ends = Counter(
            (group | 1 << other, other)
            for group, seat in ends.elements()
            for other in _SEATS
            if (around[seat] & ~group) >> other & 1
        )
    return np.array([group for group, _ in ends.elements()])


@cache
def _groups(mistake: str) -> Array:
    """Return the sets that a method takes for connected, each as often as it counts it."""
    around = [sum(_touch(seat, x, mistake) << x for x in _SEATS) for seat in _SEATS]
    if mistake in ("walk", "walks"):
        return np.unique(_walks(around)) if mistake == "walk" else _walks(around)
    reach = [-1] * len(_SEATS) if mistake == "neighbour" else around
    groups: Array = 1 << np.array(_SEATS)
    for _ in range(_SIZE - 1):
        groups = np.concatenate(_grown(np.unique(groups), reach))
    if mistake == "twice":
        return groups
    groups = np.unique(groups)
    for seat in _SEATS:
        groups = groups[(groups >> seat & 1 == 0) | (groups & around[seat] != 0)]
    return groups


def _counted(allies: Array, mistake: str) -> Array:
    least, most = _ALLIES.get(mistake, (4, _SIZE))
    groups = _groups(mistake)
    held = np.bitwise_count(groups & int(allies.ravel() @ (1 << np.array(_SEATS))))
    counted: Array = groups[(least <= held) & (held <= most)]
    return counted


def solve(allies: Array, mistake: str = "") -> tuple[int, Array]:
    """Return a method's answer, and the groups that it counts."""
    groups = _counted(allies, mistake)
    return len(groups), groups


def in_question(allies: Array, mistake: str) -> tuple[bool, tuple[tuple[int, int], ...]]:
    """Return a group that a wrong method counts too often, or if false, one that it misses."""
    right, wrong = (Counter(_counted(allies, each).tolist()) for each in ("", mistake))
    group = min(wrong - right or right - wrong)
    return wrong[group] > right[group], tuple(divmod(x, _SIDE) for x in _SEATS if group >> x & 1)
