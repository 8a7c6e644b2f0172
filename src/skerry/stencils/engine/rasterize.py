"""Filling polygons, with each pixel's exact share of area."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from skerry.runtime.arrays import Array, ByteMatrix, FloatMatrix
from skerry.runtime.kernels import entry
from skerry.runtime.threads import spans

_PIXELS_AT_A_TIME = 1 << 20


def rasterize(polygons: Sequence[Array], shape: tuple[int, int]) -> Array:
    """Return coverage from 0 to 255. A hole must run the other way round than its outline."""
    edges = [np.concatenate([each, np.roll(each, -1, axis=0)], axis=1) for each in polygons]
    all_edges = np.concatenate([np.empty((0, 4)), *edges])
    covered = np.empty(shape, np.uint8)
    for top, bottom in spans(shape[0], max(1, _PIXELS_AT_A_TIME // shape[1])):
        _fill(all_edges, top, np.zeros((bottom - top, shape[1] + 2)), covered[top:bottom])
    return covered


@entry("changes", "covered")
def _fill(
    edges: Annotated[FloatMatrix, "edges", 4], top: int, changes: FloatMatrix, covered: ByteMatrix
) -> None:
    """Write how much of each pixel some polygons cover.

    An edge covers all to its right. `changes` has the difference from each pixel to the next.
    """
    rows, cols = covered.shape
    for edge in range(len(edges)):
        x = edges[edge, 0]
        y = edges[edge, 1] - top
        end_y = edges[edge, 3] - top
        low = max(min(y, end_y), 0.0)
        high = min(max(y, end_y), float(rows))
        if low >= high:
            continue
        slope = (edges[edge, 2] - x) / (end_y - y)
        sign = 1.0 if end_y > y else -1.0
        for row in range(int(low), math.ceil(high)):
            start, stop = max(low, float(row)), min(high, row + 1.0)
            first = x + slope * (start - y)
            last = x + slope * (stop - y)
            left, right = min(first, last), max(first, last)
            # Column -1 stands for all that is left of the picture.
            for col in range(max(math.floor(left), -1), min(max(math.floor(right), -1) + 1, cols)):
                enters = left if col < 0 else max(left, float(col))
                leaves = min(right, col + 1.0)
                share = (leaves - enters) / (right - left) if right > left else 1.0
                height = sign * (stop - start) * share
                middle = 1.0 if col < 0 else (enters + leaves) / 2 - col
                changes[row, max(col, 0)] += height * (1 - middle)
                changes[row, col + 1] += height * middle
    for row in range(rows):
        total = 0.0
        for col in range(cols):
            total += changes[row, col]
            covered[row, col] = int(255 * min(abs(total), 1.0) + 0.5)
