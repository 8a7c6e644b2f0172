"""Hexagonal and staggered maps, against neighbours that are worked out from Tiled's pixels."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest

import skerry

LAYOUTS = list(itertools.product(["hexagonal", "staggered"], "xy", ["odd", "even"]))


def tiled(values, orientation, axis, index, top=None):
    rows, cols = values.shape
    cells = ",".join(map(str, values.ravel()))
    size = f'width="{cols}" height="{rows}"'
    if top is not None:
        cells = f'<chunk x="{top}" y="{top}" {size}>{cells}</chunk>'
    return skerry.parse(
        f'<map orientation="{orientation}" staggeraxis="{axis}" staggerindex="{index}">'
        f'<layer name="a" {size}><data encoding="csv">{cells}</data></layer></map>'
    )


def plain_graph(shape, orientation, axis, index, corners=False):
    """Cells are neighbours if their centres are a side apart."""
    along, across = (1, math.sqrt(0.75)) if orientation == "hexagonal" else (2**0.5, 0.5**0.5)

    def centre(cell):
        line, place = cell if axis == "y" else cell[::-1]
        return line * across, (place + 0.5 * (line % 2 == (index == "odd"))) * along

    graph = nx.empty_graph(np.ndindex(shape))
    for a, b in itertools.combinations(graph, 2):
        if (length := math.dist(centre(a), centre(b))) < (1.5 if corners else 1.01):
            graph.add_edge(a, b, length=length)
    return graph


def islands_of(graph, is_land):
    return sorted(nx.connected_components(graph.subgraph(x for x in graph if is_land[x])), key=min)


@pytest.mark.parametrize("layout", LAYOUTS, ids=" ".join)
def test_islands_and_bridges_match_a_plain_search(layout, both_ways):
    rng = np.random.default_rng(0)
    for case in range(2 * both_ways):
        corners = layout[0] == "staggered" and case % 2 == 1
        values = rng.choice([1, 2, 9], rng.integers(1, 8, 2), p=[0.25, 0.65, 0.1])
        values[0, 0] = 1
        costs = np.where(values == 1, 0, rng.integers(1, 9, values.shape))
        graph = plain_graph(values.shape, *layout, corners)
        islands = islands_of(graph, values == 1)
        graph.remove_nodes_from([cell for cell in graph if values[cell] == 9])
        for a, b, edge in graph.edges(data=True):
            edge["weight"] = edge["length"] * (costs[a] + costs[b]) / 2
        pairs = nx.empty_graph(len(islands))
        for (a, first), (b, second) in itertools.combinations(enumerate(islands), 2):
            distances = nx.multi_source_dijkstra_path_length(graph, first)
            if min(second) in distances:
                pairs.add_edge(a, b, weight=distances[min(second)])
        options = {"land": 1, "barrier": 9, "adjacency": 8 if corners else 4}
        plan = skerry.connect(tiled(values, *layout), "least-cost", cost=costs, **options)
        labels = plan.islands.labels()
        assert [{labels[x] for x in each} for each in islands] == [{n + 1} for n in pairs]
        assert plan.total == pytest.approx(nx.minimum_spanning_tree(pairs).size("weight"))
        found = {(x.island_a - 1, x.island_b - 1): x.length for x in plan.links()}
        assert found == pytest.approx(nx.get_edge_attributes(pairs, "weight"))
        for width in (1, 3):
            carved = plan.carved(width)
            assert not carved[values == 9].any()
            assert len(islands_of(graph, carved)) <= plan.network_count


@pytest.mark.parametrize("layout", LAYOUTS, ids=" ".join)
def test_groups_partitions_and_the_fewest_cells(layout):
    values = np.array([[1, 2, 2, 1], [2, 2, 2, 2], [2, 1, 2, 2]])
    graph, grid = plain_graph(values.shape, *layout), tiled(values, *layout)
    triples = [x for x in itertools.combinations(graph, 3) if nx.is_connected(graph.subgraph(x))]
    assert sorted(skerry.Groups(grid, 3)) == triples
    assert skerry.Partitions(grid, 2).count() == skerry.Partitions(graph, 2).count()
    land = [cell for cell in graph if values[cell] == 1]
    fewest = next(
        size
        for size in range(9)
        for cells in itertools.combinations(graph, size)
        if nx.is_connected(graph.subgraph([*land, *cells]))
    )
    assert skerry.steiner_tree(grid, land=1).total == fewest


@pytest.mark.filterwarnings("ignore:the map is infinite")
@pytest.mark.parametrize("axis", "xy")
def test_an_infinite_map_may_begin_on_a_shifted_line(axis):
    values = np.array([[1, 2], [2, 1]])
    counts = [
        skerry.find_islands(tiled(values, "hexagonal", axis, "odd", top), land=1).count
        for top in (0, -1)
    ]
    assert counts == [2, 1]


def test_any_grid_can_be_hexagons():
    rows = ["#..#", "....", "#..."]
    assert skerry.find_islands([".#", "#."], adjacency=6).count == 1
    plan = skerry.connect(rows, "least-cost", adjacency=6, loops=1)
    assert (plan.bridges.length.tolist(), plan.bridges.distance.tolist()) == ([1, 2], [1, 2])
    assert plan.to_text().splitlines()[1] == " oo......"
    (cells, *_) = plan.plot().collections
    assert len(cells.get_paths()[0]) == 7
    assert skerry.link_patches(rows, "least-cost", adjacency=6).links.length.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "hexagonal, and the straight route .* use route='least-cost'"),
        ({"route": "euclidean"}, "route='least-cost'"),
        ({"route": "least-cost", "adjacency": 8}, "cannot have adjacency=8"),
        ({"route": "least-cost", "moves": 4}, "6 neighbours"),
        ({"route": "least-cost", "wrap": True}, "cannot be polygons, wrap"),
    ],
)
def test_what_needs_square_cells_is_refused(options, cause):
    with pytest.raises(skerry.InputError, match=cause):
        skerry.connect(tiled(np.array([[1, 0, 1]]), "hexagonal", "y", "odd"), **options)


def test_the_published_maps(shared_folder):
    games = shared_folder / "games"
    cases = [("tiled/hexagonal-mini.tmx", 2), ("hex_even.tmx", 2), ("staggered.tmx", 1)]
    assert [skerry.find_islands(games / name, land=x).count for name, x in cases] == [2, 3, 3]
    assert skerry.Groups(games / "hex_even.tmx", 2, exclude=1).count() == 2
