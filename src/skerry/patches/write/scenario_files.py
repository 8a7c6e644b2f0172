"""The difference between two patch graphs: in words, as a picture, and in files."""

import math
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from skerry.bridges.write.map_files import write_layers
from skerry.formatting import align_table
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.raster.write import write_raster
from skerry.io.targets import PICTURES, RASTERS
from skerry.io.text.write import write_records
from skerry.model.tables import Records
from skerry.patches.data import PatchData
from skerry.patches.draw.pictures import names_on, picture_of
from skerry.patches.engine.indices import Dispersal
from skerry.patches.text import dispersal_summary, graph_summary, weight_text
from skerry.results.files import saving
from skerry.results.formats import ISLAND_FORMATS
from skerry.results.plots import new_axes, write_plot
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PATCHES_LISTED = 10
_ROUNDING = 1e-9  # In percent.


class Change(NamedTuple):
    """Each pair is before and after. `labels` has the later patches on the first map's grid."""

    before: PatchData
    after: PatchData
    dispersal: Dispersal
    labels: Array | None
    patches: Records
    areas: tuple[float, float]
    equivalent_areas: tuple[float, float]
    area_change: float
    equivalent_area_change: float

    @property
    def losers(self) -> Array:
        """The patches that lost most, from the worst."""
        order = np.argsort(-self.patches["loss"], kind="stable")[:_PATCHES_LISTED]
        worst: Array = order[self.patches["loss"][order] > _ROUNDING]
        return worst


def scenario_report(change: Change) -> str:
    shown = partial(weight_text, change.before)
    lines = [
        f"before: {graph_summary(change.before)}",
        f"after: {graph_summary(change.after)}",
        dispersal_summary(change.dispersal, change.before),
        align_table(
            [
                ("", "before", "after", "change"),
                ("habitat", *map(shown, change.areas), f"{change.area_change:+.2f}%"),
                (
                    "equivalent area",
                    *map(shown, change.equivalent_areas),
                    f"{change.equivalent_area_change:+.2f}%",
                ),
            ]
        ),
    ]
    rows = [
        (
            x["id"],
            shown(x["weight"]),
            shown(x["weight_after"]),
            x["pieces"],
            f"{x['change']:+.1f}%",
            f"{x['loss']:.3f}",
        )
        for x in change.patches[change.losers]
    ]
    if not rows:
        return "\n".join([*lines, "No patch lost any connectivity."])
    lines.append(f"The patches that lost most, by the % of {change.dispersal.name} that each lost:")
    header = "id", "habitat", "after", "pieces", "connectivity", "loss"
    return "\n".join([*lines, align_table([header, *rows])])


def plot_change(axes: "Axes | None", change: Change) -> "Axes":
    from skerry.patches.draw.scenarios import Difference, draw_difference

    picture = picture_of(change.before)
    canvas = picture.sketch.canvas
    scale = picture.sketch.scale
    assert change.labels is not None
    old = np.asarray(change.before.map_for("a picture").linked.labeling.labels())
    barriers = [
        x.map_for("a picture").linked.labeling.barriers() for x in (change.before, change.after)
    ]
    is_new_barrier = barriers[1] & ~barriers[0] if barriers[1].shape == old.shape else old < 0
    masks = (old > 0) & (change.labels == 0), (old == 0) & (change.labels > 0), is_new_barrier
    title = (
        f"habitat {change.area_change:+.2f}%, "
        f"equivalent area {change.equivalent_area_change:+.2f}%; "
        f"{dispersal_summary(change.dispersal, change.before)}"
    )
    picture = picture._replace(
        patch_values=change.patches["change"],
        names=names_on(canvas, scale, change.losers, change.patches["id"]),
        title=title,
    )
    axes = axes or new_axes()
    draw_difference(axes, picture, Difference(*(_reduce_mask(mask, scale) for mask in masks)))
    return axes


def _reduce_mask(mask: Array, scale: int) -> Array:
    """Return a mask with so many cells to a side of a pixel, which is set if any of them is."""
    for axis in (0, 1):
        mask = np.logical_or.reduceat(mask, np.arange(0, mask.shape[axis], scale), axis)
    return mask


def save_change(change: Change, path: str, overwrite: bool) -> None:
    with saving(path, ISLAND_FORMATS, overwrite) as (draft, suffix):
        if suffix == ".csv":
            write_records(draft, change.patches)
            return
        labeling = change.before.map_for(f"a {suffix} file").linked.labeling
        rows, cols = shape = labeling.metric.shape
        if suffix in PICTURES:
            write_plot(draft, suffix[1:], rows / cols, lambda axes: plot_change(axes, change))
        elif suffix in RASTERS:
            blocks = map(
                np.append(math.nan, change.patches["change"]).take, labeling.label_blocks()
            )
            place = labeling.metric.georeference
            write_raster(draft, RasterBlocks(shape, "float64", blocks, place, math.nan))
        else:
            write_layers(draft, labeling, change.patches, None)
