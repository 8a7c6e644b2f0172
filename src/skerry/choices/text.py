"""Groups and partitions as text. Groups go in batches, which are far quicker than one at a time."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from skerry.choices.batches import GroupBatch, batch_of
from skerry.choices.places import Places
from skerry.choices.records import Choice, choice_facts
from skerry.draw.group_text import groups_text
from skerry.draw.terminal import partition_text
from skerry.formatting import printable
from skerry.io.json_output import as_json

_CELLS_AT_A_TIME = 1 << 16


class Passage(NamedTuple):
    """The text of some choices, which are made only if they are asked for."""

    text: str
    size: int
    choices: Iterable[Choice]


def choice_text(places: Places, choice: Choice) -> str:
    if places.noun == "group":
        flat = sorted(map(places.flat, choice.parts[0]))
        return _batch_text(places, batch_of([flat]), places.classes())
    lines = [partition_text(places.labels(choice.parts), places.stagger)] if places.grid else []
    for part, cells in enumerate(choice.parts):
        facts = [f"{printable(name)} {sums[part]}" for name, sums in choice.sums.items()]
        if not places.grid:
            facts.append(_joint(places).join(map(printable, places.named(cells))))
        if facts:
            lines.append(f"part {part + 1}: {'; '.join(facts)}")
    return "\n".join(lines)


def is_spaced(places: Places, is_json: bool) -> bool:
    """Return whether a blank line parts the choices. It does where each takes several lines."""
    return not is_json and (places.noun == "partition" or places.grid is not None)


def passages_of_choices(
    places: Places, choices: Iterable[Choice], is_json: bool
) -> Iterator[Passage]:
    for choice in choices:
        text = as_json(choice_facts(places, choice)) if is_json else choice_text(places, choice)
        yield Passage(text, 1, [choice])


def passages_of_batches(
    places: Places, batches: Iterable[GroupBatch], is_json: bool
) -> Iterator[Passage]:
    """Yield the texts of groups whose members are flat cells, in rising order."""
    classes = places.classes()
    for whole in batches:
        for batch in whole.parts(_CELLS_AT_A_TIME):
            text = _batch_json(places, batch) if is_json else _batch_text(places, batch, classes)
            yield Passage(text, len(batch.offsets) - 1, _choices_in(places, batch))


def _choices_in(places: Places, batch: GroupBatch) -> Iterator[Choice]:
    for group in batch.lists():
        yield Choice([tuple(map(places.cell, group))], {})


def _joint(places: Places) -> str:
    return ", " if places.names else " "


def _name(places: Places, flat: int) -> Hashable:
    return places.cells.name_of(places.cell(flat))


def _batch_text(places: Places, batch: GroupBatch, classes: Any) -> str:
    if classes is not None:
        return groups_text(classes, *batch, places.stagger)
    return "\n".join(
        _join_members(batch, _joint(places), lambda flat: printable(_name(places, flat)))
    )


def _batch_json(places: Places, batch: GroupBatch) -> str:
    groups = _join_members(batch, ", ", lambda flat: as_json(places.cell(flat)))
    if not places.names:
        return "\n".join([f'{{"cells": [{cells}]}}' for cells in groups])
    named = _join_members(batch, ", ", lambda flat: as_json(_name(places, flat)))
    pairs = zip(groups, named, strict=True)
    return "\n".join([f'{{"cells": [{cells}], "names": [{names}]}}' for cells, names in pairs])


def _join_members(batch: GroupBatch, joint: str, spell: Callable[[int], str]) -> list[str]:
    """Return each group as its members' spellings. Each member is spelled only once."""
    present = np.unique(batch.members)
    spellings = np.array(list(map(spell, present.tolist())), object)
    words = spellings[np.searchsorted(present, batch.members)].tolist()
    return [joint.join(words[first:stop]) for first, stop in pairwise(batch.offsets.tolist())]
