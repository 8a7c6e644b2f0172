"""A record array's rows as plain Python values, a few at a time."""

from collections.abc import Iterator
from typing import Any

from skerry.runtime.arrays import Array
from skerry.runtime.threads import spans

_ROWS_AT_A_TIME = 1 << 14


def record_rows(records: Array) -> Iterator[tuple[Any, ...]]:
    for start, stop in spans(len(records), _ROWS_AT_A_TIME):
        yield from records[start:stop].tolist()


def record_dicts(records: Array) -> Iterator[dict[str, Any]]:
    names = records.dtype.names
    return (dict(zip(names, row, strict=True)) for row in record_rows(records))
