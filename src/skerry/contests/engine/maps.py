"""Random inputs of the two problems, and smaller inputs near a given one."""

import random
from collections.abc import Iterator
from itertools import chain

import numpy as np

from skerry.contests.engine import bridge_methods
from skerry.contests.engine.bridge_methods import SIDES
from skerry.runtime.arrays import Array

_SHARE_WITH_NO_ANSWER = 0.15  # Of the maps that are drawn and have none, so many are kept.


def _random_islands(generator: random.Random) -> Array:
    """Return a map with up to six crooked islands. Cell by cell, most maps would have no answer."""
    shape = [generator.randint(4, 10), generator.randint(4, 10)]
    if generator.random() < 0.1:
        shape[generator.randrange(2)] = generator.randint(1, 3)
    owners: dict[tuple[int, int], int] = {}
    for island in range(generator.randint(2, 6)):
        row, col = map(generator.randrange, shape)
        down, east = generator.choice(SIDES)
        for _ in range(generator.randint(1, 11)):
            if any(owners.get((row + a, col + b), island) != island for a, b in SIDES):
                break
            owners[row, col] = island
            if generator.random() < 0.35:
                down, east = generator.choice(SIDES)
            row = min(max(row + down, 0), shape[0] - 1)
            col = min(max(col + east, 0), shape[1] - 1)
    land = np.zeros(shape, bool)
    land[tuple(zip(*owners, strict=True))] = True
    return land


def random_maps(generator: random.Random) -> Iterator[Array]:
    """Yield valid maps without end, most of which can be joined."""
    while True:
        land = _random_islands(generator)
        if not 2 <= len(set(bridge_methods.islands_of(land).values())) <= 6:
            continue
        if generator.random() < _SHARE_WITH_NO_ANSWER or bridge_methods.solve(land)[0] > 0:
            yield land


def random_seats(generator: random.Random) -> Iterator[Array]:
    """Yield where the S are: few, so that one group decides, or many."""
    while True:
        order = np.reshape(generator.sample(range(25), 25), (5, 5))
        yield order < generator.choice([4, 5, 6, 8, 12, 18, 22])


def with_fewer_cells(marks: Array) -> Iterator[Array]:
    for cell in np.flatnonzero(marks):
        fewer = marks.copy()
        fewer.flat[cell] = False
        yield fewer


def smaller_maps(land: Array) -> Iterator[Array]:
    """Yield the map without each row, each column, and each cell of land."""
    lines = (
        (line, axis) for axis, side in enumerate(land.shape) if side > 1 for line in range(side)
    )
    return chain((np.delete(land, *line) for line in lines), with_fewer_cells(land))
