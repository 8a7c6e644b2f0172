"""Checking the arguments of what a patch graph is asked."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from skerry.errors import InputError, naming, warn
from skerry.io.text.pairs import parse_node_values
from skerry.model.units import in_map_units, length_on, parse_area, square_unit
from skerry.options import Option
from skerry.patches.data import Candidates, Evaluation, PatchData
from skerry.patches.engine.indices import INDICES, Dispersal
from skerry.patches.engine.restoration import Choice
from skerry.patches.read.tables import checked_amounts
from skerry.patches.read.weights import field_amounts, names_a_field
from skerry.runtime.arrays import Array
from skerry.sources.checks import (
    as_float,
    length_bound,
    one_of,
    positive_number,
    share_of,
    whole_number,
)
from skerry.sources.file import as_file, is_file, name_of, text_of


def checked_area(data: PatchData, given: object) -> float | None:
    """Return a landscape's area in the weights' unit. It may be text such as `"5ha"`."""
    if isinstance(given, str):
        given, has_unit = parse_area(given, "landscape_area")
        if has_unit:
            metric = data.map_for("an area with a unit").linked.labeling.metric
            given = in_map_units(given, metric, "landscape_area")
    return None if given is None else positive_number(given, "landscape_area")


def in_landscape(data: PatchData, evaluation: Evaluation, given: object) -> Evaluation:
    """Return an evaluation whose index has its value, relative to the landscape's area."""
    area = data.landscape_area(checked_area(data, given))
    value = evaluation.result.numerator / area / area if area else None
    if value == math.inf:
        raise InputError(f"a landscape's area of {area:g} is too small for these weights")
    unit = None
    if data.on_map and area and data.on_map.weight_kind != "field":
        unit = square_unit(data.on_map.linked.labeling.metric)
    index = evaluation.result._replace(value=value)
    return evaluation._replace(result=index, area=area, area_unit=unit)


def dispersal_of(
    data: PatchData, name: object, distance: object, probability: object, min_probability: object
) -> Dispersal:
    index = one_of(name.upper() if isinstance(name, str) else name, "the index", INDICES)
    chance = as_float(share_of(probability, "probability"))
    if not 0 < chance < 1:
        raise InputError(f"probability must be above 0 and below 1, not {probability!r:.60}")
    least = as_float(share_of(0 if min_probability is None else min_probability, "min_probability"))
    if least > 1:
        raise InputError(f"min_probability must be at most 1, not {min_probability!r}")
    if data.has_probabilities:
        if distance is not None:
            warn("the links have probabilities, so distance was not used")
        # These make PC multiply the probabilities, and IIC use the links of at least `probability`.
        return Dispersal(index, -math.log(chance), chance, least)
    distance = length_on(data.metric, distance, "distance")
    distance = (positive_number if index == "PC" else length_bound)(distance, "distance")
    return Dispersal(index, distance, chance, least)


def choice_of(candidates: Candidates, count: object, costs: object, budget: object) -> Choice:
    total = len(candidates.ids)
    if budget is not None and costs is None:
        raise InputError(f"a {Option('budget')} needs each candidate's cost: {Option('costs')}")
    return Choice(
        most=total if count is None else min(whole_number(count, "count", 0), total),
        costs=np.ones(total) if costs is None else _costs(candidates, costs),
        budget=math.inf if budget is None else length_bound(budget, "budget"),
        overlaps=candidates.overlaps,
    )


def _costs(candidates: Candidates, costs: object) -> Array:
    ids = candidates.ids.tolist()
    if candidates.layer is not None and names_a_field(costs, candidates.layer):
        assert candidates.features is not None
        return np.bincount(candidates.features, field_amounts(candidates.layer, costs, "cost"))
    if is_file(costs):
        with naming(name_of(file := as_file(costs))):
            costs = parse_node_values(text_of(file), ids, "cost")
    if isinstance(costs, Mapping):
        if missing := [each for each in ids if each not in costs]:
            raise InputError(f"the candidate {missing[0]!r:.40} has no cost")
        costs = [costs[each] for each in ids]
    listed = list(costs) if isinstance(costs, Iterable) else []
    if len(listed) != len(ids):
        raise InputError(
            f"costs is a number for each of the {len(ids):,} candidates, a dict or a table by "
            f"their ids, or a field; not {costs!r:.60}"
        )
    return checked_amounts(listed, "cost", lambda index: f"the candidate {ids[index]!r:.40}")
