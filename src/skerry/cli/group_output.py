"""Printing groups and partitions, and writing their files."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any

from skerry.api.group_exports import Choice, save_choices
from skerry.api.places import Places
from skerry.cli.console import note
from skerry.cli.group_input import Asked
from skerry.draw.terminal import group_text, partition_text
from skerry.formatting import optimality, printable
from skerry.io.json_output import json_line
from skerry.io.targets import PICTURES, check_targets

_SECONDS_BETWEEN_FLUSHES = 0.1


class GroupOutput:
    """It takes its own options out of the command's."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._outputs, self._as_json = options.pop("outputs"), options.pop("as_json")
        self._noun = "group" if options["parts"] is None else "partition"
        formats = (".csv", *PICTURES, ".gpkg")
        check_targets([(path, formats) for path in self._outputs], options.pop("overwrite"))

    def check(self, asked: Asked) -> None:
        asked.places.check_fit(self._outputs, draws_cells=True)

    def show(self, asked: Asked, found: Iterable[Any], bound: Any = None, **scores: float) -> None:
        """`scores` are those of a best choice, such as its weight, which may have a `bound`."""
        self.check(asked)
        shown = ", ".join(f"{name} {score:.10g}" for name, score in scores.items())
        title = f"the best {self._noun}: {shown}" if scores else None
        footer = "" if self._as_json else "".join(f"\n{name} {x}" for name, x in scores.items())
        if bound is not None:
            verdict, proven = optimality(scores["weight"], bound), scores["weight"] == bound
            title = (
                title if proven else f"the best group found: {shown}, {verdict.partition(':')[0]}"
            )
            footer += "" if self._as_json else f"\n{verdict}"
            scores |= {"bound": bound, "proven": proven}
        choices = (self._groups if self._noun == "group" else self._partitions)(
            asked, found, scores
        )
        save_choices(
            self._outputs, self._printing(choices, footer), asked.places, self._noun, title
        )

    def _groups(
        self, asked: Asked, groups: Iterable[Any], scores: dict[str, float]
    ) -> Iterator[tuple[Choice, str]]:
        places, classes = asked.places, asked.places.classes()
        for index, group in enumerate(groups):
            if self._as_json:
                names = {"names": places.named(group)} if places.names else {}
                text = json_line({"cells": group, **names, **scores})
            elif classes is None:
                text = _listed(group, places)
            else:
                text = "\n" * (index > 0) + group_text(classes, group, places.hexagons)
            yield Choice([group]), text

    def _partitions(
        self, asked: Asked, partitions: Iterable[Any], scores: dict[str, float]
    ) -> Iterator[tuple[Choice, str]]:
        places = asked.places
        for index, parts in enumerate(partitions):
            labels = places.labels(parts)
            sums = asked.choices.sums_by_part(labels)
            if self._as_json:
                names = {"names": list(map(places.named, parts))} if places.names else {}
                text = json_line({"parts": parts, **names, "sums": sums, **scores})
            else:
                lines = [partition_text(labels, places.hexagons)] if places.grid else []
                for part, cells in enumerate(parts if sums or not places.grid else ()):
                    facts = [f"{printable(name)} {each[part]}" for name, each in sums.items()]
                    facts += [] if places.grid else [_listed(cells, places)]
                    lines.append(f"part {part + 1}: {'; '.join(facts)}")
                text = "\n" * (index > 0) + "\n".join(lines)
            yield Choice(parts, sums), text

    def _printing(self, choices: Iterable[tuple[Choice, str]], footer: str) -> Iterator[Choice]:
        choice, flushed = None, 0.0
        for choice, text in choices:
            try:
                print(text + footer)
                if time.monotonic() - flushed > _SECONDS_BETWEEN_FLUSHES:
                    sys.stdout.flush()
                    flushed = time.monotonic()
            except BrokenPipeError:
                if not self._outputs:  # Files are finished though nobody reads on.
                    raise
            yield choice
        if choice is None:
            note(f"no {self._noun}s")


def _listed(nodes: Any, places: Places) -> str:
    return (", " if places.names else " ").join(map(printable, places.named(nodes)))
