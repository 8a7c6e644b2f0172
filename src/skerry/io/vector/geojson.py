"""Lines as GeoJSON (RFC 7946): in longitude and latitude, and split at the date line."""

import json
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from skerry.errors import InputError, require
from skerry.io.records import record_dicts
from skerry.io.vector.features import Lines, split_at_edges
from skerry.model.georeference import as_crs
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from rasterio.crs import CRS


def to_degrees(crs: "CRS | str | None", x: Array, y: Array) -> tuple[Array, Array]:
    """Return WGS 84 longitudes, from -180 to 180, and latitudes."""
    if len(x) and as_crs(crs) != as_crs("EPSG:4326"):
        warp = require("rasterio.warp", "geo", "writing GeoJSON")
        try:
            x, y = map(np.array, warp.transform(as_crs(crs), "EPSG:4326", x, y))
        except Exception as error:  # PROJ's errors have no public class.
            raise InputError(f"its CRS has no longitude and latitude ({error}); use CSV") from error
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise InputError("a bridge lies outside the CRS's valid area; use CSV")
    return np.where(np.abs(x) > 180, (x + 180) % 360 - 180, x), y


def _in_degrees(lines: Lines) -> tuple[Array, Array]:
    """Return the points and offsets, with a middle added to segments of over 180 degrees.

    Readers take the short way round between two points, and such a segment goes the long way.
    """
    points = np.stack(to_degrees(lines.crs, lines.x, lines.y), axis=1)
    ends = np.flatnonzero(np.abs(np.diff(points[:, 0])) > 180) + 1
    ends = ends[~np.isin(ends, lines.offsets) & lines.is_planar]
    x, y = ((axis[ends - 1] + axis[ends]) / 2 for axis in lines[:2])
    middles = np.stack(to_degrees(lines.crs, x, y), axis=1)
    is_between = (middles[:, 0] - points[ends - 1, 0]) * (middles[:, 0] - points[ends, 0]) < 0
    ends = ends[is_between]
    middles = middles[is_between]
    return np.insert(points, ends, middles, 0), lines.offsets + np.searchsorted(ends, lines.offsets)


def write_geojson(path: str, lines: Lines) -> None:
    table = lines.table
    crs = lines.crs
    points, offsets = _in_degrees(lines) if crs else (np.stack(lines[:2], axis=1), lines.offsets)
    with open(path, "w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        for index, ((first, stop), named) in enumerate(
            zip(pairwise(offsets), record_dicts(table), strict=True)
        ):
            line = points[first:stop].tolist()
            parts = split_at_edges(line, -180.0, 180.0) if crs else [line]
            geometry = {"type": "LineString", "coordinates": line}
            if len(parts) > 1:
                geometry = {"type": "MultiLineString", "coordinates": parts}
            feature = {"type": "Feature", "properties": named, "geometry": geometry}
            file.write(("," if index else "") + "\n" + json.dumps(feature))
        file.write("\n]}\n")
