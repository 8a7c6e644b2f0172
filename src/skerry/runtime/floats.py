"""`min` and `max` for kernels, in one instruction each. If either is NaN, they give `second`."""

from skerry.runtime.kernels import kernel


@kernel
def lesser(first: float, second: float) -> float:
    return first if first < second else second


@kernel
def greater(first: float, second: float) -> float:
    return first if first > second else second
