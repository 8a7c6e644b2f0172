"""Forward passes over any layered states: counting the paths, or keeping them as a diagram.

How many states there will be cannot be told from the problem. So a pass runs for a second or so,
and then extrapolates the growth of its layers. Work is counted, not timed, so the forecast repeats.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from skerry.frontier.diagram import BYTES_A_TRANSITION, Diagram, Edges
from skerry.frontier.limbs import from_limbs
from skerry.frontier.table import Batch, StateTable
from skerry.runtime.arrays import Array
from skerry.runtime.limits import Budget
from skerry.runtime.threads import WorkerPool, spans

PILOT_SECONDS = 1.0
_SECONDS_TO_STORE = 25e-9
_GROWING_SHARE = 0.6  # Of the layers. Later ones have less and less left to decide.


class Builder(Protocol):
    """States as keys of equally many words. Only the start's first word may be -1."""

    layers: int
    start: Array
    batch_states: int
    settling: float
    """In about so many layers, the rate at which the layers grow halves."""

    def expand(self, layer: int, keys: Array) -> tuple[Batch, float]:
        """Return the transitions from some states, and about how many seconds that took."""


class OverLimitError(Exception):
    """A pass is forecast to cost more than it may."""

    def __init__(self, seconds: float, memory: float) -> None:
        self.seconds = seconds
        self.memory = memory


@dataclass
class Forecast:
    """Follows the passes of one job, and stops each once if it heads past these limits."""

    budget: Budget
    most_seconds: float = math.inf
    most_memory: float = math.inf
    pilot_seconds: float = PILOT_SECONDS
    seconds: float = 0
    held: float = 0  # The bytes of what earlier layers and passes have left.
    peak: float = 0

    def check(self, more: float) -> None:
        self.peak = max(self.peak, self.held + more)
        self.budget.check(self.held + more)


class _Pass:
    def __init__(self, builder: Builder, forecast: Forecast, keeps: bool) -> None:
        self._builder = builder
        self._forecast = forecast
        self._keeps = keeps
        self._sizes = [1.0]
        self._seconds = 0.0
        self._transitions = 0
        self._is_forecast = False

    def table(self, source: Array, words: int, limbs: int) -> StateTable:
        """Return an empty table for the next layer.

        The table starts with room for as many states as the last layer had.
        """
        return StateTable(
            words, limbs, len(source), lambda more: self._forecast.check(source.nbytes + more)
        )

    def batches(
        self, layer: int, source: Array, table: StateTable
    ) -> Iterator[tuple[slice, Batch]]:
        """Yield the transitions from the source's rows, a range of them at a time."""
        builder = self._builder
        pool = self._forecast.budget.pool
        parts = [slice(*span) for span in spans(len(source), builder.batch_states)]

        def expand(part: slice) -> tuple[Batch, float]:
            return builder.expand(layer, np.ascontiguousarray(source[part, : len(builder.start)]))

        results = WorkerPool(pool.workers).map(expand, parts)
        for part, (batch, seconds) in zip(parts, results, strict=True):
            yield part, batch
            seconds += len(batch.parents) * _SECONDS_TO_STORE
            self._seconds += seconds
            self._forecast.seconds += seconds
            self._transitions += len(batch.parents)
            pool.report(1000 * layer + 1000 * part.stop // len(source), 1000 * builder.layers)
            if self._seconds > self._forecast.pilot_seconds and not self._is_forecast:
                self._is_forecast = True
                self._extrapolate(
                    [*self._sizes, table.count * len(source) / part.stop], source, batch
                )
        self._sizes.append(table.count)

    def _extrapolate(self, sizes: list[float], source: Array, batch: Batch) -> None:
        builder = self._builder
        forecast = self._forecast
        back = min(len(sizes) - 1, max(1, round(2 * builder.settling)))
        rate = math.log(max(sizes[-1] / sizes[-1 - back], 1)) / back
        coming = sizes[-1:]
        for layer in range(len(sizes), builder.layers + 1):
            rate *= 0.5 ** (1 / builder.settling)
            is_growing = layer <= _GROWING_SHARE * builder.layers
            coming.append(min(coming[-1] * math.exp(rate), 1e30) if is_growing else coming[-1])
        transitions = sum(coming) * max(2, self._transitions / sum(sizes))
        seconds = forecast.seconds + transitions * self._seconds / max(self._transitions, 1)
        memory = forecast.held + max(coming) * 4 * 8 * (source.shape[1] + self._keeps)
        memory += self._keeps * transitions * (BYTES_A_TRANSITION + 8 * batch.choices.shape[1])
        if seconds > forecast.most_seconds or memory > forecast.most_memory:
            raise OverLimitError(seconds, memory)


def count_paths(builder: Builder, forecast: Forecast, by_score: bool) -> dict[int, int]:
    """Return the number of paths by the sum of their scores or, without `by_score`, under 0."""
    words = len(builder.start) + by_score
    run = _Pass(builder, forecast, keeps=False)
    rows = np.array([[*builder.start, *[0] * by_score, 1]])
    for layer in range(builder.layers):
        table = run.table(rows, words, rows.shape[1] - words)
        for part, batch in run.batches(layer, rows, table):
            keys = batch.keys
            if by_score:
                keys = np.column_stack([keys, rows[part, words - 1][batch.parents] + batch.scores])
            table.add(keys, batch.parents, np.ascontiguousarray(rows[part, words:]))
        if not len(rows := table.finish()):
            break
    counts: Counter[int] = Counter()
    for score, ways in zip(
        rows[:, words - 1].tolist(), from_limbs(rows[:, words:]).tolist(), strict=True
    ):
        counts[score * by_score] += ways
    return dict(sorted(counts.items()))


def build_diagram(builder: Builder, forecast: Forecast) -> Diagram:
    run = _Pass(builder, forecast, keeps=True)
    keys = builder.start[None]
    layers = []
    for layer in range(builder.layers):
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
        layers.append(Edges(np.append(0, np.cumsum(degrees)), *columns))
        rows = table.finish()
        if not len(rows):
            return Diagram([], 0)
        keys = np.empty((len(rows), keys.shape[1]), np.int64)
        keys[rows[:, -1]] = rows[:, :-1]
    return Diagram(layers, len(keys))
