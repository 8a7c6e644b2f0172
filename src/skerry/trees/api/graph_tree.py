"""`GraphTree`: a Steiner tree in a graph."""

import math
import os
from typing import TYPE_CHECKING, Any

from skerry.formatting import align_table, counted, in_figures, optimality, printable
from skerry.results.plots import new_axes
from skerry.results.result import Result
from skerry.steiner.forest import Forest
from skerry.steiner.incumbent import bound_below
from skerry.trees.read import TerminalGraph
from skerry.trees.write.graph_tree import as_networkx, draw_tree, edge_rows, save_tree

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

_EDGES_LISTED = 20


class GraphTree(Result):
    """The edges that join a graph's terminals, as `steiner_tree` returns them.

    Attributes:
        edges: Pairs of nodes.
        nodes: The terminals and the other nodes on those edges, in the graph's order.
        terminals: The nodes that had to be joined.
        total: The cost of the edges: an `int` if every cost is whole, else a `float`.
        bound: No set of edges that joins the same terminals costs less.
        proven: Whether `total` is the least possible. Then `bound` equals it.
        network_count: How many trees there are: one for each piece of the graph with a terminal.
        connected: Whether all terminals are joined.

    >>> import networkx
    >>> tree = skerry.steiner_tree(networkx.path_graph(5), terminals=[1, 3])
    >>> tree.edges, tree.total, tree.proven
    ([(1, 2), (2, 3)], 2, True)
    """

    def __init__(self, graph: TerminalGraph, forest: Forest) -> None:
        self._graph = graph
        self._chosen = forest.edges
        self._pieces = forest.pieces
        self.edges = [graph.edges[edge][:2] for edge in forest.edges]
        self.terminals = graph.terminals
        used = {node for edge in self.edges for node in edge} | set(self.terminals)
        self.nodes = [node for node in graph.cells.nodes if node in used]
        is_whole = all(cost == int(cost) for cost in graph.costs)
        costs = [graph.costs[edge] for edge in forest.edges]
        self.total = sum(map(int, costs)) if is_whole else math.fsum(costs)
        self.bound = bound_below(self.total, forest.gap)
        self.proven = self.total == self.bound
        self.network_count = len(set(forest.pieces.tolist()))
        self.connected = self.network_count <= 1

    def to_networkx(self) -> "nx.Graph":
        """Return the tree with its nodes' and edges' attributes, and `terminal` on each node."""
        return as_networkx(self._graph, self.nodes, self._chosen)

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the edges (`.csv`), the tree (`.graphml`, `.json`), or a `.png` or an `.svg`."""
        save_tree(self._graph, self.nodes, self._chosen, self._title(), os.fspath(path), overwrite)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw it on Matplotlib axes, or on new ones. Nodes need `x` and `y`, or `pos`."""
        axes = ax or new_axes()
        draw_tree(axes, self._graph, self._chosen, self._title())
        return axes

    def _facts(self) -> dict[str, Any]:
        return {
            "total": self.total,
            "bound": self.bound,
            "proven": self.proven,
            "connected": self.connected,
            "network_count": self.network_count,
            "terminals": self.terminals,
            "nodes": self.nodes,
            "edges": self.edges,
        }

    def _title(self, joint: str = "\n") -> str:
        return (
            f"{counted(len(self.terminals), 'terminal')}, {counted(len(self.edges), 'edge')}, "
            f"total {in_figures(self.total)}{joint}{optimality(self.total, self.bound)}"
        )

    def __str__(self) -> str:
        lines = [self._title()]
        if 0 < len(self.edges) <= _EDGES_LISTED:
            lines.insert(0, align_table(edge_rows(self._graph, self._chosen)))
        if not self.connected:
            apart = self.terminals[int((self._pieces != self._pieces[0]).argmax())]
            lines.append(
                f"No path joins {printable(self.terminals[0])} and {printable(apart)}, "
                f"so this is a forest of {self.network_count} trees."
            )
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<GraphTree: {self._title(', ')}>"
