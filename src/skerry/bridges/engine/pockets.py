"""The land that was too small to be an island. In a cave it is floor that no tunnel goes to."""

import numpy as np

from skerry.labeling.labeling import Labeling
from skerry.labeling.neighbours import components_of
from skerry.runtime.arrays import Array


def sealed_pockets(land: Array, carved: Array, labeling: Labeling) -> Array:
    """Return the first flat cell of each piece of land that does not touch the carved map."""
    cells = np.flatnonzero(land & ~carved)
    nodes = np.where(carved, 0, -1)
    nodes.flat[cells] = np.arange(1, len(cells) + 1)
    pieces = components_of(nodes, labeling.neighbourhood, labeling.metric.stagger)[1:]
    numbers, firsts = np.unique(pieces, return_index=True)
    sealed: Array = cells[firsts[numbers > 1]]
    return sealed
