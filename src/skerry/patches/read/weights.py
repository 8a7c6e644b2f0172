"""What each patch weighs: its area, its area times its quality, or a field of its polygons."""

import os
from dataclasses import dataclass

import numpy as np

from skerry.errors import InputError, naming
from skerry.geometry.zones import CellZones, PolygonZones
from skerry.labeling.labeling import Labeling
from skerry.labeling.land_map import LandMap
from skerry.labeling.region_properties import areas, sums_by_island
from skerry.model.grid import Grid
from skerry.model.polygons import Polygons
from skerry.model.values import canonical, doubles_in, first_cell
from skerry.patches.data import WeightKind
from skerry.patches.read.tables import checked_amounts
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.sources.grids import align_raster, as_grid
from skerry.sources.zones import least_in, means_in

_LARGEST_QUALITY = 1e100  # The square of a sum of them is then finite.


def names_a_field(weights: object, layer: Polygons) -> bool:
    return isinstance(weights, str) and (weights in layer.fields or not os.path.exists(weights))


def field_amounts(layer: Polygons, field: object, noun: str = "weight") -> Array:
    with naming(layer.name):
        given = list(map(canonical, layer.field(field).tolist()))
        return checked_amounts(given, noun, lambda index: f"feature {index + 1}")


@dataclass(frozen=True)
class Weigher:
    """Weighs the islands of one map. `source` is what the caller gave as the weights."""

    source: object
    land_map: LandMap
    unscale: bool
    resample: str | None

    @property
    def kind(self) -> WeightKind:
        if self.source is None:
            return "area"
        patches = self.land_map.polygons
        return "field" if patches and names_a_field(self.source, patches.layer) else "quality"

    def of_patches(self, labeling: Labeling) -> Array:
        if self.kind == "field" and (patches := self.land_map.polygons):
            return patches.shared_out(field_amounts(patches.layer, self.source))
        return self.of_islands(labeling)

    def of_islands(self, labeling: Labeling) -> Array:
        if self.source is None:
            return areas(labeling)
        if labeling.outlines is not None and self._raster.transform is not None:
            return self.of_shapes(labeling.outlines.shapes, labeling.outlines.areas)
        quality = self._quality_of_cells
        is_weight = (quality >= 0) & (quality < _LARGEST_QUALITY)
        unusable = ~is_weight & (np.asarray(labeling.labels()) > 0)
        if unusable.any():
            cell = first_cell(unusable)
            _refuse(quality[cell], f"at {cell}, in a patch,")
        return sums_by_island(labeling, quality)

    def of_shapes(self, shapes: Array, shape_areas: Array) -> Array:
        """Return the areas times the mean quality of the cells that each shape covers."""
        if self.source is None or not len(shapes):
            return shape_areas
        zones = PolygonZones(Polygons(shapes, {}, self.land_map.grid.crs))
        if (least := least_in(zones, self._raster, "weights")) < 0:
            _refuse(least, "of a cell in a patch")
        means = means_in(zones, self._raster, "weights")
        if (is_unusable := ~(means < _LARGEST_QUALITY)).any():
            patch = int(np.argmax(is_unusable))
            x, y = shapes[patch].representative_point().coords[0]
            _refuse(means[patch], f"of the patch at ({x:.10g}, {y:.10g})")
        return np.asarray(means * shape_areas)

    @cached_property
    def _raster(self) -> Grid:
        return as_grid(self.source, lazy=True, unscale=self.unscale)

    @cached_property
    def _quality_of_cells(self) -> Array:
        grid = self.land_map.grid
        if self.resample:
            resampled = align_raster(self._raster, grid, "weights", self.unscale, self.resample)
            return doubles_in(resampled, "weights")
        return means_in(CellZones(grid), self._raster, "weights").reshape(grid.shape)


def _refuse(quality: float, place: str) -> None:
    fault = "missing" if np.isnan(quality) else f"{quality:g}"
    raise InputError(
        f"the weight {place} is {fault}; "
        f"it cannot be negative, missing or over {_LARGEST_QUALITY:g}"
    )
