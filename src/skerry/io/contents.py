"""What a file may hold, and what is known of a text before any reader of text is loaded."""

import re
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    import networkx as nx

    from skerry.model.grid import Grid
    from skerry.model.polygons import Polygons

Contents: TypeAlias = "Grid | Polygons | nx.Graph"
"""What a file holds. It is a grid, unless the reading takes more."""

MAX_TEXT_BYTES = 2**31
HEAD = 1 << 16
"""So many characters tell a text's format."""

_XML_ROOT = (
    r"\s*+(?:<\?.*?\?>\s*+|<!--.*?-->\s*+|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>\s*+)*+"
    r"<(?:\w+:)?([A-Za-z_][\w.-]{2,})(?=\s*/?>\s*(?:<|$)|\s+[\w:.-]+\s*=)"
)


def xml_root(text: str) -> str | None:
    match = "<" in text[:HEAD] and re.match(_XML_ROOT, text[:HEAD], re.DOTALL | re.IGNORECASE)
    return match[1] if match else None
