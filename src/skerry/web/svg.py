"""Small pieces of SVG on a grid whose cells are one unit wide. `style.css` gives their looks."""

import re
from collections.abc import Iterable, Sequence
from html import escape

Cell = tuple[int, int]


def path(kind: str, data: str) -> str:
    return f'<path class="{kind}" d="{data}"/>' if data else ""


def squares(kind: str, cells: Iterable[Sequence[int]], attributes: str = "") -> str:
    data = "".join(f"M{col} {row}h1v1h-1z" for row, col in cells)
    return f'<path class="{kind}" d="{data}" {attributes}/>'


def symbol_cells(kind: str, rows: Sequence[str], symbol: str) -> str:
    """Return the cells that hold a symbol, a run at a time."""
    runs = [
        f"M{run.start()} {row}h{len(run[0])}v1h-{len(run[0])}z"
        for row, line in enumerate(rows)
        for run in re.finditer(f"{re.escape(symbol)}+", line)
    ]
    return path(kind, "".join(runs))


def grid_lines(height: int, width: int) -> str:
    lines = [f"M0 {row}h{width}" for row in range(height + 1)]
    lines += [f"M{col} 0v{height}" for col in range(width + 1)]
    return path("grid", "".join(lines))


def outline(kind: str, cells: Iterable[Cell]) -> str:
    """Return the sides between some cells and all others."""
    inside = set(cells)
    sides = []
    for row, col in sorted(inside):
        for step in (0, 1):
            if (row - 1 + 2 * step, col) not in inside:
                sides.append(f"M{col} {row + step}h1")
            if (row, col - 1 + 2 * step) not in inside:
                sides.append(f"M{col + step} {row}v1")
    return path(kind, "".join(sides))


def text(kind: str, cell: Sequence[float], words: object) -> str:
    row, col = cell
    return f'<text class="{kind}" x="{col + 0.5:g}" y="{row + 0.5:g}">{escape(str(words))}</text>'


def middle_of(cells: Sequence[Sequence[int]]) -> Sequence[int]:
    """Return the cell that is nearest to the centre of them all."""
    rows, cols = (sum(each) / len(cells) for each in zip(*cells, strict=True))
    return min(cells, key=lambda cell: (cell[0] - rows) ** 2 + (cell[1] - cols) ** 2)
