"""The measures by which plans are compared: the cut, the seats and the votes."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from skerry.partitions.engine.problem import EdgeList, sums_of
from skerry.runtime.arrays import Array
from skerry.runtime.threads import spans

_LABELS_AT_A_TIME = 1_000_000


class Votes(NamedTuple):
    """By node: the winner's votes, both sides', and the winner's exact margin."""

    own: Array
    both: Array
    margins: Array

    def efficiency_gap(self, labels: Array, parts: int) -> float | None:
        """Return the other side's wasted votes less the winner's, as a share of all votes."""
        own, both, margins = (sums_of(each, labels[None], parts)[0] for each in self)
        if not both.sum():
            return None
        # A side wastes all its votes where it loses, and those past half where it wins.
        gaps = both - 2 * own + np.sign(margins).astype(float) * both / 2
        return float(gaps.sum() / both.sum())


class Measures(NamedTuple):
    """A row for each partition. Shares are sorted, and with no votes there are none."""

    cuts: Array
    wins: Array
    shares: Array

    def as_rows(self) -> Array:
        return np.column_stack(self).astype(float)


def measures_of(
    batches: Iterable[Array], parts: int, edges: EdgeList, votes: Votes | None
) -> Measures:
    """Measure some partitions, and keep none of them. A node with the label -1 is in no part."""
    found = [
        Measures(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((0, parts * bool(votes))))
    ]
    for batch in batches:
        for start, stop in spans(len(batch), max(1, _LABELS_AT_A_TIME // max(batch.shape[1], 1))):
            found.append(_measures(batch[start:stop], parts, edges, votes))
    return Measures(*map(np.concatenate, zip(*found, strict=True)))


def _measures(labels: Array, parts: int, edges: EdgeList, votes: Votes | None) -> Measures:
    first, second = labels[:, edges.a], labels[:, edges.b]
    cuts = ((first != second) & (np.minimum(first, second) >= 0)) @ edges.weights
    if votes is None:
        return Measures(cuts, np.zeros(len(labels), np.int64), np.zeros((len(labels), 0)))
    own, both, margins = (sums_of(each, labels, parts) for each in votes)
    shares = np.sort(own / np.maximum(both, 1e-300), axis=1)
    return Measures(cuts, (margins > 0).sum(axis=1), shares)


def mean_median(shares: Array) -> float:
    """Return the winner's median share less its mean share."""
    return float(np.median(shares) - np.mean(shares))


def split_count(regions: Iterable[object], labels: Array) -> int:
    """Return how many regions lie in more than one part. A node may have the part -1, or none."""
    parts: dict[object, set[int]] = {}
    for region, label in zip(regions, labels.tolist(), strict=True):
        if label >= 0 and region is not None:
            parts.setdefault(region, set()).add(label)
    return sum(len(each) > 1 for each in parts.values())
