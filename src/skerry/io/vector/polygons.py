"""Reading polygons: from a GeoPackage, a shapefile or GeoJSON, or from a GeoDataFrame."""

import os
import re
import warnings
from typing import Any

import numpy as np

from skerry.errors import InputError, require
from skerry.io.layers import layer_index, listed_names
from skerry.model.polygons import Polygons
from skerry.runtime.arrays import Array

_POLYGON_TYPES = ("Polygon", "MultiPolygon")


def read_polygons(source: str | bytes, layer: str | int | None) -> Polygons:
    """`source` is a local file's path, or GeoJSON."""
    pyogrio = require("pyogrio", "geo", "reading polygons")
    shapely = require("shapely", "geo", "reading polygons")
    source = source if isinstance(source, bytes) else os.path.abspath(source)
    try:
        name = _layer_name(pyogrio.list_layers(source).tolist(), layer)
        with warnings.catch_warnings(action="ignore"):  # GDAL's own, as of an unclosed ring.
            meta, _, shapes, columns = pyogrio.raw.read(source, layer=name, force_2d=True)
        geometries = shapely.from_wkb(shapes, on_invalid="ignore")
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise InputError(f"its shapes cannot be read: {error}") from error
    return checked(
        Polygons(geometries, dict(zip(meta["fields"], columns, strict=True)), meta["crs"])
    )


def _layer_name(layers: list[list[Any]], wanted: str | int | None) -> str:
    names = [str(name) for name, kind in layers if kind]
    if wanted is not None:
        return names[layer_index(names, wanted, "layer")]
    likely = [name for name, kind in layers if kind and not re.search("Point|Line", kind)] or names
    if len(likely) != 1:
        found = f"the layers {listed_names(likely)}; layer= (--layer) picks one"
        raise InputError(f"it has {found if likely else 'no layer of shapes, and no raster'}")
    return str(likely[0])


def from_geodataframe(frame: Any) -> Polygons:
    names = [name for name in getattr(frame, "columns", ()) if name != frame.geometry.name]
    crs = frame.crs.to_wkt() if frame.crs else None
    fields = {name: frame[name].to_numpy() for name in names}
    return checked(Polygons(np.asarray(frame.geometry, object), fields, crs))


def checked(polygons: Polygons) -> Polygons:
    shapely = require("shapely", "geo", "reading polygons")
    if not len(polygons.geometries):
        raise InputError("it has no features")
    for number, shape in enumerate(polygons.geometries, 1):
        if shape is None or shape.is_empty:
            raise InputError(f"feature {number} has an empty or unreadable geometry; remove it")
        if shape.geom_type not in _POLYGON_TYPES:
            raise InputError(f"feature {number} is a {shape.geom_type}, not a polygon")
    for index in np.flatnonzero(~shapely.is_valid(polygons.geometries))[:1]:
        reason = shapely.is_valid_reason(polygons.geometries[index])
        raise InputError(
            f"feature {index + 1} has an invalid geometry ({reason}); repair it in a GIS"
        )
    return polygons


def touching_pairs(geometries: Array, at_points: bool) -> tuple[Array, Array]:
    """Return each pair that shares a side or overlaps. With `at_points`, one point is enough."""
    shapely = require("shapely", "geo", "polygons")
    first, second = shapely.STRtree(geometries).query(geometries, "intersects")
    first, second = first[first < second], second[first < second]
    if at_points:
        return first, second
    is_side = shapely.length(shapely.intersection(geometries[first], geometries[second])) > 0
    return first[is_side], second[is_side]
