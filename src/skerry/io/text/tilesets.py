"""A Tiled map's tilesets: which ids are tiles, and their properties."""

import json
import os
from collections.abc import Collection
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

from skerry.errors import InputError
from skerry.io.layers import listed_names
from skerry.model.grid import Grid
from skerry.model.tilesets import Tileset
from skerry.model.values import canonical

_DAMAGE = (
    ElementTree.ParseError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    ArithmeticError,
)


def tilesets_in(root: ElementTree.Element | dict[str, Any]) -> tuple[Tileset, ...]:
    """Return a map's tilesets. Those in files of their own are not read."""
    if isinstance(root, dict):
        listed = root.get("tilesets", [])
    else:
        listed = list(map(_as_json, root.findall("tileset")))
    return tuple(_tileset(each, int(each.get("firstgid", 1))) for each in listed)


def _as_json(element: ElementTree.Element) -> dict[str, Any]:
    """Return a tileset in XML under the keys that it has in JSON."""
    found: dict[str, Any] = dict(element.attrib)
    if (image := element.find("image")) is not None:
        found |= {f"image{key}": value for key, value in image.attrib.items()}
        found["image"] = image.get("source")
    found["tiles"] = [
        tile.attrib
        | {"properties": [{"value": x.text} | x.attrib for x in tile.findall("*/property")]}
        for tile in element.findall("tile")
    ]
    return found


def _tileset(found: dict[str, Any], first: int) -> Tileset:
    if source := found.get("source"):
        return Tileset(first, None, {}, str(source))
    tiles = found.get("tiles", [])
    if isinstance(tiles, dict):  # As Tiled wrote them before 1.2.
        tiles = [{"id": number} for number in tiles]
    properties = {first + int(tile["id"]): _properties(tile) for tile in tiles}
    for number, old in found.get("tileproperties", {}).items():
        properties[first + int(number)] = {name: str(value) for name, value in old.items()}
    return Tileset(first, _ids(found, first, properties), properties)


def _properties(tile: dict[str, Any]) -> dict[str, str]:
    found = {each["name"]: str(each.get("value") or "") for each in tile.get("properties", [])}
    kind = tile.get("class") or tile.get("type")
    return {"class": kind} | found if kind else found


def _ids(found: dict[str, Any], first: int, listed: Collection[int]) -> Collection[int] | None:
    if "image" not in found and listed:  # A collection of images, whose ids may have gaps.
        return frozenset(listed)
    if "tilecount" in found:
        return range(first, first + int(found["tilecount"]))
    if not {"imagewidth", "imageheight", "tilewidth", "tileheight"} <= set(found):
        return None
    spacing = int(found.get("spacing", 0))
    spare = spacing - int(found.get("margin", 0))
    count = 1
    for side in ("width", "height"):
        count *= (int(found[f"image{side}"]) + spare) // (int(found[f"tile{side}"]) + spacing)
    return range(first, first + count)


def _load_tileset(tileset: Tileset, grid: Grid) -> Tileset:
    if not tileset.source:
        return tileset
    origin = grid.provenance.origin
    if origin is None or not origin.path:
        raise InputError(f"its tileset is in {tileset.source!r:.60}; give the map by its path")
    try:
        with open(os.path.join(os.path.dirname(origin.path), tileset.source), "rb") as file:
            data = file.read()
        found = json.loads(data) if b"<tileset" not in data else _as_json(ElementTree.XML(data))
        return _tileset(found, tileset.first)
    except (OSError, *_DAMAGE) as error:
        cause = getattr(error, "strerror", None) or "it is damaged"
        raise InputError(f"cannot read its tileset {tileset.source!r:.60}: {cause}") from error


def check_is_tile(grid: Grid, value: int) -> None:
    """Refuse a value that a game map has no tile for, as far as its tilesets can be read."""
    known = []
    for tileset in grid.provenance.tilesets:
        with suppress(InputError):
            tileset = _load_tileset(tileset, grid)
        known.append(tileset)
    owner = max((x for x in known if x.first <= value), key=lambda x: x.first, default=None)
    if not value or not known or (owner and (owner.tiles is None or value in owner.tiles)):
        return
    held = ", ".join(_describe(tileset) for tileset in known)
    raise InputError(f"the map has no tile {value}; it has {held}, and 0 for none")


def _describe(tileset: Tileset) -> str:
    if tileset.tiles is None:
        return f"some from {tileset.first}"
    if isinstance(tileset.tiles, range):
        return f"{tileset.first} to {tileset.tiles.stop - 1}"
    return listed_names(sorted(tileset.tiles))


def tiles_with(grid: Grid, wanted: str) -> list[int]:
    """Return the tiles with the property `NAME=VALUE`, or with a `NAME` that is not false."""
    if not grid.provenance.tilesets:
        raise InputError("land_property is for a Tiled map with a tileset")
    name, has_value, value = wanted.partition("=")
    by_tile: dict[int, dict[str, str]] = {}
    for tileset in grid.provenance.tilesets:
        by_tile |= _load_tileset(tileset, grid).properties
    held = {tile: canonical(own[name] or 0) for tile, own in by_tile.items() if name in own}
    if not held:
        names = sorted({each for own in by_tile.values() for each in own})
        raise InputError(
            f"no tile has the property {name!r:.40}; they have {listed_names(names) or 'none'}"
        )
    tiles = [x for x, own in held.items() if (own == canonical(value or 0) if has_value else own)]
    if not tiles:
        values = listed_names(sorted(set(held.values()), key=str))
        raise InputError(f"no tile has {wanted!r:.60}; that property's values are {values}")
    return tiles
