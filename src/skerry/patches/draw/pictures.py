"""From a patch graph to the plain records that `skerry.draw` takes."""

from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from skerry.bridges.draw import cost_backdrop, frame_of, segments_of
from skerry.draw.sketch import Sketch
from skerry.graph.selection import spanning_forest
from skerry.model.georeference import cell_positions
from skerry.model.units import area_unit
from skerry.patches.data import PatchData
from skerry.patches.engine.indices import Dispersal
from skerry.patches.text import dispersal_summary, graph_summary
from skerry.results.plots import new_axes, write_plot
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from skerry.patches.draw.graph import PatchPicture, RegionPicture

_PATCHES_NAMED = 10
_REGIONS_NAMED = 12
_REGIONS_LABELLED = 80
_HUBS_SHOWN = 30
_FEW_LINKS = 30
_MOST_LINKS = 500
_LEAST_IMPORTANCE = 1e-3  # Of the most important link's.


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
    link_label = "link"
    if data.latest:
        dispersal, *_, patches, links = data.latest[-1]
        title += f"; {dispersal_summary(dispersal, data)}"
        is_shown = _links_that_matter(data, dispersal, links)[owners]
        segments = segments[is_shown]
        link_values = None if links is None else links[owners[is_shown]]
        if not is_shown.all():
            link_label = "link that matters"
        if patches is not None:
            values = patches["total"]
            label = f"patch importance (% of {dispersal.name})"
    named = 0 if data.regions and data.regions.names else _PATCHES_NAMED
    middle = np.divide(metric.shape, 2)
    canvas = labeling.overview(np.arange(1, labeling.count + 1), scale)
    return PatchPicture(
        Sketch(metric.shape, canvas, scale, segments, metric.wrap, stagger=metric.stagger),
        on_map.cover or cost_backdrop(costs, scale),
        frame_of(metric),
        values,
        label,
        link_values,
        names_on(canvas, scale, np.argsort(-values, kind="stable")[:named], data.ids),
        float(metric.line_lengths(middle[:1], middle[1:], 0, 1)[0]),
        metric.unit,
        title + _protconn_title(data),
        link_label,
        _region_picture(data),
        _hubs(data, canvas, scale),
    )


def _links_that_matter(data: PatchData, dispersal: Dispersal, importance: Array | None) -> Array:
    """Return which links to draw. Of many, those are the most important, or the likely ones."""
    links = data.links
    if links.size <= _FEW_LINKS:
        return np.ones(links.size, bool)
    if importance is None or not importance.any():
        forest = spanning_forest(links, np.argsort(links.length, kind="stable"), len(data.weights))
        return np.isin(np.arange(links.size), forest) & (links.length <= 3 * dispersal.distance)
    least = max(_LEAST_IMPORTANCE * importance.max(), np.sort(importance)[-_MOST_LINKS:][0])
    return np.asarray(importance >= least)


def _protconn_title(data: PatchData) -> str:
    rows = [x for x in data.protconn if x.distance == data.protconn[-1].distance]
    return f"\n{rows[0]}" if len(rows) == 1 else ""


def _region_picture(data: PatchData) -> "RegionPicture | None":
    from skerry.patches.draw.graph import RegionPicture

    regions = data.regions
    if regions is None or data.metric is None:
        return None
    if regions.shapes is None:
        return RegionPicture(regions.homes < 0, np.zeros((0, 2, 2)), [])
    import shapely

    from skerry.geometry.measures import sides_of

    transform = data.metric.georeference.transform

    def in_cells(points: Array) -> Array:
        return cell_positions(transform, points)[:, ::-1] - 0.5

    starts, ends, _ = sides_of(regions.shapes)
    middles = in_cells(shapely.get_coordinates(shapely.point_on_surface(regions.shapes)))
    found = {x.region: f"{x.protconn:.3g}%" for x in data.protconn}
    names = []
    for name, (row, col) in zip(regions.names or (), middles.tolist(), strict=False):
        heading = f"{name}\n" if len(middles) <= _REGIONS_NAMED else ""
        names.append((row, col, heading + found.get(name, "")))
    sides = np.stack([in_cells(starts), in_cells(ends)], axis=1)
    return RegionPicture(regions.homes < 0, sides, names if len(names) <= _REGIONS_LABELLED else [])


def _hubs(data: PatchData, canvas: Array, scale: int) -> Array | None:
    """Return the row, column and betweenness of the patches that have most of that."""
    if data.betweenness is None or not (values := data.betweenness.values).any():
        return None
    top = np.argsort(-values, kind="stable")[: min(_HUBS_SHOWN, np.count_nonzero(values))]
    places = names_on(canvas, scale, top, None)
    return np.array([(row, col, values[int(name) - 1]) for row, col, name in places])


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
    from skerry.patches.draw.graph import draw_patches

    picture = picture_of(data)
    rows, cols = np.ptp(picture.corners, axis=0)
    write_plot(target, kind, rows / cols, lambda axes: draw_patches(axes, picture))
