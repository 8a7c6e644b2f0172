"""From a command's options to its `Groups` or `Partitions`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from skerry.api.conditions import cells_of_source
from skerry.api.graph_cells import GraphCells
from skerry.api.groups import GroupsInBatches
from skerry.api.partition_facts import PartitionsWithFacts
from skerry.api.places import Places
from skerry.cli.console import watching
from skerry.cli.inputs import cell_named, node_named, read_map, read_node_values, reading_of
from skerry.errors import InputError
from skerry.io.reading import Reading
from skerry.model.grid import Grid
from skerry.model.views import unscaled


class Asked(NamedTuple):
    choices: Any  # `Groups`, or with --parts `Partitions`.
    places: Places
    amounts: dict[str, Any]

    def winner(self, text: str) -> Any:
        return _winner(text, self.places, self.amounts)


def check_kind(
    options: dict[str, Any], for_groups: dict[str, Any], for_parts: dict[str, Any]
) -> None:
    """Refuse the options, given with their values, that belong to the other kind of question."""
    has_parts = options["parts"] is not None
    for name, value in (for_groups if has_parts else for_parts).items():
        if value is not None and value is not False and value != ():
            fault = "is for groups, and has no meaning with" if has_parts else "needs"
            raise InputError(f"--{name.replace('_', '-')} {fault} --parts")


@contextmanager
def asked_by(options: dict[str, Any], bar: bool = True) -> Iterator[Asked]:
    options = dict(options)
    of_groups = {
        name: options.pop(name) for name in ("majority", "containing", "avoiding", "engine")
    }
    of_parts = {name: options.pop(name) for name in ("balance", "tolerance")}
    check_kind(options, of_groups, of_parts)
    reading = reading_of(options)._replace(takes_graph=True, takes_polygons=True)
    source, unscale = read_map(options.pop("source"), reading), options.pop("unscale")
    source = unscaled(source) if unscale and isinstance(source, Grid) else source
    cells = cells_of_source(source, options["adjacency"], options["attribute"])
    places = Places(cells, options["adjacency"] == 6, options.pop("name_by"))
    files, parts = options.pop("amounts") or {}, options.pop("parts")
    amounts = {name: numbers_named(file, places, name, unscale) for name, file in files.items()}
    for name in ("containing", "avoiding"):
        of_groups[name] = _cells_named(of_groups[name], places, f"--{name}")
    if of_groups["majority"] is not None:
        of_groups["majority"] = _winner(of_groups["majority"], places, amounts)
    of_groups["engine"] = of_groups["engine"] or "auto"
    with watching(bar) as progress:
        options |= {"amounts": amounts, "progress": progress}
        if parts is None:
            yield Asked(GroupsInBatches(cells, **of_groups, **options), places, amounts)
        else:
            yield Asked(PartitionsWithFacts(cells, parts, **of_parts, **options), places, amounts)


def numbers_named(name: str, places: Places, what: str, unscale: bool = False) -> Any:
    """Return a map, or for a graph a table by node or the name of an attribute."""
    if not isinstance(places.cells, GraphCells):
        grid = read_map(name, Reading())
        return unscaled(grid) if unscale else grid
    is_table = name == "-" or os.path.exists(name)
    return read_node_values(name, places.cells.nodes, what) if is_table else name


def _winner(text: str, places: Places, amounts: dict[str, Any]) -> Any:
    """A class's name may have a comma in it, so only the names of amounts are split."""
    names = text.split(",")
    has_amount = any(name in amounts or places.cells.has_amount(name) for name in names)
    return tuple(names) if len(names) == 2 and has_amount else text


def _node(text: str, cells: GraphCells, places: Places, option: str) -> Any:
    """Polygons' numbers are ours, so they give way to a name. So does any node to --name-by."""
    if cells.polygons or places.name_by:
        for node, name in (places.names or {}).items():
            if name == text:
                return node
    node = node_named(text, cells.nodes, option)
    if cells.polygons:
        for field, values in cells.unique_attributes.items():
            if node != text and text in values and values.index(text) != node:
                raise InputError(
                    f"{option} {text!r} is one feature's number and another's {field!r:.40}; "
                    "say which field is meant with --name-by"
                )
    return node


def _cells_named(texts: tuple[str, ...], places: Places, option: str) -> Any:
    cells = places.cells
    if isinstance(cells, GraphCells):
        return [_node(text, cells, places, option) for text in texts] or None
    masks = [text for text in texts if os.path.isfile(text)]
    if len(masks) == len(texts) == 1:
        return masks[0]
    listed = [cell_named(text, option) for text in texts if text not in masks]
    return (
        listed + [x for mask in masks for x in cells.cells_of(cells.nodes_of(mask, option))] or None
    )
