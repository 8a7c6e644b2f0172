"""What a joined map comes to, in a few words."""

import numpy as np

from skerry.bridges.engine.filled_map import FilledMap
from skerry.formatting import align_table, counted, in_figures, optimality
from skerry.graph.link_set import LinkSet
from skerry.model.tables import Records

_ISLANDS_LISTED = 10


def links_summary(link_set: LinkSet) -> str:
    extra = "" if link_set.is_extra is None else f" ({link_set.is_extra.sum():,} extra)"
    bridges = counted(link_set.links.size, "bridge") + extra
    return (
        f"{counted(link_set.island_count, 'island')}, {bridges}, "
        f"total {in_figures(link_set.total)} {link_set.unit}, "
        f"{counted(link_set.network_count, 'network')}"
    )


def cells_summary(filled: FilledMap, joint: str) -> str:
    """Return the counts, then `joint`, and then how good the tree is known to be."""
    cost = "" if filled.costs is None else f" at a cost of {in_figures(filled.total)}"
    return (
        f"{counted(filled.labeling.count, 'island')}, {counted(len(filled.cells), 'cell')} filled"
        f"{cost}, {counted(filled.network_count, 'network')}"
        f"{joint}{optimality(filled.total, filled.bound)}"
    )


def islands_summary(table: Records) -> str:
    """Return the number of islands, and a table of the largest."""
    heading = counted(len(table), "island")
    if not len(table):
        return heading
    if len(table) > _ISLANDS_LISTED:
        heading += f"; the {_ISLANDS_LISTED} largest:"
    names = ["id", "cell_count", "area"]
    largest = np.argsort(-table["area"], kind="stable")[:_ISLANDS_LISTED]
    rows = [
        (number, f"{cells:,}", f"{area:,.15g}" if area < 1e4 else f"{area:,.0f}")
        for number, cells, area in table[names][largest].tolist()
    ]
    return f"{heading}\n{align_table([names, *rows])}"
