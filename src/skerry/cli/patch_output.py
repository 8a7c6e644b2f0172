"""Printing a patch graph, and writing its files."""

import sys
from typing import Any

import numpy as np

from skerry.api.exports import save_conefor
from skerry.api.patch_data import PatchData
from skerry.api.patch_exports import (
    dispersal_summary,
    graph_summary,
    save_corridors,
    save_patch_graph,
)
from skerry.api.patches import Index
from skerry.cli.map_input import warn_if_straight
from skerry.draw.terminal import aligned
from skerry.io.json_output import write_json
from skerry.model.tables import Records
from skerry.model.units import area_unit
from skerry.runtime.arrays import Array

_PATCHES_LISTED = 10
_FRACTIONS = ("total", "intra", "flux", "connector")


def write_files(data: PatchData, corridors: Array | None, options: dict[str, Any]) -> None:
    if options["conefor"]:
        warn_if_straight(options)
        linked = data.map_for("--conefor").linked
        save_conefor(linked.labeling, data.weights, linked.link_set, options["conefor"])
    for path in options["outputs"]:
        save_patch_graph(data, path, options["overwrite"])
    if options["link_table"]:
        save_patch_graph(data, options["link_table"], options["overwrite"], "links")
    if corridors is not None:
        save_corridors(data, corridors, options["corridors"])


def print_graph(data: PatchData, table: Records, index: Index | None, as_json: bool) -> None:
    unit = data.on_map.linked.link_set.unit if data.on_map else None
    dispersal = next((each.dispersal for each in data.computed.values()), None)
    if as_json:
        head: dict[str, Any] = {
            "patch_count": len(table),
            "link_count": data.links.size,
            "unit": unit,
        }
        if index and dispersal:
            head |= {"index": dispersal.name} | index._asdict()
        write_json(sys.stdout, head, patches=table, links=data.full_link_table())
        return
    print(graph_summary(data))
    has_areas = data.on_map is not None and data.on_map.weights_are_areas
    area_name, size = area_unit(data.on_map.linked.labeling.metric) if data.on_map else ("", 1)
    columns = {"id": table["id"].tolist()}
    if data.on_map:
        columns[f"area ({area_name})"] = list(map(_amount, table["area"] / size))
    if not has_areas:
        columns["weight"] = list(map(_amount, table["weight"]))
    ranking, heading = table["weight"], "largest patches; --distance ranks them by importance"
    if index and dispersal:
        equivalent = (
            f"{_amount(index.equivalent_area / size)} {area_name}"
            if has_areas
            else _amount(index.equivalent_area)
        )
        value = f"numerator {index.numerator:.7g}" if index.value is None else f"{index.value:.6g}"
        print(f"{dispersal_summary(dispersal, unit or '')}: {value}; equivalent area {equivalent}")
        if dispersal.min_probability:
            share = index.error_bound / (index.numerator or 1)
            print(f"The pairs left out would add at most {share:.3%}.")
        columns |= {
            name: [f"{x:.3f}" for x in table[f"{dispersal.name}_{name}"]] for name in _FRACTIONS
        }
        ranking = table[f"{dispersal.name}_total"]
        heading = f"most important patches, by the % of {dispersal.name} lost without each"
    else:
        columns["nearest"] = list(map(_amount, table["nearest"]))
    if top := np.argsort(-ranking, kind="stable")[:_PATCHES_LISTED].tolist():
        print(f"The {heading}:")
        print(aligned([list(columns), *([column[i] for column in columns.values()] for i in top)]))


def _amount(number: float) -> str:
    return f"{number:,.0f}" if number >= 1e4 else f"{number:,.5g}"
