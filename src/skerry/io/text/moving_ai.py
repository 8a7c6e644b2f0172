"""Maps from the Moving AI pathfinding benchmarks: a short header, then a character a cell."""

from skerry.errors import InputError
from skerry.io.text.cells import grid_of_packed
from skerry.io.text.decoding import tidy
from skerry.io.text.lines import PACKED
from skerry.model.grid import Grid, Run, with_provenance


def parse_moving_ai(text: str) -> Grid:
    lines = [(n, line.strip()) for n, line in enumerate(tidy(text).split("\n"), 1) if line.strip()]
    start = next((index + 1 for index, (_, line) in enumerate(lines[:5]) if line == "map"), 0)
    header = dict(line.lower().split(None, 1) for _, line in lines[:start] if len(line.split()) > 1)
    if not (header.get("height", "").isdecimal() and header.get("width", "").isdecimal()):
        raise InputError("a Moving AI map needs the lines 'height N', 'width N' and 'map'")
    height = int(header["height"][:12])
    width = int(header["width"][:12])
    for number, row in lines[start:]:
        if len(row) != width:
            raise InputError(f"line {number} has {len(row)} cells, but the width is {width}")
    if len(lines) - start != height or not height:
        raise InputError(f"its height is {height}, but {len(lines) - start} rows follow")
    runs = [Run(number, row, PACKED, width) for number, row in lines[start:]]
    return with_provenance(grid_of_packed([run.text for run in runs]), runs=runs)
