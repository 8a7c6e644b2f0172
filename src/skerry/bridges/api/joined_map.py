"""What a plan and a Steiner tree share: a picture, and the map with their cells filled in."""

import io
import os
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from skerry.bridges.engine.tunnels import Tunnels
from skerry.errors import InputError, warn
from skerry.formatting import counted
from skerry.labeling.land_map import LandMap
from skerry.model.filling import Change, change_of, grid_to_keep, with_changes
from skerry.model.grid import Grid, in_memory
from skerry.options import Option
from skerry.results.result import Result
from skerry.runtime.arrays import Array
from skerry.sources.checks import whole_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from skerry.bridges.draw import Joins


class JoinedMap(Result):
    def __init__(
        self, land_map: LandMap, tunnels: Tunnels, joins: "Joins", costs: Array | None
    ) -> None:
        self._source = None if land_map.polygons else grid_to_keep(land_map.grid)
        self._small_land = None  # It tells which land was too small to keep.
        if self._source and land_map.least_size.drops_any:
            self._small_land = replace(land_map, grid=self._source)
        self._tunnels = tunnels
        self._picture = (tunnels.labeling, joins, costs)

    def carved(self, width: int = 1) -> Any:
        """Return a boolean map of the islands and their bridges, `width` cells wide.

        Each network is one piece under the map's adjacency. A bridge keeps its width where it meets
        an island, unless a barrier or an impassable cell is in the way: none is overwritten. It
        takes a byte a cell, and is a Dask array for Dask input.
        """
        return self._tunnels.carved(whole_number(width, "width", 1))

    def filled(self, value: object, width: int = 1, *, fill_small: object = None) -> Grid:
        """Return a copy of the source in which only the cells under bridges are set to `value`.

        `fill_small` is put in the land that `min_cells` or `min_area` left out.
        An array of over 4 MB is not copied until now, so later edits to it show.
        """
        if self._source is None:
            raise InputError("polygons have no cells to fill; carved() gives them as a map")
        return with_changes(self._source, self._changes(self._source, value, width, fill_small))

    def _changes(self, source: Grid, fill: object, width: int, fill_small: object) -> list[Change]:
        from skerry.bridges.engine.pockets import sealed_pockets

        width = whole_number(width, "width", 1)
        changes = [change_of(source, self._tunnels.dug_cells(width), fill)]
        if self._small_land is None:
            if fill_small is not None:
                raise InputError(
                    f"{Option('fill_small')} needs {Option('min_cells')} or {Option('min_area')}"
                )
            return changes
        land = self._small_land.whole_masks(in_memory(source)).land
        carved = np.asarray(self._tunnels.carved(width))
        if fill_small is not None:
            return [*changes, change_of(source, np.flatnonzero(land & ~carved), fill_small)]
        if len(sealed := sealed_pockets(land, carved, self._tunnels.labeling)):
            warn(
                f"the map keeps {counted(len(sealed), 'sealed room')} that no tunnel reaches, too "
                f"small to join, first at {divmod(int(sealed[0]), source.shape[1])}; "
                f"{Option('fill_small')} walls up such rooms"
            )
        return changes

    def save_map(
        self,
        path: str | os.PathLike[str],
        fill: object = None,
        width: int = 1,
        *,
        fill_small: object = None,
        overwrite: bool = False,
    ) -> None:
        """Write the map with its bridges in it, `width` cells wide.

        With no `fill` this is `carved()`, as `.tif`, `.npy`, text or an image. With one it is the
        source's own file, in which only the cells under bridges are set to that value, and
        any land that was too small to join to `fill_small`.
        """
        from skerry.bridges.write.map_files import check_fills, save_carved, save_changed

        target = os.fspath(path)
        if fill is None:
            if fill_small is not None:
                raise InputError("fill_small has no meaning without fill")
            save_carved(self._tunnels, target, whole_number(width, "width", 1), overwrite)
            return
        check_fills(self._source, target, [fill])
        assert self._source is not None
        changes = self._changes(self._source, fill, width, fill_small)
        save_changed(self._source, target, changes, overwrite)

    def to_text(self, file: TextIO | None = None) -> str:
        """Return the joined map as text that fits the terminal, for printing to `file`.

        It has blocks and colours if that stream, by default standard output, can show them.
        """
        from skerry.bridges.write.map_text import map_text

        labeling, joins, _ = self._picture
        return map_text(file or sys.stdout, self._source, labeling, joins)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the joined map on Matplotlib axes, or on new ones, and return them.

        A large map is drawn from a reduced copy, made in one pass.
        """
        from skerry.bridges.draw import plot_map

        return plot_map(ax, *self._picture)

    def _repr_png_(self) -> bytes:
        from skerry.bridges.draw import write_picture

        write_picture(picture := io.BytesIO(), "png", *self._picture)
        return picture.getvalue()
