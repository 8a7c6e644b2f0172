"""Timing, memory, inputs, and the rows of the report."""

import json
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from examples.make_examples import earth as load_earth

ROOT = Path(__file__).parent.parent
SCRATCH = ROOT / "build" / "bench"
CASES = ROOT.parent / "shared" / "cases"  # Published files, which are not in the repository.
BENCHMARKS = {}


def benchmark(function):
    BENCHMARKS[function.__name__] = function
    return function


class Row(NamedTuple):
    """`figure` is a speed-up over a `peer`, unless it has a `unit`."""

    work: str
    detail: str
    figure: float
    unit: str = ""
    peer: str = ""

    @property
    def shown(self):
        return _rounded(self.figure)

    def markdown(self):
        result = f"{self.shown} {self.unit or 'times faster'}"
        if not self.unit and self.figure < 1:
            result = f"{_rounded(1 / self.figure)} times as long"
        return f"| {self.work} | {self.detail} | {result} |"


def _rounded(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def faster(work, ours, peer, theirs, first=None):
    at_first = f", the first call {first:.3g} s" if first else ""
    return Row(work, f"{ours:.3g} s{at_first}; {peer} {theirs:.3g} s", theirs / ours, peer=peer)


def once(job):
    start = time.perf_counter()
    answer = job()
    return time.perf_counter() - start, answer


def warm(job, repeats=5):
    """Return the best time of some runs after a first, and the answer."""
    answer = job()
    return min(once(job)[0] for _ in range(repeats)), answer


def same(ours, theirs):
    """Compare answers: exactly, unless they are floats."""
    if not (np.isclose(ours, theirs, rtol=1e-9) if isinstance(ours, float) else ours == theirs):
        raise SystemExit(f"the answers differ: {ours} and {theirs}")


class Process(NamedTuple):
    seconds: float
    megabytes: float
    status: int
    output: str

    @property
    def json(self):
        return json.loads(self.output)


# A child's peak memory starts at its parent's, so a small process in between does the measuring.
_MEASURE = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
peak *= 1 if sys.platform == "darwin" else 1024
print(json.dumps([time.perf_counter() - start, peak / 1e6, done.returncode, done.stdout]))
"""


def python(*arguments, repeats=1, status=0, interpreter=sys.executable, **environment):
    """Run Python as a whole process, and return the quickest of some runs."""
    command = [sys.executable, "-c", _MEASURE, str(interpreter), *map(str, arguments)]
    runs = [
        Process(
            *json.loads(subprocess.check_output(command, cwd=ROOT, env=os.environ | environment))
        )
        for _ in range(repeats)
    ]
    same({run.status for run in runs}, {status})
    return min(runs)


def command(*arguments, **options):
    return python("-m", "skerry", *arguments, **options)


def in_fresh_processes(name, values, **environment):
    """Return the medians over five processes of our first call, our median one, and the peer's."""
    path = saved("fresh", values)
    times = [python("-m", "benchmarks.fresh", name, path, **environment).json for _ in range(5)]
    path.unlink()
    return np.median(times, axis=0)


def local_cluster():
    from distributed import LocalCluster

    return LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1")


def saved(name, array):
    SCRATCH.mkdir(parents=True, exist_ok=True)
    np.save(SCRATCH / name, array)
    return SCRATCH / f"{name}.npy"


earth = cache(load_earth)


@cache
def blobs(side):
    noise = np.random.default_rng(0).random((side, side), np.float32)
    return ndimage.gaussian_filter(noise, 6) > 0.515


def noise(side):
    return np.random.default_rng(0).random((side, side)) < 0.3


def parties(rows, cols):
    """Return a map on which exactly half of the cells, at random, are S."""
    return np.where(np.random.default_rng(0).permutation(rows * cols) % 2, "S", "Y").reshape(
        rows, cols
    )
