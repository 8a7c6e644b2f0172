"""`make_stencil` and `Stencil`."""

import io
import os
from typing import Any

import numpy as np
from PIL import Image

from skerry.api.checks import whole_number
from skerry.errors import InputError, naming, warn
from skerry.formatting import counted
from skerry.io.artwork import pictures
from skerry.io.artwork.text import default_font, from_text
from skerry.io.artwork.write import write_dxf, write_svg
from skerry.io.atomic import replacing
from skerry.io.targets import check_target
from skerry.model.artwork import Artwork
from skerry.model.outlines import flattened
from skerry.model.units import millimetres
from skerry.stencils.rasterize import rasterize
from skerry.stencils.sheet import Design, Sheet, sheet_for

STENCIL_FORMATS = (".svg", ".dxf", ".png")
_ASSUMED_DPI = 96
_DOTS_A_BRIDGE, _MOST_DOTS = 12, 1e8


class Stencil:
    """A sheet with artwork cut out and every loose piece held, as `make_stencil` returns it.

    Lengths are in millimetres, and places are (x, y) from the sheet's top left corner.

    Attributes:
        width: Of the sheet, margins included.
        height: Likewise.
        bridges: The two ends of each bridge, by bridge, end and axis.
        pieces: The centre of each piece that needed bridges.
        lacking: Those that had no room for as many as were asked for.
        specks: The centre of each speck that was too small to hold, and is cut away.
    """

    def __init__(self, sheet: Sheet, design: Design) -> None:
        self._sheet, self._design = sheet, design
        self.width, self.height = sheet.size
        self.bridges, self.pieces = sheet.bridges, sheet.loose
        self.lacking, self.specks = sheet.lacking, sheet.specks

    def save(
        self, path: str | os.PathLike[str], overwrite: bool = False, edge: bool = False
    ) -> None:
        """Write the cut-outs at true size: as `.svg`, `.dxf`, or black on white as `.png`.

        `edge` adds the sheet's own outline to an SVG or a DXF, so that it is cut too.
        """
        suffix = check_target(path := os.fspath(path), STENCIL_FORMATS, overwrite)
        with replacing(path) as draft:
            if suffix == ".png":
                self._write_png(draft)
            else:
                write = write_svg if suffix == ".svg" else write_dxf
                write(draft, self._sheet.size, self._sheet.outlines, edge)

    def _write_png(self, path: str) -> None:
        dpi = 300 if self._design.bridge_width * 300 / 25.4 >= _DOTS_A_BRIDGE else 600
        dpi = max(1, min(dpi, int(25.4 * (_MOST_DOTS / self.width / self.height) ** 0.5)))
        shape = round(self.height * dpi / 25.4) or 1, round(self.width * dpi / 25.4) or 1
        polygons = [flattened(each * dpi / 25.4, 0.05) for each in self._sheet.outlines]
        Image.fromarray(255 - rasterize(polygons, shape)).save(
            path, dpi=(dpi, dpi), compress_level=3
        )

    def plot(self, ax: Any = None) -> Any:
        """Draw the sheet with its bridges marked, on Matplotlib axes or new ones. Return them."""
        from skerry.api.pictures import new_axes
        from skerry.draw.stencil import draw_stencil

        sheet, axes = self._sheet, ax or new_axes()
        cuts = [flattened(each, max(sheet.size) / 20_000) for each in sheet.outlines]
        notes = {"dropped speck": sheet.specks, "too few bridges": sheet.lacking}
        draw_stencil(axes, sheet.size, cuts, sheet.marks, notes, str(self))
        return axes

    def __str__(self) -> str:
        return (
            f"{self.width:.4g} x {self.height:.4g} mm, {counted(len(self.pieces), 'loose piece')}, "
            f"{counted(len(self.bridges), 'bridge')} of {self._design.bridge_width:.3g} mm"
        )

    def __repr__(self) -> str:
        return f"<Stencil: {self}>"

    def _repr_png_(self) -> bytes:
        write_preview(picture := io.BytesIO(), "png", self)
        return picture.getvalue()


def write_preview(target: Any, kind: str, stencil: Stencil) -> None:
    from skerry.draw.figures import figure_for, save_figure

    figure = figure_for(stencil.height / stencil.width)
    stencil.plot(figure.add_subplot())
    save_figure(figure, target, kind)


def make_stencil(
    source: Any = None,
    width: float | str | None = None,
    bridge_width: float | str = "1.5mm",
    bridges: int = 2,
    margin: float | str = "10mm",
    *,
    invert: bool = False,
    text: str | None = None,
    font: str | os.PathLike[str] | None = None,
) -> Stencil:
    """Cut artwork out of a sheet, and bridge every piece that would fall out.

    Args:
        source: A PNG, JPEG, WebP or SVG (a path or its bytes), a Pillow image, or an array. The
            artwork is what differs from the ground: transparency, or the border's colour.
        width: Of the picture; by default its own. Lengths are millimetres, or such as `"4in"`.
        bridge_width: A join that is thinner than this does not count as holding.
        bridges: How many hold each loose piece, spread around it.
        margin: The sheet that is added around the picture.
        invert: Cut out the ground, and keep the artwork.
        text: Words to use in place of a source. Each line is centred.
        font: A TrueType or OpenType file, for `text` or the text in an SVG.

    It warns of specks that it drops, and of pieces that have no room for their bridges.
    """
    design = Design(
        0 if width is None else millimetres(width, "width"),
        millimetres(bridge_width, "bridge_width"),
        whole_number(bridges, "bridges", 1),
        millimetres(margin, "margin", may_be_zero=True),
    )
    with naming(os.fspath(source) if isinstance(source, str | os.PathLike) else ""):
        ink, own_width = _artwork(source, text, None if font is None else os.fspath(font))
        if ink.max() < 128 or (invert and ink.min() > 127):
            raise InputError("there is no artwork: all of the picture is of one colour")
        if not (design.width or own_width):
            warn(f"it has no dpi, so {_ASSUMED_DPI} was assumed; width= (--width) sets its size")
        design = design._replace(
            width=design.width or own_width or ink.shape[1] / _ASSUMED_DPI * 25.4
        )
        return Stencil(sheet_for(255 - ink if invert else ink, design), design)


def _artwork(source: Any, text: Any, font: str | None) -> Artwork:
    if (source is None) == (text is None):
        raise InputError("give a picture or text= (--text), but not both")
    if text is not None:
        return from_text(str(text), font or default_font())
    if isinstance(source, str | os.PathLike):
        try:
            with open(source, "rb") as file:
                source = file.read()
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror}") from error
    if isinstance(source, bytes):
        return pictures.read_artwork(source, font)
    if isinstance(source, Image.Image):
        return pictures.from_image(source)
    try:
        return pictures.from_array(np.asarray(source))
    except InputError:
        raise
    except ValueError as error:
        raise InputError("the rows of a picture must all be equally long") from error
