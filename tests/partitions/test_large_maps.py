"""Annealing, ReCom, a plan's measures and islands."""

import json
import math
from collections import Counter
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
import shapely
from scipy import stats

import skerry
from skerry.partitions.engine.annealing import Annealer
from skerry.partitions.engine.most_wins import most_possible
from skerry.partitions.engine.recom import checked_agreement
from skerry.runtime.limits import Budget
from skerry.runtime.threads import WorkerPool


def town(seed, rows=3, cols=4):
    rng = np.random.default_rng(seed)
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(rows, cols))
    for node, data in graph.nodes(data=True):
        dem, rep = rng.integers(0, 9, 2).tolist()
        data.update(pop=int(rng.integers(2, 9)), dem=dem, rep=rep, x=node % cols, y=node // cols)
    for *_, data in graph.edges(data=True):
        data["length"] = int(rng.integers(1, 9))
    return graph


def annealed(problem, tries=400_000):
    return list(Annealer(problem).run(0, tries, math.inf, Budget(WorkerPool(), 10**9)))


@pytest.mark.parametrize("seed", range(12))
def test_annealing_reaches_the_proven_cut_under_every_rule(seed):
    graph = town(seed, 4, 4)
    if seed % 3 == 0:
        graph = nx.disjoint_union(town(seed, 2, 4), town(seed + 1, 2, 4))
    rule = {"balance": "pop", "tolerance": 0.3, "at_least": {"dem": 6}}
    plans = skerry.Partitions(graph, 4, edge_weight="length" if seed % 2 else None, **rule)
    found = annealed(plans._rule.problem())
    if (best := plans.best()) is None:
        assert found == []
        return
    score = plans.score(dict(enumerate(found[-1].labels.tolist())))
    assert (score.valid, score.cut, found[-1].cut) == (True, best.cut, best.cut)


@pytest.mark.parametrize("seed", range(12))
def test_annealing_and_the_bound_enclose_the_most_wins(seed):
    cap = 10 if seed % 2 else None
    plans = skerry.Partitions(town(seed, 4, 4), 3, balance="pop", tolerance=0.2, max_cut=cap)
    most = max(plans.count_by_wins(("dem", "rep")))
    problem = plans._rule.problem(plans._names.majority(("dem", "rep"), "most_wins"))
    found = annealed(problem)[-1]
    score = plans.score(dict(enumerate(found.labels.tolist())), ("dem", "rep"))
    assert (score.valid, score.wins, found.wins) == (True, most, most)
    assert most <= most_possible(problem)
    timed = plans.best(5, most_wins=("dem", "rep"))
    assert (timed.wins, timed.proven) == (most, True)


def test_an_unproven_result_is_said_plainly():
    votes = np.random.default_rng(0).choice(["S", "Y"], (70, 70), p=[0.42, 0.58])
    plans = skerry.Partitions(votes, 9, tolerance=0.02)
    best = plans.best(0.3)
    assert best.summary == f"cut {best.cut}; no plan has less than 8"
    assert plans.score(best).valid
    best = plans.best(0.1, most_wins="S")
    assert best.wins <= (best.bound or best.wins) == 7
    assert best.proven or best.summary.endswith("; no plan wins more than 7")
    assert plans.score(best).valid


def as_sets(plan):
    return frozenset(map(frozenset, plan))


def splits_of(region, sizes):
    """Return how likely each split is, from every order of the edges."""
    odds = Counter()
    trees = Counter()
    for order in permutations(region.edges):
        sets = nx.utils.UnionFind()
        trees[frozenset(x for x in order if sets[x[0]] != sets[x[1]] and not sets.union(*x))] += 1
    for edges, count in trees.items():
        cuts = [
            as_sets(nx.connected_components(nx.restricted_view(nx.Graph(list(edges)), [], [edge])))
            for edge in edges
        ]
        cuts = [cut for cut in cuts if all(len(side) in sizes for side in cut)]
        for cut in cuts:
            odds[cut] += count / len(cuts)
    return {cut: share / odds.total() for cut, share in odds.items()}


def test_recom_has_its_exact_stationary_distribution():
    graph = nx.grid_2d_graph(2, 4)
    plans = skerry.Partitions(graph, 3, size=(2, 4))
    states = list(map(as_sets, plans))
    moves = np.zeros((len(states), len(states)))
    splits = {}
    for row, state in zip(moves, states, strict=True):
        pairs = [(a, b) for a, b in combinations(state, 2) if nx.cut_size(graph, a, b)]
        for a, b in pairs:
            if a | b not in splits:
                splits[a | b] = splits_of(graph.subgraph(a | b), range(2, 5))
            for cut, share in splits[a | b].items():
                row[states.index(state - {a, b} | cut)] += share / len(pairs)
    expected = 20_000 * np.linalg.matrix_power(moves, 1000)[0]
    drawn = Counter(map(as_sets, plans.recom(20_000, every=40, seed=1)))
    seen = [drawn[state] for state in states]
    assert stats.chisquare(seen, expected).pvalue > 0.001
    assert stats.chisquare(seen).pvalue < 1e-9  # It is far from uniform.


def test_recom_keeps_to_the_rule_whatever_the_workers():
    rule = {"balance": "pop", "tolerance": 0.1, "at_most": {"dem": 60}, "edge_weight": "length"}
    alone, shared = (
        skerry.Partitions(town(1, 6, 7), 4, max_cut=75, workers=workers, **rule)
        for workers in (1, 3)
    )
    drawn = alone.recom(61, every=3, seed=5)
    assert drawn == shared.recom(61, every=3, seed=5) == list(alone.iter_recom(61, 3, seed=5))
    assert drawn != alone.recom(61, every=3, seed=6)
    assert len(drawn) == 61
    assert len(set(drawn)) > 30
    assert all(alone.score(plan).valid for plan in drawn)
    assert alone.to_dict(drawn[0])["ensemble"] == drawn[0].ensemble == "recom"


def test_a_chain_begins_at_a_valid_start():
    plans = skerry.Partitions(np.ones((6, 6)), 6, tolerance=0)
    rows = np.repeat(np.arange(1, 7), 6).reshape(6, 6)
    start = as_sets(plans.score(rows).parts)
    assert all(len(as_sets(x) & start) >= 4 for x in plans.recom(4, every=1, start=rows, seed=0))
    with pytest.raises(skerry.InputError, match="start= must meet the rule, but it has 3 parts"):
        plans.recom(start=(rows + 1) // 2)
    assert skerry.Partitions(["ab"], 1).recom(2) == [(((0, 0), (0, 1)),)] * 2
    assert plans.recom(0) == []


def test_chains_that_plainly_disagree_rank_no_plan():
    noise = np.random.default_rng(0).normal(size=(400, 3))
    assert 1 <= checked_agreement(noise, 4) < 1.03
    noise[::4, 1] += 3
    with pytest.raises(skerry.TooLargeError, match="4 chains plainly disagree"):
        checked_agreement(noise, 4)
    # No step leads from one of this ring's two partitions to the other.
    ring = nx.cycle_graph(6)
    for node in ring:
        ring.nodes[node].update(dem=[3, 0, 0, 3, 1, 1][node], rep=1)
    plans = skerry.Partitions(ring, 3, tolerance=0)
    with pytest.raises(skerry.TooLargeError, match="cannot rank a plan"):
        plans.score([[0, 1], [2, 3], [4, 5]], ("dem", "rep"), recom=True, every=1, seed=2)


def street():
    graph = nx.path_graph(6)
    columns = {
        "pop": [10, 11, 9, 9, 10, 11],
        "dem": [40, 40, 20, 25, 20, 20],
        "rep": [10, 10, 30, 25, 30, 30],
        "county": "aaabbc",
        "plan": [1, 1, 2, 2, 3, 3],
        "area": [1] * 6,
        "boundary_perim": [3, 2, 2, 2, 2, 3],
    }
    for name, values in columns.items():
        nx.set_node_attributes(graph, dict(enumerate(values)), name)
    nx.set_edge_attributes(graph, 1, "shared_perim")
    return graph


def test_a_plans_measures(tmp_path):
    plans = skerry.Partitions(street(), 3, balance="pop", tolerance=0.1)
    score = plans.score("plan", ("dem", "rep"), splits_by="county")
    facts = score.to_dict()
    assert (facts["deviation"], facts["splits"], facts["ensemble"]) == (0.1, 2, "all")
    assert facts["polsby_popper"] == pytest.approx([8 * math.pi / 36] * 3)
    assert facts["efficiency_gap"] == pytest.approx(((20 + 5 + 10) - (30 + 45 + 40)) / 300)
    assert facts["mean_median"] == pytest.approx(0.45 - 0.55)
    assert "deviation 10.000%\nsplits 2\nefficiency gap -26.7%\nmean-median -10.0%" in str(score)
    score.save(tmp_path / "parts.csv")
    header, first, *_ = (tmp_path / "parts.csv").read_text().splitlines()
    assert header.endswith(",polsby_popper")
    assert float(first.split(",")[-1]) == pytest.approx(8 * math.pi / 36)


def test_grids_and_polygons_have_the_same_roundness():
    import geopandas

    plan = np.array([[1, 1, 2], [1, 1, 2], [2, 2, 2]])
    expected = pytest.approx([math.pi / 4, 20 * math.pi / 144])
    score = skerry.Partitions(plan, 2).score(plan, splits_by=[[1, 2, 2], [1, 2, 2], [3, 3, 3]])
    assert (score.polsby_popper, score.splits) == (expected, 1)
    boxes = [shapely.box(x, y, x + 1, y + 1) for y in range(1000, 1003) for x in range(1000, 1003)]
    frame = geopandas.GeoDataFrame({"plan": plan.ravel()}, geometry=boxes)
    assert skerry.Partitions(frame, 2).score("plan").polsby_popper == expected
    assert skerry.Partitions(nx.path_graph(2), 2).score({0: 1, 1: 2}).polsby_popper is None


def test_a_plan_is_ranked_among_the_plans_that_recom_gives(tmp_path):
    plans = skerry.Partitions(town(2, 6, 6), 3, balance="pop", tolerance=0.1)
    drawn = plans.recom(200, every=10, seed=3)
    score = plans.score(drawn[0], ("dem", "rep"), samples=200, seed=3, recom=True, every=10)
    cuts = [plans.score(plan).cut for plan in drawn]
    sums = [plans.score(plan).sums for plan in drawn]
    wins = [sum(map(int.__gt__, map(int, x["dem"]), map(int, x["rep"]))) for x in sums]
    assert score.by_wins == Counter(wins)
    assert score.cut_rank == np.mean(np.array(cuts) <= cuts[0])
    assert "Among 200 plans from ReCom (not uniform" in str(score)
    score.save(tmp_path / "report.svg")
    assert len(score.plot().child_axes) == 3
    alone = plans.score(drawn[0], samples=200, seed=3, recom=True, every=10)
    assert (alone.cut_rank, alone.by_wins, len(alone.plot().child_axes)) == (
        score.cut_rank,
        None,
        1,
    )


def with_islands():
    graph = town(0)
    graph.add_node("near", pop=1, x=-1.5, y=0)
    graph.add_node("far", pop=1, x=-2, y=0)
    return graph


def test_small_islands_are_named_or_tied_to_the_nearest_unit():
    rule = {"balance": "pop", "tolerance": 0.2, "edge_weight": "length"}
    with pytest.raises(skerry.InputError, match="'near', 'far' cannot be reached.*join='nearest'"):
        skerry.Partitions(with_islands(), 2, **rule).recom()
    tied = skerry.Partitions(with_islands(), 2, join="nearest", **rule)
    assert tied.ties == [("near", "far"), (0, "near")]
    assert tied.count() == skerry.Partitions(with_islands(), 2, join=tied.ties, **rule).count() > 0
    assert skerry.Partitions(with_islands(), 3, join="nearest").ties == []
    with pytest.raises(skerry.InputError, match="is for partitions"):
        skerry.Groups(with_islands(), join="nearest")
    with pytest.raises(skerry.InputError, match="where the nodes are"):
        skerry.Partitions(nx.empty_graph(4), 2, tolerance=0, join="nearest")


@pytest.mark.parametrize(
    "names", [("C_X", "C_Y"), ("INTPTLON10", "INTPTLAT10"), ("INTPTLON20", "INTPTLAT20")]
)
def test_places_as_the_census_names_them(names):
    graph = nx.path_graph(2)
    graph.nodes[0].update(zip(names, ["-071.5", "+41.25"], strict=True))
    graph.nodes[1].update(zip(names, ["-071.0", "+41.75"], strict=True))
    assert skerry.Partitions(graph, 2)._places.positions.tolist() == [[-71.5, 41.25], [-71, 41.75]]


def test_the_commands(tmp_path, run):
    (tmp_path / "map.json").write_text(json.dumps(nx.node_link_data(with_islands(), edges="edges")))
    rule = "map.json", "--parts", "2", "--balance", "pop", "--tolerance", "20%"
    status, _, errors = run("best", *rule)
    assert (status, "--join nearest" in errors) == (2, True)
    rule += "--join", "nearest"
    status, lines, _ = run("sample", *rule, "--recom", "-n", "3", "--json", "-o", "plans.png")
    assert [json.loads(line)["ensemble"] for line in lines.splitlines()] == ["recom"] * 3
    run("best", *rule, "-o", "plan.csv")
    _, text, _ = run("score", *rule, "--plan", "plan.csv", "--recom", "--seed", "1", "--json")
    facts = json.loads(text)
    assert (facts["valid"], facts["samples"], facts["ensemble"]) == (True, 1000, "recom")
    assert run("sample", *rule, "--every", "5")[0] == 2


@pytest.mark.slow
def test_new_mexicos_tracts(shared_folder):
    path = shared_folder / "states" / "NM_tracts_2010.json"
    plans = skerry.Partitions(path, 3, balance="pop", tolerance=0.005)
    assert annealed(plans._rule.problem(), 3e7)[-1].cut == 43
    cuts = [plans.score(plan).cut for plan in plans.recom(400, every=20, seed=0)]
    assert np.mean(cuts) == pytest.approx(98, abs=6)  # As GerryChain's.
