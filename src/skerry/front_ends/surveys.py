"""What a front end needs to know of a file before it can offer the options that fit it."""

from typing import NamedTuple

import numpy as np

from skerry.choices.conditions import cells_of_source
from skerry.errors import InputError, naming
from skerry.io.artwork.pictures import read_artwork
from skerry.io.detect import kind_of
from skerry.model.artwork import Picture
from skerry.model.colours import flat_colours, hex_of
from skerry.model.georeference import as_crs
from skerry.model.metric import metric_for
from skerry.model.polygons import Polygons
from skerry.model.reading import Reading
from skerry.model.values import canonical, is_text, split_missing
from skerry.sources.file import File, bytes_of, name_of
from skerry.sources.graph_cells import GraphCells, GraphOptions
from skerry.sources.grids import as_grid, open_source

_MOST_CLASSES = 60
_CELLS_A_SIDE = 1500
_METRES_A_DEGREE = 111_000
_REACH = 1 / 12  # Of the map's longer side: a first guess at how far animals go.


class MapSurvey(NamedTuple):
    """A map has classes, or a range of numbers, or is polygons."""

    classes: tuple[tuple[str, int], ...] = ()  # Each one as an option names it, and its cells.
    middle: float | None = None  # The median of a range of numbers.
    resolution: str | None = None  # A fit one for polygons.
    fields: tuple[str, ...] = ()  # Those of polygons.
    distance: float = 1
    unit: str = "m"
    is_staggered: bool = False
    has_place: bool = True
    surround: str | None = None  # The class of the whole edge, if it has one.


def check_self_contained(file: File) -> None:
    """Refuse a file whose reader would open other files, by names that this one gives."""
    head = bytes_of(file)[:4096]
    kind = kind_of(head)
    with naming(name_of(file)):
        if kind == "shapefile":
            raise InputError("a shapefile is several files; put them in one ZIP archive")
        if kind == "raster" or b"vrtdatas" in head.lower():
            raise InputError("this kind of raster may name other files; save it as a GeoTIFF")


def survey_map(file: File) -> MapSurvey:
    source = open_source(file, Reading(takes_polygons=True, even_spaces="cells"))
    if isinstance(source, Polygons):
        return _of_polygons(source)
    grid = as_grid(source)
    metric = metric_for(grid, "edge", None, None, None)
    side = max(grid.shape[0] * metric.height, grid.shape[1] * metric.width)
    survey = MapSurvey(
        distance=_one_digit(side * _REACH),
        unit=metric.unit,
        is_staggered=grid.provenance.stagger is not None,
        has_place=grid.transform is not None,
    )
    values, missing = split_missing(grid.values, grid.nodata)
    values = values.ravel() if missing is None else values[~missing]
    held, counts = np.unique(values, return_counts=True)
    shading = grid.provenance.shading
    if len(held) > _MOST_CLASSES and not is_text(values):
        return survey._replace(
            middle=float(np.median(shading.brightness(values) if shading else values))
        )
    if len(held) > _MOST_CLASSES:
        raise InputError(
            f"{name_of(file)}: its cells hold {len(held):,} different words, so it is no map"
        )
    is_colour = shading is not None and shading.colour
    names = [f"#{each:06x}" if is_colour else str(canonical(each)) for each in held.tolist()]
    cells = np.asarray(grid.values)
    edge = np.unique(np.concatenate([cells[0], cells[-1], cells[:, 0], cells[:, -1]])).tolist()
    return survey._replace(
        classes=tuple(zip(names, counts.tolist(), strict=True)),
        surround=str(canonical(edge[0])) if len(edge) == 1 else None,
    )


def _of_polygons(polygons: Polygons) -> MapSurvey:
    bounds = np.array([shape.bounds for shape in polygons.geometries])
    side = (bounds[:, 2:].max(axis=0) - bounds[:, :2].min(axis=0)).max()
    unit = "m"
    if polygons.crs and as_crs(polygons.crs).is_geographic:
        side *= _METRES_A_DEGREE
    elif polygons.crs and as_crs(polygons.crs).units_factor[1] != 1:
        unit = ""
    return MapSurvey(
        resolution=f"{_one_digit(side / _CELLS_A_SIDE):g}{unit}",
        fields=tuple(polygons.fields),
        distance=_one_digit(side * _REACH),
        unit=unit or "map units",
    )


def _one_digit(number: object) -> float:
    return float(f"{number:.1g}")


def units_of(file: File) -> GraphCells:
    cells = cells_of_source(file, GraphOptions(None, None, None, None, None), unscale=True)
    if not isinstance(cells, GraphCells):
        raise InputError(f"{name_of(file)}: it is a grid, and not polygons or a graph of counties")
    return cells


def fields_of_units(file: File) -> tuple[tuple[str, ...], dict[str, int]]:
    """Return the numeric fields of polygons or a graph, and those that could be plans.

    The second come with how many parts each has.
    """
    cells = units_of(file)
    counts = {name: len(set(map(str, cells.values_of(name)))) for name in cells.attribute_names()}
    most = min(_MOST_CLASSES, len(cells.nodes) // 2)
    plans = {str(name): count for name, count in counts.items() if 1 < count <= most}
    return tuple(map(str, cells.amount_names())), plans


def colours_of(picture: bytes) -> list[str]:
    """Return the flat colours of a stencil's picture, commonest first."""
    content = read_artwork(picture, None, None)[0]
    if not isinstance(content, Picture):
        return []
    return list(map(hex_of, flat_colours(content, content.alpha)))
