"""The options that every search takes: its time limit, seed, threads and memory."""

import math
import random
import time
from typing import NoReturn

from skerry.errors import InputError, TooLargeError
from skerry.formatting import byte_count
from skerry.options import Option
from skerry.runtime.threads import WorkerPool
from skerry.sources.checks import positive_number, whole_number
from skerry.steiner.effort import Effort

_SEED_BITS = 31  # Kernels keep a seed and a counter in one word.


def deadline_after(time_limit: object) -> float:
    """Return the time of `time.monotonic` at which a limit that starts now is over."""
    if time_limit is None:
        return math.inf
    return time.monotonic() + positive_number(time_limit, "time_limit")


def checked_seed(seed: object) -> int:
    """Return the seed of a search. `None` is a new one each time."""
    if seed is None:
        return random.SystemRandom().getrandbits(_SEED_BITS)
    return whole_number(seed, "seed", 0) % (1 << _SEED_BITS)


def sampling_generator(seed: object) -> random.Random:
    """Return the source of a sample's or an estimate's random choices."""
    return random.Random(None if seed is None else whole_number(seed, "seed", 0))


def checked_memory(memory: object) -> int | None:
    """Return a memory limit in bytes, or `None` for the default."""
    if isinstance(memory, str):
        try:
            memory = byte_count(memory)
        except (ValueError, OverflowError):
            raise InputError(f"memory must be bytes, or such as '2GB', not {memory!r}") from None
    if isinstance(memory, float) and memory.is_integer():
        memory = int(memory)
    return None if memory is None else whole_number(memory, "memory", 1)


def search_effort(
    deadline: float, pool: WorkerPool, seed: object, memory: object, may_give_up: bool
) -> Effort:
    """Check a search's seed and memory, and return all that it may use."""
    return Effort(
        deadline, pool, checked_seed(seed), checked_memory(memory) or math.inf, may_give_up
    )


def refuse_unproven(best: float, bound: float) -> NoReturn:
    """Refuse the result of a search that had no time limit, and gave up on a proof."""
    raise TooLargeError(
        f"no proof of an optimum is near (best {best:,.8g}, bound {bound:,.8g}); "
        f"{Option('time_limit')} gives the best that is found in so many seconds, with a bound, "
        f"and {Option('force', True)} goes on to a proof"
    )
