"""Writing patches and links as the two layers of a GeoPackage."""

import os
import shutil
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count, pairwise
from types import ModuleType
from typing import Any

import numpy as np

from skerry.errors import require, warn
from skerry.io.vector.database import is_indexed
from skerry.io.vector.features import Lines, Regions, split_at_edges
from skerry.model.georeference import CELL_CENTRES, as_crs
from skerry.model.values import is_text
from skerry.runtime.arrays import Array


def write_geopackage(
    path: str, patches: Regions, links: Lines | Regions | None, name: str = "patches"
) -> None:
    """Write a layer of patches and, if there are any, one of links.

    The links are lines, or the cells that join the patches.
    """
    shapely = require("shapely", "geo", "writing a GeoPackage")
    crs = as_crs(patches.crs).to_wkt() if patches.crs and patches.transform is not None else None
    layers = [(name, "MultiPolygon", outlines(patches), patches.table)]
    if isinstance(links, Regions):
        layers.append(("cells", "MultiPolygon", outlines(links), links.table))
    elif links is not None:
        layers.append(("links", "MultiLineString", _lines(shapely, links), links.table))
    with new_geopackage(path) as draft:
        for layer, kind, geometries, table in layers:
            columns = {field: _column(table[field]) for field in table.dtype.names}
            write_layer(draft, layer, kind, geometries, columns, crs)


@contextmanager
def new_geopackage(path: str) -> Iterator[str]:
    """Yield a path for GDAL to make a file at, which is then copied to `path`.

    pyogrio would take a `!`, a `;` or a network share in the user's path for a part of an address.
    """
    with tempfile.TemporaryDirectory(prefix="skerry-") as folder:
        draft = os.path.join(folder, "draft.gpkg")
        yield draft
        shutil.copyfile(draft, path)


def _distinct_names(names: Iterable[str]) -> list[str]:
    """Number the columns whose names differ only in case, which SQLite cannot tell apart."""
    taken = {"fid", "geom"}
    distinct = []
    for name in names:
        choices = chain([name], (f"{name}_{number}" for number in count(2)))
        free = next(choice for choice in choices if choice.lower() not in taken)
        if free != name:
            warn(f"a GeoPackage's columns ignore case, so {name!r:.40} was written as {free!r:.40}")
        taken.add(free.lower())
        distinct.append(free)
    return distinct


def write_layer(
    path: str,
    name: str,
    kind: str,
    shapes: Array,
    columns: dict[str, Array],
    crs: str | None,
    append: bool = False,
) -> None:
    pyogrio = require("pyogrio", "geo", "writing a GeoPackage")
    shapely = require("shapely", "geo", "writing a GeoPackage")
    names = _distinct_names(columns)
    shapes = shapes.copy()
    shapes[shapely.is_empty(shapes)] = None  # An empty shape has no place in the index either.
    try:
        with warnings.catch_warnings(action="ignore"):  # It warns of a map with no CRS.
            pyogrio.raw.write(
                path, shapely.to_wkb(shapes), list(columns.values()), names, layer=name,
                driver="GPKG", geometry_type=kind, crs=crs, append=append,
                dataset_options={"VERSION": "1.2"},
            )  # fmt: skip
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise OSError(f"GDAL could not write it ({error}); is the disk full?") from error
    if not is_indexed(path, name):  # GDAL builds the index last, and hides a failure.
        raise OSError("GDAL could not finish its index; is the disk full?")


def _column(values: Array) -> Array:
    if values.dtype.kind == "f":
        return np.where(np.isfinite(values), values, np.nan)  # NaN is written as NULL.
    return values.astype(object) if is_text(values) else np.ascontiguousarray(values)


def outlines(regions: Regions) -> Array:
    if regions.shapes is not None:
        return regions.shapes
    require("rasterio", "geo", "outlines")
    from skerry.geometry.overlay import trace_outlines

    place = CELL_CENTRES if regions.transform is None else regions.transform
    return trace_outlines(regions.labels, len(regions.table), place)


def _lines(shapely: ModuleType, lines: Lines) -> Array:
    points = np.stack([lines.x, lines.y], axis=1).astype(float)
    geometries = []
    for first, stop in pairwise(lines.offsets.tolist()):
        line = points[first:stop]
        geometries.append(
            shapely.multilinestrings(list(map(shapely.linestrings, _split_at_seam(line, lines))))
        )
    return np.array(geometries, object)


def _split_at_seam(line: Array, lines: Lines) -> list[Any]:
    """Return a line's pieces on each side of a wrapped map's seam.

    A line that leaves a wrapped map by one edge comes back by the other.
    """
    return split_at_edges(line.tolist(), *lines.seam) if lines.seam else [line]
