"""A graph as a table: with a row for each edge, or as an adjacency matrix."""

import ast
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skerry.errors import InputError, require, warn
from skerry.io.text.cells import is_number, is_word
from skerry.io.text.commas import without_commas
from skerry.io.text.lines import Line, filled_length, table_lines
from skerry.io.text.matrix import Matrix, square_matrix
from skerry.io.text.table import cell_at
from skerry.model.values import LEADING_ZERO, canonical
from skerry.options import Option

if TYPE_CHECKING:
    import networkx as nx

LISTS_ONLY_EDGES = "skerry_lists_only_edges"
"""The key in a graph's own attributes that says that its file could not list a lone node."""
OPPOSED_EDGES = "skerry_opposed_edges"
"""Likewise, for the edges that are listed the other way round too, with other attributes.

Each is its ends, its attributes in the graph, and the others.
"""
GUESSED_ENCODING = "skerry_guessed_encoding"
"""Likewise, for the encoding of its file, if that was a guess."""

_END_NAMES = (("id1", "id2"), ("source", "target"), ("from", "to"), ("node1", "node2"))
_SUFFIXES = (".edgelist", ".edges", ".ncol")
_MARXAN_NAME = re.compile(r"bound.*\.dat", re.IGNORECASE)
_COMMENT = re.compile(r"^[ \t]*[#%].*", re.MULTILINE)
_NETWORKX_DATA = re.compile(r"[ \t,;]+(\{.*\})[ \t]*$")
_HEAD = 2000
_MOST_NODES = 10_000_000
_SPARE_NODES = 100_000

Row = tuple[Any, Any, dict[str, Any]]


class Edge(NamedTuple):
    """An edge's ends as they are written. With `is_real` false, it only says that they exist."""

    first: str
    second: str
    attributes: dict[str, Any]
    is_real: bool = True


def end_columns(names: Sequence[str]) -> tuple[int, int] | None:
    """Return the columns that a header gives to an edge's two ends, if it names them."""
    plain = [re.sub(r"[\s_]", "", name.lower()) for name in names]
    filled = list(filter(None, plain))
    if len(set(filled)) == len(filled):
        for first, second in _END_NAMES:
            if first in plain and second in plain:
                return plain.index(first), plain.index(second)
    return None


def has_edge_header(text: str) -> bool:
    """Return whether one of the first lines names the columns of an edge's two ends."""
    lines = re.split(r"[\r\n]+", text[:_HEAD].lstrip("\ufeff"))[:5]
    for line in lines:
        if end_columns([name.strip('" ') for name in re.split(r"[,;\t|]", line)]):
            return True
        # Prose such as "roads from A to B" is a title.
        if end_columns([name.strip('"') for name in line.split()][:2]):
            return True
    return False


def is_named_as_edges(path: str | None) -> bool:
    return path is not None and (path.lower().endswith(_SUFFIXES) or _is_marxans(path))


def _is_marxans(path: str | None) -> bool:
    return bool(_MARXAN_NAME.fullmatch(os.path.basename(path or "")))


def parse_edge_list(text: str) -> "nx.Graph":
    """Read a table whose header names the ends. Its other columns are the edges' attributes."""
    lines = table_lines(text)
    for start, header in enumerate(lines):
        if columns := end_columns(header.cells):
            return _graph_of_table(_edges(lines[start + 1 :], list(header.cells), columns))
    raise InputError("its header and its rows have different separators")


def parse_bare_table(
    text: str, path: str | None, skipped: int | None, sep: str | None
) -> "nx.Graph":
    """Read a table that is a graph, but does not say so. `skipped` lines are left out."""
    rows = _COMMENT.sub("", text).splitlines()
    rows[: skipped or 0] = [""] * (skipped or 0)
    data = [_networkx_data(row) for row in rows]
    lines = table_lines("\n".join(_NETWORKX_DATA.sub("", row) for row in rows), sep)
    if not lines:
        raise InputError("it is empty: there are no rows to read")
    if not _is_marxans(path) and (matrix := square_matrix(lines)) is not None:
        return graph_of_matrix(matrix)
    names = ["", "", "boundary" if _is_marxans(path) else "weight"]
    while skipped is None and _is_header(lines):
        if not _is_marxans(path) and filled_length(lines[0].cells) >= len(names):
            names = list(lines[0].cells)
        del lines[0]
    edges = _edges(lines, names, (0, 1))
    for edge, line in zip(edges, lines, strict=True):
        edge.attributes.update(data[line.number - 1])
    return _graph_of_table(edges)


def _graph_of_table(edges: list[Edge]) -> "nx.Graph":
    """Return a table's graph. Of a boundary that is listed twice, Marxan keeps the first row."""
    if any(str(name).lower() == "boundary" for edge in edges[:1] for name in edge.attributes):
        firsts = {frozenset(edge[:2]): edge for edge in reversed(edges)}
        edges = [edge for edge in edges if firsts[frozenset(edge[:2])] is edge]
    return graph_of_edges(edges)


def _networkx_data(row: str) -> dict[str, Any]:
    """Return the attributes that NetworkX writes after an edge, such as `{'weight': 3}`."""
    if match := _NETWORKX_DATA.search(row):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            return dict(ast.literal_eval(match[1]))
    return {}


def _is_header(lines: list[Line]) -> bool:
    """Return whether the first line is words that name no node, above numbers."""
    first, *rest = lines
    if not rest or not all(is_word(cell) for cell in first.cells if cell):
        return False
    if any(is_number(cell) for cell in rest[-1].cells[2:]) and filled_length(first.cells) > 2:
        return True
    nodes = {cell for line in rest for cell in line.cells[:2]}
    if not nodes.isdisjoint(first.cells[:2]):
        return False
    is_title = filled_length(first.cells) != filled_length(rest[-1].cells)
    are_numbers = (all(is_number(cell_at(line, col)) for line in rest[-9:]) for col in (0, 1))
    if is_title or any(are_numbers):
        return True
    raise InputError(
        f"line {first.number} ({first.text.strip()!r:.40}) could be a header, or an edge that "
        f"touches no other; {Option('header', 1)} skips it, and {Option('header', 0)} keeps it"
    )


def _edges(lines: list[Line], names: list[str], ends: tuple[int, int]) -> list[Edge]:
    """Return the edges in a table's rows. A boundary of 0 is no edge, as in Marxan."""
    others = {col: name for col, name in enumerate(names) if name and col not in ends}
    numbers = (cell for line in lines for col, cell in enumerate(line.cells) if col in others)
    plain = without_commas(numbers, lines[0].sep if lines else "")
    edges = []
    for line in lines:
        cells = [*line.cells, *[""] * len(names)]
        if any(cells[len(names) :]) or not all(cells[col] for col in ends):
            raise InputError(f"line {line.number} must name two nodes, not {line.text!r:.60}")
        attributes = {name: _value(cells[col], plain) for col, name in others.items() if cells[col]}
        boundary = next((x for name, x in attributes.items() if name.lower() == "boundary"), 1)
        if isinstance(boundary, str) and is_word(boundary):
            raise InputError(f"line {line.number} has the boundary {boundary!r:.40}, not a number")
        edges.append(Edge(cells[ends[0]], cells[ends[1]], attributes, boundary != 0))
    return edges


def _value(cell: str, plain: dict[str, str]) -> int | float | str | None:
    return canonical(plain.get(cell, cell)) if is_number(cell) else cell


def check_node_claim(count: int, text: str) -> None:
    """Refuse a header's number of nodes before memory is spent on them."""
    most = min(_MOST_NODES, _SPARE_NODES + len(text))
    if count > most:
        raise InputError(f"it claims {count:,} nodes; the limit for a file of its size is {most:,}")


def node_names(written: Iterable[str]) -> dict[str, Any]:
    """Return the node for each spelling: a whole number if all are, or else the text.

    Programs write 7 as 7.0, and 100000 as 1e+05. But a leading zero is part of a name.
    """
    names = list(dict.fromkeys(written))
    if all(isinstance(canonical(name), int) and not LEADING_ZERO.match(name) for name in names):
        return {name: canonical(name) for name in sorted(names, key=canonical)}
    return {name: name for name in names}


def graph_of_edges(edges: list[Edge], all_nodes: Sequence[str] | None = None) -> "nx.Graph":
    """Return a NetworkX graph, whose nodes are named as they are written."""
    ends = (end for edge in edges for end in (edge.first, edge.second))
    nodes = node_names([*(all_nodes or ()), *ends])
    rows = [(nodes[first], nodes[second], data) for first, second, data, real in edges if real]
    graph = graph_of_rows(nodes.values(), rows)
    graph.graph[LISTS_ONLY_EDGES] = all_nodes is None
    return graph


def graph_of_rows(nodes: Iterable[Any], rows: Iterable[Row]) -> "nx.Graph":
    """Return a graph with no loops. It is a multigraph if a pair is repeated in one direction.

    A row that repeats another the other way round is the same edge, as in a matrix.
    """
    unmatched: dict[tuple[Any, Any], list[dict[str, Any]]] = {}
    edges = []
    opposed = []
    for first, second, attributes in rows:
        if earlier := unmatched.get((second, first)):
            twin = earlier.pop(earlier.index(attributes) if attributes in earlier else 0)
            if twin != attributes:
                opposed.append((first, second, twin, attributes))
        elif first != second:
            unmatched.setdefault((first, second), []).append(attributes)
            edges.append((first, second, attributes))
    networkx = require("networkx", "graph", "reading a graph")
    has_parallel = len({frozenset(edge[:2]) for edge in edges}) < len(edges)
    graph = networkx.MultiGraph() if has_parallel else networkx.Graph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(edges)
    graph.graph[OPPOSED_EDGES] = opposed
    return graph


def graph_of_matrix(matrix: Matrix) -> "nx.Graph":
    """Return the graph of an adjacency matrix.

    An entry that is neither 0 nor empty is an edge. With no labels, nodes count from 0.
    """
    names = matrix.labels or list(map(str, range(len(matrix.values))))
    is_edge = np.nan_to_num(matrix.values, posinf=0) != 0
    is_triangle = not np.tril(is_edge, -1).any() or not np.triu(is_edge, 1).any()
    if not is_triangle and (is_edge != is_edge.T).any():
        warn("the matrix is not symmetric; an entry in either direction was read as an edge")
    edges = [
        Edge(names[row], names[col], {"weight": canonical(matrix.values[row, col])})
        for row, col in np.argwhere(is_edge).tolist()
    ]
    return graph_of_edges(edges, names)


def looks_like_a_graph(values: np.ndarray[Any, Any]) -> bool:
    """Return whether a map could well be a list of edges, or an adjacency matrix."""
    rows, cols = values.shape
    if rows == cols > 3 and values.dtype.kind in "biuf":
        is_matrix = (values == values.T).all() and not values.diagonal().any()
        return bool(is_matrix and values.any(axis=1).all())
    if cols not in (2, 3) or rows < 3:
        return False
    ends = values[:, :2]
    if values.dtype.kind == "f" and not (ends == np.rint(ends)).all():
        return False
    has_no_repeats = len(np.unique(ends, axis=0)) == rows
    return (
        has_no_repeats and len(np.unique(ends)) > 3 and bool(np.isin(ends[:, 0], ends[:, 1]).any())
    )
