"""Graphs, bands and tables of links, in the forms that other programs write."""

import json
import warnings
from pathlib import Path

import libpysal
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import rasterio
import scipy.io

import skerry
from skerry import SkerryWarning

WHEEL = nx.Graph([(0, 1), (1, 2), (2, 3), (3, 4), (4, 0), (0, 2)])
TRIPLES = 7
PLACE = {"crs": "EPSG:32633", "transform": rasterio.Affine(100, 0, 0, 0, -100, 0)}


def write_bands(path, bands, names=(), **options):
    bands = np.array(bands, np.int16)
    count, rows, cols = bands.shape
    with rasterio.open(
        path, "w", "GTiff", cols, rows, count, dtype="int16", **PLACE, **options
    ) as file:
        file.write(bands)
        for number, name in enumerate(names, 1):
            file.set_band_description(number, name)


def test_a_band_is_picked_by_name_wherever_a_raster_is_named(run):
    write_bands("species.tif", [[[1, 1, 0, 0]], [[0, 0, 1, 1]]], ["owls", "frogs"])
    write_bands("price.tif", [[[1, 2, 4, 5]]])
    question = ["best", "price.tif", "--weights", "price.tif", "--minimize", "--json"]
    question += ["--at-least", "kept=2", "--amount"]
    for band in ("frogs", "2"):
        outcome = run(*question, f"kept=species.tif:{band}")
        assert (outcome.json["weight"], outcome.err) == (9, "")
    assert "the bands 'owls', 'frogs'" in run(*question, "kept=species.tif").err
    assert "no band 'newts'" in run(*question, "kept=species.tif:newts").err
    assert (
        run("list", "price.tif", "--containing", "species.tif:frogs", "--size", 2).out
        == ". . 4 5\n"
    )
    assert run("islands", "species.tif:frogs", "-o", "a.npy").status == 0
    assert np.load("a.npy").tolist() == [[0, 0, 1, 1]]


@pytest.mark.parametrize("band", ["2", "rooms"])
def test_a_fill_changes_only_the_band_that_was_read(run, band):
    write_bands("a.tif", [[[5, 0, 6]], [[1, 0, 1]]], ["height", "rooms"])
    assert run("connect", "a.tif", "--band", band, "--carved", "b.tif", "--fill", 1).status == 0
    with rasterio.open("b.tif") as file:
        assert file.read().tolist() == [[[5, 0, 6]], [[1, 1, 1]]]


def test_a_node_that_only_the_weights_have_is_a_node(run):
    Path("edges.csv").write_text("source,target\noak,ash\n")
    Path("weights.csv").write_text("node,weight\noak,1\nash,1\nyew,9\n")
    assert run("best", "edges.csv", "--weights", "weights.csv").out == "yew\nweight 9\noptimal\n"
    assert skerry.Groups("edges.csv", amounts={"worth": "weights.csv"}).count() == 4


def gal(path):
    with warnings.catch_warnings(action="ignore"):
        libpysal.weights.W.from_networkx(WHEEL).to_file(path)


WRITERS = {
    "a.gml": lambda path: nx.write_gml(WHEEL, path),
    "a.mtx": lambda path: scipy.io.mmwrite(path, nx.to_scipy_sparse_array(WHEEL)),
    "dense.mtx": lambda path: scipy.io.mmwrite(path, nx.to_numpy_array(WHEEL)),
    "a.gal": gal,
    "a.gwt": gal,
}
BARE_WRITERS = {
    "a.txt": lambda path: nx.write_edgelist(WHEEL, path),
    "plain.txt": lambda path: nx.write_edgelist(WHEEL, path, data=False),
    "matrix.txt": lambda path: np.savetxt(path, nx.to_numpy_array(WHEEL), "%d"),
    "labelled.csv": lambda path: nx.to_pandas_adjacency(WHEEL).to_csv(path),
    "bound.dat": lambda path: Path(path).write_text(
        "".join(f"{a}\t{b}\t100\n" for a, b in [*WHEEL.edges, (1, 1)])
    ),
}


@pytest.mark.parametrize("name", WRITERS | BARE_WRITERS)
def test_graphs_that_other_programs_wrote(run, name):
    (WRITERS | BARE_WRITERS)[name](name)
    flags = ["--graph"] if name in BARE_WRITERS else []
    assert run("count", name, "--size", 3, *flags) == (0, f"{TRIPLES}\n", "")


def test_a_bare_table_that_could_be_a_graph_names_the_flag(run):
    nx.write_edgelist(WHEEL, "a.txt", data=False)
    assert "--graph" in run("count", "a.txt", "--size", 3).err
    assert run("count", "a.txt", "--size", 1, "--no-graph") == (0, "12\n", "")
    nx.write_edgelist(WHEEL, "a.edgelist", data=False)
    assert run("count", "a.edgelist", "--size", 3).out == f"{TRIPLES}\n"


@pytest.mark.parametrize(
    "name", ["columbus.gal", "sids2.gal", "stl.gal", "juvenile.gwt", "wmat.mtx"]
)
def test_the_weights_that_libpysal_ships(name):
    path = libpysal.examples.get_path(name)
    with warnings.catch_warnings(action="ignore"):
        weights = libpysal.io.open(path).read()
        groups = skerry.Groups(path, (1, 2))
    edges = {frozenset((a, b)) for a, others in weights.neighbors.items() for b in others if a != b}
    assert groups.count_by_size() == {1: weights.n, 2: len(edges)}


def test_a_graph_of_gerrychain():
    import gerrychain

    graph = gerrychain.Graph.from_networkx(WHEEL.copy())
    assert skerry.Groups(graph, 3).count() == TRIPLES


NODES = "1\t10\n2\t20\n3\t30\n"
MATRIX = [[0, 1000, 3000], [1000, 0, 2000], [3000, 2000, 0]]
NUMERATOR = 1400 + 2 * (200 / 2 + 600 / 4 + 300 / 8)


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("1\t2\t0.5\n2\t3\t0.25\n", ["--probabilities"]),
        ("from,to,Probability\n1,2,0.5\n2,3,0.25\n1,3,0\n", []),
        ('"","from","to","dist"\n"1",1,2,1000\n"2",2,3,2000\n', ["--distance", 1000]),
        (pd.DataFrame(MATRIX, [1, 2, 3], [1, 2, 3]).to_csv(), ["--distance", 1000]),
        ("0 1000 3000\n1000 0 2000\n3000 2000 0\n", ["--distance", 1000]),
    ],
)
def test_tables_of_links(run, text, flags):
    Path("nodes.txt").write_text(NODES)
    Path("links.csv").write_text(text)
    facts = run("patches", "nodes.txt", "links.csv", "--json", *flags).json
    assert facts["numerator"] == pytest.approx(NUMERATOR)


def test_distances_that_look_like_probabilities_and_ids_that_are_text(run):
    Path("nodes.txt").write_text("elm,10\noak,20\n")
    Path("links.txt").write_text("elm,oak,0.5\n")
    assert "--probabilities" in run("patches", "nodes.txt", "links.txt", "--distance", 9).err
    assert (
        "needs --distance"
        in run("patches", "nodes.txt", "links.txt", "--no-probabilities", "--index", "IIC").err
    )
    graph = skerry.PatchGraph("nodes.txt", "links.txt", probabilities=True)
    assert graph.index("PC").numerator == pytest.approx(700)


def test_the_landscapes_area_is_printed_and_doubted(run):
    write_bands("a.tif", [[[1, 0, 1, 0]]])
    outcome = run("patches", "a.tif", "--distance", 100)
    assert outcome.out.endswith("The landscape's area is 40,000 square m.\n")
    assert not outcome.err
    facts = run("patches", "a.tif", "--distance", 100, "--json").json
    assert (facts["landscape_area"], facts["landscape_area_unit"]) == (40_000, "square m")
    write_bands("half.tif", [[[1, 0, 1, 0, 9, 9, 9, 9]]], nodata=9)
    assert run("patches", "half.tif", "--distance", 100, "--json").json["value"] == facts["value"]
    percents = skerry.link_patches("a.tif", weights=np.full((1, 4), 80))
    with pytest.warns(SkerryWarning, match="the index has no value"):
        assert percents.index("PC", 100).value is None


def test_an_empty_layer_of_an_infinite_map_counts():
    def layer(name, *data):
        chunks = [{"x": 0, "y": 0, "width": 2, "height": 1, "data": list(data)}] if data else []
        return {"type": "tilelayer", "name": name, "chunks": chunks, "width": 2, "height": 1}

    layers = [layer("empty"), layer("walls", 1, 2), layer("items", 3, 4)]
    text = json.dumps({"infinite": True, "width": 2, "height": 1, "tilewidth": 8, "layers": layers})
    assert skerry.parse(text, layer=2).values.tolist() == [[1, 2]]


@pytest.mark.parametrize("land", "X#")
def test_spaces_between_letters_are_water(land):
    assert skerry.find_islands([f"{land} {land} {land}"] * 2, land=land).count == 3


@pytest.mark.parametrize("encoding", ["shift_jis", "koi8-r", "utf-16-be"])
def test_an_encoding_can_be_named(run, encoding):
    word = "лес" if encoding == "koi8-r" else "森林"
    Path("a.csv").write_text(f"{word},sea,{word}\n", encoding)
    Path("costs.csv").write_text(f"class,cost\n{word},1\nsea,7\n", encoding)
    assert skerry.read("a.csv", encoding=encoding).values[0, 0] == word
    flags = ["--route", "least-cost", "--cost-table", "costs.csv", "--encoding", encoding, "--json"]
    assert run("connect", "a.csv", "--land", word, *flags).json["total"] == 7
    assert "no encoding" in run("islands", "a.csv", "--encoding", "nonsense").err
