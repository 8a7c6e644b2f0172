"""The three states that every layer has, and what an encoding of the others must offer."""

from typing import Annotated, NamedTuple, Protocol

from skerry.runtime.arrays import Array, Int32s, Int64Matrix

# No group can result; it is complete; nothing is taken yet.
REJECTED = 0
FINISHED = 1
EMPTY = 2
FIXED_STATES = 3
ORDINARY = -1


class Successors(NamedTuple):
    """Rows 2i and 2i + 1 follow state i, with the cell skipped and with it taken."""

    fates: Annotated[
        Int32s, "rows"
    ]  # `REJECTED`, `FINISHED`, or `ORDINARY` for a state with a key.
    keys: Annotated[Int64Matrix, "rows"]
    needs: Annotated[Int32s, "rows"]  # At least so many more cells are needed to join its parts.


class Encoding(Protocol):
    """States as keys of `words` words, all 0 for `EMPTY`. Its moves repeat after `period`."""

    @property
    def period(self) -> int: ...

    @property
    def words(self) -> int: ...

    def follow(self, phase: int, keys: Array, successors: Successors) -> None:
        """Fill in the states that follow these keys."""
