"""A square table of numbers with a row and a column for each node, with or without labels."""

from typing import NamedTuple

import numpy as np

from skerry.errors import InputError
from skerry.io.text.cells import grid_of, is_word
from skerry.io.text.lines import Line
from skerry.model.values import canonical
from skerry.runtime.arrays import Array

_WIDEST_LIST = 3


class Matrix(NamedTuple):
    """An empty entry is NaN. The columns are in the order of the rows."""

    values: Array
    labels: list[str] | None


def is_matrix_shaped(values: Array, diagonal: float = 0) -> bool:
    """Tell a matrix from a list of two or three links, by what lies on its diagonal."""
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        return False
    own = np.nan_to_num(values.diagonal())
    return len(values) > _WIDEST_LIST or bool(np.isin(own, (0, diagonal)).all())


def square_matrix(lines: list[Line], diagonal: float = 0) -> Matrix | None:
    """Return the matrix in a table, or `None` if it is not one."""
    rows = [list(line.cells) for line in lines]
    sep = lines[0].sep if lines else ""
    if (labelled := _labelled_matrix(rows, sep)) is not None:
        return labelled
    values = _numbers(rows, len(rows), sep)
    if values is None or not is_matrix_shaped(values, diagonal):
        return None
    return Matrix(values, None)


def _labelled_matrix(rows: list[list[str]], sep: str) -> Matrix | None:
    """R may leave out the corner, and put an X or a V before a column's number."""
    count = len(rows) - 1
    header = _without_padding(rows[0], count) if rows else []
    if count < 2 or len(header) not in (count, count + 1):
        return None
    if len(header) > count and header[0] and not is_word(header[0]):
        return None
    labels = [row[0] for row in rows[1:]]
    places = {canonical(name): col for col, name in enumerate(header[-count:])}
    spellings = [[canonical(name), f"X{name}", f"V{name}"] for name in labels]
    order = [next((places[x] for x in each if x in places), None) for each in spellings]
    if all(col is None for col in order):
        return None
    values = _numbers([row[1:] for row in rows[1:]], count, sep)
    if values is None:
        return None
    if None in order or len(set(order)) < count:
        raise InputError("the matrix's rows and columns have different labels")
    return Matrix(values[:, np.array(order)], labels)


def _without_padding(row: list[str], width: int) -> list[str]:
    while len(row) > width and not row[-1]:
        row = row[:-1]
    return row


def _numbers(rows: list[list[str]], width: int, sep: str) -> Array | None:
    rows = [_without_padding(row, width) for row in rows]
    if not rows or any(len(row) != width for row in rows):
        return None
    if any(map(is_word, set().union(*rows))):
        return None
    return np.array(grid_of(rows, sep).values, float)
