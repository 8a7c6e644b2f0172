"""From a patch graph to the plain records that `skerry.draw` takes."""

from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from skerry.bridges.draw import cost_backdrop, frame_of, segments_of
from skerry.draw.sketch import Sketch
from skerry.model.units import area_unit
from skerry.patches.data import PatchData
from skerry.patches.text import dispersal_summary, graph_summary
from skerry.results.plots import new_axes, write_plot
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from skerry.patches.draw.graph import PatchPicture

_PATCHES_NAMED = 10


def plot_patch_graph(axes: "Axes | None", data: PatchData) -> "Axes":
    from skerry.patches.draw.graph import draw_patches

    picture = picture_of(data)
    axes = axes or new_axes()
    draw_patches(axes, picture)
    return axes


def picture_of(data: PatchData) -> "PatchPicture":
    from skerry.patches.draw.graph import PatchPicture

    on_map = data.map_for("a picture")
    labeling = on_map.linked.labeling
    link_set = on_map.linked.link_set
    costs = on_map.linked.costs
    metric = labeling.metric
    scale = labeling.metric.picture_scale
    title = graph_summary(data)
    unit, size = area_unit(metric)
    values = data.weights / size if on_map.weights_are_areas else data.weights
    label = f"area ({unit})" if on_map.weights_are_areas else "weight"
    segments, owners = segments_of(link_set)
    link_values = None
    if data.latest:
        dispersal, *_, patches, links = data.latest[-1]
        title += f"; {dispersal_summary(dispersal, data)}"
        link_values = None if links is None else links[owners]
        if patches is not None:
            values = patches["total"]
            label = f"patch importance (% of {dispersal.name})"
    canvas = labeling.overview(np.arange(1, labeling.count + 1), scale)
    return PatchPicture(
        Sketch(metric.shape, canvas, scale, segments, metric.wrap, stagger=metric.stagger),
        on_map.cover or cost_backdrop(costs, scale),
        frame_of(metric),
        values,
        label,
        link_values,
        names_on(canvas, scale, np.argsort(-values, kind="stable")[:_PATCHES_NAMED], data.ids),
        float(metric.widths(np.array(metric.shape[0] / 2))),
        metric.unit,
        title,
    )


def names_on(
    canvas: Array, scale: int, patches: Array, ids: Array | None
) -> list[tuple[float, float, str]]:
    """Put each name on the patch's own pixel nearest to its centre, which may lie outside it."""
    names = []
    for patch in patches.tolist():
        if len(pixels := np.argwhere(canvas == patch + 1)):
            row, col = pixels[np.argmin(np.hypot(*(pixels - pixels.mean(axis=0)).T))] * scale
            names.append((row, col, str(patch + 1 if ids is None else ids[patch])))
    return names


def write_patch_picture(target: str | BinaryIO, kind: str, data: PatchData) -> None:
    rows, cols = data.map_for("a picture").linked.labeling.metric.shape
    write_plot(target, kind, rows / cols, lambda axes: plot_patch_graph(axes, data))
