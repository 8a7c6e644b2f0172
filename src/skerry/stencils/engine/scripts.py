"""Telling slanted or joined lettering, which a straight line through its counters would maim."""

import numpy as np

from skerry.runtime.arrays import Array
from skerry.stencils.engine.pieces import boxes_of, label_pieces

_SLANTS = np.linspace(-0.7, 0.7, 29)
_LEAST_SLANT = 0.04
_CLEARLY = 1.15  # So much sharper than upright must the columns be, along the slant.
_ONE_WAY = 1.6  # And so much sharper than along its mirror image, as A and V are not.
_WORD = 1.1  # A figure of several letters is at least so many times as wide as tall.
_STROKES = 5  # Some row of a word crosses at least so many.


def is_script(ink: Array) -> bool:
    """Return whether some artwork leans, or is mostly in figures that look like whole words."""
    is_ink = ink > 127
    return bool(is_ink.any()) and (_leans(is_ink) or _is_joined(is_ink))


def _leans(is_ink: Array) -> bool:
    """Shear the sides of the strokes. They line up best at the letters' slant."""
    steps = np.diff(is_ink.astype(np.int8), axis=1)
    if np.count_nonzero(steps > 0, axis=1).max(initial=0) < _STROKES:  # A lone 4 or 7 leans too.
        return False
    sharpness = _sharpness(steps > 0) + _sharpness(steps < 0)
    best = int(sharpness.argmax())
    is_one_way = sharpness[best] > _ONE_WAY * sharpness[-1 - best]
    return bool(is_one_way and sharpness[best] > _CLEARLY * sharpness[_SLANTS < _LEAST_SLANT].max())


def _sharpness(is_side: Array) -> Array:
    """Return how well some pixels fall into columns, at each slant."""
    rows, cols = np.nonzero(is_side)
    sharpness = []
    for slant in _SLANTS:
        places = cols + slant * rows
        counts = np.bincount((places - places.min()).astype(int) // 2)
        sharpness.append(counts @ counts)
    return np.array(sharpness)


def _is_joined(is_ink: Array) -> bool:
    figures, count = label_pieces(is_ink, diagonal=True)
    sizes = np.bincount(figures.ravel())
    in_words = 0
    for figure, (top, left, bottom, right) in enumerate(boxes_of(figures, count).tolist()[1:], 1):
        if right - left > _WORD * (bottom - top):
            own = figures[top:bottom, left:right] == figure
            strokes = np.count_nonzero(own[:, 1:] & ~own[:, :-1], axis=1).max(initial=0)
            is_mirrored = np.mean(own == own[:, ::-1]) > 0.95
            in_words += sizes[figure] * (strokes >= _STROKES and not is_mirrored)
    return bool(2 * in_words > sizes[1:].sum())
