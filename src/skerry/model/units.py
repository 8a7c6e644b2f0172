"""Areas and lengths that are written with their unit."""

import math
import re
from numbers import Real

from skerry.errors import InputError
from skerry.model.metric import Metric
from skerry.model.values import NUMBER

_SQUARE_METRES = {"m2": 1.0, "ha": 1e4, "km2": 1e6, "ft2": 0.09290304, "mi2": 2_589_988.110336}
_SQUARE_METRES |= dict.fromkeys(("ac", "acre", "acres"), 4046.8564224)
_AREA = re.compile(rf"\s*({NUMBER.pattern})\s*([a-z]+2?)?\s*")
_METRES = {"mm": 0.001, "cm": 0.01, "m": 1.0, "km": 1000.0, "ft": 0.3048, "mi": 1609.344}
MILLIMETRES = {"": 1.0, "mm": 1.0, "cm": 10.0, "m": 1000.0, "pt": 25.4 / 72}
MILLIMETRES |= dict.fromkeys(("in", "inch", "inches", '"'), 25.4)
_LENGTH = re.compile(rf'\s*({NUMBER.pattern})(?:/(\d+))?\s*([a-z"]*)\s*')


def parse_area(area: object, option: str) -> tuple[float, bool]:
    """Return a number, and whether it is in square metres. If not, it is in the map's unit."""
    text = str(area).lower().replace("\u00b2", "2").replace("^", "")
    match = _AREA.fullmatch(text) if isinstance(area, str | Real) else None
    if not match or (match[2] and match[2] not in _SQUARE_METRES) or float(match[1]) < 0:
        raise InputError(
            f"{option} is a number of 0 or more, or text such as '5ha' with one of the units "
            f"{', '.join(_SQUARE_METRES)}; not {area!r:.40}"
        )
    return float(match[1]) * _SQUARE_METRES.get(match[2], 1), bool(match[2])


def distance_in_metres(distance: object, option: str) -> tuple[float, bool]:
    """Return a number, and whether it is in metres. If not, it is in the map's unit."""
    is_scalar = isinstance(distance, str | Real) and not isinstance(distance, bool)
    match = _AREA.fullmatch(str(distance).lower()) if is_scalar else None
    if not match or (match[2] and match[2] not in _METRES) or not 0 <= float(match[1]) < 1e100:
        raise InputError(
            f"{option} is a number of 0 or more, or text such as '50cm' with one of the units "
            f"{', '.join(_METRES)}; not {distance!r:.40}"
        )
    return float(match[1]) * _METRES.get(match[2], 1), bool(match[2])


def in_map_units(square_metres: float, metric: Metric, option: str) -> float:
    if metric.metres_a_unit is None:
        raise InputError(f"{option} has a unit, but the map has no CRS; give a plain number")
    return square_metres / metric.metres_a_unit**2


def square_unit(metric: Metric) -> str:
    """Return the name of the unit that a map's areas are in."""
    return "cells" if metric.unit == "cells" else f"square {metric.unit}"


def area_unit(metric: Metric) -> tuple[str, float]:
    """Return the unit in which to show areas, and how many square map units it has."""
    if metric.metres_a_unit is not None:
        return "ha", 1e4 / metric.metres_a_unit**2
    return "cells" if metric.unit == "cells" else "square map units", 1


def millimetres(length: object, option: str, may_be_zero: bool = False) -> float:
    """Return a length that is a number of millimetres, or text such as `1.5mm` or `1/16in`."""
    is_scalar = isinstance(length, str | Real) and not isinstance(length, bool)
    match = _LENGTH.fullmatch(str(length).lower()) if is_scalar else None
    if match and match[3] in MILLIMETRES and float(match[2] or 1):
        size = float(match[1]) / float(match[2] or 1) * MILLIMETRES[match[3]]
        if 1e-6 <= size < 1e6 or (may_be_zero and size == 0):
            return size
    raise InputError(f"{option} is a length such as '1.5mm', '12cm' or '4in', not {length!r:.40}")


def length_on(metric: Metric | None, length: object, option: str) -> object:
    """Return text such as `"10km"` as a number in a map's unit. Leave anything else as it is."""
    if not isinstance(length, str):
        return length
    if length.lower() == "inf":
        return math.inf
    number, is_in_metres = distance_in_metres(length, option)
    if not is_in_metres:
        return number
    if metric is None or metric.metres_a_unit is None:
        raise InputError(
            f"{option} has a unit, but the links' unit is not known; give a plain number"
        )
    return number / metric.metres_a_unit
