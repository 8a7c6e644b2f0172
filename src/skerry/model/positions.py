"""Where a graph's nodes are drawn."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from skerry.runtime.arrays import Array

_NAMES = (
    ("x", "y"),
    ("c_x", "c_y"),
    ("intptlon", "intptlat"),
    ("lon", "lat"),
    ("long", "lat"),
    ("lng", "lat"),
    ("longitude", "latitude"),
)
_CENSUS_YEAR = re.compile(r"(?<=intpt...)\d\d$")


def positions_in(attributes: Sequence[Mapping[Any, Any]]) -> Array | None:
    """Return each node's (x, y), if every node has the pair `pos`, or two usual attributes."""
    keys = {_CENSUS_YEAR.sub("", str(key).lower()): key for key in reversed(list(attributes[0]))}
    for x, y in _NAMES:
        with suppress(KeyError, TypeError, ValueError):
            pairs = [
                data["pos"] if "pos" in data else (data[keys[x]], data[keys[y]])
                for data in attributes
            ]
            positions = np.array(pairs, float)
            if positions.shape == (len(pairs), 2) and np.isfinite(positions).all():
                return positions
    return None


def stretch_of(positions: Array) -> float:
    """Return how much longer a unit of y is than one of x: 1, unless they look like degrees."""
    x, y = positions.T
    could_be_degrees = np.abs(x).max() <= 180 and 15 < np.abs(y).min() <= np.abs(y).max() < 80
    is_regional = could_be_degrees and np.ptp(y) < 20 and (positions % 1).any()
    return 1 / math.cos(math.radians(y.mean())) if is_regional else 1
