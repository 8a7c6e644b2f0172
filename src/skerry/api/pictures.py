"""From a labelled map and any link set to the plain records that `skerry.draw` takes."""

from typing import Any

import numpy as np

from skerry.draw.palette import NETWORKS
from skerry.draw.sketch import Backdrop, Frame, Sketch
from skerry.formatting import counted
from skerry.graph.link_set import LinkSet
from skerry.labeling.labeling import Labeling
from skerry.model.georeference import coefficients
from skerry.model.metric import Metric
from skerry.runtime.arrays import Array

_PIXELS_A_SIDE = 2000


def links_summary(link_set: LinkSet) -> str:
    total = link_set.total
    shown = (
        f"{total:,}" if isinstance(total, int) else f"{total:,.{'0f' if total >= 1e5 else '6g'}}"
    )
    return (
        f"{counted(link_set.island_count, 'island')}, {counted(link_set.links.size, 'bridge')}, "
        f"total {shown} {link_set.unit}, {counted(link_set.network_count, 'network')}"
    )


def sketch_of(labeling: Labeling, link_set: LinkSet | None, scale: int) -> Sketch:
    """Colour land by network, or with no links by island. Only the largest has the first colour."""
    metric = labeling.metric
    parts = np.arange(labeling.count) if link_set is None else link_set.networks
    sizes = np.bincount(parts, labeling.cell_counts)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))[parts]
    colours = np.where(ranks == 0, 1, 2 + (ranks - 1) % (len(NETWORKS) - 1))
    segments = np.empty((0, 2, 2), int) if link_set is None else segments_of(link_set)[0]
    return Sketch(metric.shape, labeling.overview(colours, scale), scale, segments, metric.wrap)


def segments_of(link_set: LinkSet) -> tuple[Array, Array]:
    """Return the segments of all links, by segment, end and (row, col), and each one's link."""
    width = link_set.metric.shape[1]
    before, after, links = link_set.polylines(width / 2 if link_set.metric.wrap else np.inf).steps()
    return np.stack(np.divmod(np.stack([before, after], axis=1), width), axis=2), links


def picture_scale(metric: Metric) -> int:
    return -(-max(metric.shape) // _PIXELS_A_SIDE)


def cost_backdrop(costs: Array | None, scale: int) -> Backdrop | None:
    return None if costs is None else Backdrop(costs[::scale, ::scale], scale, is_cost=True)


def new_axes() -> Any:
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def frame_of(metric: Metric) -> Frame | None:
    place = metric.georeference
    if place.transform is None:
        return None
    unit = "" if metric.unit == "cells" else f" ({metric.unit})"
    names = ("longitude", "latitude") if place.is_geographic else (f"x{unit}", f"y{unit}")
    return Frame(coefficients(place.transform), names)


def plot_map(
    axes: Any, labeling: Labeling, link_set: LinkSet | None, costs: Array | None = None
) -> Any:
    """Draw on these Matplotlib axes, or on new ones, and return them."""
    from skerry.draw.map import draw_map

    axes = axes or new_axes()
    title, land = counted(labeling.count, "island"), "largest island"
    if link_set is not None:
        title = links_summary(link_set)
        land = "land" if link_set.network_count <= 1 else "largest network"
    sketch = sketch_of(labeling, link_set, picture_scale(labeling.metric))
    draw_map(
        axes, sketch, title, frame_of(labeling.metric), land, cost_backdrop(costs, sketch.scale)
    )
    return axes


def write_picture(
    target: Any, kind: str, labeling: Labeling, link_set: LinkSet | None, costs: Array | None = None
) -> None:
    from skerry.draw.figures import figure_for, save_figure

    rows, cols = labeling.metric.shape
    figure = figure_for(rows / cols)
    plot_map(figure.add_subplot(), labeling, link_set, costs)
    save_figure(figure, target, kind)
