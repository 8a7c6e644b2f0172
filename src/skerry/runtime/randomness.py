"""Random numbers for kernels: SplitMix64, whose whole state is a counter."""

from typing import Any

import numpy as np

from skerry.runtime.arrays import Array
from skerry.runtime.kernels import kernel
from skerry.runtime.primitives import shift_down

_GOLDEN = 0x9E3779B97F4A7C15 - (1 << 64)
_FIRST_MIXER = 0xBF58476D1CE4E5B9 - (1 << 64)
_SECOND_MIXER = 0x94D049BB133111EB - (1 << 64)


@kernel
def random_word(counter: int) -> int:
    """Return 64 random bits for a counter. Consecutive counters give independent words."""
    word: Any = np.int64(counter) * _GOLDEN
    word = (word ^ shift_down(word, 30)) * _FIRST_MIXER
    word = (word ^ shift_down(word, 27)) * _SECOND_MIXER
    mixed: int = word ^ shift_down(word, 31)
    return mixed


@kernel
def random_share(counter: int) -> float:
    """Return a number from 0 up to 1."""
    share: float = shift_down(random_word(counter), 11) / (1 << 53)
    return share


@kernel
def next_share(counters: Array) -> float:
    """Step the first of some counters, and return its number from 0 up to 1."""
    counters[0] += 1
    return random_share(counters[0])
