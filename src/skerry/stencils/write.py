"""Writing a stencil at true size."""

import math

from PIL import Image

from skerry.io.artwork.write import write_dxf, write_pdf, write_svg
from skerry.model.outlines import flatten
from skerry.results.files import saving
from skerry.results.formats import STENCIL_FORMATS
from skerry.stencils.engine.rasterize import rasterize
from skerry.stencils.engine.sheet import Sheet
from skerry.stencils.engine.workpiece import Design

_MM_AN_INCH = 25.4
_USUAL_DPI = 300
_DOTS_A_BRIDGE = 12
_MOST_DOTS = 1e8
_FLATNESS = 0.05  # In dots.


def save_stencil(sheet: Sheet, design: Design, path: str, overwrite: bool, edge: bool) -> None:
    with saving(path, STENCIL_FORMATS, overwrite) as (draft, suffix):
        if suffix == ".png":
            _write_png(draft, sheet, design)
        elif suffix == ".svg":
            write_svg(draft, sheet.size, sheet.outlines, edge)
        elif suffix == ".pdf":
            write_pdf(draft, sheet.size, sheet.outlines, edge)
        else:
            write_dxf(draft, sheet.size, sheet.outlines, edge)


def _write_png(path: str, sheet: Sheet, design: Design) -> None:
    width, height = sheet.size
    is_fine = design.bridge_width * _USUAL_DPI / _MM_AN_INCH < _DOTS_A_BRIDGE
    most_dpi = int(_MM_AN_INCH * math.sqrt(_MOST_DOTS / width / height))
    dpi = max(1, min(2 * _USUAL_DPI if is_fine else _USUAL_DPI, most_dpi))
    rows = round(height * dpi / _MM_AN_INCH) or 1
    cols = round(width * dpi / _MM_AN_INCH) or 1
    polygons = [flatten(each * dpi / _MM_AN_INCH, _FLATNESS) for each in sheet.outlines]
    image = Image.fromarray(255 - rasterize(polygons, (rows, cols)))
    image.save(path, dpi=(dpi, dpi), compress_level=3)
