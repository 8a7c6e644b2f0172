"""What is land: one rule, applied to a map a block of rows at a time."""

import os
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from skerry.errors import InputError, encoding_doubt, warn
from skerry.model.grid import Grid, Shading
from skerry.model.shades import first_shades, land_threshold
from skerry.model.values import (
    as_list,
    canonical,
    cells_equal_to,
    distinct,
    is_text,
    list_of_values,
    refuse_words,
    spellings,
    split_missing,
)
from skerry.options import Option
from skerry.runtime.arrays import Array

_VALUES_REMEMBERED = 14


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
            f"name it with {Option('land')}, or use {Option('water')} or {Option('threshold')}"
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
    land: object,
    water: object,
    threshold: object,
    invert: bool,
    barrier: object,
    has_ids: bool = False,
) -> LandRule:
    """Check the land options against a map. `barrier` holds values here, not a mask.

    In a map that `has_ids`, every value but the usual ones of water is land by default.
    """
    options = {"land": land, "water": water, "threshold": threshold}
    given = [f"{name}=" for name, value in options.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} each decide what is land; give one of them")
    barriers = _barrier_values(barrier)
    classes = [value for value in barriers if value != "nodata"]
    refuse_words(grid, classes, "barrier")
    shading = grid.provenance.shading
    rule = LandRule(
        land=_held_values(grid, land, "land"),
        water=_held_values(grid, water, "water"),
        threshold=None if threshold is None else _checked_threshold(threshold, grid),
        invert=bool(invert),
        barriers=spellings(grid, classes),
        nodata_is_barrier="nodata" in barriers,
        nodata=grid.nodata,
        shading=shading,
    )
    if classes and not rule.barriers:
        warn(f"no cell holds the barrier {list_of_values(classes)}")
    if has_ids and not given:
        return replace(rule, water=spellings(grid, [0, ".", " "]) if is_text(grid.values) else [0])
    return _for_image(rule, grid, shading) if shading and not given else rule


def _checked_threshold(threshold: object, grid: Grid) -> float:
    number = canonical(threshold)
    if not isinstance(number, int | float) or number != number:
        raise InputError(f"threshold must be a number, not {threshold!r}")
    if is_text(grid.values):
        found = list_of_values(distinct(np.asarray(grid.values)))
        raise InputError(f"threshold needs a map of numbers, but this one holds {found}")
    return number


def _barrier_values(barrier: object) -> list[Any]:
    values = [] if barrier is None else as_list(barrier, "barrier")
    for value in values:
        if isinstance(value, str) and "." in value[1:] and os.path.isfile(value):
            raise InputError(
                f"the barrier {value!r} is taken as a value; pass a mask as Path({value!r})"
            )
    return values


def _held_values(grid: Grid, values: object, option: str) -> list[Any] | None:
    """Return the values of `land` or `water` as the map spells them. Refuse a likely slip."""
    if values is None:
        return None
    wanted = as_list(values, option)
    refuse_words(grid, wanted, option)
    held = spellings(grid, wanted)
    if wanted and not held and len(present := distinct(np.asarray(grid.values))) > 1:
        raise InputError(
            f"{option} has {list_of_values(wanted)}, but the map holds {list_of_values(present)}"
            f"{encoding_doubt(grid.provenance.guessed_encoding)}"
        )
    return held


def _for_image(rule: LandRule, grid: Grid, shading: Shading) -> LandRule:
    """Choose an image's land: the lighter of two values, or else its lighter pixels."""
    shades, transparent = first_shades(grid, rule.barriers)
    brightness = shading.brightness(np.array(shades, np.int64))
    if len(shades) > 2:
        return replace(rule, threshold=land_threshold(grid, shading, rule.barriers))
    if len(shades) == 2:
        if brightness[0] == brightness[1]:
            raise InputError(
                f"{list_of_values(shades, shading)} are equally bright; "
                f"name one with {Option('land')}"
            )
        return replace(rule, water=[shades[int(np.argmin(brightness))]])
    if transparent or not shades:
        return replace(rule, water=[])
    is_light = brightness[0] == 1 or 2 * brightness[0] > shading.white
    return replace(rule, water=[] if is_light else shades)
