"""Sums over cells, with inclusive bounds: of a class, or of an amount such as a population."""

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from skerry.model.values import canonical
from skerry.runtime.arrays import Array

UNBOUNDED = 2**61
_ROOM_BITS = 59


class ClassSum(NamedTuple):
    """Adds `inside` for each cell of a class, and `outside` for any other."""

    cells: Array
    low: int = -UNBOUNDED
    high: int = UNBOUNDED
    inside: int = 1
    outside: int = 0

    @property
    def values(self) -> Array:
        return np.where(self.cells, self.inside, self.outside)


class AmountSum(NamedTuple):
    """Adds each cell's whole number. Even their absolute values add up within a word."""

    values: Array
    low: int = -UNBOUNDED
    high: int = UNBOUNDED


def majority_of(cells: Array) -> ClassSum:
    return ClassSum(cells, low=1, outside=-1)


def as_written(number: object) -> Fraction | None:
    """Return a finite number exactly, else `None`. A float counts as its shortest decimal."""
    if isinstance(number, str):
        number = canonical(number)
    if isinstance(number, Integral | np.bool_):
        return Fraction(int(number))
    if not isinstance(number, Real | Decimal) or number != number or abs(number) == math.inf:
        return None
    return number if isinstance(number, Fraction) else Fraction(str(number))


class Amount(NamedTuple):
    """Each cell's exact number is its Python integer in `numerators`, over the `denominator`."""

    numerators: Array
    denominator: int

    def minus(self, other: "Amount") -> "Amount":
        common = math.lcm(self.denominator, other.denominator)
        ours = self.numerators * (common // self.denominator)
        theirs = other.numerators * (common // other.denominator)
        return Amount(ours - theirs, common)

    @property
    def total(self) -> Fraction:
        return Fraction(self.numerators.sum(), self.denominator)

    def between(self, low: Fraction | None, high: Fraction | None) -> "ExactSum":
        least = None if low is None else math.ceil(low * self.denominator)
        return ExactSum(
            self.numerators, least, None if high is None else math.floor(high * self.denominator)
        )


class ExactSum(NamedTuple):
    """Bounds on a sum of Python integers, which may be too long for a kernel."""

    values: Array
    low: int | None
    high: int | None

    def excess_bits(self, copies: int = 1) -> int:
        """Return by how many bits so many copies of the whole sum are too long."""
        return max(0, int(np.abs(self.values).sum() * copies).bit_length() - _ROOM_BITS)

    def in_words(self, loose: bool, copies: int = 1) -> list[AmountSum]:
        """Return the bounds in words. If digits must go, they admit more if `loose`, else less."""
        shift = self.excess_bits(copies)
        total = np.abs(self.values).sum()
        down = (self.values >> shift).astype(np.int64)
        up = (-(-self.values >> shift)).astype(np.int64)
        sums = []
        if self.low is not None:
            low = min(max(self.low, -total), total + 1)
            sums.append(AmountSum(up if loose else down, low=-(-low >> shift)))
        if self.high is not None:
            high = max(min(self.high, total), -total - 1)
            sums.append(AmountSum(down if loose else up, high=high >> shift))
        return sums

    def holds_for(self, cells: Sequence[int]) -> bool:
        total = sum(self.values.flat[cell] for cell in cells)
        return (self.low is None or total >= self.low) and (self.high is None or total <= self.high)
