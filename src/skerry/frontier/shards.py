"""The two tasks that take a layer on disk to the next. Either may run on any machine, or twice.

Expanding writes transitions to spill files, with a block for each bucket of the keys' hash. Merging
adds up the ways of equal keys in some buckets of all the spills, and writes a shard.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skerry.frontier.builder import Builder
from skerry.frontier.checkpoint import Folder, Shard
from skerry.frontier.passes import transitions_from
from skerry.frontier.table import StateTable, homes_of
from skerry.runtime.arrays import Array, Int32s, Int64Matrix, Int64s
from skerry.runtime.blocks import WORD, read_blocks, write_blocks
from skerry.runtime.kernels import entry
from skerry.runtime.limits import Budget
from skerry.runtime.threads import spans, stop_if_abandoned


class Expanded(NamedTuple):
    states: int
    seconds: float
    spills: list[Shard]
    bucket_rows: Array


class Share(NamedTuple):
    """Some buckets. One that is too large is merged in several `passes`, of which this is one."""

    buckets: range
    rows: int
    number: int = 0
    passes: int = 1


def rows_of(folder: Folder, shard: Shard, blocks: range) -> Iterator[Array]:
    for block in read_blocks(folder.path_of(shard.name), blocks):
        stop_if_abandoned()
        yield block.view(WORD).reshape(-1, shard.columns)


def write_shard(folder: Folder, rows: Array, block_rows: int) -> Shard:
    name, path = folder.new_file("rows")
    blocks = [rows[start:stop] for start, stop in spans(len(rows), block_rows)]
    write_blocks(path, blocks, durable=True)
    return Shard(name, len(rows), rows.shape[1], len(blocks))


@entry("ends", "rows")
def _place_rows(
    keys: Int64Matrix,
    parents: Int32s,
    ways: Int64Matrix,
    buckets: Int32s,
    ends: Int64s,
    rows: Int64Matrix,
) -> None:
    """Write each transition's key and its parent's ways. `ends` has each bucket's next free row."""
    words = keys.shape[1]
    for index in range(len(keys)):
        row = ends[buckets[index]]
        ends[buckets[index]] += 1
        column = 0
        while column < rows.shape[1]:
            is_key = column < words
            value = keys[index, column] if is_key else ways[parents[index], column - words]
            rows[row, column] = value
            column += 1


class _Pending(NamedTuple):
    """Transitions that are not yet written. `ways` is by parent."""

    keys: Array
    parents: Array
    ways: Array


@dataclass(frozen=True)
class Expansion:
    folder: Folder
    builder: Builder
    layer: int
    by_score: bool
    buckets: int
    most_rows: int

    def __call__(self, source: tuple[Shard, range]) -> Expanded:
        self.folder.check_is_shared()
        words = len(self.builder.start) + self.by_score
        states = waiting = 0
        seconds = 0.0
        pending: list[_Pending] = []
        spills: list[tuple[Shard, Array]] = []
        for rows in rows_of(self.folder, *source):
            batch, work = transitions_from(self.builder, self.layer, self.by_score, rows)
            pending.append(
                _Pending(batch.keys.copy(), batch.parents.copy(), rows[:, words:].copy())
            )
            states += len(rows)
            seconds += work
            waiting += len(batch.keys)
            if waiting >= self.most_rows:
                spills.append(self._spill(pending))
                pending = []
                waiting = 0
        if waiting:
            spills.append(self._spill(pending))
        bucket_rows = sum((sizes for _, sizes in spills), np.zeros(self.buckets, np.int64))
        return Expanded(states, seconds, [spill for spill, _ in spills], bucket_rows)

    def _spill(self, pending: list[_Pending]) -> tuple[Shard, Array]:
        homes = [homes_of(each.keys, self.buckets) for each in pending]
        sizes = np.sum([np.bincount(each, minlength=self.buckets) for each in homes], axis=0)
        ends = np.cumsum(sizes) - sizes
        columns = pending[0].keys.shape[1] + pending[0].ways.shape[1]
        rows = np.empty((sizes.sum(), columns), np.int64)
        for transitions, buckets in zip(pending, homes, strict=True):
            _place_rows(*transitions, buckets, ends, rows)
        name, path = self.folder.new_file("rows")
        write_blocks(path, np.split(rows, ends[:-1]))
        return Shard(name, len(rows), columns, self.buckets), sizes


@dataclass(frozen=True)
class Merge:
    folder: Folder
    spills: Sequence[Shard]
    words: int
    block_rows: int
    budget: Budget

    def __call__(self, share: Share) -> Shard:
        self.folder.check_is_shared()
        limbs = max(spill.columns for spill in self.spills) - self.words
        expected = share.rows // share.passes * 3 // 4
        table = StateTable(self.words, limbs, expected, self.budget.check)
        for spill in self.spills:
            for rows in rows_of(self.folder, spill, share.buckets):
                if share.passes > 1:
                    homes = homes_of(rows[:, : self.words].copy(), spill.blocks * share.passes)
                    rows = rows[homes % share.passes == share.number]
                table.add_rows(rows)
        return write_shard(self.folder, table.finish(), self.block_rows)


def shares_of(bucket_rows: Array, most_rows: int) -> Iterator[Share]:
    """Cut the buckets into tasks of at most so many rows."""
    first = rows = 0
    for bucket, size in enumerate(bucket_rows.tolist()):
        if rows and rows + size > most_rows:
            yield Share(range(first, bucket), rows)
            first = bucket
            rows = 0
        if size > most_rows:
            passes = -(-size // most_rows)
            for number in range(passes):
                yield Share(range(bucket, bucket + 1), size, number, passes)
            first = bucket + 1
        else:
            rows += size
    if rows:
        yield Share(range(first, len(bucket_rows)), rows)
