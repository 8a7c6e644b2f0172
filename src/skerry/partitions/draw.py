"""Charts that set one partition among all the others, and an estimate among its runs."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from skerry.draw import palette
from skerry.draw.figures import plain
from skerry.runtime.arrays import Array

_MOST_BARS = 40


def draw_seats(axes: Axes, counts: Mapping[int, int], own: int, winner: str, title: str) -> None:
    """Draw the share of partitions by the parts won, and mark the plan's own number."""
    total = sum(counts.values()) or 1
    shares = {wins: counts.get(wins, 0) / total for wins in sorted({*counts, own})}
    colours = [palette.BRIDGE if wins == own else palette.BAR for wins in shares]
    bars = axes.bar(list(shares), list(shares.values()), color=colours)
    labels = [
        f"the plan\n{share:.1%}" if wins == own else f"{share:.1%}"
        for wins, share in shares.items()
    ]
    axes.bar_label(bars, labels, fontsize=9, padding=2)
    axes.margins(x=0.15, y=0.15)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel=plain(f"parts won by {winner}"), ylabel="share of partitions")
    _finish(axes, title)


def draw_shares(axes: Axes, shares: Array, own: Array, winner: str, title: str) -> None:
    """Draw box plots of the parts' sorted shares, with the plan's as dots."""
    ranks = np.arange(1, len(own) + 1)
    if len(shares):
        style = {"color": palette.BAR}
        axes.boxplot(shares, whis=(1, 99), showfliers=False, boxprops=style, medianprops=style)
    axes.axhline(0.5, color="0.7", linewidth=0.8, zorder=0)
    axes.scatter(ranks, own, color=palette.BRIDGE, zorder=3, label="the plan")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(
        xlabel="parts, from the lowest share to the highest", ylabel=plain(f"share of {winner}")
    )
    _finish(axes, title)


def draw_cuts(axes: Axes, cuts: Array, unit: float, own: float, title: str) -> None:
    """Draw how some cuts, as whole numbers of a unit, are spread, and mark the plan's."""
    step = int(np.ptp(cuts)) // _MOST_BARS + 1
    edges = (np.arange(cuts.min(), cuts.max() + step + 1, step) - 0.5) * unit
    shares = np.full(len(cuts), 1 / len(cuts))
    axes.hist(cuts * unit, edges.tolist(), weights=shares, color=palette.BAR)
    axes.axvline(own, color=palette.BRIDGE, linewidth=2, label="the plan")
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=unit == 1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="cut: less is more compact", ylabel="share of partitions")
    _finish(axes, title)


def draw_runs(axes: Axes, runs: Sequence[float], half_width: float, title: str) -> None:
    """Draw an estimate's runs, each as a multiple of the estimate, over its interval."""
    axes.axhspan(1 - half_width, 1 + half_width, color=palette.BAR, alpha=0.2, label="95% interval")
    axes.axhline(1, color=palette.BAR)
    axes.scatter(np.arange(1, len(runs) + 1), runs, 12, palette.BRIDGE, label="one run")
    axes.set(xlabel="run", ylabel="times the estimate")
    _finish(axes, title)


def _finish(axes: Axes, title: str) -> None:
    axes.set_title(plain(title), fontsize=10)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(fontsize=9)
    axes.spines[["top", "right"]].set_visible(False)
