"""Starting another Python, for work that must not share this process."""

import os
import sys


def python_command() -> list[str] | None:
    """Return the command for this Python, or `None` if it is embedded in another program."""
    if not os.path.basename(sys.executable or "").lower().startswith("python"):
        return None
    return [sys.executable, "-P"]
