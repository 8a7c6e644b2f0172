import csv
import json
import math
import socket

import numpy as np
import plain
import pytest
import rasterio
import rioxarray
from rasterio import Affine
from rasterio.features import rasterize
from rasterio.warp import transform_geom

import skerry

ROUTES = ["straight", "euclidean", "least-cost"]
UTM = Affine(30, 0, 500_000, 0, -20, 4_000_000)
LAND = (plain.picture("#...... ....... #..#... ...#..#") == "#").astype("u1")
GLOBE = Affine(30, 0, -180, 0, -30, 90)


@pytest.fixture
def utm(tmp_path):
    return plain.write_raster(tmp_path / "utm.tif", LAND, UTM, "EPSG:32652")


def test_a_projected_raster_is_measured_in_its_unit(utm):
    plan = skerry.connect(utm)
    assert (plan.unit, plan.bridges.length.tolist()) == ("m", [20, 60, 60])
    assert plan.islands.areas.tolist() == [600, 600, 1200, 600]
    first = plan.bridges[0]
    assert (first.start_x, first.start_y, first.end_y) == (500_015, 3_999_990, 3_999_950)
    assert skerry.connect(skerry.Grid(LAND, UTM, "EPSG:2263")).unit == "US survey foot"
    assert skerry.connect(skerry.Grid(LAND, UTM)).unit == "map units"
    assert skerry.connect(skerry.Grid(LAND, Affine.rotation(30) @ UTM)).total == pytest.approx(140)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("north_up", "crs"), [(UTM, 32652), (Affine(2, 0, 0, 0, -3, 70), 4326)])
def test_south_up_gives_the_same_bridges(route, north_up, crs):
    land = plain.picture("#...... ....... #...#.. ....... ....#.#") == "#"
    south_up = north_up @ Affine(1, 0, 0, 0, -1, len(land))
    plans = [
        skerry.connect(skerry.Grid(*each, f"EPSG:{crs}"), route).bridges
        for each in ((land, north_up), (land[::-1], south_up))
    ]
    np.testing.assert_allclose(plans[0].length, plans[1].length)
    ends = [{frozenset([(b.start_x, b.start_y), (b.end_x, b.end_y)]) for b in p} for p in plans]
    assert ends[0] == ends[1]


def test_straight_bridges_follow_the_parallel_and_the_meridian():
    plan = skerry.connect(skerry.Grid(LAND[:3], Affine(2, 0, 0, 0, -10, 85), "EPSG:4326"))
    degree = plain.RADIUS * math.pi / 180
    assert plan.bridges.length.tolist() == pytest.approx([4 * degree / 2, 10 * degree])


def test_the_globe_has_the_area_of_the_sphere():
    islands = skerry.find_islands(skerry.Grid(np.ones((6, 12)), GLOBE, "EPSG:4326"))
    assert islands.areas[0] == pytest.approx(4 * math.pi * plain.RADIUS**2)


def test_an_island_across_the_date_line_is_one(tmp_path):
    land = np.zeros((6, 12), bool)
    land[2, [0, 10, 11]] = True
    grid = skerry.Grid(land, GLOBE, "EPSG:4326")
    assert skerry.find_islands(grid, wrap=False).count == 2
    skerry.find_islands(grid).save(tmp_path / "islands.csv")
    (row,) = csv.DictReader((tmp_path / "islands.csv").read_text().splitlines())
    assert [float(row[name]) for name in ("min_x", "max_x", "centroid_x")] == [120, -150, 165]
    with pytest.raises(skerry.InputError, match="wrap=False"):
        skerry.connect(grid, "euclidean", wrap=False)


@pytest.mark.parametrize("route", ROUTES)
def test_geojson_is_split_at_the_date_line(tmp_path, route):
    land = np.zeros((6, 12), bool)
    land[2, [1, 10]] = True
    skerry.connect(skerry.Grid(land, GLOBE, "EPSG:4326"), route).save(tmp_path / "b.geojson")
    (feature,) = json.loads((tmp_path / "b.geojson").read_text())["features"]
    west, east = feature["geometry"]["coordinates"]
    assert [west[0], west[-1], east[0], east[-1]] == [[-135, 15], [-180, 15], [180, 15], [135, 15]]


@pytest.mark.parametrize("route", ROUTES)
def test_written_files_lie_on_the_right_coordinates(run, utm, route):
    assert run("connect", utm, "--route", route, "-o", "b.geojson", "--carved", "c.tif").status == 0
    with rasterio.open("c.tif") as raster:
        assert (raster.transform, raster.crs.to_epsg()) == (UTM, 32652)
        carved = raster.read(1)
    with open("b.geojson") as file:
        features = json.load(file)["features"]
    lines = [transform_geom("EPSG:4326", "EPSG:32652", each["geometry"]) for each in features]
    for line, feature in zip(lines, features, strict=True):
        start = [feature["properties"][name] for name in ("start_x", "start_y")]
        assert list(line["coordinates"][0]) == pytest.approx(start, abs=1e-3)
    np.testing.assert_array_equal(rasterize(lines, LAND.shape, transform=UTM), carved)


def test_a_bridge_over_half_the_globe_keeps_its_way_round(tmp_path):
    plan = skerry.connect(skerry.Grid([[1, *[0] * 8, 1]], GLOBE, "EPSG:4326"))
    plan.save(tmp_path / "b.geojson")
    (feature,) = json.loads((tmp_path / "b.geojson").read_text())["features"]
    assert feature["geometry"]["coordinates"] == [[-165, 75], [-45, 75], [105, 75]]


def test_float32_nodata_stored_as_a_double(tmp_path):
    values = np.array([[1, -3.4e38, 1]], "f4")
    path = plain.write_raster(tmp_path / "f.tif", values, UTM, nodata=-3.4e38)
    markers = np.float64(-3.4e38), -3.40282e38, np.finfo("f4").min
    grids = [skerry.Grid(values.astype(kind), UTM, None, each) for each in markers for kind in "fd"]
    for source in (path, *grids):
        with pytest.warns(skerry.SkerryWarning, match="crosses nodata"):
            assert skerry.connect(source).total == 30
        assert not skerry.connect([[1, 0, 1]], "least-cost", cost=source).connected


@pytest.mark.parametrize(
    ("header", "transform", "nodata"),
    [
        ("xllcorner 10\nyllcorner 20\ncellsize 2\nNODATA_value -9", (2, 0, 10, 0, -2, 24), -9),
        ("XLLCENTER 11\r\nYLLCENTER 21\r\nCELLSIZE 2", (2, 0, 10, 0, -2, 24), None),
        ("xllcorner 10\nyllcorner 20\ndx 2\ndy 5", (2, 0, 10, 0, -5, 30), None),
    ],
)
def test_ascii_grids(tmp_path, header, transform, nodata):
    (path := tmp_path / "map.asc").write_text(f"ncols 3\nnrows 2\n{header}\n1 0 0.1\n0 -9 1\n")
    path.with_suffix(".prj").write_text(rasterio.CRS.from_epsg(32652).to_wkt())
    grid = skerry.read(path)
    assert grid.values.tolist() == [[1, 0, 0.1], [0, -9, 1]]
    assert (grid.transform[:6], grid.nodata, grid.crs.to_epsg()) == (transform, nodata, 32652)


@pytest.mark.parametrize(("body", "message"), [("1 0\n1 O", "line 7: 'O'"), ("1 0\n1", "3 follow")])
def test_damaged_ascii_grids(body, message):
    with pytest.raises(skerry.InputError, match=message):
        skerry.parse(f"ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\n{body}")


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning:rioxarray")
def test_a_data_array_keeps_its_georeference(utm):
    expected = skerry.connect(utm).bridges
    with rioxarray.open_rasterio(utm) as array:
        assert skerry.connect(array).bridges.tolist() == expected.tolist()
        assert skerry.connect(array[0].T).total == 140
        assert skerry.connect(array[0, 2:, :4]).bridges.start_y.tolist() == [3_999_950]


@pytest.mark.parametrize(
    ("transform", "crs", "message"),
    [
        (UTM @ Affine.translation(0.5, 0), 32652, r"origin \(500015"),
        (UTM @ Affine.scale(2), 32652, r"cell size \(60"),
        (UTM, 32651, "CRS EPSG:32651"),
    ],
)
def test_costs_on_another_grid(utm, transform, crs, message):
    with pytest.raises(skerry.InputError, match=message):
        skerry.connect(utm, "least-cost", cost=skerry.Grid(LAND, transform, f"EPSG:{crs}"))


def test_doubtful_georeferences(utm):
    with pytest.raises(skerry.InputError, match="sheared"):
        skerry.connect(skerry.Grid(LAND, Affine(1, 0.5, 0, 0, -1, 0)))
    with pytest.raises(skerry.InputError, match="latitude"):
        skerry.connect(skerry.Grid(LAND, UTM, "EPSG:4326"))
    with pytest.raises(skerry.InputError, match="cell_size"):
        skerry.connect(utm, cell_size=3)
    with pytest.raises(skerry.InputError, match="no band 2"):
        skerry.read(utm, band=2)
    with pytest.warns(skerry.SkerryWarning, match="smaller than one cell"):
        skerry.connect(utm, min_length=2)


def virtual_raster(path, source):
    path.write_text(
        '<VRTDataset rasterXSize="7" rasterYSize="4"><VRTRasterBand dataType="Byte" band="1">'
        f'<SimpleSource><SourceFilename relativeToVRT="1">{source}</SourceFilename></SimpleSource>'
        "</VRTRasterBand></VRTDataset>"
    )
    return path


def test_a_local_path_makes_no_request(tmp_path, utm):
    assert skerry.connect(virtual_raster(tmp_path / "local.vrt", utm.name)).islands.count == 4
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/map.tif"
        service = tmp_path / "service.xml"
        service.write_text(
            '<?xml version="1.0"?>'
            f"<GDAL_WMTS><GetCapabilitiesUrl>{url}</GetCapabilitiesUrl></GDAL_WMTS>"
        )
        remote = virtual_raster(tmp_path / "remote.vrt", f"/vsicurl/{url}")
        nested = [
            virtual_raster(tmp_path / f"{each.stem}2.vrt", each.name) for each in (remote, service)
        ]
        for path in (url, f"/vsicurl/{url}", service, remote, *nested):
            with pytest.raises(skerry.InputError):
                skerry.read(path)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
