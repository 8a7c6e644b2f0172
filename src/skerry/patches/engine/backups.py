"""Splitting a graph's links into the few that its distances need, and their backups.

Taken from the shortest, a link is a main one if the main links so far give no way that is as short.
Any other can matter only when something on that way is lost. It is then a backup for that patch or
link, unless a shorter backup does as well. On a map the main links are little more than a tree, so
searches over them are quick, and each loss has only a few backups to look at.
"""

from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.heap import drop_least, push
from skerry.graph.links import Links
from skerry.patches.engine.trees import Network, ShortestPaths, empty_paths, network_of
from skerry.runtime.arrays import Array, Floats, Int32s, Int64Matrix, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.threads import spans, stop_if_abandoned

_MAIN = -1
_UNUSED = -2
_MOST_STEPS = 20_000  # Of one search for a way. A link whose way is not found is only kept.
_MOST_HOPS = 64
_MOST_LINKS_A_PATCH = 16
_LINKS_AT_A_TIME = 4096


class Backups(NamedTuple):
    """The links from `starts[x]` to the next may matter when patch or main link x is lost."""

    starts: Int64s
    a: Annotated[Int32s, "backups"]
    b: Annotated[Int32s, "backups"]
    lengths: Annotated[Floats, "backups"]


def no_backups(count: int) -> Backups:
    ends = np.zeros(0, np.int32)
    return Backups(np.zeros(count + 1, np.int64), ends, ends, np.zeros(0))


class _Graph(NamedTuple):
    """Links in rising order, also around each patch. A role is `_MAIN`, or what one backs up."""

    links: Links
    network: Network
    roles: Int64s


@kernel
def _has_way(graph: _Graph, link: int, lost: int, lost_patch: int, paths: ShortestPaths) -> bool:
    """Return whether main links and the backups of what is `lost` give a way as short as a link.

    The way can then be followed back from the link's second end.
    """
    network = graph.network
    starts, targets = network.adjacency
    source, target = graph.links.a[link], graph.links.b[link]
    paths.distances[source] = 0
    paths.order[0] = source
    push(paths.heap, 0, 0.0, source)
    size = touched = 1
    steps = 0
    while size and steps < _MOST_STEPS and paths.distances[target] == np.inf:
        distance = paths.heap.keys[0]
        patch = paths.heap.items[0]
        drop_least(paths.heap, size)
        size -= 1
        if distance > paths.distances[patch]:
            continue
        for half in range(starts[patch], starts[patch + 1]):
            further = distance + network.lengths[half]
            if further > graph.links.length[link]:
                break
            steps += 1
            other = targets[half]
            role = graph.roles[network.links[half]]
            if role in (_MAIN, lost) and other != lost_patch and further < paths.distances[other]:
                if paths.distances[other] == np.inf:
                    paths.order[touched] = other
                    touched += 1
                paths.distances[other] = further
                paths.parents[other] = patch
                paths.parent_links[other] = network.links[half]
                push(paths.heap, size, further, other)
                size += 1
    is_found = bool(paths.distances[target] < np.inf)
    paths.heap.keys[:size] = np.inf
    for patch in paths.order[:touched]:
        paths.distances[patch] = np.inf
    return is_found


@entry("graph", "paths", "ways")
def _find_main(
    graph: _Graph,
    span: tuple[int, int],
    paths: ShortestPaths,
    ways: Annotated[Int64Matrix, None, 3],
) -> int:
    """Mark the main links among some. List the others' ways, and return how many rows that took.

    A row has the link, a main link on its way, and the patch before that, or -1 at the start.
    """
    count = 0
    for link in range(span[0], span[1]):
        first = count
        patch = graph.links.b[link]
        source = graph.links.a[link]
        if _has_way(graph, link, _MAIN, -1, paths):
            while patch != source and count - first < _MOST_HOPS:
                ways[count, 0] = link
                ways[count, 1] = paths.parent_links[patch]
                patch = paths.parents[patch]
                ways[count, 2] = -1 if patch == source else patch
                count += 1
        if patch != source:
            graph.roles[link] = _MAIN
            count = first
    return count


@entry("graph", "paths", "asked")
def _find_backups(
    graph: _Graph,
    are_links_lost: bool,
    paths: ShortestPaths,
    asked: Annotated[Int64Matrix, None, 2],
) -> None:
    """Go through rows of a link and what is lost, by the latter. Set an unneeded link to -1."""
    for row in range(len(asked)):
        link, lost = asked[row, 0], asked[row, 1]
        if are_links_lost:
            graph.roles[lost] = _UNUSED
        if _has_way(graph, link, lost, -1 if are_links_lost else lost, paths):
            asked[row, 0] = -1
        else:
            graph.roles[link] = lost
        if are_links_lost:
            graph.roles[lost] = _MAIN


def is_sparse(link_count: int, patch_count: int) -> bool:
    """Return whether a split pays. Where many links are needed, nearly all are main ones."""
    return link_count <= _MOST_LINKS_A_PATCH * patch_count


class Split:
    """`main` has the indices of the main links."""

    def __init__(self, links: Links, patch_count: int) -> None:
        order = np.argsort(links.length, kind="stable")
        links = links.take(order)
        # A search from the end that has fewer links is the smaller one.
        degrees = np.bincount(np.append(links.a, links.b), minlength=patch_count)
        ends = np.where(degrees[links.a] <= degrees[links.b], links[:2], links[1::-1])
        links = links._replace(a=ends[0], b=ends[1])
        network = network_of(np.zeros(patch_count), links)
        tails = np.repeat(np.arange(patch_count), np.diff(network.adjacency.starts))
        halves = np.lexsort((network.links, tails))
        adjacency = network.adjacency._replace(targets=network.adjacency.targets[halves])
        network = Network(
            network.weights, adjacency, network.lengths[halves], network.links[halves]
        )
        self._graph = _Graph(links, network, np.full(links.size, _UNUSED))
        self._paths = empty_paths(network)
        room = np.empty((_LINKS_AT_A_TIME * _MOST_HOPS, 3), np.int64)
        parts = [room[:0]]
        for span in spans(links.size, _LINKS_AT_A_TIME):
            stop_if_abandoned()
            parts.append(room[: _find_main(self._graph, span, self._paths, room)].copy())
        self._ways = np.concatenate(parts)
        self._is_main = self._graph.roles == _MAIN
        self.main = order[self._is_main]

    def backups(self, are_links_lost: bool) -> Backups:
        """Return those of each patch, or of each main link."""
        graph = self._graph
        asked = self._ways[:, [0, 1 if are_links_lost else 2]]
        asked = asked[asked[:, 1] >= 0]
        asked = np.ascontiguousarray(asked[np.lexsort(asked.T)])
        for span in spans(len(asked), _LINKS_AT_A_TIME):
            stop_if_abandoned()
            _find_backups(graph, are_links_lost, self._paths, asked[slice(*span)])
        graph.roles[~self._is_main] = _UNUSED
        numbers, lost = asked[asked[:, 0] >= 0].T
        everything: Array = np.arange(len(graph.network.weights))
        if are_links_lost:
            everything = np.flatnonzero(self._is_main)
        starts = np.append(np.searchsorted(lost, everything), len(lost))
        return Backups(starts, *graph.links.take(np.ascontiguousarray(numbers))[:3])
