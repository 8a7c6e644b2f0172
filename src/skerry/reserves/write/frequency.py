"""Writing and drawing how often each unit is in some reserves."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skerry.io.targets import PICTURES, RASTERS
from skerry.model.tables import Records, records_of
from skerry.reserves.engine.problem import Problem
from skerry.reserves.read.units import Units
from skerry.reserves.write.units import (
    draw_units,
    id_columns,
    on_the_grid,
    write_cells,
    write_columns,
    write_picture,
    write_shapes,
)
from skerry.results.files import saving
from skerry.results.formats import RESERVE_FORMATS
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Frequency(NamedTuple):
    units: Units
    problem: Problem
    counts: Array  # By unit.
    total: int

    @property
    def shares(self) -> Array:
        return self.counts / self.total

    def by_unit(self) -> Array | dict[Any, float]:
        if self.units.grid is not None:
            return on_the_grid(self.units, self.shares, math.nan)
        return dict(zip(self.units.ids, self.shares.tolist(), strict=True))


def _columns(frequency: Frequency) -> dict[str, Array]:
    """The first two are those of Marxan's summed solution."""
    own = {"number": frequency.counts, "frequency": frequency.shares}
    return id_columns(frequency.units, "planning_unit") | own


def frequency_table(frequency: Frequency) -> Records:
    return records_of(_columns(frequency))


def save_frequency(frequency: Frequency, title: str, path: str, overwrite: bool) -> None:
    units = frequency.units
    with saving(path, RESERVE_FORMATS, overwrite) as (draft, suffix):
        units.check_fit(path)
        if suffix == ".csv":
            write_columns(draft, _columns(frequency))
        elif suffix in PICTURES:
            write_picture(
                draft, suffix, units, partial(draw_frequency, frequency=frequency, title=title)
            )
        elif suffix in RASTERS:
            write_cells(draft, units, frequency.shares, math.nan)
        else:
            write_shapes(draft, "frequency", units, np.arange(len(units.ids)), _columns(frequency))


def draw_frequency(axes: "Axes", frequency: Frequency, title: str) -> None:
    from skerry.reserves.draw import Marks, frequency_colours

    frequency.units.check_drawable()
    problem = frequency.problem
    marks = Marks(
        frequency.shares,
        np.zeros_like(problem.allowed),
        problem.locked_in,
        ~problem.allowed,
        title,
        frequency.units.has_gaps,
    )
    draw_units(axes, frequency.units, frequency_colours(axes, marks))
