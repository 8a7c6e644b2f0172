"""The plain records that vector writers take."""

from typing import Any, NamedTuple

from skerry.runtime.arrays import Array


class Lines(NamedTuple):
    """Line i runs through the points from `offsets[i]` to the next line's, and has row i."""

    x: Array
    y: Array
    offsets: Array
    table: Array
    crs: Any
    is_planar: bool  # Whether each segment is the straight line between its ends in x and y.
