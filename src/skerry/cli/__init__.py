"""The command line. This module imports little, so that Ctrl-C is handled from the start."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

_INTERRUPTED = 130


def main() -> NoReturn:
    interrupts = []

    def interrupt(*_: object) -> None:
        interrupts.append(True)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        status = _run()
    except BaseException:  # An import that is interrupted may raise any error.
        if not interrupts:
            raise
    if interrupts:
        with suppress(OSError):
            os.write(2, b"skerry: error: interrupted\n")
        os._exit(_INTERRUPTED)  # Without waiting for threads, which may be in a long call.
    if _has_threads_left():
        os._exit(status)  # HiGHS can take seconds to notice that its answer is no longer wanted.
    gc.freeze()  # Python would search all that it holds for garbage once more.
    sys.exit(status)


def _has_threads_left() -> bool:
    import threading

    return any(thread.name == "HiGHS" for thread in threading.enumerate())


def _run() -> int:
    # Python has no stream for one that was closed. Output then goes nowhere, and input is empty.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115  (It stays open.)
    sys.set_int_max_str_digits(0)
    # Most of a short command is imports. They make little garbage, and need no threads for algebra.
    gc.set_threshold(500_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")
    from skerry.cli.program import run

    status = run()
    try:
        sys.stdout.flush()
    except OSError:  # Leave Python nothing to complain of when it flushes at exit.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status
