import itertools
import math
from collections import Counter
from fractions import Fraction
from functools import partial

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

import skerry
from skerry import reference
from skerry.groups.engine.grow import engine as grow
from skerry.groups.engine.grow import search
from skerry.groups.engine.slide import engine as slide
from skerry.groups.engine.sweep import counting, layers, orders

pytestmark = pytest.mark.filterwarnings("ignore:.*names the class", "ignore:the size.*is larger")
ENGINES = ["grow", "slide", "sweep"]


def grid_graph(values, adjacency):
    graph = nx.Graph()
    graph.add_nodes_from((cell, {"kind": values[cell]}) for cell in np.ndindex(values.shape))
    for row, col in graph:
        below = {4: [0], 8: [-1, 0, 1], 6: [0, 1] if row % 2 else [-1, 0]}[adjacency]
        others = [(row, col + 1), *((row + 1, col + east) for east in below)]
        graph.add_edges_from(((row, col), other) for other in others if other in graph)
    return graph


def random_rule(rng, cells):
    low = int(rng.integers(1, 6))
    rule = {"size": [None, low, (low, low + 3), (low, 99)][rng.integers(4)]}
    extras = {
        "at_least": {name: int(rng.integers(3)) for name in "ABZ"[: rng.choice([1, 1, 2, 2, 3])]},
        "at_most": {name: int(rng.integers(4)) for name in "BC"[: rng.integers(1, 3)]},
        "majority": "A",
        "exclude": "C",
        "containing": [cells[index] for index in rng.integers(len(cells), size=rng.integers(1, 3))],
        "avoiding": [cells[rng.integers(len(cells))]],
    }
    return rule | {name: value for name, value in extras.items() if rng.random() < 0.27}


def exhaustive(graph, rule):
    def meets_rule(group):
        held = Counter(graph.nodes[cell]["kind"] for cell in group)
        return (
            all(held[name] >= number for name, number in rule.get("at_least", {}).items())
            and all(held[name] <= number for name, number in rule.get("at_most", {}).items())
            and ("majority" not in rule or 2 * held[rule["majority"]] > len(group))
            and not held[rule.get("exclude")]
            and set(rule.get("containing", ())) <= set(group)
            and set(rule.get("avoiding", ())).isdisjoint(group)
        )

    low, high = np.broadcast_to(rule["size"] or (1, 99), 2)
    return [
        group
        for size in range(low, min(high, len(graph)) + 1)
        for group in reference.connected_groups(list(graph), size, meets_rule, graph.neighbors)
    ]


def random_weights(rng, count):
    return [
        rng.integers(-3, 4, count).tolist(),
        rng.normal(size=count).tolist(),
        rng.choice([1e30, -1e30, 1, 0.1, -1e-30], count).tolist(),
        [Fraction(int(top), 3) + 10**30 * int(top == 2) for top in rng.integers(-3, 4, count)],
    ][rng.integers(4)]


def check_every_question(rng, source, graph, rule, engine, **options):
    expected = exhaustive(graph, rule)
    groups = skerry.Groups(source, engine=engine, **rule, **options)
    assert groups.count() == len(expected)
    assert groups.count_by_size() == Counter(map(len, expected))
    of_b = (sum(graph.nodes[cell]["kind"] == "B" for cell in group) for group in expected)
    assert groups.count_by("B") == Counter(of_b)
    if expected:
        assert set(groups.sample(20, seed=1)) <= set(expected)
    else:
        with pytest.raises(skerry.InputError, match="none to sample"):
            groups.sample(1)
    if engine == "slide":
        return
    assert Counter(groups) == Counter(expected)
    per_cell, holding = groups.count_per_cell(), Counter(c for group in expected for c in group)
    assert all(type(per_cell[cell]) is int and per_cell[cell] == holding[cell] for cell in graph)
    weights, minimize = (
        dict(zip(graph, random_weights(rng, len(graph)), strict=True)),
        rng.random() < 0.5,
    )
    given = weights if source is graph else np.reshape(list(weights.values()), source.shape)
    best = groups.best(given, minimize=minimize)
    totals = {group: sum(Fraction(weights[cell]) for cell in group) for group in expected}
    optimum = (min if minimize else max)(totals.values(), default=None)
    assert (best and totals[best.cells]) == optimum
    assert best is None or float(best.weight) == float(optimum)


@pytest.fixture
def in_small_parts(monkeypatch):
    """Make small problems take the paths of large ones: tasks, slices, checkpoints, orders."""
    monkeypatch.setattr(grow, "_STEPS_A_TASK", 20)
    monkeypatch.setattr(grow, "_STEPS_AT_A_TIME", 50)
    monkeypatch.setattr(search, "_CELLS_WORTH_LOOKING_AHEAD", 1)
    monkeypatch.setattr(slide, "_BLOCK_WORDS", 1)
    monkeypatch.setattr(slide, "_SHAPES_AT_A_TIME", 50)
    monkeypatch.setattr(layers, "_BYTES_KEPT_IN_FULL", 0)
    monkeypatch.setattr(layers, "WORDS_WORTH_THREADS", 150)
    monkeypatch.setattr(counting, "_WORDS_WORTH_AN_END", 0)
    monkeypatch.setattr(orders, "_STATES_WORTH_ORDERING", 0)


def check_random_grids(rng, engine, cases):
    shapes = [(1, 1), (1, 7), (6, 1), (2, 5), (5, 2), (3, 3), (3, 4), (4, 3)]
    for _ in range(cases):
        values = rng.choice(list("ABC"), shapes[rng.integers(len(shapes))], p=[0.5, 0.3, 0.2])
        graph = grid_graph(values, adjacency := rng.choice([4, 6, 8]))
        rule = random_rule(rng, list(graph))
        if engine == "slide":
            rule.pop("containing", None)

        check_every_question(rng, values, graph, rule, engine, adjacency=adjacency, workers=2)


@pytest.mark.slow
@pytest.mark.parametrize("engine", [*ENGINES, "auto"])
def test_grids_equal_exhaustive_search(both_ways, engine):
    check_random_grids(np.random.default_rng(14), engine, 16 * both_ways)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES)
def test_work_in_parts_equals_exhaustive_search(both_ways, in_small_parts, engine):
    check_random_grids(np.random.default_rng(15), engine, 8 * both_ways)


@pytest.mark.parametrize("engine", ["grow", "sweep"])
def test_graphs_equal_exhaustive_search(both_ways, engine):
    rng = np.random.default_rng(16)
    for _ in range(12 * both_ways):
        shape = nx.gnp_random_graph(rng.integers(1, 10), rng.choice([0.2, 0.4, 0.8]), seed=rng)
        graph = nx.relabel_nodes(shape, {node: f"n{7 * node % 11}" for node in shape})
        nx.set_node_attributes(
            graph, {node: str(rng.choice(list("AABC"))) for node in graph}, "kind"
        )
        check_every_question(
            rng, graph, graph, random_rule(rng, list(graph)), engine, attribute="kind"
        )


@pytest.mark.parametrize("cols", [61, 62, 63, 64, 65, 126, 127, 128, 129])
def test_engines_agree_around_word_boundaries(both_ways, cols):
    values = np.random.default_rng(cols).choice(list("SYX"), (2, cols), p=[0.5, 0.4, 0.1])
    rule = {"size": 4, "at_least": {"S": 2}, "exclude": "X"}
    assert len({skerry.Groups(values, engine=each, **rule).count() for each in ENGINES}) == 1


@pytest.mark.parametrize(
    ("side", "adjacency", "size"), [(9, 4, 10), (23, 4, 7), (40, 4, 4), (9, 6, 7), (8, 8, 6)]
)
def test_engines_agree_on_wide_frontiers_compiled(side, adjacency, size):
    values = np.random.default_rng(side).choice(list("SYX"), (side, side + 1), p=[0.5, 0.45, 0.05])
    for shown in (values, values.T):
        rule = {"size": (size - 1, size), "majority": "S", "exclude": "X", "adjacency": adjacency}
        answers = [skerry.Groups(shown, engine=each, **rule).count_by("Y") for each in ENGINES]
        assert answers[0] == answers[1] == answers[2]


def test_engines_agree_on_large_groups_compiled():
    rng = np.random.default_rng(17)
    values, weights = rng.choice(list("SY"), (5, 6)), rng.normal(size=(5, 6))
    for rule in (
        {"size": 24},
        {"size": 16, "at_least": {"S": 12}},
        {"size": 14, "containing": [(0, 0), (4, 5)]},
    ):
        grown, swept = (skerry.Groups(values, engine=each, **rule) for each in ("grow", "sweep"))
        assert grown.count_per_cell().tolist() == swept.count_per_cell().tolist()
        assert grown.best(weights) == swept.best(weights)


def test_counts_past_64_bits(both_ways):
    """In two rows, a group's last column has one cell or both, which gives a recurrence."""
    one, both, total = 0, 0, 0
    for _ in range(120):
        one, both = 2 + one + 2 * both, 1 + one + both
        total += one + both
    groups = skerry.Groups(np.ones((2, 120)))
    assert groups.count() == total > 2**128
    per_cell = groups.count_per_cell()
    assert per_cell[0, -1] == one // 2 + both
    assert per_cell.tolist() == per_cell[::-1, ::-1].tolist()


def test_per_cell_counts_sum_to_size_times_count_compiled():
    groups = skerry.Groups(np.ones((7, 14)), size=50)
    assert groups.count_per_cell().sum() == 50 * groups.count() > 2**70
    assert groups.count_by_size() == {50: groups.count()}


def looks_uniform(samples, population):
    seen = Counter(samples)
    return chisquare([seen[group] for group in population]).pvalue > 0.001


@pytest.mark.parametrize("engine", ENGINES)
def test_samples_are_uniform(in_small_parts, engine):
    values = np.random.default_rng(18).choice(list("SY"), (3, 24))
    rule = {"size": (2, 3), "at_least": {"S": 1}}
    population = list(skerry.Groups(values, **rule))
    samples = skerry.Groups(values, engine=engine, workers=1, **rule).sample(8000, seed=5)
    assert looks_uniform(samples, population)
    assert samples == skerry.Groups(values, engine=engine, workers=3, **rule).sample(8000, seed=5)


def test_the_uniformity_check_fails_a_biased_sampler():
    """Picking a cell, and then a group that holds it, favours some groups."""
    rng, population = np.random.default_rng(19), list(skerry.Groups(np.ones((3, 3)), size=3))
    holders = [[group for group in population if cell in group] for cell in np.ndindex(3, 3)]
    picks = [holders[index] for index in rng.integers(9, size=8000)]
    assert not looks_uniform([each[rng.integers(len(each))] for each in picks], population)


def test_samples_are_uniform_past_64_bits():
    groups = skerry.Groups(np.ones((3, 60)))
    total, draws = groups.count(), 3000
    assert total > 2**128
    seen = Counter(cell for group in groups.sample(draws, seed=2) for cell in group)
    for cell, count in np.ndenumerate(groups.count_per_cell()):
        chance = count / total
        assert abs(seen[cell] - draws * chance) < 4.5 * math.sqrt(draws * chance * (1 - chance))


def test_sampling_a_huge_grid():
    values = np.random.default_rng(20).choice(list("SY"), (1500, 1500))
    for group in skerry.Groups(values, size=6, at_least={"S": 5}).sample(50, seed=1):
        assert len(reference.flood(group[0], set(group), reference.beside)) == 6
        assert sum(values[cell] == "S" for cell in group) >= 5


def test_ties_in_best_repeat(in_small_parts):
    answers = {
        skerry.Groups(np.ones((5, 5)), 6, engine="grow", workers=n).best(np.ones((5, 5)))
        for n in (1, 2, 5)
    }
    assert len(answers) == 1


# From the On-Line Encyclopedia of Integer Sequences. The largest terms are left to the benchmark.
OEIS = {
    "A059525": [
        1,
        13,
        218,
        11506,
        2301877,
        1732082741,
        4872949974666,
        51016818604894742,
        1980555831431088025753,
        284374318545830329487309785,
        150730745416633777472365437495914,
    ],
    "A272435": [
        1,
        4,
        22,
        113,
        571,
        2816,
        13616,
        64678,
        302574,
        1397318,
        6382660,
        28882214,
        129640058,
        577812724,
        2559491834,
    ],
    "A059021": [
        6,
        40,
        218,
        1126,
        5726,
        28992,
        146642,
        741556,
        3749816,
        18961450,
        95880894,
        484833212,
        2451616864,
        12396892316,
        62686360476,
    ],
    "A286139": [1, 15, 388, 37196, 14765089, 24076152503, 159850328891568],
    "A001207": [1, 3, 11, 44, 186, 814, 3652],
}


def test_the_published_sequences():
    questions = {
        "A059525": lambda n: skerry.Groups(np.ones((n, n))).count(),
        "A272435": lambda n: skerry.Groups(np.ones((n, n)), size=n).count(),
        "A059021": lambda n: skerry.Groups(np.ones((3, n))).count(),
        "A286139": lambda n: skerry.Groups(np.ones((n, n)), adjacency=8).count(),
        "A001207": lambda n: Fraction(
            skerry.Groups(np.ones((15, 15)), size=n, adjacency=6, containing=[(7, 7)]).count(), n
        ),
    }
    for name, values in OEIS.items():
        assert [questions[name](n) for n in range(1, len(values) + 1)] == values


def test_a_shuffled_grid_graph_is_swept_in_a_narrow_order():
    grid, graph = nx.grid_2d_graph(7, 12), nx.Graph()
    graph.add_nodes_from(sorted(grid, key=lambda cell: (cell[0] * 31 + cell[1] * 17) % 23))
    graph.add_edges_from(grid.edges)
    assert skerry.Groups(graph, memory=10**8).count() == skerry.Groups(np.ones((7, 12))).count()


def test_letter_case():
    assert skerry.Groups(["ssy"], size=2, at_least={"S": 2}).count() == 1
    with pytest.warns(skerry.SkerryWarning, match="both 'S' and 's'"):
        assert skerry.Groups(["sSy"], size=1, at_least={"S": 1}).count() == 1


def test_a_missing_class_is_valid():
    with pytest.warns(skerry.SkerryWarning, match="only 'S', 'Y'"):
        assert skerry.Groups(["SY"], at_least={"Z": 1}).count() == 0


def test_nodata_is_in_no_group_and_edits_do_not_matter():
    values = np.array([[1, np.nan, 1, 2]])
    groups = skerry.Groups(values)
    values[:] = 1
    assert groups.count() == 4
    assert groups.best([[5, np.nan, 1, 1]]) == (((0, 0),), 5)


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (lambda: skerry.Groups(["SY"], size=0), "size must be"),
        (lambda: skerry.Groups(["SY"], size=(3, 2)), "size runs"),
        (lambda: skerry.Groups(["SY"], at_least={"S": -1}), "at_least"),
        (lambda: skerry.Groups(["SY"], containing=[(0, -1)]), "outside"),
        (lambda: skerry.Groups(["SY"], attribute="kind"), "graph"),
        (lambda: skerry.Groups(nx.path_graph(2), adjacency=8), "no meaning"),
        (lambda: skerry.Groups(nx.path_graph(2), majority="S"), "attribute="),
        (lambda: skerry.Groups(nx.path_graph(2), attribute="kind"), "node 0 has no"),
        (lambda: skerry.Groups(nx.DiGraph([(0, 1)])), "directed"),
        (lambda: skerry.Groups(nx.path_graph(2), engine="slide").count(), "needs a grid"),
        (lambda: skerry.Groups(["SY"], engine="slide").best([[1, 1]]), "cannot answer best"),
        (lambda: skerry.Groups(["SY"]).best([[1, np.inf]]), r"\(0, 1\) is missing or not"),
        (lambda: skerry.Groups(["SY"]).best([[1]]), "shape"),
    ],
)
def test_refusals(question, message):
    with pytest.raises(skerry.InputError, match=message):
        question()


@pytest.mark.parametrize("top", [1, 2, 3])
@pytest.mark.parametrize("shape", [(3, 4), (4, 3), (2, 5)])
def test_a_region_of_hexagons_may_begin_on_any_row(top, shape):
    values = np.pad(np.ones(shape), ((top, 0), (1, 0)))
    values[top, 1] = 0
    graph = grid_graph(values, 6).subgraph(map(tuple, np.argwhere(values).tolist()))
    groups = skerry.Groups(values, 4, exclude=0, adjacency=6, engine="sweep")
    assert sorted(groups) == sorted(
        tuple(sorted(group)) for group in exhaustive(graph, {"size": 4})
    )


@pytest.mark.parametrize("shape", [(6, 6), (5, 40)])  # The second count has several limbs.
def test_a_sweep_may_meet_itself_at_any_layer_compiled(monkeypatch, shape):
    values = np.random.default_rng(16).choice(list("SY"), shape)
    groups = partial(skerry.Groups, values, at_least={"S": 3}, engine="sweep")
    expected = sum(groups().count_by_size().values())
    for forward_layers in (0, 1, 17, 36, 10**6):

        def in_turn(_, next_job, forward_layers=forward_layers):
            for done in itertools.count():
                if (job := next_job(done >= forward_layers)) is None:
                    return
                job.keep(job.task())

        monkeypatch.setattr(counting, "work_through", in_turn)
        assert groups().count() == expected
