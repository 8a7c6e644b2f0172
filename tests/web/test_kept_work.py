"""The page loses no work, and says and gives only what is so."""

import csv
import json
import shutil
from pathlib import Path

import geopandas
import pytest
import shapely
from playwright.sync_api import expect

import skerry
from skerry.web.groups.view import GroupsView
from skerry.web.islands.view import IslandsView
from skerry.web.maps.view import MapsView
from skerry.web.reserves.view import ReservesView
from skerry.web.stencil.view import StencilView
from skerry.web.uploads import example

pytestmark = pytest.mark.slow

DROP = """async (panel, [name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    const drop = new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true});
    return panel.dispatchEvent(drop);
}"""


def rows_in(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def test_the_population_is_picked_or_asked_for(user):
    counties = example("counties.geojson").read()
    user.opens("Groups and districts")
    user.drops("a.geojson", counties.replace(b'"pop"', b'"P0010001"'))
    user.waits_for("--balance P0010001")
    user.drops("b.geojson", counties.replace(b'"pop"', b'"people"'))
    user.is_told("Pick the population")
    expect(user.view.locator(".stage > .picture")).to_be_visible()
    user.picks("Equal in", "people")
    user.sees("optimal")
    best = skerry.Partitions(example("counties.geojson").path, 2, balance="pop", tolerance=0.01)
    for total in best.score(best.best()).sums["pop"]:
        expect(user.view.locator(".details")).to_contain_text(f"{total:,}")


def test_a_size_typed_slowly_keeps_the_drawing_and_undo_takes_one_step(user):
    before = user.takes("map.txt").read_text().split()
    user.types("Columns", 3)
    expect(user.view.locator("svg svg")).to_have_attribute("viewBox", "0 0 3 16")
    user.types("Columns", 30)
    expect(user.view.locator("svg svg")).to_have_attribute("viewBox", "0 0 30 16")
    assert user.takes("map.txt").read_text().split() == [row.ljust(30, ".") for row in before]
    user.presses("Clear")
    user.sees("0 islands")
    user.tab.keyboard.down("Control")
    for _ in range(3):  # A key that is held repeats.
        user.tab.keyboard.down("z")
    user.tab.keyboard.up("z")
    user.tab.keyboard.up("Control")
    user.sees("9 islands")
    assert user.takes("map.txt").read_text().split() == [row.ljust(30, ".") for row in before]


def test_the_pager_ends_and_gives_the_group_that_it_shows(user):
    user.opens("Groups and districts")
    user.types("Contest input", "YYYYY\nSYSYS\nYYYYY\nYSYYS\nYYYYY")
    user.presses("Use as the map")
    user.sees("2 groups")
    user.types("Number", 9)
    user.sees("This is number 2.")
    expect(user.view.get_by_label("Number", exact=True)).to_have_value("2")
    expect(user.view.get_by_role("button", name="Next")).to_be_disabled()
    _, second = skerry.Groups(user.takes("map.txt"), 7, at_least={"A": 4})
    assert [(int(x["row"]), int(x["col"])) for x in rows_in(user.takes("CSV"))] == list(second)


def test_barriers_are_pasted_back_and_an_old_error_goes(user):
    user.types("Contest input", "YS\nSY")
    user.presses("Use as the map")
    user.is_told("paste it on Groups and districts")
    user.types("Contest input", "#.X.#\n.....\n")
    user.presses("Use as the map")
    user.waits_for("--barrier X")
    assert user.takes("map.txt").read_text() == "#.X.#\n.....\n"
    expect(user.view.locator(".note.error")).to_have_count(0)


def test_two_downloads_in_a_row_both_come(user):
    names = []
    user.tab.on("download", lambda x: names.append(x.suggested_filename))
    with user.tab.expect_download(lambda x: x.suggested_filename == "bridges.csv"):
        user.presses("Picture")
        user.presses("Bridges")
    assert names == ["plan.png", "bridges.csv"]


def test_a_click_bridges_a_piece_and_new_words_get_new_bridges(user):
    user.opens("Stencil")
    user.types("Words", "O")
    user.sees("1 loose piece, 2 bridges")
    for left in ("1 bridge of", "0 bridges"):
        user.view.locator(".sheet").press("Space")
        user.presses("Delete")
        user.sees(left)
    user.is_told("do not hold 1 piece")
    user.clicks(0.5, 0.5)
    user.sees("1 bridge of")
    expect(user.view.locator(".note")).to_have_count(0)
    user.presses("Add")
    user.sees("2 bridges of")
    user.types("Words", "OO")
    user.sees("2 loose pieces, 4 bridges")
    assert "--bridges-from" not in user.command


def test_a_cave_dropped_on_the_picture_is_filled_as_the_user_picks(user, examples):
    user.opens("Map files")
    user.sees("patches")
    cave = (examples / "cave.txt").read_text()
    assert not user.view.locator(".stage").evaluate(DROP, ["cave.txt", cave])
    user.waits_for("cave.txt --land .")
    user.drops("a.txt", b"#######\n#.###~#\n#######\n")
    user.waits_for("a.txt --land .")
    user.view.get_by_text("~", exact=True).click()
    user.sees("2 islands")
    expect(user.view.get_by_role("button", name="The joined map")).to_have_count(0)
    user.picks("Fill the joined map with", "~")
    assert user.takes("The joined map").read_text() == "#######\n#.~~~~#\n#######\n"


def test_a_table_of_costs_is_for_the_map_that_is_there(user, run, examples):
    shutil.copy(examples / "cover.tif", ".")
    user.opens("Map files")
    user.drops("cover.tif", Path("cover.tif").read_bytes())
    user.waits_for("cover.tif")
    user.drops("few.csv", b"class,cost\n2,5\n")
    user.is_told("few.csv has no cost for 3, 4, 5")
    user.drops("mine.csv", (examples / "costs.csv").read_bytes())
    user.waits_for("cover.tif --land 1 --route least-cost --cost-table")
    costs = skerry.read_costs(examples / "costs.csv")
    user.sees(str(skerry.connect("cover.tif", "least-cost", land=1, cost=costs)))


def test_a_warning_from_writing_a_file_shows(user):
    user.opens("Map files")
    woods = [shapely.box(x, 50, x + 0.01, 50.01) for x in (8, 8.02)]
    frame = geopandas.GeoDataFrame({"name": ["Oak", "Elm"]}, geometry=woods, crs=4326)
    user.drops("a.geojson", frame.to_json().encode())
    user.waits_for("a.geojson")
    user.picks("Named by", "name")
    user.picks("Task", "Rank the patches")
    user.waits_for("patches a.geojson")
    expect(user.view.locator(".note")).to_have_count(0)
    user.takes("GeoTIFF")
    user.is_told("cannot hold these ids")


def test_a_plan_is_set_among_others(user, run):
    shutil.copy(example("counties.geojson").path, ".")
    user.opens("Groups and districts")
    user.tries("A county file")
    user.types("Equal within", 5)
    user.waits_for("--tolerance 0.05")
    plan = user.takes("CSV")
    user.drops(plan.name, plan.read_bytes())
    user.sees("Of 1,000 plans from ReCom")
    facts = json.loads(run(*user.command, "--json").out)
    user.sees(f"{facts['cut_rank']:.1%} cut as little.\nIt wins {facts['wins']},")


@pytest.mark.parametrize("view", [IslandsView, GroupsView, StencilView, MapsView, ReservesView])
def test_every_download_comes_and_the_command_runs_on_them(user, run, view):
    user.opens(view.title)
    for name, settings in view.examples.items():
        user.tries(name)
        user.waits_for(settings.command.partition(" -")[0])
        user.tab.wait_for_function(
            "x => document.querySelector('.view:not(.hidden) .command').textContent.length >= x",
            arg=len(settings.command),
        )
        for button in user.view.get_by_role("button").filter(has_text="download").all():
            user.takes(button.inner_text().split("\n")[-1])
        expect(user.view.locator(".note.error")).to_have_count(0)
        printed = run(*user.command, "--overwrite")
        assert printed.status == 0, printed.err
        summary = user.view.locator(".summary").inner_text().splitlines()
        if view not in (GroupsView, ReservesView):
            assert summary[0] in printed.out + printed.err


def test_a_phone_shows_every_view(user):
    user.tab.set_viewport_size({"width": 360, "height": 740})
    for tab in user.tab.get_by_role("tab").all():
        expect(tab).to_be_in_viewport(ratio=1)
