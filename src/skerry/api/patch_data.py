"""What a `PatchGraph` holds, whether it came from a map or from tables."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from skerry.bridges.linked_map import LinkedMap
from skerry.bridges.route import Route
from skerry.draw.sketch import Backdrop
from skerry.errors import InputError, warn
from skerry.graph.link_set import with_ids
from skerry.graph.links import Links, networks_of
from skerry.labeling.region_properties import sizes
from skerry.model.tables import Records, records_of, with_columns
from skerry.patches.indices import Dispersal, Sums, pair_sums
from skerry.patches.removal import NOTHING
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.runtime.threads import WorkerPool


class PatchMap(NamedTuple):
    route: Route
    linked: LinkedMap
    longest: float
    cover: Backdrop | None
    weights_are_areas: bool


class Importance(NamedTuple):
    """The latest results for one index. Files and pictures show them."""

    dispersal: Dispersal
    patches: Records | None = None
    links: Array | None = None


@dataclass
class PatchData:
    weights: Array
    links: Links
    ids: Array | None
    pool: WorkerPool
    on_map: PatchMap | None = None
    computed: dict[str, Importance] = field(default_factory=dict)  # By index, the latest last.
    _known_sums: dict[Dispersal, Sums] = field(default_factory=dict)

    def map_for(self, purpose: str) -> PatchMap:
        if self.on_map is None:
            raise InputError(f"{purpose} needs a map, but this graph was made from tables")
        return self.on_map

    def sums(self, dispersal: Dispersal, removed: int) -> Sums:
        if dispersal.name == "IIC" and self.on_map and self.on_map.longest < dispersal.distance:
            warn("distance is above max_length, so IIC lacks the links between those two lengths")
        if removed != NOTHING or dispersal not in self._known_sums:
            sums = pair_sums(self.weights, self.links, dispersal, removed, self.pool)
            self._known_sums = {dispersal: sums}
        return self._known_sums[dispersal]

    def remember(self, dispersal: Dispersal, **results: Any) -> None:
        earlier = self.computed.pop(dispersal.name, None)
        if earlier is None or earlier.dispersal != dispersal:
            earlier = Importance(dispersal)
        self.computed[dispersal.name] = earlier._replace(**results)

    @cached_property
    def nearest(self) -> Array:
        """Every patch's shortest link is in the forest, which no `max_length` has cut short."""
        links = self.links if self.on_map is None else self.on_map.route.forest.links
        nearest = np.full(len(self.weights), np.inf)
        for ends in (links.a, links.b):
            np.minimum.at(nearest, ends, links.length)
        return nearest

    def link_table(self) -> Records:
        if self.on_map is not None:
            return self.on_map.linked.table()
        a, b, length = (
            self.links.a.astype(np.int64),
            self.links.b.astype(np.int64),
            self.links.length,
        )
        table = records_of({"island_a": a + 1, "island_b": b + 1, "length": length})
        return table if self.ids is None else with_ids(table, self.ids)

    def full_link_table(self) -> Records:
        computed = self.computed.items()
        columns = {
            f"{name}_importance": each.links for name, each in computed if each.links is not None
        }
        return with_columns(self.link_table(), columns)

    def patch_table(self) -> Records:
        count = len(self.weights)
        columns = {"id": np.arange(1, count + 1) if self.ids is None else self.ids}
        if self.on_map is not None:
            columns = sizes(self.on_map.linked.labeling)
        columns |= {"weight": self.weights, "nearest": self.nearest}
        columns |= {"network": networks_of(self.links, count) + 1}
        for name, (_, patches, _) in self.computed.items():
            if patches is not None:
                columns |= {f"{name}_{part}": patches[part] for part in patches.dtype.names}
        return records_of(columns)
