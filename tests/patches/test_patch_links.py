"""The links of a patch graph, on every route and with given ids, against plain searches."""

import math
from functools import partial
from itertools import pairwise

import numpy as np
import plain
import pytest
from rasterio import Affine
from skimage.graph import MCP_Geometric

import skerry
from skerry.bridges.engine.euclidean import regions
from skerry.bridges.engine.least_cost import island_search

ROUTES = ["straight", "euclidean", "least-cost"]


def random_patches(rng):
    """Return a source, its options and its labels. With ids, patches touch and come in pieces."""
    land, wrap = plain.random_land(rng, rng.integers(1, 9, 2)), bool(rng.random() < 0.3)
    if rng.random() < 0.5:
        return land, {"wrap": wrap}, plain.label(land, wrap=wrap)
    values = land * rng.choice([7, 9, -2, 40], land.shape)
    labels = (np.searchsorted(np.unique(values[land]), values) + 1) * land
    return values, {"wrap": wrap, "ids": True}, labels


def route_and_pairs(rng, route, labels, wrap, barrier_share):
    """Return random options for a route, and the exact length of every pair under them."""
    center, size = bool(rng.random() < 0.5), (1, 1) if rng.random() < 0.5 else (2, 3)
    options = {"route": route, "measure": "center" if center else "edge", "cell_size": size}
    if route == "euclidean":
        period = labels.shape[1] if wrap else math.inf
        distance = partial(plain.cell_distance, size=size, center=center, period=period)
        return options, plain.closest_pairs(labels, distance)
    options["barrier"] = barrier = (rng.random(labels.shape) < barrier_share) & (labels == 0)
    if route == "straight":
        return options, plain.shortest_by_pair(
            (labels[a], labels[b], (len(water) + center) * size[a[0] == b[0]])
            for a, b, water in plain.straight_bridges(labels, barrier, wrap)
        )
    options |= {"cost": rng.integers(0, 6, labels.shape), "moves": int(rng.choice([4, 8]))}
    return options, plain.paid_pairs(
        labels,
        np.where(barrier, np.inf, options["cost"]),
        lambda _, down, east: math.hypot(down * size[0], east * size[1]),
        center,
        moves=options["moves"],
        wrap=wrap,
    )


def lengths_of(graph):
    return {(a, b): length for a, b, length, *_ in graph.links.tolist()}


@pytest.mark.slow
@pytest.mark.parametrize("route", ROUTES)
def test_links_equal_a_search_for_each_pair(both_ways, monkeypatch, set_strip_height, route):
    monkeypatch.setattr(island_search, "_SPARE_ENTRIES", 9)
    monkeypatch.setattr(regions, "_CELLS_A_BAND", 1)
    rng = np.random.default_rng(32)
    for _ in range(12 * both_ways):
        set_strip_height(int(rng.integers(1, 6)))
        source, options, labels = random_patches(rng)
        barrier_share = 0 if "ids" in options else 0.1  # A barrier may part the places of an id.
        more, pairs = route_and_pairs(rng, route, labels, options["wrap"], barrier_share)
        options |= more | {"max_length": rng.choice([None, 4.01])}
        within = {pair: x for pair, x in pairs.items() if x <= (options["max_length"] or x)}
        graph, planar = (skerry.link_patches(source, links=x, **options) for x in ("all", "planar"))
        np.testing.assert_array_equal(graph.islands.labels(), labels)
        assert lengths_of(graph) == pytest.approx(within)
        assert lengths_of(planar) == pytest.approx(
            {pair: within[pair] for pair in lengths_of(planar)}
        )
        plan, total = skerry.connect(source, **options), plain.forest(within, labels.max())[0]
        assert plain.forest(lengths_of(planar), labels.max())[0] == pytest.approx(total)
        assert plan.total == pytest.approx(total)
        nearest = [
            min((x for pair, x in pairs.items() if n in pair), default=np.inf)
            for n in range(1, labels.max() + 1)
        ]
        assert graph.nearest.tolist() == pytest.approx(nearest)
        assert (labels[graph.links.start_row, graph.links.start_col] == graph.links.island_a).all()
        assert (labels[graph.links.end_row, graph.links.end_col] == graph.links.island_b).all()


def test_a_path_costs_what_its_link_does(both_ways):
    rng = np.random.default_rng(33)
    for _ in range(6 * both_ways):
        land = plain.random_land(rng, (7, 8))
        costs, labels = rng.integers(1, 6, land.shape), plain.label(land)
        graph = skerry.link_patches(land, "least-cost", cost=costs)
        offsets, cells = graph._data.on_map.linked.link_set.paths()
        for index, link in enumerate(graph.links):
            path = [divmod(cell, 8) for cell in cells[offsets[index] : offsets[index + 1]].tolist()]
            paid = ~np.isin(labels, [link.island_a, link.island_b])
            for surface, expected in ((costs * paid, link.length), (1 * paid, link.distance)):
                steps = (math.dist(a, b) * (surface[a] + surface[b]) / 2 for a, b in pairwise(path))
                assert sum(steps) == pytest.approx(expected)
            assert graph.path(index).tolist() == [[*cell] for cell in path if not land[cell]]


@pytest.mark.parametrize("route", ["euclidean", "least-cost"])
def test_planar_links_join_regions_that_share_a_side(both_ways, route):
    rng = np.random.default_rng(34)
    for _ in range(3 * both_ways):
        land, costs = rng.random((12, 14)) < 0.08, 1 + rng.random((12, 14))
        labels, size = plain.label(land), (1, math.pi)
        cells = [np.argwhere(labels == number) for number in range(1, labels.max() + 1)]
        if route == "euclidean":
            places = np.moveaxis(np.indices(land.shape), 0, 2)[:, :, None]
            distances = np.array(
                [np.linalg.norm((places - each) * size, axis=3).min(axis=2) for each in cells]
            )
        else:
            search = MCP_Geometric(costs, sampling=size)
            distances = np.array([search.find_costs(each)[0].copy() for each in cells])
        options = {"measure": "center", "cell_size": size} | (
            {"cost": costs} if route != "euclidean" else {}
        )
        is_nearest = distances <= distances.min(axis=0) + 1e-9

        def adjacent(owns):
            owns = owns.astype(int)
            sides = np.einsum("aij,bij->ab", owns[:, 1:], owns[:, :-1])
            sides += np.einsum("aij,bij->ab", owns[:, :, 1:], owns[:, :, :-1])
            return set(map(tuple, (np.argwhere(np.triu(sides + sides.T, 1)) + 1).tolist()))

        forest = set(
            skerry.connect(land, route, **options).bridges[["island_a", "island_b"]].tolist()
        )
        found = set(lengths_of(skerry.link_patches(land, route, links="planar", **options)))
        assert (
            adjacent(is_nearest & (is_nearest.sum(axis=0) == 1)) | forest
            <= found
            <= adjacent(is_nearest) | forest
        )


def test_planar_straight_links():
    graph = skerry.link_patches(["#.#.#", ".....", "#...#"], "straight", links="planar")
    assert set(lengths_of(graph)) == {(1, 2), (2, 3), (1, 4), (3, 5)}


def test_links_on_the_sphere_between_given_ids():
    rng, transform = np.random.default_rng(35), Affine(30, 0, -180, 0, -30, 90)
    for _ in range(10):
        values = (rng.random((6, 12)) < 0.15) * rng.integers(1, 6, (6, 12))
        labels = (np.searchsorted(np.unique(values[values > 0]), values) + 1) * (values > 0)
        pairs = plain.closest_pairs(labels, partial(plain.great_circle, transform=transform))
        for kind in ("all", "planar"):
            found = lengths_of(
                skerry.link_patches(skerry.Grid(values, transform, 4326), ids=True, links=kind)
            )
            assert found == pytest.approx(
                {pair: pairs[pair] for pair in (found if kind == "planar" else pairs)}, abs=0.5
            )


@pytest.mark.parametrize("measure", ["edge", "center"])
def test_corridors_equal_two_searches_for_each_link(both_ways, measure):
    rng = np.random.default_rng(36)
    for _ in range(3 * both_ways):
        land, costs, slack = (
            rng.random((10, 11)) < 0.12,
            1 + 4 * rng.random((10, 11)),
            rng.choice([0, 2, 9]),
        )
        graph = skerry.link_patches(land, "least-cost", cost=costs, measure=measure, max_length=14)
        labels, expected = graph.islands.labels(), np.full(land.shape, np.inf)
        for a, b, length, *_ in graph.links.tolist():
            ends = np.isin(labels, [a, b])
            search = MCP_Geometric(np.where(ends & (measure == "edge"), 0, costs))
            through = sum(search.find_costs(np.argwhere(labels == end))[0].copy() for end in (a, b))
            expected = np.minimum(expected, np.where(ends, 0, through - length))
        expected[expected > slack + 1e-9] = np.nan
        np.testing.assert_allclose(graph.corridors(slack), expected, atol=1e-9)
    with pytest.raises(skerry.InputError, match="route='least-cost'"):
        skerry.link_patches(land).corridors(1)


THROUGH = skerry.Grid([[1, 2, 1, 1, 1, 1, 1, 2, 1]], Affine(100, 0, 0, 0, -100, 100))


def test_a_link_pays_for_a_third_patch(run):
    options = {"land": 1, "cost": {1: 1, 2: 1}}
    assert lengths_of(skerry.link_patches(THROUGH, "least-cost", **options))[1, 3] == 700
    assert skerry.connect(THROUGH, "least-cost", **options).links().length.max() == 200
    assert (
        run("connect", "-", "--route", "least-cost", "--conefor", "a", stdin="#.#####.#").status
        == 0
    )
    assert np.loadtxt("a_distances.txt").tolist() == [[1, 2, 1], [2, 3, 1], [1, 3, 7]]
    with pytest.warns(skerry.SkerryWarning, match="no cost of their own"):
        assert len(skerry.link_patches(THROUGH, "least-cost", land=1, cost={2: 1}).links) == 2
    assert "share no row or column" in run("connect", "-", "--conefor", "b", stdin="#.\n.#").err


def test_weights_from_a_quality_raster():
    land, quality = [[1, 1, 0, 1]], np.array([[0.5, 2, np.nan, 4]])
    assert skerry.link_patches(land, weights=quality).weights.tolist() == [2.5, 4]
    assert (
        skerry.link_patches(land, cell_size=3).index("IIC", 3).value == (18**2 + 81 + 162) / 36**2
    )
    with pytest.raises(skerry.InputError, match=r"weight at \(0, 0\), in a patch, is -0.5"):
        skerry.link_patches(land, weights=-quality)
    with pytest.raises(skerry.InputError, match="raise max_length"):
        skerry.link_patches(land, max_length=1).index("IIC", 2)


@pytest.mark.slow
def test_the_searches_run_on_a_cluster():
    from distributed import Client, get_task_stream

    rng = np.random.default_rng(37)
    land, costs = rng.random((40, 40)) < 0.04, rng.integers(1, 9, (40, 40))

    def results():
        graph = skerry.link_patches(land, "least-cost", cost=costs, max_length=30)
        return (
            graph.links.tolist(),
            graph.importance("PC", 9).tolist(),
            graph.link_importance("IIC", 20).tolist(),
        )

    alone = results()
    with Client(n_workers=2, host="127.0.0.1", dashboard_address=None), get_task_stream() as stream:
        assert results() == alone
    assert len(stream.data) > 20
