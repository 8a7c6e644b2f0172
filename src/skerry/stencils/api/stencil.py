"""`make_stencil` and `Stencil`."""

import io
import os
from typing import TYPE_CHECKING, Any, Literal

from skerry.errors import InputError, naming
from skerry.formatting import counted
from skerry.io.targets import PICTURES
from skerry.model.outlines import flatten
from skerry.model.units import millimetres
from skerry.results.files import saving
from skerry.results.plots import new_axes, write_plot
from skerry.results.result import Result
from skerry.sources.checks import one_of, whole_number
from skerry.sources.file import as_file, is_file, name_of
from skerry.stencils.engine.sheet import DIRECTIONS, Sheet, bridged_sheet, sheet_with
from skerry.stencils.engine.workpiece import Design, Workpiece, workpiece_of
from skerry.stencils.read.artwork import Inking, Lettering, ink_and_width
from skerry.stencils.read.bridges import checked_bridges
from skerry.stencils.write import save_stencil

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEAST_MARGIN_FOR_MARKS = 5


class Stencil(Result):
    """A sheet with artwork cut out and every loose piece held, as `make_stencil` returns it.

    Lengths are in millimetres, and places are (x, y) from the sheet's top left corner.

    Attributes:
        width: Of the sheet, margins included.
        height: Likewise.
        bridges: The two ends of each bridge, by bridge, end and axis.
        pieces: The centre of each piece that needed bridges.
        lacking: Those that had no room for as many as were asked for, or that given bridges do
            not hold.
        specks: The centre of each speck that was too small to hold, and is cut away.
        ribs: A place on each part of the sheet that is so long and thin that it may tear.
    >>> stencil = skerry.make_stencil(text="O", width="40mm")
    >>> len(stencil.pieces), len(stencil.bridges)
    (1, 2)
    """

    def __init__(self, sheet: Sheet, workpiece: Workpiece) -> None:
        self._sheet = sheet
        self._workpiece = workpiece
        self._design = workpiece.design
        self.width, self.height = sheet.size
        self.bridges = sheet.bridges
        self.pieces = sheet.loose
        self.lacking = sheet.lacking
        self.specks = sheet.specks
        self.ribs = sheet.ribs

    def with_bridges(self, bridges: object) -> "Stencil":
        """Return the same artwork with exactly these bridges: their ends, or a file of `--json`.

        `lacking` then has the pieces that they do not hold. Such a piece keeps its own outline.

        >>> ring = skerry.make_stencil(text="O", width="40mm")
        >>> len(ring.with_bridges(ring.bridges[:1]).lacking)
        0
        """
        ends = checked_bridges(bridges, self._sheet.size)
        return Stencil(sheet_with(self._workpiece, ends), self._workpiece)

    def save(
        self, path: str | os.PathLike[str], overwrite: bool = False, edge: bool = False
    ) -> None:
        """Write the cut-outs at true size: as `.svg`, `.dxf`, `.pdf` or `.png`.

        `edge` adds the sheet's own outline to all but a PNG, so that it is cut too.
        """
        save_stencil(self._sheet, self._design, os.fspath(path), overwrite, edge)

    def save_preview(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write what `plot` draws, as `.png` or `.svg`."""
        with saving(path, PICTURES, overwrite) as (draft, suffix):
            write_plot(draft, suffix[1:], self.height / self.width, self.plot)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the sheet with its bridges marked, on Matplotlib axes or new ones. Return them."""
        from skerry.stencils.draw import draw_stencil

        sheet = self._sheet
        axes = ax or new_axes()
        cuts = [flatten(each, max(sheet.size) / 20_000) for each in sheet.outlines]
        notes = {"dropped speck": sheet.specks, "too few bridges": sheet.lacking}
        draw_stencil(axes, sheet.size, cuts, sheet.marks, sheet.rib_marks, notes, str(self))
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
            "ribs": self.ribs,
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
    source: object = None,
    width: float | str | None = None,
    bridge_width: float | str = "1.5mm",
    bridges: int = 2,
    margin: float | str = "10mm",
    *,
    invert: bool = False,
    text: str | None = None,
    font: str | os.PathLike[str] | None = None,
    letter_height: float | str | None = None,
    align: Literal["left", "center", "right"] | None = None,
    color: str | tuple[int, int, int] | None = None,
    threshold: float | Literal["auto"] | None = None,
    smooth: float | str | None = None,
    min_size: float | str | None = None,
    direction: Literal["auto", "vertical", "horizontal"] = "auto",
    bridges_from: object = None,
    letter_spacing: float | str | None = None,
    line_spacing: float | None = None,
    marks: bool = False,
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
        text: Words to use in place of a source.
        font: A font's file, or an installed one's name, for `text` or the text in an SVG.
        letter_height: That of the text's capitals, in place of `width`.
        align: Of the text's lines; by default they are centred.
        color: Cut only the picture's colour that is nearest to this, such as `"#ffcc44"`.
        threshold: Cut what is darker than this brightness, from 0 to 255. `"auto"` picks it, and
            evens out a scan's shading.
        smooth: A length: the blur before the threshold.
        min_size: A length: drop the cut-outs and fill the holes that are under this.
        direction: In which all bridges run.
        bridges_from: Exactly these bridges, as for `Stencil.with_bridges`.
        letter_spacing: A length that is added between the text's letters.
        line_spacing: From line to line, as a multiple of the font's own line height.
        marks: Cut registration marks in the margin, which must be 5 mm or more.

    It warns of specks that it drops, of thin ribs, of colours that it cuts as one, and of pieces
    that have no room for their bridges.
    >>> skerry.make_stencil("examples/stencil.png", "12cm", margin=0).width
    120.0
    """
    design = Design(
        width=0,
        bridge_width=millimetres(bridge_width, "bridge_width"),
        bridges=whole_number(bridges, "bridges", 1),
        margin=millimetres(margin, "margin", may_be_zero=True),
        direction=one_of(direction, "direction", DIRECTIONS),
        min_size=0 if min_size is None else millimetres(min_size, "min_size", may_be_zero=True),
        has_marks=bool(marks),
    )
    if marks and design.margin < _LEAST_MARGIN_FOR_MARKS:
        raise InputError(
            f"registration marks need a margin of {_LEAST_MARGIN_FOR_MARKS} mm or more"
        )
    if isinstance(color, str) and color == "all":
        raise InputError("for a stencil of each colour, call make_layers")
    lettering = Lettering(text, font, align, letter_height, letter_spacing, line_spacing)
    inking = Inking(color, threshold, smooth, invert)
    with naming(name_of(as_file(source)) if is_file(source) else ""):
        ink, picture_width = ink_and_width(source, width, lettering, inking)
        workpiece = workpiece_of(ink, design._replace(width=picture_width))
        if bridges_from is None:
            return Stencil(bridged_sheet(workpiece), workpiece)
    return Stencil(sheet_with(workpiece, checked_bridges(bridges_from, workpiece.size)), workpiece)
