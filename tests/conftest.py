import io
import itertools
import json
import signal
import sys
import time
from pathlib import Path
from typing import NamedTuple

import matplotlib
import pytest

from skerry.cli import program
from skerry.labeling import strips
from skerry.runtime import kernels

ROOT = Path(__file__).parent.parent
matplotlib.use("agg")
# A background job starts with Ctrl-C ignored, and its child processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """Start with the files of a few long tests, so that no worker is left alone at the end."""
    items.sort(key=lambda item: not item.nodeid.startswith(("tests/web", "tests/test_docs")))


@pytest.fixture(params=["interpreted", "compiled"])
def both_ways(request, monkeypatch):
    """Run the kernels both ways. The value scales a property test's number of cases."""
    compiled = "checked" if kernels.mode == "checked" else "always"
    monkeypatch.setattr(kernels, "mode", "never" if request.param == "interpreted" else compiled)
    return 1 if request.param == "interpreted" else 5


@pytest.fixture
def set_strip_height(monkeypatch):
    return lambda height: monkeypatch.setattr(strips, "strip_height", lambda *_: height)


@pytest.fixture
def steady_clock(monkeypatch):
    """Let each look at the clock take 2 ms, so that a time limit ends at the same step anywhere."""
    ticks = itertools.count()
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks) / 500)


@pytest.fixture
def faults(shared_folder):
    return shared_folder / "faults"


@pytest.fixture
def examples():
    return ROOT / "examples"


@pytest.fixture
def shared_cases():
    def load(name):
        path = ROOT.parent / "shared" / "cases" / name
        if not path.exists():
            pytest.skip(f"the published cases ({name}) are not beside the checkout")
        return json.loads(path.read_text())

    return load


@pytest.fixture
def shared_folder():
    if not (ROOT.parent / "shared" / "cases").exists():
        pytest.skip("the published cases are not beside the checkout")
    return ROOT.parent / "shared" / "cases"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        status = program.run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run
