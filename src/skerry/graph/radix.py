"""Sorting words by their digits, which for many of them is far quicker than NumPy's sorts."""

from typing import Annotated

import numpy as np

from skerry.runtime.arrays import Array, Int64s
from skerry.runtime.kernels import entry, kernel

_DIGIT_BITS = 11
_DIGIT = (1 << _DIGIT_BITS) - 1


@kernel
def _find_places(keys: Array, shift: int, places: Array) -> None:
    """Write where the keys with each value of a digit begin."""
    places[:] = 0
    for key in keys:
        places[np.uint64(key >> shift & _DIGIT)] += 1
    total = 0
    for digit in range(len(places)):
        total += places[digit]
        places[digit] = total - places[digit]


@entry("places", "ordered")
def _sort_keys(
    keys: Annotated[Int64s, "keys"], shift: int, places: Int64s, ordered: Annotated[Int64s, "keys"]
) -> None:
    _find_places(keys, shift, places)
    for key in keys:
        digit = np.uint64(key >> shift & _DIGIT)
        ordered[np.uint64(places[digit])] = key
        places[digit] += 1


@entry("places", "ordered")
def _sort_indices(
    keys: Annotated[Int64s, "keys"],
    order: Annotated[Int64s, "keys"],
    shift: int,
    places: Int64s,
    ordered: Annotated[Int64s, "keys"],
) -> None:
    _find_places(keys, shift, places)
    for index in order:
        digit = np.uint64(keys[np.uint64(index)] >> shift & _DIGIT)
        ordered[np.uint64(places[digit])] = index
        places[digit] += 1


def sorted_by_bits(keys: Array, bits: range) -> tuple[Array, Array]:
    """Sort keys stably by their highest bits. Return them and a spare array; one is `keys`."""
    spare = np.empty_like(keys)
    places = np.empty(_DIGIT + 1, np.int64)
    for shift in bits[::_DIGIT_BITS]:
        _sort_keys(keys, shift, places, spare)
        keys, spare = spare, keys
    return keys, spare


def lexical_order(*columns: Array) -> Array:
    """Do as `numpy.lexsort` does, for columns of words that are not negative."""
    order = np.arange(len(columns[0]))
    spare = np.empty_like(order)
    places = np.empty(_DIGIT + 1, np.int64)
    for keys in columns:
        varying = int(np.bitwise_or.reduce(keys) & ~np.bitwise_and.reduce(keys))
        while varying:
            shift = (varying & -varying).bit_length() - 1
            varying &= ~(_DIGIT << shift)
            _sort_indices(keys, order, shift, places, spare)
            order, spare = spare, order
    return order
