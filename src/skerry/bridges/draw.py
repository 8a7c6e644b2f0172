"""From a labelled map and any link set to the plain records that `skerry.draw` takes."""

from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from skerry.bridges.text import cells_summary, links_summary
from skerry.draw.palette import NETWORKS
from skerry.draw.sketch import SMALL_MAP, Backdrop, Frame, Sketch
from skerry.formatting import counted
from skerry.graph.link_set import LinkSet
from skerry.labeling.labeling import Labeling
from skerry.model.georeference import coefficients
from skerry.model.metric import Metric
from skerry.results.plots import new_axes, write_plot
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from skerry.bridges.engine.filled_map import FilledMap

    Joins = LinkSet | FilledMap | None

_MOST_NUMBERS = 99


def sketch_of(labeling: Labeling, joins: "Joins", scale: int) -> Sketch:
    """Colour land by network, or with no links by island. Only the largest has the first colour."""
    metric = labeling.metric
    parts = np.arange(labeling.count) if joins is None else joins.networks
    sizes = np.bincount(parts, labeling.cell_counts)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))[parts]
    colours = np.where(ranks == 0, 1, 2 + (ranks - 1) % (len(NETWORKS) - 1))
    canvas = labeling.overview(colours, scale)
    sketch = Sketch(metric.shape, canvas, scale, np.empty((0, 2, 2), int), metric.wrap)
    sketch = sketch._replace(stagger=metric.stagger)
    if isinstance(joins, LinkSet):
        segments, links = segments_of(joins)
        sketch = sketch._replace(segments=segments)
        if joins.is_extra is not None:
            sketch = sketch._replace(is_extra=joins.is_extra[links])
        if max(metric.shape) <= SMALL_MAP:
            changes = np.diff(links, prepend=-1, append=-1) != 0
            sketch = sketch._replace(at_ends=np.stack([changes[:-1], changes[1:]], axis=1))
    elif joins is not None:
        steps = _places(joins.steps.cells.reshape(-1, 2), metric)
        sketch = sketch._replace(segments=steps, filled=joins.places)
    return sketch


def _places(cells: Array, metric: Metric) -> Array:
    return np.stack(np.divmod(cells, metric.shape[1]), axis=-1)


def _numbers(labeling: Labeling) -> list[tuple[str, int, int]]:
    """On a small map, name each island at its cell that is nearest to its centre."""
    if max(labeling.metric.shape) > SMALL_MAP or labeling.count > _MOST_NUMBERS:
        return []
    labels = np.asarray(labeling.labels())
    numbers = []
    names = range(1, labeling.count + 1) if labeling.ids is None else labeling.ids.tolist()
    for island, name in enumerate(names, 1):
        cells = np.argwhere(labels == island)
        row, col = cells[np.argmin(np.square(cells - cells.mean(axis=0)).sum(axis=1))]
        numbers.append((str(name)[:12], row, col))
    return numbers


def segments_of(link_set: LinkSet) -> tuple[Array, Array]:
    """Return the segments of all links, by segment, end and (row, col), and each one's link."""
    width = link_set.metric.shape[1]
    before, after, links = link_set.polylines(width / 2 if link_set.metric.wrap else np.inf).steps()
    return _places(np.stack([before, after], axis=1), link_set.metric), links


def cost_backdrop(costs: Array | None, scale: int) -> Backdrop | None:
    return None if costs is None else Backdrop(costs, scale, is_cost=True)


def frame_of(metric: Metric) -> Frame | None:
    place = metric.georeference
    if place.transform is None:
        return None
    unit = "" if metric.unit == "cells" or metric.stretched else f" ({metric.unit})"
    names = ("longitude", "latitude") if place.is_geographic else (f"x{unit}", f"y{unit}")
    return Frame(coefficients(place.transform), names)


def plot_map(
    axes: "Axes | None", labeling: Labeling, joins: "Joins", costs: Array | None = None
) -> "Axes":
    """Draw on these Matplotlib axes, or on new ones, and return them."""
    from skerry.draw.map import draw_map

    axes = axes or new_axes()
    title = counted(labeling.count, "island")
    land = "largest island"
    if joins is not None:
        title = links_summary(joins) if isinstance(joins, LinkSet) else cells_summary(joins, ", ")
        land = "land" if joins.network_count <= 1 else "largest network"
    sketch = sketch_of(labeling, joins, labeling.metric.picture_scale)
    sketch = sketch._replace(numbers=_numbers(labeling))
    draw_map(
        axes, sketch, title, frame_of(labeling.metric), land, cost_backdrop(costs, sketch.scale)
    )
    return axes


def write_picture(
    target: str | BinaryIO,
    kind: str,
    labeling: Labeling,
    joins: "Joins",
    costs: Array | None = None,
) -> None:
    rows, cols = labeling.metric.shape
    stagger = labeling.metric.stagger
    aspect = rows / cols * (stagger.aspect if stagger else 1)
    write_plot(target, kind, aspect, lambda axes: plot_map(axes, labeling, joins, costs))


def islands_under(axes: "Axes", labeling: Labeling) -> Array:
    """Return the island that some axes have drawn at each pixel of their figure, or 0."""
    from skerry.draw.axes import MapAxes

    metric = labeling.metric
    width, height = np.rint(axes.figure.bbox.size).astype(int)
    down, east = np.indices((height, width)).reshape(2, -1) + 0.5
    to_cells = MapAxes(axes, metric.shape, frame_of(metric)).in_cells.inverted()
    x, y = to_cells.transform(np.stack([east, height - down], axis=1)).T
    rows, cols = np.floor([y, x]).astype(int)
    if metric.stagger:
        rows, cols = metric.stagger.cells_at(x - 0.5, y - 0.5)
    is_inside = (rows >= 0) & (rows < metric.shape[0]) & (cols >= 0) & (cols < metric.shape[1])
    scale = metric.picture_scale
    canvas = labeling.overview(np.arange(1, labeling.count + 1), scale)
    islands = np.zeros(len(rows), np.int32)
    islands[is_inside] = canvas[rows[is_inside] // scale, cols[is_inside] // scale]
    return islands.clip(0).reshape(height, width)
