"""Finding the cells that hold a value, however the value or the map spells it."""

import math
import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping
from numbers import Number
from typing import Any

import numpy as np

from skerry.errors import InputError, encoding_doubt, warn
from skerry.model.grid import Grid, Shading, in_memory
from skerry.runtime.arrays import Array

LEADING_ZERO = re.compile(r"[+-]?0\d")
NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_COLOUR = re.compile(r"#([0-9a-fA-F]{3}|[0-9a-fA-F]{6})")
_NAMED_NUMBERS = {"true": 1, "false": 0, "nan": math.nan, "inf": math.inf, "-inf": -math.inf}
_PLAIN: dict[int, int | None] = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_PLAIN |= dict.fromkeys(range(0xFE00, 0xFE10))  # Variation selectors only choose a glyph.
_LONGEST_NUMBER = 400
_FEW_CLASSES = 8
_NO_PIXEL = -2  # Transparency is -1.
_MANY_VALUES = 30


def plain_letters(text: str) -> str:
    """Return text with full-width letters made plain, accents composed, no variation selectors."""
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_PLAIN))


def canonical(value: object) -> Any:
    """Return the one spelling of a value: `1`, `1.0`, `"1"` and `True` are all 1."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bytes):
        value = value.decode("utf-8", "replace")
    if isinstance(value, str):
        value = plain_letters(value)
        if len(value) <= _LONGEST_NUMBER and NUMBER.fullmatch(value):
            value = int(value) if value.lstrip("+-").isdigit() else float(value)
        else:
            return _NAMED_NUMBERS.get(value.lower(), value)
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
        return int(value)
    return value


def as_list(values: Any, option: str) -> list[Any]:
    """Return an option that is one value or several as a list."""
    if isinstance(values, np.ndarray):
        values = values.tolist()
    several = isinstance(values, Iterable) and not isinstance(values, str | bytes)
    listed = list(values) if several else [values]
    for value in listed:
        if not isinstance(value, str | bytes | Number | np.generic):
            raise InputError(f"{option} takes a value or a list of values, not {value!r:.60}")
    return listed


def is_text(values: Any) -> bool:
    return bool(values.dtype.kind in "US")


def distinct(values: Array) -> list[Any]:
    """Return the different values of an array, in order."""
    if is_text(values) and values.size:
        # Sorting text is slow, and most maps have only a few classes.
        found = []
        seen = np.zeros(values.shape, bool)
        for _ in range(_FEW_CLASSES):
            found.append(values[np.unravel_index(np.argmin(seen), seen.shape)].item())
            seen |= _equal(values, found[-1])
            if seen.all():
                return sorted(found)
    return list(np.unique(values).tolist())


def spellings(grid: Grid, wanted: list[Any]) -> list[Any]:
    """Return the wanted values as the grid spells them.

    Text falls back on another letter case when the map lacks the one asked for.
    """
    if not wanted:
        return []
    if not is_text(grid.values):
        return [number for value in wanted for number in _numbers_for(value, grid)]
    present = [(held, canonical(held)) for held in distinct(np.asarray(grid.values))]
    guessed = grid.provenance.guessed_encoding
    found = []
    for value in map(canonical, wanted):
        same = [held for held, meaning in present if meaning == value]
        other_case = [
            held for held, meaning in present if meaning != value and _fold(meaning) == _fold(value)
        ]
        if same and other_case:
            warn(f"the map has both {value!r} and {other_case[0]!r}; they are kept apart")
        elif len(other_case) > 1:
            raise InputError(
                f"{value!r} could be any of {list_of_values(other_case)}; name one exactly"
            )
        elif guessed and not same and not other_case and not str(value).isascii():
            raise InputError(f"no cell holds {value!r:.40}{encoding_doubt(guessed)}")
        found += same or other_case
    return found


def _fold(value: object) -> Hashable:
    return value.casefold() if isinstance(value, str) else value


def _numbers_for(value: object, grid: Grid) -> list[Any]:
    """Return what a map of numbers or a picture holds for a value, which may name a colour."""
    shading = grid.provenance.shading
    palette = grid.provenance.palette or {}
    if shading:
        pixel = _pixel_value(value, shading)
        index = canonical(value)
        return [_by_index(index, pixel, palette) if index in palette else pixel]
    if palette and isinstance(value, str) and _COLOUR.fullmatch(value):
        colour = _pixel_value(value, Shading(True, 255))
        if colour not in palette.values():
            raise InputError(f"the map's colour table has no {value}")
        return [index for index, each in palette.items() if each == colour]
    return [canonical(value)]


def _by_index(index: int, grey: int, palette: Mapping[int, int]) -> int:
    """Return the pixel for a number that is an index of a palette, and could be a grey level."""
    pixels = list(palette.values())
    if grey in pixels and grey != palette[index]:
        raise InputError(
            f"{index} is both an index of the picture's palette and one of its grey levels; "
            "name the colour, as in '#000000'"
        )
    if pixels.count(palette[index]) > 1:
        raise InputError(f"the index {index} has the same colour as another; save it as a GeoTIFF")
    return palette[index]


def refuse_words(grid: Grid, wanted: list[Any], option: str) -> None:
    """Refuse a word where the map holds only numbers, since it can match no cell."""
    if not is_text(grid.values):
        for value in wanted:
            if any(isinstance(each, str) for each in _numbers_for(value, grid)):
                holds = "colours such as '#2e8b57'" if grid.provenance.shading else "numbers"
                raise InputError(f"{option} has {value!r:.40}, but the map holds {holds}")


def _pixel_value(value: object, shading: Shading) -> Any:
    match = _COLOUR.fullmatch(value) if isinstance(value, str) else None
    if not match:
        number = canonical(value)
        is_grey = shading.colour and isinstance(number, int) and 0 <= number <= 255
        return number * 0x010101 if is_grey else number
    digits = match[1] if len(match[1]) == 6 else "".join(2 * digit for digit in match[1])
    colour = int(digits, 16)
    if shading.colour:
        return colour
    level, remainder = divmod(colour, 0x010101)
    return _NO_PIXEL if remainder else abs(level - 255 * shading.inverted) * shading.white / 255


def cells_equal_to(values: Array, wanted: list[Any]) -> Array:
    """Return where an array holds any of the values that `spellings` gave."""
    is_whole = values.dtype.kind in "iu" and all(type(value) is int for value in wanted)
    if is_whole and len(wanted) > _MANY_VALUES and max(map(abs, wanted)) < 2**53:
        return np.isin(values, wanted)
    found = None
    for value in wanted:
        equal = _equal(values, value)
        found = equal if found is None else np.logical_or(found, equal, out=found)
    return np.zeros(values.shape, bool) if found is None else found


def _equal(values: Array, value: Any) -> Array:
    kind = values.dtype.kind
    equal: Array
    if kind == "S" and isinstance(value, str):
        value = value.encode()
    if is_text(values) != isinstance(value, str | bytes):
        equal = np.zeros(values.shape, bool)
    elif values.dtype == "U1" and len(value) == 1:
        equal = values.view(np.uint32) == ord(value)
    elif value != value:
        equal = values != values
    elif kind == "f":
        # A float32 band's 0.1 or -3.4e38 equals the double only once that is rounded alike.
        with np.errstate(over="ignore"):
            rounded = values.dtype.type(value)
        overflowed = np.isinf(rounded) and not math.isinf(value)
        equal = values == (
            np.copysign(np.finfo(values.dtype).max, rounded) if overflowed else rounded
        )
    else:
        equal = (values.view(np.uint8) != 0 if kind == "b" else values) == value
    return equal


def split_missing(block: Array, nodata: object) -> tuple[Array, Array | None]:
    """Return a block's plain values and where it has no data, which is `None` if nowhere."""
    masks = []
    if hasattr(block, "mask"):
        masks.append(np.ma.getmaskarray(block))
    values = np.asarray(block)
    if values.dtype.kind == "f":
        masks.append(np.isnan(values))
    if nodata is not None:
        masks.append(_is_nodata(values, nodata))
    masks = [mask for mask in masks if mask.any()]
    return values, np.logical_or.reduce(masks) if masks else None


def _is_nodata(values: Array, nodata: object) -> Array:
    marker = canonical(nodata)
    kind = values.dtype.kind
    if is_text(values):
        return _equal(values, nodata)
    if kind == "f" and isinstance(marker, int | float):
        # Programs round a type's largest value, a common marker, to different numbers of digits.
        for low, high in ((3.39e38, 4e38), (1.79e308, math.inf)):
            if low < abs(marker) <= high and (low < 4e38 or values.dtype.itemsize >= 8):
                found: Array = values > np.float64(low) if marker > 0 else values < np.float64(-low)
                return found
    if kind in "iu" and isinstance(nodata, float) and abs(nodata) >= 2**53:
        return _equal(values.astype(float), nodata)  # As a double it lost its last digits.
    return _equal(values, marker)


def list_of_values(values: Iterable[Any], shading: Shading | None = None, most: int = 12) -> str:
    """Return values as a short list for a message."""
    shown = [
        f"#{value:06x}" if shading and shading.colour else f"{canonical(value)!r:.40}"
        for value in values
    ]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def first_cell(mask: Array) -> tuple[int, int]:
    """Return the (row, col) of the first true cell."""
    return divmod(int(np.argmax(mask)), int(mask.shape[1]))


def doubles_in(grid: Grid, name: str) -> Array:
    """Return a grid of costs or weights as doubles, with NaN where it has none."""
    values, missing = numbers_in(grid, name)
    return np.where(False if missing is None else missing, np.nan, values.astype(float))


def check_holds_numbers(grid: Grid, name: str) -> None:
    if grid.provenance.shading and grid.provenance.shading.colour:
        raise InputError(f"{name} must be numbers, not a colour image")


def numbers_in(grid: Grid, name: str) -> tuple[Array, Array | None]:
    """Return a grid of costs or weights as numbers, and where it has none."""
    values, missing = split_missing(in_memory(grid).values, grid.nodata)
    check_holds_numbers(grid, name)
    if is_text(values):
        values = np.vectorize(canonical, [object])(values)
        words = np.vectorize(lambda value: isinstance(value, str))(values)
        if (stray := words if missing is None else words & ~missing).any():
            cell = first_cell(stray)
            raise InputError(f"{name} holds {values[cell]!r:.40} at {cell}, which is not a number")
        values[words] = 0
    return values, missing
