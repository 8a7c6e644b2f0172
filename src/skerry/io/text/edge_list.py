"""A graph as a table with a row for each edge, such as Marxan's boundary file."""

import re
from collections.abc import Sequence
from typing import Any

from skerry.errors import InputError, require
from skerry.io.text.cells import is_word
from skerry.io.text.lines import table_lines, warn_of_skipping
from skerry.model.values import LEADING_ZERO, canonical

_END_NAMES = (("id1", "id2"), ("source", "target"), ("from", "to"), ("node1", "node2"))
_HEAD = 2000


def _end_columns(names: Sequence[str]) -> tuple[int, int] | None:
    plain = [re.sub(r"[\s_]", "", name.lower()) for name in names]
    if len(set(filter(None, plain))) == len(list(filter(None, plain))):
        for first, second in _END_NAMES:
            if first in plain and second in plain:
                return plain.index(first), plain.index(second)
    return None


def is_edge_list(text: str) -> bool:
    """Return whether one of the first lines names the columns of an edge's two ends."""
    lines = re.split(r"[\r\n]+", text[:_HEAD].lstrip("\ufeff"))[:5]
    for line in lines:
        for pattern in (r"[,;\t|]", r"\s+"):
            names = [name.strip('" ') for name in re.split(pattern, line)]
            # Prose such as "roads from A to B" is a title.
            if _end_columns(names) and (pattern != r"\s+" or _end_columns(names[:2])):
                return True
    return False


def parse_edge_list(text: str) -> Any:
    """A row from a node to itself, or with a boundary of 0, only says that its nodes exist."""
    lines = table_lines(text)
    for start, header in enumerate(lines):  # noqa: B007  (The rows follow `start`.)
        if columns := _end_columns(header.cells):
            break
        warn_of_skipping(header.number, header.text, "a title")
    else:
        raise InputError("its header and its rows have different separators")
    names = [name.lower() for name in header.cells]
    edges = []
    for line in lines[start + 1 :]:
        cells = [*line.cells, *[""] * len(names)]
        if any(cells[len(names) :]) or not all(cells[col] for col in columns):
            raise InputError(f"line {line.number} must name two nodes, not {line.text!r:.60}")
        boundary = cells[names.index("boundary")] if "boundary" in names else "1"
        if is_word(boundary):
            raise InputError(f"line {line.number} has the boundary {boundary!r:.40}, not a number")
        touch = canonical(boundary.replace(",", ".")) != 0
        edges.append((cells[columns[0]], cells[columns[1]], touch))
    nodes: dict[str, Any] = {end: end for edge in edges for end in edge[:2]}
    graph = require("networkx", "graph", "reading a graph").Graph()
    # Programs write 7 as 7.0, and 100000 as 1e+05. But a leading zero is part of a name.
    if all(isinstance(canonical(name), int) and not LEADING_ZERO.match(name) for name in nodes):
        nodes = {name: canonical(name) for name in sorted(nodes, key=canonical)}
    graph.add_nodes_from(nodes.values())
    graph.add_edges_from(
        (nodes[a], nodes[b]) for a, b, touch in edges if touch and nodes[a] != nodes[b]
    )
    return graph
