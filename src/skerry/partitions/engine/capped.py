"""Any builder of partitions, kept to those whose cut is within a cap."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from skerry.frontier.builder import Builder
from skerry.frontier.table import Batch
from skerry.runtime.arrays import Array


class PartBuilder(Builder, Protocol):
    def parts_of(self, choices: Sequence[Array]) -> Array:
        """Return each node's part, by path and node, from each layer's choice of each path."""


class CappedBuilder:
    """A key's last word is the cut so far.

    The inner builder's score is the cut, which stays the score. With a `base`, it is the cut times
    that plus the wins, and the wins become the score.
    """

    def __init__(self, inner: PartBuilder, cap: int, base: int | None = None) -> None:
        self._inner = inner
        self._cap = cap
        self._base = base
        self.layers = inner.layers
        self.settling = inner.settling
        self.batch_states = inner.batch_states
        self.start = np.append(inner.start, 0)

    def expand(self, layer: int, keys: Array) -> tuple[Batch, float]:
        batch, seconds = self._inner.expand(layer, np.ascontiguousarray(keys[:, :-1]))
        cuts = scores = batch.scores
        if self._base:
            cuts, scores = np.divmod(scores, self._base)
        cuts = cuts + keys[batch.parents, -1]
        batch = batch._replace(keys=np.column_stack([batch.keys, cuts]), scores=scores)
        return Batch(*(column[cuts <= self._cap] for column in batch)), 2 * seconds

    def parts_of(self, choices: Sequence[Array]) -> Array:
        return self._inner.parts_of(choices)
