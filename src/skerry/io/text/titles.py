"""The lines above a map: titles, and a line that gives its size."""

import re
from itertools import chain

from skerry.errors import InputError
from skerry.io.text.cells import is_word
from skerry.io.text.labels import lacks_corner
from skerry.io.text.lines import Line, filled_length, usual_width

MOST_TITLE_LINES = 20
_SIZE = re.compile(r"([0-9]{1,12})(?:\.0)?(?:[\s,;x\u00d7]+([0-9]{1,12})(?:\.0)?)?")


def size_claim(text: str) -> tuple[int, int] | None:
    """Return the shape that a line would give as a size line."""
    match = _SIZE.fullmatch(text.replace('"', "").strip(" \t,;"))
    return (int(match[1]), int(match[2] or match[1])) if match else None


def size_line(first: Line, shape: tuple[int, int], required: bool) -> tuple[int, int] | None:
    """Return the size that a first line gives, if it fits the `shape` below it or is no row."""
    claim = size_claim(first.text)
    text = first.text.strip()
    if claim is None:
        if required:
            raise InputError(f"line {first.number} must give the size, as in '7 8'")
        return None
    is_packed = isinstance(first.cells, str)
    could_be_a_row = len(first.cells) == shape[1] and not (is_packed and " " in text)
    if could_be_a_row and not required:
        if claim != shape:
            return None
    elif is_packed and text.isdigit() and claim != shape and not required:
        raise InputError(
            f"line {first.number} ({text!r:.40}) is neither a row of {shape[1]} "
            f"cells nor the size of the {shape[0]} x {shape[1]} rows below it"
        )
    if 0 in claim:
        raise InputError(f"line {first.number} gives a size of 0; a map needs at least one cell")
    return claim


def past_titles(lines: list[Line], packed: bool) -> list[Line]:
    """Skip first lines that have words which the map lacks, and not the shape of a row."""
    body = lines[min(MOST_TITLE_LINES, len(lines) // 2) :]
    width = usual_width(body)
    start = 0
    for index, line in enumerate(lines[: min(MOST_TITLE_LINES, len(lines) - 1)]):
        if not any(line.cells):
            continue
        if size_claim(line.text) or not _is_title(line, lines[index + 1 :], width, packed):
            break
        start = index + 1
    return lines[start:]


def _is_title(line: Line, rest: list[Line], width: int, packed: bool) -> bool:
    rows = [other.cells for other in rest if len(other.cells) == width]
    if packed:
        if len(line.cells) == width:
            return False
        letters = {character for character in line.text if character.isalpha()}
        return len(letters - set(chain.from_iterable(rows))) > 1
    words = [cell for cell in line.cells if is_word(cell)]
    if not words or (len(line.cells) == width and filled_length(line.cells) > width // 2):
        return False
    if lacks_corner(line, [other for other in rest if any(other.cells)]):
        return False
    rows = [row for row in rows if filled_length(row) > width // 2]
    known = set(chain.from_iterable(rows))
    is_prose = any(len(word) > 1 and any(map(str.isalpha, word)) for word in words)
    return bool(rows) and is_prose and known.isdisjoint([line.cells[0] or words[0], *words])
