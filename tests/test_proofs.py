"""No bound is above the optimum and no proof is false, however widely the numbers spread."""

import itertools
import math
import os
from collections import Counter
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import skerry
from skerry.reserves.engine.problem import exact_sum

SEEDS = range(int(os.environ.get("SKERRY_TEST_SEEDS", "6")))
GRID = nx.grid_2d_graph(3, 4)
CELLS = list(GRID)
MASKS = np.array(list(itertools.product([False, True], repeat=len(CELLS))))
PIECES = np.array(
    [nx.number_connected_components(GRID.subgraph(itertools.compress(CELLS, x))) for x in MASKS]
)


def with_outliers(rng, small, large):
    return np.where(rng.random(len(small)) < rng.choice([0.1, 0.4, 0.7]), large, small)


SPREADS = {
    "plain": lambda rng, n: rng.uniform(0, 9, n),
    "thirds": lambda rng, n: rng.integers(0, 5, n) / 3,
    "whole": lambda rng, n: np.rint(10 ** rng.uniform(0, 15, n)),
    "fractional": lambda rng, n: 10 ** rng.uniform(-6, 9, n),
    "tiny": lambda rng, n: 10 ** rng.uniform(-30, -15, n),
    "nines": lambda rng, n: with_outliers(rng, rng.integers(1, 30, n), 9999999999.0),
    "tenths": lambda rng, n: with_outliers(rng, rng.integers(1, 30, n) / 10, 1e15),
    "outliers": lambda rng, n: with_outliers(rng, rng.random(n), 10 ** rng.uniform(9, 15, n)),
    "close": lambda rng, n: 1e13 + rng.integers(0, 20, n),
    "nearly equal": lambda rng, n: 1 + 1e-11 * rng.random(n),
}
ALWAYS_PROVEN = ("plain", "thirds", "nines", "close")


def cases(spread):
    for seed in SEEDS:
        yield np.random.default_rng([seed, len(spread)]), SPREADS[spread]


def written(values):
    return [Fraction(str(value)) for value in np.ravel(values).tolist()]


def least_sum(masks, values):
    """Return the least exact sum. Doubles only rule out the sets that are far from it."""
    sums = masks @ np.ravel(values)
    near = masks[sums <= sums.min() + 1e-9 * np.abs(values).sum()]
    exact = written(values)
    return min(sum(itertools.compress(exact, mask)) for mask in near)


def check(spread, value, bound, proven, least):
    is_whole = isinstance(bound, int) or (least.denominator == 1 and least < 2**53)
    last_digits = Fraction(0 if is_whole else 2 * math.ulp(least))  # Others are given as doubles.
    assert Fraction(bound) - last_digits <= least <= Fraction(value) + last_digits
    assert proven == (value == bound)
    assert proven or spread not in ALWAYS_PROVEN


@pytest.mark.slow
@pytest.mark.parametrize("spread", SPREADS)
def test_reserves(spread):
    for rng, draw in cases(spread):
        costs = draw(rng, 12)
        amounts = rng.integers(0, 9, (3, 12)) * (rng.random((3, 12)) < 0.6)
        pieces = rng.choice([None, None, 1, 2])
        penalty = rng.choice([0, 0, 0.5])
        is_valid = (4 * amounts.sum(axis=1) <= 10 * MASKS @ amounts.T).all(axis=1)
        masks = MASKS[is_valid & ((pieces or 12) >= PIECES)]
        padded = np.pad(masks.reshape(-1, 3, 4), ((0, 0), (1, 1), (1, 1)))
        sides = [np.diff(padded, axis=axis).reshape(len(masks), -1) for axis in (1, 2)]
        terms = np.hstack([masks, *sides])
        least = least_sum(terms, np.append(costs, np.full(terms.shape[1] - 12, penalty)))
        found = skerry.design_reserve(
            costs.reshape(3, 4),
            amounts.reshape(3, 3, 4),
            "40%",
            pieces=pieces,
            boundary_penalty=penalty,
            time_limit=30 if spread in ALWAYS_PROVEN else 1,
        )
        check(spread, *facts(found, "objective"), least)


def facts(result, name):
    return getattr(result, name), result.bound, result.proven


@pytest.mark.parametrize("spread", [each for each in SPREADS if each != "tenths"])
def test_reserves_with_spread_amounts(spread):
    for rng, draw in cases(spread):
        costs = rng.integers(1, 30, 12)
        amounts = np.array([draw(rng, 12), draw(rng, 12)])
        share = rng.choice(["40", "50", "99.9999999", "100"])
        exact = np.array([list(map(Fraction, row)) for row in amounts])
        wanted = exact.sum(axis=1) * Fraction(share) / 100
        order = np.argsort(MASKS @ costs, kind="stable")
        near = order[(MASKS[order] @ amounts.T >= 0.999 * wanted.astype(float)).all(axis=1)]
        best = next(x for x in MASKS[near] if (exact[:, x].sum(axis=1) >= wanted).all())
        found = skerry.design_reserve(costs.reshape(3, 4), amounts.reshape(2, 3, 4), f"{share}%")
        assert facts(found, "cost") == (best @ costs, best @ costs, True)


@pytest.mark.parametrize("engine", ["auto", "solver"])
@pytest.mark.parametrize("spread", SPREADS)
def test_best_groups(spread, engine):
    for rng, draw in cases(spread):
        costs = draw(rng, 12) * rng.choice(
            [1, -1], 12, p=[0.8, 0.2] if rng.random() < 0.5 else [1, 0]
        )
        fewest = int(rng.integers(1, 8))
        masks = MASKS[(PIECES == 1) & (MASKS.sum(axis=1) >= fewest)]
        corners = [(0, 0), (2, 3)] if rng.random() < 0.5 else []
        masks = masks[masks[:, 0] & masks[:, -1]] if corners else masks
        groups = skerry.Groups(np.ones((3, 4)), (fewest, 12), containing=corners, engine=engine)
        best = groups.best(costs.reshape(3, 4), minimize=True)
        rounding = 2 * math.ulp(np.abs(costs).sum()) if costs.min() < 0 else 0
        least = least_sum(masks, costs)
        assert best.bound <= least + rounding + 2 * math.ulp(float(least))
        assert best.proven or (engine == "solver" and spread not in ALWAYS_PROVEN)


@pytest.mark.parametrize("spread", SPREADS)
def test_steiner_trees_on_maps(spread):
    for rng, draw in cases(spread):
        is_land = np.isin(np.arange(12), rng.choice(12, 4, replace=False))
        costs = np.where(is_land, 0, draw(rng, 12))
        least = least_sum(MASKS[(PIECES == 1) & MASKS[:, is_land].all(axis=1)], costs)
        tree = skerry.steiner_tree(is_land.reshape(3, 4), costs.reshape(3, 4))
        check(spread, *facts(tree, "total"), least)


def weighted(graph, weights):
    graph = graph.copy()
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights.tolist(), strict=True)), "weight")
    return graph


@pytest.mark.parametrize("spread", SPREADS)
def test_steiner_trees_in_graphs(spread):
    for rng, draw in cases(spread):
        shape = nx.connected_watts_strogatz_graph(11, 4, 0.5, seed=int(rng.integers(999)))
        graph = weighted(shape, draw(rng, len(shape.edges)))
        totals = []
        for size in range(7):
            for others in itertools.combinations(range(5, 11), size):
                edges = list(nx.minimum_spanning_edges(graph.subgraph([*range(5), *others])))
                if len(edges) == 4 + size:
                    totals.append(sum(written([data["weight"] for *_, data in edges])))
        tree = skerry.steiner_tree(graph, terminals=range(5))
        check(spread, *facts(tree, "total"), min(totals))


@pytest.mark.parametrize("spread", SPREADS)
def test_cuts(spread):
    halves = MASKS[(PIECES == 1) & (PIECES[::-1] == 1) & MASKS[:, 0]]
    halves = halves[np.isin(halves.sum(axis=1), range(4, 9))]
    ends = np.array([list(map(CELLS.index, edge)) for edge in GRID.edges])
    is_cut = halves[:, ends[:, 0]] != halves[:, ends[:, 1]]
    for rng, draw in cases(spread):
        weights = draw(rng, len(ends))
        cuts = sorted(sum(itertools.compress(written(weights), row)) for row in is_cut)
        shown = [int(cut) if (weights % 1 == 0).all() else float(cut) for cut in cuts]
        rule = {"size": (4, 8), "edge_weight": "weight"}
        plans = skerry.Partitions(weighted(GRID, weights), 2, **rule)
        assert facts(plans.best(), "cut") == (shown[0], shown[0], True)
        assert plans.count_by_cut() == Counter(shown)
        compact = skerry.Partitions(weighted(GRID, weights), 2, max_cut=shown[5], **rule)
        assert compact.count() == sum(cut <= shown[5] for cut in shown)
        assert all(compact.score(plan).valid for plan in compact.sample(9, seed=1))


@pytest.mark.parametrize("price", [9999999999, 1e15, 1e300])
def test_a_prohibitive_price_hides_no_reserve(price, examples):
    costs = np.loadtxt(examples / "price.csv", delimiter=",")
    costs[0, 0] = price
    reserve = skerry.design_reserve(costs, examples / "species.tif", "17%")
    assert facts(reserve, "cost") == (1190, 1190, True)


@pytest.mark.parametrize("heavy", [1e13, 1e18, 1e300])
def test_a_prohibitive_edge_hides_no_cut(heavy):
    ring = weighted(nx.cycle_graph(4), np.array([0.4, heavy, 0.1, 0.3]))
    assert facts(skerry.Partitions(ring, 2, edge_weight="weight").best(), "cut") == (0.4, 0.4, True)


def test_doubles_add_up_exactly():
    rng = np.random.default_rng(0)
    values = np.append(rng.choice([1, -1], 300) * 10 ** rng.uniform(-320, 300, 300), 0)
    assert exact_sum(values) == sum(map(Fraction, values.tolist()))


def test_many_tied_optima_are_still_proven():
    weights = np.full((7, 7), -1.0)
    weights[::3, ::3] = 9 + np.sqrt(np.arange(2, 11).reshape(3, 3)) / 1000
    best = skerry.Groups(np.ones((7, 7)), engine="solver").best(weights)
    assert best.proven
    assert best.weight == pytest.approx(weights[::3, ::3].sum() - 16)
