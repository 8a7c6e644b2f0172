"""From plans and islands to the plain data that `skerry.draw` takes."""

import io
from typing import TYPE_CHECKING, Any

import numpy as np

from skerry.draw.palette import NETWORKS
from skerry.draw.sketch import Sketch
from skerry.grid import Array
from skerry.ruler import as_crs, coefficients

if TYPE_CHECKING:
    from skerry.api.islands import Islands
    from skerry.api.plan import Plan

_PIXELS_A_SIDE = 2000


def sketch_of(islands: "Islands", plan: "Plan | None", scale: int) -> Sketch:
    """Colour land by network, or with no plan by island. Only the largest has the first colour."""
    archipelago = islands._archipelago
    ruler = archipelago.ruler
    parts = np.arange(islands.count) if plan is None else plan.island_networks - 1
    sizes = np.bincount(parts, islands.cell_counts)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))[parts]
    colours = np.where(ranks == 0, 1, 2 + (ranks - 1) % (len(NETWORKS) - 1))
    ends: Array = np.empty((0, 2), int)
    if plan is not None:
        lines = plan._route.corners(ruler.shape[1] / 2 if ruler.wrap else np.inf)
        ends = np.stack(lines.steps()[:2], axis=1)
    segments = np.stack(np.divmod(ends, ruler.shape[1]), axis=2)
    return Sketch(ruler.shape, archipelago.overview(colours, scale), scale, segments, ruler.wrap)


def draw(axes: Any, islands: "Islands", plan: "Plan | None") -> Any:
    from skerry.draw.plan import Frame, draw_map

    ruler, frame = islands._archipelago.ruler, None
    if islands._transform is not None:
        unit = "" if ruler.unit == "cells" else f" ({ruler.unit})"
        is_geographic = islands._crs and as_crs(islands._crs).is_geographic
        names = ("longitude", "latitude") if is_geographic else (f"x{unit}", f"y{unit}")
        frame = Frame(coefficients(islands._transform), names)
    land = "largest island" if plan is None else "land" if plan.connected else "largest network"
    sketch = sketch_of(islands, plan, -(-max(ruler.shape) // _PIXELS_A_SIDE))
    draw_map(axes, sketch, (islands if plan is None else plan)._summary(), frame, land)
    return axes


def write_picture(target: Any, kind: str, islands: "Islands", plan: "Plan | None") -> None:
    from skerry.draw.figures import figure_for, save_figure

    rows, cols = islands._archipelago.ruler.shape
    figure = figure_for(rows / cols)
    draw(figure.add_subplot(), islands, plan)
    save_figure(figure, target, kind)


def plot_plan(plan: "Plan", axes: Any) -> Any:
    if axes is None:
        from matplotlib import pyplot

        _, axes = pyplot.subplots(layout="constrained")
    return draw(axes, plan.islands, plan)


def plan_png(plan: "Plan") -> bytes:
    write_picture(picture := io.BytesIO(), "png", plan.islands, plan)
    return picture.getvalue()
