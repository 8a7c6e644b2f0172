"""Standard error: notes, and progress bars when it is a terminal."""

import errno
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from skerry.formatting import printable

_SECONDS_BEFORE_A_BAR = 0.5


def note(message: str) -> None:
    print(f"skerry: {printable(message)}", file=sys.stderr, flush=True)


def is_closed_pipe(error: OSError) -> bool:
    """Return whether printing failed because nobody reads on. Windows calls that `EINVAL`."""
    on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return on_windows or isinstance(error, BrokenPipeError)


class _Bar:
    """Appears only once a job has run for a moment. It starts again with each pass."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._display: Any = None
        self._done = self._passes = 0
        self._status = ""

    def show_status(self, status: str) -> None:
        self._status = status

    def __call__(self, done: int, total: int) -> None:
        if self._display is None:
            if time.monotonic() - self._start < _SECONDS_BEFORE_A_BAR:
                return
            self._open()
        if done < self._done or not self._passes:
            self._passes += 1
            self._display.reset(self._task, total=total)
        self._done = done
        description = self._status or f"pass {self._passes}"
        self._display.update(self._task, completed=done, total=total, description=description)

    def _open(self) -> None:
        from rich.console import Console
        from rich.progress import Progress

        self._display = Progress(
            console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        self._task = self._display.add_task("")
        self._display.start()

    def close(self) -> None:
        self._start = math.inf  # A result may make more passes as it is printed.
        if self._display is not None:
            self._display.stop()


@contextmanager
def watching(bar: bool = True) -> Iterator[Callable[[int, int], None] | None]:
    """Yield the `progress` for a job, and tell a terminal if kernels must be compiled first."""
    if not sys.stderr.isatty():
        yield None
        return
    from skerry.front_ends.support import on_compile

    def explain_wait() -> None:
        on_compile(None)
        note("compiling for this machine; later runs will not wait for it")

    on_compile(explain_wait)
    progress = _Bar()
    try:
        yield progress if bar else None
    finally:
        progress.close()
