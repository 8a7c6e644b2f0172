"""Each view's main job in a browser. What it downloads is what its command writes."""

import json
import shutil
import zipfile
from pathlib import Path

import ezdxf
import geopandas
import numpy as np
import pypdf
import pytest
from playwright.sync_api import expect

import skerry
from skerry.web.uploads import example

pytestmark = pytest.mark.slow


def written_by(run, command, name):
    assert run(*command, "-o", name).status == 0
    return Path(name).read_bytes()


def test_islands_are_painted_and_joined(user, run):
    user.types("Contest input", "3 5\n1 0 0 0 1\n0 0 0 0 0\n0 0 0 0 0")
    user.presses("Use as the map")
    user.sees("2 islands, 1 bridge, total 3 cells")
    user.drags((1.5, 2.5), (3.5, 2.5))
    user.sees("cannot all be joined")
    user.picks("Route", "By filling the fewest cells")
    user.sees("3 islands, 4 cells filled")
    user.presses("Barrier")
    user.drags((2.5, 0.5))
    user.picks("Route", "Bending around barriers")
    user.waits_for("--barrier X --route least-cost")
    assert user.takes("map.txt").read_text() == "#.X.#\n.....\n.###.\n"
    assert user.takes("Bridges").read_bytes() == written_by(run, user.command, "a.csv")
    user.presses("Copy the map")
    contest = "#.X.#\n.....\n.###.\n"
    expect(user.view.get_by_label("Contest input")).to_have_value(contest)
    assert user.tab.evaluate("navigator.clipboard.readText()") == contest
    for _ in range(4):  # The stroke over three cells is one step.
        user.presses("Undo")
    user.sees("2 islands, 1 bridge, total 3 cells")


def test_the_keyboard_paints_and_undoes(user):
    user.presses("Clear")
    user.sees("0 islands")
    for key in ("Space", "ArrowRight", "ArrowRight", "ArrowRight", "Shift+ArrowDown"):
        user.view.locator(".sheet").press(key)
    user.sees("2 islands, 1 bridge, total 2 cells")
    user.tab.keyboard.press("Control+z")
    user.sees("1 island,")


def test_the_steps_of_labelling_and_of_kruskal(user):
    user.types(
        "Contest input", "1 0 0 1\n0 0 0 0\n0 0 0 0\n1 0 0 1\n" + "0 0 0 0\n" * 3 + "1 0 0 0"
    )
    user.presses("Use as the map")
    user.view.get_by_text("Step by step").click()
    captions = []
    for step in range(1, 11):
        expect(user.view.locator(".stepper")).to_contain_text(f"Step {step} of 10.")
        captions.append(user.view.locator(".stepper").inner_text())
        user.presses("Next step")
    endings = [caption.split()[-1] for caption in captions]
    assert endings == ["1.", "2.", "3.", "4.", "5.", "built.", "built.", "built.", "out.", "built."]
    expect(user.view.locator("path.bridge")).to_have_count(4)


def test_groups_are_counted_listed_and_sampled(user, run):
    user.opens("Groups and districts")
    user.sees("180 groups")
    user.presses("A")
    user.drags((0.5, 0.5))
    user.types("Size", 5)
    user.types("Least A", 3)
    user.waits_for("--size 5 --at-least A=3")
    groups = skerry.Groups(user.takes("map.txt"), 5, at_least={"A": 3})
    user.presses("Next")
    user.sees(f"{groups.count()} groups\nThis is number 2.")
    assert Path("map.txt").read_text().startswith("AABBB")
    for number, (question, flag) in enumerate(
        [
            ("A random one", "--seed"),
            ("How often each cell is in", "--per-cell"),
            ("The count by class", "--by A"),
        ]
    ):
        user.picks("Show", question)
        user.waits_for(flag)
        assert user.takes("CSV").read_bytes() == written_by(run, user.command, f"{number}.csv")
    expect(user.view.locator(".details tr").nth(1)).to_contain_text(str(groups.count_by("A")[3]))


def test_a_county_file_is_districted(user, run):
    shutil.copy(example("counties.geojson").path, "state.geojson")
    user.opens("Groups and districts")
    user.drops("state.geojson", Path("state.geojson").read_bytes())
    plans = skerry.Partitions("state.geojson", 2, balance="pop", tolerance=0.01)
    user.sees(f"cut {plans.best().cut}")
    expect(user.view.locator(".stage > .picture")).to_be_visible()
    assert user.takes("CSV").read_bytes() == written_by(run, user.command, "a.csv")
    assert len(geopandas.read_file(user.takes("GeoPackage"))) == 2
    user.picks("Show", "The seats")
    user.sees(f"{plans.count():,} plans")
    assert user.takes("CSV").read_bytes() == written_by(run, user.command, "b.csv")


def test_a_stencils_bridges_are_moved_and_outlast_its_size(user, run):
    user.opens("Stencil")
    user.types("Words", "O")
    user.types("Width", 100)
    user.picks("Font", "DejaVu Sans")
    user.waits_for("--text O --font 'DejaVu Sans' --width 100")
    top, bottom = sorted(
        skerry.make_stencil(text="O", font="DejaVu Sans", width=100, bridge_width=2)
        .bridges.mean(axis=1)
        .tolist(),
        key=lambda x: x[1],
    )
    user.drags(top)
    user.presses("Delete")
    user.sees("1 bridge of")
    user.drags(bottom, (bottom[0], bottom[1] - 40))
    user.is_told("do not hold 1 piece")
    expect(user.view.locator("path.unheld")).to_have_count(1)
    user.drags((5, 60), (40, 60))
    user.sees("2 bridges of")
    expect(user.view.locator("path.unheld")).to_have_count(0)
    user.types("Width", 200)
    user.sees("220 x")
    found = json.loads(user.takes("bridges.json").read_text())
    assert np.ravel(found["bridges"][1]) == pytest.approx([0, 110, 70, 110], abs=1)
    ours = user.takes("SVG").read_text()
    assert run(*user.command, "--overwrite").status == 0
    assert Path("stencil.svg").read_text() == ours
    assert len(ezdxf.readfile(user.takes("DXF")).modelspace()) == 1
    assert pypdf.PdfReader(user.takes("PDF")).pages[0].mediabox.width == pytest.approx(
        220 / 25.4 * 72
    )
    user.presses("Sprayed")
    expect(user.view.locator("path.paint")).to_have_count(1)


def test_a_dropped_svg_and_its_name_stay_out_of_the_page(user):
    face = (
        example("face.svg").read().replace(b"<circle", b'<title>marker</title><circle id="marker"')
    )
    user.opens("Stencil")
    user.drops("<b>face.svg", face)
    user.is_told("<b>face.svg: the colours #ffcc44, #553300")
    layers = zipfile.ZipFile(user.takes("A layer for each")).namelist()
    assert sorted(layers) == ["layer-1.svg", "layer-2.svg", "sprayed.png"]
    user.presses("Cut #ffcc44")
    user.sees("3 loose pieces")
    assert "marker" not in user.tab.content()
    assert not user.view.locator("b").count()


def test_a_geotiff_is_ranked_by_its_classes_and_costs(user, run, examples):
    shutil.copy(examples / "cover.tif", ".")
    user.opens("Map files")
    user.sees("patches")
    user.drops("cover.tif", Path("cover.tif").read_bytes())
    user.waits_for("connect cover.tif --land 1")
    user.picks("Task", "Rank the patches")
    user.picks("Route", "Least cost")
    user.types("Cost of 3", 8)
    user.types("Cost of 5", "")
    user.types("Fewest cells", 3)
    user.types("How far half of the animals go", 500)
    user.waits_for("--min-cells 3 --route least-cost --cost-table costs.csv --distance 500")
    assert user.takes("costs.csv").read_text() == "class,cost\n1,1\n2,1\n3,8.0\n4,1\n5,\n"
    assert user.takes("CSV").read_bytes() == written_by(run, user.command, "a.csv")
    patches = geopandas.read_file(user.takes("GeoPackage"), layer="patches")
    user.types("Patch", 2)
    expect(user.view.locator(".details")).to_contain_text(f"Cells{patches.cell_count[1]}")


def test_a_click_finds_a_patch_at_any_zoom(user, run):
    user.opens("Map files")
    Path("a.txt").write_text("##......\n##...###\n.....###\n.....###\n")
    user.drops("a.txt", Path("a.txt").read_bytes())
    user.sees("2 islands, 1 bridge")
    user.types("Patch", 1)
    frame = user.view.locator("rect.picked")
    expect(frame).to_be_visible()
    box = frame.bounding_box()
    user.tab.mouse.click(box["x"] + 3.2 * box["width"], box["y"] + 1.2 * box["height"])
    expect(user.view.locator(".details")).to_contain_text("Cells9")
    width = frame.bounding_box()["width"]
    user.presses("Zoom in")
    user.tab.wait_for_function(
        f"document.querySelector('rect.picked').getBoundingClientRect().width > {1.8 * width}"
    )
    assert run(*user.command, "--carved", "b.txt", "--fill", "#").status == 0
    assert user.takes("The joined map").read_text() == Path("b.txt").read_text()


def test_polygons_and_game_maps_are_taken(user, shared_folder):
    user.opens("Map files")
    for name, words in (
        ("habitat/mexico_patches.gpkg.zip", "bridges"),
        ("games/hex_even.tmx", "1 island,"),
    ):
        user.drops(Path(name).name, (shared_folder / name).read_bytes())
        user.waits_for(Path(name).name)
        user.sees(words)


def test_a_file_with_several_layers_waits_for_one_to_be_picked(user):
    layers = [
        {"name": name, "width": 5, "height": 1, "data": data}
        for name, data in (("Floor", [1] * 5), ("Rocks", [1, 0, 1, 0, 1]))
    ]
    user.opens("Map files")
    user.sees("patches")
    user.drops("a.tmj", json.dumps({"width": 5, "layers": layers}).encode())
    user.is_told("the layers 'Floor', 'Rocks'; the field \u201cLayer\u201d picks one")
    user.types("Layer", "Floor")
    user.sees("1 island,")
    user.drops("b.tmj", json.dumps({"width": 5, "layers": layers}).encode())
    user.presses("Rocks")
    user.sees("3 islands")
    user.waits_for("b.tmj --layer Rocks")
    expect(user.view.locator(".note")).to_have_count(0)
