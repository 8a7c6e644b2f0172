"""What a plan and a Steiner tree share: a picture, and the map with their cells filled in."""

import io
import os
import sys
from typing import Any, TextIO

from skerry.api.result import Result
from skerry.bridges.tunnels import Tunnels
from skerry.errors import InputError
from skerry.inputs.checks import whole_number
from skerry.labeling.land_map import LandMap
from skerry.model.filling import kept, with_cells_set
from skerry.model.grid import Grid
from skerry.runtime.arrays import Array


class JoinedMap(Result):
    def __init__(
        self, land_map: LandMap, tunnels: Tunnels, joins: Any, costs: Array | None
    ) -> None:
        self._source = None if land_map.polygons else kept(land_map.grid)
        self._tunnels = tunnels
        self._picture = (tunnels.labeling, joins, costs)

    def carved(self, width: int = 1) -> Any:
        """Return a boolean map of the islands and their bridges, `width` cells wide.

        Each network is one piece under the map's adjacency. A bridge keeps its width where it meets
        an island, unless a barrier or an impassable cell is in the way: none is overwritten. It
        takes a byte a cell, and is a Dask array for Dask input.
        """
        return self._tunnels.carved(whole_number(width, "width", 1))

    def filled(self, value: Any, width: int = 1) -> Grid:
        """Return a copy of the source in which only the cells under bridges are set to `value`.

        An array of over 4 MB is not copied until now, so later edits to it show.
        """
        if self._source is None:
            raise InputError("polygons have no cells to fill; carved() gives them as a map")
        cells = self._tunnels.dug_cells(whole_number(width, "width", 1))
        return with_cells_set(self._source, cells, value)

    def save_map(
        self,
        path: str | os.PathLike[str],
        fill: Any = None,
        width: int = 1,
        *,
        overwrite: bool = False,
    ) -> None:
        """Write the map with its bridges in it, `width` cells wide.

        With no `fill` this is `carved()`, as `.tif`, `.npy`, text or an image. With one it is the
        source's own file, in which only the cells under bridges are set to that value.
        """
        from skerry.outputs.map_files import save_carved, save_with_fill

        width = whole_number(width, "width", 1)
        if fill is None:
            save_carved(self._tunnels, os.fspath(path), width, overwrite)
        else:
            save_with_fill(self._source, self._tunnels, os.fspath(path), fill, width, overwrite)

    def to_text(self, file: TextIO | None = None) -> str:
        """Return the joined map as text that fits the terminal, for printing to `file`.

        It has blocks and colours if that stream, by default standard output, can show them.
        """
        from skerry.outputs.map_text import map_text

        labeling, joins, _ = self._picture
        return map_text(file or sys.stdout, self._source, labeling, joins)

    def plot(self, ax: Any = None) -> Any:
        """Draw the joined map on Matplotlib axes, or on new ones, and return them.

        A large map is drawn from a reduced copy, made in one pass.
        """
        from skerry.outputs.map_pictures import plot_map

        return plot_map(ax, *self._picture)

    def _repr_png_(self) -> bytes:
        from skerry.outputs.map_pictures import write_picture

        write_picture(picture := io.BytesIO(), "png", *self._picture)
        return picture.getvalue()
