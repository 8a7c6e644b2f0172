"""Pictures of groups and partitions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from skerry.choices.places import Places
from skerry.choices.records import Choice
from skerry.errors import InputError
from skerry.formatting import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

CHOICES_ON_A_SHEET = 24


def sheet_title(places: Places, shown: Sequence[Choice], count: int) -> str:
    title = counted(count, places.noun)
    if any(each.is_from_recom for each in shown):
        title += " from ReCom, not uniform"
    return title if len(shown) == count else f"the first {len(shown)} of {title}"


def draw_choices(
    target: "Axes | Figure", places: Places, choices: Sequence[Choice], title: str
) -> None:
    """Draw a sheet of choices on a figure, or one of them on axes."""
    from skerry.draw import groups, partitions

    if places.noun == "group" and (classes := places.classes()) is not None:
        cells = [list(choice.parts[0]) for choice in choices]
        groups.sheet(target, classes, cells, places.stagger, title)
        return
    labels = [places.labels(choice.parts) for choice in choices]
    if places.polygons:
        partitions.polygon_sheet(target, places.polygons, labels, title)
    elif places.grid:
        partitions.grid_sheet(target, labels, places.stagger, title)
    elif places.positions is not None:
        adjacency = places.cells.adjacency
        sources = np.repeat(np.arange(len(places.positions)), np.diff(adjacency.starts))
        edges = np.column_stack([sources, adjacency.targets])[sources < adjacency.targets]
        partitions.graph_sheet(target, places.positions, edges, labels, title)
    else:
        raise InputError("a graph's nodes have no places to draw them at; give them x and y")
