"""From a labelled map and any link set to the plain records that `skerry.draw` takes."""

from typing import Any

import numpy as np

from skerry.draw.palette import NETWORKS
from skerry.draw.sketch import Frame, Sketch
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
    ends: Array = np.empty((0, 2), int)
    if link_set is not None:
        lines = link_set.polylines(metric.shape[1] / 2 if metric.wrap else np.inf)
        ends = np.stack(lines.steps()[:2], axis=1)
    segments = np.stack(np.divmod(ends, metric.shape[1]), axis=2)
    return Sketch(metric.shape, labeling.overview(colours, scale), scale, segments, metric.wrap)


def frame_of(metric: Metric) -> Frame | None:
    place = metric.georeference
    if place.transform is None:
        return None
    unit = "" if metric.unit == "cells" else f" ({metric.unit})"
    names = ("longitude", "latitude") if place.is_geographic else (f"x{unit}", f"y{unit}")
    return Frame(coefficients(place.transform), names)


def plot_map(axes: Any, labeling: Labeling, link_set: LinkSet | None) -> Any:
    """Draw on these Matplotlib axes, or on new ones, and return them."""
    from skerry.draw.map import draw_map

    if axes is None:
        from matplotlib import pyplot

        _, axes = pyplot.subplots(layout="constrained")
    title, land = counted(labeling.count, "island"), "largest island"
    if link_set is not None:
        title = links_summary(link_set)
        land = "land" if link_set.network_count <= 1 else "largest network"
    sketch = sketch_of(labeling, link_set, -(-max(labeling.metric.shape) // _PIXELS_A_SIDE))
    draw_map(axes, sketch, title, frame_of(labeling.metric), land)
    return axes


def write_picture(target: Any, kind: str, labeling: Labeling, link_set: LinkSet | None) -> None:
    from skerry.draw.figures import figure_for, save_figure

    rows, cols = labeling.metric.shape
    figure = figure_for(rows / cols)
    plot_map(figure.add_subplot(), labeling, link_set)
    save_figure(figure, target, kind)
