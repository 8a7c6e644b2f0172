"""Lines as GeoJSON (RFC 7946): in longitude and latitude, and split at the date line."""

import json
import math
from itertools import pairwise
from typing import Any

import numpy as np

from skerry.errors import InputError, require
from skerry.io.records import record_dicts
from skerry.io.vector.features import Lines
from skerry.model.georeference import as_crs
from skerry.runtime.arrays import Array

Point = list[float]


def to_degrees(crs: Any, x: Array, y: Array) -> tuple[Array, Array]:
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


def _split_at_date_line(points: list[Point]) -> list[list[Point]]:
    parts = [[points[0]]]
    for (x, y), (next_x, next_y) in pairwise(points):
        if abs(next_x - x) > 180:
            edge = math.copysign(180, x)
            span = next_x + 2 * edge - x
            crossing = y + (next_y - y) * (edge - x) / span if span else y
            parts[-1].append([edge, crossing])
            parts.append([[-edge, crossing]])
        parts[-1].append([next_x, next_y])
    return parts


def write_geojson(path: str, lines: Lines) -> None:
    x, y, offsets, table, crs = lines
    points = np.stack(to_degrees(crs, x, y) if crs else (x, y), axis=1)
    with open(path, "w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        for index, ((first, stop), named) in enumerate(
            zip(pairwise(offsets), record_dicts(table), strict=True)
        ):
            line = points[first:stop].tolist()
            parts = _split_at_date_line(line) if crs else [line]
            geometry = {"type": "LineString", "coordinates": line}
            if len(parts) > 1:
                geometry = {"type": "MultiLineString", "coordinates": parts}
            feature = {"type": "Feature", "properties": named, "geometry": geometry}
            file.write(("," if index else "") + "\n" + json.dumps(feature))
        file.write("\n]}\n")
