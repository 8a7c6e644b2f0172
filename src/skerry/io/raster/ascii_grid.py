"""Esri's and GRASS's ASCII grids. The cells are read here, since GDAL takes a typo for 0."""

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
from skerry.io.text.lines import SPACES
from skerry.io.text.numbers import parse_numbers
from skerry.model.grid import Grid, Provenance, Run
from skerry.model.values import NUMBER, canonical, cells_equal_to
from skerry.runtime.arrays import Array

_KEYS = "ncols|nrows|[xy]ll(?:corner|center)|cellsize|dx|dy|nodata_value"
_HEADER_LINE = re.compile(rf"\s*({_KEYS})[ \t]+(\S+)[ \t]*\n", re.IGNORECASE)
_GRASS_LINE = re.compile(r"\s*([a-z-]+ ?[a-z]*)[ \t]*:[ \t]*(\S+)[ \t]*\n", re.IGNORECASE)
_DEGREES = re.compile(r"(\d+(?:\.\d*)?)(?::(\d+)(?::(\d+(?:\.\d*)?))?)?([NSEW])", re.IGNORECASE)
_ESRI_NODATA = -9999


def parse_esri_grid(text: str, path: str | None, locates: bool) -> Grid:
    text = tidy(text) + "\n"
    header = {}
    end = 0
    while match := _HEADER_LINE.match(text, end):
        if is_word(match[2]):
            raise InputError(f"its {match[1]} is {match[2]!r:.40}, which is not a number")
        header[match[1].lower()] = match[2].replace(",", ".")
        end = match.end()
    if not (header.get("nrows", "").isdigit() and header.get("ncols", "").isdigit()):
        raise InputError("an ASCII grid's header needs whole numbers for ncols and nrows")
    if "cellsize" not in header and not {"dx", "dy"} <= header.keys():
        raise InputError("an ASCII grid's header needs cellsize, or dx and dy")
    values = _body(text, end, header, None)
    nodata = _ESRI_NODATA if cells_equal_to(values, [_ESRI_NODATA]).any() else None
    if "nodata_value" in header:
        nodata = grid_of([[header.pop("nodata_value")]]).values.item()
    provenance = Provenance(runs=_runs(text, end) if locates else ())
    return Grid(values, nodata=nodata, provenance=provenance, **_georeference(header, path))


def parse_grass_grid(text: str, path: str | None, locates: bool) -> Grid:
    text = tidy(text) + "\n"
    fields = {}
    end = 0
    while match := _GRASS_LINE.match(text, end):
        fields[match[1].lower()] = match[2]
        end = match.end()
    if not (fields.get("rows", "").isdecimal() and fields.get("cols", "").isdecimal()):
        raise InputError("a GRASS grid's header needs whole numbers for rows and cols")
    header = {"ncols": fields["cols"], "nrows": fields["rows"]}
    null = fields.get("null", "*")
    values = _body(text, end, header, null if is_word(null) else "*")
    north = _grass_number(fields, "north")
    south = _grass_number(fields, "south")
    east = _grass_number(fields, "east")
    west = _grass_number(fields, "west")
    if east <= west and _DEGREES.fullmatch(fields["east"]):
        east += 360
    header |= {"xllcorner": repr(west), "dx": repr((east - west) / values.shape[1])}
    header |= {"yllcorner": repr(south), "dy": repr((north - south) / values.shape[0])}
    return Grid(
        values,
        nodata=None if is_word(null) else canonical(null),
        provenance=Provenance(
            scaling=(_grass_number({"multiplier": "1"} | fields, "multiplier"), 0),
            runs=_runs(text, end) if locates else (),
        ),
        **_georeference(header, path),
    )


def _grass_number(fields: dict[str, str], key: str) -> float:
    """Return a number of the header, which may be in degrees, minutes and seconds: 45:30N."""
    text = fields.get(key, "")
    if match := _DEGREES.fullmatch(text):
        degrees = sum(float(part or 0) / 60**power for power, part in enumerate(match.groups()[:3]))
        return float(-degrees if match[4].upper() in "SW" else degrees)
    if not NUMBER.fullmatch(text):
        raise InputError(f"its {key} is {text!r:.40}, which is not a number")
    return float(text)


def _body(text: str, start: int, header: dict[str, str], null: str | None) -> Array:
    rows = int(header["nrows"][:18])
    cols = int(header["ncols"][:18])
    body = text[start:]
    if null:
        body = re.sub(rf"(?<!\S){re.escape(null)}(?!\S)", "nan", body)
    values = _cells(body.split("\n"), first_line=text.count("\n", 0, start) + 1)
    if values.size != rows * cols or not values.size:
        raise InputError(f"its header says {rows} x {cols} cells, but {values.size} follow")
    return values.reshape(rows, cols)


def _runs(text: str, start: int) -> list[Run]:
    lines = enumerate(text[start:].split("\n"), text.count("\n", 0, start) + 1)
    return [Run(number, line, SPACES, len(line.split())) for number, line in lines]


def _cells(lines: list[str], first_line: int) -> Array:
    values = parse_numbers([line for line in lines if line.strip()], " ")
    if values is not None:
        return values
    rows = [line.split() for line in lines]
    for number, cells in enumerate(rows, first_line):
        if word := next(filter(is_word, dict.fromkeys(cells)), None):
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
