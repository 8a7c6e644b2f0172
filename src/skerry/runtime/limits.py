"""The cores and the memory that this process may use, and one job's share of them."""

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from skerry.errors import TooLargeError
from skerry.formatting import in_bytes
from skerry.runtime.threads import WorkerPool

DAY = 86_400
_MEMORY_IF_UNKNOWN = 8 << 30


class OutOfTimeError(Exception):
    """Ends a search at its limit. Whoever began it keeps what it has found."""


@dataclass(frozen=True)
class Budget:
    """The threads and the bytes that a job may use, and whether it may take over a day."""

    pool: WorkerPool
    memory: int
    force: bool = False
    remedy: str = "a smaller job would fit"  # What a refusal suggests.
    deadline: float = math.inf  # A time of `time.monotonic`.
    seed: int = 0  # Of a search for the best.
    checkpoint: str | None = None  # A count's folder.
    memory_remedy: str = ""  # What a refusal for memory suggests too, as a clause with its "; ".

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def check_time(self) -> None:
        if self.seconds_left <= 0:
            raise OutOfTimeError

    def check(self, needed: float) -> None:
        if needed > self.memory:
            raise TooLargeError(
                f"the job has come to need {in_bytes(needed)} of memory, over the limit of "
                f"{in_bytes(self.memory)}; {self.memory_remedy}more memory, {self.remedy}"
            )


def usable_cores() -> int:
    """Return the cores that this process may run on, within any cgroup quota."""
    affinity: Any = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    return max(1, min([cores, *cgroup_core_limits()]))


@cache
def cgroup_core_limits(root: str = "/") -> list[int]:
    quotas = [_numbers_in(folder, "cpu.max") for folder in _cgroup_folders("", root)]
    quotas += [
        _numbers_in(folder, "cpu.cfs_quota_us") + _numbers_in(folder, "cpu.cfs_period_us")
        for folder in _cgroup_folders("cpu", root)
    ]
    return [-(-quota[0] // quota[1]) for quota in quotas if len(quota) == 2 and min(quota) > 0]


@cache
def cgroup_memory_limits(root: str = "/") -> list[int]:
    return [
        limit
        for controller, setting in (("", "memory.max"), ("memory", "memory.limit_in_bytes"))
        for folder in _cgroup_folders(controller, root)
        for limit in _numbers_in(folder, setting)
    ]


def default_memory() -> int:
    """Return three quarters of what the machine, its cgroups and `ulimit -v` let us use."""
    return min([_physical_memory(), *cgroup_memory_limits(), *_room_under_ulimits()]) * 3 // 4


def _physical_memory() -> int:
    if sys.platform == "win32":
        return _windows_memory()
    with suppress(AttributeError, ValueError, OSError):
        if (size := os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")) > 0:
            return size
    return _MEMORY_IF_UNKNOWN


def _windows_memory() -> int:
    import ctypes

    # MEMORYSTATUSEX is 8 words. The first begins with its size, and the second is the total.
    status = (ctypes.c_uint64 * 8)(64)
    windows: Any = ctypes
    is_known = windows.windll.kernel32.GlobalMemoryStatusEx(status)
    return int(status[1]) if is_known else _MEMORY_IF_UNKNOWN


def _room_under_ulimits() -> Iterator[int]:
    with suppress(ImportError, OSError):
        import resource

        for kind, field in ((resource.RLIMIT_AS, 0), (resource.RLIMIT_DATA, 5)):
            limit = resource.getrlimit(kind)[0]
            if limit != resource.RLIM_INFINITY:
                with open("/proc/self/statm") as file:
                    in_use = int(file.read().split()[field]) * resource.getpagesize()
                yield max(limit - in_use, 0)


def _cgroup_folders(controller: str, root: str) -> Iterator[str]:
    """Yield the folder of this process's cgroup and of each ancestor. Version 2 has no name."""
    with suppress(OSError), open(os.path.join(root, "proc/self/cgroup")) as memberships:
        for line in memberships:
            _, controllers, path = line.strip().split(":", 2)
            if controller in controllers.split(","):
                names = path.split("/")
                for depth in range(len(names), 0, -1):
                    yield os.path.join(root, "sys/fs/cgroup", controller, *names[:depth])


def _numbers_in(folder: str, setting: str) -> list[int]:
    """Return a setting's numbers, or none if it is absent or says "max"."""
    with suppress(OSError, ValueError), open(os.path.join(folder, setting)) as file:
        return [int(word) for word in file.read().split()]
    return []
