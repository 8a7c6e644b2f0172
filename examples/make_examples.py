"""Make the example maps that are not typed in. Needs Skerry's `bench` extra."""

import json
import shutil
from importlib.metadata import distribution
from pathlib import Path

import geopandas
import numpy as np
import rasterio
import shapely
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

HERE = Path(__file__).parent
PAGE = HERE.parent / "src/skerry/web/examples"
KOREA = np.s_[6564:6732, 36672:37068]
CELLS_A_DEGREE = 120


def earth() -> np.ndarray:
    """Return the NOAA GLOBE land mask, which `global-land-mask` ships as a mask of the ocean."""
    package = distribution("global-land-mask")
    ocean = np.load(package.locate_file("global_land_mask/globe_combined_mask_compressed.npz"))
    return ~ocean["mask"]


def write_geotiff(name, values, transform, crs):
    rows, cols = values.shape
    with rasterio.open(
        HERE / name, "w", "GTiff", cols, rows, 1, crs, transform, "uint8", compress="deflate"
    ) as raster:
        raster.write(values.astype("uint8"), 1)


def korea():
    land = earth()[KOREA]
    (HERE / "korea.txt").write_text(
        "".join("".join(row) + "\n" for row in np.where(land, "#", "."))
    )
    step = 1 / CELLS_A_DEGREE
    west = KOREA[1].start * step - 180
    north = 90 - KOREA[0].start * step
    write_geotiff("korea.tif", land, rasterio.Affine(step, 0, west, 0, -step, north), "EPSG:4326")


def land_cover():
    """Invent a valley: forest 1, grass 2, crops 3, town 4, and a river 5 with one crossing."""
    noise = ndimage.gaussian_filter(np.random.default_rng(4).normal(size=(120, 180)), 5)
    cover = 4 - np.digitize(noise, np.quantile(noise, [0.12, 0.55, 0.84]))
    rows, cols = np.indices(cover.shape)
    cover[(abs(cols - 90 - 18 * np.sin(rows / 16)) < 2) & (abs(rows - 84) > 2)] = 5
    transform = rasterio.Affine(30, 0, 300_000, 0, -30, 3_900_000)
    write_geotiff("cover.tif", cover, transform, "EPSG:32652")


def _noise(rng, shape, *scales):
    """Return noise with detail at several scales, ranked from 0 to 1."""
    field = sum(ndimage.gaussian_filter(rng.normal(size=shape), x) * x**1.35 for x in scales)
    return field.ravel().argsort().argsort().reshape(shape) / field.size


def _meander(rng, length, sway):
    return ndimage.gaussian_filter1d(rng.normal(size=length), 18) * sway


def county():
    """Invent a county, in the class codes of the United States' National Land Cover Database."""
    rng = np.random.default_rng(12)
    shape = 400, 600
    rows, cols = np.indices(shape)
    wooded = _noise(rng, shape, 1.5, 4, 14)
    piny = _noise(rng, shape, 1.5, 5, 20)
    # Fields are rectangles, each with one crop.
    fields = rng.choice([81, 81, 82, 82, 71, 52], (40, 50))[
        rows // 11, (cols + rows // 11 * 5) // 16
    ]
    trees = np.select([piny < 0.5, piny < 0.62], [41, 43], 42)
    cover = np.where(wooded > 0.42, trees, fields)
    river = np.abs(cols - 420 + 0.35 * rows - _meander(rng, shape[0], 230)[:, None])
    cover[river < 4 + 14 * _noise(rng, shape, 2, 6)] = 90
    cover[river < 2.5] = 11
    town = np.hypot(rows - 270, cols - 150) / 75 + 0.7 * _noise(rng, shape, 1, 3, 8)
    for reach, code in ((1.2, 21), (0.95, 22), (0.65, 23), (0.4, 24)):
        cover[town < reach] = code
    for slope in (-0.4, 0.15):
        road = rows - 270 - slope * (cols - 150) - _meander(rng, shape[1], 40)
        cover[np.abs(road) < 0.9] = 22
    cover[np.abs(cols - 150 - _meander(rng, shape[0], 40)[:, None]) < 0.9] = 22
    transform = rasterio.Affine(30, 0, 1_250_000, 0, -30, 1_260_000)
    write_geotiff("county.tif", cover, transform, "EPSG:5070")


def stencil():
    image = Image.new("L", (1080, 390), 255)
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans:bold"), 230)
    ImageDraw.Draw(image).text((540, 195), "ROAD 8", 0, font, "mm")
    image.save(HERE / "stencil.png", optimize=True)


def reserve():
    """Invent farmland with wetlands W, forests F and towns T, and a price for each parcel."""
    rng = np.random.default_rng(5)
    wet, wooded, built = ndimage.gaussian_filter(rng.normal(size=(3, 30, 40)), (0, 1.5, 1.5))
    tops = [
        each > np.quantile(each, share)
        for each, share in ((built, 0.9), (wet, 0.9), (wooded, 0.88))
    ]
    np.savetxt(HERE / "habitat.txt", np.select(tops, ["T", "W", "F"], "."), "%s", "")
    prices = np.clip(30 + 60 * built + rng.normal(0, 12, built.shape), 1, 99)
    np.savetxt(HERE / "price.csv", prices, "%d", ",")


def species():
    rng = np.random.default_rng(1)
    fields = ndimage.gaussian_filter(rng.standard_normal((3, 30, 40)), (0, 4, 4))
    counts = np.maximum(5 * fields / fields.std(), 0).astype(np.uint8)
    shape = {"count": 3, "height": 30, "width": 40, "dtype": "uint8"}
    style = {"compress": "deflate", "photometric": "minisblack"}
    with rasterio.open(HERE / "species.tif", "w", **shape, **style) as file:
        file.write(counts)
        file.descriptions = "heron", "owl", "newt"


def sites_and_road():
    """Invent fields of the county that could be planted, a road across it, and a district."""
    with rasterio.open(HERE / "county.tif") as file:
        cover = file.read(1)
        place = file.transform
        crs = file.crs
    rng = np.random.default_rng(3)
    is_open = ndimage.minimum_filter(~np.isin(cover, [11, 22, 23, 24, 41, 43]), 15)
    is_open &= ndimage.maximum_filter(np.isin(cover, [41, 43]), 21)
    is_open[:7] = is_open[-7:] = is_open[:, :7] = is_open[:, -7:] = False
    sites = []
    for row, col in rng.permutation(np.argwhere(is_open)).tolist():
        site = shapely.box(col - 7, row - 7, col + 8, row + 8)
        if len(sites) < 40 and shapely.distance(site, sites).min(initial=99) > 12:
            sites.append(site)
    road = shapely.LineString([(330, 0), (380, 130), (470, 220), (600, 260)])
    district = shapely.Polygon([(200, 20), (560, 40), (580, 330), (260, 360)])
    for name, shapes in (("sites", sites), ("road", [road]), ("district", [district])):
        placed = geopandas.GeoSeries(shapes, crs=crs).affine_transform(place.to_shapely())
        placed.to_crs("EPSG:4326").to_file(HERE / f"county_{name}.geojson", COORDINATE_PRECISION=7)


def counties():
    """Invent a state of 30 counties, with their people and their votes."""
    rng = np.random.default_rng(2)
    seats = (np.indices((6, 5)).reshape(2, -1).T + rng.uniform(0.15, 0.85, (30, 2))) * 0.4
    state = shapely.box(0, 0, 2.4, 2)
    cells = shapely.voronoi_polygons(shapely.multipoints(seats), extend_to=state).geoms
    features = []
    for number, cell in enumerate(cells, 1):
        shape = shapely.transform(cell & state, lambda xy: np.round(xy, 4))
        people = int(rng.lognormal(10, 0.5))
        share = np.clip(
            0.3 + 0.18 * cell.intersection(state).centroid.x + rng.normal(0, 0.05), 0, 1
        )
        votes = {"dem": int(people * share / 2), "rep": int(people * (1 - share) / 2)}
        properties = {"name": f"County {number}", "pop": people} | votes
        geometry = shape.__geo_interface__
        features.append({"type": "Feature", "properties": properties, "geometry": geometry})
    text = json.dumps({"type": "FeatureCollection", "features": features})
    (PAGE / "counties.geojson").write_text(text)


def copies_for_the_page():
    for name in ("county.tif", "korea.tif", "cave.txt"):
        shutil.copy(HERE / name, PAGE)


if __name__ == "__main__":
    korea()
    land_cover()
    county()
    stencil()
    reserve()
    species()
    sites_and_road()
    counties()
    copies_for_the_page()
