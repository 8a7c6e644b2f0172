"""Where a result's cells or units lie, and so which formats can show them."""

from skerry.errors import InputError, naming
from skerry.io.targets import PICTURES, RASTERS, suffix_of
from skerry.model.grid import Grid
from skerry.model.polygons import Polygons
from skerry.model.stagger import Stagger
from skerry.runtime.arrays import Array


class Located:
    """Cells or units that lie on a `grid`, in `polygons`, at `positions`, or nowhere."""

    grid: Grid | None = None
    stagger: Stagger | None = None
    polygons: Polygons | None = None
    positions: Array | None = None

    def check_fit(self, path: str, draws_cells: bool = True) -> None:
        """Refuse a format that needs a kind of location which these do not have."""
        suffix = suffix_of(path)
        with naming(path):
            if suffix in RASTERS and self.grid is None:
                raise InputError("only a grid's cells can be written as a raster; write .csv")
            if suffix == ".gpkg" and self.grid is None and self.polygons is None:
                raise InputError("the nodes have no shapes; write .csv, and join it to yours by id")
            if suffix == ".gpkg" and self.stagger:
                name = self.stagger.name
                raise InputError(f"{name} cells have no coordinates; write .csv or .png")
            if suffix in PICTURES and draws_cells:
                self.check_drawable()

    def check_drawable(self) -> None:
        if self.grid is None and self.polygons is None and self.positions is None:
            raise InputError(
                "the nodes have no places to draw them at, such as x and y, or Marxan's xloc and "
                "yloc; write .csv"
            )
