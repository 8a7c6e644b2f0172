"""Graphs as GraphML, or as NetworkX's node-link or adjacency JSON."""

import io
import json
import re
from typing import Any

from skerry.errors import InputError, require, warn
from skerry.io.text.decoding import decode

_GRAPH_START = re.compile(r"\s*(\{\s*\"|(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*<graphml)", re.DOTALL)


def is_graph(head: bytes) -> bool:
    """Return whether a file that begins with these bytes holds a graph."""
    text = head.replace(b"\0", b"").decode("ascii", "ignore")
    return bool(_GRAPH_START.match(text))


def parse_graph(data: bytes) -> Any:
    networkx = require("networkx", "graph", "reading a graph")
    text = decode(data)
    try:
        if text.lstrip().startswith("<"):
            text = re.sub(r"^\s*<\?xml[^>]*>", "", text)
            return networkx.read_graphml(io.BytesIO(text.encode()))
        document = json.loads(text)
        edges = next((key for key in ("adjacency", "edges", "links") if key in document), None)
        if edges is None or "nodes" not in document:
            raise InputError("a JSON graph needs 'nodes', and 'edges', 'links' or 'adjacency'")
        if edges == "adjacency":
            graph = networkx.adjacency_graph(document)
        else:
            graph = networkx.node_link_graph(document, edges=edges)
    except InputError:
        raise
    except Exception as error:  # NetworkX passes on whatever a malformed document causes.
        raise InputError(f"it is not a valid graph: {type(error).__name__}: {error}") from error
    if len(graph) != len(document["nodes"]):
        warn(f"it lists {len(document['nodes'])} nodes, but with its edges has {len(graph)}")
    return graph
