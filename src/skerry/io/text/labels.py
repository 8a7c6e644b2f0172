"""Telling a header row and an index column from the map."""

import re
from collections.abc import Sequence
from itertools import chain

from skerry.errors import warn
from skerry.io.text.cells import is_number, is_word
from skerry.io.text.lines import Line, warn_of_skipping
from skerry.model.values import canonical, distinct
from skerry.runtime.arrays import Array

_NUMBERED_NAME = re.compile(r"(\D+)(\d+)")
_INDEX_NAMES = {"row", "rows", "index", "id", "y", "r", "i", "#", "no", "unnamed: 0"}
_FEW_CLASSES = 2


def counts_up(cells: Sequence[str], starts: tuple[int, ...] = (0, 1)) -> bool:
    return any(
        all(cell == str(number) for number, cell in enumerate(cells, start)) for start in starts
    )


def warn_of_counting(values: Array) -> None:
    """Say so when a first row or column that was read as data looks like labels."""
    if min(values.shape) < 2:
        return
    for name, table, remedy in (
        ("row", values, "header=1 skips a header row"),
        ("column", values.T, "remove it if it is an index"),
    ):
        if len(table[0]) > 2 and counts_up([str(canonical(cell)) for cell in table[0].tolist()]):
            start = canonical(table[0, 0])
            # 1, 2, 3 is a likely start for costs, but not above a map of 0 and 1.
            if start == 0 or len(distinct(table[1:])) <= _FEW_CLASSES:
                warn(f"the first {name} counts up from {start} and was read as data; {remedy}")
                return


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
        warn(f"line {first.number} and the first column were skipped as a header and an index")
        return [line._replace(cells=line.cells[1:], skipped=1) for line in rest]
    if not is_as_wide or len(first.cells) < 2:
        return lines
    body = _cells_of(rest)
    if _are_labels(first.cells, body) and (len(first.cells) > 2 or max(map(len, first.cells)) > 1):
        warn_of_skipping(first.number, first.text, "a header")
        return rest
    has_classes = 1 < len(body) < len(rest) * len(first.cells)
    if has_classes and _are_foreign(first.cells, body):
        warn(
            f"line {first.number} ({first.text.strip()!r:.40}) has only words that no other row "
            "has, and was read as data; header=1 skips it, and header=0 keeps it"
        )
    return lines
