"""Writing outlines, which are in millimetres from the top left, as SVG, DXF and PDF."""

from collections.abc import Sequence

import numpy as np

from skerry.errors import require
from skerry.model.outlines import FLATNESS, Outline, are_lines, flatten, signed_area
from skerry.runtime.arrays import Array

_MM_AN_INCH = 25.4


def _figures(numbers: Array | Sequence[float]) -> str:
    return " ".join(f"{number:.3f}".rstrip("0").rstrip(".") for number in numbers)


def path_data(outline: Outline) -> str:
    """Return an outline as the `d` of an SVG path."""
    steps = [
        f"L{_figures(segment[3])}" if is_line else f"C{_figures(segment[1:].ravel())}"
        for segment, is_line in zip(outline, are_lines(outline), strict=True)
    ]
    if steps[-1][0] == "L":
        steps = steps[:-1]
    return f"M{_figures(outline[0, 0])} {' '.join(steps)} Z"


def write_svg(
    path: str, size: tuple[float, float], outlines: Sequence[Outline], edge: bool
) -> None:
    width, height = _figures(size).split()
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}mm" height="{height}mm" '
        f'viewBox="0 0 {width} {height}">',
    ]
    if edge:
        style = 'fill="none" stroke="black" stroke-width="0.05"'
        lines.append(f'<rect width="{width}" height="{height}" {style}/>')
    paths = list(map(path_data, outlines))
    if any(signed_area(flatten(each, FLATNESS)) < 0 for each in outlines):
        paths = [" ".join(paths)]  # A hole shows only in the path that is around it.
    lines += [f'<path fill="black" d="{data}"/>' for data in paths]
    with open(path, "w", encoding="utf-8") as file:
        file.write("\n".join([*lines, "</svg>\n"]))


def write_dxf(
    path: str, size: tuple[float, float], outlines: Sequence[Outline], edge: bool
) -> None:
    """Write outlines as a DXF in millimetres.

    Each outline is a closed polyline, which every cutter's program takes. Its y runs upwards.
    """
    ezdxf = require("ezdxf", "stencil", "writing DXF")
    width, height = size
    document = ezdxf.new("R2000", units=ezdxf.units.MM)
    space = document.modelspace()
    document.header["$EXTMIN"] = (0, 0, 0)
    document.header["$EXTMAX"] = (width, height, 0)
    space.dxf.extmin = (0, 0, 0)
    space.dxf.extmax = (width, height, 0)
    space.dxf.limmin = (0, 0)
    space.dxf.limmax = size
    document.set_modelspace_vport(1.1 * max(size), (width / 2, height / 2))
    layers = {"CUT": [flatten(each, FLATNESS) * (1, -1) + (0, height) for each in outlines]}
    layers |= {"SHEET": [[(0, 0), (width, 0), size, (0, height)]]} if edge else {}  # type: ignore[list-item]
    for name, polygons in layers.items():
        document.layers.add(name)
        for corners in polygons:
            space.add_lwpolyline(corners, format="xy", close=True, dxfattribs={"layer": name})
    document.saveas(path)


def write_pdf(
    path: str, size: tuple[float, float], outlines: Sequence[Outline], edge: bool
) -> None:
    """Write outlines, filled black, on one page of the sheet's size."""
    from matplotlib.backends.backend_pdf import FigureCanvasPdf
    from matplotlib.figure import Figure
    from matplotlib.patches import PathPatch, Rectangle
    from matplotlib.path import Path

    width, height = size
    figure = Figure((width / _MM_AN_INCH, height / _MM_AN_INCH), frameon=False)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    curves = []
    for outline in outlines:
        points = np.vstack([outline[0, 0], outline[:, 1:].reshape(-1, 2), outline[0, 0]])
        codes = [Path.MOVETO, *[Path.CURVE4] * (len(points) - 2), Path.CLOSEPOLY]
        curves.append(Path(points, codes))
    axes.add_patch(PathPatch(Path.make_compound_path(*curves), facecolor="black", linewidth=0))
    if edge:
        axes.add_patch(Rectangle((0, 0), width, height, fill=False, linewidth=0.5, clip_on=False))
    FigureCanvasPdf(figure).print_pdf(path, metadata={"CreationDate": None})  # type: ignore[no-untyped-call]
