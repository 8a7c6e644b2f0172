from functools import partial

import numpy as np
import plain
import pytest
from rasterio import Affine
from scipy import ndimage
from scipy.spatial import cKDTree

import skerry
from skerry.bridges.engine.euclidean import kdtree, search
from skerry.runtime import threads


@pytest.mark.slow
def test_equals_the_closest_cells(both_ways):
    rng = np.random.default_rng(4)
    for _ in range(30 * both_ways):
        land = plain.random_land(rng, most=11)
        adjacency, wrap, center = rng.choice([4, 8]), rng.random() < 0.4, rng.random() < 0.5
        size, bound = [(1, 1), (10, 1), (0.3, 0.7)][rng.integers(3)], rng.choice([2.55, np.inf])
        plan = skerry.connect(
            land, "euclidean", adjacency=adjacency, wrap=wrap, cell_size=size, max_length=bound,
            measure="center" if center else "edge",
        )  # fmt: skip
        labels, period = plain.label(land, adjacency, wrap), land.shape[1] if wrap else np.inf
        distance = partial(plain.cell_distance, size=size, center=center, period=period)
        plain.check_plan(plan, labels, plain.closest_pairs(labels, distance), bound)
        for index, bridge in enumerate(plan.bridges):
            assert distance(*plain.end_cells(bridge)) == pytest.approx(bridge.length)
            assert not land[tuple(plan.path(index).T)].any()
        plain.check_carving(plan, labels, np.zeros_like(land), adjacency, wrap, rng.integers(1, 4))


def test_equals_the_closest_corners_on_the_sphere(both_ways):
    rng = np.random.default_rng(5)
    for _ in range(8 * both_ways):
        land = plain.random_land(rng, rng.integers(2, 8, 2))
        span, center = rng.choice([0.1, 300, 360]), rng.random() < 0.5
        transform = Affine(span / land.shape[1], 0, -180, 0, -span / 2 / land.shape[0], 90)
        grid = skerry.Grid(land, transform, "EPSG:4326")
        plan = skerry.connect(grid, "euclidean", measure="center" if center else "edge")
        labels = plain.label(land, wrap=span == 360)
        distance = partial(plain.great_circle, transform=transform, center=center)
        plain.check_plan(plan, labels, plain.closest_pairs(labels, distance), tolerance=0.5)


def test_a_deep_tree_on_several_threads_compiled(monkeypatch):
    land = ndimage.gaussian_filter(np.random.default_rng(6).random((160, 200)), 3) > 0.52
    labels, count = ndimage.label(land)
    cells = [np.argwhere(labels == island) for island in range(1, count + 1)]
    pairs = {
        (a + 1, b + 1): cKDTree(cells[a]).query(cells[b])[0].min()
        for b in range(count)
        for a in range(b)
    }
    whole = skerry.connect(land, "euclidean", measure="center", workers=1)
    monkeypatch.setattr(search, "_BRANCHES_AT_A_TIME", 64)
    plan = skerry.connect(land, "euclidean", measure="center", workers=3)
    plain.check_plan(plan, labels, pairs)
    assert plan.bridges.tolist() == whole.bridges.tolist()


def test_islands_that_touch_at_a_corner_keep_their_bridge():
    plan = skerry.connect(["#.", ".#"], "euclidean")
    assert plan.bridges.tolist() == [(1, 2, 0.0, 0, 0, 1, 1)]
    assert plan.path(0).shape == (0, 2)
    assert plan.to_networkx().edges[1, 2]["length"] == 0
    assert plan.carved().sum() == 3


def test_a_bridge_between_parallel_shores_is_level():
    plan = skerry.connect(["#....", "#....", "#...#", "#...#"], "euclidean")
    assert plan.path(0).tolist() == [[2, 1], [2, 2], [2, 3]]


@pytest.mark.parametrize("route", ["straight", "euclidean", "least-cost"])
def test_tall_cells_with_a_bound_between_height_and_width(route):
    plan = skerry.connect(["#.#", "...", "#.#"], route, cell_size=(10, 1), max_length=5)
    assert (plan.total, plan.island_networks.tolist()) == (2, [1, 1, 2, 2])


def test_threads_keep_the_better_link(both_ways, monkeypatch):
    monkeypatch.setattr(search, "_BRANCHES_AT_A_TIME", 1)
    rng = np.random.default_rng(9)
    for _ in range(4 * both_ways):
        land = plain.random_land(rng, (7, 9))
        alone, shared = (skerry.connect(land, "euclidean", workers=count) for count in (1, 3))
        assert shared.bridges.tolist() == alone.bridges.tolist()


def test_islands_at_a_pole_are_linked_to_its_first_cell():
    land = np.zeros((6, 40_000), bool)
    land[0, ::2] = land[-1, :6:2] = True
    grid = skerry.Grid(land, Affine(360 / 40_000, 0, -180, 0, -30, 90), "EPSG:4326")
    *at_poles, between = skerry.connect(grid, "euclidean").bridges
    assert {(each.length, each.island_a) for each in at_poles} == {(0, 1), (0, 20_001)}
    assert between.length == pytest.approx(np.radians(120) * plain.RADIUS)


@pytest.mark.parametrize("extra", [{"loops": 1}, {"redundant": True}])
def test_an_island_in_the_border_gets_no_extra_bridge(extra):
    rows = ["#......", ".......", "..#.#..", ".......", "......."]
    plan = skerry.connect(rows, "euclidean", border=1, **extra)
    assert plan.links()[["island_a", "island_b"]].tolist() == [(2, 3)]
    assert (plan.total, plan.network_count) == (1, 2)


def test_a_tree_whose_keys_lose_bits_gives_the_same_plan_compiled(monkeypatch):
    land = np.random.default_rng(10).random((150, 200)) < 0.2
    expected = skerry.connect(land, "euclidean").bridges.tolist()
    monkeypatch.setattr(kdtree, "_KEY_BITS", 20)
    monkeypatch.setattr(threads, "_ITEMS_WORTH_A_THREAD", 100)
    assert skerry.connect(land, "euclidean", workers=3).bridges.tolist() == expected
