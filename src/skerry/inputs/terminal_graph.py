"""A graph with costs on its edges and some terminals to join."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from skerry.errors import InputError, warn
from skerry.inputs.file import File, as_file, is_file, name_of
from skerry.inputs.graph_cells import GraphCells, GraphOptions
from skerry.inputs.sources import is_graph, opened_source
from skerry.io.text.edge_list import PARALLEL_EDGES
from skerry.io.text.steinlib import TERMINALS
from skerry.model.reading import Reading
from skerry.model.sums import as_written
from skerry.model.values import list_of_values
from skerry.runtime.arrays import Array
from skerry.steiner.network import Network

_LARGEST_COST = 1e290  # So that no sum overflows.

Edge = tuple[Any, Any, dict[Any, Any]]


class TerminalGraph(NamedTuple):
    """Edge e of the `network` is `edges[e]`, and costs exactly `costs[e]`."""

    cells: GraphCells
    edges: list[Edge]
    costs: list[Any]
    cost_name: Any
    network: Network

    @property
    def terminals(self) -> list[Any]:
        return [self.cells.nodes[node] for node in self.network.terminals]

    @property
    def positions(self) -> Array | None:
        return self.cells.positions


def terminal_graph(source: Any, terminals: Any, cost: Any) -> TerminalGraph:
    if is_file(source) and as_file(source).graph is None and terminals is not None:
        source = replace(as_file(source), graph=True)
    graph = opened_source(source, Reading(takes_graph=True))
    if not is_graph(graph):
        raise InputError("terminals are for a graph; on a map, the islands are what is joined")
    cells = GraphCells(graph, GraphOptions(None, None, None, None, ""))
    graph = cells.graph  # In NetworkX, whatever the source was.
    edges = [*graph.edges(data=True), *graph.graph.get(PARALLEL_EDGES, ())]
    name = _cost_name(edges, name_of(cost) if isinstance(cost, File) else cost)
    costs = [_cost_of(edge, name, is_required=cost is not None) for edge in edges]
    ends = np.array([(cells.numbers[a], cells.numbers[b]) for a, b, _ in edges], np.int64)
    first, second = np.ascontiguousarray(ends.reshape(-1, 2).T)
    network = Network(first, second, np.array(costs, float), _marks(cells, terminals))
    return TerminalGraph(cells, edges, costs, name, network)


def _marks(cells: GraphCells, terminals: Any) -> Array:
    if terminals is None:
        terminals = cells.graph.graph.get(TERMINALS)
        if not terminals:
            raise InputError(
                "the graph brings no terminals; name them with terminals= (--terminals)"
            )
    is_terminal = np.zeros(len(cells.nodes), bool)
    is_terminal[cells.nodes_of(terminals, "terminals")] = True
    return is_terminal


def _cost_name(edges: list[Edge], cost: Any) -> Any:
    names = list(dict.fromkeys(name for *_, data in edges for name in data))
    if cost is not None:
        if not isinstance(cost, str) or (edges and cost not in names):
            raise InputError(
                f"for a graph, cost names an attribute of the edges, not {cost!r:.40}; "
                f"they have {list_of_values(names) or 'none'}"
            )
        return cost
    if "weight" in names or not names:
        return "weight"
    if spellings := [name for name in names if str(name).lower() == "weight"]:
        return spellings[0]
    warn(
        f"no edge has a weight, so each costs 1; cost= (--cost) picks from {list_of_values(names)}"
    )
    return "weight"


def _cost_of(edge: Edge, name: Any, is_required: bool) -> Any:
    first, second, data = edge
    cost = data.get(name, None if is_required else 1)
    if isinstance(cost, int | float) and 0 <= cost < _LARGEST_COST:
        return cost
    if (written := as_written(cost)) is not None and 0 <= written < _LARGEST_COST:
        return written
    has = f"no {name}" if cost is None else f"the {name} {cost!r:.40}"
    raise InputError(
        f"the edge from {first!r:.40} to {second!r:.40} has {has}, but a cost is a finite number "
        "of 0 or more"
    )
