"""Rasters and images hold the numbers that GDAL reads, and written ones open in it."""

import json
import math
import struct
import sys
import zlib

import netCDF4
import numpy as np
import plain
import pytest
import rasterio
import rioxarray
import xarray as xr
from PIL import Image
from rasterio import Affine
from rasterio.shutil import copy

import skerry

pytestmark = pytest.mark.filterwarnings(
    "ignore::rasterio.errors.NotGeoreferencedWarning", "ignore::PendingDeprecationWarning"
)
UTM = Affine(30, 0, 500_000, 0, -30, 4_000_000)
LAND = np.array([[1, 0, 0, 1], [0, 0, 0, 1], [1, 1, 0, 0]], "u1")
COSTS = np.array([[1, 2, 3, 2, 1]], "u1")
ENDS = [[1, 0, 0, 0, 1]]


def write_bands(path, bands, transform=None, crs=None, **options):
    count, rows, cols = bands.shape
    with rasterio.open(
        path, "w", "GTiff", cols, rows, count, crs, transform, bands.dtype, **options
    ) as raster:
        raster.write(bands)
    return path


def test_a_colour_geotiff_reads_like_its_png(tmp_path):
    pixels = np.array([(0, 0, 128), (0, 200, 0)], "u1")[LAND]
    Image.fromarray(pixels).save(tmp_path / "a.png")
    path = write_bands(tmp_path / "a.tif", pixels.transpose(2, 0, 1), UTM, photometric="rgb")
    assert skerry.read(path).values.tolist() == skerry.read(tmp_path / "a.png").values.tolist()
    assert skerry.find_islands(path).count == 3
    assert skerry.read(path, band=1).values.max() == 0
    write_bands(path, np.stack([COSTS] * 3), UTM, photometric="rgb")
    assert skerry.read(path).values.tolist() == COSTS.tolist()


def png(bits, rows, transparent=None):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    packed = np.packbits(
        np.unpackbits(rows[..., None], axis=2)[..., 8 - bits :].reshape(len(rows), -1), axis=1
    )
    chunks = [(b"IHDR", struct.pack(">IIB4x", rows.shape[1], len(rows), bits))]
    chunks += [] if transparent is None else [(b"tRNS", struct.pack(">H", transparent))]
    chunks += [(b"IDAT", zlib.compress(np.pad(packed, ((0, 0), (1, 0))).tobytes())), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in chunks)


STORED = {
    "P2": lambda path: path.write_text("P2\n# costs\n5 1\n3\n1 2 3 2 1\n"),
    "P5": lambda path: path.write_bytes(b"P5 5 1 100\n" + COSTS.tobytes()),
    "P5, 16 bits": lambda path: path.write_bytes(b"P5 5 1 1000\n" + COSTS.astype(">u2").tobytes()),
    "PNG, 2 bits": lambda path: path.write_bytes(png(2, COSTS)),
    "PNG, 4 bits": lambda path: path.write_bytes(png(4, COSTS)),
    "TIFF, 2 bits": lambda path: plain.write_raster(path, COSTS, nbits=2),
    "TIFF, 4 bits": lambda path: plain.write_raster(path, COSTS, nbits=4),
    "TIFF, min-is-white": lambda path: plain.write_raster(path, COSTS, photometric="miniswhite"),
    "TIFF, both": lambda path: plain.write_raster(path, COSTS, nbits=4, photometric="miniswhite"),
    "TIFF, 16 bits": lambda path: plain.write_raster(
        path, COSTS.astype("u2"), photometric="miniswhite"
    ),
}


@pytest.mark.parametrize("has_gdal", [True, False])
@pytest.mark.parametrize("form", STORED)
def test_stored_numbers_are_not_rescaled(tmp_path, monkeypatch, form, has_gdal):
    STORED[form](path := tmp_path / "costs")
    if not has_gdal:
        monkeypatch.setitem(sys.modules, "rasterio", None)
    assert skerry.read(path).values.tolist() == COSTS.tolist()
    assert skerry.connect(ENDS, "least-cost", cost=path).total == 7


def test_white_is_land_where_0_is_white(tmp_path):
    path = plain.write_raster(tmp_path / "fax.tif", 1 - LAND, nbits=1, photometric="miniswhite")
    assert skerry.read(path).values.tolist() == (1 - LAND).tolist()
    assert (skerry.find_islands(path).labels() > 0).tolist() == LAND.tolist()


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_a_grey_png_keeps_its_transparent_value(tmp_path, bits):
    (path := tmp_path / "a.png").write_bytes(png(bits, np.array([[0, 1, 0]], "u1"), transparent=1))
    grid = skerry.read(path)
    assert (grid.values == grid.nodata).tolist() == [[False, True, False]]


def test_sparse_and_rotated_tiffs(tmp_path):
    values = np.zeros((64, 48), "u1")
    values[40:, 20:23] = 255
    tiling = {"tiled": True, "blockxsize": 16, "blockysize": 16, "sparse_ok": True}
    path = plain.write_raster(tmp_path / "a.tif", values, **tiling)
    np.testing.assert_array_equal(skerry.read(path).values, values)
    Image.fromarray(values).save(path, tiffinfo={274: 6})
    with pytest.warns(skerry.SkerryWarning, match="orientation"):
        np.testing.assert_array_equal(skerry.find_islands(path).labels(), values > 0)


ESRI = "ncols 3\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n"
GRASS = "north: 1\nsouth: 0\neast: 3\nwest: 0\nrows: 1\ncols: 3\n"


def is_impassable_in_the_middle(cost):
    return not skerry.connect([[1, 0, 1]], "least-cost", cost=cost).connected


@pytest.mark.parametrize(
    "text",
    [
        ESRI + "1 -9999 1",
        ESRI + "NODATA_value -1.79769313486232e+308\n1 -1.7976931348623157e+308 1",
        ESRI + f"NODATA_value {-(2**63)}\n1 {-(2**63)} 1",
        GRASS + "1 * 1",
        GRASS + "null: -1\n1 -1 1",
        GRASS + "null: NULL\ntype: int\n1 NULL 1",
    ],
)
def test_nodata_in_ascii_grids(text):
    assert is_impassable_in_the_middle(grid := skerry.parse(text))
    assert grid.transform[:6] == (1, 0, 0, 0, -1, 1)


def test_grass_grids_in_degrees():
    header = "north: 45:30N\nsouth: 45N\neast: 9W\nwest: 10:30W\nrows: 1\ncols: 3\n"
    assert skerry.parse(header + "1 0 1").transform[:6] == (0.5, 0, -10.5, 0, -0.5, 45.5)


@pytest.mark.parametrize(
    ("dtype", "marker"),
    [("i8", 2**63 - 1), ("i8", 1 - 2**63), ("u8", 2**64 - 1), ("u8", 2**64 - 2)],
)
def test_nodata_near_the_limits_of_64_bits(tmp_path, dtype, marker):
    values = np.array([[1, marker, 1]], dtype)
    plain.write_raster(tmp_path / "bare.tif", values, UTM)
    kind = {"i8": "Int64", "u8": "UInt64"}[dtype]
    (tmp_path / "a.vrt").write_text(  # rasterio cannot write such a marker itself.
        f'<VRTDataset rasterXSize="3" rasterYSize="1"><VRTRasterBand dataType="{kind}" band="1">'
        f'<NoDataValue>{marker}</NoDataValue><SimpleSource><SourceFilename relativeToVRT="1">'
        "bare.tif</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )
    copy(tmp_path / "a.vrt", tmp_path / "a.tif", driver="GTiff")
    assert is_impassable_in_the_middle(tmp_path / "a.tif")
    assert is_impassable_in_the_middle(skerry.Grid(values, nodata=float(marker)))


def test_masks_are_kept(tmp_path):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as dataset:
        dataset.createDimension("y", 1), dataset.createDimension("x", 3)
        variable = dataset.createVariable("cost", "i2", ("y", "x"), fill_value=7)
        variable[:] = [[1, 7, 1]]
        assert is_impassable_in_the_middle(variable)
        assert is_impassable_in_the_middle(list(variable[:]))


def test_scale_and_offset(run, tmp_path):
    with rasterio.open(plain.write_raster(tmp_path / "c.tif", COSTS, nodata=9), "r+") as raster:
        raster.scales, raster.offsets = [0.5], [10]
    assert skerry.read("c.tif", unscale=False).values.tolist() == COSTS.tolist()
    assert skerry.read("c.tif").values.tolist() == [[10.5, 11, 11.5, 11, 10.5]]
    for question, stored, applied in (
        (lambda **x: skerry.connect(ENDS, "least-cost", cost="c.tif", **x).total, 7, 33.5),
        (lambda **x: skerry.find_islands("c.tif", threshold=11, **x).count, 0, 1),
        (lambda **x: skerry.Groups(ENDS, 1).best("c.tif", **x).weight, 3, 11.5),
    ):
        assert (question(), question(unscale=False)) == (applied, stored)
    assert skerry.find_islands(skerry.read("c.tif", unscale=False), threshold=11).count == 0
    assert skerry.design_reserve("c.tif", "c.tif", 22.5).cost == 22.5
    best = run("best", "c.tif", "--size", 1, "--weights", "c.tif", "--unscale", "--json")
    assert (best.json["weight"], best.err) == (11.5, "")


WORLD_FILE = "30\n0\n0\n-30\n500015\n3999985\n"
NOTES = "<PAMDataset><GeoTransform>500000, 30, 0, 4000000, 0, -30</GeoTransform></PAMDataset>"


@pytest.mark.parametrize("sidecar", ["a.pgw", "a.PGW", "a.pngw", "a.wld", "a.png.aux.xml"])
def test_an_images_georeference_describes_its_stored_pixels(tmp_path, sidecar):
    (exif := Image.Exif())[274] = 6
    Image.fromarray(255 * LAND).save(tmp_path / "a.png", exif=exif)
    assert skerry.read(tmp_path / "a.png").shape == (4, 3)
    (tmp_path / sidecar).write_text(NOTES if sidecar.endswith("xml") else WORLD_FILE)
    grid = skerry.read(tmp_path / "a.png")
    assert (grid.transform, grid.values.tolist()) == (UTM, (255 * LAND).tolist())


def test_a_crs_is_the_same_in_esris_spelling(tmp_path):
    path = plain.write_raster(tmp_path / "a.tif", LAND, UTM, "EPSG:3035")
    copy(
        plain.write_raster(tmp_path / "c.tif", LAND + 2, UTM, "EPSG:3035"),
        tmp_path / "c.asc",
        driver="AAIGrid",
    )
    assert skerry.connect(path, "least-cost", cost=tmp_path / "c.asc").connected


@pytest.mark.parametrize("route", ["straight", "euclidean", "least-cost"])
def test_another_planet_has_its_own_radius(route):
    moon = skerry.Grid([[1], [0], [1]], Affine(1, 0, 0, 0, -1, 2), "+proj=longlat +R=1737400")
    assert skerry.connect(moon, route).total == pytest.approx(math.radians(1) * 1_737_400)


def test_an_overwritten_geotiff_loses_its_old_sidecars(tmp_path):
    islands, path = skerry.find_islands(skerry.Grid(LAND, UTM, "EPSG:32652")), tmp_path / "a.tif"
    for name in ("a.tif", "a.tif.ovr", "a.tif.aux.xml", "a.tif.msk"):
        (tmp_path / name).write_text("old")
    islands.save(path, overwrite=True)
    assert list(tmp_path.iterdir()) == [path]
    with rasterio.open(path) as raster:
        assert (raster.nodata, raster.read(1).tolist()) == (0, islands.labels().tolist())


def test_a_crs_that_needs_a_sidecar_is_kept(tmp_path):
    crs = rasterio.CRS.from_user_input("+proj=eqearth +lon_0=11 +datum=WGS84")
    skerry.find_islands(skerry.Grid(LAND, UTM, crs)).save(tmp_path / "a.tif")
    assert skerry.read(tmp_path / "a.tif").crs == crs
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(("route", "unit"), [("straight", None), ("euclidean", "map")])
def test_a_projected_bridge_over_180_degrees_keeps_its_way_round(tmp_path, route, unit):
    transform = Affine(3_473_506, 0, -17_367_530, 0, -1e6, 1e6)
    grid = skerry.Grid([[1, *[0] * 8, 1]], transform, "EPSG:6933")
    skerry.connect(grid, route, unit=unit).save(tmp_path / "b.geojson")
    (feature,) = json.loads((tmp_path / "b.geojson").read_text())["features"]
    assert [round(x) for x, _ in feature["geometry"]["coordinates"]] == [-162, 0, 162]


def globe(values, dtype="f8"):
    rows, cols = np.shape(values)
    lat = (
        "lat",
        (90 - (np.arange(rows) + 0.5) * 180 / rows).astype(dtype),
        {"units": "degrees_north"},
    )
    lon = ("lon", ((np.arange(cols) + 0.5) * 360 / cols).astype(dtype), {"units": "degrees_east"})
    return xr.DataArray(values, {"lat": lat, "lon": lon}, ("lat", "lon"), name="land")


def across_the_seam(cols):
    land = np.zeros((3, cols), "u1")
    land[1, [1, -1]] = 1
    return land


@pytest.mark.parametrize(("cols", "dtype"), [(12, "f8"), (3600, "f4"), (43_200, "f4")])
def test_axes_in_degrees_are_on_the_globe(cols, dtype):
    plan = skerry.connect(globe(across_the_seam(cols), dtype))
    assert (plan.unit, plan.total) == ("m", pytest.approx(2 * math.pi * plain.RADIUS / cols))


def test_longitude_first_is_transposed():
    array = globe(across_the_seam(12))
    with pytest.warns(skerry.SkerryWarning, match="transposed"):
        assert skerry.connect(array.T).total == skerry.connect(array).total


def test_a_netcdf_variable_is_picked(run, tmp_path):
    array = globe(across_the_seam(12))
    expected, dataset = skerry.connect(array).total, xr.Dataset({"land": array, "depth": array * 0})
    assert skerry.connect(dataset[["land"]]).total == expected
    with pytest.raises(skerry.InputError, match=r"'land', 'depth'; pass one"):
        skerry.connect(dataset)
    dataset.to_netcdf(tmp_path / "two.nc"), array.to_netcdf(tmp_path / "one.nc")
    assert "'land', 'depth'; --layer" in run("connect", "two.nc").err
    for arguments in (["two.nc", "--layer", "land"], ["one.nc"], ["one.nc", "--layer", "land"]):
        assert run("connect", *arguments, "--json").json["total"] == pytest.approx(expected)


@pytest.mark.parametrize("is_placed", [True, False])
def test_costs_are_paired_by_dimension_and_coordinate(is_placed):
    rng = np.random.default_rng(3)
    land, cost = globe(np.eye(6, dtype="u1")), globe(rng.integers(1, 99, (6, 6)))
    if not is_placed:
        land, cost = (each.drop_attrs().rename(lat="row", lon="col") for each in (land, cost))
    expected = skerry.connect(land, "least-cost", cost=cost.values).total
    with pytest.warns(skerry.SkerryWarning) if is_placed else np.errstate():
        for other in (cost.T, cost[::-1], cost[::-1, ::-1].T, cost.chunk(2)[:, ::-1]):
            assert skerry.connect(land, "least-cost", cost=other).total == expected
    name = cost.dims[1]
    with pytest.raises(skerry.InputError, match="another grid|other col coordinates"):
        skerry.connect(
            land,
            "least-cost",
            cost=cost.assign_coords({name: cost[name].copy(data=cost[name] - 7)}),
        )


def test_a_comparison_has_no_nodata(tmp_path):
    for nodata in (-9999, 0, 1):
        path = plain.write_raster(tmp_path / "a.tif", 2 * LAND.astype("i2"), UTM, nodata=nodata)
        with rioxarray.open_rasterio(path) as array:
            assert skerry.connect(array == 2).total == 90


@pytest.mark.parametrize("turn", [0, 30])
def test_a_strided_array_has_larger_cells(tmp_path, turn):
    land = np.kron([[1, 0, 1], [0, 0, 0]], np.ones((2, 2), "u1")).astype("u1")
    path = plain.write_raster(tmp_path / "a.tif", land, UTM @ Affine.rotation(turn), "EPSG:32652")
    with rioxarray.open_rasterio(path) as array:
        assert skerry.connect(array[:, ::2, ::2]).total == pytest.approx(60)
        assert turn or skerry.connect(array[:, :1, ::2]).total == 60
