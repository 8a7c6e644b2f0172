"""A plain transfer matrix in Numba, which counts the connected groups of one size with a quota.

A state has a label for each column's last cell, at four bits each. Its table has the ways to reach
it, by the number of cells taken and by how many of those are outside the quota's class.
"""

import numba
import numpy as np


@numba.njit
def _key_of(labels, names):
    """Pack the labels, renamed in order of first use."""
    names[:] = 0
    key = 0
    count = 0
    for col in range(len(labels)):
        if labels[col] and not names[labels[col]]:
            count += 1
            names[labels[col]] = count
        key |= names[labels[col]] << 4 * col
    return key


@numba.njit
def _follower(key, col, is_taken, labels, names):
    """Return the next key; or 0 and `True` if the group is finished; or -1 if it is broken."""
    for index in range(len(labels)):
        labels[index] = key >> 4 * index & 15
    above = labels[col]
    if not is_taken:
        labels[col] = 0
        for label in labels:
            if label == above:
                return _key_of(labels, names), False
        if not above:
            return key, False
        return (0, True) if key == above << 4 * col else (-1, False)
    own = (labels[col - 1] if col else 0) or above or 15
    for index in range(len(labels)):
        if above and labels[index] == above:
            labels[index] = own
    labels[col] = own
    return _key_of(labels, names), False


@numba.njit
def count_groups(is_other, size, most_others):
    """Count the groups with at most so many cells of `is_other`. The count must fit in a word."""
    rows, cols = is_other.shape
    line = most_others + 1
    length = (size + 1) * line
    labels = np.zeros(cols, np.int64)
    names = np.zeros(16, np.int64)
    ways = np.zeros((1, length), np.int64)
    spare = np.zeros((1, length), np.int64)
    ways[0, 0] = 1
    keys = [0]
    fewest = [0]  # The least size with which each state is reached.
    total = 0
    for cell in range((rows + 1) * cols):  # A last row of nothing finishes every group.
        row, col = divmod(cell, cols)
        if len(spare) < 2 * len(keys):
            spare = np.empty((4 * len(keys), length), np.int64)
        numbers = {0: 0}
        next_keys = [0]
        next_fewest = [0]
        spare[0] = 0
        for state, key in enumerate(keys):
            for taken in range(2 if row < rows else 1):
                follower, is_finished = _follower(key, col, taken, labels, names)
                if is_finished:
                    total += ways[state, size * line :].sum()
                if is_finished or follower < 0 or fewest[state] + taken > size:
                    continue
                target = numbers.setdefault(follower, len(next_keys))
                if target == len(next_keys):
                    next_keys.append(follower)
                    next_fewest.append(size)
                    spare[target] = 0
                next_fewest[target] = min(next_fewest[target], fewest[state] + taken)
                others = int(taken and is_other[row, col])
                for cells in range(fewest[state], size + 1 - taken):
                    source = np.uint64(cells * line)
                    place = np.uint64((cells + taken) * line + others)
                    for index in range(np.uint64(line - others)):
                        spare[target, place + index] += ways[state, source + index]
        keys = next_keys
        fewest = next_fewest
        ways, spare = spare, ways
    return total
