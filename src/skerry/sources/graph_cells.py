"""The nodes of a graph, or the features of a layer of polygons, as cells."""

import copy
import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from skerry.errors import InputError, encoding_doubt, naming, require, warn
from skerry.graph.adjacency import Adjacency, adjacency_of
from skerry.io.text.cells import is_missing
from skerry.io.text.edge_list import GUESSED_ENCODING, LISTS_ONLY_EDGES, OPPOSED_EDGES
from skerry.model.grid import Grid
from skerry.model.ground import Ground
from skerry.model.polygons import Polygons
from skerry.model.positions import positions_in
from skerry.model.sums import as_written
from skerry.model.values import list_of_values
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.sources.cells import Cells
from skerry.sources.checks import one_of
from skerry.sources.file import File, as_file, has_coordinates, is_file, is_piped, name_of, text_of
from skerry.sources.grids import as_grid
from skerry.sources.typed import Typed

if TYPE_CHECKING:
    import networkx as nx

    from skerry.geometry.neighbours import Neighbours
    from skerry.geometry.zones import Zones

NEAREST = "nearest"
"""As `join`, it ties islands that are too small to be parts to their nearest units."""

_OF_EDGES = ("_neighbours", "adjacency")
_ROW_NUMBER = "fid"  # What GDAL calls a primary key that the user did not name.


class GraphOptions(NamedTuple):
    """As the caller gave them. `Groups` describes each."""

    adjacency: int | None
    attribute: Hashable
    snap: float | str | None
    join: Iterable[Any] | None
    name_by: str | None
    crs: object = None
    unit: str | None = None


class _Nodes(NamedTuple):
    """The nodes, each one's attributes, and the places of each one's neighbours."""

    nodes: list[Any]
    data: list[dict[Any, Any]]
    neighbours: Callable[[], list[set[int]]]  # Slow on a large graph, and not always needed.


class GraphCells(Cells):
    """`names` has each node's name for results, or is `None` if they show the nodes themselves."""

    def __init__(self, source: "Polygons | nx.Graph", options: GraphOptions) -> None:
        self._options = options
        self.polygons = source if isinstance(source, Polygons) else None
        self.graph: nx.Graph = source
        if self.polygons is None:
            self.graph = source = _as_networkx(source, options)
            self.set_nodes(_of_graph(source))
        else:
            require("shapely", "geo", "polygons")
            from skerry.geometry.neighbours import Neighbours

            with naming(source.name):
                self._contacts = Neighbours(source, options.snap)
                self.set_nodes(_of_polygons(source, self._contacts, options))
        self._lists_only_edges = not self.polygons and self.graph.graph.get(LISTS_ONLY_EDGES, False)
        if options.join is not None:
            self._join(options.join)

    def set_nodes(self, graph: _Nodes) -> None:
        self.nodes, self._data, self._find_neighbours = graph
        self.numbers = {node: number for number, node in enumerate(self.nodes)}
        attribute = self._options.attribute
        values = [0] * len(self.nodes) if attribute is None else self.attribute(attribute)
        values = ["" if value is None or value != value else str(value) for value in values]
        self.classes = Grid(np.array([values]), nodata="")

    @cached_property
    def _neighbours(self) -> list[set[int]]:
        return self._find_neighbours()

    @cached_property
    def adjacency(self) -> Adjacency:  # type: ignore[override]
        return adjacency_of(list(map(sorted, self._neighbours)))

    def snapshot(self) -> Self:
        """Read the edges now, so that later changes to the caller's graph do not count."""
        self._find_neighbours = self._neighbours.copy
        return self

    def link(self, first: int, second: int) -> None:
        self._neighbours[first].add(second)
        self._neighbours[second].add(first)
        vars(self).pop("adjacency", None)

    def _join(self, pairs: object) -> None:
        if NEAREST in map(str, pairs if isinstance(pairs, list) else [pairs]):
            raise InputError(f"{Option('join', NEAREST)} is for partitions; name the pairs to join")
        if isinstance(pairs, str) or not isinstance(pairs, Iterable):
            raise InputError(f"join takes pairs of nodes, such as [(a, b)], not {pairs!r:.60}")
        for pair in pairs:
            self.link(*self._pair_of_nodes(pair))

    def _pair_of_nodes(self, pair: object) -> list[int]:
        if isinstance(pair, Typed):
            pair = self._split_pair(pair)
        if isinstance(pair, str) or not isinstance(pair, Iterable) or len(ends := list(pair)) != 2:
            raise InputError(f"join takes pairs of nodes, such as [(a, b)]; {pair!r:.60} is none")
        numbers = [number for end in ends for number in self._find(end, "join")]
        if len(set(numbers)) != 2:
            raise InputError(f"join has {ends!r:.60}, which is not two different nodes")
        return numbers

    def _split_pair(self, text: Typed) -> Sequence[Hashable]:
        """Split `A,B` into two nodes.

        A name may have a comma in it, so find the one that has a node on each side.
        """
        words = text.split(",")
        splits = [
            (Typed(",".join(words[:cut]).strip()), Typed(",".join(words[cut:]).strip()))
            for cut in range(1, len(words))
        ]
        known = [pair for pair in splits if all(self._matches(end, "join") for end in pair)]
        return next(iter(known or splits), text)

    def attribute(self, name: Hashable) -> list[Any]:
        for node, data in zip(self.nodes, self._data, strict=True):
            if name not in data:
                raise InputError(
                    f"node {node!r} has no attribute {name!r}; "
                    f"it has {list_of_values(data) or 'none'}"
                )
        return [data[name] for data in self._data]

    def has_attribute(self, name: Hashable) -> bool:
        return any(name in data for data in self._data)

    def values_of(self, name: Hashable) -> list[Any]:
        """Return each node's attribute, or `None` where it lacks that."""
        return [data.get(name) for data in self._data]

    def edge_values(self, name: Hashable, pairs: list[tuple[int, int]]) -> list[Any]:
        if self.polygons is None:
            self._refuse_opposed(name)
            return [self._edge_value(name, self.nodes[a], self.nodes[b]) for a, b in pairs]
        if name != "length":
            raise InputError(f"the only edge_weight of polygons is 'length', not {name!r:.40}")
        lengths = self._contacts.shared_lengths(self.ground)
        return [lengths.get((min(pair), max(pair)), 0) for pair in pairs]

    @cached_property
    def ground(self) -> Ground:
        """How the polygons are measured."""
        from skerry.geometry.measures import ground_under

        assert self.polygons
        if self._options.unit not in (None, "map"):
            raise InputError(
                f"for polygons, unit can only be 'map', not {self._options.unit!r:.40}"
            )
        with naming(self.polygons.name):
            return ground_under(self.polygons, in_plane=self._options.unit == "map")

    @cached_property
    def zones(self) -> "Zones | None":
        from skerry.geometry.zones import PolygonZones

        return self.polygons and PolygonZones(self.polygons)

    def is_layer(self, source: object) -> bool:
        """Return whether a value is a raster or polygons to lay over these polygons."""
        if self.polygons is None:
            return False
        if (
            isinstance(source, Grid | Polygons)
            or hasattr(source, "geom_type")
            or hasattr(source, "dims")
        ):
            return True
        if isinstance(source, File) and is_piped(source):
            return True
        if not is_file(source) or not os.path.exists(name := name_of(as_file(source))):
            return False
        return not self.has_attribute(name) and not self._matches(Typed(name), "")

    def _refuse_opposed(self, name: object) -> None:
        for first, second, one_way, other_way in self.graph.graph.get(OPPOSED_EDGES, ()):
            if one_way.get(name) != other_way.get(name):
                raise InputError(
                    f"the edge between {first!r:.40} and {second!r:.40} has one {name} each way; "
                    "make them equal, or if they are two edges, list both in the same direction"
                )

    def _edge_value(self, name: Hashable, first: int, second: int) -> Any:
        """Return an edge's attribute. Those of parallel edges add up, and a `join` has 0."""
        if (data := self.graph.get_edge_data(first, second)) is None:
            return 0
        if not (data and self.graph.is_multigraph()):
            return data.get(name)
        values = [as_written(edge.get(name)) for edge in data.values()]
        return None if None in values else sum(filter(None, values))

    def edge_attributes(self) -> list[Any]:
        edges = () if self.polygons else self.graph.edges(data=True)
        return list(dict.fromkeys(name for *_, data in edges for name in data))

    def attribute_names(self) -> list[Any]:
        return list(dict.fromkeys(chain.from_iterable(self._data)))

    def amount_names(self) -> list[Any]:
        return list(filter(self.has_amount, self.attribute_names()))

    @cached_property
    def positions(self) -> Array | None:
        """Each node's (x, y), if all have those attributes, or `pos`."""
        return positions_in(self._data)

    def by_node(self, values: Array, filler: object) -> Array:
        return values.ravel().copy()

    def by_cell(self, values: Array) -> dict[Any, int]:
        return dict(zip(self.nodes, values.tolist(), strict=True))

    def has_amount(self, name: Hashable) -> bool:
        return any(as_written(data.get(name)) is not None for data in self._data)

    @cached_property
    def unique_attributes(self) -> dict[Any, list[str]]:
        """The attributes that name the nodes, with each node's name. Those of text come first."""
        found = {}
        for key in self._data[0]:
            if self.polygons and key == _ROW_NUMBER != self._options.name_by:
                continue
            values = [data.get(key) for data in self._data]
            are_names = all(isinstance(value, str | Integral) for value in values)
            if are_names and len(set(map(str, values))) == len(values):
                found[key] = values

        def rank(key: Hashable) -> tuple[bool, bool]:
            return not isinstance(found[key][0], str), "name" not in str(key).lower()

        return {key: list(map(str, found[key])) for key in sorted(found, key=rank)}

    @cached_property
    def names(self) -> dict[Any, str] | None:
        attribute = self._options.name_by
        if attribute == "":
            return None
        if attribute is None:
            attribute = next(iter(self.unique_attributes), None)
            if attribute is None or not isinstance(self._data[0][attribute], str):
                return None
        elif attribute not in self.unique_attributes:
            self.attribute(attribute)
            raise InputError(f"the attribute {attribute!r} cannot name the nodes: it is not unique")
        return dict(zip(self.nodes, self.unique_attributes[attribute], strict=True))

    def name_of(self, cell: Hashable) -> Hashable:
        return self.names[cell] if self.names else cell

    def shown(self, cell: Hashable) -> str:
        return f"the node {self.name_of(cell)!r:.60}"

    def nodes_of(self, cells: Any, option: str) -> list[int]:
        if self.zones and self.is_layer(cells):
            from skerry.sources.zones import overlapped

            return list(np.flatnonzero(overlapped(self.zones, cells, option)).tolist())
        if isinstance(cells, list) and any(map(self.is_layer, cells)):
            return [number for each in cells for number in self.nodes_of(each, option)]
        is_mask = isinstance(cells, np.ndarray) and cells.dtype == bool
        if is_mask and cells.shape == (len(self.nodes),):
            return list(np.flatnonzero(cells).tolist())
        if isinstance(cells, str) or not isinstance(cells, Iterable) or self.has(cells):
            cells = [cells]
        return [number for cell in cells for number in self._find(cell, option)]

    def _find(self, cell: Hashable, option: str) -> list[int]:
        """Return the node that a value names, or the nodes that an attribute of 0 and 1 marks."""
        found = self._matches(cell, option)
        if len(found) > 1:
            raise InputError(f"{option} has {cell!r:.60}, which names several nodes")
        if found:
            return found
        if isinstance(cell, str):
            marks = [0 if is_missing(mark) else as_written(mark) for mark in self.values_of(cell)]
            if self.has_attribute(cell) and set(marks) <= {0, 1}:
                return [number for number, mark in enumerate(marks) if mark]
        guessed = "" if self.polygons else self.graph.graph.get(GUESSED_ENCODING, "")
        raise InputError(
            f"{option} has {cell!r:.60}, which is not a node of the graph, nor a node's name"
            f"{encoding_doubt(guessed)}"
        )

    def _matches(self, cell: Hashable, option: str) -> list[int]:
        if isinstance(cell, File):  # A front end took a node's name for that of a file.
            cell = Typed(name_of(cell))
        if isinstance(cell, Typed) and (found := self._printed_as(cell, option)):
            return found
        if self.has(cell):
            return [self.numbers[cell]]
        if not isinstance(cell, str):
            return []
        by_attribute = self.unique_attributes.values()
        return list({names.index(cell) for names in by_attribute if cell in names})

    def _printed_as(self, text: str, option: str) -> list[int]:
        """Polygons' numbers are ours, so they give way to a name. So does any node to `name_by`."""
        if (self.polygons or self._options.name_by) and self.names:
            named = [number for number, name in enumerate(self.names.values()) if name == text]
            if named:
                return named
        found = [
            number
            for number, node in enumerate(self.nodes)
            if text == str(node) or (isinstance(node, tuple) and text == ",".join(map(str, node)))
        ]
        if self.polygons and found:
            for field, values in self.unique_attributes.items():
                if text in values and [values.index(text)] != found:
                    raise InputError(
                        f"{Option(option, text)} is one feature's number and "
                        f"another's {field!r:.40}; "
                        f"say which field is meant with {Option('name_by')}"
                    )
        return found

    def has(self, node: object) -> bool:
        try:
            return node in self.numbers
        except TypeError:
            return False

    def cells_of(self, nodes: list[int]) -> tuple[Any, ...]:
        return tuple(self.nodes[node] for node in sorted(nodes))

    def is_attribute(self, name: Hashable) -> bool:
        """Return whether a value names an attribute of the nodes, and not a file."""
        if not isinstance(name, str):
            return False
        return self.has_attribute(name) or not os.path.exists(name)

    def loaded(self, numbers: object, what: str) -> object:
        """Read a table by node. Leave an attribute's name, a dict or a raster as it is."""
        if self.is_attribute(numbers) or not is_file(numbers):
            return numbers
        if self.polygons and has_coordinates(as_file(numbers)):
            return numbers
        from skerry.io.text.pairs import parse_node_values

        file = as_file(numbers)
        with naming(name_of(file)):
            table = parse_node_values(text_of(file), self.nodes, what)
            strangers = [node for node in table if node not in self.numbers]
            if strangers and not self._lists_only_edges:
                warn(f"the graph has no node {list_of_values(strangers)}, so that was left out")
        return table

    def including(self, numbers: object) -> Self:
        """Return the cells with the nodes that only a table has: edges cannot name a lone one."""
        if not self._lists_only_edges or not isinstance(numbers, Mapping):
            return self
        lone = [node for node in numbers if node not in self.numbers]
        if not lone:
            return self
        wider = copy.copy(self)
        for cached in ("unique_attributes", "names", "flat_cells", "positions", *_OF_EDGES):
            vars(wider).pop(cached, None)
        data = self._data + [{} for _ in lone]
        neighbours = self._neighbours + [set() for _ in lone]
        wider.set_nodes(_Nodes(self.nodes + lone, data, neighbours.copy))
        return wider

    def _weights(
        self, weights: object, unscale: bool, name: str = "weights"
    ) -> tuple[Array, Array | None]:
        if self.zones and self.is_layer(weights):
            from skerry.sources.zones import rounded_sums

            raster = as_grid(weights, lazy=True, unscale=unscale)
            return rounded_sums(self.zones, raster, name, self.classes.shape)
        values = np.empty((1, len(self.nodes)), object)
        if isinstance(weights, str):
            values[0] = self.attribute(weights)
        elif isinstance(weights, Mapping):
            values[0] = [weights.get(node) for node in self.nodes]
        else:
            raise InputError(
                f"for a graph, {name} must be a dict by node, an attribute's name or a table's path"
            )
        return values, None


def numeric_attributes(edges: Iterable[Mapping[Any, Any]]) -> list[Any]:
    """Return the attributes that hold a number on some of these edges, and are not their ids."""
    found = {
        name: None
        for data in edges
        for name, value in data.items()
        if not isinstance(value, bool) and as_written(value) is not None
    }
    return [name for name in found if str(name).lower() not in ("id", "key", "index")]


def _as_networkx(graph: "nx.Graph", options: GraphOptions) -> "nx.Graph":
    if options.adjacency is not None:
        raise InputError("adjacency has no meaning for a graph, whose edges give the neighbours")
    if options.snap is not None:
        raise InputError(f"snap is for polygons; a graph takes more edges by {Option('join')}")
    if options.unit is not None:
        raise InputError(f"{Option('unit')} is for a map; a graph's edges have their own lengths")
    if hasattr(graph, "to_networkx_graph"):
        from skerry.io.vector.graph import from_gerrychain

        graph = from_gerrychain(graph)
    if not len(graph):
        raise InputError("the graph has no nodes")
    if graph.is_directed():
        raise InputError(
            "the graph is directed, but this needs an undirected one; see to_undirected()"
        )
    return graph


def _of_graph(graph: "nx.Graph") -> _Nodes:
    data = [dict(data) for _, data in graph.nodes(data=True)]
    return _Nodes(list(graph), data, partial(_neighbours_in, graph))


def _neighbours_in(graph: "nx.Graph") -> list[set[int]]:
    numbers = {node: number for number, node in enumerate(graph)}
    return [{numbers[x] for x in others if x != node} for node, others in graph.adjacency()]


def _of_polygons(polygons: Polygons, contacts: "Neighbours", options: GraphOptions) -> _Nodes:
    if polygons.has_own_index:
        warn(
            "the nodes are the rows' positions, from 0, which differ from the frame's index; "
            "look them up with iloc, or call reset_index() first"
        )
    adjacency = 4 if options.adjacency is None else one_of(options.adjacency, "adjacency", (4, 8))
    count = len(polygons.geometries)
    neighbours: list[set[int]] = [set() for _ in range(count)]
    for first, second in contacts.pairs(at_points=adjacency == 8):
        neighbours[first].add(second)
        neighbours[second].add(first)
    columns = {name: values.tolist() for name, values in polygons.fields.items()}
    data = [{name: values[node] for name, values in columns.items()} for node in range(count)]
    return _Nodes(list(range(count)), data, neighbours.copy)
