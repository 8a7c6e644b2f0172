"""A partition that a user brings, in any of its usual forms."""

import re
from collections.abc import Collection
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from skerry.errors import InputError, naming
from skerry.io.text.lines import Line, filled_length, table_lines
from skerry.io.text.table import Table, split_header
from skerry.model.grid import in_memory
from skerry.model.values import canonical, split_missing
from skerry.runtime.arrays import Array
from skerry.sources.cells import Cells
from skerry.sources.file import as_file, is_file, name_of, text_of
from skerry.sources.graph_cells import GraphCells
from skerry.sources.grids import align_raster
from skerry.sources.typed import Typed

Pairs = list[tuple[int, Any]]
"""Cells, by their places in the flat map, each with the name of its part."""

_PART_COLUMNS = ("part", "district", "assignment")
_NO_PART = re.compile("ZZ+")


class Assignment(NamedTuple):
    """`labels` has each cell's part from 1, or 0 for none. `repeated` cells have several.

    `set_aside` cells are marked as in no part, as the census marks open water.
    """

    labels: Array
    names: list[Any]
    repeated: list[int]
    set_aside: list[int]


def assignment_of(cells: Cells, plan: object) -> Assignment:
    """Number a partition's parts in the order of their names."""
    pairs = [(cell, canonical(name)) for cell, name in _pairs(cells, plan)]
    pairs = [(cell, name) for cell, name in pairs if name not in (None, "") and name == name]
    set_aside = [cell for cell, name in pairs if _NO_PART.fullmatch(str(name))]
    pairs = [(cell, name) for cell, name in pairs if not _NO_PART.fullmatch(str(name))]
    if not pairs:
        raise InputError("the plan gives no cell a part")
    names = sorted({name for _, name in pairs}, key=lambda name: (isinstance(name, str), name))
    numbers = {name: number for number, name in enumerate(names, 1)}
    labels = np.zeros(cells.classes.shape, np.int32)
    repeated = []
    for cell, name in pairs:
        if labels.flat[cell] not in (0, numbers[name]):
            repeated.append(cell)
        labels.flat[cell] = numbers[name]
    return Assignment(labels, names, repeated, set_aside)


def _pairs(cells: Cells, plan: Any) -> Pairs:
    plan = getattr(plan, "assignment", plan)  # As GerryChain's partitions have it.
    is_graph = isinstance(cells, GraphCells)
    if isinstance(cells, GraphCells) and cells.is_attribute(plan):
        return list(enumerate(cells.attribute(plan)))
    if is_file(plan):
        return _in_file(cells, plan)
    if hasattr(plan, "items") and not hasattr(plan, "columns"):
        return [(_flat(cells, cell), name) for cell, name in plan.items()]
    if isinstance(plan, tuple | list) and all(_is_group(part, is_graph) for part in plan):
        return [(_flat(cells, x), number) for number, part in enumerate(plan, 1) for x in part]
    is_row = np.shape(np.asarray(plan, object)) == (cells.classes.values.size,)
    if is_row and (is_graph or not isinstance(plan[0], str)):  # As `assignments` gives it.
        return [(cell, name) for cell, name in enumerate(plan) if is_graph or name]
    if is_graph:
        raise InputError(
            f"a plan is a partition, a dict by node, an attribute or a table, not {plan!r:.60}"
        )
    return _in_map(cells, plan)


def _is_group(part: object, is_graph: bool) -> bool:
    if not isinstance(part, tuple | list | set | frozenset):
        return False
    return is_graph or all(isinstance(cell, tuple | list) for cell in part)


def _flat(cells: Cells, cell: object) -> int:
    nodes = cells.nodes_of([cell], "the plan")
    if len(nodes) != 1:
        raise InputError(f"the plan has {cell!r:.60}, which is not one node")
    return int(cells.flat_cells[nodes[0]])


def _in_map(cells: Cells, source: object) -> Pairs:
    grid = in_memory(align_raster(source, cells.classes, "the plan"))
    values, missing = split_missing(grid.values, grid.nodata)
    known = range(values.size) if missing is None else np.flatnonzero(~missing).tolist()
    return [(cell, values.flat[cell]) for cell in known]


def _in_file(cells: Cells, source: object) -> Pairs:
    file = as_file(source)
    if not isinstance(cells, GraphCells) and not name_of(file).lower().endswith(".csv"):
        return _in_map(cells, source)
    with naming(name_of(file)):
        lines = table_lines(text_of(file))
        if isinstance(cells, GraphCells):
            return _by_node(cells, lines)
        table = split_header(lines, ["part"])
        if not {"row", "col"} <= set(table.header):
            return _in_map(cells, source)
        _refuse_several(table)
        rows, cols, parts = (table.cells(table.column(name)) for name in ("row", "col", "part"))
        places = [_flat(cells, Typed(f"{row},{col}")) for row, col in zip(rows, cols, strict=True)]
        return list(zip(places, parts, strict=True))


def _refuse_several(table: Table) -> None:
    if len(set(table.cells(table.column("partition")))) > 1:
        raise InputError("it has several partitions; keep the rows of one")


def _by_node(cells: GraphCells, lines: list[Line]) -> Pairs:
    """Read the columns of node and part. The first may hold any attribute that names the nodes."""
    keys = {"node": list(map(str, cells.nodes))} | {
        str(name).lower(): values for name, values in cells.unique_attributes.items()
    }
    table = _plan_table(lines, keys)
    _refuse_several(table)
    if not table.rows:
        raise InputError("it has no rows of node and part")
    width = filled_length(table.header or table.rows[0].cells)
    part = table.column(*_PART_COLUMNS)
    key = table.column(*keys)
    if key is None and part is not None and width > 2:  # As in the census's files.
        known = [_numbers_of(names).keys() for names in keys.values()]
        columns = [set(table.cells(column)) for column in range(width)]
        shared = [max(len(cells & names) for names in known) for cells in columns]
        key = max(set(range(width)) - {part}, key=shared.__getitem__)
    if width != 2 and None in (part, key):
        raise InputError("a plan's table has two columns, or a header that names node and part")
    if key is None:
        key = 1 if part == 0 else 0
    if part is None:
        part = 1 - key
    written = table.cells(key)
    is_named = bool(table.header) and table.header[key] in keys
    choices = [keys[table.header[key]]] if is_named else list(keys.values())
    numbers = max(map(_numbers_of, choices), key=lambda numbers: len(numbers.keys() & set(written)))
    has_other_header = not table.header and written[0] not in numbers
    rows = list(zip(written, table.cells(part), strict=True))[1 if has_other_header else 0 :]
    for name, _ in rows:
        if name not in numbers:
            raise InputError(f"it has {name!r:.40}, which is no node of the map, nor a node's name")
    return [(numbers[name], label) for name, label in rows]


def _plan_table(lines: list[Line], keys: Collection[str]) -> Table:
    """Drop any titles. The first line with two cells is the header, if it has a known name."""
    titles = takewhile(lambda line: filled_length(line.cells) < 2, lines)
    lines = lines[len(list(titles)) :]
    header = split_header(lines[:1], [*keys, *_PART_COLUMNS]).header
    return Table(header, lines[1:] if header else lines)


def _numbers_of(names: list[str]) -> dict[str, int]:
    """Return each name's node. A spreadsheet may have dropped the zeros that lead an id."""
    numbers = {name: number for number, name in enumerate(names)}
    return {
        name.lstrip("0"): number for name, number in numbers.items() if name.strip("0")
    } | numbers
