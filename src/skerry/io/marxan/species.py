"""Marxan's species and their targets, with the blocks that give targets to a type of them."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from skerry.errors import InputError
from skerry.io.marxan.settings import Project
from skerry.io.marxan.tables import NamedTable
from skerry.io.text.lines import Line

_TARGETS = ("prop", "target", "targetocc")
_GOALS = (*_TARGETS, "target2", "sepnum", "sepdistance")
_OTHER_COLUMNS = ("id", "name", "type", "spf", "fpf", "ptarget1d", "ptarget2d")

Goals = dict[str, Fraction | None]


class Species(NamedTuple):
    """Its target is the `share` of its total if that is above 0, and else the `amount`.

    It must also be held in so many units as `occurrences` says.
    """

    id: int
    name: str
    share: Fraction
    amount: Fraction
    occurrences: Fraction


def parse_blocks(lines: list[Line]) -> dict[int, Goals]:
    table = NamedTable(lines, "type")
    return {kind: _goals(table, row) for kind, row in zip(table.keys, table.rows, strict=True)}


def parse_species(
    lines: list[Line], blocks: Mapping[int, Goals], project: Project
) -> list[Species]:
    table = NamedTable(lines, "id")
    found = []
    for own, row in zip(table.keys, table.rows, strict=True):
        kind = table.number(row, "type")
        block = {} if kind is None else blocks.get(int(kind), {})
        if not block:
            _check_has_target(table, row)
        goals = _with_block(_goals(table, row), block)
        if goals["target2"]:
            project.refuse("target2", "the least size of a clump (target2)")
        if goals["sepnum"] > 1 and goals["sepdistance"] and "sepdistance" not in project.ignored:
            project.refuse("sepnum", "the separation of a species' units (sepnum)")
        occurrences = Fraction(0) if "targetocc" in project.ignored else goals["targetocc"]
        name = table.text(row, "name") or str(own)
        found.append(Species(own, name, goals["prop"], goals["target"], occurrences))
    # A misspelled target would leave every species with none.
    if not any(each.share or each.amount for each in found):
        for name in table.columns_of_numbers():
            if name not in _GOALS + _OTHER_COLUMNS:
                project.refuse(name, f"the column {name!r:.40} in place of target or prop")
    return found


def _check_has_target(table: NamedTable, row: Line) -> None:
    """Refuse a blank where the table gives targets, since it would count as a target of 0."""
    names = [name for name in _TARGETS if name in table.columns]
    if names and not any(table.text(row, name) for name in names):
        raise InputError(f"line {row.number} has no {' or '.join(names)}; write 0 for none")


def _goals(table: NamedTable, row: Line) -> Goals:
    goals = {name: table.number(row, name) for name in _GOALS}
    if (share := goals["prop"] or 0) > 1:
        raise InputError(f"line {row.number} has the prop {float(share):g}, but 1 is all")
    return goals


def _with_block(own: Goals, block: Goals) -> dict[str, Fraction]:
    """Fill in what a species leaves open. A block's prop stands for a target that is left open."""
    goals = {name: block.get(name) if value is None else value for name, value in own.items()}
    goals["prop"] = own["prop"] or (block.get("prop") if own["target"] is None else None)
    return {name: value or Fraction(0) for name, value in goals.items()}
