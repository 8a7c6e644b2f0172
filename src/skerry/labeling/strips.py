"""A map as strips of rows, and the running of tasks over them on threads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from skerry.labeling.runs import Strip, pack, room_for
from skerry.model.land import LandRule, confirm_guess
from skerry.runtime.arrays import Array
from skerry.runtime.limits import usable_cores
from skerry.runtime.threads import WorkerPool, spans

R = TypeVar("R")
Bounds = list[tuple[int, int]]

MERGED_AT_ONCE = 32
_MOST_CELLS = 1 << 24
_FEWEST_CELLS = 1 << 18
_MOST_CELLS_ALONE = 1 << 23  # One thread labels a plain mask of this size sooner than two do.
_STRIPS_A_CORE = 2
_CHANGES_A_STRIP = 400_000  # Between land and water. With more, its arrays outgrow the cache.


def strip_height(
    shape: tuple[int, int],
    block_rows: int = 1,
    most: int = _MOST_CELLS,
    fewest: int = _FEWEST_CELLS,
) -> int:
    """Return the rows in a strip: whole blocks of a file, unless those are very tall."""
    rows, cols = shape
    cells = min(most, rows * cols)
    if cells > fewest:
        share = rows * cols // (_STRIPS_A_CORE * max(2, usable_cores()))
        cells = min(most, max(fewest, share))
    height = max(1, cells // cols)
    if block_rows * cols <= 4 * _MOST_CELLS:
        height = -(-height // block_rows) * block_rows
    return height


def make_strip(
    top: int, rule: LandRule, block: Array, barrier_block: Array | None, room: Array | None = None
) -> Strip:
    masks = rule.apply(block, barrier_block)
    confirm_guess(masks.values_seen)
    nodata = None if rule.nodata_is_barrier or rule.shading else masks.nodata
    land = pack(masks.land, room)
    barrier = pack(masks.barrier)
    return Strip(top, block.shape[1], land, barrier, pack(nodata), masks.values_seen)


@dataclass(frozen=True)
class StripReader:
    """Reads strips from anything that slices by rows: an array, or a file's windows."""

    values: Any
    barrier: Any
    rule: LandRule

    def __call__(self, top: int, bottom: int, room: Array | None) -> Strip:
        barrier = None if self.barrier is None else np.asarray(self.barrier[top:bottom])
        return make_strip(top, self.rule, self.values[top:bottom], barrier, room)


class Strips(Protocol):
    """Where strips come from and where tasks on them run.

    A task takes a strip and, from each list in `extras`, that strip's item.
    """

    @property
    def bounds(self) -> Bounds:
        """The top and bottom row of each strip."""

    @property
    def pool(self) -> WorkerPool:
        """The threads of this process."""

    def map(self, task: Callable[..., R], *extras: Sequence[Any]) -> Iterator[R]:
        """Yield the task's result for each strip, in order."""

    def reduce(self, task: Callable[[Strip], R], merge: Callable[[list[R]], R]) -> R:
        """Return the results of all strips, merged in order."""

    def changed(self, task: Callable[..., Strip], *extras: Sequence[Any]) -> "Strips":
        """Return the strips that the task makes of these."""

    def assemble(
        self, task: Callable[..., Array], dtype: DTypeLike, *extras: Sequence[Any]
    ) -> object:
        """Return the task's blocks as one array of the map's shape."""


@dataclass(frozen=True)
class ThreadStrips:
    """Strips that are loaded and worked on by this process's threads."""

    shape: tuple[int, int]
    bounds: Bounds
    load: Callable[[int], Strip]
    pool: WorkerPool

    def _applying(self, task: Callable[..., R], extras: Sequence[Any]) -> Callable[[int], R]:
        return _Applied(self.load, task, extras)

    def map(self, task: Callable[..., R], *extras: Sequence[Any]) -> Iterator[R]:
        return self.pool.map(self._applying(task, extras), range(len(self.bounds)))

    def reduce(self, task: Callable[[Strip], R], merge: Callable[[list[R]], R]) -> R:
        return self.pool.reduce(self._applying(task, ()), len(self.bounds), merge, MERGED_AT_ONCE)

    def changed(self, task: Callable[..., Strip], *extras: Sequence[Any]) -> "ThreadStrips":
        return replace(self, load=self._applying(task, extras))

    def assemble(
        self, task: Callable[..., Array], dtype: DTypeLike, *extras: Sequence[Any]
    ) -> Array:
        whole = np.empty(self.shape, dtype)
        for (top, bottom), block in zip(self.bounds, self.map(task, *extras), strict=True):
            whole[top:bottom] = block
        return whole


@dataclass(frozen=True)
class _Applied:
    """A task on the strip of a given index. Unlike a closure, it lets a plan be pickled."""

    load: Callable[[int], Strip]
    task: Callable[..., Any]
    extras: Sequence[Any]

    def __call__(self, index: int) -> Any:
        return self.task(self.load(index), *(extra[index] for extra in self.extras))


class _Loader:
    """Loads strips by index. Those of an array in memory are kept: its owner may edit it."""

    def __init__(self, reader: StripReader, bounds: Bounds) -> None:
        self._reader: StripReader | None = reader
        self._bounds = bounds
        # The system hands over one large block far more quickly than many small ones.
        self._room = (
            room_for(reader.values.shape) if isinstance(reader.values, np.ndarray) else None
        )
        self._kept: dict[int, Strip] = {}

    def __call__(self, index: int) -> Strip:
        reader = self._reader
        if reader is None or index in self._kept:
            return self._kept[index]
        top, bottom = self._bounds[index]
        room = self._room
        strip = reader(top, bottom, None if room is None else room[top:bottom])
        if room is not None:
            self._kept[index] = strip
            if len(self._kept) == len(self._bounds):
                self._reader = self._room = None
        return strip


def bounds_for(values: Any) -> Bounds:
    """Return the first and last rows of a map's strips.

    Each strip costs a merge, so those of a mask in memory are as large as its detail allows.
    """
    most = _MOST_CELLS
    fewest = _FEWEST_CELLS
    if isinstance(values, np.ndarray) and values.dtype == bool and values.size > _FEWEST_CELLS:
        sample = values[:: -(-len(values) // 32), :_FEWEST_CELLS]
        changes = (1 + int(np.count_nonzero(sample[:, 1:] != sample[:, :-1]))) / sample.size
        least = min(1.3 * values.size / MERGED_AT_ONCE, _MOST_CELLS)  # So that one merge does.
        most = int(np.clip(_CHANGES_A_STRIP / changes, least, 4 * _MOST_CELLS))
        if values.size <= min(most, _MOST_CELLS_ALONE):
            fewest = values.size
    block_rows = getattr(values, "block_rows", 1)
    return spans(values.shape[0], strip_height(values.shape, block_rows, most, fewest))


def thread_strips(reader: StripReader, pool: WorkerPool) -> ThreadStrips:
    bounds = bounds_for(reader.values)
    return ThreadStrips(reader.values.shape, bounds, _Loader(reader, bounds), pool)
