"""Files larger than memory, Dask, and text."""

import tempfile

import dask.array as da
import numpy as np
import rasterio
from dask_image.ndmeasure import label

import skerry
from benchmarks import harness
from benchmarks.bridges import EARTH_TRANSFORM, whole_plan
from benchmarks.harness import SCRATCH, Row, benchmark, command, faster, once, same, warm


def earth_file(copies):
    """Return a tiled GeoTIFF of so many Earths, one below the other."""
    path, land = SCRATCH / f"earth-{copies}.tif", harness.earth().view("u1")
    if not path.exists():
        SCRATCH.mkdir(parents=True, exist_ok=True)
        (rows, cols), crs = land.shape, "EPSG:4326" if copies == 1 else None
        options = {"tiled": True, "compress": "deflate", "bigtiff": "yes"}
        draft = path.with_suffix(".draft")
        with rasterio.open(
            draft, "w", "GTiff", cols, rows * copies, 1, crs, EARTH_TRANSFORM, "uint8", **options
        ) as raster:
            for top in range(0, rows * copies, 1024):
                lines = np.arange(top, min(top + 1024, rows * copies))
                raster.write(land[lines % rows], 1, window=((top, lines[-1] + 1), (0, cols)))
        draft.rename(path)
    return path


@benchmark
def streaming():
    options = "--unit", "cells", "--no-wrap", "--json"
    one = command("connect", earth_file(1), *options, repeats=3)
    ten = command("connect", earth_file(10), *options)
    same(
        (one.json["total"], one.json["island_count"], ten.json["island_count"]),
        (1_297_119, 25_941, 259_410),
    )
    yield Row(
        "the Earth from GeoTIFF, whole process",
        f"{one.seconds:.3g} s",
        one.megabytes,
        "MB",
        most=600,
    )
    yield Row(
        "ten Earths from GeoTIFF",
        f"{ten.seconds:.3g} s",
        ten.seconds / one.seconds,
        "times as long",
        most=12,
    )
    yield Row("ten Earths from GeoTIFF", "9.3 billion cells", ten.megabytes, "MB", most=1000)
    round_one = command("connect", earth_file(1), "--route", "euclidean", "--json", repeats=2)
    plan = round_one.json
    same((plan["unit"], plan["connected"]), ("m", True))
    detail = f"{round_one.seconds:.3g} s; {plan['total'] / 1000:,.0f} km of bridges"
    yield Row("the Earth, Euclidean, wrapped", detail, round_one.megabytes, "MB", most=3000)


@benchmark
def dask_arrays():
    chunked = da.from_array(harness.blobs(8192), 2048)
    ours, plan = warm(lambda: whole_plan(chunked))
    theirs, (_, count) = once(lambda: da.compute(*label(chunked)))
    same(plan.islands.count, count)
    yield faster("8192² blobs in 16 Dask chunks", ours, "`dask_image` labels alone", theirs, 10)


@benchmark
def text():
    noise = np.random.default_rng(0).random((2000, 2000))
    tables = {
        "0 and 1": (noise < 0.5, "%d", " ", int),
        "integers": (1000 * noise, "%d", ",", int),
        "decimals": (100 * noise, "%.3f", ",", float),
        "19-digit decimals": (noise, "%.18e", " ", float),
    }
    with tempfile.NamedTemporaryFile() as file:
        for name, (values, form, sep, kind) in tables.items():
            np.savetxt(file.name, values, form, sep)
            ours, grid = warm(lambda: skerry.read(file.name), 3)
            theirs, loaded = warm(
                lambda kind=kind, sep=sep: np.loadtxt(file.name, kind, delimiter=sep), 3
            )
            same(np.array_equal(grid.values, loaded), True)
            yield faster(f"2000² text, {name}", ours, "`numpy.loadtxt`", theirs)
