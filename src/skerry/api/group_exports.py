"""Writing counts, groups and partitions, each in the format that its file's extension names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np

from skerry.api.places import Places
from skerry.errors import InputError
from skerry.formatting import counted
from skerry.io.atomic import replacing
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.raster.write import write_raster
from skerry.io.targets import PICTURES, RASTERS
from skerry.io.text.write import table_writer, write_table
from skerry.model.georeference import Georeference

_CHOICES_ON_A_SHEET = 24


class Choice(NamedTuple):
    """A partition, or a group as its only part. `amounts` has each part's sum, by name."""

    parts: Sequence[Sequence[Any]]
    amounts: Mapping[Any, Sequence[Any]] = {}


def save_counts(path: str, counts: Any, name: str, total: int, places: Places, noun: str) -> None:
    """Write a total, a dict of counts whose keys are called `name`, or a grid of counts."""
    is_named = name == "node" and places.names is not None
    with replacing(path) as draft:
        if draft.endswith(PICTURES):
            from skerry.draw.figures import save_figure
            from skerry.draw.groups import bar_chart, heat_map, short_count

            title = f"{short_count(total)} {noun}"
            if isinstance(counts, dict):
                keys = places.named(list(counts)) if is_named else counts
                figure = bar_chart(dict(zip(keys, counts.values(), strict=True)), name, title, noun)
            else:
                figure = heat_map(counts, places.hexagons, f"{title}, by the cells that they hold")
            save_figure(figure, draft, draft[-3:])
        elif draft.endswith(RASTERS):
            if counts.max() >= 2**63:
                raise InputError(
                    f"{path}: the counts pass 64 bits, which it cannot hold; write .csv"
                )
            grid = places.cells.classes
            blocks, place = [counts.astype(np.int64)], Georeference(grid.transform, grid.crs)
            write_raster(draft, RasterBlocks(counts.shape, "int64", blocks, place))
        elif counts is None:
            write_table(draft, ["count"], [[total]])
        elif is_named:
            rows = zip(counts, counts.values(), places.named(list(counts)), strict=True)
            write_table(draft, [name, "count", "name"], rows)
        elif isinstance(counts, dict):
            write_table(draft, [name, "count"], counts.items())
        else:
            write_table(draft, None, counts.tolist())


def save_choices(
    paths: Sequence[str], choices: Iterable[Choice], places: Places, noun: str, title: str | None
) -> None:
    """Go through the choices once: all of them into each table, the first ones onto each sheet.

    `noun` is "group" or "partition".
    """
    first, count = [], 0
    with ExitStack() as stack:
        drafts = [stack.enter_context(replacing(path)) for path in paths]
        writers = [
            stack.enter_context((_csv if each.endswith(".csv") else _layer)(each, places, noun))
            for each in drafts
            if not each.endswith(PICTURES)
        ]
        for count, choice in enumerate(choices, 1):
            if count <= _CHOICES_ON_A_SHEET:
                first.append(choice.parts)
            for write in writers:
                write(count, choice)
        title = title or f"the first {len(first)} of " * (count > len(first)) + counted(count, noun)
        for draft in drafts:
            if draft.endswith(PICTURES):
                from skerry.draw.figures import save_figure

                save_figure(_sheet(first, places, noun, title), draft, draft[-3:])


@contextmanager
def _csv(path: str, places: Places, noun: str) -> Iterator[Any]:
    has_parts = noun == "partition"
    with table_writer(path, [noun, *["part"] * has_parts, *places.header]) as write:
        yield lambda number, choice: write(
            (number, *[part] * has_parts, *places.columns(cell))
            for part, cells in enumerate(choice.parts, 1)
            for cell in cells
        )


@contextmanager
def _layer(path: str, places: Places, noun: str) -> Iterator[Any]:
    from skerry.io.vector.parts import parts_writer

    with parts_writer(path, places.polygons or places.cells.classes, noun) as write:
        yield lambda number, choice: write(number, places.labels(choice.parts), choice.amounts)


def _sheet(choices: Sequence[Any], places: Places, noun: str, title: str) -> Any:
    from skerry.draw import groups, partitions

    if noun == "group" and (classes := places.classes()) is not None:
        return groups.sheet(classes, [group for (group,) in choices], places.hexagons, title)
    labels = list(map(places.labels, choices))
    if places.polygons:
        return partitions.polygon_sheet(places.polygons, labels, title)
    return partitions.grid_sheet(labels, places.hexagons, title)
