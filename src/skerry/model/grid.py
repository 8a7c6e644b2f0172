"""A map: its cells' values and, where known, its place on the Earth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from skerry.errors import InputError, TooLargeError
from skerry.formatting import in_bytes
from skerry.model.reading import Reading
from skerry.model.stagger import Stagger
from skerry.model.tilesets import Tileset
from skerry.runtime.arrays import Array
from skerry.runtime.limits import default_memory


class Shading(NamedTuple):
    """How an image's values stand for colours: as 0xRRGGBB, or as greys up to `white`."""

    colour: bool
    white: int
    inverted: bool = False  # Whether 0 is white, as in a fax.

    def brightness(self, values: Array) -> Array:
        """Return each value's brightness from 0 to `white`, by the ITU-R 601 weights."""
        if not self.colour:
            return self.white - values if self.inverted else values
        red = (values >> 16) & 255
        green = (values >> 8) & 255
        blue = values & 255
        luma: Array = (299 * red + 587 * green + 114 * blue) / 1000
        return luma


class Axis(NamedTuple):
    name: Any
    coordinates: Array | None


class Origin(NamedTuple):
    """The file that a map came from, and how it was read."""

    path: str  # Empty if it came through a pipe or as a string.
    reading: Reading
    piped: bytes | None = None  # Then it is kept, since it cannot be read again.


class Run(NamedTuple):
    """Cells that follow each other both in a map and in one line of its text."""

    line: int  # From 1.
    text: str  # The part of the line that was cut into cells.
    sep: str
    length: int  # In cells. The line may lack the last ones, if they are empty.
    skipped: int = 0  # The cells of `text` that come before, such as a row's label.
    column: int = 0  # `text` starts here, or is the next such text after here.


class Provenance(NamedTuple):
    """What a reader knows of a map, beside its values and its place."""

    name: str = ""  # Of the file, for messages.
    shading: Shading | None = None  # Only an image has one.
    scaling: tuple[float, float] = (1.0, 0.0)  # A scale and an offset that are not applied.
    axes: tuple[Axis, ...] = ()  # Only a labelled array has them.
    origin: Origin | None = None
    guessed_encoding: str = ""  # Of a text that does not say.
    palette: Mapping[int, int] | None = None  # An index's colour, or in a picture its value.
    is_drawing: bool = False  # Whether it is a text in which a space is a cell.
    runs: Sequence[Run] = ()  # All cells of a text in reading order, if the reading locates them.
    stagger: Stagger | None = None
    tilesets: tuple[Tileset, ...] = ()  # Only a game map has them.


@dataclass(frozen=True, eq=False, repr=False)
class Grid:
    """A rectangular map, as `read` and `parse` return it. Any `source` may be one.

    Attributes:
        values: A 2-D array of at least one cell. It is held, not copied.
        transform: The affine map from a cell corner's (col, row) to (x, y), or `None`.
        crs: The coordinate reference system, in any form that rasterio takes, or `None`.
        nodata: The value that marks a cell with no data, or `None`. NaN always marks one.

    >>> skerry.Grid([[1, 0, 9]], nodata=9)
    <Grid 1 x 3 of int64, nodata 9>
    """

    values: Any  # Inside Skerry, also a Dask array or a file that is read by windows.
    transform: Any = None
    crs: Any = None
    nodata: Any = None
    provenance: Provenance = field(default=Provenance(), kw_only=True)  # For Skerry's own use.

    def __post_init__(self) -> None:
        if not hasattr(self.values, "dtype"):
            try:
                object.__setattr__(self, "values", np.asarray(self.values))
            except ValueError as error:
                raise InputError("the rows of a Grid must all be equally long") from error
        check_shape(self.values.shape)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        rows, cols = self.values.shape
        return int(rows), int(cols)

    def __repr__(self) -> str:
        place = f", {self.crs}" if self.crs else ""
        nodata = f", nodata {self.nodata!r}" if self.nodata is not None else ""
        return f"<Grid {self.shape[0]} x {self.shape[1]} of {self.values.dtype}{place}{nodata}>"


MAX_SIDE = 2**31 - 65
MAX_CELLS_IN_MEMORY = 2**32
_BYTES_WORTH_CHECKING = 2**26


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse a shape that is not a map's."""
    if len(shape) != 2:
        raise InputError(
            f"a map has 2 dimensions, but this array is {len(shape)}-D with shape {tuple(shape)}; "
            "pass one layer of rows and columns"
        )
    if any(side != side for side in shape):
        raise InputError("the array's shape is unknown; call compute_chunk_sizes() on it first")
    if min(shape) < 1:
        raise InputError(f"the map is empty: it has {shape[0]} rows and {shape[1]} columns")
    if max(shape) > MAX_SIDE:
        raise InputError(
            f"the map claims a side of {max(shape):,} cells; the limit is {MAX_SIDE:,}"
        )


def check_claim(
    shape: tuple[int, int], limit: int = MAX_CELLS_IN_MEMORY, cell_bytes: int = 1
) -> None:
    """Refuse to read a map whole by the shape in its header, before memory is spent on it."""
    claim = f"it claims {shape[0]:,} x {shape[1]:,} cells"
    cells = shape[0] * shape[1]
    remedy = "crop it, or give connect the path of a GeoTIFF or .npy, which it reads by windows"
    if cells > limit:
        raise InputError(f"{claim}, over the limit of {limit:,} for such a file; {remedy}")
    if cells * cell_bytes > _BYTES_WORTH_CHECKING and cells * cell_bytes > default_memory():
        raise TooLargeError(
            f"the map's {in_bytes(cells * cell_bytes)} do not fit in memory; {remedy}"
        )


def with_provenance(grid: Grid, **facts: Any) -> Grid:
    return replace(grid, provenance=grid.provenance._replace(**facts))


def is_dask(values: object) -> bool:
    return hasattr(values, "__dask_graph__")


def in_memory(grid: Grid) -> Grid:
    """Return the grid with its values read, if they are a Dask array or a file's windows."""
    if isinstance(grid.values, np.ndarray):
        return grid
    check_claim(grid.shape, cell_bytes=grid.values.dtype.itemsize)
    return replace(grid, values=grid.values.compute() if is_dask(grid.values) else grid.values[:])
