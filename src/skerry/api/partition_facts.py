"""What the command line reports about a partition. `labels` has each cell's part, from 1."""

from typing import Any

from skerry.api.partitions import Partitions
from skerry.runtime.arrays import Array


def _sums(values: Array, labels: Array) -> list[Any]:
    return [values[labels == part + 1].sum() for part in range(labels.max())]


class PartitionsWithFacts(Partitions):
    def sums_by_part(self, labels: Array) -> dict[Any, list[int | float]]:
        """Return each part's sum of each amount in use. Decimal ones are rounded once."""
        return {
            name: [x if unit == 1 else x / unit for x in _sums(numerators, labels)]
            for name, (numerators, unit) in self._names.amounts_in_use.items()
        }

    def cut_of(self, labels: Array) -> int:
        parts = labels.ravel()[self._cells.flat_cells[self._nodes]].tolist()
        return sum(parts[a] < parts[b] for a, others in enumerate(self._graph) for b in others)

    def wins_of(self, labels: Array, winner: Any) -> int:
        margins = self._names.majority(winner, "most_wins").values
        return sum(int(margin > 0) for margin in _sums(margins, labels))
