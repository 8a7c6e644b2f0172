"""Long tables of plain numbers, parsed at array speed."""

import warnings

import numpy as np

from skerry.runtime.arrays import Array

_NEWLINE, _ZERO = b"\n0"
_EXACT_WHOLE = 2**53


def parse_numbers(lines: list[str], sep: str) -> Array | None:
    """Return equally long rows of numbers, or `None` if the lines hold anything else."""
    text = "\n".join([*lines, ""])
    if not lines or not (text.isascii() and sep.isascii()) or sep in "+-.eE0123456789":
        return None
    data = np.frombuffer(text.encode(), np.uint8)
    if (digits := _single_digits(data, len(lines), sep)) is not None:
        return digits
    return _load(lines, sep, float if any(mark in text for mark in ".eE") else np.int64)


def _single_digits(data: Array, rows: int, sep: str) -> Array | None:
    """Read a table such as a map of 0 and 1, in which every second byte is a cell."""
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
