"""`Estimate`: about how many partitions there are."""

import math
import os
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from skerry.io.text.write import write_table
from skerry.partitions.engine.estimate import Interval
from skerry.results.files import saving
from skerry.results.formats import COUNT_FORMATS
from skerry.results.plots import new_axes, write_plot
from skerry.results.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DIGITS = 4


class Estimate(Result):
    """What `Partitions.estimate` returns. Its numbers are integers, rounded to four digits.

    Attributes:
        value: The estimate, which is unbiased.
        low: The lower end of an interval that holds the true count 95 times in 100.
        high: Its upper end.
        exact: Whether the count was quick to find, so that all three are that count.

    >>> skerry.Partitions(["ab", "cd"], 2).estimate()
    <Estimate: exactly 6>
    """

    def __init__(self, interval: Interval) -> None:
        self._interval = interval
        value, half_width, runs = interval
        self.exact = not runs
        step = 1 if self.exact else 10 ** max(Decimal(int(value)).adjusted() + 1 - _DIGITS, 0)
        margin = value * Fraction(half_width)
        self.value: int = round(value / step) * step
        self.low: int = max(math.floor((value - margin) / step) * step, 0)
        self.high: int = math.ceil((value + margin) / step) * step

    def _facts(self) -> dict[str, Any]:
        return {"value": self.value, "low": self.low, "high": self.high, "exact": self.exact}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the single runs around the estimate, on Matplotlib axes or new ones. Return them."""
        from skerry.partitions.draw import draw_runs

        axes = ax or new_axes()
        value, half_width, runs = self._interval
        draw_runs(axes, [float(run / value) for run in runs], half_width, str(self))
        return axes

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the numbers as `.csv`, or what `plot` draws as `.png` or `.svg`."""
        with saving(path, COUNT_FORMATS, overwrite) as (draft, suffix):
            if suffix == ".csv":
                write_table(draft, list(self._facts()), [self._facts().values()])
            else:
                write_plot(draft, suffix[1:], 0.5, self.plot)

    def __str__(self) -> str:
        if self.exact:
            return f"exactly {self.value:,}"
        value, low, high = map(_short, (self.value, self.low, self.high))
        share = self._interval.half_width
        return f"about {value}, give or take {share:.1%}: a 95% interval is {low} to {high}"

    def __repr__(self) -> str:
        return f"<Estimate: {self}>"


def _short(number: int) -> str:
    return f"{number:,}" if number < 10**9 else f"{Decimal(number):.{_DIGITS - 1}e}"
