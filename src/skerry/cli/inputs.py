"""Reading what the command line names: files, standard input, cells and nodes."""

import os
import sys
from collections.abc import Iterable
from typing import Any

from skerry.api.sources import reading_for
from skerry.errors import InputError, naming
from skerry.io.detect import read_bytes, read_source
from skerry.io.reading import Reading
from skerry.io.text.parse import MAX_TEXT_BYTES

_TAB_NAMES = ("\\t", "tab")


def reading_of(options: dict[str, Any]) -> Reading:
    """Take the reading options out of a command's options."""
    band, layer, sep = options.pop("band", None), options.pop("layer", None), options.pop("sep")
    return reading_for(band, layer, options.pop("header"), "\t" if sep in _TAB_NAMES else sep)


def name_of(source: str) -> str:
    return "standard input" if source == "-" else source


def read_all(source: str) -> bytes:
    try:
        if source == "-":
            return sys.stdin.buffer.read()
        with open(source, "rb") as file:
            return file.read(min(MAX_TEXT_BYTES + 1, os.path.getsize(source)) or -1)
    except OSError as error:
        raise InputError(f"{name_of(source)}: cannot read it: {error.strerror}") from error


def read_map(source: str, reading: Reading) -> Any:
    """Return a `Grid`, or what else the reading takes."""
    if source == "-":
        return read_bytes(read_all(source), reading, name_of(source))
    return read_source(source, reading)


def read_pairs(source: str, key_name: str, value_name: str) -> dict[Any, Any]:
    from skerry.io.text.pairs import parse_pairs

    with naming(name_of(source)):
        return parse_pairs(read_all(source), key_name, value_name)


def read_node_values(source: str, nodes: Iterable[Any], value_name: str) -> dict[Any, Any]:
    from skerry.io.text.pairs import parse_node_values

    with naming(name_of(source)):
        return parse_node_values(read_all(source), nodes, value_name)


def node_named(text: str, nodes: Iterable[Any], option: str) -> Any:
    """Return the node that prints as a text. Any other text may be a node's name, and is kept."""
    found = [
        node
        for node in nodes
        if text == str(node) or (isinstance(node, tuple) and text == ",".join(map(str, node)))
    ]
    if len(found) > 1:
        raise InputError(f"{option} {text!r} does not name exactly one node of the graph")
    return found[0] if found else text


def cell_named(text: str, option: str) -> tuple[int, int]:
    try:
        row, col = map(int, text.strip("() ").split(","))
    except ValueError as error:
        raise InputError(
            f"{option} takes a cell as ROW,COL, or a mask file, not {text!r}"
        ) from error
    return row, col
