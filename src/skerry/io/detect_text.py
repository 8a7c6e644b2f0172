"""Choosing a text's reader from how it begins. Each reader is imported only when needed."""

import re
from typing import Any

from skerry.errors import InputError, NotAGridError, encoding_doubt
from skerry.io.contents import HEAD, Contents, xml_root
from skerry.io.layers import listed_names
from skerry.io.targets import suffix_of
from skerry.io.text.decoding import is_a_guess, text_and_encoding
from skerry.io.text.edge_list import (
    GUESSED_ENCODING,
    has_edge_header,
    is_named_as_edges,
    looks_like_a_graph,
    parse_bare_table,
    parse_edge_list,
)
from skerry.io.text.parse import parse_text
from skerry.io.text.titles import size_claim
from skerry.model.grid import Grid, with_provenance
from skerry.model.polygons import Polygons
from skerry.model.reading import Reading
from skerry.options import Option

_ESRI_GRID = re.compile(r"\s*(ncols|nrows)[ \t]+\S+\s+(ncols|nrows|xll)", re.IGNORECASE)
_GRASS_GRID = re.compile(r"\s*((north|south|east|west|rows|cols)\s*:.*\s+){2}", re.IGNORECASE)
_MOVING_AI = re.compile(r"\s*type[ \t]+\w+\s+(height|width)[ \t]", re.IGNORECASE)
_GML = re.compile(r"\s*+(?:(?:#|Creator\s|Version\s).*\s++)*+graph\s*\[\s*[a-zA-Z]")
_MATRIX_MARKET = re.compile(r"\s*%%MatrixMarket\s+matrix\s", re.IGNORECASE)
_STEINLIB = re.compile(
    r"\s*+(?:#.*\s++)*+(33D32945\s|SECTION\s+(Graph|Comments?)\s)", re.IGNORECASE
)
_JSON_OBJECT = re.compile(r'\s*(?:(?://|/\*|# |```).*\s+)*+\{\s*("(?:[^"\\\n]|\\.)*"\s*:|\}\s*$)')
_JSON_RECORDS = re.compile(r'\s*\[\s*\{\s*"(?:[^"\\\n]|\\.)*"\s*:')
_XML_NAMES = {"svg": "an SVG drawing", "kml": "KML", "html": "a web page", "gpx": "a GPX track"}
_XML_NAMES |= {"tileset": "a Tiled tileset", "osm": "OpenStreetMap data"}


def read_encoded(data: bytes, reading: Reading, path: str | None = None) -> Contents:
    """Do as `read_text` does. If the encoding is a guess, the result and any error say so."""
    text, encoding = text_and_encoding(data, reading.encoding)
    if reading.encoding or not is_a_guess(encoding):
        return read_text(text, reading, path)
    try:
        source = read_text(text, reading, path)
    except InputError as error:
        raise type(error)(f"{error.marked}{encoding_doubt(encoding)}") from error.__cause__
    if isinstance(source, Grid):
        return with_provenance(source, guessed_encoding=encoding)
    if not isinstance(source, Polygons):
        source.graph[GUESSED_ENCODING] = encoding
    return source


def read_text(text: str, reading: Reading, path: str | None = None) -> Contents:
    """Return a `Grid`, or a NetworkX graph or polygons if the reading takes them."""
    text = text.removeprefix("\ufeff")
    if reading.header is None and reading.sep is None:
        if root := xml_root(text):
            return _read_xml(text, root, reading)
        if _JSON_OBJECT.match(text) or _JSON_RECORDS.match(text):
            return _read_json(text, reading, path)
        if (source := _read_with_header(text, reading, path)) is not None:
            return source
        if (source := _read_graph(text, reading, path)) is not None:
            return source
    reading.refuse_all_but("text", "header", "sep", "graph")
    may_be_a_graph = reading.takes_graph and reading.graph is None
    if reading.graph or (may_be_a_graph and is_named_as_edges(path)):
        _check_graph_is_wanted(reading._replace(header=None, sep=None), "a table")
        return parse_bare_table(text, path, reading.header, reading.sep)
    grid = parse_text(text, reading)
    if may_be_a_graph and _is_bare_table(text, grid) and looks_like_a_graph(grid.values):
        raise InputError(
            "it could be a grid, or a graph's edges or its matrix; "
            f"{Option('graph', True)} reads it "
            f"as a graph, and {Option('graph', False)} as a grid"
        )
    return grid


def _is_bare_table(text: str, grid: Grid) -> bool:
    """Return whether a grid was read from separated cells, with no line that gives its size."""
    runs = grid.provenance.runs
    if not runs or not runs[0].sep or "[" in text[:HEAD]:
        return False
    above = text[:HEAD].splitlines()[: runs[0].line - 1]
    return not any(size_claim(line) == grid.shape for line in above)


def _read_with_header(text: str, reading: Reading, path: str | None) -> Contents:
    if _ESRI_GRID.match(text) or _GRASS_GRID.match(text):
        from skerry.io.raster.ascii_grid import parse_esri_grid, parse_grass_grid

        reading.refuse_all_but("an ASCII grid")
        parse = parse_esri_grid if _ESRI_GRID.match(text) else parse_grass_grid
        return parse(text, path, reading.locates)
    if _MOVING_AI.match(text):
        from skerry.io.text.moving_ai import parse_moving_ai

        reading.refuse_all_but("a Moving AI map")
        return parse_moving_ai(text)
    return None


def _read_graph(text: str, reading: Reading, path: str | None) -> Contents:
    """Return the graph of a text that says it is one, or else `None`."""
    suffix = suffix_of(path or "")
    if _GML.match(text):
        from skerry.io.vector.graph import parse_gml

        _check_graph_is_wanted(reading, "GML")
        return parse_gml(text)
    if _MATRIX_MARKET.match(text):
        from skerry.io.text.neighbour_lists import parse_matrix_market

        _check_graph_is_wanted(reading, "Matrix Market")
        return parse_matrix_market(text)
    if _STEINLIB.match(text):
        from skerry.io.text.steinlib import parse_steinlib

        _check_graph_is_wanted(reading, "SteinLib's format")
        return parse_steinlib(text)
    if suffix in (".gal", ".gwt", ".kwt"):
        from skerry.io.text.neighbour_lists import parse_gal, parse_gwt

        _check_graph_is_wanted(reading, suffix[1:].upper())
        return parse_gal(text) if suffix == ".gal" else parse_gwt(text)
    if reading.graph is not False and has_edge_header(text):
        _check_graph_is_wanted(
            reading, "a list of edges", f"; {Option('header', 1)} reads its rows as a grid"
        )
        return parse_edge_list(text)
    return None


def _check_graph_is_wanted(reading: Reading, kind: str, remedy: str = "") -> None:
    if not reading.takes_graph:
        raise NotAGridError(
            f"it is a graph ({kind}), but this needs a grid; Groups and its commands "
            f"(count, list, sample, best) take a graph{remedy}"
        )
    reading.refuse_all_but("a graph", "graph")


def read_shapes(source: str | bytes, kind: str, reading: Reading) -> Polygons:
    if not reading.takes_polygons:
        raise InputError(f"it is {kind}, which holds shapes, but this needs a grid")
    from skerry.io.vector.polygons import read_polygons

    reading.refuse_all_but("polygons", "layer")
    encoding = reading.encoding if "shapefile" in kind else None
    return read_polygons(source, reading.layer, encoding, reading.other_shapes)


def _read_tiled(document: str | dict[str, Any], reading: Reading) -> Grid:
    from skerry.io.text.tiled import read_tiled

    reading.refuse_all_but("a Tiled map", "layer")
    return read_tiled(document, reading.layer)


def _read_xml(text: str, root: str, reading: Reading) -> Contents:
    if root == "map":
        return _read_tiled(text, reading)
    if root == "graphml":
        from skerry.io.vector.graph import parse_graphml

        _check_graph_is_wanted(reading, "GraphML")
        return parse_graphml(text)
    kind = _XML_NAMES.get(root.lower(), f"XML with the root <{root:.40}>")
    raise InputError(f"it is {kind}, not a map; of XML, Skerry reads Tiled maps, GraphML and VRT")


def _read_json(text: str, reading: Reading, path: str | None) -> Contents:
    import json

    from skerry.io.text.ldtk import is_ldtk, read_ldtk

    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it begins as JSON, but is damaged or cut short: {error}") from error
    if not isinstance(document, dict):
        raise InputError("it is a JSON list of records, not a map; a map in JSON is a list of rows")
    if "layers" in document and not {"width", "tilewidth"}.isdisjoint(document):
        return _read_tiled(document, reading)
    if is_ldtk(document):
        reading.refuse_all_but("an LDtk file", "layer", "level")
        return read_ldtk(document, reading, path)
    if "nodes" in document:
        from skerry.io.vector.graph import graph_from_json

        _check_graph_is_wanted(reading, "NetworkX JSON")
        return graph_from_json(document)
    if not {"features", "geometry", "coordinates"}.isdisjoint(document):
        _check_geojson(document)
        _make_ids_a_field(document)
        return read_shapes(json.dumps(document).encode(), "GeoJSON", reading)
    raise InputError(
        f"it is a JSON object with the keys {listed_names(list(document)) or 'none'}, not a map; "
        "of JSON, Skerry reads a list of rows, Tiled, LDtk, and a graph with 'nodes' and 'edges'"
    )


def _check_geojson(document: dict[str, Any]) -> None:
    crs = document.get("crs")
    features = document.get("features", [])
    if crs and (not isinstance(crs, dict) or str(crs.get("type")).lower() not in ("name", "epsg")):
        raise InputError("its CRS is a link, and Skerry fetches nothing; name the CRS")
    # GDAL would leave out such a feature without a word.
    for number, feature in enumerate(features if isinstance(features, list) else [None], 1):
        if not isinstance(feature, dict) or feature.get("type") != "Feature":
            raise InputError(f'feature {number} is not an object with "type": "Feature"')


def _make_ids_a_field(document: dict[str, Any]) -> None:
    """Move each GeoJSON feature's id into its properties.

    GDAL would take a feature's whole-number id for its own, and might sort or merge by it.
    """
    for feature in document.get("features", []):
        properties = feature.get("properties") or {}
        if "id" in feature and isinstance(properties, dict):
            feature["properties"] = properties | {"id": properties.get("id", feature.pop("id"))}
