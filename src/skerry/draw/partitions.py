"""Sheets of partitions as coloured maps. Labels give each cell's part from 1, or else 0."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.path import Path

from skerry.draw import palette
from skerry.draw.figures import panels
from skerry.draw.groups import cell_corners, frame
from skerry.errors import require
from skerry.model.georeference import as_crs
from skerry.model.polygons import Polygons
from skerry.model.positions import stretch_of
from skerry.model.stagger import Stagger
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from shapely import Geometry

_CELL_STYLE: dict[str, Any] = {"edgecolors": (1, 1, 1, 0.6), "linewidths": 0.4}
_BORDER_STYLE: dict[str, Any] = {"colors": "black", "linewidths": 1.1, "capstyle": "round"}
_MOST_NUMBERED_PARTS = 40


def _colours(labels: Array) -> Array:
    wheel = to_rgba_array(palette.CLASSES[:-1], 0.75)
    colours: Array = wheel[(labels - 1) % len(wheel)]
    colours[labels == 0] = to_rgba_array(palette.UNUSED)
    return colours


def _number_parts(axes: Axes, points: Sequence[Any]) -> None:
    for number, (x, y) in enumerate(points if len(points) <= _MOST_NUMBERED_PARTS else (), 1):
        axes.text(
            x, y, str(number), ha="center", va="center", fontsize=9, fontweight="bold", zorder=4
        )


def _middle(points: Array) -> object:
    """Return the point that is nearest to the mean of them all."""
    return points[np.hypot(*(points - points.mean(axis=0)).T).argmin()]


def _borders(corners: Array, labels: Array) -> Array:
    """Return the sides that no two cells of one part share."""
    sides = np.stack([corners, np.roll(corners, 1, axis=1)], axis=2).reshape(-1, 2, 2)
    parts = np.repeat(labels, corners.shape[1])
    keys = np.column_stack([np.rint(sides.sum(axis=1) * 12), parts])
    _, first, counts = np.unique(keys, axis=0, return_index=True, return_counts=True)
    borders: Array = sides[first[(counts == 1) & (parts[first] > 0)]]
    return borders


def grid_sheet(
    target: Axes | Figure, partitions: Sequence[Array], stagger: Stagger | None, title: str
) -> None:
    shape = partitions[0].shape if partitions else (1, 1)
    rows, cols = np.indices(shape).reshape(2, -1)
    corners = cell_corners(rows, cols, stagger)
    all_axes = panels(target, len(partitions), shape[0] / shape[1], title)
    for axes, labels in zip(all_axes, map(np.ravel, partitions), strict=True):
        axes.add_collection(
            PolyCollection(list(corners), facecolors=_colours(labels), **_CELL_STYLE)
        )
        axes.add_collection(LineCollection(list(_borders(corners, labels)), **_BORDER_STYLE))
        parts = [corners[labels == part + 1].mean(axis=1) for part in range(labels.max())]
        _number_parts(axes, list(map(_middle, parts)))
        frame(axes, stagger)
        axes.tick_params(labelsize=7, length=0)


def rings_of(shape: "Geometry") -> list[Array]:
    """Return the coordinates of a shape's rings.

    In normal form, holes turn the other way, and so are left unfilled.
    """
    shapely = require("shapely", "geo", "drawing polygons")
    found = shapely.get_rings(shapely.get_parts(shapely.normalize(shape)))
    return list(map(shapely.get_coordinates, found))


def polygon_paths(shapes: Array) -> list[Any]:
    return [
        Path.make_compound_path(*(Path(ring, closed=True) for ring in rings_of(shape)))
        for shape in shapes
    ]


def polygon_sheet(
    target: Axes | Figure, polygons: Polygons, partitions: Sequence[Array], title: str
) -> None:
    shapely = require("shapely", "geo", "drawing polygons")

    paths = polygon_paths(polygons.geometries)
    areas = shapely.area(polygons.geometries)
    middles = shapely.get_coordinates(shapely.point_on_surface(polygons.geometries))
    west, south, east, north = shapely.total_bounds(polygons.geometries)
    is_geographic = polygons.crs and as_crs(polygons.crs).is_geographic
    stretch = 1 / math.cos(math.radians(south + north) / 2) if is_geographic else 1
    all_axes = panels(target, len(partitions), stretch * (north - south) / (east - west), title)
    for axes, labels in zip(all_axes, map(np.ravel, partitions), strict=True):
        parts = [
            shapely.union_all(polygons.geometries[labels == x + 1]) for x in range(labels.max())
        ]
        axes.add_collection(PathCollection(paths, facecolors=_colours(labels), **_CELL_STYLE))
        axes.add_collection(
            LineCollection([x for part in parts for x in rings_of(part)], **_BORDER_STYLE)
        )
        if len(parts) > 1:
            largest = [np.argmax(np.where(labels == x + 1, areas, 0)) for x in range(len(parts))]
            _number_parts(axes, list(middles[largest]))
        axes.autoscale_view()
        axes.set_aspect(stretch)
        axes.set_axis_off()


def graph_sheet(
    target: Axes | Figure, positions: Array, edges: Array, partitions: Sequence[Array], title: str
) -> None:
    """Draw the nodes and the edges within each part in its colour, and the cut edges in grey."""
    stretch = stretch_of(positions)
    width, height = np.ptp(positions, axis=0)
    all_axes = panels(target, len(partitions), stretch * height / (width or 1), title)
    size = min(60, (9000 if len(partitions) == 1 else 1500) / len(positions))
    for axes, labels in zip(all_axes, map(np.ravel, partitions), strict=True):
        first, second = labels[edges.T]
        is_inside = (first == second) & (first > 0)
        cut = LineCollection(list(positions[edges[~is_inside]]), colors="0.8", linewidths=0.6)
        inside = LineCollection(list(positions[edges[is_inside]]), linewidths=math.sqrt(size) / 3)
        inside.set_color(list(_colours(first[is_inside])))
        axes.add_collection(cut)
        axes.add_collection(inside)
        axes.scatter(*positions.T, size, _colours(labels)[:, :3], zorder=3, linewidths=0)
        if labels.max() > 1:
            parts = [positions[labels == part + 1] for part in range(labels.max())]
            _number_parts(axes, list(map(_middle, parts)))
        axes.set_aspect(stretch)
        axes.set_axis_off()
