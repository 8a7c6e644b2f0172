"""A patch graph in words, with a table of the patches that matter most."""

import numpy as np

from skerry.formatting import aligned, counted
from skerry.graph.links import networks_of
from skerry.inputs.patch_data import IndexValue, PatchData
from skerry.model.units import area_unit
from skerry.patches.indices import Dispersal

_PATCHES_LISTED = 10
_FRACTIONS = ("total", "intra", "flux", "connector")


def graph_summary(data: PatchData) -> str:
    count = len(data.weights)
    networks = int(networks_of(data.links, count).max(initial=-1)) + 1
    patches = f"{count:,} {'patch' if count == 1 else 'patches'}"
    return f"{patches}, {counted(data.links.size, 'link')}, {counted(networks, 'network')}"


def dispersal_summary(dispersal: Dispersal, data: PatchData) -> str:
    index, distance, probability, _ = dispersal
    if data.has_probabilities and index == "PC":
        return "PC with the links' own probabilities"
    if data.has_probabilities:
        return f"{index} with links of probability {probability:g} or more"
    reach = f"{distance:,.10g} {data.unit or ''}".strip()
    if index == "PC":
        return f"PC with probability {probability:g} at {reach}"
    return f"{index} with links up to {reach}"


def graph_report(data: PatchData) -> str:
    lines = [graph_summary(data)]
    if data.last_index is not None:
        lines += _index_lines(data, data.last_index)
    if len(data.weights):
        lines += _ranking_lines(data)
    if (last := data.last_index) and last.area is not None:
        unit = f" {last.area_unit}" if last.area_unit else ", in the weights' unit"
        lines.append(f"The landscape's area is {_amount(last.area)}{unit}.")
    return "\n".join(lines)


def _amount(number: float) -> str:
    return f"{number:,.0f}" if number >= 1e4 else f"{number:,.5g}"


def _area(data: PatchData, square_units: float) -> str:
    name, size = area_unit(data.map_for("an area").linked.labeling.metric)
    return f"{_amount(square_units / size)} {name}"


def _index_lines(data: PatchData, last: IndexValue) -> list[str]:
    index = last.result
    has_areas = data.on_map is not None and data.on_map.weights_are_areas
    equivalent = _area(data, index.equivalent_area) if has_areas else _amount(index.equivalent_area)
    value = f"numerator {index.numerator:.7g}" if index.value is None else f"{index.value:.6g}"
    lines = [f"{dispersal_summary(last.dispersal, data)}: {value}; equivalent area {equivalent}"]
    if last.dispersal.min_probability:
        share = index.error_bound / (index.numerator or 1)
        lines.append(f"The pairs left out would add at most {share:.3%}.")
    return lines


def _ranking_lines(data: PatchData) -> list[str]:
    """Return a heading and the top patches: by the importance last computed, or else by weight."""
    table = data.patch_table()
    ranked = [name for name, each in data.computed.items() if each.patches is not None]
    ranking = table[f"{ranked[-1]}_total"] if ranked else table["weight"]
    top = table[np.argsort(-ranking, kind="stable")[:_PATCHES_LISTED]]
    columns = {"id": top["id"].tolist()}
    if data.on_map:
        name, size = area_unit(data.on_map.linked.labeling.metric)
        columns[f"area ({name})"] = list(map(_amount, top["area"] / size))
    if not (data.on_map and data.on_map.weights_are_areas):
        columns["weight"] = list(map(_amount, top["weight"]))
    if ranked:
        heading = f"The most important patches, by the % of {ranked[-1]} lost without each:"
        for fraction in _FRACTIONS:
            columns[fraction] = [f"{percent:.3f}" for percent in top[f"{ranked[-1]}_{fraction}"]]
    else:
        heading = "The largest patches; --distance ranks them by importance:"
        columns["nearest"] = list(map(_amount, top["nearest"]))
    return [heading, aligned([list(columns), *zip(*columns.values(), strict=True)])]
