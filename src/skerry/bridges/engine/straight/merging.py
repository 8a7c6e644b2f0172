"""Merging the links of consecutive parts of a map into one order, with one copy of each.

Links of equal length are ordered by their end cells, and so part by part. The links of one length
in one part therefore stay together, as a run whose place follows from the runs' sizes.
"""

from typing import Annotated

import numpy as np

from skerry.graph.links import Links, comes_before, empty_links, put_link
from skerry.runtime.arrays import Array, Floats, Int32s, Int64s
from skerry.runtime.kernels import entry
from skerry.runtime.threads import WorkerPool, workers_for


def merge_links(
    parts: list[Links], numbers: list[Array], entering: list[Links], workers: int
) -> Links:
    """Merge the links of a map's parts into one sorted set.

    Each part is in order, and `numbers` renames its islands. Its `entering` links end in it,
    and are in order too.
    """
    count = sum(each.size for each in (*parts, *entering))
    pool = WorkerPool(workers_for(count, workers))
    links = empty_links(count)

    def runs_of(index: int) -> tuple[Array, Array]:
        own = parts[index].length
        more = entering[index]
        lengths = _distinct(np.sort(np.append(_distinct(own), _distinct(more.length))))
        stops = sum(np.searchsorted(each, lengths, "right") for each in (own, more.length))
        return lengths, np.diff(stops, prepend=0)

    lengths, sizes = zip(*pool.each(runs_of, range(len(parts))), strict=True)
    order = np.argsort(np.concatenate(lengths), kind="stable")
    places = np.concatenate(sizes)
    places[order] = np.cumsum(places[order]) - places[order]
    by_part = np.split(places, np.cumsum(list(map(len, sizes)))[:-1])
    arguments = zip(parts, numbers, entering, lengths, by_part, strict=True)
    pool.each(
        lambda each: _copy_runs(each[0], each[1], each[2], each[3], each[4], links), arguments
    )
    return links


def _distinct(rising: Array) -> Array:
    return np.append(rising[:1], rising[1:][rising[1:] != rising[:-1]])


@entry("links")
def _copy_runs(
    own: Links,
    numbers: Int32s,
    more: Links,
    lengths: Annotated[Floats, "runs"],
    places: Annotated[Int64s, "runs"],
    links: Links,
) -> None:
    mine = other = 0
    for run in range(len(lengths)):
        length = lengths[run]
        place = places[run]
        while True:
            has_other = other < len(more.a) and more.length[other] == length
            while mine < len(own.a) and own.length[np.uint64(mine)] == length:
                at = np.uint64(mine)
                if has_other and not comes_before(more, length, own.start[at], own.end[at], other):
                    break
                a = numbers[np.uint32(own.a[at])]
                b = numbers[np.uint32(own.b[at])]
                put_link(links, place, a, b, length, own.start[at], own.end[at])
                mine += 1
                place += 1
            if not has_other:
                break
            put_link(
                links,
                place,
                more.a[other],
                more.b[other],
                length,
                more.start[other],
                more.end[other],
            )
            other += 1
            place += 1
