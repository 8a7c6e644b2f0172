"""A patch graph as Conefor's files, with the links that give Conefor the same indices."""

import math

import numpy as np

from skerry.bridges.engine.regions import shortest_of_each_pair
from skerry.bridges.write.conefor import save_conefor
from skerry.errors import warn
from skerry.graph.links import Links, concatenate_links
from skerry.model.metric import inclusive
from skerry.options import Option
from skerry.patches.data import PatchData
from skerry.results.formats import refuse_straight_links

_MOST_FOR_ALL_PAIRS = 1000  # Patches. Their distances then take about 15 MB.


def save_for_conefor(data: PatchData, prefix: str, overwrite: bool) -> None:
    if data.on_map and not data.on_map.route.finds_every_pair:
        refuse_straight_links()
    table = data.table_of(_links_to_write(data))
    if data.candidates is None:
        save_conefor(prefix, data.ids, data.weights, table, overwrite)
        return
    weights = np.append(data.weights, data.candidates.weights)
    # A map's candidates have ids of their own, which its patches may have too.
    ids = None if data.on_map or data.ids is None else np.append(data.ids, data.candidates.ids)
    save_conefor(prefix, ids, weights, table, overwrite, len(data.weights))


def _links_to_write(data: PatchData) -> Links:
    parts = [data.links] if data.candidates is None else [data.links, data.candidates.links]
    if not data.has_only_needed_links:
        return concatenate_links(parts)
    count = len(data.weights) + (len(data.candidates.ids) if data.candidates else 0)
    reach = math.inf
    if count > _MOST_FOR_ALL_PAIRS:
        distances = [each.dispersal.distance for each in data.evaluations.get("IIC", [])]
        reach = inclusive(0, max(distances, default=0))[1]
        warn(
            f"Conefor's files have the links that PC needs, and all up to {reach:,.6g}, since "
            f"all pairs of {count:,} patches are too many; for its IIC at a greater distance, "
            f"give that as {Option('max_length')}"
        )
    parts.append(data.links_within(reach))
    if data.candidates:
        parts.append(data.candidate_links(reach))
    return shortest_of_each_pair(concatenate_links(parts), count)
