"""Pairs of islands whose regions are neighbours. A region is the cells nearest to its island."""

from typing import Any

import numpy as np

from skerry.graph.links import Links
from skerry.graph.selection import shortest_per_pair
from skerry.runtime.arrays import Array


def cells_across_borders(owners: Array, wrap: bool) -> tuple[Array, Array]:
    """Return the two flat cells at each side between different owners. An owner of 0 is none."""
    cells = np.arange(owners.size).reshape(owners.shape)
    firsts = []
    seconds = []
    sides: list[Any] = [(np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])]
    if wrap:
        sides.append((np.s_[:, -1:], np.s_[:, :1]))
    for first, second in sides:
        differ = (owners[first] != owners[second]) & (owners[first] > 0) & (owners[second] > 0)
        firsts.append(cells[first][differ])
        seconds.append(cells[second][differ])
    return np.concatenate(firsts), np.concatenate(seconds)


def shortest_of_each_pair(links: Links, island_count: int) -> Links:
    return links.take(
        shortest_per_pair(links, np.argsort(links.length, kind="stable"), island_count)
    )
