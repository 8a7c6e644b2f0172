"""A lock that a forked child does not inherit."""

import os
import threading


class ProcessLock:
    """A reentrant lock for a module's state. The thread that holds it is not in a forked child."""

    def __init__(self) -> None:
        self._renew()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._renew)

    def _renew(self) -> None:
        self.lock = threading.RLock()
