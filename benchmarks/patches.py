"""Patch graphs, beside landschaft and beside Skerry's own forest."""

import numpy as np
from scipy.spatial import Delaunay

import skerry
from benchmarks.harness import (
    CASES,
    SCRATCH,
    Row,
    benchmark,
    command,
    faster,
    once,
    same,
    saved,
    warm,
)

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
    for patches in (1000, 10_000):
        areas, links = delaunay_graph(patches * 5 // 4)
        candidates = np.arange(patches + 1, len(areas) + 1)
        graph = skerry.PatchGraph(areas, links, candidates=candidates)
        ranking, _ = once(lambda g=graph: g.importance("PC", **DISPERSAL))
        ours, table = once(lambda g=graph: g.restoration("PC", **DISPERSAL, count=20))
        restored = skerry.PatchGraph(areas, links, candidates=candidates[table["rank"] == 0])
        after, before = (each.index("PC", **DISPERSAL).numerator for each in (restored, graph))
        agree(table.cumulative.max(), 100 * (after / before - 1))
        work = f"the best 20 of {len(candidates):,} candidates among {patches:,} patches"
        detail = f"{ours:.3g} s; one `importance` {ranking:.3g} s"
        yield Row(work, detail, ours / ranking, "times as long")


def whole_process(work, *arguments):
    run = command("patches", *arguments)
    return Row(
        f"{work}: {run.output.splitlines()[0]}", f"{run.megabytes:,.0f} MB", run.seconds, "s"
    )


@benchmark
def real_landscapes():
    if not CASES.exists():
        return
    cover = CASES / "habitat" / "augusta_nlcd.tif"
    forest = "--land", "41,43", "--distance"
    costs = "--route", "least-cost", "--cost-table", CASES / "habitat" / "augusta_costs.csv"
    yield whole_process("Augusta", cover, *forest, 1500)
    yield whole_process("Augusta by least cost", cover, *forest, 1500, *costs)
    tiled = saved("augusta", np.tile(skerry.read(cover).values, (3, 3)))
    near = 200, "--min-probability", 0.001, "--cell-size", "30m"
    yield whole_process("Augusta tiled three times each way", tiled, *forest, *near)


@benchmark
def polygons():
    import geopandas
    import pandas as pd

    if not CASES.exists():
        return
    path = CASES / "habitat" / "mexico_patches.gpkg.zip"
    reach = "--ids", "--max-length", "30km", "--distance", "10km", "--unit", "map"
    yield whole_process("Mexico's polygons", path, *reach)
    layer = geopandas.read_file(path).geometry
    west, south, east, north = layer.total_bounds
    shifts = np.indices((5, 2)).reshape(2, -1).T * (east - west + 2e4, north - south + 2e4)
    SCRATCH.mkdir(parents=True, exist_ok=True)
    pd.concat([layer.translate(*shift) for shift in shifts]).to_file(
        SCRATCH / "ten.gpkg", index=False
    )
    yield whole_process("ten copies of them", SCRATCH / "ten.gpkg", *reach)


@benchmark
def coverage():
    """Sum 20 rasters over polygons, as a reserve's features are."""
    import geopandas
    import shapely
    from exactextract import exact_extract
    from exactextract.raster import NumPyRasterSource

    from skerry.geometry.zones import PolygonZones
    from skerry.model.polygons import Polygons
    from skerry.sources.zones import sums_in

    rng = np.random.default_rng(0)
    cells = shapely.voronoi_polygons(shapely.multipoints(rng.random((5000, 2)) * 2000)).geoms
    shapes = shapely.segmentize(shapely.intersection(cells, shapely.box(0, 0, 2000, 2000)), 2)
    bands = rng.random((20, 2000, 2000))

    def sums():
        zones = PolygonZones(Polygons(shapes, {}, None))
        return [sums_in(zones, skerry.Grid(band, (1, 0, 0, 0, -1, 2000)), "") for band in bands]

    rasters = [NumPyRasterSource(x, 0, 0, 2000, 2000, name=f"b{n}") for n, x in enumerate(bands)]
    frame = geopandas.GeoDataFrame(geometry=shapes, crs=32633)
    ours, found = warm(sums, 2)
    theirs, table = warm(lambda: exact_extract(rasters, frame, "sum", output="pandas"), 2)
    agree(np.transpose(found), table.to_numpy())
    yield faster("20 rasters of 2000² over 5,000 polygons", ours, "exactextract", theirs)
