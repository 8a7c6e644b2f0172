"""Errors and warnings name the cause, and say what to try."""

import errno
import os
import signal
import sqlite3
import subprocess
import sys
import warnings
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import skerry
from skerry.cli import console
from skerry.formatting import in_bytes, in_time
from skerry.runtime import limits

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell and signals")


@pytest.mark.parametrize("table", ["class,cost\n1,1\n5", "1,1\n0,2\n5", "cost,class\n1,1\n2,0\n3"])
def test_a_cost_table_with_a_short_row(run, tmp_path, table):
    (tmp_path / "costs.csv").write_text(table)
    done = run("connect", "-", "--route", "least-cost", "--cost-table", "costs.csv", stdin="1 0 1")
    assert done.status == 2
    assert "must hold a class and a cost" in done.err


@on_posix
@pytest.mark.parametrize(
    ("redirection", "status"), [("- <&-", 2), ("1941.txt >&-", 0), ("nowhere 2>&-", 2)]
)
def test_closed_streams(examples, redirection, status):
    command = f'"$0" -m skerry count --size 2 {redirection}'
    done = subprocess.run(["sh", "-c", command, sys.executable], cwd=examples, capture_output=True)
    assert done.returncode == status
    assert b"Traceback" not in done.stderr


@on_posix
@pytest.mark.parametrize("module", ["click", "numpy._core._multiarray_umath"])
def test_ctrl_c_during_start_up(examples, module):
    program = (
        "import os, sys, skerry.cli; sys.addaudithook(lambda event, arguments: event == 'import' "
        f"and arguments[0] == '{module}' and os.kill(os.getpid(), {signal.SIGINT:d})); "
        "skerry.cli.main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, "count", examples / "1941.txt"], capture_output=True
    )
    assert (done.returncode, done.stderr) == (130, b"skerry: error: interrupted\n")


def test_only_a_damaged_file_is_called_damaged(run, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.sqlite")) as database:
        database.execute("CREATE TABLE notes (text)")
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.7\n\0\0")
    (tmp_path / "a.png").write_text("1 0 1")
    (tmp_path / "a.bin").write_bytes(b"\x01\0\0\0" * 99)
    for name in ("a.sqlite", "a.pdf", "a.png", "a.bin"):
        done = run("islands", name)
        assert done.status == 2
        assert "damaged" not in done.err


@pytest.mark.slow
def test_a_refusal_suggests_only_what_was_not_tried():
    for options in ({}, {"containing": [(50, 50)]}):
        with pytest.raises(skerry.TooLargeError) as refusal:
            skerry.Groups(np.ones((100, 100)), 60, **options).count()
        assert ("containing=" in str(refusal.value)) == (not options)
        assert "e+" not in str(refusal.value)
    assert in_time(1021 * 31_557_600) == "1,020 years"
    assert in_bytes(1.234e20) == "123,000 PB"


def test_a_size_larger_than_the_map():
    with pytest.warns(skerry.SkerryWarning, match="size 7 is larger than the map's 6 cells"):
        assert skerry.Groups(np.ones((2, 3)), (7, 9)).count() == 0


@pytest.mark.parametrize(
    ("text", "options", "advice"),
    [
        ("1 0\n0 1", [], "allow any angle with --route euclidean"),
        ("1 0 0 1", ["--route", "euclidean", "--max-length", 1], "raise --max-length."),
        ("1 0 1", ["--min-length", 2], "lower --min-length"),
        ("1 2 1", ["--land", 1, "--barrier", 2, "--route", "least-cost"], "a gap in the barriers"),
    ],
)
def test_islands_that_cannot_be_joined(run, text, options, advice):
    assert advice in run("connect", "-", *options, stdin=text).out


def test_the_judge_says_when_a_gap_is_too_short(run):
    assert (
        "too short for a bridge, so these pairs have none: 1 - 2"
        in run("judge", 17472, "--explain", stdin="1 3\n1 0 1").out
    )
    assert "too short" not in run("judge", 17472, "--explain", stdin="1 4\n1 0 0 1").out


@pytest.mark.parametrize("route", ["straight", "euclidean", "least-cost"])
def test_a_bridge_over_nodata(set_strip_height, route):
    set_strip_height(1)
    grid = skerry.Grid([[1, 9], [0, 0], [9, 0], [1, 0]], nodata=9)
    with pytest.warns(skerry.SkerryWarning, match=r"crosses nodata at \(2, 0\).*barrier='nodata'"):
        skerry.connect(grid, route, **{"moves": 4} if route == "least-cost" else {})
    with warnings.catch_warnings(action="error"):
        skerry.connect(skerry.Grid([[1, 0, 1, 9]], nodata=9), route)


def test_cpu_quotas_of_both_cgroup_versions(tmp_path):
    for name, text in {
        "proc/self/cgroup": "4:cpu,cpuacct:/a/b\n0::/c\n",
        "sys/fs/cgroup/cpu/a/b/cpu.cfs_quota_us": "-1\n",
        "sys/fs/cgroup/cpu/a/b/cpu.cfs_period_us": "100000\n",
        "sys/fs/cgroup/cpu/a/cpu.cfs_quota_us": "250000\n",
        "sys/fs/cgroup/cpu/a/cpu.cfs_period_us": "100000\n",
        "sys/fs/cgroup/c/cpu.max": "500000 100000\n",
        "sys/fs/cgroup/cpu.max": "max 100000\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert limits.cgroup_core_limits(str(tmp_path)) == [5, 3]


def test_memory_on_windows(monkeypatch):
    def report(status):
        assert status[0] == 64
        status[1] = 4000
        return 1

    windows = SimpleNamespace(kernel32=SimpleNamespace(GlobalMemoryStatusEx=report))
    monkeypatch.setattr("ctypes.windll", windows, raising=False)
    monkeypatch.setattr(sys, "platform", "win32")
    assert limits.default_memory() == 3000


def test_a_closed_pipe_on_windows_is_no_error(run, monkeypatch, examples):
    def closed(*_, **__):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(console, "sys", SimpleNamespace(platform="win32", stderr=sys.stderr))
    monkeypatch.setattr(sys.stdout, "write", closed)
    assert run("count", examples / "1941.txt").status == 0
    assert run("list", examples / "1941.txt", "--size", 1, "-o", "all.csv").status == 0
    assert len(Path("all.csv").read_text().split()) == 26
