"""Where a graph's nodes are drawn."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from skerry.runtime.arrays import Array


def positions_in(attributes: Sequence[Mapping[Any, Any]]) -> Array | None:
    """Return each node's (x, y), if every node has those attributes, or the pair `pos`."""
    with suppress(KeyError, TypeError, ValueError):
        pairs = [data["pos"] if "pos" in data else (data["x"], data["y"]) for data in attributes]
        positions = np.array(pairs, float)
        if positions.shape == (len(pairs), 2) and np.isfinite(positions).all():
            return positions
    return None
