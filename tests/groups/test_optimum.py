"""`best` with the solver, with a time limit, and on wide maps."""

import copy
import itertools
import pickle
import time
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from test_groups import exhaustive, grid_graph, random_rule

import skerry
from skerry.choices.best import best_of
from skerry.groups.engine import optimum
from skerry.groups.engine.base import Estimate
from skerry.groups.engine.grow.engine import Grow
from skerry.steiner import local_search, subproblems
from skerry.steiner.effort import Effort
from skerry.steiner.linear_program import LinearProgram, row_of

pytestmark = pytest.mark.filterwarnings("ignore:.*names the class", "ignore:the size.*is larger")


def random_weights(rng, count):
    return [
        rng.integers(-3, 4, count),
        rng.integers(0, 20, count),
        rng.integers(-30, 8, count),
        rng.integers(-300, 300, count) / 100,
        rng.normal(size=count),
        rng.choice([0, 0, 1e6, -1e6, 0.5], count),
    ][rng.integers(6)]


@pytest.fixture(params=["whole", "no local search"])
def method(request, monkeypatch):
    """Without the local search, it is branch and bound that must find each optimum."""
    if request.param != "whole":
        monkeypatch.setattr(local_search.LocalSearch, "anneal", lambda *_: None)
        monkeypatch.setattr(subproblems, "solve_by_subsets", lambda *_: False)


def check_best(groups, expected, weights, by_cell, minimize):
    best = groups.best(weights, minimize)
    if not expected:
        assert best is None
        return
    totals = [sum(Fraction(by_cell[cell].item()) for cell in group) for group in expected]
    assert set(best.cells) in map(set, expected)
    assert best.weight == pytest.approx(float((min if minimize else max)(totals)), abs=1e-9)
    assert best.proven
    assert best.bound == best.weight


@pytest.mark.slow
def test_the_solver_matches_exhaustive_search_on_grids(both_ways, method):
    rng = np.random.default_rng(both_ways)
    for _ in range(4 if both_ways == 1 else 120):
        shape = rng.integers(1, 4), rng.integers(1, 5)
        values, adjacency = rng.choice(list("ABC"), shape), int(rng.choice([4, 4, 6, 8]))
        graph = grid_graph(values, adjacency)
        rule, weights = random_rule(rng, list(graph)), random_weights(rng, values.size)
        groups = skerry.Groups(values, adjacency=adjacency, engine="solver", **rule)
        weights = weights.reshape(shape)
        check_best(groups, exhaustive(graph, rule), weights, weights, rng.random() < 0.5)


@pytest.mark.slow
def test_the_solver_matches_exhaustive_search_on_graphs_with_amounts_compiled(method):
    rng = np.random.default_rng(2)
    for seed in range(100):
        graph = nx.gnp_random_graph(count := int(rng.integers(1, 11)), 0.3, seed)
        amounts = {"x": rng.integers(0, 40, count), "y": rng.integers(-15, 25, count)}
        for name, numbers in amounts.items():
            nx.set_node_attributes(graph, dict(enumerate((numbers / 10).tolist())), name)
        low, high, has_majority = int(rng.integers(60)), int(rng.integers(-5, 40)), seed % 3 == 0
        expected = [
            group
            for size in range(1, count + 1)
            for group in itertools.combinations(graph, size)
            if (x := amounts["x"][list(group)].sum()) >= low
            and (y := amounts["y"][list(group)].sum()) <= high
            and (y > x or not has_majority)
            and nx.is_connected(graph.subgraph(group))
        ]
        groups = skerry.Groups(
            graph,
            at_least={"x": low / 10},
            at_most={"y": high / 10},
            majority=("y", "x") if has_majority else None,
            engine="solver",
        )
        weights = random_weights(rng, count)
        check_best(groups, expected, dict(enumerate(weights.tolist())), weights, seed % 2 == 0)


def test_the_solver_matches_the_sweep_on_larger_grids_compiled():
    rng = np.random.default_rng(3)
    for case in range(24):
        values, costs = rng.choice(list("AB..."), (6, 8)), rng.integers(-5 * (case % 2), 30, (6, 8))
        rule = {"at_least": {"A": 3, "B": 2}, "size": (1, 12) if case % 3 else None}
        rule |= {"containing": [(0, 0)]} if case % 4 == 0 else {}
        ours, exact = (
            skerry.Groups(values, engine=engine, **rule).best(costs, minimize=True)
            for engine in ("solver", "sweep")
        )
        assert (ours and ours.weight) == (exact and exact.weight)


def reserve(side, each, seed=0):
    rng = np.random.default_rng(seed)
    habitat = rng.choice(list("ABC."), (side, side), p=[0.04, 0.04, 0.04, 0.88])
    groups = skerry.Groups(habitat, at_least=dict.fromkeys("ABC", each))
    return groups, habitat, rng.integers(1, 50, habitat.shape)


@pytest.mark.slow
def test_a_time_limit_gives_a_valid_group_and_a_bound(steady_clock):
    groups, habitat, costs = reserve(60, 40)
    best = groups.best(costs, minimize=True, time_limit=1.5)
    assert nx.is_connected(grid_graph(habitat, 4).subgraph(best.cells))
    assert all([habitat[cell] for cell in best.cells].count(name) >= 40 for name in "ABC")
    assert best.weight == sum(costs[cell] for cell in best.cells)
    assert type(best.bound) is int
    assert 0 <= best.bound < best.weight
    assert not best.proven
    assert f"bound={best.bound}, proven=False" in repr(best)
    for twin in (pickle.loads(pickle.dumps(best)), copy.deepcopy(best)):
        assert (twin, twin.bound, twin.proven) == (best, best.bound, False)


@pytest.mark.slow
def test_the_bound_is_valid_wherever_the_search_is_stopped(monkeypatch):
    groups, _, costs = reserve(14, 4)
    least, seen = groups.best(costs, minimize=True).weight, set()
    for ticks in np.unique(np.geomspace(14, 3000, 25).astype(int)).tolist():
        monkeypatch.setattr(time, "monotonic", itertools.count().__next__)
        for sign in (1, -1):
            best = groups.best(sign * costs, minimize=sign > 0, time_limit=ticks)
            assert sign * best.bound <= least <= sign * best.weight
            assert best.proven == (best.bound == best.weight)
            seen.add(best.proven)
    assert seen == {False, True}


def test_finding_no_group_differs_from_there_being_none(steady_clock):
    costs = reserve(60, 40)[2]
    odd = {"even": 5001}  # No sum of even numbers is odd, which the search cannot see.
    groups = skerry.Groups(costs, amounts={"even": 2 * costs}, at_least=odd, at_most=odd)
    with pytest.raises(skerry.TooLargeError, match="though there may be one"):
        groups.best(costs, minimize=True, time_limit=0.3)
    corners = np.full((30, 30), ".")
    corners[0, 0] = corners[-1, -1] = "A"
    assert skerry.Groups(corners, 40, at_least={"A": 2}).best(costs[:30, :30], True, 60) is None


def test_with_no_time_limit_a_hard_job_is_refused_and_names_one(monkeypatch):
    for name in ("_FIRST_TURN", "_MOST_PATIENCE"):
        monkeypatch.setattr(optimum, name, 0.05)
    groups, _, costs = reserve(60, 40)
    with pytest.raises(skerry.TooLargeError, match="time_limit="):
        groups.best(costs, minimize=True)


def test_an_exact_engine_takes_over_where_the_solver_is_slow(monkeypatch):
    monkeypatch.setattr(optimum, "_FIRST_TURN", 0)
    monkeypatch.setattr(optimum._Solving, "_finishes_within", lambda *_: False)
    monkeypatch.setattr("skerry.groups.engine.solver._SECONDS_WORTH_A_TRY", -1)
    groups = skerry.Groups(np.zeros((3, 3)), 2)
    assert groups.engine_for("best") == "solver"
    assert groups.best(np.arange(9).reshape(3, 3)) == (((2, 1), (2, 2)), 15)


def test_best_still_unpacks_as_a_pair_and_small_jobs_stay_exact():
    groups = skerry.Groups(["ab", "cd"], 2)
    cells, weight = best = groups.best([[1, 2], [3, 5]], time_limit=60)
    assert (cells, weight, best.bound, best.proven) == (((1, 0), (1, 1)), 8, 8, True)
    assert repr(best) == "Best(cells=((1, 0), (1, 1)), weight=8)"
    assert best._asdict() == {"cells": cells, "weight": 8}
    assert groups.engine_for("best") != "solver"
    with pytest.raises(skerry.InputError, match="time_limit must be a number above 0"):
        groups.best([[1, 2], [3, 5]], time_limit=0)
    with pytest.raises(skerry.InputError, match="it answers only best"):
        skerry.Groups(["ab"], engine="solver").count()


def test_the_command_says_how_good_the_group_is(run, steady_clock):
    _, habitat, costs = reserve(60, 40)
    np.savetxt("habitat.txt", habitat, "%s")
    np.savetxt("cost.csv", costs, "%d", ",")
    asked = ["best", "habitat.txt", "--weights", "cost.csv", "--minimize"]
    assert run(*asked, "--at-least", "A=3").out.endswith("\noptimal\n")
    hard = [*asked, "--at-least", "A=40,B=40,C=40", "--time-limit", 1]
    assert "% of optimal: the bound is" in run(*hard).out
    result = run(*hard, "--json").json
    assert result["bound"] < result["weight"]
    assert result["proven"] is False


@pytest.mark.parametrize(
    ("side", "rule", "least"),
    [
        (16, {"at_least": dict.fromkeys("ABC", 3), "containing": [(10, 8)]}, 401),
        (30, {"containing": [(0, 0), (0, 1)]}, 35),
    ],
)
def test_published_reserves(shared_folder, side, rule, least):
    groups = skerry.Groups(shared_folder / f"optimum/habitat{side}.txt", **rule)
    best = groups.best(shared_folder / f"optimum/cost{side}.csv", minimize=True)
    assert (best.weight, best.proven) == (least, True)


def test_the_published_heaviest_subgraph(shared_cases):
    case = shared_cases("optimum/mice3.json")
    graph = nx.empty_graph(len(case["weights"]))
    graph.add_edges_from(case["edges"])
    best = skerry.Groups(graph).best(dict(enumerate(case["weights"])))
    assert (round(best.weight, 3), best.proven) == (508.261, True)


def test_two_far_cells_on_a_wide_map_go_to_the_solver():
    groups = skerry.Groups(np.ones((100, 100), int), containing=[(10, 10), (90, 90)])
    assert groups.engine_for("best") == "solver"
    assert groups.best(np.ones((100, 100), int), minimize=True).weight == 161
    with pytest.raises(skerry.TooLargeError, match="estimated"):
        groups.count()


def test_an_engine_that_overruns_its_estimate_hands_over(monkeypatch):
    monkeypatch.setattr(Grow, "estimate", lambda *_: Estimate(1e-9, 0))
    monkeypatch.setattr(optimum, "_FIRST_WAIT", 0.1)
    groups = skerry.Groups(np.ones((40, 40), int), containing=[(3, 3), (30, 30)])
    assert groups.engine_for("best") == "grow"
    best = groups.best(np.ones((40, 40), int), minimize=True)
    assert (best.weight, best.proven) == (55, True)


@pytest.mark.parametrize("huge", [10**12, 10**14, -(10**12)])
def test_with_whole_weights_proven_means_exact_compiled(method, huge):
    rng = np.random.default_rng(4)
    for case in range(15):
        weights = rng.integers(-9, 6, (5, 6))
        weights[2, 3] = huge
        rule = {"size": (1, 9) if case % 2 else None, "containing": [(2, 3)] if case % 3 else None}
        ours, exact = (
            skerry.Groups(np.ones((5, 6)), engine=engine, **rule).best(weights)
            for engine in ("solver", "sweep")
        )
        assert (ours.weight, ours.proven) == (exact.weight, True)


def test_whole_weights_past_a_double_are_not_called_proven_by_the_solver():
    weights = [[2**60, -5, 2**60 + 1, -7, 3]]
    best = skerry.Groups(["....."], (1, 2), engine="solver").best(weights, time_limit=60)
    assert best.weight <= 2**60 + 1 <= best.bound
    assert not best.proven
    assert skerry.Groups(["....."], (1, 2)).best(weights).weight == 2**60 + 1


def test_a_claim_of_infeasibility_is_checked():
    one = np.ones(2)
    program = LinearProgram(one, [], row_of(np.arange(2), one, 1), row_of(np.arange(1), one[:1], 0))
    assert program.solve(0 * one, 0 * one, Effort()).bound == np.inf

    class FalseAlarm:
        def __getattr__(self, name, solver=program._solver):
            is_status = name == "getModelStatus"
            return (lambda: program._statuses.kInfeasible) if is_status else getattr(solver, name)

    program._solver = FalseAlarm()
    assert program.solve(0 * one, one, Effort()).bound <= 1


@pytest.mark.parametrize(("bound", "whole"), [(12.7, 12), (12.0, 12), (7.2, 8)])
def test_a_bound_on_whole_weights_is_rounded_toward_the_weight(bound, whole):
    assert best_of(None, (), Fraction(10), bound, whole=True).bound == whole
