"""A queue of items in buckets of nearly equal key. It is far quicker than a heap, but inexact.

A search that uses it must give an item another turn when its key falls.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.runtime.arrays import Array, Floats, Int32s, Int64s
from skerry.runtime.kernels import kernel

BUCKETS = 1024
FAR = BUCKETS  # The list of the items that are beyond the buckets.
FREE = BUCKETS + 1  # The list of unused entries.
_LISTS = BUCKETS + 2


class Buckets(NamedTuple):
    """Lists of entries. List n has entry n as a head, which holds no item, and 0 ends a list."""

    keys: Annotated[Floats, "entries"]
    items: Annotated[Int64s, "entries"]
    following: Annotated[Int32s, "entries"]
    lasts: Int32s


def empty_buckets() -> Buckets:
    heads = np.arange(_LISTS, dtype=np.int32)
    return Buckets(np.zeros(_LISTS), np.zeros(_LISTS, np.int64), np.zeros_like(heads), heads)


def with_more_entries(buckets: Buckets, count: int) -> Buckets:
    keys, items, following, lasts = buckets
    first = len(keys)
    following = np.append(following, np.arange(first + 1, first + count + 1, dtype=np.int32))
    following[-1] = following[FREE]
    following[FREE] = first
    return Buckets(
        np.resize(keys, first + count), np.resize(items, first + count), following, lasts
    )


@kernel
def capacity(buckets: Buckets) -> int:
    return len(buckets.keys) - _LISTS


@kernel
def link(buckets: Buckets, bucket: int, entry: int) -> None:
    """Put an entry that is in no list last in one."""
    buckets.following[np.uint32(buckets.lasts[np.uint64(bucket)])] = entry
    buckets.following[np.uint64(entry)] = 0
    buckets.lasts[np.uint64(bucket)] = entry


@kernel
def append(buckets: Buckets, bucket: int, key: float, item: int) -> None:
    entry = int(buckets.following[FREE])
    buckets.following[FREE] = buckets.following[np.uint64(entry)]
    buckets.keys[np.uint64(entry)] = key
    buckets.items[np.uint64(entry)] = item
    link(buckets, bucket, entry)


@kernel
def drop_first(buckets: Buckets, bucket: int) -> None:
    head = np.uint64(bucket)
    entry = np.uint32(buckets.following[head])
    buckets.following[head] = buckets.following[entry]
    if not buckets.following[entry]:
        buckets.lasts[head] = bucket
    buckets.following[entry] = buckets.following[FREE]
    buckets.following[FREE] = entry


@kernel
def spread_far_items(buckets: Buckets, least_width: float) -> tuple[float, float]:
    """Start the buckets at the least far key. Return that key, and the buckets' width.

    They are made wide enough to take a quarter of the way to the mean key, so that few rounds
    pass over an item.
    """
    base = np.inf
    total = 0.0
    count = 0
    entry = int(buckets.following[FAR])
    while entry:
        base = min(base, buckets.keys[entry])
        total += buckets.keys[entry]
        count += 1
        entry = int(buckets.following[entry])
    width = max(least_width, (total / count - base) / (4 * BUCKETS))
    entry = int(buckets.following[FAR])
    buckets.following[FAR] = 0
    buckets.lasts[FAR] = FAR
    while entry:
        following = int(buckets.following[entry])
        link(buckets, int(min((buckets.keys[entry] - base) / width, FAR)), entry)
        entry = following
    return base, width


def bucket_width(costs: Array, half_step: float) -> float:
    """Return half the cost of a cheap step. Buckets so narrow seldom give a cell a second turn."""
    sample = costs.ravel()[:: max(1, costs.size // 500) | 1]
    sample = np.sort(sample[(sample > 0) & (sample < np.inf)])
    width = float(sample[len(sample) // 10] if len(sample) else 1) * half_step
    return min(max(width, 1e-290), 1e290)
