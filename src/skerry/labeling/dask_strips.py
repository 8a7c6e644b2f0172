"""The same strips and tasks, run by the active Dask scheduler."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import dask
import dask.array
from numpy.typing import DTypeLike

from skerry.labeling.runs import Strip
from skerry.labeling.strips import MERGED_AT_ONCE, Bounds, StripReader, bounds_for, make_strip
from skerry.runtime.arrays import Array
from skerry.runtime.threads import WorkerPool, spans

R = TypeVar("R")

_STRIPS_GATHERED_AT_ONCE = 16


@dataclass(frozen=True)
class _Call:
    """A task with its last arguments, which Dask would otherwise take apart as collections."""

    task: Callable[..., Any]
    extras: tuple[Any, ...] = ()

    def run(self, *inputs: object) -> Any:
        return self.task(*inputs, *self.extras)

    def on(self, *inputs: object) -> Any:
        return dask.delayed(self.run, pure=False, traverse=False)(*inputs)


def _merge_all(merge: Callable[[list[R]], R], *results: R) -> R:
    return merge(list(results))


@dataclass(frozen=True)
class DaskStrips:
    """Implements `Strips` with one delayed task a strip."""

    shape: tuple[int, int]
    bounds: Bounds
    delayed: list[Any]
    pool: WorkerPool

    def tasks(self, task: Callable[..., Any], extras: Sequence[Any]) -> list[Any]:
        return [
            _Call(task, tuple(items)).on(strip)
            for strip, *items in zip(self.delayed, *extras, strict=True)
        ]

    def map(self, task: Callable[..., R], *extras: Sequence[Any]) -> Iterator[R]:
        tasks = self.tasks(task, extras)
        for first, stop in spans(len(tasks), _STRIPS_GATHERED_AT_ONCE):
            yield from dask.compute(*tasks[first:stop])
            self.pool.report(stop, len(tasks))

    def reduce(self, task: Callable[[Strip], R], merge: Callable[[list[R]], R]) -> R:
        tasks = self.tasks(task, ())
        merging = _Call(partial(_merge_all, merge))
        while len(tasks) > 1:
            tasks = [merging.on(*tasks[a:b]) for a, b in spans(len(tasks), MERGED_AT_ONCE)]
        result: R = tasks[0].compute()
        self.pool.report(len(self.bounds), len(self.bounds))
        return result

    def changed(self, task: Callable[..., Strip], *extras: Sequence[Any]) -> "DaskStrips":
        return replace(self, delayed=self.tasks(task, extras))

    def assemble(
        self, task: Callable[..., Array], dtype: DTypeLike, *extras: Sequence[Any]
    ) -> object:
        return _stack(self.tasks(task, extras), self.bounds, self.shape[1], dtype)


def dask_strips(reader: StripReader, pool: WorkerPool) -> DaskStrips:
    """Cut a Dask array, or a file that every worker can open, into strips."""
    values = reader.values
    bounds = bounds_for(values)
    if dask.is_dask_collection(values):
        bounds = _along_chunks(values.chunks[0], height=bounds[0][1])
    delayed = [
        _Call(partial(make_strip, top, reader.rule)).on(block, barrier)
        for (top, _), block, barrier in zip(
            bounds, blocks_of(values, bounds), blocks_of(reader.barrier, bounds), strict=True
        )
    ]
    return DaskStrips(values.shape, bounds, delayed, pool)


def _along_chunks(chunk_heights: Sequence[int], height: int) -> Bounds:
    """Return strips near this height that split tall chunks and gather short ones."""
    edges = [0]
    for top, bottom in pairwise(accumulate(chunk_heights, initial=0)):
        if bottom - top > 2 * height:
            edges += range(top + height, bottom, height)
        if 2 * (bottom - edges[-1]) > height or bottom - top > height:
            edges.append(bottom)
    return list(pairwise(sorted({*edges, sum(chunk_heights)})))


def blocks_of(source: Any, bounds: Bounds) -> list[Any]:
    if source is None:
        return [None] * len(bounds)
    if dask.is_dask_collection(source):
        heights = tuple(bottom - top for top, bottom in bounds)
        return list(source.rechunk((heights, -1)).to_delayed().ravel())
    if hasattr(source, "block_rows"):
        return [_Call(source.__getitem__, (slice(*rows),)).on() for rows in bounds]
    return [dask.delayed(source[slice(*rows)], pure=False) for rows in bounds]


def as_dask(values: Any) -> object:
    """Return an array, or a file's windows, as a Dask array with a chunk for each strip."""
    bounds = bounds_for(values)
    return _stack(blocks_of(values, bounds), bounds, values.shape[1], values.dtype)


def _stack(blocks: list[Any], bounds: Bounds, width: int, dtype: DTypeLike) -> object:
    return dask.array.concatenate(
        [
            dask.array.from_delayed(block, (bottom - top, width), dtype)
            for block, (top, bottom) in zip(blocks, bounds, strict=True)
        ]
    )
