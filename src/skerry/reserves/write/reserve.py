"""Writing and drawing a reserve."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from skerry.io.targets import PICTURES, RASTERS
from skerry.io.text.write import write_records
from skerry.model.tables import Records
from skerry.reserves.engine.problem import Problem
from skerry.reserves.read.units import Units
from skerry.reserves.write.units import (
    draw_units,
    id_columns,
    write_cells,
    write_columns,
    write_picture,
    write_shapes,
)
from skerry.results.files import saving
from skerry.results.formats import RESERVE_FORMATS, TOTAL_FORMATS
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NO_UNIT = 255


class Design(NamedTuple):
    units: Units
    problem: Problem
    pieces: Array  # Each unit's, from 1, or 0 if it is not in the reserve.


def save_reserve(design: Design, title: str, path: str, overwrite: bool) -> None:
    units = design.units
    with saving(path, RESERVE_FORMATS, overwrite) as (draft, suffix):
        units.check_fit(path)
        if suffix == ".csv":
            write_columns(draft, _columns(design))
        elif suffix in PICTURES:
            write_picture(draft, suffix, units, partial(draw_reserve, design=design, title=title))
        elif suffix in RASTERS:
            write_cells(draft, units, (design.pieces > 0).astype(np.uint8), _NO_UNIT)
        else:
            _write_layer(draft, design)


def save_targets(targets: Records, path: str, overwrite: bool) -> None:
    with saving(path, TOTAL_FORMATS, overwrite) as (draft, _):
        write_records(draft, targets)


def _columns(design: Design) -> dict[str, Array]:
    selected = (design.pieces > 0).astype(int)
    own = {"cost": design.units.costs, "selected": selected, "piece": design.pieces}
    return id_columns(design.units) | own


def _write_layer(path: str, design: Design) -> None:
    chosen = np.flatnonzero(design.pieces)
    columns = {name: values[chosen] for name, values in _columns(design).items()}
    del columns["selected"]
    for feature in design.problem.features:
        amounts = np.bincount(feature.units, feature.amounts, len(design.pieces)) / feature.scale
        name = f"{feature.name} held" if feature.name in columns else feature.name
        columns[name] = amounts[chosen]
    write_shapes(path, "reserve", design.units, chosen, columns)


def draw_reserve(axes: "Axes", design: Design, title: str) -> None:
    from skerry.reserves.draw import Marks, reserve_colours

    units, problem, pieces = design
    units.check_drawable()
    chosen = pieces > 0
    marks = Marks(
        problem.costs,
        chosen,
        problem.locked_in & chosen,
        ~problem.allowed & ~chosen,
        title,
        units.has_gaps,
    )
    draw_units(axes, units, reserve_colours(axes, marks))
