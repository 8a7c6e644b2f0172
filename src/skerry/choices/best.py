"""The best group and the best partition, each with how good it is known to be."""

import math
import os
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from skerry.choices.draw import draw_choices
from skerry.choices.places import Places
from skerry.choices.records import Choice, choice_facts, choice_of
from skerry.choices.text import choice_text
from skerry.choices.write import check_choice_files, save_choices
from skerry.errors import InputError
from skerry.formatting import optimality, rounded_down
from skerry.results.plots import new_axes
from skerry.results.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LONGEST_DRAWING = 20_000  # Characters.

Partition = tuple[tuple[Any, ...], ...]


class BestChoice(Result):
    """A group or a partition with its scores, which can show itself on its map."""

    _places: Places | None

    @property
    def found(self) -> tuple[Any, ...]:
        """The group or the partition."""
        raise NotImplementedError

    def _scores(self) -> dict[str, int | float]:
        raise NotImplementedError

    def _verdict(self) -> str:
        """Return `optimal`, or how far from it the choice can be."""
        raise NotImplementedError

    def _on_its_map(self) -> tuple[Places, Choice]:
        if self._places is None:
            raise InputError("this result was made without a map, so it has none to show")
        return self._places, choice_of(self._places, self.found)

    def _title(self, noun: str) -> str:
        scores = ", ".join(f"{name} {score:.10g}" for name, score in self._scores().items())
        if (verdict := self._verdict()) == "optimal":
            return f"the best {noun}: {scores}"
        return f"the best {noun} found: {scores}, {verdict.partition(':')[0]}"

    @property
    def summary(self) -> str:
        """What `str()` gives below the map: the scores, and how good they are."""
        scores = [f"{name} {score}" for name, score in self._scores().items()]
        return "\n".join([*scores, self._verdict()])

    def _text(self) -> str:
        places, choice = self._on_its_map()
        drawn = choice_text(places, choice)
        if places.noun == "group" and places.grid and len(drawn) > _LONGEST_DRAWING:
            drawn = f"{len(self.found):,} cells, too many to draw here; a file or the JSON has them"
        return f"{drawn}\n{self.summary}"

    def _facts(self) -> dict[str, Any]:
        return choice_facts(*self._on_its_map()) | self._scores()

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the cells as `.csv`, their outlines as `.gpkg`, or a `.png` or an `.svg`."""
        places, choice = self._on_its_map()
        check_choice_files(places, [os.fspath(path)], overwrite)
        save_choices(places, [choice], [os.fspath(path)], self._title(places.noun))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw it on Matplotlib axes, or on new ones, and return them."""
        places, choice = self._on_its_map()
        axes = ax or new_axes()
        draw_choices(axes, places, [choice], self._title(places.noun))
        return axes


class _CellsAndWeight(NamedTuple):
    cells: tuple[Any, ...]
    weight: int | float


class Best(_CellsAndWeight, BestChoice):
    """What `Groups.best` returns. It unpacks as `cells, weight`.

    Attributes:
        cells: The group.
        weight: Its exact weight: an `int` for integer weights, else the nearest `float`.

    >>> best = skerry.Groups([[1, 1, 1]], size=2).best([[5, 1, 7]])
    >>> best.cells, best.weight, best.proven
    (((0, 1), (0, 2)), 8, True)
    """

    _bound: int | float | None = None
    _places: Places | None = None

    def __new__(
        cls,
        cells: tuple[Any, ...],
        weight: float,
        bound: float | None = None,
        _places: Places | None = None,
    ) -> Self:
        best = super().__new__(cls, cells, weight)
        best._bound = bound
        best._places = _places
        return best

    def _replace(self, **changes: Any) -> Self:
        """Return a copy with other fields, which keeps the bound."""
        cells, weight = super()._replace(**changes)
        return type(self)(cells, weight, self.bound, self._places)

    __replace__ = _replace

    @property
    def bound(self) -> int | float:
        """No group has a better weight than this."""
        return self.weight if self._bound is None else self._bound

    @property
    def proven(self) -> bool:
        """Whether the group is an optimum. Then `bound` equals `weight`."""
        return self.bound == self.weight

    @property
    def found(self) -> tuple[Any, ...]:
        """The group."""
        return self.cells

    def _scores(self) -> dict[str, int | float]:
        return {"weight": self.weight}

    def _verdict(self) -> str:
        return optimality(self.weight, self.bound)

    def _facts(self) -> dict[str, Any]:
        return super()._facts() | {"bound": self.bound, "proven": self.proven}

    def __str__(self) -> str:
        return repr(self) if self._places is None else self._text()

    def __repr__(self) -> str:
        more = "" if self.proven else f", bound={self.bound!r}, proven=False"
        return f"Best(cells={self.cells!r}, weight={self.weight!r}{more})"


def best_of(
    places: Places, cells: tuple[Any, ...], weight: Fraction, bound: float | None, whole: bool
) -> Best:
    """Return a group whose weight and bound are integers if the weights are `whole`."""
    try:
        if whole and bound is not None:
            bound = math.floor(bound) if bound > weight else math.ceil(bound)
        return Best(cells, int(weight) if whole else float(weight), bound, places)
    except OverflowError as error:
        raise InputError("the best weight is too large for a float; scale the weights") from error


@dataclass
class BestPartition(BestChoice):
    """What `Partitions.best` returns.

    Attributes:
        parts: The partition.
        cut: How many pairs of neighbours are in different parts, or their weight.
        bound: No partition has a smaller cut. If the most wins were asked for, none has more wins,
            and it is `None` if they are proven.
        wins: How many parts the winner has, if the most wins were asked for.

    >>> best = skerry.Partitions(["abcd", "efgh"], 2, tolerance=0).best()
    >>> best.cut, best.proven
    (2, True)
    """

    parts: Partition
    cut: int | float
    bound: int | float | None
    wins: int | None
    _places: Places | None = field(repr=False, compare=False)

    @property
    def proven(self) -> bool:
        """Whether the partition is an optimum."""
        return self.bound is None or (self.wins is None and self.bound == self.cut)

    @property
    def found(self) -> Partition:
        """The partition."""
        return self.parts

    def _scores(self) -> dict[str, int | float]:
        return {"cut": self.cut} if self.wins is None else {"wins": self.wins, "cut": self.cut}

    def _verdict(self) -> str:
        if self.bound is None or self.proven:
            return "optimal"
        if self.wins is not None:
            return f"no plan wins more than {self.bound}"
        return f"no plan has less than {rounded_down(self.bound)}"

    @property
    def summary(self) -> str:
        """What `str()` gives below the map: the scores, and how good they are."""
        summary = super().summary
        scores, _, verdict = summary.rpartition("\n")
        return summary if self.proven else f"{scores}; {verdict}"

    def _facts(self) -> dict[str, Any]:
        if self.bound is None:
            return super()._facts()
        return super()._facts() | {"bound": self.bound, "proven": self.proven}

    def __str__(self) -> str:
        return self._text()
