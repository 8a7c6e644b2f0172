"""Many groups in two arrays, which are far quicker to print than one group at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from skerry.runtime.arrays import Array


class GroupBatch(NamedTuple):
    """Group i has the members from `offsets[i]` to the next group's."""

    offsets: Array
    members: Array

    def lists(self) -> Iterator[list[int]]:
        members = self.members.tolist()
        return (members[first:stop] for first, stop in pairwise(self.offsets.tolist()))

    def ordered(self) -> "GroupBatch":
        """Return the groups, each with its members in rising order."""
        sizes = np.diff(self.offsets)
        if len(sizes) and sizes.min() == sizes.max():
            return self._replace(members=np.sort(self.members.reshape(len(sizes), -1)).ravel())
        bases = np.repeat(np.arange(len(sizes)) * (self.members.max(initial=0) + 1), sizes)
        return self._replace(members=np.sort(self.members + bases) - bases)

    def parts(self, members: int) -> Iterator["GroupBatch"]:
        """Yield runs of whole groups that have about so many members."""
        cuts = np.searchsorted(self.offsets, np.arange(0, len(self.members), members)).tolist()
        for first, stop in pairwise(sorted({*cuts, len(self.offsets) - 1})):
            offsets = self.offsets[first : stop + 1]
            yield GroupBatch(offsets - offsets[0], self.members[offsets[0] : offsets[-1]])

    def first(self, count: int) -> "GroupBatch":
        offsets = self.offsets[: count + 1]
        return GroupBatch(offsets, self.members[: offsets[-1]])


def batch_of(groups: Iterable[Sequence[int]]) -> GroupBatch:
    groups = list(groups)
    offsets = np.cumsum([0, *map(len, groups)], dtype=np.int64)
    return GroupBatch(offsets, np.fromiter(chain.from_iterable(groups), np.int64, offsets[-1]))
