"""Uniform sampling from a search that comes in parts, by the rank of each group."""

import random
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate

import numpy as np

from skerry.groups.engine.base import Group
from skerry.runtime.arrays import Array
from skerry.runtime.threads import WorkerPool


def sample_by_parts(
    part_counts: list[int],
    select: Callable[[int, Array], list[Group]],
    count: int,
    generator: random.Random,
    pool: WorkerPool,
) -> list[Group] | None:
    """Draw ranks, and have `select(part, sorted ranks within it)` find their groups."""
    starts = list(accumulate(part_counts, initial=0))
    if not starts[-1]:
        return None
    ranks = [generator.randrange(starts[-1]) for _ in range(count)]
    wanted: dict[int, list[int]] = defaultdict(list)
    for rank in sorted(set(ranks)):
        wanted[bisect_right(starts, rank) - 1].append(rank)

    def select_in(part: int) -> list[Group]:
        return select(part, np.array([rank - starts[part] for rank in wanted[part]], np.int64))

    found: dict[int, Group] = {}
    for part, groups in zip(wanted, pool.map(select_in, wanted), strict=True):
        found.update(zip(wanted[part], groups, strict=True))
    return [found[rank] for rank in ranks]
