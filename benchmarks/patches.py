"""Patch graphs, beside landschaft and beside Skerry's own forest."""

import numpy as np
from scipy.spatial import Delaunay

import skerry
from benchmarks.harness import CASES, Row, benchmark, faster, once, same, warm

DISPERSAL = {"distance": 1000, "probability": 0.5}


def delaunay_graph(count):
    """Return the areas and links of random points, about 1,000 apart whatever their number."""
    rng = np.random.default_rng(0)
    points = rng.random((count, 2)) * 1000 * count**0.5
    corners = Delaunay(points).simplices
    pairs = np.unique(
        np.sort(np.stack([corners, np.roll(corners, 1, axis=1)], 2).reshape(-1, 2)), axis=0
    )
    lengths = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    return rng.lognormal(2, 1, count), np.column_stack([pairs + 1, lengths])


def agree(ours, theirs):
    same(bool(np.allclose(ours, theirs, rtol=1e-6, atol=1e-9)), True)


@benchmark
def importance():
    from landschaft import HabitatGraph

    areas, links = delaunay_graph(2000)
    for name, options in (("PC", DISPERSAL), ("IIC", {"distance": 2000})):
        ours, table = warm(
            lambda n=name, o=options: skerry.PatchGraph(areas, links).importance(n, **o), 2
        )
        theirs, frame = once(
            lambda n=name, o=options: HabitatGraph(
                areas, links, convention="conefor"
            ).node_importance(n, **o)
        )
        agree(
            table.tolist(), frame[[f"d{name}{part}" for part in ("", "intra", "flux", "connector")]]
        )
        yield faster(f"{name} importance of 2,000 patches", ours, "landschaft", theirs)


@benchmark
def link_importance():
    from landschaft import HabitatGraph

    areas, links = delaunay_graph(2000)
    ours, values = warm(
        lambda: skerry.PatchGraph(areas, links).link_importance("PC", **DISPERSAL), 2
    )
    theirs, frame = once(
        lambda: HabitatGraph(areas, links, convention="conefor").link_importance("PC", **DISPERSAL)
    )
    agree(values, frame.sort_values(["from", "to"])["dPC_removal"])
    yield faster(f"PC importance of {len(links):,} links", ours, "landschaft", theirs)


@benchmark
def min_probability():
    times = []
    for count in (2000, 20_000):
        graph = skerry.PatchGraph(*delaunay_graph(count))
        times.append(
            warm(lambda g=graph: g.importance("PC", **DISPERSAL, min_probability=0.001), 3)[0]
        )
    index = graph.index("PC", **DISPERSAL, min_probability=0.001)
    same(0 <= graph.index("PC", **DISPERSAL).numerator - index.numerator <= index.error_bound, True)
    detail = f"{times[1]:.3g} s; 2,000 patches {times[0]:.3g} s"
    yield Row(
        "PC importance of 20,000 patches, `min_probability=0.001`",
        detail,
        times[1] / times[0],
        "times as long",
    )


@benchmark
def least_cost_links():
    if not CASES.exists():
        return
    cover = skerry.read(CASES / "habitat" / "augusta_nlcd.tif")
    costs = skerry.read_costs(CASES / "habitat" / "augusta_costs.csv")
    costs[42] = 1  # With all forest this cheap, the searches reach farthest.
    tiled = skerry.Grid(np.tile(cover.values, (5, 5)), cover.transform, cover.crs)
    options = {"land": [41, 43], "adjacency": 8, "min_cells": 56, "cost": costs}
    forest, _ = warm(lambda: skerry.connect(tiled, "least-cost", **options).bridges, 3)
    ours, graph = warm(
        lambda: skerry.link_patches(tiled, "least-cost", max_length=2000, **options), 3
    )
    bridges = skerry.connect(tiled, "least-cost", max_length=2000, **options).bridges
    lengths = {(a, b): length for a, b, length, *_ in graph.links.tolist()}
    agree([lengths[a, b] for a, b, *_ in bridges.tolist()], bridges.length)
    work = f"{len(lengths):,} least-cost links among {graph.islands.count:,} patches"
    yield Row(work, f"{ours:.3g} s; the forest {forest:.3g} s", ours / forest, "times as long")


@benchmark
def restoration():
    areas, links = delaunay_graph(2500)
    candidates = np.arange(2001, 2501)
    graph = skerry.PatchGraph(areas, links, candidates=candidates)
    ranking, _ = warm(lambda: graph.importance("PC", **DISPERSAL), 2)
    first = graph.index("PC", **DISPERSAL).numerator
    for count, work in (
        (0, "the gains of 500 candidates among 2,000 patches"),
        (20, "the greedy order of the first 20"),
    ):
        ours, table = warm(lambda n=count: graph.restoration("PC", **DISPERSAL, count=n), 2)
        chosen = table["rank"] > 0 if count else table.gain == table.gain.max()
        restored = skerry.PatchGraph(areas, links, candidates=candidates[~chosen])
        gain = 100 * (restored.index("PC", **DISPERSAL).numerator / first - 1)
        agree(table.cumulative.max() if count else table.gain.max(), gain)
        yield Row(
            work, f"{ours:.3g} s; one `importance` {ranking:.3g} s", ours / ranking, "times as long"
        )
