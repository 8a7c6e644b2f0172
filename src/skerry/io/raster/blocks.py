"""A raster that is written as it is made, so that it need not fit in memory."""

from collections.abc import Iterable
from typing import NamedTuple

from skerry.model.georeference import Georeference
from skerry.runtime.arrays import Array


class RasterBlocks(NamedTuple):
    shape: tuple[int, int]
    dtype: str
    blocks: Iterable[Array]  # Of whole rows, from the top.
    georeference: Georeference
    nodata: float | None = None
