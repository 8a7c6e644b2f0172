"""A graph as a table: with a row for each edge, or as an adjacency matrix."""

import ast
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from skerry.errors import InputError, require, warn
from skerry.io.text.cells import is_number, is_word
from skerry.io.text.lines import Line, filled_length, table_lines, warn_of_skipping
from skerry.io.text.matrix import Matrix, square_matrix
from skerry.model.values import LEADING_ZERO, canonical

LISTS_ONLY_EDGES = "skerry_lists_only_edges"
"""The key in a graph's own attributes that says that its file could not list a lone node."""
PARALLEL_EDGES = "skerry_parallel_edges"
"""Likewise, for the ends and attributes of the edges that a pair of nodes has several of."""

_END_NAMES = (("id1", "id2"), ("source", "target"), ("from", "to"), ("node1", "node2"))
_SUFFIXES = (".edgelist", ".edges", ".ncol")
_MARXAN_NAME = re.compile(r"bound.*\.dat", re.IGNORECASE)
_COMMENT = re.compile(r"^[ \t]*[#%].*", re.MULTILINE)
_NETWORKX_DATA = re.compile(r"[ \t,;]+(\{.*\})[ \t]*$")
_HEAD = 2000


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


def parse_edge_list(text: str) -> Any:
    """Read a table whose header names the ends. Its other columns are the edges' attributes."""
    lines = table_lines(text)
    for start, header in enumerate(lines):
        if columns := end_columns(header.cells):
            return graph_of_edges(_edges(lines[start + 1 :], list(header.cells), columns))
        warn_of_skipping(header.number, header.text, "a title")
    raise InputError("its header and its rows have different separators")


def parse_bare_table(text: str, path: str | None, skipped: int | None, sep: str | None) -> Any:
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
        warn_of_skipping(lines[0].number, lines[0].text, "a header")
        if not _is_marxans(path) and filled_length(lines[0].cells) >= len(names):
            names = list(lines[0].cells)
        del lines[0]
    edges = _edges(lines, names, (0, 1))
    for edge, line in zip(edges, lines, strict=True):
        edge.attributes.update(data[line.number - 1])
    return graph_of_edges(edges)


def _networkx_data(row: str) -> dict[str, Any]:
    """Return the attributes that NetworkX writes after an edge, such as `{'weight': 3}`."""
    if match := _NETWORKX_DATA.search(row):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            return dict(ast.literal_eval(match[1]))
    return {}


def _is_header(lines: list[Line]) -> bool:
    """Return whether the first line has only words, though a column below ends in a number."""
    is_words = all(is_word(cell) for cell in lines[0].cells if cell)
    return is_words and len(lines) > 1 and any(map(is_number, lines[-1].cells))


def _edges(lines: list[Line], names: list[str], ends: tuple[int, int]) -> list[Edge]:
    """Return the edges in a table's rows. A boundary of 0 is no edge, as in Marxan."""
    others = {col: name for col, name in enumerate(names) if name and col not in ends}
    edges = []
    for line in lines:
        cells = [*line.cells, *[""] * len(names)]
        if any(cells[len(names) :]) or not all(cells[col] for col in ends):
            raise InputError(f"line {line.number} must name two nodes, not {line.text!r:.60}")
        attributes = {name: _value(cells[col]) for col, name in others.items() if cells[col]}
        boundary = next((x for name, x in attributes.items() if name.lower() == "boundary"), 1)
        if isinstance(boundary, str) and is_word(boundary):
            raise InputError(f"line {line.number} has the boundary {boundary!r:.40}, not a number")
        edges.append(Edge(cells[ends[0]], cells[ends[1]], attributes, boundary != 0))
    return edges


def _value(cell: str) -> Any:
    return canonical(cell.replace(",", ".")) if is_number(cell) else cell


def node_names(written: Iterable[str]) -> dict[str, Any]:
    """Return the node for each spelling: a whole number if all are, or else the text.

    Programs write 7 as 7.0, and 100000 as 1e+05. But a leading zero is part of a name.
    """
    names = list(dict.fromkeys(written))
    if all(isinstance(canonical(name), int) and not LEADING_ZERO.match(name) for name in names):
        return {name: canonical(name) for name in sorted(names, key=canonical)}
    return {name: name for name in names}


def graph_of_edges(edges: list[Edge], all_nodes: Sequence[str] | None = None) -> Any:
    """Return a NetworkX graph. Of a pair's several edges, the lightest is kept."""
    ends = (end for edge in edges for end in (edge.first, edge.second))
    nodes = node_names([*(all_nodes or ()), *ends])
    graph = require("networkx", "graph", "reading a graph").Graph()
    graph.add_nodes_from(nodes.values())
    for first, second, attributes, is_real in edges:
        pair = nodes[first], nodes[second]
        if is_real:
            add_edge(graph, *pair, attributes)
    graph.graph[LISTS_ONLY_EDGES] = all_nodes is None
    return graph


def add_edge(graph: Any, first: Any, second: Any, attributes: dict[str, Any]) -> None:
    """Add an edge that is no loop, unless the pair has a lighter one."""
    if first == second:
        return
    earlier = graph.get_edge_data(first, second)
    if earlier is not None and earlier != attributes:
        parallel = graph.graph.setdefault(PARALLEL_EDGES, [])
        parallel += [(first, second, dict(earlier)), (first, second, attributes)]
    if earlier is None or not _is_heavier(attributes, earlier):
        graph.add_edges_from([(first, second, attributes)])


def _is_heavier(attributes: dict[str, Any], earlier: dict[str, Any]) -> bool:
    weights = attributes.get("weight"), earlier.get("weight")
    return all(isinstance(x, int | float) for x in weights) and weights[0] > weights[1]  # type: ignore[operator]


def graph_of_matrix(matrix: Matrix) -> Any:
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
