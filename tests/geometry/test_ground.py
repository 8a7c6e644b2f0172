"""Lengths and areas on the ground, against pyproj's geodesics and plain Shapely."""

import itertools

import geopandas as gpd
import numpy as np
import plain
import pyproj
import pytest
import shapely
from rasterio import Affine

import skerry

GEOD = pyproj.Geod(ellps="WGS84")
# A CRS, and a place where its scale is far from true.
STRETCHED = [
    ("EPSG:3857", 10, 60),
    ("EPSG:4087", -70, -50),
    ("ESRI:54009", 120, 50),
    ("ESRI:54030", -100, 55),
    ("EPSG:6933", 20, 65),
    ("EPSG:3413", -20, 50),
    ("EPSG:2263", 0, 0),  # In feet, and far from New York.
]


def to_degrees(crs):
    return pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform


def placed(values, crs, lon, lat, size=500):
    x, y = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(lon, lat)
    return skerry.Grid(values, Affine(size, 0, x, 0, -size, y), crs)


def in_degrees(shape, crs, step):
    return shapely.transform(shapely.segmentize(shape, step), to_degrees(crs), interleaved=False)


def true_area(shape, crs, step):
    return abs(
        GEOD.geometry_area_perimeter(shapely.orient_polygons(in_degrees(shape, crs, step)))[0]
    )


def true_distance(first, second, crs, step):
    """Measure in an equidistant projection around the two."""
    shapes = [in_degrees(each, crs, step) for each in (first, second)]
    lon, lat = shapely.shortest_line(*shapes).centroid.coords[0]
    local = pyproj.Proj(proj="aeqd", lon_0=lon, lat_0=lat, ellps="WGS84")
    return shapely.distance(*(shapely.transform(x, local, interleaved=False) for x in shapes))


def cell_shapes(grid, labels):
    def box(row, col):
        return shapely.box(*(grid.transform @ (col, row + 1)), *(grid.transform @ (col + 1, row)))

    cells = (np.argwhere(labels == number) for number in range(1, labels.max() + 1))
    return [shapely.union_all([box(*cell) for cell in each]) for each in cells]


def blobs(rng, count, side):
    """Return polygons that are apart, in a square with a corner at (0, 0)."""
    found = []
    while len(found) < count:
        points = rng.random(2) * side + rng.normal(0, side / 20, (6, 2))
        shape = shapely.concave_hull(shapely.multipoints(points), 0.5)
        if all(shape.distance(other) > side / 100 for other in found):
            found.append(shape)
    return found


@pytest.mark.parametrize("place", STRETCHED, ids=str)
def test_a_stretched_raster_has_its_true_areas_and_distances(place):
    grid = placed(np.random.default_rng(1).random((9, 12)) < 0.15, *place)
    graph = skerry.link_patches(grid, links="all")
    shapes = cell_shapes(grid, graph.islands.labels())
    areas = [true_area(each, place[0], 500) for each in shapes]
    np.testing.assert_allclose(graph.weights, areas, rtol=0.01)
    for a, b, length in graph.links[["island_a", "island_b", "length"]].tolist():
        wanted = true_distance(shapes[a - 1], shapes[b - 1], place[0], 500)
        assert length == pytest.approx(wanted, rel=1e-4, abs=1e-3)
    assert graph.links.size == len(shapes) * (len(shapes) - 1) // 2


@pytest.mark.parametrize("place", STRETCHED, ids=str)
@pytest.mark.parametrize("end", [(0, 5), (5, 0), (5, 5), (5, -5)])
def test_a_way_over_cells_has_its_true_length(place, end):
    values = np.zeros((6, 11), bool)
    values[0, 5] = values[end[0], 5 + end[1]] = True
    grid = placed(values, *place)
    ends = [grid.transform @ (5.5 + col, 0.5 + row) for row, col in ((0, 0), end)]
    wanted = GEOD.geometry_length(in_degrees(shapely.LineString(ends), place[0], 100))
    routes = ["least-cost", "euclidean"] + (["straight"] if 0 in end else [])
    for route in routes:
        plan = skerry.connect(grid, route, measure="center")
        assert (plan.total, plan.unit in ("m", "cost")) == (pytest.approx(wanted, rel=0.002), True)
    pairs = skerry.link_patches(grid, "least-cost", measure="center")
    assert pairs.links.length.tolist() == pytest.approx([wanted], rel=0.002)


@pytest.mark.parametrize("place", [*STRETCHED, ("EPSG:4326", 179.97, -17)], ids=str)
def test_polygons_have_their_true_areas_and_distances(place, both_ways):
    crs = place[0]
    side = 0.1 if crs == "EPSG:4326" else 20_000
    corner = placed([[0]], *place).transform @ (0, 0)
    rng = np.random.default_rng(2)
    shapes = [shapely.affinity.translate(x, *corner) for x in blobs(rng, 5, side)]
    graph = skerry.link_patches(
        gpd.GeoSeries(shapes, crs=crs), ids=True, links="all", resolution=None
    )
    np.testing.assert_allclose(graph.weights, [true_area(x, crs, side / 50) for x in shapes], 0.01)
    for link in graph.links:
        first, second = shapes[link.island_a - 1], shapes[link.island_b - 1]
        assert link.length == pytest.approx(true_distance(first, second, crs, side / 50), rel=1e-4)
        assert first.distance(shapely.Point(link.start_x, link.start_y)) < side * 1e-9
        assert second.distance(shapely.Point(link.end_x, link.end_y)) < side * 1e-9


def test_polygons_on_a_plane_agree_with_shapely(tmp_path):
    shapes = [
        shapely.affinity.translate(x, 5e5, 4e6) for x in blobs(np.random.default_rng(3), 25, 9e3)
    ]
    layer = gpd.GeoSeries(shapes, crs=32633)
    graph = skerry.link_patches(layer, ids=True, max_length=3000)
    wanted = {
        (a + 1, b + 1): length
        for a, b in itertools.combinations(range(25), 2)
        if (length := shapes[a].distance(shapes[b])) <= 3000
    }
    found = {(a, b): x for a, b, x in graph.links[["island_a", "island_b", "length"]].tolist()}
    assert found == pytest.approx(wanted, rel=1e-10)
    graph.save(tmp_path / "a.gpkg")
    patches, links = (gpd.read_file(tmp_path / "a.gpkg", layer=x) for x in ("patches", "links"))
    assert shapely.equals(patches.geometry.values, shapes).all()
    np.testing.assert_allclose(patches["area"], layer.area, rtol=1e-12)
    np.testing.assert_allclose(links.geometry.length, links["length"], rtol=1e-10)
    plan = skerry.connect(layer, "euclidean", ids=True, loops=2)
    labels = plan.islands.labels()
    assert (labels[plan.bridges.start_row, plan.bridges.start_col] == plan.bridges.island_a).all()
    assert (labels[plan.bridges.end_row, plan.bridges.end_col] == plan.bridges.island_b).all()
    np.testing.assert_allclose(
        np.hypot(
            plan.bridges.end_x - plan.bridges.start_x, plan.bridges.end_y - plan.bridges.start_y
        ),
        plan.bridges.length,
    )


def test_the_whole_earth_has_its_area():
    earth = gpd.GeoSeries([shapely.box(-180, -90, 180, 90)], crs=4326)
    assert skerry.find_islands(earth).areas.tolist() == pytest.approx([510_065_622e6], rel=1e-6)


@pytest.mark.parametrize(("scale", "is_plane"), [(1.019, True), (1.021, False), (0.979, False)])
def test_a_plane_is_used_within_two_percent(scale, is_plane):
    crs = f"+proj=tmerc +k={scale} +ellps=WGS84"
    grid = skerry.Grid([[1, 0, 1]], Affine(100, 0, 1000, 0, -100, 5000), crs)
    assert skerry.connect(grid).total == pytest.approx(100 if is_plane else 100 / scale, rel=1e-6)
    assert skerry.connect(grid, unit="map").total == 100


def test_least_cost_refuses_a_scale_that_changes_along_the_rows():
    grid = placed([[1, *[0] * 18, 1]], "EPSG:3413", -45, 80, size=200_000)
    with pytest.raises(skerry.InputError, match="reproject.*unit='map'"):
        skerry.connect(grid, "least-cost")
    assert skerry.connect(grid, "least-cost", unit="map").total == 3_600_000
    areas = [
        true_area(x, "EPSG:3413", 5000) for x in cell_shapes(grid, np.array([[1, *[0] * 18, 2]]))
    ]
    assert skerry.find_islands(grid).areas.tolist() == pytest.approx(areas, rel=1e-3)


def test_sides_of_units_are_measured_on_the_ground():
    grid = placed(np.ones((2, 2)), "EPSG:3857", 10, 60, size=1000)
    assert skerry.design_reserve(grid, grid, "100%").boundary == pytest.approx(4007, abs=2)
    assert skerry.design_reserve(grid, grid, "100%", unit="map").boundary == 8000
    halves = skerry.Partitions(grid, 2, size=2, edge_weight="length")
    assert list(halves.count_by_cut()) == pytest.approx([1001, 1002.6], abs=0.5)
    layer = gpd.GeoDataFrame(
        {"cost": [1, 1]}, geometry=cell_shapes(grid, np.array([[1, 2]])), crs=3857
    )
    assert skerry.design_reserve(layer, "cost", "100%").boundary == pytest.approx(3006, abs=2)
    assert skerry.Partitions(layer, 2, edge_weight="length").best().cut == pytest.approx(
        500.4, abs=0.2
    )
    assert skerry.Partitions(layer, 2, edge_weight="length", unit="map").best().cut == 1000


DEGREES = Affine(0.01, 0, 10, 0, -0.01, 50)


@pytest.mark.parametrize(
    ("transform", "stated", "right", "cause"),
    [
        (DEGREES, None, "EPSG:4326", "no CRS, but.*look like degrees"),
        (DEGREES, "EPSG:32632", "EPSG:4326", "projected, but.*look like degrees"),
        (
            Affine(715, 0, 5e5, 0, -715, 4e6),
            "EPSG:4326",
            "EPSG:32632",
            "longitude and latitude, but",
        ),
    ],
)
def test_a_doubtful_crs_is_refused_until_it_is_named(run, transform, stated, right, cause):
    grid = skerry.Grid(np.array([[1, 0, 1]], "u1"), transform, stated)
    shapes = cell_shapes(grid, np.array([[1, 0, 2]]))
    layer = gpd.GeoDataFrame({"cost": [1, 1]}, geometry=shapes, crs=stated)
    for source in (grid, layer):
        with pytest.raises(skerry.InputError, match=f"{cause}.*crs="):
            skerry.connect(source, "euclidean")
        assert skerry.connect(source, "euclidean", crs=right).total == pytest.approx(715, abs=3)
        features = "cost" if source is layer else grid
        with pytest.raises(skerry.InputError, match=cause):
            skerry.design_reserve(source, features, "100%")
        assert skerry.design_reserve(source, features, "100%", crs=right).boundary > 5000
        assert skerry.Groups(source, 1).count() > 1  # It measures nothing.
    plain.write_raster("a.tif", grid.values, transform, stated)
    assert "--crs" in run("connect", "a.tif").err
    assert run("connect", "a.tif", "--crs", right, "--json").json["total"] == pytest.approx(
        715, abs=3
    )
    assert skerry.read("a.tif", crs=right).crs == right


def test_a_small_plane_from_the_origin_is_not_taken_for_degrees():
    assert skerry.connect(skerry.Grid([[1, 0, 1]], Affine(0.25, 0, 0, 0, -0.25, 0))).total == 0.25


def test_a_side_that_may_go_either_way_round_the_globe_is_refused():
    with pytest.raises(skerry.InputError, match="feature 1 has a side.*either way"):
        skerry.find_islands(gpd.GeoSeries([shapely.box(179, 0, -179, 1)], crs=4326))
