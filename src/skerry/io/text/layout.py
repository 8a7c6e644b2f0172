"""Finding the map in a table: past its titles, size line, header row and index column."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from skerry.errors import InputError, warn
from skerry.io.text.cells import grid_of, grid_of_packed, is_number, is_word
from skerry.model.grid import Grid

_MOST_TITLE_LINES = 20
_SIZE = re.compile(r"([0-9]{1,12})(?:\.0)?(?:[\s,;x\u00d7]+([0-9]{1,12})(?:\.0)?)?")
_NUMBERS_IN_ONE_CELL = re.compile(r"[0-9.]+(?:[ \t;]+[0-9.,]+)+")


class Line(NamedTuple):
    """A line that is not blank. Packed cells are the text itself."""

    number: int
    text: str
    cells: Sequence[str]


def size_claim(text: str) -> tuple[int, int] | None:
    """Return the shape that a line would give as a size line."""
    match = _SIZE.fullmatch(text.replace('"', "").strip(" \t,;"))
    return (int(match[1]), int(match[2] or match[1])) if match else None


def warn_of_size_line(number: int, text: str) -> None:
    warn(f"line {number} ({text.strip()!r}) was read as the size; header=0 reads it as a row")


def warn_of_counting(first_row: Sequence[str], first_col: Sequence[str]) -> None:
    """Say so when what was read as data looks like the labels that pandas writes."""
    if len(first_row) > 2 and len(first_col) > 1 and _counts_up(first_row, 0):
        warn("the first row counts up from 0 and was read as data; header=1 skips a header row")
    elif len(first_col) > 2 and len(first_row) > 1 and _counts_up(first_col, 0):
        warn("the first column counts up from 0 and was read as data; remove it if it is an index")


def find_grid(lines: list[Line], guess: bool = True, needs_size: bool = False) -> Grid:
    """Return the map in these lines. Without `guess`, all of them are its rows."""
    if not lines:
        raise InputError("it is empty: there are no rows to read")
    packed = isinstance(lines[-1].cells, str)
    if not packed:
        lines = _without_padding(lines)
    claim = None
    if guess:
        lines = _past_titles(lines, packed)
    if not packed:
        lines = _past_blanks(_without_padding(lines))
    if guess:
        claim = _size_line(lines, needs_size)
    if claim:
        size_line, *lines = lines
    if not packed:
        lines = _without_padding(lines)
        if guess and not claim:
            lines = _past_labels(lines)
    width = claim[1] if claim else _usual_width(lines)
    for line in lines:
        if len(line.cells) != width:
            usual = (
                f"line {size_line.number} gives the size as {claim[0]} x"
                if claim
                else ("other rows have")
            )
            raise InputError(
                f"line {line.number} has {len(line.cells)} cells, but {usual} {width}; "
                + ("correct the row or the size" if claim else "rows must be equally long")
                + (" (sep='' makes every character a cell)" if _is_drawing(line) else "")
            )
    if claim and len(lines) != claim[0]:
        raise InputError(
            f"line {size_line.number} gives the size as {claim[0]} x {claim[1]}, but {len(lines)} "
            f"rows follow; {'is it cut short?' if len(lines) < claim[0] else 'correct the size'}"
        )
    if packed:
        return grid_of_packed([str(line.cells) for line in lines])
    _refuse_mixed_separators(lines)
    if guess and not claim:
        warn_of_counting(lines[0].cells, [line.cells[0] for line in lines])
    return grid_of([line.cells for line in lines])


def _is_drawing(line: Line) -> bool:
    return not any(character.isalnum() for character in line.text)


def _usual_width(lines: list[Line]) -> int:
    return Counter(len(line.cells) for line in lines).most_common(1)[0][0]


def _filled(cells: Sequence[str]) -> int:
    """Return how many cells there are up to the last that is not empty."""
    count = len(cells)
    while count and not cells[count - 1]:
        count -= 1
    return count


def _without_padding(lines: list[Line]) -> list[Line]:
    """Cut the separators that trail every row."""
    width = max((_filled(line.cells) for line in lines), default=0)
    if lines and not width:
        raise InputError("it is empty: no cell holds a value")
    return [line._replace(cells=line.cells[:width]) for line in lines]


def _past_titles(lines: list[Line], packed: bool) -> list[Line]:
    """Skip first lines that have words which the map lacks, and not the shape of a row."""
    body = lines[min(_MOST_TITLE_LINES, len(lines) // 2) :]
    width = _usual_width(body)
    start = 0
    for index, line in enumerate(lines[: min(_MOST_TITLE_LINES, len(lines) - 1)]):
        if not any(line.cells):
            continue
        if size_claim(line.text) or not _is_title(line, lines[index + 1 :], width, packed):
            break
        warn(f"line {line.number} ({line.text.strip()!r:.40}) was skipped as a title")
        start = index + 1
    return lines[start:]


def _past_blanks(lines: list[Line]) -> list[Line]:
    """Drop rows of only separators, unless other rows have empty cells too."""
    filled = [line for line in lines if any(line.cells)]
    rows = filled[1:] if filled and size_claim(filled[0].text) else filled
    width = max((_filled(line.cells) for line in rows), default=0)
    below_labels = rows[1:] if rows and not rows[0].cells[0] and len(rows) > 1 else rows
    has_gaps = any("" in list(line.cells[:width]) for line in below_labels)
    has_gaps |= rows is not below_labels and not _has_labels(rows)
    return lines if has_gaps or not filled else filled


def _is_title(line: Line, rest: list[Line], width: int, packed: bool) -> bool:
    rows = [other.cells for other in rest if len(other.cells) == width]
    if packed:
        if len(line.cells) == width:
            return False
        letters = {character for character in line.text if character.isalpha()}
        return len(letters - set(chain.from_iterable(rows))) > 1
    words = [cell for cell in line.cells if is_word(cell)]
    if not words or (len(line.cells) == width and _filled(line.cells) > width // 2):
        return False
    if len(line.cells) == width - 1 and _counts_up([row[0] for row in rows], 0):
        return False  # The header of a printed frame.
    rows = [row for row in rows if _filled(row) > width // 2]
    known = set(chain.from_iterable(rows))
    is_prose = any(len(word) > 1 and any(map(str.isalpha, word)) for word in words)
    return bool(rows) and is_prose and known.isdisjoint([line.cells[0] or words[0], *words])


def _size_line(lines: list[Line], required: bool) -> tuple[int, int] | None:
    """Return the shape if the first line is a size line: it fits the rest, or is no row."""
    first, rest = lines[0], lines[1:]
    claim = size_claim(first.text)
    if claim is None:
        if required:
            raise InputError(f"line {first.number} must give the size, as in '7 8'")
        return None
    width = _usual_width(rest) if rest else len(first.cells)
    could_be_a_row = len(first.cells) == width
    if isinstance(first.cells, str):
        could_be_a_row &= " " not in first.text.strip()
    fits = claim == (len(rest), width)
    if not required:
        if could_be_a_row and not fits:
            return None
        if could_be_a_row:
            warn_of_size_line(first.number, first.text)
        elif isinstance(first.cells, str) and first.text.strip().isdigit() and not fits:
            raise InputError(
                f"line {first.number} ({first.text.strip()!r:.40}) is neither a row of {width} "
                f"cells nor the size of the {len(rest)} x {width} rows below it"
            )
    if 0 in claim:
        raise InputError(f"line {first.number} gives a size of 0; a map needs at least one cell")
    return claim


def _counts_up(cells: Sequence[str], *starts: int) -> bool:
    return any(
        all(cell == str(number) for number, cell in enumerate(cells, start)) for start in starts
    )


def _are_labels(cells: Sequence[str], body: set[str]) -> bool:
    """Return whether cells are all different, and of another kind than the body's."""
    if len(set(cells)) < len(cells) or "" in list(cells) or not body:
        return False
    if not any(map(is_word, body)):
        return all(map(is_word, cells))
    return _counts_up(cells, 0, 1) and not any(map(is_number, body))


def _has_labels(lines: list[Line]) -> bool:
    """Return whether a header row and an index column meet at an empty corner."""
    header, index = lines[0].cells[1:], [line.cells[0] for line in lines[1:]]
    if lines[0].cells[0] or not header or not index:
        return False
    body = set(chain.from_iterable(line.cells[1:] for line in lines[1:]))
    return all(
        _counts_up(labels, 0, 1)
        or _are_labels(labels, body)
        or (
            len(set(labels)) == len(labels) > 1
            and body.isdisjoint(labels)
            and all(map(is_word, labels))
        )
        for labels in (header, index)
    )


def _past_labels(lines: list[Line]) -> list[Line]:
    first, rest = lines[0], lines[1:]
    if not rest:
        return lines
    index = [line.cells[0] for line in rest]
    if len(first.cells) + 1 == len(rest[0].cells) and _counts_up(index, 0):
        padded = first._replace(cells=["", *first.cells])  # A printed frame has no corner.
        first = padded if _has_labels([padded, *rest]) else first
    body = set(chain.from_iterable(line.cells for line in rest))
    if len(first.cells) != len(rest[0].cells):
        return lines
    has_header = len(first.cells) > 1 and _are_labels(first.cells, body)
    if _has_labels([first, *rest]) or (has_header and len(rest) > 2 and _counts_up(index, 0)):
        warn(f"line {first.number} and the first column were skipped as a header and an index")
        return [line._replace(cells=line.cells[1:]) for line in rest]
    if has_header and (len(first.cells) > 2 or max(map(len, first.cells)) > 1):
        warn(f"line {first.number} ({first.text.strip()!r:.40}) was skipped as a header")
        return rest
    return lines


def _refuse_mixed_separators(lines: list[Line]) -> None:
    suspects = set(filter(_NUMBERS_IN_ONE_CELL.fullmatch, set().union(*(x.cells for x in lines))))
    for line in lines if suspects else ():
        for cell in suspects.intersection(line.cells):
            raise InputError(
                f"line {line.number} has several numbers in the cell {cell!r:.40}; "
                "use one separator throughout, or name it with sep="
            )
