"""Choosing a text's reader from how it begins. Each reader is imported only when needed."""

import re
from typing import Any

from skerry.errors import InputError
from skerry.io.layers import listed_names
from skerry.io.reading import Reading
from skerry.io.text.edge_list import is_edge_list, parse_edge_list
from skerry.io.text.parse import parse_text
from skerry.model.grid import Grid
from skerry.model.polygons import Polygons

_ESRI_GRID = re.compile(r"\s*(ncols|nrows)[ \t]+\S+\s+(ncols|nrows|xll)", re.IGNORECASE)
_GRASS_GRID = re.compile(r"\s*((north|south|east|west|rows|cols)\s*:.*\s+){2}", re.IGNORECASE)
_MOVING_AI = re.compile(r"\s*type[ \t]+\w+\s+(height|width)[ \t]", re.IGNORECASE)
_JSON_OBJECT = re.compile(r'\s*(?:(?://|/\*|# |```).*\s+)*+\{\s*("(?:[^"\\\n]|\\.)*"\s*:|\}\s*$)')
_JSON_RECORDS = re.compile(r'\s*\[\s*\{\s*"(?:[^"\\\n]|\\.)*"\s*:')
_XML_ROOT = (
    r"\s*+(?:<\?.*?\?>\s*+|<!--.*?-->\s*+|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>\s*+)*+"
    r"<(?:\w+:)?([A-Za-z_][\w.-]{2,})(?=\s*/?>\s*(?:<|$)|\s+[\w:.-]+\s*=)"
)
_XML_NAMES = {"svg": "an SVG drawing", "kml": "KML", "html": "a web page", "gpx": "a GPX track"}
_XML_NAMES |= {"tileset": "a Tiled tileset", "osm": "OpenStreetMap data"}
_HEAD = 1 << 16


def xml_root(text: str) -> str | None:
    match = "<" in text[:_HEAD] and re.match(_XML_ROOT, text[:_HEAD], re.DOTALL | re.IGNORECASE)
    return match[1] if match else None


def read_text(text: str, reading: Reading, path: str | None = None) -> Any:
    """Return a `Grid`, or a NetworkX graph if the reading takes one."""
    text = text.removeprefix("\ufeff")
    if reading.header is None and reading.sep is None:
        if root := xml_root(text):
            return _read_xml(text, root, reading)
        if _JSON_OBJECT.match(text) or _JSON_RECORDS.match(text):
            return _read_json(text, reading)
        if (source := _read_with_header(text, reading, path)) is not None:
            return source
    reading.refuse_all_but("text", "header", "sep")
    return parse_text(text, reading.header, reading.sep, reading.needs_size)


def _read_with_header(text: str, reading: Reading, path: str | None) -> Any:
    if _ESRI_GRID.match(text) or _GRASS_GRID.match(text):
        from skerry.io.raster.ascii_grid import parse_esri_grid, parse_grass_grid

        reading.refuse_all_but("an ASCII grid")
        return (parse_esri_grid if _ESRI_GRID.match(text) else parse_grass_grid)(text, path)
    if _MOVING_AI.match(text):
        from skerry.io.text.moving_ai import parse_moving_ai

        reading.refuse_all_but("a Moving AI map")
        return parse_moving_ai(text)
    if is_edge_list(text):
        _check_graph_is_wanted(reading, "a list of edges", "; header=1 reads its rows as a grid")
        return parse_edge_list(text)
    return None


def _check_graph_is_wanted(reading: Reading, kind: str, remedy: str = "") -> None:
    if not reading.takes_graph:
        raise InputError(
            f"it is a graph ({kind}), but this needs a grid; Groups and its commands "
            f"(count, list, sample, best) take a graph{remedy}"
        )
    reading.refuse_all_but("a graph")


def read_shapes(source: str | bytes, kind: str, reading: Reading) -> Polygons:
    if not reading.takes_polygons:
        raise InputError(f"it is {kind}, which holds shapes, but this needs a grid")
    from skerry.io.vector.polygons import read_polygons

    reading.refuse_all_but("polygons", "layer")
    return read_polygons(source, reading.layer)


def _read_tiled(document: str | dict[str, Any], reading: Reading) -> Grid:
    from skerry.io.text.tiled import read_tiled

    reading.refuse_all_but("a Tiled map", "layer")
    return read_tiled(document, reading.layer)


def _read_xml(text: str, root: str, reading: Reading) -> Any:
    if root == "map":
        return _read_tiled(text, reading)
    if root == "graphml":
        from skerry.io.vector.graph import parse_graphml

        _check_graph_is_wanted(reading, "GraphML")
        return parse_graphml(text)
    kind = _XML_NAMES.get(root.lower(), f"XML with the root <{root:.40}>")
    raise InputError(f"it is {kind}, not a map; of XML, Skerry reads Tiled maps, GraphML and VRT")


def _read_json(text: str, reading: Reading) -> Any:
    import json

    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it begins as JSON, but is damaged or cut short: {error}") from error
    if not isinstance(document, dict):
        raise InputError("it is a JSON list of records, not a map; a map in JSON is a list of rows")
    if "layers" in document and not {"width", "tilewidth"}.isdisjoint(document):
        return _read_tiled(document, reading)
    if "nodes" in document:
        from skerry.io.vector.graph import graph_from_json

        _check_graph_is_wanted(reading, "NetworkX JSON")
        return graph_from_json(document)
    if not {"features", "geometry", "coordinates"}.isdisjoint(document):
        _check_geojson(document)
        return read_shapes(json.dumps(document).encode(), "GeoJSON", reading)
    raise InputError(
        f"it is a JSON object with the keys {listed_names(list(document)) or 'none'}, not a map; "
        "of JSON, Skerry reads a list of rows, a Tiled map, and a graph with 'nodes' and 'edges'"
    )


def _check_geojson(document: dict[str, Any]) -> None:
    crs, features = document.get("crs"), document.get("features", [])
    if crs and (not isinstance(crs, dict) or str(crs.get("type")).lower() not in ("name", "epsg")):
        raise InputError("its CRS is a link, and Skerry fetches nothing; name the CRS")
    # GDAL would leave out such a feature without a word.
    for number, feature in enumerate(features if isinstance(features, list) else [None], 1):
        if not isinstance(feature, dict) or feature.get("type") != "Feature":
            raise InputError(f'feature {number} is not an object with "type": "Feature"')
