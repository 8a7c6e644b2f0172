"""A file gives the right answer, or a refusal that names the cause."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import rasterio
from PIL import Image, ImageDraw

import skerry

pytestmark = pytest.mark.usefixtures("run")

ROADS = "a,b,2\nb,c,3\nc,d,4\na,d,20\n"
PLACE = {"crs": "EPSG:32610", "transform": rasterio.Affine(10, 0, 500_000, 0, -10, 4_000_000)}
CLASSES = np.array([[1, 0, 1, 2], [0, 0, 0, 0], [1, 2, 0, 1]], "uint8")
COLOURS = [(0, 0, 128), (46, 139, 87), (240, 240, 200)]


def written(text, name="a.csv", encoding="utf-8"):
    Path(name).write_text(text, encoding=encoding)
    return name


def total(path, **options):
    return skerry.steiner_tree(path, terminals=["a", "d"], **options).total


@pytest.mark.parametrize("column", ["weight", "cost", "Length"])
def test_the_usual_columns_are_weights(column):
    assert total(written(f"from,to,{column}\n{ROADS}")) == 9


def test_other_columns_must_be_named():
    with pytest.raises(skerry.InputError, match="picks from 'km'"):
        total(written(f"from,to,km\n{ROADS}"))
    assert (total("a.csv", cost="km"), total("a.csv", cost=1)) == (9, 1)
    with pytest.raises(skerry.InputError, match="picks from 'cost', 'length'"):
        total(written("from,to,cost,length\na,d,1,2"))
    assert total(written("from,to,road\na,b,M1\nb,d,M2")) == 2


@pytest.mark.parametrize("header", ["", "from,to,weight\n"])
def test_a_blank_weight_is_an_error(header):
    with pytest.raises(skerry.InputError, match="from 'b' to 'd' has no weight"):
        total(written(f"{header}{ROADS}b,d,\n"))


def test_thousands_in_every_kind_of_table():
    assert total(written('from,to,weight\na,d,"1,200"')) == 1200
    assert skerry.read_costs(written('class,cost\n1,"1,200"\n2,5')) == {1: 1200, 2: 5}
    nodes = written('id,area\n1,"1,200"\n2,5', "nodes.csv")
    assert skerry.PatchGraph(nodes, [(1, 2, 9)]).weights.tolist() == [1200, 5]
    targets = written('name,target\nowl,"1,200"')
    assert skerry.design_reserve([[1, 2]], {"owl": [[900, 900]]}, targets).cost == 3


def least_cut(source):
    return skerry.Partitions(source, 2, edge_weight="weight").best().cut


def test_parallel_edges_add_up_in_a_cut_and_compete_in_a_tree():
    assert least_cut(written("from,to,weight\na,d,3\na,d,4\na,d,4")) == 11
    assert total("a.csv") == 3
    assert least_cut(nx.MultiGraph([(0, 1, {"weight": 2}), (0, 1, {"weight": 5})])) == 7
    assert least_cut(written("from,to,weight\na,d,3\nd,a,3")) == 3
    with pytest.raises(skerry.InputError, match="one weight each way"):
        least_cut(written("from,to,weight\na,d,3\nd,a,2"))
    assert total("a.csv") == 2
    sides = written("id1,id2,boundary\n1,2,3\n2,1,5\n1,2,7", "bound.dat")
    assert skerry.Partitions(sides, 2, edge_weight="boundary").best().cut == 3


@pytest.mark.parametrize(
    ("key", "ends"),
    [("id", "abc"), ("id", [0, 1, 2]), ("name", "abc"), ("id", [{"id": x} for x in "abc"])],
)
def test_d3s_links_give_ids_places_or_names(key, ends):
    links = [{"source": ends[0], "target": ends[2]}]
    document = {"nodes": [{key: name} for name in "abc"], "links": links}
    assert list(skerry.Groups(written(json.dumps(document), "a.json"), 2)) == [("a", "c")]
    links.append({"source": ends[0], "target": "z"})
    with pytest.raises(skerry.InputError, match="not among its nodes"):
        skerry.Groups(written(json.dumps(document), "a.json"))


def test_a_table_that_could_be_a_grid_or_edges():
    table = written("1,2\n2,3\n3,4\n4,1\n4,5\n")
    with pytest.raises(skerry.InputError, match="graph=True.*graph=False"):
        skerry.Groups(table)
    assert [skerry.Groups(table, 2, graph=x).count() for x in (True, False)] == [5, 13]
    assert skerry.Groups(written("5 2\n1 2\n2 3\n3 4\n4 1\n4 5\n"), 2).count() == 13
    assert skerry.Groups(written("0101\n1010\n0101\n1010\n"), 1).count() == 16


def test_the_first_edge_and_a_header_are_told_apart():
    def edges(text):
        return skerry.Groups(written(text), 2, graph=True).count()

    assert edges("hub,depot\nhub,1\ndepot,2") == 3
    assert edges("left,right\n1,2\n2,3") == 2
    with pytest.raises(skerry.InputError, match="could be a header, or an edge"):
        edges("city,other\nAyr,Bath\nBath,Ely")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.stp", "SECTION Graph\nNodes 2\nEND\nSECTION MaximumDegrees\nEND", "does not model"),
        ("a.stp", "SECTION Graph\nNodes 9000000\nEND", "claims 9,000,000 nodes; the limit"),
        ("a.gwt", "9000000\n1 2 1", "claims 9,000,000 nodes; the limit"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n900000 900000 0", "the limit"),
        ("a.gwt", "0 3 a b\n101 102 1\n102 101 1", "says 3 nodes, but its edges name 2"),
    ],
)
def test_graph_files_that_are_refused(name, text, message):
    with pytest.raises(skerry.InputError, match=message):
        skerry.Groups(written(text, name))


def test_a_landscape_is_no_smaller_than_its_habitat():
    with pytest.raises(skerry.InputError, match="more than the landscape_area of 2"):
        skerry.PatchGraph([1, 2], [(1, 2, 3)]).index("PC", 1, landscape_area=2)


def test_conefor_needs_every_pair(run):
    assert "--route euclidean" in run("connect", "-", "--conefor", "a", stdin="1 0 1").err
    with pytest.raises(skerry.InputError, match="Conefor needs every pair"):
        skerry.link_patches([[1, 0, 1]], "straight").save_conefor("a")


CITIES = {
    "cp1251": "Москва Самара Казань Пермь Воронеж Саратов Тюмень Иркутск Хабаровск Ярославль",
    "cp932": "東京 横浜 大阪 名古屋 札幌 さいたま 広島 仙台 いわき つくば 北九州 浜松 熊本",
    "gbk": "北京 上海 广州 深圳 天津 重庆 成都 武汉 南京 西安 济南 沈阳 长沙 哈尔滨",
    "big5": "臺北 新北 桃園 臺中 臺南 高雄 基隆 新竹 嘉義 苗栗 彰化 南投 雲林 屏東",
    "cp949": "서울 부산 대구 인천 광주 대전 울산 세종 수원 고양 용인 창원 청주 전주",
}


@pytest.mark.parametrize("encoding", CITIES)
def test_tables_in_older_encodings(encoding):
    cities = CITIES[encoding].split()
    rows = [f"{a},{b},1" for a, b in zip(["a", *cities], [*cities, "d"], strict=True)]
    with pytest.warns(skerry.SkerryWarning, match="guessed"):
        tree = skerry.steiner_tree(
            written("\n".join(rows), encoding=encoding), terminals=["a", "d"]
        )
    assert tree.nodes == ["a", *cities, "d"]


@pytest.mark.parametrize(("encoding", "land"), [("koi8-r", "л"), ("euc-jp", "島"), ("cp437", "█")])
def test_a_wrong_guess_of_the_encoding_is_no_empty_map(encoding, land, run):
    written(f"{land}.{land}\n...\n.{land}.\n", "a.txt", encoding)
    for command in (["islands", "--land"], ["count", "--majority"]):
        status, _, err = run(*command, land, "a.txt")
        assert (status, "--encoding" in err.splitlines()[-1]) == (2, True)
    assert skerry.find_islands("a.txt", land=land, encoding=encoding).count == 3


def write_bands(*bands, **options):
    with rasterio.open(
        "a.tif", "w", "GTiff", 4, 3, len(bands), dtype="uint8", **PLACE, **options
    ) as file:
        file.write(np.array(bands, "uint8"))
    return "a.tif"


def test_of_several_bands_only_one_may_have_data():
    assert skerry.read(write_bands(0 * CLASSES, CLASSES)).values.tolist() == CLASSES.tolist()
    for count in (2, 4):
        with pytest.raises(skerry.InputError, match="bands 1, 2.*band="):
            skerry.read(write_bands(*[CLASSES] * count))
    assert skerry.read(write_bands(*[1 + CLASSES] * 3, CLASSES), 1).values.min() == 1
    assert skerry.read(write_bands(*[CLASSES] * 3, 255 * (CLASSES > 0))).values.mask.sum() == 6


def test_a_scaled_value_is_the_number_that_a_user_types():
    with rasterio.open(write_bands(CLASSES + 6), "r+") as file:
        file.scales = [0.1]
    assert skerry.find_islands("a.tif", land=0.7).count == 4


def test_a_palette_is_matched_by_index_or_by_colour():
    with rasterio.open(write_bands(CLASSES), "r+") as file:
        file.write_colormap(1, dict(enumerate(COLOURS)))
    picture = Image.fromarray(CLASSES).convert("P")
    picture.putpalette(np.ravel(COLOURS).tolist())
    picture.save("a.png")
    for path in ("a.tif", "a.png"):
        assert [skerry.find_islands(path, land=x).count for x in (1, "#2e8b57", 2)] == [4, 4, 2]


def soft_picture(*fills):
    picture = Image.new("RGB", (800, 400), COLOURS[0])
    for place, fill in enumerate(fills):
        ImageDraw.Draw(picture).ellipse((30 + 250 * place, 90, 230 + 250 * place, 290), fill)
    picture.resize((200, 100), Image.Resampling.LANCZOS).save("a.png")
    return "a.png"


def test_flat_colours_with_soft_edges():
    assert skerry.find_islands(soft_picture(COLOURS[1], COLOURS[1])).count == 2
    with pytest.raises(skerry.InputError, match="#000080, .*#2e8b57.*land="):
        skerry.find_islands(soft_picture(*COLOURS[1:]))


@pytest.mark.parametrize("name", ["a.gif", "a.tif"])
def test_several_frames_are_refused(name):
    first, second = (Image.fromarray(100 * x) for x in (CLASSES, CLASSES[::-1]))
    first.save(name, save_all=True, append_images=[second])
    with pytest.raises(skerry.InputError, match="2 frames"):
        skerry.read(name)


def test_a_comma_may_fill_a_roguelike_map(run):
    written("#######\n#..#..#\n#######\n", "level.txt")
    dig = ("connect", "level.txt", "--land", ".", "--carved", "dug.txt", "--fill", ",")
    assert run(*dig).status == 0
    assert Path("dug.txt").read_text() == "#######\n#..,..#\n#######\n"
    assert skerry.find_islands("dug.txt", water="#").count == 1


def test_a_plan_from_the_census():
    blocks = nx.path_graph(5)
    for node, people in enumerate([4, 6, 5, 5, 0]):
        blocks.nodes[node].update(GEOID20=f"0100{node}", pop=people)
    rows = [f"0100{node}|001|{part}" for node, part in enumerate(["01", "01", "02", "02", "ZZ"])]
    plan = written("\n".join(["BLOCKID|COUNTYFP|DISTRICT", *rows]), "plan.txt")
    score = skerry.Partitions(blocks, 2, balance="pop", tolerance=0).score(plan)
    assert (score.valid, score.names, score.cut) == (True, [1, 2], 1)
    blocks.nodes[4]["pop"] = 1
    score = skerry.Partitions(blocks, 2, balance="pop", tolerance=0.1).score(plan)
    assert score.problems == ["no part has '01004'"]


@pytest.mark.slow
def test_the_published_cases(shared_folder, tmp_path):
    shutil.copytree(shared_folder / "reading", tmp_path / "reading")
    program = shutil.which("skerry", path=Path(sys.executable).parent)
    command = [sys.executable, shared_folder / "check", tmp_path / "reading", program]
    report = subprocess.run(command, capture_output=True, text=True)
    assert report.returncode == 0, report.stdout
