"""A tile layer of a map from the Tiled editor, as XML (`.tmx`) or JSON (`.tmj`).

A cell's value is its tile's global id, and 0 where there is no tile.
"""

import base64
import operator
import re
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from skerry.errors import InputError, require, warn
from skerry.io.layers import layer_index, only_candidate
from skerry.io.text.tilesets import tilesets_in
from skerry.model.grid import Grid, Provenance, check_claim
from skerry.model.stagger import Stagger
from skerry.runtime.arrays import Array

TILE_ID = 0x0FFFFFFF  # The four highest bits say how a tile is flipped or turned.
_MOST_TILES = 2**28

Root = ElementTree.Element | dict[str, Any]


class Chunk(NamedTuple):
    """A rectangle of tiles. `data` is a list of ids, text in the layer's encoding, or `None`."""

    top: int
    left: int
    rows: int
    cols: int
    data: Any


class Layer(NamedTuple):
    name: str
    encoding: str
    compression: str
    chunks: list[Chunk]  # Only an infinite map has several, or none.


def read_tiled(document: str | dict[str, Any], layer: str | int | None) -> Grid:
    """Read XML text, or parsed JSON."""
    try:
        root = _parse_document(document)
        chosen = _choose(_layers(root), layer)
        provenance = Provenance(stagger=_stagger(root, chosen), tilesets=tilesets_in(root))
        return Grid(_assemble(chosen), provenance=provenance)
    except InputError:
        raise
    except (
        ElementTree.ParseError,
        zlib.error,
        LookupError,
        TypeError,
        ValueError,
        OverflowError,
        AttributeError,
    ) as error:
        raise InputError(f"the Tiled map is damaged: {type(error).__name__}: {error}") from error


def choose_layer(document: str | dict[str, Any], wanted: str | int | None) -> Layer:
    return _choose(_layers(_parse_document(document)), wanted)


def default_layer(document: str | dict[str, Any]) -> int:
    """Return the number, from 1, of the layer that is read if none is named."""
    layers = _layers(_parse_document(document))
    return layers.index(_choose(layers, None)) + 1


def _parse_document(document: str | dict[str, Any]) -> Root:
    if isinstance(document, str):
        return ElementTree.fromstring(re.sub(r"^\s*<\?xml[^>]*>", "", document))
    return document


def _layers(root: Root) -> list[Layer]:
    if isinstance(root, dict):
        return list(_json_layers(root))
    is_infinite = root.get("infinite") == "1"
    return [_xml_layer(each, is_infinite) for each in root.iter("layer")]


def _stagger(root: Root, layer: Layer) -> Stagger | None:
    orientation = root.get("orientation")
    if orientation not in ("hexagonal", "staggered"):
        return None
    by_columns = ("y", "x").index(root.get("staggeraxis", "y")) == 1
    parity = ("even", "odd").index(root.get("staggerindex", "odd"))
    first_line = min(chunk.left if by_columns else chunk.top for chunk in layer.chunks)
    return Stagger(orientation == "hexagonal", by_columns, (parity - first_line) % 2)


def _chunk(place: Any, data: Any, has_position: bool) -> Chunk:
    top, left = (int(place["y"]), int(place["x"])) if has_position else (0, 0)
    return Chunk(top, left, int(place["height"]), int(place["width"]), data)


def _xml_layer(element: ElementTree.Element, is_infinite: bool) -> Layer:
    (data,) = element.findall("data")
    encoding = data.get("encoding", "")

    def tiles(parent: ElementTree.Element) -> object:
        return parent.text or "" if encoding else [int(tile.get("gid", 0)) for tile in parent]

    chunks = [_chunk(each.attrib, tiles(each), True) for each in data.findall("chunk")]
    is_empty = is_infinite and not (len(data) or (data.text or "").strip())
    if not chunks and not is_empty:
        chunks = [_chunk(element.attrib, tiles(data), False)]
    return Layer(element.get("name", ""), encoding, data.get("compression", ""), chunks)


def _json_layers(group: dict[str, Any]) -> Iterator[Layer]:
    for layer in group["layers"]:
        if "layers" in layer:
            yield from _json_layers(layer)
        elif "data" in layer or "chunks" in layer or layer.get("type") == "tilelayer":
            chunks = [_chunk(each, each["data"], True) for each in layer.get("chunks", ())]
            if not chunks and "data" in layer:
                chunks = [_chunk(layer, layer["data"], False)]
            encoding = layer.get("encoding", "csv")
            compression = layer.get("compression", "")
            yield Layer(str(layer.get("name", "")), encoding, compression, chunks)


def _choose(layers: list[Layer], wanted: str | int | None) -> Layer:
    names = [layer.name for layer in layers]
    drawn = [layer for layer in layers if layer.chunks]
    if not drawn:
        raise InputError("the Tiled map has no tile layer, or only empty ones")
    if wanted is None:
        filled = [layer for layer in drawn if len(drawn) == 1 or _has_tiles(layer)]
        only_candidate([layer.name for layer in filled], "layer")
        return (filled or drawn)[0]
    chosen = layers[layer_index(names, wanted, "tile layer")]
    if chosen.chunks:
        return chosen
    warn(f"the layer {chosen.name!r:.40} has no tiles")
    return chosen._replace(chunks=[x._replace(data=None) for each in drawn for x in each.chunks])


def _has_tiles(layer: Layer) -> bool:
    for chunk in layer.chunks:
        check_claim((chunk.rows, chunk.cols), _MOST_TILES, cell_bytes=8)
        if tile_ids(layer, chunk.data, chunk.rows * chunk.cols).any():
            return True
    return False


def _assemble(layer: Layer) -> Array:
    top = min(each.top for each in layer.chunks)
    left = min(each.left for each in layer.chunks)
    bottom = max(each.top + each.rows for each in layer.chunks)
    right = max(each.left + each.cols for each in layer.chunks)
    check_claim((bottom - top, right - left), _MOST_TILES, cell_bytes=8)
    if top or left:
        warn(f"the map is infinite; row 0 and column 0 are its y = {top} and x = {left}")
    values = np.zeros((bottom - top, right - left), np.int64)
    for chunk in layer.chunks:
        if chunk.data is None:
            continue
        ids = tile_ids(layer, chunk.data, chunk.rows * chunk.cols)
        if ids.shape != (chunk.rows * chunk.cols,):
            raise InputError(
                f"the layer {layer.name!r:.40} should have {chunk.rows} x {chunk.cols} tiles, "
                f"but has {ids.size}"
            )
        window = values[chunk.top - top :, chunk.left - left :][: chunk.rows, : chunk.cols]
        window[:] = ids.reshape(window.shape) & TILE_ID
    return values


def tile_ids(layer: Layer, data: Any, count: int) -> Array:
    if isinstance(data, list):
        return np.array(list(map(operator.index, data)), np.uint32)
    if layer.encoding == "csv":
        return np.array(list(map(int, data.strip().rstrip(",").split(","))), np.uint32)
    if layer.encoding != "base64" or layer.compression not in ("", "zlib", "gzip", "zstd"):
        raise InputError(
            f"its tiles are stored as {layer.compression or layer.encoding!r:.20}; in Tiled's map "
            "properties, set the layer format to CSV or to Base64 with zlib"
        )
    octets = base64.b64decode("".join(data.split()), validate=True)
    if layer.compression == "zstd":
        octets = _unzstd(octets, 4 * count + 4)
    elif layer.compression:
        # 32 more window bits let zlib tell its own header from gzip's.
        octets = zlib.decompressobj(zlib.MAX_WBITS + 32).decompress(octets, 4 * count + 4)
    return np.frombuffer(octets, "<u4")


def _unzstd(octets: bytes, most: int) -> bytes:
    zstandard = require("zstandard", "games", "reading a layer that Zstandard compressed")
    try:
        return bytes(zstandard.ZstdDecompressor().stream_reader(octets).read(most))
    except zstandard.ZstdError as error:
        raise ValueError(error) from error
