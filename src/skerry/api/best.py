"""`Best`: a group with its weight, and how good it is known to be."""

import math
from fractions import Fraction
from typing import Any, NamedTuple, Self

from skerry.errors import InputError


class _CellsAndWeight(NamedTuple):
    cells: tuple[Any, ...]
    weight: int | float


class Best(_CellsAndWeight):
    """What `Groups.best` returns. It unpacks as `cells, weight`.

    Attributes:
        cells: The group.
        weight: Its exact weight: an `int` for integer weights, else the nearest `float`.
    """

    _bound: int | float | None = None

    def __new__(cls, cells: tuple[Any, ...], weight: float, bound: float | None = None) -> Self:
        best = super().__new__(cls, cells, weight)
        best._bound = bound
        return best

    @property
    def bound(self) -> int | float:
        """No group has a better weight than this."""
        return self.weight if self._bound is None else self._bound

    @property
    def proven(self) -> bool:
        """Whether the group is an optimum. Then `bound` equals `weight`."""
        return self.bound == self.weight

    def __repr__(self) -> str:
        more = "" if self.proven else f", bound={self.bound!r}, proven=False"
        return f"Best(cells={self.cells!r}, weight={self.weight!r}{more})"


def best_of(cells: tuple[Any, ...], weight: Fraction, bound: float | None, whole: bool) -> Best:
    try:
        if whole and bound is not None:
            bound = math.floor(bound) if bound > weight else math.ceil(bound)
        return Best(cells, int(weight) if whole else float(weight), bound)
    except OverflowError as error:
        raise InputError("the best weight is too large for a float; scale the weights") from error
