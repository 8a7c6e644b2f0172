"""What is land: one rule, applied to a map a block of rows at a time."""

import os
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from skerry.errors import InputError, warn
from skerry.grid import Array, Grid, Shading
from skerry.values import (
    as_list,
    canonical,
    distinct,
    holding,
    is_text,
    listing,
    spellings,
    split_missing,
)
from skerry.work import spans

_VALUES_REMEMBERED = 14
_PIXELS_AT_A_TIME = 1 << 22


class Terrain(NamedTuple):
    """A block's land, its barriers if any, and the values that `confirm_guess` must see."""

    land: Array
    barrier: Array | None
    evidence: frozenset[Any]


@dataclass(frozen=True)
class LandRule:
    """The land options, with their values spelled as the map spells them."""

    land: list[Any] | None
    water: list[Any] | None
    threshold: float | None
    invert: bool
    barriers: list[Any]
    nodata_bars: bool
    nodata: Any
    shading: Shading | None

    def apply(self, block: Array, barrier_mask: Array | None = None) -> Terrain:
        """Sort a block's cells: the rule, `invert`, nodata to water, then barriers."""
        values, missing = split_missing(block, self.nodata)
        barrier = barrier_mask
        if self.barriers:
            barrier = _either(barrier, holding(values, self.barriers))
        if self.nodata_bars:
            barrier = _either(barrier, missing)
        set_aside = _either(missing, barrier)
        evidence: frozenset[Any] = frozenset()
        if self.land is not None:
            land = holding(values, self.land)
        elif self.water is not None:
            land = ~holding(values, self.water)
        elif self.threshold is not None:
            land = (self.shading.brightness(values) if self.shading else values) >= self.threshold
        else:
            land, evidence = _guess(values, set_aside)
        if self.invert:
            land = ~land
        if set_aside is not None:
            land = land & ~set_aside
        return Terrain(land, barrier, evidence)


def confirm_guess(evidence: frozenset[Any]) -> None:
    """Refuse a map whose values, taken together, do not say which of them is land."""
    if not (evidence <= {"#", "."} or (len(evidence - {0}) <= 1 and "." not in evidence)):
        found = listing(sorted(evidence, key=lambda value: (isinstance(value, str), value)))
        raise InputError(
            f"cannot tell which value is land among {found}; "
            "name it with land= (--land), or use water= or threshold="
        )


def _either(first: Array | None, second: Array | None) -> Array | None:
    if first is None or second is None:
        return second if first is None else first
    either: Array = first | second
    return either


def _guess(values: Array, set_aside: Array | None) -> tuple[Array, frozenset[Any]]:
    """Take all but 0 and `.` for land, and return the values met so that this can be checked."""
    if values.dtype.kind == "b":
        return values, frozenset()
    if is_text(values):
        present = distinct(values if set_aside is None else values[~set_aside])
        water = [value for value in present if canonical(value) in (0, ".")]
        return ~holding(values, water), frozenset(map(canonical, present[:_VALUES_REMEMBERED]))
    if set_aside is not None:
        values = np.where(set_aside, 0, values)
    if values.dtype.itemsize == 1 and (top := values.view(np.uint8).max()) <= 1:
        return values.view(bool), frozenset([int(top)])
    land = values != 0
    value = values[np.unravel_index(np.argmax(land), land.shape)]
    if np.count_nonzero(values == value) == np.count_nonzero(land) or value == 0:
        return land, frozenset([canonical(value)])
    return land, frozenset(map(canonical, distinct(values)[:_VALUES_REMEMBERED]))


def land_rule(
    grid: Grid, land: Any, water: Any, threshold: Any, invert: bool, barrier: Any
) -> LandRule:
    """Check the land options against a map. `barrier` holds values here, not a mask."""
    named = {"land": land, "water": water, "threshold": threshold}
    given = [f"{name}=" for name, value in named.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} each decide what is land; give one of them")
    if threshold is not None:
        threshold = canonical(threshold)
        if not isinstance(threshold, int | float) or threshold != threshold:
            raise InputError(f"threshold must be a number, not {named['threshold']!r}")
        if is_text(grid.values):
            found = listing(distinct(np.asarray(grid.values)))
            raise InputError(f"threshold needs a map of numbers, but this one holds {found}")
    barriers = [] if barrier is None else as_list(barrier, "barrier")
    for value in barriers:
        if isinstance(value, str) and "." in value[1:] and os.path.isfile(value):
            raise InputError(
                f"barrier={value!r} is taken as a value; pass a mask as Path({value!r})"
            )
    if not is_text(grid.values) and not grid._shading:
        for value in [*barriers, *([] if water is None else as_list(water, "water"))]:
            if isinstance(canonical(value), str) and value != "nodata":
                warn(f"the map holds numbers, so no cell is {value!r}")
    rule = LandRule(
        land=None if land is None else spellings(grid, as_list(land, "land")),
        water=None if water is None else spellings(grid, as_list(water, "water")),
        threshold=threshold,
        invert=bool(invert),
        barriers=spellings(grid, [value for value in barriers if value != "nodata"]),
        nodata_bars="nodata" in barriers,
        nodata=grid.nodata,
        shading=grid._shading,
    )
    if water is not None and not rule.water:
        warn(f"no cell holds water={water!r}, so all of the map is land")
    return _for_image(rule, grid, grid._shading) if grid._shading and not given else rule


def _for_image(rule: LandRule, grid: Grid, shading: Shading) -> LandRule:
    """Choose an image's land: the lighter of two values, or else the lighter half."""
    shades: list[Any] = []
    transparent = False
    for top, bottom in spans(grid.shape[0], max(1, _PIXELS_AT_A_TIME // grid.shape[1])):
        values, missing = split_missing(grid.values[top:bottom], grid.nodata)
        transparent |= missing is not None
        new = ~holding(values, [*shades, *rule.barriers])
        if missing is not None:
            new &= ~missing
        while len(shades) < 3 and new.any():
            shades.append(values[np.unravel_index(np.argmax(new), new.shape)].item())
            new &= values != shades[-1]
    brightness = shading.brightness(np.array(shades, np.int64))
    if len(shades) > 2:
        cut = (shading.white + 1) // 2
        warn(
            f"the image has more than two shades, so brightness {cut} and above "
            "is land; threshold=, invert= or land= changes that"
        )
        return replace(rule, threshold=cut)
    if len(shades) == 2:
        if brightness[0] == brightness[1]:
            raise InputError(f"{listing(shades, shading)} are equally bright; name one with land=")
        return replace(rule, water=[shades[int(np.argmin(brightness))]])
    if transparent or not shades:
        return replace(rule, water=[])
    is_light = shades[0] == 1 or 2 * brightness[0] > shading.white
    return replace(rule, water=[] if is_light else shades)
