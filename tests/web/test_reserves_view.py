"""The Reserves view, on each kind of file."""

import csv
import io
import json
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from skerry.web.uploads import example

pytestmark = pytest.mark.slow

TABLES = {
    "pu.dat": "id,cost,status,xloc,yloc\n1,1,0,0,0\n2,5,0,1,1\n3,9,2,2,2\n",
    "spec.dat": "id,target,name\n1,2,owl\n",
    "puvspr.dat": "species,pu,amount\n1,1,1\n1,2,1\n1,3,1\n",
}


def zipped(inputs):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("park/input.dat", f"INPUTDIR {inputs}\nPUNAME pu.dat\n")
        for name, text in TABLES.items():
            archive.writestr(f"park/input/{name}", text)
    return data.getvalue()


def check_command(user, run):
    """What the page gives is what its command writes."""
    assert run(*user.command, "-o", "a.csv", "--table", "b.csv", "--overwrite").status == 0
    assert user.takes("Units").read_text() == Path("a.csv").read_text()
    assert user.takes("Targets").read_text() == Path("b.csv").read_text()
    return list(csv.DictReader(Path("a.csv").read_text().splitlines()))


def test_rasters_with_a_lock_and_a_budget(user, run):
    user.opens("Reserves")
    user.sees("cost 1,190")
    for name, text in (
        ("owls.csv", "0,0,0\n0,0,7\n4,0,0\n"),
        ("cost.csv", "2,3,4\n5,6,7\n8,9,9\n"),
    ):
        Path(name).write_text(text)
        user.drops(name, text.encode())
        user.waits_for(name)
    user.sees("cost 7,")
    user.clicks(0.45, 0.5)
    user.waits_for("--locked-in 1,1")
    user.sees("cost 13,")
    user.types("Budget", "much")
    user.is_told("\u201cBudget\u201d is a number")
    user.types("Budget", 12)
    user.sees("0 of 1 target met")
    assert [x["selected"] for x in check_command(user, run)] == list("000010000")


def test_polygons_with_their_own_fields(user, run):
    Path("land.geojson").write_bytes(example("counties.geojson").read())
    user.opens("Reserves")
    user.drops("land.geojson", Path("land.geojson").read_bytes())
    user.is_told("pick the fields")
    user.picks("Cost", "pop")
    user.view.locator(".q-select", has_text="Fields that are features").click()
    user.tab.get_by_role("option", name="dem").click()
    user.tab.keyboard.press("Escape")
    user.sees("optimal")
    user.presses("Lock out")
    user.clicks(0.4, 0.45)
    user.waits_for("--locked-out 'County")
    units = {x["id"]: x["selected"] for x in check_command(user, run)}
    assert units[user.command[-1]] == "0"
    expect(user.view.get_by_role("button", name="GeoTIFF")).to_have_count(0)


def test_marxans_own_locks_stay_and_its_files_are_in_the_archive(user, run):
    zipfile.ZipFile(io.BytesIO(zipped("input"))).extractall()
    user.opens("Reserves")
    user.drops("park.zip", zipped("input"))
    user.sees("cost 10,")
    user.types("Unit", 2)
    user.tab.keyboard.press("Enter")
    user.sees("cost 14,")
    assert [x["selected"] for x in check_command(user, run)] == list("011")
    assert json.loads(run(*user.command, "--json").out)["cost"] == 14
    user.drops("other.zip", zipped(Path("park/input").resolve()))
    user.is_told("outside the archive")
