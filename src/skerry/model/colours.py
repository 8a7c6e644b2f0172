"""The flat colours of a picture, and the share of each pixel that one of them covers."""

from collections.abc import Sequence

import numpy as np

from skerry.errors import InputError
from skerry.model.artwork import Picture, around
from skerry.runtime.arrays import Array

_SAMPLES_A_SIDE = 500
# Distances between colours, whose channels run from 0 to 255.
_FLAT = 20
_DISTINCT = 48
_FARTHEST_NAME = 130
_LEAST_SHARE = 0.0005
_MOST_COLOURS = 12
_LEAST_SHARED_EDGE = 0.03  # Of the edges between the artwork's colours and the ground.
_BITS = 6  # Of each channel, in the table of coverages.


def hex_of(colour: Array) -> str:
    return "#" + "".join(f"{int(level):02x}" for level in colour)


def listed(colours: Sequence[Array]) -> str:
    return ", ".join(map(hex_of, colours))


def _sample(picture: Picture, step: int, row: int = 0, col: int = 0) -> Array:
    """Return every so many pixels from a first one, as rows of red, green and blue."""
    height, width = picture.shape
    some = np.s_[row : height - 1 + row : step, col : width - 1 + col : step]
    return np.stack([channel[some] for channel in picture.rgb], axis=-1).astype(float)


def _step(picture: Picture) -> int:
    return max(1, max(picture.shape) // _SAMPLES_A_SIDE)


def flat_colours(picture: Picture, within: Array | None) -> list[Array]:
    """Return the colours that fill an area, commonest first. `within` is ink that marks where."""
    step = _step(picture)
    sample = _sample(picture, step)
    is_flat = np.ones(sample.shape[:2], bool)
    for row, col in ((0, 1), (1, 0), (1, 1)):
        is_flat &= np.linalg.norm(_sample(picture, step, row, col) - sample, axis=2) < _FLAT
    if within is not None:
        is_flat &= within[:-1:step, :-1:step] > 250
    rest = sample[is_flat]
    least = _LEAST_SHARE * len(rest)
    colours: list[Array] = []
    while len(rest) > least and len(colours) < _MOST_COLOURS:
        bins = (rest // 16 @ [256, 16, 1]).astype(int)
        commonest = rest[bins == np.argmax(np.bincount(bins))]
        colour = np.median(commonest, axis=0)
        is_near = np.linalg.norm(rest - colour, axis=1) < _DISTINCT
        if np.count_nonzero(is_near) <= least:
            break
        colours.append(colour)
        rest = rest[~is_near]
    return colours


def colours_that_meet(picture: Picture, ink: Array) -> list[Array]:
    """Return the artwork's colours if an edge between them would be lost in one cut-out."""
    colours = flat_colours(picture, ink)
    if len(colours) < 2:
        return []
    step = _step(picture)
    sample = _sample(picture, step)
    is_inside = around(ink, np.minimum)[:-1:step, :-1:step] > 127
    is_art = ink[:-1:step, :-1:step] > 127
    inner = outer = 0
    for before, after in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        is_edge = np.linalg.norm(sample[before] - sample[after], axis=2) > _DISTINCT
        inner += int(np.sum(is_edge & is_inside[before] & is_inside[after]))
        outer += int(np.sum(is_art[before] != is_art[after]))
    return colours if inner > _LEAST_SHARED_EDGE * outer else []


def coverage_of(picture: Picture, wanted: Array) -> Array:
    """Return the share of each pixel that the picture's colour nearest to `wanted` covers."""
    colours = flat_colours(picture, picture.alpha)
    distances = [np.linalg.norm(colour - wanted) for colour in colours]
    if min(distances, default=np.inf) > _FARTHEST_NAME:
        raise InputError(
            f"no colour in it is like {hex_of(wanted)}; it has {listed(colours) or 'no flat one'}"
        )
    chosen = colours.pop(int(np.argmin(distances)))
    levels = (np.arange(1 << _BITS) + 0.5) * (1 << 8 - _BITS)
    cube = np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), axis=-1)
    own = np.linalg.norm(cube - chosen, axis=-1)
    other = np.full(own.shape, 255.0)
    for colour in colours:
        other = np.minimum(other, np.linalg.norm(cube - colour, axis=-1))
    table = np.where(own < _FLAT / 2, 255, 255 * other / (own + other)).astype(np.uint8)
    ink: Array = table[tuple(channel >> 8 - _BITS for channel in picture.rgb)]
    if picture.alpha is not None:
        ink = np.minimum(ink, picture.alpha)
    # An edge between two other colours may pass through this one, but fills no square with it.
    solid = np.zeros_like(ink)
    solid[1:, 1:] = np.minimum.reduce([ink[1:, 1:], ink[1:, :-1], ink[:-1, 1:], ink[:-1, :-1]])
    ink[around(solid, np.maximum) < 192] = 0
    return ink
