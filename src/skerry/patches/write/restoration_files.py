"""A patch graph's candidates: as a table, as outlines, and as a map with the curve of gain."""

from typing import TYPE_CHECKING

import numpy as np

from skerry.errors import InputError
from skerry.io.targets import PICTURES
from skerry.io.text.write import write_records
from skerry.io.vector.features import Regions
from skerry.options import Option
from skerry.patches.data import PatchData
from skerry.patches.draw.pictures import names_on, picture_of
from skerry.patches.engine.candidates import SiteMap
from skerry.patches.text import dispersal_summary
from skerry.results.files import saving
from skerry.results.formats import CANDIDATE_FORMATS
from skerry.results.plots import write_figure
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_RANKS_NAMED = 20
_CURVE_INCHES = 2.6


def draw_restoration(figure: "Figure", data: PatchData) -> None:
    """Draw the candidates' map, if there is one, and below it the curve, if any are ranked."""
    from skerry.draw.figures import size_for
    from skerry.patches.draw.scenarios import draw_gain_curve

    if data.restoration is None:
        raise InputError(
            f"a picture of the candidates needs a restoration, at some {Option('distance')}"
        )
    dispersal, table = data.restoration
    ranked = np.argsort(table["rank"], kind="stable")[np.count_nonzero(table["rank"] == 0) :]
    width, height = size_for(data.metric.shape[0] / data.metric.shape[1]) if data.metric else (7, 0)
    heights = [height] if data.metric else []
    if len(ranked) or not heights:
        heights.append(_CURVE_INCHES)
    figure.set_size_inches(width, sum(heights) + 0.5)
    panels = figure.subplots(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    if data.metric:
        _draw_map(panels[0], data, ranked)
    if heights[-1] == _CURVE_INCHES:
        chosen = table[ranked]
        spent = chosen["cumulative_cost"] if "cost" in table.dtype.names else None
        names = chosen["patch"].tolist()
        draw_gain_curve(panels[-1], chosen["cumulative"], spent, names, dispersal.name)


def _draw_map(axes: "Axes", data: PatchData, ranked: Array) -> None:
    from skerry.patches.draw.scenarios import draw_candidates

    assert data.candidates
    assert data.restoration
    dispersal, table = data.restoration
    picture = picture_of(data)
    sketch = picture.sketch
    assert data.candidates.on_map
    labeling = data.candidates.on_map.route.labeling
    canvas = labeling.overview(_owners(data.candidates.on_map, table["gain"]), sketch.scale)
    picture = picture._replace(
        sketch=sketch._replace(canvas=canvas),
        patch_values=table["gain"],
        patch_label=f"a candidate's gain alone (% of {dispersal.name})",
        names=names_on(canvas, sketch.scale, ranked[:_RANKS_NAMED], table["rank"]),
        title=f"{len(table):,} candidates; {dispersal_summary(dispersal, data)}",
    )
    draw_candidates(axes, picture, sketch.canvas > 0)


def _owners(on_map: SiteMap, gains: Array) -> Array:
    """Return the candidate from 1, or 0, to show on each island. The best lies on top."""
    owners = np.zeros(on_map.route.labeling.count, np.int32)
    order = np.argsort(gains[on_map.candidates], kind="stable")
    owners[on_map.islands[order]] = on_map.candidates[order] + 1
    return owners


def save_candidates(data: PatchData, path: str, overwrite: bool) -> None:
    with saving(path, CANDIDATE_FORMATS, overwrite) as (draft, suffix):
        table = data.candidate_table()
        if suffix == ".csv":
            write_records(draft, table)
        elif suffix in PICTURES:
            write_figure(draft, lambda figure: draw_restoration(figure, data))
        else:
            from skerry.io.vector.geopackage import write_geopackage

            place = data.map_for("a .gpkg file").linked.labeling.metric.georeference
            assert data.candidates
            assert data.candidates.on_map
            owners = np.append(np.int32(0), _owners(data.candidates.on_map, table["weight"]))
            labels = owners[np.asarray(data.candidates.on_map.route.labeling.labels())]
            regions = Regions(labels, *place, table, data.candidates.shapes)
            write_geopackage(draft, regions, None, "candidates")
