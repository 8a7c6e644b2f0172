"""The area of a species' range in each unit."""

import numpy as np
import shapely

from skerry.geometry.measures import areas
from skerry.geometry.overlay import coverage_on
from skerry.model.grid import Grid
from skerry.model.ground import Ground
from skerry.model.metric import Metric
from skerry.runtime.arrays import Array


def areas_in_cells(shape: shapely.Geometry, grid: Grid, metric: Metric) -> Array:
    _, cells, shares = coverage_on(np.array([shape]), grid).by_cell()
    covered = np.bincount(cells, shares, grid.shape[0] * grid.shape[1]).reshape(grid.shape)
    return np.asarray(covered * metric.cell_areas(0, grid.shape[0])).ravel()


def areas_in_polygons(shape: shapely.Geometry, units: Array, ground: Ground) -> Array:
    shapely.prepare(shape)
    met = np.flatnonzero(shapely.intersects(shape, units))
    common = units[met]
    is_cut = ~shapely.contains_properly(shape, common)
    common[is_cut] = shapely.intersection(common[is_cut], shape)
    return np.bincount(met, areas(common, ground), len(units))
