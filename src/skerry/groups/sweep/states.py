"""The three states that every layer has, and what an encoding of the others must offer."""

from typing import NamedTuple, Protocol

from skerry.grid import Array

REJECTED, FINISHED, UNBEGUN = 0, 1, 2
FIXED_STATES = 3
ORDINARY = -1


class Successors(NamedTuple):
    """Rows 2i and 2i + 1 follow state i, with the cell skipped and with it taken."""

    fates: Array  # `REJECTED`, `FINISHED`, or `ORDINARY` for a state with a key.
    keys: Array
    needs: Array  # At least so many more cells are needed to join its parts.


class Encoding(Protocol):
    """States as keys of `words` words, all 0 for `UNBEGUN`. Its moves repeat after `period`."""

    @property
    def period(self) -> int: ...

    @property
    def words(self) -> int: ...

    def follow(self, phase: int, keys: Array, successors: Successors, steps: float) -> None:
        """Fill in the states that follow these keys, as part of a job of so many steps."""
