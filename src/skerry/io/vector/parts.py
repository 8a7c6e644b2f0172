"""Writing groups or partitions to a GeoPackage, with each part as one shape."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from skerry.errors import require
from skerry.io.vector.features import Regions
from skerry.io.vector.geopackage import new_geopackage, outlines, write_layer
from skerry.model.georeference import as_crs
from skerry.model.grid import Grid
from skerry.model.polygons import Polygons
from skerry.runtime.arrays import Array

_ROWS_A_BATCH = 5000


def _shapes(source: Grid | Polygons, labels: Array) -> list[Any]:
    shapely = require("shapely", "geo", "writing a GeoPackage")
    parts = np.arange(labels.max()) + 1
    if isinstance(source, Grid):
        return list(outlines(Regions(labels, source.transform, source.crs, parts)))
    joined = (shapely.union_all(source.geometries[labels[0] == part]) for part in parts)
    return [shapely.multipolygons(shapely.get_parts(shape)) for shape in joined]


def _column(values: Sequence[Any]) -> Array:
    is_whole = all(isinstance(value, int) and abs(value) < 2**63 for value in values)
    return np.array(values, np.int64 if is_whole else float)


@contextmanager
def parts_writer(
    path: str, source: Grid | Polygons, noun: str
) -> Iterator[Callable[[int, Array, Mapping[Any, Sequence[Any]]], None]]:
    """Yield a function that adds a choice: its number, its cells' parts, and its parts' sums."""
    is_placed = source.crs and (isinstance(source, Polygons) or source.transform is not None)
    crs = as_crs(source.crs).to_wkt() if is_placed else None
    shapes: list[Any] = []
    table: dict[str, list[Any]] = {noun: [], "part": [], "cells": []}

    def flush() -> None:
        columns = {name: _column(values) for name, values in table.items()}
        geometries = np.array(shapes, object)
        append = os.path.exists(draft)
        write_layer(draft, "parts", "MultiPolygon", geometries, columns, crs, append)
        for values in (shapes, *table.values()):
            values.clear()

    def add(number: int, labels: Array, amounts: Mapping[Any, Sequence[Any]]) -> None:
        if len(shapes) >= _ROWS_A_BATCH:
            flush()
        sizes = np.bincount(labels.ravel())[1:].tolist()
        shapes.extend(_shapes(source, labels))
        table[noun] += [number] * len(sizes)
        table["part"] += range(1, len(sizes) + 1)
        table["cells"] += sizes
        for name, sums in amounts.items():
            table.setdefault(f"sum_{name}", []).extend(sums)

    with new_geopackage(path) as draft:
        yield add
        flush()
