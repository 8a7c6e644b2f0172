"""Graphillion's side, in a process of its own so that its memory can be measured.

Edges in row order with `traversal="as-is"` are the fastest of four formulations tried.
"""

import json
import sys
import time
from itertools import islice

import numpy as np
from graphillion import GraphSet, Universe


def main(question, path):
    values = np.load(path)
    cells = np.arange(values.size).reshape(values.shape)
    pairs = zip(
        np.append(cells[:, :-1], cells[:-1]), np.append(cells[:, 1:], cells[1:]), strict=True
    )
    edges = sorted((int(a), int(b)) for a, b in pairs)
    by_cell = dict(enumerate(values.ravel().tolist()))
    start = time.perf_counter()
    Universe.set_universe(edges, traversal="as-is")
    connected = GraphSet.induced_graphs()
    if question == "all":
        answer = connected.len() + values.size  # It leaves out single cells.
        return {"answer": answer, "seconds": time.perf_counter() - start}
    sized = connected.to_vertexsetset().graph_size(20)
    if question == "quota":
        answer = sized.cost_ge({cell: int(held == "S") for cell, held in by_cell.items()}, 11).len()
        return {"answer": answer, "seconds": time.perf_counter() - start}
    built = time.perf_counter()
    list(islice(sized.rand_iter(), 1000))
    sampled = time.perf_counter()
    weight = sum(by_cell[cell] for cell in next(sized.max_iter(by_cell)))
    best = built - start + time.perf_counter() - sampled
    return {"answer": [sized.len(), weight], "sample": sampled - start, "best": best}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
