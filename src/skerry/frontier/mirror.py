"""Orders in which a symmetric graph is swept symmetrically, so that mirror images are one state."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from skerry.graph.adjacency import NeighbourLists


class MirroredOrder(NamedTuple):
    """`images` has the place in the order of each place's mirror image."""

    order: list[int]
    images: list[int]


def mirrored_orders(
    graph: NeighbourLists, order: Sequence[int], widest: int
) -> Iterator[MirroredOrder]:
    """Yield sweeps whose fronts are lines that a symmetry of the graph reverses.

    The first front is the start of the order: a corner gives diagonals, and a side gives rows.
    """
    for length in range(1, min(widest, len(order)) + 1):
        fronts = _fronts(graph, list(order[:length]))
        image = {a: b for front in fronts for a, b in zip(front, reversed(front), strict=True)}
        if len(image) == len(graph) and _is_symmetry(graph, image):
            nodes = _in_pairs(fronts)
            places = {node: place for place, node in enumerate(nodes)}
            yield MirroredOrder(nodes, [places[image[node]] for node in nodes])


def _fronts(graph: NeighbourLists, first: list[int]) -> list[list[int]]:
    """Return the nodes by distance. Each front runs in the direction of the one before."""
    fronts = [first]
    seen = set(first)
    while True:
        behind: dict[int, list[int]] = {}
        for place, node in enumerate(fronts[-1]):
            for other in set(graph[node]) - seen:
                behind.setdefault(other, []).append(place)
        if not behind:
            return fronts
        fronts.append(sorted(behind, key=lambda node: (behind[node][0], behind[node][-1], node)))
        seen.update(behind)


def _is_symmetry(graph: NeighbourLists, image: dict[int, int]) -> bool:
    return all(
        {image[other] for other in others} == set(graph[image[node]])
        for node, others in enumerate(graph)
    )


def _in_pairs(fronts: list[list[int]]) -> list[int]:
    """Put each node next to its image. The frontier stays as narrow as the longer of two fronts."""
    nodes: list[int] = []
    for before, front in pairwise([[], *fronts]):
        places = sorted(range(len(front)), key=lambda place: abs(2 * place + 1 - len(front)))
        if len(front) < len(before):
            places.reverse()
        nodes += [front[place] for place in places]
    return nodes
