"""The rule that a group must meet: a list of bounded sums over its cells.

The size adds 1 for every cell. A quota adds 1 for each cell of its class. A majority adds 1 for its
class and -1 for any other, and must reach 1. An amount adds each cell's own number. Cells that add
the same to every sum are of one kind.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from skerry.model.sums import UNBOUNDED, AmountSum, ClassSum
from skerry.runtime.arrays import Array, Bools, Int64Matrix, Int64s
from skerry.runtime.kernels import kernel

SIZE = 0
"""The index of the sum that is a group's size."""

IMPOSSIBLE = 2**40
"""More cells than any group has."""


class Rule(NamedTuple):
    """A cell of kind k adds `terms[k, s]` to sum s, which must end from `low[s]` to `high[s]`."""

    terms: Annotated[Int64Matrix, "kinds", "sums"]
    low: Annotated[Int64s, "sums"]
    high: Annotated[Int64s, "sums"]
    gain: Annotated[Int64s, "sums"]  # The most that one cell adds.
    loss: Annotated[Int64s, "sums"]  # The most that one cell takes away.
    disjoint: Annotated[Bools, "sums"]  # Marks sums that never fall, no two sharing a cell.

    @property
    def smallest(self) -> int:
        return int(self.low[SIZE])

    @property
    def largest(self) -> int:
        return int(self.high[SIZE])

    def with_sizes(self, smallest: int, largest: int) -> "Rule":
        low, high = self.low.copy(), self.high.copy()
        low[SIZE] = smallest
        high[SIZE] = largest
        return self._replace(low=low, high=high)

    def as_lists(self) -> "Rule":
        """Return a copy with which `cells_needed` is quick when Python calls it."""
        return Rule(*(column.tolist() for column in self))


@kernel
def _cells_for(amount: int, most_a_cell: int) -> int:
    if most_a_cell == 1:
        return amount
    return (amount - 1) // most_a_cell + 1 if most_a_cell else IMPOSSIBLE


@kernel
def cells_needed(rule: Rule, sums: Array | Sequence[int]) -> int:
    """Return 0 if these sums meet the rule. Otherwise, at least so many more cells are needed."""
    needed = for_disjoint = 0
    for index in range(len(sums)):
        cells = _cells_for(max(rule.low[index] - sums[index], 0), max(rule.gain[index], 1))
        if sums[index] > rule.high[index]:
            cells = _cells_for(sums[index] - rule.high[index], rule.loss[index])
        for_disjoint += min(cells, IMPOSSIBLE) * rule.disjoint[index]
        needed = max(needed, cells)
    return max(needed, for_disjoint)


def build_rule(
    shape: tuple[int, ...], sizes: tuple[int, int], sums: Sequence[ClassSum | AmountSum]
) -> tuple[Array, Rule, list[int]]:
    """Return each cell's kind, the rule, and the index that each of these sums has in it.

    Any two classes are the same cells, or share none. Sums with equal terms become one.
    """
    kinds, classes = _kinds(shape, [each.cells for each in sums if isinstance(each, ClassSum)])
    class_of_kind = np.arange(max(classes, default=0) + 1)
    amounts = [x for x in sums if isinstance(x, AmountSum)]
    if amounts:
        class_of_cell = kinds
        for amount in amounts:
            values, codes = np.unique(amount.values, return_inverse=True)
            _, firsts, kinds = np.unique(
                kinds * np.int64(len(values)) + codes.reshape(shape), True, True
            )
            kinds = kinds.reshape(shape).astype(np.int32)
        class_of_kind = class_of_cell.ravel()[firsts]
    own_classes = iter(classes)
    columns = [np.ones(len(class_of_kind), np.int64)]
    bounds = [sizes]
    indices = []
    for each in sums:
        if isinstance(each, AmountSum):
            column = each.values.ravel()[firsts]
        else:
            column = np.where(class_of_kind == next(own_classes), each.inside, each.outside)
        index = next(
            (i for i, other in enumerate(columns) if (other == column).all()), len(columns)
        )
        if index == len(columns):
            columns.append(column)
            bounds.append((-UNBOUNDED, UNBOUNDED))
        bounds[index] = max(bounds[index][0], each.low), min(bounds[index][1], each.high)
        indices.append(index)
    terms = np.stack(columns, axis=1).astype(np.int64)
    low, high = np.array(
        np.clip(np.array(bounds, object), -UNBOUNDED, UNBOUNDED).T, np.int64, order="C"
    )
    gain = np.maximum(terms.max(axis=0), 0)
    loss = np.maximum(-terms.min(axis=0), 0)
    return kinds, Rule(terms, low, high, gain, loss, _disjoint(terms)), indices


def _kinds(shape: tuple[int, ...], classes: Sequence[Array]) -> tuple[Array, list[int]]:
    """Number the classes from 1. Return each cell's number, 0 if it has none, and each class's."""
    kinds = np.zeros(shape, np.int32)
    numbers: list[int] = []
    for cells in classes:
        first = np.argmax(cells)
        number = int(kinds.flat[first] * cells.flat[first])
        if not number:
            number = max(numbers, default=0) + 1
            kinds += cells * np.int32(number)
        numbers.append(number)
    return kinds, numbers


def _disjoint(terms: Array) -> Array:
    marked = np.zeros(terms.shape[1], bool)
    taken = np.zeros(len(terms), bool)
    for index in range(SIZE + 1, terms.shape[1]):
        if terms[:, index].min() >= 0 and not terms[taken, index].any():
            marked[index] = True
            taken |= terms[:, index] > 0
    return marked
