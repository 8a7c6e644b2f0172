"""Redelmeier's tree of a lattice's shapes: each adds one cell to its parent."""

from typing import NamedTuple

import numpy as np

from skerry.grid import Array
from skerry.groups.board import Lattice
from skerry.jit import kernel, sized

# The shapes of n cells number about factor * growth**n / n.
_GROWTH = {4: (0.32, 4.06), 6: (0.27, 5.18), 8: (0.22, 6.65)}


class Shapes(NamedTuple):
    """In preorder: each shape's size, its newest cell's offset, and where its subtree ends."""

    sizes: Array
    offsets: Array
    ends: Array


def shape_count(lattice: Lattice, largest: int) -> float:
    """Return about how many shapes there are up to a size."""
    factor, growth = _GROWTH[lattice.adjacency]
    return sum(factor * growth**size / size for size in range(1, min(largest, 100) + 1))


@kernel
def _walk(links: Array, met: Array, queue: Array, frames: Array, shapes: Shapes) -> int:
    """Count the shapes whose lowest offset is 0, and store them if there is room."""
    places, queue_ends, indices = frames[0], frames[1], frames[2]
    queue[0] = size = place = count = 0
    end = 1
    while size or place < end:
        if place < end and size < len(places):
            offset = queue[place]
            if len(shapes.sizes):
                shapes.sizes[count], shapes.offsets[count] = size + 1, offset
            places[size], queue_ends[size], indices[size] = place, end, count
            size, place, count = size + 1, place + 1, count + 1
            for link in links:
                if size < len(places) and offset + link > 0 and not met[offset + link]:
                    queue[end], met[offset + link] = offset + link, True
                    end += 1
        else:
            size -= 1
            for stale in range(queue_ends[size], end):
                met[queue[stale]] = False
            place, end = places[size] + 1, queue_ends[size]
            if len(shapes.sizes):
                shapes.ends[indices[size]] = count
    return count


def shapes_of(lattice: Lattice, largest: int) -> Shapes:
    links = lattice.neighbours().links
    met, queue = np.zeros(largest * links.max() + 1, bool), np.empty(largest * len(links), np.int64)
    walk, count = sized(_walk, 4 * shape_count(lattice, largest)), 0
    for _ in ("count", "fill"):
        shapes = Shapes(*(np.empty(count, kind) for kind in ("i1", "i8", "i4")))
        count = walk(links, met, queue, np.empty((3, largest), np.int64), shapes)
    return shapes
