"""Turning whatever a caller has into a `Grid`."""

from dataclasses import replace
from typing import Any

import numpy as np

from skerry.errors import InputError, NotAGridError
from skerry.model.grid import Grid, Origin, check_shape, in_memory, is_dask, with_provenance
from skerry.model.polygons import Polygons
from skerry.model.reading import Reading
from skerry.model.values import is_text
from skerry.model.views import apply_scale
from skerry.options import Option
from skerry.sources.file import as_file, contents_of, is_file, set_crs


def is_graph(source: object) -> bool:
    """Return whether a source is a graph of NetworkX or GerryChain."""
    is_networkx = hasattr(source, "adj") and hasattr(source, "nodes")
    return is_networkx or hasattr(source, "to_networkx_graph")


def is_geodataframe(source: object) -> bool:
    return all(hasattr(type(source), name) for name in ("geometry", "crs", "geom_type"))


def open_source(source: object, reading: Reading) -> Any:
    """Read a file, row strings, or a GeoDataFrame if the job takes one. Leave any other source."""
    if reading.takes_polygons and is_geodataframe(source):
        from skerry.io.vector.polygons import from_geodataframe

        return from_geodataframe(source, reading.other_shapes)
    if reading.takes_polygons and hasattr(source, "geom_type"):  # One shape, with no CRS.
        from skerry.io.vector.polygons import checked

        return checked(Polygons(np.array([source], object), {}, None), reading.other_shapes)
    if isinstance(source, str) and "\n" in source:
        raise InputError("a string is taken as a path; use skerry.parse for a map in text")
    if isinstance(source, list | tuple) and source and all(isinstance(x, str) for x in source):
        return _from_row_strings(source, reading)
    return contents_of(as_file(source), reading) if is_file(source) else source


def with_crs(source: Any, crs: object, unscale: bool = True) -> Any:
    """Return an open source with the CRS that the caller says it has, if any."""
    if crs is None:
        return source
    if is_graph(source):
        raise InputError(f"{Option('crs')} is for a raster or polygons, and this is a graph")
    return set_crs(source if isinstance(source, Polygons) else as_grid(source, True, unscale), crs)


def as_grid(source: object, lazy: bool = False, unscale: bool = True) -> Grid:
    """Return any source as a grid. With `lazy`, a large file or a Dask array is left unread."""
    source = open_source(source, Reading(stream=lazy, even_spaces="separators"))
    if isinstance(source, Grid):
        grid = source
    elif hasattr(source, "dims") and hasattr(source, "coords"):
        from skerry.io.raster.xarray import from_xarray

        grid = from_xarray(source)
    elif is_geodataframe(source):
        raise InputError("polygons can be the map itself, but this needs a grid")
    elif is_graph(source):
        raise NotAGridError(
            "a graph is a source for Groups, Partitions and steiner_tree only; this needs a grid"
        )
    else:
        grid = Grid(_one_band(_as_array(source)))
    grid = _with_plain_values(apply_scale(grid, unscale))
    return grid if lazy else in_memory(grid)


def _from_row_strings(rows: Any, needs: Reading) -> Grid:
    from skerry.io.text.drawing import is_drawing
    from skerry.io.text.parse import parse_text

    rows = [row.rstrip("\r\n") for row in rows]
    reading = Reading(header=0, encoding="utf-8", even_spaces=needs.even_spaces)
    if blank := [index for index, row in enumerate(rows) if not row.strip()]:
        if len(set("".join(rows)) - {" "}) != 1 and not is_drawing(rows):
            raise InputError(f"row {blank[0]} is blank")
        width = max(map(len, rows))
        rows = [row.ljust(width) for row in rows]
        reading = reading._replace(sep="")
    text = "".join(row + "\n" for row in rows)
    origin = Origin("", reading, text.encode(errors="replace"))
    return with_provenance(parse_text(text, reading), origin=origin, runs=())


def _as_array(source: Any) -> object:
    if is_dask(source) or isinstance(source, np.ndarray):
        return source
    if hasattr(source, "toarray"):
        return source.toarray()
    try:
        # Both ways keep a mask: that of a netCDF4 variable, or those of a list's rows.
        has_masks = isinstance(source, list | tuple) and any(hasattr(x, "mask") for x in source)
        array = np.ma.array(source) if has_masks else np.asanyarray(source)
    except ValueError as error:
        lengths = [len(row) if hasattr(row, "__len__") else 1 for row in source]
        odd = next((row for row, length in enumerate(lengths) if length != lengths[0]), None)
        cause = "the cells are not single values"
        if odd is not None:
            cause = f"row {odd} has {lengths[odd]} cells, but row 0 has {lengths[0]}"
        raise InputError(cause) from error
    # NumPy would spell a NaN among words as the word "nan".
    return np.asarray(source, object) if isinstance(source, list) and is_text(array) else array


def _one_band(values: Any) -> object:
    if values.ndim == 3 and values.shape[0] == 1:
        values = values[0]
    check_shape(values.shape)
    return values


def _with_plain_values(grid: Grid) -> Grid:
    """Convert an array of Python objects, as a frame of mixed columns gives."""
    kind = grid.values.dtype.kind
    if kind in "biufUS":
        is_subclass = isinstance(grid.values, np.ndarray) and not hasattr(grid.values, "mask")
        return replace(grid, values=np.asarray(grid.values)) if is_subclass else grid
    if kind not in "OT":
        raise InputError(f"a map holds real numbers, truth values or text, not {grid.values.dtype}")
    from skerry.io.text.cells import grid_of

    plain = grid_of([list(map(_spell, row)) for row in in_memory(grid).values.tolist()])
    if grid.nodata is not None and plain.nodata == "":
        return replace(grid, values=np.ma.masked_equal(plain.values, ""))
    return replace(
        grid, values=plain.values, nodata=plain.nodata if grid.nodata is None else grid.nodata
    )


def _spell(cell: object) -> str:
    if isinstance(cell, list | tuple | dict | np.ndarray):
        raise InputError(f"the cell {cell!r:.40} is not a single value")
    if isinstance(cell, str | bytes):
        return cell if isinstance(cell, str) else cell.decode("utf-8", "replace")
    return "" if str(cell) in ("None", "nan", "<NA>") else str(cell)


def align_raster(
    source: object, grid: Grid, name: str, unscale: bool = True, resample: str | None = None
) -> Grid:
    """Return a second map, such as costs, on the first one's cells. A large one is left unread."""
    from skerry.model.alignment import align_with

    other = as_grid(source, lazy=True, unscale=unscale)
    if other.provenance.name:
        name = f"{name} ({other.provenance.name})"
    return align_with(other, grid, name, resample)
