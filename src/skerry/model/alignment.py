"""Pairing a second map, such as costs, with the first, cell for cell."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from skerry.errors import InputError, naming, require, warn
from skerry.formatting import counted
from skerry.model.georeference import (
    as_crs,
    cell_positions,
    coefficients,
    coordinates,
    full_turn,
    project_points,
    same_crs,
)
from skerry.model.grid import Grid, in_memory, is_dask
from skerry.model.metric import grid_bounds, grid_crs_doubt
from skerry.model.values import doubles_in
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.runtime.threads import spans

_TOLERANCE = 0.01  # Of a cell.
_CELLS_AT_A_TIME = 1 << 24
_ANY_PLANE = "EPSG:3857"  # GDAL needs a CRS even to resample within one.
_REMEDY = f"{Option('resample')} takes 'nearest', 'mean' or 'max' for a route's costs"


class OtherGridError(InputError):
    """A raster has a place, but its cells are not those of the map."""


def align_with(other: Grid, grid: Grid, name: str, resample: str | None = None) -> Grid:
    """Return `other` on the first map's cells, or say why it does not fit."""
    are_placed = other.transform is not None and grid.transform is not None
    if resample and not are_placed:
        raise InputError(f"resample needs a georeference on both {name} and the map")
    if are_placed and other.crs and grid_crs_doubt(other):
        other = replace(other, crs=grid.crs)  # It has the fault that the map was mended of.
    if resample:
        return _resample(other, grid, name, resample)
    if other.crs and grid.crs and not same_crs(other.crs, grid.crs):
        raise OtherGridError(
            f"{name} has the CRS {other.crs}, but the map has {grid.crs}; {_REMEDY}"
        )
    if are_placed:
        other = _crop_to(_orient_like(other, grid), grid, name)
    elif other.provenance.axes and grid.provenance.axes:
        other = _by_coordinates(other, grid, name)
    _check_shape(other, grid, name)
    return other


def _matrix(grid: Grid) -> Array:
    return np.reshape(coefficients(grid.transform), (2, 3))


def _rearrange(grid: Grid, change: Callable[[Any], Any], **others: Any) -> Grid:
    values = grid.values if is_dask(grid.values) else in_memory(grid).values
    return replace(grid, values=change(values), **others)


def _orient_like(other: Grid, grid: Grid) -> Grid:
    """Transpose and flip a raster until its rows and columns run the same way as the map's."""
    theirs = _matrix(other)
    ours = _matrix(grid)
    agreement = np.abs(theirs[:, :2].T @ ours[:, :2])
    if agreement[0, 1] * agreement[1, 0] > agreement[0, 0] * agreement[1, 1]:
        theirs = theirs[:, [1, 0, 2]]
        other = _rearrange(other, np.transpose, transform=tuple(theirs.ravel()))
    for column, axis in ((0, 1), (1, 0)):
        if theirs[:, column] @ ours[:, column] < 0:
            theirs[:, 2] += theirs[:, column] * other.shape[axis]
            theirs[:, column] *= -1
            other = _rearrange(other, partial(np.flip, axis=axis), transform=tuple(theirs.ravel()))
    return other


def _check_shape(other: Grid, grid: Grid, name: str) -> None:
    if other.shape != grid.shape:
        raise InputError(
            "{} has shape {} x {}, but the map has {} x {}".format(name, *other.shape, *grid.shape)
        )


def _crop_to(other: Grid, grid: Grid, name: str) -> Grid:
    """Cut the map's window from a raster that has the same cells, and covers it."""
    theirs = _matrix(other)
    ours = _matrix(grid)
    tolerance = _TOLERANCE * np.hypot(*ours[:, :2]).min()
    what = "cell size"
    columns = [0, 1]
    if (np.abs(theirs - ours)[:, :2] * grid.shape[::-1]).max() <= tolerance:
        what = "origin"
        columns = [2, 2]
        shift = np.linalg.lstsq(ours[:, :2], ours[:, 2] - theirs[:, 2])[0]
        left, top = np.rint(shift).astype(int).tolist()
        bottom, right = top + grid.shape[0], left + grid.shape[1]
        if np.abs(shift - (left, top)).max() <= _TOLERANCE:
            if min(top, left) < 0 or bottom > other.shape[0] or right > other.shape[1]:
                raise OtherGridError(
                    "{} has shape {} x {} and does not cover the map, which has {} x {}; {}".format(
                        name, *other.shape, *grid.shape, _REMEDY
                    )
                )
            return (
                other if other.shape == grid.shape else window_of(other, top, bottom, left, right)
            )
    first = tuple(theirs[[0, 1], columns].tolist())
    second = tuple(ours[[0, 1], columns].tolist())
    raise OtherGridError(
        f"{name} is on another grid: its transform has the {what} {first}, "
        f"but the map's has {second}; {_REMEDY}"
    )


def window_of(grid: Grid, top: int, bottom: int, left: int, right: int) -> Grid:
    """Read a part of a raster, a few rows at a time, since all of it may not fit in memory."""
    if isinstance(grid.values, np.ndarray) or is_dask(grid.values):
        values = grid.values[top:bottom, left:right]
    else:
        parts = spans(bottom - top, max(1, _CELLS_AT_A_TIME // grid.shape[1]))
        values = np.ma.concatenate(  # type: ignore[no-untyped-call]
            [grid.values[top + a : top + b][:, left:right].copy() for a, b in parts]
        )
    matrix = _matrix(grid)
    matrix[:, 2] += matrix[:, :2] @ (left, top)
    return replace(grid, values=values, transform=tuple(matrix.ravel()))


def positions_on(other: Grid, grid: Grid, rows: Array, cols: Array, name: str) -> Array:
    """Return positions on a map, from its first corner, as rows of (col, row) on another."""
    points = np.stack(coordinates(grid.transform, rows - 0.5, cols - 0.5), axis=1)
    if other.crs and grid.crs and not same_crs(other.crs, grid.crs):
        with naming(name):
            points = project_points(points, grid.crs, other.crs)
    if turn := full_turn(other.crs):
        west, _, east, _ = grid_bounds(other)
        points[:, 0] += turn * np.rint(((west + east) / 2 - points[:, 0]) / turn)
    return cell_positions(other.transform, points)


def _resample(other: Grid, grid: Grid, name: str, method: str) -> Grid:
    warp = require("rasterio.warp", "geo", "resample")
    affine = require("affine", "geo", "resample").Affine
    if bool(other.crs) != bool(grid.crs):
        raise InputError(f"resample needs a CRS on both {name} and the map, or on neither")
    source_crs = as_crs(other.crs or _ANY_PLANE)
    target_crs = as_crs(grid.crs or _ANY_PLANE)
    rows, cols = np.meshgrid(*(np.linspace(-1, side + 1, 21) for side in grid.shape))
    places = positions_on(other, grid, rows.ravel(), cols.ravel(), name)[:, ::-1].T
    places = places[:, np.isfinite(places).all(axis=0)]
    if not places.size:
        raise InputError(f"{name} cannot be brought into the map's CRS; do they overlap?")
    top, left = np.maximum(np.floor(places.min(axis=1)) - 2, 0).astype(int).tolist()
    bottom, right = np.minimum(np.ceil(places.max(axis=1)) + 2, other.shape).astype(int).tolist()
    resampled = np.full(grid.shape, np.nan)
    if top < bottom and left < right:
        other = in_memory(window_of(other, top, bottom, left, right))
        source = doubles_in(other, name)
        warp.reproject(
            source, resampled, affine(*coefficients(other.transform)), src_crs=source_crs,
            src_nodata=np.nan, dst_transform=affine(*coefficients(grid.transform)),
            dst_crs=target_crs, dst_nodata=np.nan,
            resampling=warp.Resampling[method.replace("mean", "average")],
        )  # fmt: skip
    if (empty := int(np.isnan(resampled).sum())) == resampled.size:
        raise InputError(f"{name} has no data anywhere on the map; do they overlap?")
    if empty:
        warn(f"{name} has no data for {counted(empty, 'cell')} of the map")
    return Grid(resampled, grid.transform, grid.crs, math.nan)


def _by_coordinates(other: Grid, grid: Grid, name: str) -> Grid:
    """Match two labelled arrays by the names of their axes, then by the coordinates along each."""
    theirs = other.provenance.axes
    ours = grid.provenance.axes
    if theirs[0].name == ours[1].name or theirs[1].name == ours[0].name:
        other = _rearrange(other, np.transpose)
        theirs = theirs[::-1]
    _check_shape(other, grid, name)
    for axis, (their, our) in enumerate(zip(theirs, ours, strict=True)):
        if their.name == our.name and their.coordinates is not None and our.coordinates is not None:
            order = _matching_order(their.coordinates, our.coordinates)
            if order is None:
                raise InputError(
                    f"{name} has other {our.name} coordinates than the map; reindex it"
                )
            if (order != np.arange(len(order))).any():
                other = _rearrange(other, partial(np.take, indices=order, axis=axis))
    return other


def _matching_order(theirs: Array, ours: Array) -> Array | None:
    """Return the indices that put their coordinates in our order, if they are the same ones."""
    order = np.argsort(theirs, kind="stable")[np.argsort(np.argsort(ours, kind="stable"))]
    if theirs.dtype.kind in "iuf" and ours.dtype.kind in "iuf":
        step = np.diff(np.sort(ours.astype(float))).min(initial=np.abs(ours).max())
        is_same = np.allclose(theirs[order], ours, rtol=0, atol=_TOLERANCE * step)
    else:
        is_same = np.array_equal(theirs[order], ours)
    return order if is_same else None
