"""Single machine instructions, as kernels call them. A word is an `int64` taken as 64 plain bits.

These are the interpreted versions. `compiler` gives each its instruction.
"""

from typing import Any

import numpy as np

_WORD = (1 << 64) - 1


def bit(index: int) -> Any:
    """Return the word in which only this bit is set."""
    return np.int64(1) << np.int64(index)


def count_bits(word: int) -> int:
    """Return how many bits of a word are set."""
    return (int(word) & _WORD).bit_count()


def lowest_bit(word: int) -> int:
    """Return the index of the lowest set bit of a word, or 64 if it is 0."""
    return count_bits(~int(word) & (int(word) - 1))


def shift_down(word: int, places: int) -> Any:
    """Shift a word right by 0 to 63 places, filling with zeros."""
    return np.uint64((int(word) & _WORD) >> int(places)).view(np.int64)


def nonzero_bits(octets: Any, start: int) -> Any:
    """Return the word that has a bit for each of 64 consecutive bytes that is not 0."""
    return np.packbits(octets[start : start + 64], bitorder="little").view("<i8")[0]


def prefetch(array: object, index: int) -> None:
    """Hint that an element of a flat array is about to be read."""
