import base64
import gzip
import json
import zlib

import numpy as np
import openpyxl
import pytest
import xlsxwriter

import skerry

TILES = np.array([[1, 2, 1], [2, 0, 7]])
FLIPPED = (TILES | np.array([[0, 8, 4], [2, 0, 1]]) << 28).astype("<u4")


def book_of(rows, *merged):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    return book


def test_a_merged_range_holds_its_value_in_every_cell(tmp_path):
    book_of([[1, None, 0], [None, None, 2]], "A1:B2", "C2:C3").save(path := tmp_path / "a.xlsx")
    np.testing.assert_array_equal(
        skerry.read(path).values, [[1, 1, 0], [1, 1, 2], [np.nan, np.nan, 2]]
    )
    book_of([["My map"], [1, None, 0], [0, 0, 1]], "A1:C1", "A2:B2").save(path)
    assert skerry.read(path).values.tolist() == [[1, 1, 0], [0, 0, 1]]


def test_the_first_visible_sheet_is_read(tmp_path):
    book = book_of([[5, 5]])
    book.create_sheet("map").append([1, 0, 1])
    book.active.sheet_state, book.active = "hidden", 1
    book.save(path := tmp_path / "a.xlsx")
    assert skerry.read(path).values.tolist() == [[1, 0, 1]]
    assert skerry.read(path, layer="Sheet").values.tolist() == [[5, 5]]


def test_of_several_sheets_only_one_may_be_a_map(tmp_path):
    book = book_of([["Notes"], ["by me"]])
    book.create_sheet("empty")
    book.create_sheet("map").append([1, 0])
    book["map"].append([0, 1])
    book.save(tmp_path / "a.xlsx")
    assert skerry.read(tmp_path / "a.xlsx").values.tolist() == [[1, 0], [0, 1]]
    book.copy_worksheet(book["map"]).title = "later"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(skerry.InputError, match="sheets 'map', 'later'; layer="):
        skerry.read(tmp_path / "a.xlsx")


def test_empty_rows_of_a_sheet(tmp_path):
    book_of([[1, 1], [], [1, 1]]).save(path := tmp_path / "a.xlsx")
    with pytest.warns(skerry.SkerryWarning, match="empty rows"):
        assert skerry.find_islands(path).count == 2
    book_of([[1, 0], [], [1, 1]]).save(path)
    assert skerry.read(path).values.tolist() == [[1, 0], [1, 1]]


def test_formulas_that_were_never_calculated(tmp_path):
    def with_results(*results):
        with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write(0, 0, 1)
            for col, result in enumerate(results, 1):
                sheet.write_formula(0, col, "=A1", value=result)
        return path

    with pytest.raises(skerry.InputError, match="row 1, column 2 was never calculated"):
        skerry.read(with_results(0, 0))
    with pytest.raises(skerry.InputError, match="column 3 may never have been calculated"):
        skerry.read(with_results(1, 0))
    assert skerry.read(with_results(1, 1)).values.tolist() == [[1, 1, 1]]


def encoded(compression):
    compress = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress}[compression]
    return base64.b64encode(compress(FLIPPED.tobytes())).decode()


def tmx(data):
    return f'<map width="3" height="2"><layer name="G" width="3" height="2">{data}</layer></map>'


def tmj(*layers):
    layers = [{"name": "G", "width": 3, "height": 2} | layer for layer in layers]
    return json.dumps({"width": 3, "height": 2, "layers": layers})


CSV = '<data encoding="csv">' + ",\n".join(map(str, FLIPPED.flat)) + "</data>"
TILED = [
    '<?xml version="1.0" encoding="UTF-8"?>\n' + tmx(CSV),
    tmx(
        "<data>"
        + "".join(f'<tile gid="{x}"/>' if x else "<tile/>" for x in FLIPPED.flat)
        + "</data>"
    ),
    tmj({"data": FLIPPED.ravel().tolist()}),
    tmj({"layers": json.loads(tmj({"data": FLIPPED.ravel().tolist()}))["layers"]}, {"objects": []}),
    tmj(
        {
            "chunks": [
                {"x": 0, "y": y, "width": 3, "height": 1, "data": TILES[y].tolist()} for y in (1, 0)
            ]
        }
    ),
]
for kind in ("", "zlib", "gzip"):
    TILED.append(tmx(f'<data encoding="base64" compression="{kind}">\n {encoded(kind)}\n</data>'))
    TILED.append(tmj({"data": encoded(kind), "encoding": "base64", "compression": kind}))


@pytest.mark.parametrize("text", TILED, ids=lambda _: "")
def test_tiled_maps(tmp_path, text):
    (path := tmp_path / "level").write_text(text)
    assert skerry.read(path).values.tolist() == TILES.tolist()


def test_a_layer_is_picked_by_name_or_number(run):
    text = tmj({"name": "Floor", "data": [1] * 6}, {"name": "Walls", "data": [2, 0, 2, 0, 0, 0]})
    with pytest.raises(skerry.InputError, match="'Floor', 'Walls'.*layer="):
        skerry.parse(text)
    one = tmj({"name": "Floor", "data": [0] * 6}, {"name": "Walls", "data": [2, 0, 2, 0, 0, 0]})
    assert run("connect", "-", "--carved", "a.tmj", "--fill", 2, stdin=one).status == 0
    assert skerry.read("a.tmj").values.tolist() == [[2, 2, 2], [0, 0, 0]]
    assert skerry.parse(text, layer=2).values.max() == 2
    assert run("connect", "-", "--layer", "Walls", "--json", stdin=text).json["total"] == 1
    assert "no tile layers called 'Roof'" in run("islands", "-", "--layer", "Roof", stdin=text).err
    assert "no meaning for text" in run("islands", "-", "--layer", "Roof", stdin="1 0").err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (tmj({"data": [1] * 5}), "should have 2 x 3 tiles, but has 5"),
        (tmj({"data": [1.5] * 6}), "damaged"),
        (tmj({"data": "AAAA", "encoding": "base64", "compression": "lzma"}), "stored as 'lzma'"),
        (tmj({"data": "AAAAAAAA", "encoding": "base64", "compression": "zstd"}), "damaged"),
        (tmj({"data": "AAAA", "encoding": "base64", "compression": "zlib"}), "damaged"),
        (tmj({"data": [1], "width": 10**6, "height": 10**6}), "claims 1,000,000"),
        (tmj({"objects": []}), "no tile layer"),
        (tmx(CSV)[:-9], "damaged"),
    ],
    ids=lambda _: "",
)
def test_bad_tiled_maps(text, message):
    with pytest.raises(skerry.InputError, match=message):
        skerry.parse(text)


def test_moving_ai_maps():
    grid = skerry.parse("type octile\r\nheight 2\r\nwidth 3\r\nmap\r\n@.T\r\n..@\r\n")
    assert grid.values.tolist() == [list("@.T"), list("..@")]


@pytest.mark.parametrize(
    "text",
    [
        "id1\tid2\tboundary\n1\t2\t4000\n2\t3\t4000\n3\t3\t100\n1\t3\t0\n",
        "id1 id2 boundary\n1 2 4000\n2 3 4000\n",
        "source,target\n1.0,1e+05\n100000,3\n",
        "weight;Target;Source\n1;b;a\n1;c;b\n",
        '"from","to"\n"01001","1001"\n"1001","001001"\n',
    ],
)
def test_edge_lists_are_graphs(run, tmp_path, text):
    assert run("count", "-", "--size", 2, stdin=text).out == "2\n"
    (path := tmp_path / "edges.dat").write_text(text)
    assert skerry.Groups(path).count_by_size() == {1: 3, 2: 2, 3: 1}
    assert "it is a graph" in run("islands", path).err


def test_nodes_that_differ_by_a_leading_zero(run, tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\n01001,1001\n1001,7\n")
    (tmp_path / "weights.csv").write_text("node,weight\n1001,2\n01001,5\n7.0,3\n")
    best = "best", "edges.csv", "--size", 1, "--weights", "weights.csv", "--json"
    assert run(*best).json == {"cells": ["01001"], "weight": 5, "bound": 5, "proven": True}
    (tmp_path / "weights.csv").write_text("node,weight\n1001,2\n7,3\n")
    assert "'01001' is missing" in run(*best).err


def test_graphml_defaults_apply(run):
    text = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
      <key id="p" for="node" attr.name="party" attr.type="string"><default>S</default></key>
      <graph edgedefault="undirected"><node id="a"/><node id="b"><data key="p">Y</data></node>
      <edge source="a" target="b"/></graph></graphml>"""
    counted = run("count", "-", "--attribute", "party", "--by", "S", "--json", stdin=text)
    assert counted.json["by_class"] == {"0": 1, "1": 2}


@pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")
@pytest.mark.parametrize(
    ("name", "land", "shape", "islands", "total"),
    [
        ("empty_rows.xlsx", None, (4, 3), 2, 2),
        ("empty_rows.csv", None, (4, 3), 2, 2),
        ("drawing_full.txt", "#", (3, 3), 2, 1),
        ("drawing_trim.txt", "#", (3, 5), 4, 4),
        ("bars.txt", 1, (2, 2), 1, 0),
        ("markdown.txt", 1, (3, 3), 4, 3),
        ("matlab.txt", 1, (3, 3), 4, 3),
        ("c_array.txt", 1, (3, 3), 4, 3),
        ("emoji.txt", "\u2b1b", (2, 2), 1, 0),
        ("r_table.txt", 1, (2, 2), 1, 0),
        ("index_from_1.csv", 1, (3, 2), 1, 0),
        ("header_over_words.csv", "S", (2, 3), 2, 1),
        ("vertical.tmj", 2, (5, 3), 2, 1),
        ("tiny.tmx", 2, (3, 5), 2, 1),
        ("tiny.map", ".", (3, 7), 2, 1),
    ],
)
def test_published_misreads(shared_folder, name, land, shape, islands, total):
    grid = skerry.read(shared_folder / "misread" / name)
    plan = skerry.connect(grid, land=land)
    assert (grid.shape, plan.islands.count, plan.total) == (shape, islands, total)
