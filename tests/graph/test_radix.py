"""Sorting by digits gives NumPy's order."""

import numpy as np

from skerry.graph import links
from skerry.graph.radix import lexical_order, sorted_by_bits


def test_columns_are_ordered_as_by_lexsort(both_ways):
    rng = np.random.default_rng(0)
    for _ in range(3 * both_ways):
        count = rng.integers(0, 40)
        columns = [rng.integers(0, 4, count) << rng.integers(0, 61, count) for _ in range(2)]
        assert lexical_order(*columns).tolist() == np.lexsort(columns).tolist()


def test_keys_keep_their_order_within_their_high_bits(both_ways):
    keys = np.random.default_rng(1).integers(0, 2**20, 200) & ~0xFFC00 | np.arange(200) % 7 << 17
    expected = sorted(keys.tolist(), key=lambda key: key >> 5)
    assert sorted_by_bits(keys, range(5, 20))[0].tolist() == expected


def test_many_links_are_in_the_order_of_few_compiled():
    rng = np.random.default_rng(2)
    lengths = rng.choice([-0.0, 0.0, 5e-324, 0.1, 1, 2**0.5, 1e300, np.inf], 5000)
    start, end = rng.integers(0, 9, (2, 5000)) << 37
    some = links.links_between(start, end, lengths)._replace(start=start, end=end)
    assert links.full_order(some).tolist() == np.lexsort((start, end, lengths)).tolist()
