"""Reading what the command line names: files, standard input, cells and nodes."""

import os
import sys
from collections.abc import Iterable
from typing import Any

from skerry.api.sources import reading_for
from skerry.errors import InputError, naming
from skerry.io.detect import Reading, read_bytes, read_file
from skerry.io.text.parse import MAX_TEXT_BYTES
from skerry.model.grid import Grid

_TAB_NAMES = ("\\t", "tab")
_GRAPH_HEAD = 4096


def reading_of(options: dict[str, Any]) -> Reading:
    """Take the reading options out of a command's options."""
    sep = options.pop("sep")
    return reading_for(
        options.pop("band", 1), options.pop("header"), "\t" if sep in _TAB_NAMES else sep
    )


def name_of(source: str) -> str:
    return "standard input" if source == "-" else source


def read_all(source: str, most: int = MAX_TEXT_BYTES + 1) -> bytes:
    if source == "-":
        return sys.stdin.buffer.read()
    try:
        with open(source, "rb") as file:
            return file.read(min(most, os.path.getsize(source)) or -1)
    except OSError as error:
        raise InputError(f"{source}: cannot read it: {error.strerror}") from error


def read_map(source: str, reading: Reading) -> Grid:
    if source == "-":
        return read_bytes(read_all(source), reading, name_of(source))
    return read_file(source, reading)


def read_map_or_graph(source: str, reading: Reading) -> Any:
    from skerry.io.vector.graph import is_graph, parse_graph

    is_file = source != "-" and os.path.isfile(source)
    if os.path.isdir(source) or (is_file and not is_graph(read_all(source, _GRAPH_HEAD))):
        return read_file(source, reading)
    data = read_all(source)
    if not is_graph(data[:_GRAPH_HEAD]):
        return read_bytes(data, reading, name_of(source))
    with naming(name_of(source)):
        if reading != Reading():
            raise InputError("--band, --header and --sep have no meaning for a graph")
        return parse_graph(data)


def read_pairs(source: str, key_name: str, value_name: str) -> dict[Any, Any]:
    from skerry.io.text.pairs import parse_pairs

    with naming(name_of(source)):
        return parse_pairs(read_all(source), key_name, value_name)


def cells_named(texts: Iterable[str], source: Any, option: str) -> list[Any]:
    """Return the cells written as ROW,COL, or the nodes that print as these texts."""
    if isinstance(source, Grid):
        return [_cell(text, option) for text in texts]
    nodes: dict[str, list[Any]] = {}
    for node in source:
        spelled = ",".join(map(str, node)) if isinstance(node, tuple) else str(node)
        for name in {spelled, str(node)}:
            nodes.setdefault(name, []).append(node)
    for text in texts:
        if len(nodes.get(text, ())) != 1:
            raise InputError(f"{option} {text!r} does not name exactly one node of the graph")
    return [nodes[text][0] for text in texts]


def _cell(text: str, option: str) -> tuple[int, int]:
    try:
        row, col = map(int, text.strip("() ").split(","))
    except ValueError as error:
        raise InputError(f"{option} takes a cell as ROW,COL, not {text!r}") from error
    return row, col
