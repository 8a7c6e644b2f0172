"""A stencil's bridges, as a user gives them: as numbers, or in an edited JSON file."""

import json
from typing import Any

import numpy as np

from skerry.errors import InputError, naming
from skerry.runtime.arrays import Array
from skerry.sources.file import as_file, bytes_of, is_file, name_of

_SIZE_SLACK = 0.05  # In millimetres.


def checked_bridges(source: object, size: tuple[float, float]) -> Array:
    """Return bridges on a sheet of some size, by bridge, end and axis."""
    if not is_file(source):
        return _on_the_sheet(source, size)
    file = as_file(source)
    with naming(name_of(file)):
        try:
            document = json.loads(bytes_of(file))
        except InputError:
            raise
        except (ValueError, RecursionError) as error:
            raise InputError(f"it is not the JSON of a stencil: {error}") from error
        return _on_the_sheet(document, size)


def _on_the_sheet(listed: object, size: tuple[float, float]) -> Array:
    if isinstance(listed, dict):
        _check_size(listed, size)
        listed = listed.get("bridges")
    try:
        bridges = np.array(listed, float)
    except (TypeError, ValueError, OverflowError):
        bridges = np.zeros(())
    if bridges.shape == (0,):
        return bridges.reshape(0, 2, 2)
    if bridges.shape[1:] != (2, 2):
        raise InputError("the bridges must be a list, and each [[x, y], [x, y]] in millimetres")
    for number, ends in enumerate(bridges, 1):
        if not ((ends > -size[0]) & (ends < np.multiply(size, 2))).all():
            raise InputError(
                f"bridge {number} is far off the sheet, which is {size[0]:.4g} x {size[1]:.4g} mm"
            )
        if (ends[0] == ends[1]).all():
            raise InputError(f"both ends of bridge {number} are in the same place")
    return bridges


def _check_size(document: dict[str, Any], size: tuple[float, float]) -> None:
    for side, length in zip(("width", "height"), size, strict=True):
        stated = document.get(side, length)
        if not isinstance(stated, int | float) or abs(stated - length) > _SIZE_SLACK:
            raise InputError(
                f"its bridges are for a sheet of {side} {stated!r:.20} mm, but this one has "
                f"{length:.5g}; give the options that made it"
            )
