"""Strips, streaming and Dask must all give the one plan."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import dask
import dask.array as da
import distributed
import numpy as np
import plain
import pytest
import xarray
from rasterio import Affine

import skerry
from skerry.bridges.engine.least_cost import cluster_tiles, tiling
from skerry.io import detect


def facts(plan):
    arrays = plan.islands.labels(), plan.carved(2), plan.islands.areas, plan.links(3e6)
    return plan.bridges.tolist(), *(np.asarray(array).tolist() for array in arrays)


def spiral(side):
    land = np.zeros((side, side), bool)
    for ring in range(0, side // 2, 2):
        far = side - 1 - ring
        land[ring, max(ring - 2, 0) : far + 1] = land[far, ring : far + 1] = True
        land[ring:far, far] = land[ring + 2 : far, ring] = True
    return land


def random_case(rng):
    values = plain.random_land(rng, rng.integers(5, 40, 2)).astype("u1")
    options = {"adjacency": rng.choice([4, 8]), "wrap": rng.random() < 0.5}
    options |= {"min_cells": rng.choice([1, 3])}
    if rng.random() < 0.3:
        return values[:14, :14], options | {"route": "euclidean"}
    values[rng.random(values.shape) < 0.05] = 2
    return values, options | {"barrier": 2}


@pytest.mark.slow
def test_strips_and_workers_change_nothing(both_ways, set_strip_height):
    rng = np.random.default_rng(9)
    for _ in range(2 * both_ways):
        values, options = random_case(rng)
        if rng.random() < 0.3:
            values = skerry.Grid(values, Affine(1, 0, 0, 0, -2, 80), "EPSG:4326")
        set_strip_height(100)
        expected = facts(skerry.connect(values, workers=1, **options))
        for height in (1, 2, 3, 7):
            set_strip_height(height)
            assert facts(skerry.connect(values, workers=rng.integers(1, 4), **options)) == expected


@pytest.mark.slow
def test_chunks_change_nothing(set_strip_height):
    rng = np.random.default_rng(10)
    for _ in range(8):
        values, options = random_case(rng)
        set_strip_height(rng.choice([1, 4, 100]))
        chunked = da.from_array(values, tuple(rng.integers(2, 20, 2)))
        plan = skerry.connect(
            chunked if rng.random() < 0.5 else xarray.DataArray(chunked), **options
        )
        assert isinstance(plan.islands.labels(), da.Array)
        assert isinstance(plan.carved(), da.Array)
        assert facts(plan) == facts(skerry.connect(values, **options))


def test_a_spiral_across_many_strips(set_strip_height):
    set_strip_height(1)
    land = spiral(81)
    assert plain.label(land).max() == 1
    for source in (land, da.from_array(land, 7)):
        assert skerry.find_islands(source).cell_counts.tolist() == [land.sum()]


def test_cells_that_touch_only_at_a_chunks_corner(set_strip_height):
    set_strip_height(2)
    for land in (np.eye(4), np.eye(4)[::-1]):
        assert skerry.find_islands(da.from_array(land, 2), adjacency=8).count == 1


@pytest.fixture
def streaming(monkeypatch, set_strip_height):
    monkeypatch.setattr(detect, "_CELLS_WORTH_STREAMING", 0)
    set_strip_height(16)


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_files_are_read_by_windows(streaming, tmp_path):
    rng = np.random.default_rng(11)
    land, barrier = (rng.random((2, 50, 40)) < [[[0.3]], [[0.05]]]).astype("u1")
    np.save(tmp_path / "rows.npy", land)
    np.save(tmp_path / "columns.npy", np.asfortranarray(land.astype(">i2")))
    np.save(tmp_path / "barrier.npy", barrier)
    plain.write_raster(
        tmp_path / "map.tif", land, nodata=9, tiled=True, blockxsize=16, blockysize=16
    )
    expected = facts(skerry.connect(land, barrier=barrier, min_cells=2))
    for name in ("rows.npy", "columns.npy", "map.tif"):
        plan = skerry.connect(tmp_path / name, barrier=tmp_path / "barrier.npy", min_cells=2)
        assert facts(plan) == expected
    (tmp_path / "map.tif").write_bytes(b"other")
    with pytest.raises(skerry.InputError, match="changed"):
        plan.islands.labels()


@pytest.mark.slow
def test_streaming_memory_does_not_grow_with_the_area(streaming, tmp_path):
    land = np.zeros((32_000, 2000), bool)  # Memory follows the width, and the log of the height.
    land[::500, ::500] = True
    np.save(tmp_path / "map.npy", land)
    skerry.connect(tmp_path / "map.npy").islands.save(tmp_path / "warm.tif")
    tracemalloc.start()
    plan = skerry.connect(tmp_path / "map.npy", workers=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert plan.islands.count == 256
    assert peak < land.size / 10


def test_a_truncated_geotiff(streaming, run, tmp_path):
    noise = np.random.default_rng(12).integers(0, 2, (300, 300), "u1")
    path = plain.write_raster(tmp_path / "cut.tif", noise, Affine.scale(2), compress="deflate")
    path.write_bytes(path.read_bytes()[:8000])
    (tmp_path / "out.csv").write_text("older")
    status, _, err = run("connect", path, "-o", "out.csv", "--overwrite")
    assert (status, err.count("\n")) == (2, 1)
    assert "cut.tif: the raster is damaged, truncated" in err
    assert (tmp_path / "out.csv").read_text() == "older"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["out.tif", "out.npy", "out.csv", "out.png"])
def test_a_full_disk(tmp_path, examples, name):
    """A cap on the size of files makes writes fail as they do on a full disk."""
    (tmp_path / name).write_text("older")
    program = "import resource, skerry.cli; resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))"
    command = ["connect", examples / "korea.tif", "-o", tmp_path / name, "--overwrite"]
    done = subprocess.run(
        [sys.executable, "-Bc", program + "; skerry.cli.main()", *command],
        capture_output=True, text=True, env=os.environ | {"SKERRY_JIT": "never"},
    )  # fmt: skip
    assert done.returncode == 2
    assert f"{name}: cannot write it" in done.stderr
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [(name, "older")]


def test_ctrl_c_while_writing(streaming, tmp_path):
    writing = []

    def interrupt(done, _):
        if writing and done == 2:
            signal.raise_signal(signal.SIGINT)

    islands = skerry.find_islands(np.eye(64), progress=interrupt)
    writing.append((tmp_path / "out.tif").write_text("older"))
    with pytest.raises(KeyboardInterrupt):
        islands.save(tmp_path / "out.tif", overwrite=True)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out.tif", "older")]


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        dask.config.set({"distributed.scheduler.http.routes": []}),
        distributed.LocalCluster(n_workers=2, processes=True, **options) as cluster,
    ):
        yield cluster


@pytest.mark.slow
def test_the_command_line_on_a_cluster(cluster, streaming, run, examples):
    for command in ("connect", "islands"):
        arguments = command, examples / "korea.tif", "--json", "--min-cells", 2
        with distributed.Client(cluster) as client, distributed.get_task_stream(client) as stream:
            there = run(*arguments, "--scheduler", cluster.scheduler_address).json
        assert stream.data
        assert there == run(*arguments).json


@pytest.mark.slow
def test_a_worker_dies_mid_run(cluster, set_strip_height, tmp_path):
    set_strip_height(8)
    land = np.random.default_rng(13).random((96, 50)) < 0.3
    marker = str(tmp_path / "died")

    def die_once(block, block_id):
        if block_id == (6, 0) and not os.path.exists(marker):
            open(marker, "w").close()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    chunked = da.from_array(land, (8, 25)).map_blocks(die_once, meta=land[:0])
    with distributed.Client(cluster):
        assert facts(skerry.connect(chunked)) == facts(skerry.connect(land))
    assert os.path.exists(marker)


def both_jobs(seed):
    land = np.random.default_rng(seed).random((700, 700)) < 0.2
    return skerry.connect(land).total, skerry.Groups(np.ones((8, 8 + seed))).count()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("start", ["threads", "fork", "spawn"])
def test_calls_from_threads_and_processes(start):
    expected = list(map(both_jobs, range(3)))
    context = None if start == "threads" else multiprocessing.get_context(start)
    with ProcessPoolExecutor(2, context) if context else ThreadPoolExecutor(3) as pool:
        assert list(pool.map(both_jobs, range(3))) == expected


@pytest.mark.slow
def test_least_cost_on_a_cluster_that_loses_a_worker(cluster, monkeypatch):
    rng = np.random.default_rng(14)
    land, costs = rng.random((90, 80)) < 0.01, rng.integers(0, 9, (90, 80))
    expected, killed = skerry.connect(land, "least-cost", cost=costs), []
    monkeypatch.setattr(tiling, "_SIDE", 16)
    with distributed.Client(cluster) as client, distributed.get_task_stream(client) as stream:
        client.wait_for_workers(2)
        victim = next(iter(client.run(os.getpid).values()))

        def kill_once(done, total):
            if total > 30 and done > 8 and not killed:
                killed.append(os.kill(victim, signal.SIGKILL))

        plan = skerry.connect(land, "least-cost", cost=costs, progress=kill_once)
    assert killed
    assert len(stream.data) > 30
    assert plan.bridges.tolist() == expected.bridges.tolist()
    np.testing.assert_array_equal(plan.carved(), expected.carved())


def chain_importance(**options):
    links = [(patch, patch + 1, 1) for patch in range(1, 200)]
    return skerry.PatchGraph(np.ones(200), links, **options).importance("PC", 5).tolist()


@pytest.mark.slow
def test_a_patch_graph_waits_for_a_worker_and_outlives_it():
    expected, killed = chain_importance(), []
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        dask.config.set({"distributed.scheduler.http.routes": []}),
        distributed.LocalCluster(n_workers=0, processes=True, **options) as empty,
        distributed.Client(empty) as client,
    ):

        def kill_once(done, total):
            if not killed:
                (victim,) = client.run(os.getpid).values()
                killed.append(os.kill(victim, signal.SIGKILL))

        empty.adapt(minimum=0, maximum=1, interval="100ms", wait_count=1000)
        assert chain_importance(progress=kill_once) == expected
    assert killed


@pytest.mark.slow
def test_workers_read_their_own_costs(cluster, streaming, run, monkeypatch, tmp_path):
    rng = np.random.default_rng(15)
    place = Affine(30, 0, 0, 0, -30, 0), "EPSG:5070"
    islands = (rng.random((90, 80)) < 0.01).astype("u1")
    land = plain.write_raster(tmp_path / "land.tif", islands, *place)
    prices = rng.integers(0, 9, (90, 80), "u1")
    costs = plain.write_raster(tmp_path / "cost.tif", prices, *place, nodata=0)
    monkeypatch.setattr(tiling, "_SIDE", 16)
    arguments = "connect", land, "--route", "least-cost", "--cost", costs, "--wrap", "--json"
    expected = run(*arguments).json
    monkeypatch.setattr(cluster_tiles, "send", None)  # So that no cell can be sent from here.
    with distributed.Client(cluster) as client, distributed.get_task_stream(client) as stream:
        assert run(*arguments, "--scheduler", cluster.scheduler_address).json == expected
    assert sum("_search_band" in task["key"] for task in stream.data) >= 6
