"""Draw the README's picture of every job, into `docs/`."""

from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

import skerry

HERE = Path(__file__).parent


def show_cells(axes, numbers, colours):
    axes.imshow(numbers, cmap=ListedColormap(colours), vmin=0, vmax=len(colours) - 1)


def bridges(axes):
    skerry.connect(skerry.read(HERE / "korea.txt").values[20:, 20:250], "euclidean").plot(axes)


def corridors(axes):
    costs = {1: 1, 2: 2, 3: 8, 4: 50, 5: np.inf}
    options = {"land": 1, "min_cells": 20, "cost": costs, "redundant": True}
    skerry.connect(HERE / "cover.tif", "least-cost", **options).plot(axes)


def cave(axes):
    noise = np.random.default_rng(3).random((36, 56))
    floor = np.pad(np.lib.stride_tricks.sliding_window_view(noise, (5, 5)).mean((2, 3)) > 0.54, 1)
    plan = skerry.connect(floor, "least-cost", min_cells=6, moves=4, border=1, loops=3)
    show_cells(
        axes,
        np.add(plan.carved(), plan.islands.labels() > 0, dtype=int),
        ["#22303c", "#d55e00", "#e8dfc8"],
    )


def stencil(axes):
    skerry.make_stencil(text="ROAD\nB 896", width="100mm", bridge_width="2mm", margin="4mm").plot(
        axes
    )


def reserve(axes):
    habitat = skerry.read(HERE / "habitat.txt").values
    rule = {"at_least": {"W": 25, "F": 25}, "exclude": "T", "containing": [(4, 6), (25, 33)]}
    best = skerry.Groups(habitat, **rule).best(HERE / "price.csv", minimize=True, time_limit=20)
    numbers = np.select([habitat == name for name in "WFT"], [1, 2, 3])
    numbers[tuple(np.transpose(best.cells))] += 4
    show_cells(
        axes, numbers, ["#f6f3ea", "#c9e0ef", "#c5e8d9", "#bbbbbb", "#d55e00", "#0072b2", "#007a59"]
    )


def districts(axes):
    (plan,) = skerry.Partitions(np.zeros((5, 8)), 5, tolerance=0).sample(seed=4)
    numbers = np.zeros((5, 8), int)
    for number, part in enumerate(plan):
        numbers[tuple(np.transpose(part))] = number
    show_cells(axes, numbers, ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"])
    for lines, count in ((axes.axhline, 5), (axes.axvline, 8)):
        for place in range(1, count):
            lines(place - 0.5, color="white", linewidth=1)


PANELS = {
    "Join islands": bridges,
    "Link habitat": corridors,
    "Dig tunnels": cave,
    "Bridge a stencil": stencil,
    "Choose a reserve": reserve,
    "Count and sample districts": districts,
}

if __name__ == "__main__":
    figure = Figure((11, 5.4), dpi=110, layout="constrained")
    for axes, (title, draw) in zip(figure.subplots(2, 3).flat, PANELS.items(), strict=True):
        draw(axes)
        for extra in filter(None, [axes.get_legend(), *axes.child_axes]):
            extra.remove()
        axes.set(xticks=[], yticks=[], xlabel="", ylabel="")
        axes.set_title(title, fontsize=13, pad=6)
    figure.savefig(HERE.parent / "docs" / "jobs.png")
