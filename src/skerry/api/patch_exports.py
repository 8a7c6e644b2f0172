"""From a patch graph to the plain records that `skerry.io` writes and `skerry.draw` takes."""

import math
from typing import Any

import numpy as np

from skerry.api.exports import labels_of, lines_of, write_layers
from skerry.api.patch_data import PatchData
from skerry.api.pictures import cost_backdrop, frame_of, new_axes, segments_of
from skerry.draw.sketch import Sketch
from skerry.errors import naming
from skerry.formatting import counted
from skerry.graph.links import networks_of
from skerry.io.atomic import replacing
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.raster.write import write_raster
from skerry.io.targets import PICTURES, RASTERS, check_target
from skerry.io.text.write import write_records
from skerry.io.vector.geojson import write_geojson
from skerry.model.units import area_unit
from skerry.patches.indices import Dispersal
from skerry.runtime.arrays import Array

GRAPH_FORMATS = (".gpkg", ".csv", ".geojson", *PICTURES, *RASTERS)
FORMATS_WITH_LINKS = (".gpkg", ".geojson", *PICTURES)
_PATCHES_NAMED = 10


def save_patch_graph(data: PatchData, path: str, overwrite: bool, table: str = "patches") -> None:
    suffix = check_target(path, GRAPH_FORMATS, overwrite)
    with replacing(path) as draft, naming(path):
        if suffix == ".csv":
            write_records(
                draft, data.patch_table() if table == "patches" else data.full_link_table()
            )
            return
        linked = data.map_for(f"a {suffix} file").linked
        if suffix in PICTURES:
            write_patch_picture(draft, suffix[1:], data)
        elif suffix in RASTERS:
            write_raster(draft, labels_of(linked.labeling))
        elif suffix == ".geojson":
            write_geojson(draft, lines_of(linked.link_set, data.full_link_table()))
        else:
            lines = lines_of(linked.link_set, data.full_link_table())
            write_layers(draft, linked.labeling, data.patch_table(), lines)


def save_corridors(data: PatchData, corridors: Array, path: str) -> None:
    metric = data.map_for("corridors").linked.labeling.metric
    with replacing(path) as draft:
        write_raster(
            draft, RasterBlocks(metric.shape, "float64", [corridors], metric.georeference, math.nan)
        )


def graph_summary(data: PatchData) -> str:
    patches = len(data.weights)
    networks = int(networks_of(data.links, patches).max(initial=-1)) + 1
    counts = (
        f"{patches:,} {'patch' if patches == 1 else 'patches'}, {counted(data.links.size, 'link')}"
    )
    return f"{counts}, {counted(networks, 'network')}"


def dispersal_summary(dispersal: Dispersal, unit: str) -> str:
    index, distance, probability, _ = dispersal
    reach = f"{distance:,.10g} {unit}".strip()
    return (
        f"{index} with probability {probability:g} at {reach}"
        if index == "PC"
        else f"{index} with links up to {reach}"
    )


def plot_patch_graph(axes: Any, data: PatchData) -> Any:
    from skerry.draw.patches import PatchPicture, draw_patches

    on_map = data.map_for("a picture")
    labeling, link_set, costs = on_map.linked.labeling, on_map.linked.link_set, on_map.linked.costs
    metric, scale, title = labeling.metric, labeling.metric.picture_scale, graph_summary(data)
    unit, size = area_unit(metric)
    values, label = (
        (data.weights / size, f"area ({unit})")
        if on_map.weights_are_areas
        else (data.weights, "weight")
    )
    (segments, owners), link_values = segments_of(link_set), None
    for dispersal, patches, links in list(data.computed.values())[-1:]:
        title += f"; {dispersal_summary(dispersal, link_set.unit)}"
        link_values = None if links is None else links[owners]
        if patches is not None:
            values, label = patches["total"], f"patch importance (% of {dispersal.name})"
    canvas = labeling.overview(np.arange(1, labeling.count + 1), scale)
    picture = PatchPicture(
        Sketch(metric.shape, canvas, scale, segments, metric.wrap),
        on_map.cover or cost_backdrop(costs, scale),
        frame_of(metric),
        values,
        label,
        link_values,
        _names(canvas, scale, np.argsort(-values, kind="stable")[:_PATCHES_NAMED], data.ids),
        float(metric.widths(np.array(metric.shape[0] / 2))),
        metric.unit,
        title,
    )
    draw_patches(axes := axes or new_axes(), picture)
    return axes


def _names(
    canvas: Array, scale: int, patches: Array, ids: Array | None
) -> list[tuple[float, float, str]]:
    """Put each name on the patch's own pixel nearest to its centre, which may lie outside it."""
    names = []
    for patch in patches.tolist():
        if len(pixels := np.argwhere(canvas == patch + 1)):
            row, col = pixels[np.argmin(np.hypot(*(pixels - pixels.mean(axis=0)).T))] * scale
            names.append((row, col, str(patch + 1 if ids is None else ids[patch])))
    return names


def write_patch_picture(target: Any, kind: str, data: PatchData) -> None:
    from skerry.draw.figures import figure_for, save_figure

    rows, cols = data.map_for("a picture").linked.labeling.metric.shape
    figure = figure_for(rows / cols)
    plot_patch_graph(figure.add_subplot(), data)
    save_figure(figure, target, kind)
