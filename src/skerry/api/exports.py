"""Writing plans and islands, each in the format that its file's extension names."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from skerry.api.pictures import write_picture
from skerry.bridges.census import extents
from skerry.errors import InputError, naming, require
from skerry.formats.atomic import check_target, replacing
from skerry.formats.geojson import write_lines
from skerry.formats.npy import write_npy
from skerry.formats.raster import write_geotiff
from skerry.formats.table import record_rows, write_table, write_text_map
from skerry.grid import Array, check_claim
from skerry.ruler import as_crs, coefficients, coordinates

if TYPE_CHECKING:
    from skerry.api.islands import Islands
    from skerry.api.plan import Plan

PICTURES = (".png", ".svg")
RASTERS = (".tif", ".tiff", ".npy")
ISLAND_FORMATS = (".csv", *PICTURES, *RASTERS)
PLAN_FORMATS = (".geojson", *ISLAND_FORMATS)
CARVED_FORMATS = (*RASTERS, ".txt", ".csv", ".png", ".bmp", ".gif", ".pbm")


def check_output(path: str, suffixes: tuple[str, ...], overwrite: bool) -> str:
    suffix = check_target(path, suffixes, overwrite)
    if suffix in (".tif", ".tiff"):
        require("rasterio", "geo", "writing a GeoTIFF")
    return suffix


def check_outputs(targets: list[tuple[str, tuple[str, ...]]], overwrite: bool) -> None:
    """Check each path against its formats, before the work whose result they are to hold."""
    seen = set()
    for path, suffixes in targets:
        check_output(path, suffixes, overwrite)
        if os.path.realpath(path) in seen:
            raise InputError(f"{path}: it is named for two outputs")
        seen.add(os.path.realpath(path))


def write_raster(
    path: str, shape: tuple[int, int], dtype: str, blocks: Iterable[Array], transform: Any, crs: Any
) -> None:
    if path.endswith(".npy"):
        write_npy(path, shape, dtype, blocks)
    else:
        write_geotiff(path, shape, "uint8" if dtype == "bool" else dtype, blocks, transform, crs)


def save_islands(islands: "Islands", path: str, overwrite: bool) -> None:
    suffix, archipelago = check_output(path, ISLAND_FORMATS, overwrite), islands._archipelago
    with replacing(path) as draft:
        if suffix in PICTURES:
            write_picture(draft, suffix[1:], islands, None)
        elif suffix in RASTERS:
            shape, blocks = archipelago.ruler.shape, archipelago.label_blocks()
            write_raster(draft, shape, "int32", blocks, islands._transform, islands._crs)
        else:
            columns = _island_columns(islands)
            write_table(
                draft, list(columns), record_rows(np.rec.fromarrays(list(columns.values())))
            )


def _island_columns(islands: "Islands") -> dict[str, Array]:
    found, transform = extents(islands._archipelago), islands._transform
    numbers = np.arange(1, islands.count + 1)
    columns = {"id": numbers, "cell_count": islands.cell_counts, "area": islands.areas}
    columns |= found._asdict()
    if transform is not None:
        rows = np.array([found.min_row - 0.5, found.max_row + 0.5])
        cols = np.array([found.min_col - 0.5, found.max_col + 0.5])
        x, y = coordinates(transform, rows[[0, 0, 1, 1]], cols[[0, 1, 0, 1]])
        west, east, crosses = x.min(axis=0), x.max(axis=0), found.min_col > found.max_col
        west, east = np.where(crosses, [east, west], [west, east])
        columns |= {"min_x": west, "min_y": y.min(axis=0), "max_x": east, "max_y": y.max(axis=0)}
        x, y = coordinates(transform, found.centroid_row, found.centroid_col)
        columns |= {"centroid_x": x, "centroid_y": y}
    return columns


def save_plan(plan: "Plan", path: str, overwrite: bool) -> None:
    suffix = check_output(path, PLAN_FORMATS, overwrite)
    if suffix in RASTERS:
        save_islands(plan.islands, path, overwrite)
        return
    with replacing(path) as draft, naming(path):
        if suffix in PICTURES:
            write_picture(draft, suffix[1:], plan.islands, plan)
        elif suffix == ".csv":
            write_table(draft, plan.bridges.dtype.names, record_rows(plan.bridges))
        else:
            _write_geojson(plan, draft)


def _write_geojson(plan: "Plan", path: str) -> None:
    links, transform = plan._forest.links, plan.islands._transform
    crs = None if transform is None else plan.islands._crs
    in_degrees = crs and as_crs(crs).is_geographic
    half_turn = 180 / np.abs(coefficients(transform)[:2]).max() if in_degrees else np.inf
    lines = plan._route.corners(half_turn).reversed(links.a > links.b)
    rows, cols = np.divmod(lines.cells, plan._ruler.shape[1])
    x, y = (cols, rows) if transform is None else coordinates(transform, rows, cols)
    write_lines(path, x, y, lines.offsets, plan._bridge_dicts(), crs)


def save_carved(plan: "Plan", path: str, width: int, overwrite: bool) -> None:
    suffix, islands = check_output(path, CARVED_FORMATS, overwrite), plan.islands
    shape, blocks = plan._ruler.shape, plan._carved_blocks(width)
    with replacing(path) as draft:
        if suffix in RASTERS:
            write_raster(draft, shape, "bool", blocks, islands._transform, islands._crs)
        elif suffix in (".txt", ".csv"):
            write_text_map(draft, blocks, "," if suffix == ".csv" else " ")
        else:
            from skerry.formats.image import MAX_PIXELS, write_mask_image

            with naming(path):
                check_claim(shape, MAX_PIXELS)
            write_mask_image(draft, np.concatenate(list(blocks)))


def conefor_paths(prefix: str) -> tuple[str, str]:
    return f"{prefix}_nodes.txt", f"{prefix}_distances.txt"


def save_conefor(plan: "Plan", prefix: str, max_length: float | None) -> None:
    """Write Conefor's node and distance files: both, or neither."""
    links = plan.links(max_length)[["island_a", "island_b", "length"]]
    node_path, distance_path = conefor_paths(prefix)
    with replacing(node_path) as nodes, replacing(distance_path) as distances:
        write_table(nodes, None, enumerate(plan.islands.areas.tolist(), 1), "\t")
        write_table(distances, None, record_rows(links), "\t")
