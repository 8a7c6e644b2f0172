"""What a barrier leaves of patches that an id holds together, though they lie in several places."""

import numpy as np

from skerry.runtime.arrays import Array


def patches_after_cut(
    patches: Array, wholes: Array, pieces: Array, sides: Array, sizes: Array
) -> Array:
    """Return a new patch number for each item, in the order of the old ones.

    An item is a cell or a polygon. It was in a connected whole, is now in a connected piece, and
    lies on one side of the barriers. A patch's places on one side stay together. But a whole that
    was cut is cut for good, so only its largest piece on that side stays with them.
    """
    _, firsts, places = np.unique(pieces, return_index=True, return_inverse=True)
    by_size = np.argsort(-np.bincount(places, sizes), kind="stable")
    homes = np.stack([wholes[firsts], sides[firsts]], axis=1)
    largest = by_size[np.unique(homes[by_size], axis=0, return_index=True)[1]]
    apart = np.arange(1, len(firsts) + 1)
    apart[largest] = 0
    keys = np.stack([patches[firsts], sides[firsts], apart], axis=1)
    return np.unique(keys, axis=0, return_inverse=True)[1].ravel()[places]
