"""The links that a patch graph needs, so that no loss of one patch or link changes a distance.

A link is bypassed by a third patch if the way over that is no longer, and each of its two legs is
shorter than the link. A link that two different patches bypass is not needed: whichever one patch
or link is lost, one of the two ways is left, and by induction on length so are its legs' distances.
"""

from typing import Annotated

import numpy as np

from skerry.graph.adjacency import Adjacency
from skerry.graph.links import Links
from skerry.runtime.arrays import Array, Bools, Floats, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.threads import spans, stop_if_abandoned

_PATCHES_AT_A_TIME = 256


@kernel
def _is_bypassed(graph: Adjacency, lengths: Array, legs: Array, end: int, length: float) -> bool:
    """Return whether two patches bypass a link to `end` from the patch whose `legs` those are."""
    first = -1
    for half in range(graph.starts[end], graph.starts[end + 1]):
        if lengths[half] >= length:
            break
        third = graph.targets[half]
        if legs[third] < length and legs[third] + lengths[half] <= length and third != first:
            if first >= 0:
                return True
            first = third
    return False


@entry("legs", "is_needed")
def _drop_bypassed(
    graph: Adjacency,
    lengths: Annotated[Floats, "halves"],
    links: Annotated[Int64s, "halves"],
    may_bypass: Annotated[Bools, "patches"],
    patches: tuple[int, int],
    legs: Annotated[Floats, "patches"],
    is_needed: Bools,
) -> None:
    """Judge the links from some patches to later ones. Each patch's links are in rising order."""
    for patch in range(patches[0], patches[1]):
        halves = range(graph.starts[patch], graph.starts[patch + 1])
        for half in halves:
            other = graph.targets[half]
            if may_bypass[other]:
                legs[other] = min(legs[other], lengths[half])
        for half in halves:
            other = graph.targets[half]
            if other > patch and _is_bypassed(graph, lengths, legs, other, lengths[half]):
                is_needed[links[half]] = False
        for half in halves:
            legs[graph.targets[half]] = np.inf


def needed_among(links: Links, may_bypass: Array) -> Array:
    """Return the indices of the links that no two of the marked patches bypass, in rising order."""
    count = len(may_bypass)
    order = np.argsort(links.length, kind="stable")
    ends = np.stack([links.a[order], links.b[order]], axis=1)
    halves = np.argsort(ends.ravel(), kind="stable")
    starts = np.append(0, np.cumsum(np.bincount(ends.ravel(), minlength=count)))
    graph = Adjacency(starts, ends.ravel()[halves ^ 1])
    numbers = order[halves >> 1]
    lengths = links.length[numbers]
    legs = np.full(count, np.inf)
    is_needed = np.ones(links.size, bool)
    for patches in spans(count, _PATCHES_AT_A_TIME):
        stop_if_abandoned()
        _drop_bypassed(graph, lengths, numbers, may_bypass, patches, legs, is_needed)
    return np.flatnonzero(is_needed)
