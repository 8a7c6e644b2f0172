"""The pieces of a sheet. A piece's core is where a disc as wide as a bridge fits.

Two parts of the sheet are one piece only if that disc can slide from one to the other.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from skerry.labeling.runs import Neighbourhood, Strip, find_runs, pack, paint
from skerry.runtime.arrays import Array
from skerry.runtime.threads import WorkerPool

SHEET = 1
"""The piece around all the others."""

_HAIRLINE = 0.16  # A join of less than this share of a bridge's width is none at all.
# Likewise, a part that gets bridges: if joined, and if loose.
_THIN = 0.75
_THINNEST = 0.4
# A bulge that is under this wide is only the tip of a larger part, if their join is this wide.
_TIP = 1.15
_NECK = 0.45


class Pieces(NamedTuple):
    """`cores` numbers the pieces from 1. The other arrays are by number, or by pixel."""

    cores: Array
    clearances: Array  # From each pixel's centre to the artwork, up to a little over a core's.
    is_thin: Array  # The disc fits nowhere, so its core is its widest part.
    is_detail: Array  # It is small, and has a thin join to a larger piece.
    specks: Array  # The pixels of loose parts that are too small to hold.


def clearances_of(is_ink: Array, most: int) -> Array:
    """Return Euclidean distances up to `most`, first along columns and then across them."""
    squares = np.where(is_ink, 0, most**2).astype(np.uint16)
    for across in (np.asarray, np.transpose):
        old = across(squares.copy())
        new = across(squares)
        for step in range(1, most):
            np.minimum(new[step:], old[:-step] + step**2, out=new[step:])
            np.minimum(new[:-step], old[step:] + step**2, out=new[:-step])
    distances: Array = np.sqrt(squares, dtype=np.float32) - np.float32(0.5)
    return distances


def label_pieces(mask: Array, diagonal: bool = False) -> tuple[Array, int]:
    """Number the connected parts of a mask, from 1. Return their count too."""
    strip = Strip(0, mask.shape[1], pack(mask), pack(None), pack(None))
    runs, count = find_runs(strip, Neighbourhood(diagonal, wrap=False))
    return paint(runs, runs.labels + 1, mask.shape[1]), count


def _has_core(labels: Array, count: int, cores: Array) -> Array:
    """Return which labels have a core in them. The label 0 counts as having one."""
    return np.bincount(np.append(0, labels[cores > 0]), minlength=count + 1) > 0


def find_pieces(is_ink: Array, width: float) -> Pieces:
    """Return the pieces of sheet that the artwork leaves.

    `width` is a bridge's, in pixels. The picture has at least that much sheet all around.
    """
    radius = width / 2
    hairline = max(_HAIRLINE * width / 2, 0.4)
    clearances = clearances_of(is_ink, math.ceil(radius) + 4)
    levels = radius + 0.3, _THIN * radius, _NECK * radius
    masks = [clearances >= least for least in levels]
    # The middle of a slanted strip may be a line of pixels that touch only at their corners.
    (cores, strong), thin, (necked, _) = WorkerPool(3).each(
        partial(label_pieces, diagonal=True), masks
    )
    joined, joined_count = label_pieces(clearances >= hairline)
    count = strong
    for parts, part_count, least in (
        (*thin, 0),
        (joined, joined_count, 0.75 * width**2),
    ):
        pixels = np.flatnonzero(~_has_core(parts, part_count, cores)[parts])
        owners = parts.take(pixels)
        peaks = np.zeros(part_count + 1)
        np.maximum.at(peaks, owners, clearances.take(pixels))
        areas = np.bincount(owners, minlength=part_count + 1)
        is_kept = (areas > least) & (peaks >= _THINNEST * radius)
        if not least:  # A dot that is only just this wide is no piece.
            is_kept &= areas > 0.1 * width**2
        widest = is_kept[owners] & (clearances.take(pixels) >= 0.85 * peaks[owners])
        cores.flat[pixels[widest]] = (count + np.cumsum(is_kept))[owners[widest]]
        count += int(is_kept.sum())
    is_piece = _is_largest_in(necked, cores, count)
    is_piece[cores[clearances >= _TIP * radius]] = True
    is_piece[0] = True
    cores = (np.cumsum(is_piece, dtype=np.int32) - 1)[cores] * is_piece[cores]
    is_thin = (np.arange(count + 1) > strong)[is_piece]
    is_small = np.bincount(cores.ravel()) < width**2
    is_detail = is_small & ~_is_largest_in(joined, cores, len(is_thin) - 1)
    specks = ~_has_core(joined, joined_count, cores)[joined]
    if specks.any():  # Take each one's rim too, but nothing of a part that stays.
        reach = math.ceil(hairline) + 2
        specks = clearances_of(specks, reach + 2) < clearances_of((joined > 0) & ~specks, reach)
    return Pieces(cores, clearances, is_thin, is_detail, specks)


def _is_largest_in(parts: Array, cores: Array, count: int) -> Array:
    """Return whether each core is the largest of those in its part."""
    pixels = np.flatnonzero(cores)
    owners = cores.take(pixels)
    homes = np.zeros(count + 1, np.int64)
    homes[owners] = parts.take(pixels)
    largest_first = np.argsort(-np.bincount(owners, minlength=count + 1), kind="stable")
    is_largest = np.zeros(count + 1, bool)
    is_largest[largest_first[np.unique(homes[largest_first], return_index=True)[1]]] = True
    return is_largest


def boxes_of(labels: Array, count: int) -> Array:
    """Return each label's top, left, bottom and right. The last two are just outside it."""
    is_end = np.ones(labels.shape, bool)  # Only the ends of runs can matter.
    is_end[:, 1:-1] = labels[:, :-2] != labels[:, 1:-1]
    is_end[:, 1:-1] |= labels[:, 2:] != labels[:, 1:-1]
    places = np.argwhere(is_end & (labels > 0))
    owners = labels[places[:, 0], places[:, 1]]
    lows = np.full((count + 1, 2), max(labels.shape))
    highs = np.zeros((count + 1, 2), np.int64)
    np.minimum.at(lows, owners, places)
    np.maximum.at(highs, owners, places + 1)
    return np.hstack([lows, highs])
