"""An IntGrid layer of a level from the LDtk editor: in a project, or in a level's own file."""

import json
import operator
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from skerry.errors import InputError
from skerry.io.layers import layer_index, only_candidate
from skerry.model.grid import Grid, Provenance
from skerry.model.reading import Reading
from skerry.model.tilesets import Tileset

Json = dict[str, Any]


def is_ldtk(document: Json) -> bool:
    return "layerInstances" in document or {"defs", "levels"} <= set(document)


@contextmanager
def naming_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, OverflowError, AttributeError) as error:
        raise InputError(f"the LDtk file is damaged: {type(error).__name__}: {error}") from error


def read_ldtk(document: Json, reading: Reading, path: str | None) -> Grid:
    with naming_damage():
        level = choose_level(document, reading.level)
        if is_separate(level):
            level = json.loads(level_text(level, path))
        layer = choose_layer(level, reading.layer)
        if "intGridCsv" not in layer:
            raise InputError("it is from an LDtk before 0.8; save it again with a later one")
        values = np.array(list(map(operator.index, layer["intGridCsv"])), np.int64)
        shape = layer["__cHei"], layer["__cWid"]
        if values.size != shape[0] * shape[1]:
            raise InputError(
                f"the layer {layer['__identifier']!r:.40} should have {shape[0]} x {shape[1]} "
                f"cells, but has {values.size}"
            )
        return Grid(values.reshape(shape), provenance=Provenance(tilesets=_values(document, layer)))


def levels_of(document: Json) -> list[Json]:
    if "layerInstances" in document:
        return [document]
    worlds = [document, *(document.get("worlds") or ())]
    return [level for world in worlds for level in world["levels"]]


def choose_level(document: Json, wanted: str | int | None) -> Json:
    levels = levels_of(document)
    if not levels:
        raise InputError("the LDtk file has no level")
    if wanted is not None:
        return levels[layer_index([x["identifier"] for x in levels], wanted, "level", "level")]
    filled = [x for x in levels if is_separate(x) or any(map(_has_cells, _int_grids(x)))]
    only_candidate([level["identifier"] for level in filled], "level", "level")
    return (filled or levels)[0]


def choose_layer(level: Json, wanted: str | int | None) -> Json:
    layers = _int_grids(level)
    if not layers:
        raise InputError("the LDtk file has no IntGrid layer")
    if wanted is not None:
        return layers[layer_index([x["__identifier"] for x in layers], wanted, "IntGrid layer")]
    filled = list(filter(_has_cells, layers))
    only_candidate([layer["__identifier"] for layer in filled], "IntGrid layer")
    return (filled or layers)[0]


def _int_grids(level: Json) -> list[Json]:
    return [layer for layer in level["layerInstances"] if layer["__type"] == "IntGrid"]


def _has_cells(layer: Json) -> bool:
    return any(layer.get("intGridCsv", ()))


def is_separate(level: Json) -> bool:
    return level["layerInstances"] is None


def level_text(level: Json, project: str | None) -> str:
    """Return the file of a level that a project keeps apart."""
    name = level["externalRelPath"]
    if not project:
        raise InputError(f"its level is in {name!r:.60}; give the project's path, or that file")
    try:
        path = os.path.join(os.path.dirname(project), name)
        with open(path, encoding="utf-8-sig", newline="") as file:
            return file.read()
    except OSError as error:
        raise InputError(f"cannot read its level {name!r:.60}: {error.strerror}") from error


def _values(document: Json, layer: Json) -> tuple[Tileset, ...]:
    """Return the values that a project defines for a layer. A level's own file does not say."""
    for definition in document.get("defs", {}).get("layers", ()):
        if definition["uid"] == layer.get("layerDefUid"):
            return (Tileset(1, frozenset(x["value"] for x in definition["intGridValues"]), {}),)
    return ()
