"""The cheapest connected set of nodes: Steiner trees, with prizes and with bounded sums."""
