"""`make_stencil` and `Stencil`."""

import io
import os
from typing import Any

from skerry.api.result import Result
from skerry.errors import InputError, naming, warn
from skerry.formatting import counted
from skerry.inputs.artwork import artwork_of
from skerry.inputs.checks import whole_number
from skerry.inputs.file import as_file, is_file, name_of
from skerry.io.targets import PICTURES, check_target
from skerry.model.outlines import flattened
from skerry.model.units import millimetres
from skerry.outputs.plots import new_axes, write_plot
from skerry.outputs.stencil_files import save_stencil
from skerry.runtime.atomic import replacing
from skerry.stencils.sheet import Design, Sheet, sheet_for

_ASSUMED_DPI = 96


class Stencil(Result):
    """A sheet with artwork cut out and every loose piece held, as `make_stencil` returns it.

    Lengths are in millimetres, and places are (x, y) from the sheet's top left corner.

    Attributes:
        width: Of the sheet, margins included.
        height: Likewise.
        bridges: The two ends of each bridge, by bridge, end and axis.
        pieces: The centre of each piece that needed bridges.
        lacking: Those that had no room for as many as were asked for.
        specks: The centre of each speck that was too small to hold, and is cut away.

    >>> stencil = skerry.make_stencil(text="O", width="40mm")
    >>> len(stencil.pieces), len(stencil.bridges)
    (1, 2)
    """

    def __init__(self, sheet: Sheet, design: Design) -> None:
        self._sheet = sheet
        self._design = design
        self.width, self.height = sheet.size
        self.bridges = sheet.bridges
        self.pieces = sheet.loose
        self.lacking = sheet.lacking
        self.specks = sheet.specks

    def save(
        self, path: str | os.PathLike[str], overwrite: bool = False, edge: bool = False
    ) -> None:
        """Write the cut-outs at true size: as `.svg`, `.dxf`, or black on white as `.png`.

        `edge` adds the sheet's own outline to an SVG or a DXF, so that it is cut too.
        """
        save_stencil(self._sheet, self._design, os.fspath(path), overwrite, edge)

    def save_preview(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write what `plot` draws, as `.png` or `.svg`."""
        suffix = check_target(os.fspath(path), PICTURES, overwrite)
        with replacing(os.fspath(path)) as draft:
            write_plot(draft, suffix[1:], self.height / self.width, self.plot)

    def plot(self, ax: Any = None) -> Any:
        """Draw the sheet with its bridges marked, on Matplotlib axes or new ones. Return them."""
        from skerry.draw.stencil import draw_stencil

        sheet = self._sheet
        axes = ax or new_axes()
        cuts = [flattened(each, max(sheet.size) / 20_000) for each in sheet.outlines]
        notes = {"dropped speck": sheet.specks, "too few bridges": sheet.lacking}
        draw_stencil(axes, sheet.size, cuts, sheet.marks, notes, str(self))
        return axes

    def _facts(self) -> dict[str, Any]:
        return {
            "unit": "mm",
            "width": self.width,
            "height": self.height,
            "bridges": self.bridges,
            "pieces": self.pieces,
            "lacking": self.lacking,
            "specks": self.specks,
        }

    def __str__(self) -> str:
        return (
            f"{self.width:.4g} x {self.height:.4g} mm, {counted(len(self.pieces), 'loose piece')}, "
            f"{counted(len(self.bridges), 'bridge')} of {self._design.bridge_width:.3g} mm"
        )

    def __repr__(self) -> str:
        return f"<Stencil: {self}>"

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        write_plot(picture, "png", self.height / self.width, self.plot)
        return picture.getvalue()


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

    >>> skerry.make_stencil("examples/stencil.png", "12cm", margin=0).width
    120.0
    """
    design = Design(
        0 if width is None else millimetres(width, "width"),
        millimetres(bridge_width, "bridge_width"),
        whole_number(bridges, "bridges", 1),
        millimetres(margin, "margin", may_be_zero=True),
    )
    with naming(name_of(as_file(source)) if is_file(source) else ""):
        ink, own_width, assumption = artwork_of(
            source, text, None if font is None else os.fspath(font)
        )
        if ink.max() < 128 or (invert and ink.min() > 127):
            raise InputError("there is no artwork: all of the picture is of one colour")
        if not own_width:
            assumption = f"it has no dpi, so {_ASSUMED_DPI} was assumed"
        if assumption and not design.width:
            warn(f"{assumption}; width= (--width) sets its size")
        design = design._replace(
            width=design.width or own_width or ink.shape[1] / _ASSUMED_DPI * 25.4
        )
        return Stencil(sheet_for(255 - ink if invert else ink, design), design)
