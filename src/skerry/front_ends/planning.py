"""What a front end needs for reserves: a zipped Marxan project, and the unit under a pointer."""

import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from skerry.errors import InputError, SkerryError
from skerry.front_ends.drawings import drawn
from skerry.io.marxan.settings import read_project
from skerry.model.georeference import CELL_CENTRES, cell_positions
from skerry.model.polygons import Polygons
from skerry.model.reading import Reading
from skerry.reserves.api.reserve import Reserve
from skerry.reserves.read.units import Units
from skerry.reserves.write.units import on_the_grid
from skerry.runtime.arrays import Array
from skerry.sources.file import File, text_of
from skerry.sources.graph_cells import GraphCells, GraphOptions
from skerry.sources.grids import is_graph, open_source

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_UNPACKED = 2 * 10**9
_TABLES = ("PUNAME", "SPECNAME", "PUVSPRNAME", "BOUNDNAME", "BLOCKDEFNAME")
_SPOTS_AN_INCH = 100
_NEAR_A_POINT = 0.02  # Of the picture's width.


class ReserveDrawing(NamedTuple):
    """`spots` has the place in `units` of the unit at each spot of the picture, or -1."""

    png: bytes
    spots: Array
    units: Array  # As an option names them, like the next two.
    locked_in: tuple[str, ...]
    locked_out: tuple[str, ...]


def fields_of(file: File) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the numeric fields of polygons or a graph, and all of those of polygons."""
    source = open_source(file, Reading(takes_graph=True, takes_polygons=True))
    if not (isinstance(source, Polygons) or is_graph(source)):
        return (), ()
    cells = GraphCells(source, GraphOptions(None, None, None, None, None))
    return tuple(map(str, cells.amount_names())), tuple(getattr(source, "fields", ()))


def marxan_in(archive: str) -> str | None:
    """Return the path of Marxan's `input.dat` in a ZIP archive, or of the folder of its tables."""
    if not zipfile.is_zipfile(archive):
        return None
    with zipfile.ZipFile(archive) as opened:
        names = opened.namelist()
    settings = [x for x in names if os.path.basename(x).lower() == "input.dat"]
    folders = [os.path.dirname(x) or "." for x in names if os.path.basename(x).lower() == "pu.dat"]
    if len(settings or folders) > 1:
        raise InputError("the archive holds several of Marxan's projects; zip one alone")
    return next(iter(settings or folders), None)


@contextmanager
def inside_marxan(archive: str, project: str) -> Iterator[None]:
    """Work in a folder that holds the archive's tables. The project may name no file outside it."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        try:
            with zipfile.ZipFile(archive) as opened:
                if sum(each.file_size for each in opened.infolist()) > _MOST_UNPACKED:
                    raise InputError("the archive unpacks to over 2 GB; zip Marxan's input alone")
                opened.extractall()
        except (zipfile.BadZipFile, RuntimeError) as error:
            raise InputError(f"the archive cannot be unpacked: {error}") from error
        _check_inside(project)
        found = read_project(project, lambda path: text_of(File(path)), ())
        for key in _TABLES:
            if key != "BLOCKDEFNAME" or found.names(key):
                _check_inside(found.path_of(key))
        yield


def _check_inside(path: str) -> None:
    if not (os.path.realpath(path) + os.sep).startswith(os.path.realpath(".") + os.sep):
        raise InputError(
            "Marxan's settings name a file outside the archive; make its paths relative"
        )


def reserve_drawing(reserve: Reserve) -> ReserveDrawing:
    units, problem, _ = reserve._design  # noqa: SLF001
    png, spots = b"", np.full((1, 1), -1)
    try:
        units.check_drawable()
    except SkerryError:
        pass
    else:
        rows, cols = units.grid.shape if units.grid else (4, 5)
        png, axes = drawn(reserve, rows / cols, _SPOTS_AN_INCH)
        spots = _units_under(axes, units)
    shown, places = np.unique(np.append(spots, -1), return_inverse=True)
    return ReserveDrawing(
        png,
        places[:-1].reshape(spots.shape).astype(np.int32) - 1,
        np.array(_names(units, shown[1:])),
        _names(units, np.flatnonzero(problem.locked_in)),
        _names(units, np.flatnonzero(~problem.allowed & ~np.isnan(units.costs))),
    )


def _names(units: Units, numbers: Array) -> tuple[str, ...]:
    ids = (units.ids[number] for number in numbers.tolist())
    return tuple("{},{}".format(*each) if units.grid else str(each) for each in ids)


def _units_under(axes: "Axes", units: Units) -> Array:
    """Return the unit that some axes have drawn at each pixel of their figure, or -1."""
    width, height = np.rint(axes.figure.bbox.size).astype(int)
    down, east = np.indices((height, width)).reshape(2, -1) + 0.5
    pixels = np.stack([east, height - down], axis=1)
    inside = np.flatnonzero(((axes.bbox.min <= pixels) & (pixels <= axes.bbox.max)).all(axis=1))
    points = axes.transData.inverted().transform(pixels[inside])
    found = np.full(len(pixels), -1)
    reach = _NEAR_A_POINT * abs(np.ptp(axes.get_xlim()))
    found[inside] = _cells_at(points, units) if units.grid else _shapes_at(points, units, reach)
    return found.reshape(height, width)


def _cells_at(points: Array, units: Units) -> Array:
    assert units.grid
    transform = CELL_CENTRES if units.grid.transform is None else units.grid.transform
    cols, rows = np.floor(cell_positions(transform, points)).astype(int).T
    numbers = on_the_grid(units, np.arange(len(units.cells)), -1)
    height, width = numbers.shape
    at: Array = np.pad(numbers, 1, constant_values=-1)[
        rows.clip(-1, height) + 1, cols.clip(-1, width) + 1
    ]
    return at


def _shapes_at(points: Array, units: Units, reach: float) -> Array:
    import shapely

    spots = shapely.points(points)
    if units.polygons:
        at, which = shapely.STRtree(spots).query(units.polygons.geometries, "intersects")[::-1]
    else:
        at, which = shapely.STRtree(shapely.points(units.positions)).query_nearest(spots, reach)
    found = np.full(len(points), -1)
    found[at] = which
    return found
