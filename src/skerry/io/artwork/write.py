"""Writing outlines, which are in millimetres from the top left, as SVG and DXF."""

from collections.abc import Sequence

from skerry.errors import require
from skerry.model.outlines import Outline, are_lines, flattened
from skerry.runtime.arrays import Array

_FLATNESS = 0.01  # Millimetres.


def _figures(numbers: Array | Sequence[float]) -> str:
    return " ".join(f"{number:.3f}".rstrip("0").rstrip(".") for number in numbers)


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
    for outline in outlines:
        steps = [
            f"L{_figures(segment[3])}" if is_line else f"C{_figures(segment[1:].ravel())}"
            for segment, is_line in zip(outline, are_lines(outline), strict=True)
        ]
        if steps[-1][0] == "L":
            steps = steps[:-1]
        lines.append(f'<path fill="black" d="M{_figures(outline[0, 0])} {" ".join(steps)} Z"/>')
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
    layers = {"CUT": [flattened(each, _FLATNESS) * (1, -1) + (0, height) for each in outlines]}
    layers |= {"SHEET": [[(0, 0), (width, 0), size, (0, height)]]} if edge else {}  # type: ignore[list-item]
    for name, polygons in layers.items():
        document.layers.add(name)
        for corners in polygons:
            space.add_lwpolyline(corners, format="xy", close=True, dxfattribs={"layer": name})
    document.saveas(path)
