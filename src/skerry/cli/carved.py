"""What `connect` and `steiner` share: the map in the terminal, and the file of `--carved`."""

import shutil
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from skerry.api.pictures import sketch_of
from skerry.bridges.tunnels import Tunnels
from skerry.cli.console import wants_colour
from skerry.cli.inputs import reading_of
from skerry.draw import terminal
from skerry.errors import InputError, naming
from skerry.io.atomic import replacing
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.raster.write import write_mask
from skerry.io.targets import RASTERS, suffix_of
from skerry.labeling.labeling import Labeling
from skerry.model.grid import Grid
from skerry.model.values import distinct, is_text
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from skerry.api.pictures import Joins

_MASK_FORMATS = (*RASTERS, ".txt", ".csv", ".png", ".bmp", ".gif", ".pbm")
_LINES_BELOW_THE_MAP = 4


class CarvedOutput:
    """It takes its own options out of the command's."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._path, self._fill = options.pop("carved"), options.pop("fill")
        self._width, self._options = options.pop("bridge_width"), options
        for flag, value in (("--bridge-width", self._width), ("--fill", self._fill)):
            if value is not None and not self._path:
                raise InputError(f"{flag} has no meaning without --carved")
        if self._fill is not None and options["unscale"]:
            raise InputError(
                "--fill writes values as they are stored, so it cannot go with --unscale"
            )

    @property
    def targets(self) -> list[tuple[str, tuple[str, ...]]]:
        if not self._path:
            return []
        return [(self._path, _MASK_FORMATS if self._fill is None else (suffix_of(self._path),))]

    def check(self, source: Any) -> None:
        """Refuse a fill that the map cannot take, before the work."""
        if self._fill is not None:
            from skerry.io.editing.files import Original, way_to_write

            if not isinstance(source, Grid):
                raise InputError("polygons have no cells to fill; leave out --fill")
            reading = reading_of(dict(self._options))
            self._original = Original(source, self._options["source"], reading)
            with naming(self._path):
                self._way = way_to_write(self._original, self._path, self._fill)

    def save(self, tunnels: Tunnels) -> None:
        if not self._path:
            return
        metric, width = tunnels.labeling.metric, self._width or 1
        with replacing(self._path) as draft, naming(self._path):
            if self._fill is None:
                blocks = tunnels.carved_blocks(width)
                write_mask(draft, RasterBlocks(metric.shape, "bool", blocks, metric.georeference))
            else:
                from skerry.io.editing.files import write_filled

                write_filled(self._original, draft, self._way, tunnels.dug_cells(width), self._fill)


def drawn(source: Any, labeling: Labeling, joins: "Joins") -> str:
    columns, lines = shutil.get_terminal_size()
    lines = max(1, lines - _LINES_BELOW_THE_MAP)
    is_fancy = sys.stdout.isatty() and _can_print(terminal.UNICODE_SYMBOLS)
    symbols = terminal.UNICODE_SYMBOLS if is_fancy else terminal.ASCII_SYMBOLS
    sketch = sketch_of(
        labeling, joins, terminal.fitting_scale(labeling.metric.shape, lines, columns)
    )
    return terminal.map_text(sketch, lines, columns, symbols, wants_colour(), _own_symbols(source))


def _can_print(text: str) -> bool:
    try:
        text.encode(sys.stdout.encoding or "ascii")
    except UnicodeEncodeError:
        return False
    return text.isprintable()


def _own_symbols(source: Any) -> Array | None:
    """Return a text map's cells, if each is one character."""
    if not isinstance(source, Grid) or not is_text(source.values):
        return None
    values = np.asarray(source.values).astype(str, copy=False)
    present = distinct(values)
    if max(map(len, present)) > 1 or not _can_print("".join(present)):
        return None
    return np.where(values == "", " ", values)
