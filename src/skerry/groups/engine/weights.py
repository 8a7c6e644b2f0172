"""Weights, added up exactly. A double counts as the fraction that it is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from skerry.runtime.arrays import Array


@dataclass(frozen=True)
class Weights:
    """A finite weight for each node: doubles, or Python integers and fractions."""

    values: Array

    def total(self, nodes: Sequence[int]) -> Fraction:
        return sum(map(Fraction, self.values[list(nodes)].tolist()), Fraction())

    def integers(self, nodes: Array) -> tuple[list[int], int]:
        """Return some nodes' weights as numerators over one denominator, and that denominator."""
        ratios = [value.as_integer_ratio() for value in self.values[nodes].tolist()]
        denominator = math.lcm(*{below for _, below in ratios})
        return [above * (denominator // below) for above, below in ratios], denominator

    def ceilings(self, terms: int) -> tuple[Array, Fraction]:
        """Return the weights times a scale, rounded up so that this many add up in one word."""
        room = 61 - terms.bit_length()
        if self.values.dtype != object:
            shift = room - math.frexp(np.abs(self.values).max())[1]
            scaled = np.ceil(np.ldexp(self.values, shift)).astype(np.int64)
            scaled[(scaled == 0) & (self.values > 0)] = 1  # It underflowed.
            return scaled, Fraction(2) ** shift
        integers, denominator = self.integers(np.arange(len(self.values)))
        shift = max(0, max(map(abs, integers)).bit_length() - room)
        scaled = np.array([-(-integer >> shift) for integer in integers], np.int64)
        return scaled, Fraction(denominator, 1 << shift)
