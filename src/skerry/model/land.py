"""What is land: one rule, applied to a map a block of rows at a time."""

import os
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from skerry.errors import InputError, warn
from skerry.model.grid import Grid, Shading, warn_if_scaled
from skerry.model.values import (
    as_list,
    canonical,
    cells_equal_to,
    distinct,
    is_text,
    list_of_values,
    spellings,
    split_missing,
)
from skerry.runtime.arrays import Array
from skerry.runtime.threads import spans

_VALUES_REMEMBERED = 14
_PIXELS_AT_A_TIME = 1 << 22


class LandMasks(NamedTuple):
    """A block's land, barriers and nodata. With no land option, also the values that were met."""

    land: Array
    barrier: Array | None
    nodata: Array | None
    values_seen: frozenset[Any]


@dataclass(frozen=True)
class LandRule:
    """The land options, with their values spelled as the map spells them."""

    land: list[Any] | None
    water: list[Any] | None
    threshold: float | None
    invert: bool
    barriers: list[Any]
    nodata_is_barrier: bool
    nodata: Any
    shading: Shading | None

    def apply(self, block: Array, barrier_mask: Array | None = None) -> LandMasks:
        """Apply the land option, then `invert`. Nodata and barriers are never land."""
        values, missing = split_missing(block, self.nodata)
        barrier = barrier_mask
        if self.barriers:
            barrier = _either(barrier, cells_equal_to(values, self.barriers))
        if self.nodata_is_barrier:
            barrier = _either(barrier, missing)
        set_aside = _either(missing, barrier)
        values_seen: frozenset[Any] = frozenset()
        if self.land is not None:
            land = cells_equal_to(values, self.land)
        elif self.water is not None:
            land = ~cells_equal_to(values, self.water)
        elif self.threshold is not None:
            land = (self.shading.brightness(values) if self.shading else values) >= self.threshold
        else:
            land, values_seen = _guess(values, set_aside)
        if self.invert:
            land = ~land
        if set_aside is not None:
            land = land & ~set_aside
        return LandMasks(land, barrier, missing, values_seen)


def confirm_guess(values_seen: frozenset[Any]) -> None:
    """Refuse a map whose values, taken together, do not say which of them is land."""
    if not (values_seen <= {"#", "."} or (len(values_seen - {0}) <= 1 and "." not in values_seen)):
        found = list_of_values(
            sorted(values_seen, key=lambda value: (isinstance(value, str), value))
        )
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
    """Take all but 0, `.` and spaces for land. Also return the values met, for `confirm_guess`."""
    if values.dtype.kind == "b":
        return values, frozenset()
    if is_text(values):
        present = distinct(values if set_aside is None else values[~set_aside])
        water = [value for value in present if canonical(value) in (0, ".", " ")]
        seen = frozenset(map(canonical, present[:_VALUES_REMEMBERED])) - {" "}
        return ~cells_equal_to(values, water), seen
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
    grid: Grid,
    land: Any,
    water: Any,
    threshold: Any,
    invert: bool,
    barrier: Any,
    warns: bool = True,
) -> LandRule:
    """Check the land options against a map. `barrier` holds values here, not a mask.

    `warns` is false where `water` is only a default, which the map need not hold.
    """
    options = {"land": land, "water": water, "threshold": threshold}
    given = [f"{name}=" for name, value in options.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} each decide what is land; give one of them")
    barriers = _barrier_values(barrier)
    shading = grid.provenance.shading
    waters = None if water is None else as_list(water, "water")
    _warn_of_words_among_numbers(grid, [*barriers, *(waters or [])])
    rule = LandRule(
        land=None if land is None else spellings(grid, as_list(land, "land")),
        water=None if waters is None else spellings(grid, waters),
        threshold=None if threshold is None else _checked_threshold(threshold, grid),
        invert=bool(invert),
        barriers=spellings(grid, [value for value in barriers if value != "nodata"]),
        nodata_is_barrier="nodata" in barriers,
        nodata=grid.nodata,
        shading=shading,
    )
    if warns and water is not None and not rule.water:
        warn(f"no cell holds water={water!r}, so all of the map is land")
    return _for_image(rule, grid, shading) if shading and not given else rule


def _checked_threshold(threshold: Any, grid: Grid) -> float:
    number = canonical(threshold)
    if not isinstance(number, int | float) or number != number:
        raise InputError(f"threshold must be a number, not {threshold!r}")
    if is_text(grid.values):
        found = list_of_values(distinct(np.asarray(grid.values)))
        raise InputError(f"threshold needs a map of numbers, but this one holds {found}")
    warn_if_scaled(grid, "threshold")
    return number


def _barrier_values(barrier: Any) -> list[Any]:
    values = [] if barrier is None else as_list(barrier, "barrier")
    for value in values:
        if isinstance(value, str) and "." in value[1:] and os.path.isfile(value):
            raise InputError(
                f"barrier={value!r} is taken as a value; pass a mask as Path({value!r})"
            )
    return values


def _warn_of_words_among_numbers(grid: Grid, values: list[Any]) -> None:
    if not is_text(grid.values) and not grid.provenance.shading:
        for value in values:
            if isinstance(canonical(value), str) and value != "nodata":
                warn(f"the map holds numbers, so no cell is {value!r}")


def _for_image(rule: LandRule, grid: Grid, shading: Shading) -> LandRule:
    """Choose an image's land: the lighter of two values, or else the lighter half."""
    shades: list[Any] = []
    transparent = False
    for top, bottom in spans(grid.shape[0], max(1, _PIXELS_AT_A_TIME // grid.shape[1])):
        values, missing = split_missing(grid.values[top:bottom], grid.nodata)
        transparent |= missing is not None
        new = ~cells_equal_to(values, [*shades, *rule.barriers])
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
            raise InputError(
                f"{list_of_values(shades, shading)} are equally bright; name one with land="
            )
        return replace(rule, water=[shades[int(np.argmin(brightness))]])
    if transparent or not shades:
        return replace(rule, water=[])
    is_light = brightness[0] == 1 or 2 * brightness[0] > shading.white
    return replace(rule, water=[] if is_light else shades)
