"""A joined map as text that suits a stream: its size, its encoding and its colours."""

import os
import shutil
from typing import TYPE_CHECKING, TextIO

import numpy as np

from skerry.bridges.draw import sketch_of
from skerry.draw import terminal
from skerry.labeling.labeling import Labeling
from skerry.model.grid import Grid
from skerry.model.values import distinct, is_text
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from skerry.bridges.draw import Joins

_LINES_BELOW_THE_MAP = 4


def map_text(file: TextIO, source: Grid | None, labeling: Labeling, joins: "Joins") -> str:
    columns, lines = shutil.get_terminal_size()
    lines = max(1, lines - _LINES_BELOW_THE_MAP)
    is_fancy = file.isatty() and _can_print(file, terminal.UNICODE_SYMBOLS)
    symbols = terminal.UNICODE_SYMBOLS if is_fancy else terminal.ASCII_SYMBOLS
    scale = terminal.fitting_scale(labeling.metric.shape, lines, columns)
    sketch = sketch_of(labeling, joins, scale)
    own = _own_symbols(file, source)
    if sketch.stagger:  # Lines of characters cannot follow its steps, so the cells are marked.
        sketch = sketch._replace(filled=sketch.segments.reshape(-1, 2))
        own = None
    return terminal.map_text(sketch, lines, columns, symbols, _wants_colour(file), own)


def _wants_colour(file: TextIO) -> bool:
    is_dumb = os.environ.get("TERM") == "dumb"
    return file.isatty() and not is_dumb and not os.environ.get("NO_COLOR")


def _can_print(file: TextIO, text: str) -> bool:
    try:
        text.encode(file.encoding or "utf-8")
    except UnicodeEncodeError:
        return False
    return text.isprintable()


def _own_symbols(file: TextIO, source: Grid | None) -> Array | None:
    """Return a text map's cells, if each is one character."""
    if source is None or not is_text(source.values):
        return None
    values = np.asarray(source.values).astype(str, copy=False)
    present = distinct(values)
    if max(map(len, present)) > 1 or not _can_print(file, "".join(present)):
        return None
    return np.where(values == "", " ", values)
