import io
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from PIL import Image

import skerry
from skerry.draw import palette


def colours_in(picture):
    with Image.open(picture) as image:
        found = image.convert("RGB").getcolors(1 << 20)
    return {to_hex(np.divide(colour, 255)) for count, colour in found if count > 500}


def test_a_plan_shows_land_networks_barriers_and_bridges(tmp_path):
    plan = skerry.connect(["#..#X#", "....X."], barrier="X")
    plan.save(tmp_path / "plan.png")
    wanted = {palette.WATER, palette.BARRIER, palette.BRIDGE, *palette.NETWORKS[:2]}
    assert wanted <= colours_in(tmp_path / "plan.png")
    assert wanted <= colours_in(io.BytesIO(plan._repr_png_()))
    assert repr(plan) == "<Plan: 3 islands, 1 bridge, total 2 cells, 2 networks>"


def test_a_plot_is_in_map_coordinates(examples):
    axes = skerry.connect(examples / "korea.tif", unit="cells").plot(Figure().add_subplot())
    assert (*axes.get_xlim(), *axes.get_ylim()) == pytest.approx((125.6, 128.9, 33.9, 35.3))
    assert "984 cells" in axes.get_title()


@pytest.mark.parametrize(
    "arguments",
    [
        "count --by S",
        "count --by-size",
        "count --per-cell",
        "count --per-cell --adjacency 6",
        "list",
        "sample -n 2",
    ],
)
def test_pictures_of_groups(run, arguments):
    status, _, err = run(*arguments.split(), "-", "--size", 3, "-o", "a.png", stdin="SSY\nYSY\n")
    assert (status, err) == (0, "")
    assert ("#440154" if "per-cell" in arguments else palette.BAR) in colours_in("a.png")


def test_hexagons_are_hexagons():
    figure = skerry.Groups(np.ones((2, 2)), adjacency=6).plot([((0, 0), (1, 0))])
    upper, lower = (path.vertices[:-1] for path in figure.axes[0].collections[1].get_paths())
    assert len(upper) == 6
    assert len({*map(tuple, upper.round(9))} & {*map(tuple, lower.round(9))}) == 2


@pytest.mark.slow
def test_users_text_stays_text(run):
    name = r"<script>-->$\oops$"
    for command in (("count", "--by", name), ("list",)):
        assert (
            run(*command, "-", "-o", "a.svg", "--overwrite", stdin=f"{name},b\nb,b\n").status == 0
        )
        tags = {element.tag for element in ElementTree.fromstring(Path("a.svg").read_text()).iter()}
        assert not any("script" in tag for tag in tags)


def test_counts_past_a_double_can_be_charted():
    axes = skerry.Groups([[1]]).plot({1: 10**400, 2: 2 * 10**400}).axes[0]
    assert [bar.get_height() for bar in axes.patches] == [10, 20]
    assert "399" in axes.get_ylabel()
