"""The needed links give what all links do. Also betweenness, budgets and forecasts."""

import itertools

import geopandas as gpd
import networkx as nx
import numpy as np
import pytest
import shapely
from rasterio import Affine

import skerry
from skerry.patches.engine import indices
from skerry.patches.write import conefor_files


def by_pair(graph, values=None):
    values = graph.links.length if values is None else values
    return dict(zip(graph.links[["island_a", "island_b"]].tolist(), values.tolist(), strict=True))


def plainly_needed(lengths):
    both = lengths | {(b, a): x for (a, b), x in lengths.items()}
    patches = {a for a, _ in both}

    def bypasses(a, b, third):
        legs = both.get((a, third), np.inf), both.get((third, b), np.inf)
        return max(legs) < both[a, b] and sum(legs) <= both[a, b]

    return {pair for pair in lengths if sum(bypasses(*pair, third) for third in patches) < 2}


def random_map(kind, seed, side=22):
    """Return a source and its options. Whole numbers make ties, and ids make patches that touch."""
    rng = np.random.default_rng(seed)
    land = rng.random((side, side)) < 0.22
    costs = rng.choice([0, 1, 1, 2, 9, np.inf], land.shape)
    if kind == "polygons":
        corners = np.argwhere(land)[::2] * 10
        boxes = shapely.box(*corners.T, *(corners + rng.choice([3, 10], corners.shape)).T)
        return gpd.GeoSeries(boxes), {"ids": True}
    return {
        "euclidean": (land, {}),
        "ids": (land * np.arange(land.size).reshape(land.shape) // 3, {"ids": True}),
        "center": (land, {"measure": "center", "cell_size": (2, 3)}),
        "wrap": (land, {"wrap": True}),
        "sphere": (skerry.Grid(land, Affine(4, 0, 20, 0, -4, 88), 4326), {}),
        "stretched": (skerry.Grid(land, Affine(1e5, 0, 6e6, 0, -1e5, 7e6), "ESRI:54009"), {}),
        "straight": (land, {"route": "straight"}),
        "least-cost": (land, {"route": "least-cost", "cost": np.where(land, 1, costs)}),
        "by sides": (land, {"route": "least-cost", "moves": 4, "measure": "center", "wrap": True}),
        "hexagons": (land, {"route": "least-cost", "adjacency": 6}),
    }[kind]


KINDS = [
    "euclidean",
    "ids",
    "center",
    "wrap",
    "sphere",
    "stretched",
    "straight",
    "least-cost",
    "hexagons",
    "polygons",
]
KINDS.append("by sides")


@pytest.mark.parametrize("kind", KINDS)
def test_the_needed_links_are_those_of_the_rule(kind, both_ways):
    is_quick = both_ways > 1
    for seed in range(3 if is_quick else 1):
        source, options = random_map(kind, seed, 22 if is_quick else 10)
        every = by_pair(skerry.link_patches(source, links="all", **options))
        needed = by_pair(skerry.link_patches(source, **options))
        assert needed == {pair: every[pair] for pair in plainly_needed(every)}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["PC", "IIC"])
def test_results_equal_those_of_all_links(kind, name, monkeypatch):
    source, options = random_map(kind, 7)
    needed, every = (skerry.link_patches(source, links=x, **options) for x in ("needed", "all"))
    distance = float(np.quantile(every.links.length, 0.25))
    monkeypatch.setattr(indices, "_LINKS_WORTH_THINNING", np.inf)
    wanted = every.importance(name, distance).tolist()
    np.testing.assert_allclose(needed.importance(name, distance).tolist(), wanted, atol=1e-9)
    ours, theirs = (by_pair(x, x.link_importance(name, distance)) for x in (needed, every))
    assert ours == pytest.approx({pair: theirs[pair] for pair in ours}, abs=1e-9)
    if name == "PC":
        assert max([theirs[pair] for pair in theirs.keys() - ours.keys()], default=0) < 1e-9
        np.testing.assert_allclose(needed.betweenness(distance), every.betweenness(distance))
    monkeypatch.undo()
    np.testing.assert_allclose(every.importance(name, distance).tolist(), wanted, atol=1e-9)


@pytest.mark.parametrize("kind", ["euclidean", "least-cost", "straight"])
@pytest.mark.parametrize("name", ["PC", "IIC"])
def test_restoration_scenarios_and_regions_equal_those_of_all_links(kind, name):
    land, options = random_map(kind, 8)
    rng = np.random.default_rng(9)
    sites = rng.random(land.shape) < 0.06
    sites &= np.isfinite(options.get("cost", 1))
    later = land & (rng.random(land.shape) < 0.8)
    region = np.hypot(*(np.indices(land.shape) - 11)) > 6
    found = []
    for links in ("needed", "all"):
        graph = skerry.link_patches(land, links=links, candidates=sites, region=region, **options)
        after = skerry.link_patches(later, links=links, region=region, **options)
        changes = graph.compare(after, name, 5).patches.tolist()
        protconn = list(graph.protconn(5).to_dict().values())
        found.append([graph.restoration(name, 5).tolist(), changes, protconn])
    for ours, theirs in zip(*found, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-9)


@pytest.mark.parametrize("most", [1000, 5])
def test_conefors_files_give_the_same_indices(tmp_path, monkeypatch, most, recwarn):
    monkeypatch.setattr(conefor_files, "_MOST_FOR_ALL_PAIRS", most)
    graph = skerry.link_patches(random_map("euclidean", 1)[0])
    wanted = [graph.index(name, 9).numerator for name in ("PC", "IIC")]
    graph.save_conefor(tmp_path / "a")
    again = skerry.PatchGraph(tmp_path / "a_nodes.txt", tmp_path / "a_distances.txt")
    assert [again.index(name, 9).numerator for name in ("PC", "IIC")] == pytest.approx(wanted)
    count = len(graph.weights)
    assert (len(again.links) == count * (count - 1) // 2) == (most > count) == (not recwarn)


def random_graph(rng, count, chance, lengths):
    pairs = [x for x in itertools.combinations(range(1, count + 1), 2) if rng.random() < chance]
    return rng.integers(0, 9, count).tolist(), [(*x, float(rng.choice(lengths))) for x in pairs]


def test_betweenness_shares_each_pair_among_its_shortest_paths(both_ways):
    rng = np.random.default_rng(2)
    for _ in range(3 * both_ways):
        weights, links = random_graph(rng, 12, 0.25, [2, 3, 3, 3.5])
        network = nx.empty_graph(range(1, 13))
        network.add_weighted_edges_from(links)
        wanted = np.zeros(12)
        for a, b in itertools.combinations(network, 2):
            if nx.has_path(network, a, b):
                paths = list(nx.all_shortest_paths(network, a, b, "weight"))
                share = 0.5 ** (nx.path_weight(network, paths[0], "weight") / 4) / len(paths)
                for patch in itertools.chain.from_iterable(path[1:-1] for path in paths):
                    wanted[patch - 1] += weights[a - 1] * weights[b - 1] * share
        np.testing.assert_allclose(skerry.PatchGraph(weights, links).betweenness(4), wanted)


def test_betweenness_among_patches_that_touch_and_in_the_files(run):
    touching = skerry.PatchGraph([1, 1, 1, 1], [(1, 2, 0), (2, 3, 0), (1, 3, 0), (3, 4, 0)])
    assert touching.betweenness(5).tolist() == pytest.approx([0, 0, 2, 0])
    with open("a.txt", "w") as file:
        file.write("###.#.##\n")
    done = run("patches", "a.txt", "--distance", 2, "--betweenness", "-o", "a.gpkg", "-o", "a.svg")
    assert done.out.splitlines()[-2].split() == ["2", "1", "cells", "3"]
    assert gpd.read_file("a.gpkg", layer="patches").betweenness.tolist() == [0, 3, 0]


@pytest.mark.parametrize("name", ["PC", "IIC"])
def test_restoration_takes_the_most_gain_for_its_cost_within_the_budget(name, both_ways):
    rng = np.random.default_rng(4)
    for _ in range(both_ways):
        weights, links = random_graph(rng, 18, 0.2, [0, 1, 2, 3, 5])
        weights[0] += 1
        costs = dict(zip(range(11, 19), rng.choice([0, 1, 2.5, 4], 8).tolist(), strict=True))

        def numerator(added, weights=weights, links=links):
            kept = {x: weights[x - 1] for x in [*range(1, 11), *added]}
            rows = [x for x in links if x[0] in kept and x[1] in kept]
            return skerry.PatchGraph(kept, rows).index(name, 3).numerator

        graph = skerry.PatchGraph(weights, links, candidates=list(costs))
        table = graph.restoration(name, 3, costs=costs, budget=9)
        added = []
        for row in np.sort(table[table["rank"] > 0], order="rank"):
            left = 9 - sum(map(costs.get, added))
            gains = {x: numerator([*added, x]) - numerator(added) for x in costs if x not in added}
            scores = {
                x: (not costs[x], y / (costs[x] or 1)) for x, y in gains.items() if costs[x] <= left
            }
            assert scores[row["patch"]] == pytest.approx(max(scores.values()))
            added.append(row["patch"])
            assert row["cumulative"] == pytest.approx(100 * (numerator(added) / numerator([]) - 1))
            assert row["cumulative_cost"] == sum(map(costs.get, added))
        assert all(
            cost > 9 - table.cumulative_cost.max() for cost in table.cost[table["rank"] == 0]
        )


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_costs_come_from_a_field_or_a_table(run):
    boxes = [shapely.box(x, 0, x + 100, 100) for x in (0, 200, 400, 600)]
    gpd.GeoSeries(boxes[:1]).to_file("wood.gpkg")
    gpd.GeoDataFrame({"price": [9, 2, 3]}, geometry=boxes[1:]).to_file("sites.gpkg")
    with open("prices.csv", "w") as file:
        file.write("id,cost\n3,3\n2,2\n1,9\n")
    with open("noted.csv", "w") as file:
        file.write("Cost,ID,Visits\n3,3,1\n2,2,\n9,1,2\n")
    command = [
        "patches",
        "wood.gpkg",
        "--candidates",
        "sites.gpkg",
        "--distance",
        500,
        "--budget",
        6,
    ]
    for costs in ("price", "prices.csv", "noted.csv"):
        found = run(*command, "--restoration-cost", costs, "--json").json["candidates"]
        assert [(x["rank"], x["cumulative_cost"]) for x in found] == [(0, 0), (1, 2), (2, 5)]
    assert (
        "The 2 in order cost 5"
        in run(*command, "--restoration-cost", "price", "--restoration", "a.svg").out
    )
    assert "--restoration-cost" in run(*command).err


def test_work_of_hours_is_refused_at_once(monkeypatch):
    monkeypatch.setattr(indices, "_SURELY_QUICK", 0)
    monkeypatch.setattr(indices, "_LONGEST_SECONDS", 0)
    tables = [1, 2, 3], [(1, 2, 5), (2, 3, 5)]
    graph = skerry.PatchGraph(*tables, candidates=[3])
    with pytest.raises(skerry.TooLargeError, match="min_probability=0.001.*force=True"):
        graph.importance("PC", 5)
    with pytest.raises(skerry.TooLargeError, match="ranking 1 candidate"):
        graph.restoration("PC", 5)
    with pytest.raises(skerry.TooLargeError, match="links='needed'"):
        skerry.link_patches(["#.#"], "least-cost", links="all")
    assert skerry.PatchGraph(*tables, force=True).index("PC", 5).numerator == 23.5
