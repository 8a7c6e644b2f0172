"""Slow and obvious versions of the bridge routes, with every option."""

import heapq
import itertools
import math

import networkx as nx
import numpy as np
import rasterio

RADIUS = 6_371_008.8
SIDES = [(0, 1), (1, 0), (0, -1), (-1, 0)]
CORNERS = [(1, 1), (1, -1), (-1, 1), (-1, -1)]


def picture(text):
    return np.array([list(row) for row in text.split()])


def random_land(rng, shape=None, most=12):
    shape = rng.integers(1, most + 1, 2) if shape is None else shape
    return rng.random(shape) < rng.choice([0.05, 0.15, 0.3, 0.5, 0.7])


def write_raster(path, values, transform=None, crs=None, **options):
    rows, cols = values.shape
    with rasterio.open(
        path, "w", "GTiff", cols, rows, 1, crs, transform, values.dtype, **options
    ) as raster:
        raster.write(values, 1)
    return path


def steps_from(cell, shape, moves, wrap):
    for down, east in (SIDES + CORNERS)[:moves]:
        row, col = cell[0] + down, (cell[1] + east) % shape[1] if wrap else cell[1] + east
        if 0 <= row < shape[0] and 0 <= col < shape[1]:
            yield (row, col), down, east


def label(land, adjacency=4, wrap=False, min_cells=1):
    graph = nx.Graph()
    for cell in map(tuple, np.argwhere(land).tolist()):
        graph.add_node(cell)
        around = steps_from(cell, land.shape, adjacency, wrap)
        graph.add_edges_from((cell, other) for other, _, _ in around if land[other])
    labels = np.zeros(land.shape, int)
    islands = [cells for cells in nx.connected_components(graph) if len(cells) >= min_cells]
    for number, cells in enumerate(sorted(islands, key=min), 1):
        labels[tuple(np.transpose(list(cells)))] = number
    return labels


def straight_bridges(labels, barrier, wrap=False):
    """Yield every bridge as (cell, cell, water cells), going east or south."""
    rows, cols = labels.shape
    for cell in map(tuple, np.argwhere(labels).tolist()):
        for down, east in SIDES[:2]:
            water = []
            for step in range(1, max(rows, cols)):
                row, col = cell[0] + down * step, cell[1] + east * step
                col = col % cols if wrap else col
                if row >= rows or col >= cols or barrier[row, col]:
                    break
                if labels[row, col]:
                    if labels[row, col] != labels[cell]:
                        yield cell, (row, col), water
                    break
                water.append((row, col))


def shortest_by_pair(candidates):
    pairs = {}
    for a, b, length in candidates:
        pair = min(a, b), max(a, b)
        pairs[pair] = min(length, pairs.get(pair, math.inf))
    return pairs


def cell_distance(first, second, size=(1, 1), center=False, period=math.inf):
    down, east = abs(first[0] - second[0]), abs(first[1] - second[1])
    gaps = [max(gap - (not center), 0) for gap in (down, min(east, period - east))]
    return math.hypot(gaps[0] * size[0], gaps[1] * size[1])


def great_circle(first, second, transform, center=False):
    def places(cell):
        offsets = [(0.5, 0.5)] if center else itertools.product((0, 1), repeat=2)
        return [np.radians(transform @ (cell[1] + x, cell[0] + y)) for x, y in offsets]

    def between(p, q):
        h = math.sin((p[1] - q[1]) / 2) ** 2
        h += math.cos(p[1]) * math.cos(q[1]) * math.sin((p[0] - q[0]) / 2) ** 2
        return 2 * RADIUS * math.asin(math.sqrt(min(max(h, 0), 1)))

    return min(between(p, q) for p in places(first) for q in places(second))


def closest_pairs(labels, distance):
    cells = list(map(tuple, np.argwhere(labels).tolist()))
    return shortest_by_pair(
        (labels[first], labels[second], distance(first, second))
        for first, second in itertools.combinations(cells, 2)
        if labels[first] != labels[second]
    )


def cheapest_pairs(labels, costs, step_length, moves=8, wrap=False):
    """Run Dijkstra's search from each island. `step_length(row, down, east)` measures a step."""
    found = []
    for island in range(1, labels.max() + 1):
        queue, done = [(0.0, tuple(cell)) for cell in np.argwhere(labels == island).tolist()], set()
        while queue:
            distance, cell = heapq.heappop(queue)
            if cell in done:
                continue
            done.add(cell)
            if labels[cell] > island:
                found.append((island, labels[cell], distance))
            for other, down, east in steps_from(cell, labels.shape, moves, wrap):
                sides = costs[other[0], cell[1]], costs[cell[0], other[1]]
                if costs[other] < math.inf and not (down and east and min(sides) == math.inf):
                    step = step_length(cell[0], down, east) * (costs[cell] + costs[other]) / 2
                    heapq.heappush(queue, (distance + step, other))
    return shortest_by_pair(found)


def forest(pairs, island_count):
    """Return the total of the minimum spanning forest, and each island's network."""
    graph = nx.Graph()
    graph.add_nodes_from(range(1, island_count + 1))
    graph.add_weighted_edges_from((*pair, length) for pair, length in pairs.items())
    networks = np.zeros(island_count, int)
    for number, islands in enumerate(sorted(nx.connected_components(graph), key=min), 1):
        networks[np.array(list(islands)) - 1] = number
    return nx.minimum_spanning_tree(graph).size("weight"), networks


def check_plan(plan, labels, pairs, bound=math.inf, tolerance=1e-9):
    """Compare a plan and its links with the shortest bridge of every pair."""
    close = {"rtol": 1e-9, "atol": tolerance}
    within = {pair: length for pair, length in pairs.items() if length <= bound}
    total, networks = forest(within, labels.max())
    np.testing.assert_array_equal(plan.islands.labels(), labels)
    np.testing.assert_array_equal(plan.islands.cell_counts, np.bincount(labels.ravel())[1:])
    np.testing.assert_allclose(plan.total, total, **close)
    np.testing.assert_array_equal(plan.island_networks, networks)
    assert plan.network_count == networks.max(initial=0)
    assert plan.connected == (plan.network_count < 2)
    links = plan.links(bound)
    assert sorted(links[["island_a", "island_b"]].tolist()) == sorted(within)
    for table in (plan.bridges, links):
        assert (np.diff(table.length) >= 0).all()
        assert (labels[table.start_row, table.start_col] == table.island_a).all()
        assert (labels[table.end_row, table.end_col] == table.island_b).all()
        expected = [within[pair] for pair in table[["island_a", "island_b"]].tolist()]
        np.testing.assert_allclose(table.length, expected, **close)


def check_carving(plan, labels, barrier, adjacency, wrap, width):
    carved = plan.carved(width)
    assert carved[labels > 0].all()
    assert not carved[barrier].any()
    pieces = label(carved, adjacency, wrap)
    assert set(pieces[labels > 0]) == set(pieces[carved])
    networks = plan.island_networks[labels[labels > 0] - 1]
    assert len(set(zip(networks, pieces[labels > 0], strict=True))) == plan.network_count


def end_cells(bridge):
    return (bridge.start_row, bridge.start_col), (bridge.end_row, bridge.end_col)


def paid_pairs(labels, costs, step_length, center=False, **options):
    """Search once for each pair, with only its two islands free, or none by the center measure."""
    pairs = {}
    for pair in itertools.combinations(range(1, labels.max() + 1), 2):
        ends = (labels == pair[0]) + 2 * (labels == pair[1])
        surface = costs if center else np.where(ends, 0, costs)
        for length in cheapest_pairs(ends, surface, step_length, **options).values():
            pairs[pair] = length
    return pairs


def numerator(weights, links, name, distance, probability=0.5, min_probability=0):
    """Return PC's or IIC's sum. Links to patches that the dict `weights` lacks are dropped."""
    graph = nx.Graph()
    graph.add_nodes_from(weights)
    for a, b, length in links:
        if a in weights and b in weights and (name == "PC" or length <= distance):
            graph.add_edge(a, b, weight=length if name == "PC" else 1)
    total = 0
    for a, lengths in nx.all_pairs_dijkstra_path_length(graph):
        for b, d in lengths.items():
            share = probability ** (d / distance) if name == "PC" else 1 / (1 + d)
            total += weights[a] * weights[b] * share * (share >= min_probability * (1 - 1e-12))
    return total
