"""No number, however large or small, gives an exception that is not Skerry's own."""

import math
import warnings
from contextlib import suppress

import numpy as np
import pytest

import skerry

MAP = [[1, 0, 0, 1], [0, 0, 0, 0], [1, 0, 1, 0]]
ONES = np.ones((3, 4), int)
EXTREMES = [10**400, -(10**400), 2**63, 1e308, 1e160, 1e-160, 5e-324, math.inf, math.nan]


def pair():
    return skerry.PatchGraph([1, 2], [(1, 2, 3)])


def with_option(function, option, *arguments, **others):
    return lambda number: function(*arguments, **{option: number}, **others)


JOINING = ["land", "water", "threshold", "barrier", "min_cells", "cell_size", "min_area", "border"]
CALLS = {
    **{
        f"connect {route} {option}": with_option(skerry.connect, option, MAP, route)
        for route in ("straight", "euclidean", "least-cost")
        for option in [*JOINING, "min_length", "max_length", "loops", "layer"]
    },
    **{f"steiner {x}": with_option(skerry.steiner_tree, x, MAP) for x in [*JOINING, "time_limit"]},
    **{
        f"stencil {option}": with_option(skerry.make_stencil, option, np.pad([[True]], 3))
        for option in ("width", "bridge_width", "bridges", "margin")
    },
    "cost table": lambda x: skerry.connect(MAP, "least-cost", cost={0: x, 1: 1}),
    "cost map": lambda x: skerry.connect(MAP, "least-cost", cost=[[x] * 4] * 3),
    "steiner costs": lambda x: skerry.steiner_tree(MAP, {0: x, 1: 1}),
    "nodata": lambda x: skerry.connect(skerry.Grid(MAP, nodata=x)),
    "cells": lambda x: skerry.connect([[x, 0, x]]),
    "carved": lambda x: skerry.connect(MAP).carved(x),
    "filled": lambda x: skerry.connect(ONES * 1.0).filled(x),
    "links": lambda x: skerry.connect(MAP).links(x),
    "path": lambda x: skerry.connect(MAP).path(x),
    "areas": lambda x: skerry.find_islands(MAP, cell_size=x).to_dict(),
    "patch cells": lambda x: skerry.link_patches(MAP, cell_size=x).index("PC", 1),
    "patch weights": lambda x: skerry.link_patches(MAP, weights=[[x] * 4] * 3).index("PC", 1),
    "slack": lambda x: skerry.link_patches(MAP, "least-cost").corridors(x),
    "weight": lambda x: skerry.PatchGraph([x, 1], [(1, 2, 3)]).importance("PC", 1),
    "length": lambda x: skerry.PatchGraph([1, 1], [(1, 2, x)]).importance("PC", 1),
    "distance": lambda x: pair().importance("PC", x),
    "reach": lambda x: pair().importance("IIC", x),
    "probability": lambda x: pair().index("PC", 1, x),
    "landscape": lambda x: pair().index("PC", 1, landscape_area=x),
    "least probability": lambda x: pair().index("PC", 1, min_probability=x),
    "size": lambda x: skerry.Groups(MAP, x).count(),
    "sizes": lambda x: skerry.Groups(MAP, (1, x)).count(),
    "at least": lambda x: skerry.Groups(MAP, at_least={1: x}).count(),
    "at most": lambda x: skerry.Groups(MAP, at_most={1: x}).count(),
    "bound": lambda x: skerry.Groups(MAP, at_most={"a": x}, amounts={"a": ONES}).count(),
    "amounts": lambda x: skerry.Groups(MAP, at_most={"a": 3}, amounts={"a": [[x] * 4] * 3}).count(),
    "containing": lambda x: skerry.Groups(MAP, containing=[(x, 0)]).count(),
    "memory": lambda x: skerry.Groups(MAP, memory=x).count(),
    "samples": lambda x: skerry.Groups(MAP, 2).sample(x),
    "seed": lambda x: skerry.Groups(MAP, 2).sample(1, x),
    "best": lambda x: str(skerry.Groups(MAP, 2).best([[x] * 4] * 3)),
    "solver": lambda x: skerry.Groups(MAP, 2, engine="solver").best([[x] * 4] * 3),
    "time limit": lambda x: skerry.Groups(MAP, 2).best(ONES, time_limit=x),
    "parts": lambda x: skerry.Partitions(MAP, x, tolerance=0).count(),
    "part size": lambda x: skerry.Partitions(MAP, 2, size=(1, x)).count(),
    "tolerance": lambda x: skerry.Partitions(MAP, 2, tolerance=x).count(),
    "part quota": lambda x: skerry.Partitions(MAP, 2, at_least={1: x}).count(),
    "partition samples": lambda x: skerry.Partitions(MAP, 2).sample(x),
    "header": lambda x: skerry.parse("1 0", header=x),
}


@pytest.mark.parametrize("name", CALLS)
def test_an_extreme_number_gives_a_result_or_a_clear_error(name):
    escaped = []
    for number in EXTREMES:
        try:
            with warnings.catch_warnings(action="error"), suppress(skerry.SkerryError):
                warnings.simplefilter("ignore", skerry.SkerryWarning)
                CALLS[name](number)
        except Exception as error:
            escaped.append(f"{number!r:.8}: {error!r:.80}")
    assert escaped == []


@pytest.mark.parametrize("size", [1e-160, 1e160, 10**400])
def test_a_cell_size_whose_square_is_out_of_range_is_refused(size):
    with pytest.raises(skerry.InputError, match="cell_size"):
        skerry.connect(MAP, "euclidean", cell_size=size)
