"""Paths on a labelled map, and the map with them carved."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from skerry.graph.paths import Paths
from skerry.labeling.labeling import Labeling
from skerry.labeling.runs import Strip, unpack
from skerry.runtime.arrays import Array


class Tunnels(NamedTuple):
    labeling: Labeling
    trace: Callable[[], Paths]  # Called only for carving, since the cells may be many.

    def carved(self, width: int) -> Any:
        from skerry.bridges.engine.carving import carving

        task, cells = carving(self.labeling, self.trace(), width)
        return self.labeling.strips.assemble(task, bool, cells)

    def carved_blocks(self, width: int) -> Iterator[Array]:
        from skerry.bridges.engine.carving import carving

        return self.labeling.strips.map(*carving(self.labeling, self.trace(), width))

    def dug_cells(self, width: int) -> Array:
        """Return the flat cells that carving adds to the land, in rising order."""
        blocks = zip(self.carved_blocks(width), self.labeling.strips.map(_land), strict=True)
        return np.concatenate(
            [np.flatnonzero(carved & ~land) + first for carved, (first, land) in blocks]
        )


def _land(strip: Strip) -> tuple[int, Array]:
    return strip.top * strip.width, unpack(strip.land, strip.width)
