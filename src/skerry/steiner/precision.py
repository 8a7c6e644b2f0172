"""How finely costs differ, which says how near a bound must come to be a proof."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from skerry.runtime.arrays import Array

EXACT_SUMS = 2**52
"""Doubles add whole numbers without rounding while their absolute sum is below this."""

_MOST_DECIMALS = 6
_SAMPLE = 1000  # So many costs mostly show at once that there is no step.
_MOST_STEPS = 1e100  # In the largest cost. Past this, its square could overflow.
_SAME_NUMBER = 1e-15  # Costs this near, as a share, are one number that was rounded in two ways.


class Precision(NamedTuple):
    """What is known of the differences between sums of costs.

    Attributes:
        step: Every cost is a multiple of this. It is 0 if there is no such number.
        least_gap: The least difference between two costs, or between a cost and 0.
        detail: The least cost, or the usual gap between costs if that is less. A search must tell
            sums apart that differ by this much.
    """

    step: float
    least_gap: float
    detail: float


WHOLE = Precision(1.0, 1.0, 1.0)


class Units(NamedTuple):
    """Costs as multiples of a `unit`, in which their `precision` is too."""

    costs: Array
    unit: float
    precision: Precision


def common_step(costs: Array) -> Fraction:
    """Return the greatest common divisor of whole numbers or short decimals, and else 0."""
    if len(costs) > _SAMPLE and not common_step(costs[:_SAMPLE]):
        return Fraction(0)
    sizes = np.unique(np.abs(costs))
    fractional = sizes[sizes != np.rint(sizes)]
    for places in range(_MOST_DECIMALS + 1):
        power = 10**places
        digits = np.rint(fractional * power)
        if (digits < EXACT_SUMS).all() and (digits / power == fractional).all():
            whole = sizes[sizes == np.rint(sizes)]
            is_short = whole < EXACT_SUMS  # A longer one may have lost its last digits.
            divisor = int(np.gcd.reduce(whole[is_short].astype(np.int64))) if is_short.all() else 1
            divisor = math.gcd(divisor * power, int(np.gcd.reduce(digits.astype(np.int64))))
            return Fraction(divisor or 1, power)
    return Fraction(0)


def precision_of(costs: Array, step: float) -> Precision:
    if step >= 1:  # A whole total is given to its last digit.
        return Precision(step, step, step)
    sizes = np.unique(np.append(np.abs(costs), 0))
    gaps = np.diff(sizes)
    gaps = gaps[gaps > _SAME_NUMBER * sizes[1:]]
    if not len(gaps):
        return WHOLE
    return Precision(step, float(gaps.min()), float(min(gaps[0], np.median(gaps))))


def in_units(costs: Array) -> Units:
    """Scale costs to whole numbers if they have a step, and else so that the largest is near 1."""
    largest = float(np.abs(costs).max(initial=0)) or 1.0
    step = common_step(costs)
    if largest < _MOST_STEPS * step:
        return Units(np.rint(costs * step.denominator) / step.numerator, float(step), WHOLE)
    unit = math.ldexp(1, math.frexp(largest)[1] - 1)
    step_in_units = float(step) / unit if step.denominator == 1 else 0.0
    _, least_gap, detail = precision_of(costs, step_in_units * unit)
    return Units(costs / unit, unit, Precision(step_in_units, least_gap / unit, detail / unit))
