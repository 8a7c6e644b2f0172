"""Counting paths with the layers in a checkpoint, on threads or on a cluster."""

import copy
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from skerry.frontier.builder import Builder
from skerry.frontier.checkpoint import Checkpoint, Layer, Shard
from skerry.frontier.forecast import Forecast, Growth, OverLimitError
from skerry.frontier.passes import counts_in, first_rows
from skerry.frontier.shards import Expansion, Merge, rows_of, shares_of, write_shard
from skerry.runtime.arrays import Array
from skerry.runtime.cluster import map_anywhere, threads_anywhere
from skerry.runtime.threads import WorkerPool, spans

# A task holds its rows several times over, and the program and the builder need room too.
_SHARES_OF_MEMORY_A_THREAD = 12
_LARGEST_TASK = 64 << 20  # In bytes. A larger table is no quicker.
_FEWEST_ROWS = 16
_ROWS_WORTH_A_TASK = 20_000
_BUCKETS_A_TASK = 4
_FEWEST_BUCKETS = 32


class _DiskPass:
    def __init__(
        self, builder: Builder, forecast: Forecast, by_score: bool, checkpoint: Checkpoint
    ) -> None:
        self._builder = builder
        self._forecast = forecast
        self._by_score = by_score
        self._folder = checkpoint.folder
        self._words = len(builder.start) + by_score
        budget = forecast.budget
        self._pool = WorkerPool(budget.pool.workers)
        self._threads = threads_anywhere(self._pool)
        share = budget.memory // (_SHARES_OF_MEMORY_A_THREAD * self._pool.workers)
        self._task_bytes = min(share, _LARGEST_TASK)

    def first_layer(self) -> Layer:
        rows = first_rows(self._builder, self._by_score)
        return Layer(0, [write_shard(self._folder, rows, 1)], Growth())

    def _task_rows(self, shards: list[Shard]) -> int:
        """Return the most rows for a task: what fits in memory, and leaves no thread idle."""
        fitting = self._task_bytes // (8 * max(shard.columns for shard in shards))
        rows = sum(shard.rows for shard in shards)
        for_all_threads = max(-(-rows // (2 * self._threads)), _ROWS_WORTH_A_TASK)
        return max(min(fitting, for_all_threads), _FEWEST_ROWS)

    def _sources(self, layer: Layer, most_rows: int) -> Iterator[tuple[Shard, range]]:
        for shard in layer.shards:
            blocks = max(1, 2 * most_rows * shard.blocks // shard.rows)
            for span in spans(shard.blocks, blocks):
                yield shard, range(*span)

    def _expand(self, layer: Layer, growth: Growth) -> tuple[list[Shard], Array]:
        """Return the spills, and their rows by bucket."""
        builder = self._builder
        forecast = self._forecast
        most_rows = self._task_rows(layer.shards)
        sources = list(self._sources(layer, most_rows))
        buckets = max(_BUCKETS_A_TASK * len(sources), _FEWEST_BUCKETS)
        task = Expansion(self._folder, builder, layer.number, self._by_score, buckets, most_rows)
        spills: list[Shard] = []
        bucket_rows = np.zeros(buckets, np.int64)
        share = 0.0
        for states, seconds, more, rows in map_anywhere(self._pool, task, sources):
            spills += more
            bucket_rows += rows
            share += states / growth.sizes[-1]
            forecast.budget.pool.report(
                1000 * layer.number + int(500 * share), 1000 * builder.layers
            )
            if growth.ends_pilot(forecast, seconds, int(rows.sum())):
                distinct = min(1.0, sum(growth.sizes) / max(layer.growth.transitions, 1))
                outlay = growth.extrapolate(builder, distinct * bucket_rows.sum() / share)
                forecast.admit(outlay.seconds, 0, outlay.disk(layer.shards[0].columns))
        return spills, bucket_rows

    def next_layer(self, layer: Layer) -> Layer:
        growth = copy.deepcopy(layer.growth)
        spills, bucket_rows = self._expand(layer, growth)
        shards = []
        if spills:
            most_rows = self._task_rows(spills)
            block_rows = min(self._builder.batch_states, max(most_rows // 4, 1))
            budget = replace(self._forecast.budget, pool=self._pool)
            task = Merge(self._folder, spills, self._words, block_rows, budget)
            merged = map_anywhere(self._pool, task, list(shares_of(bucket_rows, most_rows)))
            shards = [shard for shard in merged if shard.rows]
        growth.sizes.append(sum(shard.rows for shard in shards))
        return Layer(layer.number + 1, shards, growth)

    def counts(self, layer: Layer) -> dict[int, int]:
        counts: Counter[int] = Counter()
        for shard in layer.shards:
            for rows in rows_of(self._folder, shard, range(shard.blocks)):
                counts.update(counts_in(rows, self._words, self._by_score))
        return dict(sorted(counts.items()))


def count_on_disk(
    builder: Builder, forecast: Forecast, by_score: bool, checkpoint: Checkpoint
) -> dict[int, int]:
    """Do as `count_paths` does, from the checkpoint's last whole layer."""
    run = _DiskPass(builder, forecast, by_score, checkpoint)
    layer = checkpoint.last_layer or run.first_layer()
    try:
        while layer.shards and layer.number < builder.layers:
            layer = run.next_layer(layer)
            checkpoint.keep(layer)
            forecast.budget.pool.report(1000 * layer.number, 1000 * builder.layers)
    except OverLimitError:
        checkpoint.forget()  # It is a second's work, and would bar the folder to a smaller count.
        raise
    return run.counts(layer)
