"""A map from xarray: its values, its named axes, and the georeference that its coordinates give."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from skerry.errors import InputError, require, warn
from skerry.io.layers import listed_names
from skerry.model.georeference import DEGREES_EAST, DEGREES_NORTH, as_crs
from skerry.model.grid import Axis, Grid, Provenance, check_shape

if TYPE_CHECKING:
    from affine import Affine
    from rasterio.crs import CRS
    from xarray import DataArray, Dataset

_NODATA_ATTRIBUTES = ("_FillValue", "missing_value", "fill_value", "nodata")
_CRS_ATTRIBUTES = {"crs_wkt", "spatial_ref", "grid_mapping_name"}
_X_NAMES = ("x", "lon", "longitude")
_Y_NAMES = ("y", "lat", "latitude")


def from_xarray(source: "DataArray | Dataset") -> Grid:
    is_dataset = hasattr(source, "data_vars")
    array = _only_variable(cast("Dataset", source)) if is_dataset else cast("DataArray", source)
    for name in array.dims:
        if array.ndim > 2 and array.sizes[name] == 1:
            array = array.isel({name: 0})
    check_shape(array.shape)
    crs = _crs(array)
    names = _axis_names(array)
    if names and _is_in_degrees(array, names):
        crs = crs or "EPSG:4326"
    if crs and names and array.dims[0] == names[0] and as_crs(crs).is_geographic:
        warn("the array runs by longitude, then latitude, so it was transposed: rows are latitudes")
        array = array.T
    is_placed = crs or _grid_mapping(array) is not None
    is_placed = is_placed or (
        set(array.dims) == {"x", "y"} <= set(array.coords) and find_spec("rioxarray")
    )
    if not is_placed and names and set(names) <= set(array.coords) and str(names[0]).lower() != "x":
        warn(
            f"{names[0]} and {names[1]} are not marked degrees_east and degrees_north, "
            "so lengths are in cells"
        )
    axes = tuple(
        Axis(name, array[name].values if name in array.coords else None) for name in array.dims
    )
    scaling = float(array.attrs.get("scale_factor", 1)), float(array.attrs.get("add_offset", 0))
    return Grid(
        array.data,
        _transform(array, names) if is_placed else None,
        crs and as_crs(crs),
        _nodata(array),
        provenance=Provenance(scaling=scaling if array.dtype != bool else (1, 0), axes=axes),
    )


def _only_variable(dataset: "Dataset") -> "DataArray":
    mappings = [name for name, each in dataset.data_vars.items() if _is_grid_mapping(each)]
    dataset = dataset.set_coords(mappings)
    bounds = {each.attrs.get("bounds") for each in dataset.coords.values()}
    maps = [
        name for name, each in dataset.data_vars.items() if each.ndim > 1 and name not in bounds
    ]
    if len(maps) != 1:
        found = f"the variables {listed_names(list(map(str, maps)))}" if maps else "no 2-D variable"
        raise InputError(f"the Dataset has {found}; pass one, as dataset['name']")
    return dataset[maps[0]]


def _nodata(array: "DataArray") -> Any:
    if array.dtype == bool:  # A comparison keeps the attributes of the values that it compared.
        return None
    markers = (np.ravel(array.attrs[name]) for name in _NODATA_ATTRIBUTES if name in array.attrs)
    return next((marker[0] for marker in markers if marker.size), None)


def _is_grid_mapping(variable: "DataArray") -> bool:
    return not variable.ndim and not {*_CRS_ATTRIBUTES, "GeoTransform"}.isdisjoint(variable.attrs)


def _grid_mapping(array: "DataArray") -> Any:
    return next(filter(_is_grid_mapping, array.coords.values()), None)


def _crs(array: "DataArray") -> "CRS | None":
    mapping = _grid_mapping(array)
    if mapping is None or _CRS_ATTRIBUTES.isdisjoint(mapping.attrs):
        return None
    if text := mapping.attrs.get("crs_wkt") or mapping.attrs.get("spatial_ref"):
        return text
    pyproj = require("pyproj", "geo", "a CF grid mapping (with pip install pyproj)")
    try:
        return pyproj.CRS.from_cf(mapping.attrs).to_wkt()
    except (pyproj.exceptions.CRSError, KeyError) as error:
        raise InputError(f"the DataArray's grid mapping cannot be read: {error}") from error


def _axis_names(array: "DataArray") -> tuple[Any, Any] | None:
    """Return the dimensions that are x and y, by their CF attributes or their names."""

    def find(names: tuple[str, ...], units: set[str], axis: str) -> object:
        for name in array.dims:
            attributes = array[name].attrs
            standard = (names[-1], f"projection_{names[0]}_coordinate")
            is_marked = attributes.get("units") in units or attributes.get("axis") == axis
            if (
                is_marked
                or attributes.get("standard_name") in standard
                or str(name).lower() in names
            ):
                return name
        return None

    x = find(_X_NAMES, DEGREES_EAST, "X")
    y = find(_Y_NAMES, DEGREES_NORTH, "Y")
    return None if x is None or y is None or x == y else (x, y)


def _is_in_degrees(array: "DataArray", names: tuple[Any, Any]) -> bool:
    x, y = (array[name].attrs for name in names)
    by_name = (x.get("standard_name"), y.get("standard_name")) == ("longitude", "latitude")
    return by_name or (x.get("units") in DEGREES_EAST and y.get("units") in DEGREES_NORTH)


def _transform(array: "DataArray", names: tuple[Any, Any] | None) -> "Affine | None":
    """Return a DataArray's affine transform, or `None`.

    Coordinates follow every slice of an array, so they come before the stored transform.
    """
    affine = require("affine", "geo", "a georeferenced DataArray").Affine
    stored = None
    mapping = _grid_mapping(array)
    if mapping is not None and "GeoTransform" in mapping.attrs:
        stored = affine.from_gdal(*map(float, mapping.attrs["GeoTransform"].split()))
    if {"xc", "yc"} <= set(array.coords) and min(array.shape) > 1:  # A rotated raster has these.
        a, b, c = _plane(array["xc"].transpose(*array.dims))
        d, e, f = _plane(array["yc"].transpose(*array.dims))
        return affine(a, b, c, d, e, f)
    x, y = names or array.dims[::-1]
    if x in array.coords and y in array.coords:
        a, c = _line(array[x], stored and stored.a)
        e, f = _line(array[y], stored and stored.e)
        b = d = 0.0
    elif stored is not None:
        warn(
            "the DataArray has no coordinates, so its stored transform was used; "
            "that is wrong if the array was sliced"
        )
        a, b, c, d, e, f = stored[:6]
    else:
        raise InputError("the DataArray has a CRS, but no coordinates; give it x and y")
    return affine(b, a, c, e, d, f) if array.dims[0] == x else affine(a, b, c, d, e, f)


def _plane(coordinate: "DataArray") -> tuple[float, float, float]:
    """Return the step along a row, the step down a column, and the value at the outer corner."""
    across, _ = _line(coordinate[0], None)
    down, edge = _line(coordinate[:, 0], None)
    return across, down, edge - across / 2


def _line(coordinate: "DataArray", stored_step: float | None) -> tuple[float, float]:
    """Return the step between some evenly spaced cell centres, and the first cell's outer edge."""
    values = coordinate.values
    if values.dtype.kind not in "iuf":
        raise InputError(f"the DataArray's {coordinate.name} coordinates are not numbers")
    # The shortest decimal of a float32 is what was meant: 0.05, not 0.0500000007.
    first = float(str(values[0]))
    last = float(str(values[-1]))
    count = len(values)
    if count == 1 and not stored_step:
        raise InputError(f"the DataArray has one {coordinate.name}, which gives no cell size")
    rounding = 2 * float(np.spacing(np.abs(values).max())) if values.dtype.kind == "f" else 0
    step = (last - first) / max(count - 1, 1)
    if stored_step and abs(stored_step * (count - 1) - (last - first)) <= 4 * rounding:
        step = stored_step
    if coordinate.attrs.get("units") in DEGREES_EAST and count > 2:
        values = np.unwrap(values.astype(float), period=360)  # It may cross the date line.
        step += round((values[-1] - last) / 360) * 360 / (count - 1)
    if np.abs(values - (first + step * np.arange(count))).max() > 0.01 * abs(step) + rounding:
        raise InputError(f"the DataArray's {coordinate.name} coordinates are not evenly spaced")
    return step, first - step / 2
