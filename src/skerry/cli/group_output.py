"""Printing groups, and writing their files."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any

from skerry.api.group_exports import check_fit, classes_of, save_groups
from skerry.cli.console import note
from skerry.draw.terminal import group_text
from skerry.formatting import printable
from skerry.io.json_output import json_line
from skerry.io.targets import PICTURES, check_targets

_SECONDS_BETWEEN_FLUSHES = 0.1


class GroupOutput:
    """It takes its own options out of the command's."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._outputs, self._as_json = options.pop("outputs"), options.pop("as_json")
        self._hexagons = options["adjacency"] == 6
        check_targets(
            [(path, (".csv", *PICTURES)) for path in self._outputs], options.pop("overwrite")
        )

    def check(self, source: Any) -> None:
        check_fit(source, self._outputs, PICTURES)

    def show(self, source: Any, groups: Iterable[Any], weight: float | None = None) -> None:
        self.check(source)
        printed = self._printing(source, groups, weight)
        save_groups(self._outputs, printed, source, self._hexagons, weight)

    def _printing(self, source: Any, groups: Iterable[Any], weight: float | None) -> Iterator[Any]:
        classes = classes_of(source)
        extra = {} if weight is None else {"weight": weight}
        count, flushed = 0, 0.0
        for count, group in enumerate(groups, 1):
            if self._as_json:
                text = json_line({"cells": group, **extra})
            elif classes is None:
                text = " ".join(map(printable, group))
            else:
                text = "\n" * (count > 1) + group_text(classes, group, self._hexagons)
            try:
                print(text if self._as_json or weight is None else f"{text}\nweight {weight}")
                if time.monotonic() - flushed > _SECONDS_BETWEEN_FLUSHES:
                    sys.stdout.flush()
                    flushed = time.monotonic()
            except BrokenPipeError:
                if not self._outputs:  # Files are finished though nobody reads on.
                    raise
            yield group
        if not count:
            note("no groups")
