"""What every result offers."""

import sys
from typing import Any, TextIO

from skerry.io.json_output import plain, write_json


class Result:
    """`str()` of a result is the summary that its command prints."""

    __slots__ = ()

    def _facts(self) -> dict[str, Any]:
        """Return the keys of the JSON, with values that may be arrays and record arrays."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints, as plain lists, dicts, numbers and text."""
        facts: dict[str, Any] = plain(self._facts())
        return facts

    def write_json(self, file: TextIO | None = None) -> None:
        """Print `to_dict()` as one line of JSON, without holding a long table in memory."""
        write_json(file or sys.stdout, self._facts())
