"""Loops, spare bridges, borders, wide tunnels, and maps that come back whole."""

import base64
import gzip
import json
import math
import zlib
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import rasterio
from affine import Affine
from PIL import Image
from plain import check_carving, label, picture, random_land, write_raster
from scipy import ndimage
from test_text import CLEAN, MAP, ONE_READING

import skerry

ROUTES = ["straight", "euclidean", "least-cost"]
ROGUE = "############\n#.@.####.!.#\n#...+###...#\n#.$.####.>.#\n############\n"


def graph_of(table, count):
    graph = nx.empty_graph(range(1, count + 1))
    graph.add_weighted_edges_from(table[["island_a", "island_b", "length"]].tolist())
    return graph


@pytest.mark.slow
@pytest.mark.parametrize("route", ROUTES)
def test_each_loop_shortens_a_walk_most(route):
    rng = np.random.default_rng(0)
    for case in range(40):
        land, options = random_land(rng), {"max_length": 4} if case % 3 == 0 else {}
        forest, plan = (skerry.connect(land, route, loops=n, **options) for n in (None, 3))
        graph, links = (
            graph_of(forest.bridges, forest.islands.count),
            forest.links(*options.values()),
        )
        expected = []
        for _ in range(3):
            walks = dict(nx.all_pairs_dijkstra_path_length(graph))
            gains = [walks[x.island_a][x.island_b] - x.length for x in links]
            if max(gains, default=0) > 1e-7:
                best = links[np.argmax(np.array(gains) > max(gains) - 1e-8)]
                graph.add_edge(best.island_a, best.island_b, weight=best.length)
                expected.append((best.island_a, best.island_b))
        extra = plan.bridges[plan.bridges.extra]
        assert sorted(extra[["island_a", "island_b"]].tolist()) == sorted(expected)
        assert plan.total == pytest.approx(graph.size("weight"))
        assert (np.diff(plan.bridges.length) >= 0).all()
        assert plan.to_networkx().number_of_edges() == len(plan.bridges)
        check_carving(plan, label(land), np.zeros_like(land), 4, False, 1 + case % 3)


@pytest.mark.slow
@pytest.mark.parametrize("route", ROUTES)
def test_redundant_leaves_only_the_cut_bridges_that_the_map_forces(route):
    rng = np.random.default_rng(1)
    for case in range(60):
        land, options = random_land(rng), {"max_length": 3} if case % 3 == 0 else {}
        plan = skerry.connect(land, route, redundant=True, loops=case % 2, **options)
        ours, possible = (
            graph_of(table, plan.islands.count)
            for table in (plan.bridges, plan.links(*options.values()))
        )
        assert ours.number_of_edges() == len(plan.bridges)
        assert set(map(frozenset, nx.bridges(ours))) == set(map(frozenset, nx.bridges(possible)))
        for a, b, length in ours.edges(data="weight"):
            shortest = pytest.approx(possible[a][b]["weight"])
            assert length == shortest or (route == "least-cost" and length > shortest.expected)


def test_a_spare_runs_apart_if_it_can_and_a_missing_one_is_told(run):
    ring = ["#.#.#", ".....", ".....", ".....", "#####"]
    plan = skerry.connect(ring, "least-cost", moves=4, redundant=True)
    cells = [tuple(cell) for index in range(len(plan.bridges)) for cell in plan.path(index)]
    assert len(cells) == len(set(cells)) == 8
    costs = np.where(picture("#.#.# ##### ##### #####") == ".", 1, 10)
    plan = skerry.connect(
        ["#.#.#", ".....", ".....", "....."], "least-cost", cost=costs, redundant=True
    )
    assert plan.bridges.extra.tolist() == [False, False, True]
    assert "no spare for 1 bridge." in run("connect", "-", "--redundant", stdin="#.#").out


@pytest.mark.slow
@pytest.mark.parametrize("route", ROUTES)
def test_no_tunnel_enters_the_border(route, both_ways, set_strip_height):
    rng = np.random.default_rng(both_ways)
    set_strip_height(3)
    for case in range(4 * both_ways**2):
        land, border, adjacency = random_land(rng), 1 + case % 2, 8 if case % 3 == 0 else 4
        options = {"border": border, "adjacency": adjacency, "redundant": case % 4 == 0}
        plan = skerry.connect(land, route, **options)
        wall = ~land
        wall[border:-border, border:-border] = False
        for width in (1, 2, 5):
            check_carving(plan, label(land, adjacency), wall, adjacency, False, width)
        if route != "euclidean":
            walled = skerry.connect(land, route, barrier=wall, **options | {"border": 0})
            assert plan.total == walled.total
        else:
            beside = (
                ndimage.binary_dilation(
                    np.pad(np.ones_like(land[border:-border, border:-border]), border)
                )
                if min(land.shape) > 2 * border
                else np.zeros_like(land)
            )
            unreachable = plan.islands.count - len(set(label(land, adjacency)[beside & land]))
            assert plan.network_count == unreachable + (unreachable < plan.islands.count)


def is_joined_by_a_square(carved, width):
    """Whether a square can slide between all the places where it fits."""
    return ndimage.label(ndimage.binary_erosion(carved, np.ones((width, width))))[1] == 1


@pytest.mark.slow
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("adjacency", [4, 8])
def test_a_wide_bridge_keeps_its_width(route, adjacency, set_strip_height):
    rng, (rows, cols) = np.random.default_rng(0), np.mgrid[:90, :140]
    set_strip_height(7)
    for case in range(24):
        width, row = int(rng.integers(2, 10)), int(rng.integers(0, 60))
        if case % 3 == 0:  # Corners, some at the map's edge.
            land = ((rows <= row + 10) & (cols < 30)) | ((rows >= row + 10) & (cols > 100))
        elif case % 3 == 1:  # Tips.
            land = (2 * abs(rows - 45) + cols < 45) | (2 * abs(rows - 40) + 139 - cols < 60)
        else:
            land = (np.hypot(rows - row, cols - 20) < 22) | (np.hypot(rows - row, cols - 110) < 25)
        assert is_joined_by_a_square(
            skerry.connect(land, route, adjacency=adjacency).carved(width), width
        )


def test_islands_that_touch_at_a_corner_get_the_whole_width():
    land = np.pad(np.kron(np.eye(2), np.ones((20, 20))), 5) > 0
    assert is_joined_by_a_square(skerry.connect(land, "euclidean").carved(8), 8)


def test_filled_changes_only_the_tunnel():
    source = np.array([[7, 1, 1, 9], [1, 1, 1, 1]], np.uint8)
    plan = skerry.connect(skerry.Grid(source, Affine.scale(2), nodata=255), water=1)
    source[:] = 0
    filled = plan.filled(3)
    assert filled.values.tolist() == [[7, 3, 3, 9], [1, 1, 1, 1]]
    assert (filled.values.dtype, filled.transform, filled.nodata) == ("u1", Affine.scale(2), 255)
    assert plan.filled(3, width=2).values.tolist() == [[7, 3, 3, 9], [3, 3, 3, 3]]
    for value in (256, -1, 0.5, ".", [1, 2], None, math.nan):
        with pytest.raises(skerry.InputError, match="the fill"):
            plan.filled(value)
    assert skerry.connect(["#.#"]).filled("door").values.tolist() == [["#", "door", "#"]]


def refilled(run, name, data, *options):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    target = Path("out" + Path(name).suffix)
    outcome = run("connect", name, "--carved", target, "--overwrite", *options)
    assert outcome.status == 0, outcome.err
    return target.read_bytes()


@pytest.mark.parametrize(
    ("name", "before", "after", "options"),
    [
        ("a.txt", ROGUE, ROGUE.replace("+###", "+..."), "--water # --fill ."),
        ("a.csv", "5,5,5,5\r\n-1,5,5,7", "5,5,5,5\r\n-1,-1,-1,7", "--water 5 --fill -1"),
        ("a.csv", 'a,b,c\n 1.0,"0",1\n', 'a,b,c\n 1.0,"1.0",1\n', "--fill 1"),
        ("a.csv", "x,,x\n,,\nx,,\n", "x,x,x\nx,,\nx,,\n", "--land x --fill x"),
        ("a.txt", "##\n#  #\n\n  ##\n", "##\n#++#\n   +\n  ##\n", "--land # --fill +"),
        ("a.txt", "🟩🟦🟩\n🟦🟦🟦\n", "🟩🟫🟩\n🟦🟦🟦\n", "--land 🟩 --fill 🟫"),
        (
            "a.map",
            *(f"type octile\nheight 2\nwidth 3\nmap\n.{x}.\n@@@\n" for x in "T."),
            "--land . --fill .",
        ),
        (
            "a.asc",
            *(f"ncols 3\nnrows 1\nxllcorner 1\nyllcorner 0\ncellsize 1\n1 {x} 1\n" for x in "02"),
            "--fill 2",
        ),
    ],
)
def test_text_comes_back_byte_for_byte(run, name, before, after, options):
    assert refilled(run, name, before, *options.split()) == after.encode()


@pytest.mark.parametrize("form", [*CLEAN, *(x for x in ONE_READING if ONE_READING[x][1] is MAP)])
@pytest.mark.filterwarnings("ignore")
def test_every_layout_that_is_read_is_written_back(run, form):
    text = CLEAN[form] if form in CLEAN else ONE_READING[form][0]
    written, plan = refilled(run, "map.txt", text, "--fill", 1), skerry.connect(MAP)
    assert len(plan.bridges)
    np.testing.assert_array_equal(skerry.parse(written).values, plan.carved())
    assert abs(len(written) - len(text if isinstance(text, bytes) else text.encode())) <= 6


FLIPPED = 2 + 2**31


def packed(tiles, compression):
    octets = np.array(tiles, "<u4").tobytes()
    squeeze = {"": bytes, "zlib": zlib.compress, "gzip": lambda x: gzip.compress(x, mtime=0)}
    return base64.b64encode(squeeze[compression](octets)).decode()


def tiled_map(tiles, form):
    size, spelled = {"width": 3, "height": 1}, ",".join(map(str, tiles))
    if form.startswith("json"):
        data = {"data": tiles}
        if form == "json zlib":
            data = {"data": packed(tiles, "zlib"), "encoding": "base64", "compression": "zlib"}
        layers = [
            {"name": "Sky", "data": [2, 1, 2], **size},
            {"layers": [{"name": "Ground", **data, **size}]},
        ]
        return json.dumps({"properties": [{"data": "x"}], "layers": layers, **size}, indent=1)
    chunk = '<chunk x="{}" y="0" width="{}" height="1">{}</chunk>'
    chunks = chunk.format(-1, 1, tiles[0]) + chunk.format(0, 2, spelled.partition(",")[2])
    data = {
        "csv": f'<data encoding="csv">\n{spelled}\n</data>',
        "tiles": "<data>" + "".join(f'\n <tile gid="{x}"/>' for x in tiles) + "</data>",
        "chunks": f'<data encoding="csv">\n{chunks}</data>',
    }.get(form) or f'<data encoding="base64" compression="{form}">\n {packed(tiles, form)} </data>'
    layer = '<layer name="{}" width="3" height="1">{}</layer>\n'
    sky = layer.format("Sky", '<data encoding="csv">2,1,2</data>')
    return f"<map width='3'><!-- <data>1</data> -->\n{sky}{layer.format('Ground', data)}</map>"


@pytest.mark.parametrize(
    "form", ["csv", "tiles", "chunks", "", "zlib", "gzip", "json", "json zlib"]
)
def test_a_tiled_map_keeps_its_other_layers_and_its_flips(run, form):
    before, after = (tiled_map([FLIPPED, middle, 2], form) for middle in (1, 12))
    options = ["--layer", "Ground", "--water", 1, "--fill", 12]
    assert refilled(run, "a.tmx", before, *options) == after.encode()


def test_rasters_and_images_keep_their_kind(run):
    values = np.array([[4, 0, 9]], np.uint8)
    write_raster("a.tif", values, Affine(30, 0, 0, 0, -30, 0), "EPSG:32652", nodata=255)
    with rasterio.open("a.tif", "r+") as raster:
        raster.write_colormap(1, {4: (1, 2, 3, 255)})
    assert run("connect", "a.tif", "--water", 0, "--carved", "b.tif", "--fill", 7).status == 0
    with rasterio.open("b.tif") as raster:
        assert (raster.read(1).tolist(), raster.nodata) == ([[4, 7, 9]], 255)
        assert raster.colormap(1)[4] == (1, 2, 3, 255)
    Image.fromarray(np.array([[[255, 0, 0], [0, 0, 0], [0, 9, 0]]], np.uint8)).save("a.png")
    assert run("connect", "a.png", "--water", 0, "--carved", "b.png", "--fill", "#00f").status == 0
    assert np.array(Image.open("b.png")).tolist() == [[[255, 0, 0], [0, 0, 255], [0, 9, 0]]]
    assert run("connect", "-", "--carved", "c.txt", "--fill", 2, stdin="1 0  1\r\n").status == 0
    assert Path("c.txt").read_bytes() == b"1 2  1\r\n"


def test_a_fill_that_cannot_be_written_is_refused_and_leaves_no_file(run):
    Path("a.txt").write_text(ROGUE)
    for target, fill, cause in [("b.txt", "door", "read back"), ("b.png", ".", "own format")]:
        outcome = run("connect", "a.txt", "--water", "#", "--carved", target, "--fill", fill)
        assert (outcome.status, cause in outcome.err) == (2, True)
    assert [each.name for each in Path().iterdir()] == ["a.txt"]
    assert "without --carved" in run("connect", "a.txt", "--fill", ".").err


def test_the_terminal_draws_a_text_map_in_its_own_symbols(run):
    assert run("connect", "-", "--water", "#", stdin=ROGUE).out.startswith(
        ROGUE.replace("+###", "+---")
    )
    square = run("connect", "-", "--invert", "--loops", 1, stdin=".#.\n###\n.#.\n").out
    assert square == ".-.\n|#|\n.*.\n4 islands, 4 bridges (1 extra), total 4 cells, 1 network\n"


def test_a_small_picture_numbers_its_islands_and_parts_its_bridges():
    axes = skerry.connect(picture("#.# ... #.#"), loops=1).plot()
    assert [text.get_text() for text in axes.texts] == ["1", "2", "3", "4"]
    assert [text.get_text() for text in axes.get_legend().texts] == [
        "land",
        "bridge",
        "extra bridge",
    ]
    ends = np.concatenate(
        [each.get_offsets() for each in axes.collections if len(each.get_offsets()) > 1]
    )
    assert len(np.unique(ends, axis=0)) == 8
