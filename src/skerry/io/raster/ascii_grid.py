"""ESRI ASCII grids. GDAL reads the header. We read the cells, since GDAL takes a typo for 0."""

import os
import re
import shutil
import tempfile
from contextlib import suppress
from typing import Any

import numpy as np

from skerry.errors import InputError
from skerry.io.raster.gdal import georeference, opened
from skerry.io.text.cells import grid_of, is_word
from skerry.io.text.decoding import tidy
from skerry.io.text.numbers import parse_numbers
from skerry.model.grid import Grid
from skerry.runtime.arrays import Array

_KEYS = "ncols|nrows|[xy]ll(?:corner|center)|cellsize|dx|dy|nodata_value"
_HEADER_LINE = re.compile(rf"\s*({_KEYS})[ \t]+(\S+)[ \t]*\n", re.IGNORECASE)


def parse_ascii_grid(text: str, path: str | None = None) -> Grid:
    text, header, end = tidy(text) + "\n", {}, 0
    while match := _HEADER_LINE.match(text, end):
        if is_word(match[2]):
            raise InputError(f"its {match[1]} is {match[2]!r:.40}, which is not a number")
        header[match[1].lower()], end = match[2].replace(",", "."), match.end()
    if not (header.get("nrows", "").isdigit() and header.get("ncols", "").isdigit()):
        raise InputError("an ASCII grid's header needs whole numbers for ncols and nrows")
    if "cellsize" not in header and not {"dx", "dy"} <= header.keys():
        raise InputError("an ASCII grid's header needs cellsize, or dx and dy")
    rows, cols = int(header["nrows"]), int(header["ncols"])
    values = _cells(text[end:].split("\n"), first_line=text.count("\n", 0, end) + 1)
    if values.size != rows * cols or not values.size:
        raise InputError(f"its header says {rows} x {cols} cells, but {values.size} follow")
    nodata = (
        grid_of([[header.pop("nodata_value")]]).values.item() if "nodata_value" in header else None
    )
    return Grid(values.reshape(rows, cols), nodata=nodata, **_georeference(header, path))


def _cells(lines: list[str], first_line: int) -> Array:
    values = parse_numbers([line for line in lines if line.strip()], " ")
    if values is not None:
        return values
    rows = [line.split() for line in lines]
    for number, cells in enumerate(rows, first_line):
        for word in filter(is_word, set(cells)):
            raise InputError(f"line {number}: {word!r:.40} is not a number")
    cells = [cell for row in rows for cell in row]
    return np.asarray(grid_of([cells]).values if cells else [])


def _georeference(header: dict[str, str], path: str | None) -> dict[str, Any]:
    """Show GDAL a clean copy of the header, with the `.prj` file if there is one."""
    with tempfile.TemporaryDirectory() as folder:
        copy = os.path.join(folder, "grid")
        with open(copy + ".asc", "w") as file:
            file.writelines(f"{key} {value}\n" for key, value in header.items())
            file.write("0 " * 64 + "\n")
        for projection in [os.path.splitext(path)[0] + end for end in (".prj", ".PRJ") if path]:
            with suppress(FileNotFoundError):
                shutil.copyfile(projection, copy + ".prj")
        with opened(copy + ".asc") as dataset:
            return georeference(dataset)
