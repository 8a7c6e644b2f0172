"""Changing tiles in one layer of a Tiled map."""

import base64
import gzip
import json
import re
import zlib
from collections.abc import Iterator
from itertools import count

import numpy as np

from skerry.errors import InputError, require
from skerry.io.text.tiled import TILE_ID, Layer, choose_layer, default_layer, tile_ids
from skerry.runtime.arrays import Array

_XML_DATA = re.compile(
    r"<!--.*?-->|<(?:data|chunk)\b[^>]*>((?:[^<]|<tile\b[^>]*>|</tile>)*+)</(?:data|chunk)>",
    re.DOTALL,
)
_JSON_DATA = re.compile(r'"data"\s*:\s*(\[[\s\d,]*\]|"[^"]*")')
_TILE = re.compile(r"<tile\b[^>]*?(/?>)")


def edit_map(
    text: str,
    is_xml: bool,
    wanted: str | int | None,
    shape: tuple[int, int],
    cells: Array,
    tile: int,
) -> str:
    if not 0 <= tile <= TILE_ID:
        raise InputError(f"a Tiled map's fill is a tile's id, from 0 to {TILE_ID}, not {tile}")
    found = [
        each for each in (_XML_DATA if is_xml else _JSON_DATA).finditer(text) if _has_tiles(each)
    ]
    if wanted is None:
        whole = text.removeprefix("\ufeff")
        wanted = default_layer(whole if is_xml else json.loads(whole))
    # With a number in place of each block of data, the reader tells which are the layer's.
    marks = (_mark(number, each[1], is_xml) for number, each in enumerate(found))
    marked = _replace_blocks(text, found, marks).removeprefix("\ufeff")
    layer = choose_layer(marked if is_xml else json.loads(marked), wanted)
    top = min(each.top for each in layer.chunks)
    left = min(each.left for each in layer.chunks)
    blocks = [each[1] for each in found]
    is_left = np.ones(len(cells), bool)
    for chunk in layer.chunks:
        rows, cols = np.divmod(cells, shape[1])
        rows, cols = rows + top - chunk.top, cols + left - chunk.left
        inside = (rows >= 0) & (rows < chunk.rows) & (cols >= 0) & (cols < chunk.cols)
        inside &= chunk.data is not None
        if inside.any():
            number = int(np.ravel(chunk.data)[0])
            places = (rows * chunk.cols + cols)[inside]
            blocks[number] = _edit_block(
                blocks[number], layer, chunk.rows * chunk.cols, places, tile
            )
        is_left &= ~inside
    if is_left.any():
        raise InputError(
            "a tunnel crosses a part of the infinite map that has no tiles; make 0 a barrier"
        )
    return _replace_blocks(text, found, iter(blocks))


def _has_tiles(data: re.Match[str]) -> bool:
    return bool(data[1] and data[1].strip())


def _mark(number: int, block: str, is_xml: bool) -> str:
    if not is_xml:
        return f"[{number}]"
    return f'<tile gid="{number}"/>' if "<" in block else str(number)


def _replace_blocks(text: str, found: list[re.Match[str]], blocks: Iterator[str]) -> str:
    parts = []
    done = 0
    for match, block in zip(found, blocks, strict=True):
        parts += [text[done : match.start(1)], block]
        done = match.end(1)
    return "".join(parts) + text[done:]


def _edit_block(block: str, layer: Layer, size: int, places: Array, tile: int) -> str:
    chosen = set(places.tolist())
    numbers = count()
    if "<" in block:
        return _TILE.sub(
            lambda x: f'<tile gid="{tile}"{x[1]}' if next(numbers) in chosen else x[0], block
        )
    if layer.encoding != "base64" or block.startswith("["):
        return re.sub(r"\d+", lambda x: str(tile) if next(numbers) in chosen else x[0], block)
    old = block.strip().strip('"')
    ids = tile_ids(layer, old.replace("\\/", "/"), size).copy()
    ids[places] = tile
    octets = ids.tobytes()
    if layer.compression == "zlib":
        octets = zlib.compress(octets)
    elif layer.compression == "gzip":
        octets = gzip.compress(octets, mtime=0)
    elif layer.compression == "zstd":
        octets = require("zstandard", "games", "writing Zstandard").compress(octets)
    return block.replace(old, base64.b64encode(octets).decode())
