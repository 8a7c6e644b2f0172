"""A worker's process: it takes jobs from a pipe, and sends back their progress and outcomes."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import skerry

Progress = Callable[[int, int], object]
Job = Callable[[Progress], Any]

_SECONDS_BETWEEN_REPORTS = 0.2


class Report(NamedTuple):
    share: float | None = None  # Of the present pass.
    status: str = ""


class Outcome(NamedTuple):
    """The options in the warnings and the error are still to be spelled."""

    value: Any = None
    warnings: tuple[str, ...] = ()
    error: str = ""


class _Reporter:
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._sent = time.monotonic()
        self._status = ""

    def show_status(self, status: str) -> None:
        self._status = status

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() - self._sent > _SECONDS_BETWEEN_REPORTS:
            self._sent = time.monotonic()
            self._pipe.send(Report(done / max(total, 1), self._status))


def work(pipe: Connection, memory: int | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends us.
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    sys.set_int_max_str_digits(0)
    from skerry.front_ends.support import limit_memory

    _warm_up()
    limit_memory(memory)
    with suppress(EOFError, OSError):
        while True:
            job = pipe.recv()
            pipe.send(Report())
            pipe.send(_outcome_of(job, _Reporter(pipe)))


def _end_with_the_server() -> None:
    server = multiprocessing.parent_process()
    assert server is not None
    server.join()
    os._exit(0)


def _warm_up() -> None:
    """Load what a first stroke of the brush needs, while nobody is waiting."""
    for route in ("straight", "euclidean", "least-cost"):
        skerry.connect(["#.#"], route).path(0)


def _outcome_of(job: Job, progress: Progress) -> Outcome:
    value = None
    error = ""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", skerry.SkerryWarning)
        try:
            value = job(progress)
        except skerry.SkerryError as refusal:
            error = refusal.marked
        except MemoryError:
            error = "The job ran out of memory; try a smaller map."
        except Exception as fault:  # The page must outlive a fault of ours.
            error = f"Skerry failed, which is a fault in it: {type(fault).__name__}: {fault}"
    ours = [x.message.marked for x in caught if isinstance(x.message, skerry.SkerryWarning)]
    return Outcome(value, tuple(dict.fromkeys(ours)), error)
