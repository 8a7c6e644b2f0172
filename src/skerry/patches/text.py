"""A patch graph in words, with a table of the patches that matter most."""

import numpy as np

from skerry.formatting import aligned, counted
from skerry.graph.links import networks_of
from skerry.model.units import area_unit
from skerry.patches.data import IndexValue, PatchData, Restoration
from skerry.patches.engine.indices import Dispersal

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
    for each in data.indices:
        lines += _index_lines(data, each)
    lines += map(str, data.protconn)
    if len(data.weights):
        lines += _ranking_lines(data)
    if data.restoration:
        lines += _restoration_lines(data, data.restoration)
    if data.indices and (last := data.indices[-1]).area is not None:
        unit = f" {last.area_unit}" if last.area_unit else ", in the weights' unit"
        lines.append(f"The landscape's area is {_amount(last.area)}{unit}.")
    return "\n".join(lines)


def _amount(number: float) -> str:
    return f"{number:,.0f}" if number >= 1e4 else f"{number:,.5g}"


def weight_text(data: PatchData, weight: float) -> str:
    """Return a weight in words: as an area with its unit, if the weights are areas."""
    if data.on_map is None or not data.on_map.weights_are_areas:
        return _amount(weight)
    name, size = area_unit(data.on_map.linked.labeling.metric)
    return f"{_amount(weight / size)} {name}"


def _restoration_lines(data: PatchData, restoration: Restoration) -> list[str]:
    table = data.candidate_table()
    order = np.lexsort((-table["gain"], table["rank"], table["rank"] == 0))
    rows = [("rank", "candidate", "weight", "gain alone", "cumulative")]
    for each in table[order[:_PATCHES_LISTED]]:
        rank, so_far = (each["rank"], f"{each['cumulative']:.3f}") if each["rank"] else ("", "")
        rows.append(
            (rank, each["patch"], weight_text(data, each["weight"]), f"{each['gain']:.3f}", so_far)
        )
    index = restoration.dispersal.name
    return [
        f"The best of {counted(len(table), 'candidate')}, by the % of {index} gained:",
        aligned(rows),
    ]


def _index_lines(data: PatchData, last: IndexValue) -> list[str]:
    index = last.result
    equivalent = weight_text(data, index.equivalent_area)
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
    if ranked and "_" in ranked[-1]:
        index = ranked[-1].partition("_")[0]
        heading = (
            f"The most important patches, by the % of {index} lost without each, at each distance:"
        )
        for name in ranked:
            if name.startswith(f"{index}_"):
                columns[name.partition("_")[2]] = [f"{x:.3f}" for x in top[f"{name}_total"]]
    elif ranked:
        heading = f"The most important patches, by the % of {ranked[-1]} lost without each:"
        for fraction in _FRACTIONS:
            columns[fraction] = [f"{percent:.3f}" for percent in top[f"{ranked[-1]}_{fraction}"]]
    else:
        heading = "The largest patches; an index at a distance ranks them by importance:"
        columns["nearest"] = list(map(_amount, top["nearest"]))
    return [heading, aligned([list(columns), *zip(*columns.values(), strict=True)])]
