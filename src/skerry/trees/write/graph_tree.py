"""Writing and drawing a Steiner tree of a graph."""

import json
import re
from functools import partial
from numbers import Integral, Real
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from skerry.errors import InputError, require
from skerry.formatting import printable
from skerry.io.targets import PICTURES
from skerry.io.text.write import write_table
from skerry.results.files import saving
from skerry.results.formats import TREE_FORMATS
from skerry.results.plots import write_plot
from skerry.runtime.arrays import Array
from skerry.trees.read import TerminalGraph

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def edge_rows(graph: TerminalGraph, chosen: Array) -> list[tuple[Any, ...]]:
    """Return a header, and a row for each chosen edge."""
    rows = [(*graph.edges[edge][:2], _plain_value(graph.costs[edge])) for edge in chosen]
    return [("source", "target", graph.cost_name), *rows]


def as_networkx(graph: TerminalGraph, nodes: list[Any], chosen: Array) -> "nx.Graph":
    tree = require("networkx", "graph", "to_networkx").Graph()
    terminals = set(graph.terminals)
    for node in nodes:
        tree.add_nodes_from(
            [(node, {**graph.cells.graph.nodes[node], "terminal": node in terminals})]
        )
    for edge in chosen:
        first, second, data = graph.edges[edge]
        tree.add_edges_from([(first, second, {**data, graph.cost_name: graph.costs[edge]})])
    return tree


def _plain_value(value: object) -> bool | int | float | str:
    """Return a value as one of the types that GraphML and JSON both have."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    return str(value)


def _write_graph(path: str, suffix: str, tree: "nx.Graph") -> None:
    networkx = require("networkx", "graph", "writing a graph")
    for *_, data in [*tree.nodes(data=True), *tree.edges(data=True)]:
        if np.shape(data.get("pos")) == (2,):
            data["x"], data["y"] = data.pop("pos")
        stored = {
            str(name): _plain_value(value) for name, value in data.items() if value is not None
        }
        data.clear()
        data.update(stored)
    if suffix == ".graphml":
        networkx.write_graphml(_fit_for_xml(networkx, tree), path, infer_numeric_types=True)
        return
    with open(path, "w", encoding="utf-8") as file:
        document = networkx.node_link_data(tree, edges="edges")
        json.dump(document, file, ensure_ascii=False, default=_plain_value)


def _fit_for_xml(networkx: ModuleType, tree: "nx.Graph") -> "nx.Graph":
    """Return a tree with the control characters spelled out, since XML cannot hold them."""

    def fit(value: object) -> object:
        return _NOT_XML.sub(lambda x: printable(x[0]), value) if isinstance(value, str) else value

    for *_, data in [*tree.nodes(data=True), *tree.edges(data=True)]:
        fitted = {fit(name): fit(value) for name, value in data.items()}
        data.clear()
        data.update(fitted)
    renamed = networkx.relabel_nodes(tree, fit)
    if len(renamed) < len(tree):
        raise InputError("GraphML cannot tell these nodes' names apart; write .json")
    return renamed


def _positions(graph: TerminalGraph) -> Array:
    if graph.positions is None:
        raise InputError("a picture needs the attributes x and y, or pos, on every node")
    return graph.positions


def draw_tree(axes: "Axes", graph: TerminalGraph, chosen: Array, title: str) -> None:
    from skerry.trees.draw import plot_tree

    network = graph.network
    edges = np.stack([network.a, network.b], axis=1)
    plot_tree(axes, _positions(graph), edges, chosen, network.terminals, title)


def save_tree(
    graph: TerminalGraph, nodes: list[Any], chosen: Array, title: str, path: str, overwrite: bool
) -> None:
    with saving(path, TREE_FORMATS, overwrite) as (draft, suffix):
        if suffix == ".csv":
            header, *rows = edge_rows(graph, chosen)
            write_table(draft, header, rows)
        elif suffix in PICTURES:
            width, height = np.ptp(_positions(graph), axis=0)
            plot = partial(draw_tree, graph=graph, chosen=chosen, title=title)
            write_plot(draft, suffix[1:], height / width if width and height else 1, plot)
        else:
            _write_graph(draft, suffix, as_networkx(graph, nodes, chosen))
