"""Long tables of plain numbers, parsed at array speed."""

import warnings
from fractions import Fraction
from functools import cache

import numpy as np

from skerry.grid import Array
from skerry.jit import kernel, sized

_NEWLINE, _TAB, _SPACE, _PLUS, _COMMA, _MINUS, _POINT, _ZERO, _LOWER_E = b"\n\t +,-.0e"
_EXACT_WHOLE = 2**53
_HIGHEST_POWER = 250
_CHARACTERS_WORTH_COMPILING = 1 << 21
_FAILED, _WHOLE, _FRACTIONAL = 0, 1, 2


@cache
def _powers_of_ten() -> Array:
    """Return each power as the nearest double, and what that lacks of it."""
    powers = (Fraction(10) ** power for power in range(-_HIGHEST_POWER, _HIGHEST_POWER + 1))
    return np.array([(float(each), float(each - Fraction(float(each)))) for each in powers])


@kernel
def _halves(number: float) -> tuple[float, float]:
    """Split a double in two whose products are exact (Dekker, 1971)."""
    spread = number * (2.0**27 + 1)
    high = spread - (spread - number)
    return high, number - high


@kernel
def _scaled(digits: int, tail: float, power: Array) -> float:
    """Return (digits + tail) times a power, correctly rounded, or NaN if too close to call."""
    head = float(digits)
    tail += digits - int(head)
    (a, b), (c, d), product = _halves(head), _halves(power[0]), head * power[0]
    error = a * c - product + a * d + b * c + b * d + head * power[1] + tail * power[0]
    rounded: float = product + error
    return rounded if rounded + (product - rounded + error) * (1 + 1e-9) == rounded else np.nan


@kernel
def _read_exponent(data: Array, at: int) -> tuple[int, int]:
    """Return where an exponent ends and its value, which is out of range if it has no digits."""
    sign = -1 if data[at] == _MINUS else 1
    start = at = at + int(data[at] == _MINUS or data[at] == _PLUS)
    value = 0
    while _ZERO <= data[at] <= _ZERO + 9 and at < start + 4:
        value, at = 10 * value + int(data[at]) - _ZERO, at + 1
    return at, sign * value if at > start else 1 << 40


@kernel
def _read_number(data: Array, at: int, powers: Array) -> tuple[int, float, int]:
    """Return where a number ends, its value and its kind. Digits past 18 go into a tail."""
    sign = -1.0 if data[at] == _MINUS else 1.0
    start = at = at + int(data[at] == _MINUS or data[at] == _PLUS)
    digits = power = points = 0
    tail, place = 0.0, 1.0
    while True:
        digit = int(data[at]) - _ZERO
        if data[at] == _POINT:
            points += 1
        elif digit < 0 or digit > 9:
            break
        elif digits < 10**17:
            digits, power = 10 * digits + digit, power - points
        else:
            place /= 10
            tail, power = tail + digit * place, power + 1 - points
        at += 1
    if points > 1 or at - start == points:
        return at, 0.0, _FAILED
    kind = _FRACTIONAL if points else _WHOLE
    if data[at] | 32 == _LOWER_E:
        at, exponent = _read_exponent(data, at + 1)
        kind, power = _FRACTIONAL, power + exponent
    if kind == _WHOLE:
        return at, sign * digits, kind if digits < _EXACT_WHOLE else _FAILED
    if abs(power) > _HIGHEST_POWER:
        return at, 0.0, _FAILED
    value = _scaled(digits, tail, powers[power + _HIGHEST_POWER])
    return at, sign * value, kind if value == value else _FAILED


@kernel
def _read_cell(data: Array, at: int, powers: Array) -> tuple[int, float, int]:
    """Do as `_read_number` does, but take a short cut for a few plain digits."""
    end, value = at, 0
    while np.uint8(data[np.uint64(end)] ^ _ZERO) <= 9 and end < at + 15:
        value, end = 10 * value + int(data[np.uint64(end)] ^ _ZERO), end + 1
    if end > at and data[end] <= _COMMA:  # A space, a tab, a comma or the end of the line.
        return end, float(value), _WHOLE
    return _read_number(data, at, powers)


@kernel
def _skip_spaces(data: Array, at: int, sep: int) -> int:
    while data[at] == _SPACE or (data[at] == _TAB and sep != _TAB):
        at += 1
    return at


@kernel
def _read_table(data: Array, sep: int, powers: Array, values: Array) -> int:
    """Fill `values` from as many lines, each ending in a newline. Return the numbers' kind."""
    at, widest = 0, _WHOLE
    for row in range(values.shape[0]):
        for col in range(values.shape[1]):
            at, values[row, col], kind = _read_cell(data, _skip_spaces(data, at, sep), powers)
            widest, end = max(widest, kind), at
            at = _skip_spaces(data, at, sep)
            parted = at > end if sep == _SPACE else data[at] == sep
            if kind == _FAILED or not (parted or data[at] == _NEWLINE):
                return _FAILED
            at += int(sep != _SPACE and parted)
        at = _skip_spaces(data, at, sep)
        if data[at] != _NEWLINE:
            return _FAILED
        at += 1
    return widest


def parse_numbers(lines: list[str], sep: str) -> Array | None:
    """Return equally long rows of numbers, or `None` if the lines hold anything else."""
    text = "\n".join([*lines, ""])
    if not lines or not (text.isascii() and sep.isascii()) or sep in "+-.eE0123456789":
        return None
    data = np.frombuffer(text.encode(), np.uint8)
    if (digits := _single_digits(data, len(lines), sep)) is not None:
        return digits
    cols = len(lines[0].split() if sep == " " else lines[0].strip(" " + sep).split(sep))
    if len(data) > _CHARACTERS_WORTH_COMPILING and 0 < 2 * cols * len(lines) <= len(data):
        values = np.empty((len(lines), cols))
        kind = sized(_read_table, len(data))(data, ord(sep), _powers_of_ten(), values)
        if kind != _FAILED:
            return values.astype(np.int64) if kind == _WHOLE else values
    return _load(lines, sep, float if any(mark in text for mark in ".eE") else np.int64)


def _single_digits(data: Array, rows: int, sep: str) -> Array | None:
    if len(data) % (2 * rows):
        return None
    table = data.reshape(rows, -1)
    if not ((table[:, -1] == _NEWLINE).all() and (table[:, 1:-1:2] == ord(sep)).all()):
        return None
    digits = table[:, ::2] - np.uint8(_ZERO)
    return digits.astype(np.int64) if digits.max() <= 9 else None


def _load(lines: list[str], sep: str, dtype: type) -> Array | None:
    delimiter = None if sep == " " else sep
    try:
        with warnings.catch_warnings(action="ignore"):
            values: Array = np.loadtxt(lines, dtype, comments=None, delimiter=delimiter, ndmin=2)
    except (ValueError, TypeError):
        return None
    is_plain = dtype is not float or np.abs(values).max(initial=0) < _EXACT_WHOLE
    return values if is_plain and len(values) == len(lines) else None
