"""A reserve that the user brings."""

import os

from skerry.errors import InputError, naming
from skerry.io.text.lines import table_lines
from skerry.io.text.table import cell_at, split_header
from skerry.model.sums import as_written
from skerry.model.values import canonical
from skerry.reserves.read.units import Units
from skerry.runtime.arrays import Array
from skerry.sources.file import as_file, is_file, is_piped, name_of, text_of
from skerry.sources.typed import Typed

_MARKS = ("solution", "selected")  # As Marxan and as Skerry head the column.
_TABLES = (".csv", ".txt", ".dat", ".tsv")


def plan_units(plan: object, units: Units) -> Array:
    """Return the units of a plan, which is a table of solutions or whatever a lock may be."""
    path = name_of(as_file(plan)) if is_file(plan) else ""
    if path.lower().endswith(_TABLES) and (is_piped(as_file(plan)) or os.path.isfile(path)):
        with naming(path):
            listed = _listed_in(text_of(as_file(plan)), by_cell=units.grid is not None)
            if listed is not None:
                return units.mask(listed, "the plan")
    return units.mask(plan, "the plan")


def _listed_in(text: str, by_cell: bool) -> list[Typed] | None:
    """Return the units that a table marks, or `None` if it is a grid's mask."""
    lines = table_lines(text)
    tables = (split_header(lines, [name]) for name in _MARKS)
    table = next((each for each in tables if each.header), None)
    if table is None and by_cell:
        return None
    header = [] if table is None else table.header
    marks = next((header.index(name) for name in _MARKS if name in header), 1)
    keys = [header.index(name) for name in ("row", "col") if name in header] if by_cell else []
    listed = []
    for row in lines if table is None else table.rows:
        is_only_an_id = table is None and len(row.cells) == 1  # As in Marxan's oldest files.
        mark = 1 if is_only_an_id else as_written(cell_at(row, marks))
        if mark not in (0, 1):
            raise InputError(f"line {row.number} must have a unit, and 1 if it is in the plan or 0")
        if mark:
            cell = ",".join(str(canonical(cell_at(row, key))) for key in keys)
            listed.append(Typed(cell or cell_at(row, int(marks == 0))))
    return listed
