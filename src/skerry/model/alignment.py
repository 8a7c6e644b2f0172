"""Pairing a second map, such as costs, with the first, cell for cell."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from skerry.errors import InputError
from skerry.model.georeference import coefficients, same_crs
from skerry.model.grid import Grid, in_memory, is_dask
from skerry.runtime.arrays import Array

_TOLERANCE = 0.01  # Of a cell.


def aligned_with(other: Grid, grid: Grid, name: str) -> Grid:
    """Return `other` in the first map's order of rows and columns, or say why it does not fit."""
    if other.crs and grid.crs and not same_crs(other.crs, grid.crs):
        raise InputError(f"{name} has the CRS {other.crs}, but the map has {grid.crs}; warp it")
    if other.transform is not None and grid.transform is not None:
        other = _oriented_like(other, grid)
        _check_shape(other, grid, name)
        _check_transform(other, grid, name)
    elif other.provenance.axes and grid.provenance.axes:
        other = _by_coordinates(other, grid, name)
    _check_shape(other, grid, name)
    return other


def _matrix(grid: Grid) -> Array:
    return np.reshape(coefficients(grid.transform), (2, 3))


def _rearranged(grid: Grid, change: Callable[[Any], Any], **others: Any) -> Grid:
    values = grid.values if is_dask(grid.values) else in_memory(grid).values
    return replace(grid, values=change(values), **others)


def _oriented_like(other: Grid, grid: Grid) -> Grid:
    """Transpose and flip a raster until its rows and columns run the same way as the map's."""
    theirs, ours = _matrix(other), _matrix(grid)
    agreement = np.abs(theirs[:, :2].T @ ours[:, :2])
    if agreement[0, 1] * agreement[1, 0] > agreement[0, 0] * agreement[1, 1]:
        theirs = theirs[:, [1, 0, 2]]
        other = _rearranged(other, np.transpose, transform=tuple(theirs.ravel()))
    for column, axis in ((0, 1), (1, 0)):
        if theirs[:, column] @ ours[:, column] < 0:
            theirs[:, 2] += theirs[:, column] * other.shape[axis]
            theirs[:, column] *= -1
            other = _rearranged(other, partial(np.flip, axis=axis), transform=tuple(theirs.ravel()))
    return other


def _check_shape(other: Grid, grid: Grid, name: str) -> None:
    if other.shape != grid.shape:
        raise InputError(
            "{} has shape {} x {}, but the map has {} x {}".format(name, *other.shape, *grid.shape)
        )


def _check_transform(other: Grid, grid: Grid, name: str) -> None:
    theirs, ours = _matrix(other), _matrix(grid)
    drift = np.abs(theirs - ours) * [*grid.shape[::-1], 1]
    tolerance = _TOLERANCE * np.hypot(*ours[:, :2]).min()
    if drift.max() > tolerance:
        what, columns = "origin", [2, 2]
        if drift[:, :2].max() > tolerance:
            what, columns = "cell size", [0, 1]
        first, second = (tuple(matrix[[0, 1], columns].tolist()) for matrix in (theirs, ours))
        raise InputError(
            f"{name} is on another grid: its transform has the {what} {first}, "
            f"but the map's has {second}; resample it"
        )


def _by_coordinates(other: Grid, grid: Grid, name: str) -> Grid:
    """Match two labelled arrays by the names of their axes, then by the coordinates along each."""
    theirs, ours = other.provenance.axes, grid.provenance.axes
    if theirs[0].name == ours[1].name or theirs[1].name == ours[0].name:
        other, theirs = _rearranged(other, np.transpose), theirs[::-1]
    _check_shape(other, grid, name)
    for axis, (their, our) in enumerate(zip(theirs, ours, strict=True)):
        if their.name == our.name and their.coordinates is not None and our.coordinates is not None:
            order = _matching_order(their.coordinates, our.coordinates)
            if order is None:
                raise InputError(
                    f"{name} has other {our.name} coordinates than the map; reindex it"
                )
            if (order != np.arange(len(order))).any():
                other = _rearranged(other, partial(np.take, indices=order, axis=axis))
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
