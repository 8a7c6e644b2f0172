"""Graphs as GraphML, or as NetworkX's node-link or adjacency JSON."""

import io
import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from skerry.errors import InputError, require
from skerry.io.records import record_dicts
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    import networkx as nx

_ENDS = ("source", "target")


@contextmanager
def _networkx() -> Iterator[Any]:
    networkx = require("networkx", "graph", "reading a graph")
    try:
        yield networkx
    except InputError:
        raise
    except Exception as error:  # NetworkX passes on whatever a malformed document causes.
        raise InputError(f"it is not a valid graph: {type(error).__name__}: {error}") from error


def parse_graphml(text: str) -> "nx.Graph":
    with _networkx() as networkx:
        # The text is decoded already, so the encoding that it declares no longer holds.
        graph = networkx.read_graphml(io.BytesIO(re.sub(r"^\s*<\?xml[^>]*>", "", text).encode()))
    for name, default in graph.graph.get("node_default", {}).items():
        for _, attributes in graph.nodes(data=True):
            attributes.setdefault(name, default)
    for name, default in graph.graph.get("edge_default", {}).items():
        for *_, attributes in graph.edges(data=True):
            attributes.setdefault(name, default)
    return graph


def parse_gml(text: str) -> "nx.Graph":
    """Return the graph in a GML text.

    Nodes are their labels if each has its own, as in NetworkX, and else their ids.
    """
    with _networkx() as networkx:
        graph = networkx.parse_gml(text, label=None)
        labels = dict(graph.nodes(data="label"))
        if len(set(labels.values()) - {None}) == len(graph):
            return networkx.relabel_nodes(graph, labels)
        return graph


def from_gerrychain(source: Any) -> "nx.Graph":
    """Return GerryChain's graph in NetworkX. Its own conversion would lose lone nodes."""
    if source.is_nx_graph():
        return source.get_nx_graph()
    graph = require("networkx", "graph", "reading a graph").Graph()
    original = source.original_nx_node_id_for_internal_node_id
    for node in sorted(source.node_indices):
        data = source.node_data(node).items()
        graph.add_node(original(node))
        graph.nodes[original(node)].update((k, v) for k, v in data if k != "__networkx_node__")
    for edge in source.edge_indices:
        ends = map(original, source.get_edge_from_edge_id(edge))
        graph.add_edges_from([(*ends, source.edge_data(edge))])
    return graph


def graph_from_json(document: dict[str, Any]) -> "nx.Graph":
    edges = next((key for key in ("adjacency", "edges", "links") if key in document), None)
    if edges is None or "nodes" not in document:
        raise InputError("a JSON graph needs 'nodes', and 'edges', 'links' or 'adjacency'")
    with _networkx() as networkx:
        if edges == "adjacency":
            graph = networkx.adjacency_graph(document)
        else:
            graph = networkx.node_link_graph(_with_ids_as_ends(document, edges), edges=edges)
    if len(graph) != len(document["nodes"]):
        raise InputError(
            f"it lists {len(document['nodes'])} nodes, but with its edges has {len(graph)}; "
            "each node needs an id of its own"
        )
    return graph


def _with_ids_as_ends(document: dict[str, Any], edges: str) -> dict[str, Any]:
    """Return a node-link document whose edges name ids. D3's may give a node's place or name."""
    nodes = document["nodes"]
    ends = [_named_by(edge[end]) for edge in document[edges] for end in _ENDS]
    wanted = set(map(_key, ends))
    ways = [[node.get(key) for node in nodes] for key in ("id", "name", "label")]
    ways.insert(1, list(range(len(nodes))))
    has_ids = None not in ways[0]
    for names in ways:
        places = {_key(name): place for place, name in enumerate(names)}
        if len(places) == len(nodes) and None not in names and wanted <= places.keys():
            break
    else:
        known = {_key(name) for name in ways[0 if has_ids else 1]}
        if (stranger := next((end for end in ends if _key(end) not in known), None)) is None:
            return document
        raise InputError(f"an edge has the end {stranger!r:.40}, which is not among its nodes")
    ids = ways[0] if has_ids else names
    resolved = (ids[places[_key(end)]] for end in ends)
    return document | {
        "nodes": [node | {"id": name} for node, name in zip(nodes, ids, strict=True)],
        edges: [edge | {end: next(resolved) for end in _ENDS} for edge in document[edges]],
    }


def _named_by(end: object) -> Hashable:
    """D3 puts the node itself in place of an end, once it has laid a graph out."""
    return end.get("id", end.get("index")) if isinstance(end, dict) else end


def _key(name: object) -> Hashable:
    return repr(name) if isinstance(name, list) else name


def as_networkx(islands: Array, links: Array, unit: str | None) -> "nx.Graph":
    """Return the graph of island numbers, with the tables' other columns as attributes."""
    graph = require("networkx", "graph", "to_networkx").Graph(unit=unit)
    for number, island in enumerate(record_dicts(islands), 1):
        island.pop("island", None)
        graph.add_node(number, **island)
    for link in record_dicts(links):
        graph.add_edge(link.pop("island_a"), link.pop("island_b"), weight=link["length"], **link)
    return graph
