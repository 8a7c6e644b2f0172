"""Amounts and partitions, against exhaustive search."""

import random
import tracemalloc
from collections import Counter
from fractions import Fraction
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from skerry import Groups, InputError, Partitions, SkerryWarning, TooLargeError
from skerry.partitions.engine import planner

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")


def lattice(rows, cols, adjacency):
    graph = nx.grid_2d_graph(rows, cols)
    for row, col in list(graph):
        across = {4: [], 6: [1 if row % 2 else -1], 8: [-1, 1]}[adjacency]
        graph.add_edges_from(
            ((row, col), (row + 1, col + step)) for step in across if (row + 1, col + step) in graph
        )
    return graph


def random_case(rng):
    """Return a source, its options, and the graph of its usable cells with their values."""
    if rng.random() < 0.6:
        shape, adjacency = (
            rng.choice([(1, 6), (2, 4), (3, 3), (4, 2), (2, 5)]),
            rng.choice([4, 6, 8]),
        )
        graph = lattice(*shape, adjacency)
    else:
        shape, graph = None, nx.gnp_random_graph(rng.randint(1, 9), rng.uniform(0.2, 0.7), rng)
    for data in graph.nodes.values():
        data["kind"] = rng.choice("AAAABBBBBX")
        data["pop"] = rng.randint(0, 9) * 10**9 + rng.randint(0, 3)
        data["gain"] = rng.randint(-10, 20) / 10
        data["dem"], data["rep"] = rng.randint(0, 5), rng.randint(0, 5)
    usable = graph.subgraph(node for node in graph if graph.nodes[node]["kind"] != "X")
    if shape is None:
        return graph, {"attribute": "kind", "exclude": "X"}, usable
    maps = {
        name: np.reshape([graph.nodes[node][name] for node in graph], shape)
        for name in ("kind", "pop", "gain", "dem", "rep")
    }
    return maps.pop("kind"), {"adjacency": adjacency, "amounts": maps, "exclude": "X"}, usable


def total(graph, cells, name):
    values = [graph.nodes[cell] for cell in cells]
    return sum(Fraction(str(x[name])) if name in x else x["kind"] == name for x in values)


def wins(graph, cells, winner):
    if winner == "A":
        return 2 * total(graph, cells, "A") > len(cells)
    return total(graph, cells, "dem") > total(graph, cells, "rep")


def random_bounds(rng):
    at_least = {"pop": rng.randint(0, 9) * 10**9 + 2, "gain": rng.randint(-10, 10) / 10, "A": 1}
    at_most = {"pop": rng.randint(9, 30) * 10**9 + 2, "gain": rng.randint(5, 40) / 10, "B": 2}
    low = rng.randint(1, 2)
    return {
        "size": rng.choice([None, (low, low + rng.randint(0, 4))]),
        "at_least": {name: x for name, x in at_least.items() if rng.random() < 0.25},
        "at_most": {name: x for name, x in at_most.items() if rng.random() < 0.3},
    }


def all_groups(graph, size, at_least, at_most):
    low, high = size or (1, len(graph))
    return [
        cells
        for count in range(low, high + 1)
        for cells in combinations(sorted(graph), count)
        if all(total(graph, cells, name) >= Fraction(str(x)) for name, x in at_least.items())
        and all(total(graph, cells, name) <= Fraction(str(x)) for name, x in at_most.items())
        and nx.is_connected(graph.subgraph(cells))
    ]


def all_partitions(free, groups, parts):
    if not free or not parts:
        return [] if free or parts else [()]
    return [
        (group, *rest)
        for group in groups
        if group[0] == min(free) and free.issuperset(group)
        for rest in all_partitions(free.difference(group), groups, parts - 1)
    ]


def cut(graph, partition):
    return len(graph.edges) - sum(len(graph.subgraph(part).edges) for part in partition)


@pytest.mark.slow
@pytest.mark.parametrize("engine", [planner.PLACEMENT, planner.SUMS, planner.PIECES])
def test_every_question_of_partitions(both_ways, monkeypatch, engine):
    monkeypatch.setattr(
        planner,
        "engines_for",
        lambda problem: [engine, planner.SUMS] if problem.parts > 1 else [planner.SUMS],
    )
    rng, answered = random.Random(both_ways), 0
    for _ in range(25 * both_ways):
        (source, options, graph), bounds, parts = (
            random_case(rng),
            random_bounds(rng),
            rng.randint(1, 4),
        )
        groups = all_groups(graph, **bounds)
        if rng.random() < 0.4:
            name, tolerance = rng.choice([None, "pop"]), rng.choice([0, 0.3, 0.6])
            sums = {x: total(graph, x, name) if name else len(x) for x in [*groups, tuple(graph)]}
            mean = Fraction(sums[tuple(graph)], parts)
            groups = [x for x in groups if abs(sums[x] - mean) <= mean * Fraction(str(tolerance))]
            options |= {"balance": name, "tolerance": tolerance}
        expected = all_partitions(set(graph), groups, parts)
        plans, winner = (
            Partitions(source, parts, **bounds, **options),
            rng.choice(["A", ("dem", "rep")]),
        )
        won = {plan: sum(wins(graph, part, winner) for part in plan) for plan in expected}
        cuts = {plan: cut(graph, plan) for plan in expected}
        assert plans.count() == len(expected)
        assert sorted(plans) == sorted(expected)
        assert plans.count_by_cut() == Counter(cuts.values())
        assert plans.count_by_wins(winner) == Counter(won.values())
        assert cuts.get(plans.most_compact()) == min(cuts.values(), default=None)
        assert won.get(plans.most_wins(winner)) == max(won.values(), default=None)
        if expected:
            answered += 1
            assert set(plans.sample(5, seed=1)) <= set(expected)
    assert answered >= 5 * both_ways


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["auto", "grow", "sweep"])
def test_every_question_of_groups_with_amounts(both_ways, engine):
    rng, answered = random.Random(both_ways), 0
    for _ in range(20 * both_ways):
        (source, options, graph), bounds = random_case(rng), random_bounds(rng)
        bounds["at_most"].setdefault("pop", 25 * 10**9)
        expected = all_groups(graph, **bounds)
        if rng.random() < 0.4:
            options["majority"] = ("dem", "rep")
            expected = [group for group in expected if wins(graph, group, None)]
        if len(graph) > 1 and rng.random() < 0.4:
            held, avoided = rng.sample(sorted(graph), 2)
            options |= {"containing": [held], "avoiding": [avoided]}
            expected = [group for group in expected if held in group and avoided not in group]
        groups = Groups(source, **bounds, **options, engine=engine)
        assert groups.count() == len(expected)
        assert sorted(groups) == sorted(expected)
        assert groups.count_by_size() == Counter(map(len, expected))
        assert groups.count_by("A") == Counter(total(graph, group, "A") for group in expected)
        per_cell = groups.count_per_cell()
        assert all(per_cell[cell] == sum(cell in group for group in expected) for cell in graph)
        best = groups.best(options["amounts"]["dem"] if "amounts" in options else "dem")
        assert (best and best.weight) == max(
            (total(graph, x, "dem") for x in expected), default=None
        )
        if expected:
            answered += 1
            assert set(groups.sample(5, seed=1)) <= set(expected)
    assert answered >= 5 * both_ways


@pytest.mark.parametrize(("parts", "tolerance", "count"), [(4, 0, 117), (2, 0, 70)])
def test_samples_are_uniform(parts, tolerance, count):
    plans = Partitions(np.ones((4, 4)), parts, tolerance=tolerance)
    drawn = Counter(plans.sample(100 * count, seed=1))
    assert len(drawn) == count
    assert sum((times - 100) ** 2 / 100 for times in drawn.values()) < 1.5 * count
    assert plans.sample(3, seed=5) == plans.sample(3, seed=5)


def test_published_counts_of_squares():
    def count(side, parts, **options):
        return Partitions(np.ones((side, side)), parts, **options).count()

    assert [count(n, n, tolerance=0) for n in range(1, 7)] == [1, 2, 10, 117, 4006, 451206]
    assert [count(n, 2, tolerance=0) for n in (2, 4, 6, 8)] == [2, 70, 80518, 7157114189]
    assert [count(n, 2) for n in (2, 5, 8)] == [6, 16213, 127561384993]


def test_published_counts_of_states(shared_folder):
    folder = shared_folder / "districts"
    maine = Groups(folder / "maine.json", at_least={"pop": 660_860}, at_most={"pop": 667_501})
    assert maine.count() == 122
    assert Partitions(folder / "fl70.json", 2).count() == 44_082_156
    for tolerance, count in ((0.01, 717_060), (0.05, 3_678_453)):
        assert (
            Partitions(folder / "fl70.json", 2, balance="pop", tolerance=tolerance).count() == count
        )


def test_counts_pass_64_bits():
    plans = Partitions(np.ones((2, 200)), 200, size=2)  # The domino tilings are Fibonacci numbers.
    assert plans.count() == 453973694165307953197296969697410619233826
    assert plans.count_by_cut() == {398: plans.count()}
    assert len(set(plans.sample(20, seed=0))) == 20


def test_decimals_are_taken_as_written():
    tenths = {"x": [[0.1, 0.2, 0.3]]}
    assert list(Groups(["###"], amounts=tenths, at_least={"x": 0.3}, at_most={"x": 0.3})) in (
        [((0, 0), (0, 1)), ((0, 2),)],
        [((0, 2),), ((0, 0), (0, 1))],
    )
    assert Partitions(["##"], 2, amounts={"x": [[7, 13]]}, balance="x", tolerance=0.3).count() == 1


def test_amounts_with_more_digits_than_a_word():
    values = np.random.default_rng(0).random((3, 3)) ** 9
    graph = lattice(3, 3, 4)
    nx.set_node_attributes(graph, {cell: values[cell] for cell in graph}, "x")
    expected = all_groups(graph, None, {"x": 0.1}, {})
    assert sorted(Groups(values, amounts={"x": values}, at_least={"x": 0.1})) == sorted(expected)
    with pytest.raises(InputError, match="too many digits"):
        Groups(["##"], amounts={"x": [[1e30, 1e-30]]}, at_most={"x": 1e30}).count()


def test_masks_lock_cells_in_and_out():
    locked_in, locked_out = np.zeros((2, 3, 3), bool)
    locked_in[0, 0] = locked_in[0, 2] = locked_out[0, 1] = True
    groups = Groups(np.ones((3, 3)), 5, containing=locked_in, avoiding=locked_out)
    assert list(groups) == [((0, 0), (0, 2), (1, 0), (1, 1), (1, 2))]


def test_no_partition():
    with pytest.warns(SkerryWarning, match=r"cell \(0, 1\) alone"):
        heavy = Partitions(["###"], 2, amounts={"x": [[1, 9, 1]]}, balance="x", tolerance=0.1)
    for plans in (heavy, Partitions(["#.#.#"], 2, exclude="."), Partitions(["##"], 3)):
        assert (plans.count(), list(plans), plans.count_by_cut()) == (0, [], {})
        assert plans.most_compact() is None
        with pytest.raises(InputError, match="none to sample"):
            plans.sample()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"balance": "x", "amounts": {"x": [[1, 1]]}}, "needs a tolerance"),
        ({"balance": "y", "tolerance": 0}, "not an amount"),
        ({"tolerance": -1}, "must be a share"),
        ({"amounts": {"x": [[1, np.nan]]}}, r"'x' of \(0, 1\) is missing"),
        ({"amounts": {"x": [[1, 2, 3]]}}, "1 x 3"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        Partitions(["##"], 2, **options)


@pytest.mark.slow
def test_hopeless_jobs_are_refused():
    with pytest.raises(TooLargeError, match="fewer parts"):
        Partitions(np.ones((20, 20)), 20, tolerance=0).count()
    with pytest.raises(TooLargeError, match="memory"):
        Partitions(np.ones((7, 7)), 7, tolerance=0, memory=10**6, force=True).count()


def test_the_trial_of_a_sweep_with_amounts_keeps_to_the_memory_limit():
    people = np.random.default_rng(0).integers(1, 10**6, (8, 8))
    groups = Groups(people, amounts={"x": people}, at_most={"x": 15 * 10**6}, memory=10**7)
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError, match="limit of 10 MB"):
            groups.count()
        assert tracemalloc.get_traced_memory()[1] < 4 * 10**7
    finally:
        tracemalloc.stop()


def test_progress_can_stop_a_job():
    def stop(done, whole):
        if 2 * done > whole:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Partitions(np.ones((8, 8)), 2, tolerance=0, progress=stop).count()
