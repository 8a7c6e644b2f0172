"""Long tables of plain numbers, parsed at array speed."""

import warnings

import numpy as np

from skerry.grid import Array
from skerry.jit import kernel, sized

_NEWLINE, _TAB, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _LOWER_E = b"\n\t +-.0e"
_EXACT_POWERS = 10.0 ** np.arange(23)
_EXACT_WHOLE = 2**53
_CHARACTERS_WORTH_COMPILING = 1 << 21
_FAILED, _WHOLE, _FRACTIONAL = 0, 1, 2


@kernel
def _read_digits(data: Array, at: int, value: int, power: int) -> tuple[int, int, int]:
    """Append digits to `value`. Zeros past the 18th only raise `power`; other digits fail."""
    while 0 <= (digit := int(data[at]) - _ZERO) <= 9:
        if value < 10**17:
            value = 10 * value + digit
        elif digit:
            return at, -1, 0
        else:
            power += 1
        at += 1
    return at, value, power


@kernel
def _read_number(data: Array, at: int, powers: Array) -> tuple[int, float, int]:
    """Return where a number ends, its value and its kind.

    One product or quotient of two exact doubles is rounded correctly (Clinger, 1990). A number
    that needs more than that fails.
    """
    sign = -1.0 if data[at] == _MINUS else 1.0
    start = at + int(data[at] == _MINUS or data[at] == _PLUS)
    at, digits, power = _read_digits(data, start, 0, 0)
    kind, places = _WHOLE, at - start
    if data[at] == _POINT and digits >= 0:
        start = at + 1
        at, digits, power = _read_digits(data, start, digits, power)
        kind, places, power = _FRACTIONAL, places + at - start, power - (at - start)
    if data[at] | 32 == _LOWER_E:
        negative = data[at + 1] == _MINUS
        start = at + 1 + int(negative or data[at + 1] == _PLUS)
        at, exponent, _ = _read_digits(data, start, 0, 0)
        kind, places = _FRACTIONAL, places if 0 < at - start < 4 else 0
        power += -exponent if negative else exponent
    while digits >= _EXACT_WHOLE and kind == _FRACTIONAL and digits % 10 == 0:
        digits, power = digits // 10, power + 1
    if not (places and 0 <= digits < _EXACT_WHOLE and abs(power) < len(powers)):
        return at, 0.0, _FAILED
    return at, sign * (digits / powers[-power] if power < 0 else digits * powers[power]), kind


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
            at, values[row, col], kind = _read_number(data, _skip_spaces(data, at, sep), powers)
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
        kind = sized(_read_table, len(data))(data, ord(sep), _EXACT_POWERS, values)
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
