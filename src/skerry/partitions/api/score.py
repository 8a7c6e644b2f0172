"""`Score`: whether a given partition meets a rule, and where it stands among the others."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skerry.choices.draw import draw_choices
from skerry.choices.places import Places
from skerry.choices.records import Choice
from skerry.choices.write import check_choice_files, save_choices
from skerry.formatting import align_table, counted, in_figures, printable
from skerry.io.targets import PICTURES, suffix_of
from skerry.io.text.write import write_table
from skerry.partitions.engine.measures import Measures, Votes, mean_median, measures_of, split_count
from skerry.partitions.read.assignments import Assignment
from skerry.partitions.read.outlines import polsby_popper
from skerry.partitions.read.problem import Districting
from skerry.results.files import saving
from skerry.results.formats import CHOICE_FORMATS
from skerry.results.plots import new_axes, write_figure
from skerry.results.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_IF_KNOWN = (
    *("deviation", "splits", "polsby_popper", "efficiency_gap", "mean_median"),
    *("ensemble", "r_hat", "cut_rank"),
)


class Comparison(NamedTuple):
    """`others` may be a sample though the counts are not. Cuts are whole numbers of `cut_unit`."""

    winner: str | None
    own: Measures
    others: Measures
    cut_unit: float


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
        samples: How many samples the plan is compared with, or `None` for all partitions.
        ensemble: What it is compared with, if anything: `"all"`, `"uniform"` or `"recom"`.
        r_hat: How well ReCom's chains agree on the measure that is worst. 1 is best.
        deviation: The largest share by which a part's balance is off the mean.
        splits: How many regions of `splits_by` lie in several parts.
        polsby_popper: Each part's area over that of a circle with its perimeter, if those are
            known.
        efficiency_gap: The other side's wasted votes less the winner's, as a share of all.
        mean_median: The winner's median share less its mean. Like the last, it is positive if the
            plan favours the winner.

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
    ensemble: str | None = None
    r_hat: float | None = None
    deviation: float | None = None
    splits: int | None = None
    polsby_popper: list[float] | None = None
    efficiency_gap: float | None = None
    mean_median: float | None = None
    _comparison: Comparison | None = field(default=None, compare=False)

    @property
    def valid(self) -> bool:
        """Whether the plan is one of the rule's partitions."""
        return not self.problems

    @property
    def cut_rank(self) -> float | None:
        """The share of the samples whose cut is at most the plan's, if there are samples."""
        if self._comparison is None or self.samples is None:
            return None
        return float(np.mean(self._comparison.others.cuts <= self._comparison.own.cuts[0]))

    def _facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = {"valid": self.valid, "problems": self.problems, "cut": self.cut}
        facts |= {"part_names": self.names, "sizes": list(map(len, self.parts)), "sums": self.sums}
        if self.by_wins is not None:
            facts |= {"wins": self.wins, "by_wins": self.by_wins}
        if self.ensemble:
            facts |= {"exact": self.samples is None, "samples": self.samples}
        known = {name: getattr(self, name) for name in _IF_KNOWN}
        return facts | {name: value for name, value in known.items() if value is not None}

    def _table(self, is_rounded: bool = False) -> list[tuple[Any, ...]]:
        header = ["part", "cells", *map(str, self.sums)]
        columns: list[Iterable[Any]] = [self.names, map(len, self.parts), *self.sums.values()]
        if self.polsby_popper:
            header.append("polsby_popper")
            columns.append([f"{x:.3f}" if is_rounded else x for x in self.polsby_popper])
        return [tuple(header), *zip(*columns, strict=True)]

    def _others(self) -> str:
        if self.ensemble == "recom":
            return f"{self.samples:,} plans from ReCom"
        if self.samples is not None:
            return counted(self.samples, "uniform sample")
        return f"all {counted(sum((self.by_wins or {}).values()), 'partition')}"

    def _measures(self) -> list[str]:
        return [
            form.format(value)
            for form, value in (
                ("deviation {:.3%}", self.deviation),
                ("splits {:,}", self.splits),
                ("efficiency gap {:+.1%}", self.efficiency_gap),
                ("mean-median {:+.1%}", self.mean_median),
            )
            if value is not None
        ]

    def _kind(self) -> str:
        if self.r_hat is not None:
            return f"not uniform; its chains agree with an R-hat of {self.r_hat:.3f}"
        return "exactly" if self.samples is None else "an estimate"

    def __str__(self) -> str:
        lines = ["The plan is valid." if self.valid else "The plan is not valid:"]
        lines += [f"  {printable(problem)}" for problem in self.problems]
        lines += [align_table(self._table(is_rounded=True)), *self._measures(), f"cut {self.cut}"]
        if self._comparison is None:
            return "\n".join(lines)
        if self.wins is not None:
            lines.append(f"wins {self.wins}")
        lines.append(f"Among {self._others()} ({self._kind()}):")
        if self.cut_rank is not None:
            cuts = self._comparison.others.cuts * self._comparison.cut_unit
            least, median, most = map(in_figures, np.quantile(cuts, (0, 0.5, 1)).tolist())
            lines.append(
                f"cuts run from {least} to {most}, with a median of {median}; "
                f"{self.cut_rank:.1%} are at most the plan's"
            )
        if self.by_wins is not None:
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
        title = f"the plan: cut {self.cut:.10g}, {'within' if self.valid else 'outside'} the rule"
        measures = self._measures()
        if self.polsby_popper:
            measures.append(f"mean Polsby-Popper {np.mean(self.polsby_popper):.2f}")
        lines = [title, ", ".join(measures)]
        if self.r_hat is not None:
            lines.append(f"ReCom is {self._kind()}")
        return "\n".join(filter(None, lines))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the plan on Matplotlib axes, or on new ones, and return them.

        With an ensemble, they are split between its seats, its sorted shares and its cuts.
        """
        axes = ax or new_axes()
        if self._comparison is None:
            draw_choices(axes, self._places, [Choice(self.parts, self.sums)], self._title())
            return axes
        axes.set_axis_off()
        axes.set_title(self._title(), pad=34)
        charts = self._charts()
        width = 1 / len(charts)
        for index, draw in enumerate(charts):
            draw(axes.inset_axes(((index + 0.25) * width, 0, 0.72 * width, 1)))
        return axes

    def _charts(self) -> list[Callable[["Axes"], None]]:
        from skerry.partitions.draw import draw_cuts, draw_seats, draw_shares

        assert self._comparison is not None
        winner, own, others, unit = self._comparison
        is_all = self.samples is not None or len(others.cuts) == sum((self.by_wins or {}).values())
        source = self._others() if is_all else counted(len(others.cuts), "uniform sample")
        charts: list[Callable[[Axes], None]] = []
        if winner is not None:
            seats = self.by_wins or {}, self.wins or 0, winner, self._others()
            shares = others.shares, own.shares[0], winner, f"{source}; whiskers hold 98%"
            charts += [lambda x: draw_seats(x, *seats), lambda x: draw_shares(x, *shares)]
        if len(others.cuts):
            charts.append(lambda x: draw_cuts(x, others.cuts, unit, self.cut, source))
        return charts

    def _draw_figure(self, figure: "Figure") -> None:
        charts = self._charts()
        figure.set_size_inches(2.5 + 3.8 * len(charts), 4.8)
        figure.suptitle(self._title())
        for draw, axes in zip(
            charts, figure.subplots(1, len(charts), squeeze=False)[0], strict=True
        ):
            draw(axes)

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


def score_of(
    rule: Districting, places: Places, plan: Assignment, votes: Votes | None, splits_by: object
) -> Score:
    """Return a plan's own measures."""
    count = len(plan.names)
    members = [np.flatnonzero(plan.labels == part + 1) for part in range(count)]
    labels = rule.labels_of(plan)
    score = Score(
        plan.names,
        tuple(tuple(map(places.cell, cells.tolist())) for cells in members),
        list(rule.problems_of(plan)),
        rule.cut_of(labels),
        places.sums(plan.labels),
        places,
        deviation=rule.deviation_of(labels),
        polsby_popper=polsby_popper(rule.cells, plan.labels),
    )
    if splits_by is not None:
        score.splits = split_count(rule.regions_of(splits_by), labels)
    if votes:
        own = measures_of([labels[None]], count, rule.problem().edges(), votes)
        score.wins = int(own.wins[0])
        score.efficiency_gap = votes.efficiency_gap(labels, count)
        score.mean_median = mean_median(own.shares[0])
    return score
