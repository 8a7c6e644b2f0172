"""SteinLib's `.stp` files, and the `.gr` files of the PACE challenge, which are a subset."""

from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any

from skerry.errors import InputError
from skerry.io.text.cells import is_number
from skerry.io.text.edge_list import Row, check_node_claim, graph_of_rows
from skerry.model.values import canonical

if TYPE_CHECKING:
    import networkx as nx

TERMINALS = "skerry_terminals"
"""The key in a graph's own attributes for the terminals that its file lists."""

_MOST_DIGITS = 18
_SECTIONS_READ = ("graph", "terminals", "coordinates")
_SECTIONS_OF_NOTES = ("comment", "comments", "tree", "drawing")
_COUNTED = {"edges": "e", "terminals": "t"}
_OTHER_PROBLEMS = {
    **dict.fromkeys(("a", "arcs"), "directed arcs"),
    **dict.fromkeys(("tp", "rootp"), "terminals with prizes"),
    **dict.fromkeys(("g", "groups"), "groups of terminals"),
    "obstacles": "obstacles",
}


def parse_steinlib(text: str) -> "nx.Graph":
    """Return a NetworkX graph with nodes from 1. Lengths and nodes' weights are `weight`."""
    reader = _Reader(text)
    for number, line in enumerate(text.splitlines(), 1):
        if words := line.partition("#")[0].lower().split():
            try:
                reader.read(*words)
            except InputError as error:
                raise InputError(f"line {number}, {line.strip()!r:.60}, {error}") from None
    return reader.finished()


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._edges: list[Row] = []
        self._terminals: list[int] = []
        self._attributes: defaultdict[int, dict[str, Any]] = defaultdict(dict)
        self._section: str | None = None
        self._has_lengths = False
        self._declared: dict[str, int] = {}
        self._seen: Counter[str] = Counter()

    def read(self, key: str, *values: str) -> None:
        if key == "section" and values:
            self._open(values[0])
        elif key == "end":
            self._section = None
        elif self._section in _SECTIONS_READ:
            self._read_record(key, values)
        elif self._section is None and key not in ("33d32945", "eof"):
            raise InputError("is in no section")

    def _open(self, section: str) -> None:
        if self._section is not None:
            raise InputError(f"comes before the END of the section {self._section}")
        if section not in _SECTIONS_READ + _SECTIONS_OF_NOTES:
            raise InputError(f"opens the section {section!r:.40}, which Skerry does not model")
        self._section = section

    def _read_record(self, key: str, values: tuple[str, ...]) -> None:
        self._seen[key] += 1
        match key, values:
            case "e", (_, _) if self._has_lengths:
                raise InputError("has no length")
            case "e", (first, second):
                self._add_edge(first, second, {})
            case "e", (first, second, length):
                if self._seen[key] > 1 and not self._has_lengths:
                    raise InputError("has a length, but the edges before it have none")
                self._has_lengths = True
                self._add_edge(first, second, {"weight": _number(length)})
            case "t" | "root", (node,):
                self._terminals.append(self._node(node))
            case "t", (node, weight):
                self._attributes[self._node(node)]["weight"] = _number(weight)
            case "dd", (node, x, y):
                self._attributes[self._node(node)].update(x=_number(x), y=_number(y))
            case "nodes" | "edges" | "terminals", (count,):
                self._declare(key, count)
            case _ if key in _OTHER_PROBLEMS:
                raise InputError(f"is for {_OTHER_PROBLEMS[key]}, which Skerry does not model")
            case _ if set(key) != {"d"} or len(values) != len(key) + 1:  # Not in a plane.
                raise InputError("is damaged")

    def _declare(self, key: str, count: str) -> None:
        if not count.isdecimal() or len(count) > _MOST_DIGITS:
            raise InputError("needs a whole number")
        self._declared[key] = int(count)
        if key == "nodes":
            check_node_claim(int(count), self._text)

    def _add_edge(self, first: str, second: str, attributes: dict[str, Any]) -> None:
        self._edges.append((self._node(first), self._node(second), attributes))

    def _node(self, word: str) -> int:
        count = self._declared.get("nodes", 0)
        if not word.isdecimal() or not 1 <= int(word) <= count:
            raise InputError(f"has the node {word!r:.20}, but the nodes are 1 to {count}")
        return int(word)

    def finished(self) -> "nx.Graph":
        if self._section is not None:
            raise InputError(f"its section {self._section} has no END; is it cut short?")
        for name, key in _COUNTED.items():
            declared = self._declared.get(name, self._seen[key])
            if declared != self._seen[key]:
                raise InputError(f"it declares {declared:,} {name}, but lists {self._seen[key]:,}")
        nodes = range(1, self._declared.get("nodes", 0) + 1)
        graph = graph_of_rows(nodes, self._edges)
        graph.add_nodes_from(self._attributes.items())
        graph.graph[TERMINALS] = self._terminals
        return graph


def _number(word: str) -> int | float:
    if word.isdecimal():
        return int(word)
    if not is_number(word):
        raise InputError(f"has {word!r:.20} in place of a number")
    number: int | float = canonical(word)
    return number
