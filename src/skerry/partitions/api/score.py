"""`Score`: whether a given partition meets a rule, and where it stands among the others."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from skerry.choices.draw import draw_choices
from skerry.choices.places import Places
from skerry.choices.records import Choice
from skerry.choices.write import check_choice_files, save_choices
from skerry.formatting import align_table, counted, printable
from skerry.io.targets import PICTURES, suffix_of
from skerry.io.text.write import write_table
from skerry.results.files import saving
from skerry.results.formats import CHOICE_FORMATS
from skerry.results.plots import new_axes, write_figure
from skerry.results.result import Result
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Comparison(NamedTuple):
    """Shares are sorted within each partition.

    `others` may be a sample though the counts are not.
    """

    winner: str
    own_shares: Array
    others: Array


@dataclass(repr=False)
class Score(Result):
    """What `Partitions.score` returns. Lists have an item for each part, in the order of `names`.

    Attributes:
        names: The plan's own names for its parts, sorted.
        parts: The cells of each part.
        problems: A sentence for each way in which the plan breaks the rule.
        cut: How many pairs of neighbours it parts, or their weight.
        sums: `{amount: each part's sum}`, for the amounts in use.
        wins: How many parts the winner has, if one was named.
        by_wins: `{parts won: count}` among the rule's partitions, if a winner was named.
        samples: How many samples `by_wins` counts, or `None` if it counts all partitions.

    >>> skerry.Partitions(["ab", "cd"], 2, tolerance=0).score([[1, 1], [1, 2]])
    <Score: not valid, cut 2>
    """

    names: list[Any]
    parts: tuple[tuple[Any, ...], ...]
    problems: list[str]
    cut: int | float
    sums: dict[Any, list[int | float]]
    _places: Places = field(compare=False)
    wins: int | None = None
    by_wins: dict[int, int] | None = None
    samples: int | None = None
    _comparison: Comparison | None = field(default=None, compare=False)

    @property
    def valid(self) -> bool:
        """Whether the plan is one of the rule's partitions."""
        return not self.problems

    def _facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = {"valid": self.valid, "problems": self.problems, "cut": self.cut}
        facts |= {"part_names": self.names, "sizes": list(map(len, self.parts)), "sums": self.sums}
        if self.by_wins is not None:
            facts |= {"wins": self.wins, "by_wins": self.by_wins}
            facts |= {"exact": self.samples is None, "samples": self.samples}
        return facts

    def _table(self) -> list[tuple[Any, ...]]:
        columns = [self.names, map(len, self.parts), *self.sums.values()]
        return [("part", "cells", *map(str, self.sums)), *zip(*columns, strict=True)]

    def _others(self) -> str:
        if self.samples is not None:
            return counted(self.samples, "uniform sample")
        return f"all {counted(sum((self.by_wins or {}).values()), 'partition')}"

    def __str__(self) -> str:
        lines = ["The plan is valid." if self.valid else "The plan is not valid:"]
        lines += [f"  {printable(problem)}" for problem in self.problems]
        lines += [align_table(self._table()), f"cut {self.cut}"]
        if self.by_wins is not None and self._comparison:
            kind = "exactly" if self.samples is None else "an estimate"
            lines += [f"wins {self.wins}", f"Among {self._others()} ({kind}):"]
            total = sum(self.by_wins.values()) or 1
            rows = [(f"parts won by {self._comparison.winner}", "count", "share", "")]
            for wins in sorted({*self.by_wins, self.wins or 0}):
                count = self.by_wins.get(wins, 0)
                mark = "<- the plan" if wins == self.wins else ""
                rows.append((str(wins), f"{count:,}", f"{count / total:.1%}", mark))
            lines += map(str.rstrip, align_table(rows).splitlines())
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Score: {'valid' if self.valid else 'not valid'}, cut {self.cut}>"

    def _title(self) -> str:
        return f"the plan: cut {self.cut:.10g}, {'within' if self.valid else 'outside'} the rule"

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the plan on Matplotlib axes, or on new ones, and return them.

        With a winner, they are split between the seats and the sorted shares of all partitions.
        """
        axes = ax or new_axes()
        if self._comparison is None:
            draw_choices(axes, self._places, [Choice(self.parts, self.sums)], self._title())
        else:
            axes.set_axis_off()
            axes.set_title(self._title(), pad=22)
            self._draw_charts(
                axes.inset_axes((0.08, 0, 0.36, 1)), axes.inset_axes((0.6, 0, 0.4, 1))
            )
        return axes

    def _draw_charts(self, left: "Axes", right: "Axes") -> None:
        from skerry.partitions.draw import draw_seats, draw_shares

        assert self._comparison is not None
        winner, own, others = self._comparison
        draw_seats(left, self.by_wins or {}, self.wins or 0, winner, self._others())
        is_all = len(others) == sum((self.by_wins or {}).values())
        source = self._others() if is_all else counted(len(others), "uniform sample")
        draw_shares(right, others, own, winner, f"{source}; whiskers hold 98%")

    def _draw_figure(self, figure: "Figure") -> None:
        figure.set_size_inches(10, 4.2)
        figure.suptitle(self._title())
        self._draw_charts(*figure.subplots(1, 2))

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the parts' table as `.csv` or `.gpkg`, or what `plot` draws as `.png` or `.svg`."""
        path = os.fspath(path)
        is_chart = suffix_of(path) in PICTURES and self._comparison is not None
        if suffix_of(path) != ".csv" and not is_chart:
            check_choice_files(self._places, [path], overwrite)
            save_choices(self._places, [Choice(self.parts, self.sums)], [path], self._title())
            return
        with saving(path, CHOICE_FORMATS, overwrite) as (draft, _):
            if is_chart:
                write_figure(draft, self._draw_figure)
            else:
                header, *rows = self._table()
                write_table(draft, header, rows)
