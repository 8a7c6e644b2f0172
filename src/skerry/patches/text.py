"""A patch graph in words, with a table of the patches that matter most."""

from typing import Any

import numpy as np

from skerry.formatting import align_table, counted, in_figures
from skerry.graph.links import networks_of
from skerry.model.units import area_unit
from skerry.patches.data import Evaluation, PatchData, Restoration
from skerry.patches.engine.indices import Dispersal
from skerry.runtime.arrays import Array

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
    for each in data.latest:
        lines.append(index_summary(data, each))
        if each.dispersal.min_probability:
            share = each.result.error_bound / (each.result.numerator or 1)
            lines.append(f"The pairs left out would add at most {share:.3%}.")
    if data.protconn:
        lines += _protconn_lines(data)
    if len(data.weights):
        lines += _ranking_lines(data)
    if data.betweenness and data.betweenness.values.any():
        lines += _betweenness_lines(data, data.betweenness.values)
    if data.restoration:
        lines += _restoration_lines(data, data.restoration)
    if data.latest and (last := data.latest[-1]).area is not None:
        unit = f" {last.area_unit}" if last.area_unit else ", in the weights' unit"
        lines.append(f"The landscape's area is {_amount(last.area)}{unit}.")
    return "\n".join(lines)


def graph_facts(data: PatchData) -> dict[str, Any]:
    """Return the keys of the JSON."""
    facts: dict[str, Any] = {
        "patch_count": len(data.weights),
        "link_count": data.links.size,
        "unit": data.unit,
    }
    if data.latest:
        last = data.latest[-1]
        distance = None if data.has_probabilities else last.dispersal.distance
        facts |= {"index": last.dispersal.name, "distance": distance, **last.result._asdict()}
        facts |= {"landscape_area": last.area, "landscape_area_unit": last.area_unit}
    if len(data.latest) > 1:
        facts["distances"] = [
            {"distance": each.dispersal.distance, **each.result._asdict()} for each in data.latest
        ]
    if data.protconn:
        facts["protconn"] = [each.to_dict() for each in data.protconn]
    if data.candidates:
        facts["candidates"] = data.candidate_table()
    return facts | {"patches": data.patch_table(), "links": data.full_link_table()}


def _amount(number: float) -> str:
    return f"{number:,.0f}" if number >= 1e4 else f"{number:,.5g}"


def weight_text(data: PatchData, weight: float) -> str:
    """Return a weight in words: as an area with its unit, unless the weights have their own."""
    if data.on_map is None or data.on_map.weight_kind == "field":
        return _amount(weight)
    name, size = area_unit(data.on_map.linked.labeling.metric)
    return f"{_amount(weight / size)} {name}"


def _protconn_lines(data: PatchData) -> list[str]:
    table = data.protconn_table()
    names = table.dtype.names
    rows = [
        [
            f"{row[x]:,.10g}" if x == "distance" else row[x] if x == "region" else f"{row[x]:.2f}"
            for x in names
        ]
        for row in table
    ]
    lines = [] if "region" in names else list(map(str, data.protconn))
    regions = data.regions
    if regions and regions.names is None and regions.polygon_count > 1:
        lines.append(f"The region's {regions.polygon_count:,} polygons are taken as one region.")
    heading = "ProtConn in % of the region, and its four fractions in % of ProtConn:"
    return [*lines, heading, align_table([names, *rows])]


def _betweenness_lines(data: PatchData, values: Array) -> list[str]:
    ids = data.patch_table()["id"]
    top = np.argsort(-values, kind="stable")[: min(_PATCHES_LISTED, np.count_nonzero(values))]
    rows = [(ids[x], weight_text(data, data.weights[x]), f"{values[x]:.4g}") for x in top]
    return [
        "The patches that most passes through:",
        align_table([("id", "weight", "betweenness"), *rows]),
    ]


def _restoration_lines(data: PatchData, restoration: Restoration) -> list[str]:
    table = data.candidate_table()
    order = np.lexsort((-table["gain"], table["rank"], table["rank"] == 0))
    rows: list[tuple[Any, ...]] = [("rank", "candidate", "weight", "gain alone", "cumulative")]
    for each in table[order[:_PATCHES_LISTED]]:
        rank, so_far = (each["rank"], f"{each['cumulative']:.3f}") if each["rank"] else ("", "")
        rows.append(
            (rank, each["patch"], weight_text(data, each["weight"]), f"{each['gain']:.3f}", so_far)
        )
    heading = f"The best of {counted(len(table), 'candidate')}, by the % of "
    heading += f"{restoration.dispersal.name} gained"
    if "cost" not in table.dtype.names:
        return [f"{heading}:", align_table(rows)]
    costs = ["cost", *map(in_figures, table["cost"][order[:_PATCHES_LISTED]])]
    return [
        f"{heading} for their cost:",
        align_table([(*row, cost) for row, cost in zip(rows, costs, strict=True)]),
        f"The {np.count_nonzero(table['rank']):,} in order cost "
        f"{in_figures(table['cumulative_cost'].max())}, and gain {table['cumulative'].max():.3f}%.",
    ]


def index_summary(data: PatchData, evaluation: Evaluation) -> str:
    index = evaluation.result
    equivalent = weight_text(data, index.equivalent_area)
    value = f"numerator {index.numerator:.7g}" if index.value is None else f"{index.value:.6g}"
    return f"{dispersal_summary(evaluation.dispersal, data)}: {value}; equivalent area {equivalent}"


def _ranking_lines(data: PatchData) -> list[str]:
    """Return a heading and the top patches: by the latest index's importance, or else by weight."""
    table = data.patch_table()
    importance = {x.dispersal: x.patches for x in data.latest if x.patches is not None}
    last = next(reversed(importance.values()), None)
    ranking = table["weight"] if last is None else last["total"]
    top = np.argsort(-ranking, kind="stable")[:_PATCHES_LISTED]
    columns = {"id": table["id"][top].tolist()}
    if data.on_map:
        name, size = area_unit(data.on_map.linked.labeling.metric)
        columns[f"area ({name})"] = list(map(_amount, table["area"][top] / size))
    if not (data.on_map and data.on_map.weights_are_areas):
        columns["weight"] = list(map(_amount, table["weight"][top]))
    if last is None:
        heading = "The largest patches"
        columns["nearest"] = list(map(_amount, table["nearest"][top]))
    else:
        index = data.latest[-1].dispersal.name
        heading = f"The most important patches, by the % of {index} lost without each"
        percents = {fraction: last[fraction] for fraction in _FRACTIONS}
        if len(importance) > 1:
            heading += ", at each distance"
            percents = {f"{x.distance:.10g}": own["total"] for x, own in importance.items()}
        columns |= {name: [f"{x:.3f}" for x in values[top]] for name, values in percents.items()}
    return [f"{heading}:", align_table([list(columns), *zip(*columns.values(), strict=True)])]
