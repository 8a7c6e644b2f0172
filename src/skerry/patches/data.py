"""What a `PatchGraph` holds, whether it came from a map or from tables."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from skerry.bridges.engine.linked_map import LinkedMap
from skerry.bridges.engine.route import Route
from skerry.draw.sketch import Backdrop
from skerry.errors import InputError, warn
from skerry.formatting import in_figures
from skerry.graph.link_set import with_ids
from skerry.graph.links import Links, concatenate_links, networks_of
from skerry.labeling.labeling import Labeling
from skerry.labeling.region_properties import areas, map_area, nodata_area, sizes
from skerry.model.metric import Metric
from skerry.model.tables import Records, records_of, with_columns
from skerry.model.units import square_unit
from skerry.options import Option
from skerry.patches.engine.indices import Dispersal, Index, Sums, pair_sums
from skerry.patches.engine.removal import NOTHING
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.runtime.threads import WorkerPool

_OTHER_UNIT = 0.02  # Weights under this share of the areas are hardly areas times a quality.
_MUCH_NODATA = 0.05


class PatchMap(NamedTuple):
    route: Route
    linked: LinkedMap
    longest: float
    cover: Backdrop | None
    weights_are_areas: bool
    is_drawn: bool = False  # From polygons, on a grid that is just large enough.


class Candidates(NamedTuple):
    """Patches that do not exist yet. In `links` they are numbered after those that do."""

    weights: Array
    ids: Array
    links: Links
    labeling: Labeling | None = None  # Of a map on which they are the first islands.


class Region(NamedTuple):
    area: float
    is_inside: Array  # By patch.


class Restoration(NamedTuple):
    dispersal: Dispersal
    table: Records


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
    pool: WorkerPool
    on_map: PatchMap | None = None
    has_probabilities: bool = False  # Then a length is minus the logarithm of one.
    candidates: Candidates | None = None
    region: Region | None = None
    # By the index's name, with the latest last. Each has one for each distance.
    evaluations: dict[str, list[Evaluation]] = field(default_factory=dict)
    protconn: list[Any] = field(default_factory=list)  # One for each distance.
    restoration: Restoration | None = None
    _known_sums: dict[Dispersal, Sums] = field(default_factory=dict)

    def landscape_area(self, given: float | None) -> float | None:
        """Return the area that an index's value is relative to. Warn if that makes no sense."""
        if self.region and given is None:
            return self.region.area
        if self.on_map is None or given is not None:
            if given is not None and self.weights.sum() > given * (1 + 1e-9):
                raise InputError(
                    f"the patches' weights add up to {self.weights.sum():,.6g}, more than the "
                    f"landscape_area of {given:,.6g}; give both in one unit"
                )
            return given
        labeling = self.on_map.linked.labeling
        area = map_area(labeling.metric)
        unit = square_unit(labeling.metric)
        habitat = areas(labeling).sum()
        if self.weights.sum() > area * (1 + 1e-9) or 0 < self.weights.sum() < _OTHER_UNIT * habitat:
            warn(
                f"the weights add up to {self.weights.sum():,.6g}, but the patches cover "
                f"{in_figures(habitat)} {unit}, so the index's value means nothing; "
                f"give {Option('landscape_area')} in the weights' unit"
            )
        with_data = area - self._nodata_area
        if habitat * (1 + 1e-6) < with_data < (1 - _MUCH_NODATA) * area:
            remedy = Option("landscape_area", float(f"{with_data:.10g}"))
            warn(
                f"{1 - with_data / area:.0%} of the map is nodata, which counts in the landscape's "
                f"area and lowers the index's value; {remedy}, in {unit}, leaves it out"
            )
        return area

    @property
    def metric(self) -> Metric | None:
        return self.on_map and self.on_map.linked.labeling.metric

    @property
    def unit(self) -> str | None:
        """What the links' lengths are in, if that is known."""
        return self.on_map and self.on_map.linked.link_set.unit

    @cached_property
    def _nodata_area(self) -> float:
        return nodata_area(self.map_for("an area").linked.labeling)

    def map_for(self, purpose: str) -> PatchMap:
        if self.on_map is None:
            raise InputError(f"{purpose} needs a map, but this graph was made from tables")
        return self.on_map

    def with_candidates(self) -> tuple[Array, Links]:
        """Return the weights and the links of the patches and then the candidates."""
        assert self.candidates is not None
        weights = np.append(self.weights, self.candidates.weights)
        return weights, concatenate_links([self.links, self.candidates.links])

    def check_links_reach(self, dispersal: Dispersal) -> None:
        if dispersal.name == "IIC" and self.on_map and self.on_map.longest < dispersal.distance:
            raise InputError(
                f"IIC needs every link up to the distance; raise {Option('max_length')} to that"
            )

    def sums(self, dispersal: Dispersal, removed: int) -> Sums:
        self.check_links_reach(dispersal)
        if removed != NOTHING or dispersal not in self._known_sums:
            sums = pair_sums(self.weights, self.links, dispersal, removed, self.pool)
            self._known_sums = {dispersal: sums}
        return self._known_sums[dispersal]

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
            columns |= {name: table[name] for name in ("gain", "rank", "cumulative")}
        return records_of(columns)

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
        if self.region:
            columns |= {"in_region": self.region.is_inside}
        for name, each in self._by_column():
            if (patches := each.patches) is not None:
                columns |= {f"{name}_{part}": patches[part] for part in patches.dtype.names}
        return records_of(columns)
