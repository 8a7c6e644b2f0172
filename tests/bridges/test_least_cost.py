import math
from itertools import pairwise

import numpy as np
import plain
import pytest
from rasterio import Affine
from scipy import ndimage
from skimage.graph import MCP_Geometric

import skerry
from skerry.bridges.engine.least_cost import route, tiling


def random_measuring(rng, land):
    """Return a source, its options, and the length of a step."""
    if rng.random() < 0.7:
        size = [(1, 1), (2, 0.5)][rng.integers(2)]
        return (
            land,
            {"cell_size": size},
            lambda _, down, east: math.hypot(down * size[0], east * size[1]),
        )

    def step(row, down, east):
        middle = math.radians(80 - 5 * (row + 0.5 + down / 2))
        return plain.RADIUS * math.hypot(
            math.radians(5) * down, math.cos(middle) * math.radians(3) * east
        )

    return skerry.Grid(land, Affine(3, 0, 0, 0, -5, 80), "EPSG:4326"), {}, step


@pytest.mark.slow
def test_equals_dijkstra_from_each_island(both_ways, monkeypatch):
    rng = np.random.default_rng(7)
    for _ in range(25 * both_ways):
        monkeypatch.setattr(tiling, "_SIDE", int(rng.choice([1, 3, 256])))
        land = plain.random_land(rng, rng.integers([1, 3], 10))
        barrier = (rng.random(land.shape) < rng.choice([0, 0.2])) & ~land
        given = rng.choice([0, 1, 2.5, 40, 1e6], land.shape)
        given[(rng.random(land.shape) < 0.1) & ~land] = rng.choice([np.nan, np.inf])
        adjacency, moves = rng.choice([4, 8], 2)
        wrap, center = rng.random(2) < 0.4
        source, options, step = random_measuring(rng, land)
        bound = rng.choice([7.77, np.inf]) * step(0, 1, 0)
        plan = skerry.connect(
            source, "least-cost", cost=given, barrier=barrier, moves=moves, adjacency=adjacency,
            wrap=wrap, measure="center" if center else "edge", max_length=bound, **options,
        )  # fmt: skip
        labels = plain.label(land, adjacency, wrap)
        costs = np.where(barrier | np.isnan(given), np.inf, np.where(land & ~center, 0, given))
        plain.check_plan(
            plan, labels, plain.cheapest_pairs(labels, costs, step, moves, wrap), bound
        )
        for index, bridge in enumerate(plan.bridges):
            start, end = plain.end_cells(bridge)
            cost = ground = 0
            for cell, other in pairwise([start, *map(tuple, plan.path(index)), end]):
                ways = {to: way for to, *way in plain.steps_from(cell, land.shape, moves, wrap)}
                length = step(cell[0], *ways[other])
                cost += length * (costs[cell] + costs[other]) / 2
                ground += length * (1 if center else (2 - land[cell] - land[other]) / 2)
            assert (cost, ground) == pytest.approx((bridge.length, bridge.distance))
        plain.check_carving(plan, labels, costs == np.inf, adjacency, wrap, rng.integers(1, 5))


def test_links_equal_scikit_image_compiled():
    rng = np.random.default_rng(8)
    land = ndimage.gaussian_filter(rng.random((90, 110)), 3) > 0.53
    costs, (labels, count) = rng.integers(1, 100, land.shape), ndimage.label(land)
    pairs = {}
    for a in range(1, count + 1):
        reached, _ = MCP_Geometric(np.where(land, 0.0, costs)).find_costs(np.argwhere(labels == a))
        pairs |= {(a, b): reached[labels == b].min() for b in range(a + 1, count + 1)}
    plain.check_plan(skerry.connect(land, "least-cost", cost=costs), labels, pairs)


def test_a_first_cell_of_nan_with_a_one_cell_island():
    plan = skerry.connect([[0, 1, 0, 0, 1]], "least-cost", cost=[[np.nan, 9, 2, 3, 9]])
    assert (plan.total, plan.unit, plan.path(0).tolist()) == (5, "cost", [[0, 2], [0, 3]])


def test_a_diagonal_river_does_not_leak():
    river = ["#..R", "..R.", ".R..", "R..#"]
    assert not skerry.connect(river, "least-cost", barrier="R").connected
    assert not skerry.connect(river, "least-cost", land="#", cost={".": 1, "R": np.inf}).connected


def test_a_walled_off_island_is_reported_and_the_rest_joined():
    plan = skerry.connect(["#..#X#"], "least-cost", barrier="X")
    assert (plan.total, plan.island_networks.tolist()) == (2, [1, 1, 2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cost": [[1, -2, 1]]}, r"\(0, 1\) is negative"),
        ({"cost": [[np.nan, 1, 1]], "measure": "center"}, r"land at \(0, 0\)"),
        ({"cost": [[1, 1]]}, "shape 1 x 2"),
        ({"cost": [["1", "x", "1"]]}, "'x' at"),
        ({"cost": {1: 1}}, "lacks the map's classes 0"),
        ({"cost": {0: -1}}, "negative"),
    ],
)
def test_bad_costs(options, message):
    with pytest.raises(skerry.InputError, match=message):
        skerry.connect([[1, 0, 1]], "least-cost", **options)


@pytest.mark.parametrize("nodata", [9, np.nan])
def test_nodata_is_impassable_under_a_table_that_does_not_price_it(nodata):
    grid = skerry.Grid([[1, nodata, 1], [2, 2, 2]], nodata=nodata)
    options = {"land": 1, "moves": 4}
    plan = skerry.connect(grid, "least-cost", cost={2: 10}, **options)
    assert (plan.total, plan.path(0).tolist()) == (30, [[1, 0], [1, 1], [1, 2]])
    assert not plan.carved(3)[0, 1]
    assert skerry.connect(grid, "least-cost", cost={2: 10, "nodata": 4}, **options).total == 4


def test_many_islands_count_toward_the_memory_of_all_pairs(monkeypatch):
    monkeypatch.setattr(route, "default_memory", lambda: 40e6)
    checkerboard = np.indices((300, 300)).sum(axis=0) % 2
    assert skerry.connect(checkerboard, "least-cost", adjacency=8).links().size == 0
    with pytest.raises(skerry.TooLargeError, match="with 45,000 islands"):
        skerry.connect(checkerboard, "least-cost").links()
