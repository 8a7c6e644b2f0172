"""Changing cells in an IntGrid layer of an LDtk project, whose levels may be files of their own."""

import json
import os
import re
from collections.abc import Sequence
from itertools import count

from skerry.errors import InputError
from skerry.io.editing.paths import mover, with_paths_moved
from skerry.io.targets import suffix_of
from skerry.io.text import ldtk
from skerry.model.filling import Change
from skerry.model.grid import Origin
from skerry.model.reading import Reading

_NUMBER = "skerry_number"
_CELLS = re.compile(r'("intGridCsv"\s*:\s*\[)([\s\d,]*)(\])')


def edit_files(
    text: str, origin: Origin, target: str, changes: Sequence[Change]
) -> tuple[dict[str, str], str, Reading]:
    """Return the texts to write by their paths. Also return the edited one, and how to read it."""
    reading = origin.reading
    project = json.loads(text)
    level = ldtk.choose_level(project, reading.level)
    is_level_wanted = suffix_of(target) == ".ldtkl"
    if not ldtk.is_separate(level):
        if is_level_wanted and level is not project:
            raise InputError("this project holds its own levels; write it as .ldtk")
        edited = _edit_level(text, reading, changes)
        if level is not project:  # A level's paths start at its project, wherever that is.
            edited = with_paths_moved(edited, False, mover(origin.path, target))
        return {target: edited}, edited, reading
    reading = reading._replace(level=None)
    edited = _edit_level(ldtk.level_text(level, origin.path), reading, changes)
    if is_level_wanted:
        return {target: edited}, edited, reading
    return (
        _project_files(text, origin.path, target, level["externalRelPath"], edited),
        edited,
        reading,
    )


def _project_files(
    text: str, source: str, target: str, changed: str, edited: str
) -> dict[str, str]:
    """Return a project with its levels, which LDtk keeps in a folder of the project's name."""
    if os.path.realpath(source) == os.path.realpath(target):
        return {os.path.join(os.path.dirname(source), changed): edited}
    folder = os.path.splitext(os.path.basename(target))[0]
    move = mover(source, target)
    places = {}
    files = {}
    for level in filter(ldtk.is_separate, ldtk.levels_of(json.loads(text))):
        name = level["externalRelPath"]
        places[name] = f"{folder}/{os.path.basename(name)}"
        own = edited if name == changed else ldtk.level_text(level, source)
        path = os.path.join(os.path.dirname(target), places[name])
        files[path] = with_paths_moved(own, False, move)
    files[target] = with_paths_moved(text, False, lambda path: places.get(path) or move(path))
    return files


def _edit_level(text: str, reading: Reading, changes: Sequence[Change]) -> str:
    # Each layer gets a number, so that the reader tells which cells are to be changed.
    numbers = count()
    marked = json.loads(_CELLS.sub(lambda x: f'"{_NUMBER}":{next(numbers)},{x[0]}', text))
    layer = ldtk.choose_layer(ldtk.choose_level(marked, reading.level), reading.layer)
    block = list(_CELLS.finditer(text))[layer[_NUMBER]]
    values = {cell: str(each.value) for each in changes for cell in each.cells.tolist()}
    cells = count()
    changed = re.sub(r"\d+", lambda old: values.get(next(cells), old[0]), block[2])
    return text[: block.start(2)] + changed + text[block.end(2) :]
