"""Indices and importance, against removing each patch or link and searching again."""

import numpy as np
import pandas as pd
import plain
import pytest
from scipy.spatial.distance import pdist

import skerry
from skerry.patches.engine import indices


def random_graph(rng):
    count = int(rng.integers(1, 13))
    pairs = np.transpose(np.triu_indices(count, 1))[
        rng.random(count * (count - 1) // 2) < rng.choice([0.15, 0.3, 0.8])
    ]
    lengths = rng.integers(0, 4, len(pairs)) if rng.random() < 0.5 else 3 * rng.random(len(pairs))
    weights = rng.integers(0, 9, count) + np.eye(count)[0]
    return weights, [
        (a + 1, b + 1, x) for (a, b), x in zip(pairs.tolist(), lengths.tolist(), strict=True)
    ]


@pytest.mark.parametrize("name", ["PC", "IIC"])
def test_importance_equals_searching_again(both_ways, monkeypatch, name):
    monkeypatch.setattr(indices, "_LEAST_SOURCES_A_TASK", 3)
    rng = np.random.default_rng(30)
    for _ in range(15 * both_ways):
        weights, links = random_graph(rng)
        options = {
            "distance": 2,
            "probability": rng.choice([0.5, 0.05]),
            "min_probability": rng.choice([0, 0, 0.25, 0.4]),
        }
        graph, by_patch = skerry.PatchGraph(weights, links), dict(enumerate(weights, 1))
        whole, index = (
            plain.numerator(by_patch, links, name, **options),
            graph.index(name, **options),
        )
        assert (index.numerator, index.equivalent_area**2) == pytest.approx((whole, whole))
        exact = plain.numerator(by_patch, links, name, 2, options["probability"])
        assert whole <= exact * (1 + 1e-12) <= (index.numerator + index.error_bound) * (1 + 1e-9)
        assert options["min_probability"] or not index.error_bound

        def lost(weights, links, whole=whole, options=options):
            return pytest.approx(
                100 - 100 * plain.numerator(weights, links, name, **options) / whole, abs=1e-9
            )

        for patch, row in enumerate(graph.importance(name, **options), 1):
            assert row.total == lost({key: x for key, x in by_patch.items() if key != patch}, links)
            assert row.intra + row.flux == lost(by_patch | {patch: 0}, links)
            assert row.intra == pytest.approx(100 * by_patch[patch] ** 2 / whole)
        for link, value in zip(links, graph.link_importance(name, **options), strict=True):
            assert value == lost(by_patch, [other for other in links if other != link])


def test_results_do_not_depend_on_the_workers():
    rng = np.random.default_rng(31)
    links = [
        (a, b, rng.random())
        for a, b in {tuple(sorted(x)) for x in rng.integers(1, 200, (600, 2)).tolist()}
        if a != b
    ]
    results = [
        skerry.PatchGraph(np.arange(199.0), links, workers=n).importance("PC", 1) for n in (1, 3)
    ]
    assert results[0].tolist() == results[1].tolist()


def test_makurhinis_figures(shared_folder):
    nodes = pd.read_csv(shared_folder / "habitat" / "makurhini_nodes.csv")
    lengths = pdist(nodes[["x", "y"]])
    rows = np.column_stack([*np.add(np.triu_indices(len(nodes), 1), 1), lengths])
    graph = skerry.PatchGraph(nodes.area_ha, rows[0.5 ** (lengths / 10_000) >= 0.01])
    assert graph.index("PC", 10_000).numerator == pytest.approx(2.135845e11, rel=1e-6)
    expected = 0.0061692, 0.0000227, 0.0052477, 0.0008987
    assert graph.importance("PC", distance=10_000)[1].tolist() == pytest.approx(expected, abs=6e-8)


def test_a_graph_from_tables():
    graph = skerry.PatchGraph(
        {"b": 2, "a": 1, "c": 3, "d": 0}, [("b", "a", 10), ("a", "b", 10), ("b", "c", 20)]
    )
    assert graph.links.tolist() == [(1, 2, 10, "a", "b"), (2, 3, 20, "b", "c")]
    assert graph.nearest.tolist() == [10, 10, 20, np.inf]
    assert graph.index("IIC", 10) == (16, None, 4, 0)
    assert graph.index("PC", 10, landscape_area=10).value == pytest.approx(0.1975)
    assert dict(graph.to_networkx().nodes(data="id")) == dict(enumerate("abcd", 1))
    assert skerry.PatchGraph([], []).importance("PC", 1).size == 0
    with pytest.raises(skerry.InputError, match="needs a map"):
        graph.path(0)
    with pytest.warns(skerry.SkerryWarning, match="row 0 of the links repeats a pair"):
        assert skerry.PatchGraph([1, 1], [(1, 2, 5), (2, 1, 3)]).links.tolist() == [(1, 2, 3)]


@pytest.mark.parametrize(
    ("weights", "links", "message"),
    [
        ([1, 2], [(1, 2, 1), (1, 3, 1)], "row 1 of the links links the unknown patch 3"),
        ([1, 2], [(0, 1, 1)], "unknown patch 0; the patches are 1 to 2"),
        ([1, 2], [(1, 1.5, 1)], "unknown patch 1.5"),
        ([1, 2], [(1, 2, -1)], "row 0 of the links has the length -1, which is negative"),
        ([1, 2], [(1, 2, np.nan)], "not a finite number"),
        ([1, 2], [(1, 2)], r"must be \(a, b, length\)"),
        ([1, 2], [(2, 2, 1)], "to itself"),
        ([1, -2], [], "patch 2 has the weight -2"),
        ([1, "x"], [], "patch 2 has the weight 'x'"),
        (5, [], "a number for each patch"),
    ],
)
def test_bad_tables(weights, links, message):
    with pytest.raises(skerry.InputError, match=message):
        skerry.PatchGraph(weights, links)


@pytest.mark.parametrize(
    "options",
    [
        {"name": "LCP"},
        {"distance": 0},
        {"probability": 1},
        {"min_probability": 2},
        {"landscape_area": -1},
    ],
)
def test_bad_options(options):
    with pytest.raises(skerry.InputError, match=next(iter(options)).replace("name", "index")):
        skerry.PatchGraph([1], []).index(**{"name": "PC", "distance": 1} | options)


def test_conefors_files(run, tmp_path):
    (tmp_path / "nodes.txt").write_text("30\t3\n10\t1\n20\t2,0\n")
    (tmp_path / "links.txt").write_text("10 20 10\n20 30 20\n")
    command = "patches", "nodes.txt", "links.txt", "--distance", 10
    result = run(*command, "--json", "-o", "p.csv", "--link-table", "l.csv").json
    assert (result["numerator"], result["value"]) == (19.75, None)
    patches, links = pd.read_csv("p.csv"), pd.read_csv("l.csv")
    assert patches.id.tolist() == [10, 20, 30]
    assert patches.PC_connector.tolist() == pytest.approx([0, 75 / 19.75, 0])
    assert links.PC_importance.tolist() == pytest.approx([275 / 19.75, 375 / 19.75])
    assert "numerator 19.75" in run(*command).out
    assert "--route needs a map" in run(*command, "--route", "straight").err
    for text, message in (
        ("10 20 1\n10 40 1", "line 2 links the unknown patch 40"),
        ("10 20", "line 1 must hold"),
        ("10 20 -1", "line 1 has the length -1"),
    ):
        (tmp_path / "links.txt").write_text(text)
        assert f"links.txt: {message}" in run(*command).err
    (tmp_path / "nodes.txt").write_text("1 1\n1 2")
    assert "nodes.txt: line 2 repeats the id 1" in run(*command).err
