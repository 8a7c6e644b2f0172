"""What a plan and a Steiner tree share: the map with their cells filled in."""

from abc import ABC, abstractmethod
from typing import Any

from skerry.api.checks import whole_number
from skerry.bridges.tunnels import Tunnels
from skerry.errors import InputError
from skerry.labeling.land_map import LandMap
from skerry.model.filling import kept, with_cells_set
from skerry.model.grid import Grid


class Carvable(ABC):
    def __init__(self, land_map: LandMap) -> None:
        self._source = None if land_map.polygons else kept(land_map.grid)

    @property
    @abstractmethod
    def _tunnels(self) -> Tunnels: ...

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
