"""A picture as the share of each pixel that its artwork covers."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from skerry.errors import warn
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.runtime.threads import WorkerPool

_LEAST_DIFFERENCE = 14  # Of 255, in any channel.
_WHITE = 240  # In every channel.
_ALL_WHITE = 0.999  # With this share of white, the artwork itself is white.
_RINGING = 20  # What lossy compression adds to that.


class Picture(NamedTuple):
    """One grey channel, or red, green and blue. Each runs from 0 to 255."""

    channels: list[Array]
    alpha: Array | None = None
    is_lossy: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.channels[0].shape)

    @property
    def rgb(self) -> list[Array]:
        return self.channels if len(self.channels) == 3 else self.channels * 3

    def brightness(self) -> Array:
        """Return how bright each pixel is on white paper."""
        grey = Image.merge("RGB", [Image.fromarray(each) for each in self.rgb]).convert("L")
        if self.alpha is not None:
            grey = Image.composite(
                grey, Image.new("L", grey.size, 255), Image.fromarray(self.alpha)
            )
        return np.asarray(grey)


class Artwork(NamedTuple):
    """A picture, or ink from 0 to 255. `width` is in millimetres, if the source says."""

    content: Picture | Array
    width: float | None
    assumption: str = ""  # What that width rests on, if it is in doubt.


def around(values: Array, extreme: Any) -> Array:
    """Return the least or the greatest value within three pixels, in which any edge fades."""
    values = values.copy()
    spread = np.empty_like(values)
    for across in (np.asarray, np.transpose):
        old = across(values)
        new = across(spread)
        for step in (1, 2):
            new[:step] = old[:step]
            extreme(old[step:], old[:-step], out=new[step:])
            extreme(new[:-step], old[step:], out=new[:-step])
            old, new = new, old
    return values


def _border(values: Array) -> Array:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def ink_of(picture: Picture) -> Array:
    """Return the share of each pixel that the artwork covers, from 0 to 255.

    The artwork is what differs from the ground: transparency, or else the border's colour.
    """
    channels, alpha, is_lossy = picture
    if alpha is None or alpha.min() > 127:
        return _ink_on_colour(channels, is_lossy)
    is_opaque = alpha > alpha.max() // 2
    palest = np.minimum.reduce(channels)
    white = np.count_nonzero(is_opaque & (palest > _WHITE)) / (is_opaque.sum() or 1)
    if 0 < white < _ALL_WHITE:  # White beside other colours shows as the page does: as a hole.
        if _border(is_opaque).mean() > 0.75:  # A card with rounded corners.
            return _ink_on_colour([np.where(is_opaque, x, 255) for x in channels], is_lossy)
        darkness = (255 - palest).astype(np.uint16) * alpha // 255
        return _coverage(darkness.astype(np.uint8), _LEAST_DIFFERENCE)
    return _coverage(alpha, min(_LEAST_DIFFERENCE, alpha.max() // 2))


def _ink_on_colour(channels: list[Array], is_lossy: bool) -> Array:
    ground, noise = _ground(np.stack([_border(channel) for channel in channels], axis=1))
    differences = np.zeros_like(channels[0])
    for channel, level in zip(channels, ground.astype(np.uint8), strict=True):
        apart = np.maximum(channel, level)
        apart -= np.minimum(channel, level)
        np.maximum(differences, apart, out=differences)
    if differences.max() < _LEAST_DIFFERENCE:
        return np.zeros_like(differences)
    floor = _LEAST_DIFFERENCE + (_RINGING if is_lossy else 0) + 2 * noise
    return _coverage(differences, int(min(floor, differences.max() // 2)))


def _ground(border: Array) -> tuple[Array, float]:
    """Return the border's commonest colour, and how much it varies."""
    rest = border.astype(int)
    choices: list[Array] = []
    while len(rest) > 0.3 * len(border) and len(choices) < 2:
        _, firsts, counts = np.unique(rest >> 4, return_index=True, return_counts=True, axis=0)
        is_near = np.abs(rest - rest[firsts[np.argmax(counts)]]).max(axis=1) < 40
        choices.append(rest[is_near])
        rest = rest[~is_near]
    choices = [each for each in choices if len(each) > 0.25 * len(border)] or choices[:1]
    chosen = max(choices, key=np.mean)
    colour = np.median(chosen, axis=0)
    if len(chosen) < 0.6 * len(border):
        name = "".join(f"{level:02x}" for level in np.resize(colour, 3).astype(int))
        warn(
            f"the border has several colours, and #{name} was taken for the ground; "
            f"{Option('invert', True)} swaps ground and artwork"
        )
    return colour, float(np.percentile(np.abs(chosen - colour).max(axis=1), 90))


def _coverage(differences: Array, floor: int) -> Array:
    """Measure each edge against the colour beside it, so that pale artwork counts in full."""
    if not differences.any():
        return differences
    strongest, weakest = WorkerPool(2).each(partial(around, differences), (np.maximum, np.minimum))
    is_solid = weakest > floor
    ink = np.where(is_solid, np.uint8(255), np.uint8(0))
    on_edge = np.flatnonzero((strongest > floor) & ~is_solid)
    ink.flat[on_edge] = 255 * differences.take(on_edge).astype(int) // strongest.take(on_edge)
    if np.count_nonzero((weakest > 0.6 * floor) & (strongest <= floor)) > 0.01 * ink.size:
        warn("some of the picture differs only faintly from the ground, and was taken for it")
    return ink
