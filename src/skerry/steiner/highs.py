"""HiGHS, on a thread of ours.

HiGHS keeps one pool of workers for each thread that calls it, and cannot be interrupted while it
sets up. On a new thread it uses one core whatever the caller's program chose, and can be left.
"""

import threading
from typing import TYPE_CHECKING

from skerry.steiner.effort import Effort

if TYPE_CHECKING:
    from highspy import Highs

_SECONDS_BETWEEN_CHECKS = 0.05


def new_solver(**options: bool | float | str) -> "Highs":
    import highspy

    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    for name, value in {"output_flag": False, "threads": 1, **options}.items():
        solver.setOptionValue(name, value)
    return solver


def wait_for(thread: threading.Thread, effort: Effort) -> None:
    """Wait until a thread ends. The deadline or Ctrl-C ends the wait, and not the thread."""
    thread.join(_SECONDS_BETWEEN_CHECKS)
    while thread.is_alive():
        effort.check_time()
        thread.join(_SECONDS_BETWEEN_CHECKS)


def run_solver(solver: "Highs", effort: Effort) -> None:
    thread = threading.Thread(target=solver.run, name="HiGHS")
    thread.start()
    wait_for(thread, effort)
