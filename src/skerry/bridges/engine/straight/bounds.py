"""The lengths of straight bridges."""

from typing import NamedTuple

from skerry.runtime.kernels import kernel


class LengthBounds(NamedTuple):
    """How a gap of so many cells becomes a length, and which lengths are allowed."""

    row_step: float
    extra_cells: int
    shortest: float
    longest: float
    wrap: bool


@kernel
def is_allowed(bounds: LengthBounds, length: float) -> bool:
    return (bounds.shortest <= length) & (length <= bounds.longest)
