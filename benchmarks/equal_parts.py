"""Count the partitions of n x n into n equal parts up to the published record, and project n = 10.

It takes about seven minutes and 8 GB:

    python -m benchmarks.equal_parts
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.harness import SCRATCH, python, same
from skerry import Partitions
from skerry.formatting import in_bytes, in_time
from skerry.partitions.engine.pieces import PieceBuilder

PUBLISHED = {7: 158753814, 8: 187497290034, 9: 706152947468301}  # OEIS A172477.
WIDER_ROWS = 4 / 3  # A state of 10 x 10 takes four words with its count, and the others three.


def count(side, folder=None):
    """Return the count, the states in all layers and in the widest, and the most bytes on disk."""
    states = Counter()
    folder_sizes = [0]
    expand = PieceBuilder.expand

    def counted_expand(builder, layer, keys):
        states[layer] += len(keys)
        return expand(builder, layer, keys)

    def weigh_folder(*_):
        folder_sizes.append(sum(path.stat().st_size for path in Path(folder).iterdir()))

    on_disk = {"checkpoint": folder, "progress": weigh_folder} if folder else {}
    square = Partitions(np.ones((side, side)), side, tolerance=0, memory="16GB", **on_disk)
    with patch.object(PieceBuilder, "expand", counted_expand):
        found = square.count()
    same(found, PUBLISHED[side])
    return sum(states.values()), max(states.values()), max(folder_sizes)


def next_term(terms):
    """Go on with a sequence whose ratio grows by a constant factor."""
    first, second, third = terms
    return third * (third / second) ** 2 / (second / first)


def main():
    print("| n | partitions | states | widest layer | time | memory |\n|---|---|---|---|---|---|")
    runs = {}
    for side, published in PUBLISHED.items():
        run = runs[side] = python("-m", "benchmarks.equal_parts", side)
        states, widest, _ = run.json
        cost = f"{run.seconds:.3g} s | {run.megabytes:,.0f} MB"
        print(f"| {side} | {published:,} | {states:,} | {widest:,} | {cost} |", flush=True)
    SCRATCH.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        stored = python("-m", "benchmarks.equal_parts", 8, folder)
    stored_states, stored_widest, stored_bytes = stored.json
    print(f"\nn = 8 with a checkpoint: {stored.seconds:.3g} s and {in_bytes(stored_bytes)} of disk")
    states = next_term([run.json[0] for run in runs.values()])
    widest = next_term([run.json[1] for run in runs.values()])
    seconds = states * WIDER_ROWS * stored.seconds / stored_states
    disk = widest * WIDER_ROWS * stored_bytes / stored_widest
    print(f"n = 10, projected: {states:.2g} states, and {widest:.2g} in the widest layer")
    print(f"with a checkpoint, {in_time(seconds)} here and {in_bytes(disk)} of disk")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(count(int(sys.argv[1]), *sys.argv[2:])))
    else:
        main()
