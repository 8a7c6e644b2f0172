"""Planning units: the cells of a raster, polygons, the nodes of a graph, or Marxan's units."""

import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skerry.errors import InputError
from skerry.formatting import counted
from skerry.geometry.zones import Zones
from skerry.io.marxan.read import Marxan
from skerry.io.text.cells import is_missing
from skerry.model.grid import Grid
from skerry.model.polygons import Polygons
from skerry.model.sums import as_written
from skerry.model.values import canonical, doubles_in, list_of_values
from skerry.options import Option
from skerry.reserves.engine.problem import Boundaries
from skerry.results.locations import Located
from skerry.runtime.arrays import Array
from skerry.sources.cells import GridCells
from skerry.sources.file import File, is_file, name_of
from skerry.sources.graph_cells import GraphCells, GraphOptions, numeric_attributes
from skerry.sources.grids import as_grid
from skerry.sources.typed import Typed
from skerry.sources.zones import class_areas, least_in, on_own_cells, open_layer, sums_in

if TYPE_CHECKING:
    import networkx as nx

_SLIVERS = 2e-3  # So much of a perimeter can be left over at the corners of closed slivers.
_SIDE_NAMES = ("boundary", "shared_perim", "length")
_LIKE_A_SIDE = re.compile("bound|perim|len|shared", re.IGNORECASE)
_LIKE_AN_ID = re.compile(r"(^|_|pu|object|geo)id$", re.IGNORECASE)


class Units(Located, ABC):
    """`ids` are what results call the units.

    A unit that has no cost, and so cannot be chosen, has NaN in `costs`.
    """

    ids: list[Any]
    costs: Array
    boundaries: Boundaries
    cells: Array = np.zeros(0, int)  # Flat, in the grid.
    _unscale = True

    @property
    def has_gaps(self) -> bool:
        """Whether a map of the units shows any ground that is in none."""
        return self.grid is None or len(self.cells) < self.grid.shape[0] * self.grid.shape[1]

    def name_of(self, unit: int) -> str:
        return f"{self.ids[unit]!r:.40}"

    @abstractmethod
    def amounts(self, source: object, name: str) -> Array:
        """Return each unit's number from a raster, or from a field."""

    @abstractmethod
    def class_areas(self, raster: Grid, name: str) -> dict[Any, Array]:
        """Return the area in each unit of each class that a raster has in any."""

    def range_areas(self, layer: Polygons, kinds: Array) -> Iterator[Array]:
        """Yield the area in each unit of the layer's features of each kind, from 0."""
        raise InputError("the units have no shapes to lay ranges over")

    @abstractmethod
    def mask(self, source: object, option: str) -> Array:
        """Return the units that a mask, a field or a list names."""

    def _raster_sums(
        self, zones: Zones, source: object, name: str, must_cover: bool = False
    ) -> Array:
        raster = as_grid(source, lazy=True, unscale=self._unscale)
        if (least := least_in(zones, raster, name)) < 0:
            raise InputError(
                f"{name} is {least:g} in a cell under the units, but must be 0 or more; "
                "if that marks no data, set it as the raster's nodata"
            )
        return sums_in(zones, raster, name, must_cover)

    def _check(self, values: Array, name: str) -> Array:
        if (wrong := np.flatnonzero(~(values >= 0) | (values == np.inf))).size:
            raise InputError(
                f"{name} is {values[wrong[0]]:g} at the unit {self.name_of(wrong[0])}, but must be "
                "a finite number of 0 or more"
            )
        return values

    def _mark_listed(self, source: Any, option: str) -> Array:
        numbers = {each: number for number, each in enumerate(self.ids)}
        marks = np.zeros(len(self.ids), bool)
        is_one = isinstance(source, str) or not isinstance(source, Iterable)
        for each in [source] if is_one else source:
            key = each if isinstance(each, Typed) and each in numbers else _as_id(each)
            if not isinstance(key, Hashable) or key not in numbers:
                raise InputError(f"{option} has {each!r:.60}, which is not a unit")
            marks[numbers[key]] = True
        return marks


def _by_kind(shapes: Array, kinds: Array) -> Iterator[Any]:
    """Yield the union of each kind's shapes, so that land in two of them counts once."""
    import shapely

    for kind in range(kinds.max() + 1):
        yield shapely.union_all(shapes[kinds == kind])


def _as_id(value: object) -> Any:
    """Return a typed whole number as one."""
    return canonical(value) if isinstance(value, Typed) else value


class CellUnits(Units):
    def __init__(self, grid: Grid, unscale: bool, unit: str | None) -> None:
        self._unscale = unscale
        self._unit = unit
        self._cells = GridCells(grid, None, unscale, unit)
        self.grid = grid
        costs = doubles_in(grid, "the cost")
        self.cells = np.flatnonzero(~np.isnan(costs))
        if not len(self.cells):
            raise InputError("the raster of costs has no data, so there are no units")
        rows, cols = np.divmod(self.cells, grid.shape[1])
        self.ids = list(zip(rows.tolist(), cols.tolist(), strict=True))
        self.costs = self._check(costs.flat[self.cells], "the cost")
        self.boundaries = self._sides(rows, cols)

    def _sides(self, rows: Array, cols: Array) -> Boundaries:
        metric = self._cells.metric
        numbers = np.full(np.add(metric.shape, 2), -1)
        numbers[rows + 1, cols + 1] = np.arange(len(rows))
        neighbours = [
            numbers[rows + down, cols + right] for down, right in ((1, 2), (2, 1), (1, 0), (0, 1))
        ]
        others = np.array(neighbours)
        sides = (
            (rows, cols + 1, 1, 0),
            (rows + 1, cols, 0, 1),
            (rows, cols, 1, 0),
            (rows, cols, 0, 1),
        )
        # A side that is off the Earth, at a world map's edge, has no length.
        lengths = np.nan_to_num([metric.line_lengths(*side) for side in sides])
        directions, first = np.nonzero(others[:2] >= 0)
        exposed = (lengths * (others < 0)).sum(axis=0)
        first = np.ascontiguousarray(first)
        return Boundaries(first, others[directions, first], lengths[directions, first], exposed)

    def amounts(self, source: object, name: str) -> Array:
        sums = self._raster_sums(self._cells.zones, source, name)[self.cells]
        return self._check(np.nan_to_num(sums, posinf=np.inf, neginf=-np.inf), name)

    def class_areas(self, raster: Grid, name: str) -> dict[Any, Array]:
        metres = self._cells.metric.metres_a_unit
        areas = class_areas(self._cells.zones, raster, name, metres, self._unit)
        return {value: each[self.cells] for value, each in areas.items() if each[self.cells].any()}

    def range_areas(self, layer: Polygons, kinds: Array) -> Iterator[Array]:
        from skerry.geometry.overlay import on_grid
        from skerry.geometry.ranges import areas_in_cells

        grid = self._cells.classes
        for shape in _by_kind(on_grid(layer, grid, only_near=True), kinds):
            yield areas_in_cells(shape, grid, self._cells.metric)[self.cells]

    def mask(self, source: object, option: str) -> Array:
        cells = self._cells
        is_layer = is_file(source) or hasattr(source, "geom_type") or hasattr(source, "dims")
        if is_layer or getattr(source, "shape", None) == cells.classes.shape:
            source = open_layer(source)
        marks = np.zeros(cells.classes.values.size, bool)
        marks[cells.flat_cells[cells.nodes_of(source, option)]] = True
        # A park may reach beyond the units. But a cell that is named for itself is meant to be one.
        names_cells = not isinstance(source, Polygons) and (
            not isinstance(source, Grid) or on_own_cells(cells.zones, source, option)
        )
        outside = np.setdiff1d(np.flatnonzero(marks), self.cells, assume_unique=True)
        if len(outside) and option == "locked_in" and names_cells:
            first = divmod(int(outside[0]), cells.classes.shape[1])
            raise InputError(
                f"{counted(len(outside), 'locked-in cell')} with no cost, such as {first}, cannot "
                "be in a reserve; give them a cost, which may be 0, or leave them out of locked_in"
            )
        return marks[self.cells]


class NodeOptions(NamedTuple):
    """`other_fields` are those of features and locks, which like the cost's are never the ids."""

    cost: Any
    name_by: str | None
    snap: float | str | None
    has_penalty: bool
    other_fields: list[str]
    unscale: bool
    unit: str | None


class NodeUnits(Units):
    """Polygons, or the nodes of a graph."""

    def __init__(self, source: object, options: NodeOptions) -> None:
        graph_options = GraphOptions(
            None, None, options.snap, None, options.name_by, unit=options.unit
        )
        cells = self._cells = GraphCells(source, graph_options)
        self._unscale = options.unscale
        self._unit = options.unit
        self.polygons = cells.polygons
        self.positions = None if cells.polygons else cells.positions
        if options.cost is None and not cells.has_amount("cost"):
            raise InputError(
                f"{Option('cost')} must name a field of the units: "
                f"{list_of_values(cells.amount_names())}"
            )
        cost = "cost" if options.cost is None else options.cost
        self.ids = self._ids(options.name_by, [cost, "cost", *options.other_fields])
        if self.is_field(cost):
            self.costs = self._field(cost, "the cost")
        else:
            self.costs = self._sums(cost, "the cost", must_cover=True)
            self._check(np.where(np.isnan(self.costs), 0, self.costs), "the cost")
        self.boundaries = self._sides(options.has_penalty)

    def _ids(self, name_by: object, others: list[Any]) -> list[Any]:
        cells = self._cells
        if name_by is not None:
            return cells.attribute(name_by) if cells.names else cells.nodes
        keys = [key for key in cells.unique_attributes if key not in filter(_is_text, others)]
        if not self.polygons or not keys:
            return cells.nodes
        texts = [key for key in keys if _is_text(cells.attribute(key)[0])]
        likely = [key for key in keys if _LIKE_AN_ID.search(str(key))]
        return cells.attribute((texts or likely or keys)[0])

    def _field(self, field: str, name: str) -> Array:
        """Return each unit's number, or NaN where it has none."""
        if not self._cells.has_attribute(field):
            self._cells.attribute(field)  # It says which there are.
        values = self._cells.values_of(field)
        is_known = np.array([not is_missing(value) for value in values])
        numbers = _floats(values)
        self._check(np.where(is_known, numbers, 0), name)
        return np.where(is_known, numbers, np.nan)

    def _sides(self, has_penalty: bool) -> Boundaries:
        cells = self._cells
        starts, heads = cells.adjacency
        tails = np.repeat(np.arange(len(self.ids)), np.diff(starts))
        a = tails[tails < heads]
        b = heads[tails < heads].astype(np.int64)
        pairs = list(zip(a.tolist(), b.tolist(), strict=True))
        if self.polygons:
            from skerry.geometry.measures import perimeters

            shared = Boundaries(
                a, b, np.array(cells.edge_values("length", pairs), float), self.costs
            )
            around = perimeters(self.polygons.geometries, cells.ground)
            exposed = around - shared.by_unit(shared.lengths, shared.lengths)
            return shared._replace(exposed=np.where(exposed > _SLIVERS * around, exposed, 0))
        attributes = cells.edge_attributes()
        name: Hashable = next((each for each in _SIDE_NAMES if each in attributes), None)
        if name is None:
            name = _other_side_name(cells.graph, has_penalty)
        lengths = _floats([1] * len(a) if name is None else cells.edge_values(name, pairs))
        if not (lengths >= 0).all():
            raise InputError(f"every edge needs a {name} of 0 or more")
        exposed = _floats(
            [data.get("boundary_perim", 0) for _, data in cells.graph.nodes(data=True)]
        )
        return Boundaries(a, b, lengths, self._check(exposed, "boundary_perim"))

    def is_field(self, source: object) -> bool:
        return self._cells.is_attribute(source)

    def amounts(self, source: Any, name: str) -> Array:
        if self.is_field(source):
            return np.nan_to_num(self._field(source, name))
        return self._check(np.nan_to_num(self._sums(source, name), posinf=np.inf), name)

    def _sums(self, source: object, name: str, must_cover: bool = False) -> Array:
        if self._cells.zones is None:
            raise InputError(f"for a graph, {name} is an attribute's name, not {source!r:.60}")
        return self._raster_sums(self._cells.zones, source, name, must_cover)

    def class_areas(self, raster: Grid, name: str) -> dict[Any, Array]:
        if self._cells.zones is None:
            raise InputError("a graph has no shapes to lay a raster of classes over")
        metres = self._cells.ground.metres_a_unit
        return class_areas(self._cells.zones, raster, name, metres, self._unit)

    def range_areas(self, layer: Polygons, kinds: Array) -> Iterator[Array]:
        import shapely

        from skerry.geometry.projection import across_the_date_line, lay_over
        from skerry.geometry.ranges import areas_in_polygons

        assert self.polygons
        crs = self.polygons.crs
        units = across_the_date_line(self.polygons.geometries, crs)
        for shape in _by_kind(lay_over(layer, crs, shapely.total_bounds(units), True), kinds):
            yield areas_in_polygons(shape, units, self._cells.ground)

    def mask(self, source: object, option: str) -> Array:
        if self._cells.is_layer(source):
            return np.isin(np.arange(len(self.ids)), self._cells.nodes_of(source, option))
        if isinstance(source, File):
            source = Typed(name_of(source))
        listed = source if isinstance(source, list | tuple | set) else [source]
        if self.ids is not self._cells.nodes and not any(
            map(self._cells.has_attribute, filter(_is_text, listed))
        ):
            return self._mark_listed(source, option)
        return np.isin(np.arange(len(self.ids)), self._cells.nodes_of(source, option))


def _other_side_name(graph: "nx.Graph", has_penalty: bool) -> Hashable:
    """Return the edges' attribute that plainly is their length, or `None` if each is 1 long."""
    numeric = numeric_attributes(data for *_, data in graph.edges(data=True))
    likely: list[Hashable] = [name for name in numeric if _LIKE_A_SIDE.search(str(name))]
    if len(likely) == 1:
        return likely[0]
    if numeric and has_penalty:
        raise InputError(
            f"the edges have {list_of_values(numeric)}; for a boundary penalty, call the one that "
            "is the length of a shared side 'boundary'"
        )
    return None


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _floats(values: list[Any]) -> Array:
    numbers = (value if isinstance(value, float) else as_written(value) for value in values)
    return np.array([np.nan if number is None else number for number in numbers], float)


class MarxanUnits(Units):
    def __init__(self, marxan: Marxan) -> None:
        self.ids = marxan.ids
        self.costs = marxan.costs
        self.positions = marxan.positions
        sides = np.zeros((0, 3)) if marxan.sides is None else marxan.sides
        a, b = sides[:, :2].T.astype(np.int64)
        lengths = sides[:, 2]
        exposed = np.bincount(a[a == b], lengths[a == b], len(self.ids)).astype(float)
        is_shared = (a != b) & (lengths > 0)
        self.boundaries = Boundaries(a[is_shared], b[is_shared], lengths[is_shared], exposed)

    def amounts(self, source: object, name: str) -> Array:
        raise InputError("Marxan's files bring their own features and costs")

    def class_areas(self, raster: Grid, name: str) -> dict[Any, Array]:
        raise InputError("Marxan's files bring their own features and costs")

    def mask(self, source: object, option: str) -> Array:
        return self._mark_listed(source, option)
