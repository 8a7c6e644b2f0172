"""The caller's cells, and how they map to a board's nodes. `graph_cells` has those of graphs."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from skerry.errors import InputError
from skerry.graph.adjacency import Adjacency, adjacency_of_edges
from skerry.graph.board import UNUSABLE, Board, Lattice, ReadingOrder
from skerry.model.grid import Grid
from skerry.model.metric import Metric, side_metric
from skerry.model.polygons import Polygons
from skerry.model.stagger import Stagger
from skerry.model.sums import Amount, as_written
from skerry.model.values import canonical, numbers_in
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.sources.checks import one_of
from skerry.sources.file import File
from skerry.sources.grids import as_grid
from skerry.sources.land import stagger_of
from skerry.sources.typed import Typed

if TYPE_CHECKING:
    from skerry.geometry.zones import Zones

_LENGTH_DECIMALS = 3  # Metres on the ground are rounded to these, so that their sums stay short.


class Cells(ABC):
    """`classes` has each cell's value. A graph's is one row, in the order of its nodes."""

    classes: Grid
    adjacency: Adjacency
    lattice: Lattice | None = None
    stagger: Stagger | None = None
    is_grid = False

    @property
    @abstractmethod
    def zones(self) -> "Zones | None":
        """The cells as places that a raster or a layer can be laid over, if they have any."""

    @abstractmethod
    def by_node(self, values: Array, filler: object) -> Array:
        """Return an array shaped like `classes` as one item a node."""

    @abstractmethod
    def by_cell(self, values: Array) -> Array | dict[Any, int]:
        """Return one item a node in the form that the caller expects."""

    @abstractmethod
    def nodes_of(self, cells: object, option: str) -> list[int]:
        """Return the nodes of a cell, or of several."""

    @abstractmethod
    def cells_of(self, nodes: list[int]) -> tuple[Any, ...]:
        """Return a group as the caller sees it."""

    def loaded(self, numbers: object, what: str) -> object:
        """Return a source of weights or amounts in the form that `weights` and `amount` take."""
        return numbers

    def including(self, numbers: object) -> Self:
        """Return the cells, with any that only these weights or amounts can tell of."""
        return self

    @abstractmethod
    def edge_values(self, name: Hashable, pairs: list[tuple[int, int]]) -> list[Any]:
        """Return an attribute of the edge between each two nodes, or `None` where it has none."""

    def amount_names(self) -> list[Any]:
        """Return the numeric attributes of the cells."""
        return []

    def name_of(self, cell: Hashable) -> Hashable:
        return cell

    def has_amount(self, name: Hashable) -> bool:
        """Return whether the cells have a numeric attribute of this name."""
        return False

    def amount(self, source: object, name: Hashable, usable: Array, unscale: bool = True) -> Amount:
        """Return each usable cell's exact number, shaped like `classes`, and 0 for the others."""
        values, missing = self._weights(source, unscale, f"the amount {name!r}")
        is_known = usable if missing is None else usable & ~missing
        held, codes = (
            (values[is_known], np.arange(is_known.sum()))
            if values.dtype == object
            else np.unique(values[is_known], return_inverse=True)
        )
        numbers = list(map(as_written, held))
        is_bad = usable & ~is_known
        is_bad[is_known] = np.array([number is None for number in numbers], bool)[codes]
        if is_bad.any():
            raise InputError(
                f"the amount {name!r} of {self.cell_at(int(np.argmax(is_bad)))!r} is missing "
                "or not a finite number; give it one, or leave the cell out"
            )
        ratios = [(number or 0).as_integer_ratio() for number in numbers]
        denominator = math.lcm(*{below for _, below in ratios})
        numerators = np.zeros(usable.shape, object)
        numerators[is_known] = np.array([a * (denominator // b) for a, b in ratios], object)[codes]
        return Amount(numerators, denominator)

    @cached_property
    def flat_cells(self) -> Array:
        """For each node, its cell's index in `classes` when that is flat."""
        return self.by_node(np.arange(self.classes.values.size).reshape(self.classes.shape), -1)

    def shown(self, cell: Hashable) -> str:
        return f"the cell {cell}"

    def cell_at(self, flat_cell: int) -> Hashable:
        cell: Hashable = self.cells_of([int(np.argmax(self.flat_cells == flat_cell))])[0]
        return cell

    @abstractmethod
    def _weights(
        self, weights: object, unscale: bool, name: str = "weights"
    ) -> tuple[Array, Array | None]:
        """Return weights shaped like `classes`, and where they are missing."""

    def board(self, kinds: Array, required: list[int]) -> Board:
        by_node = self.by_node(kinds, UNUSABLE)
        return Board(by_node, self.adjacency, np.array(required, np.int64), self.lattice)

    def weights(self, weights: object, usable: Array, unscale: bool) -> tuple[Array, bool]:
        """Return each usable node's weight without rounding, and whether all are integers."""
        values, missing = self._weights(weights, unscale)
        if missing is not None:
            values = np.where(missing, math.nan, values.astype(object))
        values = np.where(usable, self.by_node(values, 0), np.zeros(1, values.dtype))
        if values.dtype == object or values.dtype.itemsize > 8:
            values = np.array([_exact(value) for value in values.tolist()], object)
            unusable = np.array(
                [isinstance(value, float) and not math.isfinite(value) for value in values]
            )
            whole = all(isinstance(value, int) for value in values)
        else:
            unusable = ~np.isfinite(values)
            whole = values.dtype.kind != "f"
            is_large = whole and max(int(values.max()), -int(values.min())) > 2**53
            values = values.astype(object if is_large else float)
        if unusable.any():
            (cell,) = self.cells_of([int(np.argmax(unusable))])
            raise InputError(
                f"the weight of {cell!r} is missing or not a finite number; "
                "give it one, or leave the cell out with "
                f"{Option('avoiding')} or {Option('exclude')}"
            )
        return values, whole


def _exact(value: object) -> int | float | Fraction:
    if isinstance(value, str):
        value = canonical(value)
    if isinstance(value, Integral | np.bool_):
        return int(value)
    if not isinstance(value, Real | Decimal) or value != value or abs(value) == math.inf:
        return math.nan
    return Fraction(*value.as_integer_ratio())  # type: ignore[union-attr]


def _typed_cell(text: str, option: str) -> tuple[int, int]:
    try:
        row, col = map(int, text.strip("() ").split(","))
    except ValueError as error:
        name = Option(option) if option.isidentifier() else option
        raise InputError(f"{name} takes a cell as ROW,COL, or a mask file, not {text!r}") from error
    return row, col


class GridCells(Cells):
    is_grid = True
    _layout: Lattice | ReadingOrder

    def __init__(
        self, source: object, adjacency: object, unscale: bool, unit: object = None
    ) -> None:
        self._unit = unit
        count = 4 if adjacency is None else one_of(adjacency, "adjacency", (4, 6, 8))
        grid = as_grid(source, unscale=unscale)
        self.classes = replace(grid, values=grid.values.copy())
        self.stagger = stagger_of(grid, count, is_default=adjacency is None)
        if self.stagger is None or self.stagger == Stagger():
            self._layout = self.lattice = Lattice(*grid.shape, 6 if self.stagger else count)
            self.adjacency = self.lattice.neighbours()
        else:
            self._layout = ReadingOrder(*grid.shape)
            a, b, _ = self.stagger.neighbours(grid.shape)
            self.adjacency, _ = adjacency_of_edges(grid.values.size, a, b)

    @cached_property
    def zones(self) -> "Zones":
        from skerry.geometry.zones import CellZones

        return CellZones(self.classes)

    @cached_property
    def metric(self) -> Metric:
        return side_metric(self.classes, self._unit)

    def by_node(self, values: Array, filler: object) -> Array:
        return self._layout.to_nodes(values, filler)

    def by_cell(self, values: Array) -> Array | dict[Any, int]:
        return self._layout.to_grid(values).astype(object)

    def nodes_of(self, cells: Any, option: str) -> list[int]:
        rows, cols = self.classes.shape
        if isinstance(cells, list) and any(isinstance(each, Typed | File) for each in cells):
            return [node for each in cells for node in self.nodes_of(each, option)]
        if isinstance(cells, Typed):
            cells = _typed_cell(cells, option)
        if self._is_mask(cells):
            from skerry.sources.zones import overlapped

            mask = overlapped(self.zones, cells, f"the mask of {option}").reshape(rows, cols)
            return list(np.flatnonzero(self._layout.to_nodes(mask, False)).tolist())
        try:
            pairs = np.array(list(cells))
        except (TypeError, ValueError):
            pairs = np.array([[math.nan]])
        if not len(pairs):
            return []
        if pairs.dtype.kind not in "iu" or pairs.shape[-1] != 2 or pairs.ndim > 2:
            raise InputError(f"{option} takes cells as (row, col) pairs, not {cells!r:.60}")
        listed = pairs.reshape(-1, 2).tolist()
        for row, col in listed:
            if not (0 <= row < rows and 0 <= col < cols):
                raise InputError(
                    f"{option} has ({row}, {col}), which is outside the {rows} x {cols} map"
                )
        return [self._layout.node(row, col) for row, col in listed]

    def edge_values(self, name: Hashable, pairs: list[tuple[int, int]]) -> list[Any]:
        if name != "length":
            raise InputError(f"a grid's only edge_weight is 'length', not {name!r:.40}")
        ends = [(self._cell(first), self._cell(second)) for first, second in pairs]
        if self.stagger:  # Only diamonds that are not in neighbouring lines have no side in common.
            axis = int(self.stagger.by_columns)
            return [
                float(self.stagger.is_hexagonal or abs(a[axis] - b[axis]) == 1) for a, b in ends
            ]
        first, second = np.reshape(ends, (-1, 2, 2)).transpose(1, 0, 2)
        rows, cols = np.maximum(first, second).T
        is_beside, is_above = (first == second).T
        lengths = self.metric.line_lengths(rows, cols, is_beside * 1, is_above * 1)
        return list(
            (lengths.round(_LENGTH_DECIMALS) if self.metric.ground.earth else lengths).tolist()
        )

    def _is_mask(self, cells: object) -> bool:
        """Return whether a value is a mask of cells, and not a list of them.

        On a map of two columns, rows of whole numbers are (row, col) pairs.
        """
        if isinstance(cells, str | os.PathLike | File | Grid) or hasattr(cells, "dims"):
            return True
        if isinstance(cells, Polygons) or hasattr(cells, "geom_type"):
            return True
        try:
            array = np.asarray(cells)
        except ValueError:
            return False
        return array.ndim == 2 and (
            array.dtype == bool or (array.shape == self.classes.shape and array.shape[1] != 2)
        )

    def cells_of(self, nodes: list[int]) -> tuple[Any, ...]:
        return tuple(map(self._cell, sorted(nodes)))

    @cached_property
    def _cell(self) -> Callable[[int], tuple[int, int]]:
        return lru_cache(1 << 16)(self._layout.cell)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_cell", "zones")}

    def _weights(
        self, weights: object, unscale: bool, name: str = "weights"
    ) -> tuple[Array, Array | None]:
        if isinstance(weights, Mapping):
            raise InputError(f"for a grid, {name} must be a map of the same shape, not a dict")
        if isinstance(weights, list | tuple | np.ndarray) and not hasattr(weights, "mask"):
            exact = weights if isinstance(weights, np.ndarray) else np.array(weights, object)
            if exact.dtype == object and exact.shape == self.classes.shape:
                return exact, None  # Fractions and long integers must not pass through doubles.
        from skerry.sources.zones import on_own_cells, rounded_sums

        raster = as_grid(weights, lazy=True, unscale=unscale)
        if aligned := on_own_cells(self.zones, raster, name):
            return numbers_in(aligned, name)
        return rounded_sums(self.zones, raster, name, self.classes.shape)
