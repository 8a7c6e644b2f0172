"""Writing counts and groups, each in the format that its file's extension names."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from skerry.errors import InputError
from skerry.formatting import counted
from skerry.io.atomic import replacing
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.raster.write import write_raster
from skerry.io.targets import PICTURES, RASTERS
from skerry.io.text.write import table_writer, write_table
from skerry.model.georeference import Georeference
from skerry.model.grid import Grid
from skerry.runtime.arrays import Array

_GROUPS_ON_A_SHEET = 24


def check_fit(source: Any, paths: Sequence[str], for_grids_only: tuple[str, ...]) -> None:
    for path in paths:
        if not isinstance(source, Grid) and path.lower().endswith(for_grids_only):
            raise InputError(f"{path}: a graph's nodes have no places to draw them at; write .csv")


def classes_of(source: Any) -> Array | None:
    """Return a grid's classes as they are shown, or `None` for a graph."""
    if not isinstance(source, Grid):
        return None
    values = np.asarray(source.values)
    shading = source.provenance.shading
    return np.char.mod("#%06x", values) if shading and shading.colour else values


def save_counts(path: str, counts: Any, name: str, total: int, source: Any, hexagons: bool) -> None:
    """Write a total, a dict of counts whose keys are called `name`, or a grid of counts."""
    with replacing(path) as draft:
        if draft.endswith(PICTURES):
            from skerry.draw.figures import save_figure
            from skerry.draw.groups import bar_chart, heat_map, short_count

            title = f"{short_count(total)} groups"
            if isinstance(counts, dict):
                figure = bar_chart(counts, name, title)
            else:
                figure = heat_map(counts, hexagons, f"{title}, by the cells that they hold")
            save_figure(figure, draft, draft[-3:])
        elif draft.endswith(RASTERS):
            if counts.max() >= 2**63:
                raise InputError(
                    f"{path}: the counts pass 64 bits, which it cannot hold; write .csv"
                )
            blocks, place = [counts.astype(np.int64)], Georeference(source.transform, source.crs)
            write_raster(draft, RasterBlocks(counts.shape, "int64", blocks, place))
        elif counts is None:
            write_table(draft, ["count"], [[total]])
        elif isinstance(counts, dict):
            write_table(draft, [name, "count"], counts.items())
        else:
            write_table(draft, None, counts.tolist())


def save_groups(
    paths: Sequence[str], groups: Iterable[Any], source: Any, hexagons: bool, weight: float | None
) -> None:
    """Go through the groups once: all of them into each table, the first ones onto each sheet."""
    first, count, classes = [], 0, classes_of(source) if paths else None
    with ExitStack() as stack:
        drafts = [stack.enter_context(replacing(path)) for path in paths]
        header = ["group", "node"] if classes is None else ["group", "row", "col"]
        tables = [
            stack.enter_context(table_writer(each, header))
            for each in drafts
            if each.endswith(".csv")
        ]
        for count, group in enumerate(groups, 1):
            if count <= _GROUPS_ON_A_SHEET:
                first.append(group)
            for write in tables:
                write((count, str(cell)) if classes is None else (count, *cell) for cell in group)
        for draft in drafts:
            if classes is not None and draft.endswith(PICTURES):
                from skerry.draw.figures import save_figure
                from skerry.draw.groups import sheet

                title = ("the first " + f"{len(first)} of ") * (count > len(first)) + counted(
                    count, "group"
                )
                if weight is not None:
                    title = f"the best group: weight {weight:.10g}"
                save_figure(sheet(classes, first, hexagons, title), draft, draft[-3:])
