"""Checks of the arguments that several calls share."""

import math
import re
from collections.abc import Collection
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, TypeVar

from skerry.errors import InputError
from skerry.model.sums import as_written
from skerry.runtime.limits import usable_cores
from skerry.runtime.threads import Progress, WorkerPool

T = TypeVar("T")

_SHARE = re.compile(r"\s*\+?((?:\d{1,99}\.?\d{0,99}|\.\d{1,99})(?:[eE][+-]?\d{1,3})?)\s*(%?)\s*")


def whole_number(value: object, name: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of {least} or more, not {value!r:.60}")
    return int(value)


def as_float(number: Any) -> float:
    """Return a number as a double, which is infinite if it is too large for one."""
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def length_bound(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not as_float(value) >= 0:
        raise InputError(f"{name} must be a number of 0 or more, not {value!r:.60}")
    return as_float(value)


def positive_number(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < as_float(value) < math.inf:
        raise InputError(f"{name} must be a number above 0, not {value!r:.60}")
    return float(value)


def share_of(value: object, name: str) -> Fraction:
    """Return a share of 0 or more exactly. It is a number, or text such as `"0.01"` or `"1%"`."""
    if isinstance(value, str):
        if match := _SHARE.fullmatch(value):
            return Fraction(match[1]) / (100 if match[2] else 1)
    elif not isinstance(value, bool) and (share := as_written(value)) is not None and share >= 0:
        return share
    raise InputError(f"{name} must be a share such as 0.01 or '1%', not {value!r:.60}")


def one_of(value: object, name: str, choices: Collection[T]) -> T:
    for choice in choices:
        if isinstance(value, str | Real) and value == choice:
            return choice
    raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r:.60}")


def worker_pool(workers: object, progress: Progress | None) -> WorkerPool:
    if progress is not None and not callable(progress):
        raise InputError("progress must be a callable that takes (done, total)")
    return WorkerPool(
        usable_cores() if workers is None else whole_number(workers, "workers", 1), progress
    )


class _NoSuchItemError(InputError, IndexError):
    """An index past the last item."""


def checked_index(index: object, count: int, noun: str, owner: str) -> int:
    if not isinstance(index, Integral) or not -count <= int(index) < count:
        raise _NoSuchItemError(f"there is no {noun} {index!r}: the {owner} has {count}")
    return int(index) % count
