"""Turning whatever a caller has into a `Grid`."""

import os
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from skerry.api.checks import whole_number
from skerry.errors import InputError, require
from skerry.io.detect import Reading, read_file, read_text
from skerry.io.text.cells import grid_of
from skerry.io.text.decoding import decode
from skerry.model.georeference import as_crs, coefficients
from skerry.model.grid import Grid, check_shape, in_memory, is_dask
from skerry.model.values import is_text


def read(
    path: str | os.PathLike[str],
    band: int = 1,
    *,
    header: int | None = None,
    sep: str | None = None,
) -> Grid:
    """Read a whole map into memory from text, a spreadsheet, an image, NumPy or a raster.

    Args:
        path: A local file. Its kind is told from its contents.
        band: Which band of a raster, from 1.
        header: How many lines to skip. All the others are then rows: nothing is guessed.
        sep: The character between cells: `" "` for any spaces, `""` for none.

    Time and memory are in proportion to the cells, of which there may be 2**32. To plan a
    larger raster, give `connect` its path instead.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"read takes a path, not {path!r:.60}")
    return read_file(os.fspath(path), reading_for(band, header, sep))


def parse(text: str | bytes, *, header: int | None = None, sep: str | None = None) -> Grid:
    """Read a map from text, or from the bytes of a text file, in linear time.

    Cells may be separated, packed a character each, or in nested brackets. `header` and `sep`
    are as in `read`. Any input gives a `Grid` or an `InputError`.
    """
    if not isinstance(text, str | bytes):
        raise InputError(f"parse takes text, not {type(text).__name__}")
    return read_text(text if isinstance(text, str) else decode(text), reading_for(1, header, sep))


def reading_for(band: Any, header: Any, sep: Any) -> Reading:
    if sep is not None and (not isinstance(sep, str) or len(sep) > 1 or sep in ('"', "\n", "\r")):
        raise InputError(f"sep must be one character, or '' for packed rows, not {sep!r}")
    header = None if header is None else whole_number(header, "header", 0)
    return Reading(whole_number(band, "band", 1), header, sep)


def as_grid(source: Any, lazy: bool = False) -> Grid:
    """Return any source as a grid. With `lazy`, a large file or a Dask array is left unread."""
    if isinstance(source, str) and "\n" in source:
        raise InputError("a string is taken as a path; use skerry.parse for a map in text")
    if isinstance(source, str | os.PathLike):
        return read_file(os.fspath(source), Reading(stream=lazy))
    if hasattr(source, "adj") and hasattr(source, "nodes"):
        raise InputError("a graph is a source for Groups only; this needs a grid")
    if isinstance(source, Grid):
        grid = source
    elif hasattr(source, "dims") and hasattr(source, "coords"):
        grid = _from_xarray(source)
    elif isinstance(source, list | tuple) and source and all(isinstance(x, str) for x in source):
        grid = _from_row_strings(source)
    else:
        grid = Grid(_one_band(_as_array(source)))
    grid = _with_plain_values(grid)
    return grid if lazy else in_memory(grid)


def _from_row_strings(rows: Any) -> Grid:
    for index, row in enumerate(rows):
        if not row.strip():
            raise InputError(f"row {index} is blank")
    return parse("\n".join(row.rstrip("\r\n") for row in rows), header=0)


def _as_array(source: Any) -> Any:
    if is_dask(source) or isinstance(source, np.ndarray):
        return source
    if hasattr(source, "toarray"):
        return source.toarray()
    try:
        array = np.asarray(source)
    except ValueError as error:
        lengths = [len(row) if hasattr(row, "__len__") else 1 for row in source]
        odd = next((row for row, length in enumerate(lengths) if length != lengths[0]), None)
        cause = "the cells are not single values"
        if odd is not None:
            cause = f"row {odd} has {lengths[odd]} cells, but row 0 has {lengths[0]}"
        raise InputError(cause) from error
    # NumPy would spell a NaN among words as the word "nan".
    return np.asarray(source, object) if isinstance(source, list) and is_text(array) else array


def _one_band(values: Any) -> Any:
    values = values[0] if values.ndim == 3 and values.shape[0] == 1 else values
    check_shape(values.shape)
    return values


def _from_xarray(array: Any) -> Grid:
    array = _one_band(array)
    nodata = array.attrs.get("_FillValue", array.attrs.get("nodata"))
    has_crs = "spatial_ref" in array.coords or "grid_mapping" in {*array.attrs, *array.encoding}
    if not has_crs and not (
        set(array.dims) == {"x", "y"} <= set(array.coords) and find_spec("rioxarray")
    ):
        return Grid(array.data, nodata=nodata)
    require("rioxarray", "geo", "a georeferenced DataArray (with pip install rioxarray)")
    place = array.rio
    try:
        transform, swapped = place.transform(recalc=True), array.dims[0] == place.x_dim
    except Exception as error:  # rioxarray's own errors, and NumPy's for labels that are text.
        raise InputError(f"the DataArray's georeference cannot be read: {error}") from error
    for name in {place.x_dim, place.y_dim} & set(array.coords):
        steps = np.diff(array[name].values.astype(float))
        if len(steps) and np.ptp(steps) > 0.01 * abs(steps[0]):
            raise InputError(f"the DataArray's {name} coordinates are not evenly spaced")
    if swapped:
        a, b, c, d, e, f = coefficients(transform)
        transform = type(transform)(b, a, c, e, d, f)
    return Grid(array.data, transform, place.crs, place.nodata)


def _with_plain_values(grid: Grid) -> Grid:
    """Convert an array of Python objects, as a frame of mixed columns gives."""
    kind = grid.values.dtype.kind
    if kind in "biufUS":
        is_subclass = isinstance(grid.values, np.ndarray) and not hasattr(grid.values, "mask")
        return replace(grid, values=np.asarray(grid.values)) if is_subclass else grid
    if kind not in "OT":
        raise InputError(f"a map holds real numbers, truth values or text, not {grid.values.dtype}")
    plain = grid_of([list(map(_spelled, row)) for row in in_memory(grid).values.tolist()])
    if grid.nodata is not None and plain.nodata == "":
        return replace(grid, values=np.ma.masked_equal(plain.values, ""))
    return replace(
        grid, values=plain.values, nodata=plain.nodata if grid.nodata is None else grid.nodata
    )


def _spelled(cell: Any) -> str:
    if isinstance(cell, list | tuple | dict | np.ndarray):
        raise InputError(f"the cell {cell!r:.40} is not a single value")
    if isinstance(cell, str | bytes):
        return cell if isinstance(cell, str) else cell.decode("utf-8", "replace")
    return "" if str(cell) in ("None", "nan", "<NA>") else str(cell)


def aligned_raster(source: Any, grid: Grid, name: str, lazy: bool = False) -> Grid:
    """Return a second map, such as costs, once it is seen to lie on the first one's grid."""
    other = as_grid(source, lazy)
    name = f"{name} ({other.provenance.name})" if other.provenance.name else name
    if other.shape != grid.shape:
        raise InputError(
            "{} has shape {} x {}, but the map has {} x {}".format(name, *other.shape, *grid.shape)
        )
    if other.crs and grid.crs and as_crs(other.crs) != as_crs(grid.crs):
        raise InputError(f"{name} has the CRS {other.crs}, but the map has {grid.crs}; warp it")
    if other.transform is not None and grid.transform is not None:
        theirs, ours = (np.reshape(coefficients(g.transform), (2, 3)) for g in (other, grid))
        drift = np.abs(theirs - ours) * [*grid.shape[::-1], 1]
        tolerance = 0.01 * np.hypot(*ours[:, :2]).min()
        if drift.max() > tolerance:
            what, columns = "origin", [2, 2]
            if drift[:, :2].max() > tolerance:
                what, columns = "cell size", [0, 1]
            first, second = (tuple(matrix[[0, 1], columns].tolist()) for matrix in (theirs, ours))
            raise InputError(
                f"{name} is on another grid: its transform has the {what} {first}, "
                f"but the map's has {second}; resample it"
            )
    return other
