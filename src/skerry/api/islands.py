"""`Islands`: a map's islands, numbered."""

import os
from functools import cached_property
from typing import Any

from skerry.bridges import census
from skerry.bridges.archipelago import Archipelago
from skerry.grid import Array
from skerry.words import counted


class Islands:
    """The islands of a map, numbered from 1 in reading order of their first cells.

    Get one from `find_islands` or `plan.islands`. In its arrays, index 0 is island 1.
    """

    def __init__(self, archipelago: Archipelago, transform: Any, crs: Any) -> None:
        self._archipelago, self._transform, self._crs = archipelago, transform, crs

    @property
    def count(self) -> int:
        """How many islands there are."""
        return self._archipelago.count

    @cached_property
    def cell_counts(self) -> Array:
        """The cells in each island."""
        return self._archipelago.cell_counts.copy()

    @cached_property
    def areas(self) -> Array:
        """Each island's area in square map units. On the sphere it takes a pass over the map."""
        return census.areas(self._archipelago)

    def labels(self) -> Any:
        """Return an `int32` map of island numbers, with 0 elsewhere; a Dask array for Dask input.

        It is made on each call, at 4 bytes a cell.
        """
        return self._archipelago.labels()

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the labels (`.tif`, `.npy`), a table (`.csv`) or a picture (`.png`, `.svg`).

        Labels are written by windows, so they need not fit in memory.
        """
        from skerry.api.exports import save_islands

        save_islands(self, os.fspath(path), overwrite)

    def _summary(self) -> str:
        return counted(self.count, "island")

    def __repr__(self) -> str:
        rows, cols = self._archipelago.ruler.shape
        return f"<Islands: {self._summary()} on {rows} x {cols} cells>"
