"""What a `PatchGraph` holds, whether it came from a map or from tables."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from skerry.bridges.engine.linked_map import LinkedMap
from skerry.bridges.engine.route import Route
from skerry.draw.sketch import Backdrop
from skerry.errors import InputError, warn
from skerry.formatting import in_figures
from skerry.graph.link_set import with_ids
from skerry.graph.links import Links, concatenate_links, networks_of
from skerry.graph.selection import pair_keys, shortest_per_pair
from skerry.labeling.region_properties import sizes
from skerry.model.metric import Metric, inclusive
from skerry.model.polygons import Polygons
from skerry.model.tables import Records, records_of, with_columns
from skerry.model.units import square_unit
from skerry.options import Option
from skerry.patches.engine.candidates import Overlaps, SiteMap
from skerry.patches.engine.indices import Dispersal, Effort, Index, Sums, pair_sums
from skerry.patches.engine.removal import LINKS, NOTHING
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property

LinkKind = Literal["needed", "all", "planar"]
WeightKind = Literal["area", "quality", "field"]


class PatchMap(NamedTuple):
    route: Route
    linked: LinkedMap
    link_kind: LinkKind
    longest: float
    cover: Backdrop | None
    weight_kind: WeightKind
    area_with_data: float | None

    @property
    def weights_are_areas(self) -> bool:
        return self.weight_kind == "area"


class Candidates(NamedTuple):
    """Patches that do not exist yet. In `links` they are numbered after those that do."""

    weights: Array
    ids: Array
    links: Links
    overlaps: Overlaps | None = None
    on_map: SiteMap | None = None
    shapes: Array | None = None  # What each adds to the habitat, if they are polygons.
    layer: Polygons | None = None
    features: Array | None = None  # The candidate of each of the layer's features.


class Regions(NamedTuple):
    """One region, or one for each value of a field. No patch lies in two."""

    names: list[Any] | None
    areas: Array
    homes: Array  # Each patch's region, or -1.
    shapes: Array | None = None
    polygon_count: int = 1
    # The patch and the area of each protected area, where one patch may be several that touch.
    parks: tuple[Array, Array] | None = None


class Restoration(NamedTuple):
    dispersal: Dispersal
    table: Records


class Betweenness(NamedTuple):
    dispersal: Dispersal
    values: Array


class Evaluation(NamedTuple):
    """An index at one distance, with any importance. `area` is the landscape's, in `area_unit`."""

    dispersal: Dispersal
    result: Index
    area: float | None = None
    area_unit: str | None = None
    patches: Records | None = None
    links: Array | None = None


@dataclass
class PatchData:
    weights: Array
    links: Links
    ids: Array | None
    effort: Effort
    on_map: PatchMap | None = None
    has_probabilities: bool = False  # Then a length is minus the logarithm of one.
    candidates: Candidates | None = None
    regions: Regions | None = None
    # By the index's name, with the latest last. Each has one for each distance.
    evaluations: dict[str, list[Evaluation]] = field(default_factory=dict)
    protconn: list[Any] = field(default_factory=list)  # One for each distance and region.
    restoration: Restoration | None = None
    betweenness: Betweenness | None = None
    _known_sums: dict[Dispersal, Sums] = field(default_factory=dict)
    _links_within: dict[float, Links] = field(default_factory=dict)
    _links_inside: dict[int, Links] = field(default_factory=dict)

    def landscape_area(self, given: float | None) -> float | None:
        """Return the area that an index's value is relative to, if that is known."""
        total = self.weights.sum()
        if given is not None:
            if total > given * (1 + 1e-9):
                raise InputError(
                    f"the patches' weights add up to {total:,.6g}, more than the "
                    f"landscape_area of {given:,.6g}; give both in one unit"
                )
            return given
        if self.on_map is None or self.on_map.weight_kind == "field":
            return None
        area = math.fsum(self.regions.areas) if self.regions else self.on_map.area_with_data
        if area is not None and self.on_map.weight_kind == "quality" and total > area * (1 + 1e-9):
            unit = square_unit(self.on_map.linked.labeling.metric)
            warn(
                f"the weights add up to {total:,.6g}, more than the landscape's {in_figures(area)} "
                f"{unit}, so the index has no value; scale the quality to 1 at most, or give "
                f"{Option('landscape_area')} in the weights' unit"
            )
            return None
        return area

    @property
    def metric(self) -> Metric | None:
        return self.on_map and self.on_map.linked.labeling.metric

    @property
    def unit(self) -> str | None:
        """What the links' lengths are in, if that is known."""
        return self.on_map and self.on_map.linked.link_set.unit

    @property
    def has_only_needed_links(self) -> bool:
        return self.on_map is not None and self.on_map.link_kind == "needed"

    def map_for(self, purpose: str) -> PatchMap:
        if self.on_map is None:
            raise InputError(f"{purpose} needs a map, but this graph was made from tables")
        return self.on_map

    def links_within(self, distance: float) -> Links:
        """Return every link up to a length, and perhaps others."""
        if self.on_map is None or not self.has_only_needed_links:
            return self.links
        if distance not in self._links_within:
            found = self.on_map.route.patch_candidates(min(distance, self.on_map.longest))
            self._links_within = {distance: found.narrowed(shortest_per_pair).links}
        return self._links_within[distance]

    def links_for(self, dispersal: Dispersal) -> Links:
        """Return the links that an index needs. IIC counts links, so none can stand for another."""
        if dispersal.name == "PC":
            return self.links
        if self.on_map and self.on_map.longest < dispersal.distance:
            raise InputError(
                f"IIC needs every link up to the distance; raise {Option('max_length')} to that"
            )
        return self.links_within(inclusive(0, dispersal.distance)[1])

    def links_inside(self, region: int, is_inside: Array) -> Links:
        """Return the links that PC needs if only one region's patches are there."""
        if region not in self._links_inside:
            links = self.links
            if self.on_map and self.has_only_needed_links and not is_inside.all():
                links = self.on_map.route.likely_links(is_inside, is_inside, self.on_map.longest)
            kept = np.flatnonzero(is_inside[links.a] & is_inside[links.b])
            self._links_inside[region] = links.take(kept)
        return self._links_inside[region]

    def candidate_links(self, distance: float | None) -> Links:
        """Return the candidates' links that PC needs, or else every one up to a length."""
        assert self.candidates is not None
        on_map = self.candidates.on_map
        if distance is None or on_map is None or not self.has_only_needed_links:
            return self.candidates.links
        return on_map.all_links(min(distance, self.map_for("candidates").longest))

    def with_candidates(self, dispersal: Dispersal) -> tuple[Array, Links]:
        """Return the weights and the links of the patches and then the candidates."""
        assert self.candidates is not None
        weights = np.append(self.weights, self.candidates.weights)
        reach = None if dispersal.name == "PC" else inclusive(0, dispersal.distance)[1]
        return weights, concatenate_links([self.links_for(dispersal), self.candidate_links(reach)])

    def sums(self, dispersal: Dispersal, removed: int) -> Sums:
        if removed != NOTHING or dispersal not in self._known_sums:
            links = self.links_for(dispersal)
            sums = pair_sums(self.weights, links, dispersal, removed, self.effort)
            if removed == LINKS and links is not self.links:
                sums = sums._replace(losses=self._by_own_link(links, sums.losses))
            self._known_sums = {dispersal: sums}
        return self._known_sums[dispersal]

    def _by_own_link(self, links: Links, values: Array) -> Array:
        own_keys, keys = (pair_keys(each, len(self.weights)) for each in (self.links, links))
        _, ours, theirs = np.intersect1d(own_keys, keys, assume_unique=True, return_indices=True)
        found = np.zeros(self.links.size)
        found[ours] = values[theirs]
        return found

    @property
    def latest(self) -> list[Evaluation]:
        """The index that was last computed, at each of its distances."""
        return next(reversed(self.evaluations.values()), [])

    def evaluation(self, dispersal: Dispersal) -> Evaluation:
        """Return all that is known of an index with exactly these arguments."""
        for known in self.evaluations.get(dispersal.name, []):
            if known.dispersal == dispersal:
                return known
        numerator, error_bound, _, _ = self.sums(dispersal, NOTHING)
        return Evaluation(dispersal, Index(numerator, None, math.sqrt(numerator), error_bound))

    def remember(self, *evaluations: Evaluation) -> None:
        """Have files and text show these, in place of the same index with other arguments."""
        name = evaluations[0].dispersal.name
        self.evaluations.pop(name, None)
        self.evaluations[name] = list(evaluations)

    def _by_column(self) -> Iterator[tuple[str, Evaluation]]:
        """Yield each evaluation after what its columns begin with, such as `PC` or `PC_1500`."""
        for name, evaluations in self.evaluations.items():
            for each in evaluations:
                suffix = f"_{each.dispersal.distance:.10g}" if len(evaluations) > 1 else ""
                yield name + suffix, each

    def candidate_table(self) -> Records:
        """Return the candidates, with the restoration last computed."""
        if self.candidates is None:
            raise InputError(f"the graph has no candidates; give {Option('candidates')}")
        columns = {"patch": self.candidates.ids, "weight": self.candidates.weights}
        if self.restoration:
            table = self.restoration.table
            columns |= {name: table[name] for name in table.dtype.names[1:]}
        return records_of(columns)

    def protconn_table(self) -> Records:
        """Return a row for each distance and region at which ProtConn was computed."""
        if not self.protconn:
            raise InputError(f"a table of ProtConn needs a {Option('region')} and a distance")
        rows = [each.to_dict() for each in self.protconn]
        return records_of({name: np.array([row[name] for row in rows]) for name in rows[0]})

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
        table = self.table_of(self.links)
        return table if self.ids is None else with_ids(table, self.ids)

    def table_of(self, links: Links) -> Records:
        a = np.minimum(links.a, links.b).astype(np.int64)
        b = np.maximum(links.a, links.b).astype(np.int64)
        table = records_of({"island_a": a + 1, "island_b": b + 1, "length": links.length})
        if self.has_probabilities:
            table = with_columns(table, {"probability": np.exp(-links.length)})
        return table

    def full_link_table(self) -> Records:
        columns = {
            f"{name}_importance": each.links
            for name, each in self._by_column()
            if each.links is not None
        }
        return with_columns(self.link_table(), columns)

    def patch_table(self) -> Records:
        count = len(self.weights)
        columns = {"id": np.arange(1, count + 1) if self.ids is None else self.ids}
        if self.on_map is not None:
            columns = sizes(self.on_map.linked.labeling)
        columns |= {"weight": self.weights, "nearest": self.nearest}
        columns |= {"network": networks_of(self.links, count) + 1}
        if self.regions:
            columns |= {"in_region": self.regions.homes >= 0}
        if self.regions and self.regions.names:
            columns |= {"region": np.array([*map(str, self.regions.names), ""])[self.regions.homes]}
        for name, each in self._by_column():
            if (patches := each.patches) is not None:
                columns |= {f"{name}_{part}": patches[part] for part in patches.dtype.names}
        if self.betweenness:
            columns |= {"betweenness": self.betweenness.values}
        return records_of(columns)
