"""The cells, classes and amounts of a source, and the conditions that options put on them."""

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from skerry.errors import InputError, warn
from skerry.graph.board import UNUSABLE
from skerry.model.polygons import Polygons
from skerry.model.reading import Reading
from skerry.model.sums import Amount, AmountSum, ClassSum, ExactSum, as_written, majority_of
from skerry.model.values import (
    as_list,
    cells_equal_to,
    distinct,
    list_of_values,
    refuse_words,
    spellings,
    split_missing,
)
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.runtime.limits import Budget, default_memory
from skerry.runtime.threads import Progress
from skerry.sources.cells import Cells, GridCells
from skerry.sources.checks import whole_number, worker_pool
from skerry.sources.graph_cells import GraphCells, GraphOptions
from skerry.sources.grids import is_graph, open_source, with_crs
from skerry.sources.search import checked_memory
from skerry.sources.typed import Typed

Class = tuple[Any, ...]
"""The spellings of one class on the map; none if the map lacks it."""

Condition = ClassSum | ExactSum

_ONLY_FOR_GRAPHS = {
    "attribute": "names the class of a graph's nodes",
    "name_by": "names a graph's nodes or polygons",
    "snap": "closes gaps between polygons",
    "join": "adds neighbours to a graph or polygons",
}


def cells_of_source(source: object, options: GraphOptions, unscale: bool) -> Cells:
    needs = Reading(takes_graph=True, takes_polygons=True, even_spaces="separators")
    source = with_crs(open_source(source, needs), options.crs, unscale)
    if is_graph(source) or isinstance(source, Polygons):
        return GraphCells(source, options).snapshot()
    for option, use in _ONLY_FOR_GRAPHS.items():
        if getattr(options, option) not in (None, ""):
            raise InputError(f"{Option(option)} {use}; a grid has no use for it")
    return GridCells(source, options.adjacency, unscale, options.unit)


def with_amounts(cells: Cells, amounts: object) -> tuple[Cells, dict[Any, Any]]:
    """Read any tables among the amounts, and add the nodes that only they have."""
    if amounts is not None and not isinstance(amounts, Mapping):
        raise InputError(
            f"amounts takes a dict such as {{'pop': 'people.tif'}}, not {amounts!r:.60}"
        )
    loaded = {name: cells.loaded(source, str(name)) for name, source in (amounts or {}).items()}
    for numbers in loaded.values():
        cells = cells.including(numbers)
    return cells, loaded


def size_range(size: object) -> tuple[int, int] | None:
    if size is None:
        return None
    ends = size if isinstance(size, tuple | list) and len(size) == 2 else (size, size)
    low, high = (whole_number(end, "size", 1) for end in ends)
    if low > high:
        raise InputError(f"size runs from {low} down to {high}; give (low, high)")
    return low, high


def checked_budget(
    memory: object, force: object, workers: object, progress: Progress | None
) -> Budget:
    """Check the options for memory and threads, and return them as a budget.

    A memory of 0 stands for the default, which is read when a question is asked.
    """
    return Budget(worker_pool(workers, progress), checked_memory(memory) or 0, bool(force))


def question_budget(budget: Budget, remedy: str) -> Budget:
    return replace(budget, memory=budget.memory or default_memory(), remedy=remedy)


def checked_folder(checkpoint: object) -> str | None:
    if checkpoint is None:
        return None
    if not isinstance(checkpoint, str | os.PathLike) or not os.fspath(checkpoint):
        raise InputError(f"checkpoint must be a folder's path, not {checkpoint!r}")
    return os.fsdecode(checkpoint)


def count_budget(budget: Budget, folder: str | None, loose: bool) -> Budget:
    """Return the budget of a count. One that checks the rounding has a folder inside the other."""
    if folder is None:
        return replace(budget, memory_remedy=f"{Option('checkpoint')} counts on disk; ")
    return replace(budget, checkpoint=folder if loose else os.path.join(folder, "skerry-strict"))


class Conditions:
    """Turns the names in options into classes and amounts."""

    def __init__(
        self,
        cells: Cells,
        attribute: object,
        amounts: Mapping[Any, Any],
        exclude: object,
        avoiding: object,
        unscale: bool,
    ) -> None:
        self.cells = cells
        self._has_classes = cells.is_grid or attribute is not None
        self._values, self._missing = split_missing(cells.classes.values, cells.classes.nodata)
        self._is_usable: Array | None = None if self._missing is None else ~self._missing
        if exclude is not None:
            for name in as_list(exclude, "exclude"):
                excluded = self.cells_in(self.class_named(name, "exclude", warns=False))
                self._is_usable = self.usable & ~excluded
        if avoiding is not None and (avoided := cells.nodes_of(avoiding, "avoiding")):
            self._is_usable = self.usable.copy()
            self._is_usable.flat[cells.flat_cells[avoided]] = False
        self._amounts = {
            name: cells.amount(source, name, self.usable, unscale)
            for name, source in amounts.items()
        }

    @property
    def usable(self) -> Array:
        return np.ones(self._values.shape, bool) if self._is_usable is None else self._is_usable

    def mark_unusable(self, kinds: Array) -> None:
        if self._is_usable is not None:
            kinds[~self._is_usable] = UNUSABLE

    def cells_in(self, held: Class) -> Array:
        return cells_equal_to(self._values, list(held))

    def class_named(self, name: object, option: str, warns: bool = True) -> Class:
        if not self._has_classes:
            raise InputError(
                f"{option} has {name!r:.40}, which is no numeric attribute of the nodes; a class "
                f"needs {Option('attribute')} to name the nodes' class"
            )
        if isinstance(name, list | tuple | set):
            raise InputError(f"{option} takes one class, not {name!r:.60}")
        grid = self.cells.classes
        wanted = as_list(name, option)
        refuse_words(grid, wanted, option)
        held = tuple(spellings(grid, wanted))
        if self.cells_in(held).any():
            return held
        if warns:
            present = self._values if self._missing is None else self._values[~self._missing]
            found = list_of_values(distinct(present), grid.provenance.shading)
            warn(f"{option} names the class {name!r}, but the map has only {found}")
        return ()

    @property
    def amounts_in_use(self) -> Mapping[Any, Amount]:
        return self._amounts

    def is_amount(self, name: object) -> bool:
        """Return whether a name stands for an amount, and not for a class.

        A name in `amounts` comes first, then a class, and then a node's attribute.
        """
        if not isinstance(name, Hashable) or name in self._amounts:
            return isinstance(name, Hashable)
        if not self.cells.has_amount(name):
            return False
        return not (self._has_classes and self.class_named(name, "", warns=False))

    def amount_named(self, name: object, option: str) -> Amount:
        if not self.is_amount(name):
            known = list_of_values(dict.fromkeys([*self._amounts, *self.cells.amount_names()]))
            raise InputError(
                f"{option} has {name!r:.40}, which is not an amount: neither a numeric attribute "
                f"of the nodes, nor a map named in {Option('amounts')}; there are {known or 'none'}"
            )
        if name not in self._amounts:
            self._amounts[name] = self.cells.amount(name, name, self.usable)
        return self._amounts[name]

    def bounds(self, given: object, option: Literal["at_least", "at_most"]) -> list[Condition]:
        if given is not None and not isinstance(given, Mapping):
            raise InputError(f"{option} takes a dict such as {{'S': 4}}, not {given!r:.60}")
        return [self._bound(name, number, option) for name, number in (given or {}).items()]

    def _bound(self, name: object, number: object, option: str) -> Condition:
        if not self.is_amount(name):
            cells = self.cells_in(self.class_named(name, option))
            count = whole_number(number, f"{option}[{name!r}]", 0)
            return (
                ClassSum(cells, low=count) if option == "at_least" else ClassSum(cells, high=count)
            )
        if isinstance(number, bool) or (bound := as_written(number)) is None:
            raise InputError(f"{option}[{name!r}] must be a finite number, not {number!r:.60}")
        amount = self.amount_named(name, option)
        return amount.between(bound, None) if option == "at_least" else amount.between(None, bound)

    def winner(self, name: object) -> Any:
        """Split typed text into two amounts, if it names any. A class may have a comma in it."""
        if not isinstance(name, Typed):
            return name
        pair = tuple(name.split(","))
        return pair if len(pair) == 2 and any(map(self.is_amount, pair)) else str(name)

    def votes(self, name: object) -> tuple[Array, Array]:
        """Return what each cell gives a winner, and what it gives both sides, as doubles."""
        name = self.winner(name)
        if not isinstance(name, tuple | list):
            own = self.cells_in(self.class_named(name, "by_wins", warns=False)).astype(float)
            return own, np.ones(own.shape)
        first, second = (self.amount_named(each, "by_wins") for each in name)
        own = (first.numerators / first.denominator).astype(float)
        return own, own + (second.numerators / second.denominator).astype(float)

    def majority(self, name: object, option: str) -> Condition:
        """Return the sum that is 1 or more where a class, or the first of two amounts, wins."""
        name = self.winner(name)
        if (
            not isinstance(name, tuple | list)
            or len(name) != 2
            or not any(map(self.is_amount, name))
        ):
            if self.is_amount(name):
                raise InputError(
                    f"{option} takes a class or two amounts, such as ('dem', 'rep'), not one amount"
                )
            return majority_of(self.cells_in(self.class_named(name, option)))
        first, second = (self.amount_named(each, option) for each in name)
        return ExactSum(first.minus(second).numerators, 1, None)


def in_words(
    conditions: Iterable[Condition], loose: bool, copies: int = 1
) -> list[ClassSum | AmountSum]:
    return [
        each
        for condition in conditions
        for each in (
            condition.in_words(loose, copies) if isinstance(condition, ExactSum) else [condition]
        )
    ]


def are_rounded(conditions: Iterable[Condition], copies: int = 1) -> bool:
    """Return whether some amount has too many digits for a word."""
    return any(isinstance(each, ExactSum) and each.excess_bits(copies) for each in conditions)


def check_rounding(loosely: object, tightly: object) -> None:
    """Refuse an answer that depends on which way the amounts were rounded.

    The exact answer lies between those with the amounts rounded each way.
    """
    if loosely != tightly:
        raise InputError(
            "the amounts have too many digits to tell whether a sum that is all but equal to a "
            "bound meets it; round them to fewer decimals"
        )
