"""Files larger than memory, Dask, text, and whole processes."""

import compileall
import tempfile
from pathlib import Path

import dask.array as da
import numpy as np
import rasterio
from dask_image.ndmeasure import label

import skerry
from benchmarks import harness
from benchmarks.bridges import EARTH_TRANSFORM, whole_plan
from benchmarks.harness import SCRATCH, Row, benchmark, command, faster, once, python, same, warm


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
            yield faster(f"2000² text, {name}", ours, "`numpy.loadtxt`", theirs, 1)


@benchmark
def start_up():
    compileall.compile_dir(Path(skerry.__file__).parent, quiet=1)  # As pip does, and did for NumPy.
    numpy = python("-c", "import numpy", repeats=15).seconds
    for problem in ("17472", "1941"):
        arguments = "judge", problem, f"examples/{problem}.txt"
        judged = command(*arguments, repeats=15)
        same(judged.output, command(*arguments, "--check").output)
        detail = f"{judged.seconds:.3g} s; `import numpy` {numpy:.3g} s"
        yield Row(
            f"`skerry judge {problem}`, whole process",
            detail,
            judged.seconds / numpy,
            "times as long",
            most=2.5,
        )
    path = harness.saved("blobs", harness.blobs(2048))
    ours = command("islands", path, repeats=5)
    program = f"import cv2, numpy; land = numpy.load('{path}').view('u1'); "
    program += "print(cv2.connectedComponents(land, connectivity=4)[0] - 1)"
    theirs = python("-c", program, repeats=5)
    same(ours.output.split()[0].replace(",", ""), theirs.output.strip())
    yield faster(
        "2048² blobs, `skerry islands`, whole process",
        ours.seconds,
        "an OpenCV script",
        theirs.seconds,
    )


@benchmark
def first_run():
    land, seats = (
        harness.saved("blobs", harness.blobs(2048)),
        harness.saved("seats", harness.parties(300, 300)),
    )
    districts = "examples/precincts.txt", "--size", 20
    weights = harness.saved("weights", np.arange(140).reshape(14, 10) % 7)
    for name, arguments in {
        "islands": (land,),
        "connect": (land,),
        "connect --route euclidean": (land,),
        "connect --route least-cost": (land,),
        "count --engine grow": (seats, "--size", 5),
        "count --engine slide": (seats, "--size", 7),
        "count --engine sweep": districts,
        "list --limit 100000": districts,
        "sample --seed 1": districts,
        "best": (*districts, "--weights", weights),
    }.items():
        with tempfile.TemporaryDirectory() as cache:
            cold, again = (
                command(*name.split(), *arguments, NUMBA_CACHE_DIR=cache) for _ in range(2)
            )
        same(cold.output, again.output)
        detail = f"{cold.seconds:.3g} s, then {again.seconds:.3g} s"
        yield Row(f"first `skerry {name}`", detail, cold.seconds - again.seconds, "s compiling")
