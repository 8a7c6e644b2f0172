"""Random inputs of the two problems, and smaller inputs near a given one."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from skerry.runtime.arrays import Array

_STEPS = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])


def random_islands(generator: np.random.Generator) -> Array:
    """Return a map with up to six crooked islands. Cell by cell, most maps would have no answer."""
    shape = generator.integers(4, 11, 2)
    if generator.random() < 0.1:
        shape[generator.integers(2)] = generator.integers(1, 4)
    owners = np.zeros(shape + 2, int)
    for island in range(1, generator.integers(2, 7) + 1):
        cell = generator.integers(1, shape + 1)
        step = generator.choice(_STEPS)
        for _ in range(generator.integers(1, 12)):
            if not np.isin(owners[tuple((cell + _STEPS).T)], (0, island)).all():
                break
            owners[tuple(cell)] = island
            if generator.random() < 0.35:
                step = generator.choice(_STEPS)
            cell = np.clip(cell + step, 1, shape)
    land: Array = owners[1:-1, 1:-1] > 0
    return land


def random_seats(generator: np.random.Generator) -> Array:
    """Return where the S are: few, so that one group decides, or many."""
    count = int(generator.choice([4, 5, 6, 8, 12, 18, 25]))
    return generator.permutation(25).reshape(5, 5) < count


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
