"""The least cut, caps on it, estimates, samples by rejection and scores."""

import pickle
from collections import Counter
from fractions import Fraction
from pathlib import Path

import geopandas as gpd
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely
from scipy import stats

import skerry
from skerry.partitions.engine import boundary_table, ensemble, estimate, least_cut, planner, walks
from skerry.partitions.engine.estimate import Interval, _half_width

pytestmark = pytest.mark.filterwarnings("ignore:there is no partition", "ignore:.*alone is more")


def labelings(count, parts, start=()):
    if len(start) == count:
        if max(start) == parts - 1:
            yield start
        return
    for label in range(min(max(start, default=-1) + 2, parts)):
        yield from labelings(count, parts, (*start, label))


def exhaustive(graph, parts, fits, weight):
    """Return each partition whose parts are connected and fit, with its exact cut."""
    found = {}
    for labels in labelings(len(graph), parts):
        groups = tuple(tuple(x for x in graph if labels[x] == part) for part in range(parts))
        if all(fits(group) and nx.is_connected(graph.subgraph(group)) for group in groups):
            cut = [data for a, b, data in graph.edges(data=True) if labels[a] != labels[b]]
            found[groups] = sum(Fraction(str(data[weight])) if weight else 1 for data in cut)
    return found


def random_case(rng, case):
    count = int(rng.integers(2, 9))
    graph = nx.gnp_random_graph(count, rng.uniform(0.3, 0.8), seed=int(rng.integers(1 << 30)))
    for _, data in graph.nodes(data=True):
        data.update(pop=int(rng.integers(0, 9000)), debt=int(rng.integers(-3, 4)))
        data.update(dem=int(rng.integers(5)), rep=int(rng.integers(5)))
    for *_, data in graph.edges(data=True):
        data["w"] = float(rng.choice([0, 0.1, 0.2, 0.3, 1, 7.25]))
    parts = int(rng.integers(1, min(count, 4) + 1))
    mean = Fraction(sum(dict(graph.nodes(data="pop")).values()), parts)

    def total(group, name):
        return sum(graph.nodes[node][name] for node in group)

    rule, fits = [
        ({"balance": "pop", "tolerance": 0.5}, lambda x: abs(total(x, "pop") - mean) <= mean / 2),
        ({"size": (1, 3)}, lambda x: len(x) <= 3),
        ({"at_most": {"debt": 1}}, lambda x: total(x, "debt") <= 1),
        ({}, lambda _: True),
    ][case % 4]
    weight = "w" if case % 3 else None

    def wins(groups):
        return sum(total(group, "dem") > total(group, "rep") for group in groups)

    return (
        graph,
        parts,
        rule | {"edge_weight": weight},
        exhaustive(graph, parts, fits, weight),
        wins,
    )


@pytest.fixture
def small_tables(monkeypatch):
    """Tables so small that they round the amounts and forget most of the frontier."""
    monkeypatch.setattr(boundary_table, "_FEWEST_STEPS", 9)
    monkeypatch.setattr(boundary_table, "_MOST_STEPS", 30)
    monkeypatch.setattr(boundary_table, "_COARSE_STEPS", 7)
    monkeypatch.setattr(boundary_table, "_PRICE_ROUNDS", 5)
    monkeypatch.setattr(least_cut, "TABLE_ENTRIES", (600, 5000))


@pytest.mark.slow
def test_the_least_cut_matches_exhaustive_search(both_ways, small_tables):
    rng = np.random.default_rng(both_ways)
    for case in range(12 if both_ways == 1 else 200):
        graph, parts, rule, cuts, _ = random_case(rng, case)
        best = skerry.Partitions(graph, parts, **rule).best()
        if not cuts:
            assert best is None
            continue
        assert cuts[best.parts] == min(cuts.values())
        assert (best.cut, best.bound, best.proven) == (float(cuts[best.parts]), best.cut, True)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["search", planner.SUMS, planner.PLACEMENT])
def test_questions_under_a_cap_match_exhaustive_search(
    both_ways, small_tables, monkeypatch, method
):
    if method != "search":
        monkeypatch.setattr(ensemble, "layout_of", lambda _: None)
        monkeypatch.setattr(
            planner, "engines_for", lambda x: [method if x.parts > 1 else planner.SUMS]
        )
    rng = np.random.default_rng(both_ways)
    for case in range(5 if both_ways == 1 else 70):
        graph, parts, rule, cuts, wins = random_case(rng, case)
        cap = sorted(cuts.values())[len(cuts) // 2] if cuts else 2
        cuts = {groups: cut for groups, cut in cuts.items() if cut <= cap}
        plans = skerry.Partitions(graph, parts, max_cut=float(cap), **rule)
        assert sorted(plans) == sorted(cuts)
        assert plans.count() == len(cuts)
        assert plans.count_by_cut() == Counter(map(float, cuts.values()))
        assert plans.count_by_wins(("dem", "rep")) == Counter(map(wins, cuts))
        if cuts:
            assert set(plans.sample(5, seed=case)) <= cuts.keys()
            assert wins(plans.most_wins(("dem", "rep"))) == max(map(wins, cuts))
            assert cuts[plans.most_compact()] == min(cuts.values())
            assert plans.score(next(iter(cuts))).valid


def town(rows=5, cols=5, parts=3, **rule):
    people = np.random.default_rng(0).integers(1, 100, (rows, cols))
    rule = {"balance": "pop", "tolerance": 0.1} | rule
    return skerry.Partitions(np.ones((rows, cols)), parts, amounts={"pop": people}, **rule)


def test_a_search_that_runs_out_of_time_has_a_true_bound(steady_clock, small_tables):
    least = min(town().count_by_cut())
    outcomes = set()
    for limit in (0.001, 0.3, 1, 2, 3, 1000):
        best = town(workers=1).best(limit)
        assert best.bound <= least <= best.cut
        assert town().score(best).valid
        outcomes.add(best.proven)
    assert outcomes == {False, True}
    with pytest.raises(skerry.TooLargeError, match="there may be one"):
        skerry.Partitions(nx.star_graph(5), 2, tolerance=0, workers=1).best(0.001)


@pytest.mark.slow
def test_a_map_too_wide_to_search_gets_a_partition_and_a_bound(steady_clock):
    graph = nx.random_regular_graph(4, 400, seed=1)
    plans = skerry.Partitions(graph, 2, tolerance=0.1, workers=1)
    best = plans.best(time_limit=4)
    assert 0 <= best.bound < best.cut < 200
    assert plans.score(best).valid
    with pytest.raises(skerry.TooLargeError, match="time_limit"):
        plans.most_compact()


@pytest.mark.slow
@pytest.mark.parametrize(
    "plans",
    [
        lambda: skerry.Partitions(np.ones((6, 6)), 6, tolerance=0),
        town,
        lambda: town(max_cut=15),
    ],
)
def test_most_intervals_hold_the_exact_count(monkeypatch, plans):
    exact = plans().count()
    monkeypatch.setattr(estimate, "_FIRST_STATES", 60)
    monkeypatch.setattr(ensemble, "_QUICK", 0)
    plans = plans()
    found = [plans.estimate(0.1, seed) for seed in range(20)]
    assert not any(each.exact for each in found)
    assert sum(each.low <= exact <= each.high for each in found) >= 17
    assert np.mean([each.value for each in found]) == pytest.approx(exact, rel=0.04)
    assert all(each.high - each.low <= 0.21 * each.value for each in found)


@pytest.mark.slow
def test_an_estimate_with_nothing_dropped_is_exact(both_ways):
    for side, count in ((3, 10), (4, 117)):
        found = skerry.Partitions(np.ones((side, side)), side, tolerance=0).estimate()
        assert (found.low, found.value, found.high, found.exact) == (count, count, count, True)
    rng = np.random.default_rng(both_ways)
    for case in range(4 * both_ways**2):
        graph, parts, rule, cuts, _ = random_case(rng, case)
        assert skerry.Partitions(graph, parts, **rule).estimate().value == len(cuts)


def test_results_do_not_depend_on_the_workers():
    def answers(workers):
        plans = town(5, 6, max_cut=14, workers=workers)
        return list(plans), plans.best().parts, town(5, 6, workers=workers).estimate(0.2, 1).value

    assert answers(1) == answers(3)


@pytest.mark.slow
@pytest.mark.parametrize("max_cut", [None, 9])
def test_samples_by_rejection_are_uniform(both_ways, monkeypatch, max_cut):
    everything = list(town(3, 4, tolerance=0.3, max_cut=max_cut))

    def refuse(*_):
        raise skerry.TooLargeError

    monkeypatch.setattr(ensemble, "partition_diagram", refuse)
    monkeypatch.setattr(ensemble, "layout_of", lambda _: None)
    monkeypatch.setattr(walks, "_TICKET_BITS", 3)  # So that tickets are rounded.
    monkeypatch.setattr(walks, "_MOST_OPENINGS", 5)
    drawn = Counter(town(3, 4, tolerance=0.3, max_cut=max_cut).sample(40 * both_ways**4, seed=1))
    assert drawn.keys() <= set(everything)
    if both_ways > 1:
        assert stats.chisquare([drawn[each] for each in everything]).pvalue > 0.01


def test_a_second_sample_builds_nothing_again(monkeypatch):
    plans = town()
    first = plans.sample(3, seed=1)
    assert pickle.loads(pickle.dumps(plans)).sample(3, seed=1) == first
    monkeypatch.setattr(ensemble, "partition_diagram", None)
    assert plans.sample(3, seed=1) == first


@pytest.mark.parametrize(
    ("weight", "message"), [(-1, "negative"), (None, "no number"), ("x", "no number")]
)
def test_a_bad_weight_names_its_edge(weight, message):
    graph = nx.Graph([("elm", "oak", {"w": 1}), ("oak", "yew", {"w": weight})])
    with pytest.raises(skerry.InputError, match=f"between 'oak' and 'yew' has (the )?{message}"):
        skerry.Partitions(graph, 2, edge_weight="w")


def test_the_cut_by_length():
    boxes = [shapely.box(0, 0, 1, 5), shapely.box(1, 0, 9, 2), shapely.box(1, 2, 9, 5)]
    plans = skerry.Partitions(gpd.GeoDataFrame(geometry=boxes), 2, edge_weight="length")
    assert plans.count_by_cut() == {5: 1, 10: 1, 11: 1}
    boxes = [shapely.box(0, 59, 1, 60), shapely.box(0, 60, 1, 61)]
    sphere = skerry.Partitions(gpd.GeoDataFrame(geometry=boxes, crs=4326), 2, edge_weight="length")
    assert sphere.best().cut == pytest.approx(55_800, rel=1e-4)  # A degree along the 60th parallel.
    tall = skerry.Grid(np.ones((2, 2)), (10, 0, 0, 0, -30, 0))
    assert skerry.Partitions(tall, 2, size=2, edge_weight="length").count_by_cut() == {20: 1, 60: 1}


def street():
    graph = nx.path_graph(6)
    for node, data in graph.nodes(data=True):
        data.update(name="abcdef"[node], geoid=f"0{node + 11}", pop=10, x=node, y=node % 2)
        data.update(dem=[9, 8, 1, 1, 6, 6][node], rep=4, enacted="LLMMRR"[node])
    return graph


PAIRS = ((0, 1), (2, 3), (4, 5))


@pytest.mark.parametrize(
    "plan",
    [
        PAIRS,
        "enacted",
        dict(zip(range(6), "LLMMRR", strict=True)),
        dict(zip("abcdef", [1, 1, 2, 2, 3, 3], strict=True)),
        np.array([1, 1, 2, 2, 3, 3]),
        "node,part\n0,1\n1,1\n2,2\n3,2\n4,3\n5,3\n",
        "District;GEOID\n1;011\n1;012\n2;013\n2;014\n3;015\n3;016\n",
        "county,cd\n11,1\n12,1\n13,2\n14,2\n15,3\n16,3\n",
        "a,1\nb,1\nc,2\nd,2\ne,3\nf,3\n",
    ],
)
def test_a_plan_is_scored_in_any_form(tmp_path, plan):
    if isinstance(plan, str) and "\n" in plan:
        (tmp_path / "plan.csv").write_text(plan)
        plan = tmp_path / "plan.csv"
    score = skerry.Partitions(street(), 3, balance="pop", tolerance=0).score(plan)
    assert (score.valid, score.problems, score.parts) == (True, [], PAIRS)
    assert (score.cut, score.sums) == (2, {"pop": [20, 20, 20]})


def test_each_fault_of_a_plan_is_named():
    plans = skerry.Partitions(street(), 3, balance="pop", tolerance=0, max_cut=2)
    assert plans.score([(0, 2, 3), (1, 3, 4)]).problems == [
        "it has 2 parts, not 3",
        "no part has 'f'",
        "several parts have 'd'",
        "part 1 is in 2 pieces: the largest lacks 'c'",
        "part 2 is in 2 pieces: the largest lacks 'b'",
        "part 2 has 30 of pop, over the most of 20",
        "its cut of 3 is over max_cut",
    ]
    with pytest.raises(skerry.InputError, match="'z'"):
        plans.score({"z": 1})


def test_the_commands_from_a_county_file_to_a_report(run):
    nx.write_graphml(street(), "a.graphml")
    rule = ["a.graphml", "--balance", "pop", "--tolerance", "50%"]
    comparing = ["score", *rule, "--plan", "enacted", "--by-wins", "dem,rep"]
    facts = run(*comparing, "--json", "-o", "a.png", "-o", "parts.csv").json
    assert (facts["valid"], facts["wins"], facts["exact"]) == (True, 2, True)
    assert (
        facts["by_wins"]
        == run("count", *rule, "--parts", 3, "--by-wins", "dem,rep", "--json").json["by_wins"]
    )
    assert Path("parts.csv").read_text().splitlines()[:2] == [
        "part,cells,pop,dem,rep",
        "L,2,20,17,8",
    ]
    assert "Among 50 uniform samples (an estimate)" in run(*comparing, "-n", 50).out
    rule += ["--parts", 3]
    best = run("best", *rule, "--time-limit", 60, "--json", "-o", "map.png", "-o", "plan.csv").json
    assert (best["cut"], best["bound"], best["proven"]) == (2, 2, True)
    assert run("score", *rule, "--plan", "plan.csv", "--json").json["valid"]
    assert run("count", *rule, "--estimate", "--json").json["value"] == 7
    run("list", *rule, "--assignments", "wide.csv", "--key", "geoid")
    table = pd.read_csv("wide.csv", dtype={"geoid": str}, index_col="geoid")
    assert (table.index[0], table.shape) == ("011", (6, 7))
    assert [1, 1, 2, 2, 3, 3] in table.T.to_numpy().tolist()


def test_a_grids_plan_is_a_map_or_our_own_table(run):
    Path("a.txt").write_text("SSY\nYSY\n")
    Path("plan.txt").write_text("AAB\nABB\n")
    assert run("score", "a.txt", "--plan", "plan.txt", "--tolerance", 0, "--json").json["cut"] == 3
    run("best", "a.txt", "--parts", 3, "--tolerance", 0, "-o", "plan.csv")
    assert run("score", "a.txt", "--plan", "plan.csv", "--tolerance", 0, "--json").json["valid"]
    plans = skerry.Partitions(["SSY", "YS."], 2, exclude=".", size=(2, 3))
    assert plans.assignments([(((0, 0), (1, 0)), ((0, 1), (0, 2), (1, 1)))]).tolist() == [
        [1, 2, 2, 1, 2, 0]
    ]


@pytest.mark.slow
def test_likely_slips_are_named():
    with pytest.raises(skerry.InputError, match="tolerance of 1 is 100%"):
        skerry.Partitions(street(), 2, tolerance=1)
    with pytest.raises(skerry.InputError, match="there are .*'pop'"):
        skerry.Partitions(street(), 2, balance="people", tolerance=0)
    with pytest.raises(skerry.TooLargeError, match="estimate\\(\\).*max_cut="):
        skerry.Partitions(np.ones((200, 200)), 2, tolerance=0).count()


@pytest.mark.parametrize(
    ("state", "parts", "cut", "count"),
    [
        ("WV", 3, 23, None),
        ("NE", 3, 19, 6),
        ("IA", 4, 33, 7),
        ("OK", 5, 40, None),
        ("AL", 7, 55, 4),
    ],
)
def test_the_published_optima(shared_folder, state, parts, cut, count):
    path = shared_folder / "states" / f"{state}_2010.json"
    rule = {"balance": "pop", "tolerance": 0.005}
    assert skerry.Partitions(path, parts, **rule).best().cut == cut
    if count:
        assert skerry.Partitions(path, parts, max_cut=cut, **rule).count() == count


def test_the_interval_is_students():
    runs = [Fraction(each) for each in np.random.default_rng(0).integers(9000, 11_000, 12).tolist()]
    values = np.array(runs, float)
    low, high = stats.t.interval(0.95, len(runs) - 1, values.mean(), stats.sem(values))
    found = skerry.Estimate(Interval(sum(runs) / len(runs), _half_width(runs), runs))
    assert (found.low, found.high) == pytest.approx((low, high), abs=11)


def test_each_plan_has_its_own_column_of_assignments(tmp_path):
    plans = [(((0, 0),), ((0, 1), (0, 2))), (((0, 0), (0, 1)), ((0, 2),))]
    skerry.Partitions(["abc"], 2).save_assignments(plans, tmp_path / "a.csv")
    lines = (tmp_path / "a.csv").read_text().splitlines()
    assert lines == ["row,col,plan_1,plan_2", "0,0,1,1", "0,1,2,1", "0,2,2,2"]


@pytest.mark.parametrize(
    "start", ["", "node,part\n", "Plan B\n\nnode,district\n", "Plan B,\nid,zone\n"]
)
def test_a_plans_table_may_have_a_title_and_a_header(start, tmp_path):
    (tmp_path / "plan.csv").write_text(start + "a,x\nb,x\nc,y\n")
    score = skerry.Partitions(nx.path_graph("abc"), 2).score(tmp_path / "plan.csv")
    assert score.parts == (("a", "b"), ("c",))
