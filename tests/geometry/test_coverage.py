"""Rasters and layers brought onto units, against plain Shapely and exactextract."""

import geopandas as gpd
import numpy as np
import plain
import pytest
import rasterio
import shapely
from exactextract import exact_extract
from rasterio import Affine

import skerry
from skerry.geometry.coverage import coverage_of
from skerry.geometry.measures import sides_of

UTM = "EPSG:32633"
X, Y = 500_000, 4_000_000


def raster(values, size=100, x=0, y=0):
    return skerry.Grid(np.array(values, float), Affine(size, 0, X + x, 0, -size, Y - y), UTM)


def box(west, north, east, south):
    """Return a box by its distances east and south from the rasters' corner."""
    return shapely.box(X + west, Y - south, X + east, Y - north)


def layer(*shapes, **fields):
    return gpd.GeoDataFrame(fields, geometry=list(shapes), crs=UTM)


def amounts(units, source, count):
    """Return each unit's amount, as reserves of one unit hold it."""
    return [
        skerry.design_reserve(units, source, 0, locked_in=[unit]).targets["held"][0]
        for unit in range(count)
    ]


def test_shares_are_the_areas_in_each_cell(both_ways):
    rng = np.random.default_rng(0)
    rows, cols = np.indices((7, 9)).reshape(2, -1)
    cells = shapely.box(cols, rows, cols + 1, rows + 1)
    for case in range(30):
        corners = rng.uniform(-3, 12, (3, 7, 2))
        shapes = shapely.make_valid(shapely.polygons(corners.round() if case % 2 else corners))
        zones, places, shares = coverage_of(*sides_of(shapes), (7, 9)).by_cell()
        found = np.zeros((3, 63))
        np.add.at(found, (zones, places), shares)
        wanted = shapely.area(shapely.intersection(shapes[:, None], cells))
        np.testing.assert_allclose(found, wanted, atol=1e-9)


def test_amounts_are_those_of_exactextract(tmp_path):
    rng = np.random.default_rng(1)
    grid = raster(rng.integers(0, 9, (20, 20)))
    plain.write_raster(tmp_path / "a.tif", grid.values, grid.transform, UTM)
    seeds = shapely.multipoints(rng.random((6, 2)) * (2000, -2000) + (X, Y))
    shapes = shapely.intersection(shapely.voronoi_polygons(seeds).geoms, box(30, 30, 1950, 1950))
    units = layer(*shapes, cost=np.ones(6))
    found = exact_extract(str(tmp_path / "a.tif"), units, "sum", output="pandas")["sum"].tolist()
    assert amounts(units, grid, 6) == pytest.approx(found, rel=1e-6)
    assert amounts(units.to_crs(4326), grid, 6) == pytest.approx(found, rel=1e-5)
    best = skerry.Groups(units, 1).best(tmp_path / "a.tif")
    assert best.weight == pytest.approx(max(found), rel=1e-6)
    halves = skerry.Partitions(units, 1, amounts={"pop": grid}, at_least={"pop": sum(found) - 1})
    assert halves.count() == 1


def test_cells_take_a_raster_on_another_grid_or_crs():
    costs = raster([[1, 2], [3, 4]])
    fine = raster(np.arange(25).reshape(5, 5), size=50, x=-25, y=-25)
    reserve = skerry.design_reserve(costs, fine, 0, locked_in=[(0, 0)])
    assert reserve.targets[["total", "held"]].tolist() == [(16 * 12, 4 * 6)]
    assert skerry.Groups(costs, 1).best(fine).weight == 4 * 18
    in_degrees = skerry.Grid(np.ones((9, 9)), Affine(0.1, 0, 14.6, 0, -0.1, 36.6), 4326)
    total = skerry.design_reserve(costs, in_degrees, "50%").targets["total"][0]
    assert total == pytest.approx(40_000 / (8_995 * 11_096), rel=0.002)
    a_range = raster([[5]], x=100)  # It is cropped to where the species lives.
    assert skerry.design_reserve(costs, a_range, "100%").units == ((0, 1),)


def test_units_across_the_seam_of_a_global_raster():
    world = skerry.Grid(np.ones((18, 36)), Affine(10, 0, 0, 0, -10, 90), 4326)
    units = gpd.GeoDataFrame({"cost": [1]}, geometry=[shapely.box(-5, 0, 10, 10)], crs=4326)
    assert amounts(units, world, 1) == [1.5]


def test_costs_from_a_raster_must_cover_the_units():
    units = layer(box(0, 0, 150, 100), box(150, 0, 300, 100), owls=[1, 1])
    assert skerry.design_reserve(units, "owls", 1, cost=raster([[4, 2, 1]])).cost == 2
    assert skerry.design_reserve(units, "owls", 1, cost=raster([[4, np.nan, np.nan]])).cost == 4
    with pytest.raises(skerry.InputError, match="does not cover all of feature 2"):
        skerry.design_reserve(units, "owls", 1, cost=raster([[4, 2]]))
    with pytest.raises(skerry.InputError, match="is -1 in a cell"):
        skerry.design_reserve(units, "owls", 1, cost=raster([[4, -1, 9]]))
    with pytest.raises(skerry.InputError, match="does not overlap"):
        skerry.design_reserve(units, raster([[1]], x=900), 1, cost="owls")


@pytest.mark.parametrize("as_polygons", [False, True])
def test_a_lock_takes_the_units_whose_interiors_it_overlaps(as_polygons):
    units = raster([[1, 2, 4, 8]])
    if as_polygons:
        units = layer(*(box(x, 0, x + 100, 100) for x in range(0, 400, 100)), cost=[1, 2, 4, 8])
    park = layer(box(99.99, 40, 210, 60))
    fine = raster([[0] * 10 + [1] * 11 + [0] * 19], size=10, y=40)
    for lock in (park, park.to_crs(4326), fine):
        assert skerry.design_reserve(units, raster([[1] * 4]), 0, locked_in=lock).cost == 6
        assert skerry.Groups(units, 1, avoiding=lock).count() == 2
    with pytest.raises(skerry.InputError, match="overlaps none of the units"):
        skerry.design_reserve(units, raster([[1] * 4]), 0, locked_in=layer(box(0, 200, 9, 300)))


def test_each_class_is_a_feature_whose_amount_is_its_area(run):
    cover = np.array([[11, 41, 41, 9]], "u1")
    plain.write_raster("cover.tif", cover, raster([[0]]).transform, UTM, nodata=9)
    layer(box(0, 0, 150, 100), box(150, 0, 400, 100), cost=[1, 2]).to_file("units.gpkg")
    wanted = [("cover 11", 10_000, 10_000), ("cover 41", 20_000, 5_000)]
    command = ["reserve", "units.gpkg", "--targets", "25%", "--json"]
    found = run(*command, "--classes", "cover.tif").json["targets"]
    assert [(x["name"], x["total"], x["held"]) for x in found] == wanted
    assert len(run(*command, "cover.tif").json["targets"]) == 1
    with rasterio.open("cover.tif", "r+") as file:
        file.write_colormap(1, {11: (0, 0, 255), 41: (0, 99, 0)})
    assert run(*command, "cover.tif").json["targets"] == found


@pytest.mark.parametrize("gap", [0.05, -0.05])
def test_slivers_close_and_corners_stay_corners(gap):
    shapes = [box(x, y, x + 100 - gap, y + 100 - gap) for y in (0, 100) for x in (0, 100)]
    units = layer(*shapes, cost=[1] * 4)
    assert [skerry.Groups(units, 2, adjacency=n).count() for n in (4, 8)] == [4, 6]
    assert skerry.design_reserve(units, "cost", "100%").boundary == pytest.approx(800, rel=2e-3)
    assert skerry.find_islands(units).count == 1
    assert skerry.link_patches(units, ids=True).links.length.max() == 0


def test_a_short_contact_is_a_point_and_a_thick_overlap_is_a_side():
    for shift, count in ((99.95, 0), (99.8, 1)):
        assert (
            skerry.Groups(layer(box(0, 0, 100, 100), box(100, shift, 200, 300)), 2).count() == count
        )
    overlapping = layer(box(0, 0, 100, 100), box(98, 0, 200, 100))
    assert skerry.Partitions(overlapping, 2, edge_weight="length").best().cut == 102
    assert skerry.find_islands(overlapping).areas.tolist() == [20_000]
