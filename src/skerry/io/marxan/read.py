"""A Marxan project's units, species, amounts and boundaries."""

import os
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from skerry.errors import InputError, naming, warn
from skerry.io.marxan.settings import Project, read_project
from skerry.io.marxan.species import Species, parse_blocks, parse_species
from skerry.io.marxan.tables import (
    NamedTable,
    amount_at,
    id_at,
    number_at,
    rows_by_position,
    unit_at,
)
from skerry.io.text.cells import is_number
from skerry.io.text.lines import Line, filled_length
from skerry.io.text.table import cell_at, number_lines
from skerry.model.values import list_of_values
from skerry.runtime.arrays import Array

T = TypeVar("T")

LOCKED_IN = 2
LOCKED_OUT = 3
_UNIT_COLUMNS = ("id", "cost", "status", "xloc", "yloc", "prob")
_PROBABILITY_COLUMN = 3  # Of the table of amounts.


class Marxan(NamedTuple):
    """Units and species are numbered in the order of their files."""

    ids: list[int]
    costs: Array
    statuses: Array
    positions: Array | None
    species: list[Species]
    amounts: Array  # Rows of species, unit and amount.
    sides: Array | None  # Rows of two units and a length.
    boundary_penalty: float


def read_marxan(
    path: str, text_of: Callable[[str], str], ignore: Collection[str], needs_sides: bool
) -> Marxan:
    """Read a project. With `needs_sides`, a `bound.dat` is read though no setting names it."""
    project = read_project(path, text_of, ignore)

    def read(key: str, parse: Callable[[list[Line]], T]) -> T:
        file = project.path_of(key)
        with naming(file):
            return parse(number_lines(text_of(file)))

    ids, costs, statuses, positions = read("PUNAME", partial(_units, project))
    has_blocks = project.names("BLOCKDEFNAME") and "blockdefname" not in project.ignored
    blocks = read("BLOCKDEFNAME", parse_blocks) if has_blocks else {}
    species = read("SPECNAME", partial(parse_species, blocks=blocks, project=project))
    units = {each: number for number, each in enumerate(ids)}
    kinds = {each.id: number for number, each in enumerate(species)}
    amounts = read("PUVSPRNAME", partial(_amounts, project, kinds, units))
    penalty = project.number("BLM", 0)
    is_wanted = needs_sides or project.settings is None or project.names("BOUNDNAME")
    sides = None
    if is_wanted and os.path.exists(project.path_of("BOUNDNAME")):
        sides = read("BOUNDNAME", partial(_sides, units))
    elif penalty and not needs_sides:
        cause = "the file of BOUNDNAME is absent" if is_wanted else "there is no BOUNDNAME"
        warn(f"{cause}, so the BLM has no effect, as in Marxan")
    return Marxan(ids, costs, statuses, positions, species, amounts, sides, penalty)


def _units(project: Project, lines: list[Line]) -> tuple[list[int], Array, Array, Array | None]:
    table = NamedTable(lines, "id")
    for name in table.columns_of_numbers():
        if name == "prob":
            _refuse_probabilities(project)
        elif name not in _UNIT_COLUMNS and "cost" not in table.columns:
            project.refuse(name, f"the column {name!r:.40} in place of cost")
    statuses = table.amounts("status", 0)
    for row, status in zip(table.rows, statuses, strict=True):
        if status not in (0, 1, LOCKED_IN, LOCKED_OUT):
            raise InputError(f"line {row.number} has the status {status:g}, but those are 0 to 3")
    positions = None
    if "xloc" in table.columns and "yloc" in table.columns:
        columns = {name: table.columns[name] for name in ("xloc", "yloc")}
        places = [[number_at(row, col, x) for x, col in columns.items()] for row in table.rows]
        positions = np.array(places, float)
    return table.keys, np.array(table.amounts("cost", 1.0)), np.array(statuses), positions


def _refuse_probabilities(project: Project) -> None:
    if project.number("PROBABILITYWEIGHTING", 1) and "probabilityweighting" not in project.ignored:
        project.refuse("prob", "the probabilities in the column prob")


def _amounts(
    project: Project, species: dict[int, int], units: dict[int, int], lines: list[Line]
) -> Array:
    amounts: dict[tuple[int, int], float] = {}
    unlisted = set()
    header = next((line for line in lines[:-1] if is_number(cell_at(line, 1))), None)
    is_wide = header is not None and _is_wide_header(header)
    entries = _wide_entries(lines[lines.index(header) :]) if header and is_wide else None
    for row, kind, unit_column, column in entries or _long_entries(project, lines):
        if kind not in species:
            unlisted.add(kind)
            continue
        pair = species[kind], unit_at(row, unit_column, units)
        if pair in amounts:
            raise InputError(f"line {row.number} gives a species in a unit for the second time")
        amounts[pair] = amount_at(row, column, "amount")
    if unlisted and not amounts:
        raise InputError("none of its species is in the table of species")
    if unlisted:
        warn(f"the species {list_of_values(sorted(unlisted))} have no row of their own, or target")
    return np.array([(*pair, amount) for pair, amount in amounts.items()], float).reshape(-1, 3)


Entry = tuple[Line, int, int, int]
"""A row, a species' id, and the columns of the unit and of the amount."""


def _is_wide_header(line: Line) -> bool:
    """Return whether a line is a name for the units' column, and then the ids of species."""
    corner, *ids = line.cells[: filled_length(line.cells)]
    is_name = corner.lower() in ("", "id") or corner.lower().startswith(("pu", "planning"))
    return is_name and all(map(str.isdecimal, ids))


def _wide_entries(lines: list[Line]) -> Iterator[Entry]:
    header, *rows = lines
    width = filled_length(header.cells)
    kinds = [id_at(header, column, "species") for column in range(1, width)]
    for row in rows:
        if filled_length(row.cells) > width:
            raise InputError(f"line {row.number} has more cells than the header")
        for column, kind in enumerate(kinds, 1):
            if cell_at(row, column):
                yield row, kind, 0, column


def _long_entries(project: Project, lines: list[Line]) -> Iterator[Entry]:
    rows = rows_by_position(lines, ("species", "pu", "amount"))
    names = [cell_at(line, _PROBABILITY_COLUMN).lower() for line in lines[: -len(rows)]]
    if "prob" in names and any(amount_at(row, _PROBABILITY_COLUMN, "prob") != 1 for row in rows):
        _refuse_probabilities(project)
    for row in rows:
        yield row, id_at(row, 0, "species"), 1, 2


def _sides(units: dict[int, int], lines: list[Line]) -> Array:
    """A pair that is listed twice keeps its first row. The rows of a unit with itself add up."""
    lengths: dict[tuple[int, int], float] = {}
    for row in rows_by_position(lines, ("id1", "id2", "boundary")):
        first, second = sorted(unit_at(row, column, units) for column in (0, 1))
        length = amount_at(row, 2, "boundary")
        if first == second:
            lengths[first, first] = lengths.get((first, first), 0) + length
        else:
            lengths.setdefault((first, second), length)
    return np.array([(*pair, length) for pair, length in lengths.items()], float).reshape(-1, 3)
