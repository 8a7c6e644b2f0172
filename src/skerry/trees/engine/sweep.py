"""Steiner trees on narrow maps: the lightest group that holds all land, which a sweep can find."""

import math
import time

import numpy as np

from skerry.graph.board import UNUSABLE, Board, Lattice
from skerry.groups.engine.optimum import exactly
from skerry.groups.engine.planner import predictable_engine
from skerry.groups.engine.problem import trim_board
from skerry.groups.engine.rule import build_rule
from skerry.groups.engine.weights import Weights
from skerry.labeling.land_map import LandMap
from skerry.model.sums import UNBOUNDED
from skerry.runtime.arrays import Array
from skerry.runtime.limits import Budget
from skerry.steiner.instance import Instance

_NARROW = 12
_SECONDS_WITH_NO_LIMIT = 30


def sweep_if_narrow(
    land_map: LandMap, memory: int, instance: Instance, nodes: Array, deadline: float
) -> Array | None:
    """Return the nodes of an optimal tree, or `None` if a sweep would not be quick.

    `nodes` has each cell's node in the instance, or -1.
    """
    is_usable = nodes >= 0
    nodes = nodes[np.ix_(is_usable.any(axis=1), is_usable.any(axis=0))]
    if min(nodes.shape) > _NARROW:
        return None
    board, original_ids = _board_of(land_map, instance, nodes)
    _, any_size, _ = build_rule((1,), (1, UNBOUNDED), [])
    seconds = _SECONDS_WITH_NO_LIMIT if deadline == math.inf else deadline - time.monotonic()
    budget = Budget(land_map.pool, memory, deadline=deadline)
    engine = predictable_engine(trim_board(board, any_size, None), budget, "best", seconds)
    found = engine and exactly(engine, Weights(-instance.costs[original_ids]), 1)
    return np.unique(original_ids[found.group]) if found else None


def _board_of(land_map: LandMap, instance: Instance, nodes: Array) -> tuple[Board, Array]:
    """Return a board on which all land is required, and its nodes' indices in the instance."""
    lattice: Lattice | None = None
    metric = land_map.metric
    if metric.wrap or metric.stagger or land_map.by_value:  # These have neighbours of their own.
        original_ids = np.arange(len(instance.costs))
        adjacency = instance.graph.adjacency
    else:
        lattice = Lattice(len(nodes), nodes.shape[1], 8 if land_map.diagonal else 4)
        original_ids = lattice.to_nodes(nodes, -1)
        adjacency = lattice.neighbours()
    is_usable = original_ids >= 0
    kinds = np.where(is_usable, 0, UNUSABLE).astype(np.int32)
    required = np.flatnonzero(is_usable & instance.required[original_ids])
    return Board(kinds, adjacency, required, lattice), original_ids
