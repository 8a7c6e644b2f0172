"""The cells of one row at which straight bridges end, and the order of those bridges."""

from typing import NamedTuple

import numpy as np

from skerry.labeling.bit_rows import (
    BitRow,
    Ranks,
    bits_before,
    bits_through,
    empty_bit_row,
    empty_ranks,
)
from skerry.labeling.runs import Runs
from skerry.runtime.kernels import kernel


class RowEnds(NamedTuple):
    """The ends of bridges from above and from the west, and the beginnings of the row's runs."""

    tops: BitRow
    fronts: BitRow
    run_starts: Ranks


def empty_row_ends(words: int) -> RowEnds:
    return RowEnds(empty_bit_row(words), empty_bit_row(words), empty_ranks(words))


@kernel
def place_of_top(ends: RowEnds, top: int) -> int:
    """Return how many of the row's bridges come before one from above.

    They are in the order of their ends. Of two with one end, that from above is first.
    """
    return top + bits_before(ends.fronts.ranks, ends.tops.cols[np.uint64(top)])


@kernel
def place_of_front(ends: RowEnds, front: int) -> int:
    return front + bits_through(ends.tops.ranks, ends.fronts.cols[np.uint64(front)])


@kernel
def island_at(runs: Runs, run_starts: Ranks, col: int) -> int:
    """Return the island of a land cell, in the row whose runs begin at `run_starts`."""
    return int(runs.labels[np.uint64(bits_through(run_starts, col) - 1)])
