"""Whether a polygon touches or crosses itself, which a cutter's program may refuse."""

from typing import Annotated

import numpy as np

from skerry.runtime.arrays import Array, FloatMatrix, Int64s
from skerry.runtime.kernels import entry, kernel


def is_simple(corners: Array) -> bool:
    """Return whether a polygon's sides meet only where one follows another."""
    corners = corners[(corners != np.roll(corners, -1, axis=0)).any(axis=1)]
    if len(corners) < 3:
        return False
    sides = np.hstack([corners, np.roll(corners, -1, axis=0)])
    return not _any_meet(sides, np.argsort(np.minimum(sides[:, 0], sides[:, 2])))


@kernel
def _straddles(sides: Array, side: int, other: int) -> bool:
    """Return whether one side's ends are not both on the same hand of another's line."""
    x, y = sides[other, 0], sides[other, 1]
    east = sides[other, 2] - x
    down = sides[other, 3] - y
    first = east * (sides[side, 1] - y) - down * (sides[side, 0] - x)
    second = east * (sides[side, 3] - y) - down * (sides[side, 2] - x)
    return bool(first * second <= 0)


@entry()
def _any_meet(
    sides: Annotated[FloatMatrix, "sides", 4], from_the_left: Annotated[Int64s, "sides"]
) -> bool:
    count = len(sides)
    for place in range(count):
        side = from_the_left[place]
        right = max(sides[side, 0], sides[side, 2])
        top = min(sides[side, 1], sides[side, 3])
        bottom = max(sides[side, 1], sides[side, 3])
        for later in range(place + 1, count):
            other = from_the_left[later]
            if min(sides[other, 0], sides[other, 2]) > right:
                break
            is_above = max(sides[other, 1], sides[other, 3]) < top
            is_below = min(sides[other, 1], sides[other, 3]) > bottom
            if is_above or is_below or abs(side - other) in (1, count - 1):
                continue
            if _straddles(sides, side, other) and _straddles(sides, other, side):
                return True
    return False
