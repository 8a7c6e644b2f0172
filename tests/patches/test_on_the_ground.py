"""Patches that are polygons: barriers, regions, candidates, quality and scenarios."""

import math

import geopandas as gpd
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely
from rasterio import Affine

import skerry

UTM = "EPSG:32633"
X, Y = 500_000, 4_000_000


def layer(*shapes, **fields):
    shapes = [shapely.box(*x) if isinstance(x, tuple) else x for x in shapes]
    placed = [shapely.affinity.translate(each, X, Y) for each in shapes]
    return gpd.GeoDataFrame(fields, geometry=placed, crs=UTM)


def raster(values, size=100, nodata=None):
    place = Affine(size, 0, X, 0, -size, Y + size * len(values))
    return skerry.Grid(np.array(values), place, UTM, nodata)


def equivalent_area(shapes, weights, distance):
    graph = nx.complete_graph(len(shapes))
    for a, b, data in graph.edges(data=True):
        data["weight"] = shapes[a].distance(shapes[b])
    shares = 0.5 ** (nx.floyd_warshall_numpy(graph) / distance)
    return math.sqrt(np.array(weights) @ shares @ weights)


ROAD = layer(shapely.LineString([(150, -50), (150, 350)]))


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (layer((0, 0, 400, 300)), {"resolution": 10}),
        (layer((0, 0, 400, 300), name=["wood"]), {"resolution": 10, "ids": "name"}),
        (raster(np.full((30, 40), 7), size=10), {"ids": True}),
        (raster(np.ones((30, 40), bool), size=10), {}),
    ],
)
def test_a_barrier_cuts_a_patch_whatever_the_source(source, options):
    before = skerry.link_patches(source, "least-cost", **options)
    after = skerry.link_patches(source, "least-cost", barrier=ROAD, **options)
    assert sorted(after.weights) == pytest.approx([45_000, 75_000], abs=3001)
    assert not len(after.links)
    scenario = before.compare(after, "PC", 100)
    assert scenario.patches.pieces.tolist() == [2]
    assert scenario.equivalent_area_change == pytest.approx(-27.1, abs=2.5)


def test_places_of_one_id_stay_together_on_their_side_of_a_barrier():
    places = layer((0, 0, 50, 50), (0, 200, 50, 250), (300, 0, 400, 100), name=["a"] * 3)
    cut = skerry.find_islands(places, ids="name", barrier=ROAD, resolution=10)
    assert (cut.ids.tolist(), sorted(cut.areas)) == (["a", "a"], [5000, 10_000])
    dead_end = layer(shapely.LineString([(350, -50), (350, 50)]))
    assert skerry.find_islands(places, ids="name", barrier=dead_end, resolution=10).count == 1


def test_the_landscape_is_the_region_or_the_cells_with_data_or_unknown():
    def area(source, **options):
        return skerry.link_patches(source, **options).evaluate("PC", 100).landscape_area

    assert area(raster([[1, 0, 1, 9]], nodata=9)) == 30_000
    assert area(raster([[1, 0, 1, 9]], nodata=9), route="straight", barrier="nodata") == 30_000
    assert area(raster([[1, 1, 9, 1]], nodata=9), min_cells=2) is None
    woods = layer((0, 0, 100, 100), (200, 0, 300, 100), value=[1, 2])
    assert area(woods) is None
    assert area(woods, region=layer((0, 0, 1000, 50))) == 50_000
    assert area(woods, region=layer((0, 0, 1000, 50)), weights="value") is None


def test_quality_weights_the_area_that_each_patch_covers():
    quality = raster([[0.5, 1, 0.25]])
    assert skerry.link_patches(raster([[1, 0, 1]]), weights=quality).weights.tolist() == [
        5000,
        2500,
    ]
    woods = layer((50, 0, 150, 100), (250, 0, 260, 10))
    assert skerry.link_patches(woods, weights=quality).weights.tolist() == pytest.approx([7500, 25])
    coarse = raster([[1, 0]], size=150)
    fine = raster([[0.5] * 3, [1, 0, 0], [1, 1, 1]], size=50)
    assert skerry.link_patches(coarse, weights=fine).weights.tolist() == pytest.approx([5.5 * 2500])
    with pytest.raises(skerry.InputError, match="weight of the patch at.*missing"):
        skerry.link_patches(woods, weights=raster([[1, 1, np.nan]]))


def test_a_region_takes_its_share_of_each_cell():
    regions = layer((0, 0, 130, 100), (130, 0, 360, 100), name=["west", "east"])
    graph = skerry.link_patches(raster([[1, 1, 1, 1]]), region=regions, region_by="name")
    assert graph.weights.tolist() == pytest.approx([13_000, 23_000])
    assert [(x.region, x.prot) for x in graph.protconn(100)] == [
        ("west", pytest.approx(100)),
        ("east", pytest.approx(100)),
    ]


def test_protconn_and_its_fractions_follow_the_definitions(run):
    rng = np.random.default_rng(5)
    corners = rng.permutation(np.indices((8, 5)).reshape(2, -1).T)[:22] * 100
    parks = layer(*((x, y, x + rng.choice([60, 100]), y + 80) for x, y in corners))
    states = layer((0, 0, 330, 500), (330, 0, 700, 350), name=["b", "a"])
    found = skerry.link_patches(parks, region=states, region_by="name").protconn(50)
    assert [each.region for each in found] == ["b", "a"]
    for result, state in zip(found, states.geometry, strict=True):
        wholes = shapely.get_parts(parks.union_all())
        inside = [x for x in shapely.intersection(wholes, state) if x.area]
        outside = [x for x in shapely.difference(wholes, state) if x.area]
        areas = shapely.area(inside)
        whole = equivalent_area(inside + outside, [*areas, *[0] * len(outside)], 50)
        within = np.linalg.norm(parks.intersection(state).area)
        steps = [0, within, np.linalg.norm(areas), equivalent_area(inside, areas, 50), whole]
        fractions = [result.within, result.contig, result.unprot, result.trans]
        assert fractions == pytest.approx(100 * np.diff(steps) / whole)
        assert result.protconn == pytest.approx(100 * whole / state.area)
        assert result.protconn + result.protunconn == pytest.approx(100 * areas.sum() / state.area)
    assert min(found[1].contig, found[1].unprot, max(x.trans for x in found)) > 0
    parks.to_file("parks.gpkg"), states.to_file("states.gpkg")
    command = ["patches", "parks.gpkg", "--region", "states.gpkg", "--distance", 50]
    assert "2 polygons are taken as one region" in run(*command).out
    run(*command, "--region-by", "name", "--protconn-table", "a.csv", "-o", "a.svg")
    assert pd.read_csv("a.csv").to_dict("records") == [pytest.approx(x.to_dict()) for x in found]


def test_regions_that_overlap_are_refused():
    regions = layer((0, 0, 200, 100), (100, 0, 300, 100), name=["a", "b"])
    with pytest.raises(skerry.InputError, match="features 1 and 2 overlap"):
        skerry.link_patches(layer((0, 0, 9, 9)), region=regions, region_by="name")


@pytest.mark.parametrize("crs", [UTM, 4326])
def test_points_are_discs_of_their_area(crs):
    points = [
        shapely.Point(0, 0),
        shapely.MultiPoint([(5000, 0), (9000, 0)]),
        shapely.Point(0, 9e3),
    ]
    parks = layer(*points, REP_AREA=[math.pi, 2 * math.pi, 0], other=[1, 1, 1]).to_crs(crs)
    with pytest.warns(skerry.SkerryWarning, match="1 point with an area of 0"):
        graph = skerry.link_patches(parks)
    assert graph.weights.tolist() == pytest.approx([math.pi * 1e6] * 3, rel=1e-3)
    assert graph.links.length.tolist()[:2] == pytest.approx([2000, 3000], rel=1e-3)
    by_field = skerry.find_islands(parks, ids=True, point_area="other")
    assert by_field.areas.tolist() == pytest.approx([1e6] * 3, rel=1e-3)


def test_a_region_across_the_date_line():
    def halves(west, south, east, north):
        parts = [shapely.box(west, south, 180, north), shapely.box(-180, south, east, north)]
        return gpd.GeoSeries([shapely.MultiPolygon(parts)], crs=4326)

    graph = skerry.link_patches(
        halves(179.9, -17, -179.9, -16.9), region=halves(179, -17, -179, -16.9)
    )
    found = graph.protconn("1km")
    assert (graph.islands.count, found.prot, found.protconn) == pytest.approx((1, 10, 10))


@pytest.mark.parametrize("as_polygons", [False, True])
def test_a_patch_that_grows_is_seen_to_grow(as_polygons):
    maps = [raster([[1, 1, 0, 0]]), raster([[0, 1, 1, 1]])]
    if as_polygons:
        maps = [layer((0, 0, 200, 100)), layer((100, 0, 400, 100)).to_crs(32634).to_crs(UTM)]
    before, after = map(skerry.link_patches, maps)
    scenario = before.compare(after, "PC", 100)
    assert scenario.patches[["weight_after", "change"]].tolist() == [pytest.approx((30_000, 125))]
    assert scenario.plot().get_title().startswith("habitat +50.00%")


@pytest.mark.parametrize("measure", ["edge", "centroid"])
@pytest.mark.parametrize("as_polygons", [False, True])
def test_parcels_count_only_their_new_land(tmp_path, as_polygons, measure):
    woods = layer((0, 0, 200, 100), (900, 0, 1000, 100))
    habitat = woods if as_polygons else raster([[1, 1, 0, 0, 0, 0, 0, 0, 0, 1]])
    parcels = layer((150, 0, 420, 100), (330, 0, 500, 100), (0, 0, 50, 50), (700, 20, 730, 50))
    graph = skerry.link_patches(habitat, candidates=parcels, measure=measure)
    table = graph.restoration("PC", 300)
    added = list(parcels.difference(woods.union_all()))

    def gain(chosen):
        shapes = [*woods.geometry, *(added[x] for x in chosen)]
        weights = [x.difference(shapely.union_all(shapes[:n])).area for n, x in enumerate(shapes)]
        places = [x.centroid if measure == "centroid" else x for x in shapes if x.area]
        return (
            equivalent_area(
                places, [w for w, x in zip(weights, shapes, strict=True) if x.area], 300
            )
            ** 2
        )

    order = np.argsort(table["rank"]).tolist()
    assert table.gain.tolist() == pytest.approx(
        [100 * (gain([x]) / gain([]) - 1) for x in range(4)]
    )
    if measure == "edge":
        wanted = [100 * (gain(order[: n + 1]) / gain([]) - 1) for n in range(4)]
        assert table.cumulative[order].tolist() == pytest.approx(wanted)
    graph.save_candidates(tmp_path / "a.gpkg")
    written = gpd.read_file(tmp_path / "a.gpkg")
    assert written.weight.tolist() == written.area.fillna(0).tolist() == [22_000, 17_000, 0, 900]


def test_links_between_centroids():
    woods = layer((0, 0, 200, 100), (400, 0, 500, 300))
    cells = raster([[0, 0, 0, 0, 1], [0, 0, 0, 0, 1], [1, 1, 0, 0, 1]])
    for source in (woods, cells):
        (link,) = skerry.link_patches(source, measure="centroid").links
        assert link.length == pytest.approx(math.hypot(350, 100))
        assert (link.start_x - X, link.start_y - Y) == pytest.approx((450, 150))
    assert skerry.connect(["##..#"], "euclidean", measure="centroid").total == 3.5
    with pytest.raises(skerry.InputError, match="needs route='euclidean'"):
        skerry.connect(cells, measure="centroid")
