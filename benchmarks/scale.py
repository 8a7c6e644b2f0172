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
from skerry.runtime.threads import spans


def earth_file(copies):
    """Return a tiled GeoTIFF of so many Earths, one below the other."""
    path = SCRATCH / f"earth-{copies}.tif"
    land = harness.earth().view("u1")
    if not path.exists():
        SCRATCH.mkdir(parents=True, exist_ok=True)
        rows, cols = land.shape
        crs = "EPSG:4326" if copies == 1 else None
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
    )
    yield Row(
        "ten Earths from GeoTIFF",
        f"{ten.seconds:.3g} s",
        ten.seconds / one.seconds,
        "times as long",
    )
    yield Row("ten Earths from GeoTIFF", "9.3 billion cells", ten.megabytes, "MB")
    round_one = command("connect", earth_file(1), "--route", "euclidean", "--json", repeats=2)
    plan = round_one.json
    same((plan["unit"], plan["connected"]), ("m", True))
    detail = f"{round_one.seconds:.3g} s; {plan['total'] / 1000:,.0f} km of bridges"
    yield Row("the Earth, Euclidean, wrapped", detail, round_one.megabytes, "MB")


def least_cost_files(name, side, land_in, costs_in):
    """Return two tiled GeoTIFFs of bytes. The functions give the rows of each."""
    paths = [SCRATCH / f"{name}-{side}-{kind}.tif" for kind in ("land", "cost")]
    SCRATCH.mkdir(parents=True, exist_ok=True)
    for path, rows_in in zip(paths, (land_in, costs_in), strict=True):
        if not path.exists():
            place = rasterio.Affine(30, 0, 0, 0, -30, 0)
            draft = path.with_suffix(".draft")
            options = {"tiled": True, "compress": "deflate", "zlevel": 1, "bigtiff": "yes"}
            with rasterio.open(
                draft, "w", "GTiff", side, side, 1, "EPSG:5070", place, "uint8", **options
            ) as raster:
                for top, bottom in spans(side, 1024):
                    block = rows_in(np.arange(top, bottom), np.arange(side)).astype("u1")
                    raster.write(block, 1, window=((top, bottom), (0, side)))
            draft.rename(path)
    return paths


def least_cost_process(name, side, land_in, *options):
    def costs_in(rows, cols):
        return np.random.default_rng(rows[0]).integers(1, 100, (len(rows), len(cols)), np.uint8)

    land, cost = least_cost_files(name, side, land_in, costs_in)
    return command("connect", land, "--route", "least-cost", "--cost", cost, "--no-map", *options)


@benchmark
def least_cost_streaming():
    def repeated(rows, cols):
        return harness.blobs(8192)[rows % 8192][:, cols % 8192]

    one = min(least_cost_process("blobs", 8192, repeated) for _ in range(2))
    ten = least_cost_process("blobs", 25905, repeated)
    yield Row("8192² least cost from GeoTIFFs", f"{one.seconds:.3g} s", one.megabytes, "MB")
    work = "ten times the cells, from GeoTIFFs"
    ratio = ten.seconds / one.seconds
    yield Row(work, f"{ten.seconds:.3g} s", ratio, "times as long")
    yield Row(work, ten.output.split(", ")[0], ten.megabytes, "MB")
    with harness.local_cluster() as cluster:
        flags = "--scheduler", cluster.scheduler_address
        first, *later = (least_cost_process("blobs", 8192, repeated, *flags) for _ in range(3))
    there = min(later)
    same(there.output, one.output)
    yield Row(
        "8192² least cost on a local cluster",
        f"{there.seconds:.3g} s, and {first.seconds:.3g} s on new workers",
        there.seconds / one.seconds,
        "times as long",
    )
    far = least_cost_process(
        "corners", 8192, lambda rows, cols: np.add.outer(rows, cols) % 16382 == 0
    )
    yield Row("8192², two islands in far corners", f"{far.seconds:.3g} s", far.megabytes, "MB")


@benchmark
def dask_arrays():
    chunked = da.from_array(harness.blobs(8192), 2048)
    ours, plan = warm(lambda: whole_plan(chunked))
    theirs, (_, count) = once(lambda: da.compute(*label(chunked)))
    same(plan.islands.count, count)
    yield faster("8192² blobs in 16 Dask chunks", ours, "`dask_image` labels alone", theirs)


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
