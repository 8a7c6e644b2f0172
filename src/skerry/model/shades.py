"""Which pixels of a picture are land, if the user does not say."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from skerry.errors import InputError, warn
from skerry.model.grid import Grid, Shading
from skerry.model.values import cells_equal_to, list_of_values, split_missing
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.runtime.threads import spans

_PIXELS_AT_A_TIME = 1 << 22
_FEW_SHADES = 16  # So few are the classes of a map, and not the soft edges of two.
_LEAST_AREA = 0.002  # The share of the pixels that a colour must fill, to be a class.
_FLAT_SHARE = 0.5  # The share of the pixels that a drawing's flat colours fill.
_DISTINCT = 0.1  # Of white. Colours that differ by less in each channel are one.


def _blocks(grid: Grid) -> Iterator[tuple[Array, Array | None]]:
    """Yield a picture's pixels some rows at a time, with where those are transparent."""
    for top, bottom in spans(grid.shape[0], max(1, _PIXELS_AT_A_TIME // grid.shape[1])):
        yield split_missing(grid.values[top:bottom], grid.nodata)


def first_shades(grid: Grid, barriers: list[Any]) -> tuple[list[Any], bool]:
    """Return up to three of a picture's values, and whether any of it is transparent."""
    shades: list[Any] = []
    transparent = False
    for values, missing in _blocks(grid):
        transparent |= missing is not None
        new = ~cells_equal_to(values, [*shades, *barriers])
        if missing is not None:
            new &= ~missing
        while len(shades) < 3 and new.any():
            shades.append(values[np.unravel_index(np.argmax(new), new.shape)].item())
            new &= values != shades[-1]
    return shades, transparent


def land_threshold(grid: Grid, shading: Shading, barriers: list[Any]) -> float:
    """Return the brightness at which land begins, in a picture of more than two shades.

    Refuse one that shows three classes or more, of which any could be the land.
    """
    shades, flat_areas = _shades_and_flat_areas(grid, barriers)
    colours = _distinct(shades[flat_areas >= _LEAST_AREA], shading)
    is_drawing = flat_areas[: 4 * _FEW_SHADES].sum() > _FLAT_SHARE
    if len(shades) <= _FEW_SHADES or (is_drawing and len(colours) > 2):
        found = list_of_values(shades.tolist() if len(shades) <= _FEW_SHADES else colours, shading)
        raise InputError(
            f"cannot tell which colour is land among {found}; name it with {Option('land')}, "
            f"or use {Option('water')} or {Option('threshold')}"
        )
    if is_drawing and len(colours) == 2:
        return float(shading.brightness(np.array(colours)).mean())
    half = (shading.white + 1) // 2
    warn(
        f"the image has many shades, so brightness {half} and above is land; "
        f"{Option('threshold')}, {Option('invert')} or {Option('land')} changes that"
    )
    return half


def _shades_and_flat_areas(grid: Grid, barriers: list[Any]) -> tuple[Array, Array]:
    """Return the shades, and the share of the pixels that each fills flatly, greatest first."""
    found = []
    flat = []
    for values, missing in _blocks(grid):
        is_shown = ~cells_equal_to(values, barriers)
        if missing is not None:
            is_shown &= ~missing
        found.append(np.unique(values[is_shown]))
        inner = values[1:, 1:]
        is_flat = is_shown[1:, 1:] & (inner == values[:-1, 1:]) & (inner == values[1:, :-1])
        flat.append(np.unique(inner[is_flat], return_counts=True))
    shades = np.unique(np.concatenate(found))
    areas = np.zeros(len(shades))
    for some, counts in flat:
        areas[np.searchsorted(shades, some)] += counts
    order = np.argsort(-areas, kind="stable")
    return shades[order], areas[order] / (grid.shape[0] * grid.shape[1])


def _distinct(shades: Array, shading: Shading) -> list[int]:
    """Return the shades without those that look like an earlier one."""
    channels = shades[:, None].astype(np.int64)
    if shading.colour:
        channels = channels >> [16, 8, 0] & 255
    kept: list[int] = []
    for index, shade in enumerate(channels):
        if all(np.abs(shade - channels[x]).max() > _DISTINCT * shading.white for x in kept):
            kept.append(index)
    return [int(shades[index]) for index in kept]
