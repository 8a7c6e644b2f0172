"""Whole processes, from a wheel in a new environment, and a script of OpenCV beside them."""

import shutil
import subprocess
import sys
import tempfile
from functools import cache, partial
from statistics import median

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from benchmarks import harness
from benchmarks.harness import ROOT, SCRATCH, Row, benchmark, python, same

FOLDER = SCRATCH / "installed"
ROUNDS = 101  # One short process can take half as long again as the next.


@cache
def installed():
    """Return the Python of a new environment that has Skerry's wheel and OpenCV."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    subprocess.check_call([sys.executable, "-m", "venv", FOLDER])
    pip = [FOLDER / "bin" / "python", "-m", "pip", "--quiet"]
    quietly = partial(subprocess.run, check=True, capture_output=True)
    quietly([*pip, "wheel", "--no-deps", "--wheel-dir", FOLDER, ROOT])
    quietly([*pip, "install", *FOLDER.glob("*.whl"), "opencv-python-headless"])
    return FOLDER / "bin" / "python"


def process(*arguments, **environment):
    return python(*arguments, interpreter=installed(), **environment)


def medians(jobs, repeats):
    """Run some jobs in turn, so that a slow spell of the machine affects all alike."""
    rounds = [[job() for job in jobs] for _ in range(repeats)]
    return [median(each) for each in zip(*rounds, strict=True)]


@benchmark
def start_up():
    path = harness.saved("blobs", harness.blobs(2048))
    ours = partial(process, "-m", "skerry", "connect", path)
    script = f"import cv2, numpy; land = numpy.load('{path}').view('u1'); "
    script += "print(cv2.connectedComponents(land, connectivity=4)[0] - 1)"
    theirs = partial(process, "-c", script)
    first = ours()
    same(first.output.splitlines()[-1].split()[0].replace(",", ""), theirs().output.strip())
    later, peer = medians([lambda: ours().seconds, lambda: theirs().seconds], ROUNDS)
    for name, seconds in ((", the very first run", first.seconds), ("", later)):
        detail = f"{seconds:.3g} s; an OpenCV script {peer:.3g} s"
        work = f"`skerry connect`, 2048² blobs{name}"
        yield Row(work, detail, seconds / peer, "times as long")
    for problem, answer in (("17472", 10), ("1941", 7)):
        job = partial(process, "-m", "skerry", "judge", problem, f"examples/{problem}.txt")
        same(int(job().output), answer)
        jobs = [lambda job=job: job().seconds, lambda: process("-c", "import numpy").seconds]
        seconds, numpy_alone = medians(jobs, ROUNDS)
        detail = f"{seconds:.3g} s; importing NumPy {numpy_alone:.3g} s"
        yield Row(f"`skerry judge {problem}`", detail, seconds / numpy_alone, "times as long")


# It runs a command, and fails if Numba was imported.
_WITHOUT_NUMBA = (
    "import atexit, os, sys, skerry.cli; "
    "atexit.register(lambda: 'numba' in sys.modules and os._exit(9)); skerry.cli.main()"
)


@benchmark
def first_run():
    land = harness.saved("blobs", harness.blobs(2048))
    seats = harness.saved("seats", harness.parties(300, 300))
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
        with tempfile.TemporaryDirectory() as folder:
            cold, again = (
                process("-c", _WITHOUT_NUMBA, *name.split(), *arguments, SKERRY_CACHE_DIR=folder)
                for _ in range(2)
            )
        same(cold.output, again.output)
        detail = f"{cold.seconds:.3g} s, then {again.seconds:.3g} s"
        yield Row(f"first `skerry {name}`", detail, cold.seconds - again.seconds, "s more")


@benchmark
def listing():
    arguments = "list", "examples/precincts.txt", "--size", 20, "--limit", 100_000
    ours = partial(process, "-m", "skerry", *arguments)
    same(ours().output.count("\n\n") + 1, 100_000)
    seconds = median(ours().seconds for _ in range(5))
    yield Row("`skerry list --limit 100000`", "size 20 on 14 x 10", seconds, "s")


@benchmark
def stencil():
    logo = Image.new("RGB", (4000, 3000), "white")
    pen = ImageDraw.Draw(logo)
    font = ImageFont.load_default(420)
    for radius, colour in ((1450, "navy"), (1200, "gold"), (950, "red")):
        pen.circle((2000, 1500), radius, outline=colour, width=130)
    pen.text((2000, 1500), "BOARD\n1869", "black", font, "mm", align="center", stroke_width=12)
    SCRATCH.mkdir(parents=True, exist_ok=True)
    logo.save(SCRATCH / "logo.png")
    arguments = SCRATCH / "logo.png", "--width", "200mm", "-o", SCRATCH / "logo.svg", "--overwrite"
    job = partial(process, "-m", "skerry", "stencil", *arguments)
    (seconds,) = medians([lambda: job().seconds], 5)
    yield Row("`skerry stencil`, a 4,000 x 3,000 logo", job().output.strip(), seconds, "s")


_CAVES = """
import json, sys, time, numpy, skerry
times, totals = [], []
for cave in numpy.load(sys.argv[1]):
    start = time.perf_counter()
    plan = skerry.connect(cave, sys.argv[2])
    totals.append(plan.total)
    plan.carved()
    times.append(time.perf_counter() - start)
print(json.dumps({"stall": max(times[1:]), "totals": totals}))
"""


@benchmark
def caves():
    noise = np.random.default_rng(0).random((1000, 50, 80))
    path = harness.saved("caves", ndimage.gaussian_filter(noise, (0, 1.5, 1.5)) > 0.52)
    for route in ("straight", "euclidean", "least-cost"):
        runs = [process("-c", _CAVES, path, route) for _ in range(3)]
        same(runs[0].json["totals"], runs[1].json["totals"])
        stall = f"longest map after the first {1000 * runs[0].json['stall']:.2g} ms"
        yield Row(f"1,000 caves of 80 x 50, {route}", stall, median(x.seconds for x in runs), "s")
