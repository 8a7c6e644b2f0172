"""A four-way heap of items by key, in two arrays. Unused places hold infinity."""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.runtime.arrays import Floats, Int64s
from skerry.runtime.kernels import kernel


class Heap(NamedTuple):
    keys: Annotated[Floats, "places"]
    items: Annotated[Int64s, "places"]


def empty_heap(room: int) -> Heap:
    room += 4  # The last parent's children are read even where they do not exist.
    return Heap(np.full(room, np.inf), np.empty(room, np.int64))


@kernel
def push(heap: Heap, size: int, key: float, item: int) -> None:
    """Add an item to a heap that has `size` places in use."""
    place = size
    while place and heap.keys[(place - 1) >> 2] > key:
        parent = (place - 1) >> 2
        heap.keys[place] = heap.keys[parent]
        heap.items[place] = heap.items[parent]
        place = parent
    heap.keys[place] = key
    heap.items[place] = item


@kernel
def drop_least(heap: Heap, size: int) -> None:
    """Remove the top of a heap that has `size` places in use."""
    keys, items = heap
    last = size - 1
    key = keys[last]
    item = items[last]
    keys[last] = np.inf
    place = 0
    while 4 * place + 1 < last:
        first = 4 * place + 1
        left = first + int(keys[first + 1] < keys[first])
        right = first + 2 + int(keys[first + 3] < keys[first + 2])
        least = left + (right - left) * int(keys[right] < keys[left])
        if keys[least] >= key:
            break
        keys[place] = keys[least]
        items[place] = items[least]
        place = least
    if last:
        keys[place] = key
        items[place] = item
