"""The sweep of pieces, with its mirror images and its look-ahead."""

import random

import networkx as nx
import numpy as np
import pytest

from skerry import Partitions
from skerry.frontier.mirror import mirrored_orders
from skerry.partitions.engine import planner

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")


def by_cut(monkeypatch, builder, *arguments, **options):
    monkeypatch.setattr(planner, "engines_for", lambda _: [builder])
    return Partitions(*arguments, **options).count_by_cut()


@pytest.mark.parametrize(("side", "count"), [(3, 10), (4, 117), (5, 4006), (6, 451206)])
def test_squares_have_the_published_counts(monkeypatch, side, count):
    counts = by_cut(monkeypatch, planner.PIECES, np.ones((side, side)), side, tolerance=0)
    assert sum(counts.values()) == count  # OEIS A172477


@pytest.mark.slow
def test_pieces_agree_with_placing_whole_parts(both_ways, monkeypatch):
    rng = random.Random(both_ways)
    answered = 0
    for _ in range(8 * both_ways):
        shape = rng.randint(2, 2 + min(both_ways, 3)), rng.randint(2, 2 + min(both_ways, 3))
        cells = np.ones(shape, int)
        if rng.random() < 0.4:
            cells[rng.randrange(shape[0]), rng.randrange(shape[1])] = 0
        parts = rng.randint(2, max(2, cells.sum() // 2))
        low = max(1, cells.sum() // parts - rng.randint(0, 1))
        high = min(16, -(-cells.sum() // parts) + rng.randint(0, 1))
        options = {"size": (low, high), "exclude": 0, "adjacency": rng.choice([4, 4, 6, 8])}
        expected = by_cut(monkeypatch, planner.PLACEMENT, cells, parts, **options)
        assert by_cut(monkeypatch, planner.PIECES, cells, parts, **options) == expected
        answered += bool(expected)
    assert answered > 4 * both_ways


def test_the_widest_frontier_fits_in_a_key(monkeypatch):
    # Swept by rows, a whole row of 13 cells is on the frontier.
    ladder = np.ones((2, 13))
    expected = by_cut(monkeypatch, planner.PLACEMENT, ladder, 9, size=(2, 4))
    monkeypatch.setattr(planner, "piece_order", lambda *_: (list(range(26)), []))
    assert by_cut(monkeypatch, planner.PIECES, ladder, 9, size=(2, 4)) == expected


def test_only_true_symmetries_give_an_order():
    def orders(graph):
        graph = nx.convert_node_labels_to_integers(graph)
        return list(mirrored_orders([list(graph[node]) for node in graph], list(graph), 14))

    square = nx.grid_2d_graph(3, 3)
    # Mirrors along a diagonal and along the middle, and half a turn.
    assert [each.order[:3] for each in orders(square)] == [[0, 1, 3], [1, 0, 2], [4, 3, 5]]
    square.remove_edge((2, 0), (2, 1))
    assert orders(square) == []
