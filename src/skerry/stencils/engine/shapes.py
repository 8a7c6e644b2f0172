"""The shape of each loose piece, and of the artwork around it.

A counter is a hole in the artwork, such as the middle of an O. A figure is a connected part of the
artwork, such as a letter. Points are (x, y) in pixels.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from skerry.runtime.arrays import Array
from skerry.stencils.engine.pieces import SHEET, Pieces, boxes_of, label_pieces

_TRACE = 20  # Of 255: the least ink that belongs to a figure.
_UNLIKE = 160  # A shift of half a pixel changes no pixel's ink by this much.
# The share of their ink in which two shapes may differ: twins, and a figure and its mirror image.
_TWIN_SLACK = 0.015
_MIRROR_SLACK = 0.05
_SURROUNDINGS = 2.5  # In bridge widths.
_NARROW = 1.3  # Likewise: the width of a loop in a script.
_SIZE_SLACK = 2  # In pixels.


class Outlook(NamedTuple):
    """The ink of one figure in a window, and the window's top left corner."""

    ink: Array
    corner: Array


class Shapes:
    """By piece: `boxes` and `centres` are its counter's if `is_counter`, and else its core's."""

    def __init__(self, ink: Array, pieces: Pieces, width: float) -> None:
        self._ink = ink
        self._reach = round(_SURROUNDINGS * width)
        count = len(pieces.is_thin)
        parts, part_count = label_pieces(ink < 128)
        homes = np.zeros(count, np.int64)
        is_core = pieces.cores > 0
        homes[pieces.cores[is_core]] = parts[is_core]
        sharing = np.bincount(homes[~pieces.is_detail], minlength=part_count + 1)
        self.is_counter = (sharing[homes] == 1) & ~pieces.is_detail
        self.is_counter[: SHEET + 1] = False
        owners = np.zeros(part_count + 1, np.int32)
        owners[homes[self.is_counter]] = np.flatnonzero(self.is_counter)
        self._regions = np.where(is_core, pieces.cores, owners[parts])
        self.is_narrow = np.ones(count, bool)
        self.is_narrow[pieces.cores[pieces.clearances > _NARROW * width / 2]] = False
        self.boxes = boxes_of(self._regions, count - 1)
        self.centres = _centres(self._regions, count)
        self._figures, figure_count = label_pieces(ink > _TRACE, diagonal=True)
        self._figure_boxes = boxes_of(self._figures, figure_count)
        self._mirror_axes: dict[int, float | None] = {}
        self._by_size = defaultdict(list)
        for piece in range(SHEET + 1, count):
            self._by_size[self.size(piece)].append(piece)

    def size(self, piece: int) -> tuple[int, int]:
        top, left, bottom, right = self.boxes[piece].tolist()
        return bottom - top, right - left

    def _figure_around(self, piece: int) -> int:
        """Return the first figure above the piece, or 0."""
        top, left, _, right = self.boxes[piece].tolist()
        col = left + int(np.argmax(self._regions[top, left:right] == piece))
        above = self._figures[:top, col]
        found = np.flatnonzero(above)
        return int(above[found[-1]]) if len(found) else 0

    def _window(self, figure: int, top: int, left: int, bottom: int, right: int) -> Array:
        """Return a figure's ink in a window, which may reach beyond the picture."""
        inside = np.s_[max(top, 0) : bottom, max(left, 0) : right]
        seen = np.where(self._figures[inside] == figure, self._ink[inside], 0)
        window = np.zeros((bottom - top, right - left), np.int16)
        window[max(-top, 0) :, max(-left, 0) :][: len(seen), : seen.shape[1]] = seen
        return window

    def outlook(self, piece: int, reach: int) -> Outlook:
        """Return the figure around a piece, up to so many pixels from it."""
        top, left, bottom, right = self.boxes[piece] + (-reach, -reach, reach, reach)
        ink = self._window(self._figure_around(piece), top, left, bottom, right)
        return Outlook(ink, np.array([left, top]))

    def mirror_axis(self, piece: int) -> float | None:
        """Return the x about which the figure around a piece is symmetric, if it is."""
        figure = self._figure_around(piece)
        if figure and figure not in self._mirror_axes:
            top, left, bottom, right = self._figure_boxes[figure].tolist()
            ink = self._window(figure, top, left, bottom, right)
            axis = left + 0.5 + np.average(np.arange(right - left), weights=ink.sum(axis=0))
            is_symmetric = _are_alike(ink, ink[:, ::-1], _MIRROR_SLACK)
            self._mirror_axes[figure] = float(axis) if is_symmetric else None
        return self._mirror_axes.get(figure)

    def slant(self, piece: int) -> float:
        """Return how far a piece's middle moves to the right for each pixel down."""
        top, left, bottom, right = self.boxes[piece].tolist()
        rows, cols = np.nonzero(self._regions[top:bottom, left:right] == piece)
        rows = rows - rows.mean()
        return float(rows @ cols / max(rows @ rows, 1))

    def twins(self, piece: int, is_wanted: Array) -> list[int]:
        """Return those of the wanted pieces that have this one's shape and surroundings."""
        height, width = self.size(piece)
        slack = range(-_SIZE_SLACK, _SIZE_SLACK + 1)
        sizes = [(height + taller, width + wider) for taller in slack for wider in slack]
        others = [x for size in sizes for x in self._by_size.get(size, ()) if is_wanted[x]]
        if not others:
            return []
        model = self.outlook(piece, self._reach)
        twins = []
        for other in others:
            shift = self.centres[other] - self.centres[piece]
            left, top = np.rint(model.corner + shift).astype(int).tolist()
            bottom = top + len(model.ink)
            right = left + model.ink.shape[1]
            ink = self._window(self._figure_around(other), top, left, bottom, right)
            if _are_alike(model.ink, ink, _TWIN_SLACK):
                twins.append(other)
        return twins


def _are_alike(first: Array, second: Array, slack: float) -> bool:
    unlike = np.count_nonzero(np.abs(first - second) > _UNLIKE)
    return bool(unlike <= slack * np.count_nonzero(first > 127))


def _centres(regions: Array, count: int) -> Array:
    rows, cols = np.nonzero(regions > SHEET)
    owners = regions[rows, cols]
    sums = np.stack([np.bincount(owners, each + 0.5, count) for each in (cols, rows)], axis=1)
    centres: Array = sums / np.maximum(np.bincount(owners, minlength=count), 1)[:, None]
    return centres
