"""A four-way heap of cells by distance, in two arrays. Unused places hold infinity."""

from typing import NamedTuple

import numpy as np

from skerry.grid import Array
from skerry.jit import kernel


class Heap(NamedTuple):
    keys: Array
    cells: Array


def empty_heap(room: int) -> Heap:
    room += 4  # The last parent's children are read even where they do not exist.
    return Heap(np.full(room, np.inf), np.empty(room, np.int64))


@kernel
def push(heap: Heap, size: int, key: float, cell: int) -> None:
    """Add a cell to a heap that has `size` places in use."""
    place = size
    while place and heap.keys[(place - 1) >> 2] > key:
        parent = (place - 1) >> 2
        heap.keys[place], heap.cells[place] = heap.keys[parent], heap.cells[parent]
        place = parent
    heap.keys[place], heap.cells[place] = key, cell


@kernel
def drop_least(heap: Heap, size: int) -> None:
    """Remove the top of a heap that has `size` places in use."""
    keys, cells = heap
    last = size - 1
    key, cell = keys[last], cells[last]
    keys[last] = np.inf
    place = 0
    while 4 * place + 1 < last:
        first = 4 * place + 1
        left = first + int(keys[first + 1] < keys[first])
        right = first + 2 + int(keys[first + 3] < keys[first + 2])
        least = left + (right - left) * int(keys[right] < keys[left])
        if keys[least] >= key:
            break
        keys[place], cells[place] = keys[least], cells[least]
        place = least
    if last:
        keys[place], cells[place] = key, cell
