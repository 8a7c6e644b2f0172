"""Telling a header row and an index column from the map."""

import re
from collections.abc import Sequence
from itertools import chain

from skerry.errors import InputError
from skerry.io.text.cells import is_number, is_word
from skerry.io.text.lines import Line
from skerry.model.values import canonical, distinct
from skerry.options import Option
from skerry.runtime.arrays import Array

_NUMBERED_NAME = re.compile(r"(\D+)(\d+)")
_INDEX_NAMES = {"row", "rows", "index", "id", "y", "r", "i", "#", "no", "unnamed: 0"}
_FEW_CLASSES = 2
_PLAIN_COUNT = 4
_WIDEST_LIST = 3  # A table of so few columns may be a list of edges.


def counts_up(cells: Sequence[str], starts: tuple[int, ...] = (0, 1)) -> bool:
    return any(
        all(cell == str(number) for number, cell in enumerate(cells, start)) for start in starts
    )


def _is_counting(table: Array) -> bool:
    """Return whether a table's first row counts up as labels do."""
    if len(table) < 2 or len(table[0]) < 3:
        return False
    if not counts_up([str(canonical(cell)) for cell in table[0].tolist()]):
        return False
    # 1, 2, 3 is a likely start for costs, but not above a map of 0 and 1.
    return bool(canonical(table[0, 0]) == 0 or len(distinct(table[1:])) <= _FEW_CLASSES)


def has_counting_labels(values: Array) -> bool:
    return _is_counting(values) or _is_counting(values.T)


def refuse_counting(values: Array) -> None:
    """Refuse a map whose first row or column could as well be labels, as pandas writes them."""
    keep = f"{Option('header', 0)} keeps it as cells"
    if _is_counting(values):
        raise InputError(
            f"its first row counts up, so it could be a header; {Option('header', 1)} skips it, "
            f"and {keep}"
        )
    if _is_counting(values.T):
        edges = (
            f"; {Option('graph', True)} reads a list of edges"
            if values.shape[1] <= _WIDEST_LIST
            else ""
        )
        raise InputError(
            f"its first column counts up, so it could be an index; remove it if it is, "
            f"and otherwise {keep}{edges}"
        )


def _is_plain_count(labels: Sequence[str], body: set[str]) -> bool:
    """Return whether labels count from 0 far past a body of two values, and so are no cells."""
    return len(labels) >= _PLAIN_COUNT and counts_up(labels, (0,)) and len(body) <= _FEW_CLASSES


def _cells_of(lines: list[Line], first_col: int = 0) -> set[str]:
    return set(chain.from_iterable(line.cells[first_col:] for line in lines))


def _are_foreign(cells: Sequence[str], body: set[str]) -> bool:
    """Return whether cells are several different words, none of which the body has."""
    return len(set(cells)) == len(cells) > 1 and body.isdisjoint(cells) and all(map(is_word, cells))


def _are_numbered_names(cells: Sequence[str]) -> bool:
    """Return whether cells are a series such as V1, V2, V3."""
    parts = [match.groups() for match in map(_NUMBERED_NAME.fullmatch, cells) if match]
    stems = {stem for stem, _ in parts}
    numbers = [str(int(number[:9])) for _, number in parts]
    return len(parts) == len(cells) and len(stems) == 1 and counts_up(numbers)


def _are_labels(cells: Sequence[str], body: set[str]) -> bool:
    """Return whether cells are all different, and of another kind than the body's."""
    if len(set(cells)) < len(cells) or "" in list(cells) or not body:
        return False
    if not any(map(is_word, body)):
        return all(map(is_word, cells))
    if counts_up(cells):
        return not any(map(is_number, body))
    return _are_foreign(cells, body) and _are_numbered_names(cells)


def has_header_and_index(lines: list[Line]) -> bool:
    """Return whether labels run along the first row and down the first column."""
    corner, *header = lines[0].cells
    index = [line.cells[0] for line in lines[1:]]
    body = _cells_of(lines[1:], 1)
    if not header or not index:
        return False
    if not corner:
        return all(
            counts_up(labels) or _are_labels(labels, body) or _are_foreign(labels, body)
            for labels in (header, index)
        )
    if corner.lower() in _INDEX_NAMES and corner not in body and len(index) > 1:
        has_header = counts_up(header) or _are_labels(header, body) or _are_foreign(header, body)
        return has_header and (counts_up(index) or _are_foreign(index, body))
    if not is_word(corner) or not _are_labels(header, body):
        return False
    if counts_up(index):
        return len(index) > 2
    return _are_foreign(index, body) and not any(map(is_word, body))


def lacks_corner(first: Line, rest: list[Line]) -> bool:
    """Return whether a header is one cell short of its rows, as R and pandas print one."""
    if not rest or any(len(line.cells) != len(first.cells) + 1 for line in rest):
        return False
    index = [line.cells[0] for line in rest]
    is_index = counts_up(index, (0,)) or (len(set(index)) == len(index) > 1)
    # A title of one word fewer than the columns, above rows that begin 1 and 2, is no header.
    if not counts_up(index, (0,)) and not ('"' in first.text or _are_numbered_names(first.cells)):
        is_index = is_index and len(index) > 2
    return is_index and has_header_and_index([first._replace(cells=["", *first.cells]), *rest])


def past_labels(lines: list[Line]) -> list[Line]:
    """Return the lines without a header row and an index column, if they have them."""
    first = lines[0]
    rest = lines[1:]
    if not rest or not all(line.cells for line in rest):
        return lines
    is_as_wide = len(first.cells) == len(rest[0].cells)
    if lacks_corner(first, rest) or (is_as_wide and has_header_and_index(lines)):
        return _without_index(rest)
    if not is_as_wide or len(first.cells) < 2:
        return lines
    body = _cells_of(rest)
    if _are_labels(first.cells, body) and (len(first.cells) > 2 or max(map(len, first.cells)) > 1):
        return rest
    if len(rest) > 1 and _is_plain_count(first.cells, body):
        return rest
    index = [line.cells[0] for line in lines]
    if len(first.cells) > _WIDEST_LIST and _is_plain_count(index, _cells_of(lines, 1)):
        return _without_index(lines)
    has_classes = 1 < len(body) < len(rest) * len(first.cells)
    if has_classes and _are_foreign(first.cells, body):
        raise InputError(
            f"line {first.number} ({first.text.strip()!r:.40}) has only words that no other row "
            f"has; {Option('header', 1)} skips it, and {Option('header', 0)} keeps it as cells"
        )
    return lines


def _without_index(lines: list[Line]) -> list[Line]:
    return [line._replace(cells=line.cells[1:], skipped=1) for line in lines]
