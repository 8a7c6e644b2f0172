"""Integers of any size as rows of 62-bit limbs, lowest first. Two limbs add without overflow."""

from collections.abc import Sequence

import numpy as np

from skerry.runtime.arrays import Array

LIMB_BITS = 62
LIMB = (1 << LIMB_BITS) - 1
HALF_BITS = LIMB_BITS // 2
HALF = (1 << HALF_BITS) - 1


def limbs_for(bits: float) -> int:
    return int(bits // LIMB_BITS) + 1


def to_limbs(numbers: Sequence[int], count: int) -> Array:
    """Return a row for each number. Only the highest limb has a sign."""
    whole = np.array(numbers, object)
    columns = [(whole >> (LIMB_BITS * limb)) & LIMB for limb in range(count - 1)]
    return np.stack([*columns, whole >> (LIMB_BITS * (count - 1))], axis=1).astype(np.int64, "C")


def from_limbs(rows: Array, bits: int = LIMB_BITS) -> Array:
    """Return each row's number: as a word if there is one limb, else as a Python integer."""
    numbers = rows[:, -1]
    for limb in reversed(range(rows.shape[1] - 1)):
        numbers = (numbers.astype(object) << bits) + rows[:, limb].astype(object)
    return numbers
