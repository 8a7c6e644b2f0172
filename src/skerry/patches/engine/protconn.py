"""ProtConn and its fractions, as Saura and others (2017) define them."""

import math
from typing import NamedTuple

import numpy as np

from skerry.graph.links import Links, networks_of
from skerry.patches.engine.indices import Dispersal, Effort, pair_sums
from skerry.patches.engine.removal import NOTHING
from skerry.runtime.arrays import Array


class Protected(NamedTuple):
    """One region's protected land. `weights` are by patch, and 0 outside the region."""

    weights: Array
    inner_links: Links  # Those that remain without the patches outside.
    parks: Array  # The single protected areas' own areas. They may touch or overlap.
    region_area: float


def protconn_figures(
    land: Protected, links: Links, dispersal: Dispersal, effort: Effort
) -> dict[str, float]:
    """Return the figures by name. The four fractions are percentages of ProtConn."""
    weights = land.weights
    inner = land.inner_links
    whole = math.sqrt(pair_sums(weights, links, dispersal, NOTHING, effort).numerator)
    inside = math.sqrt(pair_sums(weights, inner, dispersal, NOTHING, effort).numerator)
    touching = networks_of(inner.take(np.flatnonzero(inner.length == 0)), len(weights))
    contiguous = math.sqrt(math.fsum(np.bincount(touching, weights) ** 2))
    area = math.fsum(weights)
    # Land in several parks counts for each of them, so their areas are scaled down to the whole.
    within = math.sqrt(math.fsum(land.parks**2) * area / (math.fsum(land.parks) or 1))
    steps = np.minimum.accumulate([whole, inside, contiguous, within])[::-1]
    fractions = (100 * np.diff(steps, prepend=0) / (whole or 1)).tolist()
    return {
        "prot": 100 * area / land.region_area,
        "protconn": 100 * whole / land.region_area,
        "protunconn": max(100 * (area - whole) / land.region_area, 0.0),
        **dict(zip(("within", "contig", "unprot", "trans"), fractions, strict=True)),
    }
