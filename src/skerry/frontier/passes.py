"""Forward passes over any layered states: counting the paths, or keeping them as a diagram."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from skerry.frontier.builder import Builder
from skerry.frontier.diagram import BYTES_A_TRANSITION, Diagram, Edges
from skerry.frontier.forecast import Forecast, Growth
from skerry.frontier.limbs import from_limbs
from skerry.frontier.table import Batch, StateTable
from skerry.runtime.arrays import Array
from skerry.runtime.threads import WorkerPool, spans


class _Pass:
    """With `keeps`, all its transitions stay in memory."""

    def __init__(self, builder: Builder, forecast: Forecast, keeps: bool) -> None:
        self._builder = builder
        self._forecast = forecast
        self._keeps = keeps
        self._growth = Growth()

    def table(self, source: Array, words: int, limbs: int) -> StateTable:
        """Return an empty table for the next layer.

        The table starts with room for as many states as the last layer had.
        """
        return StateTable(
            words, limbs, len(source), lambda more: self._forecast.check(source.nbytes + more)
        )

    def batches(
        self, layer: int, source: Array, table: StateTable, by_score: bool = False
    ) -> Iterator[tuple[slice, Batch]]:
        """Yield the transitions from the source's rows, a range of them at a time."""
        builder = self._builder
        pool = self._forecast.budget.pool
        parts = [slice(*span) for span in spans(len(source), builder.batch_states)]
        expand = partial(transitions_from, builder, layer, by_score)
        results = WorkerPool(pool.workers).map(expand, [source[part] for part in parts])
        for part, (batch, seconds) in zip(parts, results, strict=True):
            yield part, batch
            self._forecast.budget.check_time()
            pool.report(1000 * layer + 1000 * part.stop // len(source), 1000 * builder.layers)
            if self._growth.ends_pilot(self._forecast, seconds, len(batch.parents)):
                self._admit(table.count * len(source) / part.stop, source.shape[1], batch)
        self._growth.sizes.append(table.count)

    def _admit(self, next_size: float, columns: int, batch: Batch) -> None:
        outlay = self._growth.extrapolate(self._builder, next_size)
        memory = self._forecast.held + outlay.widest * 4 * 8 * (columns + self._keeps)
        if self._keeps:
            memory += outlay.transitions * (BYTES_A_TRANSITION + 8 * batch.choices.shape[1])
        self._forecast.admit(outlay.seconds, memory, self._forecast.held + outlay.disk(columns))


def transitions_from(
    builder: Builder, layer: int, by_score: bool, rows: Array
) -> tuple[Batch, float]:
    """Expand rows that start with a key. With `by_score`, a key ends with the scores' sum."""
    words = len(builder.start)
    batch, seconds = builder.expand(layer, np.ascontiguousarray(rows[:, :words]))
    if by_score:
        scores = rows[:, words][batch.parents] + batch.scores
        batch = batch._replace(keys=np.column_stack([batch.keys, scores]))
    return batch, seconds


def first_rows(builder: Builder, by_score: bool) -> Array:
    return np.array([[*builder.start, *[0] * by_score, 1]])


def counts_in(rows: Array, words: int, by_score: bool) -> Counter[int]:
    """Add up the ways of the last layer's rows by score or, without `by_score`, under 0."""
    counts: Counter[int] = Counter()
    scores = rows[:, words - 1].tolist()
    for score, ways in zip(scores, from_limbs(rows[:, words:]).tolist(), strict=True):
        counts[score if by_score else 0] += ways
    return counts


def count_paths(builder: Builder, forecast: Forecast, by_score: bool) -> dict[int, int]:
    """Return the number of paths by the sum of their scores or, without `by_score`, under 0."""
    words = len(builder.start) + by_score
    run = _Pass(builder, forecast, keeps=False)
    rows = first_rows(builder, by_score)
    for layer in range(builder.layers):
        table = run.table(rows, words, rows.shape[1] - words)
        for part, batch in run.batches(layer, rows, table, by_score):
            table.add(batch.keys, batch.parents, np.ascontiguousarray(rows[part, words:]))
        if not len(rows := table.finish()):
            break
    return dict(sorted(counts_in(rows, words, by_score).items()))


def diagram_layers(
    builder: Builder, forecast: Forecast, keeps_all: bool = True
) -> Iterator[tuple[Edges, int]]:
    """Yield each layer's transitions and the number of states after them, until that is 0."""
    run = _Pass(builder, forecast, keeps_all)
    keys = builder.start[None]
    for layer in range(builder.layers):
        held = forecast.held
        table = run.table(keys, keys.shape[1], 1)
        parts = []
        for part, batch in run.batches(layer, keys, table):
            degrees = np.bincount(batch.parents, minlength=part.stop - part.start)
            parts.append(
                (degrees, table.number(batch.keys), batch.choices.copy(), batch.scores.copy())
            )
            forecast.held += len(batch.parents) * BYTES_A_TRANSITION + batch.choices.nbytes
            forecast.check(keys.nbytes)
        degrees, *columns = map(np.concatenate, zip(*parts, strict=True))
        del parts
        rows = table.finish()
        yield Edges(np.append(0, np.cumsum(degrees)), *columns), len(rows)
        if not len(rows):
            return
        if not keeps_all:
            forecast.held = held
        keys = np.empty((len(rows), keys.shape[1]), np.int64)
        keys[rows[:, -1]] = rows[:, :-1]
        del table, rows, degrees, columns


def build_diagram(builder: Builder, forecast: Forecast) -> Diagram:
    layers, states = zip(*diagram_layers(builder, forecast), strict=True)
    return Diagram(list(layers) if states[-1] else [], states[-1])
