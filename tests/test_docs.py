"""The examples in the README and the manual run, and print what they show."""

import doctest
import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

import skerry

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def beside_the_examples(tmp_path, monkeypatch, examples):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "pycon")], ids=lambda page: page.name
)
def test_python_examples(beside_the_examples, page):
    session = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page.name, None, 0
    )
    assert doctest.DocTestRunner(optionflags=FLAGS).run(session).failed == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name
)
def test_shell_examples(beside_the_examples, page):
    for example in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, expected = example.replace("\\\n", "").split("\n", 1)
        printed = subprocess.check_output(command, shell=True, text=True)
        assert doctest.OutputChecker().check_output(expected, printed, FLAGS), printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / path).exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in (page.parent / path).read_text().lower()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [name for name in skerry.__all__ if not name.endswith(("Error", "Warning"))]
)
def test_each_public_name_has_an_example_that_runs(beside_the_examples, name):
    text = getattr(skerry, name).__doc__
    session = doctest.DocTestParser().get_doctest(text, {"skerry": skerry}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=FLAGS).run(session)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_tables_and_headings_stand_apart(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    assert re.findall(r"^(?:\|.*\n[^|\n].*|[^|\n].*\n\|.*|.+\n#.*)", prose, re.MULTILINE) == []
