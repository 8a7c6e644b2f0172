"""Maps in brackets, as JSON, Python, NumPy, C and MATLAB write them."""

import json
import re
from itertools import chain, groupby
from typing import Any

from skerry.errors import InputError
from skerry.io.text.cells import grid_of, grid_of_packed, is_number
from skerry.io.text.drawing import is_drawing
from skerry.io.text.lines import PACKED
from skerry.model.grid import Grid, Run, with_provenance

MAX_DEPTH = 3
_OPENING = re.compile(
    r"""\s*(?:[^\W\d][^="']{0,120}=\s*(?:new \w+(?:\[\d*\])+\s*)?)?"""  # A declaration.
    r"""(?:(?:np\.|numpy\.)?(?:array|matrix)\(\s*)?"""
    r"""(?=[\[({]\s*(?:[\[({\]'"\w.+-]|//|/\*|$))"""
)
_CLOSING = re.compile(r"(?:,\s*(?:dtype|shape)=[^\[\]]*)?\)?;?\s*")
_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)|np\.(True|False)_")
_TOKEN = re.compile(r"""[\[\](){},;]|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[^\s,;\[\](){}]+""")
_PARTNERS = {"[": "]", "(": ")", "{": "}"}
_COMMENT = re.compile(r"""(?:(?<![^\s,{\[])//|(?<=[\s,;\[])% )[^'"]*$|/\*.*?\*/""")
_END_OF_ROW = object()
_END_OF_LINE = object()
_MOST_TITLE_LINES = 5


def _start(lines: list[tuple[int, str]]) -> int | None:
    for index, (_, line) in enumerate(lines[: _MOST_TITLE_LINES + 1]):
        opening = _OPENING.match(line)
        if opening and (
            index == 0 or line[opening.end() :].startswith(("[[", "{{")) or "=" in opening[0]
        ):
            return index
    return None


def looks_nested(lines: list[tuple[int, str]]) -> bool:
    index = _start(lines)
    if index is None:
        return False
    # A title may begin with a bracket too, but then none follows.
    first = lines[index][1]
    closed = sum(map(first.count, "[({")) == sum(map(first.count, "])}"))
    return not closed or index == len(lines) - 1 or any(mark in lines[-1][1] for mark in "[](){}")


def parse_nested(lines: list[tuple[int, str]], locates: bool) -> Grid:
    start = _start(lines) or 0
    runs: list[Run] = []
    rows = _rows(_lists(lines[start:], runs if locates else None))
    while len(rows) == 1 and rows[0] and not all(isinstance(item, str) for item in rows[0]):
        rows = rows[0]
        if not all(isinstance(row, list) for row in rows):
            raise InputError("its lists mix single values with rows")
    if any(isinstance(cell, list) for row in rows for cell in row):
        raise InputError("its lists are nested three deep; a map is one list of rows")
    packed = len(rows) == 1 and _is_list_of_rows(rows[0], "\n".join(x for _, x in lines[start:]))
    if packed:
        rows = rows[0]
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise InputError(f"row {index} has {len(row)} cells, but row 0 has {len(rows[0])}")
    if not rows or not rows[0]:
        raise InputError("it is empty: its lists hold no cells")
    if not packed:
        return with_provenance(grid_of(rows, ","), runs=runs)
    runs = [run._replace(sep=PACKED, length=len(rows[0])) for run in runs]
    return with_provenance(grid_of_packed(rows), runs=runs)


def _rows(lists: list[Any]) -> list[Any]:
    """Drop the marks of semicolons and line ends, but cut a lone flat list into rows at them."""
    if len(lists) != 1 or any(isinstance(item, list) for item in lists[0]):
        return _strip_marks(lists)
    mark = _END_OF_ROW if _END_OF_ROW in lists[0] else _END_OF_LINE
    pieces = groupby(lists[0], lambda item: item is mark)
    rows = [row for is_mark, items in pieces if not is_mark and (row := _strip_marks(list(items)))]
    if mark is _END_OF_ROW:
        return rows
    is_table = len(rows) > 1 and len(rows[0]) > 1 and len(set(map(len, rows))) == 1
    if is_table and all(is_number(cell) or len(cell) == 1 for cell in chain.from_iterable(rows)):
        return rows
    return _strip_marks(lists)


def _strip_marks(items: list[Any]) -> list[Any]:
    return [
        _strip_marks(item) if isinstance(item, list) else item
        for item in items
        if item is not _END_OF_ROW and item is not _END_OF_LINE
    ]


def _is_list_of_rows(cells: list[str], text: str) -> bool:
    """Return whether a flat list holds quoted rows, as in `["#.", ".#"]`."""
    quoted = re.search(r"""[\[({]\s*['"]""", text) and not re.search(r"[\[({]\s*[\[({]|;.*\w", text)
    has_separators = any(" " in cell or "," in cell for cell in cells)
    return bool(quoted) and (not has_separators or is_drawing(cells))


def _blank_out(match: re.Match[str]) -> str:
    """Return spaces for all but the group that matched, so that every cell keeps its column."""
    if match.lastindex is None:
        return " " * len(match[0])
    indent = match.start(match.lastindex) - match.start()
    return (" " * indent + match[match.lastindex]).ljust(len(match[0]))


def _run_of(token: re.Match[str], number: int) -> Run:
    is_quoted = len(token[0]) > 1 and token[0][0] in "'\""
    if is_quoted:
        return Run(number, token[0][1:-1], ",", 1, column=token.start() + 1)
    return Run(number, token[0], ",", 1, column=token.start())


def _lists(lines: list[tuple[int, str]], runs: list[Run] | None) -> list[Any]:
    """Return the outermost lists, with every cell as text. Add each cell's place to `runs`."""
    open_lists: list[list[Any]] = [[]]
    closers: list[str] = []
    for index, (number, line) in enumerate(lines):
        if index == 0:
            line = _OPENING.sub(_blank_out, line, count=1)
        line = _SCALAR.sub(_blank_out, _COMMENT.sub(_blank_out, line))
        previous = ""
        for match in _TOKEN.finditer(line):
            token = match[0]
            if token in _PARTNERS:
                if len(closers) == MAX_DEPTH:
                    raise InputError(f"line {number}: lists nest deeper than {MAX_DEPTH}")
                closers.append(_PARTNERS[token])
                open_lists[-1].append([])
                open_lists.append(open_lists[-1][-1])
            elif closers and token == closers[-1]:
                closers.pop()
                open_lists.pop()
            elif not closers:
                rest = [line[match.start() :], *(text for _, text in lines[index + 1 : index + 3])]
                if len(lines) <= index + 3 and _CLOSING.fullmatch(" ".join(rest)):
                    return open_lists[0]
                if token not in ",;":
                    raise InputError(f"line {number}: {token!r:.40} is outside the brackets")
            elif token in "])}" or (token == "," and previous in (",", "[", "{")):
                raise InputError(f"line {number}: {token!r} is out of place")
            elif token == ";":
                open_lists[-1].append(_END_OF_ROW)
            elif token != ",":
                open_lists[-1].append(_cell(token, number))
                if runs is not None:
                    runs.append(_run_of(match, number))
            previous = token
        if closers:
            open_lists[-1].append(_END_OF_LINE)
    if closers:
        raise InputError(f"line {lines[-1][0]}: a bracket is never closed; is it cut short?")
    return open_lists[0]


def _cell(token: str, number: int) -> str:
    if token in ("...", "\u2026"):
        raise InputError(
            f"line {number}: '...' stands for cells that NumPy did not print; "
            "save the array with numpy.save or numpy.savetxt"
        )
    if token == "--":  # A masked cell.
        return ""
    if is_number(token) or len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    try:
        return str(json.loads(token))
    except ValueError:
        return token[1:-1]
