"""Printing groups and partitions, and writing their files."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from skerry.api.group_exports import Choice, save_choices
from skerry.api.places import Places
from skerry.cli.console import is_closed_pipe, note
from skerry.cli.group_input import Asked
from skerry.draw.group_text import groups_text
from skerry.draw.terminal import partition_text
from skerry.formatting import optimality, printable
from skerry.groups.batches import GroupBatch, batch_of
from skerry.io.json_output import json_line, json_value
from skerry.io.targets import PICTURES, check_targets

_SECONDS_BETWEEN_FLUSHES = 0.1
_CELLS_AT_A_TIME = 1 << 16

_Text = tuple[Iterable[Choice], str]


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
        if self._noun == "group":
            batch = batch_of([list(map(asked.places.flat, group)) for group in found])
            texts = self._groups(asked, [batch], scores)
        else:
            texts = self._partitions(asked, found, scores)
        save_choices(self._outputs, self._printing(texts, footer), asked.places, self._noun, title)

    def show_batches(self, asked: Asked, batches: Iterable[GroupBatch]) -> None:
        self.check(asked)
        choices = self._printing(self._groups(asked, batches, {}), "")
        save_choices(self._outputs, choices, asked.places, self._noun, None)

    def _groups(
        self, asked: Asked, batches: Iterable[GroupBatch], scores: dict[str, float]
    ) -> Iterator[_Text]:
        places, classes, gap = asked.places, asked.places.classes(), ""
        for batch in (part for whole in batches for part in whole.parts(_CELLS_AT_A_TIME)):
            if self._as_json:
                text = "\n".join(_json_lines(batch, places, scores))
            elif classes is None:
                joint = ", " if places.names else " "
                text = "\n".join(_joined(batch, joint, lambda x: _listed([places.cell(x)], places)))
            else:
                text, gap = gap + groups_text(classes, *batch, places.hexagons), "\n"
            wanted = batch.lists() if self._outputs else ()
            yield (Choice([tuple(map(places.cell, group))]) for group in wanted), text

    def _partitions(
        self, asked: Asked, partitions: Iterable[Any], scores: dict[str, float]
    ) -> Iterator[_Text]:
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
            yield [Choice(parts, sums)], text

    def _printing(self, texts: Iterable[_Text], footer: str) -> Iterator[Choice]:
        choices, flushed = None, 0.0
        for choices, text in texts:
            try:
                print(text + footer)
                if time.monotonic() - flushed > _SECONDS_BETWEEN_FLUSHES:
                    sys.stdout.flush()
                    flushed = time.monotonic()
            except OSError as error:
                # Files are finished though nobody reads on.
                if not (self._outputs and is_closed_pipe(error)):
                    raise
            yield from choices
        if choices is None:
            note(f"no {self._noun}s")


def _listed(nodes: Any, places: Places) -> str:
    return (", " if places.names else " ").join(map(printable, places.named(nodes)))


def _joined(batch: GroupBatch, joint: str, spell: Callable[[int], str]) -> list[str]:
    """Return each group as its members' spellings. Each member is spelled only once."""
    present = np.unique(batch.members)
    spellings = np.array(list(map(spell, present.tolist())), object)
    words = spellings[np.searchsorted(present, batch.members)].tolist()
    return [joint.join(words[first:stop]) for first, stop in pairwise(batch.offsets.tolist())]


def _json_lines(batch: GroupBatch, places: Places, scores: dict[str, float]) -> list[str]:
    lists = _joined(batch, ", ", lambda flat: json_value(places.cell(flat)))
    if places.names:
        names = _joined(batch, ", ", lambda flat: json_value(places.named([places.cell(flat)])[0]))
        lists = list(map('], "names": ['.join, zip(lists, names, strict=True)))
    end = "]" + (", " + json_line(scores)[1:] if scores else "}")
    return ['{"cells": [' + each + end for each in lists]
