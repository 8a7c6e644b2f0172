"""A graph with costs on its edges and some terminals to join."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple, cast

import numpy as np

from skerry.errors import InputError
from skerry.io.text.edge_list import OPPOSED_EDGES
from skerry.io.text.steinlib import TERMINALS
from skerry.model.reading import Reading
from skerry.model.sums import as_written
from skerry.model.values import list_of_values
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.sources.file import File, as_file, is_file, name_of
from skerry.sources.graph_cells import GraphCells, GraphOptions, numeric_attributes
from skerry.sources.grids import is_graph, open_source
from skerry.steiner.network import Network

_LARGEST_COST = 1e290  # So that no sum overflows.

Edge = tuple[Any, Any, dict[Any, Any]]


class TerminalGraph(NamedTuple):
    """Edge e of the `network` is `edges[e]`, and costs exactly `costs[e]`."""

    cells: GraphCells
    edges: list[Edge]
    costs: list[Any]
    cost_name: Hashable
    network: Network

    @property
    def terminals(self) -> list[Any]:
        return [self.cells.nodes[node] for node in self.network.terminals]

    @property
    def positions(self) -> Array | None:
        return self.cells.positions


def terminal_graph(source: object, terminals: object, cost: object) -> TerminalGraph:
    if is_file(source) and as_file(source).graph is None and terminals is not None:
        source = replace(as_file(source), graph=True)
    graph = open_source(source, Reading(takes_graph=True))
    if not is_graph(graph):
        raise InputError("terminals are for a graph; on a map, the islands are what is joined")
    cells = GraphCells(graph, GraphOptions(None, None, None, None, ""))
    graph = cells.graph  # In NetworkX, whatever the source was.
    edges = list(graph.edges(data=True))
    edges += [(a, b, other_way) for a, b, _, other_way in graph.graph.get(OPPOSED_EDGES, ())]
    name = _cost_name(edges, name_of(cost) if isinstance(cost, File) else cost)
    if name is None:
        costs = [1] * len(edges)
    else:
        # NetworkX takes a missing weight for 1. In a file it is a blank that someone forgot.
        default = 1 if cost is None and name == "weight" and not is_file(source) else None
        costs = [_cost_of(edge, name, default) for edge in edges]
    first, second = (np.array([cells.numbers[x[end]] for x in edges], np.int64) for end in (0, 1))
    network = Network(first, second, np.array(costs, float), _marks(cells, terminals))
    return TerminalGraph(cells, edges, costs, "weight" if name is None else name, network)


def _marks(cells: GraphCells, terminals: Any) -> Array:
    if terminals is None:
        terminals = cells.graph.graph.get(TERMINALS)
        if not terminals:
            raise InputError(f"the graph brings no terminals; name them with {Option('terminals')}")
    is_terminal = np.zeros(len(cells.nodes), bool)
    is_terminal[cells.nodes_of(terminals, "terminals")] = True
    return is_terminal


def _cost_name(edges: list[Edge], cost: object) -> Hashable:
    """Return the attribute that has the edges' costs, or `None` if each costs 1."""
    names = list(dict.fromkeys(chain.from_iterable(edge[2] for edge in edges)))
    if isinstance(cost, str) and (cost in names or not edges):
        return cost
    if isinstance(cost, int | str) and str(cost) == "1":
        return None
    if cost is not None:
        raise InputError(
            f"for a graph, cost names an attribute of the edges, not {cost!r:.40}; "
            f"they have {list_of_values(names) or 'none'}"
        )
    if weights := [name for name in names if str(name).lower() == "weight"]:
        return "weight" if "weight" in weights else weights[0]
    usual = [name for name in names if str(name).lower() in ("cost", "length")]
    if len(usual) == 1:
        return cast(Hashable, usual[0])
    if candidates := usual or numeric_attributes([edge[2] for edge in edges]):
        raise InputError(
            f"its edges have no weight; {Option('cost')} picks from {list_of_values(candidates)}, "
            f"and {Option('cost', 1)} makes each edge cost 1"
        )
    return None


def _cost_of(edge: Edge, name: Hashable, default: int | None) -> Any:
    first, second, data = edge
    cost = data.get(name, default)
    if isinstance(cost, int | float) and 0 <= cost < _LARGEST_COST:
        return cost
    if (written := as_written(cost)) is not None and 0 <= written < _LARGEST_COST:
        return written
    has = f"no {name}" if cost is None else f"the {name} {cost!r:.40}"
    raise InputError(
        f"the edge from {first!r:.40} to {second!r:.40} has {has}, but a cost is a finite number "
        "of 0 or more"
    )
