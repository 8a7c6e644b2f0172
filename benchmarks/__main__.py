"""Run the benchmarks, or those named, and print a Markdown table. A wrong answer ends the run."""

import platform
import sys
from importlib.metadata import version

from matplotlib.figure import Figure

from benchmarks import (  # noqa: F401  (They register their benchmarks.)
    bridges,
    groups,
    optimum,
    page,
    partitions,
    patches,
    planning,
    scale,
    start_up,
    steiner_graphs,
    tracts,
)
from benchmarks.harness import BENCHMARKS, SCRATCH
from skerry.draw import palette
from skerry.runtime.limits import usable_cores

PACKAGES = (
    "numpy numba rasterio dask highspy scipy opencv-python-headless "
    "quitefastmst scikit-image graphillion rustworkx dask-image landschaft gerrychain"
)


def chart(rows, path):
    rows = sorted((row for row in rows if row.peer), key=lambda row: row.figure)
    figure = Figure((10, 0.3 * len(rows) + 1), dpi=110, layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="times faster than the peer")
    names = [f"{row.work} / {row.peer}".replace("`", "") for row in rows]
    colours = [palette.BAR if row.figure >= 1 else palette.BRIDGE for row in rows]
    bars = axes.barh(names, [row.figure - 1 for row in rows], left=1, color=colours)
    axes.bar_label(bars, [row.shown for row in rows], padding=3, fontsize=8)
    axes.tick_params(labelsize=8)
    axes.margins(x=0.1, y=0.01)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def main(names):
    if unknown := set(names) - set(BENCHMARKS):
        raise SystemExit(f"no benchmark {', '.join(unknown)}; there are {', '.join(BENCHMARKS)}")
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES.split())
    print(f"Python {platform.python_version()} on {usable_cores()} cores; {versions}\n")
    print("| work | measured | result |\n|---|---|---|")
    rows = []
    for name in names or BENCHMARKS:
        for row in BENCHMARKS[name]():
            rows.append(row)
            print(row.markdown(), flush=True)
    if not names:
        chart(rows, SCRATCH / "benchmarks.png")


if __name__ == "__main__":
    main(sys.argv[1:])
