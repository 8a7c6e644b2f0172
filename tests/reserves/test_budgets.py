"""Budgets, scores, alternatives and ranges, against every subset of a small map."""

import io
import itertools
import time
from fractions import Fraction

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from affine import Affine
from scipy import ndimage, optimize

import skerry
from skerry.reserves.engine import search
from skerry.reserves.engine.ascent import QuickTrees, ascend
from skerry.reserves.engine.rare import settle_rare_features
from skerry.reserves.engine.relaxation import by_gradients, by_interior, by_simplex, no_prices
from skerry.reserves.read.problem import ReserveOptions, reserve_problem
from skerry.steiner.effort import Effort

SHAPE = (2, 5)
MASKS = np.array(list(itertools.product([False, True], repeat=10))).reshape(-1, *SHAPE)
PIECES = np.array([ndimage.label(mask)[1] for mask in MASKS])


def exact(values):
    return np.vectorize(lambda x: Fraction(repr(float(x))), [object])(values)


def boundaries(edge_factor):
    inner = np.diff(MASKS, axis=1).sum(axis=(1, 2)) + np.diff(MASKS, axis=2).sum(axis=(1, 2))
    return inner + edge_factor * (MASKS.sum(axis=(1, 2)) + MASKS[:, :, [0, -1]].sum(axis=(1, 2)))


def shortfalls(features, share):
    held = np.tensordot(MASKS, features, ((1, 2), (1, 2)))
    targets = share * features.sum(axis=(1, 2))
    return (np.maximum(targets - held, 0) / np.where(targets, targets, 1)).sum(axis=1)


def cells_of(mask):
    return tuple(map(tuple, np.argwhere(mask).tolist()))


def random_case(rng, is_extreme):
    costs = rng.integers(0, 9, SHAPE) + rng.choice([0, 0.1]) * rng.integers(0, 9, SHAPE)
    features = rng.integers(1, 5, (3, *SHAPE)) * (rng.random((3, *SHAPE)) < 0.5) * 1.0
    if is_extreme:
        costs = costs.round(1) * 10.0 ** rng.choice([0, 0, 9], SHAPE)
        features *= 10.0 ** rng.choice([-7, 0, 6], features.shape)
    return costs.round(1), features


@pytest.mark.parametrize("is_extreme", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("penalty", [0, 0.02])
@pytest.mark.parametrize("pieces", [None, 1, 2])
def test_a_budget_buys_the_least_shortfall(pieces, penalty, is_extreme):
    rng = np.random.default_rng([pieces or 0, int(penalty * 100), is_extreme])
    for _ in range(6):
        costs, features = random_case(rng, is_extreme)
        draws = rng.random(SHAPE)
        locked_in, locked_out = draws < 0.12, draws > 0.9
        spent = np.tensordot(MASKS, exact(costs), 2)
        budget = rng.choice(spent[MASKS.sum(axis=(1, 2)) == 3])  # So that one just fits.
        fits = (spent <= budget) & ((pieces or 9) >= PIECES)
        fits &= MASKS[:, locked_in].all(axis=1) & ~MASKS[:, locked_out].any(axis=1)
        objectives = shortfalls(features, 0.6) + penalty * boundaries(0.5)
        options = {"pieces": pieces, "boundary_penalty": penalty, "edge_factor": 0.5}
        options |= {"budget": float(budget), "locked_in": locked_in, "locked_out": locked_out}
        if not fits.any():
            with pytest.raises(skerry.InputError, match="no reserve exists"):
                skerry.design_reserve(costs, features, "60%", **options)
            continue
        reserve = skerry.design_reserve(costs, features, "60%", time_limit=5, **options)
        least = objectives[fits].min()
        assert reserve.units in map(cells_of, MASKS[fits])
        assert reserve.bound <= least * (1 + 1e-12) + 1e-15
        assert reserve.objective == pytest.approx(least, rel=1e-12 if reserve.proven else 1e-6)
        assert reserve.proven or is_extreme
        assert reserve.shortfall == pytest.approx(reserve.targets["shortfall"].sum())


def test_a_budget_is_a_share_or_a_sum_and_is_not_spent_for_nothing():
    costs, owls = [[0.1, 0.2, 0.7, 3]], [[[1, 1, 1, 0]]]
    assert skerry.design_reserve(costs, owls, "100%", budget=0.3).shortfall == pytest.approx(1 / 3)
    assert skerry.design_reserve(costs, owls, "100%", budget="25%").shortfall == 0
    assert skerry.design_reserve(costs, owls, 1, budget=99).cost == 0.1
    assert skerry.design_reserve(costs, owls, 1, budget=0).units == ()
    with pytest.raises(skerry.InputError, match="locked-in units alone cost 3.*budget of 2"):
        skerry.design_reserve(costs, owls, 1, budget=2, locked_in=[(0, 3)])
    with pytest.raises(skerry.InputError, match="budget is a number"):
        skerry.design_reserve(costs, owls, 1, budget="lots")


def smooth_problem(seed, **options):
    rng = np.random.default_rng(seed)
    features = np.maximum(ndimage.gaussian_filter(rng.normal(size=(6, 9, 12)), (0, 1, 1)), 0)
    features[0] *= rng.random((9, 12)) < 0.1
    costs = rng.uniform(1, 9, (9, 12))
    return reserve_problem(costs, ReserveOptions(features, "30%", **options))[1]


@pytest.mark.parametrize("budget", [None, 60])
def test_each_method_finds_the_linear_programs_bound(both_ways, budget):
    problem = smooth_problem(1, budget=budget, locked_in=[(0, 0)], locked_out=[(4, 4)])
    matrix = np.array([np.bincount(x.units, x.amounts, 108) for x in problem.features])
    matrix = np.minimum(matrix / np.array(problem.targets, float)[:, None], 1)
    limits = [
        *zip(problem.locked_in * 1, problem.allowed * 1, strict=True),
        *[(0, bool(budget))] * 6,
    ]
    rows = np.block([[-matrix, -np.eye(6)], [problem.costs, np.zeros(6)]])
    costs = np.append(problem.costs * (not budget), np.ones(6))
    wanted = optimize.linprog(costs, rows, [-1] * 6 + [budget or 1e9], bounds=limits).fun
    effort = Effort()
    for steps in (by_interior(problem, effort), by_simplex(problem, False, effort)):
        bounds = [prices.bound(problem) for prices, _ in steps]
        assert max(bounds) <= wanted + 1e-9
        assert bounds[-1] == pytest.approx(wanted, rel=1e-5)
    if both_ways > 1:
        steps = by_gradients(problem, no_prices(problem), np.zeros(108), effort)
        assert (
            0.98 * wanted
            < next(itertools.islice(steps, 3, None))[0].bound(problem)
            <= wanted + 1e-9
        )


@pytest.mark.parametrize("seed", range(3))
def test_whole_units_for_rare_features_raise_the_bound_and_keep_it_true(monkeypatch, seed):
    monkeypatch.setattr("skerry.reserves.engine.rare._MOST_ENTRIES", 70)
    problem = smooth_problem(seed)
    *_, (prices, _) = by_interior(problem, Effort())
    best = search.best_reserve(problem, 0, Effort()).bound
    assert prices.bound(problem) < settle_rare_features(problem, prices, 9, Effort()).bound <= best


def test_quick_trees_are_connected_and_their_prices_rise(both_ways):
    problem = smooth_problem(2, pieces=1, locked_in=[(0, 0), (8, 11)], locked_out=[(4, 4)])
    *_, (first, _) = by_interior(problem, Effort())
    last, _ = next(itertools.islice(ascend(problem, first, Effort()), 12 * both_ways, None))
    values = []
    for prices in (first, last):
        tree = QuickTrees(problem).cheapest(prices.of_units(problem))
        assert problem.has_few_pieces(tree)
        assert (tree[[0, 107, 52]] == [True, True, False]).all()
        values.append(prices.constant(problem) + prices.of_units(problem)[tree].sum())
    assert values[1] > values[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{}, {"pieces": 1}, {"budget": 60}, {"budget": 60, "pieces": 1}]
)
def test_the_methods_for_large_maps_keep_their_bounds_true(monkeypatch, options):
    problem = smooth_problem(3, **options)
    exact_search = search.best_reserve(problem, 0.02, Effort(time.monotonic() + 3))
    best = problem.objective(exact_search.chosen)
    for name in ("_ENTRIES_FOR_SIMPLEX", "_MOST_UNITS_WITH_FLOWS"):
        monkeypatch.setattr(search, name, 0)
    monkeypatch.setattr(search, "_MOST_ENTRIES", 20)
    monkeypatch.setattr(search, "count", lambda: range(4))
    chosen, bound, _ = search.best_reserve(problem, 0, Effort())
    assert problem.is_reserve(chosen)
    assert bound <= best
    assert exact_search.bound <= problem.objective(chosen) < 1.3 * best


@pytest.mark.parametrize("pieces", [None, 1])
def test_no_time_still_gives_a_fair_reserve(pieces):
    rng = np.random.default_rng(0)
    costs, features = rng.uniform(1, 9, (40, 40)), rng.random((3, 40, 40))
    assert (
        skerry.design_reserve(costs, features, "10%", pieces=pieces, time_limit=1e-9).cost
        < 0.2 * costs.sum()
    )


@pytest.mark.parametrize(("pieces", "budget"), [(None, None), (1, None), (None, 12)])
def test_alternatives_are_all_the_reserves_within_the_gap(pieces, budget):
    rng = np.random.default_rng([pieces or 0, budget or 0])
    costs, features = rng.integers(2, 7, SHAPE), random_case(rng, False)[1]
    spent = np.tensordot(MASKS, costs, 2)
    missed = shortfalls(features, 0.5)
    fits = ((pieces or 9) >= PIECES) & (spent <= budget if budget else missed == 0)
    objectives = (missed if budget else spent) + 0.01 * boundaries(1)
    best = skerry.design_reserve(
        costs, features, "50%", pieces=pieces, budget=budget, boundary_penalty=0.01
    )
    wanted = MASKS[fits & (objectives <= 1.3 * objectives[fits].min())]
    found = best.alternatives(500, "30%")
    assert sorted(x.units for x in found.reserves) == sorted(map(cells_of, wanted))
    assert (found.complete, found.reserves[0]) == (True, best)
    np.testing.assert_allclose(found.frequency, wanted.mean(axis=0))
    assert len(best.alternatives(2, "30%").reserves) == 2 < len(wanted)


def test_alternatives_are_unlike():
    best = skerry.design_reserve(np.ones((10, 10)), np.ones((1, 10, 10)), 10)
    assert best.alternatives(10, 0).frequency.max() <= 0.3


def parcels(**fields):
    boxes = [shapely.box(500_000 + x, 4e6, 500_100 + x, 4e6 + 100) for x in range(0, 400, 100)]
    fields = {"puid": [7, 8, 9, 10], "cost": [4, 4, 9, 4.1], "owls": [1, 1, 2, 0]} | fields
    return gpd.GeoDataFrame(fields, geometry=boxes, crs=32633)


def test_frequencies_are_written(run):
    parcels().to_file("units.gpkg")
    files = ["-o", "a.csv", "-o", "a.gpkg", "-o", "a.svg"]
    done = run("reserve", "units.gpkg", "owls", "--targets", 1, "--alternatives", 9, *files)
    assert "2 reserves within 5%, with objectives from 4 to 4; there are no others" in done.out
    assert "not a probability" in done.out
    rows = [[7, 1, 0.5], [8, 1, 0.5], [9, 0, 0], [10, 0, 0]]
    for table in (pd.read_csv("a.csv"), gpd.read_file("a.gpkg")):
        assert table[["planning_unit", "number", "frequency"]].to_numpy().tolist() == rows
    wider = run(
        "reserve",
        "units.gpkg",
        "owls",
        "--targets",
        1,
        "--alternatives",
        9,
        "--gap",
        "101%",
        "--json",
    )
    assert sorted(x["units"] for x in wider.json["alternatives"]) == [[7], [7, 8], [8]]
    grid = skerry.Grid([[4, 4, np.nan]], Affine(9, 0, 0, 0, -9, 0))
    skerry.design_reserve(grid, [[[1, 1, 1]]], 1).alternatives(3).save("a.tif")
    np.testing.assert_array_equal(skerry.read("a.tif").values, [[0.5, 0.5, np.nan]])


@pytest.mark.parametrize(
    "plan",
    ["PUID,SOLUTION\n10,1\n9,0\n8,1\n7,0\n", "10 1\n8 1\n7 0\n", "8\n10\n", "today", "parks.gpkg"],
)
def test_a_plan_is_scored(run, plan):
    units = parcels(today=[0, 1, 0, 1])
    units.to_file("units.gpkg")
    units[units.today == 1].to_file("parks.gpkg")
    if "\n" in plan:
        with open("best.csv", "w") as file:
            file.write(plan)
        plan = "best.csv"
    command = ["reserve", "units.gpkg", "owls", "--targets", "100%", "--score", plan]
    facts = run(*command, "--boundary-penalty", 2, "--edge-factor", 0.5, "--json").json
    assert (facts["units"], facts["cost"], facts["piece_count"]) == ([8, 10], 8.1, 2)
    assert (facts["boundary"], facts["objective"], facts["bound"]) == (550, 1108.1, None)
    assert facts["targets"] == [
        {"name": "owls", "total": 4, "target": 4, "held": 1, "shortfall": 0.75}
    ]
    assert "0 of 1 target met, shortfall 0.75" in run(*command, "-o", "a.png").out
    assert "no meaning with --score" in run(*command, "--budget", 3).err


def test_a_saved_reserve_scores_as_itself(tmp_path):
    costs, features = random_case(np.random.default_rng(1), False)
    best = skerry.design_reserve(costs, features, "50%")
    for name in ("a.csv", "a.npy"):
        best.save(tmp_path / name)
        scored = skerry.score_reserve(tmp_path / name, costs, features, "50%")
        assert (scored.units, scored.cost, scored.shortfall) == (best.units, best.cost, 0)


@pytest.mark.parametrize("as_polygons", [False, True])
def test_ranges_are_features_whose_amounts_are_areas(as_polygons):
    units = (
        parcels()
        if as_polygons
        else skerry.Grid([[4, 4, 9, 4.1]], Affine(100, 0, 5e5, 0, -100, 4e6 + 100), 32633)
    )
    boxes = [(50, 0, 150, 100), (120, 0, 210, 50), (290, -500, 900, 500), (9000, 0, 9100, 9)]
    shapes = [shapely.affinity.translate(shapely.box(*x), 5e5, 4e6) for x in boxes]
    ranges = gpd.GeoDataFrame(
        {"species": ["vole", "vole", "newt", "far"]}, geometry=shapes, crs=32633
    )
    for layer in (ranges, ranges.to_crs(4326)):
        reserve = skerry.design_reserve(units, layer, "50%", feature_by="species")
        assert reserve.targets["name"].tolist() == ["vole", "newt", "far"]
        assert reserve.targets["total"].tolist() == pytest.approx([13_000, 11_000, 0], rel=1e-6)
        assert reserve.cost == pytest.approx(8.1)
    assert skerry.design_reserve(units, ranges, "1%").targets["total"].tolist() == pytest.approx(
        [24_000]
    )
    with pytest.raises(skerry.InputError, match="overlap none of the units"):
        skerry.design_reserve(units, ranges[3:], "1%")


def test_a_stack_of_features_may_come_as_a_stream(examples):
    stream = io.BytesIO((examples / "species.tif").read_bytes())
    reserve = skerry.design_reserve(examples / "price.csv", skerry.File(stream), "17%")
    assert (reserve.cost, reserve.targets["name"].tolist()) == (1190, ["heron", "owl", "newt"])
