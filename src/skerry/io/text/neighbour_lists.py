"""Graphs as GeoDa and PySAL write them (GAL and GWT), and in Matrix Market's format."""

from typing import TYPE_CHECKING, Any

import numpy as np

from skerry.errors import InputError, warn
from skerry.io.text.cells import is_number
from skerry.io.text.decoding import tidy
from skerry.io.text.edge_list import Edge, check_node_claim, graph_of_edges, graph_of_matrix
from skerry.io.text.lines import SPACES, Line, split_lines
from skerry.io.text.matrix import Matrix
from skerry.model.values import canonical

if TYPE_CHECKING:
    import networkx as nx


def _lines(text: str) -> list[Line]:
    return list(split_lines(enumerate(tidy(text).split("\n"), 1), SPACES))


def _count(lines: list[Line], col: int, what: str) -> int:
    """Return a whole number from the first of some lines."""
    if not lines:
        raise InputError(f"it ends before {what}; is it cut short?")
    line = lines[0]
    if len(line.cells) <= col or not line.cells[col].isdecimal():
        raise InputError(f"line {line.number} must give {what}, not {line.text.strip()!r:.60}")
    return int(line.cells[col][:18])


def _node_count(lines: list[Line]) -> int:
    """Return the number of nodes that a GAL or GWT header gives.

    The header is the count alone, or 0, the count, a layer and a field.
    """
    is_long = bool(lines) and len(lines[0].cells) > 1
    return _count(lines, 1 if is_long else 0, "the number of nodes")


def _number_nodes(first: int, count: int, text: str) -> list[str]:
    check_node_claim(count, text)
    return list(map(str, range(first, first + count)))


def _undirected_graph(edges: list[Edge], nodes: list[str]) -> "nx.Graph":
    pairs = {(edge.first, edge.second) for edge in edges}
    one_way = [pair for pair in pairs if pair[::-1] not in pairs]
    if 0 < len(one_way) < len({pair for pair in pairs if pair[0] != pair[1]}):
        first, second = min(one_way)
        warn(
            f"{first!r:.40} has the neighbour {second!r:.40}, but not the other way round; "
            "either direction was read as an edge"
        )
    return graph_of_edges(edges, nodes)


def parse_gal(text: str) -> "nx.Graph":
    """Return the graph in a GAL file.

    Each node has a line with its number of neighbours, and then a line that lists them.
    """
    lines = _lines(text)
    count = _node_count(lines)
    nodes: list[str] = []
    edges: list[Edge] = []
    place = 1
    while place < len(lines):
        degree = _count(lines[place : place + 1], 1, "a node and its number of neighbours")
        node = lines[place].cells[0]
        nodes.append(node)
        place += 1
        if degree:
            if place == len(lines) or len(lines[place].cells) != degree:
                raise InputError(
                    f"line {lines[place - 1].number} is not followed by its {degree} neighbours"
                )
            edges += [Edge(node, other, {}) for other in lines[place].cells]
            place += 1
    if len(set(nodes)) != count:
        raise InputError(f"its header says {count} nodes, but {len(set(nodes))} follow")
    if unknown := {edge.second for edge in edges} - set(nodes):
        raise InputError(f"the neighbour {min(unknown)!r:.40} is not among its nodes")
    return _undirected_graph(edges, nodes)


def _weighted_edge(line: Line, has_weight: bool = True) -> Edge:
    cells = line.cells
    if len(cells) != (3 if has_weight else 2) or not all(map(is_number, cells[2:])):
        wanted = "two nodes and a weight" if has_weight else "two nodes"
        raise InputError(f"line {line.number} must hold {wanted}, not {line.text.strip()!r:.60}")
    return Edge(cells[0], cells[1], {"weight": canonical(cells[2])} if has_weight else {})


def parse_gwt(text: str) -> "nx.Graph":
    """Return the graph in a GWT file, which has a line for each edge.

    A node with no neighbours has no line, so it is known only if the nodes count from 0 or 1.
    """
    lines = _lines(text)
    count = _node_count(lines)
    edges = list(map(_weighted_edge, lines[1:]))
    named = {end for edge in edges for end in (edge.first, edge.second)}
    if len(named) == count:
        return _undirected_graph(edges, [])
    numbered = _number_nodes(0 if "0" in named else 1, count, text)
    if named <= set(numbered):
        return _undirected_graph(edges, numbered)
    raise InputError(
        f"its header says {count} nodes, but its edges name {len(named)}; a GWT file cannot name "
        "a node with no neighbours, so save it as GAL"
    )


def parse_matrix_market(text: str) -> "nx.Graph":
    """Return the graph in a Matrix Market file.

    Nodes count from 1, and an entry that is not 0 is an edge.
    """
    banner, *lines = _lines(text)
    kinds = [word.lower() for word in banner.cells]
    lines = [line for line in lines if not line.text.lstrip().startswith("%")]
    count = _count(lines, 0, "the numbers of rows and columns")
    if count != _count(lines, 1, "the numbers of rows and columns") or "complex" in kinds:
        raise InputError("a graph's matrix must be square, and of real numbers")
    nodes = _number_nodes(1, count, text)
    if "array" in kinds:
        return graph_of_matrix(Matrix(_dense(lines[1:], count, "general" in kinds), nodes))
    claimed = _count(lines, 2, "the number of entries")
    if claimed != len(lines) - 1:
        raise InputError(f"its header says {claimed} entries, but {len(lines) - 1} follow")
    edges = [_weighted_edge(line, "pattern" not in kinds) for line in lines[1:]]
    if unknown := {end for edge in edges for end in (edge.first, edge.second)} - set(nodes):
        raise InputError(f"it has the index {min(unknown)!r:.40}, outside 1 to {count}")
    return _undirected_graph([edge for edge in edges if edge.attributes.get("weight") != 0], nodes)


def _dense(lines: list[Line], count: int, is_whole: bool) -> np.ndarray[Any, Any]:
    """Return a Matrix Market array as a matrix.

    Entries go down the columns: all of each, or for a symmetric matrix from the diagonal.
    """
    entries = [cell for line in lines for cell in line.cells]
    wanted = count * count if is_whole else count * (count + 1) // 2
    if len(entries) != wanted or not all(map(is_number, entries)):
        raise InputError(f"its matrix must have {wanted} numbers")
    values = np.zeros((count, count))
    is_given = np.ones((count, count), bool)
    values[is_given if is_whole else np.triu(is_given)] = list(map(float, entries))
    return values.T
