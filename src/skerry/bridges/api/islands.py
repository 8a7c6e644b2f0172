"""`Islands`: a map's islands, numbered."""

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from skerry.bridges.text import islands_summary
from skerry.formatting import counted
from skerry.labeling import region_properties
from skerry.labeling.labeling import Labeling
from skerry.model.tables import Records, records_of
from skerry.results.result import Result
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Islands(Result):
    """The islands of a map, numbered from 1 in reading order of their first cells.

    With `ids=`, they are numbered in the order of their ids.

    Get one from `find_islands` or `plan.islands`. In its arrays, index 0 is island 1.

    >>> islands = skerry.find_islands(["##.#"])
    >>> islands.cell_counts.tolist()
    [2, 1]
    """

    def __init__(self, labeling: Labeling) -> None:
        self._labeling = labeling

    @property
    def count(self) -> int:
        """How many islands there are."""
        return self._labeling.count

    @cached_property
    def ids(self) -> Array:
        """The names that `ids=` gave the islands, in rising order. Without it, their numbers."""
        ids = self._labeling.ids
        return np.arange(1, self.count + 1) if ids is None else ids.copy()

    @cached_property
    def cell_counts(self) -> Array:
        """The cells in each island."""
        return self._labeling.cell_counts.copy()

    @cached_property
    def areas(self) -> Array:
        """Each island's area in square map units. On the sphere it takes a pass over the map."""
        return region_properties.areas(self._labeling)

    def labels(self) -> Any:
        """Return an `int32` map of island numbers, with 0 elsewhere; a Dask array for Dask input.

        It is made on each call, at 4 bytes a cell.
        """
        return self._labeling.labels()

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write labels (`.tif`, `.npy`), outlines (`.gpkg`), a `.csv`, a `.png` or an `.svg`.

        Labels are written by windows, so they need not fit in memory.
        """
        from skerry.bridges.write.map_files import save_islands

        save_islands(self._labeling, os.fspath(path), overwrite)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the islands on Matplotlib axes, or on new ones, and return them."""
        from skerry.bridges.draw import plot_map

        return plot_map(ax, self._labeling, None)

    @cached_property
    def _table(self) -> Records:
        return records_of(region_properties.sizes(self._labeling))

    def _facts(self) -> dict[str, Any]:
        return {"island_count": self.count, "islands": self._table}

    def __str__(self) -> str:
        return islands_summary(self._table)

    def __repr__(self) -> str:
        rows, cols = self._labeling.metric.shape
        return f"<Islands: {counted(self.count, 'island')} on {rows} x {cols} cells>"
